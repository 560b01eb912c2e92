//! Undoes strip-mining that was done by hand, as for a processor's cache or a vector length:
//!
//! ```text
//! do start = 1, n, size                          do i = 1, n
//!   do i = start, min(start + size - 1, n)
//! ```
//!
//! The iterations keep their order. Both loops must be parallel, or both sequential.

use super::columns::with_definitions;
use crate::analysis::alias::{Accesses, Aliases, Evidence};
use crate::analysis::liveness;
use crate::analysis::symbolic::{Polynomial, index_range};
use crate::ir::*;
use crate::passes::Context;
use crate::passes::gpu::kernel_analysis::KernelAnalysis;
use crate::passes::gpu::versions::assume;

pub fn run(cx: &mut Context, region: &Compute, kernel: &mut Kernel) {
    let original = &kernel.principal().body;
    let loops = loops_in(original);
    if !loops.iter().any(|it| it.is_parallel()) || !loops.iter().any(|it| parts(it).is_some()) {
        return;
    }
    let (analysis, aliases) = (KernelAnalysis::new(cx, region, original), Aliases::of(cx.unit, original));
    let live = liveness::live_after_loops(cx.analysis(), original, &analysis.effects.free());
    // Merging changes which gang runs an iteration, and a second parallel loop may rely on that assignment.
    let is_one_nest = original.last().and_then(Stmt::as_loop).is_some_and(Loop::is_parallel)
        && !loops_in(&original[..original.len() - 1]).into_iter().any(Loop::is_parallel);
    let (mut body, mut conditions, mut has_merged) = (original.clone(), Vec::new(), false);
    walk_mut(&mut body, &mut |stmt| {
        let span = stmt.span;
        let Some(outer) = stmt.as_loop_mut().filter(|it| is_one_nest || !it.is_parallel()) else { return };
        let is_dead = |local: VarId| {
            !analysis.effects.escaped.contains(&local) && live.get(&outer.label).is_some_and(|it| !it.contains(&local))
        };
        let Some((merged, width)) = merge(cx, region.kind, &aliases, outer, &is_dead) else { return };
        match width.as_constant() {
            Some(1..) => {}
            Some(_) => return,
            None => match analysis.safe_estimate(cx.unit, width.to_expr()) {
                Some(width) => conditions.push(width.by_constant(BinaryOp::Greater, 0)),
                None => return,
            },
        }
        cx.optimised(
            span,
            format!("the blocks of the loop over `{}` run as one loop (unblock)", cx.name(merged.index)),
        );
        (*outer, has_merged) = (merged, true);
    });
    if has_merged {
        assume(kernel, body, conditions, Vec::new());
    }
}

/// The statements that set a block's bounds, and the loop over the block.
fn parts(outer: &Loop) -> Option<(&[Stmt], &Loop)> {
    let (last, setup) = outer.body.split_last()?;
    let inner = last.as_loop().filter(|it| it.step.as_int() == Some(1) && it.first.as_int().is_none())?;
    let is_plain = |it: &Loop| {
        it.declares_index
            && matches!(it.limit.ty, Type::Int(_))
            && it.collapse_depth() == 0
            && !it.is_conditionally_parallel()
            && it.request.as_ref().is_none_or(|it| it.openmp.is_none() && !it.names_its_gangs())
    };
    let is_alike = outer.is_parallel() == inner.is_parallel() && inner.reduced_variables().all(|it| outer.reduces(it));
    let sets_scalars = setup.iter().all(|stmt| stmt.defined().is_some());
    (is_plain(outer) && is_plain(inner) && is_alike && sets_scalars).then_some((setup, inner))
}

