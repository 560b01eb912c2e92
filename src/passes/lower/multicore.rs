//! The multicore target. The host runs each region's own text, and OpenMP shares out its outermost parallel loops.
//!
//! `find` notes what each loop does before any pass changes it, `parallelism` chooses the directives, and
//! `leave_to_host` then empties the regions, so that no kernels are made.

use super::team_queries::asks_about_teams;
use crate::analysis::coalescing::ArrayReferences;
use crate::analysis::effects::Effects;
use crate::analysis::{liveness, reduction};
use crate::diag::codes;
use crate::ir::*;
use crate::passes::Context;

pub fn find(cx: &mut Context) {
    if !cx.options.multicore {
        return;
    }
    find_serial_routines(cx);
    cx.for_each_region(|cx, _, region| note_facts(cx, region));
    cx.for_each_routine(|cx, _, body| {
        note_facts(cx, &Compute { body: body.clone(), ..Compute::default() });
        loops_in(body).into_iter().for_each(|counted| keep_shadowed(cx.unit, counted.label));
    });
}

/// A loop in another file cannot see what an exported routine does, so it asks at run time whether all are reentrant.
fn find_serial_routines(cx: &mut Context) {
    for routine in cx.unit.routine_ids() {
        let Routine { name, span, body: Some(body), symbol: Some(_), .. } = &cx.unit[routine] else { continue };
        let Some(reason) = why_not_reentrant(cx, body).or_else(|| shared_temporary(cx, body)) else { continue };
        let message =
            format!("one thread runs each loop that calls an external routine, because of `{name}`: {reason}");
        cx.report(&codes::ONE_THREAD, *span, message);
        cx.unit.has_serial_routine = true;
    }
}

/// What the host compiler does to a body or its callees that threads could not share.
fn why_not_reentrant(cx: &Context, body: &Block) -> Option<String> {
    let unit = &*cx.unit;
    let mut locals = cx.with_callee_bodies(body).flat_map(|body| cx.effects(body).declared);
    if !unit.static_on_host.is_empty()
        && let Some(local) = locals.find(|local| unit.static_on_host.contains(local))
    {
        return Some(format!("`-fno-automatic` makes all calls share the local `{}`", cx.name(local)));
    }

    let is_plain = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Atomic(_)) && unit.plain_on_host.contains(&stmt.span);
    let has_plain_atomic = cx.with_callee_bodies(body).any(|body| any_stmt(body, &is_plain));
    has_plain_atomic.then(|| "gfortran allows no `atomic` in a pure procedure".into())
}

/// A saved local or a global scalar that a routine assigns. Kernels may give each thread a copy, but the host has one.
fn shared_temporary(cx: &Context, body: &Block) -> Option<String> {
    let (unit, effects) = (&*cx.unit, cx.effects(body));
    let is_shared =
        |&&variable: &&VarId| unit[variable].is_static() || unit[variable].is_host() && unit[variable].ty.is_scalar();
    let mut shared = effects.assigned.difference(&effects.atomic).filter(is_shared);
    shared.next().map(|&variable| format!("all calls share `{}`", cx.name(variable)))
}

fn note_facts(cx: &mut Context, region: &Compute) {
    let live = liveness::live_after_loops(cx.analysis(), &region.body, &Variables::new());
    for counted in loops_in(&region.body) {
        if let Some(source) = cx.unit.source_loops.get(&counted.label) {
            let facts = facts_of(cx, region, counted, source, &live[&counted.label]);
            cx.unit.source_loops.entry(counted.label).and_modify(|source| source.facts = facts);
        }
    }
}

pub fn leave_to_host(cx: &mut Context, region: &mut Compute) {
    if cx.options.multicore {
        loops_in(&region.body).into_iter().for_each(|counted| keep_shadowed(cx.unit, counted.label));
        let Compute { kind, span, is_openmp, on_host, preserved, .. } = std::mem::take(region);
        *region = Compute { kind, span, is_openmp, on_host, preserved, ..Compute::default() };
    }
}

/// A loop that is not threaded would overwrite the outer values of its private variables, so it gets a team of one.
fn keep_shadowed(unit: &mut Unit, label: LabelId) {
    let Some(source) = unit.source_loops.get(&label).filter(|source| !source.facts.shadowed.is_empty()) else { return };
    let LoopFacts { shadowed, kept, order, .. } = &source.facts;
    let mut clauses = Vec::from_iter(shadowed.iter().map(|name| (ThreadClause::Private, name.clone())));
    for name in kept.difference(shadowed) {
        clauses.extend((*name != order[0]).then(|| (ThreadClause::Firstprivate, name.clone())));
        clauses.push((ThreadClause::Lastprivate, name.clone()));
    }
    let is_possible = clauses.iter().map(|(_, name)| name).chain(order).all(|name| can_privatise(source, name));
    if is_possible && unit.threaded_loops.iter().all(|threaded| threaded.label != label) {
        let threaded = ThreadedLoop::new(label, source, clauses);
        unit.threaded_loops.push(ThreadedLoop { is_serial: true, collapse: 1, calls_other_files: false, ..threaded });
    }
}

