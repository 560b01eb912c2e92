/* The spelling of a section's length does not change what `exit data` copies back.
 * The two halves differ only in `m` against `g.nx * g.ny`, which are equal. */
#include <stdio.h>
typedef struct { double a[2]; } cell;
int main(void) {
  struct { int nx, ny; } g = {2, 2};
  int m = 4;
  cell c[4] = {0}, d[4] = {0};
#pragma acc enter data copyin(c[0:m], c[0].a[0:2])
#pragma acc parallel loop present(c[0:m])
  for (int i = 0; i < m; i++) c[i].a[0] = 1;
#pragma acc exit data copyout(c[0:m], c[0].a[0:2])

#pragma acc enter data copyin(d[0:g.nx * g.ny], d[0].a[0:2])
#pragma acc parallel loop present(d[0:m])
  for (int i = 0; i < m; i++) d[i].a[0] = 1;
#pragma acc exit data copyout(d[0:g.nx * g.ny], d[0].a[0:2])

  printf("%g %g\n", c[3].a[0], d[3].a[0]);
  int ok = c[3].a[0] == 1 && d[3].a[0] == 1;
  puts(ok ? "PASS" : "FAIL");
  return !ok;
}
