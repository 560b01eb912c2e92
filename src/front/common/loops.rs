//! Applies the `loop` and `cache` directives (§2.9, §2.10). A `loop` directive becomes a [`LoopRequest`] on its loop.

use std::cell::LazyCell;

use super::clauses::{self, Privatised};
use super::nest::{self, Collapse};
use super::{LoweredBody, Resolver, branches, openmp};
use crate::analysis::references::References;
use crate::diag::{Fallible, codes};
use crate::directive::{Api, ClauseKind, Directive, Fragment};
use crate::ir::*;

/// Puts a `loop` directive's request on its loop, and collapses the nest. `within` is the construct around it, or
/// `None` in a routine.
pub fn apply_loop(
    resolver: &mut dyn Resolver,
    directive: &Directive,
    region: LoweredBody,
    within: Option<ComputeKind>,
) -> Block {
    let privatised = clauses::privatised(resolver, directive, &region.body);
    attach(resolver, directive, region, privatised, within)
}

/// The variables that a `cache` directive names.
pub fn cache(resolver: &mut dyn Resolver, directive: &Directive) -> Vec<VarId> {
    let mut variables = Vec::new();
    for item in directive.names() {
        // Resolve only the name. A section's bounds use loop indices, which the host cannot evaluate.
        let text = item.text.split(['(', '[']).next().expect("a split has a first part").trim_end().to_owned();
        let end = item.range.end.min(item.range.start + text.len());
        let name = Fragment { range: item.range.start..end, text, span: item.span };

        // The directive is only a hint, so an item that is not a variable, such as a member or a constant, is ignored.
        match resolver.privates(&name) {
            Ok(found) => variables.extend(found.iter().map(|private| private.variable)),
            Err(problem) if *problem.code == codes::UNRESOLVED_NAME => resolver.diagnose(problem),
            Err(_) => {}
        }
    }
    variables
}

/// Does the work of [`apply_loop`], given the privatising clauses that belong to the loop.
pub(super) fn attach(
    resolver: &mut dyn Resolver,
    directive: &Directive,
    region: LoweredBody,
    Privatised { privates, mut firstprivates, reductions }: Privatised,
    within: Option<ComputeKind>,
) -> Block {
    let in_routine = within.is_none();
    let LoweredBody { mut body, mut cached } = region;
    cached.sort();
    cached.dedup();
    let mut request = LoopRequest { span: directive.span, privates, reductions, cached, ..LoopRequest::default() };
    let collapse = read_clauses(resolver, directive, &mut request, in_routine);
    if directive.api == Api::OpenMp {
        // A variable that the loop does not change needs no copy.
        let references = References::of(&body);
        firstprivates.retain(|private| references.changes(private.variable));
        openmp::share_loop(resolver, directive, &mut request, firstprivates);
    }

    // A `declare target` procedure is called by one thread, which has no team to share a loop with.
    if in_routine && directive.api == Api::OpenMp {
        make_sequential(&mut request);
        request.openmp.iter_mut().for_each(|sharing| sharing.has_few_threads = true);
    }
    // Gangs synchronise only when the kernel ends, and the routine has returned by then (§2.9.11).
    let is_orphaned_gang_loop = in_routine && request.levels.contains(&Level::Gang);
    if let Some(reduction) = request.reductions.first().filter(|_| is_orphaned_gang_loop) {
        let problem = codes::INVALID_REDUCTION.at(reduction.target.span, "a `gang` loop in a routine cannot reduce");
        resolver.diagnose(problem.help("move the loop to the compute construct, or use `atomic`"));
    }

    // In `for (i = 0, t = 1; ...)`, the first clause sets the loop's private `t`.
    let is_in_order = request.independence == Independence::Sequential || within == Some(ComputeKind::Serial);
    if is_in_order && directive.api == Api::OpenAcc && sets_before_loop(&body, &request.privates) {
        make_sequential(&mut request);
        return run_once(resolver.unit(), body, request);
    }

    let Some(stmt) = last_loop(&mut body) else {
        if !body.is_empty() {
            super::report_nothing_governed(resolver, directive, "loop");
        }
        return body;
    };
    let StmtKind::Loop(counted) = &mut stmt.kind else {
        if branches::is_declared_parallel(&request, within) {
            let problem = codes::UNCOUNTED_LOOP.at(stmt.span, "this loop's trip count is not known when it starts");
            resolver.diagnose(problem.label(directive.span, "so its iterations cannot be shared"));
        }
        make_sequential(&mut request);
        return run_once(resolver.unit(), body, request);
    };

    // A `do concurrent` already has a request, which says that it is independent.
    if let Some(earlier) = counted.request.take() {
        let is_implied = earlier.from_language || earlier.concurrent.is_some() && earlier.span == stmt.span;
        if !is_implied {
            let problem = codes::MISPLACED_DIRECTIVE.at(earlier.span, "this loop already has a directive");
            resolver.diagnose(problem.label(directive.span, "the other one").help("put all the clauses on one"));
        }
        nest::absorb(&mut request, *earlier);
        if request.independence == Independence::Unstated {
            request.independence = Independence::Independent;
        }
    }
    for reduced in request.reductions.extract_if(.., |reduction| reduction.target.variable == counted.index) {
        let problem = codes::INVALID_REDUCTION.at(reduced.target.span, "a loop's index cannot be reduced");
        resolver.diagnose(problem.help("reduce another variable, and assign it in the loop"));
    }
    drop_unset_privates(resolver, counted, &mut request);

    nest::apply(counted, request, collapse, resolver.diagnostics());
    openmp::store_last_values(resolver, directive, counted);
    openmp::privatise_indices(resolver.unit(), directive, counted);
    if in_routine {
        branches::check_loop(counted, None, resolver.diagnostics());
    }
    body
}

