//! Privatises a histogram: gives each block its own copy, in shared memory, of a small array that a kernel only
//! accumulates into atomically. The block merges its copy into the array when it ends.
//!
//! The launcher cannot find an array that lies in a struct, or behind a stored pointer. For such updates a block keeps a
//! cache, in which the first addresses to come take the slots.

use super::build::unrolled;
use super::reductions::new_partial;
use super::versions::launchable;
use crate::analysis::alias::{Access, Accesses, Aliases, Evidence};
use crate::analysis::reduction::combination;
use crate::ir::*;
use crate::passes::Context;
use crate::source::Span;
use crate::target::tally as tuning;

pub fn run(cx: &mut Context, region: &Compute, kernel: &mut Kernel) {
    let has_atomics = any_stmt(&kernel.body, &|stmt| matches!(stmt.kind, StmtKind::Atomic(_)));
    let has_slabs = kernel.frame.spaces.values().any(|space| !matches!(space, MemorySpace::Shared));
    if !has_atomics || has_slabs || kernel.variant.is_some() || !kernel.is_specialised {
        return;
    }
    let (effects, aliases) = (cx.effects(&kernel.body), Aliases::of(cx.unit, &kernel.body));
    let accesses = Accesses::of(cx.analysis(), &kernel.body);
    let (mut tallies, mut overlaps) = (Vec::new(), Vec::new());
    for tally in effects.atomic.iter().filter_map(|&variable| tally_of(cx, &kernel.body, variable)) {
        // The array gets its updates late, so no other name may lead to it.
        let mut own = accesses.clone();
        own.loads.extend(own.stores.extract_if(|store| store.object.variable() != Some(tally.variable)));
        if let Some(pairs) = aliases.needed_apart(cx.unit, &own) {
            overlaps.extend(pairs.into_iter().map(|(a, b)| LaunchTest::Overlap(a, b)));
            tallies.push(tally);
        }
    }
    if !tallies.is_empty() {
        let variant = Kernel { overlaps, ..with_tallies(cx, kernel, tallies) };
        kernel.variant = launchable(region, variant);
    } else if let Some((cache, disjoint)) = cache_of(cx, &kernel.body, &aliases) {
        cx.optimised(kernel.span, "each gang gathers its atomic updates in a cache in shared memory (tally)");
        let overlaps = disjoint.into_iter().map(|(a, b)| LaunchTest::Overlap(a, b)).collect();
        let variant = Kernel { atomic_cache: Some(cache), overlaps, ..with_tallies(cx, kernel, Vec::new()) };
        kernel.variant = launchable(region, variant);
    }
}

/// The operator and the type of a kernel's atomic updates, if they are all alike and nothing else touches their targets.
/// Also gives the arrays that must not overlap for that.
fn cache_of(cx: &Context, body: &Block, aliases: &Aliases) -> Option<(AtomicCache, Vec<(VarId, VarId)>)> {
    if count_stmts(body) > tuning::MAX_STATEMENTS_FOR_CACHE || !cx.effects(body).called.is_empty() {
        return None;
    }
    let (mut rest, mut atomics) = (body.clone(), Vec::new());
    expand_stmts(&mut rest, &mut |stmt| match stmt.kind {
        StmtKind::Atomic(atomic) => {
            atomics.push(atomic);
            Block::new()
        }
        _ => vec![stmt],
    });

    let (mut others, mut kinds) = (Accesses::of(cx.analysis(), &rest), Vec::new());
    for Atomic { target, update, capture } in &atomics {
        let is_in_struct = target.path.len() > 1 && cx.unit[target.variable].is_host();
        let is_word = matches!(target.ty, Type::Int(4 | 8) | Type::Unsigned(4 | 8) | Type::Real(4 | 8));
        let (op, operand) = combination(update.as_ref()?).filter(|_| capture.is_none() && is_in_struct && is_word)?;
        kinds.push(AtomicCache { op, element: target.ty.clone() });
        for read in [operand, target.clone().address()] {
            others.loads.extend(Accesses::of_expr(cx.unit, &read).loads);
        }
    }

    let mut disjoint = Vec::new();
    for target in atomics.iter().map(|atomic| Access::of_place(cx.unit, &atomic.target)) {
        for other in others.all() {
            if target.object != other.object || target.object.variable().is_none() {
                disjoint.extend(aliases.apart_if_disjoint(cx.unit, &target, other)?);
            } else if aliases.may_overlap(cx.unit, &target, other, Evidence::Possible) {
                return None;
            }
        }
    }
    let [kind] = <[AtomicCache; 1]>::try_from(unique(kinds.into_iter())).ok()?;
    Some((kind, disjoint))
}

