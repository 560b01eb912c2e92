//! Decides whether one loop may run in parallel, and under which tests at launch.

use std::borrow::Cow;

use super::classify::Treatment;
use super::transform::accumulate_atomically;
use super::{Paralleliser, Site};
use crate::analysis::alias::{Access, Accesses, Evidence, Object};
use crate::analysis::dependence::Conflict;
use crate::analysis::effects::Effects;
use crate::analysis::{liveness, reduction};
use crate::diag::{Diagnostic, codes};
use crate::ir::*;
use crate::options::Sanitizer;
use crate::passes::loops::independence::{self, Provisos};
use crate::source::Span;

/// Why a loop must run in order.
pub enum Obstacle {
    Reason(String),
    Dependence(Conflict),
}

/// Fails with a reason, which completes "the loop runs in order:".
pub fn refuse<T>(reason: impl Into<String>) -> Result<T, Obstacle> {
    Err(Obstacle::Reason(reason.into()))
}

impl Obstacle {
    pub fn remark(self, unit: &Unit, counted: &Loop, span: Span) -> Diagnostic {
        let span = counted.request.as_ref().map_or(span, |request| request.span);
        let name = &unit[counted.index].name;
        let remark =
            |reason: &str| codes::LOOP_SEQUENTIAL.at(span, format!("the loop over `{name}` runs in order: {reason}"));
        match self {
            Obstacle::Reason(reason) => remark(&reason),
            Obstacle::Dependence(Conflict { first, second, reason, .. }) => {
                remark(&reason).label(first, "this reference").label(second, "conflicts with this one")
            }
        }
    }
}

/// What the body of the loop under examination does.
pub struct Body {
    pub effects: Effects,
    pub accesses: Accesses,
}

impl Paralleliser<'_, '_> {
    /// Gives the treatment that each written variable needs, and leaves any tests at launch in the loop's request.
    pub(super) fn examine(
        &mut self,
        counted: &mut Loop,
        is_asserted: bool,
        site: &Site,
    ) -> Result<Vec<(VarId, Treatment)>, Obstacle> {
        let effects = self.cx.effects(&counted.body);
        let body = Body { effects, accesses: Accesses::of(self.cx.analysis(), &counted.body) };
        self.check_control_flow(counted, &body, is_asserted, site)?;
        let mut treatments = self.classify(counted, &body, is_asserted, site)?;

        let copied = treatments.iter().filter(|(_, treatment)| *treatment != Treatment::Atomic);
        let mut private: Variables = copied.map(|(variable, _)| *variable).chain(counted.reduced_variables()).collect();
        private.extend(&site.enclosing.last_values);
        let (pairs, in_order_if) = if is_asserted {
            let scratch = self.localise_scratch(counted, &body.effects, &mut private, site);
            treatments.extend(scratch.map_err(|variable| self.needs_locality(counted, variable, site))?);

            let is_long = self.refute_independence(counted, &body.effects, private.clone(), site.enclosing)?;
            if self.repairs(counted) {
                treatments.extend(self.localise_small_scratch(counted, &body.effects, &private, site));
            }
            (Vec::new(), is_long)
        } else {
            let Provisos { disjoint, conditions } = self.prove_independence(counted, &treatments, &private, site)?;
            self.check_overlap_tests(counted, &body, &disjoint, &treatments, site)?;
            (disjoint, Expr::all(conditions).map(|holds| Expr::unary(UnaryOp::Not, holds)))
        };

        // Arrays and records are reduced in place.
        for variable in counted.reduced_variables().collect::<Vec<_>>() {
            if !self.cx.unit[variable].ty.is_scalar() && !accumulate_atomically(self.cx, &mut counted.body, variable) {
                let name = self.cx.name(variable);
                return refuse(format!("it uses the reduction variable `{name}` other than to accumulate"));
            }
        }
        let request = counted.request_mut(site.span);
        (request.must_be_disjoint, request.in_order_if) = (pairs, in_order_if);
        Ok(treatments)
    }

