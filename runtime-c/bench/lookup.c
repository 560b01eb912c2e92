/* What a lookup costs with 100 live mappings and with 100,000. Each is of a mapping picked at random, so that the large
 * table is mostly out of the cache. `accx --target cpu gcc -O2 lookup.c` builds it.
 */
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "accx_launcher.h"

enum { FEW = 100, MANY = 100000, ELEMENTS = 32, LOOKUPS = 200000, LAPS = 25 };
#define BYTES (ELEMENTS * sizeof(double))

static void ask_is_present(double *array) {
  if (!acc_is_present(array + ELEMENTS / 2, sizeof *array)) abort();
}

/* All that a launcher does for `parallel present(array[0:ELEMENTS])`, bar the launch. */
static void run_present_clause(double *array) {
  static const accx_site site = {__FILE__, __LINE__, __func__, "parallel"};
  const accx_input *input;
  accx_pass_section(array, sizeof *array, 1, &(accx_dim){0, ELEMENTS, sizeof *array, 0});
  accx_region *region = accx_begin(&site, 1, &input);
  accx_map(region, "array", input, ACCX_PRESENT);
  if (!accx_locate(region, "array", input, input, ACCX_WRITES).base) abort();
  accx_end(region);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

/* Nanoseconds, in the best lap. */
static double cost(void (*look_up)(double *), double *const *arrays, int count) {
  static double *order[LOOKUPS];
  for (int i = 0; i < LOOKUPS; i++) order[i] = arrays[rand() % count];
  double best = 0;
  for (int lap = 0; lap < LAPS; lap++) {
    double start = now();
    for (int i = 0; i < LOOKUPS; i++) look_up(order[i]);
    double taken = (now() - start) / LOOKUPS;
    if (!lap || taken < best) best = taken;
  }
  return best;
}

int main(void) {
  static double *arrays[MANY];
  double routine[2], clause[2];
  for (int mapped = 0, table = 0; table < 2; table++) {
    int count = table ? MANY : FEW;
    for (; mapped < count; mapped++) acc_create(arrays[mapped] = malloc(BYTES), BYTES);
    routine[table] = cost(ask_is_present, arrays, count);
    clause[table] = cost(run_present_clause, arrays, count);
  }
  printf("%-16s %12s %16s %6s\n", "ns a lookup", "100 mappings", "100,000 mappings", "ratio");
  printf("%-16s %12.0f %16.0f %6.2f\n", "acc_is_present", routine[0], routine[1], routine[1] / routine[0]);
  printf("%-16s %12.0f %16.0f %6.2f\n", "present clause", clause[0], clause[1], clause[1] / clause[0]);
  return 0;
}
