/* The transpose as a seismic code's turn from traces to time slices: tables of row pointers over one allocation,
 * and the blocked loops of the CPU version with directives added. */
#include "bench.h"

#define BLOCK 32
#define MIN(x, y) ((x) < (y) ? (x) : (y))

/* Allocates p[n2][n1] on the host and the device. Each side's table points at that side's rows. */
static double **alloc2double(int n1, int n2) {
  const size_t size = (size_t)n1 * n2;
  double **p = malloc(n2 * sizeof *p), *base = malloc(size * sizeof *base);
  for (int i2 = 0; i2 < n2; i2++)
    p[i2] = base + (size_t)n1 * i2;
#pragma acc enter data create(p[0:n2], base[0:size])
#pragma acc parallel loop present(p[0:n2], base[0:size])
  for (int i2 = 0; i2 < n2; i2++)
    p[i2] = base + (size_t)n1 * i2;
  return p;
}

static void free2double(double **p, int n1, int n2) {
  double *base = p[0];
#pragma acc exit data delete(p[0:n2], base[0:(size_t)n1 * n2])
  free(base);
  free(p);
}

static void traces_to_slices(int nt, int ntr, double **trace, double **slice) {
#pragma acc parallel loop gang collapse(2) vector_length(256) present(trace[0:ntr], slice[0:nt])
  for (int itr0 = 0; itr0 < ntr; itr0 += BLOCK) {
    for (int it0 = 0; it0 < nt; it0 += BLOCK) {
      const int itr1 = MIN(itr0 + BLOCK, ntr), it1 = MIN(it0 + BLOCK, nt);
#pragma acc loop vector collapse(2)
      for (int it = it0; it < it1; it++)
        for (int itr = itr0; itr < itr1; itr++)
          slice[it][itr] = trace[itr][it];
    }
  }
}

int main(int argc, char **argv) {
  const int small = bench_small(argc, argv), nt = small ? 101 : 8000, ntr = small ? 67 : 4000;
  const long size = (long)nt * ntr;
  double **trace = alloc2double(nt, ntr), **slice = alloc2double(ntr, nt);
  double *in = trace[0], *out = slice[0];
  for (long p = 0; p < size; p++)
    in[p] = noise(p, 1);

#pragma acc update device(in[0:size])
  while (bench_repeat())
    traces_to_slices(nt, ntr, trace, slice);
#pragma acc update self(out[0:size])

  double checksum = 0;
  for (long p = 0; p < size; p++) {
    expect(out[p], trace[p % ntr][p / ntr], 0);
    checksum += fabs(out[p]) * checksum_weight(p);
  }
  free2double(trace, nt, ntr);
  free2double(slice, ntr, nt);
  return bench_report("transpose", checksum);
}
