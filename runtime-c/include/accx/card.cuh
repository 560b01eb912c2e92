// What launchers know of a GPU beyond what its driver tells them: the limits that hold for every architecture, and the
// numbers that size a launch. The translator's own are in src/target.rs.
#pragma once

namespace accx::card {

constexpr long long warp_size = 32;
constexpr long long max_threads = 1024;
constexpr long long max_block_z = 64;
constexpr long long max_grid_x = 0x7fffffff, max_grid_yz = 65535;
constexpr long long sector_bytes = 32;
// A kernel must opt in to use more shared memory than this.
constexpr long long default_shared_bytes = 48 << 10;

// The rest change only speed. They were chosen with testdata/bench on an H100.

// A row gets enough lanes for each to take about this many trips.
constexpr long long trips_per_lane = 4;
// A block of rows has this many threads. A few long rows get more, while each lane has this many trips.
constexpr long long threads_for_rows = 128, trips_per_wide_lane = 16;
// A row that walks down columns has at most this many, so that the rows of a warp still read whole sectors.
constexpr long long max_lanes_down_columns = 8;
// The width of a block whose warps must read and write whole sectors along either of two axes.
constexpr long long narrow_lanes = 8;
constexpr long long terms_in_flight = 32;
// Slabs go to global memory if shared memory would leave a multiprocessor with less than this to do.
constexpr long long min_resident_threads = 128, min_resident_blocks = 4;
// A kernel with little to compute does better in shared memory, while a multiprocessor holds this many of its warps.
constexpr long long min_light_warps = 2;
// Slabs in global memory may take this much, or half of what is free if that is more.
constexpr long long slab_bytes = 1 << 30;
// A reduction's grid is at most this many times as large as the device holds at once.
constexpr long long max_waves = 32;
constexpr long long max_tally_bytes = 32 << 10, cached_atomics = 1024;

}  // namespace accx::card
