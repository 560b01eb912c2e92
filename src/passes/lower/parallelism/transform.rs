//! Rewrites a parallel loop so that each variable gets the treatment that it was classified for.

use std::collections::BTreeMap;

use super::classify::{LastValue, Treatment, is_assigned_opaquely};
use super::{Paralleliser, Site};
use crate::analysis::reduction::accumulation;
use crate::diag::codes;
use crate::ir::*;
use crate::options::Sanitizer;
use crate::passes::Context;
use crate::passes::lower::privatise::{copy_with_values, privatise};

impl Paralleliser<'_, '_> {
    pub(super) fn apply(&mut self, counted: &mut Loop, treatments: Vec<(VarId, Treatment)>, site: &mut Site) {
        let span = counted.request_span();
        let is_reported = counted.has_directive() || !site.enclosing.is_parallel;
        // Machine-written code has thousands of temporaries, so they are renamed in one walk.
        let mut temporaries = BTreeMap::new();
        let declared: Variables = counted.reduced_variables().collect();
        for (variable, treatment) in treatments {
            let name = self.cx.name(variable).to_owned();
            match treatment {
                Treatment::Reduction(op) => {
                    add_reduction(counted, op, variable);
                    if is_reported && !site.enclosing.reductions.contains_key(&variable) {
                        let message = format!("`{name}` is an implicit `{}` reduction", op.name());
                        self.cx.report(&codes::IMPLICIT_REDUCTION, span, message);
                    }
                }
                Treatment::Atomic => _ = accumulate_atomically(self.cx, &mut counted.body, variable),
                Treatment::Flag => self.update_flag_atomically(counted, variable, site),
                Treatment::Private { last_value: LastValue::LatestAssignment, .. } => {
                    keep_latest_assignment(self.cx, counted, variable, site);
                }
                Treatment::Private { copies_in, last_value } => {
                    if !copies_in && last_value == LastValue::Unused && self.cx.unit[variable].ty.is_scalar() {
                        let local = self.cx.unit.clone_as_local(variable);
                        counted.collapsed_body().insert(0, StmtKind::Declare(local, None).at(span));
                        temporaries.insert(variable, local);
                    } else if last_value == LastValue::LastIteration && self.cx.unit[variable].ty.is_array() {
                        privatise_array_keeping_last(self.cx, counted, variable);
                    } else if copies_in && self.cx.unit[variable].ty.is_aggregate() {
                        privatise_scratch(self.cx, counted, variable, last_value);
                    } else {
                        privatise_with_copies(self.cx, counted, variable, copies_in, last_value);
                    }
                    if is_reported {
                        self.cx.report(
                            &codes::IMPLICIT_PRIVATE,
                            span,
                            format!("`{name}` is private to each iteration"),
                        );
                    }
                }
            }
        }
        rename_all(counted.collapsed_body(), &temporaries);

        counted.request_mut(span).reductions.retain(|it| self.cx.unit[it.target.variable].ty.is_scalar());
        if !site.enclosing.is_parallel && counted.has_directive() {
            self.return_reductions(counted, &declared, &site.live);
        }
    }

    fn update_flag_atomically(&mut self, counted: &mut Loop, flag: VarId, site: &Site) {
        accumulate_atomically(self.cx, &mut counted.body, flag);
        if !site.enclosing.is_parallel && !self.region.is_firstprivate(flag) {
            self.region.copied.insert(flag);
        }

        // Few updates change a flag, so each is tested first. The sanitizer would report that plain read as a race.
        if self.cx.options.checks(Sanitizer::Race) {
            return;
        }
        expand_stmts(&mut counted.body, &mut |stmt| match &stmt.kind {
            StmtKind::Atomic(Atomic { target, update: Some(update), .. }) if target.variable == flag => {
                let (old, span) = (target.clone().load(), stmt.span);
                let changes = Expr::binary(BinaryOp::NotEqual, update.clone().with_old_as(&old), old);
                vec![Stmt::when(changes, vec![stmt], span)]
            }
            _ => vec![stmt],
        });
    }

    /// The result of an outermost loop's reduction goes back to the host, unless the variable is a gang's own.
    fn return_reductions(&mut self, counted: &Loop, declared: &Variables, live: &Variables) {
        for variable in counted.reduced_variables() {
            // With no `reduction` clause the scalar is gang-private, and the region reads that gang's partial sum.
            let is_partial = !declared.contains(&variable) && counted.requested_levels().contains(&Level::Gang);
            if is_partial && self.reads_result(variable, live) {
                continue;
            }
            if counted.may_take_gangs() || !live.contains(&variable) {
                self.region.copied.insert(variable);
            }
            self.region.needs_one_gang |= counted.requested_levels().is_empty() && self.reads_result(variable, live);
        }
    }

