//! Symbolic interval arithmetic: the least or greatest value of an integer expression, as a loop index or the unknowns
//! in it vary.
//!
//! If the expression is monotonic in the index, the bound is its value at one end of the index's range, and is exact.
//! Otherwise it is built from the bounds of the operands, and may be loose: `x & 7` lies in 0..7 whatever `x` is.

use crate::analysis::affine::Linear;
use crate::ir::BinaryOp::*;
use crate::ir::*;

/// A placeholder for a value that the launcher cannot compute. It borrows `Old`, which has no other use here.
pub fn unknown(ty: &Type) -> Expr {
    Expr { kind: ExprKind::Old, ty: ty.clone() }
}

pub fn has_unknown(expr: &Expr) -> bool {
    expr.any(&|node| matches!(node.kind, ExprKind::Old | ExprKind::IsLeader(_)))
}

pub fn wide(expr: &Expr) -> Expr {
    expr.clone().convert(&Type::I64)
}

pub fn int(value: i64) -> Expr {
    Expr::int(value, Type::I64)
}

/// The greater or the lesser of two `I64` values.
pub fn extreme(greatest: bool, a: Expr, b: Expr) -> Expr {
    match Linear::difference(&a, &b).as_constant().filter(|_| !has_unknown(&a)) {
        Some(difference) if (difference > 0) == greatest => a,
        Some(_) => b,
        None => Expr::intrinsic(if greatest { Intrinsic::Max } else { Intrinsic::Min }, vec![a, b], Type::I64),
    }
}

/// For an ordering of two `I64` values, a value that is not negative exactly when the ordering holds.
pub fn margin(op: BinaryOp, left: &Expr, right: &Expr) -> Option<Expr> {
    let excess = |a: &Expr, b: &Expr| apply(Subtract, a.clone(), b.clone());
    match op {
        Less => Some(excess(right, left).plus(-1)),
        LessEqual => Some(excess(right, left)),
        Greater => Some(excess(left, right).plus(-1)),
        GreaterEqual => Some(excess(left, right)),
        _ => None,
    }
}

/// Writes a `?:` that clamps, such as `i > 0 ? i - 1 : 0`, as a maximum or a minimum, whose bounds are exact.
pub fn as_extreme(choice: &Expr) -> Option<Expr> {
    let ExprKind::Select(condition, then, otherwise) = &choice.kind else { return None };
    let ExprKind::Binary(op, left, right) = &condition.kind else { return None };
    if has_unknown(choice) || ![&left.ty, &choice.ty].iter().all(|ty| matches!(ty, Type::Int(_))) {
        return None;
    }
    let margin = margin(*op, &wide(left), &wide(right))?;
    let excess = |a: &Expr, b: &Expr| apply(Subtract, wide(a), wide(b));
    let follows = |gap: Expr| matches!(Linear::difference(&gap, &margin).as_constant(), Some(0 | 1));
    let is_maximum = follows(excess(then, otherwise));
    (is_maximum || follows(excess(otherwise, then)))
        .then(|| extreme(is_maximum, wide(then), wide(otherwise)).convert(&choice.ty))
}

/// Applies an operator, and folds a product with zero.
pub fn apply(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    if op == Multiply && (left.as_int() == Some(0) || right.as_int() == Some(0)) {
        return Expr::int(0, left.ty);
    }
    Expr::binary(op, left, right)
}

/// Substitutes a value for a variable, and folds the constants.
pub fn at(expr: &Expr, variable: VarId, value: &Expr) -> Expr {
    let mut expr = expr.clone();
    expr.rewrite(&mut |node| {
        let is_variable = node.as_variable() == Some(variable);
        let ty = node.ty.clone();
        *node = match std::mem::replace(&mut node.kind, ExprKind::Old) {
            _ if is_variable => narrowed(value, &ty),
            ExprKind::Binary(op, left, right) if ty.is_integer() && left.ty.is_integer() => apply(op, *left, *right),
            ExprKind::Convert(operand) => operand.convert(&ty),
            kind => Expr { kind, ty },
        };
    });
    expr
}

/// Converts a value that is known to fit, undoing a widening if it can.
fn narrowed(value: &Expr, ty: &Type) -> Expr {
    match &value.kind {
        _ if value.ty == *ty => value.clone(),
        ExprKind::Convert(inner) if inner.ty == *ty => (**inner).clone(),
        ExprKind::Binary(op @ (Add | Subtract), left, right) if right.as_int().is_some() && *ty == Type::I32 => {
            Expr::binary(*op, narrowed(left, ty), narrowed(right, ty))
        }
        _ => value.clone().convert(ty),
    }
}

