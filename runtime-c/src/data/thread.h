/* Each host thread's own state: the inputs that it has passed, its open data constructs, and regions to reuse. */
#ifndef ACCX_THREAD_H
#define ACCX_THREAD_H
#include <stdint.h>

#include "data/region.h"

/* A spare region, or a new one. Its lists keep their capacity from one use to the next. */
accx_region *accx_region_take(void);
void accx_region_recycle(accx_region *region);

/* Moves the last `count` inputs that this thread passed into the region. */
void accx_inputs_take(accx_region *region, int count);

/* The result of Fortran's `accx_describe`. */
typedef struct {
  uint64_t mark;
  accx_input array;
} accx_description;
_Static_assert(sizeof(accx_description) == 66 * 8, "accx_rt.f90 declares a type of this size");

/* If a Fortran argument is the result of `accx_describe`, replaces it with the array that it describes. */
void accx_follow_description(accx_input *argument);

/* The head of the list of this thread's open data constructs, innermost first. */
accx_region **accx_open_data_constructs(void);

#endif
