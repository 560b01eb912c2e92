/* How a launcher makes sure that one device address reaches all that its kernels touch of a variable. */
#ifndef ACCX_FOOTPRINT_H
#define ACCX_FOOTPRINT_H
#include "accx_launcher.h"
#ifdef __cplusplus
extern "C" {
#endif

/* Byte offsets from a variable's first element, or from where a pointer points. It is empty unless `from < to`. */
typedef struct accx_hull {
  accx_int from, to;
} accx_hull;

typedef enum {
  ACCX_CERTAIN,     /* the region touches both ends */
  ACCX_CONDITIONAL, /* it does unless a test of data says otherwise */
  ACCX_POSSIBLE,    /* it stays between the ends, which may lie outside the variable */
} accx_certainty;

typedef struct accx_footprint {
  accx_hull hulls[3]; /* by certainty; each holds the one before */
  int is_unbounded;   /* some access has no bounds, and is in no hull */
  int has_box;        /* in each dimension, counting from 0, every access lies between `first` and `last` */
  accx_int first[ACCX_MAX_RANK], last[ACCX_MAX_RANK];
} accx_footprint;

/* These go with the flags of an implicit data action. */
enum {
  ACCX_NAMED = 1 << 16,       /* a clause has mapped it, so there is no implicit action unless that falls short */
  ACCX_SECTIONS = 1 << 17,    /* several visible clauses name parts of it */
  ACCX_IN_DATA = 1 << 18,     /* the innermost is on a data construct around the region */
  ACCX_GUARDED = 1 << 19,     /* the kernels can check their accesses */
  ACCX_INDIRECT = 1 << 20,    /* they also use device addresses that the launcher does not give them */
  ACCX_FLEXIBLE = 1 << 21,    /* its last element may be followed by a flexible member */
  ACCX_BACKWARDS = 1 << 22,   /* it may point just past the data that the region touches */
};

typedef struct accx_placement {
  const char *anchor; /* a host address in the mapping to use; null if accx_locate is to search */
  int needs_guard;    /* the kernels may leave that mapping, and must check */
  int is_optional;    /* the region touches none of it, or it is a device address */
} accx_placement;

/* Maps what the region touches of `variable`, unless one mapping holds that. Mappings that each hold a part are joined
 * until the region ends. `describe` is called only if the footprint is needed. `section` is as for accx_locate. */
accx_placement accx_cover(accx_region *region, const char *name, const accx_input *variable, const accx_input *section,
                          int flags, void (*describe)(accx_footprint *, const void *), const void *context);

/* accx_locate, in the mapping that holds `anchor`. The window has no `end` if there is no such mapping. */
accx_window accx_locate_at(accx_region *region, const accx_input *variable, const char *anchor, int flags);

#ifdef __cplusplus
}
#endif
#endif
