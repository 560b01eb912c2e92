/* STREAM triad as a port of an OpenMP CPU code: statically sized global arrays, a global coefficient, routines
   without arguments and a size_t index. */
#include "bench.h"

#ifndef REAL
#define REAL double
#endif
#define MAX_POINTS 32000000

static REAL a[MAX_POINTS], b[MAX_POINTS], c[MAX_POINTS];
static REAL scalar;
static size_t npoints;

static void setup(int small) {
  size_t j;

  npoints = small ? 10007 : MAX_POINTS;
  scalar = 3.0;
  for (j = 0; j < npoints; j++) {
    b[j] = noise(j, 1);
    c[j] = noise(j, 2);
  }
#pragma acc enter data copyin(b[0:npoints], c[0:npoints]) create(a[0:npoints])
}

static void triad(void) {
  size_t j;

#ifdef _OPENACC
#pragma acc parallel loop gang vector present(a[0:npoints], b[0:npoints], c[0:npoints])
#else
#pragma omp parallel for schedule(static)
#endif
  for (j = 0; j < npoints; j++)
    a[j] = b[j] + scalar * c[j];
}

static void teardown(void) {
#pragma acc update self(a[0:npoints])
#pragma acc exit data delete(a[0:npoints], b[0:npoints], c[0:npoints])
}

int main(int argc, char **argv) {
  setup(bench_small(argc, argv));
  while (bench_repeat())
    triad();
  teardown();

  double checksum = 0;
  for (size_t j = 0; j < npoints; j++) {
    expect(a[j], b[j] + scalar * c[j], 1e-14);
    checksum += fabs(a[j]) * checksum_weight(j);
  }
  return bench_report("triad", checksum);
}
