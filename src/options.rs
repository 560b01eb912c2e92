//! What the user can choose about the passes and the generated code.

use std::collections::BTreeSet;

use clap::ValueEnum;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub disabled: BTreeSet<Optimisation>,
    /// The checks that are added to kernels, which `Compare` is not.
    pub sanitizers: BTreeSet<Sanitizer>,
    /// `--sanitize=compare`.
    pub compares_with_host: bool,
    /// `-ffast-math` or `-Ofast`.
    pub relaxed_math: bool,
    /// `-ffp-contract=off`.
    pub no_fused_multiply_add: bool,
    /// `-fwrapv`.
    pub wraps_integers: bool,
    /// `-acc`: the code was written for nvfortran or nvc, and relies on their departures from the standard.
    pub follows_nvfortran: bool,
    /// `--defer-waits`.
    pub defers_waits: bool,
    /// The multicore target: the host's threads run the user's own loops, and there are no kernels.
    pub multicore: bool,
    /// `-gpu=zeroinit`.
    pub zeroes_device_memory: bool,
    /// `-gpu=deepcopy`: an OpenACC clause on an object also covers its allocatable components.
    pub copies_deeply: bool,
    /// The cpu target: kernels check that the pointers they follow are the device's.
    pub checks_addresses: bool,
    /// `--dump-ir`.
    pub dumps_ir: bool,
    /// `--dump-ir-after`: names of passes, or `all`.
    pub dump_after: Vec<String>,
    /// Run the verifier after every pass, and not only on what the front end made.
    pub verifies_each_pass: bool,
}

impl Options {
    pub fn runs(&self, optimisation: Optimisation) -> bool {
        // The sanitizers report on the loops as they were written.
        let keeps_loops =
            matches!(optimisation, Optimisation::AutoParallel | Optimisation::Grid | Optimisation::RelaxMath);
        let needs_source_order = self.multicore && optimisation == Optimisation::Interchange;
        !self.disabled.contains(&optimisation) && !needs_source_order && (self.sanitizers.is_empty() || keeps_loops)
    }

    pub fn checks(&self, sanitizer: Sanitizer) -> bool {
        self.sanitizers.contains(&sanitizer)
    }
}

/// What `--disable-pass` can switch off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Optimisation {
    /// Run loops that have no directive in parallel, where they are proved independent
    AutoParallel,
    /// Run a loop over a flat array in parallel, if a check of its strides at launch allows that
    Delinearise,
    /// Move a sequential loop inside the independent loops that it holds
    Interchange,
    /// Inline the sequential routines that parallel loops call
    Inline,
    /// Compute the pointers and counters that a sequential loop steps from the number of the trip
    Inductions,
    /// Replace copies, pointers and views by the variables and arrays that they stand for
    Propagate,
    /// Do the same for explicit-shape dummy arrays, if a check of their shapes at launch allows that
    Reshape,
    /// Read the pointers and scalars in structs once, at launch, and pass them to kernels as parameters
    HoistMembers,
    /// Read the array elements in loop bounds once, at launch, and pass them to kernels as parameters
    HoistElements,
    /// Run an array statement on pointers with no temporary, if a check at launch finds them apart
    ElideTemporaries,
    /// Merge the vector loops of a gang, so that each thread runs a whole column
    Columns,
    /// Lay a nest over blocks of a bounded length over the grid as a whole
    Rectangular,
    /// Run a loop over blocks, and the loop over each block, as one
    Unblock,
    /// Run a flat loop that recovers its coordinates by division as a nest
    Unflatten,
    /// Compile a version for the launches whose checks find every loop of a nest independent
    AssumeIndependent,
    /// Map a nest of parallel loops onto the grid, with the unit stride along the lanes
    Grid,
    /// Give each thread several iterations, so that more loads are in flight
    Coarsen,
    /// Load for all of those iterations first, where branches or atomic updates would hold the loads back
    EarlyLoads,
    /// Compile a version with 32-bit subscripts, unit strides and no aliasing, chosen by a check at launch
    Specialise,
    /// Merge neighbouring nests of a kernels region that touch the same elements
    Fuse,
    /// Merge the sequential loops of a thread, and keep the work arrays between them in registers
    FuseSequential,
    /// Keep in registers the array elements that a sequential loop updates
    Promote,
    /// Load the elements that neighbouring statements update before the first of their stores
    HoistLoads,
    /// Tile a nest whose inner loop reuses operands, and stage those in shared memory
    Tile,
    /// Stage the arrays that `cache` names, or that a nest transposes, in shared memory
    Cache,
    /// Accumulate atomics on a small array in shared memory
    Tally,
    /// Keep each thread's long work arrays in shared memory, sized by the part that it uses
    Scratch,
    /// Compile a version for small run-time extents, with unrolled loops and private arrays in registers
    SmallExtents,
    /// Have several lanes compute the terms of a sequential sum, and add them in order
    ShareTerms,
    /// Load several trips ahead in a thread that has private arrays sized at run time
    LoadAhead,
    /// Prefetch the elements of a later trip, in a sequential loop that updates an array
    Prefetch,
    /// Keep a small private array in registers, though a subscript is known only at run time
    SelectElements,
    /// Compile a version for private arrays that fit in shared memory
    SharedSlabs,
    /// Start a kernel at the end of its data, where the kernel before it left the cache
    Sweep,
    /// Wait once after a sequence of synchronous regions, if the host cannot tell
    SkipWaits,
    /// Submit launches of short kernels together, as CUDA graphs
    Batch,
    /// Take a large local C array that only the device uses off the host's stack
    WorkArrays,
    /// Use the hardware's reciprocals under -ffast-math
    RelaxMath,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Sanitizer {
    /// A subscript outside its array or its mapped section
    Bounds,
    /// Two iterations of a parallel loop touch one element, and one writes it (cpu target)
    Race,
    /// A missing update, or device memory that nothing wrote (cpu target)
    Stale,
    /// A compute region whose results differ from those of the same code on the host
    Compare,
}
