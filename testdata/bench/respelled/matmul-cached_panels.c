/* Matrix product as a hand-blocked library kernel: each gang stages panels in private arrays named by a cache
   directive. Matrices are views with a leading dimension. */
#include "bench.h"

#define TILE 32

typedef struct {
  int rows, cols, ld;
  float *values;
} matrix_view;

/* C = A * B. Every dimension must be a multiple of TILE. */
static void block_multiply(const matrix_view *A, const matrix_view *B, matrix_view *C) {
  const int m = C->rows, n = C->cols, depth = A->cols;
  const int lda = A->ld, ldb = B->ld, ldc = C->ld;
  const float *restrict a = A->values;
  const float *restrict b = B->values;
  float *restrict c = C->values;
  float a_panel[TILE][TILE], b_panel[TILE][TILE], c_block[TILE][TILE];

  if (m % TILE || n % TILE || depth % TILE) {
    fprintf(stderr, "block_multiply: pad the matrices to a multiple of %d\n", TILE);
    exit(2);
  }

#pragma acc parallel loop gang collapse(2) vector_length(256) private(a_panel, b_panel, c_block) \
    present(a[0:m * lda], b[0:depth * ldb], c[0:m * ldc])
  for (int i0 = 0; i0 < m; i0 += TILE) {
    for (int j0 = 0; j0 < n; j0 += TILE) {
#pragma acc cache(a_panel[0:TILE][0:TILE], b_panel[0:TILE][0:TILE], c_block[0:TILE][0:TILE])
#pragma acc loop vector collapse(2)
      for (int i = 0; i < TILE; i++)
        for (int j = 0; j < TILE; j++)
          c_block[i][j] = 0.0f;

#pragma acc loop seq
      for (int k0 = 0; k0 < depth; k0 += TILE) {
#pragma acc loop vector collapse(2)
        for (int i = 0; i < TILE; i++)
          for (int j = 0; j < TILE; j++) {
            a_panel[i][j] = a[(i0 + i) * lda + k0 + j];
            b_panel[i][j] = b[(k0 + i) * ldb + j0 + j];
          }

#pragma acc loop vector collapse(2)
        for (int i = 0; i < TILE; i++)
          for (int j = 0; j < TILE; j++) {
            float sum = c_block[i][j];
#pragma acc loop seq
            for (int k = 0; k < TILE; k++)
              sum += a_panel[i][k] * b_panel[k][j];
            c_block[i][j] = sum;
          }
      }

#pragma acc loop vector collapse(2)
      for (int i = 0; i < TILE; i++)
        for (int j = 0; j < TILE; j++)
          c[(i0 + i) * ldc + j0 + j] = c_block[i][j];
    }
  }
}

int main(int argc, char **argv) {
  int n = bench_small(argc, argv) ? 256 : 4096, size = n * n;
  float *a = malloc(size * sizeof *a), *b = malloc(size * sizeof *b), *c = malloc(size * sizeof *c);
  matrix_view A = {n, n, n, a}, B = {n, n, n, b}, C = {n, n, n, c};
  for (int p = 0; p < size; p++) {
    a[p] = noise(p, 1);
    b[p] = noise(p, 2);
  }

#pragma acc data copyin(a[0:size], b[0:size]) copyout(c[0:size])
  {
    while (bench_repeat())
      block_multiply(&A, &B, &C);
  }

  for (int p = 0; p < size; p += 2 * n + 7) {
    double want = 0;
    for (int k = 0; k < n; k++)
      want += (double)a[p / n * n + k] * b[k * n + p % n];
    expect(c[p], want, 2e-5);
  }
  double checksum = 0;
  for (int p = 0; p < size; p++)
    checksum += c[p] * checksum_weight(p);
  return bench_report("matmul", checksum);
}
