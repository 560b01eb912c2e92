//! Integer expressions as polynomials, for passes that must rearrange subscripts or bound them.
//!
//! Unlike a [`Linear`](super::affine::Linear) form, a polynomial multiplies out: `b * n - (b - 1) * n` is `n`. Its
//! factors are expressions, compared as they are written, so it can be turned back into IR. Signed arithmetic is taken
//! not to overflow, and whatever may wrap or truncate stays a factor.

use crate::ir::*;

/// Keeps a product of sums from growing without bound.
const MAX_TERMS: usize = 64;

/// A sum of terms, each a nonzero coefficient times some factors. No two terms have the same factors.
#[derive(Clone, Debug, Default)]
pub struct Polynomial {
    pub terms: Vec<Term>,
}

#[derive(Clone, Debug)]
pub struct Term {
    pub coefficient: i64,
    pub factors: Vec<Expr>,
}

impl Term {
    /// This term over another, if that leaves no fraction.
    pub fn divided_by(&self, divisor: &Term) -> Option<Term> {
        let mut factors = self.factors.clone();
        for factor in &divisor.factors {
            factors.remove(factors.iter().position(|own| own == factor)?);
        }
        let is_exact = self.coefficient.checked_rem(divisor.coefficient) == Some(0);
        is_exact.then(|| Term { coefficient: self.coefficient / divisor.coefficient, factors })
    }

    fn has_same_factors(&self, other: &Term) -> bool {
        let count = |term: &Term, factor: &Expr| term.factors.iter().filter(|own| *own == factor).count();
        self.factors.len() == other.factors.len() && self.factors.iter().all(|it| count(self, it) == count(other, it))
    }
}

impl From<Term> for Polynomial {
    fn from(term: Term) -> Polynomial {
        Polynomial { terms: Vec::from_iter((term.coefficient != 0).then_some(term)) }
    }
}

impl From<i64> for Polynomial {
    fn from(constant: i64) -> Polynomial {
        Term { coefficient: constant, factors: Vec::new() }.into()
    }
}

impl PartialEq for Polynomial {
    fn eq(&self, other: &Polynomial) -> bool {
        self.minus(other).terms.is_empty()
    }
}

impl Polynomial {
    pub fn of(expr: &Expr) -> Polynomial {
        let is_exact = |ty: &Type| matches!(ty, Type::Int(4 | 8) | Type::Unsigned(8));
        let expanded = match &expr.kind {
            &ExprKind::Int(value) => Some(value.into()),
            _ if !is_exact(&expr.ty) => None,
            ExprKind::Convert(inner) if inner.ty == Type::I32 || is_exact(&inner.ty) && expr.ty != Type::I32 => {
                Some(Polynomial::of(inner))
            }
            ExprKind::Unary(UnaryOp::Parenthesised, inner) => Some(Polynomial::of(inner)),
            ExprKind::Unary(UnaryOp::Negate, inner) => Some(Polynomial::of(inner).times(&(-1).into())),
            ExprKind::Binary(op, left, right) if left.ty.is_integer() => match op {
                BinaryOp::Add => Some(Polynomial::of(left).plus(&Polynomial::of(right))),
                BinaryOp::Subtract => Some(Polynomial::difference(left, right)),
                BinaryOp::Multiply => Some(Polynomial::of(left).times(&Polynomial::of(right))),
                _ => None,
            },
            _ => None,
        };
        expanded
            .filter(|sum| sum.terms.len() <= MAX_TERMS)
            .unwrap_or_else(|| Term { coefficient: 1, factors: vec![expr.clone()] }.into())
    }

    pub fn difference(left: &Expr, right: &Expr) -> Polynomial {
        Polynomial::of(left).minus(&Polynomial::of(right))
    }

    pub fn plus(&self, other: &Polynomial) -> Polynomial {
        let mut terms = self.terms.clone();
        for term in &other.terms {
            match terms.iter_mut().find(|known| known.has_same_factors(term)) {
                Some(known) => known.coefficient = known.coefficient.wrapping_add(term.coefficient),
                None => terms.push(term.clone()),
            }
        }
        terms.retain(|term| term.coefficient != 0);
        Polynomial { terms }
    }

