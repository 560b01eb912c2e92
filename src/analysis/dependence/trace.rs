//! Symbolic execution of one iteration, which lists its accesses to memory that iterations share.
//!
//! The tracer walks the body once, and into the routines that it calls. It tracks the values of private scalars,
//! pointers and views, so that after `k = 2 * i`, the subscript of `a(k + 1)` is `2*i + 1`. Where control flow merges,
//! it keeps only the values that agree. On entering a loop, or at a label, it drops those that the code may change.
//!
//! This file handles statements, and `values` handles expressions and places.

use std::collections::{BTreeMap, BTreeSet};

use super::location::Location;
use super::polynomial::{Polynomial, Symbol};
use super::privacy::Privacy;
use super::solver::{Solver, System};
use super::values::{Symbols, Value};
use crate::analysis::liveness;
use crate::ir::{
    Argument, Call, LabelId, Loop, Place, Routine, RoutineId, Stmt, StmtKind, Type, Unit, VarId, any_stmt,
};
use crate::source::Span;

/// Calls are followed until this many statements have been traced, and to this depth.
const STATEMENT_LIMIT: usize = 20_000;
const CALL_DEPTH_LIMIT: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
}

impl AccessKind {
    pub fn writes(self) -> bool {
        matches!(self, AccessKind::Write | AccessKind::AtomicWrite)
    }

    pub fn is_atomic(self) -> bool {
        matches!(self, AccessKind::AtomicRead | AccessKind::AtomicWrite)
    }
}

#[derive(Clone, Debug)]
pub struct TracedAccess {
    pub location: Location,
    pub ty: Type,
    pub kind: AccessKind,
    /// The statement of the loop that makes the access, or that calls the routine which does.
    pub span: Span,
    /// The positions in `Trace::scopes` of the scopes around the access, outermost first.
    pub scopes: Vec<usize>,
    /// The access as it is written. Only the trace of an array statement keeps this, and not inside calls.
    pub place: Option<Place>,
}

/// A part of the iteration that may run any number of times: the body of a loop, or a conditional branch.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// For the body of a counted loop or a `while` loop, the loop's label.
    pub label: Option<LabelId>,
    /// For a loop with a constant step, the number of the iteration, counted from 0.
    pub counter: Option<Symbol>,
    /// Each is 0 or more inside the scope. If there is a counter, they say exactly which iterations run.
    pub bounds: Vec<Polynomial>,
    /// For a loop: 0 or more exactly if the primed iteration comes after the unprimed one.
    pub order: Option<Polynomial>,
    /// A branch may skip the rest of the scope, or the loop's limit may change.
    pub has_jumps: bool,
    /// `Varying` symbols with this number or a higher one were created inside the scope, or after it.
    pub first_symbol: u32,
}

/// A reason why the iterations must run in order whatever they access, such as output or an early exit.
pub struct Obstacle {
    pub span: Span,
    pub reason: String,
}

#[derive(Default)]
pub struct Trace {
    /// In the order of the source.
    pub accesses: Vec<TracedAccess>,
    pub scopes: Vec<Scope>,
    pub symbols: Symbols,
    pub obstacle: Option<Obstacle>,
    /// A call was not followed, so accesses are missing and values that seem invariant may change.
    pub is_incomplete: bool,
    /// For each label, the number of accesses that come before it.
    pub labels: Vec<usize>,
}

impl Trace {
    /// Traces one iteration of a loop. `private` is as for [`check`](super::check).
    pub fn of(unit: &Unit, counted: &Loop, private: &BTreeSet<VarId>) -> Trace {
        Trace::with_changing(unit, counted, private, BTreeSet::new())
    }

    /// Like `of`, but no value that is loaded from an array in `changing` counts as invariant.
    pub fn with_changing(unit: &Unit, counted: &Loop, private: &BTreeSet<VarId>, changing: BTreeSet<VarId>) -> Trace {
        let private = private.iter().copied().chain([counted.index]).collect();
        let mut tracer = Tracer { changing, ..Tracer::new(unit, &counted.body, private) };
        tracer.iteration(counted);
        tracer.trace
    }

