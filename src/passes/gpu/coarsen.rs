//! Thread coarsening: gives each thread of a light kernel several iterations at a time. The thread then has more loads
//! in flight, and reuses those that neighbouring iterations share.

use super::kernel_analysis::KernelAnalysis;
use super::mapping::grid::may_permute;
use crate::analysis::coalescing::ArrayReferences;
use crate::ir::*;
use crate::passes::Context;
use crate::passes::loops::nest::is_short;
use crate::target::coarsen as tuning;

pub fn run(cx: &mut Context, region: &Compute, kernel: &mut Kernel) {
    let analysis = KernelAnalysis::new(cx, region, &kernel.body);
    let Kernel { geometry, body, sizes, .. } = kernel;
    let Geometry::Nest { axes, .. } = geometry else {
        return coarsen_lanes(cx, &analysis, body, !sizes.gangs.is_empty());
    };

    if may_permute(axes) {
        coarsen_nest(cx, &analysis, body[0].as_loop_mut().expect("the kernel is one nest"), axes);
    }
}

fn coarsen_nest(cx: &mut Context, analysis: &KernelAnalysis, top: &mut Loop, axes: &mut [NestAxis]) {
    let members = top.nest(axes.len() - 1 + top.collapse_depth());
    let position = |axis: usize| members.iter().position(|it| it.axis() == Some(axis)).expect("each axis has a loop");
    let on_axis = |axis: usize| members[position(axis)];
    let (point, references) = (&on_axis(0).body, analysis.references(on_axis(0)));
    let is_convolution = || axes.len() > 1 && is_convolution(point, &references, on_axis(1).index);
    if !is_light(point, &references) || !loops_in(point).is_empty() && !is_convolution() {
        return;
    }

    // The x axis is left alone if there is another and blocks are wide, so that neighbouring lanes keep neighbouring elements.
    let is_transposed = |&axis: &usize| {
        on_axis(axis).collapse_depth() == 0 && references.unit_stride_arrays(on_axis(axis).index).next().is_some()
    };
    let other = (1..axes.len()).find(is_transposed).unwrap_or(usize::from(axes.len() > 1));
    let axis = if axes[0].is_narrow { 0 } else { other };
    if on_axis(axis).collapse_depth() > 0 {
        return;
    }
    let (reduces, has_atomics) = (!top.reductions().is_empty(), !analysis.effects.atomic.is_empty());
    let indices = Vec::from_iter(members.iter().map(|member| member.index));
    let is_straight = point.iter().all(|stmt| stmt.blocks().is_empty());
    axes[axis].per_thread = match references.streamed_bytes(cx.unit, on_axis(0).index, &indices) {
        Some(bytes @ 1..) if is_straight && !has_atomics => tuning::points_per_streaming_thread(bytes, reduces),
        _ => tuning::points_per_thread(references.count(), axes.len(), reduces, has_atomics),
    };
    if axes[axis].per_thread == 1 {
        return;
    }

    // That loop goes innermost, where it is unrolled.
    let (coarse, mut order) = (position(axis), Vec::from_iter(0..members.len()));
    order[coarse..].rotate_left(1);
    set_trips_per_thread(cx, top.nested_mut(coarse), axes[axis].per_thread);
    top.permute(&order);
}

/// Coarsens the vector loops that the lanes go round several times.
fn coarsen_lanes(cx: &mut Context, analysis: &KernelAnalysis, body: &mut Block, has_fixed_gangs: bool) {
    walk_loops_mut(body, &mut |counted| {
        let goes_round = match counted.scheduled_levels() {
            [Level::Gang, .., Level::Vector] => has_fixed_gangs,
            levels => levels.last() == Some(&Level::Vector),
        };
        if goes_round
            && (counted.has_directive() || !counted.reductions().is_empty())
            && !is_short(counted)
            && loops_in(&counted.body).is_empty()
            && is_light(&counted.body, &analysis.references(counted))
        {
            set_trips_per_thread(cx, counted, tuning::TRIPS_PER_LANE);
        }
    });
}

fn set_trips_per_thread(cx: &mut Context, counted: &mut Loop, trips: u32) {
    counted.schedule.as_mut().expect("a coarsened loop is shared").per_thread = trips;
    let name = cx.name(counted.index);
    let message = format!("a thread takes up to {trips} trips of the loop over `{name}` at a time (coarsen)");
    cx.optimised(counted.request_span(), message);
}

/// Whether a body has little to do, leaving aside the trips of its own loops.
fn is_light(body: &Block, references: &ArrayReferences) -> bool {
    let is_heavy = |stmt: &Stmt| {
        matches!(stmt.kind, StmtKind::While(_) | StmtKind::Call(_) | StmtKind::Allocate(..) | StmtKind::Print(..))
    };
    references.has_at_most(tuning::MAX_REFERENCES) && !any_stmt(body, &is_heavy)
}

/// Whether a point's own loops are short, and read most of what the next point along `index` reads.
fn is_convolution(point: &Block, references: &ArrayReferences, index: VarId) -> bool {
    let inner = loops_in(point);
    let taps = inner.iter().try_fold(1i64, |taps, counted| taps.checked_mul(counted.constant_trips()?));
    taps.is_some_and(|taps| taps <= tuning::MAX_FILTER_TAPS)
        && inner.iter().any(|it| references.slides(index, it.index))
}
