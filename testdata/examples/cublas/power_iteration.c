/* Power iteration, with cuBLAS for the matrix product and OpenACC for the rest. `host_data` gives cuBLAS the device's
 * copies, and sharing the queue's stream keeps both in order with no wait in between. It needs a GPU:
 *
 *   accx gcc -O2 -I"$CUDA_HOME/include" power_iteration.c -L"$CUDA_HOME/lib64" -lcublas -lm -o power_iteration
 */
#include <cublas_v2.h>
#include <math.h>
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 1000, STEPS = 50, QUEUE = 1 };

static void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fprintf(stderr, "cuBLAS failed with status %d\n", (int)status);
  exit(1);
}

int main(void) {
  double *a = malloc(N * N * sizeof *a), x[N], y[N], square = 0;
  const double one = 1, zero = 0;

  cublasHandle_t blas;
  acc_init(acc_device_nvidia);
  check(cublasCreate(&blas));
  check(cublasSetStream(blas, acc_get_cuda_stream(QUEUE)));

#pragma acc data create(a[0:N * N], x, y) copy(square)
  {
    /* All ones, plus the identity: its largest eigenvalue is N + 1. */
#pragma acc parallel loop async(QUEUE)
    for (int j = 0; j < N; j++) {
      x[j] = j;
#pragma acc loop
      for (int i = 0; i < N; i++) a[j * N + i] = 1 + (i == j);
    }

    for (int step = 0; step < STEPS; step++) {
#pragma acc host_data use_device(a, x, y)
      check(cublasDgemv(blas, CUBLAS_OP_N, N, N, &one, a, N, x, 1, &zero, y, 1));

#pragma acc serial async(QUEUE) present(square)
      square = 0;
#pragma acc parallel loop async(QUEUE) reduction(+ : square)
      for (int i = 0; i < N; i++) square += y[i] * y[i];
#pragma acc parallel loop async(QUEUE) present(square)
      for (int i = 0; i < N; i++) x[i] = y[i] / sqrt(square);
    }
#pragma acc wait(QUEUE)
  }

  check(cublasDestroy(blas));
  free(a);
  printf("largest eigenvalue %.6f\n", sqrt(square));
  if (!(fabs(sqrt(square) - (N + 1)) < 1e-8)) return 1;
  puts("PASS");
  return 0;
}