pub(super) fn make_sequential(request: &mut LoopRequest) {
    request.independence = Independence::Sequential;
    (request.gang_dimension, request.gang_chunk) = (None, None);
    request.levels.clear();
    request.sizes.clear();
}

/// Adds a directive's scheduling clauses to its request, and returns how many loops it collapses.
fn read_clauses(resolver: &mut dyn Resolver, on: &Directive, request: &mut LoopRequest, in_routine: bool) -> Collapse {
    let mut collapse = Collapse { loops: 1, force: false, clause: on.span, api: on.api };
    for clause in &on.clauses {
        match &clause.kind {
            ClauseKind::Independence(independence) => request.independence = *independence,
            ClauseKind::Collapse { count, force } => {
                let count = positive_constant(resolver, count, "the number of loops");
                let loops = resolver.diagnostics().take(count).unwrap_or(1) as usize;
                collapse = Collapse { loops, force: *force, clause: clause.span, ..collapse };
            }
            ClauseKind::Tile(sizes) => {
                request.tile = sizes.iter().map(|size| tile_size(resolver, size.as_ref()?)).collect();
                collapse = Collapse { loops: sizes.len(), clause: clause.span, ..collapse };
            }
            ClauseKind::Level { level, size, dimension, chunk } => {
                request.levels.push(*level);
                match size {
                    Some(size) if in_routine => {
                        let message = "a loop in a routine runs with its caller's sizes, so this one is ignored";
                        resolver.diagnose(codes::NONSTANDARD.at(size.span, message));
                    }
                    Some(size) => request.sizes.extend(clauses::size(resolver, size).map(|size| (*level, size))),
                    None => {}
                }
                if let Some(dimension) = dimension {
                    let number = gang_dimension(resolver, dimension);
                    request.gang_dimension = resolver.diagnostics().take(number);
                }
                if let Some(chunk) = chunk {
                    request.gang_chunk = clauses::device_integer(resolver, chunk);
                }
            }
            _ => {}
        }
    }
    request.levels.sort();
    collapse
}

