/* The data actions (§2.7), which directives and API routines share. */
#include <string.h>

#include "profile.h"
#include "region.h"
#include "watcher.h"

static accx_mapping *add_mapping(accx_region *region, const char *name, char *host, size_t bytes, char *origin,
                                 accx_block *block) {
  accx_device *device = region->device;
  accx_mapping *mapping = accx_table_add(&device->table, host, bytes, origin);
  mapping->name = name;
  mapping->site = region->site;
  mapping->made_by = region->serial;
  mapping->only_user = region->queue;
  mapping->storage = block ? ACCX_IN_BLOCK : ACCX_IN_SLOT;
  mapping->device = block ? block->memory : accx_pool_take_slot(&device->pool);
  mapping->block = block;
  if (block) block->mapping = mapping;
  ACCX_WATCH(mapped, mapping);
  accx_notify_mapping(region->queue, region->site, "create", name, bytes);
  return mapping;
}

static void end_mapping(accx_region *region, accx_mapping *mapping) {
  accx_device *device = region->device;
  accx_notify_mapping(region->queue, region->site, "delete", mapping->name, mapping->bytes);
  if (mapping->block)
    accx_pool_release(&device->pool, &device->queues, mapping->block, mapping->only_user);
  else
    *ACCX_PUSH(region->results) =
        (accx_result){mapping->host, mapping->device, mapping->returns_result ? mapping->bytes : 0};
  accx_table_remove(&device->table, mapping);
}

static accx_mapping *create(accx_region *region, const char *name, const accx_input *data, const accx_section *section,
                            int action, accx_lifetime lifetime) {
  bool is_pinned = action & ACCX_RESULT && !(action & ACCX_FOREVER) && lifetime == ACCX_FOR_REGION &&
                   section->span <= ACCX_SLOT_BYTES && !section->rank && accx_queue_is_synchronous(region->queue) &&
                   !accx_queues_will_write(&region->device->queues, section->begin, section->span) && !accx_watching;
  accx_block *block = is_pinned ? NULL : accx_region_allocate(region, name, section->span);
  accx_mapping *mapping = add_mapping(region, name, section->begin, section->span, data->origin, block);
  if (is_pinned) {
    memcpy(mapping->device, mapping->host, mapping->bytes);
    if (action & ACCX_ZERO) memset(mapping->device, 0, mapping->bytes);
    mapping->is_filled = true;
  } else if (action & ACCX_ZERO) {
    accx_stream_fill(accx_queue_issue(region->queue), mapping->device, 0, mapping->bytes);
  }
  return mapping;
}

/* Whether this directive made the mapping, and nothing depends yet on where its device copy is. */
static bool is_movable(const accx_region *region, const accx_mapping *mapping) {
  return mapping->made_by == region->serial && mapping->storage == ACCX_IN_BLOCK && !mapping->has_escaped &&
         !mapping->is_located && !region->pieces.count &&
         !accx_ranges_find(&region->device->table.attachments, (uintptr_t)mapping->host, mapping->bytes);
}

/* Clauses of one directive may overlap, as two rows of a Fortran matrix do. They get one mapping that spans them all.
 * Null if an older mapping is in the way. */
static accx_mapping *merge(accx_region *region, const char *name, const accx_input *data, const accx_section *section) {
  accx_table *table = &region->device->table;
  uintptr_t begin = (uintptr_t)section->begin, end = begin + section->span;
  ACCX_EACH_RANGE(part, &table->mappings, begin, end) {
    if (!is_movable(region, part.value)) return NULL;
    begin = ACCX_MIN(begin, part.begin);
    end = ACCX_MAX(end, part.end);
  }
  accx_block *block = accx_region_allocate(region, name, end - begin);
  size_t structured = 0, dynamic = 0;
  ACCX_EACH_RANGE(part, &table->mappings, begin, end) {
    accx_mapping *old = part.value;
    accx_stream_move(accx_queue_issue(region->queue), block->memory + (part.begin - begin), old->device, old->bytes);
    structured += old->structured;
    dynamic += old->dynamic;
    end_mapping(region, old);
  }
  accx_mapping *whole = add_mapping(region, name, (char *)begin, end - begin, data->origin, block);
  whole->structured = structured;
  whole->dynamic = dynamic;
  for (size_t i = 0; i < region->references.count; i++) {
    accx_reference *reference = &region->references.items[i];
    if (accx_mapping_holds(whole, reference->section.begin, 1)) reference->mapping = whole;
  }
  return whole;
}

