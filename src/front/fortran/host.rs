//! What lowering tells the host rewriter: where each construct stands in the text, and the Fortran text behind each
//! `HostId`.
//!
//! Positions are offsets into `ast::File::source`. Each piece of Fortran text is on one line, and is valid in the scope
//! where it will be used.

use std::collections::{BTreeMap, BTreeSet};

use super::ast::{Closing, Label};
use crate::ir::{ConstructId, HostId, LabelId};
use crate::source::TextRange;

/// The intrinsic procedures that generated code calls.
pub const INTRINSICS: [&str; 10] = [
    "allocated",
    "associated",
    "iachar",
    "is_contiguous",
    "lbound",
    "len",
    "present",
    "size",
    "storage_size",
    "transfer",
];

#[derive(Debug, Default)]
pub struct HostText {
    /// The text to edit: `ast::File::source`.
    pub text: Vec<u8>,
    /// The procedures and main program that get generated code.
    pub procedures: Vec<HostProcedure>,
    /// Indexed by `ConstructId`.
    pub sites: Vec<ConstructSite>,
    /// Indexed by `HostId`.
    pub inputs: Vec<HostInput>,
    pub host_data: Vec<HostData>,
    /// What the host allocates before it launches each compute construct.
    pub reallocations: BTreeMap<ConstructId, Vec<Reallocation>>,
    pub helpers: Vec<Helper>,
    /// Lines to add at the end of a specification part, which may be a module's.
    pub declarations: Vec<(usize, String)>,
    /// The OpenMP directives that were translated, which the host compiler must not see.
    pub translated_openmp: Vec<TextRange>,
    /// Those of [`INTRINSICS`] that the user declares as something else, in the scope of some construct.
    pub hidden_intrinsics: BTreeSet<&'static str>,
    pub is_for_gfortran: bool,
    /// Syntax that the host compiler does not know, which becomes blanks.
    pub hidden: Vec<TextRange>,
    /// Statements to add before or after one of the user's.
    pub additions: Vec<(Action, Vec<String>, Vec<String>)>,
    /// The `do concurrent` loops whose `local` and `local_init` clauses are hidden.
    pub localities: Vec<Locality>,
    pub transfers: Vec<Transfer>,
    /// The arrays that gfortran would pass wrongly to the runtime's routines, each with its index in `procedures`.
    pub described_arguments: Vec<(usize, TextRange, Description)>,
    /// Present on the multicore target.
    pub multicore: Option<Multicore>,
    /// The user's own file will not do even if there are no edits, since it has spellings such as `!@acc`.
    pub is_respelt: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Multicore {
    /// The text of each of `Unit::source_loops`.
    pub loops: BTreeMap<LabelId, LoopText>,
    /// The user asked for OpenMP. Otherwise their own `!$` lines must stay comments when accx turns it on.
    pub has_own_openmp: bool,
    /// Their `!$omp atomic` directives are in force, as they are in translated `target` regions.
    pub has_own_atomics: bool,
    pub is_for_flang: bool,
    /// The procedures in which the host compiler would refuse OpenMP's `atomic`.
    pub pure_procedures: Vec<TextRange>,
}

#[derive(Clone, Debug)]
pub struct LoopText {
    pub statement: TextRange,
    pub header: TextRange,
    pub name: Option<String>,
    pub label: Option<Label>,
    /// Of a counted loop, the statement that gives the index its first value.
    pub start: Option<String>,
    /// Of `do concurrent`, which OpenMP cannot take: each index with its bounds as `do` has them, and the mask.
    pub counters: Vec<(String, String)>,
    pub mask: Option<String>,
    /// The rank of each allocatable variable that it names.
    pub allocatables: BTreeMap<String, usize>,
}

/// A loop that the host runs with one copy of each local variable, which is restored afterwards.
#[derive(Clone, Debug)]
pub struct Locality {
    pub statement: TextRange,
    pub header: TextRange,
    pub local: Vec<String>,
    /// These are also restored at the start of each iteration.
    pub local_init: Vec<String>,
    /// The declaration of the indices, if the header gave their type.
    pub indices: Option<String>,
}

/// An assignment between two variables, at least one of them in device memory, that the runtime carries out.
#[derive(Clone, Debug)]
pub struct Transfer {
    pub procedure: usize,
    pub target: TextRange,
    pub source: TextRange,
    /// For each side that is in host memory and that gfortran would pass wrongly, its text and its description.
    pub descriptions: [Option<(String, Description)>; 2],
}

/// A call that gives the runtime a sound description of an array: `function(array subscripts more)`.
#[derive(Clone, Debug, Default)]
pub struct Description {
    pub function: &'static str,
    /// What makes a section of a whole array, if it needs that.
    pub subscripts: String,
    /// Further arguments, each after a comma.
    pub more: String,
}

impl Description {
    /// What follows the array's own text.
    pub fn ending(&self) -> String {
        format!("{}{})", self.subscripts, self.more)
    }

