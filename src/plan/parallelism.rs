//! Decides which loops may run in parallel (§2.9.6-7).
//!
//! Afterwards such a loop has an `Independent` request that lists all its reductions, it declares its index and its
//! private variables, and every other loop is sequential.

use std::collections::BTreeMap;

use super::attributes::Attributes;
use super::rewrite::{self, has_directive, rename, requested_levels};
use super::scalars::{Role, Stores, Surroundings};
use super::{Pass, Planner, Sanitizer};
use crate::analysis::dependence::{self, Conflict, Verdict};
use crate::analysis::effects::Variables;
use crate::analysis::{flow, reduction};
use crate::diag::{Diagnostic, codes};
use crate::ir::*;
use crate::source::Span;

#[derive(Debug, Default)]
pub struct Parallelism {
    /// Loops that are independent only if these pairs of variables do not overlap, and if OpenMP's limits leave
    /// them more than one thread.
    pub conditions: BTreeMap<LabelId, Vec<(VarId, VarId)>>,
    /// More gangs than one would repeat work, or read a result that is not yet complete.
    pub needs_one_gang: bool,
}

pub(super) struct Search<'a, 'p> {
    pub planner: &'a mut Planner<'p>,
    pub attributes: &'a mut Attributes,
    pub found: Parallelism,
    /// Variables that the region does nothing with but accumulate.
    pub only_accumulated: Variables,
    /// What the region itself may read after each loop.
    live: BTreeMap<LabelId, Variables>,
}

impl Planner<'_> {
    pub(super) fn find_parallelism(&mut self, body: &mut Block, attributes: &mut Attributes) -> Parallelism {
        let scan = self.scan();
        let live = flow::live_after_loops(scan, body, &Variables::new());
        let mut only_accumulated = scan.block(body).assigned;
        let accumulators = reduction::accumulators(scan, body);
        only_accumulated.retain(|variable| accumulators.contains_key(variable));
        let needs_one_team = self.needs_one_team(body, attributes);
        let mut search = Search { planner: self, attributes, found: Parallelism::default(), only_accumulated, live };
        let mut around = Surroundings::default();
        for reduction in search.attributes.compute.reductions.clone() {
            let variable = reduction.target.variable;
            if search.planner.unit[variable].ty.is_scalar() {
                around.reductions.insert(variable, reduction.op);
            } else if !search.planner.accumulate_atomically(body, variable) {
                search.found.needs_one_gang = true;
            }
        }
        search.block(body, &around);
        search.found.needs_one_gang |= needs_one_team;
        search.found
    }

    /// Whether an OpenMP region's teams would have to share what gangs cannot: a firstprivate scalar that they update
    /// atomically, or the iterations of a `distribute` loop in a routine.
    fn needs_one_team(&self, body: &Block, attributes: &Attributes) -> bool {
        let (unit, effects) = (&*self.unit, self.scan().block(body));
        let is_unshared = |&variable: &VarId| {
            unit[variable].host().is_some() && unit[variable].ty.is_scalar() && !attributes.is_shared(unit, variable)
        };
        let is_distributed = |counted: &&Loop| {
            counted.request.as_ref().and_then(|request| request.openmp.as_ref()).is_some_and(|it| it.among_teams)
        };
        let mut called = effects.called.iter().filter_map(|&routine| unit[routine].body.as_ref());
        attributes.is_openmp
            && (effects.atomic.iter().any(is_unshared)
                || called.any(|body| rewrite::loops(body).iter().any(is_distributed)))
    }
}

impl Search<'_, '_> {
    fn block(&mut self, block: &mut Block, around: &Surroundings) {
        for mut stmt in std::mem::take(block) {
            let (span, mut afterwards) = (stmt.span, Block::new());
            match stmt.as_loop_mut() {
                Some(counted) => afterwards = self.counted(counted, span, around),
                None => stmt.blocks_mut().into_iter().for_each(|inner| self.block(inner, around)),
            }
            block.extend(std::iter::once(stmt).chain(afterwards));
        }
    }

