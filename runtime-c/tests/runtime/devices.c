/* Several devices, the host as a device, declared globals, and host threads. */
#include <pthread.h>

#include "harness.h"

enum { N = 100, THREADS = 4 };

TEST(each_device_has_its_own_table_and_queues) {
  int a[N];
  CHECK(acc_get_num_devices(acc_device_nvidia) == 2 && acc_get_num_devices(acc_device_radeon) == 0);
  CHECK(acc_get_property_string(1, acc_device_nvidia, acc_property_name));
  CHECK(!acc_get_property_string(2, acc_device_nvidia, acc_property_name));
  fill(a, N, 0);
  accx_region *data = begin(SYNC);
  accx_map(data, "a", ints(a, 0, N), COPY);
  accx_hold(data);
  add_on_device(1, a, N, 1, ACCX_PRESENT);

  acc_set_device_num(1, acc_device_nvidia);
  CHECK(acc_get_device_num(acc_device_nvidia) == 1 && !acc_is_present(a, sizeof a));
  acc_create(a, sizeof a);
  acc_wait_device(1, 0);
  acc_memcpy_d2d(a, a, sizeof a, 1, 0);
  add_on_device(SYNC, a, N, 10, ACCX_PRESENT);
  accx_data_end();
  CHECK(counts_from(a, N, 1));
  acc_copyout(a, sizeof a);
  CHECK(counts_from(a, N, 11));
  acc_set_device_num(-1, acc_device_nvidia);
  CHECK(acc_get_device_num(acc_device_current) == 0);
}

TEST(the_host_shares_its_memory) {
  int a[N] = {0};
  acc_set_device_type(acc_device_host);
  CHECK(acc_get_device_type() == acc_device_host && acc_is_present(a, sizeof a) && acc_copyin(a, sizeof a) == a);
  CHECK(acc_get_property(0, acc_device_current, acc_property_shared_memory_support));
  int *memory = acc_malloc(sizeof a);
  acc_memcpy_to_device(memory, a, sizeof a);
  CHECK(memory[1] == 0);
  acc_free(memory);
  accx_region *region = begin(1);
  CHECK(accx_falls_back(region, 0));
  accx_end(region);
  CHECK(accx_runs_on_host() && !accx_host_done());
  acc_set_device_type(acc_device_default);
  CHECK(acc_get_device_type() == acc_device_nvidia && !acc_is_present(a, sizeof a));
}

static int global = 42;

static void declare_global(void) {
  const accx_input *inputs;
  accx_pass_object(&global, sizeof global);
  accx_region *region = accx_begin(SITE(4, "declare"), 1, &inputs);
  accx_map(region, "global", inputs, ACCX_IN | ACCX_FOREVER);
  accx_end(region);
}

TEST(declared_data_outlives_exit_data_and_shutdown) {
  int a[N];
  accx_on_device_start(declare_global);
  acc_delete_finalize(&global, sizeof global);
  CHECK(peek(&global) == 42);
  accx_region *data = begin(SYNC);
  accx_map(data, "a", ints(a, 0, N), ACCX_OUT);
  accx_hold(data);
  accx_data_skip();
  acc_shutdown(acc_device_nvidia);
  accx_data_end();
  accx_data_end();
  CHECK(peek(&global) == 42 && !acc_is_present(a, 1));
}

static int shared[N];

static void *work(void *argument) {
  int thread = (int)(intptr_t)argument, own[N], sum = 0;
  CHECK(acc_get_device_num(acc_device_nvidia) == 1);
  acc_set_device_num(thread % 2, acc_device_nvidia);
  fill(own, N, 0);
  for (int round = 0; round < 200; round++) {
    acc_copyin(shared, sizeof shared);
    add_on_device(round % 2 ? SYNC : thread, own, N, 1, COPY);
    add_on_device(SYNC, &sum, 1, 1, COPY | ACCX_RESULT);
    acc_wait(thread);
    acc_free(acc_malloc(1000));
    acc_delete(shared, sizeof shared);
  }
  CHECK(counts_from(own, N, 200) && sum == 200);
  return NULL;
}

TEST(threads_follow_the_main_thread_and_share_devices) {
  pthread_t threads[THREADS];
  acc_set_device_num(1, acc_device_nvidia);
  for (intptr_t i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, work, (void *)i));
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  CHECK(acc_get_device_num(acc_device_nvidia) == 1 && !acc_is_present(shared, 1));
  acc_set_device_num(0, acc_device_nvidia);
}

int omp_get_initial_device(void), omp_target_is_present(const void *, int);
void *omp_target_alloc(size_t, int);
void omp_target_free(void *, int);
int omp_target_memcpy(void *, const void *, size_t, size_t, size_t, int, int);
int omp_target_memcpy_rect(void *, const void *, size_t, int, const size_t *, const size_t *, const size_t *,
                           const size_t *, const size_t *, int, int);
int omp_target_associate_ptr(const void *, const void *, size_t, size_t, int);
int omp_target_disassociate_ptr(const void *, int);

TEST(openmp_routines_name_their_device) {
  int a[N], corner[2][3], host = omp_get_initial_device();
  fill(a, N, 0);
  void *first = omp_target_alloc(sizeof a, 0), *second = omp_target_alloc(sizeof a, 1);
  CHECK(!omp_target_alloc(1, host + 1) && omp_target_memcpy(first, a, 1, 0, 0, 9, host));
  CHECK(!omp_target_memcpy(first, a, sizeof a, 0, 0, 0, host) &&
        !omp_target_memcpy(second, first, sizeof a, 0, 0, 1, 0));
  size_t volume[] = {2, 3}, none[] = {0, 0}, offsets[] = {4, 5}, extents[] = {10, 10};
  CHECK(!omp_target_memcpy_rect(corner, second, sizeof(int), 2, volume, none, offsets, volume, extents, host, 1));
  CHECK(counts_from(corner[0], 3, 45) && counts_from(corner[1], 3, 55));
  CHECK(!omp_target_associate_ptr(a, second, sizeof a, 0, 1));
  CHECK(omp_target_is_present(a, 1) && !omp_target_is_present(a, 0) && !omp_target_disassociate_ptr(a, 1));
  omp_target_free(first, 0);
  omp_target_free(second, 1);
  CHECK(acc_get_device_num(acc_device_nvidia) == 0);
}
