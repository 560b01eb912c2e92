/* Each host thread's own state, and the functions through which host code passes a directive's inputs. */
#include "data/thread.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  ACCX_LIST(accx_input) inputs;
  accx_region *data_constructs, *spare_regions;
  bool is_registered;
} thread_state;

static _Thread_local thread_state self;
static pthread_key_t exit_key;

static void release_thread(void *unused) {
  (void)unused;
  for (accx_region *region; (region = self.spare_regions); free(region)) {
    self.spare_regions = region->next;
    free(region->inputs.items);
    free(region->references.items);
    free(region->attachments.items);
    free(region->released.items);
    free(region->copied_always.items);
    free(region->displaced.items);
    free(region->results.items);
    free(region->windows.items);
    free(region->patch.items);
    free(region->preserved.items);
    free(region->preserved_bytes.items);
  }
  free(self.inputs.items);
  self = (thread_state){0};
}

static void create_exit_key(void) { pthread_key_create(&exit_key, release_thread); }

accx_region *accx_region_take(void) {
  accx_region *region = self.spare_regions;
  if (region) {
    self.spare_regions = region->next;
    return region;
  }
  if (!self.is_registered) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_exit_key);
    pthread_setspecific(exit_key, &self);
    self.is_registered = true;
  }
  return accx_new(sizeof *region);
}

void accx_region_recycle(accx_region *region) {
  region->next = self.spare_regions;
  self.spare_regions = region;
}

accx_region **accx_open_data_constructs(void) { return &self.data_constructs; }

void accx_inputs_take(accx_region *region, int count) {
  region->inputs.count = 0;
  if (!count) return;
  if ((size_t)count > self.inputs.count)
    accx_fatal("the host code and the kernels file come from different translations; rebuild both");
  self.inputs.count -= (size_t)count;
  accx_input *taken = ACCX_EXTEND(region->inputs, (size_t)count);
  for (int i = 0; i < count; i++) accx_input_copy(&taken[i], &self.inputs.items[self.inputs.count + (size_t)i]);
}

void accx_pass_value(accx_int value) {
  accx_input *input = ACCX_PUSH(self.inputs);
  accx_input_of_bytes(NULL, 0, input);
  input->value = value;
}

void accx_pass_object(const volatile void *object, accx_int bytes) {
  accx_input_of_bytes(object, bytes, ACCX_PUSH(self.inputs));
}

void accx_pass_section(const volatile void *origin, accx_int element_bytes, int rank, const accx_dim *dims) {
  if (rank > ACCX_MAX_RANK) accx_fatal("an array has %d dimensions, and the most is %d", rank, ACCX_MAX_RANK);
  accx_input *input = ACCX_PUSH(self.inputs);
  accx_input_of_bytes(origin, element_bytes, input);
  input->rank = rank;
  for (int i = 0; i < rank; i++) input->dims[i] = dims[i];
  accx_input_set_base(input);
}

void accx_pass_descriptor(const void *descriptor) { accx_input_of_descriptor(descriptor, ACCX_PUSH(self.inputs)); }

/* An allocatable array, or a section of one. gfortran computes the strides of a standard descriptor from `span`, which
 * it leaves unset where an assignment such as `a = reshape(...)` has allocated the array. */
static void describe_allocated(const accx_gfortran_descriptor *array, accx_input *input) {
  accx_int bytes = (accx_int)array->element_bytes;
  accx_input_of_bytes(array->base, array->base ? bytes : 0, input);
  input->rank = array->base ? array->rank : 0;
  for (int d = 0; d < input->rank; d++)
    input->dims[d] =
        (accx_dim){0, ACCX_MAX(array->dims[d].upper - array->dims[d].lower + 1, 0), array->dims[d].stride * bytes, 0};
}

void __accx_rt_MOD_accx_pass_allocated(const accx_gfortran_descriptor *array) {
  describe_allocated(array, ACCX_PUSH(self.inputs));
}

void __accx_rt_MOD_accx_pass_assumed_rank(const void *native) {
  accx_input_of_native_descriptor(native, ACCX_PUSH(self.inputs));
}

/* With its size, this tells a description from the user's data. */
static const uint64_t DESCRIPTION_MARK = 0xacc8de5c91be7a31;

accx_description __accx_rt_MOD_accx_describe(const accx_gfortran_descriptor *array) {
  accx_description description = {.mark = DESCRIPTION_MARK};
  describe_allocated(array, &description.array);
  return description;
}

accx_description __accx_rt_MOD_accx_describe_assumed_rank(const void *native) {
  accx_description description = {.mark = DESCRIPTION_MARK};
  accx_input_of_native_descriptor(native, &description.array);
  return description;
}

/* gfortran misplaces a section of a pointer to components, so its address is computed from the whole array's. */
accx_description accx_describe_view(const void *variable, const void *array, const accx_int *skipped) {
  accx_description description = {.mark = DESCRIPTION_MARK};
  accx_input *section = &description.array, whole;
  accx_input_of_descriptor(variable, section);
  accx_input_of_descriptor(array, &whole);
  if (!section->base || !whole.base) return description;

  for (int d = 0; d < whole.rank; d++) whole.base += skipped[d] * whole.dims[d].stride;
  section->base = section->origin = whole.base;
  return description;
}

void accx_follow_description(accx_input *argument) {
  if (!argument->base || argument->rank || argument->element_bytes != sizeof(accx_description)) return;
  if (memcmp(argument->base, &DESCRIPTION_MARK, sizeof DESCRIPTION_MARK)) return;
  accx_input_copy(argument, &((const accx_description *)argument->base)->array);
}

void accx_pass_first(const volatile void *element, accx_int bits) {
  accx_input *input = &self.inputs.items[self.inputs.count - 1];
  input->base = input->origin = (char *)element;
  input->element_bytes = bits / 8;
}

void accx_pass_lower(int dimension, accx_int lower) {
  self.inputs.items[self.inputs.count - 1].dims[dimension].lower = lower;
}

void accx_pass_assumed_size(void) {
  accx_input *input = &self.inputs.items[self.inputs.count - 1];
  if (input->rank) input->dims[input->rank - 1].extent = -1;
}

void *accx_use_host(void) { return self.inputs.items[--self.inputs.count].origin; }
