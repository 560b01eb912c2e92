//! Multi-versioning: the forms in which a kernel is compiled, and the tests by which its launcher picks one.
//!
//! The general version is always right. The compact version is the same code compiled with more assumptions. A variant
//! is different code, which another pass has written, and it makes those assumptions too.

use crate::analysis::effects::Effects;
use crate::ir::*;
use crate::passes::Context;
use crate::passes::canonicalise::propagate;
use crate::target::{self, block};

/// Replaces the views that are sections of an array whenever their shapes match it, as they nearly always do.
pub fn assume_shapes(cx: &mut Context, region: &Compute, kernel: &mut Kernel) {
    let has_views = any_stmt(&kernel.body, &|stmt| matches!(stmt.kind, StmtKind::Bind(..)));
    if !has_views || !loops_in(&kernel.body).into_iter().any(Loop::is_parallel) {
        return;
    }
    let mut body = kernel.body.clone();
    let conditions = propagate::assuming_shapes(cx, region, &mut body);
    if !conditions.is_empty() {
        cx.optimised(
            kernel.span,
            "dummy arrays are read as sections of their actual arguments, if their shapes match (reshape)",
        );
        assume(kernel, body, conditions, Vec::new());
    }
}

/// Nested loops that may have to run in order can be neither interchanged nor coarsened. A variant needs no such care,
/// since it starts only if none must.
pub fn assume_independent(cx: &mut Context, _: &Compute, kernel: &mut Kernel) {
    let encloses_parallel = |it: &&Loop| {
        it.is_conditionally_parallel() && it.body.last().and_then(Stmt::as_loop).is_some_and(Loop::is_parallel)
    };
    if !loops_in(&kernel.principal().body).iter().any(encloses_parallel) {
        return;
    }
    cx.optimised(
        kernel.span,
        "a second version runs if the checks at launch find every loop independent (assume-independent)",
    );
    let (mut body, mut tests) = (kernel.principal().body.clone(), Vec::new());
    walk_loops_mut(&mut body, &mut |counted| {
        if let Some(request) = counted.request.as_mut().filter(|request| request.openmp.is_none()) {
            tests.extend(request.must_be_disjoint.drain(..).map(|(a, b)| LaunchTest::Overlap(a, b)));
            tests.extend(request.in_order_if.take().map(LaunchTest::Holds));
        }
    });
    principal_variant(kernel).body = body;
    kernel.in_order_if.extend(tests);
}

/// Gives the principal kernel a body that is right only if some conditions hold, and some pairs do not overlap.
pub fn assume(kernel: &mut Kernel, body: Block, conditions: Vec<Expr>, disjoint: Vec<(VarId, VarId)>) {
    let principal =
        if conditions.is_empty() && disjoint.is_empty() { kernel.principal_mut() } else { principal_variant(kernel) };
    principal.rebuild(body);
    principal.requirements.extend(conditions.into_iter().map(LaunchTest::Holds));
    principal.overlaps.extend(disjoint.into_iter().map(|(a, b)| LaunchTest::Overlap(a, b)));
}

/// Gives the principal kernel a body that uses the region's hoisted members.
pub fn assume_members(kernel: &mut Kernel, body: Block) {
    let principal = principal_variant(kernel);
    principal.rebuild(body);
    principal.requirements.push(LaunchTest::KnowsMembers);
}

/// Makes a kernel the fallback for a variant, whose body the caller must set.
fn principal_variant(kernel: &mut Kernel) -> &mut Kernel {
    if !std::mem::replace(&mut kernel.is_fallback, true) {
        let Kernel { span, setup, sizes, geometry, in_order_if, ordered_level, .. } = kernel;
        let variant = Kernel {
            span: *span,
            setup: setup.clone(),
            sizes: sizes.clone(),
            geometry: geometry.clone(),
            in_order_if: in_order_if.clone(),
            ordered_level: *ordered_level,
            form: KernelForm::Assuming,
            ..Kernel::default()
        };
        kernel.variant = Some(Box::new(variant));
    }
    kernel.principal_mut()
}

pub fn specialise(_: &mut Context, _: &Compute, kernel: &mut Kernel) {
    kernel.is_specialised = !matches!(kernel.geometry, Geometry::Single) && !kernel.is_fallback;
    // Partial results and slabs are reserved for each block, so such a kernel keeps to the blocks that are resident.
    let has_scratch = kernel.grid_reductions().next().is_some() || !kernel.frame.spaces.is_empty();
    let has_both_versions = kernel.is_specialised && kernel.form == KernelForm::Outlined;
    if let Geometry::Nest { axes, covers, .. } = &mut kernel.geometry {
        *covers = has_both_versions && !has_scratch && axes.iter().all(|axis| axis.trips.is_some());
    }
}

