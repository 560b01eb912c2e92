//! Software pipelining: strip-mines a recurrence, and loads the operands of each strip while the one before it runs.
//!
//! Private arrays in shared memory leave room for few threads, so each must keep many loads in flight by itself.

use super::build::*;
use crate::analysis::affine::{Slope, slope};
use crate::analysis::alias::{Accesses, Aliases, Evidence};
use crate::analysis::effects::Effects;
use crate::analysis::loads::hoistable_loads;
use crate::ir::*;
use crate::passes::Context;
use crate::passes::canonicalise::propagate;
use crate::passes::loops::carry::carry_values;
use crate::passes::loops::nest::is_short;
use crate::source::Span;
use crate::target::load_ahead as tuning;

pub fn run(cx: &mut Context, _: &Compute, kernel: &mut Kernel) {
    let slabs: Variables =
        kernel.frame.slabs().filter(|(_, slab)| slab.owner == ExecutionScope::Thread).map(|(local, _)| local).collect();
    if slabs.is_empty() {
        return;
    }
    if matches!(kernel.geometry, Geometry::Nest { .. }) {
        write_out_subscripts(cx, kernel);
    }
    let (effects, aliases) = (cx.effects(&kernel.body), Aliases::of(cx.unit, &kernel.body));
    let collapsed = collapsed_inner_loops(&kernel.body);

    expand_stmts(&mut kernel.body, &mut |mut stmt| {
        let span = stmt.span;
        let is_own = |it: &Loop| !collapsed.contains(&it.label) && is_plain(it) && has_fixed_bounds(cx, it, &aliases);
        let Some(counted) = stmt.as_loop_mut().filter(|it| !effects.is_indirect && is_own(it)) else {
            return vec![stmt];
        };
        let mut block = carry_values(cx, &aliases, counted, span);
        let loads = loads_to_prefetch(cx, counted, &effects, &aliases);
        let bytes: i64 = loads.iter().map(|load| cx.unit.size_of(&load.ty)).sum();
        match tuning::REGISTER_BYTES.checked_div(bytes).filter(|&trips| trips >= tuning::MIN_TRIPS) {
            Some(trips) => {
                let (name, trips) = (cx.name(counted.index), 1 << trips.min(tuning::MAX_TRIPS).ilog2());
                cx.optimised(span, format!("the loop over `{name}` loads {trips} trips ahead (load-ahead)"));
                // No slab has 2^30 elements for each thread.
                let is_slab = |place: &Place| {
                    slabs.contains(&place.variable)
                        && place.subscripts().iter().any(|it| matches!(slope(it, counted.index), Slope::Constant(1)))
                };
                let fills_slab = counted
                    .body
                    .iter()
                    .any(|stmt| matches!(&stmt.kind, StmtKind::Assign(target, _) if is_slab(target)));
                let is_from_start = counted.first.as_int().is_some_and(|first| (0..1 << 20).contains(&first));
                let ty =
                    if fills_slab && is_from_start && counted.step.as_int() == Some(1) { Type::I32 } else { Type::I64 };
                block.push(pipeline(cx.unit, counted, loads, trips, ty, span));
            }
            None => block.push(stmt),
        }
        block
    });
}

/// A load whose subscript has a name, as in `at = k * n + i`, can move only once that is written out.
fn write_out_subscripts(cx: &mut Context, kernel: &mut Kernel) {
    let mut expanded = kernel.body.clone();
    propagate::expand(cx, &mut expanded);
    let count_loads = |body: &Block| -> usize {
        let (effects, aliases) = (cx.effects(body), Aliases::of(cx.unit, body));
        let loops = loops_in(body).into_iter().filter(|it| is_plain(it));
        loops.map(|it| loads_to_prefetch(cx, it, &effects, &aliases).len()).sum()
    };
    let declared = cx.effects(&expanded).declared;
    let keeps_slabs = kernel.frame.spaces.keys().all(|local| declared.contains(local));
    if keeps_slabs && count_loads(&expanded) > count_loads(&kernel.body) {
        kernel.body = expanded;
    }
}

/// Whether it is an innermost sequential loop that always runs to its end, and that no pass has shaped yet.
fn is_plain(counted: &Loop) -> bool {
    let is_control = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::While(_) | StmtKind::Label(_));
    counted.schedule.is_none()
        && counted.unroll.is_none()
        && counted.declares_index
        && !is_short(counted)
        && !has_jumps(&counted.body)
        && !any_stmt(&counted.body, &is_control)
}

fn has_fixed_bounds(cx: &Context, counted: &Loop, aliases: &Aliases) -> bool {
    let (inside, accesses) = (cx.effects(&counted.body), Accesses::of(cx.analysis(), &counted.body));
    let is_fixed = |bound: &Expr| {
        cx.is_invariant(bound, &inside) && !aliases.may_change(cx.unit, &accesses, bound, Evidence::Possible)
    };
    !inside.is_impure && counted.bounds().into_iter().all(is_fixed)
}

fn loads_to_prefetch(cx: &Context, counted: &Loop, kernel: &Effects, aliases: &Aliases) -> Vec<Expr> {
    let (mut loads, accesses) =
        (hoistable_loads(cx.analysis(), &counted.body, kernel), Accesses::of(cx.analysis(), &counted.body));
    loads.retain(|load| {
        load.mentions(counted.index) && !aliases.may_change(cx.unit, &accesses, load, Evidence::Possible)
    });
    loads
}

fn pipeline(unit: &mut Unit, counted: &Loop, loads: Vec<Expr>, trips: i64, ty: Type, span: Span) -> Stmt {
    let start = unit.add_local(format!("{}_batch", unit[counted.index].name), ty.clone(), span);
    let ahead = unit.add_local("ahead", Type::I32, span);
    let (mut prologue, mut strip, mut fetch, mut advance, mut replacements) =
        <(Block, Block, Block, Block, Vec<_>)>::default();
    for load in loads {
        let [next, current] =
            ["ahead", "ready"].map(|suffix| add_array(unit, name_after(unit, &load, suffix), &load.ty, &[trips], span));
        prologue.push(StmtKind::Declare(next, None).at(span));
        strip.push(StmtKind::Declare(current, None).at(span));
        let [next, current] = [next, current].map(|array| unit.place(array).index(vec![unit.load(ahead)]));
        fetch.push(StmtKind::Assign(next.clone(), load.clone()).at(span));
        advance.push(StmtKind::Assign(current.clone(), next.load()).at(span));
        replacements.push((load, current.load()));
    }

    let mut fetch_from = |first: Expr| {
        let index = declare_index(unit, counted, clamped(counted, Expr::sum(first, unit.load(ahead))), span);
        unrolled(unit, ahead, trips, [&[index], &fetch[..]].concat())
    };
    let following = Place { variable: start, path: Vec::new(), ty: ty.clone() }.load().plus(trips);
    prologue.push(fetch_from(Expr::int(0, ty.clone())));
    let fetch_next = Stmt::when(has_trip(counted, following.clone()), vec![fetch_from(following)], span);

    let (trip, mut work) = (Expr::sum(unit.load(start), unit.load(ahead)), counted.body.clone());
    replace_exprs(&mut work, &replacements);
    work.insert(0, declare_index(unit, counted, trip.clone(), span));
    let work = vec![Stmt::when(has_trip(counted, trip), work, span)];
    strip.extend([unrolled(unit, ahead, trips, advance), fetch_next, unrolled(unit, ahead, trips, work)]);
    prologue.push(over_batches(unit, counted, start, trips, strip));
    Stmt::when(has_trip(counted, Expr::int(0, Type::I64)), prologue, span)
}