    /// Like `with_changing`, for a `do concurrent` loop. Equal values get the same symbol even if they vary, and a call
    /// that is not followed may write and then read all that it is given to change.
    pub fn of_concurrent(unit: &Unit, counted: &Loop, private: &BTreeSet<VarId>, changing: BTreeSet<VarId>) -> Trace {
        let private = private.iter().copied().chain([counted.index]).collect();
        let mut tracer = Tracer { changing, is_concurrent: true, ..Tracer::new(unit, &counted.body, private) };
        tracer.trace.symbols.numbers_varying_values = true;
        tracer.iteration(counted);
        tracer.trace
    }

    /// Traces a whole loop nest. Also returns its loop indices and the variables that it declares.
    pub fn of_array_statement(unit: &Unit, nest: &[Stmt]) -> (Trace, BTreeSet<VarId>) {
        let mut tracer = Tracer { keeps_places: true, ..Tracer::new(unit, nest, BTreeSet::new()) };
        tracer.block(nest, nest);
        (tracer.trace, tracer.privacy.private)
    }

    /// The scope of the loop that was traced. Conditions in its bounds open scopes before it.
    pub fn own_loop(&self) -> &Scope {
        self.scopes.iter().find(|scope| scope.label.is_some()).expect("a loop was traced")
    }

    /// The inequalities that hold inside `scopes`, together with all that is known of the symbols in them and in
    /// `about`.
    pub fn facts<'a>(&'a self, scopes: &[usize], about: impl Iterator<Item = &'a Polynomial>) -> Vec<Polynomial> {
        let mut facts: Vec<Polynomial> = scopes.iter().flat_map(|&scope| &self.scopes[scope].bounds).cloned().collect();
        let mut pending: Vec<Symbol> = about.flat_map(Polynomial::symbols).collect();
        pending.extend(facts.iter().flat_map(Polynomial::symbols));
        let mut seen = BTreeSet::new();
        while let Some(symbol) = pending.pop() {
            if seen.insert(symbol) {
                facts.extend_from_slice(self.symbols.facts(symbol));
                pending.extend(self.symbols.facts(symbol).iter().flat_map(Polynomial::symbols));
            }
        }
        facts
    }
}

pub struct Tracer<'a> {
    pub unit: &'a Unit,
    pub trace: Trace,
    solver: Solver,
    pub privacy: Privacy<'a>,
    pub changing: BTreeSet<VarId>,
    /// The current values of the iteration's private scalars, pointers and views.
    pub values: BTreeMap<VarId, Value>,
    /// The scopes around the current statement.
    open: Vec<usize>,
    /// The call stack.
    calls: Vec<RoutineId>,
    span: Span,
    /// The span of the current statement, even inside a call.
    pub innermost_span: Span,
    statements: usize,
    keeps_places: bool,
    /// The trace is that of [`Trace::of_concurrent`].
    pub is_concurrent: bool,
}

