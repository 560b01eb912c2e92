/* Short kernels that are launched together keep their order, their own arguments and their own grids.
   targets: cpu cuda */
#include <openacc.h>
#include <stdio.h>

enum { N = 600, STEPS = 700, MODULUS = 10007 };
static int a[N], b[N], want[N], failures;

static void mix(int n, int step, int queue) {
#pragma acc parallel loop present(a, b) async(queue) /* optimised: batch */
  for (int i = 0; i < n; i++) b[i] = (a[i] * 3 + a[n - 1 - i] + step) % MODULUS;
#pragma acc parallel loop present(a, b) async(queue) /* optimised: batch */
  for (int i = 0; i < n; i++) a[i] = b[i];

  int next[N];
  for (int i = 0; i < n; i++) next[i] = (want[i] * 3 + want[n - 1 - i] + step) % MODULUS;
  for (int i = 0; i < n; i++) want[i] = next[i];
}

static void check(const char *what) {
  int wrong = 0;
  for (int i = 0; i < N; i++) wrong += a[i] != want[i];
  if (wrong) printf("FAIL: %s\n", what), failures++;
}

int main(void) {
  for (int i = 0; i < N; i++) a[i] = want[i] = i;
#pragma acc enter data copyin(a) create(b)

  for (int step = 0; step < STEPS; step++) mix(N, 1, 1);
#pragma acc update self(a) async(1)
  while (!acc_async_test(1)) continue;
  check("the same arguments");

  for (int step = 0; step < STEPS; step++) mix(1 + step * 37 % N, step, 1);
#pragma acc update self(a) wait(1)
  check("changing arguments and grids");

  for (int step = 0; step < STEPS; step++) {
    int queue = step / 5 % 2;
    if (step % 5 == 0) acc_wait_async(1 - queue, queue);
    mix(N, step, queue);
  }
#pragma acc wait
#pragma acc update self(a)
  check("two queues in turn");

  long total = 0, wanted_total = 0;
#pragma acc data copy(total)
  for (int step = 0; step < STEPS; step++) {
    mix(N, step, 2);
#pragma acc parallel loop present(a) reduction(+ : total) async(2) /* optimised: batch */
    for (int i = 0; i < N; i++) total += a[i];
    for (int i = 0; i < N; i++) wanted_total += want[i];
    if (step == STEPS - 1) acc_wait(2);
  }
  if (total != wanted_total) puts("FAIL: reductions"), failures++;

  for (int step = 0; step < 45; step++) mix(N, step, 3);
  acc_memcpy_from_device_async(a, acc_deviceptr(a), sizeof a, 3);
  acc_wait(3);
  check("a device address");

  /* Nothing waits for these. */
  for (int step = 0; step < 5; step++) mix(N, step, 4);
  if (!failures) puts("PASS");
}
