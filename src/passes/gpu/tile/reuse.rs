//! Tiles a nest around a sequential loop whose operands many points share, as in a matrix product or an all-pairs sum.
//!
//! A block takes a tile of the nest, and each thread a smaller one whose scalars stay in registers. The block stages
//! the shared operands in shared memory, a few trips at a time:
//!
//! ```text
//! for each point:          for each tile:
//!   before                   for the thread's points: before
//!   for k: work              for each batch of k: stage; for k: for the thread's points: work
//!   after                    for the thread's points that exist: after
//! ```
//!
//! Points past the end repeat the last one, so `before` and `work` must change nothing but the point's own scalars.

use super::Nest;
use super::batches::Parts;
use super::tiler::Tiler;
use crate::analysis::effects::Effects;
use crate::analysis::liveness;
use crate::analysis::loads::hoistable_loads;
use crate::ir::*;
use crate::passes::Context;
use crate::passes::canonicalise::scalar_replacement;
use crate::passes::gpu::build::{fits_32_bits, name_after};
use crate::passes::gpu::versions::make_variant;
use crate::passes::loops::nest::is_short;
use crate::passes::loops::unswitch::{Flags, unswitch};
use crate::target::{memory, tile};

pub fn run(cx: &mut Context, region: &Compute, kernel: &mut Kernel) {
    // The `grid` pass leaves a candidate beside a kernel that it has laid out in rows.
    let candidate = kernel.variant.take();
    let untiled = candidate.as_deref().unwrap_or(kernel);
    if loops_in(&untiled.body).iter().any(|counted| counted.schedule.is_none()) {
        kernel.variant = make_variant(cx, region, untiled, |cx, kernel, effects| tiled(cx, region, kernel, effects));
    }
}

fn tiled(cx: &mut Context, region: &Compute, kernel: &Kernel, effects: &Effects) -> Option<Kernel> {
    let nest = Nest::of(kernel)?;
    let (indices, mut point) = (nest.side_indices(), nest.point.clone());
    divide(&point)?;
    scalar_replacement::normalise(cx, &mut point);
    let flags = Flags::of(cx, region, effects);
    flags.branch_instead_of_switching(&mut point);
    let mut parts = divide(&point)?;
    promote_accumulators(cx, &mut parts);
    separate_stores(cx, &mut parts);
    if !can_repeat(cx, &parts, effects) {
        return None;
    }
    let staged = choose_stages(cx, &mut parts, &indices, effects)?;
    let carried = carried_scalars(cx, &parts)?;
    convert_guard(&mut parts.inner, &indices, &staged, &carried, &flags);

    let carried_bytes = carried.iter().map(|&scalar| cx.unit.size_of(&cx.unit[scalar].ty)).sum();
    let (shape, batch) = tile::for_registers(indices.len(), carried_bytes)?;
    let widths: Vec<i64> = shape.iter().map(|(threads, per_thread)| threads * per_thread).collect();
    let stage_bytes = |load: &Expr| {
        let side = indices.iter().position(|&index| load.mentions(index));
        batch * side.map_or(1, |side| widths[side] + tile::PADDING) * cx.unit.size_of(&load.ty)
    };
    if staged.iter().map(stage_bytes).sum::<i64>() > memory::SHARED_FOR_TILES {
        return None;
    }

    let size = widths.iter().map(i64::to_string).collect::<Vec<_>>().join(" x ");
    let message =
        format!("a large nest runs in tiles of {size} points, with their common operands in shared memory (tile)");
    cx.optimised(kernel.span, message);
    let tests = std::iter::once(LaunchTest::AtLeast(parts.inner.trips(), batch)).chain(fits_32_bits(&parts.inner));
    let mut tiler = Tiler::new(cx.unit, &nest.members, shape, nest.span);
    let tile = tiler.tile(parts, &staged, &carried, batch);
    let mut variant = nest.tiled(tiler, tile, tile::RESIDENT_BLOCKS);
    let is_whole_batch = |counted: &Loop| counted.constant_trips() == Some(batch) && counted.unroll > Some(1);
    unswitch(cx, &mut variant.body, &flags, is_whole_batch);
    variant.requirements.splice(..0, tests);
    Some(variant)
}

/// Splits a point's body at its largest long loop.
fn divide(point: &Block) -> Option<Parts> {
    let long = point.iter().enumerate().filter_map(|(position, stmt)| Some((position, stmt.as_loop()?)));
    let (position, inner) = long.filter(|(_, it)| !is_short(it)).rev().max_by_key(|(_, it)| count_stmts(&it.body))?;
    let mut inner = inner.declares_index.then(|| inner.clone())?;
    guard_instead_of_skipping(&mut inner.body, inner.label);
    Some(Parts {
        stores: Block::new(),
        before: point[..position].to_vec(),
        inner,
        after: point[position + 1..].to_vec(),
    })
}

