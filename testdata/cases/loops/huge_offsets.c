/* A subscript is right where its index passes 2^31 and a constant brings it back. */
#include <stdio.h>
#define FIRST 2147483645u

int main(int argc, char **argv) {
  int n = 10 + argc, a[12] = {5}, b[12] = {7};
  (void)argv;
#pragma acc serial
  {
    for (unsigned i = FIRST + (n - 1); i >= FIRST; i--) a[(int)(i - FIRST) + 1] = a[0] + 1;
    for (long i = FIRST; i < (long)FIRST + n; i++) b[(int)(i - FIRST) + 1] = b[(int)(i - FIRST) / 2] + 1;
  }
  int ok = a[1] == 6 && a[11] == 6 && b[1] == 8 && b[11] == 10;
  puts(ok ? "PASS" : "FAIL");
  return !ok;
}
