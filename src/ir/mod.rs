//! The intermediate representation: one typed, language-neutral form of directives and device code.
//!
//! A front end lowers only compute regions, the routines they reach and the declarations those need. Whatever the
//! host evaluates stays with the front end, behind a [`HostId`]. The passes then rewrite the same [`Unit`] until it
//! holds kernels and launchers, which the back end prints. No later stage asks which language a unit came from.

mod construct;
mod dump;
mod expr;
mod footprint;
mod format;
mod frame;
mod intrinsic;
mod kernel;
mod launcher;
mod loops;
mod openmp;
mod region;
mod rewrite;
mod stmt;
mod threads;
mod types;
mod verify;
mod visit;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};

pub use self::{
    construct::*, expr::*, footprint::*, format::*, frame::*, intrinsic::*, kernel::*, launcher::*, loops::*,
    openmp::*, region::*, rewrite::*, stmt::*, threads::*, types::*, verify::*, visit::*,
};
use crate::source::Span;

pub type Variables = BTreeSet<VarId>;

macro_rules! handles {
    ($($id:ident -> $field:ident: $item:ty, $add:ident;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub u32);

        impl Index<$id> for Unit {
            type Output = $item;
            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0 as usize]
            }
        }

        impl IndexMut<$id> for Unit {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.0 as usize]
            }
        }

        impl Unit {
            pub fn $add(&mut self, item: $item) -> $id {
                self.$field.push(item);
                $id(self.$field.len() as u32 - 1)
            }
        }
    )*};
}

handles! {
    VarId -> variables: Variable, add_variable;
    RecordId -> records: Record, add_record;
    RoutineId -> routines: Routine, add_routine;
    ConstructId -> constructs: Construct, add_construct;
    LabelId -> labels: String, add_label;
}

/// Something that host code can pass to a launcher as one `accx_input`: a variable, a section or an integer.
/// It indexes a table that only the front end and the host rewriter of one language understand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct HostId(pub u32);

/// What one source file asks of the device.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    pub variables: Vec<Variable>,
    pub records: Vec<Record>,
    pub routines: Vec<Routine>,
    /// In source order, so a construct comes after the ones that enclose it.
    pub constructs: Vec<Construct>,
    /// The procedures that hold constructs, in source order.
    pub host_steps: Vec<HostStep>,
    pub launch_sequences: Vec<LaunchSequence>,
    pub work_arrays: Vec<WorkArray>,
    /// A readable name for each label; names need not be unique.
    pub labels: Vec<String>,
    pub descriptors: DescriptorLayout,
    pub rules: Rules,
    /// Pairs of host variables, in both orders, that the source may lay over each other: by `equivalence`, a common
    /// block or `associate`, or as the same component of two elements.
    pub overlays: BTreeSet<(VarId, VarId)>,
    /// Components that an extended type adds to its parent type, each with the object or array of that type.
    pub extension_components: BTreeMap<VarId, VarId>,
    /// The locals of Fortran routines that keep their values between calls.
    pub saved_locals: BTreeMap<VarId, SavedLocal>,
    /// For the data of a clause's item that is one element, `a(n)` or `p[n]`, the section that ends there.
    pub leading_sections: BTreeMap<HostId, LeadingSection>,
    /// For a statement that passes sections of an array to procedures, the dimensions in which they have a range of
    /// subscripts, as a bit mask. The IR has only the first element's address, but a dummy stays within its section.
    pub passed_sections: BTreeMap<(Span, VarId), u32>,
    /// C symbols of host procedures, `void (void)`, that run when a device starts: they map `declare`d globals.
    pub startup: Vec<String>,
    /// Symbols that the kernels file defines, each naming one version of routine bodies that other files inline.
    pub provides: Vec<String>,
    /// The `provides` of other files that this one relies on, so that a stale copy of a routine fails to link.
    pub requires: Vec<String>,

    /// On the multicore target, the loops of regions that OpenMP could run, and the directives of those that it will.
    pub source_loops: BTreeMap<LabelId, SourceLoop>,
    pub threaded_loops: Vec<ThreadedLoop>,
    /// On that target, the variables of which each of the host's threads has its own copy.
    pub thread_locals: Names,
    /// The locals that are each call's own in the IR, but that `-fno-automatic` makes static on the host.
    pub static_on_host: Variables,
    /// The statements that are atomic in the IR, but that cannot have OpenMP's `atomic` on the host.
    pub plain_on_host: Vec<Span>,
    /// It exports a routine that only one of the host's threads may run at a time.
    pub has_serial_routine: bool,

    /// Host variables that a pass has added, each of which stands for a section of a pointer's target.
    pub sections: Variables,
    /// Host variables that stand for what the host knows about an object, such as its length. No clause can name them.
    pub inquiries: Variables,
    /// The static variables that can be `const`: they are constants, and nothing takes a pointer or reference to them.
    pub read_only: Variables,
    pub guards: Guards,
    /// One for each construct, in the same order, once the `launchers` pass has run.
    pub launchers: Vec<Launcher>,
}