impl<'a> Tracer<'a> {
    fn new(unit: &'a Unit, body: &[Stmt], private: BTreeSet<VarId>) -> Tracer<'a> {
        Tracer {
            unit,
            trace: Trace::default(),
            solver: Solver::new(),
            privacy: Privacy::new(unit, body, private),
            changing: BTreeSet::new(),
            values: BTreeMap::new(),
            open: Vec::new(),
            calls: Vec::new(),
            span: body.first().map(|stmt| stmt.span).unwrap_or_default(),
            innermost_span: Span::default(),
            statements: 0,
            keeps_places: false,
            is_concurrent: false,
        }
    }

    fn iteration(&mut self, counted: &Loop) {
        let changes = |&variable: &VarId| counted.limit.mentions(variable) || counted.step.mentions(variable);
        if counted.reevaluates_bounds && self.privacy.assigned_in(&counted.body).iter().any(changes) {
            self.obstruct("the loop changes its own bounds".to_owned());
        }
        if let Some(exit) = liveness::exits(&counted.body, Some(counted.label)).first() {
            let reason = "an iteration may leave the loop".to_owned();
            self.trace.obstacle.get_or_insert(Obstacle { span: exit.span, reason });
        }
        self.enter_loop(counted);
        self.block(&counted.body, &counted.body);
    }

    /// Runs `access`, which may record one access, and notes that `place` is how that access is written.
    pub fn accessing<T>(&mut self, place: &Place, access: impl FnOnce(&mut Self) -> T) -> T {
        let position = self.trace.accesses.len();
        let result = access(self);
        if self.keeps_places && self.calls.is_empty() && position < self.trace.accesses.len() {
            self.trace.accesses[position].place = Some(place.clone());
        }
        result
    }

    pub fn record(&mut self, location: Location, ty: &Type, kind: AccessKind) {
        if !self.privacy.is_private(&location) {
            let scopes = self.open.clone();
            self.trace.accesses.push(TracedAccess {
                location,
                ty: ty.clone(),
                kind,
                span: self.span,
                scopes,
                place: None,
            });
        }
    }

    /// Whether `bound >= 0` is proved at the current statement, given the bounds in `assumed`.
    pub fn proves(&mut self, bound: &Polynomial, assumed: &[Polynomial]) -> bool {
        let mut bounds = self.trace.facts(&self.open, assumed.iter().chain([bound]));
        bounds.extend_from_slice(assumed);
        self.solver.implies(&System { equations: Vec::new(), bounds }, bound)
    }

    fn obstruct(&mut self, reason: String) {
        self.trace.obstacle.get_or_insert(Obstacle { span: self.span, reason });
    }

    fn open_scope(&mut self, scope: Scope) {
        self.open.push(self.trace.scopes.len());
        self.trace.scopes.push(scope);
    }

    /// Traces code that may be skipped or repeated, in a scope of its own.
    pub fn conditionally<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        self.open_scope(Scope { first_symbol: self.trace.symbols.varying_count(), ..Scope::default() });
        let result = run(self);
        self.open.pop();
        result
    }

    /// Drops the values of the variables that a block may change.
    fn forget(&mut self, block: &[Stmt]) {
        for variable in self.privacy.assigned_in(block) {
            self.values.remove(&variable);
        }
    }

    /// Opens the scope of a loop's body and sets its index.
    fn enter_loop(&mut self, counted: &Loop) {
        let first = self.number(&counted.first);
        let early = (!counted.reevaluates_bounds).then(|| (self.number(&counted.limit), self.number(&counted.step)));
        self.forget(&counted.body);
        self.assign(&self.unit.place(counted.index), None);
        let first_symbol = self.trace.symbols.varying_count();
        let (limit, step) = early.unwrap_or_else(|| (self.number(&counted.limit), self.number(&counted.step)));

        // With a constant step the index is `first + step * counter`. Otherwise it is a symbol of its own.
        let symbol = self.trace.symbols.fresh();
        let counter = step.as_constant().filter(|&step| step != 0).map(|_| symbol);
        let index = if counter.is_some() { &first + &(&step * &symbol.into()) } else { symbol.into() };
        let sign = counted.ascending.map(|up| if up { 1 } else { -1 }).or(step.as_constant().map(i128::signum));
        let mut bounds = Vec::from_iter(counter.map(Polynomial::from));
        let mut order = (&Polynomial::from(symbol.primed()) - &symbol.into()).plus(-1);
        if let Some(sign) = sign {
            bounds.push((&limit - &index).times(sign).plus(-i128::from(counted.excludes_limit)));
            if counter.is_none() && step.is_invariant() {
                bounds.extend([(&index - &first).times(sign), step.times(sign).plus(-1)]);
                order = (&(&index.primed() - &index) - &step).times(sign);
            }
        }

        // If the limit changes from one iteration to the next, the bounds do not say which iterations run.
        let drifts = limit.symbols().any(|symbol| matches!(symbol, Symbol::Varying(number) if number >= first_symbol));
        let has_jumps = drifts || has_jumps(&counted.body);
        self.open_scope(Scope {
            label: Some(counted.label),
            counter,
            bounds,
            order: Some(order),
            has_jumps,
            first_symbol,
        });
        let index = self.trace.symbols.limit_size(index);
        self.assign(&self.unit.place(counted.index), Some(Value::Number(index)));
    }