/// Moves to the start those statements before the loop that store to memory, as far as they can move.
fn separate_stores(cx: &Context, Parts { stores, before, .. }: &mut Parts) {
    let mut rest = Block::new();
    for stmt in std::mem::take(before) {
        let (own, passed) = (cx.stmt_effects(&stmt), cx.effects(&rest));
        let is_store = own.written().any(|it| cx.unit[it].is_host())
            && stmt.introduced().is_none()
            && own.free().iter().all(|it| !passed.declared.contains(it) && !passed.writes(*it))
            && !own.written().any(|it| passed.touches(it))
            && !own.is_impure
            && !liveness::jumps_out(std::slice::from_ref(&stmt), None)
            && !has_jumps(&rest);
        if is_store { &mut *stores } else { &mut rest }.push(stmt);
    }
    *before = rest;
}

/// Whether the loop has the same bounds for all points, and a point past the end can safely repeat the last one.
fn can_repeat(cx: &Context, Parts { before, inner, after, .. }: &Parts, kernel: &Effects) -> bool {
    let is_element = |node: &Expr| matches!(&node.kind, ExprKind::Load(place) if !place.path.is_empty());
    let has_uniform_bounds = inner
        .bounds()
        .iter()
        .all(|bound| cx.is_invariant(bound, kernel) && !bound.any(&is_element) && !bound.may_trap());

    let repeated = cx.effects(&[&before[..], &inner.body].concat());
    let is_pure = repeated.written().all(|it| repeated.declared.contains(&it))
        && !repeated.is_impure
        && repeated.atomic.is_empty();
    // A repeated point may read what the real one is storing. That is harmless only in arithmetic.
    let reads_result = any_expr(before, &|node| match &node.kind {
        ExprKind::Load(Place { variable, ty, .. }) => {
            kernel.writes(*variable)
                && !repeated.declared.contains(variable)
                && !matches!(ty, Type::Real(_) | Type::Complex(_))
        }
        _ => false,
    });
    let jumps_out = [before, &inner.body, after].iter().any(|block| liveness::jumps_out(block, None));
    has_uniform_bounds && is_pure && !reads_result && !jumps_out
}

/// `c(i, j)` in `do k; c(i, j) = c(i, j) + ...` becomes a scalar that is stored after the loop.
fn promote_accumulators(cx: &mut Context, Parts { before, inner, after, .. }: &mut Parts) {
    let inside = cx.effects(&inner.body);
    for position in 0..inner.body.len() {
        let Stmt { kind: StmtKind::Assign(target, _), span } = inner.body[position].clone() else { continue };
        let (array, subscripts) = (target.variable, target.subscripts().into_vec());
        let is_fixed = subscripts.iter().all(|it| !it.mentions(inner.index) && cx.is_invariant(it, &inside));
        if subscripts.is_empty() || !is_fixed || !cx.unit[array].is_host() || inside.escaped.contains(&array) {
            continue;
        }

        let scalar = cx.unit.add_local(format!("{}_value", cx.name(array)), target.ty.clone(), span);
        let mut body = inner.body.clone();
        replace_place(&mut body, &target, &cx.unit.place(scalar));
        if cx.effects(&body).touches(array) {
            continue;
        }

        inner.body = body;
        let sets_target = |stmt: &mut Stmt| matches!(&stmt.kind, StmtKind::Assign(place, _) if *place == target);
        let initial = before.pop_if(sets_target).and_then(|stmt| stmt.exprs().pop().cloned());
        before.push(StmtKind::Declare(scalar, Some(initial.unwrap_or_else(|| target.clone().load()))).at(span));
        after.insert(0, StmtKind::Assign(target, cx.unit.load(scalar)).at(span));
    }
}

/// The loads to stage, unless one would still come from global memory on every trip. Those that no trip changes are
/// hoisted out of the loop.
fn choose_stages(cx: &mut Context, parts: &mut Parts, indices: &[VarId], kernel: &Effects) -> Option<Vec<Expr>> {
    let Parts { before, inner, .. } = parts;
    let own = cx.effects(before).declared;
    // Ignore an `if (i != j)` guard: other iterations load the same elements, so staging them is safe.
    let unguarded = |stmt: &Stmt| match &stmt.kind {
        StmtKind::If(test, then, _) if compares(test, BinaryOp::NotEqual, inner.index, indices) => then.clone(),
        _ => vec![stmt.clone()],
    };
    let mut always: Block = inner.body.iter().flat_map(unguarded).collect();
    rewrite_exprs(&mut always, &mut |node| match &node.kind {
        ExprKind::Select(test, then, _) if compares(test, BinaryOp::NotEqual, inner.index, indices) => {
            *node = (**then).clone()
        }
        ExprKind::Select(test, _, otherwise) if compares(test, BinaryOp::Equal, inner.index, indices) => {
            *node = (**otherwise).clone()
        }
        _ => {}
    });
    let loads = hoistable_loads(cx.analysis(), &always, kernel);
    let (mut staged, invariant): (Vec<Expr>, Vec<Expr>) =
        loads.into_iter().partition(|load| load.mentions(inner.index));
    staged.retain(|load| {
        !indices.iter().all(|&index| load.mentions(index)) && !own.iter().any(|&local| load.mentions(local))
    });

    let mut replacements = Vec::new();
    for load in invariant {
        let span = inner.body[0].span;
        let scalar = cx.unit.add_local(name_after(cx.unit, &load, "value"), load.ty.clone(), span);
        before.push(StmtKind::Declare(scalar, Some(load.clone())).at(span));
        replacements.push((load, cx.unit.load(scalar)));
    }
    replace_exprs(&mut inner.body, &replacements);

    let mut rest = inner.body.clone();
    replace_exprs(&mut rest, &Vec::from_iter(staged.iter().map(|load| (load.clone(), Expr::zero(&load.ty)))));
    let follows_index = |place: &Place| place.subscripts().iter().any(|subscript| subscript.mentions(inner.index));
    // A load under a test stays where it is. It costs little if all the points share it.
    let is_own = |node: &Expr| indices.iter().chain(&own).any(|&it| node.mentions(it));
    let streams = any_expr(&rest, &|node| node.place().is_some_and(follows_index) && is_own(node));
    (!staged.is_empty() && !streams).then_some(staged)
}