/// One loop for the two, and the length of a block, which must be positive.
fn merge(
    cx: &mut Context,
    kind: ComputeKind,
    aliases: &Aliases,
    outer: &Loop,
    is_dead: &dyn Fn(VarId) -> bool,
) -> Option<(Loop, Polynomial)> {
    let (setup, inner) = parts(outer)?;
    let (effects, work) = (cx.effects(&outer.body), cx.effects(&inner.body));
    let mut kept = Block::new();
    for stmt in setup {
        match (&stmt.kind, stmt.defined()?) {
            // A temporary of the block moves into the merged loop, if each iteration sets it before reading it.
            (StmtKind::Declare(_, None), local) if work.touches(local) => {
                let is_set_first = !liveness::use_def(cx.analysis(), &inner.body).exposed.contains(&local);
                kept.push(is_set_first.then(|| stmt.clone())?);
            }
            (_, local) if work.touches(local) || !effects.declared.contains(&local) && !is_dead(local) => return None,
            _ => {}
        }
    }
    if work.touches(outer.index) || liveness::jumps_out(&inner.body, Some(inner.label)) {
        return None;
    }

    // Propagation follows only declared locals, so declare the other variables that the setup assigns.
    let declare = |&local: &VarId| StmtKind::Declare(local, None).at(cx.unit[local].span);
    let outside = Vec::from_iter(cx.effects(setup).assigned.difference(&effects.declared).map(declare));
    let [first, last] = index_range(&with_definitions(cx, &[&outside, setup].concat(), &inner.header()))?;
    let (slope, start) = first.split(outer.index)?;
    let width = slope.times(&Polynomial::of(&outer.step));
    let whole_block = first.plus(&width).minus(&1.into());
    let end = match last.operands_of_minimum() {
        _ if last == whole_block => None,
        Some([a, b]) if a == whole_block => Some(b),
        Some([a, b]) if b == whole_block => Some(a),
        _ => return None,
    };

    let accesses = Accesses::of(cx.analysis(), &outer.body);
    let is_fixed = |expr: &Expr| {
        !expr.mentions(outer.index)
            && cx.is_invariant(expr, &effects)
            && !aliases.may_change(cx.unit, &accesses, expr, Evidence::Possible)
            && !expr.may_trap()
    };
    if ![&slope, &start].into_iter().chain(&end).flat_map(Polynomial::factors).chain(outer.bounds()).all(is_fixed) {
        return None;
    }

    let first = slope.times(&Polynomial::of(&outer.first)).plus(&start);
    // With no blocks, the original never computes this, and it may not fit the index.
    let fits = |value: i64| i32::try_from(value).is_ok();
    let first_value = first.to_expr();
    if !first.as_constant().map_or(first_value.as_variable().is_some() && first_value.ty == inner.first.ty, fits) {
        return None;
    }
    let outer_end = Polynomial::of(&outer.limit).minus(&i64::from(outer.excludes_limit).into());
    let last = match end {
        // The last block is sure to reach the end.
        Some(end) if slope.as_constant() == Some(1) && outer_end.plus(&start) == end => end.to_expr(),
        _ => {
            let covered = first.plus(&Polynomial::of(&outer.trips().at_least_zero()).times(&width)).minus(&1.into());
            let ends = end.into_iter().chain([covered]).map(|it| it.to_expr().convert(&Type::I64));
            ends.reduce(|a, b| Expr::intrinsic(Intrinsic::Min, vec![a, b], Type::I64))?
        }
    };

    let request = merged_request(kind, outer, inner);
    let [first, limit] = [first_value, last].map(|bound| bound.convert(&inner.limit.ty));
    let body = [&kept[..], &inner.body].concat();
    Some((
        Loop { first, limit, excludes_limit: false, reevaluates_bounds: false, request, body, ..inner.header() },
        width,
    ))
}

/// A request under which the one loop takes every level that the two would have taken.
fn merged_request(kind: ComputeKind, outer: &Loop, inner: &Loop) -> Option<Box<LoopRequest>> {
    let Some(mut request) = outer.request.clone().filter(|_| outer.is_parallel()) else { return inner.request.clone() };
    request.from_language &= !inner.has_directive();
    request.levels = unique(request.levels.iter().chain(inner.requested_levels()).copied());
    let takes_gangs = [outer, inner].iter().any(|it| it.takes_free_gangs(kind));
    if takes_gangs && request.levels.first().is_some_and(|&level| level != Level::Gang) {
        request.levels.insert(0, Level::Gang);
    }
    Some(request)
}
