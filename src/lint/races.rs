//! Warnings about data races: parallel code whose result depends on the order in which its iterations run.

use super::{ComputeContext, declared_parallel};
use crate::analysis::alias::Aliases;
use crate::analysis::effects::EffectAnalysis;
use crate::analysis::references::References;
use crate::analysis::{dependence, liveness, locality, reduction};
use crate::diag::{Diagnostics, codes};
use crate::ir::*;

/// Warns of each loop that is declared parallel but has a proved dependence. `privatised` holds the variables that the
/// construct's clauses make private or reduce.
pub fn dependences(
    analysis: EffectAnalysis,
    block: &[Stmt],
    within: ComputeKind,
    privatised: &Variables,
    diagnostics: &mut Diagnostics,
) {
    let privatised = privatised | &privatised_by_loops(block);
    for outer in loops_in(block) {
        let Some(request) = declared_parallel(outer, within) else { continue };
        let proved = outer.collapsed().into_iter().find_map(|counted| {
            let mut private = &privatised | &implicitly_private(analysis, counted);
            dependence::prove(analysis.unit, counted, &private)?;
            private.extend(small_scratch_arrays(analysis.unit, block, counted));
            private.extend(locality::scratch_variables(analysis, outer, &private));
            dependence::prove(analysis.unit, counted, &private)
        });
        if let Some(conflict) = proved {
            let message = format!("this loop is declared parallel, but {}", conflict.reason);
            let mut problem =
                codes::PARALLEL_DEPENDENCE.at(request.span, message).label(conflict.first, "written here");
            if conflict.second != conflict.first {
                problem = problem.label(conflict.second, "and used here by another iteration");
            }
            diagnostics.push(problem);
        }
    }
}

/// Warns of `if (a(i) > best) at = i` under `reduction(max:best)`. Each thread tests its own partial result, so `at`
/// need not be where the final one was found.
pub fn partial_extremes(ComputeContext { analysis, compute, .. }: ComputeContext, diagnostics: &mut Diagnostics) {
    let (unit, privatised) = (analysis.unit, &compute.privatised() | &privatised_by_loops(&compute.body));
    let read = std::cell::LazyCell::new(|| analysis.effects(&compute.body).read);
    let is_position = |variable: &VarId| {
        unit[*variable].host().is_some_and(|host| host.read_by_host)
            && unit[*variable].ty.is_scalar()
            && !privatised.contains(variable)
            && !read.contains(variable)
    };

    for counted in loops_in(&compute.body) {
        let Some(request) = declared_parallel(counted, compute.kind) else { continue };
        let reductions = request.reductions.iter().chain(&compute.reductions);
        let extremes = reductions.filter(|it| matches!(it.op, ReductionOp::Max | ReductionOp::Min));
        let extremes = Vec::from_iter(extremes.map(|it| it.target.variable));
        walk(&counted.body, &mut |stmt| {
            let StmtKind::If(condition, then, _) = &stmt.kind else { return };
            let Some(&extreme) = extremes.iter().find(|&&it| condition.mentions(it)) else { return };
            // A flag has the same value whichever thread raises it.
            let mut stores = then.iter().filter_map(|stmt| match &stmt.kind {
                StmtKind::Assign(target, value) if value.as_int().is_none() => Some((target.variable, stmt.span)),
                _ => None,
            });
            if let Some((position, span)) = stores.find(|(variable, _)| is_position(variable)) {
                let (position, extreme) = (&unit[position].name, &unit[extreme].name);
                let message =
                    format!("`{position}` depends on `{extreme}`, of which each thread has only a partial result");
                let help = format!("find `{position}` in a second loop, which compares with the final `{extreme}`");
                diagnostics.push(codes::PARALLEL_DEPENDENCE.at(span, message).help(help));
            }
        });
    }
}

/// The scalars, pointers and records that later passes make private or reduce without a clause.
fn implicitly_private(analysis: EffectAnalysis, counted: &Loop) -> Variables {
    let exposed = std::cell::LazyCell::new(|| liveness::use_def(analysis, &counted.body).exposed);
    let is_reduced = |variable| reduction::accumulator(analysis, &counted.body, variable).is_some();
    let is_scalar = |&variable: &VarId| match &analysis.unit[variable].ty {
        Type::Record(_) => !exposed.contains(&variable),
        ty => ty.is_scalar() || ty.is_pointer(),
    };
    let scalars = analysis.effects(&counted.body).assigned.into_iter().filter(is_scalar);
    let is_temporary =
        |variable| !exposed.contains(&variable) || liveness::is_set_first_or_never(analysis, counted, variable);
    scalars.filter(|&variable| is_temporary(variable) || is_reduced(variable)).collect()
}

