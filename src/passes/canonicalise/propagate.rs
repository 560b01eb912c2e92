//! Forward propagation: replaces a local by the value that it is known to hold, and then removes the unused locals.
//!
//! That covers copies of scalars and records, constants, pointers into arrays, and views of them, which are what inlining leaves.
//! Later passes then see each access as one to the array itself.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::dead_code;
use super::sections::{Section, dereference};
use crate::analysis::alias::{Accesses, Aliases, Evidence};
use crate::ir::*;
use crate::passes::Context;
use crate::passes::lower::outline::is_evaluable;
use crate::source::Span;

/// Removing a pointer can free the variable that it pointed to for another round.
const MAX_ROUNDS: usize = 4;
/// Keeps chains of named subscripts from growing without bound.
const MAX_NODES: usize = 64;

pub fn run(cx: &mut Context, _: &Compute, kernel: &mut Kernel) {
    let may_gain = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Declare(_, Some(value)) => value.ty.is_pointer() || is_simple(value) || value.as_variable().is_some(),
        StmtKind::Assign(target, value) => target.path.is_empty() && (value.ty.is_pointer() || is_simple(value)),
        kind => matches!(kind, StmtKind::Bind(..) | StmtKind::Allocate(..)),
    };
    if any_stmt(&kernel.body, &may_gain)
        && any_stmt(&kernel.body, &|stmt| stmt.as_loop().is_some_and(Loop::is_parallel))
    {
        tidy(cx, &mut kernel.body);
    }
}

/// Propagates only what leaves the code no harder to read.
pub fn tidy(cx: &mut Context, body: &mut Block) {
    propagate(cx, body, false, None);
}

/// Also writes out every named integer, so that subscripts and bounds are in terms of loop indices. That makes code
/// harder to read, so it is for a copy that a pass analyses or is about to rewrite.
pub fn expand(cx: &mut Context, body: &mut Block) {
    propagate(cx, body, true, None);
}

/// Also replaces the views that are sections only under conditions which a launcher can test. Gives those conditions.
pub fn assuming_shapes(cx: &mut Context, region: &Compute, body: &mut Block) -> Vec<Expr> {
    propagate(cx, body, false, Some(&region.resident))
}

fn propagate(cx: &mut Context, body: &mut Block, expands: bool, resident: Option<&Variables>) -> Vec<Expr> {
    let mut assumptions = Vec::new();
    for _ in 0..MAX_ROUNDS {
        let variables = Classes::of(cx, body);
        let (unit, facts) = (&mut *cx.unit, BTreeMap::new());
        let mut propagator = Propagator { unit, variables, expands, resident, assumptions, facts, has_folded: false };
        propagator.block(body);
        dead_code::remove(body);
        assumptions = propagator.assumptions;
        if !propagator.has_folded {
            break;
        }
    }
    assumptions
}

/// A constant integer, a variable, or an integer variable plus a constant: no longer to read than a name for it.
fn is_simple(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Int(_) => true,
        ExprKind::Load(place) | ExprKind::Shape(place, ..) => {
            place.path.is_empty() && !matches!(value.ty, Type::Record(_))
        }
        ExprKind::Convert(inner) => value.ty.is_integer() && inner.ty.is_integer() && is_simple(inner),
        ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract, left, right) => {
            right.as_int().is_some() && is_simple(left)
        }
        _ => false,
    }
}

/// A record whose copy shares nothing with it but what its pointers lead to.
fn is_plain_record(unit: &Unit, ty: &Type) -> bool {
    matches!(ty, Type::Record(_)) && unit.owning_record(ty).is_none()
}

/// The test by which a call decides whether to copy a section into a temporary: that each stride has a certain value.
fn is_contiguity_test(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Binary(BinaryOp::And, left, right) => is_contiguity_test(left) && is_contiguity_test(right),
        ExprKind::Binary(BinaryOp::Equal, stride, _) => matches!(stride.kind, ExprKind::Shape(_, Measure::Stride, _)),
        _ => false,
    }
}