    /// So does that of a loop that runs in order, if the region itself has no use for it.
    pub(super) fn return_sequential_reductions(&mut self, counted: &Loop, site: &Site) {
        if !counted.has_directive() || site.enclosing.is_parallel || self.region.kind == ComputeKind::Kernels {
            return;
        }
        for variable in counted.reduced_variables() {
            if !self.reads_result(variable, &site.live)
                && !site.enclosing.reductions.contains_key(&variable)
                && self.cx.unit[variable].is_host()
                && !self.region.is_firstprivate(variable)
            {
                self.region.copied.insert(variable);
                self.region.needs_one_gang = true;
            }
        }
    }

    /// Whether the region goes on to read a reduction's result, other than to accumulate more into it.
    fn reads_result(&self, variable: VarId, live: &Variables) -> bool {
        live.contains(&variable)
            && !(self.effects.assigned.contains(&variable) && self.accumulators.contains_key(&variable))
    }
}

fn add_reduction(counted: &mut Loop, op: ReductionOp, variable: VarId) {
    let span = counted.request_span();
    counted.request_mut(span).reductions.push(Reduction { op, target: Private { variable, section: None, span } });
}

/// Makes each accumulation into a variable atomic, unless the block also uses the variable in some other way. Says
/// whether it did.
pub fn accumulate_atomically(cx: &Context, block: &mut Block, variable: VarId) -> bool {
    let mut changed = block.clone();
    walk_mut(&mut changed, &mut |stmt| {
        if let Some(found) = accumulation(stmt).filter(|found| found.target.variable == variable) {
            let (target, mut update) = (found.target.clone(), found.value);
            update.rewrite(&mut |node| {
                if matches!(&node.kind, ExprKind::Load(place) if *place == target) {
                    node.kind = ExprKind::Old;
                }
            });
            stmt.kind = StmtKind::Atomic(Atomic { target, update: Some(update), capture: None });
        }
    });

    let has_other_use = any_stmt(&changed, &|stmt| {
        !matches!(stmt.kind, StmtKind::Atomic(_)) && cx.analysis().header_effects(stmt).touches(variable)
    });
    if !has_other_use {
        *block = changed;
    }
    !has_other_use
}

/// Finds the last value of a variable that only some iterations set. Each packs its value below the number of its
/// trip, and a `max` reduction takes the largest.
fn keep_latest_assignment(cx: &mut Context, counted: &mut Loop, variable: VarId, site: &mut Site) {
    let (span, word) = (counted.request_span(), Type::Unsigned(8));
    let local = privatise(cx, &mut counted.body, variable, span);
    let unit = &mut *cx.unit;
    let [packed, latest] = ["packed", "latest"]
        .map(|suffix| unit.add_local(format!("{}_{suffix}", unit[variable].name), word.clone(), span));
    let none = Expr::int(0, word.clone());

    let [index, first, step] =
        [unit.load(counted.index), counted.first.clone(), counted.step.clone()].map(|it| it.convert(&Type::I64));
    let trip = Expr::binary(BinaryOp::Divide, Expr::binary(BinaryOp::Subtract, index, first), step).plus(1);
    let high = Expr::binary(BinaryOp::ShiftLeft, trip.convert(&word), Expr::int(32, Type::I32));
    let low = unit.load(local).convert(&Type::Unsigned(4)).convert(&word);
    let pack = StmtKind::Assign(unit.place(packed), Expr::binary(BinaryOp::BitOr, high, low));

    let is_set = Expr::binary(BinaryOp::NotEqual, unit.load(latest), none.clone());
    let unpack = StmtKind::Assign(unit.place(variable), unit.load(latest).convert(&unit[variable].ty)).at(span);
    site.before.push(StmtKind::Declare(latest, Some(none.clone())).at(span));
    site.after.push(Stmt::when(is_set, vec![unpack], span));
    site.live.insert(latest);

    // Each iteration contributes when it ends, whichever way it does.
    let larger = ReductionOp::Max.combine(unit.load(latest), unit.load(packed));
    let contribute = StmtKind::Assign(unit.place(latest), larger).at(span);
    store_after_assignments(cx, &mut counted.body, local, &pack, None);
    let next_trip = StmtKind::Continue(counted.label);
    expand_stmts(&mut counted.body, &mut |stmt| {
        if stmt.kind == next_trip { vec![contribute.clone(), stmt] } else { vec![stmt] }
    });
    counted.body.insert(0, StmtKind::Declare(packed, Some(none)).at(span));
    counted.body.push(contribute);
    add_reduction(counted, ReductionOp::Max, latest);
}