/* Whether the section is one record of which only members are mapped, as after `copyin(s.n, s.scale)`. A large record
 * with one mapped member is left alone: that member is all that the region can mean. */
static bool is_in_pieces(const accx_table *table, const accx_input *data, const accx_section *section) {
  uintptr_t begin = (uintptr_t)section->begin, end = begin + section->span;
  if (section->span != (size_t)data->element_bytes || accx_ranges_find(&table->attachments, begin, section->span))
    return false;
  size_t pieces = 0;
  ACCX_EACH_RANGE(piece, &table->mappings, begin, end) {
    if (piece.begin < begin || piece.end > end) return false;
    pieces++;
  }
  return pieces > 1 || section->span <= 64 * ACCX_KIB;
}

/* A kernel has one address for a record, so for the region a mapping of all of it takes the place of its pieces. */
static accx_mapping *join(accx_region *region, const char *name, const accx_input *data, const accx_section *section,
                          int action) {
  accx_table *table = &region->device->table;
  size_t first = region->pieces.count;
  ACCX_EACH_RANGE(piece, &table->mappings, (uintptr_t)section->begin, section->begin + section->span) {
    *ACCX_PUSH(region->pieces) = (accx_piece){piece.value, NULL, action & ACCX_OUT};
    accx_table_set_aside(table, piece.value);
  }
  accx_mapping *whole = create(region, name, data, section, 0, ACCX_FOR_REGION);
  accx_transfer(region, name, whole, section, ACCX_IN);
  for (size_t i = first; i < region->pieces.count; i++) {
    accx_mapping *piece = region->pieces.items[i].mapping;
    region->pieces.items[i].whole = whole;
    accx_mapping_use(piece, region->queue);
    accx_stream_move(accx_queue_issue(region->queue), accx_mapping_translate(whole, piece->host), piece->device,
                     piece->bytes);
  }
  whole->structured = 1;
  whole->is_filled = true;
  whole->shadow_state = ACCX_SHADOW_STALE;
  return whole;
}

static void copy_out(accx_region *region, accx_mapping *mapping, const char *begin, const char *end) {
  accx_section section;
  accx_section_of_bytes(begin, (size_t)(end - begin), &section);
  if (section.span) accx_transfer(region, mapping->name, mapping, &section, ACCX_OUT);
}

/* Each piece gets its part of the whole, and the host gets what lies between them. */
void accx_split_records(accx_region *region) {
  const accx_piece *pieces = region->pieces.items;
  for (size_t first = 0, last; first < region->pieces.count; first = last) {
    accx_mapping *whole = pieces[first].whole;
    const char *gap = whole->host;
    for (last = first; last < region->pieces.count && pieces[last].whole == whole; last++) {
      accx_mapping *piece = pieces[last].mapping;
      accx_stream_move(accx_queue_issue(region->queue), piece->device, accx_mapping_translate(whole, piece->host),
                       piece->bytes);
      piece->shadow_state = ACCX_SHADOW_STALE;
      if (pieces[last].copies_out) copy_out(region, whole, gap, piece->host);
      gap = piece->host + piece->bytes;
    }
    if (pieces[first].copies_out) {
      copy_out(region, whole, gap, whole->host + whole->bytes);
      accx_queue_wait(region->queue, NULL);
    }
    end_mapping(region, whole);
    for (size_t i = first; i < last; i++) accx_table_put_back(&region->device->table, pieces[i].mapping);
  }
  region->pieces.count = 0;
}

/* Keeps the part of the section that the mapping holds; of an open one, the rest of the mapping. */
static void narrow(accx_section *section, const accx_mapping *mapping) {
  char *begin = accx_mapping_holds(mapping, section->begin, 1) ? section->begin : mapping->host;
  char *end = mapping->host + mapping->bytes;
  if (!section->is_open) end = ACCX_MIN(end, section->begin + section->span);
  accx_section_of_bytes(begin, (size_t)(end - begin), section);
}

