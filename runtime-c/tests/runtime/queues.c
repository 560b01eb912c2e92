/* Queues, the pool, scalars, and what each costs in calls to the driver. */
#include "harness.h"

enum { N = 100 };

/* Without it, every release waits for the device. */
static bool uses_pool(void) { return !getenv("ACCX_POOL"); }

TEST(queued_work_keeps_its_order_and_does_not_block) {
  int a[N];
  fill(a, N, 0);
  acc_init(acc_device_nvidia);
  long blocked = driver_calls("block");
  add_on_device(1, a, N, 1, COPY);
  add_on_device(1, a, N, 2, COPY);
  acc_wait_async(1, 2);
  add_on_device(2, a, N, 4, COPY);
  CHECK(!acc_is_present(a, 1) && (!uses_pool() || driver_calls("block") == blocked));
  CHECK(has_driver || !uses_pool() || counts_from(a, N, 0));
  acc_wait(2);
  CHECK(counts_from(a, N, 7) && acc_async_test_all());
}

TEST(an_implicit_copy_of_an_array_does_not_outlive_its_directive) {
  int *work = calloc(N, sizeof *work);
  add_on_device(1, work, N, 1, COPY | ACCX_IMPLICIT);
  CHECK(work[N - 1] == 1);
  free(work);
  acc_wait(1);
}

TEST(an_upload_reads_the_host_at_once) {
  int x = 1, sum = 0;
  int *device_x = acc_create(&x, sizeof x), *device_sum = acc_copyin(&sum, sizeof sum);
  acc_update_device_async(&x, sizeof x, 1);
  x = 2;
  accx_region *region = begin(1);
  launch(region, assign, (arguments){device_sum, device_x, 1, 0});
  accx_end(region);
  while (!acc_async_test(1)) continue;
  CHECK(peek(&sum) == 1);
}

TEST(wait_any_and_the_default_queue) {
  int a[N] = {0}, queues[] = {SYNC, 5};
  acc_set_default_async(5);
  add_on_device(acc_async_noval, a, N, 1, COPY);
  CHECK(acc_wait_any(2, queues) == 1 && a[0] == 1 && acc_wait_any(1, queues) == -1);
  acc_set_default_async(acc_async_noval);
  CHECK(acc_get_default_async() == 5);
  acc_set_default_async(acc_async_default);
  CHECK(acc_get_default_async() == 0);
}

/* Each queue's copy is released while its work is pending, and must not serve another queue too soon. */
TEST(released_memory_is_reused_in_queue_order) {
  enum { QUEUES = 3, ROUNDS = 60 };
  static int a[ROUNDS][N];
  long allocations = driver_calls("cuMemAlloc_v2");
  for (int round = 0; round < ROUNDS; round++) {
    int queue = round % QUEUES, next = (queue + 1) % QUEUES;
    fill(a[round], N, 0);
    acc_copyin_async(a[round], sizeof *a, queue);
    acc_wait_async(queue, next);
    add_on_device(next, a[round], N, round, ACCX_PRESENT);
    acc_copyout_async(a[round], sizeof *a, next);
  }
  CHECK(!uses_pool() || driver_calls("cuMemAlloc_v2") - allocations < ROUNDS / 4);
  for (int queue = QUEUES - 1; queue >= 0; queue--) acc_wait(queue);
  for (int round = 0; round < ROUNDS; round++) CHECK(counts_from(a[round], N, round));
}

TEST(a_full_device_first_gives_up_the_pool) {
  size_t memory = acc_get_property(0, acc_device_current, acc_property_memory);
  size_t free_memory = acc_get_property(0, acc_device_current, acc_property_free_memory);
  void *quarter = acc_malloc(memory / 8);
  CHECK(acc_get_property(0, acc_device_current, acc_property_free_memory) <= free_memory - memory / 8);
  CHECK(!acc_malloc(memory - memory / 16) && !acc_malloc(SIZE_MAX) && !acc_malloc(0));
  acc_free(quarter);
  CHECK(acc_get_property(0, acc_device_current, acc_property_free_memory) == free_memory);
  CHECK(acc_malloc(memory - memory / 16));
}

