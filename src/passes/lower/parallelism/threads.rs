//! On the multicore target, spells what an outermost parallel loop needs as the clauses of an OpenMP directive.

use super::classify::{LastValue, Treatment};
use super::{Paralleliser, Site, is_gang_loop};
use crate::diag::codes;
use crate::ir::ThreadClause::{Firstprivate, LastAssigned, Lastprivate, Reduction};
use crate::ir::*;
use crate::passes::lower::multicore::{can_privatise, names};
use crate::target::MAX_HOST_THREADS;

type Clauses = Vec<(ThreadClause, String)>;

impl Paralleliser<'_, '_> {
    pub(super) fn give_to_threads(&mut self, counted: &Loop, treatments: &[(VarId, Treatment)], site: &Site) {
        let levels = if counted.requested_levels().is_empty() {
            &[Level::Gang, Level::Vector]
        } else {
            counted.requested_levels()
        };
        if levels.iter().all(|&level| self.size(counted, level).is_some_and(|size| size.constant == Some(1))) {
            return;
        }

        let source = self.cx.unit.source_loops.get(&counted.label);
        let source = source.ok_or_else(|| "it is in a routine, or OpenMP does not accept its form".to_owned());
        match source.and_then(|source| Ok((self.clauses(counted, source, treatments, site)?, source))) {
            Ok((clauses, source)) => {
                let threaded = self.directive(counted, source, clauses);
                self.cx.unit.threaded_loops.push(threaded);
            }
            Err(reason) if counted.has_directive() => {
                self.cx.report(
                    &codes::ONE_THREAD,
                    counted.request_span(),
                    format!("one thread runs this loop: {reason}"),
                );
            }
            Err(_) => {}
        }
    }

    /// What the loop's directive, or else the construct's, gives as the size of a level.
    fn size<'a>(&'a self, counted: &'a Loop, level: Level) -> Option<&'a HostValue> {
        let request = counted.request.as_deref()?;
        let sizes = request.sizes.iter().chain(&self.region.sizes).filter(|(sized, _)| *sized == level);
        sizes.map(|(_, size)| size).nth(if level == Level::Gang { request.gang_axis() } else { 0 })
    }

    fn directive(&self, counted: &Loop, source: &SourceLoop, clauses: Clauses) -> ThreadedLoop {
        let facts = &source.facts;
        // A number of gangs is chosen for a GPU, so it is followed only where the program can tell.
        let is_ordered = self.region.is_openmp && facts.chunk.is_some();
        let can_tell = is_ordered || facts.counts_gangs && is_gang_loop(counted);
        let is_followed = |gangs: &&HostValue| can_tell && gangs.constant.is_none_or(|count| count <= MAX_HOST_THREADS);
        ThreadedLoop {
            chunk: facts.chunk.clone().filter(|_| can_tell),
            thread_count: self.size(counted, Level::Gang).filter(is_followed).cloned(),
            in_order_when: counted.request.as_ref().and_then(|request| request.in_order_when().cloned()),
            ..ThreadedLoop::new(counted.label, source, clauses)
        }
    }

