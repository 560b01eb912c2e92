/* Launches a region's kernels, and gives them scratch memory. */
#include <stdlib.h>
#include <string.h>

#include "api/bounds.h"
#include "core/hooks.h"
#include "core/settings.h"
#include "device/profile.h"

static void release_at_end(accx_region *region, accx_block *block) {
  block->next = region->scratch;
  region->scratch = block;
}

void *accx_scratch(accx_region *region, size_t bytes, const void *initial) {
  accx_block *block = accx_region_allocate(region, "private data", bytes);
  release_at_end(region, block);
  if (initial && bytes) {
    /* The host may change its variable as soon as the directive returns, and pinned memory would be read later. */
    bool may_return_early = !accx_queue_is_synchronous(region->queue) || region->defers_wait;
    bool is_read_later = may_return_early && accx_backend_is_pinned(initial);
    void *pageable = is_read_later ? memcpy(accx_new(bytes), initial, bytes) : NULL;
    accx_copy copy = accx_plain_copy(pageable ? pageable : initial, block->memory, bytes);
    accx_stream_upload(accx_queue_issue(region->queue), &copy, false);
    free(pageable);
  }
  return block->memory;
}

void *accx_reduction_scratch(accx_region *region, size_t bytes) {
  accx_region_device(region);
  accx_block **scratch = &region->queue->reduction_scratch;
  if (!*scratch || (*scratch)->bytes < bytes) {
    if (*scratch) release_at_end(region, *scratch);
    *scratch = accx_region_allocate(region, "partial reductions", ACCX_MAX(bytes, 64 * ACCX_KIB));
    accx_stream_fill(accx_queue_issue(region->queue), (*scratch)->memory, 0, ACCX_COUNTER_BYTES);
  }
  return (*scratch)->memory;
}

const accx_limits *accx_device_limits(accx_region *region) { return &accx_region_device(region)->properties.limits; }

size_t accx_free_memory(accx_region *region) {
  size_t spare = accx_region_device(region)->pool.spare_bytes;
  return spare + accx_backend_free_memory();
}

/* Tools and sanitizers expect each launch within its own region. */
void accx_allow_batching(accx_region *region) {
  const accx_environment *settings = accx_settings();
  bool is_watched =
      accx_is_sanitized || accx_has_callbacks || settings->nvtx_library || settings->times || settings->trace;
  region->allows_batching = !is_watched && !settings->is_synchronous;
}

/* Only the runtime submits a batch, so no other code may depend on its kernels. A synchronous region waits for them
 * before any could, unless --defer-waits lets it return first. */
static bool may_batch(const accx_region *region) {
  bool waits_through_cuda = &accx_program_waits_through_cuda;
  if (!region->allows_batching) return false;
  if (accx_queue_is_synchronous(region->queue)) return !(waits_through_cuda && region->defers_wait & ACCX_INDEFINITELY);
  return !waits_through_cuda && !region->is_exposed && !region->is_foreign && !region->queue->is_exposed;
}

void accx_launch(accx_region *region, const accx_site *kernel, const accx_geometry *geometry, accx_starter start,
                 const void *arguments, size_t argument_bytes) {
  if (!geometry->grid[0] || !geometry->grid[1] || !geometry->grid[2]) return;
  accx_region_device(region);
  region->has_launched = true;
  if (accx_is_sanitized) accx_bounds_before_launch(region);
  accx_activity_queue *queue = region->queue;
  accx_probe probe = accx_probe_kernel(queue, region->site, kernel, geometry);
  ACCX_EVENT(accx_entry_ends(&region->phases));
  ACCX_EVENT(accx_launch_event(acc_ev_enqueue_launch_start, kernel, geometry));
  accx_stream_launch(accx_queue_issue(queue), kernel, geometry, start, arguments, argument_bytes, may_batch(region));
  ACCX_EVENT(accx_launch_event(acc_ev_enqueue_launch_end, kernel, geometry));
  accx_probe_end(probe, queue);
  if (accx_settings()->is_synchronous) accx_queue_wait(queue, NULL);
}
