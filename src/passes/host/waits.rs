//! Lets synchronous regions return before their kernels have finished.
//!
//! `skip-waits` applies in a launch sequence, where the host reads no clock and calls no library before the wait at its
//! end. `--defer-waits` applies everywhere. The runtime still waits if a region moves data or has a result, and outside
//! a sequence if the program holds the device address of the region's data.

use crate::analysis::alias::holds_addresses;
use crate::ir::*;
use crate::passes::Context;

pub fn skip(cx: &mut Context) {
    for number in 0..cx.unit.launch_sequences.len() {
        for id in cx.unit.launch_sequences[number].regions.clone() {
            if let Some(deferral) = deferral_of(cx, id) {
                deferral.in_sequence = true;
                cx.unit.launch_sequences[number].ends_with_wait = true;
                cx.optimised(
                    cx.unit[id].span,
                    "the host waits once, after this region and its neighbours (skip-waits)",
                );
            }
        }
    }
}

pub fn defer(cx: &mut Context) {
    if cx.options.defers_waits {
        for id in cx.unit.construct_ids() {
            if let Some(deferral) = deferral_of(cx, id) {
                deferral.indefinitely = true;
                cx.optimised(cx.unit[id].span, "the host need not wait for this region (--defer-waits)");
            }
        }
    }
}

/// `None` unless the construct is a synchronous region that can defer its wait.
fn deferral_of<'a>(cx: &'a mut Context, id: ConstructId) -> Option<&'a mut Deferral> {
    let Construct { queue, openmp, .. } = &cx.unit[id];
    let names_device = openmp.as_ref().is_some_and(|target| target.device.is_some());
    if queue.is_some() || names_device || cx.options.compares_with_host || !can_defer(cx, cx.unit[id].compute()?) {
        return None;
    }
    if let ConstructKind::Compute(region) = &mut cx.unit[id].kind { Some(&mut region.defers_wait) } else { None }
}

fn can_defer(cx: &Context, region: &Compute) -> bool {
    let has_result = |capture: &Capture| {
        capture.lookup().is_some_and(|it| it.is_result)
            && capture.is_written
            && !region.is_mapped(cx.unit, capture.variable)
    };
    is_contained(cx, region) && !region.captures.iter().any(has_result)
}

/// Whether a region has kernels, which touch only the data that the launcher looks up and print nothing. The runtime can
/// then judge whether the host could tell when they run.
pub fn is_contained(cx: &Context, region: &Compute) -> bool {
    let makes_pointer = |node: &Expr| is_conversion(node, Type::is_integer, Type::is_pointer);
    let keeps_to_its_data = |kernel: &Kernel| {
        let effects = cx.effects(&kernel.body);
        !effects.is_indirect
            && !effects.is_impure
            && !cx.with_callee_bodies(&kernel.body).any(|body| any_expr(body, &makes_pointer))
    };
    !region.kernels.is_empty()
        && region.kernels.iter().all(keeps_to_its_data)
        && !any_expr(&region.body, &makes_pointer)
}

/// Tells the runtime of data whose device address a region may leave where the host, or a later kernel, can read it.
pub fn expose_addresses(cx: &mut Context, region: &mut Compute) {
    let unit = &*cx.unit;
    let stores_pointer = |stmt: &Stmt| {
        let is_shared = |target: &Place| !target.path.is_empty() || unit[target.variable].is_host();
        matches!(&stmt.kind, StmtKind::Assign(target, _) if target.ty.is_pointer() && is_shared(target))
    };
    let makes_integer = |node: &Expr| is_conversion(node, Type::is_pointer, Type::is_integer);
    let exposes = |body: &[Stmt]| any_stmt(body, &stores_pointer) || any_expr(body, &makes_integer);
    let may_store_address = |stmt: &Stmt| {
        let is_shared =
            |place: &Place| !place.path.is_empty() || !matches!(unit[place.variable].storage, Storage::Local);
        matches!(&stmt.kind, StmtKind::Call(call) if unit[call.routine].body.is_none())
            || stmt.places().into_iter().any(|place| is_shared(place) && holds_addresses(unit, &place.ty))
    };

    for body in region.kernels.iter().map(|kernel| &kernel.body).chain([&region.body]) {
        let modifier = if cx.with_callee_bodies(body).any(exposes) {
            Modifier::Exposes
        } else if cx.with_callee_bodies(body).any(|body| any_stmt(body, &may_store_address)) {
            Modifier::Leaks
        } else {
            continue;
        };

        // Only `hoist-members` needs to know of a leak, and it reads nothing from a view.
        let mut escaped = cx.effects(body).escaped;
        escaped.retain(|&variable| modifier == Modifier::Exposes || !matches!(unit[variable].ty, Type::View(_)));
        for capture in region.captures.iter_mut().filter(|capture| escaped.contains(&capture.variable)) {
            if let CaptureMode::Device(lookup) = &mut capture.mode {
                lookup.modifiers.insert(modifier);
            }
        }
    }
}

fn is_conversion(node: &Expr, from: fn(&Type) -> bool, to: fn(&Type) -> bool) -> bool {
    matches!(&node.kind, ExprKind::Convert(operand) if from(&operand.ty) && to(&node.ty) && operand.as_int().is_none())
}
