/* The CSR product as a multigrid library's y = alpha A x + beta y: accessor macros, device pointers from host_data,
 * variables declared at the top, and one thread for each row. */
#include "bench.h"
#include "grid_matrix.h"

typedef int AMG_Int;
typedef double AMG_Real;

typedef struct {
  AMG_Int *i, *j;
  AMG_Real *data;
  AMG_Int num_rows, num_nonzeros;
} amg_CSRMatrix;

typedef struct {
  AMG_Real *data;
  AMG_Int size;
} amg_Vector;

#define amg_CSRMatrixI(matrix) ((matrix)->i)
#define amg_CSRMatrixJ(matrix) ((matrix)->j)
#define amg_CSRMatrixData(matrix) ((matrix)->data)
#define amg_CSRMatrixNumRows(matrix) ((matrix)->num_rows)
#define amg_VectorData(vector) ((vector)->data)
#define amg_VectorSize(vector) ((vector)->size)

static void amg_MatvecDevice(AMG_Int num_rows, AMG_Real alpha, AMG_Int *A_i, AMG_Int *A_j, AMG_Real *A_data,
                             AMG_Real *x_data, AMG_Real beta, AMG_Real *y_data) {
  AMG_Int i, jj;
  AMG_Real temp;

#pragma acc parallel loop gang vector vector_length(128) private(jj, temp) deviceptr(A_i, A_j, A_data, x_data, y_data)
  for (i = 0; i < num_rows; i++) {
    temp = 0.0;
#pragma acc loop seq
    for (jj = A_i[i]; jj < A_i[i + 1]; jj++) {
      temp += A_data[jj] * x_data[A_j[jj]];
    }
    if (beta == 0.0) {
      y_data[i] = alpha * temp;
    } else {
      y_data[i] = alpha * temp + beta * y_data[i];
    }
  }
}

AMG_Int amg_CSRMatrixMatvec(AMG_Real alpha, amg_CSRMatrix *A, amg_Vector *x, AMG_Real beta, amg_Vector *y) {
  AMG_Int *A_i = amg_CSRMatrixI(A);
  AMG_Int *A_j = amg_CSRMatrixJ(A);
  AMG_Real *A_data = amg_CSRMatrixData(A);
  AMG_Real *x_data = amg_VectorData(x);
  AMG_Real *y_data = amg_VectorData(y);

  if (amg_CSRMatrixNumRows(A) != amg_VectorSize(y))
    return 1;
#pragma acc host_data use_device(A_i, A_j, A_data, x_data, y_data)
  {
    amg_MatvecDevice(amg_CSRMatrixNumRows(A), alpha, A_i, A_j, A_data, x_data, beta, y_data);
  }
  return 0;
}

int main(int argc, char **argv) {
  int m = bench_small(argc, argv) ? 11 : 120, n = m * m * m;
  int *row_start = malloc((n + 1) * sizeof(int)), *column = malloc(27 * sizeof(int) * n);
  double *value = malloc(27 * sizeof(double) * n), *x = malloc(n * sizeof *x), *y = malloc(n * sizeof *y);
  int nnz = grid_matrix(m, row_start, column, value);
  for (int i = 0; i < n; i++)
    x[i] = noise(i, 2);
  amg_CSRMatrix A = {row_start, column, value, n, nnz};
  amg_Vector in = {x, n}, out = {y, n};

#pragma acc enter data copyin(row_start[0:n + 1], column[0:nnz], value[0:nnz], x[0:n]) create(y[0:n])
  while (bench_repeat())
    if (amg_CSRMatrixMatvec(1.0, &A, &in, 0.0, &out))
      return 1;
#pragma acc exit data copyout(y[0:n]) delete(row_start[0:n + 1], column[0:nnz], value[0:nnz], x[0:n])

  double checksum = 0;
  for (int row = 0; row < n; row++) {
    double want = 0;
    for (int k = row_start[row]; k < row_start[row + 1]; k++)
      want += value[k] * x[column[k]];
    expect(y[row], want, 1e-13);
    checksum += y[row] * checksum_weight(row);
  }
  return bench_report("spmv", checksum);
}
