//! Compute constructs: lowers the body, and works out which host variables it needs and how they are passed.

mod clauses;
pub mod flatten;
mod hoisting;
mod private_copies;

use super::statements::stmt::{Exit, Flow};
use crate::front::common::Site;
use crate::front::fortran::lower::prelude::*;

impl<'a> BodyLowerer<'_, 'a> {
    /// Lowers a compute construct. `around` lists the data constructs that enclose it, outermost first.
    pub fn compute(&mut self, governed: &Governed<'a>, site: Site, around: Vec<ConstructId>) -> Fallible<Construct> {
        let directive = &governed.directive;
        (self.span, self.api) = (directive.span, Some(directive.api));
        self.flow = Flow::over(Node::statements(&governed.body), None, Exit::Return);
        self.region.is_at_head_of_nest = directive.kind == Kind::Combined(ir::ComputeKind::Parallel);
        (self.region.kind, self.region.data_constructs) = (Some(directive.compute_kind()), around);
        self.region.is_concurrent = self.region.is_at_head_of_nest
            && directive.clauses.is_empty()
            && matches!(governed.body[..], [Node::Statement(stmt)] if stmt.as_concurrent().is_some());

        self.note_rebound(governed);
        let mut region = self.governed_code(governed)?;
        self.release_at_exits(&mut region.body)?;
        // Flattening must know which variables the directive makes private, so those clauses are read once here and
        // again by `common::compute`, which reports their errors.
        for clause in &directive.clauses {
            use ClauseKind::{Firstprivate, Private, Reduction};
            let (Private(items) | Firstprivate(items) | Reduction(_, items)) = &clause.kind else { continue };
            items.iter().for_each(|item| drop(self.reduced(item)));
        }
        let used = self.flatten_components(&mut region.body)?;
        self.check_scalars_are_allocated(&mut region.body);

        let mut passed = used.clone();
        passed.retain(|variable| !self.region.privatised.contains(variable) && !self.inaccessible.contains(variable));
        let members = passed.iter().flat_map(|&variable| self.members(variable, directive.span)).collect();
        let written: HashSet<VarId> = written_places(&region.body).into_iter().map(|place| place.variable).collect();
        let mut construct = common::compute(self, directive, site, region, members);
        if let ir::ConstructKind::Compute(compute) = &mut construct.kind {
            let hoisted = self.region.hoisted.iter().filter(|variable| used.contains(variable));
            compute.firstprivates.extend(hoisted.map(|&variable| self.private_copy(variable)));
            self.complete_privates(&mut compute.privates, &mut compute.body, &used)?;
            self.complete_privates(&mut compute.firstprivates, &mut compute.body, &used)?;
            self.complete_loop_privates(&mut compute.body, &used)?;
        }
        self.check_selectors(&mut construct);

        // An allocatable or pointer is never firstprivate by default, even if it is a scalar (§2.6.2).
        for variable in passed.into_iter().filter(|variable| written.contains(variable)) {
            let is_deferred = self.object(variable).guards.iter().any(|guard| !matches!(guard, Guard::Present(_)));
            let is_plain = self.unit[variable].ty.is_scalar()
                && self.unit[variable].host().is_some_and(|host| host.parent.is_none());
            if is_deferred && is_plain && construct.data.iter().all(|clause| clause.operand.variable != variable) {
                let (whole, name) = (self.whole(variable), self.unit[variable].name.clone());
                let operand = self.operand(whole, name, construct.span);
                construct.data.push(DataClause { action: DataAction::Copy, operand });
            }
        }
        Ok(construct)
    }
}
