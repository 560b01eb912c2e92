//! Gives each variable that a parallel loop writes, and that no clause names, the role that keeps the loop right.

use std::collections::BTreeMap;

use super::Sanitizer;
use super::parallelism::Search;
use super::rewrite::{self, has_directive, requested_levels};
use crate::analysis::effects::{Effects, Scan, Variables};
use crate::analysis::{dependence, flow, reduction};
use crate::diag::codes;
use crate::ir::*;

#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    pub is_parallel: bool,
    /// The reductions of the enclosing loops and construct.
    pub reductions: BTreeMap<VarId, ReductionOp>,
    /// Scalars that the enclosing loops' private copies are stored to, for later code.
    pub last_values: Variables,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Reduction(ReductionOp),
    /// Each iteration has a copy, which may start from the variable's value.
    Private {
        copies_in: bool,
        stores: Stores,
    },
}

/// Which assignments to a private copy also reach the variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stores {
    None,
    LastIteration,
    All,
}

impl Search<'_, '_> {
    /// Fails with the reason if a loop that no directive vouches for carries a scalar between iterations.
    pub fn roles(
        &self,
        counted: &Loop,
        effects: &Effects,
        is_asserted: bool,
        live: &Variables,
        around: &Surroundings,
    ) -> Result<Vec<(VarId, Role)>, String> {
        let (scan, unit) = (self.planner.scan(), &*self.planner.unit);
        let exposed = flow::of(scan, &counted.body).exposed;
        let indices: Variables = rewrite::loops(&counted.body).iter().map(|inner| inner.index).collect();
        let is_static = counted
            .request
            .as_ref()
            .is_some_and(|request| request.gang_chunk.is_some() && request.levels == [Level::Gang]);
        let accumulators = reduction::accumulators(scan, &counted.body);
        let mut scratch_arrays = None;
        let mut roles = Vec::new();
        for &variable in effects.assigned.difference(&effects.declared) {
            let is_named = counted.reductions().iter().any(|reduction| reduction.target.variable == variable);
            if is_named || around.last_values.contains(&variable) || effects.atomic.contains(&variable) {
                continue;
            }
            let Variable { name, ty, .. } = &unit[variable];
            let is_wanted = live.contains(&variable) || !indices.contains(&variable) && self.host_wants(variable);
            let is_pinned = effects.used_by_callees.contains(&variable);
            if !ty.is_scalar() && !matches!(ty, Type::Pointer(_)) {
                // Repairing a missing `private` would hide it from the race check.
                let is_checked = is_asserted && has_directive(counted) && self.planner.options.checks(Sanitizer::Race);
                let is_scratch = !is_wanted
                    && !is_checked
                    && !is_pinned
                    && match ty {
                        Type::Record(_) => !exposed.contains(&variable) && effects.read.contains(&variable),
                        _ => {
                            effects.read.contains(&variable)
                                && scratch_arrays
                                    .get_or_insert_with(|| dependence::privatisable_arrays(unit, counted))
                                    .contains(&variable)
                        }
                    };
                roles
                    .extend(is_scratch.then_some((variable, Role::Private { copies_in: false, stores: Stores::None })));
                continue;
            }
            let accumulates = accumulators.get(&variable).copied();
            let inherited = around.reductions.get(&variable).copied().filter(|_| is_asserted);
            let is_exposed = exposed.contains(&variable);
            let private = |stores: Stores| Some(Role::Private { copies_in: is_exposed, stores });
            let is_mapped = self.attributes.is_mapped(unit, variable);
            let role = match accumulates.or(inherited) {
                _ if is_pinned => None,
                Some(op) => Some(Role::Reduction(op)),
                None if !is_exposed && !is_wanted => private(Stores::None),
                // Loops with one `gang(static:)` schedule may hand a gang's own variable on to each other.
                None if is_static && !self.attributes.is_shared(unit, variable) => None,
                None if !is_exposed
                    && (is_asserted || !around.is_parallel)
                    && settles(scan, counted, effects, variable) =>
                {
                    private(Stores::LastIteration)
                }
                None if !is_asserted || !effects.read.contains(&variable) => None,
                None if !is_exposed => {
                    private(if is_mapped || live.contains(&variable) { Stores::All } else { Stores::None })
                }
                // A gang's own variable carries its value from one of the gang's iterations to the next.
                None if is_mapped || !self.attributes.is_shared(unit, variable) => None,
                None => private(if is_wanted { Stores::All } else { Stores::None }),
            };
            match role {
                Some(role) => roles.push((variable, role)),
                None if is_asserted => {}
                None if is_exposed => {
                    return Err(format!("an iteration can read the `{name}` that an earlier one set"));
                }
                None => return Err(format!("the last value that it gives `{name}` is used later")),
            }
        }
        Ok(roles)
    }