    pub fn minus(&self, other: &Polynomial) -> Polynomial {
        self.plus(&other.times(&(-1).into()))
    }

    pub fn times(&self, other: &Polynomial) -> Polynomial {
        let mut terms = Vec::new();
        for (a, b) in self.terms.iter().flat_map(|a| other.terms.iter().map(move |b| (a, b))) {
            terms.push(Term {
                coefficient: a.coefficient.wrapping_mul(b.coefficient),
                factors: [&a.factors[..], &b.factors].concat(),
            });
        }
        Polynomial::default().plus(&Polynomial { terms })
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.iter().map(|term| term.factors.is_empty().then_some(term.coefficient)).sum()
    }

    pub fn factors(&self) -> impl Iterator<Item = &Expr> {
        self.terms.iter().flat_map(|term| &term.factors)
    }

    pub fn mentions(&self, variable: VarId) -> bool {
        self.factors().any(|factor| factor.mentions(variable))
    }

    /// `(slope, rest)` such that this is `slope * index + rest`, unless the index also appears in some other way.
    pub fn split(&self, index: VarId) -> Option<(Polynomial, Polynomial)> {
        let (mut slope, mut rest) = (Polynomial::default(), Polynomial::default());
        for mut term in self.terms.clone() {
            let position = term.factors.iter().position(|factor| factor.as_variable() == Some(index));
            position.into_iter().for_each(|position| _ = term.factors.remove(position));
            if position.is_some() { slope.terms.push(term) } else { rest.terms.push(term) }
        }
        (!slope.mentions(index) && !rest.mentions(index)).then_some((slope, rest))
    }

    /// The greatest value over the trips of some loops, which are listed outermost first. Each index must have a
    /// constant coefficient.
    pub fn greatest_over(&self, loops: &[&Loop]) -> Option<Polynomial> {
        let mut greatest = self.clone();
        for counted in loops.iter().rev() {
            let (slope, rest) = greatest.split(counted.index)?;
            if !slope.terms.is_empty() {
                let [low, high] = index_range(counted)?;
                greatest = slope.times(if slope.as_constant()? > 0 { &high } else { &low }).plus(&rest);
            }
        }
        Some(greatest)
    }

    /// A bound from above whose factors all pass a test. It replaces a `min` that is added, or a `max` that is
    /// subtracted, by one of its operands.
    pub fn bound_from_above(&self, accepts: &dyn Fn(&Expr) -> bool) -> Option<Polynomial> {
        if self.factors().all(accepts) {
            return Some(self.clone());
        }
        self.terms.iter().find_map(|term| {
            let [factor] = &term.factors[..] else { return None };
            let rest = self.minus(&term.clone().into());
            let with = |operand: &Expr| rest.plus(&Polynomial::of(operand).times(&term.coefficient.into()));
            extremum_operands(factor, term.coefficient > 0)?
                .into_iter()
                .find_map(|it| with(it).bound_from_above(accepts))
        })
    }

    /// The two values of which this is the lesser, if one of its terms is a minimum.
    pub fn operands_of_minimum(&self) -> Option<[Polynomial; 2]> {
        self.terms.iter().filter(|term| term.coefficient == 1).find_map(|term| {
            let [factor] = &term.factors[..] else { return None };
            let operands: [&Expr; 2] = extremum_operands(factor, true)?.try_into().ok()?;
            Some(operands.map(|operand| self.minus(&term.clone().into()).plus(&Polynomial::of(operand))))
        })
    }

    /// As `I32` if it is at most one `I32` factor plus a small constant, and otherwise as `I64`.
    pub fn to_expr(&self) -> Expr {
        let is_small = |term: &Term| i16::try_from(term.coefficient).is_ok();
        let is_narrow = self.factors().count() <= 1
            && self.factors().all(|factor| factor.ty == Type::I32)
            && self.terms.iter().all(|term| is_small(term) && (term.factors.is_empty() || term.coefficient.abs() == 1));
        self.to_expr_of(if is_narrow { Type::I32 } else { Type::I64 })
    }

