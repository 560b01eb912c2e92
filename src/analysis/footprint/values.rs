//! Symbolic values for the footprint analysis.
//!
//! An integer is an expression over loop indices, values that the launcher knows, and unknowns. A pointer is a host
//! variable and a byte offset: after `double *row = a + i * n`, `row` is `a` at `8 * i * n`.

use std::collections::BTreeMap;

use super::bounds::{apply, as_extreme, extreme, has_unknown, int, unknown, wide};
use super::nest::size;
use super::search::Search;
use super::{Certainty, Interval};
use crate::ir::BinaryOp::*;
use crate::ir::*;

/// A value with more nodes than this, once its variables are substituted, counts as unknown.
const LARGEST_VALUE: usize = 200;

/// The current values of the variables that the region has set, where they are known.
pub type Values = BTreeMap<VarId, Value>;

#[derive(Clone)]
pub enum Value {
    Scalar(Expr),
    /// A pointer, or a routine's reference parameter.
    Pointer(Pointee),
    View(Pointee, Vec<Axis>),
}

/// Where an address points.
#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "the large variant is the common one")]
pub enum Pointee {
    /// Into a host variable, between two byte offsets. They differ only if a subscript of a member or a row is unknown.
    At { variable: VarId, offsets: Interval, certainty: Certainty },
    /// Anywhere in any variable that this pointer or view is ever derived from.
    Through(VarId),
    /// Not into host data that is tracked: into the region's own storage, or behind a pointer that is stored in memory.
    Elsewhere,
}

impl Pointee {
    fn start(variable: VarId) -> Pointee {
        Pointee::At { variable, offsets: [int(0), int(0)], certainty: Certainty::Certain }
    }

    fn moved(self, by: Interval) -> Pointee {
        let Pointee::At { variable, offsets: [first, last], certainty } = self else { return self };
        let [least, most] = by;
        Pointee::At { variable, offsets: [apply(Add, first, least), apply(Add, last, most)], certainty }
    }

    fn moved_by(self, count: Expr, bytes: i64) -> Pointee {
        let offset = apply(Multiply, count, int(bytes));
        self.moved([offset.clone(), offset])
    }

    pub fn variable(&self) -> Option<VarId> {
        match self {
            Pointee::At { variable, .. } | Pointee::Through(variable) => Some(*variable),
            Pointee::Elsewhere => None,
        }
    }
}

