/* Launches a kernel, or adds it to the batch if a few timed launches have shown it to be short.
 *
 * A batch waits for the next call of the runtime, so a long kernel in it could not overlap the host's work.
 */
#include "backend/cuda/batch.h"
#include "core/floating.h"
#include "core/ranges.h"
#include "core/settings.h"

/* A timer on a busy stream also counts the time that the host takes to launch, which is up to half of this. */
#define MAX_SHORT_SECONDS 20e-6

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

/* If it sets `*timer`, that has been started, and the caller stops it after the launch. */
static bool is_short(accx_stream *stream, const accx_site *kernel, const accx_geometry *geometry, accx_timer **timer) {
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

void accx_stream_launch(accx_stream *stream, const accx_site *kernel, const accx_geometry *geometry, accx_starter start,
                        const void *arguments, size_t argument_bytes, bool may_batch) {
  accx_check_rounding();
  (void)argument_bytes;
  accx_timer *timer = NULL;
  bool is_batched = may_batch && is_short(stream, kernel, geometry, &timer);
  const char *problem = is_batched ? accx_cuda_batch(stream, kernel, geometry, start, arguments)
                                   : start(arguments, geometry, accx_cuda_stream(stream));
  if (!problem) {
    if (!is_batched) accx_cuda_note_launch(kernel, stream->native);
    if (timer) accx_timer_stop(timer, stream, true);
    /* The CUDA runtime has registered its own exit handlers by now, so this one runs before them. */
    accx_cuda_finish_at_exit();
    return;
  }
  accx_stream_wait(stream); /* if an earlier kernel is to blame, this reports it */
  const unsigned *grid = geometry->grid, *block = geometry->block;
  accx_current_site = kernel;
  accx_error_as(acc_error_execution, "the kernel could not be started: %s", problem);
  accx_note("grid %ux%ux%u, block %ux%ux%u, %zu bytes of shared memory", grid[0], grid[1], grid[2], block[0], block[1],
            block[2], geometry->shared_bytes);
  accx_note("help: if it needs too many resources, lower `vector_length` or `num_workers`");
  accx_note("help: if it was built for another GPU or a newer driver, rebuild it here; `accx doctor` shows both");
  accx_die();
}