/// A procedure that names a variable would see the original, and not its thread's copy.
pub fn can_privatise(source: &SourceLoop, name: &str) -> bool {
    !source.facts.used_by_callees.contains(name)
        && !source.never_private.contains(name)
        && !name.contains(['%', '.', '-'])
}

pub fn names(unit: &Unit, variables: impl IntoIterator<Item = VarId>) -> Names {
    variables.into_iter().map(|variable| unit[variable].name.clone()).collect()
}

/// `live` is what the region may read after the loop.
fn facts_of(cx: &Context, region: &Compute, counted: &Loop, source: &SourceLoop, live: &Variables) -> LoopFacts {
    let (unit, effects) = (&*cx.unit, cx.effects(&counted.body));
    let loops = [vec![counted], loops_in(&counted.body)].concat();
    let own_indices: Variables = loops.iter().filter(|it| it.declares_index).map(|it| it.index).collect();
    let assigned = &(&(&effects.assigned | &source.inner_indices) - &effects.declared) - &own_indices;

    let loop_privates: Vec<&Private> = loops.iter().flat_map(|inner| inner.privates()).collect();
    let mut gang_privates: Vec<&Private> = region.privates.iter().chain(&region.firstprivates).collect();
    gang_privates.extend(counted.privates().iter().filter(|_| region.is_openmp));
    let reductions: Vec<&Reduction> = counted.reductions().iter().chain(&region.reductions).collect();
    let items = loop_privates.iter().chain(&gang_privates).copied().chain(reductions.iter().map(|it| &it.target));
    let is_part = |item: &&Private| {
        let Variable { ty, .. } = &unit[item.variable];
        let is_component = unit[item.variable].host().is_some_and(|host| host.parent.is_some());
        let is_repointed = ty.is_pointer() && effects.assigned.contains(&item.variable);
        let has_own_size = ty.is_scalar() || is_repointed || unit[item.variable].has_reliable_size();
        effects.writes(item.variable) && (is_component || !has_own_size || ty.is_pointer() && item.section.is_some())
    };

    let is_kept = |inner: &&&Loop| {
        !inner.declares_index && (live.contains(&inner.index) || region.is_live_out(unit, inner.index))
    };
    let sharing = counted.request.iter().flat_map(|request| &request.openmp);
    let last_privates = sharing.flat_map(|sharing| sharing.lastprivates.iter().copied());
    let is_shadowed = |&variable: &VarId| {
        (unit[variable].ty.is_scalar() || matches!(unit[variable].ty, Type::Array(..)))
            && live.contains(&variable)
            && is_read_unprivatised(cx, &region.body, variable)
            && !liveness::jumps_out(&counted.body, Some(counted.label))
    };
    let (collapse, order) = arrangement(unit, counted, source);
    let bounds = counted.nest(collapse - 1).into_iter().flat_map(Loop::bounds);
    let exposed = liveness::use_def(cx.analysis(), &counted.body).exposed;
    LoopFacts {
        assigned: names(unit, assigned),
        read: names(unit, effects.read.iter().copied()),
        counts_gangs: counts_gangs(cx, region, counted, &effects, &exposed),
        exposed: names(unit, exposed),
        atomic: names(unit, effects.atomic.iter().copied()),
        used_by_callees: names(unit, effects.used_by_callees.iter().copied()),
        read_by_bounds: names(unit, bounds.flat_map(|bound| cx.analysis().expr_effects(bound).read)),
        declares_index: counted.declares_index,
        has_calls: !effects.called.is_empty(),
        calls_other_files: effects.called.iter().any(|&routine| unit[routine].body.is_none()),
        partly_named: names(unit, items.filter(is_part).map(|item| item.variable)),
        gang_privates: names(unit, gang_privates.iter().map(|private| private.variable)),
        reductions: reductions.iter().map(|it| (it.op, unit[it.target.variable].name.clone())).collect(),
        kept: names(unit, loops.iter().filter(is_kept).map(|inner| inner.index).chain(last_privates)),
        shadowed: names(unit, counted.privates().iter().map(|private| private.variable).filter(is_shadowed)),
        obstacle: obstacle(cx, source, &counted.body, &effects, &reductions),
        chunk: chunk(cx, region, counted),
        collapse,
        order,
    }
}

/// Whether a block reads a variable outside the innermost loops that make it private.
fn is_read_unprivatised(cx: &Context, block: &[Stmt], variable: VarId) -> bool {
    let privatises = |counted: &Loop| {
        counted.privates().iter().any(|private| private.variable == variable)
            && !privatised_by_loops(&counted.body).contains(&variable)
    };
    block.iter().filter(|stmt| !stmt.as_loop().is_some_and(privatises)).any(|stmt| {
        cx.analysis().header_effects(stmt).read.contains(&variable)
            || stmt.blocks().into_iter().any(|inner| is_read_unprivatised(cx, inner, variable))
    })
}

