//! Dependence analysis: whether the iterations of a loop can run in parallel.
//!
//! 1. `trace` executes one iteration symbolically, following calls, and lists its accesses to memory that iterations
//!    share. Each subscript becomes a polynomial in loop counters and unknown values.
//! 2. Each write is paired with every access. `alias` says whether the two lie in the same block of memory.
//! 3. If they do, `subscripts` sets up the dependence equations, with the symbols of the second iteration primed, and
//!    `solver` tries to show that they have no integer solution.
//!
//! ```text
//! for (i = 0; i < n; i++) a[i] = a[i + n];
//!
//! i = i' + n,  0 <= i < n,  0 <= i' < n     has no solution, so the loop is independent
//! ```
//!
//! The test is conservative: whatever it cannot follow counts as a dependence. Subscripts are assumed to lie within
//! their dimensions.

mod alias;
mod array_statement;
mod coverage;
mod elementwise;
mod flat;
mod location;
mod polynomial;
mod privacy;
mod reuse;
mod solver;
mod subscripts;
#[cfg(test)]
mod tests;
mod trace;
mod values;

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use self::alias::{BlockRelation, is_same_block, relation};
pub use self::array_statement::Hazards;
pub use self::flat::independence_condition;
pub use self::reuse::read_back_variables;
use self::solver::Solver;
use self::trace::{AccessKind, Obstacle, Trace, TracedAccess};
use super::alias::{Aliases, Object};
use crate::ir::{Call, Loop, Stmt, StmtKind, Unit, VarId, walk};
use crate::source::Span;

/// A loop counts as dependent if it has more pairs of accesses than this, or needs more comparisons of subscripts.
const MOST_PAIRS: usize = 2_000_000;
const MOST_COMPARISONS: usize = 100_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Independent,
    /// Independent if the two host variables of each pair occupy disjoint memory. A pointer stands for its target.
    IfDisjoint(Vec<(VarId, VarId)>),
    Dependent(Conflict),
}

/// A loop-carried dependence, proved or suspected, between two statements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// The variable that is written. If the obstacle is not an access, as with `print`, this is the loop's index.
    pub variable: VarId,
    /// The statement that writes.
    pub first: Span,
    pub second: Span,
    /// The dependence distance in iterations, if the dependence is proved. The proof assumes that bounds which are
    /// known only at run time allow that many iterations. `None` means that the dependence could not be ruled out.
    pub distance: Option<u64>,
    /// A clause that can follow "because", such as "one iteration writes an element of `a` that another reads".
    pub reason: String,
}

/// Tests a loop for loop-carried dependences.
///
/// Each iteration has a private copy of the variables in `private`, of those that the loop declares, and of the indices
/// of inner loops. If a pointer or view in `private` is never assigned in the loop, its target is what is private.
pub fn check(unit: &Unit, aliases: &Aliases, counted: &Loop, private: &BTreeSet<VarId>) -> Verdict {
    check_others(unit, aliases, counted, private, &BTreeSet::new())
}

/// The same, given that no two iterations touch one element through the same variable of `settled`.
pub fn check_others(
    unit: &Unit,
    aliases: &Aliases,
    counted: &Loop,
    private: &BTreeSet<VarId>,
    settled: &BTreeSet<VarId>,
) -> Verdict {
    let trace = Trace::of(unit, counted, private);
    if let Some(Obstacle { span, reason }) = trace.obstacle {
        let variable = counted.index;
        return Verdict::Dependent(Conflict { variable, first: span, second: span, distance: None, reason });
    }
    let mut solver = Solver::new();
    let mut must_be_disjoint = BTreeSet::new();
    // The first pair that is not ruled out. The search goes on, since a proved dependence makes a better report.
    let mut suspect = None;
    let mut comparisons = 0;
    for (number, (write, other)) in candidate_pairs(&trace).enumerate() {
        if number > MOST_PAIRS || comparisons > MOST_COMPARISONS {
            let reason = "it has too many array references to compare".to_owned();
            return Verdict::Dependent(Conflict { reason, ..conflict(unit, write, other, None) });
        }
        if write.location.variable == other.location.variable && settled.contains(&write.location.variable) {
            continue;
        }
        let relation = relation(unit, aliases, write, other);
        comparisons += usize::from(relation == BlockRelation::Same);
        match relation {
            BlockRelation::Apart(more) => must_be_disjoint.extend(more),
            BlockRelation::Same
                if suspect.is_none() && subscripts::never_meet(&trace, trace.own_loop(), write, other, &mut solver) => {
            }
            BlockRelation::Same => match subscripts::must_meet(&trace, write, other, &mut solver) {
                None => suspect = suspect.or(Some((write, other))),
                distance => return Verdict::Dependent(conflict(unit, write, other, distance)),
            },
            BlockRelation::Unknown => suspect = suspect.or(Some((write, other))),
        }
    }

    match suspect {
        Some((write, other)) => Verdict::Dependent(conflict(unit, write, other, None)),
        None if must_be_disjoint.is_empty() => Verdict::Independent,
        None => Verdict::IfDisjoint(must_be_disjoint.into_iter().collect()),
    }
}