    /// The clauses, or why there are none that would do.
    fn clauses(
        &self,
        counted: &Loop,
        source: &SourceLoop,
        treatments: &[(VarId, Treatment)],
        site: &Site,
    ) -> Result<Clauses, String> {
        let (unit, facts, effects) = (&*self.cx.unit, &source.facts, self.cx.effects(&counted.body));
        if let Some(reason) = &facts.obstacle {
            return Err(reason.clone());
        }
        let request = counted.request.as_ref().expect("a parallel loop has a request");
        if !request.must_be_disjoint.is_empty() || request.in_order_if.is_some() {
            return Err("it is parallel only if a test at run time allows".into());
        }
        if request.openmp.is_some() && request.gang_chunk.is_some() && facts.chunk.is_none() {
            return Err("its clauses may keep some iterations in order".into());
        }
        let is_reduced = |name: &&String| facts.reductions.iter().any(|(_, reduced)| reduced == *name);
        let atomic = names(unit, &effects.atomic - &effects.declared);
        if let Some(name) = atomic.difference(&facts.atomic).find(|name| !is_reduced(name)) {
            return Err(format!("its updates of `{name}` need an `atomic` directive"));
        }
        let is_known = |name: &&String| {
            let mut changed = facts.assigned.iter().chain(&source.private);
            changed.any(|known| known.split('%').next() == Some(name))
        };
        let through_pointers = names(unit, effects.stored_through.iter().copied());
        let renamed = source.assigned.iter().filter(|name| !is_known(name));
        let renamed =
            renamed.filter(|name| !through_pointers.iter().any(|known| known.split('%').next() == Some(name)));
        if let Some(name) = renamed.chain(&facts.partly_named).next() {
            return Err(format!("OpenMP cannot give each thread its own `{name}`"));
        }

        // A pointer that is set before the loop would lead every thread to the same copy of a gang's own variable.
        let outer_pointers = &(&effects.read | &effects.stored_through) - &effects.declared;
        let is_reached = |&&local: &&VarId| {
            let reaches = |pointers: &Variables| {
                self.aliases.is_reachable_from(
                    unit,
                    pointers.iter().filter(|&&it| unit[it].ty.is_pointer() && it != local),
                    local,
                )
            };
            self.effects.declared.contains(&local)
                && reaches(&outer_pointers)
                && (effects.assigned.contains(&local) || reaches(&effects.stored_through))
        };
        let mut pointed_to = self.effects.escaped.difference(&effects.declared).filter(|_| is_gang_loop(counted));
        if let Some(&local) = pointed_to.find(is_reached) {
            return Err(format!("a pointer leads to the gang's own `{}`", self.cx.name(local)));
        }

        let treated: Vec<(&str, Treatment)> = treatments.iter().map(|&(it, how)| (self.cx.name(it), how)).collect();
        let reduced =
            counted.reductions().iter().map(|it| (self.cx.name(it.target.variable), Treatment::Reduction(it.op)));
        let declared = facts.reductions.iter().filter(|(_, name)| facts.assigned.contains(name));
        let declared = declared.map(|(op, name)| (name.as_str(), Treatment::Reduction(*op)));
        let treated: Vec<_> = declared.chain(reduced).chain(treated).collect();
        if let Some((name, _)) =
            treated.iter().find(|(name, _)| !facts.assigned.contains(*name) && !facts.read.contains(*name))
        {
            return Err(format!("OpenMP has no clause for what it does with `{name}`"));
        }

        let still_shared = names(unit, &effects.assigned - &effects.declared);
        let aggregates = names(unit, effects.assigned.iter().copied().filter(|&it| unit[it].ty.is_aggregate()));
        let is_unshared = |&variable: &VarId| {
            effects.read.contains(&variable)
                && !self.effects.rebound.contains(&variable)
                && !self.region.is_shared(unit, variable)
        };
        let gangs_own = &names(unit, effects.assigned.difference(&effects.declared).copied().filter(is_unshared))
            | &facts.gang_privates;
        let mut clauses: Clauses = source.private.iter().map(|name| (ThreadClause::Private, name.clone())).collect();
        let last_privates = names(unit, request.openmp.iter().flat_map(|sharing| sharing.lastprivates.iter().copied()));
        // OpenMP makes these private itself. A procedure that is passed one seems to assign it.
        let shared_indices = &facts.order[..facts.collapse];
        for name in facts.assigned.difference(&source.private).filter(|name| !shared_indices.contains(name)) {
            let treatment = treated.iter().find(|(treated, _)| treated == name).map(|&(_, treatment)| treatment);
            let own = match treatment {
                _ if last_privates.contains(name) => vec![Firstprivate, Lastprivate],
                Some(Treatment::Reduction(op)) if source.hidden_operators.contains(&op) => {
                    return Err(format!("a declaration hides the operator that reduces `{name}`"));
                }
                Some(treatment) => clauses_for(name, aggregates.contains(name), treatment, source)?,
                None if still_shared.contains(name) && !self.is_threads_own(counted, name, &gangs_own, site)? => {
                    continue;
                }
                // A loop in between may have no iterations.
                None if facts.kept.contains(name) => vec![Firstprivate, Lastprivate],
                None if facts.exposed.contains(name) => vec![Firstprivate],
                None => vec![ThreadClause::Private],
            };
            clauses.extend(own.into_iter().map(|clause| (clause, name.clone())));
        }
        let kept = shared_indices.iter().filter(|index| facts.kept.contains(*index));
        clauses.extend(kept.map(|index| (Lastprivate, index.clone())));

        // Each thread may evaluate the bounds, from its own copies and after others have started.
        let arrays = names(unit, effects.assigned.iter().copied().filter(|&it| unit[it].ty.rank() > 0));
        let has_no_value = |name: &&String| {
            let is_private = clauses.iter().any(|(_, private)| private == *name) || facts.order.contains(name);
            (is_private || arrays.contains(*name)) && !clauses.contains(&(Firstprivate, name.to_string()))
        };
        if let Some(name) = facts.read_by_bounds.iter().find(has_no_value) {
            return Err(format!("it changes `{name}`, which its bounds use"));
        }

        let own_index = shared_indices.iter().filter(|_| !facts.declares_index);
        match clauses.iter().map(|(_, name)| name).chain(own_index).find(|name| !can_privatise(source, name)) {
            Some(name) => Err(format!("OpenMP cannot give each thread its own `{name}`")),
            None => Ok(clauses),
        }
    }

