//! Finds nested parallel loops that can share one iteration space, though no `collapse` says so, and collapses them.

use crate::analysis::alias::{Accesses, Aliases, Evidence};
use crate::ir::*;
use crate::passes::Context;
use crate::target;
use crate::target::columns::MAX_REPEATED_BYTES;

pub fn is_short(counted: &Loop) -> bool {
    counted.constant_trips().is_some_and(|trips| trips <= target::SHORT_TRIPS)
}

/// Whether each thread runs all of a loop's trips, and they may be too many to unroll.
pub fn is_long_sequential(counted: &Loop) -> bool {
    counted.schedule.is_none() && !is_short(counted)
}

/// Whether one thread runs all of a block by itself, once loops have been given their threads.
pub fn is_sequential(block: &[Stmt]) -> bool {
    !any_stmt(block, &|stmt| {
        matches!(stmt.kind, StmtKind::Collective(..))
            || stmt.as_loop().is_some_and(|it| it.schedule.is_some() || it.shares_terms())
    })
}

/// How many loops inside `outer` form a rectangular nest with it, once the statements between them have moved inwards.
pub fn depth(cx: &Context, outer: &Loop) -> usize {
    let effects = std::cell::LazyCell::new(|| cx.effects(&outer.body));
    let is_invariant = |bound: &Expr| !bound.mentions(outer.index) && cx.is_invariant(bound, &effects);
    let (mut counted, mut depth) = (outer, 0);
    while let Some((last, setup)) = counted.body.split_last()
        && let Some(inner) = last.as_loop().filter(|inner| inner.is_parallel())
        && inner.bounds().into_iter().all(is_invariant)
        && can_sink(cx, setup, inner)
    {
        (counted, depth) = (inner, depth + 1);
    }
    depth
}

/// Whether every iteration of `inner` can repeat, for itself, the statements that stand before that loop.
pub fn can_sink(cx: &Context, setup: &[Stmt], inner: &Loop) -> bool {
    if setup.is_empty() {
        return true;
    }
    let (before, inside) = (cx.effects(setup), cx.effects(&inner.body));
    let is_costly = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Loop(counted) => !is_short(counted) || counted.is_parallel() && counted.has_directive(),
        StmtKind::Declare(local, _) => {
            cx.unit.layout(&cx.unit[*local].ty).is_some_and(|it| it.size > MAX_REPEATED_BYTES)
        }
        kind => matches!(
            kind,
            StmtKind::Allocate(..) | StmtKind::While(_) | StmtKind::Call(_) | StmtKind::Atomic(_) | StmtKind::Label(_)
        ),
    };
    let is_own = |it: &VarId| before.declared.contains(it) && !matches!(cx.unit[*it].ty, Type::View(_));
    let is_repeatable = !any_stmt(setup, &is_costly)
        && !has_jumps(setup)
        && !before.is_impure
        && before.stored_through.is_empty()
        && before.assigned.iter().all(is_own)
        && before.rebound.is_subset(&before.declared);

    // A value that the set-up gives must reach every iteration unchanged, and none may outlast its iteration.
    let has_value = |local: &VarId| {
        before.assigned.contains(local)
            || setup.iter().any(|stmt| matches!(stmt.kind, StmtKind::Declare(own, Some(_)) if own == *local))
    };
    is_repeatable
        && !inside.assigned.iter().any(has_value)
        && before.declared.is_disjoint(&inside.atomic)
        && !before
            .declared
            .iter()
            .any(|&local| inner.reduces(local) || inner.bounds().iter().any(|it| it.mentions(local)))
        && !reads_what_loop_changes(cx, setup, inner)
}

fn reads_what_loop_changes(cx: &Context, setup: &[Stmt], inner: &Loop) -> bool {
    let mut operands = Vec::new();
    walk(setup, &mut |stmt| operands.extend(stmt.exprs()));
    if operands.is_empty() {
        return false;
    }
    let (mut aliases, accesses) = (Aliases::of(cx.unit, setup), Accesses::of(cx.analysis(), &inner.body));
    aliases.add(cx.unit, &inner.body);

    // Every iteration of the outer loop reads a scalar, so none can change it if they are independent.
    let is_changed = |node: &Expr| {
        let evidence = if node.as_variable().is_some() { Evidence::Visible } else { Evidence::Possible };
        node.place().is_some() && aliases.may_change(cx.unit, &accesses, node, evidence)
    };
    operands.into_iter().any(|operand| operand.any(&is_changed))
}

/// Moves all but the last statement of a block into the loop that ends it.
pub fn sink_setup(block: &mut Block) {
    let setup: Block = block.drain(..block.len() - 1).collect();
    block[0].as_loop_mut().expect("the block ends in a loop").body.splice(0..0, setup);
}

/// Makes one iteration space of a loop and the `depth` loops inside it, which [`depth`] has found to allow that.
pub fn collapse(counted: &mut Loop, depth: usize) {
    for position in 0..depth {
        sink_setup(&mut counted.nested_mut(position).body);
    }
    for position in counted.collapse_depth() + 1..=depth {
        guard_bounds(counted, position);
    }

    let mut reductions: Vec<Reduction> = Vec::new();
    for reduction in counted.nest(depth).into_iter().flat_map(Loop::reductions) {
        if !reductions.iter().any(|known| known.target.variable == reduction.target.variable) {
            reductions.push(reduction.clone());
        }
    }
    let request = counted.request.as_mut().expect("a parallel loop has a request");
    (request.collapse_depth, request.reductions) = (depth, reductions);
}

/// A collapsed nest evaluates all of its bounds first. One that could fault must still wait for the loops around it to
/// have trips.
fn guard_bounds(outer: &mut Loop, position: usize) {
    let reads_memory = |node: &Expr| matches!(&node.kind, ExprKind::Load(place) if !place.path.is_empty());
    let has_trips = |around: &Loop| around.trips().by_constant(BinaryOp::Greater, 0);
    let Some(is_reached) = Expr::all(outer.nest(position - 1).into_iter().map(has_trips)) else { return };
    let Loop { first, limit, step, .. } = outer.nested_mut(position);
    for bound in [first, limit, step].into_iter().filter(|bound| bound.may_trap() || bound.any(&reads_memory)) {
        *bound = Expr::select(is_reached.clone(), bound.clone(), Expr::int(1, bound.ty.clone()));
    }
}