/// The proved dependence with the shortest distance, if there is one. `private` is as for [`check`].
pub fn prove(unit: &Unit, counted: &Loop, private: &BTreeSet<VarId>) -> Option<Conflict> {
    if elementwise::is_elementwise(unit, counted, private) {
        return None;
    }

    let (trace, mut solver) = (Trace::of(unit, counted, private), Solver::new());
    if trace.is_incomplete {
        return None;
    }

    let mut nearest: Option<Conflict> = None;
    // A local that only `-fno-automatic` saves is more likely to be scratch space than state.
    let is_state = |access: &TracedAccess| {
        unit.saved_locals.get(&access.location.variable).is_none_or(|saved| !saved.is_saved_by_flag)
    };
    let candidates = candidate_pairs(&trace)
        .take(MOST_PAIRS)
        .filter(|(write, other)| is_same_block(unit, write, other) && is_state(write));
    for (write, other) in candidates.take(MOST_COMPARISONS) {
        let distance = subscripts::must_meet(&trace, write, other, &mut solver);
        if distance.is_some() && nearest.as_ref().is_none_or(|known| distance < known.distance) {
            nearest = Some(conflict(unit, write, other, distance));
        }
        if distance == Some(1) {
            break;
        }
    }
    nearest
}

/// Pairs each write with every access that could conflict with it. Pairs with a read come first, since they make the
/// clearer report. Two atomic accesses never conflict.
fn candidate_pairs(trace: &Trace) -> impl Iterator<Item = (&TracedAccess, &TracedAccess)> {
    let mut seen = FxHashSet::default();
    let distinct = trace.accesses.iter().filter(|access| seen.insert((&access.location, access.kind, &access.scopes)));
    let (writes, reads): (Vec<&TracedAccess>, Vec<&TracedAccess>) = distinct.partition(|access| access.kind.writes());
    let (write_count, count) = (writes.len(), writes.len() + reads.len());
    let all = [writes, reads].concat();

    let with_reads = (0..write_count).flat_map(move |at| (write_count..count).map(move |to| (at, to)));
    let with_writes = (0..write_count).flat_map(move |at| (at..write_count).map(move |to| (at, to)));
    let pairs = with_reads.chain(with_writes).map(move |(at, to)| (all[at], all[to]));
    pairs.filter(|(write, other)| !write.kind.is_atomic() || !other.kind.is_atomic())
}

/// Array privatisation: the arrays from outside the loop of which each iteration reads only elements that it has
/// already written. The loop has no other name for any of them. The caller must check that they are dead after the
/// loop.
pub fn privatisable_arrays(unit: &Unit, aliases: &Aliases, counted: &Loop) -> Vec<VarId> {
    arrays_written_first(unit, aliases, counted, false)
}

/// Those of them that need a private copy, unlike one in which each iteration has elements of its own.
pub fn reused_arrays(unit: &Unit, aliases: &Aliases, counted: &Loop) -> Vec<VarId> {
    arrays_written_first(unit, aliases, counted, true)
}

