/* Reads and writes scalars for a launcher, such as a loop bound that is present on the device.
 *
 * A small mapping keeps a shadow, a host buffer with the contents of its device copy. While the shadow is current, a
 * read needs neither a transfer nor a wait.
 */
#include "data/scalars.h"

#include <string.h>

#include "core/hooks.h"
#include "device/profile.h"

/* A mapping up to the first size gets a shadow at its first upload, and one up to the second at its first read. */
#define ALWAYS_SHADOWED_BYTES ((size_t)512)
#define MAX_SHADOWED_BYTES (16 * ACCX_KIB)

static char *shadow_of(accx_mapping *mapping) {
  return mapping->shadow ? mapping->shadow : (mapping->shadow = accx_new(mapping->bytes));
}

/* Whether this region has located the mapping for writing, so that its kernels may change it at any time. */
static bool is_open_to_writes(const accx_region *region, const accx_mapping *mapping) {
  return mapping->written_by == region->serial;
}

void accx_shadow_write(const accx_region *region, accx_mapping *mapping, const char *host, const void *value,
                       size_t bytes) {
  if (mapping->has_escaped || (!mapping->shadow && mapping->bytes > ALWAYS_SHADOWED_BYTES)) return;
  if (bytes == mapping->bytes && !is_open_to_writes(region, mapping)) mapping->shadow_state = ACCX_SHADOW_CURRENT;
  if (mapping->shadow_state != ACCX_SHADOW_STALE) memcpy(shadow_of(mapping) + (host - mapping->host), value, bytes);
}

static bool has_current_shadow(const accx_region *region, const accx_mapping *mapping) {
  if (mapping->shadow_state == ACCX_SHADOW_CURRENT_UNTIL_LAUNCH)
    return is_open_to_writes(region, mapping) && !region->has_launched;
  return mapping->shadow_state == ACCX_SHADOW_CURRENT;
}

static bool can_refresh_shadow(const accx_region *region, const accx_mapping *mapping) {
  if (mapping->has_escaped || mapping->bytes > MAX_SHADOWED_BYTES || is_open_to_writes(region, mapping)) return false;
  for (const accx_activity_queue *busy = region->device->queues.busy; busy; busy = busy->next_busy)
    if (busy != region->queue) return false; /* its kernels may yet write the mapping */
  return true;
}

void accx_read_device(accx_region *region, void *value, const void *device, size_t bytes) {
  if (!accx_region_device(region)) {
    memcpy(value, device, bytes);
    return;
  }
  accx_copy copy = accx_plain_copy(value, device, bytes);
  accx_probe probe = accx_probe_transfer(region->queue, region->site, "scalars", ACCX_OUT, bytes);
  accx_stream_download(accx_queue_issue(region->queue), &copy, ACCX_AWAITED_NEXT);
  accx_probe_end(probe, region->queue);
  accx_queue_wait(region->queue, NULL);
}

const char *accx_contents_for_region(accx_region *region, accx_mapping *mapping) {
  if (is_open_to_writes(region, mapping) || mapping->bytes > MAX_SHADOWED_BYTES) return NULL;
  bool is_current = mapping->shadow_state == ACCX_SHADOW_CURRENT && !mapping->has_leaked;
  if (!is_current && mapping->members_read_by != region->serial) {
    bool is_idle = !region->device->queues.busy && !region->queue->is_exposed;
    if (!is_idle && !accx_queue_is_synchronous(region->queue)) return NULL;
    accx_mapping_use(mapping, region->queue);
    accx_read_device(region, shadow_of(mapping), mapping->device, mapping->bytes);
    bool stays_current = !mapping->has_leaked && can_refresh_shadow(region, mapping);
    mapping->shadow_state = stays_current ? ACCX_SHADOW_CURRENT : ACCX_SHADOW_STALE;
  }
  mapping->members_read_by = region->serial;
  return mapping->shadow;
}

static accx_mapping *mapping_of(const accx_device *device, const accx_input *scalar) {
  accx_mapping *mapping = accx_table_find(&device->table, scalar->base, 1);
  return mapping && accx_mapping_holds(mapping, scalar->base, (size_t)scalar->element_bytes) ? mapping : NULL;
}

static void read_mapped(accx_region *region, accx_mapping *mapping, const char *host, void *value, size_t bytes) {
  accx_mapping_use(mapping, region->queue);
  ACCX_HOOK(will_read_scalar, accx_mapping_translate(mapping, host), bytes);
  if (mapping->storage == ACCX_PINNED) {
    accx_queue_wait(region->queue, NULL);
    memcpy(value, accx_mapping_translate(mapping, host), bytes);
    return;
  }
  if (!has_current_shadow(region, mapping)) {
    if (!can_refresh_shadow(region, mapping)) {
      accx_read_device(region, value, accx_mapping_translate(mapping, host), bytes);
      return;
    }
    accx_read_device(region, shadow_of(mapping), mapping->device, mapping->bytes);
    mapping->shadow_state = ACCX_SHADOW_CURRENT;
  }
  memcpy(value, mapping->shadow + (host - mapping->host), bytes);
}

/* Before the host accesses an unmapped scalar, waits for any queued copy-out of it, such as an async reduction's. */
static void await_download(accx_region *region, const accx_input *scalar) {
  if (region->device && accx_queues_will_write(&region->device->queues, scalar->base, (size_t)scalar->element_bytes))
    accx_queue_wait(region->queue, NULL);
}

void accx_read_scalar(accx_region *region, const accx_input *scalar, void *value) {
  size_t bytes = (size_t)scalar->element_bytes;
  if (!scalar->base) {
    memset(value, 0, bytes);
    return;
  }
  accx_device *device = accx_region_device(region);
  accx_mapping *mapping = device ? mapping_of(device, scalar) : NULL;
  if (mapping) {
    read_mapped(region, mapping, scalar->base, value, bytes);
  } else if (device && accx_is_device_object(device, scalar->base)) {
    accx_read_device(region, value, scalar->base, bytes);
  } else {
    await_download(region, scalar);
    memcpy(value, scalar->base, bytes);
  }
}

void accx_write_scalar(accx_region *region, const accx_input *scalar, const void *value) {
  size_t bytes = (size_t)scalar->element_bytes;
  if (!scalar->base) return;
  accx_device *device = accx_region_device(region);
  accx_mapping *mapping = device ? mapping_of(device, scalar) : NULL;
  if (!mapping && !(device && accx_is_device_object(device, scalar->base))) {
    await_download(region, scalar);
    memcpy(scalar->base, value, bytes);
    return;
  }
  accx_copy copy =
      accx_plain_copy(value, mapping ? accx_mapping_translate(mapping, scalar->base) : scalar->base, bytes);
  if (mapping && mapping->storage == ACCX_PINNED) {
    accx_queue_wait(region->queue, NULL);
    memcpy(copy.device, value, bytes);
    return;
  }
  accx_stream_upload(accx_queue_issue(region->queue), &copy, false);
  region->is_foreign |= !mapping;
  if (!mapping) return;
  accx_region_note_use(region, mapping);
  accx_mapping_use(mapping, region->queue);
  accx_shadow_write(region, mapping, scalar->base, value, bytes);
}
