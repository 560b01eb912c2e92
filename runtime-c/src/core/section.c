/* Converts inputs to sections, and descriptors to inputs. */
#include "core/section.h"

#include <stdint.h>
#include <string.h>

enum { UNKNOWN_EXTENT = -1 };

/* The fields of a Fortran C descriptor that gfortran and flang lay out alike. */
typedef struct {
  char *base;
  size_t element_bytes;
  int version;
  signed char rank, codes[3];
  struct {
    accx_int lower, extent, stride;
  } dims[];
} descriptor;

/* The outermost dimension whose elements are pointers, or -1. */
static int pointer_dimension(const accx_input *input) {
  int dim = input->rank - 1;
  while (dim >= 0 && !input->dims[dim].indirect) dim--;
  return dim;
}

static void insert_step(accx_section *section, struct accx_step step) {
  int at = section->rank++;
  for (; at > 0 && section->steps[at - 1].stride > step.stride; at--) section->steps[at] = section->steps[at - 1];
  section->steps[at] = step;
}

/* Merges adjacent runs into one, and two steps into one where the second continues the first. */
static void merge_steps(accx_section *section) {
  int kept = 0;
  for (int i = 0; i < section->rank; i++) {
    struct accx_step step = section->steps[i], *last = kept ? &section->steps[kept - 1] : NULL;
    if (!last && step.stride <= section->width)
      section->width += (step.count - 1) * step.stride;
    else if (last && step.stride == last->count * last->stride)
      last->count *= step.count;
    else
      section->steps[kept++] = step;
  }
  section->rank = kept;
}

void accx_section_of_bytes(const void *begin, size_t bytes, accx_section *section) {
  section->begin = (char *)begin;
  section->span = section->width = begin ? bytes : 0;
  section->is_extent_unknown = false;
  section->rank = 0;
}

/* The size of a contiguous input, which is the common case. Zero or less for any other. */
static accx_int contiguous_bytes(const accx_input *input) {
  accx_int bytes = input->element_bytes;
  for (const accx_dim *dim = input->dims; dim < input->dims + input->rank; dim++)
    if (dim->indirect || dim->stride != bytes || dim->extent <= 0 || __builtin_mul_overflow(bytes, dim->extent, &bytes))
      return 0;
  return bytes;
}

void accx_section_of(const accx_input *input, accx_section *section) {
  accx_int bytes = contiguous_bytes(input);
  if (bytes > 0) {
    accx_section_of_bytes(input->base, (size_t)bytes, section);
    return;
  }
  int pointers = pointer_dimension(input);
  accx_section_of_bytes(input->base, pointers < 0 ? (size_t)input->element_bytes : sizeof(void *), section);
  bool is_extent_unknown = false, is_empty = !input->base || input->element_bytes < 0;
  for (int i = ACCX_MAX(pointers, 0); i < input->rank && !is_empty; i++) {
    accx_dim dim = input->dims[i];
    is_extent_unknown |= dim.extent == UNKNOWN_EXTENT;
    is_empty = dim.extent <= 0 && dim.extent != UNKNOWN_EXTENT;
    if (dim.extent <= 1) continue;
    struct accx_step step = {(size_t)dim.extent, (size_t)(dim.stride < 0 ? -dim.stride : dim.stride)};
    size_t reach;
    if (__builtin_mul_overflow(step.count - 1, step.stride, &reach) ||
        __builtin_add_overflow(section->span, reach, &section->span) || section->span > PTRDIFF_MAX)
      accx_fatal_as(acc_error_invalid_data_section, "an array section with an extent of %lld is larger than memory",
                    (long long)dim.extent);
    if (dim.stride < 0) section->begin -= reach;
    insert_step(section, step);
  }
  if (is_empty || is_extent_unknown) {
    accx_section_of_bytes(input->base, !is_empty, section);
    section->is_extent_unknown = !is_empty;
  }
  merge_steps(section);
}

size_t accx_section_bytes(const accx_section *section) {
  size_t bytes = section->width;
  for (int i = 0; i < section->rank; i++) bytes *= section->steps[i].count;
  return bytes;
}

