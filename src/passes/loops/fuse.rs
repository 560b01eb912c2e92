//! Fuses neighbouring nests of a `kernels` region that touch the same elements, so that those pass through memory once.
//!
//! One nest, the *leader*, keeps its loops, and the *follower*'s body moves into them. The nests must have the same
//! points, or the leader must run over all of an array that the follower subscripts. Whatever one writes and the other
//! touches must be the same element at the same point. Nests that share no data stay apart, since one kernel for
//! both can be slower than two.

use crate::analysis::affine::Linear;
use crate::analysis::alias::{Accesses, Aliases, Evidence};
use crate::analysis::effects::Effects;
use crate::analysis::loads::unconditional_loads;
use crate::ir::*;
use crate::passes::Context;

pub fn run(cx: &mut Context, region: &mut Compute) {
    if region.kind == ComputeKind::Kernels {
        let aliases = Aliases::of(cx.unit, &region.body);
        fuse_in(cx, &mut region.body, &aliases);
    }
}

fn fuse_in(cx: &mut Context, block: &mut Block, aliases: &Aliases) {
    let is_sequential = |stmt: &&mut Stmt| !stmt.as_loop().is_some_and(Loop::is_parallel);
    for inner in block.iter_mut().filter(is_sequential).flat_map(Stmt::blocks_mut) {
        fuse_in(cx, inner, aliases);
    }

    // A reduction's initial value may stand between the two nests.
    let sets_scalar = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Assign(target, _) => target.path.is_empty(),
        kind => matches!(kind, StmtKind::Declare(..)),
    };
    let mut position = 1;
    while position < block.len() {
        if let Some(earlier) = block[..position].iter().rposition(|stmt| !sets_scalar(stmt))
            && let Some(fused) = fused(cx, &block[earlier..=position], aliases)
        {
            cx.optimised(block[position].span, "this nest runs in the kernel of the one before it (fuse)");
            block[position] = fused;
            block.remove(earlier);
        } else {
            position += 1;
        }
    }
}

/// One nest for the first and last of these statements, to stand after those between them.
fn fused(cx: &Context, stmts: &[Stmt], aliases: &Aliases) -> Option<Stmt> {
    let [first_stmt, between @ .., second_stmt] = stmts else { return None };
    let (first, second) = (Nest::of(cx, first_stmt)?, Nest::of(cx, second_stmt)?);
    if first.loops.len() != second.loops.len()
        || !dependences(&first.effects, &cx.effects(between)).is_empty()
        || !first.has_invariant_bounds(cx, &second.effects)
        || !second.has_invariant_bounds(cx, &first.effects)
        || writes_under_second_name(cx, stmts, aliases)
    {
        return None;
    }

    let (unit, shared) = (&*cx.unit, dependences(&first.effects, &second.effects));
    let array = *shared.first()?;
    let second_leads = !first.spans(unit, array) && second.spans(unit, array);
    let (leader, follower) = if second_leads { (&second, &first) } else { (&first, &second) };
    let indices = follower.indices_at(unit, leader, array)?;
    if shared.iter().any(|&variable| follower.indices_at(unit, leader, variable).as_ref() != Some(&indices)) {
        return None;
    }

    let (span, mut body) = (first_stmt.span, follower.body.clone());
    for (counted, value) in follower.loops.iter().zip(&indices) {
        body.insert(0, StmtKind::Declare(counted.index, Some(value.clone().convert(&unit[counted.index].ty))).at(span));
    }
    let moved = match Expr::all(range_tests(leader, follower, &indices)?) {
        None => StmtKind::Block(body).at(span),
        // Every point of the follower lies in the array only if it always touches the array.
        Some(test) if leader.spans(unit, array) && follower.always_touches(array) => Stmt::when(test, body, span),
        Some(_) => return None,
    };

    let mut fused = leader.loops[0].clone();
    let body = &mut fused.nested_mut(leader.loops.len() - 1).body;
    body.insert(if second_leads { 0 } else { body.len() }, moved);
    for depth in 0..leader.loops.len() {
        fused.nested_mut(depth).request_mut(span).reductions.extend_from_slice(follower.loops[0].reductions());
    }
    Some(fused.at(span))
}

/// The variables that either piece of code writes and the other touches.
fn dependences(first: &Effects, second: &Effects) -> Vec<VarId> {
    let one_way =
        |a: &Effects, b: &Effects| Vec::from_iter(a.written().filter(|&it| !a.declared.contains(&it) && b.touches(it)));
    [one_way(first, second), one_way(second, first)].concat()
}

fn writes_under_second_name(cx: &Context, stmts: &[Stmt], aliases: &Aliases) -> bool {
    let accesses = Accesses::of(cx.analysis(), stmts);
    accesses.stores.iter().any(|store| {
        let mut others =
            accesses.all().filter(|other| other.object != store.object || other.object.variable().is_none());
        others.any(|other| aliases.may_overlap(cx.unit, store, other, Evidence::Possible))
    })
}

