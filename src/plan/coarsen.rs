//! Gives each thread of a light kernel several iterations, so that it has more loads in flight and reuses those that
//! neighbouring iterations share.

use super::schedule::Scheduler;
use super::stride::References;
use super::{NestAxis, Pass};
use crate::diag::codes;
use crate::ir::*;

/// With more references than this, one iteration keeps the memory system busy.
const MOST_REFERENCES: usize = 12;

impl Scheduler<'_, '_> {
    /// Gives the position of the loop that was coarsened. `groups` holds the positions of each axis's loops.
    pub fn coarsen(&mut self, members: &[&Loop], groups: &[&[usize]], axes: &mut [NestAxis]) -> Option<usize> {
        let innermost = members.last()?;
        let references = References::of(innermost, &self.effects.declared);
        let is_heavy = any_stmt(&innermost.body, &|stmt| {
            matches!(
                stmt.kind,
                StmtKind::Loop(_)
                    | StmtKind::While(_)
                    | StmtKind::Call(_)
                    | StmtKind::Allocate(..)
                    | StmtKind::Print(..)
            )
        });
        let has_given_lanes = self.sizes.lanes.is_some() && self.sizes.gangs.is_empty();
        if !self.planner.options.runs(Pass::Coarsen)
            || is_heavy
            || has_given_lanes
            || references.count() > MOST_REFERENCES
        {
            return None;
        }
        let transposed = (1..groups.len()).find(
            |&axis| matches!(groups[axis], [only] if references.walked_by(members[*only].index).next().is_some()),
        );
        let axis = transposed.unwrap_or(usize::from(groups.len() > 1));
        let per_thread = match references.count() {
            ..=2 if groups.len() == 1 => 8,
            ..=8 => 4,
            _ => 2,
        };
        axes[axis].per_thread = per_thread;
        let counted = members[groups[axis][0]];
        let name = &self.planner.unit[counted.index].name;
        let message = format!("a thread takes up to {per_thread} trips of the loop over `{name}` at a time (coarsen)");
        self.planner.report(&codes::OPTIMISED, counted.request.as_ref()?.span, message);
        Some(groups[axis][0])
    }
}
