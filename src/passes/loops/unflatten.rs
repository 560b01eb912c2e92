//! Turns a loop that recovers its coordinates by division back into a nest:
//!
//! ```text
//! for (p = 0; p < total; p++)            for (p_row = 0; p_row < total / n; p_row++)
//!   j = p / n;  i = p % n;                 for (p_column = 0; p_column < n; p_column++)
//!                                            p = p_row * n + p_column;  j = p_row;  i = p_column;
//! ```
//!
//! A GPU has no instruction for integer division, and the passes that follow can see the strides of a nest.

use crate::analysis::affine::Linear;
use crate::analysis::symbolic::Polynomial;
use crate::ir::*;
use crate::passes::Context;
use crate::passes::canonicalise::propagate;
use crate::passes::gpu::versions::assume;
use crate::passes::lower::outline::is_evaluable;

pub fn run(cx: &mut Context, region: &Compute, kernel: &mut Kernel) {
    let original = &kernel.principal().body;
    let Some(top) = original.last().and_then(Stmt::as_loop).filter(|top| is_plain(top)) else { return };
    if top.collapse_depth() > 0 || !any_expr(&top.body, &|node| divides(node, BinaryOp::Divide, top).is_some()) {
        return;
    }

    let effects = cx.effects(original);
    let (mut body, mut conditions, mut depth) = (original.clone(), Vec::new(), 0);
    if divisor_of(top).is_none() {
        propagate::expand(cx, &mut body);
        rewrite_exprs(&mut body, &mut recognise_remainder);
    }
    while let Some(top) = body.last_mut().and_then(Stmt::as_loop_mut).filter(|top| depth <= top.collapse_depth()) {
        let is_known = |it: VarId| cx.unit[it].is_host() && !effects.writes(it) && !region.resident.contains(&it);
        let can_test = |value: &Expr| is_evaluable(cx.unit, value, &is_known);
        let member = top.nested_mut(depth);
        let Some(divisor) = divisor_of(member).filter(|it| can_test(it) && !it.may_trap() && can_test(&member.limit))
        else {
            depth += 1;
            continue;
        };

        let length = divisor.clone().convert(&Type::I64);
        let leftover = Expr::binary(BinaryOp::Remainder, member.trips(), length.clone());
        let fits = Expr::binary(BinaryOp::LessEqual, length.clone(), member.trips());
        conditions.extend([length.by_constant(BinaryOp::Greater, 0), fits, leftover.by_constant(BinaryOp::Equal, 0)]);
        conditions.extend(products_fit(member, &can_test));
        split(cx.unit, member, &divisor);
        top.request_mut(kernel.span).collapse_depth += 1;
        propagate::tidy(cx, &mut body);
    }

    if let Some(condition) = Expr::all(conditions) {
        cx.optimised(kernel.span, "the flat loop runs as a nest, if its rows are whole (unflatten)");
        assume(kernel, body, vec![condition], Vec::new());
    }
}

/// Turns `p - p / n * n`, with any constant added, into a remainder.
fn recognise_remainder(node: &mut Expr) {
    if !matches!(
        (&node.kind, &node.ty),
        (ExprKind::Binary(BinaryOp::Subtract, ..), Type::Int(4 | 8) | Type::Unsigned(8))
    ) {
        return;
    }
    let value = Polynomial::of(node);
    let as_remainder = |quotient: &Expr| {
        let ExprKind::Binary(BinaryOp::Divide, dividend, divisor) = &quotient.kind else { return None };
        let whole_rows = Polynomial::of(quotient).times(&Polynomial::of(divisor));
        let offset = value.plus(&whole_rows).minus(&Polynomial::of(dividend)).as_constant()?;
        let remainder = Expr::binary(BinaryOp::Remainder, (**dividend).clone(), (**divisor).clone());
        Some(remainder.convert(&node.ty).plus(offset))
    };
    if let Some(remainder) = value.factors().find_map(as_remainder) {
        *node = remainder;
    }
}

/// Whether any thread may take any iteration.
fn is_plain(counted: &Loop) -> bool {
    let is_free = |request: &LoopRequest| request.gang_chunk.is_none() && request.tile.is_empty();
    counted.is_parallel()
        && !counted.is_conditionally_parallel()
        && counted.declares_index
        && counted.request.as_deref().is_some_and(is_free)
        && !any_stmt(&counted.body, &|stmt| stmt.as_loop().is_some_and(|it| it.is_parallel() && it.has_directive()))
}