    fn assign(&mut self, place: &Place, value: Option<Value>) {
        let location = self.locate(place);
        self.accessing(place, |tracer| tracer.store(location, &place.ty, value, AccessKind::Write));
    }

    fn store(&mut self, location: Location, ty: &Type, value: Option<Value>, kind: AccessKind) {
        match (self.privacy.tracked(&location), value) {
            (Some(variable), Some(value)) => self.values.extend([(variable, value)]),
            (Some(variable), None) => _ = self.values.remove(&variable),
            (None, _) => self.record(location, ty, kind),
        }
    }

    /// `body` is the whole body of the loop or routine that the block lies in. A `goto` can come from anywhere in it.
    fn block(&mut self, block: &[Stmt], body: &[Stmt]) {
        for stmt in block {
            if self.calls.is_empty() {
                self.span = stmt.span;
            }
            self.innermost_span = stmt.span;
            self.statements += 1;
            self.statement(stmt, body);
        }
    }

    fn statement(&mut self, stmt: &Stmt, body: &[Stmt]) {
        match &stmt.kind {
            StmtKind::Declare(variable, value) => {
                let value = value.as_ref().map(|value| self.evaluate(value));
                self.store(Location::of(*variable), &self.unit[*variable].ty, value, AccessKind::Write);
            }
            StmtKind::Allocate(variable, _) => {
                self.evaluate_operands(stmt);
                self.values.insert(*variable, Value::Storage);
            }
            StmtKind::Bind(variable, base, axes) => {
                let view = self.view(*variable, base, axes);
                self.store(Location::of(*variable), &self.unit[*variable].ty, Some(view), AccessKind::Write);
            }
            StmtKind::Assign(target, value) => {
                let value = self.evaluate(value);
                self.assign(target, Some(value));
            }
            StmtKind::Call(call) => self.call(call),
            StmtKind::Atomic(atomic) => {
                let location = self.locate(&atomic.target);
                self.record(location.clone(), &atomic.target.ty, AccessKind::AtomicRead);
                if let Some(update) = &atomic.update {
                    self.evaluate(update);
                    self.store(location, &atomic.target.ty, None, AccessKind::AtomicWrite);
                }
                if let Some(capture) = &atomic.capture {
                    self.assign(capture, None);
                }
            }
            StmtKind::If(condition, then, otherwise) => {
                self.evaluate(condition);
                let before = self.values.clone();
                self.conditionally(|tracer| tracer.block(then, body));
                let after_then = std::mem::replace(&mut self.values, before);
                self.conditionally(|tracer| tracer.block(otherwise, body));
                self.values.retain(|variable, value| after_then.get(variable) == Some(value));
            }
            StmtKind::Loop(inner) => {
                self.enter_loop(inner);
                self.block(&inner.body, body);
                self.open.pop();
                self.forget(std::slice::from_ref(stmt));
            }
            StmtKind::While(repeated) if self.is_concurrent => {
                self.forget(std::slice::from_ref(stmt));
                let first_symbol = self.trace.symbols.varying_count();
                self.open_scope(Scope { label: Some(repeated.label), first_symbol, ..Scope::default() });
                self.branches(stmt, body);
                self.open.pop();
            }
            StmtKind::While(_) | StmtKind::Switch(_) => {
                self.forget(std::slice::from_ref(stmt));
                self.branches(stmt, body);
            }
            StmtKind::Block(inner) => self.block(inner, body),
            StmtKind::Label(_) => {
                self.trace.labels.push(self.trace.accesses.len());
                self.forget(body);
            }
            StmtKind::Break(_) | StmtKind::Continue(_) | StmtKind::Goto(_) | StmtKind::Return(_) => {
                self.evaluate_operands(stmt);
            }
            // A `stop` that prints no values ends the program in the same way, whichever iteration reaches it first.
            StmtKind::Stop(_, values) if values.is_empty() => {}
            StmtKind::Prefetch(_) => {}
            StmtKind::Print(..) | StmtKind::Stop(..) => self.obstruct("the loop prints".to_owned()),
            StmtKind::Collective(..) | StmtKind::Launch(_) | StmtKind::Host(_) => {
                self.obstruct("threads meet inside the loop".to_owned())
            }
        }
    }