#[derive(Clone, Debug)]
pub struct SavedLocal {
    pub initial: Option<Expr>,
    /// A C symbol that is the same in every file, if other files may inline its routine.
    pub symbol: Option<String>,
    /// Only `-fno-automatic` saves it, so it is more likely to be scratch than state.
    pub is_saved_by_flag: bool,
}

/// What the source language, under the host compiler's flags, lets a program rely on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rules {
    /// Memory may be read as a type that it was not written as.
    pub allows_type_punning: bool,
    /// A program may rely on `And` and `Or` to skip their right operand.
    pub promises_short_circuit: bool,
}

impl Unit {
    /// A variable that a `Declare`, `Allocate` or `Bind` statement will introduce.
    pub fn add_local(&mut self, name: impl Into<String>, ty: Type, span: Span) -> VarId {
        let sharing = if matches!(ty, Type::Pointer(_)) { Sharing::Alias } else { Sharing::Unshared };
        self.add_variable(Variable { name: name.into(), ty, span, storage: Storage::Local, sharing })
    }

    /// A new local with a variable's name and type.
    pub fn clone_as_local(&mut self, variable: VarId) -> VarId {
        self.add_variable(Variable { storage: Storage::Local, ..self[variable].clone() })
    }

    pub fn place(&self, variable: VarId) -> Place {
        Place { variable, path: Vec::new(), ty: self[variable].ty.clone() }
    }

    pub fn load(&self, variable: VarId) -> Expr {
        self.place(variable).load()
    }

    /// The extent of a dimension of an array, as `I64`, folded where its declaration fixes it.
    pub fn extent(&self, array: VarId, dimension: usize) -> Expr {
        match self[array].host().and_then(|host| *host.constant_extents.get(dimension)?) {
            Some(extent) => Expr::int(extent, Type::I64),
            None => self.place(array).shape(Measure::Extent, dimension),
        }
    }

    pub fn overlays_of(&self, variable: VarId) -> impl Iterator<Item = VarId> {
        self.overlays.range((variable, VarId(0))..=(variable, VarId(u32::MAX))).map(|&(_, other)| other)
    }

    /// A variable, and then each host variable that it is a component of: `a%b%c`, `a%b`, `a`.
    pub fn with_parents(&self, variable: VarId) -> impl Iterator<Item = VarId> {
        std::iter::successors(Some(variable), |&part| self[part].host()?.parent)
    }

    /// The type that each projection of a place is applied to.
    pub fn types_along<'a>(&'a self, place: &'a Place) -> impl Iterator<Item = &'a Type> {
        place.path.iter().scan(&self[place.variable].ty, |ty, projection| {
            let next = match (projection, *ty) {
                (Projection::Field(position), Type::Record(record)) => &self[*record].fields[*position].ty,
                _ => ty.element().unwrap_or(&Type::Opaque),
            };
            Some(std::mem::replace(ty, next))
        })
    }

    /// How many pointers a place follows: the variable itself, if it is one, and those stored in memory.
    pub fn indirections(&self, place: &Place) -> usize {
        self.types_along(place).filter(|ty| matches!(ty, Type::Pointer(_) | Type::Descriptor(..))).count()
    }

    /// Whether a place lies in its variable's own data: its storage or, if it is a pointer, its target.
    pub fn is_in_own_data(&self, place: &Place) -> bool {
        self.indirections(place) == usize::from(self[place.variable].ty.is_pointer())
    }

    pub fn regions(&self) -> impl Iterator<Item = &Compute> {
        self.constructs.iter().filter_map(Construct::compute)
    }

    /// The bodies of the functions that are generated: reachable routines, kernels, and the host's part of regions.
    pub fn printed_bodies(&self) -> impl Iterator<Item = &Block> {
        let routines = self.routines.iter().filter(|routine| routine.is_reachable).flat_map(|routine| &routine.body);
        let kernels = self.regions().flat_map(|region| &region.kernels).flat_map(Kernel::with_variants);
        let host =
            self.regions().map(|region| &region.body).chain(self.launchers.iter().map(|launcher| &launcher.body));
        routines.chain(kernels.map(|kernel| &kernel.body)).chain(host)
    }

    pub fn construct_ids(&self) -> impl Iterator<Item = ConstructId> + use<> {
        (0..self.constructs.len() as u32).map(ConstructId)
    }

    pub fn routine_ids(&self) -> impl Iterator<Item = RoutineId> + use<> {
        (0..self.routines.len() as u32).map(RoutineId)
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// As the user wrote it (`grid%x` for a flattened component). The namer makes it a unique identifier.
    pub name: String,
    pub ty: Type,
    pub span: Span,
    pub storage: Storage,
    pub sharing: Sharing,
}

/// What a variable's declaration says of other names for its storage or, if it is a pointer, for its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// No pointer from outside can point to it.
    Unshared,
    /// An `Alias` may name it: a Fortran `target`, a C array, the target of a `restrict` pointer.
    Target,
    /// A component, other than a pointer, of an `Alias`. It may be the same component of another object.
    Component,
    /// It may be any `Target` or other `Alias`, or a part of one: a pointer, or a dummy with the `target` attribute.
    Alias,
}

