//! Inlines routines.
//!
//! `gang`, `worker` and `vector` routines must be inlined, so that their loops are scheduled with the caller's. One that
//! is recursive, or whose body is in another file, stays a call that one thread of each gang makes. `seq` routines are
//! inlined where that is cheap, so that the later passes see their accesses.

use std::collections::BTreeMap;

use super::loop_indices::is_only_an_index;
use super::propagate;
use crate::analysis::liveness;
use crate::ir::*;
use crate::passes::Context;
use crate::passes::gpu::automatic_arrays::{self, has_large_locals};
use crate::source::Span;
use crate::target::inline as tuning;

/// Stops the exponential growth that results when each routine of a long chain calls the next several times.
pub const MAX_INLINED_CALLS: usize = 500;

pub fn parallel_routines(cx: &mut Context, region: &mut Compute) {
    if region.kind != ComputeKind::Serial {
        inline_calls(cx, &mut region.body, &mut Vec::new(), &mut 0);
        flatten_blocks(&mut region.body);
    }
}

/// `callers` holds the routines that are being inlined around this block.
fn inline_calls(cx: &mut Context, block: &mut Block, callers: &mut Vec<RoutineId>, count: &mut usize) {
    expand_stmts(block, &mut |stmt| {
        let StmtKind::Call(call) = &stmt.kind else { return vec![stmt] };
        let Routine { level, body, .. } = &cx.unit[call.routine];
        if level.is_none() || body.is_none() || callers.contains(&call.routine) || *count >= MAX_INLINED_CALLS {
            return vec![stmt];
        }

        *count += 1;
        let mut inlined = instantiate(cx, call, stmt.span);
        callers.push(call.routine);
        inline_calls(cx, &mut inlined, callers, count);
        callers.pop();
        inlined
    });
}

/// Inlines the `seq` routines that a kernel's parallel loops call.
pub fn sequential_routines(cx: &mut Context, region: &Compute, kernel: &mut Kernel) {
    let mut room = tuning::MAX_GROWTH;
    let mut has_inlined = false;
    // Propagation shows the extents of the arrays that one such routine passes to the next.
    for _ in 0..tuning::MAX_NESTED_WORK_ARRAYS {
        if !automatic_arrays::before_mapping(cx, region, kernel) {
            break;
        }
        propagate::tidy(cx, &mut kernel.body);
        has_inlined = true;
    }
    if has_inlined {
        cx.optimised(kernel.span, "routines that have automatic arrays are inlined (inline)");
    }
    let indices: Variables = loops_in(&kernel.body).iter().map(|counted| counted.index).collect();
    walk_mut(&mut kernel.body, &mut |stmt| {
        if let Some(counted) = stmt.as_loop_mut().filter(|counted| counted.is_parallel()) {
            while inline_cheap_calls(cx, &mut counted.body, indices.clone(), &mut room) {
                has_inlined = true;
            }
        }
    });
    if has_inlined {
        flatten_blocks(&mut kernel.body);
    }
}

/// Inlines one level of calls, and says whether it found any. `room` is the number of statements that may be added.
fn inline_cheap_calls(cx: &mut Context, block: &mut Block, mut indices: Variables, room: &mut usize) -> bool {
    let (mut calls, mut kept) = (BTreeMap::<RoutineId, usize>::new(), Vec::new());
    walk(block, &mut |stmt| match &stmt.kind {
        StmtKind::Loop(counted) => _ = indices.insert(counted.index),
        StmtKind::Call(call) if may_assign(cx, call, &indices) => kept.push(call.routine),
        StmtKind::Call(call) => *calls.entry(call.routine).or_default() += 1,
        _ => {}
    });
    calls.retain(|routine, _| !kept.contains(routine));
    calls.retain(|&routine, &mut count| {
        let Routine { level: None, body: Some(body), .. } = &cx.unit[routine] else { return false };
        // Large locals are left to the `automatic-arrays` pass, which knows whether the launcher can size them.
        let growth = count * count_stmts(body).max(1);
        let is_cheap = growth <= *room && (count == 1 || growth <= tuning::MAX_REPEATED);
        let is_inlined = is_cheap && !cx.is_recursive(routine) && !has_large_locals(cx, routine);
        *room -= if is_inlined { growth } else { 0 };
        is_inlined
    });
    if calls.is_empty() {
        return false;
    }

    expand_stmts(block, &mut |stmt| match &stmt.kind {
        StmtKind::Call(call) if calls.contains_key(&call.routine) => {
            cx.optimised(stmt.span, format!("`{}` is inlined (inline)", cx.unit[call.routine].name));
            instantiate_sequential(cx, call, stmt.span)
        }
        _ => vec![stmt],
    });
    true
}

