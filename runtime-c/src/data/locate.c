/* Where a kernel, or `host_data`, finds a variable on the device. */
#include "data/locate.h"

#include "accx_footprint.h"
#include "core/hooks.h"
#include "data/thread.h"
#include "device/present_errors.h"

accx_mapping *accx_find_enclosing(const accx_region *region, const accx_input *variable, const accx_section *whole) {
  const char *begin = whole->begin, *end = begin + whole->span;
  const accx_reference *nearest_above = NULL;
  for (const accx_region *data = *accx_open_data_constructs(); data; data = data->next) {
    if (data->device_number != region->device_number || data->shutdowns != region->device->shutdowns) continue;
    for (size_t i = 0; i < data->references.count; i++) {
      const accx_reference *operand = &data->references.items[i];
      const accx_section *part = &operand->section;
      if (operand->origin == variable->origin || (part->begin < end && begin < part->begin + part->span))
        return operand->mapping;
      if (part->begin > begin && (!nearest_above || part->begin < nearest_above->section.begin))
        nearest_above = operand;
    }
  }
  /* A Fortran section records no origin. For an assumed-size array, take the nearest section above the array's start:
   * no other variable can lie between the two. */
  bool is_unmapped =
      whole->is_extent_unknown && !accx_table_find_section(&region->device->table, whole, variable->origin);
  return is_unmapped && nearest_above ? nearest_above->mapping : NULL;
}

/* Fails if the variable has a second mapping besides `first`, since one device address cannot reach both. */
static void require_one_mapping(const accx_table *table, const char *name, const accx_section *whole,
                                const char *origin, const accx_mapping *first) {
  const accx_mapping *other = whole->is_extent_unknown ? accx_ranges_find(&table->origins, (uintptr_t)origin, 1) : NULL;
  if (other == first) other = other->older;
  if (other) accx_fail_mapped_apart(name, first, other);
  const char *after = first->host + first->bytes, *end = whole->begin + whole->span;
  if (after < end && accx_table_find(table, after, (size_t)(end - after))) accx_fail_partly_present(table, name, whole);
}

void accx_open_to_writes(const accx_region *region, accx_mapping *mapping) {
  if (mapping->written_by == region->serial) return;
  bool is_current = mapping->shadow_state == ACCX_SHADOW_CURRENT && !region->has_launched;
  mapping->shadow_state = is_current ? ACCX_SHADOW_CURRENT_UNTIL_LAUNCH : ACCX_SHADOW_STALE;
  mapping->written_by = region->serial;
}

static accx_window mapped_window(accx_region *region, accx_mapping *mapping, const accx_input *variable, int flags) {
  if (flags & ACCX_EXPOSES) accx_expose(region->device, mapping);
  if (flags & ACCX_LEAKS) mapping->has_leaked = true;
  accx_region_note_use(region, mapping);
  if (mapping->joined_in) mapping = mapping->joined_in;
  accx_mapping_use(mapping, region->queue);
  if (flags & ACCX_WRITES) accx_open_to_writes(region, mapping);
  mapping->is_located = true;
  return (accx_window){accx_mapping_translate(mapping, variable->base), mapping->device,
                       mapping->device + mapping->bytes};
}

static accx_window locate(accx_region *region, const char *name, const accx_input *variable, const accx_input *section,
                          int flags) {
  if (!variable->base) return (accx_window){0};
  accx_window unbounded = {variable->base, NULL, (char *)UINTPTR_MAX};
  accx_device *device = accx_region_device(region);
  if (!device) return unbounded;

  const accx_input *named = section && section->base ? section : variable;
  accx_section sought;
  accx_section_of(named, &sought);
  bool is_enclosed = flags & ACCX_ENCLOSED && named == variable;
  accx_mapping *mapping = is_enclosed ? accx_find_enclosing(region, variable, &sought) : NULL;
  if (!mapping) {
    mapping = accx_table_find_section(&device->table, &sought, named->origin);
    if (mapping && named == variable && !(flags & ACCX_OPTIONAL))
      require_one_mapping(&device->table, name, &sought, flags & ACCX_RAW ? NULL : variable->origin, mapping);
  }
  if (mapping) return mapped_window(region, mapping, variable, flags);

  const accx_block *block = accx_pool_find(&device->pool, sought.begin);
  if (block || flags & ACCX_RAW || accx_backend_is_foreign(sought.begin)) {
    region->is_exposed = true, region->is_foreign |= !block;
    if (block && block->mapping && flags & ACCX_WRITES) accx_open_to_writes(region, block->mapping);
    return block ? (accx_window){variable->base, block->memory, block->memory + block->bytes} : unbounded;
  }
  bool is_needed = sought.span && !(flags & ACCX_OPTIONAL) && !accx_table_is_empty_section(&device->table, &sought);
  if (is_needed) accx_fail_not_present(&device->table, name, &sought);

  /* A pointer just past the end of an array must still compare rightly with pointers into it. */
  mapping = sought.is_extent_unknown ? accx_table_find(&device->table, sought.begin - 1, 1) : NULL;
  return mapping ? mapped_window(region, mapping, variable, flags) : unbounded;
}

accx_window accx_locate(accx_region *region, const char *name, const accx_input *variable, const accx_input *section,
                        int flags) {
  accx_window window = locate(region, name, variable, section, flags);
  if (accx_is_sanitized) *ACCX_PUSH(region->windows) = window;
  return window;
}

accx_window accx_locate_at(accx_region *region, const accx_input *variable, const char *anchor, int flags) {
  accx_mapping *mapping = accx_table_find_recent(&region->device->table, anchor, 1);
  if (!mapping) return (accx_window){0};
  accx_window window = mapped_window(region, mapping, variable, flags);
  if (accx_is_sanitized) *ACCX_PUSH(region->windows) = window;
  return window;
}

void accx_expose(accx_device *device, accx_mapping *mapping) {
  accx_backend_submit_batch();
  accx_queues_finish_deferred(&device->queues, NULL);
  if (mapping) accx_mapping_escape(mapping), mapping->is_exposed = true;
  device->queues.synchronous->is_exposed = true;
}

void *accx_host_data_address(accx_region *region, const char *name, const accx_input *variable, bool if_present) {
  accx_device *device = accx_region_device(region);
  char *origin = variable->origin;
  if (!device || !origin) return origin;

  accx_section section;
  accx_section_of(variable, &section);
  accx_mapping *mapping = accx_table_find_section(&device->table, &section, origin);
  if (mapping && mapping->has_parts && !section.is_extent_unknown &&
      accx_parts_overlap(mapping, &section, 0) == ACCX_NONE)
    mapping = NULL;
  if (mapping)
    require_one_mapping(&device->table, name, &section, origin, mapping);
  else if (!if_present && section.span && !accx_is_device_address(device, section.begin))
    accx_fail_not_present(&device->table, name, &section);
  accx_expose(device, mapping);
  return mapping ? accx_mapping_translate(mapping, origin) : origin;
}
