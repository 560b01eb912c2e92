//! Whether the iterations of a loop can run in parallel.

use std::collections::BTreeSet;

use crate::ir::{Loop, Unit, VarId};
use crate::source::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Independent,
    /// Independent if, in each pair of host variables, the two name memory that does not overlap. A pointer names
    /// its target.
    IfDisjoint(Vec<(VarId, VarId)>),
    Dependent(Conflict),
}

/// Two statements that may have to run in the order of their iterations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// The loop's index, if the obstacle is not a variable.
    pub variable: VarId,
    /// The write.
    pub first: Span,
    pub second: Span,
    /// Two iterations certainly touch one element, unless bounds known only at run time cut the loops short.
    pub proved: bool,
    /// A clause that can follow "because", such as "one iteration writes an element of `a` that another reads".
    pub reason: String,
}

/// Each iteration has its own copy of the variables in `own`, of those that the loop declares, and of the indices
/// of inner loops. A pointer or view in `own` that the loop never assigns stands for its target.
///
/// `unit` should still hold the construct or routine around the loop, which says where local pointers point.
pub fn check(_unit: &Unit, counted: &Loop, _own: &BTreeSet<VarId>) -> Verdict {
    let span = counted.body.first().map(|stmt| stmt.span).unwrap_or_default();
    let reason = "its iterations were not proved independent".to_owned();
    Verdict::Dependent(Conflict { variable: counted.index, first: span, second: span, proved: false, reason })
}

/// Arrays from outside the loop that it reads, but only where the same iteration has already written. Whether
/// their values are needed after the loop is the caller's to decide.
pub fn privatisable_arrays(_unit: &Unit, _counted: &Loop) -> Vec<VarId> {
    Vec::new()
}
