//! Lowers loops. A `for` in canonical form (§2.9) becomes a counted `Loop`, with or without a directive. Any other loop
//! becomes a `While`.
//!
//! Without a directive, the counted loop must run exactly the iterations that C would, even if the index wraps around.
//! With one, the user has promised that the trip count is known at the start, so a call in the bound is made only once.
//!
//! The *latch* is the code that runs between iterations: the third clause of a `for`.

use std::mem;
use std::ops::Range;

use super::induction::Induction;
use super::operators::{converted, not};
use crate::analysis::references::References;
use crate::diag::Fallible;
use crate::directive::ClauseKind;
use crate::front::c::context::{Context, Lowerer};
use crate::front::c::directives::Placed;
use crate::front::c::parse::ast::{self, For};
use crate::front::c::sema::{constants::fold, records::holds};
use crate::front::common::{LoweredBody, Resolver};
use crate::ir::*;
use crate::source::TextRange;

/// With a step no larger than this, an index cannot overflow a signed 64-bit type in any feasible running time.
const SMALL_STEP: i64 = 1 << 16;
/// The range in which the index must start for that to hold.
const LOW_STARTS: Range<i64> = 0..1 << 62;

/// The condition and the step of a `for` in canonical form: `index < limit; index += step`.
struct CanonicalLoop {
    index: VarId,
    /// The comparison, as if the index were on its left.
    comparison: BinaryOp,
    /// The limit, in the type in which the comparison is made.
    limit: Expr,
    step: Expr,
    subtracts: bool,
}

