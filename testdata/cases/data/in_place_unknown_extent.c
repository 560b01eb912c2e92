/* Writes through a pointer of unknown extent are not lost when it points into data that is copied in implicitly. */
#include <stdio.h>
static void halve(int *out, const int *in, int n) {
#pragma acc kernels
  for (int i = 0; i < n; i++) out[i / 2] = in[i];
}
int main(void) {
  int a[20];
  for (int i = 0; i < 20; i++) a[i] = i;
  halve(a, a, 20);
  printf("expected 11, got %d\n", a[5]);
  int ok = a[5] == 11;
  puts(ok ? "PASS" : "FAIL");
  return !ok;
}
