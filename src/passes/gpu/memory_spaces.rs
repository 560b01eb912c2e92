//! Decides which locals cannot live in a thread's registers or on its stack, and gives each a [`MemorySpace`].
//!
//! All the threads of a gang or worker compute its scalars for themselves. What they must share goes to shared memory.
//! So that stacks stay small, large arrays go to slabs in a kernel, and to the arena in a routine.

use std::cmp::Reverse;
use std::sync::Arc;

use super::kernel_analysis::KernelAnalysis;
use crate::analysis::liveness;
use crate::ir::*;
use crate::passes::Context;
use crate::source::Span;
use crate::target::{self, memory};

/// An initial value up to this size is stored without a loop.
const MAX_UNROLLED_BYTES: u64 = 1 << 10;

pub fn run(cx: &mut Context, region: &Compute, kernel: &mut Kernel) {
    let analysis = KernelAnalysis::new(cx, region, &kernel.body);
    let mut shared = shared_scalars(cx, kernel);
    shared.retain(|&variable| analysis.is_gang_private(cx.unit, variable));
    // A kernel's parameter is each thread's own, so the gang gets a copy.
    for parameter in &shared - &analysis.effects.declared {
        let copy = cx.unit.clone_as_local(parameter);
        rename(&mut kernel.body, parameter, copy);
        kernel.body.insert(0, StmtKind::Declare(copy, Some(cx.unit.load(parameter))).at(region.span));
        shared.insert(copy);
    }

    assign_spaces(cx.unit, &analysis, kernel, &shared);
    for (local, _) in kernel.frame.slabs().filter(|(_, slab)| slab.is_interleaved) {
        if let Type::View(view) = &mut cx.unit[local].ty {
            Arc::make_mut(view).unit_stride = false;
        }
        retype_views(cx.unit, &mut kernel.body);
    }
    // Only one thread may store an initial value in memory that several share.
    let spaces = &kernel.frame.spaces;
    separate_initial_values(cx.unit, &mut kernel.body, &spaces.keys().copied().collect());

    // Small blocks pack the most threads' private arrays into shared memory.
    if let Geometry::Nest { threads, is_given, .. } = &mut kernel.geometry
        && !spaces.is_empty()
    {
        (*threads, *is_given) = (Size::Constant(target::WARP_SIZE), false);
    }
}

fn assign_spaces(unit: &Unit, analysis: &KernelAnalysis, kernel: &mut Kernel, shared_scalars: &Variables) {
    let (mut shared_bytes, mut stack_bytes) = (0, 0);
    kernel.outer_scope().walk(&kernel.body, &mut |stmt, scope| {
        let Some(local) = stmt.introduced() else { return };
        let space = if let StmtKind::Allocate(_, bounds) = &stmt.kind {
            let is_interleaved = scope == ExecutionScope::Thread && !analysis.effects.escaped.contains(&local);
            match analysis.allocated_elements(unit, bounds) {
                Some(elements) => MemorySpace::Slab(Slab { owner: scope, elements, is_interleaved }),
                None if scope != ExecutionScope::Thread => MemorySpace::Heap(scope),
                None => return,
            }
        } else {
            let Some(Layout { size, .. }) = unit.layout(&unit[local].ty) else { return };
            let is_array = unit[local].ty.is_array();
            let owner = if is_array || shared_scalars.contains(&local) { scope } else { ExecutionScope::Thread };
            let fits_stack =
                size <= memory::STACK_PER_LOCAL && (!is_array || stack_bytes + size <= memory::STACK_PER_KERNEL);
            match owner {
                ExecutionScope::Thread if fits_stack => return stack_bytes += if is_array { size } else { 0 },
                ExecutionScope::Gang if shared_bytes + size <= memory::SHARED_FOR_PRIVATES => {
                    shared_bytes += size;
                    MemorySpace::Shared
                }
                _ => MemorySpace::Slab(Slab { owner, elements: Expr::int(1, Type::I64), is_interleaved: false }),
            }
        };
        kernel.frame.spaces.insert(local, space);
    });
}

/// The scalars and records through which the threads of a gang or worker communicate.
fn shared_scalars(cx: &Context, kernel: &Kernel) -> Variables {
    let (body, mut shared) = (&kernel.body, Variables::new());
    let live = std::cell::LazyCell::new(|| liveness::live_after_loops(cx.analysis(), body, &Variables::new()));
    let partials = per_thread_partials(kernel);
    kernel.outer_scope().walk(body, &mut |stmt, scope| {
        if scope == ExecutionScope::Thread {
            return;
        }
        for expr in stmt.exprs() {
            expr.walk(&mut |node| match &node.kind {
                ExprKind::Address(place) if cx.unit.indirections(place) == 0 => _ = shared.insert(place.variable),
                _ => {}
            });
        }

        if let Some(counted) = stmt.as_loop().filter(|_| scope.inside(stmt) != scope) {
            let inside = cx.effects(&counted.body);
            let is_result = |it: VarId| {
                live.get(&counted.label).is_some_and(|live| live.contains(&it)) && is_read_outside_lanes(cx, body, it)
            };
            let written = inside.assigned.difference(&inside.declared).filter(|variable| !partials.contains(variable));
            shared.extend(written.filter(|&&variable| inside.atomic.contains(&variable) || is_result(variable)));
        }
    });
    shared.retain(|&variable| !matches!(cx.unit[variable].ty, Type::View(_)));
    shared
}

