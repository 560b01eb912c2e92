/* The column solve as an ADI library's batched solver: a seq routine walks one system with a running strided index
   and keeps its factors in local arrays of a fixed maximum size. */
#include "bench.h"
#include <stddef.h>

#define N_MAX 128
#define FP double

typedef enum { TRID_SUCCESS, TRID_TOO_LONG } trid_status;

/* No flux below the first point; zero beyond the last. */
#pragma acc routine seq
static void trid_scalar(const FP *restrict kappa, const FP *restrict rhs, FP *restrict u, FP dt, int n,
                        ptrdiff_t stride) {
  FP c2[N_MAX], d2[N_MAX];
  FP aa = 0, bb, cc = 0, dd = 0;
  ptrdiff_t ind = 0;

  for (int i = 0; i < n; i++, ind += stride) {
    const FP coupling = dt * kappa[ind];
    bb = 1 + coupling + aa - aa * cc;
    dd = rhs[ind] + aa * dd;
    bb = 1 / bb;
    cc = bb * coupling;
    dd = bb * dd;
    c2[i] = cc;
    d2[i] = dd;
    aa = coupling;
  }

  ind -= stride;
  u[ind] = dd;
  for (int i = n - 2; i >= 0; i--) {
    ind -= stride;
    dd = d2[i] + c2[i] * dd;
    u[ind] = dd;
  }
}

/* Solves along axis `solvedim` of a dims[0] by dims[1] array whose first axis is contiguous. */
static trid_status trid_batch(const FP *kappa, const FP *rhs, FP *u, FP dt, int solvedim, const int *dims) {
  const int n = dims[solvedim], systems = dims[1 - solvedim];
  const ptrdiff_t stride = solvedim == 0 ? 1 : dims[0], distance = solvedim == 0 ? dims[0] : 1;
  const size_t size = (size_t)n * systems;
  if (n > N_MAX)
    return TRID_TOO_LONG;

#pragma acc kernels loop independent gang vector(128) present(kappa[0:size], rhs[0:size], u[0:size])
  for (int sys = 0; sys < systems; sys++) {
    const ptrdiff_t base = sys * distance;
    trid_scalar(&kappa[base], &rhs[base], &u[base], dt, n, stride);
  }
  return TRID_SUCCESS;
}

int main(int argc, char **argv) {
  const int small = bench_small(argc, argv), ncol = small ? 301 : 400000, nlev = small ? 17 : 64;
  const int dims[2] = {ncol, nlev};
  const size_t size = (size_t)ncol * nlev;
  const FP dt = 2;
  FP *kappa = malloc(size * sizeof(FP)), *t = malloc(size * sizeof(FP)), *tnew = malloc(size * sizeof(FP));
  for (size_t p = 0; p < size; p++) {
    kappa[p] = noise(p, 1);
    t[p] = noise(p, 2);
  }

  trid_status status = TRID_SUCCESS;
#pragma acc data copyin(kappa[0:size], t[0:size]) copyout(tnew[0:size])
  {
    while (status == TRID_SUCCESS && bench_repeat())
      status = trid_batch(kappa, t, tnew, dt, 1, dims);
  }
  if (status != TRID_SUCCESS)
    return 2;

  /* The solution must satisfy the equations. */
  double checksum = 0;
  for (size_t p = 0; p < size; p++) {
    FP flux_above = dt * kappa[p] * (tnew[p] - (p + ncol < size ? tnew[p + ncol] : 0));
    FP flux_below = p >= (size_t)ncol ? dt * kappa[p - ncol] * (tnew[p - ncol] - tnew[p]) : 0;
    expect(tnew[p] + flux_above - flux_below, t[p], 1e-12);
    checksum += fabs(tnew[p]) * checksum_weight(p);
  }
  return bench_report("tridiag", checksum);
}
