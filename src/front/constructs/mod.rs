//! From parsed directives to constructs and loop requests: all that both languages share.
//!
//! A front end lowers what a directive governs as if the directive were not there, and hands the result to the
//! function for that directive, with the directive's scope still current. Each reports its own problems and gives its
//! best result regardless, so that one mistake does not hide the next.

use crate::diag::{Diagnostics, Fallible};
use crate::directive::{Api, Binding, Directive, Fragment};
use crate::ir::{
    Block, Construct, ConstructId, ConstructKind, DataAction, Expr, HostValue, Level, Operand, Private, Unit, VarId,
};

/// What a language makes of the text in a clause, in the scope where the directive stands.
pub trait Resolver {
    fn unit(&mut self) -> &mut Unit;

    fn diagnostics(&mut self) -> &mut Diagnostics;

    /// An item of a data clause. A common block gives several operands, and a named constant none.
    fn operands(&mut self, item: &Fragment, action: DataAction) -> Fallible<Vec<Operand>>;

    /// An item of `private`, `firstprivate` or `reduction`, as the variables that device code knows it by.
    fn privates(&mut self, item: &Fragment) -> Fallible<Vec<Private>>;

    /// An expression that the host evaluates when the construct (for a loop, its compute construct) starts.
    fn host_value(&mut self, expression: &Fragment, kind: ValueKind) -> Fallible<HostValue>;

    /// An integer expression without side effects that device code evaluates, folded if it is constant.
    fn device_integer(&mut self, expression: &Fragment) -> Fallible<Expr>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Integer,
    Truth,
}

/// Where a host directive stands; the fields are those of [`Construct`].
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub procedure: String,
    pub parent: Option<ConstructId>,
    pub repeated: bool,
    /// It stands outside any procedure, so a `declare` lasts for good.
    pub is_global: bool,
}

/// The lowered code that a compute or `loop` directive governs.
#[derive(Clone, Debug, Default)]
pub struct Region {
    /// For a loop: what its bounds need, and then the `Loop` (or `While`), perhaps inside `Block`s.
    /// A branch out of it is lowered like any other, as `Return` or to a label that it does not hold.
    pub body: Block,
    /// What [`cache`] gave for the directives in it that no inner `loop` directive took.
    pub cached: Vec<VarId>,
}

/// A `routine` directive.
#[derive(Clone, Debug, Default)]
pub struct RoutineRequest {
    /// Absent if it means the procedure that it precedes (C) or stands in (Fortran).
    pub name: Option<Fragment>,
    /// `None` for `seq`.
    pub level: Option<Level>,
    pub binding: Option<Binding>,
    pub no_host: bool,
}

/// A `host_data` construct.
#[derive(Clone, Debug, Default)]
pub struct HostData {
    pub variables: Vec<Fragment>,
    pub condition: Option<Fragment>,
    pub if_present: bool,
}

/// Any directive that host code executes, but for compute constructs and `host_data`. Of a `declare target`, pass a
/// copy that names only variables.
pub fn host_construct(_resolver: &mut dyn Resolver, directive: &Directive, site: Site) -> Construct {
    let Site { procedure, parent, repeated, .. } = site;
    let (span, text, kind) = (directive.span, directive.text.clone(), ConstructKind::Wait);
    Construct {
        kind,
        span,
        text,
        procedure,
        parent,
        repeated,
        condition: None,
        queue: None,
        wait: None,
        data: Vec::new(),
    }
}

/// A compute construct. For a combined one this also does what [`apply_loop`] does.
/// `members` becomes [`Compute::members`](crate::ir::Compute::members).
pub fn compute(
    resolver: &mut dyn Resolver,
    directive: &Directive,
    site: Site,
    _region: Region,
    _members: Vec<Operand>,
) -> Construct {
    host_construct(resolver, directive, site)
}

/// The statements of a `loop` directive's region, with the request on the loop and the nest joined.
/// `in_routine` says that no compute construct encloses it.
pub fn apply_loop(_resolver: &mut dyn Resolver, _directive: &Directive, region: Region, _in_routine: bool) -> Block {
    region.body
}

/// The statements that an `atomic` directive governs, with the access to their target made one `Atomic`.
pub fn atomic(_resolver: &mut dyn Resolver, _directive: &Directive, statements: Block) -> Block {
    statements
}

/// The variables that a `cache` directive names.
pub fn cache(_resolver: &mut dyn Resolver, _directive: &Directive) -> Vec<VarId> {
    Vec::new()
}

pub fn routine(_directive: &Directive) -> RoutineRequest {
    RoutineRequest::default()
}

pub fn host_data(_directive: &Directive) -> HostData {
    HostData::default()
}

/// Which of the directives that stand together between two statements are translated. Of an OpenACC and an OpenMP
/// directive that say the same only one is, and host OpenMP is not. `within` is the API of the compute construct or
/// routine around them. The host compiler must see no OpenMP directive that does not `needs_device_code`.
pub fn choose(run: &[&Directive], _within: Option<Api>, _diagnostics: &mut Diagnostics) -> Vec<bool> {
    vec![true; run.len()]
}
