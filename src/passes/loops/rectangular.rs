//! Makes a nest over blocks rectangular, so that it can be laid over the grid as a whole:
//!
//! ```text
//! do b = 1, blocks                          do b = 1, blocks
//!   first = (b - 1) * size + 1                do lane = 0, size - 1
//!   last = min(b * size, n)                     first = ...; last = ...; i = first + lane
//!   do i = first, last                          if (i <= last) ...
//! ```

use super::columns::with_definitions;
use super::nest;
use crate::analysis::symbolic::{Polynomial, index_range};
use crate::ir::*;
use crate::passes::Context;
use crate::passes::gpu::kernel_analysis::KernelAnalysis;
use crate::passes::gpu::versions::assume;
use crate::target::MAX_PADDED_TRIPS;

pub fn run(cx: &mut Context, region: &Compute, kernel: &mut Kernel) {
    let original = &kernel.principal().body;
    let Some(top) = original.last().and_then(Stmt::as_loop).filter(|top| top.is_parallel()) else { return };
    if !top.body.last().and_then(Stmt::as_loop).is_some_and(Loop::is_parallel) {
        return;
    }
    let depth = nest::depth(cx, top);
    let Some((padded, most)) = padded(cx, top, depth) else { return };
    let mut nest = top.clone();
    *nest.nested_mut(depth + 1) = padded;
    if nest::depth(cx, &nest) <= depth {
        return;
    }

    // A cap may be a huge number that means no limit.
    let conditions = match most.as_constant() {
        Some(..=MAX_PADDED_TRIPS) => Vec::new(),
        Some(_) => return,
        None => match KernelAnalysis::new(cx, region, original).safe_estimate(cx.unit, most.to_wide_expr()) {
            Some(most) => vec![most.by_constant(BinaryOp::LessEqual, MAX_PADDED_TRIPS)],
            None => return,
        },
    };
    let mut body = original.clone();
    *body.last_mut().and_then(Stmt::as_loop_mut).expect("the body ends with the nest") = nest;
    assume(kernel, body, conditions, Vec::new());
}

/// The first loop inside a rectangular nest, with a trip count that is the same throughout, and that count.
fn padded(cx: &mut Context, top: &Loop, depth: usize) -> Option<(Loop, Polynomial)> {
    let is_plain = |it: &&Loop| {
        it.is_parallel() && !it.is_conditionally_parallel() && it.step.as_int() == Some(1) && it.collapse_depth() == 0
    };
    let members = top.nest(depth + 1);
    let inner = members
        .get(depth + 1)
        .copied()
        .filter(is_plain)
        .filter(|it| it.declares_index && matches!(it.limit.ty, Type::Int(_)))?;
    let before: Block =
        members[..=depth].iter().flat_map(|outer| &outer.body[..outer.body.len() - 1]).cloned().collect();

    let [first, last] = index_range(&with_definitions(cx, &before, &inner.header()))?;
    let effects = cx.effects(&top.body);
    let is_uniform =
        |factor: &Expr| !factor.mentions(top.index) && cx.is_invariant(factor, &effects) && !factor.may_trap();
    let most = last.minus(&first).plus(&Polynomial::from(1)).bound_from_above(&is_uniform)?;
    let count = most.to_expr();

    let (unit, span) = (&mut *cx.unit, inner.request_span());
    let lane = unit.add_local(format!("{}_offset", unit[inner.index].name), count.ty.clone(), span);
    let index = Expr::sum(inner.first.clone(), unit.load(lane)).convert(&unit[inner.index].ty);
    let exists = Expr::binary(BinaryOp::Less, unit.load(lane).convert(&Type::I64), inner.trips());
    let work = [&[StmtKind::Declare(inner.index, Some(index)).at(span)], &inner.body[..]].concat();
    let padded = Loop::counting(unit, lane, count, vec![Stmt::when(exists, work, span)]);
    Some((Loop { label: inner.label, request: inner.request.clone(), ..padded }, most))
}
