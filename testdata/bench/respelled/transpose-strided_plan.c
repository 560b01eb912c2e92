/* Transpose as the local step of a parallel FFT: a plan holds extents and ptrdiff_t strides in small arrays, and
   one strided copy serves every ordering of the axes. */
#include "bench.h"
#include <stddef.h>

enum { SLOW, FAST, NDIM };

typedef struct {
  ptrdiff_t extent[NDIM], in_stride[NDIM], out_stride[NDIM];
  size_t total;
} remap_plan;

static remap_plan plan_remap(ptrdiff_t nslow, ptrdiff_t nfast, int swap_axes) {
  remap_plan plan = {.extent = {nslow, nfast}, .in_stride = {nfast, 1}, .total = nslow * nfast};
  plan.out_stride[SLOW] = swap_axes ? 1 : nfast;
  plan.out_stride[FAST] = swap_axes ? nslow : 1;
  return plan;
}

static void execute_remap(const remap_plan *plan, const double *restrict in, double *restrict out) {
  const ptrdiff_t nslow = plan->extent[SLOW], nfast = plan->extent[FAST];

#pragma acc parallel present(plan[0:1], in[0:plan->total], out[0:plan->total])
  {
#pragma acc loop gang vector collapse(2)
    for (ptrdiff_t slow = 0; slow < nslow; ++slow) {
      for (ptrdiff_t fast = 0; fast < nfast; ++fast) {
        const ptrdiff_t from = slow * plan->in_stride[SLOW] + fast * plan->in_stride[FAST];
        const ptrdiff_t to = slow * plan->out_stride[SLOW] + fast * plan->out_stride[FAST];
        out[to] = in[from];
      }
    }
  }
}

int main(int argc, char **argv) {
  const int small = bench_small(argc, argv);
  const ptrdiff_t m = small ? 101 : 8000, n = small ? 67 : 4000, size = m * n;
  double *a = malloc(size * sizeof *a), *b = malloc(size * sizeof *b);
  for (ptrdiff_t p = 0; p < size; ++p)
    a[p] = noise(p, 1);
  remap_plan plan = plan_remap(n, m, 1);

#pragma acc data copyin(plan, a[0:size]) copyout(b[0:size])
  {
    while (bench_repeat())
      execute_remap(&plan, a, b);
  }

  double checksum = 0;
  for (ptrdiff_t p = 0; p < size; ++p) {
    expect(b[p], a[p % n * m + p / n], 0);
    checksum += fabs(b[p]) * checksum_weight(p);
  }
  return bench_report("transpose", checksum);
}