fn with_tallies(cx: &mut Context, kernel: &Kernel, mut tallies: Vec<Tally>) -> Kernel {
    let is_nest = matches!(kernel.geometry, Geometry::Nest { .. }) && kernel.frame.spaces.is_empty();
    let mut body = kernel.body.clone();
    for tally in &mut tallies {
        let name = cx.name(tally.variable);
        let message = format!("if `{name}` is small, each gang accumulates into a copy in shared memory (tally)");
        cx.optimised(kernel.span, message);
        if is_nest {
            accumulate_in_threads(cx.unit, &mut body, tally, kernel.span);
        }
    }

    let arrays = Vec::from_iter(tallies.iter().map(|tally| tally.variable));
    let mut variant = Kernel {
        span: kernel.span,
        body,
        geometry: kernel.geometry.clone(),
        frame: kernel.frame.clone(),
        requirements: Vec::from_iter((!arrays.is_empty()).then_some(LaunchTest::CanTally(arrays))),
        tallies,
        is_specialised: true,
        form: KernelForm::Tallied,
        ..Kernel::default()
    };
    if let Geometry::Nest { axes, threads, is_given, covers } = &mut variant.geometry {
        *covers = false;
        if is_nest {
            (*threads, *is_given) = (Size::Constant(tuning::THREADS), true);
            variant.resident_blocks = Some(tuning::RESIDENT_BLOCKS);
        }
        let points = NestAxis::points(axes);
        let blocks = points.map(|it| it.by_constant(BinaryOp::Divide, tuning::THREADS * tuning::MIN_TRIPS_PER_THREAD));
        variant.requirements.splice(..0, blocks.map(LaunchTest::FillsDevice));
    }
    variant
}

/// `None` unless the kernel only accumulates into the variable, and always with one operator.
fn tally_of(cx: &Context, body: &Block, variable: VarId) -> Option<Tally> {
    let element = std::iter::successors(Some(&cx.unit[variable].ty), |ty| ty.element()).last()?.clone();
    let mut ops = Vec::new();
    walk(body, &mut |stmt| match &stmt.kind {
        _ if !cx.analysis().header_effects(stmt).touches(variable) => {}
        StmtKind::Atomic(Atomic { target, update: Some(update), capture: None })
            if cx.unit.is_in_own_data(target)
                && target.ty == element
                && !stmt.exprs().iter().any(|expr| cx.analysis().expr_effects(expr).touches(variable)) =>
        {
            ops.push(combination(update));
        }
        _ => ops.push(None),
    });

    let updates: Vec<(ReductionOp, Expr)> = ops.into_iter().collect::<Option<_>>()?;
    let (op, operand) = updates.first()?.clone();
    let is_whole = match operand.kind {
        ExprKind::Real(value) => value.fract() == 0.0 && matches!(element, Type::Real(4 | 8)),
        ExprKind::Int(_) => element == Type::I64,
        _ => false,
    };
    let is_count = op == ReductionOp::Add
        && is_whole
        && operand.ty == element
        && updates.iter().all(|(_, other)| *other == operand);
    let tally = Tally { variable, op, element, step: is_count.then_some(operand) };
    (cx.unit[variable].is_host() && updates.iter().all(|&(other, _)| other == op)).then_some(tally)
}

/// Gives each thread a copy of a tiny variable, which it adds to the block's when it has run all its trips.
fn accumulate_in_threads(unit: &mut Unit, body: &mut Block, tally: &mut Tally, span: Span) {
    let &mut Tally { variable, op, ref element, ref mut step } = tally;
    let dimensions = match &unit[variable].ty {
        Type::Array(inner, dimensions) if **inner == *element && unit[variable].has_reliable_size() => {
            dimensions.clone()
        }
        ty if ty == element => Vec::new(),
        _ => return,
    };
    let count = dimensions.iter().fold(1i64, |count, dimension| count.saturating_mul(dimension.extent));
    if !(1..=tuning::MAX_ELEMENTS_PER_THREAD).contains(&count) {
        return;
    }

    *step = None;
    let partial = new_partial(unit, variable);
    walk_mut(body, &mut |stmt| match &stmt.kind {
        StmtKind::Atomic(Atomic { target, update: Some(update), .. }) if target.variable == variable => {
            let own = Place { variable: partial, ..target.clone() };
            stmt.kind = StmtKind::Assign(own.clone(), update.clone().with_old_as(&own.load()));
        }
        _ => {}
    });

    let indices: Vec<_> =
        dimensions.iter().map(|dimension| (unit.add_local("slot", Type::I32, span), dimension)).collect();
    let subscripts =
        indices.iter().map(|(index, dimension)| unit.load(*index).convert(&Type::I64).plus(dimension.lower));
    let path = Vec::from_iter((!indices.is_empty()).then(|| Projection::Index(subscripts.collect())));
    let [own, target] = [partial, variable].map(|variable| Place { variable, path: path.clone(), ty: element.clone() });
    // An element that nothing touched may not be on the device.
    let is_touched = Expr::binary(BinaryOp::NotEqual, own.clone().load(), op.identity(element));
    let merge = Stmt::when(is_touched, vec![Atomic::accumulate(target, op, own.clone().load()).at(span)], span);
    let clear = StmtKind::Assign(own, op.identity(element)).at(span);

    let [clear, merge] = [clear, merge].map(|stmt| {
        indices.iter().fold(stmt, |inner, (index, dimension)| unrolled(unit, *index, dimension.extent, vec![inner]))
    });
    body.splice(0..0, [StmtKind::Declare(partial, None).at(span), clear]);
    body.push(merge);
}
