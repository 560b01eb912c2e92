//! The multicore target, on which the host compiler's OpenMP runs the user's own loops.
//!
//! These describe source text and not the IR, which the passes rewrite, so they give variables by name.

use std::collections::BTreeSet;

use super::{Block, HostValue, LabelId, OneThread, ReductionOp, Variables};

pub type Names = BTreeSet<String>;

/// A loop that an OpenMP directive may stand before. The front end finds these.
#[derive(Clone, Debug, Default)]
pub struct SourceLoop {
    /// How many loops, starting with this one, are nested as `collapse` requires.
    pub depth: usize,
    /// The loops of the nest may be put in any order, as those of `do concurrent` may.
    pub is_unordered: bool,
    /// C compares its index in another type than the index's own, to which OpenMP would convert the limit.
    pub has_mixed_types: bool,
    /// The statements that evaluate its bounds.
    pub header: Block,
    /// What its text assigns. If the IR assigns other names, the front end has renamed something.
    pub assigned: Names,
    /// The indices that C's inner loops do not declare. The IR may have replaced them with locals.
    pub inner_indices: Variables,
    /// Those that OpenMP cannot make private in the sense that OpenACC does.
    pub never_private: Names,
    /// The operators whose names the user's own declarations hide.
    pub hidden_operators: Vec<ReductionOp>,
    /// flang 19 lacks `lastprivate(conditional:)`, and miscompiles array reductions and the locals of a `block`.
    pub is_for_flang: bool,
    /// It holds a `block` whose locals the host compiler would share among threads.
    pub has_shared_locals: bool,
    /// What the text makes private in a way that the IR does not show.
    pub private: Names,
    /// What `find-threads` saw before the other passes changed the loop.
    pub facts: LoopFacts,
}

#[derive(Clone, Debug, Default)]
pub struct LoopFacts {
    /// The variables from outside the loop whose own storage it changes.
    pub assigned: Names,
    pub read: Names,
    /// What an iteration may read before it assigns.
    pub exposed: Names,
    pub atomic: Names,
    pub used_by_callees: Names,
    pub read_by_bounds: Names,
    pub has_calls: bool,
    /// It calls a routine whose body is in another file.
    pub calls_other_files: bool,
    pub declares_index: bool,
    /// The variables in the construct's `private` and `firstprivate` clauses, and in those of an OpenMP loop.
    pub gang_privates: Names,
    /// The clause items that are sections, components or pointers' targets.
    pub partly_named: Names,
    pub reductions: Vec<(ReductionOp, String)>,
    /// What keeps the last iteration's value: `lastprivate` variables, and the indices that later code may read.
    pub kept: Names,
    /// Its private scalars whose outer values the region reads afterwards.
    pub shadowed: Names,
    /// What rules out threads, whatever the clauses.
    pub obstacle: Option<String>,
    /// Its result may depend on the number of gangs.
    pub counts_gangs: bool,
    /// The chunk size that its directive gives, if OpenMP's `schedule` can repeat it.
    pub chunk: Option<String>,
    pub collapse: usize,
    /// The indices of the nest, with the one that should be innermost last.
    pub order: Vec<String>,
}

/// The `parallel do` or `parallel for` directive of one loop.
#[derive(Clone, Debug)]
pub struct ThreadedLoop {
    pub label: LabelId,
    /// The directive is there only for its `private` clauses, and gives the loop one thread.
    pub is_serial: bool,
    pub collapse: usize,
    pub order: Vec<String>,
    pub clauses: Vec<(ThreadClause, String)>,
    /// The index must get its first value, and C must make its first test, before OpenMP takes over.
    pub is_guarded: bool,
    pub chunk: Option<String>,
    pub thread_count: Option<HostValue>,
    pub in_order_when: Option<OneThread>,
    /// It gets one thread if any file of the program has `Unit::has_serial_routine`.
    pub calls_other_files: bool,
}

impl ThreadedLoop {
    pub fn new(label: LabelId, source: &SourceLoop, clauses: Vec<(ThreadClause, String)>) -> ThreadedLoop {
        let LoopFacts { collapse, order, kept, calls_other_files, .. } = &source.facts;
        ThreadedLoop {
            label,
            is_serial: false,
            collapse: *collapse,
            order: order.clone(),
            clauses,
            is_guarded: source.has_mixed_types || kept.contains(&order[0]),
            chunk: None,
            thread_count: None,
            in_order_when: None,
            calls_other_files: *calls_other_files,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadClause {
    Private,
    Firstprivate,
    Lastprivate,
    /// `lastprivate(conditional:)`.
    LastAssigned,
    Reduction(ReductionOp),
}