/// The point's variables that outlive one of its parts, provided that they are all scalars.
fn carried_scalars(cx: &Context, Parts { before, inner, after, .. }: &Parts) -> Option<Variables> {
    let declared = cx.effects(before).declared;
    let exposed =
        &liveness::use_def(cx.analysis(), &inner.body).exposed | &liveness::use_def(cx.analysis(), after).exposed;
    let carried = &declared & &exposed;
    let mut loops = [before, &inner.body, after].into_iter().flat_map(|part| loops_in(part));
    let are_scalars = declared.iter().all(|&local| cx.unit[local].ty.is_scalar());
    (are_scalars && !loops.any(|counted| carried.contains(&counted.index))).then_some(carried)
}

/// If-conversion of a guard that ends the inner loop, as a branch would keep the points' arithmetic from overlapping.
fn convert_guard(inner: &mut Loop, indices: &[VarId], staged: &[Expr], carried: &Variables, flags: &Flags) {
    let Some(Stmt { kind: StmtKind::If(test, then, otherwise), .. }) = inner.body.last() else { return };
    let is_complex = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Assign(target, _) => !target.path.is_empty() || test.mentions(target.variable),
        StmtKind::If(condition, ..) => !flags.includes(condition),
        kind => !matches!(kind, StmtKind::Declare(..)),
    };
    let mut rest = then.clone();
    replace_exprs(&mut rest, &Vec::from_iter(staged.iter().map(|load| (load.clone(), Expr::zero(&load.ty)))));
    // Under `i /= j`, the other trips load a fixed element too.
    let skips_one_trip = compares(test, BinaryOp::NotEqual, inner.index, indices);
    let is_safe = |place: &Place| {
        place.path.is_empty() || skips_one_trip && place.subscripts().iter().all(|it| it.as_int().is_some())
    };
    let is_unsafe = |node: &Expr| node.ty.is_integer() && node.may_trap() || !node.place().is_none_or(is_safe);
    if flags.includes(test) || !otherwise.is_empty() || any_stmt(then, &is_complex) || any_expr(&rest, &is_unsafe) {
        return;
    }

    let (test, mut work) = (test.clone(), then.clone());
    walk_mut(&mut work, &mut |stmt| {
        if let StmtKind::Assign(target, value) = &mut stmt.kind
            && carried.contains(&target.variable)
        {
            *value = Expr::select(test.clone(), value.clone(), target.clone().load());
        }
    });
    inner.body.pop();
    inner.body.extend(work);
}

/// Whether a test is `op` between the inner index and the only index of the nest.
fn compares(test: &Expr, op: BinaryOp, inner: VarId, indices: &[VarId]) -> bool {
    let (ExprKind::Binary(own, left, right), &[outer]) = (&test.kind, indices) else { return false };
    let operands = [left.as_variable(), right.as_variable()];
    *own == op && operands.contains(&Some(inner)) && operands.contains(&Some(outer))
}

/// `if (test) cycle; rest` becomes `if (.not. test) rest`.
fn guard_instead_of_skipping(body: &mut Block, label: LabelId) {
    let skips = |stmt: &Stmt| match &stmt.kind {
        StmtKind::If(_, then, otherwise) => {
            otherwise.is_empty() && matches!(&then[..], [only] if only.kind == StmtKind::Continue(label))
        }
        _ => false,
    };
    let has_labels = body.iter().any(|stmt| matches!(stmt.kind, StmtKind::Label(_)));
    let Some(position) = body.iter().position(skips).filter(|_| !has_labels) else { return };
    let mut rest = body.split_off(position + 1);
    guard_instead_of_skipping(&mut rest, label);
    if let StmtKind::If(test, then, _) = &mut body[position].kind {
        match &mut test.kind {
            ExprKind::Binary(op @ BinaryOp::Equal, ..) => *op = BinaryOp::NotEqual,
            _ => *test = Expr::unary(UnaryOp::Not, test.clone()),
        }
        *then = rest;
    }
}
