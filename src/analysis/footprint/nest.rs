//! Computes the range of an access's subscripts over the loops and conditions around it.
//!
//! Loop indices are eliminated from the innermost outwards, as in Fourier-Motzkin elimination. A guard that is linear
//! in an index narrows the range of that index. That the range is not empty then becomes a guard on the outer indices.
//!
//! ```text
//! for (i = 0; i < n; i++)
//!   if (i > 0) a[i - 1] = 0;      i in 1..n-1, so the range is a[0..n-2], under the condition 1 < n
//! ```

use super::bounds::{Varying, apply, at, constant_slope, extreme, has_unknown, int, margin, wide};
use super::{Certainty, Interval};
use crate::analysis::affine::Linear;
use crate::ir::BinaryOp::*;
use crate::ir::*;

/// A bound with more nodes than this is dropped.
const LARGEST_BOUND: usize = 400;
/// Subscripts with up to this many `?:` conditions get a separate range for each outcome.
const MOST_CHOICES: usize = 2;

/// A loop around the access. Its expressions are in terms of outer indices, the launcher's values and unknowns.
#[derive(Clone)]
pub struct LoopRange {
    pub index: VarId,
    /// The least and the greatest value of the index.
    pub values: Interval,
    /// The index takes every value in the interval.
    pub is_dense: bool,
    /// The condition under which the loop runs at all, unless that is just that the interval is not empty.
    pub runs: Option<Expr>,
    pub may_end_early: bool,
}

/// A condition that decides whether an access happens.
#[derive(Clone)]
pub struct Guard {
    pub condition: Expr,
    /// The condition is true at the access. If this is false, the access merely depends on the condition in some way.
    pub holds: bool,
    /// The guard says that an inner loop runs. It does not come from the source.
    pub is_derived: bool,
}

impl Guard {
    pub fn opaque(condition: Expr) -> Guard {
        Guard { condition, holds: false, is_derived: false }
    }
}

/// Adds the guards that follow if `condition` has the value `truth`. Conjunctions are split into comparisons.
pub fn assume(condition: &Expr, truth: bool, guards: &mut Vec<Guard>) {
    let opposite = |op: BinaryOp| match op {
        Less => GreaterEqual,
        LessEqual => Greater,
        Greater => LessEqual,
        GreaterEqual => Less,
        Equal => NotEqual,
        _ => Equal,
    };

    let condition = match &condition.kind {
        ExprKind::Unary(UnaryOp::Not, operand) => return assume(operand, !truth, guards),
        ExprKind::Convert(operand) if matches!(operand.ty, Type::Bool(_)) => return assume(operand, truth, guards),
        ExprKind::Convert(operand) if operand.ty.is_integer() && is_truth_value(operand) => {
            return assume(operand, truth, guards);
        }
        ExprKind::Binary(op @ (And | Or), left, right) if (*op == And) == truth => {
            assume(left, truth, guards);
            return assume(right, truth, guards);
        }
        ExprKind::IsLeader(_) => return,
        _ if truth => condition.clone(),
        ExprKind::Binary(op, left, right) if op.is_comparison() && left.ty.is_integer() => {
            Expr::binary(opposite(*op), (**left).clone(), (**right).clone())
        }
        _ => Expr::unary(UnaryOp::Not, condition.clone().convert(&Type::BOOL)),
    };
    guards.push(Guard { condition, holds: true, is_derived: false });
}

fn is_truth_value(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Convert(operand) if matches!(operand.ty, Type::Bool(_)))
}

/// The subscripts that one access takes over all its executions.
pub struct AccessRange {
    /// The access happens only if all of these hold.
    pub conditions: Vec<Expr>,
    pub certainty: Certainty,
    /// One for each subscript; `None` if nothing bounds it.
    pub intervals: Vec<Option<Interval>>,
}

/// The ranges of an access: one for each outcome of the conditions in its subscripts, as in `i > 0 ? i - 1 : n`.
pub fn access_ranges(subscripts: Vec<Interval>, loops: &[LoopRange], guards: Vec<Guard>) -> Vec<AccessRange> {
    let mut choices: Vec<&Expr> = Vec::new();
    for end in subscripts.iter().flatten() {
        end.walk(&mut |node| match &node.kind {
            ExprKind::Select(condition, ..) if !has_unknown(condition) && !choices.contains(&&**condition) => {
                choices.push(condition);
            }
            _ => {}
        });
    }
    let Some(&choice) = choices.first().filter(|_| choices.len() <= MOST_CHOICES) else {
        return Vec::from_iter(unsplit_range(&subscripts, loops, &guards));
    };

    let mut all = Vec::new();
    for truth in [true, false] {
        let (mut subscripts, mut guards) = (subscripts.clone(), guards.clone());
        assume(choice, truth, &mut guards);
        for end in subscripts.iter_mut().flatten() {
            end.rewrite(&mut |node| match &node.kind {
                ExprKind::Select(condition, then, otherwise) if **condition == *choice => {
                    *node = if truth { (**then).clone() } else { (**otherwise).clone() };
                }
                _ => {}
            });
        }
        all.extend(access_ranges(subscripts, loops, guards));
    }
    all
}