/// The divisor, if an expression applies `op` to the loop's trip number, counted from 0.
fn divides<'a>(expr: &'a Expr, op: BinaryOp, counted: &Loop) -> Option<&'a Expr> {
    let ExprKind::Binary(own, dividend, divisor) = &expr.kind else { return None };
    let first = counted.first.as_int().filter(|_| *own == op && counted.step.as_int() == Some(1))?;
    let terms = Linear::of(dividend);
    let is_trip = terms.coefficient(counted.index) == 1 && terms.terms.len() == 1 && terms.constant == -first;
    is_trip.then_some(divisor)
}

/// The row length `n`, if it is not a constant and the body computes both `p % n` and `p / n` of the trip number `p`.
fn divisor_of(counted: &Loop) -> Option<Expr> {
    let mut remainders = Vec::new();
    walk_exprs(&counted.body, &mut |node| remainders.extend(divides(node, BinaryOp::Remainder, counted)));
    let has_quotient =
        |length: &&Expr| any_expr(&counted.body, &|it| divides(it, BinaryOp::Divide, counted) == Some(length));
    remainders.into_iter().filter(|length| length.as_int().is_none()).find(has_quotient).cloned()
}

/// The conditions under which no unsigned product that divides the trip number wraps, so that [`split`] may factor it.
fn products_fit(counted: &Loop, can_test: &dyn Fn(&Expr) -> bool) -> Vec<Expr> {
    let mut conditions = Vec::new();
    walk_exprs(&counted.body, &mut |node| {
        if let Some(Expr { kind: ExprKind::Binary(BinaryOp::Multiply, a, b), ty: Type::Unsigned(size) }) =
            divides(node, BinaryOp::Divide, counted)
        {
            let is_small = |factor: &Expr| {
                let is_testable = can_test(factor) && !factor.may_trap();
                if is_testable {
                    factor.clone().by_constant(BinaryOp::Less, 1 << (4 * size))
                } else {
                    Expr::truth(false)
                }
            };
            conditions.extend([is_small(a), is_small(b)]);
        }
    });
    conditions
}

/// Replaces a loop by one over rows of `length` trips, around one over their columns.
fn split(unit: &mut Unit, counted: &mut Loop, length: &Expr) {
    let ty = if counted.first.ty == Type::I32 { Type::I32 } else { Type::I64 };
    let (name, span, header) = (unit[counted.index].name.clone(), counted.request_span(), counted.header());
    let [row, column] = ["row", "column"].map(|part| unit.add_local(format!("{name}_{part}"), ty.clone(), span));

    let mut body = std::mem::take(&mut counted.body);
    rewrite_exprs(&mut body, &mut |node| {
        let quotient_by = divides(node, BinaryOp::Divide, &header);
        let row = unit.load(row).convert(&node.ty);
        if divides(node, BinaryOp::Remainder, &header) == Some(length) {
            *node = unit.load(column).convert(&node.ty);
        } else if quotient_by == Some(length) {
            *node = row;
        } else if let Some(ExprKind::Binary(BinaryOp::Multiply, a, b)) = quotient_by.map(|it| &it.kind)
            && let Some(rest) =
                [(a, b), (b, a)].iter().find(|(own, _)| ***own == *length).map(|(_, rest)| (***rest).clone())
        {
            *node = Expr::binary(BinaryOp::Divide, row, rest);
        }
    });

    // The flat index is set in the innermost loop, since the collapsed ones hold nothing but each other.
    let length = length.clone().convert(&ty);
    let trip = Expr::binary(
        BinaryOp::Add,
        Expr::binary(BinaryOp::Multiply, unit.load(row), length.clone()),
        unit.load(column),
    );
    let flat = trip.plus(header.first.as_int().expect("the loop starts at a constant")).convert(&unit[header.index].ty);
    let request =
        Some(Box::new(LoopRequest { span, independence: Independence::Independent, ..LoopRequest::default() }));
    let mut inner = Loop { label: header.label, request, ..Loop::counting(unit, column, length.clone(), body) };
    let mut innermost = &mut inner;
    while matches!(&innermost.body[..], [only] if only.as_loop().is_some_and(|it| it.is_parallel() && it.has_directive()))
    {
        innermost = innermost.nested_mut(1);
    }
    innermost.body.insert(0, StmtKind::Declare(header.index, Some(flat)).at(span));

    let rows = Expr::binary(BinaryOp::Divide, header.trips().convert(&ty), length);
    *counted = Loop { request: header.request, ..Loop::counting(unit, row, rows, vec![inner.at(span)]) };
}
