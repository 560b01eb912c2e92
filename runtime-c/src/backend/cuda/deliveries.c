/* A download to pageable memory ends with a delivery: a copy from a pinned buffer to the program's variable. As a host
 * function in the stream, that must wake the driver's thread, which takes longer than a small kernel. Most such
 * downloads are followed at once by a wait, so a device holds the deliveries of one stream until its next operation.
 */
#include "backend/cuda/deliveries.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "core/settings.h"

enum { MAX_DELIVERIES = 16 };

/* The downloads lie one after another in the buffer. */
typedef struct {
  const char *buffer;
  struct {
    char *host;
    size_t bytes;
  } each[MAX_DELIVERIES];
  size_t count, bytes;
} deliveries;

typedef struct {
  pthread_mutex_t lock; /* a wait does not hold the device's lock */
  accx_stream *stream;
  deliveries held;
  uint64_t changes;
} holder;

static holder *_Atomic holders[ACCX_MAX_DEVICES];

atomic_size_t accx_cuda_queued_uploads;

bool accx_cuda_needs_downloads(void) { return !accx_cuda_is_exiting || accx_cuda_queued_uploads; }

static void deliver(const deliveries *all) {
  const char *from = all->buffer;
  for (size_t i = 0; i < all->count; from += all->each[i++].bytes) memcpy(all->each[i].host, from, all->each[i].bytes);
}

static void deliver_in_stream(void *all) {
  if (accx_cuda_needs_downloads()) deliver(all);
  free(all);
}

static void clear(holder *device) {
  device->held.count = device->held.bytes = 0;
  device->changes++;
}

void accx_cuda_queue_deliveries(void) {
  holder *device = holders[accx_cuda_bound];
  if (!device || accx_cuda_is_exiting) return;
  pthread_mutex_lock(&device->lock);
  if (device->held.count) {
    deliveries *all = memcpy(accx_new(sizeof *all), &device->held, sizeof *all);
    clear(device);
    ACCX_CUDA(cuLaunchHostFunc, device->stream->native, deliver_in_stream, all);
  }
  pthread_mutex_unlock(&device->lock);
}

bool accx_cuda_hold_download(accx_stream *stream, const accx_copy *copy, char *buffer) {
  holder *device = holders[accx_cuda_bound];
  if (!device) {
    device = accx_new(sizeof *device);
    device->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    holders[accx_cuda_bound] = device;
  }
  pthread_mutex_lock(&device->lock);
  if (device->stream != stream) accx_cuda_queue_deliveries();
  deliveries *held = &device->held;
  bool has_room = held->count < MAX_DELIVERIES && copy->width <= ACCX_SMALL_BOUNCE_BYTES - held->bytes;
  if (has_room) {
    ACCX_CUDA(cuMemcpyDtoHAsync, buffer + held->bytes, accx_cuda_address(copy->device), copy->width, stream->native);
    device->stream = stream, device->changes++;
    held->buffer = buffer, held->bytes += copy->width;
    held->each[held->count].host = copy->host, held->each[held->count++].bytes = copy->width;
  }
  pthread_mutex_unlock(&device->lock);
  return has_room;
}

bool accx_cuda_wait_and_deliver(accx_stream *stream) {
  holder *device = holders[accx_cuda_bound];
  if (!device) return false;
  pthread_mutex_lock(&device->lock);
  uint64_t changes = device->changes;
  pthread_mutex_unlock(&device->lock);
  ACCX_CUDA(cuStreamSynchronize, stream->native);

  pthread_mutex_lock(&device->lock);
  bool is_undisturbed = changes == device->changes; /* by other threads */
  if (is_undisturbed && device->stream == stream && device->held.count) deliver(&device->held), clear(device);
  pthread_mutex_unlock(&device->lock);
  return is_undisturbed;
}
