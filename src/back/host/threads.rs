//! The clauses of the OpenMP directive that the multicore target puts before a loop.

use crate::ir::{HostId, OneThread, ReductionOp, ThreadClause, ThreadedLoop};
use crate::target::MAX_HOST_THREADS;

/// `operator` and `value` spell a reduction's operator and a host value in the host's language.
pub fn clauses(
    threaded: &ThreadedLoop,
    operator: fn(ReductionOp) -> &'static str,
    value: &dyn Fn(HostId) -> String,
) -> Vec<String> {
    let spell = |(clause, name): &(ThreadClause, String)| match clause {
        ThreadClause::Private => format!("private({name})"),
        ThreadClause::Firstprivate => format!("firstprivate({name})"),
        ThreadClause::Lastprivate => format!("lastprivate({name})"),
        ThreadClause::LastAssigned => format!("lastprivate(conditional: {name})"),
        ThreadClause::Reduction(op) => format!("reduction({}: {name})", operator(*op)),
    };
    let mut clauses = Vec::from_iter((threaded.collapse > 1).then(|| format!("collapse({})", threaded.collapse)));
    clauses.extend(threaded.clauses.iter().map(spell));
    clauses.extend(threaded.is_serial.then(|| "num_threads(1)".to_owned()));
    clauses.extend(threaded.chunk.iter().map(|chunk| format!("schedule(static, {chunk})")));
    clauses.extend(threaded.thread_count.iter().map(|count| format!("num_threads({})", value(count.input))));

    let [and, or] = [ReductionOp::And, ReductionOp::Or].map(|op| format!(" {} ", operator(op)));
    let unknown_count = threaded.thread_count.iter().filter(|count| count.constant.is_none());
    let mut tests = Vec::from_iter(unknown_count.map(|count| format!("{} <= {MAX_HOST_THREADS}", value(count.input))));
    if let Some(OneThread { teams, thread_counts, is_parallel }) = &threaded.in_order_when {
        let has_threads = thread_counts.iter().map(|count| format!("{} > 1", value(count.input)));
        let has_threads =
            Vec::from_iter(has_threads.chain(is_parallel.iter().map(|it| format!("({})", value(it.input)))));
        let mut reasons = Vec::from_iter(teams.iter().map(|count| format!("{} > 1", value(count.input))));
        reasons.extend((!has_threads.is_empty()).then(|| format!("({})", has_threads.join(&and))));
        tests.push(format!("({})", reasons.join(&or)));
    }
    tests.extend(threaded.calls_other_files.then(|| "accx_routines_are_reentrant()".to_owned()));
    clauses.extend((!tests.is_empty()).then(|| format!("if({})", tests.join(&and))));
    clauses
}