fn positive_constant(resolver: &mut dyn Resolver, expression: &Fragment, what: &str) -> Fallible<i64> {
    let value = resolver.device_integer(expression)?.as_int().filter(|&value| value > 0);
    value.ok_or_else(|| codes::INVALID_ARGUMENT.at(expression.span, format!("{what} must be a positive constant")))
}

fn gang_dimension(resolver: &mut dyn Resolver, expression: &Fragment) -> Fallible<u8> {
    match positive_constant(resolver, expression, "a gang dimension")? {
        number @ 1..=3 => Ok(number as u8),
        _ => Err(codes::INVALID_ARGUMENT.at(expression.span, "a gang dimension is 1, 2 or 3")),
    }
}

/// A tile size does not affect the result, so one that is not constant is left for a later pass to choose.
fn tile_size(resolver: &mut dyn Resolver, expression: &Fragment) -> Option<i64> {
    let (size, span) = (clauses::device_integer(resolver, expression)?.as_int(), expression.span);
    match size {
        None => resolver.diagnose(codes::NONSTANDARD.at(span, "a tile size that is not constant is taken as `*`")),
        Some(..=0) => resolver.diagnose(codes::INVALID_ARGUMENT.at(span, "a tile size must be positive")),
        Some(_) => {}
    }
    size
}

/// The loop that the user wrote. Any loop before it only computes its bounds.
fn last_loop(block: &mut Block) -> Option<&mut Stmt> {
    block.iter_mut().rev().find_map(|stmt| match stmt.kind {
        StmtKind::Loop(_) | StmtKind::While(_) => Some(stmt),
        StmtKind::Block(_) => stmt.blocks_mut().into_iter().find_map(last_loop),
        _ => None,
    })
}

/// Whether the statements that start a loop change one of its private variables.
fn sets_before_loop(body: &Block, privates: &[Private]) -> bool {
    !privates.is_empty() && {
        let mut start = body.clone();
        last_loop(&mut start).into_iter().for_each(|stmt| stmt.kind = StmtKind::Block(Block::new()));
        let references = References::of(&start);
        privates.iter().any(|private| references.changes(private.variable))
    }
}

/// Wraps a loop and the statements that start it in a loop of one iteration, which carries its private variables.
fn run_once(unit: &mut Unit, body: Block, request: LoopRequest) -> Block {
    if request.privates.is_empty() && request.reductions.is_empty() {
        return body;
    }
    let span = body.last().map_or(request.span, |stmt| stmt.span);
    let request = Some(Box::new(LoopRequest { tile: Vec::new(), ..request }));
    vec![Loop { request, ..Loop::once(unit, body, span) }.at(span)]
}

/// Removes from `private` each scalar that the loop never sets. Its private copy would have no value, so the user must
/// mean the outer variable: real codes list the index of an enclosing loop. The loop's own index is private already.
fn drop_unset_privates(resolver: &mut dyn Resolver, counted: &Loop, request: &mut LoopRequest) {
    let body = LazyCell::new(|| References::of(&counted.body));
    request.privates.retain(|&Private { variable, span, .. }| {
        let found = &resolver.unit()[variable];
        // A routine may set a global, and a later pass knows whether one does.
        let has_calls = || any_stmt(&counted.body, &|stmt| matches!(stmt.kind, StmtKind::Call(_)));
        let is_shared = |host: &HostVariable| host.declared || host.lifetime == Lifetime::Global && has_calls();
        let is_unset = found.ty.is_scalar() && !found.host().is_some_and(is_shared) && !body.changes(variable);
        if is_unset && variable != counted.index && body.mentions(variable) {
            let message = format!("the loop never sets `{}`, so it is not made private", found.name);
            resolver.diagnose(codes::NONSTANDARD.at(span, message).help("remove it from the clause"));
        }
        !is_unset
    });
}