impl<'t> Lowerer<'t> {
    /// Lowers the loop under a `loop` directive or a combined construct.
    pub fn loop_region(&mut self, placed: &'t Placed, run: &[&'t Placed], statement: &ast::Stmt) -> LoweredBody {
        let mut loops = 1;
        for clause in &placed.directive.clauses {
            match &clause.kind {
                ClauseKind::Collapse { count, .. } => {
                    let count = self.resolver(placed).device_integer(count).ok().and_then(|count| count.as_int());
                    loops = loops.max(count.and_then(|count| usize::try_from(count).ok()).unwrap_or(1));
                }
                ClauseKind::Tile(sizes) => loops = loops.max(sizes.len()),
                _ => {}
            }
        }
        let may_be_uncounted = [Independence::Sequential, Independence::Auto].map(ClauseKind::Independence);
        if may_be_uncounted.iter().any(|clause| placed.directive.has(clause)) && loops == 1 {
            loops = 0;
        }

        let (outer_loops, outer_cached) =
            (mem::replace(&mut self.code.associated_loops, loops), mem::take(&mut self.code.cached));
        let ((), body) = self.collect(|this| this.directed_statement(run, statement));
        self.code.associated_loops = outer_loops;
        LoweredBody { body, cached: mem::replace(&mut self.code.cached, outer_cached) }
    }

    pub fn while_loop(&mut self, condition: &ast::Expr, body: &ast::Stmt) -> Fallible<StmtKind> {
        let (condition, effects) = self.collect(|this| this.condition(condition));
        let (label, body) = self.loop_body(body);
        Ok(self.uncounted(label, effects, condition?, body, Block::new()))
    }

    pub fn do_loop(&mut self, body: &ast::Stmt, condition: &ast::Expr) -> Fallible<StmtKind> {
        let (label, body) = self.loop_body(body);
        let (condition, mut latch) = self.collect(|this| this.condition(condition));
        let condition = condition?;
        let branches = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Break(to) | StmtKind::Continue(to) if to == label);
        if condition.as_int() == Some(0) && latch.is_empty() && !any_stmt(&body, &branches) {
            return Ok(StmtKind::Block(body));
        }
        latch.push(self.break_unless(condition, label));
        Ok(StmtKind::While(Box::new(While { label, condition: Expr::truth(true), body, latch })))
    }

    pub fn for_loop(&mut self, parts: &For, at: TextRange) -> Fallible<()> {
        let is_associated = self.code.associated_loops > 0;
        let ((), mut start) = self.collect(|this| parts.start.iter().for_each(|start| this.statement(start)));
        let (condition, mut effects) = self.collect(|this| {
            parts.condition.as_ref().map_or(Ok(Expr::truth(true)), |condition| this.condition(condition))
        });
        let (stepped, latch) = self.collect(|this| parts.step.as_ref().map_or(Ok(()), |step| this.effects(step)));
        let first_inner = self.code.outer_indices.len();
        let (label, body) = self.loop_body(&parts.body);
        let inner_indices = self.code.outer_indices[first_inner..].iter().copied().collect();
        let condition = stepped.and(condition)?;

        let (index_step, inductions) = if is_associated {
            self.split_latch(&start, &condition, &latch, &body)
        } else {
            (latch.clone(), Vec::new())
        };
        let canonical = CanonicalLoop::of(&condition, &index_step).filter(|canonical| {
            let is_index_free = !References::of(&body).assigns(canonical.index) && !mentions(&effects, canonical.index);
            is_index_free && (is_associated || effects.is_empty() && self.is_exact(canonical, &start, &body))
        });

        let kind = match canonical.filter(|canonical| canonical.is_ascending().is_some()) {
            Some(canonical) => {
                let compared = canonical.limit.ty.clone();
                let first = self.take_first(&mut start, canonical.index);
                self.code.outer_indices.extend((!first.1).then_some(canonical.index));
                start.append(&mut effects);
                let (counted, mut hoisted) = self.collect(|this| {
                    let mut counted = this.counted(canonical, first, label, body);
                    this.substitute_inductions(&mut counted, &inductions, &mut start);
                    counted
                });
                start.append(&mut hoisted);
                if self.dialect.multicore && compared.is_integer() {
                    let source = SourceLoop { depth: 1, header: start.clone(), inner_indices, ..SourceLoop::default() };
                    self.note_source_loop(&counted, &compared, source, TextRange::new(at.start, parts.body.lead.start));
                }
                StmtKind::Loop(Box::new(counted))
            }
            None => self.uncounted(label, effects, condition, body, latch),
        };
        start.push(kind.at(self.code.span));
        self.emit_scope(start);
        Ok(())
    }

    /// Separates the induction variables from the rest of the latch, for a loop that has a directive.
    fn split_latch(&self, start: &[Stmt], condition: &Expr, latch: &[Stmt], body: &[Stmt]) -> (Block, Vec<Induction>) {
        let (mut rest, mut inductions) = (Block::new(), Vec::new());
        for stmt in latch {
            let is_apart = |&Induction { variable, .. }: &Induction| {
                let is_in_step = |other: &Stmt| other != stmt && mentions(std::slice::from_ref(other), variable);
                !condition.mentions(variable)
                    && !latch.iter().any(is_in_step)
                    && !self.is_seen_by_calls(variable, body)
                    && self.has_private_start(variable, start)
            };
            match Induction::of(stmt, latch, body).filter(is_apart) {
                Some(induction) => inductions.push(induction),
                None => rest.push(stmt.clone()),
            }
        }
        (rest, inductions)
    }

    fn loop_body(&mut self, body: &ast::Stmt) -> (LabelId, Block) {
        let label = self.unit.add_label("loop".into());
        let directed = self.code.associated_loops;
        self.code.associated_loops = directed.saturating_sub(1);
        self.code.breakable.push((label, true));
        let body = self.nested(body);
        self.code.breakable.pop();
        self.code.associated_loops = directed;
        (label, body)
    }

    /// Builds a `While`. If the condition has side `effects`, they and the test go at the start of the body.
    fn uncounted(&self, label: LabelId, mut effects: Block, condition: Expr, body: Block, latch: Block) -> StmtKind {
        if effects.is_empty() {
            return StmtKind::While(Box::new(While { label, condition, body, latch }));
        }
        effects.push(self.break_unless(condition, label));
        effects.extend(body);
        StmtKind::While(Box::new(While { label, condition: Expr::truth(true), body: effects, latch }))
    }

    fn break_unless(&self, condition: Expr, label: LabelId) -> Stmt {
        Stmt::when(not(condition), vec![StmtKind::Break(label).at(self.code.span)], self.code.span)
    }

    /// Whether a counted loop in a signed type runs the same iterations as C does, for any values.
    fn is_exact(&self, canonical: &CanonicalLoop, start: &[Stmt], body: &[Stmt]) -> bool {
        // An unevaluated loop is discarded, and its index may be a placeholder that the unit does not have.
        if self.context == Context::Unevaluated {
            return false;
        }

        let variable = &self.unit[canonical.index];
        let is_addressed = if start.iter().any(|stmt| stmt.introduced() == Some(canonical.index)) {
            [start, body].iter().any(|part| References::of(part).takes_address_of(canonical.index))
        } else {
            self.function.addressed.contains(&variable.name)
        };
        if is_addressed || self.is_seen_by_calls(canonical.index, body) {
            return false;
        }

        let step = canonical.constant_step();
        let first = start.last().and_then(|stmt| value_given(stmt, canonical.index)).and_then(Expr::as_int);
        let ascends_from_small = step.is_some_and(|step| (1..=SMALL_STEP).contains(&step))
            && first.is_some_and(|first| LOW_STARTS.contains(&first));
        // If a loop has no other exit and does terminate, its limit fits in a signed type.
        let has_small_limit = canonical.limit.as_int().map_or_else(|| !any_stmt(body, &leaves), |limit| limit >= 0);
        let is_small = |value: Option<i64>| value.is_some_and(|value| (0..=i64::from(i32::MAX)).contains(&value));
        let has_signed_range = [first, step, canonical.limit.as_int()].into_iter().all(is_small);

        match (&variable.ty, &canonical.limit.ty, canonical.comparison) {
            (Type::Int(4..), Type::Int(_), BinaryOp::NotEqual) => step.is_some_and(|step| step.abs() == 1),
            (Type::Int(4..), Type::Int(_), _) => true,
            (_, _, BinaryOp::NotEqual) => false,
            (Type::Unsigned(4), Type::Unsigned(4), BinaryOp::Greater) => step == Some(-1),
            (Type::Unsigned(4), Type::Unsigned(4), BinaryOp::Less) if step == Some(1) => true,
            (Type::Int(4..) | Type::Unsigned(4..), Type::Int(_) | Type::Unsigned(_), _) => {
                has_signed_range || ascends_from_small && has_small_limit
            }
            _ => false,
        }
    }

    /// Removes the index's first value from `start`, the first clause of a `for`. Also returns whether that declared
    /// the index.
    fn take_first(&mut self, start: &mut Block, index: VarId) -> (Expr, bool) {
        let given = |(position, stmt)| Some((position, value_given(stmt, index)?.clone()));
        if let Some((position, first)) = start.iter().enumerate().rev().find_map(given) {
            let later = &start[position + 1..];
            if !first.mentions(index) && (later.is_empty() || first.as_int().is_some() && !mentions(later, index)) {
                return (first, matches!(start.remove(position).kind, StmtKind::Declare(..)));
            }
        }
        let (first, mut saved) = self.collect(|this| this.temporary("first", this.unit.load(index)));
        start.append(&mut saved);
        (first.load(), false)
    }

    /// Builds the counted loop. `start` is what `take_first` returned.
    fn counted(&mut self, mut canonical: CanonicalLoop, start: (Expr, bool), label: LabelId, mut body: Block) -> Loop {
        let (mut first, mut declares_index) = start;
        if canonical.may_wrap_around(&first) {
            canonical = self.count_trips_first(canonical, first, &mut body);
            (first, declares_index) = (Expr::int(0, Type::I32), true);
        }
        let ascending = canonical.is_ascending();
        let CanonicalLoop { mut index, comparison, mut limit, step, subtracts } = canonical;
        let excludes_limit = !matches!(comparison, BinaryOp::LessEqual | BinaryOp::GreaterEqual);

        // A pointer index is replaced by an offset from its first value.
        if let Type::Pointer(_) = first.ty {
            let base = self.temporary("first", first).load();
            (first, limit) = (Expr::int(0, Type::I64), Expr::binary(BinaryOp::Subtract, limit, base.clone()));
            (index, declares_index) = (self.count_from(index, base, &mut body), true);
        }

        // Express the bounds so that the comparison is on mathematical values.
        let is_small = |bound: &Expr| bound.as_int().is_some_and(|bits| bits >= 0);
        let has_small_step = step.as_int().is_none_or(|step| step.unsigned_abs() <= SMALL_STEP as u64);
        let starts_low = first.as_int().is_some_and(|first| LOW_STARTS.contains(&first)) && ascending == Some(true);
        let rises_from_zero = starts_low && first.as_int() == Some(0) && !matches!(first.ty, Type::Int(_));
        let can_wrap = !matches!(first.ty, Type::Int(4..)) && limit.ty.is_integer();
        if comparison == BinaryOp::NotEqual && can_wrap && !rises_from_zero {
            // The index may wrap around on the way to its limit, so the loop counts the distance instead.
            let base = if first.as_int().is_some() { first } else { self.temporary("first", first).load() };
            (first, limit) = (Expr::int(0, Type::I64), wrapped_distance(&base, limit, ascending == Some(true)));
            (index, declares_index) = (self.count_from(index, base, &mut body), true);
        } else if comparison == BinaryOp::NotEqual && !can_wrap && limit.ty.is_integer() {
            limit = converted(limit, &first.ty);
        } else if let Type::Unsigned(_) = limit.ty {
            // A negative index is compared as the large value that it converts to.
            first = fold(converted(first, &limit.ty));
        }
        if let Type::Real(_) = limit.ty {
            let rounding = if excludes_limit == (ascending == Some(true)) { Intrinsic::Ceil } else { Intrinsic::Floor };
            limit = Expr::intrinsic(rounding, vec![limit.clone()], limit.ty);
        }

        // Choose the type to count in.
        let fits_int = |ty: &Type| matches!(ty, Type::Int(..=4) | Type::Unsigned(..4));
        let is_int = |value: i64| i32::try_from(value).is_ok();
        let is_narrow = fits_int(&self.unit[index].ty)
            && [&first, &limit].iter().all(|bound| fits_int(&bound.ty) || bound.as_int().is_some_and(is_int));
        // A loop that starts low and has no other exit never reaches 2^63, so it can count in a signed type.
        let runs_to_end = limit.as_int().is_none() && !any_stmt(&body, &leaves);
        let stays_signed = is_small(&first) && is_small(&limit) || starts_low && has_small_step && runs_to_end;
        let ty = match limit.ty {
            Type::Unsigned(8) if !stays_signed => Type::Unsigned(8),
            _ if is_narrow => Type::I32,
            _ => Type::I64,
        };

        let step = signed(step).convert(&ty);
        let step = if subtracts { Expr::unary(UnaryOp::Negate, step) } else { step };
        let (first, limit) = (converted(first, &ty), converted(limit, &ty));
        let reevaluates_bounds = limit.as_int().is_none() || step.as_int().is_none();
        Loop {
            label,
            index,
            declares_index,
            first,
            limit,
            step,
            ascending,
            excludes_limit,
            reevaluates_bounds,
            body,
            request: None,
            schedule: None,
            unroll: None,
        }
    }

    /// Emits a loop that counts the iterations, for an index that may wrap around. Returns a loop over that count.
    fn count_trips_first(&mut self, canonical: CanonicalLoop, first: Expr, body: &mut Block) -> CanonicalLoop {
        let CanonicalLoop { index, comparison, limit, step, subtracts } = canonical;
        let (span, ty) = (self.code.span, first.ty.clone());
        let base = self.temporary("first", first).load();
        let after = |count: Expr| {
            let distance =
                Expr::binary(BinaryOp::Multiply, count.convert(&Type::I64), step.clone().convert(&Type::I64));
            let op = if subtracts { BinaryOp::Subtract } else { BinaryOp::Add };
            Expr::binary(op, base.clone().convert(&Type::I64), distance).convert(&ty)
        };
        let trips = self.temporary("trips", Expr::int(0, Type::I32));
        let condition = Expr::binary(comparison, after(trips.clone().load()).convert(&limit.ty), limit);
        self.count_while("count", trips.clone(), condition);

        let trip = self.unit.add_local("trip", Type::I32, span);
        self.replace_with_local(body, index, after(self.unit.load(trip)));
        let step = Expr::int(1, Type::I32);
        CanonicalLoop { index: trip, comparison: BinaryOp::Less, limit: trips.load(), step, subtracts: false }
    }

    /// Makes each iteration compute its index as `base` plus an offset. Returns the offset, which is the new index.
    fn count_from(&mut self, index: VarId, base: Expr, body: &mut Block) -> VarId {
        let count = self.unit.add_local("offset", Type::I64, self.code.span);
        let (ty, offset) = (base.ty.clone(), self.unit.load(count));
        let value = if ty.is_integer() {
            let [base, offset] = [base, offset].map(|part| part.convert(&Type::Unsigned(8)));
            Expr::binary(BinaryOp::Add, base, offset).convert(&ty)
        } else {
            Expr::binary(BinaryOp::Add, base, offset)
        };
        self.replace_with_local(body, index, value);
        count
    }

    /// Replaces a variable in a loop's body by a new local, which each iteration initialises to `value`.
    pub fn replace_with_local(&mut self, body: &mut Block, variable: VarId, value: Expr) {
        let own = self.unit.add_local(self.unit[variable].name.clone(), value.ty.clone(), self.unit[variable].span);
        rewrite_places(body, &mut |place| {
            if place.variable == variable {
                place.variable = own;
            }
        });
        self.rename_in_parts(body, variable, own);
        body.insert(0, StmtKind::Declare(own, Some(value)).at(self.code.span));
    }
}