    /// Gives the statements that must follow the loop.
    fn counted(&mut self, counted: &mut Loop, span: Span, around: &Surroundings) -> Block {
        let live = self.live.get(&counted.label).cloned().unwrap_or_default();
        let independence = self.stated_independence(counted);
        self.share_with_joined(counted, independence);
        let mut inside = around.clone();
        let roles = match independence {
            Independence::Sequential => None,
            _ => match self.examine(counted, independence == Independence::Independent, &live, around) {
                Ok(roles) => Some(roles),
                Err(reason) => {
                    self.explain_sequential(counted, span, reason);
                    None
                }
            },
        };
        let index = counted.index;
        let keeps_index = !counted.declares_index
            && (live.contains(&index) || !has_directive(counted) && !around.is_parallel && self.host_wants(index));
        let mut afterwards = Block::from_iter(keeps_index.then(|| self.set_final_index(counted).at(span)));
        if roles.is_none() && self.interchange(counted, span, &live) {
            afterwards.extend(self.counted(counted, span, around));
            return afterwards;
        }
        let is_parallel = roles.is_some();
        if let Some(roles) = roles {
            let request = counted
                .request
                .get_or_insert_with(|| Box::new(LoopRequest { span, from_language: true, ..Default::default() }));
            request.independence = Independence::Independent;
            let is_stored = |role: &Role| matches!(role, Role::Private { stores, .. } if *stores != Stores::None);
            inside.last_values.extend(roles.iter().filter(|(_, role)| is_stored(role)).map(|(variable, _)| variable));
            self.apply(counted, roles, &live, around);
            inside.is_parallel = true;
        } else if let Some(request) = &mut counted.request {
            (request.independence, request.joined) = (Independence::Sequential, 0);
            request.levels.clear();
            self.return_sequential_reductions(counted, &live, around);
        }
        inside
            .reductions
            .extend(counted.reductions().iter().map(|reduction| (reduction.target.variable, reduction.op)));
        let is_shared_with_callee = self.planner.scan().block(&counted.body).used_by_callees.contains(&index);
        if !counted.declares_index && (is_parallel || !keeps_index) && !is_shared_with_callee {
            counted.index = self.planner.twin(index);
            counted.declares_index = true;
            rename(&mut counted.body, index, counted.index);
        }
        if is_parallel {
            self.live.extend(flow::live_after_loops(self.planner.scan(), &counted.body, &self.carried(counted, &live)));
        }
        self.block(&mut counted.body, &inside);
        self.drop_broken_join(counted);
        if is_parallel { afterwards } else { Block::new() }
    }

    /// Gives a loop's index the value that running the loop in order would leave.
    fn set_final_index(&self, counted: &Loop) -> StmtKind {
        let target = self.planner.unit.place(counted.index);
        let value = rewrite::index_at(counted, rewrite::at_least_zero(counted.trips())).convert(&target.ty);
        StmtKind::Assign(target, value)
    }

    /// What may be read after one iteration of a loop.
    fn carried(&self, counted: &Loop, live: &Variables) -> Variables {
        live | &flow::of(self.planner.scan(), &counted.body).exposed
    }

    /// `Independent`, `Auto` or `Sequential`.
    pub fn stated_independence(&self, counted: &Loop) -> Independence {
        let kind = self.attributes.compute.kind;
        let stated = counted.request.as_ref().map_or(Independence::Auto, |request| request.independence);
        let may_infer = has_directive(counted) || self.planner.options.runs(Pass::AutoParallel);
        match stated {
            _ if kind == ComputeKind::Serial => Independence::Sequential,
            Independence::Unstated if kind == ComputeKind::Parallel => Independence::Independent,
            Independence::Unstated | Independence::Auto if may_infer => Independence::Auto,
            Independence::Unstated | Independence::Auto => Independence::Sequential,
            stated => stated,
        }
    }

    /// What a directive says of its loop holds for the loop that `collapse` joins to it.
    fn share_with_joined(&mut self, counted: &mut Loop, independence: Independence) {
        let Some(request) = counted.request.as_ref().filter(|request| request.joined > 0) else { return };
        let LoopRequest { span, from_language, joined, ref reductions, .. } = **request;
        let shared = LoopRequest {
            span,
            from_language,
            independence,
            joined: joined - 1,
            reductions: reductions.clone(),
            ..Default::default()
        };
        if let Some(inner) = counted.body.last_mut().and_then(Stmt::as_loop_mut) {
            inner.request = Some(Box::new(shared));
        }
    }

    fn drop_broken_join(&mut self, counted: &mut Loop) {
        let inner = match counted.body.as_slice() {
            [only] => only.as_loop().filter(|inner| rewrite::is_parallel(inner)),
            _ => None,
        };
        let most = inner.map_or(0, |inner| inner.joined() + 1);
        if let Some(request) = &mut counted.request {
            request.joined = request.joined.min(most);
        }
    }

