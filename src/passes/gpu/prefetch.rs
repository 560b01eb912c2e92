//! Software prefetching: a sequential loop that updates an array asks the cache for the elements of a later trip.
//!
//! The CUDA compiler moves no load above an earlier trip's stores, so each trip of a line solver would wait for memory
//! in turn. A prefetch gives no value, and so may pass any store.
//!
//! With many threads, the others hide the wait, and the extra instructions only cost time. So the prefetches go in a
//! variant for small launches, unless slabs keep the threads few in any case.

use super::versions::launchable;
use crate::analysis::elements::{is_alike, is_whole_value};
use crate::analysis::loads::unconditional_loads;
use crate::analysis::symbolic::Polynomial;
use crate::ir::*;
use crate::passes::Context;
use crate::passes::canonicalise::propagate;
use crate::passes::loops::nest::is_long_sequential;
use crate::source::Span;
use crate::target::prefetch as tuning;

pub fn run(cx: &mut Context, region: &Compute, kernel: &mut Kernel) {
    let Geometry::Nest { axes, .. } = &kernel.geometry else { return };
    let has_slabs = !kernel.frame.spaces.is_empty();
    let points = NestAxis::points(axes);
    let gains = |counted: &Loop| is_candidate(counted) && (has_slabs || updates_array(cx, counted));
    let wanted = Vec::from_iter(loops_in(&kernel.body).into_iter().filter(|it| gains(it)).map(|it| it.label));
    let has_room = has_slabs || kernel.variant.is_none() && kernel.is_specialised && points.is_some();
    if wanted.is_empty() || !has_room || count_stmts(&kernel.body) > tuning::MAX_STATEMENTS {
        return;
    }

    let (mut body, mut has_changed) = (kernel.body.clone(), false);
    walk_mut(&mut body, &mut |stmt| {
        let span = stmt.span;
        if let Some(counted) = stmt.as_loop_mut().filter(|it| wanted.contains(&it.label))
            && let Some(prefetches) = prefetches(cx, counted, has_slabs, span)
        {
            let name = cx.name(counted.index);
            cx.optimised(span, format!("with few threads, the loop over `{name}` prefetches a later trip (prefetch)"));
            counted.body.insert(0, prefetches);
            has_changed = true;
        }
    });
    if has_changed && has_slabs {
        kernel.rebuild(body);
    } else if has_changed {
        let requirements = Vec::from_iter(points.map(LaunchTest::HasFewThreads));
        kernel.variant =
            launchable(region, Kernel { body, requirements, form: KernelForm::Prefetching, ..kernel.clone() });
    }
}

/// The statement that starts each trip.
fn prefetches(cx: &mut Context, counted: &Loop, has_slabs: bool, span: Span) -> Option<Stmt> {
    let step = counted.step.as_int()?;
    let streams = streams(cx, counted, step);
    let distance = step * tuning::distance(streams.len(), has_slabs)?;
    let later = cx.unit.load(counted.index).convert(&counted.first.ty).plus(distance);
    let prefetch = |mut load: Expr| {
        load.substitute(counted.index, &later);
        load.rewrite(&mut Expr::fold);
        StmtKind::Prefetch(load).at(span)
    };
    let [index, limit] = [cx.unit.load(counted.index), counted.limit.clone()].map(|it| it.convert(&Type::I64));
    let exists = Expr::binary(counted.comparison(step > 0), index.plus(distance), limit);
    Some(Stmt::when(exists, streams.into_iter().map(prefetch).collect(), span))
}

/// Whether it is a thread's innermost long loop, and always runs all of its trips.
fn is_candidate(counted: &Loop) -> bool {
    is_long_sequential(counted)
        && counted.unroll.is_none()
        && counted.step.as_int().is_some_and(|step| step.abs() <= tuning::MAX_LEAD)
        && matches!(counted.limit.ty, Type::Int(_))
        && !has_jumps(&counted.body)
        && !loops_in(&counted.body).into_iter().any(is_long_sequential)
}

/// Whether a loop reads and writes one host array. The CUDA compiler moves the loads of other loops ahead by itself.
fn updates_array(cx: &Context, counted: &Loop) -> bool {
    let effects = cx.effects(&counted.body);
    let is_updated =
        |place: &Place| cx.unit[place.variable].is_host() && !place.path.is_empty() && effects.writes(place.variable);
    any_expr(&counted.body, &|node| matches!(&node.kind, ExprKind::Load(place) if is_updated(place)))
}

/// For each run of elements that the loop reads in turn, the load that is furthest ahead.
fn streams(cx: &mut Context, counted: &Loop, step: i64) -> Vec<Expr> {
    let mut body = counted.body.clone();
    propagate::expand(cx, &mut body);
    let effects = cx.effects(&body);
    let is_fixed = |expr: &Expr| {
        cx.is_invariant(expr, &effects)
            && !expr.may_trap()
            && !expr.any(&|node| matches!(&node.kind, ExprKind::Load(place) if !place.path.is_empty()))
    };
    let stores_other =
        |stmt: &Stmt| stmt.places().iter().any(|it| !it.path.is_empty() && !matches!(it.ty, Type::Real(_)));
    let keeps_pointers = effects.called.is_empty() && !any_stmt(&body, &stores_other);
    let is_stream = |load: &Expr| {
        let place = load.place().expect("a load has a place");
        cx.unit[place.variable].is_host()
            && matches!(place.ty, Type::Real(_) | Type::Complex(_) | Type::Int(4..))
            && (is_whole_value(cx.unit, place) || matches!(place.ty, Type::Real(_)) && keeps_pointers)
            && !effects.repoints(cx.unit, place.variable)
            && place.subscripts().into_iter().all(is_fixed)
            && load.mentions(counted.index)
            && !is_along_row(place, counted.index)
    };
    if effects.is_impure || !counted.bounds().into_iter().all(is_fixed) {
        return Vec::new();
    }

    let mut leaders: Vec<Expr> = Vec::new();
    for load in unconditional_loads(&body, &is_stream) {
        let lead_over = |other: &Expr| lead(load.place()?, other.place()?, counted.index);
        match leaders.iter().enumerate().find_map(|(position, other)| Some((position, lead_over(other)?))) {
            Some((position, lead)) if lead * step > 0 => leaders[position] = load,
            Some(_) => {}
            None => leaders.push(load),
        }
    }
    leaders
}

/// Whether the trips walk along the unit stride, so that one load brings the next few elements anyway.
fn is_along_row(place: &Place, index: VarId) -> bool {
    let fastest = place.path.iter().rev().find_map(|step| match step {
        Projection::Index(subscripts) => subscripts.first(),
        Projection::Deref(offset) => Some(offset),
        Projection::Field(_) => None,
    });
    let slope = Polynomial::of(fastest.expect("an element has a subscript"))
        .split(index)
        .and_then(|(slope, _)| slope.as_constant());
    slope.is_some_and(|slope| (1..=tuning::MAX_LEAD).contains(&slope.abs()))
}

/// By how much the index must grow for `other` to be the element that `place` is now, if that is a small constant.
fn lead(place: &Place, other: &Place, index: VarId) -> Option<i64> {
    let is_ahead_by = |distance: &i64| {
        place.subscripts().into_iter().zip(other.subscripts()).all(|(own, other)| {
            let slope = Polynomial::of(other).split(index).map(|(slope, _)| slope);
            slope.is_some_and(|slope| slope.times(&(*distance).into()) == Polynomial::difference(own, other))
        })
    };
    (-tuning::MAX_LEAD..=tuning::MAX_LEAD).filter(|_| is_alike(place, other)).find(is_ahead_by)
}
