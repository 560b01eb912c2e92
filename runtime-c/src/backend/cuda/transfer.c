/* Transfers between host and device. Pageable host memory is copied in one of three ways:
 *
 *   direct    The driver copies it. An upload has read the host's bytes on return, and a download blocks.
 *   staged    Several threads copy it through pinned buffers, which is faster for a large transfer.
 *   bounced   A host function in the stream copies it to or from a pinned buffer, so the caller never blocks.
 */
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cuda/batch.h"
#include "backend/cuda/copy_threads.h"
#include "backend/cuda/deliveries.h"
#include "core/settings.h"

typedef enum { UP, DOWN } direction;

#define STAGE_BYTES (2 * ACCX_MIB)
#define MIN_STAGED_BYTES (4 * ACCX_MIB)
#define BYTES_PER_WORKER ACCX_MIB
#define LARGE_BOUNCE_BYTES (8 * ACCX_MIB)

static bool is_contiguous(const accx_copy *copy) { return copy->rows == 1 && copy->planes == 1; }

static void copy_run(accx_stream *stream, direction way, char *host, char *device, size_t bytes) {
  if (way == UP)
    ACCX_CUDA(cuMemcpyHtoDAsync, accx_cuda_address(device), host, bytes, accx_cuda_stream(stream));
  else
    ACCX_CUDA(cuMemcpyDtoHAsync, host, accx_cuda_address(device), bytes, accx_cuda_stream(stream));
}

/* If `packed` is not null, it replaces the host's memory, and holds the runs with no gaps between them. */
static void copy_direct(accx_stream *stream, direction way, const accx_copy *copy, char *packed) {
  if (is_contiguous(copy) || copy->pitch > INT_MAX) {
    size_t runs = 0;
    ACCX_EACH_RUN(at, copy)
      copy_run(stream, way, packed ? packed + runs++ * copy->width : copy->host + at, copy->device + at, copy->width);
    return;
  }
  size_t height = copy->planes > 1 ? copy->plane_pitch / copy->pitch : copy->rows;
  accx_cuda_side device = {
      .memory_type = CU_MEMORYTYPE_DEVICE,
      .device = accx_cuda_address(copy->device),
      .pitch = copy->pitch,
      .height = height,
  };
  accx_cuda_side host = {
      .memory_type = CU_MEMORYTYPE_HOST,
      .host = packed ? packed : copy->host,
      .pitch = packed ? copy->width : copy->pitch,
      .height = packed ? copy->rows : height,
  };
  accx_cuda_copy_3d whole = {way == UP ? host : device, way == UP ? device : host, copy->width, copy->rows,
                             copy->planes};
  ACCX_CUDA(cuMemcpy3DAsync, &whole, accx_cuda_stream(stream));
}

/* A pinned buffer, and the event after the last transfer that uses it. */
typedef struct {
  char *buffer;
  CUevent drained;
} stage;

typedef struct {
  accx_stream *stream;
  const accx_copy *copy;
  const accx_site *site;
  int device;
  size_t chunk_bytes;
  atomic_size_t claimed;
} staged_copy;

typedef struct {
  char *host, *device;
  size_t bytes;
} chunk;

/* Workers claim chunks as they go, so one that wakes late delays no other. An empty chunk marks the end. */
static chunk claim_chunk(staged_copy *job) {
  const accx_copy *copy = job->copy;
  size_t at = atomic_fetch_add(&job->claimed, job->chunk_bytes);
  if (at >= copy->width) return (chunk){0};
  return (chunk){copy->host + at, copy->device + at, ACCX_MIN(job->chunk_bytes, copy->width - at)};
}

/* Returns the worker's two staging buffers: one fills while the other drains. The device's lock guards them. */
static stage *join_staged_copy(const staged_copy *job, int worker) {
  static stage stages[ACCX_MAX_DEVICES][ACCX_MAX_COPY_THREADS][2];
  accx_current_site = job->site;
  accx_backend_bind(job->device);
  stage *pair = stages[job->device][worker];
  if (!pair->buffer) {
    char *buffers = accx_backend_allocate_pinned(2 * STAGE_BYTES);
    for (int i = 0; i < 2; i++) {
      pair[i].buffer = buffers + i * STAGE_BYTES;
      ACCX_CUDA(cuEventCreate, &pair[i].drained, CU_EVENT_DISABLE_TIMING);
    }
  }
  return pair;
}

static void queue_chunk(const staged_copy *job, direction way, const stage *through, chunk part) {
  copy_run(job->stream, way, through->buffer, part.device, part.bytes);
  ACCX_CUDA(cuEventRecord, through->drained, accx_cuda_stream(job->stream));
}

static void upload_share(void *context, int worker, int workers) {
  (void)workers;
  stage *pair = join_staged_copy(context, worker);
  for (int turn = 0;; turn ^= 1) {
    chunk part = claim_chunk(context);
    if (!part.bytes) return;
    ACCX_CUDA(cuEventSynchronize, pair[turn].drained);
    memcpy(pair[turn].buffer, part.host, part.bytes);
    queue_chunk(context, UP, &pair[turn], part);
  }
}

