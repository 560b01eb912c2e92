/* The start and end of a directive, and its `async` and `wait` clauses. */
#include <stdlib.h>
#include <string.h>

#include "api/host_fallback.h"
#include "api/tools.h"
#include "core/hooks.h"
#include "core/nvtx.h"
#include "core/settings.h"
#include "data/actions.h"
#include "data/locate.h"
#include "data/target_data.h"
#include "data/thread.h"
#include "device/profile.h"

/* Each directive is a range for profilers. An API routine is not, since a program may poll with one. */
static void open_range(const accx_site *site) {
  if (site && site->file) accx_nvtx_push(site, site->what, NULL);
}

static void close_range(const accx_site *site) {
  if (site && site->file) accx_nvtx_pop();
}

accx_region *accx_begin(const accx_site *site, int count, const accx_input **inputs) {
  if (!accx_are_tools_loaded) accx_load_tools();
  open_range(site);
  accx_region *region = accx_region_take();
  region->site = site;
  region->outer_site = accx_current_site;
  accx_current_site = site;
  region->device_number = accx_current_device();
  region->queue_number = acc_async_sync;
  region->falls_back = region->has_launched = region->is_exposed = region->is_foreign = false;
  region->allows_batching = false;
  region->defers_wait = 0;
  region->phases = (accx_phases){0};
  region->device = NULL;
  region->windows.count = 0;
  accx_inputs_take(region, count);
  if (inputs) *inputs = region->inputs.items;
  return region;
}

/* The last region that this thread left running until the end of its sequence. An error in the wait is reported there. */
static _Thread_local const accx_site *deferred_site;

/* Tools and sanitizers expect a region's work to lie between its start and its end. */
void accx_defer_wait(accx_region *region, int until) {
  if (!accx_is_sanitized && !accx_has_callbacks && !accx_settings()->is_synchronous) region->defers_wait = until;
}

void accx_wait_deferred(void) {
  if (!deferred_site) return;
  const accx_site *outer = accx_current_site;
  accx_current_site = deferred_site;
  deferred_site = NULL;
  if (accx_current_device() != ACCX_HOST) {
    accx_device *device = accx_device_enter(accx_current_device());
    accx_queues_finish_deferred(&device->queues, &device->lock);
    accx_device_leave(device);
  }
  accx_current_site = outer;
}

/* Leaves a synchronous region's work running, unless the host could tell by more than a clock. */
static bool try_to_defer(const accx_region *region) {
  accx_queues *queues = &region->device->queues;
  bool has_transferred = queues->last_transfer >= region->first_ticket;
  int until = region->defers_wait & ~(region->is_exposed ? ACCX_INDEFINITELY : 0);
  if (!until || region->is_foreign || region->results.count || has_transferred) return false;
  queues->last_deferred = region->queue->newest;
  if (until == ACCX_IN_SEQUENCE) deferred_site = region->site;
  return true;
}

/* Releases the device. A synchronous region that queued anything first waits, unless it may defer that. */
static void leave_device(accx_region *region) {
  accx_device *device = region->device;
  accx_activity_queue *queue = region->queue;
  for (accx_block *block; (block = region->scratch);) {
    region->scratch = block->next;
    accx_pool_release(&device->pool, &device->queues, block, queue);
  }
  bool owes_wait = queue->newest >= region->first_ticket && accx_queue_is_synchronous(queue);
  if (region->falls_back || (owes_wait && !try_to_defer(region))) accx_queue_wait(queue, &device->lock);
  for (size_t i = 0; i < region->results.count; i++) {
    accx_result result = region->results.items[i];
    /* An unchanged value may be a constant, in read-only memory. */
    if (memcmp(result.host, result.pinned, result.bytes)) memcpy(result.host, result.pinned, result.bytes);
    accx_pool_release_pinned(&device->pool, result.pinned);
  }
  region->results.count = 0;
  ACCX_EVENT(accx_directive_ends(&region->phases));
  region->shutdowns = device->shutdowns;
  region->device = NULL;
  accx_device_leave(device);
}

void accx_end(accx_region *region) {
  if (region->device) {
    ACCX_EVENT(accx_exit_starts(&region->phases));
    if (region->released.count || region->copied_always.count) accx_finish_target_data(region);
    accx_unmap_all(region);
    leave_device(region);
  }
  close_range(region->site);
  accx_current_site = region->outer_site;
  if (region->falls_back)
    accx_hand_to_host(region);
  else
    accx_region_recycle(region);
}

