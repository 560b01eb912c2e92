//! Decides which loops may run in parallel (§2.9.6-7), from the outermost inwards.
//!
//! Afterwards such a loop has an `Independent` request that lists all its reductions, and it declares its index and
//! its private variables. Every other loop is sequential.
//!
//! A loop is *asserted* independent if a directive or the language says so. It then runs in parallel unless a
//! dependence is proved. Any other loop runs in parallel only if it is proved to have none.

mod classify;
mod false_independence;
mod forwarding;
mod legality;
mod locality;
mod threads;
mod transform;

use std::collections::BTreeMap;

use self::classify::{LastValue, Treatment};
use self::legality::Obstacle;
use crate::analysis::alias::Aliases;
use crate::analysis::effects::Effects;
use crate::analysis::{liveness, reduction};
use crate::ir::*;
use crate::options::Optimisation;
use crate::passes::Context;
use crate::passes::loops::interchange;
use crate::passes::lower::live_out;
use crate::source::Span;

pub fn run(cx: &mut Context, region: &mut Compute) {
    let mut body = std::mem::take(&mut region.body);
    let effects = cx.effects(&body);
    region.needs_one_gang = region.is_openmp && needs_one_team(cx.unit, region, &effects);
    let mut paralleliser = Paralleliser {
        read_in_enclosing: Variables::new(),
        aliases: Aliases::of(cx.unit, &body),
        accumulators: reduction::accumulators(cx.analysis(), &body),
        live: liveness::live_after_loops(cx.analysis(), &body, &Variables::new()),
        effects,
        cx,
        region,
    };

    let mut enclosing = Enclosing::default();
    for Reduction { op, target } in paralleliser.region.reductions.clone() {
        if paralleliser.cx.unit[target.variable].ty.is_scalar() {
            enclosing.reductions.insert(target.variable, op);
        } else if !transform::accumulate_atomically(paralleliser.cx, &mut body, target.variable) {
            paralleliser.region.needs_one_gang = true;
        }
    }
    paralleliser.block(&mut body, &enclosing);

    if !can_set_entry_values(cx, &body, &region.entry_values) {
        region.entry_values.clear();
        region.needs_one_gang = true;
    }
    region.body = body;
}

/// Whether an OpenMP region's teams would have to share what gangs cannot: a firstprivate scalar that they update
/// atomically, or the iterations of a `distribute` loop in a routine.
fn needs_one_team(unit: &Unit, region: &Compute, effects: &Effects) -> bool {
    let is_firstprivate = |&variable: &VarId| {
        unit[variable].is_host() && unit[variable].ty.is_scalar() && !region.is_shared(unit, variable)
    };
    let callees = effects.called.iter().filter_map(|&routine| unit[routine].body.as_deref());
    let mut worksharing = callees.flat_map(loops_in).filter_map(|counted| counted.request.as_ref()?.openmp.as_ref());
    effects.atomic.iter().any(is_firstprivate) || worksharing.any(|sharing| sharing.among_teams)
}

/// Whether only declarations come before the region's entry values, so that an earlier kernel can set them.
fn can_set_entry_values(cx: &Context, body: &Block, entry_values: &Variables) -> bool {
    let (mut other_locals, mut settable) = (Variables::new(), Variables::new());
    for stmt in body {
        let Some(local) = stmt.introduced() else { break };
        if !entry_values.contains(&local) {
            other_locals.insert(local);
        } else if cx.stmt_effects(stmt).free().is_disjoint(&other_locals) {
            settable.insert(local);
        }
    }
    settable == *entry_values
}

struct Paralleliser<'a, 'c> {
    cx: &'a mut Context<'c>,
    /// Without its body.
    region: &'a mut Compute,
    /// These three describe the whole region.
    aliases: Aliases,
    effects: Effects,
    accumulators: BTreeMap<VarId, ReductionOp>,
    /// What the region itself may read after each loop.
    live: BTreeMap<LabelId, Variables>,
    /// The host arrays that are dead after the region, but that an enclosing loop may read after an inner loop.
    read_in_enclosing: Variables,
}

/// What has been decided of the loops around a statement.
#[derive(Clone, Debug, Default)]
struct Enclosing {
    /// One of them is parallel.
    is_parallel: bool,
    /// One of them has a directive that shares it among gangs.
    has_gangs: bool,
    /// Their reductions, and those of the construct.
    reductions: BTreeMap<VarId, ReductionOp>,
    /// The scalars to which their private copies are stored, for later code to read.
    last_values: Variables,
}