/// A counted loop cannot hold a store to its index, even one that never runs.
fn may_assign(cx: &Context, call: &Call, indices: &Variables) -> bool {
    call.arguments.iter().zip(&cx.unit[call.routine].parameters).any(|(argument, &parameter)| {
        matches!(argument, Argument::Reference(actual) if indices.contains(&actual.variable))
            && cx.summaries.effects(call.routine).writes(parameter)
    })
}

/// Like [`instantiate`], after parallel loops have been chosen. The routine's loops stay sequential.
pub fn instantiate_sequential(cx: &mut Context, call: &Call, span: Span) -> Block {
    let mut inlined = instantiate(cx, call, span);
    let effects = cx.effects(&inlined);
    let mut indices: Variables = loops_in(&inlined).iter().filter(|it| !it.declares_index).map(|it| it.index).collect();
    indices.retain(|&it| {
        effects.declared.contains(&it) && !effects.escaped.contains(&it) && is_only_an_index(cx, &inlined, it)
    });
    walk_loops_mut(&mut inlined, &mut |counted| {
        let index = counted.index;
        counted.request = None;
        if indices.contains(&index) && !counted.bounds().iter().any(|bound| bound.mentions(index)) {
            (counted.index, counted.declares_index) = (cx.unit.clone_as_local(index), true);
            rename(&mut counted.body, index, counted.index);
        }
    });
    inlined
}

/// Gives a copy of some code its own labels, its own locals, and its own copies of `parameters`.
pub fn with_own_names(cx: &mut Context, body: &mut Block, parameters: &[VarId]) -> BTreeMap<VarId, VarId> {
    let declared = cx.effects(body).declared;
    let copies =
        declared.iter().chain(parameters).map(|&variable| (variable, cx.unit.clone_as_local(variable))).collect();
    rename_all(body, &copies);
    relabel(cx.unit, body);
    copies
}

/// The statements that replace a call: a copy of the routine's body, with its own locals and labels.
pub fn instantiate(cx: &mut Context, call: &Call, span: Span) -> Block {
    let Routine { name, parameters, body, level, .. } = cx.unit[call.routine].clone();
    let mut body = body.expect("only a routine with a body is inlined");
    let copies = with_own_names(cx, &mut body, &parameters);
    keep_routine_rules(&mut body, level);

    let mut inlined = Inlined { before: Block::new(), body, after: Block::new(), span };
    for (argument, &parameter) in call.arguments.iter().zip(&parameters) {
        let effects = cx.summaries.effects(call.routine);
        let is_constant = !effects.writes(parameter) && !effects.escaped.contains(&parameter);
        inlined.pass(cx, argument.clone(), copies[&parameter], is_constant);
    }
    let result = call.result.clone().map(|result| inlined.evaluate_subscripts(cx.unit, result));
    let end = inlined.remove_returns(result, cx.unit.add_label(format!("{name}_end")));

    let Inlined { before: mut block, body, after, .. } = inlined;
    if after.is_empty() {
        block.extend(body);
        return std::iter::once(StmtKind::Block(block).at(span)).chain(end).collect();
    }
    block.push(StmtKind::Block(body).at(span));
    block.extend(end.into_iter().chain(after));
    vec![StmtKind::Block(block).at(span)]
}

/// A copy of a routine's body, and the statements that pass its arguments in and out.
struct Inlined {
    before: Block,
    body: Block,
    after: Block,
    span: Span,
}

impl Inlined {
    /// `local` is the copy of the parameter. If it `is_constant`, the routine never changes it.
    fn pass(&mut self, cx: &mut Context, argument: Argument, local: VarId, is_constant: bool) {
        let span = self.span;
        let is_passed_on = |stmt: &Stmt| stmt.places().iter().any(|place| place.variable == local);
        let is_named_by = |counted: &&Loop| counted.index == local || counted.reduces(local);
        match argument {
            // Propagating a literal keeps loop bounds known at launch. A null pointer has places that need its name.
            Argument::Value(value)
                if value.as_int().is_some()
                    && !value.ty.is_pointer()
                    && is_constant
                    && !any_stmt(&self.body, &is_passed_on) =>
            {
                replace_exprs(&mut self.body, &[(cx.unit.load(local), value)]);
            }
            Argument::Value(value) => self.before.push(StmtKind::Declare(local, Some(value)).at(span)),
            Argument::View(base, axes) => {
                self.before.push(StmtKind::Declare(local, None).at(span));
                self.before.push(StmtKind::Bind(local, base, axes).at(span));
            }
            // A routine may have a store that it never makes when it is passed a constant.
            Argument::Reference(actual) if !is_constant && cx.unit[actual.variable].is_constant() => {
                self.before.push(StmtKind::Declare(local, Some(actual.load())).at(span));
            }
            // A reduction variable or a loop's index must be a whole variable, so an element is copied in and out.
            Argument::Reference(actual) if actual.whole().is_none() && loops_in(&self.body).iter().any(is_named_by) => {
                let actual = self.evaluate_subscripts(cx.unit, actual);
                let use_def = liveness::use_def(cx.analysis(), &self.body);
                let needs_value = use_def.exposed.contains(&local) || !use_def.set.contains(&local);
                self.before.push(StmtKind::Declare(local, needs_value.then(|| actual.clone().load())).at(span));
                self.after.push(StmtKind::Assign(actual, cx.unit.load(local)).at(span));
            }
            Argument::Reference(actual) => {
                let actual = self.evaluate_subscripts(cx.unit, actual);
                rewrite_places(&mut self.body, &mut |place| {
                    if place.variable == local {
                        place.variable = actual.variable;
                        place.path.splice(0..0, actual.path.clone());
                    }
                });
                if let Some(whole) = actual.whole() {
                    rename(&mut self.body, local, whole);
                }
            }
        }
    }

