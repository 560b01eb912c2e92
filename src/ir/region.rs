//! Compute constructs, and the data attributes of the variables in them (§2.5, §2.6).
//!
//! A region is the code of one compute construct. The front end fills in its clauses and its body. The passes add the
//! rest, and `outline` moves the parallel code out of the body and into kernels.

use super::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ComputeKind {
    #[default]
    Parallel,
    Kernels,
    Serial,
}

#[derive(Clone, Debug, Default)]
pub struct Compute {
    pub kind: ComputeKind,
    /// The directive.
    pub span: Span,
    pub is_openmp: bool,
    /// In a combined construct the body ends with its loop, which carries the `private` and `reduction` clauses.
    /// After `outline` it holds only what the host runs: scalar statements, control flow and launches.
    pub body: Block,
    pub is_combined: bool,
    /// The `self` clause: run on the host if it holds.
    pub on_host: Option<SelfClause>,
    /// `num_gangs` (up to three, by dimension), `num_workers` and `vector_length`.
    pub sizes: Vec<(Level, HostValue)>,
    pub default: Option<DefaultData>,
    /// A scalar in no clause is copied, as in `kernels`, and is not firstprivate.
    pub copies_scalars: bool,
    /// An object in no clause brings its allocatable components, as under `-stdpar`.
    pub copies_components: bool,
    pub privates: Vec<Private>,
    pub firstprivates: Vec<Private>,
    pub reductions: Vec<Reduction>,
    /// Pointer members that the body reaches from a host variable by a fixed path (`s->cells`). Each is attached
    /// for the region if its target is present, so that a member can be mapped without its parent.
    pub members: Vec<Operand>,
    /// Records between a host variable and a member that is present (`s->level`, for `s->level->cells`). Each is mapped
    /// implicitly, since the device could not reach the member otherwise.
    pub links: Vec<DataClause>,

    /// The data clauses of this construct and of those around it, innermost first.
    pub clauses: Vec<VisibleClause>,
    /// Scalars that are implicitly `copy` where the default is firstprivate, such as the results of reductions.
    pub copied: Variables,
    /// Firstprivate arrays and records, which kernels read from a copy that is made when the region starts.
    pub snapshots: Variables,
    /// Arrays in a `private` clause that nothing writes. They get no copies, and need not be present.
    pub unwritten_privates: Variables,
    /// Host objects that the region treats as private. If it falls back to the host, they are saved and restored.
    pub preserved: Vec<HostId>,
    /// Variables that are private, or an index, somewhere in the region. The host would leave other values in them.
    pub temporaries: Variables,
    /// Locals that hold the bounds of a gang loop which overwrites them. They must be set before any gang starts.
    pub entry_values: Variables,
    /// More gangs than one would repeat work, or read a result that is not yet complete.
    pub needs_one_gang: bool,
    /// Scalars and records that live in device memory. Kernels get the others by value.
    pub resident: Variables,
    pub kernels: Vec<Kernel>,
    pub captures: Vec<Capture>,
    /// The members of structs that kernels take as parameters, each after its holder. They are not among `captures`.
    pub hoisted_members: Vec<HoistedMember>,
    pub compared_pointers: Vec<ComparedPointer>,
    /// Pointers, each with a scalar that the alias analysis presumed it not to point to. The launcher checks that.
    pub presumed_apart: Vec<(VarId, VarId)>,
    pub defers_wait: Deferral,
    /// The runtime may hold back its launches, and submit them together with later ones.
    pub allows_batching: bool,
}

/// For how long a launcher may leave its kernels running, unless the runtime finds that the host could tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Deferral {
    /// Until the end of its [`LaunchSequence`].
    pub in_sequence: bool,
    /// `--defer-waits`.
    pub indefinitely: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SelfClause {
    Always,
    When(HostValue),
}

/// A data clause that applies to a compute construct.
#[derive(Clone, Debug)]
pub struct VisibleClause {
    pub clause: DataClause,
    /// It is on the compute construct itself, not on a data construct around it.
    pub is_own: bool,
    /// Its data construct has an `if` clause, so the data may not be mapped.
    pub is_conditional: bool,
}

/// How a launcher obtains a host variable that its kernels use.
#[derive(Clone, Debug, PartialEq)]
pub struct Capture {
    pub variable: VarId,
    pub mode: CaptureMode,
    pub is_written: bool,
    /// It is a scalar or record in device memory, so the launcher holds its address.
    pub is_resident: bool,
    /// The code asks whether it is present or allocated.
    pub is_tested: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CaptureMode {
    /// Only its bounds or its presence.
    Shape,
    /// A firstprivate scalar: the host's value.
    HostValue,
    /// A scalar's value on the device if it is present there, and otherwise on the host.
    LatestValue,
    /// A firstprivate array or record: a copy of the host's data that lasts for the region.
    Snapshot,
    /// The address of its device copy; for a pointer, of its target's.
    Device(Lookup),
}

/// A variable with a [`HostSource::Member`]. No code in its region changes it, or anything else in its holder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HoistedMember {
    pub variable: VarId,
    /// It is a pointer, and kernels may store through it.
    pub is_written: bool,
}