    pub fn apply(&mut self, counted: &mut Loop, roles: Vec<(VarId, Role)>, live: &Variables, around: &Surroundings) {
        let Some(span) = counted.request.as_ref().map(|request| request.span) else { return };
        let indices: Variables = rewrite::loops(&counted.body).iter().map(|inner| inner.index).collect();
        let is_reported = has_directive(counted) || !around.is_parallel;
        // Generated code has thousands of temporaries, which are renamed in one pass.
        let mut temporaries = BTreeMap::new();
        for (variable, role) in roles {
            let name = self.planner.unit[variable].name.clone();
            match role {
                Role::Reduction(op) => {
                    let reduction = Reduction { op, target: Private { variable, section: None, span } };
                    counted.request.iter_mut().for_each(|request| request.reductions.push(reduction.clone()));
                    if is_reported && !around.reductions.contains_key(&variable) {
                        let message = format!("`{name}` is an implicit `{}` reduction", op.name());
                        self.planner.report(&codes::IMPLICIT_REDUCTION, span, message);
                    }
                }
                // An index that only its own loops use gets its copies there.
                Role::Private { copies_in: false, stores: Stores::None }
                    if indices.contains(&variable)
                        && is_only_an_index(self.planner.scan(), &counted.body, variable) => {}
                Role::Private { copies_in, stores } => {
                    if !copies_in && stores == Stores::None && self.planner.unit[variable].ty.is_scalar() {
                        let local = self.planner.twin(variable);
                        rewrite::joined_body(counted).insert(0, StmtKind::Declare(local, None).at(span));
                        temporaries.insert(variable, local);
                    } else {
                        self.privatise(counted, variable, copies_in, stores);
                    }
                    if is_reported {
                        self.planner.report(
                            &codes::IMPLICIT_PRIVATE,
                            span,
                            format!("`{name}` is private to each iteration"),
                        );
                    }
                }
            }
        }
        rewrite::rename_all(rewrite::joined_body(counted), &temporaries);
        let unit = &*self.planner.unit;
        counted
            .request
            .iter_mut()
            .for_each(|request| request.reductions.retain(|r| unit[r.target.variable].ty.is_scalar()));
        if !around.is_parallel {
            self.return_reductions(counted, live);
        }
    }

    /// The result of an outermost loop's reduction goes back to the host, unless the variable is a gang's own.
    fn return_reductions(&mut self, counted: &Loop, live: &Variables) {
        let levels = requested_levels(counted);
        for variable in counted.reductions().iter().map(|reduction| reduction.target.variable) {
            let is_used_here = live.contains(&variable);
            if has_directive(counted) && (levels.is_empty() || levels.contains(&Level::Gang) || !is_used_here) {
                self.attributes.copied.insert(variable);
            }
            let reads_result = is_used_here && !self.only_accumulated.contains(&variable);
            self.found.needs_one_gang |= reads_result && levels.is_empty() && has_directive(counted);
        }
    }

    /// So does that of a loop that runs in order, if the region itself has no use for it.
    pub fn return_sequential_reductions(&mut self, counted: &Loop, live: &Variables, around: &Surroundings) {
        for variable in counted.reductions().iter().map(|reduction| reduction.target.variable) {
            let is_for_host = !live.contains(&variable) || self.only_accumulated.contains(&variable);
            if is_for_host
                && has_directive(counted)
                && !around.is_parallel
                && !around.reductions.contains_key(&variable)
                && self.planner.unit[variable].host().is_some()
                && !self.attributes.is_firstprivate(variable)
                && self.attributes.compute.kind != ComputeKind::Kernels
            {
                self.attributes.copied.insert(variable);
                self.found.needs_one_gang = true;
            }
        }
    }

