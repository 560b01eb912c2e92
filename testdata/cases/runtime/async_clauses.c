/* async and wait on every directive that takes them, in each spelling, ordering work across queues. */
#include <openacc.h>
#include <stdio.h>
#define N 5000
#define CHECK(condition) if (!(condition)) return printf("line %d\n", __LINE__), 1

static int a[N], b[N], c[N];

int main(void) {
  int first = 1, total = 0;
  for (int i = 0; i < N; i++) a[i] = i;
#pragma acc enter data copyin(a) create(b) async(first > 0 ? 1 : 9)
#pragma acc enter data create(c) async(2) wait(1)
#pragma acc parallel loop async(1)
  for (int i = 0; i < N; i++) b[i] = 2 * a[i];
#pragma acc kernels async(2)
  for (int i = 0; i < N; i++) c[i] = 3 * a[i];
#pragma acc wait(queues : 1, 2) async(3)
#pragma acc parallel loop async(3)
  for (int i = 0; i < N; i++) a[i] = b[i] + c[i];
#pragma acc update self(a) wait(devnum : 0 : queues : 3) async
#pragma acc wait(acc_get_default_async())
  CHECK(a[N - 1] == 5 * (N - 1));

#pragma acc data copy(total) async(4)
  {
#pragma acc parallel loop reduction(+ : total) async(4)
    for (int i = 0; i < N; i++) total += b[i];
  }
#pragma acc serial async(5)
  c[0] = -1;
#pragma acc exit data copyout(c) delete(a, b) wait(4) wait(5) async(acc_async_sync)
  CHECK(c[0] == -1 && c[1] == 3 && total == N * (N - 1));
#pragma acc wait if(first)
  CHECK(acc_async_test_all());
  puts("PASS");
  return 0;
}