/// What a block may do to its variables.
struct Classes {
    declared: Variables,
    /// Their value may change other than by a statement of the block that names them.
    volatile: Variables,
    /// More than one statement sets them.
    redefined: Variables,
}

impl Classes {
    fn of(cx: &Context, body: &Block) -> Classes {
        let (unit, effects) = (&*cx.unit, cx.effects(body));
        let (mut defined, mut redefined, mut volatile) = (Variables::new(), Variables::new(), Variables::new());
        walk_exprs(body, &mut |expr| match &expr.kind {
            ExprKind::Address(place) if !unit[place.variable].ty.is_array() && unit.indirections(place) == 0 => {
                volatile.insert(place.variable);
            }
            _ => {}
        });
        walk(body, &mut |stmt| match &stmt.kind {
            StmtKind::Declare(_, None) => {}
            StmtKind::Loop(counted) => redefined.extend(counted.reduced_variables().chain([counted.index])),
            _ => match stmt.defined() {
                Some(variable) => redefined.extend(defined.replace(variable)),
                None if matches!(stmt.kind, StmtKind::Assign(..)) && unit.indirections(stmt.places()[0]) > 0 => {}
                None => {
                    let changed = stmt.places().into_iter().filter(|place| unit.indirections(place) == 0);
                    volatile.extend(changed.map(|place| place.variable).filter(|&it| !unit[it].ty.is_array()));
                }
            },
        });

        let (aliases, accesses) =
            (LazyCell::new(|| Aliases::of(unit, body)), LazyCell::new(|| Accesses::of(cx.analysis(), body)));
        for variable in effects.free().into_iter().filter(|&variable| !unit[variable].ty.is_array()) {
            let stores = std::iter::once_with(|| &accesses.stores).flatten();
            if effects.assigned.contains(&variable)
                || aliases.reach_indirectly(unit, stores, variable, Evidence::Possible)
            {
                volatile.insert(variable);
            }
        }
        Classes { declared: effects.declared, volatile, redefined }
    }
}

/// What a local is known to hold, for as long as none of `operands` changes.
struct Fact {
    known: Known,
    operands: Variables,
}

enum Known {
    Value(Expr),
    /// A view that `Bind` has set.
    View(Vec<Axis>, Option<Section>),
    /// The lower bounds and extents of a view that `Allocate` has introduced.
    Bounds(Vec<(Expr, Expr)>),
}

struct Propagator<'a> {
    unit: &'a mut Unit,
    variables: Classes,
    expands: bool,
    /// The region's resident scalars, if conditions on the others may be assumed.
    resident: Option<&'a Variables>,
    assumptions: Vec<Expr>,
    facts: BTreeMap<VarId, Rc<Fact>>,
    /// An access through a pointer or view has been replaced.
    has_folded: bool,
}

