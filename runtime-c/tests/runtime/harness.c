/* Runs the tests, and stands in for generated code. */
#include "harness.h"

#include <dlfcn.h>

enum { MOST_TESTS = 128, LIVE_INPUTS = 16 };

static struct {
  const char *name;
  void (*run)(void);
  bool is_scenario;
} tests[MOST_TESTS];
static int test_count;

void add_test(const char *name, void (*run)(void), bool is_scenario) {
  CHECK(test_count < MOST_TESTS);
  tests[test_count++] = (__typeof__(*tests)){name, run, is_scenario};
}

void check_failed(const char *file, int line, const char *condition) {
  fprintf(stderr, "%s:%d: check failed: %s\n", file, line, condition);
  abort();
}

int main(int argc, char **argv) {
  int ran = 0;
  for (int i = 0; i < test_count; i++) {
    if (argc > 1 ? strcmp(argv[1], tests[i].name) != 0 : tests[i].is_scenario) continue;
    printf("%s\n", tests[i].name);
    fflush(stdout);
    tests[i].run();
    acc_shutdown(acc_device_nvidia);
    ran++;
  }
  CHECK(ran > 0);
  return 0;
}

accx_region *begin_at(const accx_site *site, int queue) {
  accx_region *region = accx_begin(site, 0, NULL);
  accx_queue(region, queue);
  return region;
}

accx_region *begin(int queue) { return begin_at(SITE(1, "parallel"), queue); }

static const accx_input *take_passed(void) {
  static _Thread_local accx_input kept[LIVE_INPUTS];
  static _Thread_local int turn;
  const accx_input *passed;
  accx_region *region = accx_begin(NULL, 1, &passed);
  accx_input *input = &kept[turn++ % LIVE_INPUTS];
  *input = *passed;
  accx_end(region);
  return input;
}

const accx_input *section(const void *origin, size_t element_bytes, int rank, const accx_dim *dims) {
  accx_pass_section(origin, (accx_int)element_bytes, rank, dims);
  return take_passed();
}

const accx_input *ints(int *origin, accx_int lower, accx_int count) {
  return section(origin, sizeof(int), 1, &(accx_dim){lower, count, sizeof(int), 0});
}

const accx_input *object(const void *address, size_t bytes) {
  accx_pass_object(address, (accx_int)bytes);
  return take_passed();
}

typedef struct {
  void (*body)(arguments);
  arguments given;
} kernel;

static void run_kernel(const void *context) { ((const kernel *)context)->body(((const kernel *)context)->given); }

#ifdef MOCK_CUDA
const bool has_driver = true;

static void *mock_function(const char *name) { return dlsym(dlopen("libcuda.so.1", RTLD_NOW), name); }

long driver_calls(const char *function) { return ((long (*)(const char *))mock_function("mock_calls"))(function); }

void set_timed_milliseconds(float each) { *(float *)mock_function("mock_milliseconds") = each; }

static const char *start(const void *context, const accx_geometry *geometry, void *stream) {
  static struct {
    void (*run)(const void *);
    size_t bytes;
  } function = {run_kernel, sizeof(kernel)};
  if (stream == ACCX_BATCH)
    return accx_batch_kernel(&function, geometry, 1, &(void *){(void *)context}, &function.bytes), NULL;
  typedef const char *launcher(void *, unsigned, void (*)(const void *), const void *, size_t);
  return ((launcher *)mock_function("mock_launch"))(stream, geometry->block[0], run_kernel, context, sizeof(kernel));
}
#else
const bool has_driver = false;

long driver_calls(const char *function) {
  (void)function;
  return 0;
}

void set_timed_milliseconds(float each) { (void)each; }

static const char *start(const void *context, const accx_geometry *geometry, void *stream) {
  (void)geometry, (void)stream;
  run_kernel(context);
  return NULL;
}
#endif

void launch_with(accx_region *region, unsigned lanes, void (*body)(arguments), arguments given) {
  accx_geometry geometry = {{(unsigned)given.count / lanes + 1, 1, 1}, {lanes, 1, 1}, 0, 0};
  accx_launch(region, SITE(2, "solve_2"), &geometry, start, &(kernel){body, given}, sizeof(kernel));
}

void launch(accx_region *region, void (*body)(arguments), arguments given) { launch_with(region, 128, body, given); }

void add(arguments given) {
  for (int i = 0; i < given.count; i++) ((int *)given.to)[i] += given.value;
}

void assign(arguments given) {
  for (int i = 0; i < given.count; i++) ((int *)given.to)[i] = ((int *)given.from)[i] + given.value;
}

void add_on_device(int queue, int *a, int count, int value, int action) {
  accx_region *region = begin(queue);
  const accx_input *data = ints(a, 0, count);
  accx_map(region, "a", data, action);
  launch(region, add, (arguments){accx_locate(region, "a", data, NULL, ACCX_WRITES).base, NULL, count, value});
  accx_end(region);
}

int peek(int *host) {
  int value;
  accx_region *region = begin(SYNC);
  accx_read_device(region, &value, accx_locate(region, "peeked", ints(host, 0, 1), NULL, 0).base, sizeof value);
  accx_end(region);
  return value;
}

void fill(int *a, int count, int first) {
  for (int i = 0; i < count; i++) a[i] = first + i;
}

bool counts_from(const int *a, int count, int first) {
  for (int i = 0; i < count; i++)
    if (a[i] != first + i) return false;
  return true;
}

uint32_t next_random(uint64_t *state) {
  *state = *state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)(*state >> 33);
}
