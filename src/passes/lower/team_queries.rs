//! Schedules an OpenMP region that asks for its team's or thread's number, so that the answers are true.
//!
//! Programs use the numbers to index scratch storage, so no two threads that run at once may get the same pair. Each team
//! becomes a gang with one thread, which OpenMP allows whatever `num_threads` asks for.

use crate::diag::codes;
use crate::ir::*;
use crate::passes::Context;

pub fn run(cx: &mut Context) {
    cx.for_each_region(|cx, _, region| {
        if asks_about_teams(cx, region) {
            give_each_team_one_thread(cx, region);
        }
        answer_thread_number(&mut region.body);
    });
    cx.unit.routines.iter_mut().flat_map(|routine| &mut routine.body).for_each(|body| answer_thread_number(body));
}

pub fn asks_about_teams(cx: &Context, region: &Compute) -> bool {
    let asks = |query: Intrinsic| cx.with_callee_bodies(&region.body).any(|body| uses(body, query));
    region.is_openmp && [Intrinsic::TeamNumber, Intrinsic::ThreadNumber, Intrinsic::TeamCount].into_iter().any(asks)
}

fn uses(block: &[Stmt], query: Intrinsic) -> bool {
    any_expr(block, &|node| matches!(node.kind, ExprKind::Intrinsic(function, _) if function == query))
}

fn answer_thread_number(block: &mut [Stmt]) {
    rewrite_exprs(block, &mut |node| {
        if let ExprKind::Intrinsic(Intrinsic::ThreadNumber, _) = node.kind {
            *node = Expr::int(0, Type::I32);
        }
    });
}

fn give_each_team_one_thread(cx: &mut Context, region: &mut Compute) {
    let message = "each team runs its iterations in order, because the region asks about its teams or threads";
    let remark = codes::LOOP_SEQUENTIAL.at(region.span, message);
    cx.diagnostics.push(remark.help("use `private` for scratch storage, and remove the query"));

    let (mut has_gangs_for_threads, mut collapsed) = (false, Vec::new());
    walk_loops_mut(&mut region.body, &mut |counted| {
        collapsed.extend(counted.collapsed().iter().skip(1).map(|member| member.label));
        let Some(request) = counted.request.as_mut().filter(|_| !collapsed.contains(&counted.label)) else { return };
        let Some(sharing) = &mut request.openmp else { return };
        if sharing.among_teams && request.independence != Independence::Sequential {
            // A chunk size keeps later passes from adding lanes.
            request.levels = vec![Level::Gang];
            request.gang_chunk.get_or_insert(Expr::int(1, Type::I32));
        } else {
            has_gangs_for_threads |= request.gang_chunk.take().is_some();
            (request.independence, request.levels) = (Independence::Sequential, Vec::new());
        }
        (sharing.has_few_threads, sharing.in_order_when) = (true, None);
    });
    if has_gangs_for_threads && loops_in(&region.body).iter().all(|counted| counted.requested_levels().is_empty()) {
        region.sizes.clear();
    }
}