/* The mapping that an entry action refers to, made if need be; null if there is nothing to do. The section is narrowed
 * to the mapping if a part will do. */
static accx_mapping *find_or_create(accx_region *region, const char *name, const accx_input *data,
                                    accx_section *section, int action, accx_lifetime lifetime) {
  accx_device *device = region->device;
  accx_mapping *mapping = accx_table_find_section(&device->table, section, data->origin);
  if (!mapping) {
    if (action & ACCX_IF_PRESENT || accx_is_device_address(device, section->begin)) return NULL;
    if (accx_table_is_empty_section(&device->table, section)) return NULL;
    if (action & ACCX_PRESENT || section->is_open) accx_fail_not_present(&device->table, name, section);
    accx_table_note_empty(&device->table, data->origin, false);
    return create(region, name, data, section, action, lifetime);
  }
  if (!section->is_open && accx_mapping_holds(mapping, section->begin, section->span)) return mapping;
  if (action & ACCX_IMPLICIT && !section->is_open) {
    /* Two pointers, or two dummies, may be overlapping parts of one array. */
    accx_mapping *merged = action & (ACCX_PRESENT | ACCX_IF_PRESENT) ? NULL : merge(region, name, data, section);
    if (merged) return merged;
    if (is_in_pieces(&device->table, data, section)) return join(region, name, data, section, action);
  }
  if (section->is_open || action & (ACCX_IMPLICIT | ACCX_IF_PRESENT)) {
    narrow(section, mapping);
    return mapping;
  }
  mapping = action & ACCX_PRESENT ? NULL : merge(region, name, data, section);
  if (!mapping) accx_fail_partly_present(&device->table, name, section);
  return mapping;
}

static void enter(accx_region *region, const char *name, const accx_input *data, int action, accx_lifetime lifetime) {
  accx_section section;
  accx_section_of(data, &section);
  if (!section.span) {
    if (!(action & (ACCX_IMPLICIT | ACCX_PRESENT))) accx_table_note_empty(&region->device->table, data->origin, true);
    return;
  }
  accx_mapping *mapping = find_or_create(region, name, data, &section, action, lifetime);
  if (!mapping) return;

  /* An array of pointers is never transferred: attaching its rows fills it. */
  size_t rows = accx_input_rows(data);
  if (action & ACCX_IN && !rows && mapping->made_by == region->serial && !mapping->is_filled) {
    accx_transfer(region, name, mapping, &section, ACCX_IN);
    mapping->is_filled = section.width == mapping->bytes;
  }
  accx_mapping_use(mapping, region->queue);
  if (action & ACCX_FOREVER) {
    mapping->structured++;
    lifetime = ACCX_UNTIL_DETACHED;
  } else if (lifetime == ACCX_UNTIL_DETACHED) {
    mapping->dynamic++;
  } else {
    mapping->structured++;
    accx_reference *reference = ACCX_PUSH(region->references);
    reference->mapping = mapping, reference->name = name, reference->origin = data->origin;
    reference->copies_out = action & ACCX_OUT && !rows;
    reference->is_implicit_array = action & ACCX_IMPLICIT && !(action & ACCX_RESULT);
    memcpy(&reference->section, &section, offsetof(accx_section, steps) + (size_t)section.rank * sizeof *section.steps);
  }

  /* Rows may overlap and so be merged, which must be over before any is attached. */
  accx_input row;
  for (size_t i = 0; i < rows; i++) {
    accx_input_row(data, i, &row);
    enter(region, name, &row, action & ~ACCX_RESULT, lifetime);
  }
  for (size_t i = 0; i < rows; i++) {
    accx_slot slot = {accx_input_row(data, i, &row), sizeof(void *)};
    accx_attach_pointer(region, slot, &row, lifetime, false);
  }
  if (rows) accx_flush_pointers(region);
}

void accx_map(accx_region *region, const char *name, const accx_input *data, int action) {
  if (accx_region_device(region)) enter(region, name, data, action, ACCX_FOR_REGION);
}

void accx_enter(accx_region *region, const char *name, const accx_input *data, int action) {
  if (accx_region_device(region)) enter(region, name, data, action, ACCX_UNTIL_DETACHED);
}