impl Variable {
    pub fn host(&self) -> Option<&HostVariable> {
        match &self.storage {
            Storage::Host(host) => Some(host),
            _ => None,
        }
    }

    pub fn is_host(&self) -> bool {
        self.host().is_some()
    }

    /// The holder and offset of a variable that stands for a member of a struct.
    pub fn member_source(&self) -> Option<(VarId, i64)> {
        if let HostSource::Member { holder, offset } = self.host()?.source { Some((holder, offset)) } else { None }
    }

    pub fn is_static(&self) -> bool {
        matches!(self.storage, Storage::Static { .. })
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.storage, Storage::Static { is_constant: true, .. })
    }

    /// Whether a valid program stays within the variable's declared extents.
    pub fn has_reliable_size(&self) -> bool {
        !self.ty.is_pointer() && !self.host().is_some_and(|host| host.is_unbounded)
    }
}

#[derive(Clone, Debug)]
pub enum Storage {
    /// Declared inside a region or routine, or a parameter passed by value (a view is passed as its base and shape).
    Local,
    /// A routine's scalar or record parameter that refers to the caller's object.
    Reference,
    /// Lives on the device for the whole run: a named constant array, or a routine's saved variable.
    Static { initial: Option<Expr>, is_constant: bool },
    /// Declared outside device code. Every construct and routine that names it uses the same `VarId`.
    Host(HostVariable),
}

/// A host variable. Its input is the object itself; for a pointer that is the pointer, not its target.
#[derive(Clone, Debug)]
pub struct HostVariable {
    pub source: HostSource,
    /// For a component that was made a variable of its own (`grid%x`), the variable it is part of (`grid`).
    /// A clause on the parent covers it, and it is never firstprivate by default.
    pub parent: Option<VarId>,
    /// Host code or a compute region may read the value that an earlier region left in it.
    pub read_by_host: bool,
    pub lifetime: Lifetime,
    /// A `declare` directive outside any procedure keeps it on the device.
    pub declared: bool,
    /// It may lie in read-only memory, so it is never copied back.
    pub is_constant: bool,
    /// An array whose slowest extent says nothing of its size: `a(*)`, the older `a(1)`, and C's parameter `a[n]`.
    pub is_unbounded: bool,
    /// For a view, the extents that its declaration fixes, such as the first of `x(3, n)`. It may be empty.
    pub constant_extents: Vec<Option<i64>>,
}

/// How long a host variable lasts, and so which code may read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    /// Until its procedure returns.
    Local,
    /// Beyond the call: a dummy argument, a function's result or a saved variable.
    Outer,
    /// It is in a module, in a common block or at C's file scope.
    Global,
}

impl HostVariable {
    pub fn new(source: HostSource) -> HostVariable {
        HostVariable {
            source,
            parent: None,
            read_by_host: false,
            lifetime: Lifetime::Local,
            declared: false,
            is_constant: false,
            is_unbounded: false,
            constant_extents: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HostSource {
    /// The construct's host code passes it.
    Site(HostId),
    /// A global that routines use, and that may not be visible at the construct: the C symbol of a host
    /// procedure, `void (void)`, that passes it.
    Getter(String),
    /// A member of a struct, which the launcher reads from the device's copy. It lies `offset` bytes into the data of
    /// `holder`: its storage or, if it is a pointer, its target.
    Member { holder: VarId, offset: i64 },
    /// An element of an array, or of a pointer's target, that one region reads and does not change.
    Element { array: VarId, subscripts: Vec<HostSubscript> },
    /// An `I64` that is 1 if two arrays may overlap when the region starts, and otherwise 0.
    Overlap(VarId, VarId),
}

/// `scalar + offset`, where the scalar is a host variable that the region does not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostSubscript {
    pub scalar: Option<VarId>,
    /// The scalar's value is that of its device copy, if it has one.
    pub is_shared: bool,
    pub offset: i64,
}

#[derive(Clone, Debug, Default)]
pub struct Routine {
    pub name: String,
    pub span: Span,
    pub parameters: Vec<VarId>,
    /// Those that are declared `intent(in)` and `intent(out)`. Only pure procedures are sure to keep to that.
    pub inputs: Variables,
    pub outputs: Variables,
    pub result: Option<Type>,
    /// The outermost level that its loops may use; `None` for `seq`.
    pub level: Option<Level>,
    /// Absent if it is defined in another file.
    pub body: Option<Block>,
    /// The device symbol, if another file defines it or may call it without seeing its body.
    pub symbol: Option<String>,

    /// A kernel may call it, from this file or another. No code is generated for the other routines.
    pub is_reachable: bool,
    pub frame: Frame,
    /// If it is exported, the host function that publishes its globals before a kernel that may call it starts.
    pub launcher: Option<Launcher>,
}

impl Routine {
    /// Whether other files may call it without seeing its body.
    pub fn is_exported(&self) -> bool {
        self.body.is_some() && self.symbol.is_some()
    }
}

/// The items without repeats, in their order.
pub fn unique<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut all = Vec::new();
    for item in items {
        if !all.contains(&item) {
            all.push(item);
        }
    }
    all
}
