// Storage that a launch reserves for each gang, worker or thread: private data that is not on a thread's stack.
#pragma once
#include "automatic.cuh"
#include "loops.cuh"
#include "team.cuh"

namespace accx {

// Each block has a part of it, in the block's shared memory if it fits there.
template <class T> struct slab {
  char *global;
  size_t shared_offset, block_bytes;
  long long elements;

  ACCX_DEVICE T *of_gang() const {
    const size_t block = together<gangs<2>, gangs<1>, gangs<0>>::position();
    return reinterpret_cast<T *>(global ? global + block * block_bytes : dynamic_shared() + shared_offset);
  }
  ACCX_DEVICE T *of_worker() const { return of_gang() + workers::position() * elements; }
  ACCX_DEVICE T *of_thread() const { return of_gang() + block::position() * elements; }

  // Neighbouring threads' elements lie side by side, so one thread's are `gap` apart.
  ACCX_DEVICE T *interleaved() const { return of_gang() + block::position(); }
  ACCX_DEVICE long long gap() const { return block::size(); }

 private:
  using block = together<threads<2>, threads<1>, threads<0>>;
};

// A team's array whose size only the kernel knows. Every thread of the team constructs it.
template <class Team, class T> class team_array {
 public:
  ACCX_DEVICE explicit team_array(long long count, const char *file = __builtin_FILE(), int line = __builtin_LINE()) {
    if (Team::leads() && !(heap = static_cast<T *>(heap_allocate(max(count, 1LL) * sizeof(T)))))
      stop(file, line, "the device's heap has no room for a private array of %lld elements\n  raise ACCX_HEAP_SIZE\n", count);
    heap = Team::broadcast(heap);
  }

  ACCX_DEVICE ~team_array() {
    Team::barrier();
    if (Team::leads()) heap_release(heap);
  }

  ACCX_DEVICE T *data() const { return heap; }

 private:
  T *heap = nullptr;
};

}  // namespace accx