/// The variant that `rewrite` makes of a kernel, if the launcher could tell when to start it.
pub fn make_variant(
    cx: &mut Context,
    region: &Compute,
    kernel: &Kernel,
    rewrite: impl FnOnce(&mut Context, &Kernel, &Effects) -> Option<Kernel>,
) -> Option<Box<Kernel>> {
    if !kernel.is_specialised || !kernel.frame.spaces.is_empty() || !matches!(kernel.geometry, Geometry::Nest { .. }) {
        return None;
    }

    // A variant reorders accesses, so the launcher must be able to see that its arrays do not overlap.
    let effects = cx.effects(&kernel.body);
    let is_testable = |variable: VarId| match cx.unit[variable].ty {
        Type::Pointer(_) => cx.unit[variable].is_host() && !effects.assigned.contains(&variable),
        Type::View(_) => cx.unit[variable].is_host(),
        _ => true,
    };
    if effects.is_indirect || !effects.free().into_iter().all(is_testable) {
        return None;
    }

    launchable(region, Kernel { span: kernel.span, is_specialised: true, ..rewrite(cx, kernel, &effects)? })
}

/// A variant, unless the launcher would have to read device memory to start it.
pub fn launchable(region: &Compute, variant: Kernel) -> Option<Box<Kernel>> {
    let needs_device = |count: &&Expr| region.resident.iter().any(|&scalar| count.mentions(scalar));
    (!variant.launch_exprs().iter().any(needs_device)).then(|| Box::new(variant))
}

pub fn set_launch_bounds(_: &mut Context, _: &Compute, kernel: &mut Kernel) {
    let threads = match kernel.geometry {
        Geometry::Single => 1,
        Geometry::Nest { threads: Size::Constant(threads), .. } => threads,
        Geometry::Rows { .. } if may_widen_rows(kernel) => target::MAX_THREADS_PER_BLOCK,
        Geometry::Rows { .. } => block::FOR_ROWS,
        Geometry::Levels { workers: Size::Constant(workers), lanes: Size::Constant(lanes), .. } => {
            workers.max(1).saturating_mul(lanes.max(1))
        }
        _ => block::MAX_IF_UNKNOWN,
    };
    let calls_other_files = !kernel.frame.services.external.is_empty();
    let limit = if calls_other_files { block::MAX_WITH_EXTERNAL_CALLS } else { target::MAX_THREADS_PER_BLOCK };
    kernel.max_threads = threads.clamp(1, limit);
}

/// Whether a kernel's rows may be long, and it needs so few registers that one of them could fill the largest block.
fn may_widen_rows(kernel: &Kernel) -> bool {
    let Geometry::Rows { length: RowLength::Trips(Some(length)), .. } = &kernel.geometry else { return false };
    length.as_int().is_none_or(|trips| trips > target::MAX_THREADS_PER_BLOCK)
        && kernel.frame.spaces.is_empty()
        && count_stmts(&kernel.body) <= block::MAX_STATEMENTS_FOR_WIDE_ROWS
        && !any_stmt(&kernel.body, &|stmt| matches!(stmt.kind, StmtKind::Call(_)))
}

/// Decides which kernels of a launch have a compact version, and completes the tests that pick one.
pub fn choose(cx: &mut Context, region: &Compute, kernel: &mut Kernel) {
    let (mut in_order_if, mut overlaps, mut parameters) = (Vec::new(), Vec::new(), Vec::new());
    let mut next = Some(&mut *kernel);
    while let Some(version) = next {
        let gains =
            |it: &Parameter| it.passing == Passing::Layout || it.is_guarded || it.aliasing == Aliasing::NeverIfCompact;
        version.has_compact_version =
            version.is_specialised && (version.covers_nest() || version.frame.parameters.iter().any(gains));
        forget_unlocated(region, version);
        in_order_if.append(&mut version.in_order_if);
        overlaps.append(&mut version.overlaps);
        parameters.extend_from_slice(&version.frame.parameters);
        next = version.variant.as_deref_mut();
    }

    let views = unique(parameters.iter().filter(|it| it.passing == Passing::Layout).map(|it| it.variable));
    let size_test = |&Parameter { variable, passing, is_guarded, .. }: &Parameter| match passing {
        _ if !region.is_located(variable) => None,
        _ if is_guarded => Some(LaunchTest::NeedsNoGuard(variable)),
        Passing::Layout if !cx.unit[variable].has_reliable_size() => Some(LaunchTest::IsSmall(variable)),
        _ => None,
    };
    let are_compact = (!views.is_empty()).then_some(LaunchTest::AreCompact(views));
    kernel.compact_if = unique(are_compact.into_iter().chain(parameters.iter().filter_map(size_test)));
    kernel.in_order_if = unique(in_order_if.into_iter());
    kernel.overlaps = unique(overlaps.into_iter().filter(|test| !kernel.in_order_if.contains(test)));
}

/// The launcher knows neither the place nor the size of data that it has not looked up.
fn forget_unlocated(region: &Compute, kernel: &mut Kernel) {
    for test in kernel.in_order_if.iter_mut().chain(&mut kernel.overlaps) {
        if matches!(*test, LaunchTest::Overlap(a, b) if !region.is_located(a) || !region.is_located(b)) {
            *test = LaunchTest::Holds(Expr::truth(true));
        }
    }
    if let Geometry::Rows { rows, length } = &mut kernel.geometry
        && matches!(*length, RowLength::ShareOf(array) if rows.is_none() || !region.is_located(array))
    {
        *length = RowLength::Trips(None);
    }
}
