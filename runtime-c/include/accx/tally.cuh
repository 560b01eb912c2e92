// A block's own copy, in shared memory, of data that a kernel only accumulates into.
#pragma once
#include "atomic.cuh"
#include "capture.cuh"
#include "loops.cuh"
#include "team.cuh"

namespace accx {

// Every thread of the block calls `open` before the first update, and `merge` after the last.
template <class Op, class T> struct tally {
  T *original;
  unsigned elements, shared_offset;

  // Gives the place in the copy that matches `data`.
  template <class P> ACCX_DEVICE P *open(P *data) const {
    for (unsigned at : elements_of_thread()) copy()[at] = Op::template identity<T>();
    gang::barrier();
    const int bytes = reinterpret_cast<char *>(data) - reinterpret_cast<char *>(original);
    return reinterpret_cast<P *>(reinterpret_cast<char *>(copy()) + bytes);
  }

  ACCX_DEVICE void merge() const {
    gang::barrier();
    for (unsigned at : elements_of_thread())
      if (copy()[at] != Op::template identity<T>()) atomic_combine<Op>(original + at, copy()[at]);
  }

  // The same, after updates by `count_at` that each stand for `step`.
  ACCX_DEVICE void merge_counts(T step) const {
    gang::barrier();
    for (unsigned at : elements_of_thread()) {
      unsigned long long count = 0;
      __builtin_memcpy(&count, copy() + at, sizeof(T));
      if (count) atomic_combine<Op>(original + at, T(T(count) * step));
    }
  }

 private:
  ACCX_DEVICE T *copy() const { return reinterpret_cast<T *>(dynamic_shared() + shared_offset); }
  ACCX_DEVICE share<int> elements_of_thread() const { return across<threads<2>, workers, lanes>(below(0, int(elements))); }
};

// Counts an update in an element of a tally's copy. Shared memory adds only 32-bit integers in hardware, so a count
// carries into the element's upper half, or stops at its limit if there is none.
template <class T> ACCX_DEVICE void count_at(T *element) {
  unsigned *words = reinterpret_cast<unsigned *>(element);
  if (atomicAdd(words, 1u) != ~0u) return;
  if constexpr (sizeof(T) == 8) atomicAdd(words + 1, 1u);
  else atomicAdd(words, ~0u);
}

// The same for data whose place and size the launcher does not know. An address keeps the slot that it takes, and one
// that finds its slot taken is updated in place. Neighbouring elements have different slots.
template <class Op, class T> struct atomic_cache {
  unsigned long long owners[card::cached_atomics];
  T values[card::cached_atomics];

  ACCX_DEVICE void open() {
    for (unsigned slot : slots_of_thread()) owners[slot] = 0, values[slot] = Op::template identity<T>();
    gang::barrier();
  }

  ACCX_DEVICE void accumulate(T *address, given<T> value) {
    const unsigned long long own = size_t(address);
    const unsigned slot = own / sizeof(T) % card::cached_atomics;
    unsigned long long owner = *static_cast<volatile unsigned long long *>(owners + slot);
    if (!owner) owner = atomicCAS(owners + slot, 0ull, own);
    if (!owner || owner == own) atomic_accumulate<Op>(values + slot, value);
    else atomic_accumulate<Op>(address, value);
  }

  ACCX_DEVICE void merge() {
    gang::barrier();
    for (unsigned slot : slots_of_thread())
      if (owners[slot]) atomic_combine<Op>(reinterpret_cast<T *>(owners[slot]), values[slot]);
  }

 private:
  static ACCX_DEVICE share<int> slots_of_thread() { return across<threads<2>, workers, lanes>(below(0, int(card::cached_atomics))); }
};

// Whether the data is small enough, and near enough to its pointer for 32-bit offsets.
template <class... T> bool can_tally(const located<T> &...data) {
  const auto is_small = [](const auto &one) {
    const long long distance = reinterpret_cast<const char *>(one.data) - one.begin;
    return one.data && size_t(one.end - one.begin) <= size_t(card::max_tally_bytes) && abs(distance) <= card::max_tally_bytes;
  };
  return (is_small(data) && ...) && ((data.end - data.begin) + ...) <= card::max_tally_bytes;
}

}  // namespace accx