TEST(a_launch_calls_the_driver_once_and_a_wait_once_more) {
  int a[N] = {0};
  acc_copyin(a, sizeof a);
  add_on_device(1, a, N, 1, ACCX_PRESENT);
  long before = driver_calls(NULL);
  add_on_device(1, a, N, 1, ACCX_PRESENT);
  CHECK(driver_calls(NULL) - before == has_driver);
  acc_wait(1);
  before = driver_calls(NULL);
  add_on_device(SYNC, a, N, 1, ACCX_PRESENT);
  CHECK(driver_calls(NULL) - before == 2 * has_driver);
  acc_create_async(a, sizeof a, SYNC);
  acc_wait(1);
  CHECK(driver_calls(NULL) - before == 2 * has_driver && peek(a) == 3);
}

static int read_scalar(accx_region *region, const int *host) {
  int value;
  accx_read_scalar(region, object(host, sizeof *host), &value);
  return value;
}

static int read_alone(const int *host, int queue) {
  accx_region *region = begin(queue);
  int value = read_scalar(region, host);
  accx_end(region);
  return value;
}

TEST(a_synchronous_result_needs_no_transfer) {
  int sum = 1;
  add_on_device(SYNC, &sum, 1, 2, COPY | ACCX_RESULT);
  long before = driver_calls("cuMemcpyHtoDAsync_v2") + driver_calls("cuMemcpyDtoHAsync_v2");
  add_on_device(SYNC, &sum, 1, 4, COPY | ACCX_RESULT);
  CHECK(sum == 7 && driver_calls("cuMemcpyHtoDAsync_v2") + driver_calls("cuMemcpyDtoHAsync_v2") == before);
  add_on_device(1, &sum, 1, 8, COPY | ACCX_RESULT);
  CHECK(read_alone(&sum, 1) == 15);
}

TEST(a_mapped_scalar_is_read_from_its_shadow_until_a_kernel_may_write_it) {
  int n = 5, six = 6;
  acc_copyin_async(&n, sizeof n, SYNC);
  n = 0;
  long downloads = driver_calls("cuMemcpyDtoHAsync_v2");
  CHECK(read_alone(&n, SYNC) == 5);

  accx_region *region = begin(SYNC);
  accx_write_scalar(region, object(&n, sizeof n), &six);
  arguments increment = {accx_locate(region, "n", object(&n, sizeof n), NULL, ACCX_WRITES).base, NULL, 1, 1};
  CHECK(read_scalar(region, &n) == 6 && driver_calls("cuMemcpyDtoHAsync_v2") == downloads);
  launch(region, add, increment);
  CHECK(read_scalar(region, &n) == 7);
  launch(region, add, increment);
  accx_end(region);
  CHECK(read_alone(&n, SYNC) == 8);
  downloads = driver_calls("cuMemcpyDtoHAsync_v2");
  CHECK(read_alone(&n, SYNC) == 8 && driver_calls("cuMemcpyDtoHAsync_v2") == downloads);

  acc_memcpy_to_device(acc_deviceptr(&n), &six, sizeof six);
  CHECK(read_alone(&n, SYNC) == 6 && read_alone(acc_deviceptr(&n), SYNC) == 6 && n == 0);
}

TEST(scratch_is_filled_at_once_and_counters_start_at_zero) {
  int a[N], b[N], counters[ACCX_COUNTER_BYTES / sizeof(int)];
  fill(a, N, 0);
  accx_region *region = begin(1);
  accx_map(region, "b", ints(b, 0, N), ACCX_OUT);
  void *private_a = accx_scratch(region, sizeof a, a);
  fill(a, N, 50);
  launch(region, assign, (arguments){accx_locate(region, "b", ints(b, 0, N), NULL, ACCX_WRITES).base, private_a, N, 1});
  void *small = accx_reduction_scratch(region, 512);
  CHECK(accx_reduction_scratch(region, 1024) == small);
  accx_read_device(region, counters, accx_reduction_scratch(region, 1 << 20), sizeof counters);
  CHECK(counters[0] == 0 && counters[sizeof counters / sizeof(int) - 1] == 0);
  accx_end(region);
  acc_wait_all();
  CHECK(counts_from(b, N, 1));
}

TEST(a_queue_can_run_on_a_stream_of_the_users) {
  int a[N] = {0};
  void *stream = acc_get_cuda_stream(1);
  CHECK((stream != NULL) == has_driver && acc_get_cuda_stream(SYNC) == NULL);
  acc_set_cuda_stream(2, stream);
  CHECK(acc_get_cuda_stream(2) == stream);
  add_on_device(2, a, N, 1, COPY);
  acc_wait(has_driver ? 1 : 2);
  CHECK(a[0] == 1);
}