impl CanonicalLoop {
    fn of(condition: &Expr, latch: &[Stmt]) -> Option<CanonicalLoop> {
        use BinaryOp::{Add, Greater, GreaterEqual, Less, LessEqual, NotEqual, Subtract};
        let [Stmt { kind: StmtKind::Assign(target, next), .. }] = latch else { return None };
        let index = target.whole().filter(|_| target.ty.is_integer() || matches!(target.ty, Type::Pointer(_)))?;
        let width = |ty: &Type| if let Type::Int(size) | Type::Unsigned(size) = ty { *size } else { 8 };
        let is_index =
            |expr: &Expr| unconverted(expr).as_variable() == Some(index) && width(&expr.ty) >= width(&target.ty);
        let (step, subtracts) = match &unconverted(next).kind {
            ExprKind::Binary(op @ (Add | Subtract), left, step) if is_index(left) => (step, *op == Subtract),
            ExprKind::Binary(Add, step, right) if is_index(right) => (step, false),
            _ => return None,
        };

        let (comparison, limit) = bound(condition, &is_index)?;
        let is_canonical = matches!(comparison, Less | LessEqual | Greater | GreaterEqual | NotEqual)
            && step.ty.is_integer()
            && matches!(target.ty, Type::Pointer(_)) == (limit.ty == target.ty && !limit.ty.is_integer())
            && !matches!(limit.ty, Type::Complex(_) | Type::Bool(_))
            && !limit.mentions(index)
            && !step.mentions(index);
        is_canonical.then(|| CanonicalLoop { index, comparison, limit, step: (**step).clone(), subtracts })
    }