    /// The roles of the variables that a loop writes, or why it cannot run in parallel.
    fn examine(
        &mut self,
        counted: &mut Loop,
        is_asserted: bool,
        live: &Variables,
        around: &Surroundings,
    ) -> Result<Vec<(VarId, Role)>, Obstacle> {
        let effects = self.planner.scan().block(&counted.body);
        if flow::jumps_out(&counted.body, Some(counted.label)) {
            return Err(Obstacle::Plain("it can end early".to_owned()));
        }
        if effects.called.iter().any(|&routine| self.planner.unit[routine].level == Some(Level::Gang)) {
            return Err(Obstacle::Plain("it calls a `gang` routine".to_owned()));
        }
        let is_offered =
            has_directive(counted) || self.attributes.compute.kind == ComputeKind::Kernels && !around.is_parallel;
        if !is_asserted && !is_offered && has_ordered_atomics(counted) {
            return Err(Obstacle::Plain("it has no directive, and the order of its atomics matters".to_owned()));
        }
        let bound_reads = counted.bounds().map(|bound| self.planner.scan().expr(bound).read);
        if !is_asserted
            && counted.reevaluates_bounds
            && bound_reads[1..].iter().flatten().any(|&read| effects.writes(read))
        {
            return Err(Obstacle::Plain("its body can change its bounds".to_owned()));
        }
        let roles = self.roles(counted, &effects, is_asserted, live, around).map_err(Obstacle::Plain)?;
        let mut pairs = Vec::new();
        if !is_asserted {
            let requested = counted.reductions().iter().map(|reduction| reduction.target.variable);
            let own = roles.iter().map(|(variable, _)| *variable).chain(requested).chain(around.last_values.clone());
            match dependence::check(self.planner.unit, counted, &own.collect()) {
                Verdict::Independent => {}
                Verdict::IfDisjoint(needed) => pairs = needed,
                Verdict::Dependent(conflict) => return Err(Obstacle::Conflict(conflict)),
            }
        }
        let has_fixed_gangs = self.attributes.compute.kind == ComputeKind::Parallel
            && self.attributes.compute.sizes.iter().any(|(level, _)| *level == Level::Gang);
        // The race check could not tell when the launch had put the loop in order.
        let is_checkable = |variable: VarId| {
            !self.planner.options.checks(Sanitizer::Race)
                && self.planner.unit[variable].host().is_some()
                && !self.planner.unit[variable].ty.is_scalar()
        };
        if let Some(&(a, b)) =
            pairs.iter().find(|&&(a, b)| has_fixed_gangs && !around.is_parallel || !is_checkable(a) || !is_checkable(b))
        {
            let unit = &self.planner.unit;
            return Err(Obstacle::Plain(format!("`{}` and `{}` may overlap", unit[a].name, unit[b].name)));
        }
        for variable in counted.reductions().iter().map(|reduction| reduction.target.variable).collect::<Vec<_>>() {
            if !self.planner.unit[variable].ty.is_scalar()
                && !self.planner.accumulate_atomically(&mut counted.body, variable)
            {
                let name = &self.planner.unit[variable].name;
                return Err(Obstacle::Plain(format!(
                    "it uses the reduction variable `{name}` other than to accumulate"
                )));
            }
        }
        if !pairs.is_empty() || counted.request.as_ref().is_some_and(|request| request.in_order_when().is_some()) {
            self.found.conditions.insert(counted.label, pairs);
        }
        Ok(roles)
    }

    fn explain_sequential(&mut self, counted: &Loop, span: Span, obstacle: Obstacle) {
        let levels = requested_levels(counted);
        // Every gang would run all of a loop that was meant to be shared among them.
        self.found.needs_one_gang |= levels.contains(&Level::Gang)
            || has_directive(counted)
                && self.stated_independence(counted) == Independence::Independent
                && levels.is_empty();
        let span = counted.request.as_ref().map_or(span, |request| request.span);
        let name = &self.planner.unit[counted.index].name;
        let remark =
            |reason: &str| codes::LOOP_SEQUENTIAL.at(span, format!("the loop over `{name}` runs in order: {reason}"));
        let remark: Diagnostic = match obstacle {
            Obstacle::Plain(reason) => remark(&reason),
            Obstacle::Conflict(Conflict { first, second, reason, .. }) => {
                remark(&reason).label(first, "this reference").label(second, "conflicts with this one")
            }
        };
        self.planner.diagnostics.push(remark);
    }

    /// Whether the value that the region leaves in a variable may matter to the host.
    pub fn host_wants(&self, variable: VarId) -> bool {
        let unit = &*self.planner.unit;
        let is_read = unit[variable].host().is_none_or(|host| host.read_by_host);
        self.attributes.is_shared(unit, variable) && (is_read || self.attributes.is_mapped(unit, variable))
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
        let moves = target.subscripts().iter().any(|subscript| varying.iter().any(|&v| subscript.mentions(v)));
        capture.is_some() || !moves || update.as_ref().and_then(reduction::combination).is_none()
    })
}

enum Obstacle {
    Plain(String),
    Conflict(Conflict),
}