/// The quantity that a bound is taken over.
pub enum Varying<'a> {
    Unknowns,
    /// A loop index, with its least and greatest value. It takes every value between them if `is_dense`.
    Index {
        index: VarId,
        values: &'a [Expr; 2],
        is_dense: bool,
    },
}

/// A limit on an expression, as `I64`.
pub struct Bound {
    pub value: Expr,
    /// The expression does reach this value.
    pub is_exact: bool,
}

impl Bound {
    fn exact(value: Expr) -> Option<Bound> {
        Some(Bound { value, is_exact: true })
    }

    fn loose(value: Expr) -> Option<Bound> {
        Some(Bound { value, is_exact: false })
    }

    fn map(self, change: impl FnOnce(Expr) -> Expr) -> Bound {
        Bound { value: change(self.value), ..self }
    }
}

/// How an expression changes as the index grows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Trend {
    Constant,
    Rising,
    Falling,
    /// Linearly, with a slope whose sign is known only at run time.
    Linear,
    /// Monotonically, in an unknown direction.
    Monotonic,
}

impl Trend {
    fn reversed(self) -> Trend {
        match self {
            Trend::Rising => Trend::Falling,
            Trend::Falling => Trend::Rising,
            other => other,
        }
    }

    /// The trend after applying a monotonic function. That is falling if `sign` is negative, and of unknown direction
    /// if `sign` is `None`.
    fn through(self, sign: Option<i64>) -> Trend {
        match (self, sign) {
            (Trend::Constant, _) => self,
            (Trend::Linear, _) | (_, None) => Trend::Monotonic,
            (_, Some(..0)) => self.reversed(),
            _ => self,
        }
    }
}

/// Whether the operation is likely to wrap around on purpose, as in a hash.
fn may_wrap(expr: &Expr) -> bool {
    match (&expr.kind, &expr.ty) {
        (ExprKind::Convert(operand), Type::Int(size) | Type::Unsigned(size)) => {
            !operand.ty.is_integer() || *size < 4 && operand.ty != expr.ty
        }
        (ExprKind::Binary(Multiply, left, right), Type::Unsigned(_)) => {
            [left, right].iter().any(|factor| factor.as_int().is_some_and(|factor| !(0..1 << 24).contains(&factor)))
        }
        (ExprKind::Binary(..), Type::Int(..4) | Type::Unsigned(..4)) => true,
        _ => !expr.ty.is_integer(),
    }
}

fn is_linear(expr: &Expr, index: VarId) -> bool {
    match &expr.kind {
        _ if !expr.mentions(index) || expr.as_variable() == Some(index) => true,
        _ if may_wrap(expr) => false,
        ExprKind::Convert(operand) | ExprKind::Unary(UnaryOp::Negate, operand) => is_linear(operand, index),
        ExprKind::Binary(Add | Subtract, left, right) => is_linear(left, index) && is_linear(right, index),
        ExprKind::Binary(Multiply | ShiftLeft, left, right) if !right.mentions(index) => is_linear(left, index),
        ExprKind::Binary(Multiply, left, right) => !left.mentions(index) && is_linear(right, index),
        _ => false,
    }
}

/// The constant by which the expression grows with the index, if there is one.
pub fn constant_slope(expr: &Expr, index: VarId) -> Option<i64> {
    let linear = Linear::of_subscript(expr);
    let is_plain = linear.terms.iter().all(|(term, _)| term.as_variable() == Some(index) || !term.mentions(index));
    (is_plain && is_linear(expr, index)).then(|| linear.coefficient(index))
}

