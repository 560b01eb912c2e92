/* A subscript that the launcher cannot foresee stops the program if it leaves a parameter's declared size. */
/* stops-with: `a` is used outside the part of it that is on the device */
/* settings: gnu llvm nvcc gpu */
#include <stdio.h>
static void scatter(int n, double a[n], const int *where) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) a[where[i]] = 1;
}
int main(void) {
  double a[8] = {0};
  scatter(4, a, (int[]){1, 3, 5, 7});
  printf("%g\n", a[7]);
}
