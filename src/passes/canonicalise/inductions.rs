//! Induction variable substitution: gives a closed form to the pointers and counters that an innermost sequential loop
//! steps, and counts the trips of a `while` that tests one. Later passes then see the loop's strides.
//!
//! ```text
//! while (n--)                  for (trip = 0; trip < n; trip++)
//!   sum += *v++;                 sum += v[trip];
//! ```

use crate::analysis::affine::Linear;
use crate::analysis::alias::{Accesses, Aliases, Evidence};
use crate::analysis::effects::Effects;
use crate::analysis::liveness;
use crate::ir::*;
use crate::passes::Context;
use crate::passes::loops::nest::is_short;

pub fn run(cx: &mut Context, _: &Compute, kernel: &mut Kernel) {
    let steps_something =
        |stmt: &Stmt| loop_stmts(stmt).is_some_and(|all| all.into_iter().any(|it| step_of(it).is_some()));
    if cx.options.wraps_integers
        || !any_stmt(&kernel.body, &steps_something)
        || !loops_in(&kernel.body).into_iter().any(Loop::is_parallel)
    {
        return;
    }
    let (as_written, aliases) = (kernel.body.clone(), Aliases::of(cx.unit, &kernel.body));
    let live = liveness::live_after_loops(cx.analysis(), &as_written, &Variables::new());
    let own = &cx.effects(&as_written).declared - &address_taken(&as_written);
    expand_stmts(&mut kernel.body, &mut |stmt| {
        let Some(rewriter) = Rewriter::of(cx, &aliases, &own, &stmt).filter(|_| steps_something(&stmt)) else {
            return vec![stmt];
        };
        let Some(block) = rewriter.rewrite(cx, liveness::label_of(&stmt).and_then(|label| live.get(&label))) else {
            return vec![stmt];
        };
        cx.optimised(stmt.span, "what this loop steps is computed from the number of the trip (inductions)");
        kernel.as_written.get_or_insert_with(|| as_written.clone());
        block
    });
}

/// The statements of one trip, if the loop is sequential, and any loops in it are short.
fn loop_stmts(stmt: &Stmt) -> Option<Vec<&Stmt>> {
    let stmts: Vec<&Stmt> = match &stmt.kind {
        StmtKind::Loop(counted) if !counted.is_parallel() && counted.reductions().is_empty() => {
            counted.body.iter().collect()
        }
        StmtKind::While(repeat) => repeat.body.iter().chain(&repeat.latch).collect(),
        _ => return None,
    };
    let is_complex = |it: &Stmt| match &it.kind {
        StmtKind::Loop(inner) => !is_short(inner) || inner.has_directive() && inner.is_parallel(),
        kind => matches!(kind, StmtKind::While(_) | StmtKind::Call(_)),
    };
    stmt.blocks().into_iter().all(|block| !any_stmt(block, &is_complex)).then_some(stmts)
}

/// The variable and the operand of `variable = variable + operand`, or of a subtraction.
fn step_of(stmt: &Stmt) -> Option<(VarId, BinaryOp, &Expr)> {
    let StmtKind::Assign(target, Expr { kind: ExprKind::Binary(op, left, right), ty }) = &stmt.kind else {
        return None;
    };
    let variable = target.whole().filter(|&it| left.as_variable() == Some(it))?;
    let is_step = matches!(op, BinaryOp::Add | BinaryOp::Subtract)
        && matches!(ty, Type::Int(4 | 8) | Type::Unsigned(8) | Type::Pointer(_))
        && matches!(right.ty, Type::Int(_) | Type::Unsigned(8));
    is_step.then_some((variable, *op, right))
}

fn address_taken(body: &Block) -> Variables {
    let mut all = Variables::new();
    walk_exprs(body, &mut |node| {
        all.extend(node.place().filter(|_| matches!(node.kind, ExprKind::Address(_))).and_then(Place::whole))
    });
    walk(body, &mut |stmt| {
        if let StmtKind::Call(_) = stmt.kind {
            all.extend(stmt.places().into_iter().filter_map(Place::whole));
        }
    });
    all
}

/// A variable that one statement steps on every trip, and that nothing else in the loop changes.
struct Induction {
    variable: VarId,
    op: BinaryOp,
    step: Expr,
    /// Of that statement, in the trip.
    position: usize,
}

impl Induction {
    /// Its value after `count` steps, an `I64`, from what it holds before the loop.
    fn after(&self, unit: &Unit, count: Expr) -> Expr {
        let (start, distance) =
            (unit.load(self.variable), Expr::binary(BinaryOp::Multiply, count, self.step.clone().convert(&Type::I64)));
        let distance = if start.ty.is_pointer() { distance } else { distance.convert(&start.ty) };
        Expr::binary(self.op, start, distance)
    }
}

struct Rewriter<'a> {
    stmt: &'a Stmt,
    trip: Vec<&'a Stmt>,
    inductions: Vec<Induction>,
    aliases: &'a Aliases,
    effects: Effects,
    accesses: Accesses,
}

