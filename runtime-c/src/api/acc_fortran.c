/* The routines of openacc_lib.h. Those that take only scalars have Fortran's external names, so that a program may
 * also declare them itself; the rest take C descriptors.
 */
#include <stdlib.h>
#include <string.h>

#include "api/fortran.h"
#include "api/routine.h"
#include "data/thread.h"

integer_result acc_get_num_devices_(integer_argument type) { return acc_get_num_devices(*type); }
void acc_set_device_type_(integer_argument type) { acc_set_device_type(*type); }
integer_result acc_get_device_type_(void) { return acc_get_device_type(); }
void acc_set_device_num_(integer_argument number, integer_argument type) { acc_set_device_num(*number, *type); }
integer_result acc_get_device_num_(integer_argument type) { return acc_get_device_num(*type); }
void acc_init_(integer_argument type) { acc_init(*type); }
void acc_init_device_(integer_argument number, integer_argument type) { acc_init_device(*number, *type); }
void acc_shutdown_(integer_argument type) { acc_shutdown(*type); }
void acc_shutdown_device_(integer_argument number, integer_argument type) { acc_shutdown_device(*number, *type); }
integer_result acc_on_device_(integer_argument type) { return acc_on_device(*type); }

size_t acc_get_property_(integer_argument number, integer_argument type, integer_argument property) {
  return acc_get_property(*number, *type, (acc_device_property_t)*property);
}

void acc_get_property_string_(integer_argument number, integer_argument type, integer_argument property, char *text,
                              size_t length) {
  const char *value = acc_get_property_string(*number, *type, (acc_device_property_t)*property);
  memset(text, ' ', length);
  if (value) memcpy(text, value, strnlen(value, length));
}

integer_result acc_async_test_(integer_argument queue) { return acc_async_test(*queue); }
integer_result acc_async_test_all_(void) { return acc_async_test_all(); }
integer_result acc_async_test_all_device_(integer_argument device) { return acc_async_test_all_device(*device); }
void acc_wait_(integer_argument queue) { acc_wait(*queue); }
void acc_wait_device_(integer_argument queue, integer_argument device) { acc_wait_device(*queue, *device); }
void acc_wait_async_(integer_argument queue, integer_argument waiter) { acc_wait_async(*queue, *waiter); }
void acc_wait_all_(void) { acc_wait_all(); }
void acc_wait_all_device_(integer_argument device) { acc_wait_all_device(*device); }
void acc_wait_all_async_(integer_argument waiter) { acc_wait_all_async(*waiter); }
void acc_async_wait_(integer_argument queue) { acc_wait(*queue); }
void acc_async_wait_all_(void) { acc_wait_all(); }
integer_result acc_get_default_async_(void) { return acc_get_default_async(); }
void acc_set_default_async_(integer_argument queue) { acc_set_default_async(*queue); }
void *acc_get_cuda_stream_(integer_argument queue) { return acc_get_cuda_stream(*queue); }
void acc_set_cuda_stream_(integer_argument queue, void *const *stream) { acc_set_cuda_stream(*queue, *stream); }

integer_result acc_async_test_device_(integer_argument queue, integer_argument device) {
  return acc_async_test_device(*queue, *device);
}

void acc_wait_device_async_(integer_argument queue, integer_argument waiter, integer_argument device) {
  acc_wait_device_async(*queue, *waiter, *device);
}

void acc_wait_all_device_async_(integer_argument waiter, integer_argument device) {
  acc_wait_all_device_async(*waiter, *device);
}

/* The names that -fsecond-underscore and -ff2c give them. */
#define SECOND_UNDERSCORE(name) extern __typeof__(name##_) name##__ __attribute__((alias(#name "_")))
SECOND_UNDERSCORE(acc_get_num_devices);
SECOND_UNDERSCORE(acc_set_device_type);
SECOND_UNDERSCORE(acc_get_device_type);
SECOND_UNDERSCORE(acc_set_device_num);
SECOND_UNDERSCORE(acc_get_device_num);
SECOND_UNDERSCORE(acc_init);
SECOND_UNDERSCORE(acc_init_device);
SECOND_UNDERSCORE(acc_shutdown);
SECOND_UNDERSCORE(acc_shutdown_device);
SECOND_UNDERSCORE(acc_on_device);
SECOND_UNDERSCORE(acc_get_property);
SECOND_UNDERSCORE(acc_get_property_string);
SECOND_UNDERSCORE(acc_async_test);
SECOND_UNDERSCORE(acc_async_test_all);
SECOND_UNDERSCORE(acc_async_test_all_device);
SECOND_UNDERSCORE(acc_wait);
SECOND_UNDERSCORE(acc_wait_device);
SECOND_UNDERSCORE(acc_wait_async);
SECOND_UNDERSCORE(acc_wait_all);
SECOND_UNDERSCORE(acc_wait_all_device);
SECOND_UNDERSCORE(acc_wait_all_async);
SECOND_UNDERSCORE(acc_async_wait);
SECOND_UNDERSCORE(acc_async_wait_all);
SECOND_UNDERSCORE(acc_get_default_async);
SECOND_UNDERSCORE(acc_set_default_async);
SECOND_UNDERSCORE(acc_get_cuda_stream);
SECOND_UNDERSCORE(acc_set_cuda_stream);
SECOND_UNDERSCORE(acc_async_test_device);
SECOND_UNDERSCORE(acc_wait_device_async);
SECOND_UNDERSCORE(acc_wait_all_device_async);

typedef const void *descriptor;

