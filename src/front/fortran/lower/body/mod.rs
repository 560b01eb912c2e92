//! Lowers device code: the body of one compute region or one routine, with the procedures that are inlined into it.

pub mod expressions;
pub mod procedures;
pub mod region;
pub mod statements;
pub mod storage;
pub mod value;

use self::statements::stmt::Flow;
use super::operands::HostOperands;
use crate::front::common::postponed;
use crate::front::fortran::lower::prelude::*;

pub struct BodyLowerer<'b, 'a> {
    operands: HostOperands<'b, 'a>,
    /// The block being filled, and the span that new statements get.
    out: Block,
    span: Span,
    flow: Flow,
    /// Whether the enclosing directive is OpenACC's or OpenMP's.
    api: Option<Api>,
    locals: Locals,
    region: RegionState,
    /// The designator being lowered outlives its statement, so its subscripts are evaluated now.
    pins_subscripts: bool,
    /// The module whose own translation also lowered this routine, and so made getters for its private variables.
    exported_by: Option<ScopeId>,
    /// The errors in a routine that have not been reported yet.
    postponed: Vec<Diagnostic>,
}

/// The names that belong to device code, and not to the host.
#[derive(Default)]
struct Locals {
    /// The value of each that is in use: a local variable, a dummy, an associate name or an index.
    values: HashMap<SymbolId, Value>,
    /// The open scopes whose variables are local, each with the declarations of the variables used so far.
    scopes: Vec<(ScopeId, Block)>,
    /// The parameter behind each array dummy, which is given its bounds when it is first used.
    parameters: HashMap<SymbolId, VarId>,
    /// The actual arguments for the polymorphic dummies of the procedures being inlined, each with its type's tag.
    class_dummies: Vec<(Place, Expr)>,
    /// The objects whose allocatable components device code may allocate, and those for which it does.
    owned: HashSet<VarId>,
    on_heap: HashSet<VarId>,
    /// Whether each local allocatable that has been looked at needs the heap.
    heap_arrays: HashMap<SymbolId, bool>,
    /// The pointers that are local or private.
    pointers: HashSet<VarId>,
    /// The pointer dummies of inlined procedures that stand for a caller's own pointer.
    callers_pointers: HashSet<SymbolId>,
    /// The characters of each variable whose length is not constant.
    texts: HashMap<SymbolId, Array>,
    /// Whether each optional `character(*)` dummy of an inlined procedure is present.
    text_presence: HashMap<SymbolId, Expr>,
    /// The lower bounds and extents that each Cray pointee had on entry to its procedure.
    pointee_shapes: HashMap<SymbolId, Vec<(Expr, Expr)>>,
}

/// What the directives around and inside the body need.
#[derive(Default)]
struct RegionState {
    /// `None` in a routine.
    kind: Option<ir::ComputeKind>,
    /// The enclosing data constructs, outermost first.
    data_constructs: Vec<ConstructId>,
    /// The variables that hold values which the host evaluates for the region.
    hoisted: Vec<VarId>,
    /// On the multicore target, the outer variables that inlined procedures have named so far.
    named_by_callees: Vec<SymbolId>,
    /// The scalars in the subscripts that the host evaluates to pass a component.
    selectors: BTreeSet<VarId>,
    /// This is a `parallel loop` construct, and nothing in it has been assigned so far.
    is_at_head_of_nest: bool,
    /// The region is one `do concurrent` loop, and no clause says how to share it.
    is_concurrent: bool,
    /// The statement is under `atomic`.
    is_atomic: bool,
    /// The scope, text and value of its target, while its right side is lowered. That must name the same element,
    /// even if the subscripts take statements to compute, as in `count(minloc(distance, 1))`.
    atomic_target: Option<(ScopeId, String, Value)>,
    /// The variables that `cache` directives name, for the innermost `loop` directive.
    cached: Vec<VarId>,
    /// The variables in `private`, `firstprivate` and `reduction` clauses.
    privatised: HashSet<VarId>,
    /// For each section of an assumed-size array in such a clause, the array up to the end of that section.
    bounded: HashMap<Span, VarId>,
}

layer!(BodyLowerer<'b, 'a>, operands: HostOperands<'b, 'a>);

impl<'b, 'a> BodyLowerer<'b, 'a> {
    /// Starts an empty body in the current scope.
    pub fn new(builder: &'b mut UnitBuilder<'a>, in_routine: bool) -> BodyLowerer<'b, 'a> {
        BodyLowerer {
            operands: HostOperands::new(builder, in_routine),
            out: Block::new(),
            span: Span::default(),
            flow: Flow::default(),
            api: None,
            locals: Locals::default(),
            region: RegionState::default(),
            pins_subscripts: false,
            exported_by: None,
            postponed: Vec::new(),
        }
    }

    fn emit(&mut self, kind: StmtKind) {
        self.region.is_at_head_of_nest &= !matches!(kind, StmtKind::Assign(..) | StmtKind::Call(_));
        self.out.push(kind.at(self.span));
    }