    /// Whether a variable that the loop writes is private to each gang, and the threads stand for the gangs.
    fn is_threads_own(&self, counted: &Loop, name: &str, gangs_own: &Names, site: &Site) -> Result<bool, String> {
        if !gangs_own.contains(name) || !is_gang_loop(counted) {
            return Ok(false);
        }
        let is_used_later = site.live.iter().any(|&variable| self.cx.name(variable) == name);
        if is_used_later { Err(format!("each gang keeps its own `{name}` after the loop")) } else { Ok(true) }
    }
}

fn clauses_for(
    name: &str,
    is_aggregate: bool,
    treatment: Treatment,
    source: &SourceLoop,
) -> Result<Vec<ThreadClause>, String> {
    let facts = &source.facts;
    let is_only_written = !facts.read.contains(name);
    Ok(match treatment {
        Treatment::Reduction(_) if is_aggregate && source.is_for_flang => {
            return Err(format!("flang cannot reduce the array `{name}`"));
        }
        Treatment::Reduction(op) => vec![Reduction(op)],
        Treatment::Flag | Treatment::Private { last_value: LastValue::EveryAssignment, .. } if is_only_written => {
            Vec::new()
        }
        Treatment::Flag | Treatment::Atomic => {
            return Err(format!("its updates of `{name}` need an `atomic` directive"));
        }
        Treatment::Private { copies_in, last_value } => {
            let first = copies_in.then_some(Firstprivate);
            match last_value {
                LastValue::Unused => vec![first.unwrap_or(ThreadClause::Private)],
                // The first value is the result of a loop with no iterations.
                LastValue::LastIteration => vec![Firstprivate, Lastprivate],
                // OpenMP notices only the assignments in the loop's own text.
                _ if is_aggregate => return Err(format!("later code reads `{name}`, which its iterations share")),
                _ if facts.has_calls => return Err(format!("a procedure may set the last value of `{name}`")),
                _ if source.is_for_flang => return Err(format!("flang cannot keep the last value of `{name}`")),
                LastValue::LatestAssignment | LastValue::EveryAssignment => {
                    first.into_iter().chain([LastAssigned]).collect()
                }
            }
        }
    })
}
