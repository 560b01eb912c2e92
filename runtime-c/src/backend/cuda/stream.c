/* The cuda target's streams and timers.
 *
 * The synchronous stream is CUDA's legacy default stream, and the others are ordinary blocking streams. Synchronous
 * work is thereby ordered with libraries left on the default stream, and with queues that a program forgot to wait for.
 */
#include <stdlib.h>

#include "accx_services.h"
#include "backend/cuda/batch.h"
#include "backend/cuda/deliveries.h"
#include "core/clock.h"
#include "core/settings.h"

accx_stream *accx_stream_create(bool is_synchronous) {
  accx_stream *stream = accx_new(sizeof *stream);
  stream->owns_native = !is_synchronous;
  if (stream->owns_native) ACCX_CUDA(cuStreamCreate, &stream->native, CU_STREAM_DEFAULT);
  return stream;
}

void accx_stream_destroy(accx_stream *stream) {
  /* Wait for the whole device: if this is the user's stream, they may have destroyed it already. */
  accx_cuda_synchronise();
  if (stream->owns_native) ACCX_CUDA(cuStreamDestroy, stream->native);
  if (stream->tail) ACCX_CUDA(cuEventDestroy, stream->tail);
  for (int i = 0; i < 2; i++)
    if (stream->bounces[i]) ACCX_CUDA(cuMemFreeHost, stream->bounces[i]);
  free(stream);
}

void *accx_stream_native(accx_stream *stream) { return accx_cuda_stream(stream); }

/* The old stream is not destroyed: the user may have given it to a library. */
void accx_stream_adopt(accx_stream *stream, void *native) {
  if (native == accx_cuda_stream(stream)) return;
  stream->native = native;
  stream->owns_native = false;
}

void accx_stream_move(accx_stream *stream, void *to, const void *from, size_t bytes) {
  ACCX_CUDA(cuMemcpyAsync, accx_cuda_address(to), accx_cuda_address(from), bytes, accx_cuda_stream(stream));
}

void accx_stream_fill(accx_stream *stream, void *device, int byte, size_t bytes) {
  ACCX_CUDA(cuMemsetD8Async, accx_cuda_address(device), (unsigned char)byte, bytes, accx_cuda_stream(stream));
}

void accx_stream_join(accx_stream *stream, accx_stream *other) {
  if (!other->tail) ACCX_CUDA(cuEventCreate, &other->tail, CU_EVENT_DISABLE_TIMING);
  ACCX_CUDA(cuEventRecord, other->tail, accx_cuda_stream(other));
  ACCX_CUDA(cuStreamWaitEvent, accx_cuda_stream(stream), other->tail, 0);
}

void accx_stream_wait(accx_stream *stream) {
  accx_cuda_submit_launches();
  if (!accx_cuda_wait_and_deliver(stream)) ACCX_CUDA(cuStreamSynchronize, accx_cuda_stream(stream));
  if (!stream->native) accx_cuda_unawaited.count = 0;
  accx_output_flush();
}

bool accx_stream_is_idle(accx_stream *stream) {
  CUresult result = accx_cuda.cuStreamQuery(accx_cuda_stream(stream));
  if (result == CUDA_ERROR_NOT_READY) return false;
  accx_cuda_check(result, "cuStreamQuery");
  accx_output_flush();
  return true;
}

void accx_stream_flush(accx_stream *stream) { (void)stream; }

/* An event whose time on the host's clock is known. */
typedef struct {
  CUevent event;
  double time;
} epoch;

struct accx_timer {
  CUevent begin, end;
  const epoch *epoch;
  double started; /* on the host's clock, if the stream was idle then */
  double delay;   /* how long the idle stream waited for the host to submit the kernel */
};

static CUevent record_event(accx_stream *stream) {
  CUevent event;
  ACCX_CUDA(cuEventCreate, &event, CU_EVENT_DEFAULT);
  ACCX_CUDA(cuEventRecord, event, accx_cuda_stream(stream));
  return event;
}

accx_timer *accx_timer_start(accx_stream *stream) {
  static epoch epochs[ACCX_MAX_DEVICES];
  epoch *first = &epochs[accx_cuda_bound];
  if (!first->event) {
    first->event = record_event(stream);
    ACCX_CUDA(cuEventSynchronize, first->event);
    first->time = accx_now();
  }
  accx_timer *timer = accx_new(sizeof *timer);
  bool is_idle = accx_stream_is_idle(stream);
  timer->epoch = first;
  ACCX_CUDA(cuEventCreate, &timer->end, CU_EVENT_DEFAULT);
  timer->begin = record_event(stream);
  if (is_idle) timer->started = accx_now();
  return timer;
}

/* A kernel's first launch also loads its code, which can take far longer than running it. */
void accx_timer_stop(accx_timer *timer, accx_stream *stream, bool is_kernel) {
  if (is_kernel && timer->started) timer->delay = accx_now() - timer->started;
  ACCX_CUDA(cuEventRecord, timer->end, accx_cuda_stream(stream));
}

/* Errors are ignored, since the profile is also printed after a kernel has failed. */
bool accx_timer_read(accx_timer *timer, bool waits, double *begin, double *duration) {
  if (waits)
    accx_cuda.cuEventSynchronize(timer->end);
  else if (accx_cuda.cuEventQuery(timer->end) == CUDA_ERROR_NOT_READY)
    return false;
  float since_epoch = 0, elapsed = 0;
  accx_cuda.cuEventElapsedTime(&since_epoch, timer->epoch->event, timer->begin);
  accx_cuda.cuEventElapsedTime(&elapsed, timer->begin, timer->end);
  double delay = ACCX_MIN(timer->delay, 1e-3 * elapsed);
  *begin = timer->epoch->time + 1e-3 * since_epoch + delay;
  *duration = 1e-3 * elapsed - delay;
  accx_cuda.cuEventDestroy(timer->begin);
  accx_cuda.cuEventDestroy(timer->end);
  free(timer);
  return true;
}