fn arrays_written_first(unit: &Unit, aliases: &Aliases, counted: &Loop, must_be_reused: bool) -> Vec<VarId> {
    // Treat every assigned scalar as private, so that its value is tracked. One that is read first is merely unknown.
    let mut scalars = BTreeSet::new();
    walk(&counted.body, &mut |stmt| {
        if let StmtKind::Assign(target, _) | StmtKind::Call(Call { result: Some(target), .. }) = &stmt.kind {
            scalars.extend(target.whole());
        }
    });

    let mut trace = Trace::of(unit, counted, &scalars);
    let writes = trace.accesses.iter().filter(|access| access.kind.writes());
    let written: BTreeSet<VarId> = writes.map(|access| access.location.variable).collect();
    // A value loaded from a shared array counts as invariant. That is wrong for an array that is to become private.
    if written.iter().any(|&variable| trace.symbols.relies_on(variable)) {
        trace = Trace::with_changing(unit, counted, &scalars, written.clone());
    }
    if trace.is_incomplete || !trace.labels.is_empty() {
        return Vec::new();
    }

    let is_reused = |uses: &[&TracedAccess], solver: &mut Solver| {
        let mut writes = uses.iter().filter(|access| access.kind.writes());
        writes.any(|write| {
            uses.iter().any(|other| !subscripts::never_meet(&trace, trace.own_loop(), write, other, solver))
        })
    };
    let mut solver = Solver::new();
    let is_privatisable = |&array: &VarId| {
        let (uses, others): (Vec<&TracedAccess>, Vec<&TracedAccess>) =
            trace.accesses.iter().partition(|access| access.location.variable == array);
        let is_plain =
            |access: &&TracedAccess| !access.kind.is_atomic() && access.location.tail() == access.location.path;
        let mut reads = uses.iter().enumerate().filter(|(_, access)| access.kind == AccessKind::Read).peekable();
        reads.peek().is_some()
            && uses.iter().all(is_plain)
            && aliases.resolve(Object::of_variable(unit, array)) == BTreeSet::from([Object::Storage(array)])
            && others.iter().all(|other| relation(unit, aliases, uses[0], other) == BlockRelation::Apart(Vec::new()))
            && (!must_be_reused || is_reused(&uses, &mut solver))
            && reads.all(|(read_at, read)| {
                let writes = uses.iter().enumerate().filter(|(_, access)| access.kind == AccessKind::Write);
                let writes: Vec<_> = writes.map(|(at, &write)| (write, at < read_at)).collect();
                coverage::is_covered(unit, &trace, read, &writes, &mut solver)
            })
    };
    written.into_iter().filter(|&variable| unit[variable].ty.is_array()).filter(is_privatisable).collect()
}

/// Whether an array is so small that every thread can afford a copy, even if the program did not ask for one.
pub fn is_small_array(unit: &Unit, array: VarId) -> bool {
    const MOST_BYTES: u64 = 1024;
    unit[array].has_reliable_size() && unit.layout(&unit[array].ty).is_some_and(|layout| layout.size <= MOST_BYTES)
}

/// The arrays of which one call of a routine reads only elements that the same call has written. `body` must not
/// declare them.
pub fn scratch_arrays(unit: &mut Unit, body: &[Stmt]) -> Vec<VarId> {
    let call = Loop::once(unit, body.to_vec(), Span::default());
    privatisable_arrays(unit, &Aliases::of(unit, body), &call)
}

fn conflict(unit: &Unit, write: &TracedAccess, other: &TracedAccess, distance: Option<u64>) -> Conflict {
    let variable = write.location.variable;
    let (name, other_name) = (&unit[variable].name, &unit[other.location.variable].name);
    let writes = if distance.is_some() { "writes" } else { "may write" };
    let uses = if other.kind.writes() { "writes" } else { "reads" };
    let reason = if variable != other.location.variable {
        format!("`{name}` and `{other_name}` may share memory")
    } else if write.location.path.is_empty() {
        format!("one iteration {writes} `{name}`, which another {uses}")
    } else {
        format!("one iteration {writes} an element of `{name}` that another {uses}")
    };
    Conflict { variable, first: write.span, second: other.span, distance, reason }
}