    fn constant_step(&self) -> Option<i64> {
        let step = signed(self.step.clone()).as_int()?;
        if self.subtracts { step.checked_neg() } else { Some(step).filter(|&step| step != i64::MIN) }
    }

    /// Whether a `char` or `short` index may step over its limit, wrap around, and so continue.
    fn may_wrap_around(&self, first: &Expr) -> bool {
        let stops = |step: i64| {
            let has_room =
                self.limit.as_int().and_then(|limit| limit.checked_add(step)).is_some_and(|end| holds(&first.ty, end));
            step.abs() == 1 || has_room && self.comparison != BinaryOp::NotEqual
        };
        matches!(first.ty, Type::Int(..4) | Type::Unsigned(..4)) && !self.constant_step().is_some_and(stops)
    }

    /// Returns `None` if the step leads away from the limit, or if neither the step nor the comparison gives a
    /// direction.
    fn is_ascending(&self) -> Option<bool> {
        let by_step = self.constant_step().map(i64::signum);
        let by_comparison = match self.comparison {
            BinaryOp::Less | BinaryOp::LessEqual => 1,
            BinaryOp::Greater | BinaryOp::GreaterEqual => -1,
            _ => by_step.filter(|&sign| sign != 0)?,
        };
        by_step.is_none_or(|sign| sign == by_comparison).then_some(by_comparison > 0)
    }
}

