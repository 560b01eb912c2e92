/* What translated CUDA Fortran calls, beyond the directives that it becomes. accx_rt.f90 declares these. */
#include <limits.h>

#include "core/section.h"
#include "data/thread.h"
#include "device/device.h"

/* Waits for a CUDA stream, through a queue that programs do not use. Returns a queue for a `wait` clause to name. */
int accx_finish_stream(void *stream) {
  enum { OWN_QUEUE = INT_MAX };
  if (!stream) return acc_async_sync;
  acc_set_cuda_stream(OWN_QUEUE, stream);
  acc_wait(OWN_QUEUE);
  acc_set_cuda_stream(OWN_QUEUE, NULL);
  return acc_async_sync;
}

static void copy_run(char *to, char *from, size_t bytes) {
  if (!accx_points_to_device(to))
    acc_memcpy_from_device(to, from, bytes);
  else if (!accx_points_to_device(from))
    acc_memcpy_to_device(to, from, bytes);
  else
    acc_memcpy_device(to, from, bytes);
}

/* Copies the fastest `rank` dimensions, of which the first `joined` are one run of `run_bytes` on both sides. */
static void copy_elements(const accx_input *to, char *target, const accx_input *from, char *source, int rank, int joined,
                          size_t run_bytes) {
  if (rank == joined) {
    copy_run(target, source, run_bytes);
    return;
  }
  accx_dim written = to->dims[rank - 1], read = from->dims[rank - 1];
  for (accx_int i = 0; i < written.extent; i++)
    copy_elements(to, target + i * written.stride, from, source + i * read.stride, rank - 1, joined, run_bytes);
}

/* An assignment between two variables, of which at least one is in device memory. The last two arguments
 * are null, or what `accx_describe` gave for the first two. */
void accx_assign_device_variable(const char *target, const char *source, const accx_description *to_described,
                                 const accx_description *from_described) {
  accx_input to, from;
  accx_input_of_descriptor(target, &to);
  accx_input_of_descriptor(source, &from);
  if (to_described) accx_input_copy(&to, &to_described->array);
  if (from_described) accx_input_copy(&from, &from_described->array);
  bool conforms = to.base && from.base && accx_descriptors_are_alike(target, source);
  for (int i = 0; conforms && i < to.rank; i++) conforms = to.dims[i].extent == from.dims[i].extent;
  if (!conforms) accx_fatal("an assignment with a device dummy or pointer needs one type, kind and shape on both sides");

  int joined = 0;
  accx_int bytes = to.element_bytes;
  for (; joined < to.rank && to.dims[joined].stride == bytes && from.dims[joined].stride == bytes; joined++)
    bytes *= to.dims[joined].extent;
  copy_elements(&to, to.base, &from, from.base, to.rank, joined, (size_t)bytes);
}