impl Propagator<'_> {
    fn block(&mut self, block: &mut Block) {
        let outer = self.facts.clone();
        let has_labels = block.iter().any(|stmt| matches!(stmt.kind, StmtKind::Label(_)));
        let changed = if has_labels { defined_in(block) } else { Variables::new() };
        for mut stmt in std::mem::take(block) {
            match stmt.kind {
                // Control may come from anywhere in the block.
                StmtKind::Label(_) => self.forget(&changed),
                _ => self.stmt(&mut stmt, block),
            }
            let is_never = |test: &Expr, then: &Block| {
                test.as_int() == Some(0) && !any_stmt(then, &|it| matches!(it.kind, StmtKind::Label(_)))
            };
            if !matches!(&stmt.kind, StmtKind::If(test, then, otherwise) if otherwise.is_empty() && is_never(test, then))
            {
                block.push(stmt);
            }
        }
        self.facts = outer;
    }

    fn stmt(&mut self, stmt: &mut Stmt, before: &mut Block) {
        let has_facts = !self.facts.is_empty() && !stmt.blocks().is_empty();
        let changed = if has_facts { defined_in(std::slice::from_ref(stmt)) } else { Variables::new() };
        if !matches!(stmt.kind, StmtKind::If(..)) {
            self.forget(&changed);
        }
        if !self.facts.is_empty() {
            stmt.exprs_mut().into_iter().for_each(|expr| expr.rewrite(&mut |node| self.expr(node)));
            stmt.places_mut().into_iter().for_each(|place| self.place(place, true));
        }
        stmt.blocks_mut().into_iter().for_each(|inner| self.block(inner));
        self.forget(&changed);

        if let Some(variable) = stmt.defined().or(stmt.introduced()) {
            let is_wanted = self.variables.declared.contains(&variable)
                && !self.variables.volatile.contains(&variable)
                && (self.expands || !self.variables.redefined.contains(&variable));
            let fact = if is_wanted { self.learn(stmt, before) } else { None };
            self.forget(&Variables::from([variable]));
            self.facts
                .extend(fact.filter(|fact| !fact.operands.contains(&variable)).map(|fact| (variable, Rc::new(fact))));
        }
    }

    fn forget(&mut self, changed: &Variables) {
        if !changed.is_empty() {
            self.facts.retain(|variable, fact| !changed.contains(variable) && fact.operands.is_disjoint(changed));
        }
    }

    fn learn(&mut self, stmt: &mut Stmt, before: &mut Block) -> Option<Fact> {
        let span = stmt.span;
        let known = match &mut stmt.kind {
            StmtKind::Declare(_, Some(value)) | StmtKind::Assign(_, value) => {
                if value.ty.is_pointer() {
                    self.save_subscripts(value, before, span);
                }
                if self.resident.is_some() && is_contiguity_test(value) && self.assume(std::slice::from_ref(value)) {
                    *value = Expr::truth(true);
                }
                let mut nodes = 0;
                value.walk(&mut |_| nodes += 1);
                let is_record = value.as_variable().is_some() && is_plain_record(self.unit, &value.ty);
                let is_wanted =
                    is_simple(value) || is_record || value.ty.is_pointer() || self.expands && value.ty.is_integer();
                Known::Value(Some(value.clone()).filter(|_| is_wanted && nodes <= MAX_NODES)?)
            }
            StmtKind::Bind(_, base, axes) => {
                self.save_subscripts(base, before, span);
                Known::View(axes.clone(), Section::of(self.unit, base, axes))
            }
            StmtKind::Allocate(_, bounds) => Known::Bounds(bounds.clone()),
            _ => return None,
        };

        let mut operands = Variables::new();
        stmt.exprs().into_iter().all(|expr| self.is_stable(expr, &mut operands)).then_some(())?;
        let known = match known {
            Known::View(axes, section) => Known::View(axes, section.filter(|it| self.assume(&it.conditions))),
            other => other,
        };
        Some(Fact { known, operands })
    }

    /// Moves into new locals those subscripts and offsets of an address that read memory.
    fn save_subscripts(&mut self, address: &mut Expr, before: &mut Block, span: Span) {
        let subscripts: Vec<&mut Expr> = match &mut address.kind {
            ExprKind::Address(place) => place.subscripts_mut().into_iter().collect(),
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract, pointer, offset) => {
                self.save_subscripts(pointer, before, span);
                vec![offset]
            }
            _ => return,
        };
        for subscript in subscripts {
            if !self.is_stable(subscript, &mut Variables::new()) {
                let local = self.unit.add_local("at", subscript.ty.clone(), span);
                before
                    .push(StmtKind::Declare(local, Some(std::mem::replace(subscript, self.unit.load(local)))).at(span));
                self.variables.declared.insert(local);
            }
        }
    }

    /// Whether an expression keeps its value until one of its operands is set. Collects those operands.
    fn is_stable(&self, expr: &Expr, operands: &mut Variables) -> bool {
        let mut is_stable = true;
        expr.walk(&mut |node| match &node.kind {
            ExprKind::Address(place)
                if self.unit.indirections(place) == 0 && !matches!(self.unit[place.variable].ty, Type::View(_)) => {}
            ExprKind::Address(place) | ExprKind::Load(place) | ExprKind::Shape(place, ..) | ExprKind::Exists(place) => {
                let is_address = matches!(node.kind, ExprKind::Address(_)) && self.unit.is_in_own_data(place);
                is_stable &=
                    (is_address || place.path.is_empty()) && !self.variables.volatile.contains(&place.variable);
                operands.insert(place.variable);
            }
            ExprKind::Text(_) | ExprKind::Aggregate(_) => is_stable = false,
            _ => {}
        });
        is_stable
    }

    /// Adds conditions to the assumptions, if the launcher can test them all.
    fn assume(&mut self, conditions: &[Expr]) -> bool {
        let Some(resident) = self.resident else { return conditions.is_empty() };
        let is_known = |variable: VarId| !self.variables.declared.contains(&variable) && !resident.contains(&variable);
        let is_testable =
            conditions.iter().all(|condition| is_evaluable(self.unit, condition, &is_known) && !condition.may_trap());
        for condition in conditions {
            if is_testable && !self.assumptions.contains(condition) {
                self.assumptions.push(condition.clone());
            }
        }
        is_testable
    }

    /// The node's operands have been rewritten already.
    fn expr(&mut self, node: &mut Expr) {
        let fact = node.place().and_then(Place::whole).and_then(|variable| self.facts.get(&variable));
        let measured = |measure: Measure, lower: &Expr, extent: &Expr| match measure {
            Measure::Lower => lower.clone(),
            _ => extent.clone().at_least_zero(),
        };
        *node = match (&mut node.kind, fact.map(|fact| &fact.known)) {
            (ExprKind::Load(_), Some(Known::Value(value))) => value.clone(),
            (&mut ExprKind::Shape(_, Measure::Stride, dimension), Some(Known::View(axes, _))) => {
                axes[dimension].stride.clone()
            }
            (&mut ExprKind::Shape(_, measure, at), Some(Known::View(axes, _))) => {
                measured(measure, &axes[at].lower, &axes[at].extent)
            }
            (
                &mut ExprKind::Shape(_, measure @ (Measure::Lower | Measure::Extent), at),
                Some(Known::Bounds(bounds)),
            ) => measured(measure, &bounds[at].0, &bounds[at].1),
            (
                ExprKind::Load(place) | ExprKind::Address(place) | ExprKind::Shape(place, ..) | ExprKind::Exists(place),
                _,
            ) => {
                return self.place(place, false);
            }
            _ => return node.fold(),
        };
    }

    fn place(&mut self, place: &mut Place, is_target: bool) {
        let Some(fact) = self.facts.get(&place.variable) else { return };
        let element = match (&fact.known, place.path.first()) {
            (Known::Value(pointer), Some(Projection::Deref(offset))) => dereference(self.unit, pointer, offset.clone()),
            (Known::Value(record), Some(first @ Projection::Field(_))) if matches!(record.ty, Type::Record(_)) => {
                record.place().map(|source| Place { path: vec![first.clone()], ..source.clone() })
            }
            (Known::View(axes, Some(section)), Some(Projection::Index(subscripts))) => {
                Some(section.element(axes, subscripts))
            }
            _ => None,
        };
        // A routine may have a store that it never makes when it is passed a constant.
        let is_allowed = |element: &Place| !is_target || !self.unit[element.variable].is_constant();
        if let Some(Place { variable, path, .. }) = element.filter(is_allowed) {
            place.variable = variable;
            place.path.splice(..1, path);
            self.has_folded = true;
        }
    }
}

/// The variables to which a block gives a whole new value.
fn defined_in(block: &[Stmt]) -> Variables {
    let mut all = Variables::new();
    walk(block, &mut |stmt| {
        all.extend(stmt.defined().or(stmt.introduced()).or(stmt.as_loop().map(|counted| counted.index)))
    });
    all
}