    /// Returns the statements that `work` emits, and does not add them to the current block.
    fn capture<T>(&mut self, work: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<(Block, T)> {
        let outer = std::mem::take(&mut self.out);
        let result = work(self);
        let block = std::mem::replace(&mut self.out, outer);
        Ok((block, result?))
    }

    fn block(&mut self, work: impl FnOnce(&mut Self) -> Fallible<()>) -> Fallible<Block> {
        Ok(self.capture(work)?.0)
    }

    /// Does `first`, or `second` if device code does not support that. If both fail, the error is that of `first`.
    fn or_else<T>(
        &mut self,
        first: impl FnOnce(&mut Self) -> Fallible<T>,
        second: impl FnOnce(&mut Self) -> Fallible<T>,
    ) -> Fallible<T> {
        let start = self.out.len();
        match first(self) {
            Err(problem) if *problem.code == codes::UNSUPPORTED => {
                self.out.truncate(start);
                second(self).map_err(|_| problem)
            }
            outcome => outcome,
        }
    }

    /// Returns the value of `result`, or records its error. In a routine the error may wait, and a `stop` stands for it.
    fn recover<T>(&mut self, result: Fallible<T>) -> Option<T> {
        match result {
            Err(problem) if self.in_routine && postponed::can_wait(&problem) => {
                self.out.push(postponed::stand_in(&problem));
                self.postponed.push(problem);
                None
            }
            result => self.diagnostics.take(result),
        }
    }

    fn failure_count(&self) -> usize {
        self.diagnostics.error_count() + self.postponed.len()
    }

    /// Emits `work` under a condition.
    fn when(&mut self, condition: Expr, work: impl FnOnce(&mut Self) -> Fallible<()>) -> Fallible<()> {
        if condition.as_int() == Some(1) {
            return work(self);
        }
        let then = self.block(work)?;
        self.emit(StmtKind::If(condition, then, Vec::new()));
        Ok(())
    }

    /// Emits an assignment to the variable that `target` reads, with no conversion and no checks.
    fn write_to(&mut self, target: &Expr, value: Expr) -> Fallible<()> {
        self.emit(StmtKind::Assign(self.place_of(target)?, value));
        Ok(())
    }

    /// All of a variable, as the item of a `private` or `reduction` clause.
    fn private_copy(&self, variable: VarId) -> Private {
        Private { variable, section: None, span: self.span }
    }

    /// Declares a new local in the current block.
    fn local(&mut self, name: &str, ty: Type, initial: Option<Expr>) -> Place {
        let variable = self.add_local(name, ty);
        self.emit(StmtKind::Declare(variable, initial));
        self.unit.place(variable)
    }

    /// Evaluates a value now, so that later statements cannot change it and repeating it costs nothing.
    fn hold(&mut self, name: &str, value: Expr) -> Expr {
        if is_literal(&value) { value } else { self.local(name, value.ty.clone(), Some(value)).load() }
    }

    /// A value that costs nothing to repeat: a variable or a literal as it is, and anything else evaluated now.
    fn reusable(&mut self, name: &str, value: Expr) -> Expr {
        if value.as_variable().is_some() { value } else { self.hold(name, value) }
    }

    /// Does `work` in a new scope in which each name stands for a value.
    fn with_names<T>(&mut self, names: Vec<(&str, Value)>, work: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        let (scope, symbols) = self.bind_names(names.iter().map(|(name, value)| (*name, value.info())).collect());
        self.locals.values.extend(symbols.into_iter().zip(names.into_iter().map(|(_, value)| value)));
        self.within(scope, self.at, work)
    }

    /// Makes a local variable that a later statement will introduce.
    fn add_local(&mut self, name: impl Into<String>, ty: Type) -> VarId {
        self.operands.unit.add_local(name, ty, self.span)
    }

    /// Whether the variables of a scope are local to device code.
    fn is_local_scope(&self, scope: ScopeId) -> bool {
        self.locals.scopes.iter().any(|&(open, _)| open == scope)
    }
}

impl<'a> Evaluator<'a> for BodyLowerer<'_, 'a> {
    type Value = Value;

    fn sema(&mut self) -> &mut Sema<'a> {
        self
    }

    fn data_argument(&mut self, expr: &ast::Expr) -> Fallible<Actual<Value>> {
        let actual = self.or_else(
            |this| this.reference(expr).map(|value| this.actual(value, false)),
            |this| {
                let characters = Some(Value::Array(this.varying_text(expr)?));
                Ok(Actual { characters, ..Actual::positional(zero(&this.text_type(0)).into()) })
            },
        )?;
        Ok(Actual { presence: self.text_presence(expr, actual.characters.is_some())?, ..actual })
    }

    fn converted_elements(&mut self, value: Value, destination: &Type) -> Fallible<Vec<Expr>> {
        let is_unsized = |array: &Array, rank| array.constant_size().is_none() && array.rank() == rank;
        let elements = match (value, destination) {
            // An array whose shape is known only at run time must have that of its destination.
            (Value::Array(array), Type::Array(_, all)) if is_unsized(&array, all.len()) => {
                self.elements(&Array { extents: all.iter().map(|d| int(d.extent)).collect(), ..array })?
            }
            (Value::Array(array), _) => self.elements(&array)?,
            (Value::Scalar(scalar), _) => vec![self.fold_load(scalar)],
        };
        elements.into_iter().map(|value| self.assignable(value, element_of(destination))).collect()
    }
}