/// Returns `None` if the expression is not known to be monotonic.
fn trend(expr: &Expr, index: VarId) -> Option<Trend> {
    let together = |a: Trend, b: Trend| match (a, b) {
        (Trend::Constant, other) | (other, Trend::Constant) => Some(other.through(Some(1))),
        (Trend::Rising, Trend::Rising) | (Trend::Falling, Trend::Falling) => Some(a),
        _ => None,
    };

    if is_linear(expr, index) {
        return Some(match constant_slope(expr, index) {
            _ if !expr.mentions(index) => Trend::Constant,
            Some(0..) => Trend::Rising,
            Some(_) => Trend::Falling,
            None => Trend::Linear,
        });
    }

    match &expr.kind {
        _ if may_wrap(expr) => None,
        ExprKind::Convert(operand) => trend(operand, index),
        ExprKind::Unary(UnaryOp::Negate | UnaryOp::BitNot, operand) => trend(operand, index).map(Trend::reversed),
        ExprKind::Binary(Add, left, right) => together(trend(left, index)?, trend(right, index)?),
        ExprKind::Binary(Subtract, left, right) => together(trend(left, index)?, trend(right, index)?.reversed()),
        ExprKind::Binary(Multiply, left, right) if !left.mentions(index) => {
            Some(trend(right, index)?.through(left.as_int()))
        }
        ExprKind::Binary(Multiply | Divide, left, right) if !right.mentions(index) => {
            Some(trend(left, index)?.through(right.as_int()))
        }
        ExprKind::Binary(ShiftLeft | ShiftRight, left, right) if !right.mentions(index) => {
            Some(trend(left, index)?.through(Some(1)))
        }
        ExprKind::Intrinsic(Intrinsic::Min | Intrinsic::Max, both) => {
            together(trend(&both[0], index)?, trend(&both[1], index)?)
        }
        _ => None,
    }
}