    pub fn call(&self, array: &str) -> String {
        format!("{}({array}{}", self.function, self.ending())
    }
}

/// Subscripts that select every element of an array, and yet make gfortran build a new descriptor.
pub fn every_element(rank: usize) -> String {
    format!("(::accx_one(){})", ", :".repeat(rank - 1))
}

impl std::ops::Index<HostId> for HostText {
    type Output = HostInput;
    fn index(&self, id: HostId) -> &HostInput {
        &self.inputs[id.0 as usize]
    }
}

#[derive(Clone, Debug)]
pub struct HostProcedure {
    /// The opening statement, after which `use` statements go. Empty for a main program that has none.
    pub header: TextRange,
    /// The end of the last specification statement, or of the header: declarations go after it.
    pub specification_end: usize,
}

/// Where the code that launches a construct goes.
#[derive(Clone, Debug)]
pub struct ConstructSite {
    /// Indexes `procedures`; a construct in a [`Helper`] has none.
    pub procedure: Option<usize>,
    pub placement: Placement,
}

/// How the launch is placed relative to the user's statements.
#[derive(Clone, Debug)]
pub enum Placement {
    /// An executable directive.
    Standalone(TextRange),
    /// A compute or data construct.
    Around(ConstructText),
    /// A `declare` in a procedure: a data construct that opens at `entry`, an offset after the specification part
    /// and the procedure's declarations, and closes before each `return` and at `end` (`contains`, if there is one).
    Procedure { entry: usize, returns: Vec<Action>, end: Closing },
    /// Before a `deallocate` of a variable that a `declare` directive names.
    Before(Action),
    /// After an `allocate` of such a variable.
    After(Action),
    /// The same in CUDA Fortran, where the copy must also go when the storage is freed with no statement to follow, as
    /// a component's is. The input passes the variable.
    Owning(Action, HostId),
    /// After a statement that may allocate or move such a variable, which the input passes. The copy of its old
    /// storage is deleted, and the construct runs if its new storage has no copy.
    Following(Action, HostId),
    /// A call that is carried out as a directive. The compiler still checks it, but it never runs.
    Instead(Action),
    /// A [`Helper`] launches the construct.
    InHelper,
}

/// The text that a compute, `data` or `host_data` construct covers.
#[derive(Clone, Debug)]
pub struct ConstructText {
    pub directive: TextRange,
    /// Where it ends: after its `end` directive, or after the last token of its loop.
    pub end: usize,
    /// Set if the construct's loop shares its terminal statement with loops outside the construct (`do 10 j`,
    /// directive, `do 10 i`). It holds the label and those loops' `do` statements, outermost first. They get a terminal
    /// statement of their own, after `end`.
    pub shared_terminal: Option<(Label, Vec<TextRange>)>,
    /// The statements that branch out of a data construct.
    pub exits: Vec<Action>,
}

/// A statement that code is added to.
#[derive(Clone, Debug)]
pub struct Action {
    /// The whole statement, with its label and its `if (...)`.
    pub statement: TextRange,
    pub label: Option<Label>,
    /// In a logical `if`, where the action statement starts.
    pub after_condition: Option<usize>,
}

impl From<Closing> for Action {
    fn from(end: Closing) -> Action {
        Action { statement: end.at, label: end.label, after_condition: None }
    }
}

/// A value or an object that host code passes to a launcher.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum HostInput {
    /// An integer expression of any kind.
    Integer(String),
    /// A logical expression of any kind, passed as 0 or 1.
    Logical(String),
    /// A value known here, which needs no Fortran text.
    Constant(i64),
    Object(Object),
    /// An integer that describes an object, or 0 if a guard fails.
    Inquiry(Inquiry, Object),
    /// What [`Inquiry::DynamicType`] gives for an object of the type with this name.
    TypeAddress(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Inquiry {
    /// The address of the table in which the host compiler describes the object's dynamic type.
    DynamicType,
    /// The address of a procedure, or of the target of a procedure pointer.
    Procedure,
    /// The length of a character variable.
    Length,
    /// The code of the character at this position, if the text is that long.
    Character(i64),
    /// The value of an integer or logical expression, which stands as the object's text.
    Value,
    /// The bits of a real expression of this size.
    Bits(u8),
}

/// An allocatable that a compute construct assigns whole. The host gives it the shape of the value first.
#[derive(Clone, Debug)]
pub struct Reallocation {
    pub target: Object,
    pub shape: ShapeSource,
}

#[derive(Clone, Debug)]
pub enum ShapeSource {
    /// The lower bounds are 1. A scalar has no extents.
    Extents(Vec<i64>),
    /// An array that has the shape. `gives_bounds` says that it has the lower bounds too.
    Array { text: String, gives_bounds: bool },
}

/// A variable, component or section. If a guard fails, it is passed as absent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Object {
    /// A designator.
    pub text: String,
    /// `None` for an assumed-rank dummy, or a name from a module that accx has no summary of.
    pub rank: Option<usize>,
    /// Outermost first; each may be tested only if those before it hold.
    pub guards: Vec<Guard>,
    /// Its lower bounds matter, and must be passed with `lbound(text, d)`. False for a section, and for an array
    /// whose type in the IR has them all.
    pub needs_lower_bounds: bool,
    /// A whole assumed-size array, whose last extent is unknown.
    pub is_assumed_size: bool,
    pub is_assumed_rank: bool,
    /// A `type(*)` dummy cannot take the object, because it is polymorphic or its type has bound or final procedures.
    /// Before version 12, gfortran passes a `c_ptr` to one wrongly too.
    pub needs_type_erasure: bool,
    /// An allocatable array or a section of one, and not a component or a substring of its elements.
    pub is_allocatable_array: bool,
    /// A whole array that gfortran must be given as a section. Before version 12, a `bind(c)` call rewrites its
    /// argument's descriptor: an associate name loses its lower bounds, and a pointer's strides are rounded to whole
    /// elements. Under `select type`, the descriptor also has the size of the declared type. And a `class(*)`
    /// dummy may get the wrong elements of an array whose lower bounds are not 1.
    pub is_passed_as_section: bool,
    /// A character variable of deferred length, or a part of one.
    pub has_deferred_length: bool,
    /// Set if the host compiler's descriptor of the object cannot be relied on.
    pub selection: Option<Box<Selection>>,
}

/// An array such as `a(2:n)%x`, described by the section `a(2:n)` and the first element `a(2)%x`.
///
/// gfortran has the wrong offset for a section of a `character(:)` array, and for one of a pointer or an associate name
/// that stands for components, as after `p => a%x`. For a component of the elements of an allocatable or pointer array
/// it may give wrong strides, and version 12 adds the component's offset to the array's own address.
/// Before version 11, a `class(*)` dummy gets the wrong elements of a section such as `a(2:n, j)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Selection {
    /// It has the right extents and strides.
    pub section: Object,
    /// The whole array.
    pub array: String,
    /// The subscripts of the first element. `None` is the array's lower bound.
    pub first: Vec<Option<String>>,
    /// The components and the substring range that follow the subscripts.
    pub suffix: String,
}