    /// Evaluates a place's subscripts before the body, so that it names the same element whatever the body changes.
    fn evaluate_subscripts(&mut self, unit: &mut Unit, mut place: Place) -> Place {
        for subscript in place.subscripts_mut().into_iter().filter(|subscript| subscript.as_int().is_none()) {
            let local = unit.add_local("at", subscript.ty.clone(), self.span);
            let value = std::mem::replace(subscript, unit.load(local));
            self.before.push(StmtKind::Declare(local, Some(value)).at(self.span));
        }
        place
    }

    /// Turns each `return` into an assignment and a jump to `end`. Gives the label's statement if one is needed.
    fn remove_returns(&mut self, result: Option<Place>, end: LabelId) -> Option<Stmt> {
        expand_stmts(&mut self.body, &mut |stmt| match stmt.kind {
            StmtKind::Return(value) => {
                let assignment = result.clone().zip(value).map(|(result, value)| StmtKind::Assign(result, value));
                assignment.into_iter().chain([StmtKind::Goto(end)]).map(|kind| kind.at(stmt.span)).collect()
            }
            _ => vec![stmt],
        });
        fall_through(&mut self.body, end);
        any_stmt(&self.body, &|stmt| stmt.kind == StmtKind::Goto(end)).then(|| StmtKind::Label(end).at(self.span))
    }
}

/// Removes the jumps to the end of a block that its structure can express: `if (c) goto end; rest` becomes
/// `if (c) {} else rest`.
fn fall_through(block: &mut Block, end: LabelId) {
    let jumps = |block: &Block| block.last().is_some_and(|last| last.kind == StmtKind::Goto(end));
    let is_early_return =
        |stmt: &Stmt| matches!(&stmt.kind, StmtKind::If(_, then, otherwise) if jumps(then) && otherwise.is_empty());
    let has_labels = block.iter().any(|stmt| matches!(stmt.kind, StmtKind::Label(_)));
    if let Some(position) = block.iter().position(is_early_return).filter(|_| !has_labels) {
        *block[position].blocks_mut()[1] = block.split_off(position + 1);
    }

    block.pop_if(|last| last.kind == StmtKind::Goto(end));
    if let Some(last) = block.last_mut().filter(|last| matches!(last.kind, StmtKind::If(..) | StmtKind::Block(_))) {
        last.blocks_mut().into_iter().for_each(|inner| fall_through(inner, end));
    }
}

pub fn relabel(unit: &mut Unit, body: &mut Block) {
    let fresh = |old: LabelId| (old, unit.add_label(unit[old].clone()));
    let labels: BTreeMap<LabelId, LabelId> = liveness::labels_in(body).into_iter().map(fresh).collect();
    walk_mut(body, &mut |stmt| {
        let label = match &mut stmt.kind {
            StmtKind::Loop(counted) => &mut counted.label,
            StmtKind::While(repeat) => &mut repeat.label,
            StmtKind::Switch(switch) => &mut switch.label,
            StmtKind::Break(label) | StmtKind::Continue(label) | StmtKind::Goto(label) | StmtKind::Label(label) => {
                label
            }
            _ => return,
        };
        *label = labels[label];
    });
}

/// A routine's loops are independent even when it is called from `kernels`, and only a `gang` routine's may take gangs.
fn keep_routine_rules(body: &mut Block, level: Option<Level>) {
    walk_loops_mut(body, &mut |counted| {
        if let Some(request) = &mut counted.request {
            if request.independence == Independence::Unstated {
                request.independence = Independence::Independent;
            }
            request.from_language |= level != Some(Level::Gang) && request.levels.is_empty();
        }
    });
}
