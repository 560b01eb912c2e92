//! Moves a sequential loop inside the independent loops that it holds, so that a thread runs all its trips and no
//! launch or barrier stands between them:
//!
//! ```text
//! do k; do i; b(i, k) = b(i, k - 1) + ...      do i; do k; b(i, k) = b(i, k - 1) + ...
//! ```

use super::loads::has_branches;
use super::parallelism::Search;
use super::rewrite::{self, has_directive};
use super::{Pass, nest};
use crate::analysis::dependence::{self, Verdict};
use crate::analysis::effects::Variables;
use crate::analysis::flow;
use crate::diag::codes;
use crate::ir::*;
use crate::source::Span;

impl Search<'_, '_> {
    /// Whether it rearranged the nest. `live` holds what the region may read afterwards.
    pub(super) fn interchange(&mut self, outer: &mut Loop, span: Span, live: &Variables) -> bool {
        let Some(swapped) = self.swapped(outer, span, live) else { return false };
        let [inside, outside] = [outer.index, swapped.index].map(|index| &self.planner.unit[index].name);
        let message = format!("the loop over `{inside}` moves inside the loop over `{outside}` (interchange)");
        self.planner.report(&codes::OPTIMISED, span, message);
        *outer = swapped;
        true
    }

    fn swapped(&self, outer: &Loop, span: Span, live: &Variables) -> Option<Loop> {
        let [only] = outer.body.as_slice() else { return None };
        let inner = only.as_loop().filter(|_| self.planner.options.runs(Pass::Interchange))?;
        let (unit, scan) = (&*self.planner.unit, self.planner.scan());
        let members = outer.nest(1 + inner.joined());
        let (body, effects) = (&members.last()?.body, scan.block(&outer.body));
        let is_wanted = self.stated_independence(inner) != Independence::Sequential
            && (has_directive(inner) || !nest::is_short(inner) && !nest::is_short(outer))
            && rewrite::requested_levels(outer).is_empty()
            && outer.joined() == 0;
        let is_rectangular = members.iter().all(|member| {
            let is_fixed = |bound: &&Expr| {
                effects.leaves_unchanged(&scan.expr(bound)) && members.iter().all(|any| !bound.mentions(any.index))
            };
            member.reductions().is_empty() && member.bounds().iter().all(is_fixed)
        });
        let is_plain = !has_branches(body) && !effects.is_impure && effects.atomic.is_empty();
        if !is_wanted
            || !is_rectangular
            || !is_plain
            || members[..members.len() - 1].iter().any(|member| member.body.len() > 1)
        {
            return None;
        }

        // The order of the trips must leave no trace in a scalar, and a private array is best left to one thread.
        let (scalars, arrays): (Variables, Variables) = effects
            .written()
            .filter(|variable| !effects.declared.contains(variable))
            .chain([outer.index])
            .partition(|&variable| unit[variable].ty.is_scalar() && !effects.stored_through.contains(&variable));
        let exposed = flow::of(scan, body).exposed;
        let is_temporary = |&scalar: &VarId| {
            let is_member = members.iter().any(|member| member.index == scalar);
            let is_index = rewrite::loops(body).iter().any(|counted| counted.index == scalar);
            !live.contains(&scalar)
                && (is_member || !exposed.contains(&scalar) && (is_index || !self.host_wants(scalar)))
        };
        if !scalars.iter().all(is_temporary) || arrays.iter().any(|&array| unit[array].host().is_none()) {
            return None;
        }
        let mut swapped = outer.clone();
        rewrite::reorder(&mut swapped, &(1..members.len()).chain([0]).collect::<Vec<_>>());
        rewrite::descend(&mut swapped, members.len() - 1).request = Some(Box::new(LoopRequest {
            independence: Independence::Sequential,
            ..outer.request.as_deref().cloned().unwrap_or(LoopRequest {
                span,
                from_language: true,
                ..Default::default()
            })
        }));
        // A run-time check will not do: the fallback would run in the new order.
        let is_independent = |member: &&Loop| dependence::check(unit, member, &scalars) == Verdict::Independent;
        swapped.nest(members.len() - 2).iter().all(is_independent).then_some(swapped)
    }
}
