//! What the translator knows of a GPU: its limits, and the numbers that the passes are tuned with.
//!
//! The limits hold for every NVIDIA architecture that accx supports. The tuning numbers were chosen with
//! `testdata/bench` on an H100, and change only speed. What depends on the card that is installed, or on sizes known
//! only at launch, is chosen by the launcher with the numbers in `runtime-c/include/accx/card.cuh`.

pub const WARP_SIZE: i64 = 32;
pub const MAX_THREADS_PER_BLOCK: i64 = 1024;
/// For a kernel, before CUDA 12.1 and before sm_70.
pub const MAX_PARAMETER_BYTES: u64 = 4096;
/// The least that a GPU reads of memory at a time.
pub const SECTOR_BYTES: i64 = 32;
pub const GRID_AXES: [&str; 3] = ["x", "y", "z"];

/// Threads in a block, where no clause gives the number.
pub mod block {
    pub const FOR_NEST: i64 = 256;
    /// The sizes that are kept if a clause gives them for a nest.
    pub const EFFICIENT: [i64; 4] = [64, 128, 256, 512];
    pub const FOR_ROWS: i64 = 128;
    /// A kernel no longer than this may give a few long rows larger blocks.
    pub const MAX_STATEMENTS_FOR_WIDE_ROWS: usize = 24;
    /// With only one of the worker and vector levels.
    pub const FOR_ONE_LEVEL: i64 = 128;
    /// With both levels, a block is this many warps.
    pub const WORKERS: i64 = 4;
    /// A kernel whose block size is a run-time value is compiled for this many, which leaves each 128 registers.
    pub const MAX_IF_UNKNOWN: i64 = 512;
    /// A routine in another file may use all 255 registers that a thread can have.
    pub const MAX_WITH_EXTERNAL_CALLS: i64 = 256;
}

/// A loop with at most this many trips is better unrolled in one thread than spread over several.
pub const SHORT_TRIPS: i64 = 8;

/// The most statements that the threads of an inner loop repeat, only so that its accesses coalesce.
pub const MAX_REPEATED_STATEMENTS: usize = 24;

/// Rows whose lengths differ and cannot be estimated are most likely those of a sparse matrix.
pub const RAGGED_ROW_TRIPS: i64 = 32;

/// Budgets in bytes. A GPU reserves a kernel's stack for every thread that it can hold, so stacks must stay small.
pub mod memory {
    /// Shared memory for the private variables of a gang.
    pub const SHARED_FOR_PRIVATES: u64 = 16 << 10;
    /// Shared memory for the operands of a tile.
    pub const SHARED_FOR_TILES: i64 = 40 << 10;
    /// The largest local, and the total of the arrays, on a kernel's stack.
    pub const STACK_PER_LOCAL: u64 = 8 << 10;
    pub const STACK_PER_KERNEL: u64 = 32 << 10;
    pub const STACK_PER_CALL: u64 = 16 << 10;
    pub const STACK_PER_RECURSIVE_CALL: u64 = 256;
}

/// Limits in statements, which keep the CUDA compiler's time in hand.
pub mod inline {
    /// What inlining may add to a kernel, and the most that it may add for a routine that is called several times.
    pub const MAX_GROWTH: usize = 3000;
    pub const MAX_REPEATED: usize = 400;
    /// How many routines with automatic arrays, each calling the next, are inlined before loops get their threads.
    pub const MAX_NESTED_WORK_ARRAYS: usize = 3;
}

pub mod fuse_sequential {
    /// The most trips by which one loop may have to trail another.
    pub const MAX_SHIFT: i64 = 4;
    /// The most trips, and the most elements, that a contracted array may hold.
    pub const MAX_WINDOW: i64 = 8;
    pub const MAX_WINDOW_ELEMENTS: i64 = 32;
    /// Loops that need guards are fused only if there are this many, or if that contracts an array.
    pub const MIN_GUARDED_LOOPS: usize = 4;
}

/// Probing a smaller array's pages on the host's stack takes no longer than a few launches.
pub const MIN_HEAP_WORK_ARRAY_BYTES: i64 = 4 << 20;

/// The most gangs that the multicore target gives a thread each. OpenACC allows fewer than `num_gangs` (§2.5.10).
pub const MAX_HOST_THREADS: i64 = 256;

/// The most copies of a loop that unswitching makes.
pub const MAX_UNSWITCHED_COPIES: usize = 4;

pub mod promote {
    /// The most elements of one array that a thread keeps in registers.
    pub const MAX_ELEMENTS: usize = 16;
}

pub mod hoist_loads {
    /// The most that a thread loads early at one time.
    pub const MAX_BYTES: i64 = 192;
    /// The most statements that a load passes.
    pub const MAX_STATEMENTS: usize = 48;
    /// The longest body of a short loop that is unrolled so that its loads can move.
    pub const MAX_UNROLLED_STATEMENTS: usize = 4;
}

pub mod hoist_members {
    /// The most members that become parameters of a region's kernels, which have 4 KB for all their parameters.
    pub const MAX_MEMBERS: usize = 128;
    /// The longest chain of local pointers, each set from a member that the one before leads to.
    pub const MAX_DEPTH: usize = 4;
}

pub mod columns {
    /// The most that each thread may hold of what a gang would otherwise hold once.
    pub const MAX_REPEATED_BYTES: u64 = 2 << 10;
}

/// The most trips to which an inner loop is padded to make its nest rectangular.
pub const MAX_PADDED_TRIPS: i64 = 1 << 24;

