// Storage for a thread's own array whose size is known only as the kernel runs.
#pragma once
#include "../accx_sanitizer.h"
#include "stop.cuh"

namespace accx {

#ifdef ACCX_CPU_TARGET

static inline void *heap_allocate(size_t bytes) {
  void *memory = __builtin_malloc(bytes);
#ifdef ACCX_SANITIZE
  if (memory) accx_check_fresh(memory, bytes);
#endif
  return memory;
}

inline void heap_release(void *memory) { __builtin_free(memory); }

#else

ACCX_DEVICE void *heap_allocate(size_t bytes) { return malloc(bytes); }
ACCX_DEVICE void heap_release(void *memory) { free(memory); }

#endif

template <class T> class automatic {
 public:
  ACCX_DEVICE explicit automatic(long long count, const char *file = __builtin_FILE(), int line = __builtin_LINE()) {
    if (count <= static_cast<long long>(local_count)) return;
    const bool overflows = size_t(count) > ~size_t(0) / sizeof(T);
    heap = overflows ? nullptr : static_cast<T *>(heap_allocate(count * sizeof(T)));
    if (!heap)
      stop(file, line,
           "the device's heap has no room for a local array of %lld elements in each thread\n"
           "  raise ACCX_HEAP_SIZE, give the array a constant size, or name it in a private clause\n",
           count);
  }

  ACCX_DEVICE ~automatic() {
    if (heap) heap_release(heap);
  }

  automatic(const automatic &) = delete;
  automatic &operator=(const automatic &) = delete;

  ACCX_DEVICE T *data() { return heap ? heap : local; }

 private:
  // A GPU reserves this for every thread that it can hold, so it stays small.
  static constexpr size_t local_count = (1024 + sizeof(T) - 1) / sizeof(T);
  T local[local_count];
  T *heap = nullptr;
};

}  // namespace accx
