//! Gives each thread of a light kernel several iterations, so that it has more loads in flight and reuses those that
//! neighbouring iterations share.

use super::rewrite::{has_directive, loops};
use super::schedule::{Scheduler, scheduled_levels};
use super::stride::References;
use super::{NestAxis, Pass, nest};
use crate::diag::codes;
use crate::ir::*;

/// With more references than this, one iteration keeps the memory system busy.
const MOST_REFERENCES: usize = 12;
/// The largest filter whose loops are worth unrolling for several points.
const MOST_TAPS: i64 = 125;
const TRIPS_PER_LANE: u32 = 4;

impl Scheduler<'_, '_> {
    /// Gives the position of the loop that was coarsened. `groups` holds the positions of each axis's loops.
    pub fn coarsen(&mut self, members: &[&Loop], groups: &[&[usize]], axes: &mut [NestAxis]) -> Option<usize> {
        let innermost = members.last()?;
        let references = self.references(innermost);
        // One loop with a vector length is launched just as it is written.
        let is_literal = groups.len() == 1 && self.sizes.lanes.is_some() && self.sizes.gangs.is_empty();
        let is_filter = groups.get(1).is_some_and(|y| is_filter(innermost, &references, members[y[0]].index));
        let gains = is_light(innermost, &references) && (is_filter || loops(&innermost.body).is_empty());
        if !self.planner.options.runs(Pass::Coarsen) || is_literal || !gains {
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
        self.report_coarsening(members[groups[axis][0]], per_thread);
        Some(groups[axis][0])
    }

    /// Does the same for the loops that lanes go round several times.
    pub fn coarsen_lanes(&mut self, block: &mut Block) {
        for stmt in block {
            let repeats = |counted: &&mut Loop| match scheduled_levels(counted) {
                [Level::Gang, .., Level::Vector] => !self.sizes.gangs.is_empty(),
                levels => levels.last() == Some(&Level::Vector),
            };
            let Some(counted) = stmt.as_loop_mut().filter(repeats) else {
                stmt.blocks_mut().into_iter().for_each(|inner| self.coarsen_lanes(inner));
                continue;
            };
            let is_plain = has_directive(counted) || !counted.reductions().is_empty();
            if self.planner.options.runs(Pass::Coarsen)
                && is_plain
                && !nest::is_short(counted)
                && loops(&counted.body).is_empty()
                && is_light(counted, &self.references(counted))
            {
                counted.schedule.iter_mut().for_each(|schedule| schedule.per_thread = TRIPS_PER_LANE);
                self.report_coarsening(counted, TRIPS_PER_LANE);
            }
        }
    }

    fn report_coarsening(&mut self, counted: &Loop, per_thread: u32) {
        let name = &self.planner.unit[counted.index].name;
        let message = format!("a thread takes up to {per_thread} trips of the loop over `{name}` at a time (coarsen)");
        let span = counted.request.as_ref().map(|request| request.span).unwrap_or_default();
        self.planner.report(&codes::OPTIMISED, span, message);
    }
}

/// Whether a loop's body, leaving aside the trips of its own loops, has little to do.
fn is_light(counted: &Loop, references: &References) -> bool {
    let is_heavy = |stmt: &Stmt| {
        matches!(stmt.kind, StmtKind::While(_) | StmtKind::Call(_) | StmtKind::Allocate(..) | StmtKind::Print(..))
    };
    references.count() <= MOST_REFERENCES && !any_stmt(&counted.body, &is_heavy)
}

/// Whether a point's own loops are short, and read most of what the next point along `index` reads.
fn is_filter(innermost: &Loop, references: &References, index: VarId) -> bool {
    let inner = loops(&innermost.body);
    let taps = inner.iter().try_fold(1i64, |taps, counted| taps.checked_mul(counted.constant_trips()?));
    taps.is_some_and(|taps| taps <= MOST_TAPS) && inner.iter().any(|counted| references.slides(index, counted.index))
}
