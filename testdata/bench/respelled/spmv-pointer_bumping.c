/* CSR product y = alpha A x + beta y from an older CPU solver: each thread takes a row and walks it by bumping
   pointers. Variables are declared at the top of the function and listed as private. */
#include "bench.h"
#include "grid_matrix.h"

static void csr_matvec(int nrows, double alpha, const int *ia, const int *ja, const double *aa, const double *x,
                       double beta, double *y) {
  const int nnz = ia[nrows];
  const double *v;
  const int *idx;
  double sum;
  int i, nz;

#pragma acc parallel loop gang vector private(v, idx, sum, nz) \
    present(ia[0:nrows + 1], ja[0:nnz], aa[0:nnz], x[0:nrows], y[0:nrows])
  for (i = 0; i < nrows; i++) {
    nz = ia[i + 1] - ia[i];
    idx = ja + ia[i];
    v = aa + ia[i];
    sum = 0.0;
    while (nz--)
      sum += *v++ * x[*idx++];

    /* With beta = 0, y may be uninitialised and must not be read. */
    if (beta == 0.0)
      y[i] = alpha * sum;
    else
      y[i] = alpha * sum + beta * y[i];
  }
}

int main(int argc, char **argv) {
  int m = bench_small(argc, argv) ? 11 : 120, n = m * m * m;
  int *ia = malloc((n + 1) * sizeof(int)), *ja = malloc(27 * sizeof(int) * n);
  double *aa = malloc(27 * sizeof(double) * n), *x = malloc(n * sizeof *x), *y = malloc(n * sizeof *y);
  int nnz = grid_matrix(m, ia, ja, aa);
  for (int i = 0; i < n; i++)
    x[i] = noise(i, 2);

#pragma acc enter data copyin(ia[0:n + 1], ja[0:nnz], aa[0:nnz], x[0:n]) create(y[0:n])
  while (bench_repeat())
    csr_matvec(n, 1.0, ia, ja, aa, x, 0.0, y);
#pragma acc exit data copyout(y[0:n]) delete(ia[0:n + 1], ja[0:nnz], aa[0:nnz], x[0:n])

  double checksum = 0;
  for (int row = 0; row < n; row++) {
    double want = 0;
    for (int k = ia[row]; k < ia[row + 1]; k++)
      want += aa[k] * x[ja[k]];
    expect(y[row], want, 1e-13);
    checksum += y[row] * checksum_weight(row);
  }
  return bench_report("spmv", checksum);
}
