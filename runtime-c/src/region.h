/* One execution of a directive or API routine, and the steps that the files above this one share. */
#ifndef ACCX_REGION_H
#define ACCX_REGION_H
#include "device.h"

/* A structured reference, and what to copy out if it is the last. */
typedef struct {
  accx_mapping *mapping;
  const char *name, *origin;
  bool copies_out, is_implicit_array, ends_mapping;
  accx_section section;
} accx_reference;

typedef struct {
  accx_slot slot;
  bool is_implicit;
} accx_region_attachment;

/* A mapped member of a record, set aside while a region uses a mapping of all of the record. */
typedef struct {
  accx_mapping *mapping, *whole;
  bool copies_out;
} accx_piece;

/* A finished region's pinned scalar, to be read after its wait. */
typedef struct {
  char *host, *slot;
  size_t bytes; /* zero if it is not copied out */
} accx_result;

/* Regions are reused, and their lists keep their capacity, so that a directive allocates nothing. */
struct accx_region {
  const accx_site *site, *outer_site;
  accx_region *next;
  int device_number, queue_number;
  bool falls_back;

  /* Set by accx_region_device, from when the region holds the device's lock. */
  accx_device *device;
  accx_activity *queue;
  uint64_t serial, shutdowns, first_ticket;
  bool has_launched;

  ACCX_LIST(accx_input) inputs;
  ACCX_LIST(accx_reference) references;
  ACCX_LIST(accx_region_attachment) attachments;
  ACCX_LIST(accx_piece) pieces;
  ACCX_LIST(accx_result) results;
  ACCX_LIST(accx_window) windows; /* kept only for the sanitizers */
  accx_block *scratch;

  /* Neighbouring pointers are attached with one transfer, to `patch_address`. */
  ACCX_LIST(char) patch;
  char *patch_address;

  /* For a region that runs on the host: its private variables, and their bytes in the same order. */
  ACCX_LIST(accx_section) preserved;
  ACCX_LIST(char) preserved_bytes;
};

/* thread.c: this thread's passed inputs, open data constructs and spare regions. */
accx_region *accx_region_take(void);
void accx_region_recycle(accx_region *region);
void accx_inputs_take(accx_region *region, int count);
accx_region **accx_open_data_constructs(void); /* innermost first */

/* region.c. A device is not started until a region needs it. Null if the region acts on the host. */
accx_device *accx_region_enter_device(accx_region *region);

static inline accx_device *accx_region_device(accx_region *region) {
  return region->device ? region->device : accx_region_enter_device(region);
}

/* Failure is fatal, and `name` says what the memory was for. */
accx_block *accx_region_allocate(accx_region *region, const char *name, size_t bytes);

/* transfer.c. `direction` is ACCX_IN or ACCX_OUT, and attached pointers are left as they are on both sides. */
void accx_transfer(accx_region *region, const char *name, accx_mapping *mapping, const accx_section *section,
                   int direction);

/* One transfer between any host and device memory. */
void accx_transfer_raw(accx_region *region, const char *name, const accx_copy *copy, int direction);

/* scalars.c: keeps the shadow true when `bytes` at `value` are written to the device's copy of `host`. */
void accx_shadow_write(const accx_region *region, accx_mapping *mapping, const char *host, const void *value,
                       size_t bytes);

/* attach.c. The first two only queue their writes, for accx_flush_pointers. */
typedef enum { ACCX_FOR_REGION, ACCX_UNTIL_DETACHED } accx_lifetime;
void accx_attach_pointer(accx_region *region, accx_slot slot, const accx_input *target, accx_lifetime lifetime,
                         bool is_implicit);
void accx_detach_pointer(accx_region *region, accx_slot slot, bool finalizes, bool is_implicit);
void accx_flush_pointers(accx_region *region);

/* data.c: drops the region's structured references and attachments. */
void accx_unmap_all(accx_region *region);
void accx_split_records(accx_region *region); /* then puts its `pieces` back */

/* host.c: keeps a region that fell back until the host has run it. */
void accx_hand_to_host(accx_region *region);

/* locate.c: marks a mapping whose device address the user gets, and whose device other code may now give work. */
void accx_expose(accx_device *device, accx_mapping *mapping);

#endif
