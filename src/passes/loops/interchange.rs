//! Moves a sequential loop inside the independent loops that it holds. One thread then runs all its trips, and no
//! launch or barrier stands between them:
//!
//! ```text
//! do k; do i; b(i, k) = b(i, k - 1) + ...      do i; do k; b(i, k) = b(i, k - 1) + ...
//! ```

use super::nest::is_short;
use crate::analysis::alias::{Accesses, Aliases, Evidence};
use crate::analysis::dependence::{self, Verdict};
use crate::analysis::liveness;
use crate::ir::*;
use crate::options::Optimisation;
use crate::passes::Context;
use crate::source::Span;

/// An interchanged nest, and what must hold for it to do the same work.
pub struct Swapped {
    pub nest: Loop,
    /// Variables from outside that it sets, and whose final values may differ.
    pub scalars: Variables,
    pub must_be_disjoint: Vec<(VarId, VarId)>,
}

/// Interchanges the loops of a kernel's variant, which is started only if its arrays do not overlap.
pub fn in_variant(cx: &Context, body: &mut Block) {
    let is_tested = |variable: VarId| cx.unit[variable].is_host() && !cx.unit[variable].ty.is_scalar();
    let aliases = Aliases::of(cx.unit, body);
    walk_mut(body, &mut |stmt| {
        let span = stmt.span;
        if let Some(outer) = stmt.as_loop_mut().filter(|outer| !outer.is_parallel())
            && let Some(swapped) = swap(cx, &aliases, outer, span, Loop::is_parallel)
            && swapped.scalars.is_empty()
            && swapped.must_be_disjoint.iter().all(|&(a, b)| is_tested(a) && is_tested(b))
        {
            *outer = swapped.nest;
        }
    });
}

/// The nest with `outer` moved innermost, if that is worth doing and the other loops are then independent.
pub fn swap(
    cx: &Context,
    aliases: &Aliases,
    outer: &Loop,
    span: Span,
    may_be_parallel: impl Fn(&Loop) -> bool,
) -> Option<Swapped> {
    let sunk = with_test_inside(cx, aliases, outer);
    let outer = sunk.as_ref().unwrap_or(outer);
    let [only] = outer.body.as_slice() else { return None };
    let inner = only.as_loop().filter(|inner| may_be_parallel(inner))?;
    let is_wanted = (inner.has_directive() || !is_short(inner) && !is_short(outer))
        && outer.requested_levels().is_empty()
        && outer.collapse_depth() == 0;
    if !is_wanted || !cx.options.runs(Optimisation::Interchange) {
        return None;
    }

    let (unit, members) = (&*cx.unit, outer.nest(1 + inner.collapse_depth()));
    let (innermost, enclosing) = members.split_last()?;
    let (effects, accesses) = (cx.effects(&outer.body), Accesses::of(cx.analysis(), &outer.body));
    let is_fixed = |bound: &Expr| {
        cx.is_invariant(bound, &effects)
            && !aliases.may_change(unit, &accesses, bound, Evidence::Possible)
            && members.iter().all(|member| !bound.mentions(member.index))
    };
    let is_rectangular = members.iter().all(|it| it.reductions().is_empty() && it.bounds().into_iter().all(is_fixed))
        && enclosing.iter().all(|member| member.body.len() == 1);
    if !is_rectangular || has_jumps(&innermost.body) || effects.is_impure || !effects.atomic.is_empty() {
        return None;
    }

    // No scalar may carry a value from trip to trip, and a private array is best left to one thread.
    let (scalars, arrays): (Variables, Variables) = effects
        .written()
        .filter(|variable| !effects.declared.contains(variable))
        .chain((!outer.declares_index).then_some(outer.index))
        .partition(|&variable| unit[variable].ty.is_scalar() && !effects.stored_through.contains(&variable));
    let exposed = liveness::use_def(cx.analysis(), &innermost.body).exposed;
    let is_carried = |scalar: VarId| exposed.contains(&scalar) && members.iter().all(|member| member.index != scalar);
    let is_aliased = |scalar: VarId| aliases.reach_indirectly(unit, accesses.all(), scalar, Evidence::Possible);
    if scalars.iter().any(|&it| is_carried(it) || is_aliased(it)) || arrays.iter().any(|&it| !unit[it].is_host()) {
        return None;
    }

    let mut nest = outer.clone();
    nest.permute(&Vec::from_iter((1..members.len()).chain([0])));
    nest.nested_mut(enclosing.len()).request_mut(span).independence = Independence::Sequential;
    let mut must_be_disjoint = Vec::new();
    for member in nest.nest(enclosing.len() - 1) {
        match dependence::check(unit, aliases, member, &scalars) {
            Verdict::Independent => {}
            Verdict::IfDisjoint(pairs) => must_be_disjoint.extend(pairs),
            Verdict::Dependent(_) => return None,
        }
    }
    Some(Swapped { nest, scalars, must_be_disjoint })
}

/// `do k; if (wanted(k)) do i; work` as `do k; do i; if (wanted(k)) work`, provided that the work cannot change the test.
fn with_test_inside(cx: &Context, aliases: &Aliases, outer: &Loop) -> Option<Loop> {
    let [Stmt { kind: StmtKind::If(test, then, otherwise), span }] = &outer.body[..] else { return None };
    let [only] = &then[..] else { return None };
    let mut inner = only.as_loop().filter(|inner| otherwise.is_empty() && inner.declares_index)?.clone();
    // The bounds are now evaluated whatever the test gives.
    let reads_memory = |node: &Expr| node.place().is_some_and(|place| !place.path.is_empty());
    let is_unsafe = |bound: &Expr| bound.may_trap() || bound.any(&reads_memory);
    if inner.collapsed().into_iter().any(|member| {
        !member.declares_index || member.step.as_int().is_none() || member.bounds().into_iter().any(is_unsafe)
    }) || !cx.is_invariant(test, &cx.effects(then))
        || aliases.may_change(cx.unit, &Accesses::of(cx.analysis(), then), test, Evidence::Possible)
    {
        return None;
    }
    let work = std::mem::take(inner.collapsed_body());
    inner.collapsed_body().push(Stmt::when(test.clone(), work, *span));
    Some(Loop { body: vec![inner.at(only.span)], ..outer.header() })
}