/// A condition that must hold before host code may name an object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Guard {
    Present(String),
    Allocated(String),
    Associated(String),
    /// An array has an element at a subscript of one dimension, from 1. The last of an assumed size has no end.
    HasElement {
        array: String,
        dimension: usize,
        subscript: String,
        has_end: bool,
    },
}

/// A `host_data` construct, or `target data` with `use_device_ptr` or `use_device_addr`.
#[derive(Clone, Debug)]
pub struct HostData {
    pub procedure: usize,
    pub region: ConstructText,
    /// The directive's place in the user's file, for the runtime's errors.
    pub file: Vec<u8>,
    pub line: u32,
    /// A logical expression.
    pub condition: Option<String>,
    pub if_present: bool,
    pub variables: Vec<DeviceName>,
}

/// A variable or component that stands for its device copy inside `host_data`.
#[derive(Clone, Debug)]
pub struct DeviceName {
    pub object: Object,
    /// A type specifier that declares a pointer to it: `real(kind=8)`, `type(cell)`.
    pub ty: String,
    /// Where the body names it, each a whole name or component reference (`grid%u` of `grid%u(i)`).
    pub uses: Vec<TextRange>,
    /// Where the first subscript ends in each element that is passed as the start of an array.
    pub sequence_starts: Vec<usize>,
}

/// A generated `subroutine symbol() bind(c)`.
#[derive(Clone, Debug)]
pub struct Helper {
    pub symbol: String,
    /// The module that it must be a procedure of, to see private names. Otherwise it goes at the end of the file.
    pub module: Option<ModuleEnd>,
    /// `use` statements, then declarations.
    pub specification: Vec<String>,
    pub work: HelperWork,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ModuleEnd {
    /// Where the `end module` statement starts.
    pub at: usize,
    pub has_contains: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum HelperWork {
    /// Passes one input, for a `HostSource::Getter`.
    Pass(HostId),
    /// Passes a construct's inputs and calls its launcher, for `Unit::startup`.
    Launch(ConstructId),
    /// The procedure is never called; only its specification part matters.
    Nothing,
}
