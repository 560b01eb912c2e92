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
template <class Op, class T> struct partials_for {
  T *target;
};

template <class T> struct slab_for {
  owner each;
  long long elements;
};

template <class Op, class T> struct tally_for {
  const char *begin, *end;
};

// `needs` is a set of ACCX_NEEDS_ARENA and the like.
struct services_for {
  int needs;
};

template <class Op, class T> static __global__ void __launch_bounds__(card::max_threads) finish_reduction(const T *values, unsigned count, T *target) {
  grid::finish<Op>(values, count, target);
}

// A reduction's scratch, and how to finish it if the kernel does not.
template <class Op, class T> struct reduction : partials<T> {
  T *target;
  unsigned blocks;
};

template <class A> const char *finish(const A &, void *) { return nullptr; }

template <class Op, class T> const char *finish(const reduction<Op, T> &own, void *stream) {
  if (own.counter) return nullptr;
  return start_kernel<true>(finish_reduction<Op, T>, {{1, 1, 1}, {card::max_threads, 1, 1}, 0, 0}, stream, own.values, own.blocks, own.target);
}

// Whether a light kernel, whose blocks have one warp, should have its slabs in shared memory.
inline bool fits_shared(accx_region *region, long long bytes_per_thread) {
  const long long room = accx_device_limits(region)->shared_bytes_per_multiprocessor;
  return bytes_per_thread <= room / card::min_light_warps / card::warp_size;
}

class scratch {
 public:
  scratch(accx_region *region, shape &launch) : region(region), launch(launch) {}

  template <class A> void count(const A &) {}
  template <class Op, class T> void count(partials_for<Op, T>) { reductions++, partial_bytes += aligned(sizeof(T)); }
  template <class T> void count(slab_for<T> wanted) { slab_bytes += block_bytes(wanted); }
  template <class Op, class T> void count(tally_for<Op, T> data) { tally_bytes += aligned(data.end - data.begin); }
  void count(services_for wanted) { needs = wanted.needs, shared_offset = service_bytes(needs, launch.threads()); }

  // Scratch is reserved for each block, so only as many start as the device holds at once.
  template <class Kernel> void reserve(Kernel kernel) {
    const long long sharers = max(card::min_resident_threads / launch.threads(), card::min_resident_blocks);
    const bool is_global = !launch.has_shared_slabs && slab_bytes * sharers > accx_device_limits(region)->shared_bytes_per_multiprocessor;
    launch.geometry.shared_bytes = shared_offset + tally_bytes + (is_global ? 0 : slab_bytes);
    const bool stays_resident = tally_bytes || launch.has_cache || is_global || launch.is_blind;
    if (launch.may_shrink && launch.blocks() > 1 && (reductions || stays_resident)) {
      const long long resident = 1LL * accx_device_limits(region)->multiprocessors *
                                 resident_blocks(kernel, launch.threads(), launch.geometry.shared_bytes);
      // A large nest sweeps memory best in short-lived blocks, which must not wait to be counted.
      finishes_later = !stays_resident && reductions <= 2 && launch.geometry.grid[1] > 1 && launch.blocks() > 4 * resident;
      launch.shrink(is_global ? affordable_blocks(resident) : finishes_later ? card::max_waves * resident : resident);
    }
    if (reductions > ACCX_COUNTER_BYTES / sizeof(unsigned))
      accx_fail(region, "a kernel has %zu reductions\n  reduce into an array instead", reductions);
    if (reductions) {
      counters = static_cast<unsigned *>(accx_reduction_scratch(region, ACCX_COUNTER_BYTES + launch.blocks() * partial_bytes));
      values = reinterpret_cast<char *>(counters) + ACCX_COUNTER_BYTES;
    }
    if (is_global) global = static_cast<char *>(accx_scratch(region, launch.blocks() * slab_bytes, nullptr));
    if (needs) services = accx_services_for(region, needs, needs & ACCX_NEEDS_STACK ? frame_bytes(kernel) : 0);
  }

  template <class A> const A &provide(const A &argument) { return argument; }

  accx_services provide(services_for) { return services; }

  template <class Op, class T> reduction<Op, T> provide(partials_for<Op, T> wanted) {
    const reduction<Op, T> result = {{finishes_later ? nullptr : counters++, reinterpret_cast<T *>(values)}, wanted.target, unsigned(launch.blocks())};
    values += launch.blocks() * aligned(sizeof(T));
    return result;
  }

  template <class T> slab<T> provide(slab_for<T> wanted) {
    const slab<T> result = {global ? global + slab_offset : nullptr, shared_offset + slab_offset, slab_bytes, max(wanted.elements, 1LL)};
    slab_offset += block_bytes(wanted);
    return result;
  }

  // A kernel has slabs or tallies, never both.
  template <class Op, class T> tally<Op, T> provide(tally_for<Op, T> data) {
    const size_t bytes = data.end - data.begin;
    const tally<Op, T> result = {reinterpret_cast<T *>(const_cast<char *>(data.begin)), unsigned(bytes / sizeof(T)), unsigned(shared_offset + slab_offset)};
    slab_offset += aligned(bytes);
    return result;
  }

