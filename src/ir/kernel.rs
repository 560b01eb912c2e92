//! Kernels, and the geometry of their launches.

use super::*;

/// A `__global__` function. Exactly one `Launch` statement of its region starts it.
#[derive(Clone, Debug, Default)]
pub struct Kernel {
    pub span: Span,
    /// Stores of reductions' initial values, which one thread makes first. The `barriers` pass moves them to the body.
    pub setup: Block,
    pub body: Block,
    /// The body before a pass rebuilt its loops, which shows more plainly what data it touches.
    pub as_written: Option<Block>,
    pub sizes: RequestedSizes,
    pub geometry: Geometry,
    pub frame: Frame,
    /// The largest block that it is compiled for.
    pub max_threads: i64,
    /// Its registers must leave room for this many blocks on a multiprocessor.
    pub resident_blocks: Option<i64>,
    pub tallies: Vec<Tally>,
    pub atomic_cache: Option<AtomicCache>,
    /// Its blocks may start in either order, whichever finds more data in the cache.
    pub alternates: bool,

    /// If any of these holds, its conditionally parallel loops run in order.
    pub in_order_if: Vec<LaunchTest>,
    /// They do so because this level, and those inside it, shrink to one thread. A nest says it for each axis.
    pub ordered_level: Option<Level>,

    /// It may be compiled twice. The compact version has 32-bit subscripts, unit strides, `__restrict__` and no
    /// guards, and the general version assumes nothing.
    pub is_specialised: bool,
    /// It is specialised, and the two versions differ.
    pub has_compact_version: bool,
    /// The compact version starts if no loop must run in order, none of `overlaps` holds, and all of `compact_if` do.
    pub overlaps: Vec<LaunchTest>,
    pub compact_if: Vec<LaunchTest>,

    /// A faster kernel for the same work, which may have a variant in turn. It starts under the conditions for the
    /// compact version, if all of its own `requirements` hold too.
    pub variant: Option<Box<Kernel>>,
    pub requirements: Vec<LaunchTest>,
    /// The variant is what nearly every launch starts, so this kernel need only be right.
    pub is_fallback: bool,
    pub form: KernelForm,
}

/// What made a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum KernelForm {
    #[default]
    Outlined,
    /// The same loops, simplified under its requirements.
    Assuming,
    Tiled,
    Tallied,
    /// Its loops are unrolled for small extents.
    Unrolled,
    /// Its slabs are known to be in shared memory.
    SharedSlabs,
    Prefetching,
}

/// The numbers of gangs (by dimension), workers and lanes that the directives ask for.
#[derive(Clone, Debug, Default)]
pub struct RequestedSizes {
    pub gangs: Vec<Size>,
    pub workers: Option<Size>,
    pub lanes: Option<Size>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Constant(i64),
    Input(HostId),
}

/// A count that the launcher can evaluate, as `I64`, or `None` if only the kernel can.
pub type Estimate = Option<Expr>;

/// How the launcher sizes the grid and its blocks. A gang is a block, a worker is a row of it, and a lane is a thread.
#[derive(Clone, Debug, Default)]
pub enum Geometry {
    /// No pass has chosen yet.
    #[default]
    Unmapped,
    /// One thread.
    Single,
    /// A thread for each point of a loop nest. The block has at most `threads`, or exactly that many if `is_given`.
    /// If `covers`, the compact version has a grid as large as the nest, and so needs no grid-stride loops.
    Nest { axes: Vec<NestAxis>, threads: Size, is_given: bool, covers: bool },
    /// A row of a block for each iteration of the outer loops, with as many lanes as the inner loops can use.
    Rows { rows: Estimate, length: RowLength },
    /// Gangs, workers and lanes as the directives ask. If `has_row_barriers`, each row must lie within a warp.
    Levels { gangs: Vec<Gangs>, workers: Size, lanes: Size, has_row_barriers: bool },
}

#[derive(Clone, Debug)]
pub struct NestAxis {
    pub trips: Estimate,
    pub per_thread: u32,
    /// The axis shrinks to one thread if loops must run in order.
    pub is_ordered: bool,
    /// A block spans only a few of its trips, so that a warp covers a patch of it and of the next axis.
    pub is_narrow: bool,
}

#[derive(Clone, Debug)]
pub enum RowLength {
    Trips(Estimate),
    /// The rows divide up the elements of this array, as in a sparse matrix, so the mean length is known.
    ShareOf(VarId),
}

/// The gangs along one axis of the grid.
#[derive(Clone, Debug)]
pub enum Gangs {
    Given(Size),
    /// Enough for each of these loops, given its trips and the innermost level that shares them.
    Enough(Vec<(Estimate, Level)>),
}

