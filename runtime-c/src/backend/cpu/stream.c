/* The cpu target's streams. Asynchronous work is deferred until something waits for it, so that a missing `wait` always
 * gives a wrong answer. The work then runs on the waiting thread, one task at a time. The synchronous stream defers its
 * kernels too, until its next transfer or wait.
 */
#include "backend/cpu/stream.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backend/cpu/addresses.h"
#include "core/clock.h"
#include "core/floating.h"
#include "core/hooks.h"

typedef struct task {
  struct task *next;
  enum { UPLOAD, UPLOAD_PAYLOAD, DOWNLOAD, MOVE, FILL, LAUNCH, JOIN, READ_CLOCK } kind;
  union {
    accx_copy copy; /* MOVE goes from `host` to `device` */
    struct {
      void *device;
      int byte;
      size_t bytes;
    } fill;
    struct {
      const accx_site *site;
      accx_geometry geometry;
      accx_starter start;
      const void *arguments;
    } launch;
    struct {
      accx_stream *stream;
      uint64_t tasks;
    } join;
    double *clock;
  };
  char *payload; /* owned: the packed bytes to upload, or a kernel's arguments */
} task;

struct accx_stream {
  bool is_synchronous;
  task *first, *last;
  uint64_t queued, finished;
  accx_stream *next;
};

struct accx_timer {
  double begin, end;
};

/* Recursive, because a kernel may exit and an exit handler may call the runtime. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static accx_stream *streams;
static bool is_in_kernel, is_exiting;
static size_t queued_uploads; /* those that read the host's memory when they run */

static void finish(accx_stream *stream, uint64_t tasks);

static void run_kernel(const task *work) {
  const accx_site *outer = accx_current_site;
  accx_current_site = work->launch.site;
  accx_suspend_traps();
  ACCX_HOOK(kernel_starts);
  accx_cpu_forget_recent_addresses();
  is_in_kernel = true;
  const char *problem = work->launch.start(work->launch.arguments, &work->launch.geometry, NULL);
  is_in_kernel = false;
  ACCX_HOOK(kernel_ended);
  accx_resume_traps();
  if (problem) accx_fatal_as(acc_error_execution, "the kernel failed: %s", problem);
  accx_current_site = outer;
}

static void run(const task *work) {
  const accx_copy *copy = &work->copy;
  const char *packed = work->payload;
  switch (work->kind) {
  case UPLOAD:
  case MOVE:
    ACCX_EACH_RUN(at, copy) memmove(copy->device + at, copy->host + at, copy->width);
    ACCX_HOOK(wrote, copy);
    break;
  case UPLOAD_PAYLOAD:
    ACCX_EACH_RUN(at, copy) {
      memcpy(copy->device + at, packed, copy->width);
      packed += copy->width;
    }
    break;
  case DOWNLOAD:
    /* At exit the host variable may be gone, so skip the download, unless a queued upload may read what it writes. */
    if (is_exiting && !queued_uploads) break;
    ACCX_HOOK(will_download, copy);
    ACCX_EACH_RUN(at, copy) memcpy(copy->host + at, copy->device + at, copy->width);
    break;
  case FILL:
    memset(work->fill.device, work->fill.byte, work->fill.bytes);
    ACCX_HOOK(filled, work->fill.device, work->fill.bytes);
    break;
  case LAUNCH:
    run_kernel(work);
    break;
  case JOIN:
    finish(work->join.stream, work->join.tasks);
    break;
  case READ_CLOCK:
    *work->clock = accx_now();
    break;
  }
}

/* Runs the stream until it has finished `tasks` tasks. */
static void finish(accx_stream *stream, uint64_t tasks) {
  while (stream->finished < tasks) {
    task *work = stream->first;
    stream->first = work->next;
    stream->finished++;
    run(work);
    queued_uploads -= work->kind == UPLOAD;
    free(work->payload);
    free(work);
  }
}

/* The sanitizers follow each kernel from its launcher. */
static bool runs_at_once(const accx_stream *stream, const task *work) {
  return stream->is_synchronous && (work->kind != LAUNCH || accx_is_sanitized);
}

static void submit(accx_stream *stream, task work) {
  pthread_mutex_lock(&lock);
  if (runs_at_once(stream, &work)) {
    finish(stream, stream->queued);
    run(&work);
  } else {
    task *kept = memcpy(accx_new(sizeof work), &work, sizeof work);
    *(stream->first ? &stream->last->next : &stream->first) = kept;
    stream->last = kept;
    stream->queued++;
    queued_uploads += work.kind == UPLOAD;
  }
  pthread_mutex_unlock(&lock);
}

accx_stream *accx_stream_create(bool is_synchronous) {
  accx_stream *stream = accx_new(sizeof *stream);
  stream->is_synchronous = is_synchronous;
  pthread_mutex_lock(&lock);
  stream->next = streams;
  streams = stream;
  pthread_mutex_unlock(&lock);
  return stream;
}

