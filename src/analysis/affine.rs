//! Linear forms of integer expressions, and the stride of a subscript with respect to a loop index.
//!
//! `2 * (i + 1) + n * j` is the constant 2, plus 2 times the term `i`, plus 1 times the term `n * j`. Its [`Slope`] is
//! `Constant(2)` in `i` and `Invariant` in `j`.
//!
//! Overflow in arithmetic is ignored, and terms are compared as they are written. The
//! [`dependence`](super::dependence) analysis, which must multiply terms out, has its own polynomials.

use crate::ir::{BinaryOp, Expr, ExprKind, Type, UnaryOp, VarId};

/// How an expression changes when an index grows by one and every other variable stays as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slope {
    Zero,
    /// Never 0.
    Constant(i64),
    /// A loop-invariant amount that is known only at run time, as in `i * n`.
    Invariant,
    Unknown,
}

pub fn slope(expr: &Expr, index: VarId) -> Slope {
    let mut total = Slope::Zero;
    for (term, coefficient) in Linear::of_subscript(expr).terms {
        total = match (total, term_slope(term, index)) {
            (_, Slope::Zero) => total,
            (_, Slope::Unknown) => return Slope::Unknown,
            (Slope::Zero, Slope::Constant(_)) => Slope::Constant(coefficient),
            _ => Slope::Invariant,
        };
    }
    total
}

fn term_slope(term: &Expr, index: VarId) -> Slope {
    match &term.kind {
        _ if term.as_variable() == Some(index) => Slope::Constant(1),
        _ if !term.mentions(index) => Slope::Zero,
        ExprKind::Binary(BinaryOp::Multiply, left, right) if term.ty.is_integer() => {
            match (slope(left, index), slope(right, index)) {
                (Slope::Zero, Slope::Zero) => Slope::Zero,
                (Slope::Zero, Slope::Constant(_) | Slope::Invariant) => Slope::Invariant,
                (Slope::Constant(_) | Slope::Invariant, Slope::Zero) => Slope::Invariant,
                _ => Slope::Unknown,
            }
        }
        ExprKind::Select(test, then, otherwise)
            if !test.mentions(index) && slope(then, index) == slope(otherwise, index) =>
        {
            slope(then, index)
        }
        _ => Slope::Unknown,
    }
}

/// `constant` plus the sum of each term times its coefficient. A conversion that can change a value is a term.
#[derive(Clone, Debug, Default)]
pub struct Linear<'a> {
    pub constant: i64,
    /// Distinct expressions that are not themselves sums or multiples. No coefficient is 0.
    pub terms: Vec<(&'a Expr, i64)>,
    /// Whether every conversion between integer types is taken to keep its operand's value.
    assumes_fit: bool,
}

impl<'a> Linear<'a> {
    pub fn of(expr: &'a Expr) -> Linear<'a> {
        let mut sum = Linear::default();
        sum.add(expr, 1);
        sum
    }

    /// Looks through every integer conversion, as in `a[(int)k]`. A caller that relies on the result must rule out
    /// subscripts that wrap on purpose.
    pub fn of_subscript(expr: &'a Expr) -> Linear<'a> {
        let mut sum = Linear { assumes_fit: true, ..Linear::default() };
        sum.add(expr, 1);
        sum
    }

    pub fn difference(left: &'a Expr, right: &'a Expr) -> Linear<'a> {
        let mut sum = Linear::of(left);
        sum.add(right, -1);
        sum
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The coefficient of the term that is just this variable, or 0.
    pub fn coefficient(&self, variable: VarId) -> i64 {
        self.terms.iter().find(|(term, _)| term.as_variable() == Some(variable)).map_or(0, |&(_, factor)| factor)
    }

    /// Adds `factor` times `expr`.
    pub fn add(&mut self, expr: &'a Expr, factor: i64) {
        match &expr.kind {
            _ if !expr.ty.is_integer() => self.add_term(expr, factor),
            ExprKind::Int(value) => self.constant = self.constant.wrapping_add(value.wrapping_mul(factor)),
            ExprKind::Convert(operand) if operand.ty.is_integer() && (self.assumes_fit || fits(operand, &expr.ty)) => {
                self.add(operand, factor)
            }
            ExprKind::Unary(UnaryOp::Parenthesised, operand) => self.add(operand, factor),
            ExprKind::Unary(UnaryOp::Negate, operand) => self.add(operand, factor.wrapping_neg()),
            ExprKind::Binary(op, left, right) if left.ty.is_integer() => match (op, left.as_int(), right.as_int()) {
                (BinaryOp::Add | BinaryOp::Subtract, ..) => {
                    self.add(left, factor);
                    self.add(right, if *op == BinaryOp::Add { factor } else { factor.wrapping_neg() });
                }
                (BinaryOp::Multiply, Some(scale), _) => self.add(right, factor.wrapping_mul(scale)),
                (BinaryOp::Multiply, _, Some(scale)) => self.add(left, factor.wrapping_mul(scale)),
                (BinaryOp::ShiftLeft, _, Some(count @ 0..63)) => self.add(left, factor.wrapping_mul(1 << count)),
                _ => self.add_term(expr, factor),
            },
            _ => self.add_term(expr, factor),
        }
    }

    fn add_term(&mut self, term: &'a Expr, factor: i64) {
        match self.terms.iter_mut().find(|(known, _)| *known == term) {
            Some((_, coefficient)) => *coefficient = coefficient.wrapping_add(factor),
            None => self.terms.push((term, factor)),
        }
        self.terms.retain(|&(_, coefficient)| coefficient != 0);
    }
}

/// Whether converting an integer to a type keeps its value, modulo 2^64.
fn fits(value: &Expr, ty: &Type) -> bool {
    match (&value.ty, ty) {
        // Arithmetic that has wrapped differs from the same arithmetic in a wider type.
        (Type::Unsigned(4), _) if matches!(value.kind, ExprKind::Binary(..) | ExprKind::Unary(..)) => false,
        (_, Type::Int(8) | Type::Unsigned(8)) => true,
        // Fortran's `size` and `ubound` are undefined if the result does not fit.
        (Type::Int(8), Type::Int(4)) => value.any(&|node| matches!(node.kind, ExprKind::Shape(..))),
        (Type::Int(from) | Type::Unsigned(from), Type::Int(to)) | (Type::Unsigned(from), Type::Unsigned(to)) => {
            from < to
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{BinaryOp::*, Unit};

    #[test]
    fn slopes() {
        let mut unit = Unit::default();
        let [index, other] = ["i", "n"].map(|name| unit.add_local(name, Type::I32, Default::default()));
        let (i, n) = (|| unit.load(index), || unit.load(other));
        let times = |value: Expr, factor| Expr::binary(Multiply, value, Expr::int(factor, Type::I32));
        let cases = [
            (n().plus(1), Slope::Zero),
            (Expr::binary(Subtract, i().plus(2), i()), Slope::Zero),
            (Expr::binary(Subtract, n(), times(i().plus(1), 3)).convert(&Type::I64), Slope::Constant(-3)),
            (Expr::binary(Add, Expr::binary(Multiply, i().plus(1), n()), i()), Slope::Invariant),
            (Expr::binary(Multiply, i(), i()), Slope::Unknown),
            (Expr::binary(Divide, i(), n()), Slope::Unknown),
            (i().convert(&Type::F32).convert(&Type::I32), Slope::Unknown),
        ];
        for (expr, expected) in cases {
            assert_eq!(slope(&expr, index), expected, "{expr:?}");
        }
    }
}