impl Search<'_> {
    /// Substitutes the current values, so that the expression has only loop indices, the launcher's values and
    /// unknowns.
    pub fn expand(&self, expr: &Expr) -> Expr {
        let expanded = self.substitute(expr);
        if size(&expanded) <= LARGEST_VALUE { expanded } else { unknown(&expr.ty) }
    }

    fn substitute(&self, expr: &Expr) -> Expr {
        let is_host = |place: &Place| place.path.is_empty() && self.analysis.unit[place.variable].host().is_some();
        match &expr.kind {
            ExprKind::Load(place) if place.path.is_empty() => match self.values.get(&place.variable) {
                Some(Value::Scalar(value)) => value.clone().convert(&expr.ty),
                None if (self.is_known)(place.variable) => expr.clone(),
                _ => unknown(&expr.ty),
            },
            ExprKind::Shape(place, measure, dimension) if place.path.is_empty() => {
                self.measure(place.variable, *measure, *dimension)
            }
            ExprKind::Exists(place) if is_host(place) => expr.clone(),
            ExprKind::Binary(Subtract, left, right) if matches!(right.ty, Type::Pointer(_)) => {
                self.distance(left, right).unwrap_or_else(|| self.substitute_operands(expr))
            }
            ExprKind::Intrinsic(function, _) if function.is_device_query() => unknown(&expr.ty),
            ExprKind::Int(_) | ExprKind::Real(_) | ExprKind::IsLeader(_) => expr.clone(),
            ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Select(..) => self.substitute_operands(expr),
            ExprKind::Convert(_) | ExprKind::Intrinsic(..) => self.substitute_operands(expr),
            _ => unknown(&expr.ty),
        }
    }

    fn substitute_operands(&self, expr: &Expr) -> Expr {
        let kind = match &expr.kind {
            ExprKind::Binary(op, left, right) if expr.ty.is_integer() && left.ty.is_integer() => {
                return apply(*op, self.substitute(left), self.substitute(right));
            }
            ExprKind::Convert(operand) => return self.substitute(operand).convert(&expr.ty),
            // The host's arithmetic on reals may round differently from the device's.
            _ if !expr.ty.is_integer() && !matches!(expr.ty, Type::Bool(_) | Type::Pointer(_)) => {
                return unknown(&expr.ty);
            }
            kind => kind.clone(),
        };
        let mut result = Expr { kind, ty: expr.ty.clone() };
        result.operands_mut().into_iter().for_each(|operand| *operand = self.substitute(operand));
        as_extreme(&result).unwrap_or(result)
    }

    /// The number of elements between two pointers. If they start from different variables, the launcher must know
    /// both.
    fn distance(&self, left: &Expr, right: &Expr) -> Option<Expr> {
        let bytes = self.bytes(left.ty.element()?)?;
        let address = |pointer: &Expr| match self.target(pointer) {
            Pointee::At { variable, offsets: [first, last], .. } if first == last => Some((variable, first)),
            _ => None,
        };
        let ((a, from_a), (b, from_b)) = (address(left)?, address(right)?);
        let mut difference = apply(Subtract, from_a, from_b);
        if a != b {
            let value =
                |pointer: VarId| (self.is_known)(pointer).then(|| self.analysis.unit.load(pointer).convert(&Type::I64));
            difference = apply(Add, apply(Subtract, value(a)?, value(b)?), difference);
        }
        Some(apply(Divide, difference, int(bytes.max(1))))
    }

    /// A lower bound, extent or stride of an array, in the terms that `expand` gives.
    pub fn measure(&self, array: VarId, measure: Measure, dimension: usize) -> Expr {
        let (unit, place) = (self.analysis.unit, self.analysis.unit.place(array));
        let declared = place.shape(measure, dimension);
        let may_be_placeholder =
            measure == Measure::Extent && dimension + 1 == place.ty.rank() && !unit[array].has_reliable_size();
        match (self.values.get(&array), measure) {
            _ if declared.as_int().is_some() => declared,
            (Some(Value::View(_, axes)), Measure::Lower) => axes[dimension].lower.clone(),
            (Some(Value::View(_, axes)), Measure::Extent) => extreme(true, axes[dimension].extent.clone(), int(0)),
            (Some(Value::View(_, axes)), Measure::Stride) => axes[dimension].stride.clone(),
            _ if self.is_original(array) && matches!(place.ty, Type::View(_)) && !may_be_placeholder => declared,
            _ => unknown(&Type::I64),
        }
    }

    /// Whether a variable is a host variable that the region never points at other storage.
    pub fn is_original(&self, variable: VarId) -> bool {
        self.analysis.unit[variable].host().is_some() && !self.redirected.contains(&variable)
    }

    pub fn bytes(&self, ty: &Type) -> Option<i64> {
        self.analysis.unit.layout(ty).and_then(|layout| i64::try_from(layout.size).ok())
    }

    /// Where a pointer expression points.
    pub fn target(&self, pointer: &Expr) -> Pointee {
        match &pointer.kind {
            ExprKind::Load(place) if place.path.is_empty() => self.base(place.variable),
            ExprKind::Address(place) if place.path.is_empty() && matches!(place.ty, Type::Pointer(_)) => {
                Pointee::Elsewhere
            }
            ExprKind::Address(place) => {
                let (target, end) = self.locate(place);
                if end.steps == place.path.len() { target } else { Pointee::Elsewhere }
            }
            ExprKind::Convert(operand) if matches!(operand.ty, Type::Pointer(_)) => self.target(operand),
            ExprKind::Binary(op @ (Add | Subtract), base, count) => {
                let bytes = pointer.ty.element().and_then(|element| self.bytes(element)).unwrap_or(1);
                self.target(base).moved_by(wide(&self.expand(count)), if *op == Add { bytes } else { -bytes })
            }
            _ => Pointee::Elsewhere,
        }
    }

    /// The start of a variable's storage, or of what it points or refers to.
    fn base(&self, variable: VarId) -> Pointee {
        match (self.values.get(&variable), &self.analysis.unit[variable].ty) {
            (Some(Value::Pointer(target) | Value::View(target, _)), _) => target.clone(),
            (_, ty) if ty.is_scalar() => Pointee::Elsewhere,
            _ if self.is_original(variable) => Pointee::start(variable),
            _ => Pointee::Through(variable),
        }
    }

    /// Where a place lies. The path is followed as far as the first pointer that is stored in memory.
    pub fn locate(&self, place: &Place) -> (Pointee, PathEnd) {
        let unit = self.analysis.unit;
        let mut target = self.base(place.variable);
        let mut end = PathEnd { ty: unit[place.variable].ty.clone(), steps: 0, is_flexible: false };
        // Whether the path so far selects the last member of a record behind a pointer. An array of 0 or 1 elements in
        // that position is a flexible array member.
        let mut is_last_member = false;
        for projection in &place.path {
            let (is_first, owner) = (end.steps == 0, end.ty.clone());
            if !is_first && matches!(owner, Type::Pointer(_) | Type::Descriptor(..)) {
                break;
            }

            end.steps += 1;
            end.ty = owner.element().cloned().unwrap_or(place.ty.clone());
            let bytes = self.bytes(&end.ty).unwrap_or(1);
            target = match (projection, &owner) {
                (Projection::Deref(offset), _) => {
                    is_last_member = matches!(end.ty, Type::Record(_));
                    target.moved_by(wide(&self.expand(offset)), bytes)
                }
                (Projection::Index(subscripts), _) if is_first => {
                    target.moved_by(self.position(place.variable, subscripts), bytes)
                }
                (Projection::Index(subscripts), Type::Array(_, dimensions)) => {
                    end.is_flexible |= is_last_member && dimensions.last().is_some_and(|slowest| slowest.extent <= 1);
                    is_last_member = false;
                    self.within_array(target, subscripts, dimensions, bytes, end.is_flexible)
                }
                (&Projection::Field(position), &Type::Record(record)) => {
                    let Record { fields, is_union, .. } = &unit[record];
                    is_last_member &= *is_union || fields[position + 1..].iter().all(|later| later.name.is_empty());
                    let Some((_, offsets)) = unit.record_layout(record).filter(|_| fields[position].bits.is_none())
                    else {
                        return (target, PathEnd { ty: owner, steps: place.path.len(), ..end });
                    };
                    end.ty = fields[position].ty.clone();
                    target.moved_by(int(1), offsets[position] as i64)
                }
                (&Projection::Field(part), _) => target.moved_by(int(part as i64), bytes),
                (Projection::Index(_), _) => target,
            };
        }

        let is_open_array = matches!(&end.ty, Type::Array(_, all) if all.last().is_some_and(|d| d.extent <= 1));
        end.is_flexible |= is_last_member && is_open_array;
        (target, end)
    }

    /// A variable's subscripts, counted from 0.
    pub fn zero_based(&self, array: VarId, subscripts: &[Expr]) -> Vec<Expr> {
        let lower = |dimension: usize| self.measure(array, Measure::Lower, dimension);
        subscripts.iter().enumerate().map(|(d, at)| apply(Subtract, wide(&self.expand(at)), lower(d))).collect()
    }

    /// The distance in elements from the start of an array to one of its elements.
    fn position(&self, array: VarId, subscripts: &[Expr]) -> Expr {
        let mut position = int(0);
        for (dimension, count) in self.zero_based(array, subscripts).into_iter().enumerate() {
            position = apply(Add, position, apply(Multiply, count, self.measure(array, Measure::Stride, dimension)));
        }
        position
    }

    /// Moves to an element of a member array or of a row. An unknown subscript is assumed to stay within its dimension,
    /// unless the array is a flexible member.
    fn within_array(
        &self,
        mut target: Pointee,
        subscripts: &[Expr],
        dimensions: &[Dimension],
        mut stride: i64,
        is_flexible: bool,
    ) -> Pointee {
        for (subscript, dimension) in subscripts.iter().zip(dimensions) {
            let count = wide(&self.expand(subscript)).plus(dimension.lower.wrapping_neg());
            let next = stride.saturating_mul(dimension.extent);
            if has_unknown(&count) && !is_flexible {
                target = target.moved([int(0), int((next - stride).max(0))]);
                if let Pointee::At { variable, certainty, .. } = &mut target {
                    // Through a pointer, the program owns the whole of any element that it touches, so the host may
                    // read it all.
                    let is_sized = self.analysis.unit[*variable].has_reliable_size();
                    *certainty = if is_sized { Certainty::Possible } else { Certainty::Conditional };
                }
            } else {
                target = target.moved_by(count, stride);
            }
            stride = next;
        }
        target
    }
}

/// The point of a path at which `locate` stopped.
pub struct PathEnd {
    pub ty: Type,
    /// The number of projections that were followed.
    pub steps: usize,
    /// The path goes through a flexible array member.
    pub is_flexible: bool,
}