    fn check_control_flow(
        &mut self,
        counted: &Loop,
        body: &Body,
        is_asserted: bool,
        site: &Site,
    ) -> Result<(), Obstacle> {
        if liveness::jumps_out(&counted.body, Some(counted.label)) {
            return refuse("it can end early");
        }
        if body.effects.called.iter().any(|&routine| self.cx.unit[routine].level == Some(Level::Gang)) {
            return refuse("it calls a `gang` routine");
        }

        let is_kernel = self.region.kind == ComputeKind::Kernels && !site.enclosing.is_parallel;
        if !is_asserted && !counted.has_directive() && !is_kernel && has_ordered_atomics(counted) {
            return refuse("it has no directive, and the order of its atomics matters");
        }

        let evidence = if is_asserted { Evidence::Visible } else { Evidence::Possible };
        let may_change = |bound: &Expr| {
            // A directive promises a fixed trip count (§2.9), which outweighs what an unseen routine might do, and
            // where a pointer that a routine returns might lead.
            let is_guess = |store: &Access| {
                store.is_assumed
                    || store.object.variable().is_some()
                        && self.aliases.resolve(store.object).contains(&Object::Indirect)
            };
            let stores = body.accesses.stores.iter().filter(|store| !(is_asserted && is_guess(store)));
            let stores = Accesses { stores: stores.cloned().collect(), ..Accesses::default() };
            self.aliases.may_change(self.cx.unit, &stores, bound, evidence)
        };
        if counted.reevaluates_bounds && (may_change(&counted.limit) || may_change(&counted.step)) {
            // A remark is too little for a whole nest that the user believes to be parallel.
            if is_asserted && !site.enclosing.is_parallel {
                let message = "this loop runs in order, since its body can change its bounds";
                let warning = codes::ONE_THREAD.at(counted.request_span(), message);
                self.cx.diagnostics.push(warning.help("copy the bound to a variable before the loop"));
            }
            return refuse("its body can change its bounds");
        }
        if !counted.declares_index && !body.effects.used_by_callees.contains(&counted.index) {
            return refuse("its index may also be used under another name");
        }
        Ok(())
    }

    fn prove_independence(
        &mut self,
        counted: &Loop,
        treatments: &[(VarId, Treatment)],
        private: &Variables,
        site: &Site,
    ) -> Result<Provisos, Obstacle> {
        let made_atomic = treatments.iter().filter(|(_, treatment)| *treatment == Treatment::Atomic);
        let made_atomic: Variables = made_atomic.map(|(variable, _)| *variable).collect();
        let mut counted = Cow::Borrowed(counted);
        for &variable in &made_atomic {
            accumulate_atomically(self.cx, &mut counted.to_mut().body, variable);
        }

        let (effects, can_test) = (&self.effects, self.can_serialise(site));
        let is_known = |unit: &Unit, variable: VarId| can_test && unit[variable].is_host() && !effects.writes(variable);
        let mut provisos =
            independence::prove(self.cx, &self.aliases, &counted, private, &is_known).map_err(Obstacle::Dependence)?;
        provisos.disjoint.extend(self.noncommuting_updates(&counted.body, &made_atomic)?);
        provisos.disjoint.sort();
        provisos.disjoint.dedup();
        Ok(provisos)
    }

    /// Whether a test at launch could put a loop in order. The launch cannot shrink to one gang if `num_gangs` fixes
    /// their number, and the race sanitizer could not tell when it had.
    pub(super) fn can_serialise(&self, site: &Site) -> bool {
        let has_fixed_gangs = self.region.kind == ComputeKind::Parallel && self.region.has_num_gangs();
        (!has_fixed_gangs || site.enclosing.is_parallel) && !self.cx.options.checks(Sanitizer::Race)
    }