 private:
  static size_t aligned(size_t bytes) { return (bytes + 15) / 16 * 16; }

  long long affordable_blocks(long long wanted) const {
    const long long each = slab_bytes;
    return wanted <= card::slab_bytes / each ? wanted : min(wanted, max(card::slab_bytes, (long long)accx_free_memory(region) / 2) / each);
  }

  template <class T> size_t block_bytes(slab_for<T> wanted) const {
    const long long owners[] = {1, launch.geometry.block[1], launch.threads()};
    return aligned(owners[int(wanted.each)] * max(wanted.elements, 1LL) * sizeof(T));
  }

  accx_region *region;
  shape &launch;
  size_t reductions = 0, partial_bytes = 0, slab_bytes = 0, tally_bytes = 0, slab_offset = 0;
  size_t shared_offset = 0;  // where slabs and tallies start, after the services
  int needs = 0;
  accx_services services = {};
  bool finishes_later = false;
  unsigned *counters = nullptr;
  char *values = nullptr, *global = nullptr;
};

// Starts a large launch at the end of the data where the last one stopped, since the cache still holds that end.
inline void choose_direction(accx_region *region, shape &launch, bool is_one_pass) {
  static __thread bool stopped_at_start;
  const accx_limits &device = *accx_device_limits(region);
  const long long capacity = 1LL * device.multiprocessors * device.threads_per_multiprocessor;
  if (launch.blocks() * launch.threads() < capacity / 2) return;
  const bool may_reverse = launch.alternates && is_one_pass && !launch.geometry.shared_bytes;
  launch.geometry.is_reversed = stopped_at_start = may_reverse && !stopped_at_start;
}

// Marks a kernel whose threads wait for one another.
constexpr bool cooperative = true;

namespace detail {

// Holds the arguments that a kernel takes by reference, and sends them to the device in one transfer.
template <class... P> class spill_area {
 public:
  explicit spill_area(accx_region *region) : region(region) {}

  template <class Parameter, class A> auto place(const A &argument) {
    if constexpr (spilled_bytes<Parameter> == 0) {
      return argument;
    } else {
      const typename passed<Parameter>::referent value = argument;
      __builtin_memcpy(contents + used, &value, sizeof value);
      return offset{(used += spilled_bytes<Parameter>) - spilled_bytes<Parameter>};
    }
  }

  void upload() {
    if (used) device = static_cast<const char *>(accx_scratch(region, used, contents));
  }

  template <class Parameter, class A> auto resolve(const A &placed) const {
    if constexpr (spilled_bytes<Parameter> == 0) return placed;
    else return reinterpret_cast<typename passed<Parameter>::type>(device + placed.bytes);
  }

 private:
  struct offset {
    size_t bytes;
  };

  accx_region *region;
  const char *device = nullptr;
  size_t used = 0;
  char contents[(spilled_bytes<P> + ... + 1)];
};

template <bool Cooperative, class... P, class... A>
static void enqueue(accx_region *region, const accx_site &site, const shape &grid, void (*kernel)(P...), A... provided) {
  const auto start = [=](const accx_geometry &geometry, void *stream) {
    const auto run = [&] { return start_kernel<Cooperative>(kernel, geometry, stream, provided...); };
#ifdef ACCX_SANITIZE
    const char *error = check::watch(stream, run);
#else
    const char *error = run();
#endif
    ((error = error ? error : finish(provided, stream)), ...);
    return error;
  };
  using Start = decltype(start);
  const accx_starter starter = [](const void *start, const accx_geometry *geometry, void *stream) {
    return (*static_cast<Start *>(start))(*geometry, stream);
  };
  accx_launch(region, &site, &grid.geometry, starter, &start, sizeof start);
}

template <bool Cooperative, class... P, class... A>
static void enqueue_placed(accx_region *region, const accx_site &site, const shape &grid, void (*kernel)(P...), spill_area<P...> &area, const A &...placed) {
  area.upload();
  enqueue<Cooperative>(region, site, grid, kernel, area.template resolve<P>(placed)...);
}

}  // namespace detail

template <bool Cooperative = false, class... P, class... A>
static void launch(accx_region *region, const accx_site &site, shape grid, void (*kernel)(P...), const A &...arguments) {
  scratch memory(region, grid);
  (memory.count(arguments), ...);
  const long long blocks = grid.blocks();
  memory.reserve(kernel);
  if (blocks > 1) choose_direction(region, grid, grid.blocks() == blocks);
  if constexpr ((detail::spilled_bytes<P> + ... + 0) == 0) {
    detail::enqueue<Cooperative>(region, site, grid, kernel, memory.provide(arguments)...);
  } else {
    detail::spill_area<P...> area(region);
    detail::enqueue_placed<Cooperative>(region, site, grid, kernel, area, area.template place<P>(memory.provide(arguments))...);
  }
}

}  // namespace accx
