//! Under `-ffast-math`, division and roots use the hardware's approximations, and constant powers become products and
//! roots. A division by a root needs no root at all:
//!
//! ```text
//! r = sqrt(r2)
//! f = m / (r * r * r)        f = m * rsqrt(r2) * rsqrt(r2) * rsqrt(r2)
//! ```

use crate::ir::*;
use crate::passes::Context;
use crate::source::Span;

const MAX_POWER: i64 = 16;

pub fn run(cx: &mut Context, body: &mut Block) {
    if !cx.options.relaxed_math {
        return;
    }
    let mut first = None;
    relax(cx, body, Vec::new(), &mut first);
    if let Some(span) = first {
        cx.optimised(span, "division and powers from here on use reciprocals, products and roots (relax-math)");
    }
}

/// A scalar, and what it holds the square root of.
type Root = (VarId, Expr);

fn relax(cx: &Context, block: &mut Block, mut roots: Vec<Root>, first: &mut Option<Span>) {
    for stmt in block {
        // A simple statement reads its operands before it writes.
        let is_simple = matches!(stmt.kind, StmtKind::Declare(..) | StmtKind::Assign(..));
        if !is_simple {
            forget_changed(cx, stmt, &mut roots);
        }
        let span = stmt.span;
        for expr in stmt.exprs_mut() {
            expr.rewrite(&mut |node| {
                if let Some(relaxed) = quotient(node, &roots).or_else(|| expanded_power(node)) {
                    *node = relaxed;
                    first.get_or_insert(span);
                }
            });
        }
        let root = root_set_by(cx.unit, stmt);
        for expr in stmt.exprs_mut() {
            expr.rewrite(&mut |node| {
                if let (ExprKind::Intrinsic(function @ Intrinsic::Sqrt, _), Type::Real(4)) = (&mut node.kind, &node.ty)
                {
                    *function = Intrinsic::RelaxedSqrt;
                    first.get_or_insert(span);
                }
            });
        }
        stmt.blocks_mut().into_iter().for_each(|inner| relax(cx, inner, roots.clone(), first));
        if is_simple {
            forget_changed(cx, stmt, &mut roots);
        }
        roots.extend(root);
    }
}

/// A call, or a store through a pointer, may change a scalar without naming it.
fn forget_changed(cx: &Context, stmt: &Stmt, roots: &mut Vec<Root>) {
    if roots.is_empty() {
        return;
    }
    let is_opaque = |inner: &Stmt| matches!(inner.kind, StmtKind::Label(_) | StmtKind::Call(_));
    let effects = cx.stmt_effects(stmt);
    if any_stmt(std::slice::from_ref(stmt), &is_opaque)
        || !effects.stored_through.is_empty()
        || effects.written().any(|it| has_other_names(cx.unit, it))
    {
        roots.clear();
    }
    roots.retain(|(scalar, square)| effects.written().all(|it| it != *scalar && !square.mentions(it)));
}

fn root_set_by(unit: &Unit, stmt: &Stmt) -> Option<Root> {
    let (StmtKind::Declare(_, Some(value)) | StmtKind::Assign(_, value)) = &stmt.kind else { return None };
    let (scalar, ExprKind::Intrinsic(Intrinsic::Sqrt, operands)) = (stmt.defined()?, &value.kind) else { return None };
    let is_unstable = |place: &Place| place.variable == scalar || has_other_names(unit, place.variable);
    let is_stable = !has_other_names(unit, scalar) && !value.any(&|node| node.place().is_some_and(is_unstable));
    is_stable.then(|| (scalar, operands[0].clone()))
}

/// Whether a variable may be, or hold, another name for some storage.
fn has_other_names(unit: &Unit, variable: VarId) -> bool {
    let Variable { ty, sharing, storage, .. } = &unit[variable];
    matches!(sharing, Sharing::Alias | Sharing::Component)
        || matches!(storage, Storage::Reference)
        || matches!(ty, Type::Pointer(_) | Type::Record(_) | Type::Descriptor(..))
        || matches!(ty, Type::View(_)) && !unit[variable].is_host()
        || unit.overlays_of(variable).next().is_some()
}