    fn privatise(&mut self, counted: &mut Loop, variable: VarId, copies_in: bool, stores: Stores) {
        let span = counted.request.as_ref().map(|request| request.span).unwrap_or_default();
        let body = rewrite::joined_body(counted);
        let local = self.planner.privatise(body, variable, span);
        let unit = &*self.planner.unit;
        if copies_in {
            body[0].kind = StmtKind::Declare(local, Some(unit.load(variable)));
        }
        if stores != Stores::None {
            let store = StmtKind::Assign(unit.place(variable), unit.load(local));
            let condition = (stores == Stores::LastIteration).then(|| is_last(unit, counted));
            add_stores(self.planner.scan(), &mut counted.body, local, &store, condition.as_ref());
        }
    }
}

fn is_only_an_index(scan: Scan, block: &[Stmt], variable: VarId) -> bool {
    block.iter().all(|stmt| match stmt.as_loop() {
        Some(counted) if counted.index == variable => true,
        _ => {
            !scan.header(stmt).touches(variable)
                && stmt.blocks().into_iter().all(|inner| is_only_an_index(scan, inner, variable))
        }
    })
}

/// Whether the last trip of a loop assigns the variable if any trip does, and likewise for the loops inside it.
fn settles(scan: Scan, counted: &Loop, outermost: &Effects, variable: VarId) -> bool {
    let is_invariant = |bound: &&Expr| outermost.leaves_unchanged(&scan.expr(bound));
    let writers = counted.body.iter().filter(|stmt| scan.stmt(stmt).assigned.contains(&variable));
    let mut has_settling_loop = false;
    for writer in writers {
        match writer.as_loop() {
            Some(inner)
                if inner.bounds().iter().all(is_invariant)
                    && !inner.bounds().iter().any(|bound| bound.mentions(counted.index))
                    && inner.index != variable
                    && settles(scan, inner, &with_index(outermost, counted), variable) =>
            {
                has_settling_loop = true;
            }
            _ if any_stmt(std::slice::from_ref(writer), &|stmt| {
                matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::While(_))
                    && scan.stmt(stmt).assigned.contains(&variable)
            }) =>
            {
                return false;
            }
            _ => {}
        }
    }
    let has_jump = any_stmt(&counted.body, &|stmt| {
        matches!(stmt.kind, StmtKind::Break(_) | StmtKind::Continue(_) | StmtKind::Goto(_))
    });
    counted.bounds().iter().all(is_invariant)
        && !has_jump
        && (has_settling_loop || flow::of(scan, &counted.body).set.contains(&variable))
}

fn with_index(effects: &Effects, counted: &Loop) -> Effects {
    let mut effects = effects.clone();
    effects.assigned.insert(counted.index);
    effects
}

fn is_last(unit: &Unit, counted: &Loop) -> Expr {
    let last = rewrite::last_index(counted);
    Expr::binary(BinaryOp::Equal, unit.load(counted.index).convert(&last.ty), last)
}

/// Follows each assignment to `local` with `store`, in the last trip of every loop if there is a `condition`.
fn add_stores(scan: Scan, block: &mut Block, local: VarId, store: &StmtKind, condition: Option<&Expr>) {
    for mut stmt in std::mem::take(block) {
        let (span, assigns) = (stmt.span, scan.header(&stmt).assigned.contains(&local));
        let inner = stmt.as_loop_mut().zip(condition);
        let inner =
            inner.map(|(counted, outer)| Expr::binary(BinaryOp::And, outer.clone(), is_last(scan.unit, counted)));
        for nested in stmt.blocks_mut() {
            add_stores(scan, nested, local, store, inner.as_ref().or(condition));
        }
        block.push(stmt);
        if assigns {
            let store = store.clone().at(span);
            block.push(match condition {
                Some(condition) => StmtKind::If(condition.clone(), vec![store], Block::new()).at(span),
                None => store,
            });
        }
    }
}