void accx_input_set_base(accx_input *input) {
  input->base = input->origin;
  if (!input->origin) return;
  for (int i = ACCX_MAX(pointer_dimension(input), 0); i < input->rank; i++)
    input->base += input->dims[i].lower * input->dims[i].stride;
}

void accx_input_of_bytes(const volatile void *object, accx_int bytes, accx_input *input) {
  input->base = input->origin = (char *)object;
  input->value = 0;
  input->element_bytes = bytes;
  input->rank = 0;
}

void accx_input_of_descriptor(const void *described, accx_input *input) {
  const descriptor *from = described;
  if (!from || !from->base) {
    /* The rank may not be known, and a launcher reads the dimensions that it expects. */
    *input = (accx_input){0};
    return;
  }
  accx_input_of_bytes(from->base, (accx_int)from->element_bytes, input);
  input->rank = from->rank;
  /* gfortran gives strides of zero to a static array that an assignment from `reshape` or the like has allocated. */
  accx_int packed = input->element_bytes;
  for (int i = 0; i < from->rank; packed *= input->dims[i++].extent)
    input->dims[i] =
        (accx_dim){0, ACCX_MAX(from->dims[i].extent, 0), from->dims[i].stride ? from->dims[i].stride : packed, 0};
}

/* The codes hold the type and the attribute, in an order that depends on the compiler. The attribute must be left out:
 * before version 12, gfortran gives that of the actual argument, such as allocatable, and not that of the dummy. */
bool accx_descriptors_are_alike(const void *one, const void *other) {
  enum { GFORTRAN_VERSION = 1 };
  const descriptor *a = one, *b = other;
  size_t first = a->version == GFORTRAN_VERSION ? 1 : 0;
  return a->element_bytes == b->element_bytes && a->rank == b->rank &&
         !memcmp(a->codes + first, b->codes + first, sizeof a->codes - first);
}

/* Where gfortran has the element's size, flang has its descriptor's version, which is a date. */
static bool is_from_flang(const void *native) {
  int32_t version;
  memcpy(&version, (const char *)native + offsetof(descriptor, version), sizeof version);
  return version >= 20180101 && version < 21000101;
}

void accx_input_of_native_descriptor(const void *native, accx_input *input) {
  const accx_gfortran_descriptor *from = native;
  if (!from->base || is_from_flang(native)) {
    accx_input_of_descriptor(native, input);
    return;
  }
  accx_input_of_bytes(from->base, (accx_int)from->element_bytes, input);
  input->rank = from->rank;
  for (int i = 0; i < input->rank; i++) {
    accx_int extent = ACCX_MAX(from->dims[i].upper - from->dims[i].lower + 1, 0);
    input->dims[i] = (accx_dim){0, extent, from->dims[i].stride * (from->span ? from->span : input->element_bytes), 0};
  }
}

bool accx_native_descriptors_are_alike(const void *one, const void *other) {
  if (is_from_flang(other)) return accx_descriptors_are_alike(one, other);
  const accx_gfortran_descriptor *a = one, *b = other;
  return a->element_bytes == b->element_bytes && a->rank == b->rank && a->type == b->type;
}

void accx_input_copy(accx_input *to, const accx_input *from) {
  memcpy(to, from, from->base ? offsetof(accx_input, dims) + (size_t)from->rank * sizeof(accx_dim) : sizeof *from);
}

size_t accx_input_rows(const accx_input *input) {
  int pointers = pointer_dimension(input);
  if (pointers < 0 || !input->base) return 0;
  size_t rows = 1;
  for (int i = pointers; i < input->rank; i++) rows *= (size_t)ACCX_MAX(input->dims[i].extent, 0);
  return rows;
}

void *accx_input_row(const accx_input *input, size_t index, accx_input *row) {
  int pointers = pointer_dimension(input);
  char *slot = input->base;
  for (int i = pointers; i < input->rank; i++) {
    slot += (accx_int)(index % (size_t)input->dims[i].extent) * input->dims[i].stride;
    index /= (size_t)input->dims[i].extent;
  }
  accx_input_copy(row, input);
  row->rank = pointers;
  memcpy(&row->origin, slot, sizeof row->origin);
  accx_input_set_base(row);
  return slot;
}