impl<'a> Rewriter<'a> {
    /// `own` has the kernel's locals that are only ever changed by name.
    fn of(cx: &Context, aliases: &'a Aliases, own: &Variables, stmt: &'a Stmt) -> Option<Rewriter<'a>> {
        let (trip, alone) = (loop_stmts(stmt)?, std::slice::from_ref(stmt));
        let (effects, accesses) = (cx.effects(alone), Accesses::of(cx.analysis(), alone));
        let mut rewriter = Rewriter { stmt, trip, inductions: Vec::new(), aliases, effects, accesses };
        for (position, &update) in rewriter.trip.iter().enumerate() {
            let Some((variable, op, step)) = step_of(update) else { continue };
            let sets_it = |other: &Stmt| {
                !std::ptr::eq(other, update) && cx.analysis().header_effects(other).assigned.contains(&variable)
            };
            if own.contains(&variable)
                && !rewriter.effects.declared.contains(&variable)
                && !any_stmt(alone, &sets_it)
                && rewriter.is_invariant(cx, step)
                && !step.may_trap()
                && !step.any(&|node| node.place().is_some_and(|place| !place.path.is_empty()))
            {
                rewriter.inductions.push(Induction { variable, op, step: step.clone(), position });
            }
        }
        (!rewriter.inductions.is_empty()).then_some(rewriter)
    }

    fn is_invariant(&self, cx: &Context, expr: &Expr) -> bool {
        cx.is_invariant(expr, &self.effects)
            && !self.aliases.may_change(cx.unit, &self.accesses, expr, Evidence::Possible)
    }

    /// `live` has the variables that later code may read, if they are known.
    fn rewrite(&self, cx: &mut Context, live: Option<&Variables>) -> Option<Block> {
        let span = self.stmt.span;
        let (trips, exit) = match &self.stmt.kind {
            StmtKind::While(repeat) => self.trips_of_while(cx, repeat)?,
            _ => (self.worthwhile_loop(cx)?.trips().at_least_zero(), None),
        };
        let tested = self.tested_counter(cx);
        let is_kept = |position: usize| Some(position) != exit;
        if self.trip.iter().enumerate().any(|(position, &it)| is_kept(position) && has_jumps(std::slice::from_ref(it)))
        {
            return None;
        }

        let unit = &mut *cx.unit;
        let count = unit.add_local("trips", Type::I64, span);
        let mut counted = match (&self.stmt.kind, &tested) {
            (StmtKind::While(repeat), Some((counter, op, limit))) => {
                let (index, first) = (unit.clone_as_local(*counter), unit.load(*counter));
                let header = Loop::counting(unit, index, limit.clone(), Block::new());
                Loop { label: repeat.label, first, excludes_limit: *op == BinaryOp::Less, ..header }
            }
            (StmtKind::While(repeat), None) => {
                let index = unit.add_local("trip", Type::I64, span);
                Loop { label: repeat.label, ..Loop::counting(unit, index, unit.load(count), Block::new()) }
            }
            _ => self.stmt.as_loop()?.header(),
        };
        let [index, first] = [unit.load(counted.index), counted.first.clone()].map(|it| it.convert(&Type::I64));
        let number = Expr::binary(BinaryOp::Subtract, index, first);

        for (position, &stmt) in self.trip.iter().enumerate() {
            if is_kept(position) && self.inductions.iter().all(|it| it.position != position) {
                counted.body.push(stmt.clone());
                let mut declarations = Block::new();
                for induction in &self.inductions {
                    let last = counted.body.len() - 1;
                    if variables_in(&counted.body[last..]).contains(&induction.variable) {
                        let copy = unit.clone_as_local(induction.variable);
                        let steps = i64::from(induction.position < position);
                        let value = match &tested {
                            Some((counter, ..)) if *counter == induction.variable => {
                                unit.load(counted.index).plus(steps)
                            }
                            _ => induction.after(unit, number.clone().plus(steps)),
                        };
                        rename(&mut counted.body[last..], induction.variable, copy);
                        declarations.push(StmtKind::Declare(copy, Some(value)).at(stmt.span));
                    }
                }
                let last = counted.body.len() - 1;
                counted.body.splice(last..last, declarations);
            }
        }

        let mut block = vec![StmtKind::Declare(count, Some(trips)).at(span), counted.at(span)];
        for induction in self.inductions.iter().filter(|it| live.is_none_or(|live| live.contains(&it.variable))) {
            let steps = unit.load(count).plus(i64::from(exit.is_some_and(|exit| induction.position < exit)));
            block.push(StmtKind::Assign(unit.place(induction.variable), induction.after(unit, steps)).at(span));
        }
        Some(block)
    }

    /// The parts of a `while`'s condition, if it is `counter < limit` or `counter <= limit`. The counter then stays the
    /// loop's index, in its own type. The `while` must be one whose trips are known.
    fn tested_counter(&self, cx: &Context) -> Option<(VarId, BinaryOp, Expr)> {
        let StmtKind::While(repeat) = &self.stmt.kind else { return None };
        let ExprKind::Binary(op @ (BinaryOp::Less | BinaryOp::LessEqual), left, limit) = &repeat.condition.kind else {
            return None;
        };
        let counter =
            left.as_variable().filter(|_| matches!(left.ty, Type::Int(4 | 8)) && self.is_invariant(cx, limit))?;
        Some((counter, *op, (**limit).clone()))
    }

    /// A counted loop whose index gives the number of the trip, if one of its inductions is part of an address.
    fn worthwhile_loop(&self, cx: &Context) -> Option<&Loop> {
        let counted = self.stmt.as_loop().filter(|it| it.step.as_int() == Some(1) && it.declares_index)?;
        let is_in_address = |&Induction { variable, .. }: &Induction| {
            cx.unit[variable].ty.is_pointer()
                || any_place(&counted.body, &|place| place.subscripts().iter().any(|it| it.mentions(variable)))
                || counted.body.iter().any(
                    |it| matches!(&it.kind, StmtKind::Declare(_, Some(value)) if value.as_variable() == Some(variable)),
                )
        };
        let is_fixed = counted.bounds().iter().all(|bound| self.is_invariant(cx, bound));
        (is_fixed && self.inductions.iter().any(is_in_address)).then_some(counted)
    }

    /// The trips, as `I64`, and the position of the statement that leaves the loop, unless its own condition does.
    fn trips_of_while(&self, cx: &Context, repeat: &While) -> Option<(Expr, Option<usize>)> {
        if repeat.condition != Expr::truth(true) {
            return Some((self.trips_from_test(cx, &repeat.condition, true)?, None));
        }
        // The front end has turned a condition with side effects into statements. These are its values on the first trip.
        let mut values: Vec<(Expr, Expr)> = Vec::new();
        for (position, stmt) in self.trip.iter().enumerate() {
            let value_of = |expr: &Expr| {
                let mut value = expr.clone();
                value.replace(&values);
                value
            };
            match &stmt.kind {
                StmtKind::If(ends, then, otherwise) if otherwise.is_empty() && then.len() == 1 => {
                    let breaks = then[0].kind == StmtKind::Break(repeat.label);
                    return Some((
                        self.trips_from_test(cx, &value_of(ends), false).filter(|_| breaks)?,
                        Some(position),
                    ));
                }
                StmtKind::Declare(local, Some(value)) if value.as_variable().is_some() => {
                    values.push((cx.unit.load(*local), value_of(value)));
                }
                StmtKind::Assign(target, value) if self.inductions.iter().any(|it| it.position == position) => {
                    values.push((target.clone().load(), value.clone()));
                }
                _ => return None,
            }
        }
        None
    }

    /// For how many trips a comparison of an induction with a fixed limit gives `outcome`.
    fn trips_from_test(&self, cx: &Context, test: &Expr, outcome: bool) -> Option<Expr> {
        use BinaryOp::*;
        let (op, left, right) = match &test.kind {
            ExprKind::Unary(UnaryOp::Not, operand) => return self.trips_from_test(cx, operand, !outcome),
            ExprKind::Binary(op, left, right) if op.is_comparison() => (*op, &**left, &**right),
            _ => return None,
        };
        let is_reversed = self.is_invariant(cx, left);
        let (moving, limit) = if is_reversed { (right, left) } else { (left, right) };
        let is_tested = |it: &&Induction| {
            let own = cx.unit.load(it.variable);
            *moving == own || moving.ty.is_integer() && Linear::difference(moving, &own).as_constant().is_some()
        };
        let induction = self.inductions.iter().find(is_tested).filter(|it| it.step.as_int() == Some(1))?;
        let ascends = induction.op == Add;

        // Whether the loop goes on while the induction is below, at and above the limit.
        let mut goes_on = [
            matches!(op, Less | LessEqual | NotEqual),
            matches!(op, LessEqual | Equal | GreaterEqual),
            matches!(op, Greater | GreaterEqual | NotEqual),
        ];
        // Put those in the order in which the induction reaches them. Swapped operands and a descent each reverse it.
        if is_reversed == ascends {
            goes_on.reverse();
        }
        let [before, at, after] = goes_on.map(|holds| holds == outcome);
        if !before || at && after || !self.is_invariant(cx, limit) {
            return None;
        }

        let [from, to] = if ascends { [moving, limit] } else { [limit, moving] }.map(Expr::clone);
        let distance = match from.ty {
            Type::Pointer(_) => {
                Expr { kind: ExprKind::Binary(Subtract, to.clone().into(), from.clone().into()), ty: Type::I64 }
            }
            Type::Unsigned(_) => Expr::binary(Subtract, to.clone(), from.clone()).convert(&Type::I64),
            _ => Expr::binary(Subtract, to.clone().convert(&Type::I64), from.clone().convert(&Type::I64)),
        };
        if after {
            // Only the limit itself ends the loop, and an unsigned induction may wrap round to it.
            return Some(distance);
        }
        Some(Expr::select(Expr::binary(LessEqual, from, to), distance.plus(i64::from(at)), Expr::int(0, Type::I64)))
    }
}
