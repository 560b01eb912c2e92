//! Checks for branches out of compute constructs (§2.5.4) and out of parallel loops (§2.9).

use crate::analysis::liveness::exits;
use crate::diag::{Diagnostics, codes};
use crate::ir::{self, ComputeKind, Independence, Level, Loop, Stmt};
use crate::source::Span;

/// Reports the branches that leave a compute construct. If there are none, checks each loop in it.
pub fn check_region(body: &mut [Stmt], kind: ComputeKind, directive: Span, diagnostics: &mut Diagnostics) {
    let escapes = exits(body, None);
    for branch in &escapes {
        let problem = codes::BRANCH_OUT.at(branch.span, "this branch leaves a compute construct");
        diagnostics.push(problem.label(directive, "the construct starts here"));
    }
    if escapes.is_empty() {
        ir::walk_loops_mut(body, &mut |counted| check_loop(counted, Some(kind), diagnostics));
    }
}

/// Whether the user has asked for a loop's iterations to be shared, so that running them in order would hide a mistake.
pub fn is_declared_parallel(request: &ir::LoopRequest, within: Option<ComputeKind>) -> bool {
    match request.independence {
        Independence::Independent => within != Some(ComputeKind::Serial),
        Independence::Unstated => within.is_none_or(|kind| kind == ComputeKind::Parallel),
        Independence::Auto | Independence::Sequential => false,
    }
}

/// Checks a loop that may end early, and so must run in order. That is an error if the user has declared it parallel.
/// `within` is `None` in a routine.
pub fn check_loop(counted: &mut Loop, within: Option<ComputeKind>, diagnostics: &mut Diagnostics) {
    let Some(request) = counted.request.as_mut().filter(|request| request.independence != Independence::Sequential)
    else {
        return;
    };
    let exits = exits(&counted.body, Some(counted.label));
    let Some(first) = exits.first() else { return };

    if is_declared_parallel(request, within) {
        for branch in exits {
            let problem = codes::BRANCH_OUT.at(branch.span, "this branch leaves a parallel loop");
            let help = "mark the loop `seq`, or let every iteration run and combine their findings with a reduction";
            let problem = problem.label(request.span, "the loop is declared parallel here").help(help);
            // Every gang calls a routine, and each would run all of the loop.
            let can_serialise = within.is_some() || !request.levels.contains(&Level::Gang);
            diagnostics.push(if can_serialise { problem.or_leniently("the loop runs in order") } else { problem });
        }
        // The `parallelism` pass puts the loop in order, and keeps the region to one gang if it has to.
        if within.is_some() {
            return;
        }
    } else {
        let remark = codes::LOOP_SEQUENTIAL.at(request.span, "the loop runs in order, because it can end early");
        let help = "only a loop with a fixed trip count is shared";
        diagnostics.push(remark.label(first.span, "it is left here").help(help));
    }
    super::loops::make_sequential(request);
}