pub mod coarsen {
    /// With more array references than this, one iteration already keeps the memory system busy.
    pub const MAX_REFERENCES: usize = 12;
    /// The largest convolution whose loops are worth unrolling for several points.
    pub const MAX_FILTER_TAPS: i64 = 125;
    pub const TRIPS_PER_LANE: u32 = 4;
    /// The most loads of one trip that move ahead of the earlier trips, and the most terms in the address of each.
    pub const MAX_EARLY_LOADS: usize = 6;
    pub const MAX_EARLY_NODES: usize = 48;

    /// The points of a nest that one thread takes at a time. A reduction costs each thread the same, however many.
    pub fn points_per_thread(references: usize, axes: usize, reduces: bool, has_atomics: bool) -> u32 {
        match references {
            ..=4 if has_atomics => 8,
            ..=2 if axes == 1 => 8,
            ..=8 if reduces && axes > 1 => 8,
            ..=8 => 4,
            _ => 2,
        }
    }

    /// The same for a streaming nest, in which each point loads this many bytes. A thread with 16 bytes in flight keeps
    /// the memory system busy, and more than that slows down stores that are not aligned.
    pub fn points_per_streaming_thread(bytes: i64, reduces: bool) -> u32 {
        (16 / bytes.max(4)).max(if reduces { 2 } else { 1 }) as u32
    }
}

pub mod scratch {
    /// A shorter array may well live in registers.
    pub const MIN_EXTENT: i64 = 32;
    pub const MAX_STATEMENTS: usize = 80;
}

pub mod small_extents {
    /// The limits on an extent that are tried, in turn.
    pub const LIMITS: [i64; 3] = [8, 6, 4];
    /// What the arrays may take of a thread's registers.
    pub const MAX_BYTES: i64 = 640;
    pub const MAX_STATEMENTS: usize = 300;
    pub const MAX_UNROLLED_STATEMENTS: i64 = 2500;
}

pub mod load_ahead {
    /// The registers, in bytes, that a thread can spare for loads in flight.
    pub const REGISTER_BYTES: i64 = 256;
    pub const MIN_TRIPS: i64 = 4;
    pub const MAX_TRIPS: i64 = 16;
}

pub mod prefetch {
    /// A longer kernel has other work to do while it waits, and no registers to spare.
    pub const MAX_STATEMENTS: usize = 200;
    /// Two loads belong to one stream if they are at most this many trips apart.
    pub const MAX_LEAD: i64 = 4;

    /// How many trips ahead to prefetch. With many streams, lines would leave the cache before their use. Slabs
    /// leave room for few threads, so each must look further.
    pub fn distance(streams: usize, has_slabs: bool) -> Option<i64> {
        match streams {
            1..=4 if has_slabs => Some(8),
            1..=4 => Some(2),
            5..=32 => Some(1),
            _ => None,
        }
    }
}

pub mod select_elements {
    /// The largest local, and the most accesses to it that need selects.
    pub const MAX_BYTES: u64 = 256;
    pub const MAX_ACCESSES: usize = 24;
}

pub mod tally {
    /// Blocks are large, so that there are few copies to merge.
    pub const THREADS: i64 = 512;
    pub const RESIDENT_BLOCKS: i64 = 2;
    /// A block must do this much to repay clearing and merging its copy.
    pub const MIN_TRIPS_PER_THREAD: i64 = 8;
    /// A longer kernel may well update a large mesh, where a cache would only miss.
    pub const MAX_STATEMENTS_FOR_CACHE: usize = 32;
    /// An array this small also gets a copy in each thread's registers.
    pub const MAX_ELEMENTS_PER_THREAD: i64 = 16;
}

pub mod tile {
    /// For each side of a tile: the threads along it, and the points that each takes.
    pub type Shape = &'static [(i64, i64)];

    /// A thread's points lie in runs this long, so that one instruction loads their operands.
    pub const RUN: i64 = 4;
    /// Elements after each staged row, which keep the rows aligned but in different banks.
    pub const PADDING: i64 = 4;
    pub const UNROLL: i64 = 16;
    /// One block stages its operands while another computes.
    pub const RESIDENT_BLOCKS: i64 = 2;

    /// The shape of a register tile, and how many trips of the inner loop are staged at a time. Each point keeps
    /// `bytes` in registers.
    pub fn for_registers(sides: usize, bytes: i64) -> Option<(Shape, i64)> {
        match (sides, bytes) {
            (1, ..=128) => Some((&[(128, 2)], 256)),
            (2, ..=4) => Some((&[(16, 8), (16, 8)], 16)),
            (2, ..=8) => Some((&[(16, 4), (16, 8)], 16)),
            (2, ..=24) => Some((&[(16, 4), (16, 4)], 16)),
            (2, ..=96) => Some((&[(16, 2), (16, 2)], 16)),
            _ => None,
        }
    }
}

pub mod cache {
    /// A kernel with at most this many array references only waits for memory.
    pub const MAX_LIGHT_REFERENCES: usize = 4;
    /// Such a kernel needs every thread that a multiprocessor can hold.
    pub const LIGHT_RESIDENT_BLOCKS: i64 = 8;
    pub const RESIDENT_BLOCKS: i64 = 5;
    /// With fewer trips along a side, most of a tile would be idle.
    pub const MIN_TRIPS: i64 = 24;

    pub fn tile(sides: usize) -> super::tile::Shape {
        if sides == 1 { &[(256, 2)] } else { &[(super::WARP_SIZE, 1), (8, 4)] }
    }
}
