/* Finds the kernels that are worth batching, by timing a few of their launches.
 *
 * A batch waits for the next call of the runtime. With short kernels alone in it, that costs the program about as much
 * overlap as launching them would have taken of its time.
 */
#include "backend/cuda/batch.h"
#include "core/ranges.h"
#include "core/settings.h"

#define MAX_SHORT_SECONDS 12e-6

enum { FIRST_TIMED = 16, MAX_TIMING_INTERVAL = 4096, POLLING_INTERVAL = 4 };

typedef struct {
  uint64_t launches;
  double short_threads; /* a launch of up to this many is taken to be short */
  double timed_threads;
  accx_timer *timer;
} history;

static history *history_of(const accx_site *kernel) {
  static accx_ranges histories[ACCX_MAX_DEVICES]; /* each device's lock guards its own */
  accx_ranges *known = &histories[accx_cuda_bound];
  history *found = accx_ranges_find(known, (uintptr_t)kernel, 1);
  if (!found) accx_ranges_insert(known, (uintptr_t)kernel, (uintptr_t)kernel + 1, found = accx_new(sizeof *found));
  return found;
}

static void read_timer(history *past) {
  double begin, duration;
  if (!accx_timer_read(past->timer, false, &begin, &duration)) return;
  past->timer = NULL;
  past->short_threads = duration <= MAX_SHORT_SECONDS ? ACCX_MAX(past->short_threads, 2 * past->timed_threads)
                                                      : ACCX_MIN(past->short_threads, past->timed_threads / 2);
}

/* Timing costs several launches, so the intervals double. */
static bool is_timed(uint64_t launch) {
  return launch >= FIRST_TIMED && ((launch & (launch - 1)) == 0 || launch % MAX_TIMING_INTERVAL == 0);
}

bool accx_cuda_is_short(accx_stream *stream, const accx_site *kernel, const accx_geometry *geometry,
                        accx_timer **timer) {
  const unsigned *grid = geometry->grid, *block = geometry->block;
  double threads = (double)grid[0] * grid[1] * grid[2] * block[0] * block[1] * block[2];
  history *past = history_of(kernel);
  past->launches++;
  if (past->timer && past->launches % POLLING_INTERVAL == 0) read_timer(past);
  if (past->timer || !is_timed(past->launches)) return threads <= past->short_threads;
  past->timed_threads = threads;
  *timer = past->timer = accx_timer_start(stream);
  return false;
}
