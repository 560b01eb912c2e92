/* A section: the bytes that a clause's operand (an accx_input) names, in a normal form that does not depend on the
 * element type or on the order of the dimensions.
 */
#ifndef ACCX_SECTION_H
#define ACCX_SECTION_H
#include "core/error.h"

/* Contiguous runs of `width` bytes. Each step repeats all that is before it, and the smallest stride comes first. For
 * `real(8) :: a(10, 5)`, the section `a(2:4, :)` has a width of 24 and one step, {count = 5, stride = 80}. */
typedef struct {
  char *begin;            /* the lowest address; null if the input is absent */
  size_t span;            /* from there to the end of the last run; zero if the input is empty */
  bool is_extent_unknown; /* as for a bare pointer; the section is then its first byte */
  size_t width;
  int rank;
  struct accx_step {
    size_t count, stride;
  } steps[ACCX_MAX_RANK];
} accx_section;

/* If the input has an indirect dimension, as `p[0:m][0:n]` of a `double **p` does, the section is the outermost array
 * of pointers. */
void accx_section_of(const accx_input *input, accx_section *section);
void accx_section_of_bytes(const void *begin, size_t bytes, accx_section *section);

/* Copies only the steps in use. */
static inline void accx_section_copy(accx_section *to, const accx_section *from) {
  __builtin_memcpy(to, from, offsetof(accx_section, steps) + (size_t)from->rank * sizeof *from->steps);
}

size_t accx_section_bytes(const accx_section *section);

/* Sets `base` from the origin and the lower bounds, which count from element 0. */
void accx_input_set_base(accx_input *input);

void accx_input_of_bytes(const volatile void *object, accx_int bytes, accx_input *input);
void accx_input_of_descriptor(const void *descriptor, accx_input *input);

/* Whether two descriptors from one compiler have the same type, kind and rank. */
bool accx_descriptors_are_alike(const void *one, const void *other);

/* What gfortran passes to a routine that is not bind(c). flang passes a C descriptor there too. */
typedef struct {
  char *base;
  ptrdiff_t offset;
  size_t element_bytes;
  int version;
  signed char rank, type;
  short attribute;
  ptrdiff_t span;
  struct {
    ptrdiff_t stride, lower, upper;
  } dims[];
} accx_gfortran_descriptor;

/* The same as the two above, for what either compiler passes to such a routine. */
void accx_input_of_native_descriptor(const void *native, accx_input *input);
bool accx_native_descriptors_are_alike(const void *one, const void *other);

/* Copies only the dimensions in use. */
void accx_input_copy(accx_input *to, const accx_input *from);

/* The number of pointers in the input's outermost array of pointers: `m` for `p[0:m][0:n]`. Zero if it has none. */
size_t accx_input_rows(const accx_input *input);

/* Returns the address of one of those pointers, and sets `row` to the part of the input that it points to. */
void *accx_input_row(const accx_input *input, size_t index, accx_input *row);

#endif