/// The tests that a point of the leader is also one of the follower's, leaving out those that always hold.
fn range_tests(leader: &Nest, follower: &Nest, indices: &[Expr]) -> Option<Vec<Expr>> {
    let mut tests = Vec::new();
    for (counted, value) in follower.loops.iter().zip(indices) {
        let partner = leader.loops.iter().find(|partner| value.mentions(partner.index))?;
        let shift = Linear::of(value).constant;
        for (op, bound, partners_bound) in [
            (BinaryOp::GreaterEqual, counted.first.clone(), partner.first.clone()),
            (BinaryOp::LessEqual, counted.last_index(), partner.last_index()),
        ] {
            if Linear::difference(&bound, &partners_bound).as_constant() != Some(shift) {
                tests.push(Expr::binary(op, value.clone(), bound.convert(&Type::I64)));
            }
        }
    }
    Some(tests)
}

fn is_same(a: &Expr, b: &Expr) -> bool {
    Linear::difference(a, b).as_constant() == Some(0)
}

/// Perfectly nested parallel loops with unit steps, around code without loops, calls or jumps.
struct Nest<'a> {
    loops: Vec<&'a Loop>,
    body: &'a Block,
    effects: Effects,
}

impl<'a> Nest<'a> {
    fn of(cx: &Context, stmt: &'a Stmt) -> Option<Nest<'a>> {
        let loops = stmt.as_loop()?.nest(usize::MAX);
        let (innermost, enclosing) = loops.split_last()?;
        let is_plain = |counted: &&Loop| {
            let is_free = counted.requested_levels().is_empty() && !counted.is_conditionally_parallel();
            counted.is_parallel() && is_free && counted.step.as_int() == Some(1)
        };
        let is_complex = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::While(_) | StmtKind::Call(_));
        let (body, is_perfect) = (&innermost.body, enclosing.iter().all(|outer| outer.body.len() == 1));
        if !loops.iter().all(is_plain) || !is_perfect || has_jumps(body) || any_stmt(body, &is_complex) {
            return None;
        }

        let nest = Nest { loops, body, effects: cx.stmt_effects(stmt) };
        let Effects { is_impure, escaped, .. } = &nest.effects;
        (!is_impure && escaped.is_empty() && nest.has_invariant_bounds(cx, &nest.effects)).then_some(nest)
    }

    fn has_invariant_bounds(&self, cx: &Context, effects: &Effects) -> bool {
        self.loops.iter().flat_map(|counted| counted.bounds()).all(|bound| cx.is_invariant(bound, effects))
    }

    /// The element of an array that the body names, if it names only one.
    fn only_element(&self, array: VarId) -> Option<&'a Place> {
        let mut all = Vec::new();
        walk(self.body, &mut |stmt| all.extend(stmt.places()));
        walk_exprs(self.body, &mut |expr| all.extend(expr.place().filter(|_| matches!(expr.kind, ExprKind::Load(_)))));
        all.retain(|place| place.variable == array);
        all.first().copied().filter(|first| !first.subscripts().is_empty() && all.iter().all(|other| other == first))
    }

    /// For each subscript of that element, the loop that it follows and the constant that it adds to that loop's index.
    /// `None` unless each point has an element of its own.
    fn offsets(&self, unit: &Unit, array: VarId) -> Option<Vec<(&'a Loop, i64)>> {
        let offset = |subscript: &Expr| {
            let from = |counted: &Loop| Linear::difference(subscript, &unit.load(counted.index)).as_constant();
            self.loops.iter().find_map(|&counted| Some((counted, from(counted)?)))
        };
        let offsets: Vec<_> = self.only_element(array)?.subscripts().into_iter().map(offset).collect::<Option<_>>()?;
        let is_used = |counted: &&Loop| offsets.iter().any(|(own, _)| own.index == counted.index);
        (offsets.len() == self.loops.len() && self.loops.iter().all(is_used)).then_some(offsets)
    }

    /// This nest's indices, as `I64`, at the point where it touches the leader's element of an array.
    fn indices_at(&self, unit: &Unit, leader: &Nest, array: VarId) -> Option<Vec<Expr>> {
        let pairs: Vec<_> = leader.offsets(unit, array)?.into_iter().zip(self.offsets(unit, array)?).collect();
        let index = |counted: &&Loop| {
            let ((partner, ahead), (_, behind)) = pairs.iter().find(|(_, (own, _))| own.index == counted.index)?;
            Some(unit.load(partner.index).convert(&Type::I64).plus(ahead.checked_sub(*behind)?))
        };
        self.loops.iter().map(index).collect()
    }

    /// Whether the nest has a point for every element of an array.
    fn spans(&self, unit: &Unit, array: VarId) -> bool {
        let (whole, Some(offsets)) = (unit.place(array), self.offsets(unit, array)) else { return false };
        let spans_dimension = |(dimension, &(counted, offset)): (usize, &(&Loop, i64))| {
            let start = Expr::sum(counted.first.clone(), Expr::int(offset, Type::I64));
            is_same(&start, &whole.shape(Measure::Lower, dimension))
                && is_same(&counted.trips(), &unit.extent(array, dimension))
        };
        offsets.len() == whole.ty.rank()
            && unit[array].has_reliable_size()
            && offsets.iter().enumerate().all(spans_dimension)
    }

    fn always_touches(&self, array: VarId) -> bool {
        let assigns = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Assign(target, _) if target.variable == array);
        let is_element = |load: &Expr| load.place().is_some_and(|place| place.variable == array);
        self.body.iter().any(assigns) || !unconditional_loads(self.body, &is_element).is_empty()
    }
}