/// Matches a condition as `index < limit`, or another comparison. Also accepts `index + 1 < limit`, and two limits
/// joined by `&&`.
fn bound(condition: &Expr, is_index: &dyn Fn(&Expr) -> bool) -> Option<(BinaryOp, Expr)> {
    use BinaryOp::{And, Greater, GreaterEqual, Less, LessEqual};
    let ExprKind::Binary(op, left, right) = &condition.kind else { return None };
    if *op == And {
        let ((comparison, one), (same, other)) = (bound(left, is_index)?, bound(right, is_index)?);
        let nearer = match comparison {
            Less | LessEqual => Intrinsic::Min,
            Greater | GreaterEqual => Intrinsic::Max,
            _ => return None,
        };
        let is_alike = comparison == same && one.ty == other.ty && one.ty.is_integer();
        // C does not evaluate the second limit once the first is reached.
        let may_fault = |node: &Expr| match &node.kind {
            ExprKind::Binary(BinaryOp::Divide | BinaryOp::Remainder, _, by) => by.as_int().is_none_or(|by| by <= 0),
            _ => node.place().is_some_and(|place| !place.subscripts().is_empty()),
        };
        let ty = one.ty.clone();
        return (is_alike && !other.any(&may_fault))
            .then(|| (comparison, Expr::intrinsic(nearer, vec![one, other], ty)));
    }

    let mirrors = [(Less, Greater), (Greater, Less), (LessEqual, GreaterEqual), (GreaterEqual, LessEqual)];
    let mirror = mirrors.iter().find(|(written, _)| written == op).map(|&(_, mirror)| mirror);
    let (op, side, limit) = if left.any(&is_index) { (*op, left, right) } else { (mirror.unwrap_or(*op), right, left) };
    if is_index(side) {
        return Some((op, (**limit).clone()));
    }
    // An unsigned sum that descends may be meant to wrap.
    let is_exact = matches!(op, Less | LessEqual) || mirror.is_some() && matches!(side.ty, Type::Int(_));
    Some((op, without_offset(side, limit, is_index).filter(|_| is_exact)?))
}

