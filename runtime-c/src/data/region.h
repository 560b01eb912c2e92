/* A region: the state of one execution of a directive or API routine. Every data action takes one. */
#ifndef ACCX_REGION_H
#define ACCX_REGION_H
#include "device/device.h"
#include "device/events.h"

/* Whether a mapping or an attachment lasts until its region ends, or until `exit data` (§2.6.7). */
typedef enum { ACCX_STRUCTURED, ACCX_DYNAMIC } accx_lifetime;

/* A reference to a mapping that is dropped when the region ends. If it is the last, `section` may be copied out. */
typedef struct {
  accx_mapping *mapping;
  accx_part *part; /* null if the mapping has none */
  const char *name, *origin;
  bool is_counted; /* false for `exit data`, which has already lowered the dynamic counters */
  bool copies_out, is_implicit_array, ends_mapping;
  accx_section section;
} accx_reference;

typedef struct {
  accx_slot slot;
  bool is_implicit;
} accx_region_attachment;

/* A mapping that is hidden while the region uses a larger, joined one in its place (data/storage.h). */
typedef struct {
  accx_mapping *mapping;
  bool is_shared; /* other queues have used it */
} accx_displaced;

/* A scalar result in pinned memory, which is copied to its variable once the region's work is done. */
typedef struct {
  char *host, *pinned;
  size_t bytes; /* zero if it is not copied out */
} accx_result;

/* Regions are reused, and their lists keep their capacity, so that a directive allocates nothing. */
struct accx_region {
  const accx_site *site, *outer_site;
  accx_region *next;
  int device_number, queue_number;
  bool falls_back, allows_batching;
  int defers_wait; /* until when its launcher allows that, or zero */

  /* The program holds the device address of some data that the region uses, and could hand it to a library. */
  bool is_exposed;
  /* Some is not the runtime's own memory, and the host may be able to read it directly. */
  bool is_foreign;
  accx_phases phases;

  /* Set by accx_region_device. The region then holds the device's lock. */
  accx_device *device;
  accx_activity_queue *queue;
  uint64_t serial, shutdowns, first_ticket;
  bool has_launched;

  ACCX_LIST(accx_input) inputs;
  ACCX_LIST(accx_reference) references;
  ACCX_LIST(accx_region_attachment) attachments;
  ACCX_LIST(accx_reference) released;      /* OpenMP: references that `exit data` took from this data construct */
  ACCX_LIST(accx_reference) copied_always; /* OpenMP: sections that go back to the host whatever their counts */
  ACCX_LIST(accx_displaced) displaced;
  ACCX_LIST(accx_result) results;
  ACCX_LIST(accx_window) windows; /* kept only for the sanitizers */
  accx_block *scratch;

  /* Pending writes of attached pointers. Adjacent ones are uploaded together, to `patch_address`. */
  ACCX_LIST(char) patch;
  char *patch_address;

  /* For a region that runs on the host: its private variables, and their bytes in the same order. */
  ACCX_LIST(accx_section) preserved;
  ACCX_LIST(char) preserved_bytes;
};

/* The slow path of accx_region_device. */
accx_device *accx_region_enter_device(accx_region *region);

/* Locks the region's device on first use, starting it if need be. Null if the region acts on the host. */
static inline accx_device *accx_region_device(accx_region *region) {
  return region->device ? region->device : accx_region_enter_device(region);
}

/* Records who else could see a mapping that the region's work uses. */
static inline void accx_region_note_use(accx_region *region, const accx_mapping *mapping) {
  region->is_exposed |= mapping->is_exposed;
  region->is_foreign |= mapping->storage == ACCX_USER_MEMORY;
}

/* Tells profiling tools that a mapping has been made or is about to end. */
void accx_mapping_event(acc_event_t type, const accx_mapping *mapping);

/* Allocates from the pool. Failure is fatal, and the error names `name`. */
accx_block *accx_region_allocate(accx_region *region, const char *name, size_t bytes);

#endif
