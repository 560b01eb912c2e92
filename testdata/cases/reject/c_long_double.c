/* The device has only some functions of `long double`, and computing the rest in `double` would change the answer. */
#include <stdio.h>
#include <tgmath.h>

int main(void) {
  long double a[4] = {0};
  long double complex z = 1;
#pragma acc parallel loop
  for (int i = 0; i < 4; i++) {
    a[i] = expl(a[i]);     /* expect-error: unsupported */
    a[i] = sin(a[i]);      /* expect-error: unsupported */
    a[i] = cabsl(z);       /* expect-error: unsupported */
    a[i] = sqrt(z);        /* expect-error: unsupported */
    printf("%Lg\n", a[i]); /* expect-error: unsupported */
  }
  return a[0];
}