/// The partial results that each thread accumulates for itself. That is all of them but a gang's contribution to a
/// reduction across the grid, which the kernel's outermost block assigns.
fn per_thread_partials(kernel: &Kernel) -> Variables {
    let is_gangs = |partial: VarId| {
        kernel.body.iter().any(|stmt| matches!(&stmt.kind, StmtKind::Assign(target, _) if target.variable == partial))
    };
    let mut partials = Variables::new();
    walk(&kernel.body, &mut |stmt| match stmt.kind {
        StmtKind::Collective(scope, Collective::Reduce { partial, .. })
            if scope != ExecutionScope::Grid || !is_gangs(partial) =>
        {
            partials.insert(partial);
        }
        _ => {}
    });
    partials
}

/// Whether anything reads the variable, other than the lanes of a loop that use it as a temporary.
fn is_read_outside_lanes(cx: &Context, block: &[Stmt], variable: VarId) -> bool {
    block.iter().any(|stmt| {
        let is_lanes_temporary =
            ExecutionScope::Gang.inside(stmt) == ExecutionScope::Thread && is_temporary_of(cx, stmt, variable);
        cx.analysis().header_effects(stmt).read.contains(&variable)
            || !is_lanes_temporary && stmt.blocks().into_iter().any(|inner| is_read_outside_lanes(cx, inner, variable))
    })
}

/// Whether a variable is a loop's temporary. For a record, the loop must assign each component that it uses, and must
/// not subscript any with its own index.
fn is_temporary_of(cx: &Context, stmt: &Stmt, variable: VarId) -> bool {
    let (block, effects) = (std::slice::from_ref(stmt), cx.stmt_effects(stmt));
    if !matches!(cx.unit[variable].ty, Type::Record(_)) || !effects.assigned.contains(&variable) {
        return effects.assigned.contains(&variable);
    }
    let mut targets: Vec<&Place> = Vec::new();
    walk(block, &mut |inner| targets.extend(inner.places().into_iter().filter(|it| it.variable == variable)));
    walk_exprs(block, &mut |expr| {
        targets.extend(expr.place().filter(|it| it.variable == variable && matches!(expr.kind, ExprKind::Address(_))));
    });

    let shared = stmt.as_loop().map_or_else(Vec::new, Loop::collapsed);
    let is_assigned = |place: &Place| {
        targets.iter().any(|it| it.path.is_empty() || place.path.is_empty() || it.path[0] == place.path[0])
    };
    let is_by_lane = |place: &Place| place.subscripts().iter().any(|at| shared.iter().any(|it| at.mentions(it.index)));
    !any_place(block, &|place| place.variable == variable && (!is_assigned(place) || is_by_lane(place)))
}

/// Moves a routine's largest locals to the arena until the rest fit on the stack.
pub fn in_routine(cx: &mut Context, routine: RoutineId, body: &mut Block) {
    let mut locals = Vec::new();
    walk(body, &mut |stmt| {
        if let StmtKind::Declare(local, _) = stmt.kind
            && matches!(cx.unit[local].ty, Type::Array(..) | Type::Record(_))
            && let Some(layout) = cx.unit.layout(&cx.unit[local].ty)
        {
            locals.push((Reverse(layout.size), local));
        }
    });
    locals.sort();

    let room = if cx.is_recursive(routine) { memory::STACK_PER_RECURSIVE_CALL } else { memory::STACK_PER_CALL };
    let mut on_stack: u64 = locals.iter().fold(0, |total, (Reverse(size), _)| total.saturating_add(*size));
    let mut moved = Variables::new();
    for (Reverse(size), local) in locals {
        if on_stack > room {
            moved.insert(local);
            on_stack = on_stack.saturating_sub(size);
        }
    }
    separate_initial_values(cx.unit, body, &moved);
    cx.unit[routine].frame.in_arena = moved;
}

/// Turns the initial values of some locals into assignments.
fn separate_initial_values(unit: &mut Unit, body: &mut Block, locals: &Variables) {
    if locals.is_empty() {
        return;
    }
    expand_stmts(body, &mut |stmt| match stmt.kind {
        StmtKind::Declare(local, Some(value)) if locals.contains(&local) => {
            let mut block = vec![StmtKind::Declare(local, None).at(stmt.span)];
            initialise(unit, unit.place(local), value, stmt.span, &mut block);
            block
        }
        _ => vec![stmt],
    });
}

/// Like `assign_all`, but a loop stores the zeros that end a long array, as in `double a[100000] = {0}`.
fn initialise(unit: &mut Unit, target: Place, value: Expr, span: Span, block: &mut Block) {
    let is_large = unit.layout(&target.ty).is_none_or(|layout| layout.size > MAX_UNROLLED_BYTES);
    let (Type::Array(element, dimensions), ExprKind::Aggregate(given), true) = (&target.ty, &value.kind, is_large)
    else {
        return assign_all(target, value, span, block);
    };
    let element_at = |position: Expr| {
        let (mut subscripts, mut stride) = (Vec::new(), 1);
        for dimension in dimensions {
            let steps = position.clone().by_constant(BinaryOp::Divide, stride);
            subscripts.push(steps.by_constant(BinaryOp::Remainder, dimension.extent).plus(dimension.lower));
            stride *= dimension.extent;
        }
        target.clone().index(subscripts)
    };

    for (position, value) in (0..).zip(given) {
        initialise(unit, element_at(Expr::int(position, Type::I64)), value.clone(), span, block);
    }
    let (index, first, mut body) = (unit.add_local("zeroed", Type::I64, span), given.len() as i64, Block::new());
    initialise(unit, element_at(unit.load(index).plus(first)), Expr::zero(element), span, &mut body);
    let count: i64 = dimensions.iter().map(|dimension| dimension.extent).product();
    block.push(Loop::counting(unit, index, Expr::int(count - first, Type::I64), body).at(span));
}
