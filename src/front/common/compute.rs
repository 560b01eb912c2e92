//! Builds the compute constructs: `parallel`, `serial`, `kernels` and OpenMP's `target` (§2.5).

use super::clauses::{self, Privatised};
use super::{LoweredBody, Resolver, Site, ValueKind, branches, host, loops, openmp};
use crate::diag::codes;
use crate::directive::{Api, ClauseKind, Directive, Kind};
use crate::ir::*;

/// Builds a compute construct. For a combined one, this also applies the loop clauses, as
/// [`apply_loop`](super::apply_loop) does. `members` becomes [`Compute::members`].
pub fn compute(
    resolver: &mut dyn Resolver,
    directive: &Directive,
    site: Site,
    region: LoweredBody,
    members: Vec<Operand>,
) -> Construct {
    let (kind, is_combined) = (directive.compute_kind(), matches!(directive.kind, Kind::Combined(_)));
    let Privatised { mut privates, firstprivates, mut reductions } =
        clauses::privatised(resolver, directive, &region.body);
    let is_openmp = directive.api == Api::OpenMp;
    let mut body = if is_combined {
        let (privates, reductions) = (std::mem::take(&mut privates), std::mem::take(&mut reductions));
        // OpenACC gives each gang a firstprivate copy, and OpenMP each thread.
        let firstprivates = if is_openmp { firstprivates.clone() } else { Vec::new() };
        loops::attach(resolver, directive, region, Privatised { privates, firstprivates, reductions }, Some(kind))
    } else {
        region.body
    };

    let teams = if is_openmp { openmp::limit_threads(resolver, directive, &mut body) } else { None };
    let has_one_team = directive.openmp.has_one_team() || is_openmp && is_combined;
    if has_one_team && needs_one_team(resolver.unit(), &body, is_combined) {
        keep_to_one_team(&mut body);
    }
    branches::check_region(&mut body, kind, directive.span, resolver.diagnostics());
    if kind != ComputeKind::Kernels {
        remark_on_loop_sizes(resolver, &body);
    }

    let (mut on_host, mut sizes) = (None, Vec::from_iter(teams.map(|count| (Level::Gang, count))));
    for clause in &directive.clauses {
        match &clause.kind {
            ClauseKind::OnHost(None) => on_host = Some(SelfClause::Always),
            ClauseKind::OnHost(Some(when)) => {
                on_host = clauses::host_value(resolver, when, ValueKind::Truth).map(SelfClause::When)
            }
            ClauseKind::Size(level, values) => {
                sizes.extend(values.iter().filter_map(|value| Some((*level, clauses::size(resolver, value)?))));
            }
            _ => {}
        }
    }

    let compute = Compute {
        kind,
        body,
        is_combined,
        on_host,
        sizes,
        default: host::default_data(directive),
        copies_scalars: kind == ComputeKind::Kernels || directive.openmp.scalars_are_mapped,
        privates,
        firstprivates,
        reductions,
        members,
        span: directive.span,
        is_openmp,
        ..Compute::default()
    };

    let mut construct = host::construct(resolver, directive, site, ConstructKind::Compute(Box::new(compute)));
    copy_reduced_sections(resolver, directive, &mut construct);
    if is_openmp {
        openmp::keep_mapped_indices(resolver.unit(), &mut construct);
        openmp::classify_scalars(resolver, directive, &mut construct);
    }
    construct
}

/// Whether a statement is a loop whose directive lets threads share its iterations.
fn is_shared_loop(stmt: &Stmt) -> bool {
    let request = stmt.as_loop().and_then(|counted| counted.request.as_ref());
    request.is_some_and(|request| !request.from_language && request.independence != Independence::Sequential)
}

/// Whether a region that OpenMP gives one team must keep to one. It need not if it only sets locals and then runs one
/// shared loop, since several teams then give the same result.
fn needs_one_team(unit: &Unit, body: &[Stmt], is_combined: bool) -> bool {
    let is_local = |place: &&Place| place.path.is_empty() && unit[place.variable].host().is_none();
    let is_setup = |stmt: &Stmt| {
        matches!(stmt.kind, StmtKind::Declare(..) | StmtKind::Assign(..)) && stmt.places().iter().all(is_local)
    };
    // In a combined construct, everything before the loop only computes its bounds.
    let setup =
        if is_combined { body.len().saturating_sub(1) } else { body.iter().take_while(|s| is_setup(s)).count() };
    match &body[setup..] {
        [Stmt { kind: StmtKind::Block(inner), .. }] => needs_one_team(unit, inner, is_combined),
        [only] => !is_shared_loop(only),
        _ => true,
    }
}

/// Keeps the outermost shared loops off the gang level, by giving a lower level to each that has none.
fn keep_to_one_team(block: &mut [Stmt]) {
    for stmt in block {
        if !is_shared_loop(stmt) {
            stmt.blocks_mut().into_iter().for_each(|inner| keep_to_one_team(inner));
        } else if let Some(Loop { request: Some(request), body, .. }) = stmt.as_loop_mut()
            && request.levels.is_empty()
        {
            request.levels.push(if any_stmt(body, &is_shared_loop) { Level::Worker } else { Level::Vector });
        }
    }
}

fn remark_on_loop_sizes(resolver: &mut dyn Resolver, body: &[Stmt]) {
    for request in loops_in(body).into_iter().filter_map(|counted| counted.request.as_ref()) {
        let Some((level, _)) = request.sizes.first() else { continue };
        let message = format!("`{}(n)` is standard only in `kernels`; here it sizes the whole region", level.name());
        let help = "put `num_gangs`, `num_workers` or `vector_length` on the compute construct";
        resolver.diagnose(codes::NONSTANDARD.at(request.span, message).help(help));
    }
}

/// Adds the `copy` that a reduction of a section implies (§2.5.15). A later pass does that for whole variables, but it
/// does not know a section's bounds.
fn copy_reduced_sections(resolver: &mut dyn Resolver, directive: &Directive, construct: &mut Construct) {
    for clause in &directive.clauses {
        let ClauseKind::Reduction(_, items) = &clause.kind else { continue };
        for item in items.iter().filter(|item| item.text.ends_with([')', ']'])) {
            // Any error in the item was reported when it was resolved for the reduction.
            for operand in resolver.operands(item, DataAction::Copy).unwrap_or_default() {
                let names_it = |clause: &DataClause| clause.operand.variable == operand.variable;
                if !construct.data.iter().chain(enclosing_data(resolver.unit(), construct.parent)).any(names_it) {
                    construct.data.push(DataClause { action: DataAction::Copy, operand });
                }
            }
        }
    }
}

/// The data clauses of `parent` and of the constructs around it, innermost first.
pub fn enclosing_data(unit: &Unit, parent: Option<ConstructId>) -> impl Iterator<Item = &DataClause> {
    std::iter::successors(parent, |&inner| unit[inner].parent).flat_map(|id| &unit[id].data)
}