    /// The dependence analysis lets the user's atomics run in any order. An update that this pass made atomic commutes
    /// only with those of the same operator, so its variable must not overlap that of any other. Gives those pairs.
    fn noncommuting_updates(&self, body: &Block, made_atomic: &Variables) -> Result<Vec<(VarId, VarId)>, Obstacle> {
        let (unit, mut updates) = (&*self.cx.unit, Vec::new());
        walk(body, &mut |stmt| {
            if let StmtKind::Atomic(Atomic { target, update, capture }) = &stmt.kind {
                let combination = update.as_ref().filter(|_| capture.is_none()).and_then(reduction::combination);
                updates.push((target, combination.map(|(op, _)| op)));
            }
        });

        let mut pairs = Vec::new();
        for (first, op) in updates.iter().filter(|(target, _)| made_atomic.contains(&target.variable)) {
            for (second, other_op) in updates.iter().filter(|(other, _)| other.variable != first.variable) {
                if op.is_some() && op == other_op && first.ty == second.ty {
                    continue;
                }
                let [a, b] = [first, second].map(|target| Access::of_place(unit, target));
                match self.aliases.apart_if_disjoint(unit, &a, &b) {
                    Some(needed) => pairs.extend(needed),
                    None => return self.refuse_overlap(first.variable, second.variable),
                }
            }
        }
        Ok(pairs)
    }

    /// Fails unless a launcher can test the pairs for overlap, and run the loop in order if they do.
    fn check_overlap_tests(
        &self,
        counted: &Loop,
        body: &Body,
        pairs: &[(VarId, VarId)],
        treatments: &[(VarId, Treatment)],
        site: &Site,
    ) -> Result<(), Obstacle> {
        if pairs.is_empty() {
            return Ok(());
        }
        let unit = &*self.cx.unit;

        // Even in order, the threads of a rectangular nest evaluate an inner loop's bounds only once.
        let is_changed_load = |node: &Expr| {
            node.place().is_some_and(|place| !place.path.is_empty())
                && self.aliases.may_change(unit, &body.accesses, node, Evidence::Possible)
        };
        for bounds in loops_in(&counted.body).into_iter().map(Loop::bounds) {
            let is_rectangular = !bounds.iter().any(|bound| bound.mentions(counted.index));
            if is_rectangular && bounds.iter().any(|bound| bound.any(&is_changed_load)) {
                return refuse("its body can change the bounds of an inner loop");
            }
        }

        let can_serialise = self.can_serialise(site);
        let has_address = |variable: VarId| {
            unit[variable].is_host()
                && (!unit[variable].ty.is_scalar() || treatments.contains(&(variable, Treatment::Atomic)))
        };
        match pairs.iter().find(|&&(a, b)| !can_serialise || !has_address(a) || !has_address(b)) {
            Some(&(a, b)) => self.refuse_overlap(a, b),
            None => Ok(()),
        }
    }

    fn refuse_overlap<T>(&self, a: VarId, b: VarId) -> Result<T, Obstacle> {
        refuse(format!("`{}` and `{}` may overlap", self.cx.name(a), self.cx.name(b)))
    }
}

/// Whether sharing a loop among threads would reorder atomics that do not commute, or make them all wait on one element.
fn has_ordered_atomics(counted: &Loop) -> bool {
    let mut varying = Variables::from([counted.index]);
    walk(&counted.body, &mut |stmt| match stmt.kind {
        StmtKind::Declare(local, _) => varying.extend([local]),
        _ => varying.extend(stmt.places().into_iter().filter_map(Place::whole)),
    });
    any_stmt(&counted.body, &|stmt| {
        let StmtKind::Atomic(Atomic { target, update, capture }) = &stmt.kind else { return false };
        let moves = target.subscripts().iter().any(|subscript| varying.iter().any(|&it| subscript.mentions(it)));
        capture.is_some() || !moves || update.as_ref().and_then(reduction::combination).is_none()
    })
}
