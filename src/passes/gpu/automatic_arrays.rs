//! Inlines a thread's calls of routines that have automatic or very large arrays, if the launcher can size them all.
//!
//! The arrays then get slabs like the kernel's own: no more memory than the resident threads need, laid out so that
//! accesses coalesce. The arrays of a routine that stays a call come from the arena.

use super::kernel_analysis::KernelAnalysis;
use crate::ir::*;
use crate::passes::Context;
use crate::passes::canonicalise::inline;
use crate::source::Span;
use crate::target::memory;

/// Each call has slabs of its own, so only a few are inlined.
const MAX_INLINED_CALLS: usize = 16;

pub fn run(cx: &mut Context, region: &Compute, kernel: &mut Kernel) {
    // Slabs are reserved for every block, and a launch may start fewer only if no clause gives their number.
    if kernel.sizes.gangs.is_empty() && any_stmt(&kernel.body, &|stmt| matches!(stmt.kind, StmtKind::Call(_))) {
        let (analysis, scope) = (KernelAnalysis::new(cx, region, &kernel.body), kernel.outer_scope());
        Inliner { cx, analysis, count: 0 }.block(&mut kernel.body, scope);
    }
}

/// The same before loops have their threads, so that the passes which choose those see the routines' accesses. It takes
/// the calls in the innermost parallel loops, and says whether it has inlined any.
pub fn before_mapping(cx: &mut Context, region: &Compute, kernel: &mut Kernel) -> bool {
    let has_arrays = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Call(call) if has_large_locals(cx, call.routine));
    if !kernel.sizes.gangs.is_empty() || !any_stmt(&kernel.body, &has_arrays) {
        return false;
    }
    let mut inliner = Inliner { analysis: KernelAnalysis::new(cx, region, &kernel.body), cx, count: 0 };
    walk_loops_mut(&mut kernel.body, &mut |counted| {
        if counted.is_parallel() && !loops_in(&counted.body).into_iter().any(Loop::is_parallel) {
            inliner.block(&mut counted.body, ExecutionScope::Thread);
        }
    });
    inliner.count > 0
}

struct Inliner<'a, 'c> {
    cx: &'a mut Context<'c>,
    analysis: KernelAnalysis<'a>,
    count: usize,
}

impl Inliner<'_, '_> {
    fn block(&mut self, block: &mut Block, scope: ExecutionScope) {
        for mut stmt in std::mem::take(block) {
            if let StmtKind::Call(call) = &stmt.kind
                && scope == ExecutionScope::Thread
                && self.count < MAX_INLINED_CALLS
                && has_large_locals(self.cx, call.routine)
                && let Some(mut inlined) = self.sized_copy(call, stmt.span)
            {
                self.count += 1;
                self.block(&mut inlined, scope);
                block.extend(inlined);
            } else {
                let inside = scope.inside(&stmt);
                stmt.blocks_mut().into_iter().for_each(|inner| self.block(inner, inside));
                block.push(stmt);
            }
        }
    }

    /// The routine's body in place of the call, if the launcher can work out the size of each array in it.
    fn sized_copy(&mut self, call: &Call, span: Span) -> Option<Block> {
        let mut inlined = inline::instantiate_sequential(self.cx, call, span);
        self.use_callers_extents(&mut inlined);
        self.analysis.add_locals(self.cx, &inlined);

        let is_unsized = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Allocate(_, bounds) => self.analysis.allocated_elements(self.cx.unit, bounds).is_none(),
            _ => false,
        };
        (!any_stmt(&inlined, &is_unsized)).then_some(inlined)
    }

    /// Replaces the extents of array parameters by the caller's, so that the likes of `work(size(a))` can be sized.
    fn use_callers_extents(&self, inlined: &mut Block) {
        let mut binds = Vec::new();
        walk(inlined, &mut |stmt| {
            if let StmtKind::Bind(view, _, axes) = &stmt.kind {
                binds.push((*view, axes));
            }
        });

        let (unit, declared, mut known) = (&*self.cx.unit, self.cx.effects(inlined).declared, Vec::new());
        for &(view, axes) in &binds {
            let is_bound_once =
                declared.contains(&view) && binds.iter().filter(|(other, _)| *other == view).count() == 1;
            for (dimension, Axis { extent, .. }) in axes.iter().enumerate() {
                let is_callers = declared.iter().all(|&local| !extent.mentions(local));
                if is_bound_once && is_callers && self.analysis.safe_estimate(unit, extent.clone()).is_some() {
                    known.push((unit.place(view).shape(Measure::Extent, dimension), extent.clone().at_least_zero()));
                }
            }
        }
        replace_exprs(inlined, &known);
    }
}

/// Whether it is a sequential routine of this file that has such locals, or calls one.
pub fn has_large_locals(cx: &Context, routine: RoutineId) -> bool {
    let unit = &*cx.unit;
    let is_large = |stmt: &Stmt| match stmt.kind {
        StmtKind::Allocate(..) => true,
        StmtKind::Declare(local, _) => unit.layout(&unit[local].ty).is_some_and(|it| it.size > memory::STACK_PER_CALL),
        _ => false,
    };
    let mut reached = cx.summaries.effects(routine).called.iter().copied().chain([routine]);
    unit[routine].level.is_none()
        && !cx.is_recursive(routine)
        && reached.any(|callee| unit[callee].body.as_ref().is_some_and(|body| any_stmt(body, &is_large)))
}