    pub fn to_wide_expr(&self) -> Expr {
        self.to_expr_of(Type::I64)
    }

    fn to_expr_of(&self, ty: Type) -> Expr {
        let mut terms: Vec<&Term> = self.terms.iter().collect();
        terms.sort_by_key(|term| (term.coefficient < 0, term.factors.is_empty()));
        terms.into_iter().fold(Expr::int(0, ty.clone()), |sum, Term { coefficient, factors }| {
            let multiply =
                |product: Expr, factor: &Expr| Expr::binary(BinaryOp::Multiply, product, factor.clone().convert(&ty));
            let product = factors.iter().fold(Expr::int(coefficient.wrapping_abs(), ty.clone()), multiply);
            Expr::binary(if *coefficient < 0 { BinaryOp::Subtract } else { BinaryOp::Add }, sum, product)
        })
    }

    /// The test that this is at least another, with no subtraction on either side.
    pub fn is_at_least(&self, other: &Polynomial) -> Expr {
        let (left, right): (Vec<Term>, _) = self.minus(other).terms.into_iter().partition(|term| term.coefficient > 0);
        let [left, right] = [Polynomial { terms: left }, Polynomial { terms: right }.times(&(-1).into())];
        Expr::binary(BinaryOp::GreaterEqual, left.to_expr().convert(&Type::I64), right.to_expr().convert(&Type::I64))
    }
}

/// Bounds on a loop's index from below and from above, if its direction is known.
pub fn index_range(counted: &Loop) -> Option<[Polynomial; 2]> {
    let (first, limit, excluded) =
        (Polynomial::of(&counted.first), Polynomial::of(&counted.limit), i64::from(counted.excludes_limit));
    Some(if counted.ascending? {
        [first, limit.minus(&excluded.into())]
    } else {
        [limit.plus(&excluded.into()), first]
    })
}

/// The operands of a signed minimum or maximum, which C spells with `?:`.
fn extremum_operands(expr: &Expr, is_minimum: bool) -> Option<Vec<&Expr>> {
    use BinaryOp::*;
    let (operands, takes_least) = match &expr.kind {
        _ if !matches!(expr.ty, Type::Int(_)) => return None,
        ExprKind::Intrinsic(function @ (Intrinsic::Min | Intrinsic::Max), operands) => {
            (operands.iter().collect(), *function == Intrinsic::Min)
        }
        ExprKind::Select(test, then, otherwise) => {
            let ExprKind::Binary(op @ (Less | LessEqual | Greater | GreaterEqual), left, right) = &test.kind else {
                return None;
            };
            let is_in_order = left == then && right == otherwise;
            if !is_in_order && (left != otherwise || right != then) {
                return None;
            }
            (vec![&**then, &**otherwise], matches!(op, Less | LessEqual) == is_in_order)
        }
        _ => return None,
    };
    (takes_least == is_minimum).then_some(operands)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::BinaryOp::*;

    #[test]
    fn bounds_the_length_of_a_block() {
        let mut unit = Unit::default();
        let [block, size, total] =
            ["block", "size", "total"].map(|name| unit.add_local(name, Type::I32, Default::default()));
        let start = Expr::binary(Multiply, unit.load(block).plus(-1), unit.load(size));
        let full = Expr::binary(Multiply, unit.load(block), unit.load(size));
        let bound = |function| {
            let end = Expr::intrinsic(function, vec![unit.load(total), full.clone()], Type::I32);
            Polynomial::difference(&end, &start).bound_from_above(&|factor| !factor.mentions(block))
        };
        assert_eq!(bound(Intrinsic::Min).unwrap().to_expr(), unit.load(size));
        assert_eq!(bound(Intrinsic::Max), None);
    }

    #[test]
    fn keeps_what_may_wrap_as_a_factor() {
        let mut unit = Unit::default();
        let [narrow, wide] = [Type::Unsigned(4), Type::I64].map(|ty| unit.add_local("x", ty, Default::default()));
        for value in [unit.load(narrow).plus(1), unit.load(wide).plus(1).convert(&Type::I32)] {
            assert_eq!(Polynomial::of(&value).factors().collect::<Vec<_>>(), [&value]);
        }
    }
}
