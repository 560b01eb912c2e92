/* Kernels round to nearest, so a program that starts one in another mode is stopped. */
/* compiler-flags: -frounding-math */
/* stops-with: rounding mode has been changed */
#include <fenv.h>
#include <stdio.h>

int main(void) {
  volatile double three = 3;
  double third, divisor = three;
  fesetround(FE_UPWARD);
#pragma acc serial copyout(third)
  third = 1 / divisor;
  printf("%a\n", third);
}