/// How to find a variable in the present table, and what to do if it is not there.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lookup {
    /// The implicit data clause (§2.6.2).
    pub implicit: Option<DataAction>,
    /// Absent if it is a scalar, or if a clause is known to have mapped all of it.
    pub cover: Option<Cover>,
    /// The section of it that a clause of the construct names.
    pub section: Option<HostId>,
    pub modifiers: Modifiers,
    /// It is a scalar that one thread at a time touches, so it may stay in pinned host memory.
    pub is_result: bool,
}

/// A request for one mapping that covers all that the kernels touch of a variable.
#[derive(Clone, Debug, PartialEq)]
pub struct Cover {
    pub footprint: Footprint,
    /// What to do with a part that is not present.
    pub action: DataAction,
    /// A section of the variable that is known to be present.
    pub section: Option<HostId>,
    pub modifiers: Modifiers,
}

/// A pointer that the region compares with another variable, so that both must be translated by the same offset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ComparedPointer {
    pub pointer: VarId,
    pub other: VarId,
    /// The region reaches data through both, so the launcher can only check their offsets. Otherwise `pointer` is
    /// never dereferenced, and is given the offset of `other`.
    pub is_dereferenced: bool,
}

impl Compute {
    /// Every clause that names any part of a variable, innermost first.
    pub fn clauses_naming(&self, variable: VarId) -> impl Iterator<Item = &VisibleClause> {
        self.clauses.iter().filter(move |visible| visible.clause.operand.variable == variable)
    }

    /// The innermost clause that names a variable or a section of it.
    pub fn clause(&self, variable: VarId) -> Option<&VisibleClause> {
        self.clauses_naming(variable).find(|visible| visible.clause.operand.part != Part::Member)
    }

    /// The same, or else the clause that names a variable which this one is a component of.
    pub fn covering_clause(&self, unit: &Unit, variable: VarId) -> Option<&VisibleClause> {
        unit.with_parents(variable).find_map(|whole| self.clause(whole))
    }

    pub fn is_device_pointer(&self, variable: VarId) -> bool {
        self.clause(variable).is_some_and(|visible| visible.clause.action == DataAction::DevicePointer)
    }

    pub fn is_firstprivate(&self, variable: VarId) -> bool {
        self.firstprivates.iter().any(|private| private.variable == variable)
    }

    /// Whether a directive, and not only a default, puts the variable on the device.
    pub fn is_mapped(&self, unit: &Unit, variable: VarId) -> bool {
        self.covering_clause(unit, variable).is_some() || unit[variable].host().is_some_and(|host| host.declared)
    }

    /// Whether all gangs see one copy of the variable, which outlives the region.
    pub fn is_shared(&self, unit: &Unit, variable: VarId) -> bool {
        let Variable { ty, storage, .. } = &unit[variable];
        match storage {
            Storage::Static { .. } => true,
            Storage::Local | Storage::Reference => false,
            Storage::Host(_) if ty.is_pointer() || self.is_firstprivate(variable) => false,
            Storage::Host(host) => {
                !ty.is_scalar()
                    || self.copies_scalars
                    || host.parent.is_some()
                    || self.copied.contains(&variable)
                    || self.is_mapped(unit, variable)
            }
        }
    }

    /// Whether the value that the region leaves in a variable may be read afterwards.
    pub fn is_live_out(&self, unit: &Unit, variable: VarId) -> bool {
        let is_read = unit[variable].host().is_none_or(|host| host.read_by_host);
        self.is_shared(unit, variable) && (is_read || self.is_mapped(unit, variable))
    }

    /// The variables that are made private or reduced by a clause of the construct, or of any loop in it.
    pub fn privatised(&self) -> Variables {
        let reduced = self.reductions.iter().map(|reduction| &reduction.target);
        let own = self.privates.iter().chain(&self.firstprivates).chain(reduced);
        own.map(|private| private.variable).chain(privatised_by_loops(&self.body)).collect()
    }

    /// Whether the launcher knows where a variable's data lies in device memory.
    pub fn is_located(&self, variable: VarId) -> bool {
        self.captures.iter().any(|capture| capture.variable == variable && capture.is_located())
            || self.hoisted_members.iter().any(|member| member.variable == variable)
    }

    /// Whether the launcher reads members from a variable's data.
    pub fn holds_hoisted_members(&self, unit: &Unit, variable: VarId) -> bool {
        let mut sources = self.hoisted_members.iter().filter_map(|member| unit[member.variable].member_source());
        sources.any(|(holder, _)| holder == variable)
    }

    pub fn has_num_gangs(&self) -> bool {
        self.sizes.iter().any(|(level, _)| *level == Level::Gang)
    }
}

impl Capture {
    pub fn lookup(&self) -> Option<&Lookup> {
        if let CaptureMode::Device(lookup) = &self.mode { Some(lookup) } else { None }
    }

    pub fn cover(&self) -> Option<&Cover> {
        self.lookup()?.cover.as_ref()
    }

    /// Whether the launcher knows where its data lies in device memory.
    pub fn is_located(&self) -> bool {
        matches!(self.mode, CaptureMode::Snapshot | CaptureMode::Device(_))
    }
}