/// A condition that a launcher evaluates to choose how a kernel runs.
#[derive(Clone, Debug, PartialEq)]
pub enum LaunchTest {
    Holds(Expr),
    AtLeast(Expr, i64),
    /// The device data of the two variables overlaps.
    Overlap(VarId, VarId),
    /// OpenMP's limits leave a loop with one thread.
    OneThread(OneThread),
    /// These views have unit strides, and offsets that fit 32 bits.
    AreCompact(Vec<VarId>),
    /// The mapping of an array of unknown extent is small enough for 32-bit offsets.
    IsSmall(VarId),
    /// The mapping is known to hold all that the kernel touches of an array.
    NeedsNoGuard(VarId),
    /// This many blocks keep the device busy.
    FillsDevice(Expr),
    /// This many threads are too few to hide the time that a load takes.
    HasFewThreads(Expr),
    /// Slabs with this many bytes for each thread go to shared memory.
    FitsShared(Expr),
    /// Copies of these arrays fit in shared memory.
    CanTally(Vec<VarId>),
    /// The launcher has read all of the region's hoisted members.
    KnowsMembers,
}

/// Host data that each block accumulates into a copy of, in shared memory, and merges at the end.
#[derive(Clone, Debug)]
pub struct Tally {
    pub variable: VarId,
    pub op: ReductionOp,
    pub element: Type,
    /// The whole number that every update adds. The copy then holds counts, which a GPU increments much faster.
    pub step: Option<Expr>,
}

/// A cache in each block's shared memory that takes all of a kernel's atomic updates, wherever their targets are.
#[derive(Clone, Debug, PartialEq)]
pub struct AtomicCache {
    pub op: ReductionOp,
    pub element: Type,
}

impl NestAxis {
    /// The number of points in a nest, if the launcher knows every axis's trip count.
    pub fn points(axes: &[NestAxis]) -> Option<Expr> {
        axes.iter().map(|axis| axis.trips.clone()).collect::<Option<_>>().map(Expr::product)
    }
}

impl From<&HostValue> for Size {
    fn from(value: &HostValue) -> Size {
        value.constant.map_or(Size::Input(value.input), Size::Constant)
    }
}

impl Kernel {
    /// The kernel, and then each variant.
    pub fn with_variants(&self) -> impl Iterator<Item = &Kernel> {
        std::iter::successors(Some(self), |kernel| kernel.variant.as_deref())
    }

    /// The kernel that is worth optimising and reporting on: this one, unless it is a fallback.
    pub fn principal(&self) -> &Kernel {
        self.variant.as_deref().filter(|_| self.is_fallback).unwrap_or(self)
    }

    pub fn principal_mut(&mut self) -> &mut Kernel {
        if self.is_fallback { self.variant.as_mut().expect("a fallback has a variant") } else { self }
    }

    /// The threads that run the outermost statements together.
    pub fn outer_scope(&self) -> ExecutionScope {
        let is_within_gang = |counted: &&Loop| counted.scheduled_levels().iter().any(|&level| level != Level::Gang);
        if loops_in(&self.body).iter().any(is_within_gang) { ExecutionScope::Gang } else { ExecutionScope::Thread }
    }

    /// Each reduction across the grid: its operator, its partial result and its target.
    pub fn grid_reductions(&self) -> impl Iterator<Item = (ReductionOp, VarId, &Place)> {
        self.body.iter().filter_map(|stmt| match &stmt.kind {
            StmtKind::Collective(ExecutionScope::Grid, Collective::Reduce { op, partial, target }) => {
                Some((*op, *partial, target))
            }
            _ => None,
        })
    }

    /// Whether its threads wait for one another.
    pub fn is_cooperative(&self) -> bool {
        any_stmt(&self.body, &|stmt| matches!(stmt.kind, StmtKind::Collective(..)))
            || self.frame.spaces.values().any(|space| matches!(space, MemorySpace::Heap(_)))
            || self.form == KernelForm::Tallied
            || loops_in(&self.body).iter().any(|counted| counted.shares_terms())
    }

    pub fn rebuild(&mut self, body: Block) {
        let old = std::mem::replace(&mut self.body, body);
        self.as_written.get_or_insert(old);
    }

    pub fn covers_nest(&self) -> bool {
        matches!(self.geometry, Geometry::Nest { covers: true, .. })
    }

    /// The expressions that the launcher evaluates to start the kernel, not counting its variant.
    pub fn launch_exprs(&self) -> Vec<&Expr> {
        let mut all = Vec::new();
        match &self.geometry {
            Geometry::Unmapped | Geometry::Single => {}
            Geometry::Nest { axes, .. } => all.extend(axes.iter().flat_map(|axis| &axis.trips)),
            Geometry::Rows { rows, length: RowLength::Trips(trips) } => all.extend(rows.iter().chain(trips)),
            Geometry::Rows { rows, .. } => all.extend(rows),
            Geometry::Levels { gangs, .. } => {
                for axis in gangs {
                    if let Gangs::Enough(loops) = axis {
                        all.extend(loops.iter().flat_map(|(trips, _)| trips));
                    }
                }
            }
        }
        for test in self.in_order_if.iter().chain(&self.requirements) {
            if let LaunchTest::Holds(expr)
            | LaunchTest::AtLeast(expr, _)
            | LaunchTest::FillsDevice(expr)
            | LaunchTest::HasFewThreads(expr)
            | LaunchTest::FitsShared(expr) = test
            {
                all.push(expr);
            }
        }
        all.extend(self.frame.slabs().map(|(_, slab)| &slab.elements));
        all
    }
}
