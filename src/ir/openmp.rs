//! What OpenMP directives ask for that no OpenACC clause can say. Section numbers are those of OpenMP 5.2.

use super::{DataClause, Expr, HostValue, Intrinsic, LoopRequest, Private, Type, VarId};

/// The value in device code of an OpenMP routine that asks about teams or threads. Each team has one thread, as far as a
/// program can tell.
pub fn openmp_query(routine: &str) -> Option<Expr> {
    let query = match routine {
        "omp_get_team_num" => Intrinsic::TeamNumber,
        "omp_get_num_teams" => Intrinsic::TeamCount,
        "omp_get_thread_num" => Intrinsic::ThreadNumber,
        "omp_get_num_threads" | "omp_get_max_threads" | "omp_get_thread_limit" => return Some(Expr::int(1, Type::I32)),
        _ => return None,
    };
    Some(Expr::intrinsic(query, Vec::new(), Type::I32))
}

/// Of a `target` directive of any kind.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// Scalars that are mapped, not firstprivate, though no `map` clause names them (§5.8.1).
    pub mapped_scalars: Vec<VarId>,
    /// The `device` clause.
    pub device: Option<HostValue>,
    /// The items that have the `present` modifier. They are among the data clauses too.
    pub present: Vec<DataClause>,
    /// It has a `depend` clause, so it may have to wait for tasks on the host.
    pub depends_on_tasks: bool,
}

/// Of a loop directive. Unlike OpenACC's, most do not say that iterations are independent: they only hand them to
/// threads, each of which runs its own in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Worksharing {
    /// `distribute`.
    pub among_teams: bool,
    /// `do` or `for`.
    pub among_threads: bool,
    /// `dist_schedule` gives a chunk size.
    pub has_team_chunks: bool,
    /// Its index keeps its last value, as that of `simd` and `loop` does (§5.1.1).
    pub keeps_index: bool,
    /// Those of the request's `privates` that start with the variable's value.
    pub firstprivates: Vec<Private>,
    /// The variables in `lastprivate` clauses. The body uses copies of them, and its last iteration stores those.
    pub lastprivates: Vec<VarId>,
    /// The program can tell that one thread runs several iterations, so a private copy may carry a value between them.
    pub has_few_threads: bool,
    pub in_order_when: Option<OneThread>,
}

impl LoopRequest {
    /// Whether OpenMP may order iterations of this parallel loop, so that a dependence between them need be no race.
    pub fn may_order_iterations(&self) -> bool {
        self.in_order_when().is_some() || self.openmp.is_some() && self.gang_chunk.is_some()
    }
}

/// Host values that may leave a loop with one thread. They do if there is one team, and that has one thread.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OneThread {
    /// Absent if there is always one team.
    pub teams: Option<HostValue>,
    /// A team has one thread if any of these is 1, if `is_parallel` is false, or if neither is given.
    pub thread_counts: Vec<HostValue>,
    pub is_parallel: Option<HostValue>,
}