fn privatise_with_copies(
    cx: &mut Context,
    counted: &mut Loop,
    variable: VarId,
    copies_in: bool,
    last_value: LastValue,
) {
    let span = counted.request_span();
    // After a call that did not assign the copy, a store would overwrite another iteration's value.
    let stores_only_changes =
        last_value == LastValue::EveryAssignment && is_assigned_opaquely(cx, &counted.body, variable);
    let body = counted.collapsed_body();
    let local = privatise(cx, body, variable, span);
    let unit = &mut *cx.unit;
    if copies_in || stores_only_changes {
        body[0].kind = StmtKind::Declare(local, Some(unit.load(variable)));
    }
    if last_value == LastValue::Unused {
        return;
    }

    let mut store = StmtKind::Assign(unit.place(variable), unit.load(local));
    if stores_only_changes {
        let stored = unit.add_local(format!("{}_stored", unit[variable].name), unit[variable].ty.clone(), span);
        body.insert(1, StmtKind::Declare(stored, Some(unit.load(local))).at(span));
        let has_changed = Expr::binary(BinaryOp::NotEqual, unit.load(local), unit.load(stored));
        let remember = StmtKind::Assign(unit.place(stored), unit.load(local));
        store = StmtKind::If(has_changed, vec![store.at(span), remember.at(span)], Block::new());
    }
    let condition = (last_value == LastValue::LastIteration).then(|| is_last_trip(unit, counted));
    store_after_assignments(cx, &mut counted.body, local, &store, condition.as_ref());
}

/// Gives each iteration a copy of an array. The last iteration also stores each element that it assigns in the original.
fn privatise_array_keeping_last(cx: &mut Context, counted: &mut Loop, array: VarId) {
    let is_last = Expr::all(counted.collapsed().into_iter().map(|member| is_last_trip(cx.unit, member)));
    let (is_last, span) = (is_last.expect("a nest has a loop"), counted.request_span());
    let local = privatise(cx, counted.collapsed_body(), array, span);
    store_parts(counted.collapsed_body(), local, array, Some(&is_last));
}

/// Gives each iteration a copy of an array or record, with its values.
fn privatise_scratch(cx: &mut Context, counted: &mut Loop, variable: VarId, last_value: LastValue) {
    let span = counted.request_span();
    let body = counted.collapsed_body();
    let (local, setup) = copy_with_values(cx, body, variable, span);
    if last_value == LastValue::EveryAssignment {
        store_parts(body, local, variable, None);
    }
    body.splice(0..0, setup);
}

/// Follows each assignment to a part of `local` with one to that part of `original`, under a `condition` if there is one.
fn store_parts(block: &mut Block, local: VarId, original: VarId, condition: Option<&Expr>) {
    expand_stmts(block, &mut |stmt| match &stmt.kind {
        StmtKind::Assign(target, _) if target.variable == local => {
            let store = StmtKind::Assign(Place { variable: original, ..target.clone() }, target.clone().load());
            let (store, span) = (store.at(stmt.span), stmt.span);
            match condition {
                Some(condition) => vec![stmt, Stmt::when(condition.clone(), vec![store], span)],
                None => vec![stmt, store],
            }
        }
        _ => vec![stmt],
    });
}

fn is_last_trip(unit: &Unit, counted: &Loop) -> Expr {
    let last = counted.last_index();
    Expr::binary(BinaryOp::Equal, unit.load(counted.index).convert(&last.ty), last)
}

/// Follows each assignment to `local` with `store`. With a `condition`, that happens only in the last trip of every
/// loop. A loop that reduces `local` counts as one assignment, since its trips see only partial results.
fn store_after_assignments(cx: &Context, block: &mut Block, local: VarId, store: &StmtKind, condition: Option<&Expr>) {
    for mut stmt in std::mem::take(block) {
        let reduces = stmt.as_loop().is_some_and(|inner| inner.reduces(local));
        let (span, assigns) = (stmt.span, reduces || cx.analysis().header_effects(&stmt).assigned.contains(&local));
        if !reduces {
            let in_loop = |(outer, inner): (&Expr, &Loop)| Expr::all([outer.clone(), is_last_trip(cx.unit, inner)]);
            let inner_condition = condition.zip(stmt.as_loop()).and_then(in_loop);
            for inner in stmt.blocks_mut() {
                store_after_assignments(cx, inner, local, store, inner_condition.as_ref().or(condition));
            }
        }

        block.push(stmt);
        match condition {
            Some(condition) if assigns => block.push(Stmt::when(condition.clone(), vec![store.clone().at(span)], span)),
            None if assigns => block.push(store.clone().at(span)),
            _ => {}
        }
    }
}