/// One loop's place in the region.
struct Site<'a> {
    span: Span,
    enclosing: &'a Enclosing,
    /// What the region may read after the loop.
    live: Variables,
    /// New statements that must stand just before and just after it.
    before: Block,
    after: Block,
}

impl Paralleliser<'_, '_> {
    fn block(&mut self, block: &mut Block, enclosing: &Enclosing) {
        for mut stmt in std::mem::take(block) {
            let (span, live) = (stmt.span, Variables::new());
            let mut site = Site { span, enclosing, live, before: Block::new(), after: Block::new() };
            match stmt.as_loop_mut() {
                Some(counted) => self.decide(counted, &mut site),
                None => stmt.blocks_mut().into_iter().for_each(|inner| self.block(inner, enclosing)),
            }
            block.extend(site.before.into_iter().chain([stmt]).chain(site.after));
        }
    }

    fn decide(&mut self, counted: &mut Loop, site: &mut Site) {
        site.live = self.live[&counted.label].clone();
        let independence = self.stated_independence(counted);
        let is_asserted = independence == Independence::Independent;
        if is_asserted {
            self.reduce_shared_elements(counted, site);
        }
        pass_down_request(counted, independence);

        let verdict = (independence != Independence::Sequential).then(|| self.examine(counted, is_asserted, site));
        let mut inside = site.enclosing.clone();
        match verdict {
            Some(Ok(treatments)) => self.make_parallel(counted, treatments, site, &mut inside),
            refusal => {
                if self.interchange_or_serialise(counted, is_asserted, refusal.and_then(Result::err), site) {
                    return self.decide(counted, site);
                }
            }
        }

        inside.reductions.extend(counted.reductions().iter().map(|it| (it.target.variable, it.op)));
        let outer = self.read_in_enclosing.clone();
        self.note_arrays_read_in(&counted.body);
        self.block(&mut counted.body, &inside);
        self.read_in_enclosing = outer;
        shorten_collapse(counted);
    }

    fn note_arrays_read_in(&mut self, body: &Block) {
        let unit = &*self.cx.unit;
        let is_scratch =
            |it: &VarId| unit[*it].is_host() && unit[*it].ty.rank() > 0 && !self.region.is_live_out(unit, *it);
        let scratch = Vec::from_iter(self.effects.written().filter(is_scratch));
        if !scratch.is_empty() && !loops_in(body).is_empty() {
            let is_read = |it: &VarId| live_out::reads_old_value(self.cx, &self.aliases, body, *it);
            self.read_in_enclosing.extend(Vec::from_iter(scratch.into_iter().filter(is_read)));
        }
    }

    /// `Independent`, `Auto` or `Sequential`.
    fn stated_independence(&self, counted: &Loop) -> Independence {
        let stated = counted.request.as_ref().map_or(Independence::Auto, |request| request.independence);
        let may_infer = counted.has_directive() || self.cx.options.runs(Optimisation::AutoParallel);
        match stated {
            _ if self.region.kind == ComputeKind::Serial => Independence::Sequential,
            Independence::Unstated if self.region.kind == ComputeKind::Parallel => Independence::Independent,
            Independence::Unstated | Independence::Auto if may_infer => Independence::Auto,
            Independence::Unstated | Independence::Auto => Independence::Sequential,
            stated => stated,
        }
    }

    fn make_parallel(
        &mut self,
        counted: &mut Loop,
        treatments: Vec<(VarId, Treatment)>,
        site: &mut Site,
        inside: &mut Enclosing,
    ) {
        counted.request_mut(site.span).independence = Independence::Independent;
        if self.cx.options.multicore && !site.enclosing.is_parallel {
            self.give_to_threads(counted, &treatments, site);
        }
        inside.is_parallel = true;
        inside.has_gangs |= is_gang_loop(counted);
        for (variable, treatment) in &treatments {
            if matches!(treatment, Treatment::Private { last_value, .. } if *last_value != LastValue::Unused) {
                inside.last_values.insert(*variable);
            }
        }
        self.apply(counted, treatments, site);

        // The inner loops now see the private copies.
        if !loops_in(&counted.body).is_empty() {
            let after_iteration = &site.live | &liveness::use_def(self.cx.analysis(), &counted.body).exposed;
            self.live.extend(liveness::live_after_loops(self.cx.analysis(), &counted.body, &after_iteration));
        }
        self.aliases.add(self.cx.unit, &counted.body);
    }