static chunk request_chunk(staged_copy *job, const stage *through) {
  chunk part = claim_chunk(job);
  if (part.bytes) {
    ACCX_CUDA(cuEventSynchronize, through->drained); /* an upload on another stream may still be reading it */
    queue_chunk(job, DOWN, through, part);
  }
  return part;
}

static void download_share(void *context, int worker, int workers) {
  (void)workers;
  stage *pair = join_staged_copy(context, worker);
  chunk part = request_chunk(context, &pair[0]);
  for (int turn = 0; part.bytes; turn ^= 1) {
    chunk next = request_chunk(context, &pair[turn ^ 1]);
    ACCX_CUDA(cuEventSynchronize, pair[turn].drained);
    memcpy(part.host, pair[turn].buffer, part.bytes);
    part = next;
  }
}

static void copy_now(accx_stream *stream, direction way, const accx_copy *copy) {
  if (!is_contiguous(copy) || copy->width < MIN_STAGED_BYTES || accx_backend_is_pinned(copy->host)) {
    copy_direct(stream, way, copy, NULL);
    return;
  }
  accx_backend_submit_batch(); /* on this thread, which then knows the kernels that an error may be from */
  size_t chunk_bytes = copy->width < 32 * STAGE_BYTES ? STAGE_BYTES / 4 : STAGE_BYTES;
  staged_copy job = {stream, copy, accx_current_site, accx_cuda_bound, chunk_bytes, 0};
  accx_run_on_copy_threads(way == UP ? upload_share : download_share, &job, copy->width / BYTES_PER_WORKER);
}

typedef struct {
  direction way;
  accx_copy copy;
  char *packed;
} bounce;

static void bounce_share(void *context, int worker, int workers) {
  const bounce *job = context;
  const accx_copy *copy = &job->copy;
  size_t from = copy->width * (size_t)worker / (size_t)workers;
  size_t bytes = copy->width * (size_t)(worker + 1) / (size_t)workers - from;
  char *packed = job->packed + from;
  ACCX_EACH_RUN(at, copy) {
    char *host = copy->host + at + from;
    memcpy(job->way == UP ? packed : host, job->way == UP ? host : packed, bytes);
    packed += copy->width;
  }
}

static char *bounce_buffer(accx_stream *stream, bool is_large) {
  char **buffer = &stream->bounces[is_large];
  if (!*buffer) *buffer = accx_backend_allocate_pinned(is_large ? LARGE_BOUNCE_BYTES : ACCX_SMALL_BOUNCE_BYTES);
  return *buffer;
}

/* Runs on the driver's thread, where CUDA must not be called. */
static void run_bounce(void *context) {
  const bounce *job = context;
  if (accx_cuda_needs_downloads()) accx_run_on_copy_threads(bounce_share, context, job->copy.width / BYTES_PER_WORKER);
  if (job->way == UP) accx_cuda_queued_uploads--;
  free(context);
}

/* The stream's order keeps one use of its buffer from overlapping the next. */
static void queue_bounce(accx_stream *stream, direction way, const accx_copy *copy) {
  char *buffer = bounce_buffer(stream, accx_copy_bytes(copy) > ACCX_SMALL_BOUNCE_BYTES);
  bounce *job = accx_new(sizeof *job);
  *job = (bounce){way, *copy, buffer};
  if (way == UP) accx_cuda_queued_uploads++;
  if (way == DOWN) copy_direct(stream, way, copy, buffer);
  ACCX_CUDA(cuLaunchHostFunc, accx_cuda_stream(stream), run_bounce, job);
  if (way == UP) copy_direct(stream, way, copy, buffer);
}

/* Halves the copy along its slowest dimension until each part fits the buffer. */
static void copy_bounced(accx_stream *stream, direction way, accx_copy copy) {
  if (accx_copy_bytes(&copy) <= LARGE_BOUNCE_BYTES) {
    queue_bounce(stream, way, &copy);
    return;
  }
  size_t *count = copy.planes > 1 ? &copy.planes : copy.rows > 1 ? &copy.rows : &copy.width;
  size_t stride = copy.planes > 1 ? copy.plane_pitch : copy.rows > 1 ? copy.pitch : 1;
  size_t whole = *count, half = whole / 2;
  *count = half;
  copy_bounced(stream, way, copy);
  *count = whole - half;
  copy.host += half * stride, copy.device += half * stride;
  copy_bounced(stream, way, copy);
}

static void copy_in_order(accx_stream *stream, direction way, const accx_copy *copy) {
  if (accx_backend_is_pinned(copy->host))
    copy_direct(stream, way, copy, NULL);
  else
    copy_bounced(stream, way, *copy);
}

void accx_stream_upload(accx_stream *stream, const accx_copy *copy, bool in_order) {
  (in_order ? copy_in_order : copy_now)(stream, UP, copy);
}

void accx_stream_download(accx_stream *stream, const accx_copy *copy, accx_awaited awaited) {
  bool may_hold = awaited == ACCX_AWAITED_LATER && is_contiguous(copy) && !accx_backend_is_pinned(copy->host);
  if (may_hold) accx_cuda_submit_launches();
  if (may_hold && accx_cuda_hold_download(stream, copy, bounce_buffer(stream, false))) return;
  (awaited == ACCX_AWAITED_NEXT ? copy_now : copy_in_order)(stream, DOWN, copy);
}
