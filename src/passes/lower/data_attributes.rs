//! Collects the clauses that apply to each region, and finds the variables whose attribute is not the default (§2.6).
//!
//! This must see the `private` clauses, which the next pass replaces by locals.

use crate::analysis::alias::Evidence;
use crate::analysis::effects::Effects;
use crate::analysis::reduction;
use crate::diag::codes;
use crate::ir::*;
use crate::passes::Context;

pub fn run(cx: &mut Context) {
    cx.for_each_region(|cx, id, region| {
        collect_clauses(cx.unit, id, region);
        let effects = cx.effects(&region.body);
        region.copied.extend(implicitly_copied(cx.unit, id, region, &effects));

        let on_loops = loops_in(&region.body).into_iter().flat_map(Loop::privates);
        let privates: Vec<Private> = region.privates.iter().chain(on_loops).cloned().collect();
        let is_unwritten = |variable: &VarId| !cx.unit[*variable].ty.is_scalar() && !effects.writes(*variable);
        region.unwritten_privates = privates.iter().map(|private| private.variable).filter(is_unwritten).collect();

        if region.default == Some(DefaultData::None) {
            check_default_none(cx, region);
        }
        region.preserved = preserved_on_host(cx, region, &effects);
        if cx.options.compares_with_host {
            region.temporaries = temporaries(cx.unit, region, &effects);
        }
    });
}

/// How sure the alias analysis must be that a variable has another name. No host pointer leads to a gang's own copy.
pub fn alias_evidence(unit: &Unit, region: &Compute, variable: VarId) -> Evidence {
    let is_copy = unit[variable].is_host() && !region.is_shared(unit, variable);
    if is_copy { Evidence::Visible } else { Evidence::Possible }
}

fn collect_clauses(unit: &Unit, id: ConstructId, region: &mut Compute) {
    for around in std::iter::successors(Some(id), |&inner| unit[inner].parent) {
        let (construct, is_own) = (&unit[around], around == id);
        let is_conditional = !is_own && construct.condition.is_some();
        for clause in construct.data.iter().filter(|clause| clause.action != DataAction::Attach) {
            region.clauses.push(VisibleClause { clause: clause.clone(), is_own, is_conditional });
        }
        if let ConstructKind::Data { default } = construct.kind {
            region.default = region.default.or(default);
        }
    }
}

fn implicitly_copied(unit: &Unit, id: ConstructId, region: &Compute, effects: &Effects) -> Variables {
    // A routine would not see a firstprivate copy of a global.
    let mut copied = effects.used_by_callees.clone();

    // Firstprivate copies would separate variables that share storage.
    for written in effects.written() {
        for other in unit.overlays_of(written).filter(|&other| effects.touches(other)) {
            copied.extend([written, other]);
        }
    }

    copied.extend(region.reductions.iter().map(|reduction| reduction.target.variable));
    let own_loop = region.body.iter().rev().find_map(Stmt::as_loop).filter(|_| region.is_combined);
    copied.extend(own_loop.into_iter().flat_map(Loop::reduced_variables));
    copied.extend(unit[id].openmp.iter().flat_map(|target| &target.mapped_scalars));
    copied
}

/// The items of the `private` and `firstprivate` clauses of a region and its loops.
fn private_items(region: &Compute) -> Vec<&Private> {
    let on_loops = loops_in(&region.body).into_iter().flat_map(Loop::privates);
    region.privates.iter().chain(&region.firstprivates).chain(on_loops).collect()
}

/// A loop's own index has the name of the variable that it stands for.
fn temporaries(unit: &Unit, region: &Compute, effects: &Effects) -> Variables {
    let loops = loops_in(&region.body);
    let is_index = |variable: &VarId| loops.iter().any(|counted| unit[counted.index].name == unit[*variable].name);
    effects.written().filter(is_index).chain(private_items(region).iter().map(|private| private.variable)).collect()
}

fn check_default_none(cx: &mut Context, region: &Compute) {
    let mut excused: Variables = private_items(region).iter().map(|private| private.variable).collect();
    excused.extend(&cx.unit.inquiries);
    excused.extend(region.reductions.iter().map(|reduction| reduction.target.variable));
    for counted in loops_in(&region.body) {
        excused.extend(counted.reduced_variables().chain([counted.index]));
    }

    walk(&region.body, &mut |stmt| {
        let effects = cx.analysis().header_effects(stmt);
        for variable in &effects.free() - &effects.used_by_callees {
            let is_named = |whole: VarId| excused.contains(&whole) || region.clauses_naming(whole).next().is_some();
            let is_scalar = cx.unit[variable].ty.is_scalar();
            let is_dispatch_key =
                |host: &HostVariable| host.is_constant && matches!(host.source, HostSource::Getter(_));
            if cx.unit[variable].host().is_none_or(|host| host.declared || is_dispatch_key(host))
                || !effects.touches(variable)
                || cx.unit.with_parents(variable).any(is_named)
                || cx.options.follows_nvfortran && is_scalar
            {
                continue;
            }

            let error = codes::MISSING_DATA_CLAUSE.at(stmt.span, format!("`{}` has no data clause", cx.name(variable)));
            let mut error = error.label(region.span, "`default(none)` applies here");
            if is_scalar {
                error = error.help("name it in a clause, or pass `-acc` to excuse scalars as nvfortran does");
            }
            cx.diagnostics.push(error);
            excused.insert(variable);
        }
    });
}

/// The host objects that the original code would change if the host ran it, though the region treats them as private.
fn preserved_on_host(cx: &Context, region: &Compute, effects: &Effects) -> Vec<HostId> {
    let (unit, privates, loops) = (&*cx.unit, private_items(region), loops_in(&region.body));
    let is_index = |variable: &VarId| loops.iter().any(|counted| counted.index == *variable);
    let input = |variable: VarId| match unit[variable].host()?.source {
        HostSource::Site(input) => Some(input),
        _ => None,
    };
    let mut preserved = Vec::new();

    // OpenMP leaves the host's loop indices as they were. The front end has renamed some, and lists those as private.
    if region.is_openmp {
        let renamed = privates.iter().map(|private| private.variable).filter(|&variable| !effects.writes(variable));
        for index in effects.written().filter(is_index).chain(renamed).collect::<Variables>() {
            let is_read = unit[index].host().is_some_and(|host| host.read_by_host);
            if is_read && !region.is_shared(unit, index) && !region.is_firstprivate(index) {
                preserved.extend(input(index));
            }
        }
    }

    let accumulators = std::cell::LazyCell::new(|| reduction::accumulators(cx.analysis(), &region.body));
    let is_reduced = |variable| loops.iter().any(|it| it.reduces(variable)) || accumulators.contains_key(&variable);
    for variable in effects.written() {
        let Some(input) = input(variable) else { continue };
        let private = privates.iter().find(|private| private.variable == variable);
        if let Some(section) = private.and_then(|private| private.section) {
            preserved.push(section);
        } else if effects.assigned.contains(&variable)
            && !is_index(&variable)
            && (private.is_some() || !region.is_shared(unit, variable) && !is_reduced(variable))
        {
            preserved.push(input);
        }
    }
    preserved
}
