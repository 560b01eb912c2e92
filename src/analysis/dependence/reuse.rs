//! Finds the variables that a `do concurrent` loop may not share among threads, though the program is valid.
//!
//! Fortran lets an iteration reference an element of unspecified locality if it has already defined that element, or if
//! no other iteration defines it (Fortran 2018, 11.1.7.5). Sharing can therefore go wrong only where an iteration reads
//! back its own store, and another iteration may store to the same element:
//!
//! ```text
//! w(slot(i)) = x(i);  r(i) = w(slot(i) + k)       reused: two iterations may have the same slot
//! w(i) = x(i);  r(i) = w(i)                       safe: no other iteration stores to `w(i)`
//! t = w(p(i));  w(q(i)) = t                       safe: nothing is read back
//! w(p(i)) = w(p(i)) + 1;  r(i) = w(p(i))          safe: the element is referenced before it is defined
//! ```

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::location::{Indirection, Location, Selector, paired};
use super::solver::Solver;
use super::trace::{AccessKind, Trace, TracedAccess};
use super::{coverage, elementwise, subscripts};
use crate::analysis::effects::Effects;
use crate::ir::{LabelId, Loop, Unit, VarId, Variables};

/// The `candidates` of which an iteration may read back an element that another iteration also writes. `effects` are
/// those of the loop's body.
pub fn read_back_variables(unit: &Unit, counted: &Loop, effects: &Effects, candidates: &Variables) -> Vec<VarId> {
    let is_scalar = |variable: &VarId| !unit[*variable].ty.is_aggregate();
    let scalars: Variables = effects.assigned.iter().copied().filter(is_scalar).collect();
    if candidates.is_empty() || elementwise::is_elementwise(unit, counted, &scalars) {
        return Vec::new();
    }

    let mut trace = Trace::of_concurrent(unit, counted, &scalars, BTreeSet::new());
    // A value that is loaded from memory counts as fixed. That is wrong if the iteration may store to the same place.
    let is_loaded = |write: &&TracedAccess| {
        let mut loads = trace.symbols.loaded_locations().filter(|load| load.variable == write.location.variable);
        write.kind.writes() && loads.any(|load| paired(&load.path, &write.location.path).is_some())
    };
    let changing: Variables = trace.accesses.iter().filter(is_loaded).map(|write| write.location.variable).collect();
    if !changing.is_empty() {
        trace = Trace::of_concurrent(unit, counted, &scalars, changing);
    }

    let nest = counted.collapsed().iter().map(|member| member.label).collect();
    let search = Search { unit, trace: &trace, nest };
    let is_read_back = |&variable: &VarId| search.is_read_back(&uses_of(&trace, effects, variable));
    candidates.iter().copied().filter(is_read_back).collect()
}

/// An access, and its position in the trace.
type Use = (usize, TracedAccess);

/// The accesses to a variable. The target of a pointer component counts as a part of the variable.
fn uses_of(trace: &Trace, effects: &Effects, variable: VarId) -> Vec<Use> {
    let as_part = |selector: &Selector| match selector {
        Selector::Follow(_) => Selector::Follow(Indirection::Allocation),
        other => other.clone(),
    };

    let mut uses = Vec::new();
    for (position, access) in trace.accesses.iter().enumerate() {
        let path = &access.location.path;
        let path = if path.contains(&Selector::Follow(Indirection::Untracked)) {
            (access.location.variable == variable || effects.escaped.contains(&variable))
                .then(|| vec![Selector::Anywhere])
        } else {
            (access.location.variable == variable).then(|| path.iter().map(as_part).collect())
        };
        uses.extend(
            path.map(|path| (position, TracedAccess { location: Location { variable, path }, ..access.clone() })),
        );
    }
    uses
}

struct Search<'a> {
    unit: &'a Unit,
    trace: &'a Trace,
    /// The loops of the `do concurrent`, one for each index. No value passes between their iterations.
    nest: Vec<LabelId>,
}

impl Search<'_> {
    fn is_read_back(&self, uses: &[Use]) -> bool {
        let (trace, mut solver) = (self.trace, Solver::new());
        let (mut writes, reads): (Vec<&Use>, Vec<&Use>) = uses.iter().partition(|(_, access)| access.kind.writes());
        // The first of several equal writes reaches every read that the others do.
        let mut seen = FxHashSet::default();
        writes.retain(|(_, write)| seen.insert((&write.location, &write.scopes)));

        let is_contested = |access: &TracedAccess, solver: &mut Solver| {
            writes.iter().any(|(_, other)| !subscripts::never_meet(trace, trace.own_loop(), other, access, solver))
        };
        writes.iter().any(|write| {
            is_contested(&write.1, &mut solver)
                && reads
                    .iter()
                    .any(|read| self.may_reach(write, read, &mut solver) && is_contested(&read.1, &mut solver))
                && !self.is_referenced_first(write, &reads, &mut solver)
        })
    }

    /// Whether a read may see what a write stored in the same iteration.
    fn may_reach(&self, (write_at, write): &Use, (read_at, read): &Use, solver: &mut Solver) -> bool {
        let trace = self.trace;
        if paired(&write.location.path, &read.location.path).is_none() {
            return false;
        }
        // A `goto` may lead back from the write to a label before the read.
        if trace.labels.iter().any(|label| label <= read_at.min(write_at)) {
            return true;
        }

        let common = write.scopes.iter().zip(&read.scopes).take_while(|(a, b)| a == b);
        let mut inner_loops = common
            .map(|(&scope, _)| &trace.scopes[scope])
            .filter(|it| it.label.is_some_and(|it| !self.nest.contains(&it)));
        write_at < read_at && subscripts::may_coincide(trace, write, read, solver)
            || inner_loops.any(|scope| subscripts::may_meet_later(trace, scope, write, read, solver))
    }

    /// Whether the iteration is sure to have read every element that a write stores to.
    fn is_referenced_first(&self, (write_at, write): &Use, reads: &[&Use], solver: &mut Solver) -> bool {
        let is_before = |read_at: usize| {
            read_at < *write_at && !self.trace.labels.iter().any(|&label| read_at < label && label <= *write_at)
        };
        let plain = reads.iter().filter(|(_, read)| read.kind == AccessKind::Read);
        let earlier: Vec<_> = plain.map(|(read_at, read)| (read, is_before(*read_at))).collect();
        // The test for privatisation, with reads and writes exchanged.
        coverage::is_covered(self.unit, self.trace, write, &earlier, solver)
    }
}