void accx_stream_destroy(accx_stream *stream) {
  pthread_mutex_lock(&lock);
  accx_cpu_finish_all_streams(); /* another stream may be about to join this one */
  accx_stream **link = &streams;
  while (*link != stream) link = &(*link)->next;
  *link = stream->next;
  pthread_mutex_unlock(&lock);
  free(stream);
}

void *accx_stream_native(accx_stream *stream) {
  (void)stream;
  return NULL;
}

void accx_stream_adopt(accx_stream *stream, void *native) { (void)stream, (void)native; }

void accx_stream_upload(accx_stream *stream, const accx_copy *copy, bool in_order) {
  task work = {.kind = UPLOAD, .copy = *copy};
  if (!in_order && !stream->is_synchronous) {
    work.kind = UPLOAD_PAYLOAD;
    char *packed = work.payload = accx_new(accx_copy_bytes(copy));
    ACCX_EACH_RUN(at, copy) packed = mempcpy(packed, copy->host + at, copy->width);
  }
  submit(stream, work);
}

void accx_stream_download(accx_stream *stream, const accx_copy *copy, accx_awaited awaited) {
  (void)awaited;
  submit(stream, (task){.kind = DOWNLOAD, .copy = *copy});
}

void accx_stream_move(accx_stream *stream, void *to, const void *from, size_t bytes) {
  submit(stream, (task){.kind = MOVE, .copy = accx_plain_copy(from, to, bytes)});
}

void accx_stream_fill(accx_stream *stream, void *device, int byte, size_t bytes) {
  submit(stream, (task){.kind = FILL, .fill = {device, byte, bytes}});
}

static pid_t launching_process;

static void finish_at_exit(void) {
  if (accx_has_failed() || getpid() != launching_process) return;
  pthread_mutex_lock(&lock);
  /* If a kernel is what ends the program, nothing after it runs. */
  if (!is_in_kernel) {
    is_exiting = true;
    accx_cpu_finish_all_streams();
    is_exiting = false;
  }
  pthread_mutex_unlock(&lock);
}

static void register_exit_handler(void) {
  launching_process = getpid();
  atexit(finish_at_exit);
}

void accx_stream_launch(accx_stream *stream, const accx_site *kernel, const accx_geometry *geometry, accx_starter start,
                        const void *arguments, size_t argument_bytes, bool may_batch) {
  accx_check_rounding();
  (void)may_batch;
  task work = {.kind = LAUNCH, .launch = {kernel, *geometry, start, arguments}};
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_exit_handler);
  if (!runs_at_once(stream, &work) && argument_bytes)
    work.launch.arguments = work.payload = memcpy(accx_new(argument_bytes), arguments, argument_bytes);
  submit(stream, work);
}

void accx_backend_submit_batch(void) {}

void accx_stream_join(accx_stream *stream, accx_stream *other) {
  pthread_mutex_lock(&lock);
  submit(stream, (task){.kind = JOIN, .join = {other, other->queued}});
  pthread_mutex_unlock(&lock);
}

void accx_stream_wait(accx_stream *stream) {
  pthread_mutex_lock(&lock);
  finish(stream, stream->queued);
  pthread_mutex_unlock(&lock);
}

bool accx_stream_is_idle(accx_stream *stream) {
  pthread_mutex_lock(&lock);
  bool is_idle = !stream->first;
  pthread_mutex_unlock(&lock);
  return is_idle;
}

void accx_stream_flush(accx_stream *stream) { accx_stream_wait(stream); }

void accx_cpu_finish_all_streams(void) {
  pthread_mutex_lock(&lock);
  for (accx_stream *stream = streams; stream; stream = stream->next) finish(stream, stream->queued);
  pthread_mutex_unlock(&lock);
}

accx_timer *accx_timer_start(accx_stream *stream) {
  accx_timer *timer = accx_new(sizeof *timer);
  submit(stream, (task){.kind = READ_CLOCK, .clock = &timer->begin});
  return timer;
}

void accx_timer_stop(accx_timer *timer, accx_stream *stream, bool is_kernel) {
  (void)is_kernel;
  submit(stream, (task){.kind = READ_CLOCK, .clock = &timer->end});
}

bool accx_timer_read(accx_timer *timer, bool waits, double *begin, double *duration) {
  pthread_mutex_lock(&lock);
  bool has_run = timer->end != 0;
  *begin = has_run ? timer->begin : accx_now();
  *duration = has_run ? timer->end - timer->begin : 0;
  pthread_mutex_unlock(&lock);
  /* Profiling must not run work that the program never waited for, so such a timer stays with its tasks. */
  if (has_run) free(timer);
  return has_run || waits;
}