fn quotient(expr: &Expr, roots: &[Root]) -> Option<Expr> {
    let (ExprKind::Binary(BinaryOp::Divide, dividend, divisor), Type::Real(4 | 8)) = (&expr.kind, &expr.ty) else {
        return None;
    };
    let (dividend, ty) = ((**dividend).clone(), &expr.ty);
    let reciprocal = match &divisor.kind {
        ExprKind::Real(value) => Expr::real(value.recip(), ty.clone()),
        _ => match reciprocal_by_roots(divisor, roots) {
            Some(reciprocal) => reciprocal,
            None if !divisor.any(&|node| node.place().is_some()) => return None,
            None => {
                return Some(Expr::intrinsic(
                    Intrinsic::RelaxedDivide,
                    vec![dividend, (**divisor).clone()],
                    ty.clone(),
                ));
            }
        },
    };
    Some(if dividend.kind == ExprKind::Real(1.0) {
        reciprocal
    } else {
        Expr::binary(BinaryOp::Multiply, dividend, reciprocal)
    })
}

/// The reciprocal of a product whose factors are all powers of one square root, such as `r2 * sqrt(r2)` or `r**3`.
fn reciprocal_by_roots(divisor: &Expr, roots: &[Root]) -> Option<Expr> {
    let mut square = None;
    divisor.walk(&mut |node| square = square.or_else(|| square_of(node, roots)));
    let power = power_of_root(divisor, square?, roots).filter(|power| (1..=MAX_POWER).contains(power))?;
    let reciprocal = Expr::intrinsic(Intrinsic::Rsqrt, vec![square?.clone()], divisor.ty.clone());
    Some(match power {
        1 => reciprocal,
        _ => Expr::intrinsic(Intrinsic::Powi, vec![reciprocal, Expr::int(power, Type::I32)], divisor.ty.clone()),
    })
}

fn square_of<'a>(root: &'a Expr, roots: &'a [Root]) -> Option<&'a Expr> {
    match &root.kind {
        ExprKind::Intrinsic(Intrinsic::Sqrt, operands) => operands.first(),
        _ => roots.iter().find(|(scalar, _)| root.as_variable() == Some(*scalar)).map(|(_, square)| square),
    }
}

fn power_of_root(factor: &Expr, square: &Expr, roots: &[Root]) -> Option<i64> {
    let power_of = |operand: &Expr| power_of_root(operand, square, roots);
    match &factor.kind {
        _ if factor == square => Some(2),
        _ if square_of(factor, roots) == Some(square) => Some(1),
        ExprKind::Unary(UnaryOp::Parenthesised, operand) => power_of(operand),
        ExprKind::Binary(BinaryOp::Multiply, left, right) => power_of(left)?.checked_add(power_of(right)?),
        ExprKind::Intrinsic(Intrinsic::Powi, operands) => power_of(&operands[0])?.checked_mul(operands[1].as_int()?),
        _ => None,
    }
}

fn expanded_power(expr: &Expr) -> Option<Expr> {
    let (ExprKind::Intrinsic(Intrinsic::Pow, operands), Type::Real(4 | 8)) = (&expr.kind, &expr.ty) else {
        return None;
    };
    let [base, Expr { kind: ExprKind::Real(exponent), .. }] = &operands[..] else { return None };
    let apply = |function: Intrinsic, operands: Vec<Expr>| Expr::intrinsic(function, operands, expr.ty.clone());
    let (base, exponent) = match exponent.fract() {
        0.0 => (base.clone(), *exponent),
        0.5 => (apply(Intrinsic::Sqrt, vec![base.clone()]), 2.0 * exponent),
        -0.5 => (apply(Intrinsic::Rsqrt, vec![base.clone()]), -2.0 * exponent),
        _ => return None,
    };
    (exponent.abs() <= MAX_POWER as f64)
        .then(|| apply(Intrinsic::Powi, vec![base, Expr::int(exponent as i64, Type::I32)]))
}
