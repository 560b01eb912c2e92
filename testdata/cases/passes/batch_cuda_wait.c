/* A program that waits through CUDA itself finds a queue's kernels finished, so none can have been held back.
   targets: cuda */
#include <openacc.h>
#include <stdio.h>

int cudaDeviceSynchronize(void);

int main(void) {
  int a[32] = {0}, unfinished = 0;
#pragma acc data copy(a)
  for (int round = 0; round < 50; round++) {
    for (int step = 0; step < 9; step++) {
#pragma acc parallel loop async(1)
      for (int i = 0; i < 32; i++) a[i] += i;
    }
    unfinished += cudaDeviceSynchronize() != 0 || !acc_async_test(1);
  }
  puts(unfinished == 0 && a[31] == 31 * 450 ? "PASS" : "FAIL");
}
