//! Walks expressions, and records the range of each access to host data in its variable's footprint.
//!
//! A plain element, `a(i, j)` or `p[i]`, gets a range for each subscript. Any other access, such as one to a member or
//! through a derived pointer, gets a range of bytes.

use super::bounds::{int, unknown, wide};
use super::nest::{self, assume};
use super::search::Search;
use super::values::Pointee;
use super::{Certainty, Comparison, Interval, Reach, Touched};
use crate::analysis::affine::Linear;
use crate::ir::BinaryOp::*;
use crate::ir::*;

/// How far back to look for an equal access, which bounds the cost in a very long loop body.
const RECENT_ACCESSES: usize = 64;

impl Search<'_> {
    /// Visits a pointer expression whose value the caller goes on tracking, and returns where it points.
    pub fn pointer(&mut self, pointer: &Expr) -> Pointee {
        match &pointer.kind {
            ExprKind::Load(place) if place.path.is_empty() => {}
            ExprKind::Address(place) => {
                place.subscripts().into_iter().for_each(|subscript| self.expr(subscript));
                let (target, end) = self.locate(place);
                if end.steps < place.path.len() {
                    self.access(place);
                } else if place.path.is_empty() && matches!(place.ty, Type::Pointer(_)) {
                    self.unbounded.extend(target.variable());
                } else if let (Pointee::At { variable, .. }, true) = (target, end.is_flexible) {
                    self.footprint(variable).is_flexible = true;
                }
            }
            ExprKind::Convert(operand) if matches!(operand.ty, Type::Pointer(_)) => _ = self.pointer(operand),
            ExprKind::Binary(Add | Subtract, base, count) => {
                self.pointer(base);
                self.expr(count);
            }
            _ => self.operands(pointer),
        }
        self.target(pointer)
    }

    /// Visits an expression. If it yields a pointer, that is no longer tracked, so its target has no bounds.
    pub fn expr(&mut self, expr: &Expr) {
        let is_pointer = |operand: &Expr| matches!(operand.ty, Type::Pointer(_));
        match &expr.kind {
            _ if is_pointer(expr) => {
                let target = self.pointer(expr);
                self.unbounded.extend(target.variable());
            }
            ExprKind::Binary(op, left, right) if is_pointer(left) && is_pointer(right) => {
                if let (Some(left), Some(right)) = (self.pointer(left).variable(), self.pointer(right).variable()) {
                    let is_ordered = !matches!(op, Equal | NotEqual);
                    self.found.comparisons.push(Comparison { variables: [left, right], is_ordered });
                }
            }
            ExprKind::Convert(operand) if is_pointer(operand) && matches!(expr.ty, Type::Bool(_)) => {
                self.pointer(operand);
            }
            _ => self.operands(expr),
        }
    }

    fn operands(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Load(place) => self.access(place),
            // Asking for the bounds of a component reads its descriptor.
            ExprKind::Shape(place, ..) | ExprKind::Exists(place) if matches!(place.ty, Type::Descriptor(..)) => {
                self.access(place);
            }
            _ => {}
        }

        // An operand that short-circuiting may skip is guarded by the first one.
        let (operands, guards) = (expr.operands(), self.guards.len());
        for (position, operand) in operands.iter().enumerate() {
            let needed = match (&expr.kind, position) {
                (ExprKind::Binary(And, ..) | ExprKind::Select(..), 1) => Some(true),
                (ExprKind::Binary(Or, ..), 1) | (ExprKind::Select(..), 2) => Some(false),
                _ => None,
            };
            if let Some(truth) = needed {
                assume(&self.expand(operands[0]), truth, &mut self.guards);
            }
            self.expr(operand);
            self.guards.truncate(guards);
        }
    }

    /// Records a load or store.
    pub fn access(&mut self, place: &Place) {
        let unit = self.analysis.unit;
        if place.path.is_empty() && !matches!(place.ty, Type::Record(_)) || self.is_repeated(place) {
            return;
        }
        let (target, end) = self.locate(place);
        let Pointee::At { variable, offsets, mut certainty } = target else {
            self.unbounded.extend(target.variable());
            return;
        };

        // For `rows[i][j]`, a copy of the array of pointers would not bring the rows with it.
        let is_rows = matches!(unit[variable].ty.element(), Some(Type::Pointer(_))) && end.steps < place.path.len();
        if is_rows && matches!(unit[variable].ty, Type::Pointer(_)) {
            certainty = Certainty::Possible;
        }

        let subscripts = match &place.path[..] {
            _ if variable != place.variable || !self.is_original(variable) => None,
            [Projection::Deref(offset)] => Some(vec![wide(&self.expand(offset))]),
            [Projection::Index(subscripts)] => Some(self.zero_based(variable, subscripts)),
            _ => None,
        };
        let intervals = match &subscripts {
            Some(subscripts) => subscripts.iter().map(|at| [at.clone(), at.clone()]).collect(),
            None => vec![offsets],
        };
        self.footprint(variable).is_flexible |= end.is_flexible;
        if let Some(Projection::Deref(offset)) = place.path.first()
            && is_negative(offset)
        {
            self.decremented.insert(variable);
        }

        let size = unit.layout(&end.ty).map(|layout| layout.size.max(1));
        for range in nest::access_ranges(intervals, &self.loops, self.guards.clone()) {
            let reach = match subscripts {
                Some(_) => self.within_dimensions(variable, range.intervals).map(Reach::Elements),
                None => {
                    let offsets = range.intervals.into_iter().flatten().next();
                    offsets.zip(size).map(|(offsets, size)| Reach::Bytes(offsets, size))
                }
            };

            // If the subscript of a member array has no exact bounds, use the member's declared extent. The program
            // owns all of it.
            let is_loose = range.certainty == Certainty::Possible && !unit[variable].has_reliable_size();
            if (reach.is_none() || is_loose)
                && !end.is_flexible
                && let Some(member) = with_any_inner_subscripts(place, end.steps)
            {
                self.access(&member);
                continue;
            }
            let (footprint, certainty) = (self.footprint(variable), certainty.max(range.certainty));
            match reach {
                Some(reach) => footprint.add(Touched { conditions: range.conditions, certainty, reach }),
                None => footprint.is_unbounded = true,
            }
        }
    }

    /// Whether the same element of a host array was just accessed in the same loop, so that its range is known.
    fn is_repeated(&mut self, place: &Place) -> bool {
        let subscripts = match &place.path[..] {
            [Projection::Index(subscripts)] => &subscripts[..],
            [Projection::Deref(offset)] if !is_negative(offset) => std::slice::from_ref(offset),
            _ => return false,
        };
        if !self.is_original(place.variable) || !self.guards.is_empty() {
            return false;
        }
        let access = (place.variable, subscripts.iter().map(|subscript| self.expand(subscript)).collect());
        let is_repeated = self.recent.iter().rev().take(RECENT_ACCESSES).any(|earlier| *earlier == access);
        if !is_repeated {
            self.recent.push(access);
        }
        is_repeated
    }

    /// Gives each subscript that has no bounds the range of its dimension. Fails if that extent may be a placeholder.
    fn within_dimensions(&self, array: VarId, intervals: Vec<Option<Interval>>) -> Option<Vec<Interval>> {
        let (rank, is_sized) = (intervals.len(), self.analysis.unit[array].has_reliable_size());
        // Code that declares `a(n, 1)` may also run through all of it by the first subscript.
        let ends_in_one = match &self.analysis.unit[array] {
            Variable { ty: Type::Array(_, dimensions), .. } => dimensions.last().is_some_and(|it| it.extent == 1),
            other => other.host().is_some_and(|it| it.constant_extents.last() == Some(&Some(1))),
        };
        let whole = |dimension: usize| {
            (is_sized || dimension + 1 < rank && !ends_in_one)
                .then(|| [int(0), self.measure(array, Measure::Extent, dimension).plus(-1)])
        };
        intervals.into_iter().enumerate().map(|(dimension, interval)| interval.or_else(|| whole(dimension))).collect()
    }
}

/// Replaces the subscripts of the members and rows in the first `steps` projections by unknowns, which confines the
/// access to their dimensions. Returns `None` if there are none to replace.
fn with_any_inner_subscripts(place: &Place, steps: usize) -> Option<Place> {
    let mut widened = place.clone();
    for projection in widened.path.iter_mut().take(steps).skip(1) {
        if let Projection::Index(subscripts) = projection {
            subscripts.fill(unknown(&Type::I64));
        }
    }
    (widened != *place).then_some(widened)
}

/// Whether an offset is written as a negative one, as in `end[-k - 1]`.
pub fn is_negative(offset: &Expr) -> bool {
    let Linear { constant, terms, .. } = Linear::of_subscript(offset);
    constant <= 0 && terms.iter().all(|&(_, factor)| factor < 0) && (constant < 0 || !terms.is_empty())
}
