// Starts a kernel, after reserving the scratch memory that its arguments ask for.
#pragma once
#include "shape.cuh"
#include "slab.cuh"
#include "tally.cuh"
#ifdef ACCX_SANITIZE
#include "sanitize.cuh"
#endif

namespace accx {

// Arguments that stand for scratch memory, whose size depends on the final grid.
template <class T> struct partials_for {};

enum class owner { gang, worker, thread };

template <class T> struct slab_for {
  owner each;
  long long elements;
};

template <class Op, class T> struct tally_for {
  const char *begin, *end;
};

class scratch {
 public:
  scratch(accx_region *region, shape &launch) : region(region), launch(launch) {}

  template <class A> void count(const A &) {}
  template <class T> void count(partials_for<T>) { reductions++, partial_bytes += aligned(sizeof(T)); }
  template <class T> void count(slab_for<T> wanted) { slab_bytes += block_bytes(wanted); }
  template <class Op, class T> void count(tally_for<Op, T> data) { tally_bytes += aligned(data.end - data.begin); }

  // Scratch is reserved for each block, so only as many start as the device holds at once.
  template <class Kernel> void reserve(Kernel kernel) {
    const long long sharers = max(least_resident_threads / launch.threads(), least_resident_blocks);
    const bool is_global = slab_bytes && slab_bytes * sharers > accx_device_limits(region)->shared_bytes_per_multiprocessor;
    launch.geometry.shared_bytes = tally_bytes + (is_global ? 0 : slab_bytes);
    if (launch.may_shrink && launch.blocks() > 1 && (reductions || tally_bytes || is_global || launch.is_blind)) {
      const int resident = resident_blocks(kernel, launch.threads(), launch.geometry.shared_bytes);
      const long long affordable = is_global ? most_global_bytes / slab_bytes : unknown;
      launch.shrink(min(affordable, 1LL * resident * accx_device_limits(region)->multiprocessors));
    }
    if (reductions > ACCX_COUNTER_BYTES / sizeof(unsigned))
      accx_fail(region, "a kernel has %zu reductions\n  reduce into an array instead", reductions);
    if (reductions) {
      counters = static_cast<unsigned *>(accx_reduction_scratch(region, ACCX_COUNTER_BYTES + launch.blocks() * partial_bytes));
      values = reinterpret_cast<char *>(counters) + ACCX_COUNTER_BYTES;
    }
    if (is_global) global = static_cast<char *>(accx_scratch(region, launch.blocks() * slab_bytes, nullptr));
  }

  template <class A> const A &provide(const A &argument) { return argument; }

  template <class T> partials<T> provide(partials_for<T>) {
    const partials<T> result = {counters++, reinterpret_cast<T *>(values)};
    values += launch.blocks() * aligned(sizeof(T));
    return result;
  }

  template <class T> slab<T> provide(slab_for<T> wanted) {
    const slab<T> result = {global ? global + slab_offset : nullptr, slab_offset, slab_bytes, max(wanted.elements, 1LL)};
    slab_offset += block_bytes(wanted);
    return result;
  }

  // A kernel has slabs or tallies, never both.
  template <class Op, class T> tally<Op, T> provide(tally_for<Op, T> data) {
    const size_t bytes = data.end - data.begin;
    const tally<Op, T> result = {reinterpret_cast<T *>(const_cast<char *>(data.begin)), unsigned(bytes / sizeof(T)), unsigned(slab_offset)};
    slab_offset += aligned(bytes);
    return result;
  }

 private:
  // Slabs go to global memory if shared memory would leave a multiprocessor with less than this to do.
  static constexpr long long least_resident_threads = 128, least_resident_blocks = 4;
  static constexpr size_t most_global_bytes = 1 << 30;

  static size_t aligned(size_t bytes) { return (bytes + 15) / 16 * 16; }

  template <class T> size_t block_bytes(slab_for<T> wanted) const {
    const long long owners[] = {1, launch.geometry.block[1], launch.threads()};
    return aligned(owners[int(wanted.each)] * max(wanted.elements, 1LL) * sizeof(T));
  }

  accx_region *region;
  shape &launch;
  size_t reductions = 0, partial_bytes = 0, slab_bytes = 0, tally_bytes = 0, slab_offset = 0;
  unsigned *counters = nullptr;
  char *values = nullptr, *global = nullptr;
};

// Marks a kernel whose threads wait for one another.
constexpr bool cooperative = true;

template <bool Cooperative = false, class... P, class... A>
static void launch(accx_region *region, const accx_site &site, shape grid, void (*kernel)(P...), const A &...arguments) {
  scratch memory(region, grid);
  (memory.count(arguments), ...);
  memory.reserve(kernel);
  [&](P... parameters) {
    const auto start = [=](const accx_geometry &geometry, void *stream) {
#ifdef ACCX_SANITIZE
      return check::watch(stream, [&] { return start_kernel<Cooperative>(kernel, geometry, stream, parameters...); });
#else
      return start_kernel<Cooperative>(kernel, geometry, stream, parameters...);
#endif
    };
    using Start = decltype(start);
    const accx_starter starter = [](const void *start, const accx_geometry *geometry, void *stream) {
      return (*static_cast<Start *>(start))(*geometry, stream);
    };
    accx_launch(region, &site, &grid.geometry, starter, &start, sizeof start);
  }(memory.provide(arguments)...);
}

}  // namespace accx