/// The range of an access whose subscripts are not split further. Returns `None` if the access never happens.
fn unsplit_range(subscripts: &[Interval], loops: &[LoopRange], guards: &[Guard]) -> Option<AccessRange> {
    let intervals = subscripts.iter().cloned().map(Some).collect();
    let mut result = AccessRange { conditions: Vec::new(), certainty: Certainty::Certain, intervals };
    let mut guards = guards.to_vec();
    result.eliminate(&Varying::Unknowns);
    for range in loops.iter().rev() {
        result.eliminate_index(range, &mut guards);
    }

    for Guard { condition, holds, .. } in guards {
        match truth_of(&condition).filter(|_| holds) {
            Some(true) => {}
            Some(false) => return None,
            None if holds && !has_unknown(&condition) => result.require(condition),
            None => result.weaken(Certainty::Conditional),
        }
    }

    let intervals = std::mem::take(&mut result.intervals);
    for bound in intervals.iter().flatten().flatten() {
        result.require_divisors(bound);
    }
    Some(AccessRange { intervals, ..result })
}

/// The value of a condition, if it is constant.
fn truth_of(condition: &Expr) -> Option<bool> {
    match &condition.kind {
        _ if has_unknown(condition) => None,
        ExprKind::Int(value) => Some(*value != 0),
        ExprKind::Binary(op, left, right) if op.is_comparison() && matches!(left.ty, Type::Int(_)) => {
            let difference = Linear::difference(left, right).as_constant()?;
            Some(match op {
                Less => difference < 0,
                LessEqual => difference <= 0,
                Greater => difference > 0,
                GreaterEqual => difference >= 0,
                Equal => difference == 0,
                _ => difference != 0,
            })
        }
        _ => None,
    }
}

impl AccessRange {
    /// Makes the range no more certain than `certainty`.
    fn weaken(&mut self, certainty: Certainty) {
        self.certainty = self.certainty.max(certainty);
    }

    fn require(&mut self, condition: Expr) {
        self.require_divisors(&condition);
        if !self.conditions.contains(&condition) {
            self.conditions.push(condition);
        }
    }

    /// Adds the condition that each divisor is not 0. The launcher may evaluate a division that the region would have
    /// skipped, and must not trap on it.
    fn require_divisors(&mut self, expr: &Expr) {
        expr.operands().into_iter().for_each(|operand| self.require_divisors(operand));
        let divisor = match &expr.kind {
            ExprKind::Binary(Divide | Remainder, _, divisor) => divisor,
            ExprKind::Intrinsic(Intrinsic::Modulo, both) => &both[1],
            _ => return,
        };
        let is_usable = Expr::binary(NotEqual, divisor.clone(), Expr::int(0, divisor.ty.clone()));
        if expr.ty.is_integer() && divisor.as_int().is_none() && !self.conditions.contains(&is_usable) {
            self.conditions.push(is_usable);
        }
    }

    /// Replaces each interval by its bounds over all values of what varies.
    fn eliminate(&mut self, varying: &Varying) {
        let small = |both: Interval| both.iter().all(|end| size(end) <= LARGEST_BOUND).then_some(both);
        let mut is_exact = true;
        for interval in &mut self.intervals {
            *interval = interval.take().and_then(|[first, last]| {
                if [&first, &last].iter().all(|end| end.ty == Type::I64 && !varying.is_in(end)) {
                    return small([first, last]);
                }
                let (first, last) = (varying.bound(&first, false)?, varying.bound(&last, true)?);
                is_exact &= first.is_exact && last.is_exact;
                small([first.value, last.value])
            });
            is_exact &= interval.is_some();
        }
        if !is_exact {
            self.weaken(Certainty::Possible);
        }
    }