static accx_int integer_at(const char *address, accx_int bytes) {
  switch (bytes) {
  case 1:
    return *(const int8_t *)address;
  case 2:
    return *(const int16_t *)address;
  case 4:
    return *(const int32_t *)address;
  default:
    return *(const int64_t *)address;
  }
}

static accx_int integer_of(descriptor scalar) {
  accx_input input;
  accx_input_of_descriptor(scalar, &input);
  return integer_at(input.base, input.element_bytes);
}

static size_t checked_length(accx_int length) {
  if (length < 0)
    accx_fatal_as(acc_error_invalid_argument, "an OpenACC routine was given a length of %lld bytes", (long long)length);
  return (size_t)length;
}

static size_t length_of(descriptor bytes) { return checked_length(integer_of(bytes)); }

static int queue_of(descriptor queue) { return queue ? (int)integer_of(queue) : acc_async_sync; }

static void describe(descriptor data, accx_input *input) {
  accx_input_of_descriptor(data, input);
  accx_follow_description(input);
}

static void *address_of(descriptor data) {
  accx_input input;
  describe(data, &input);
  return input.base;
}

/* Applies the action to all of `data` or, if `bytes` is present, to that many bytes from its start. */
static void act_on(const accx_site *routine, accx_data_action *act, int action, descriptor data, descriptor bytes,
                   int queue) {
  accx_input input;
  describe(data, &input);
  if (bytes) accx_input_of_bytes(input.base, (accx_int)length_of(bytes), &input);
  accx_data_routine(routine, act, action, &input, queue);
}

/* In `acc_copyin_async(a, queue)` the queue stands where the length would. */
#define DEFINE(name, brief, act, action)                                                 \
  void accx_f_##brief(descriptor data, descriptor bytes) {                               \
    act_on(ACCX_ROUTINE("acc_" #name), act, action, data, bytes, acc_async_sync);        \
  }                                                                                      \
  void accx_f_##brief##_q(descriptor data, descriptor bytes, descriptor queue) {         \
    act_on(ACCX_ROUTINE("acc_" #name "_async"), act, action, data, queue ? bytes : NULL, \
           queue_of(queue ? queue : bytes));                                             \
  }
ACCX_ENTRY_ROUTINES(DEFINE)
ACCX_OTHER_DATA_ROUTINES(DEFINE)

/* The translator replaces each call that it sees, since a descriptor does not say where the pointer itself lies. */
void accx_f_attach(descriptor target) {
  (void)target;
  accx_fatal("a call of acc_attach or acc_detach was not translated\n"
             "  compile its file with accx, and call the routine by its own name");
}

void accx_f_attach_q(descriptor target, descriptor queue) {
  (void)queue;
  accx_f_attach(target);
}

integer_result accx_f_is_present_(const void *data, const void *bytes) {
  accx_input input, length;
  accx_input_of_native_descriptor(data, &input);
  accx_follow_description(&input);
  if (bytes) {
    accx_input_of_native_descriptor(bytes, &length);
    accx_input_of_bytes(input.base, (accx_int)checked_length(integer_at(length.base, length.element_bytes)), &input);
  }
  return accx_is_present(&input);
}

void *accx_f_malloc(descriptor bytes) { return acc_malloc(length_of(bytes)); }
void accx_f_free(void *memory) { acc_free(memory); }
void accx_f_unmap_data(descriptor data) { acc_unmap_data(address_of(data)); }
void *accx_f_deviceptr(descriptor data) { return acc_deviceptr(address_of(data)); }
void *accx_f_hostptr(void *memory) { return acc_hostptr(memory); }

void accx_f_map_data(descriptor data, void *memory, descriptor bytes) {
  acc_map_data(address_of(data), memory, length_of(bytes));
}

/* A routine that counts bytes cannot follow strides. */
static void *contiguous_address_of(descriptor data) {
  accx_input input;
  accx_section section;
  describe(data, &input);
  accx_section_of(&input, &section);
  if (section.rank || section.begin != input.base) accx_fatal("an acc_memcpy routine needs a contiguous array");
  return input.base;
}

void accx_f_to_device(void *device, descriptor host, descriptor bytes, descriptor queue) {
  acc_memcpy_to_device_async(device, contiguous_address_of(host), length_of(bytes), queue_of(queue));
}

void accx_f_from_device(descriptor host, void *device, descriptor bytes, descriptor queue) {
  acc_memcpy_from_device_async(contiguous_address_of(host), device, length_of(bytes), queue_of(queue));
}

void accx_f_move(void *to, void *from, descriptor bytes, descriptor queue) {
  acc_memcpy_device_async(to, from, length_of(bytes), queue_of(queue));
}

void accx_f_d2d(descriptor to, descriptor from, descriptor bytes, descriptor to_device, descriptor from_device,
                descriptor queue) {
  acc_memcpy_d2d_async(contiguous_address_of(to), contiguous_address_of(from), length_of(bytes),
                       (int)integer_of(to_device), (int)integer_of(from_device), queue_of(queue));
}

int accx_f_wait_any(descriptor count_argument, descriptor queue_array, descriptor device) {
  accx_input array;
  describe(queue_array, &array);
  int count = (int)integer_of(count_argument);
  int *queues = accx_new(sizeof *queues * (size_t)ACCX_MAX(count, 1));
  accx_int stride = array.rank ? array.dims[0].stride : array.element_bytes;
  for (int i = 0; i < count; i++) queues[i] = (int)integer_at(array.base + i * stride, array.element_bytes);
  int index = device ? acc_wait_any_device(count, queues, (int)integer_of(device)) : acc_wait_any(count, queues);
  free(queues);
  return index < 0 ? index : index + 1;
}