/// The small arrays that each iteration fills before it reads them, which later passes make private.
fn small_scratch_arrays(unit: &Unit, region: &[Stmt], counted: &Loop) -> Vec<VarId> {
    let mut arrays = dependence::privatisable_arrays(unit, &Aliases::of(unit, region), counted);
    arrays.retain(|&array| dependence::is_small_array(unit, array));
    arrays
}

/// Warns of a gang loop that reads what an earlier one in the same `parallel` region wrote. Gangs do not wait for one
/// another between loops (§2.5.1).
pub fn gang_loops(region: ComputeContext, diagnostics: &mut Diagnostics) {
    let ComputeContext { analysis, compute, .. } = region;
    let mut gangs = compute.sizes.iter().filter(|(level, _)| *level == Level::Gang).peekable();
    let has_one_gang = gangs.peek().is_some() && gangs.all(|(_, count)| count.constant == Some(1));
    let loops = outermost_gang_loops(&compute.body);
    if compute.kind != ComputeKind::Parallel || has_one_gang || loops.len() < 2 {
        return;
    }
    let (unit, privatised) = (analysis.unit, compute.privatised());
    let is_shared =
        |&array: &VarId| unit[array].is_host() && !unit[array].ty.is_scalar() && !privatised.contains(&array);

    let mut earlier: Vec<(&Loop, &LoopRequest, Variables)> = Vec::new();
    for (counted, request) in loops {
        let effects = analysis.effects(&counted.body);
        let reduced: Variables = counted.reduced_variables().collect();
        let read = &liveness::use_def(analysis, &counted.body).exposed - &reduced;
        let conflict = earlier.iter().rev().find_map(|(first, first_request, written)| {
            let is_read = |variable: &&VarId| {
                read.contains(variable) && !effects.atomic.contains(variable) && is_loaded(counted, **variable)
            };
            let mut variables = written.iter().filter(is_read).filter(|_| !share_gangs(first, counted));
            let variable = variables.find(|&&variable| !is_passed_between_twins(first, counted, variable))?;
            Some((first_request.span, &unit[*variable].name))
        });

        if let Some((first, name)) = conflict {
            let message =
                format!("this loop reads `{name}`, which other gangs may still be writing in an earlier loop");
            diagnostics
                .push(codes::UNSYNCHRONISED_GANGS.at(request.span, message).label(first, "written in this loop"));
        }
        earlier.push((counted, request, effects.written().filter(is_shared).chain(reduced).collect()));
    }
}

/// The outermost loops that take the gang level, which a loop with no level of its own does. An `if` with two branches
/// is skipped, since its loops do not both run.
fn outermost_gang_loops(block: &[Stmt]) -> Vec<(&Loop, &LoopRequest)> {
    let mut all = Vec::new();
    for stmt in block {
        if let StmtKind::Loop(counted) = &stmt.kind
            && let Some(request) = declared_parallel(counted, ComputeKind::Parallel)
        {
            all.extend(counted.may_take_gangs().then_some((&**counted, request)));
        } else if !matches!(stmt.kind, StmtKind::If(..)) || stmt.blocks().iter().any(|branch| branch.is_empty()) {
            stmt.blocks().into_iter().for_each(|inner| all.extend(outermost_gang_loops(inner)));
        }
    }
    all
}

/// Whether an expression in the loop names a variable. A store through a pointer counts as a read of the pointer in
/// `Effects`, but does not read what an earlier loop wrote.
fn is_loaded(counted: &Loop, variable: VarId) -> bool {
    any_stmt(&counted.body, &|stmt| stmt.exprs().into_iter().any(|expr| expr.mentions(variable)))
}

/// Whether two loops have the same schedule, and each iteration of the second uses only the part of an array that the
/// same iteration of the first one used.
fn is_passed_between_twins(first: &Loop, second: &Loop, array: VarId) -> bool {
    // For each use of the array, the position of the loop's index among the subscripts.
    let positions = |counted: &Loop| -> Vec<Option<usize>> {
        let is_index = |subscript: &&Expr| subscript.as_variable() == Some(counted.index);
        let uses = References::of(&counted.body).places().filter(|place| place.variable == array).collect::<Vec<_>>();
        uses.into_iter().map(|place| place.subscripts().iter().position(is_index)).collect()
    };
    let has_same_schedule = first.bounds() == second.bounds()
        && first.requested_levels() == second.requested_levels()
        && first.collapse_depth() == second.collapse_depth();
    let all = [positions(first), positions(second)].concat();
    has_same_schedule && all.iter().all(|position| position.is_some() && *position == all[0])
}

/// Whether `gang(static:n)` promises that two loops give each iteration to the same gang (§2.9.2).
fn share_gangs(first: &Loop, second: &Loop) -> bool {
    let chunk = |counted: &Loop| counted.request.as_ref().and_then(|request| request.gang_chunk.clone());
    chunk(first).is_some() && chunk(first) == chunk(second) && first.bounds() == second.bounds()
}