impl Varying<'_> {
    pub fn is_in(&self, expr: &Expr) -> bool {
        match self {
            Varying::Unknowns => has_unknown(expr),
            Varying::Index { index, .. } => expr.mentions(*index),
        }
    }

    /// The greatest or least value of an integer expression, in terms of what does not vary.
    pub fn bound(&self, expr: &Expr, greatest: bool) -> Option<Bound> {
        if !self.is_in(expr) {
            return Bound::exact(wide(expr));
        }
        if let Varying::Index { index, values, .. } = self
            && let Some(trend) = trend(expr, *index)
        {
            let end = |last: bool| wide(&at(expr, *index, &values[usize::from(last)]));
            return Bound::exact(match trend {
                Trend::Constant | Trend::Rising => end(greatest),
                Trend::Falling => end(!greatest),
                Trend::Linear | Trend::Monotonic => extreme(greatest, end(false), end(true)),
            });
        }
        let by_structure = if may_wrap(expr) { None } else { self.bound_by_operands(expr, greatest) };
        by_structure.or_else(|| match expr.ty {
            Type::Bool(_) => Bound::loose(int(i64::from(greatest))),
            Type::Unsigned(size @ 1..4) => Bound::loose(int(if greatest { (1 << (8 * size)) - 1 } else { 0 })),
            _ => None,
        })
    }

    fn bound_by_operands(&self, expr: &Expr, greatest: bool) -> Option<Bound> {
        match &expr.kind {
            ExprKind::Convert(operand) => self.bound(operand, greatest),
            ExprKind::Unary(UnaryOp::Negate, operand) => {
                Some(self.bound(operand, !greatest)?.map(|value| Expr::unary(UnaryOp::Negate, value)))
            }
            ExprKind::Binary(op @ (Add | Subtract), left, right) => {
                let (a, b) = (self.bound(left, greatest)?, self.bound(right, greatest == (*op == Add))?);
                let is_exact = a.is_exact && b.is_exact && !(self.is_in(left) && self.is_in(right));
                Some(Bound { value: apply(*op, a.value, b.value), is_exact })
            }
            ExprKind::Binary(Multiply, left, right) if !self.is_in(left) => {
                self.scaled(right, Multiply, left, greatest)
            }
            ExprKind::Binary(op @ (Multiply | Divide | ShiftLeft | ShiftRight), left, right) if !self.is_in(right) => {
                self.scaled(left, *op, right, greatest)
            }
            ExprKind::Binary(Multiply, left, right) => self.product(left, right, greatest),
            ExprKind::Binary(Remainder, left, right) if !self.is_in(right) => {
                self.remainder(left, right, matches!(expr.ty, Type::Unsigned(_)), greatest)
            }
            ExprKind::Intrinsic(Intrinsic::Modulo, both) if !self.is_in(&both[1]) => {
                self.remainder(&both[0], &both[1], true, greatest)
            }
            ExprKind::Binary(BitAnd, left, right) => {
                let mask = right.as_int().or(left.as_int()).filter(|&mask| mask >= 0)?;
                Bound::loose(int(if greatest { mask } else { 0 }))
            }
            ExprKind::Intrinsic(function @ (Intrinsic::Min | Intrinsic::Max), both) => {
                self.min_or_max(&both[0], &both[1], *function == Intrinsic::Max, greatest)
            }
            ExprKind::Intrinsic(Intrinsic::Abs, _) if !greatest => Bound::loose(int(0)),
            ExprKind::Intrinsic(Intrinsic::Abs, one) => {
                self.min_or_max(&one[0], &Expr::unary(UnaryOp::Negate, one[0].clone()), true, true)
            }
            ExprKind::Select(condition, then, otherwise) => {
                let (a, b) = (self.bound(then, greatest)?, self.bound(otherwise, greatest)?);
                if self.is_in(condition) {
                    return Bound::loose(extreme(greatest, a.value, b.value));
                }
                let is_exact = a.is_exact && b.is_exact;
                Some(Bound { value: Expr::select((**condition).clone(), a.value, b.value), is_exact })
            }
            _ => None,
        }
    }

    /// A bound on `operand op factor`, where only the operand varies.
    fn scaled(&self, operand: &Expr, op: BinaryOp, factor: &Expr, greatest: bool) -> Option<Bound> {
        let end = |greatest: bool| Some(self.bound(operand, greatest)?.map(|value| apply(op, value, wide(factor))));
        match factor.as_int() {
            _ if matches!(op, ShiftLeft | ShiftRight) => end(greatest),
            Some(factor) => end(greatest == (factor >= 0)),
            None => {
                let (a, b) = (end(false)?, end(true)?);
                Some(Bound { is_exact: a.is_exact && b.is_exact, value: extreme(greatest, a.value, b.value) })
            }
        }
    }

    fn product(&self, left: &Expr, right: &Expr, greatest: bool) -> Option<Bound> {
        let mut corners = Vec::new();
        for (a, b) in [(false, false), (false, true), (true, false), (true, true)] {
            corners.push(apply(Multiply, self.bound(left, a)?.value, self.bound(right, b)?.value));
        }
        Bound::loose(corners.into_iter().reduce(|a, b| extreme(greatest, a, b))?)
    }

    /// A bound on the maximum or the minimum of two values.
    fn min_or_max(&self, a: &Expr, b: &Expr, is_maximum: bool, greatest: bool) -> Option<Bound> {
        let is_one_sided = !self.is_in(a) || !self.is_in(b);
        match (self.bound(a, greatest), self.bound(b, greatest)) {
            (Some(a), Some(b)) => Some(Bound {
                is_exact: a.is_exact && b.is_exact && (is_maximum == greatest || is_one_sided),
                value: extreme(is_maximum, a.value, b.value),
            }),
            (Some(limit), None) | (None, Some(limit)) if is_maximum != greatest => Bound::loose(limit.value),
            _ => None,
        }
    }

    /// A bound on a remainder. With `is_floored` it has the sign of the divisor, and otherwise that of the dividend.
    fn remainder(&self, dividend: &Expr, divisor: &Expr, is_floored: bool, greatest: bool) -> Option<Bound> {
        let size = match divisor.as_int() {
            Some(divisor) if divisor > 0 => int(divisor),
            _ => Expr::intrinsic(Intrinsic::Abs, vec![wide(divisor)], Type::I64),
        };
        let (most, least) = (size.clone().plus(-1), apply(Subtract, int(1), size.clone()));
        let low = self.bound(dividend, false).map(|bound| bound.value);
        let is_positive =
            divisor.as_int().is_some_and(|divisor| divisor > 0) || matches!(divisor.ty, Type::Unsigned(_));
        let otherwise = match &low {
            _ if greatest => most.clone(),
            _ if is_floored && is_positive => int(0),
            _ if is_floored => Expr::select(Expr::binary(Greater, wide(divisor), int(0)), int(0), least),
            Some(low) => extreme(true, extreme(false, low.clone(), int(0)), least),
            None => least,
        };

        // If the dividend takes consecutive values and does not pass a multiple of the divisor, the bounds are the
        // remainders of its ends. If it does pass one, the general bounds are reached.
        let is_consecutive = matches!(self, Varying::Index { index, is_dense: true, .. }
            if matches!(constant_slope(dividend, *index), Some(1 | -1)));
        let (Some(low), Some(high), true) = (low, self.bound(dividend, true), is_consecutive) else {
            return Bound::loose(otherwise);
        };
        let quotient = |value: &Expr| apply(Divide, value.clone(), size.clone());
        let stays = Expr::binary(Equal, quotient(&low), quotient(&high.value));
        let mut stays = Expr::binary(And, Expr::binary(GreaterEqual, low.clone(), int(0)), stays);
        if is_floored && !is_positive {
            stays = Expr::binary(And, Expr::binary(Greater, wide(divisor), int(0)), stays);
        }
        Bound::exact(Expr::select(stays, apply(Remainder, if greatest { high.value } else { low }, size), otherwise))
    }
}
