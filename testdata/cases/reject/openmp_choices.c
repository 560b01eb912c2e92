/* Directives that would change what is offloaded are refused, though the file has no `target` directive of its own.
   accx-options: --openmp-target */
#include <omp.h>
#pragma omp requires unified_shared_memory /* expect-error: unsupported-openmp */

struct row { int length; double *cells; };
#pragma omp declare mapper(struct row r) map(r, r.cells[0 : r.length]) /* expect-error: unsupported-openmp */

int on_device(int i) { return 2 * i; }
#pragma omp declare variant(on_device) match(construct = {target}) /* expect-error: unsupported-openmp */
int anywhere(int i) { return i; }

int main(void) {
  int a[8];
#pragma omp metadirective default(target teams loop) /* expect-error: unsupported-openmp */
  for (int i = 0; i < 8; i++) a[i] = anywhere(i);
  return a[0];
}
