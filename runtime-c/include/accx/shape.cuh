// The sizes of a launch's grid and blocks, chosen from the loops' trip counts.
#pragma once
#include "math.cuh"

namespace accx {

// A trip count that only the kernel knows.
constexpr long long unknown = 0x7fffffffffffffff;

inline long long divide_up(long long count, long long size) { return count / size + (count % size > 0); }

inline long long clamp(long long value, long long least, long long most) { return max(least, min(value, most)); }

struct shape {
  accx_geometry geometry = {{1, 1, 1}, {1, 1, 1}, 0, 0};
  bool covers = true;      // every trip has a thread
  bool may_shrink = true;  // the directives do not fix the number of gangs
  bool is_blind = false;   // sized without the trip counts
  bool alternates = false;  // its gangs may start in reverse order
  bool has_cache = false;   // each block has a cache to fill and merge, so blocks should be few
  bool has_shared_slabs = false;  // the kernel is compiled for slabs in shared memory

  long long threads() const { return geometry.block[0] * geometry.block[1] * geometry.block[2]; }
  long long blocks() const { return 1LL * geometry.grid[0] * geometry.grid[1] * geometry.grid[2]; }

  // `num_gangs`.
  void fix_gangs(int axis, long long gangs) {
    geometry.grid[axis] = clamp(gangs, 1, most_gangs(axis, threads()));
    may_shrink = false;
  }

  // Adds gangs until each has at most `per_gang` of a loop's trips.
  void cover(int axis, long long trips, long long per_gang) {
    is_blind |= trips == unknown;
    const long long wanted = divide_up(trips, per_gang), most = most_gangs(axis, max(per_gang, threads()));
    geometry.grid[axis] = clamp(wanted, geometry.grid[axis], most);
    covers &= wanted <= most;
  }

  // Leaves at most `most` blocks, each with about as much to do.
  void shrink(long long most) {
    for (unsigned &gangs : geometry.grid) {
      gangs = divide_up(gangs, divide_up(gangs, max(most, 1LL)));
      most /= gangs;
    }
  }

  // One thread in each block runs the iterations in order.
  void use_one_thread() { geometry.block[0] = geometry.block[1] = 1; }
  void use_one_lane() { geometry.block[0] = 1; }
  void use_one_gang() { shrink(1), use_one_thread(); }

 private:
  // Keeps a position along an axis within 31 bits.
  static long long most_gangs(int axis, long long per_gang) { return axis == 0 ? card::max_grid_x / per_gang : card::max_grid_yz; }
};

inline bool fills_device(accx_region *region, long long blocks) {
  return blocks > accx_device_limits(region)->multiprocessors / 2;
}

// Whether a launch uses at most a quarter of the device's threads.
inline bool has_few_threads(accx_region *region, long long threads) {
  const accx_limits &device = *accx_device_limits(region);
  return threads <= 1LL * device.multiprocessors * device.threads_per_multiprocessor / 4;
}

// Blocks of `workers` rows. Rows that wait for their own lanes must each lie within a warp.
inline shape block(long long workers, long long lanes, long long most_threads, bool has_row_barriers = false) {
  lanes = clamp(lanes, 1, most_threads);
  if (has_row_barriers && (workers > 1 || lanes < card::warp_size)) lanes = 1 << (63 - leadz(min(lanes, card::warp_size)));
  shape result;
  result.geometry.block[0] = lanes;
  result.geometry.block[1] = clamp(workers, 1, most_threads / lanes);
  return result;
}

// A row for each of `rows` iterations, whose inner loops have about `length` trips.
inline shape rows(accx_region *region, long long rows, long long length, long long most_threads) {
  long long threads = min(most_threads, card::threads_for_rows);
  const accx_limits &device = *accx_device_limits(region);
  const long long capacity = 1LL * device.multiprocessors * device.threads_per_multiprocessor;
  long long lanes = 1;
  while (lanes < card::warp_size && lanes * card::trips_per_lane < length) lanes *= 2;
  // Too few rows to fill the device get more lanes each. A length of 1 says only that rows coalesce better.
  const auto is_sparse = [&] { return length == 1 ? rows < capacity / 8 / lanes : rows < capacity / 4 / lanes && lanes < length; };
  const bool has_many_columns = length == 1 && rows >= card::warp_size * device.multiprocessors / 4;
  while (lanes < (has_many_columns ? card::max_lanes_down_columns : card::warp_size) && is_sparse()) lanes *= 2;
  if (!has_many_columns && is_sparse()) lanes = threads;
  while (lanes == threads && threads < most_threads && is_sparse() && lanes * card::trips_per_wide_lane < length) lanes = threads *= 2;
  shape result = block(threads / lanes, lanes, threads);
  result.cover(0, rows, threads / lanes);
  return result;
}

// The loop that one axis of the grid takes, and how many of its trips a thread may take at a time.
struct loop {
  long long trips = 1;
  int per_thread = 1;
  bool is_narrow = false;  // a block spans few of its trips, if the next axis can fill the block
};

constexpr bool narrow = true;

enum class block_size { at_most, exactly };

// A thread for each point of a nest.
inline shape nest(accx_region *region, block_size rule, long long threads, loop x, loop y = {}, loop z = {}) {
  shape result;
  if (x.trips <= 0 || y.trips <= 0 || z.trips <= 0) return result;
  const accx_limits &device = *accx_device_limits(region);
  const double points = double(x.trips) * double(y.trips) * double(z.trips);
  const int per_thread = x.per_thread * y.per_thread * z.per_thread;
  // A small nest is spread over as many multiprocessors as it can use, unless it is light and one block holds it.
  const bool spreads = rule == block_size::at_most && (per_thread == 1 || points > threads);
  if (points < 1.0 * per_thread * device.multiprocessors * device.threads_per_multiprocessor)
    x.per_thread = y.per_thread = z.per_thread = 1;
  while (spreads && threads > card::warp_size && points < 2.0 * threads * device.multiprocessors) threads /= 2;
  const bool is_flat = y.trips == 1 && z.trips == 1;
  if (x.trips == unknown && !is_flat) x.trips = threads, result.is_blind = true;

  const loop loops[] = {x, y, z};
  const bool keeps_size = rule == block_size::exactly && is_flat && x.trips > 1;
  long long room = threads;
  for (int axis = 0; axis < 3; axis++) {
    long long wanted = keeps_size && axis == 0 ? room : divide_up(loops[axis].trips, loops[axis].per_thread);
    if (loops[axis].is_narrow) wanted = min(wanted, max(card::narrow_lanes, threads / y.trips));
    room /= result.geometry.block[axis] = min(wanted, axis == 2 ? min(room, card::max_block_z) : room);
  }
  for (int axis = 0; axis < 3; axis++)
    result.cover(axis, loops[axis].trips, 1LL * result.geometry.block[axis] * loops[axis].per_thread);
  return result;
}

}  // namespace accx
