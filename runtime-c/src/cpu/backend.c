/* The cpu target's devices. Their memory is host memory that only transfers and kernels touch. */
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "cpu/stream.h"
#include "settings.h"

const char accx_runtime_for_cpu_target = 0;
const bool accx_backend_poisons = true;

enum { ALIGNMENT = 256 };

static _Thread_local int bound;
static atomic_size_t used[ACCX_MAX_DEVICES];

static size_t capacity(void) {
  size_t limit = accx_settings()->cpu_memory;
  return limit ? limit : (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}

int accx_backend_count(void) { return accx_settings()->cpu_devices; }

void accx_backend_explain_absence(void) { accx_fatal("the cpu target has no device"); }

void accx_backend_describe(int device, accx_properties *properties) {
  /* Few multiprocessors keep resident grids small, and so quick to emulate. */
  *properties = (accx_properties){
      .vendor = "accx",
      .driver = "cpu target",
      .memory = capacity(),
      .limits = {.multiprocessors = 2,
                 .threads_per_multiprocessor = 1024,
                 .shared_bytes_per_block = 48 * ACCX_KIB,
                 .shared_bytes_per_multiprocessor = 96 * ACCX_KIB},
  };
  snprintf(properties->name, sizeof properties->name, "accx emulated device %d", device);
}

void accx_backend_bind(int device) { bound = device; }

size_t accx_backend_free_memory(void) { return capacity() - used[bound]; }

void *accx_backend_allocate(size_t bytes) {
  void *memory;
  if (bytes > accx_backend_free_memory() || posix_memalign(&memory, ALIGNMENT, bytes)) return NULL;
  used[bound] += bytes;
  return memory;
}

void accx_backend_free(void *memory, size_t bytes) {
  accx_cpu_finish_all_streams();
  used[bound] -= bytes;
  free(memory);
}

void *accx_backend_allocate_pinned(size_t bytes) { return accx_new(bytes); }

bool accx_backend_is_foreign(const void *address) {
  (void)address;
  return false;
}

void *accx_backend_native_device(void) { return NULL; }

void *accx_backend_native_context(void) { return NULL; }