    /// Handles a loop that cannot be parallel, or is not meant to be. Says whether an inner loop has taken its place.
    fn interchange_or_serialise(
        &mut self,
        counted: &mut Loop,
        is_asserted: bool,
        obstacle: Option<Obstacle>,
        site: &Site,
    ) -> bool {
        let wanted_gangs = obstacle.is_some()
            && (counted.requested_levels().contains(&Level::Gang)
                || is_asserted && is_gang_loop(counted) && !site.enclosing.has_gangs);
        if let Some(obstacle) = obstacle {
            self.cx.diagnostics.push(obstacle.remark(self.cx.unit, counted, site.span));
        }
        if is_asserted && let Some(request) = &mut counted.request {
            (request.collapse_depth, request.levels) = (0, Vec::new());
        }

        let is_interchanged = self.interchange(counted, site);
        // Every gang would run all of a loop that was meant to be shared among them.
        self.region.needs_one_gang |= wanted_gangs && !(is_interchanged && is_gang_loop(counted));
        if !is_interchanged && let Some(request) = &mut counted.request {
            (request.independence, request.collapse_depth) = (Independence::Sequential, 0);
            request.levels.clear();
            self.return_sequential_reductions(counted, site);
        }
        is_interchanged
    }

    fn interchange(&mut self, outer: &mut Loop, site: &Site) -> bool {
        let may_be_parallel = |inner: &Loop| self.stated_independence(inner) != Independence::Sequential;
        let Some(swapped) = interchange::swap(self.cx, &self.aliases, outer, site.span, may_be_parallel) else {
            return false;
        };
        // A test at launch will not do, since its fallback would run in the new order too.
        if swapped.scalars.iter().any(|&it| self.is_read_later(it, &site.live)) || !swapped.must_be_disjoint.is_empty()
        {
            return false;
        }

        let (inside, outside) = (self.cx.name(outer.index), self.cx.name(swapped.nest.index));
        let message = format!("the loop over `{inside}` moves inside the loop over `{outside}` (interchange)");
        self.cx.optimised(site.span, message);
        *outer = swapped.nest;
        true
    }

    /// Whether anything may read the value that a loop leaves in a variable. `live` is what the region reads later.
    fn is_read_later(&self, variable: VarId, live: &Variables) -> bool {
        let unit = &*self.cx.unit;
        // Any read keeps an array live. `is_live_out` is finer: it leaves out loops that write before they read.
        let is_host_array = unit[variable].is_host() && unit[variable].ty.rank() > 0;
        live.contains(&variable) && (!is_host_array || self.read_in_enclosing.contains(&variable))
            || self.region.is_live_out(unit, variable)
            || self.aliases.is_reachable_from(unit, live.iter(), variable)
    }
}

fn is_gang_loop(counted: &Loop) -> bool {
    counted.has_directive() && counted.may_take_gangs()
}

/// What a directive says of its loop holds for the loop that is collapsed into it.
fn pass_down_request(counted: &mut Loop, independence: Independence) {
    if let Some(request) = counted.request.as_ref().filter(|request| request.collapse_depth > 0)
        && let Some(inner) = counted.body.last_mut().and_then(Stmt::as_loop_mut)
    {
        inner.request = Some(Box::new(LoopRequest {
            span: request.span,
            from_language: request.from_language,
            concurrent: request.concurrent.clone(),
            independence,
            collapse_depth: request.collapse_depth - 1,
            reductions: request.reductions.clone(),
            openmp: request.openmp.clone(),
            ..Default::default()
        }));
    }
}

/// Ends a `collapse` before the first inner loop that turned out to be sequential, or is no longer perfectly nested.
fn shorten_collapse(counted: &mut Loop) {
    let inner = match counted.body.as_slice() {
        [only] => only.as_loop().filter(|inner| inner.is_parallel()),
        _ => None,
    };
    let most = inner.map_or(0, |inner| inner.collapse_depth() + 1);
    if let Some(request) = &mut counted.request {
        request.collapse_depth = request.collapse_depth.min(most);
    }
}