fn obstacle(
    cx: &Context,
    source: &SourceLoop,
    body: &Block,
    effects: &Effects,
    reductions: &[&Reduction],
) -> Option<String> {
    let unit = &*cx.unit;
    if source.has_shared_locals {
        return Some("the threads would share the locals of its `block`".into());
    }
    let header = cx.effects(&source.header);
    if let Some(variable) = header.written().find(|variable| !header.declared.contains(variable)) {
        return Some(format!("its bounds change `{}`, and each thread would evaluate them", cx.name(variable)));
    }

    let is_thread_local =
        |&variable: &VarId| unit[variable].is_host() && unit.thread_locals.contains(cx.name(variable));
    if let Some(variable) = effects.free().into_iter().find(is_thread_local) {
        return Some(format!("the other threads have their own `{}`", cx.name(variable)));
    }

    if let Some(reason) = why_not_reentrant(cx, body) {
        return Some(reason);
    }

    let mut reduced = reductions.iter().map(|reduction| reduction.target.variable);
    let is_tested = |&variable: &VarId| {
        any_expr(body, &|node| matches!(&node.kind, ExprKind::Exists(place) if place.whole() == Some(variable)))
    };
    if let Some(variable) = reduced.clone().find(is_tested) {
        return Some(format!("OpenMP cannot reduce `{}`, which may be absent", cx.name(variable)));
    }

    let is_record = |&variable: &VarId| {
        let element = std::iter::successors(Some(&unit[variable].ty), |ty| ty.element()).last();
        effects.writes(variable) && matches!(element, Some(Type::Record(_)))
    };
    reduced.find(is_record).map(|variable| format!("OpenMP cannot reduce the members of `{}`", cx.name(variable)))
}

/// Whether a gang's copy of a variable carries a value between iterations, or is reduced after being overwritten.
fn counts_gangs(cx: &Context, region: &Compute, counted: &Loop, effects: &Effects, exposed: &Variables) -> bool {
    let is_reduced = |variable| {
        counted.reduces(variable) || region.reductions.iter().any(|reduction| reduction.target.variable == variable)
    };
    let is_carried = |variable: VarId| {
        (cx.unit[variable].ty.is_scalar() || region.is_firstprivate(variable))
            && exposed.contains(&variable)
            && !liveness::is_set_first_or_never(cx.analysis(), counted, variable)
    };
    let mut changed = effects.assigned.difference(&effects.declared).filter(|it| !effects.atomic.contains(it));
    changed.any(|&variable| {
        (is_reduced(variable) || is_carried(variable))
            && reduction::accumulator(cx.analysis(), &counted.body, variable).is_none()
    })
}

/// The chunk size of a single loop, if it is a constant or a name. The host's threads cannot stand for teams that ask
/// for their numbers.
fn chunk(cx: &Context, region: &Compute, counted: &Loop) -> Option<String> {
    let mut chunk = counted.request.as_ref()?.gang_chunk.as_ref()?;
    while let ExprKind::Convert(operand) = &chunk.kind {
        chunk = operand;
    }
    let text = chunk.as_int().map(|size| size.to_string()).or_else(|| Some(cx.name(chunk.as_variable()?).to_owned()));
    text.filter(|_| counted.collapse_depth() == 0 && !asks_about_teams(cx, region))
}

/// How many loops to collapse, and the order of their indices. An innermost loop is left for the compiler to vectorise.
fn arrangement(unit: &Unit, counted: &Loop, source: &SourceLoop) -> (usize, Vec<String>) {
    let nest = counted.nest(counted.collapse_depth().min(source.depth - 1));
    let has_inner_loop = nest.last().is_some_and(|last| !loops_in(&last.body).is_empty());
    let collapse = if has_inner_loop { nest.len() } else { (nest.len() - 1).max(1) };

    let mut indices: Vec<VarId> = nest.iter().map(|member| member.index).collect();
    if source.is_unordered {
        let references = ArrayReferences::of(counted, &Variables::new(), &Default::default());
        let is_strided = |index| references.unit_stride_arrays(index).next().is_none();
        indices.sort_by_key(|&index| std::cmp::Reverse((is_strided(index), slowest_dimension(counted, index))));
    }
    (collapse, indices.into_iter().map(|index| unit[index].name.clone()).collect())
}

/// The slowest dimension that an index subscripts. Of two indices with no unit stride, the slower belongs outside.
fn slowest_dimension(counted: &Loop, index: VarId) -> usize {
    let mut slowest = 0;
    walk_exprs(&counted.body, &mut |expr| {
        let ExprKind::Load(place) = &expr.kind else { return };
        for projection in &place.path {
            if let Projection::Index(subscripts) = projection {
                slowest = slowest.max(subscripts.iter().rposition(|it| it.mentions(index)).unwrap_or(0));
            }
        }
    });
    slowest
}