    /// Removes a loop's index from the intervals and from the guards.
    fn eliminate_index(&mut self, range: &LoopRange, guards: &mut Vec<Guard>) {
        let index = range.index;
        let uses = self.intervals.iter().flatten().filter(|both| both.iter().any(|end| end.mentions(index))).count();
        let if_restricted = if uses > 0 { Certainty::Possible } else { Certainty::Conditional };
        if range.may_end_early {
            self.weaken(if_restricted);
        }

        // Guards on the index become further lower and upper limits. One that cannot makes the range less certain.
        let mut limits = range.values.clone().map(|limit| vec![limit]);
        for guard in std::mem::take(guards) {
            if !guard.condition.mentions(index) {
                guards.push(guard);
            } else if !(guard.holds && range.is_dense && narrow(&guard.condition, index, &mut limits)) {
                self.weaken(if guard.is_derived { Certainty::Conditional } else { if_restricted });
            }
        }

        let derived = |condition: Expr| Guard { condition, holds: true, is_derived: true };
        match &range.runs {
            Some(runs) => guards.push(derived(runs.clone())),
            None => {
                for (least, greatest) in limits[0].iter().flat_map(|a| limits[1].iter().map(move |b| (a, b))) {
                    guards.push(derived(is_not_empty(least, greatest)));
                }
            }
        }

        let [least, greatest] = limits;
        let tightest = |all: Vec<Expr>, is_lower: bool| {
            all.into_iter().reduce(|a, b| extreme(is_lower, a, b)).expect("a loop has a limit on each side")
        };
        let values = [tightest(least, true), tightest(greatest, false)];
        self.eliminate(&Varying::Index { index, values: &values, is_dense: range.is_dense });
        self.eliminate(&Varying::Unknowns);
        // With the index in several subscripts, as in `a(i, n - i)`, the corners of the box need not be touched.
        if uses > 1 {
            self.weaken(Certainty::Conditional);
        }
    }
}

/// Adds the limits that a comparison puts on an index. Returns false if the limits do not express all of it.
fn narrow(condition: &Expr, index: VarId, limits: &mut [Vec<Expr>; 2]) -> bool {
    let ExprKind::Binary(op, left, right) = &condition.kind else { return false };
    // An unsigned difference may wrap on purpose: `i - 1 < n`.
    let subtracts =
        condition.any(&|node| matches!((&node.kind, &node.ty), (ExprKind::Binary(Subtract, ..), Type::Unsigned(_))));
    if !op.is_comparison() || !left.ty.is_integer() || has_unknown(condition) || subtracts {
        return false;
    }

    let (left, right) = (wide(left), wide(right));
    let orderings = match op {
        NotEqual => return exclude_end(&apply(Subtract, left, right), index, limits),
        Equal => vec![LessEqual, GreaterEqual],
        _ => vec![*op],
    };

    for value in orderings.into_iter().filter_map(|op| margin(op, &left, &right)) {
        let Some(slope) = constant_slope(&value, index).filter(|slope| (1..1 << 31).contains(&slope.unsigned_abs()))
        else {
            return false;
        };
        let quotient = floor_divide(at(&value, index, &int(0)), slope.abs());
        if slope > 0 {
            limits[0].push(Expr::unary(UnaryOp::Negate, quotient));
        } else {
            limits[1].push(quotient);
        }
    }
    true
}

/// Narrows an index's limits by `difference != 0`, if that rules out its first or its last value.
fn exclude_end(difference: &Expr, index: VarId, limits: &mut [Vec<Expr>; 2]) -> bool {
    if !matches!(constant_slope(difference, index), Some(1 | -1)) {
        return false;
    }
    for (side, step) in [(0, 1), (1, -1)] {
        let is_excluded =
            |end: &&Expr| !has_unknown(end) && Linear::of(&at(difference, index, end)).as_constant() == Some(0);
        if let Some(end) = limits[side].iter().find(is_excluded).cloned() {
            limits[side].push(end.plus(step));
            return true;
        }
    }
    false
}

/// `least <= greatest`, in the form that the loop's own test would have, so that the generated code reads well.
fn is_not_empty(least: &Expr, greatest: &Expr) -> Expr {
    let (op, end) = match &greatest.kind {
        ExprKind::Binary(Subtract, end, one) if one.as_int() == Some(1) => (Less, &**end),
        _ => (LessEqual, greatest),
    };
    match (&end.kind, least.as_int()) {
        (ExprKind::Convert(narrow), Some(-1000..1000)) if narrow.ty == Type::I32 => {
            Expr::binary(op, least.clone().convert(&Type::I32), (**narrow).clone())
        }
        _ => Expr::binary(op, least.clone(), end.clone()),
    }
}

fn floor_divide(value: Expr, divisor: i64) -> Expr {
    match value.as_int() {
        _ if divisor == 1 => value,
        Some(value) => int(value.div_euclid(divisor)),
        None => {
            let rest = Expr::intrinsic(Intrinsic::Modulo, vec![value.clone(), int(divisor)], Type::I64);
            apply(Divide, apply(Subtract, value, rest), int(divisor))
        }
    }
}

/// The number of nodes in an expression.
pub fn size(expr: &Expr) -> usize {
    let mut nodes = 0;
    expr.walk(&mut |_| nodes += 1);
    nodes
}