    /// Traces the operands of a `while` loop or a `switch`, and then each of its blocks.
    fn branches(&mut self, stmt: &Stmt, body: &[Stmt]) {
        self.evaluate_operands(stmt);
        for part in stmt.blocks() {
            self.conditionally(|tracer| tracer.block(part, body));
            self.forget(std::slice::from_ref(stmt));
        }
    }

    fn evaluate_operands(&mut self, stmt: &Stmt) {
        for operand in stmt.exprs() {
            self.evaluate(operand);
        }
    }

    /// The body of a routine, or the reason why a call to it cannot be followed.
    fn body_of(&self, routine: RoutineId) -> Result<&'a [Stmt], String> {
        let Routine { name, body, .. } = &self.unit[routine];
        if self.calls.contains(&routine) {
            return Err(format!("the loop calls `{name}`, which is recursive"));
        }
        let body = body.as_ref().ok_or_else(|| format!("the loop calls `{name}`, whose body is in another file"))?;
        if self.statements > STATEMENT_LIMIT || self.calls.len() > CALL_DEPTH_LIMIT {
            return Err(format!("the loop makes too many calls to follow the one to `{name}`"));
        }
        Ok(body)
    }

    fn call(&mut self, call: &Call) {
        let body = match self.body_of(call.routine) {
            Ok(body) => body,
            Err(reason) => {
                self.trace.is_incomplete = true;
                self.obstruct(reason);
                if self.is_concurrent {
                    self.unknown_pure_call(call);
                } else {
                    call.arguments.iter().for_each(|argument| self.read_argument(argument));
                }
                return self.assign_result(call, None);
            }
        };

        let (mut values, mut referents) = (Vec::new(), Vec::new());
        for (&parameter, argument) in self.unit[call.routine].parameters.iter().zip(&call.arguments) {
            match argument {
                Argument::Value(value) => values.push((parameter, self.evaluate(value))),
                Argument::View(base, axes) => values.push((parameter, self.view(parameter, base, axes))),
                Argument::Reference(place) => referents.push((parameter, self.locate(place))),
            }
        }
        self.privacy.bind_references(referents, body);
        self.values.extend(values);

        self.calls.push(call.routine);
        // The result is tracked only if the routine runs straight through to a final `return`.
        let (work, returned) = match body.split_last() {
            Some((Stmt { kind: StmtKind::Return(value), .. }, work)) => (work, value.as_ref()),
            _ => (body, None),
        };
        let result = if has_jumps(work) {
            self.conditionally(|tracer| tracer.block(body, body));
            self.forget(body);
            None
        } else {
            self.block(work, body);
            returned.map(|value| self.evaluate(value))
        };
        self.calls.pop();
        self.assign_result(call, result);
    }

    /// Records what a pure routine may do to its arguments: read any, and first write those that are not `intent(in)`.
    fn unknown_pure_call(&mut self, call: &Call) {
        let routine = &self.unit[call.routine];
        for (&parameter, argument) in routine.parameters.iter().zip(&call.arguments) {
            let first_symbol = self.trace.symbols.varying_count();
            let Some((location, bounds)) = self.part_of_argument(parameter, argument) else { continue };
            let ty = &self.unit[parameter].ty;

            self.open_scope(Scope { bounds, first_symbol, ..Scope::default() });
            if !routine.inputs.contains(&parameter) {
                self.store(location.clone(), ty, None, AccessKind::Write);
            }
            self.record(location, ty, AccessKind::Read);
            self.open.pop();
        }
    }

    fn assign_result(&mut self, call: &Call, result: Option<Value>) {
        if let Some(place) = &call.result {
            self.assign(place, result);
        }
    }
}

fn has_jumps(block: &[Stmt]) -> bool {
    use StmtKind::*;
    any_stmt(block, &|stmt| matches!(stmt.kind, Break(_) | Continue(_) | Goto(_) | Return(_) | Stop(..)))
}
