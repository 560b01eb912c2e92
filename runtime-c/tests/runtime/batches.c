/* Launches that are held back and submitted as graphs. The cpu target holds none, and must give the same values. */
#include "harness.h"

enum { N = 100, LAUNCHES = 640 };

static void scale_and_add(arguments given) {
  for (int i = 0; i < given.count; i++) ((int *)given.to)[i] = (((int *)given.to)[i] * 3 + given.value) % 10007;
}

/* Applies a step, whose order matters, to `a` on the device and to `want` on the host. */
static void step(int queue, int *a, int *want, int count, int value) {
  accx_region *region = begin(queue);
  accx_defer_wait(region, ACCX_INDEFINITELY);
  accx_allow_batching(region);
  char *device = accx_locate(region, "a", ints(a, 0, N), NULL, ACCX_WRITES).base;
  launch(region, scale_and_add, (arguments){device, NULL, count, value});
  accx_end(region);
  scale_and_add((arguments){want, NULL, count, value});
}

/* Maps `a`, and launches until the runtime has timed the kernel, whatever earlier tests have taught it. */
static void warm_up(int *a, int *want, float milliseconds) {
  set_timed_milliseconds(milliseconds);
  acc_copyin_async(a, N * sizeof *a, SYNC); /* acc_copyin would hand out the device address */
  for (int i = 0; i < 4200; i++) step(1, a, want, N, 1), acc_wait(1);
}

static bool matches(int *a, const int *want) {
  acc_update_self(a, N * sizeof *a);
  return !memcmp(a, want, N * sizeof *a);
}

static bool is_held(int queue, int *a, int *want) {
  long before = driver_calls("mock_launch");
  step(queue, a, want, N, 5), step(queue, a, want, N, 6);
  return driver_calls("mock_launch") == before;
}

TEST(short_kernels_run_as_graphs_that_are_updated_only_where_they_change) {
  int a[N] = {0}, want[N] = {0};
  warm_up(a, want, 0.002f);
  long graphs = driver_calls("cuGraphLaunch"), updates = driver_calls("cuGraphExecKernelNodeSetParams");
  for (int i = 0; i < LAUNCHES; i++) step(1, a, want, N, i % 2);
  CHECK(!has_driver || driver_calls("cuGraphLaunch") - graphs > LAUNCHES / 64);
  CHECK(driver_calls("cuGraphExecKernelNodeSetParams") - updates < LAUNCHES / 8);
  for (int i = 0; i < LAUNCHES; i++) step(1, a, want, i % N, i);
  acc_wait(1);
  CHECK(matches(a, want));
}

TEST(long_kernels_are_launched_at_once) {
  int a[N] = {0}, want[N] = {0};
  warm_up(a, want, 1);
  CHECK(!has_driver || !is_held(1, a, want));
  acc_wait(1);
  CHECK(matches(a, want));
}

TEST(a_library_finds_a_queues_kernels_launched) {
  int a[N] = {0}, want[N] = {0};
  warm_up(a, want, 0.002f);
  CHECK(is_held(1, a, want));
  long before = driver_calls("mock_launch");
  acc_get_cuda_stream(1);
  CHECK(driver_calls("mock_launch") - before == 2 * has_driver && (!has_driver || !is_held(1, a, want)));
  acc_wait(1);
  CHECK(is_held(2, a, want));
  before = driver_calls("mock_launch");
  acc_deviceptr(a);
  CHECK(driver_calls("mock_launch") - before == 2 * has_driver && (!has_driver || !is_held(2, a, want)));
  acc_wait(2);
  CHECK(matches(a, want));
}

TEST(a_batch_keeps_its_place_among_other_work) {
  int a[N] = {0}, want[N] = {0}, queues[] = {SYNC, 1, 2}, queue = SYNC;
  warm_up(a, want, 0.002f);
  uint64_t seed = 1;
  for (int round = 0; round < 600; round++) {
    for (int left = (int)(next_random(&seed) % 40); left > 0; left--) step(queue, a, want, N, round);
    int next = queues[next_random(&seed) % 3];
    switch (next_random(&seed) % 4) {
    case 0:
      acc_wait_async(queue, next);
      queue = next;
      break;
    case 1:
      acc_update_self_async(a, sizeof a, queue);
      while (!acc_async_test(queue)) continue;
      CHECK(!memcmp(a, want, sizeof a));
      break;
    case 2:
      add_on_device(queue, a, N, round, ACCX_PRESENT);
      add((arguments){want, NULL, N, round});
      break;
    default:
      fill(a, N, round), fill(want, N, round);
      acc_update_device_async(a, sizeof a, queue);
    }
  }
  acc_wait_all();
  CHECK(matches(a, want));
}