void accx_hold(accx_region *region) {
  if (region->device) leave_device(region);
  close_range(region->site);
  accx_current_site = region->outer_site;
  accx_region **open = accx_open_data_constructs();
  region->next = *open;
  *open = region;
}

void *accx_reserve_host(accx_int bytes, accx_int alignment) {
  void *memory;
  if (posix_memalign(&memory, ACCX_MAX((size_t)alignment, sizeof(void *)), (size_t)ACCX_MAX(bytes, 1)))
    accx_fatal("the host has no room for a work array of %s", accx_bytes_phrase((size_t)bytes).text);
  return memory;
}

void accx_release_host(void *holder) {
  void *memory;
  memcpy(&memory, holder, sizeof memory);
  free(memory);
}

void accx_data_skip(void) { accx_hold(accx_begin(NULL, 0, NULL)); }

void accx_data_end(void) {
  accx_region **open = accx_open_data_constructs(), *region = *open;
  if (!region) accx_fatal("control reached the end of a `data` construct without passing its start");
  *open = region->next;
  open_range(region->site);
  region->outer_site = accx_current_site;
  accx_current_site = region->site;
  bool holds_data = region->references.count || region->attachments.count || region->released.count;
  region->phases = (accx_phases){.is_data_end = true};
  if (holds_data && accx_region_device(region)->shutdowns != region->shutdowns)
    region->references.count = region->attachments.count = region->released.count = 0; /* a shutdown has ended them */
  accx_end(region);
}

void *accx_use_device(const char *file, int line, const char *name, int if_present) {
  const accx_site site = {file, line, NULL, "host_data"};
  const accx_input *variable;
  accx_region *region = accx_begin(&site, 1, &variable);
  void *address = accx_host_data_address(region, name, variable, if_present);
  accx_end(region);
  return address;
}

void accx_fail_not_contiguous(const char *file, int line, const char *name) {
  const accx_site site = {file, line, NULL, "host_data"};
  accx_current_site = &site;
  accx_fatal_as(acc_error_invalid_data_section,
                "`%s` in use_device is not contiguous\n  name the whole array that it is a section of", name);
}

void accx_queue(accx_region *region, accx_int queue) {
  int number = accx_resolve_queue(queue);
  region->queue_number = accx_settings()->is_synchronous || accx_is_sanitized ? acc_async_sync : number;
  if (region->device) region->queue = accx_queue_get(&region->device->queues, region->queue_number);
}

/* Makes `waiter` wait for `queue`. If `waiter` is null, the host waits. */
static void wait_for(accx_device *device, accx_activity_queue *waiter, accx_activity_queue *queue) {
  if (waiter) {
    accx_queue_join(waiter, queue);
    return;
  }
  ACCX_EVENT(accx_waits_are_explicit(true));
  accx_queue_wait(queue, &device->lock);
  ACCX_EVENT(accx_waits_are_explicit(false));
}

static void wait_on(accx_device *device, accx_activity_queue *waiter, int count, const accx_int *queues) {
  if (!count)
    ACCX_EACH_QUEUE(each, &device->queues) wait_for(device, waiter, each.value);
  for (int i = 0; i < count; i++) {
    accx_activity_queue *queue = accx_queue_find(&device->queues, accx_resolve_queue(queues[i]));
    if (queue) wait_for(device, waiter, queue);
  }
}

void accx_wait(accx_region *region, accx_int device, int count, const accx_int *queues) {
  if (region->device_number == ACCX_HOST) return;
  accx_notify_wait(region->site, count, queues);
  device = accx_wrap_device_number(device);
  bool is_own = device == -1 || device == region->device_number;
  if (is_own && accx_region_device(region)) {
    wait_on(region->device, accx_queue_is_synchronous(region->queue) ? NULL : region->queue, count, queues);
    return;
  }
  /* A thread never holds two devices' locks. */
  if (region->device) pthread_mutex_unlock(&region->device->lock);
  accx_device *other = accx_device_enter(is_own ? region->device_number : (int)device);
  wait_on(other, NULL, count, queues);
  accx_device_leave(other);
  if (region->device) pthread_mutex_lock(&region->device->lock);
}