/* Every counter drops before anything is copied, so that the clauses that name one mapping add up. */
void accx_unmap_all(accx_region *region) {
  accx_reference *references = region->references.items;
  size_t count = region->references.count;
  bool ends_any = false;
  for (size_t i = 0; i < count; i++) {
    references[i].mapping->structured--;
    ends_any |= references[i].ends_mapping = accx_mapping_is_unreferenced(references[i].mapping);
  }
  for (size_t i = 0; i < region->attachments.count; i++) {
    accx_region_attachment attached = region->attachments.items[i];
    accx_detach_pointer(region, attached.slot, false, attached.is_implicit && !region->pieces.count);
  }
  accx_flush_pointers(region);
  region->references.count = region->attachments.count = 0;
  if (!ends_any) return;

  bool must_wait = false;
  for (size_t i = 0; i < count; i++) {
    accx_mapping *mapping = references[i].mapping;
    if (!references[i].copies_out || !accx_mapping_is_unreferenced(mapping)) continue;
    must_wait |= references[i].is_implicit_array;
    if (mapping->storage == ACCX_IN_SLOT)
      mapping->returns_result = true;
    else
      accx_transfer(region, references[i].name, mapping, &references[i].section, ACCX_OUT);
  }
  /* No clause warned the user of that copy, and a local work array may be gone before their `wait`. */
  if (must_wait && !accx_queue_is_synchronous(region->queue)) accx_queue_wait(region->queue, NULL);
  for (size_t i = 0; i < count; i++)
    if (references[i].ends_mapping) end_mapping(region, references[i].mapping);
}

/* The mapping that holds all of the section, or null if none holds any. An open section becomes the rest of it. */
static accx_mapping *find_whole(accx_table *table, const char *name, const accx_input *data,
                                accx_section *section) {
  accx_mapping *mapping = accx_table_find_section(table, section, data->origin);
  if (!mapping) return NULL;
  if (section->is_open)
    narrow(section, mapping);
  else if (!accx_mapping_holds(mapping, section->begin, section->span))
    accx_fail_partly_present(table, name, section);
  return mapping;
}

void accx_exit(accx_region *region, const char *name, const accx_input *data, int action) {
  accx_device *device = accx_region_device(region);
  accx_section section;
  accx_section_of(data, &section);
  if (device && !section.span) accx_table_note_empty(&device->table, data->origin, false);
  if (!device || !section.span) return;

  size_t rows = accx_input_rows(data);
  accx_input row;
  for (size_t i = 0; i < rows; i++) {
    accx_slot slot = {accx_input_row(data, i, &row), sizeof(void *)};
    accx_detach_pointer(region, slot, action & ACCX_FINALIZE, false);
  }
  accx_flush_pointers(region);
  for (size_t i = 0; i < rows; i++) {
    accx_input_row(data, i, &row);
    accx_exit(region, name, &row, action);
  }

  accx_mapping *mapping = find_whole(&device->table, name, data, &section);
  size_t least = mapping && mapping->storage == ACCX_BORROWED; /* only acc_unmap_data ends such a mapping */
  if (!mapping || mapping->dynamic == least) return;
  mapping->dynamic = action & ACCX_FINALIZE ? least : mapping->dynamic - 1;
  if (!accx_mapping_is_unreferenced(mapping)) return;
  if (action & ACCX_OUT && !rows) accx_transfer(region, name, mapping, &section, ACCX_OUT);
  end_mapping(region, mapping);
}

void accx_update(accx_region *region, const char *name, const accx_input *data, int action) {
  accx_device *device = accx_region_device(region);
  accx_section section;
  accx_section_of(data, &section);
  if (!device || !section.span) return;

  size_t rows = accx_input_rows(data);
  for (size_t i = 0; i < rows; i++) {
    accx_input row;
    accx_input_row(data, i, &row);
    accx_update(region, name, &row, action);
  }
  if (rows) return;

  accx_mapping *mapping = find_whole(&device->table, name, data, &section);
  if (mapping)
    accx_transfer(region, name, mapping, &section, action & ACCX_IN ? ACCX_IN : ACCX_OUT);
  else if (!(action & ACCX_IF_PRESENT) && !accx_is_device_address(device, section.begin))
    accx_fail_not_present(&device->table, name, &section);
}
