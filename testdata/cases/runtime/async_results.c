/* Small asynchronous results reach the host at whichever kind of wait comes next, and in the order of their queue. */
#include <openacc.h>
#include <stdio.h>

enum { N = 300, MANY = 40 };
static int a[N], cells[MANY], wrong;

static void check(int got, int want, const char *when) {
  if (got != want) wrong++, printf("%s: got %d, want %d\n", when, got, want);
}

static void add_up(int *total, int queue) {
#pragma acc parallel loop present(a) reduction(+ : total[0:1]) async(queue)
  for (int i = 0; i < N; i++) total[0] += a[i];
}

int main(void) {
  for (int i = 0; i < N; i++) a[i] = 2;
#pragma acc data copyin(a) create(cells)
  for (int round = 0; round < 30; round++) {
    int first = round, second = 0;
    add_up(&first, 1);
#pragma acc wait(1)
    check(first, round + 2 * N, "its own queue");

    add_up(&first, 1), add_up(&first, 1);
#pragma acc wait
    check(first, round + 6 * N, "two in turn");

    first = 0;
    add_up(&first, 1), add_up(&second, 2);
    acc_wait(1), check(first, 2 * N, "the earlier of two queues");
    acc_wait(2), check(second, 2 * N, "the later of two queues");

    add_up(&first, 1);
#pragma acc wait(1) async(2)
#pragma acc wait(2)
    check(first, 4 * N, "through another queue");

    add_up(&second, 1);
    acc_wait(2);
    while (!acc_async_test(1)) continue;
    check(second, 4 * N, "a test");

#pragma acc parallel loop async(1)
    for (int i = 0; i < MANY; i++) cells[i] = round + i;
    for (int i = 0; i < MANY; i++) {
#pragma acc update self(cells[i:1]) async(1)
    }
#pragma acc wait(1)
    for (int i = 0; i < MANY; i++) check(cells[i], round + i, "many updates");
  }
  puts(wrong ? "FAIL" : "PASS");
  return wrong != 0;
}