/// Turns `index + 3 < limit` into the limit `limit - 3`. That is signed, since C programs use this form to keep an
/// unsigned limit from wrapping. A signed index may have any offset, as in `index - width < limit`.
fn without_offset(sum: &Expr, limit: &Expr, is_index: &dyn Fn(&Expr) -> bool) -> Option<Expr> {
    use BinaryOp::{Add, Subtract};
    let (inverse, rest, offset) = match &sum.kind {
        ExprKind::Binary(Add, rest, offset) | ExprKind::Binary(Add, offset, rest) if rest.any(&is_index) => {
            (Subtract, rest, offset)
        }
        ExprKind::Binary(Subtract, rest, offset) => (Add, rest, offset),
        _ => return None,
    };
    let is_signed = matches!(sum.ty, Type::Int(_));
    if !sum.ty.is_integer() || is_signed != matches!(unconverted(rest).ty, Type::Int(_)) {
        return None;
    }

    let limit = match offset.as_int() {
        Some(offset @ 1..=SMALL_STEP) if inverse == Subtract => {
            let ty = if limit.ty == Type::I32 { Type::I32 } else { Type::I64 };
            limit.clone().convert(&ty).plus(-offset)
        }
        _ if is_signed => Expr::binary(inverse, limit.clone().convert(&Type::I64), offset.clone().convert(&Type::I64)),
        _ => return None,
    };
    if is_index(rest) { Some(limit) } else { without_offset(rest, &limit, is_index) }
}

/// How far an index moves from `first` until it equals `limit`, as an `I64` that is negative if it descends.
fn wrapped_distance(first: &Expr, limit: Expr, ascends: bool) -> Expr {
    let (Type::Int(size) | Type::Unsigned(size)) = first.ty else { unreachable!("the index is an integer") };
    let [first, limit] = [first.clone(), limit].map(|end| converted(end, &Type::Unsigned(8)));
    let (from, to) = if ascends { (first, limit) } else { (limit, first) };
    let distance = fold(Expr::binary(BinaryOp::Subtract, to, from)).convert(&Type::Unsigned(size)).convert(&Type::I64);
    if ascends { distance } else { Expr::unary(UnaryOp::Negate, distance) }
}

/// Reinterprets an unsigned step as signed, since adding a large one subtracts a small one.
fn signed(step: Expr) -> Expr {
    match step.ty {
        Type::Unsigned(size) => step.convert(&Type::Int(size)),
        _ => step,
    }
}

fn unconverted(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Convert(inner) if inner.ty.is_integer() => inner,
        _ => expr,
    }
}

fn value_given(stmt: &Stmt, variable: VarId) -> Option<&Expr> {
    match &stmt.kind {
        StmtKind::Declare(declared, value) if *declared == variable => value.as_ref(),
        StmtKind::Assign(target, value) if target.whole() == Some(variable) => Some(value),
        _ => None,
    }
}

/// Whether a statement may end a loop around it early.
pub fn leaves(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Break(_) | StmtKind::Goto(_) | StmtKind::Return(_))
}

fn mentions(block: &[Stmt], variable: VarId) -> bool {
    References::of(block).mentions(variable)
}
