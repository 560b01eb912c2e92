//! The value of an expression: a scalar, or an array that is a recipe for its elements.

use std::rc::Rc;

use super::Lowerer;
use crate::diag::Fallible;
use crate::front::fortran::fold::fold;
use crate::ir::{BinaryOp, Expr, ExprKind, Intrinsic, Measure, Place, Type};

#[derive(Clone)]
pub enum Value {
    /// A variable is a `Load`.
    Scalar(Expr),
    Array(Array),
}

/// Gives the element at a position counted from 0, emitting any statements that it takes.
pub type Element = Rc<dyn Fn(&mut Lowerer, &[Expr]) -> Fallible<Expr>>;

#[derive(Clone)]
pub struct Array {
    /// Of an element.
    pub ty: Type,
    /// Integers of either size; a negative one means 0.
    pub extents: Vec<Expr>,
    pub element: Element,
    /// Its elements are loads of places that may be assigned.
    pub is_variable: bool,
    /// How it lies in memory, if its elements are evenly spaced by whole elements.
    pub memory: Option<Memory>,
}

#[derive(Clone)]
pub struct Memory {
    pub strides: Vec<Expr>,
    /// `None` if only the strides can tell.
    pub is_contiguous: Option<bool>,
    /// The array, if this is all of it and so has its bounds.
    pub whole: Option<Place>,
}

impl Value {
    pub fn ty(&self) -> &Type {
        match self {
            Value::Scalar(scalar) => &scalar.ty,
            Value::Array(array) => &array.ty,
        }
    }

    pub fn extents(&self) -> &[Expr] {
        match self {
            Value::Scalar(_) => &[],
            Value::Array(array) => &array.extents,
        }
    }

    pub fn rank(&self) -> usize {
        self.extents().len()
    }

    /// The scalar variable or whole array that it is.
    pub fn place(&self) -> Option<&Place> {
        match self {
            Value::Scalar(scalar) => loaded(scalar),
            Value::Array(array) => array.whole(),
        }
    }
}

impl Array {
    pub fn computed(
        ty: Type,
        extents: Vec<Expr>,
        element: impl Fn(&mut Lowerer, &[Expr]) -> Fallible<Expr> + 'static,
    ) -> Array {
        Array { ty, extents, element: Rc::new(element), is_variable: false, memory: None }
    }

    /// All of an array, view or descriptor.
    pub fn of(place: Place, is_contiguous: Option<bool>) -> Array {
        let measures = |measure| (0..place.ty.rank()).map(|d| narrow(place.shape(measure, d))).collect::<Vec<_>>();
        let (lowers, array) = (measures(Measure::Lower), place.clone());
        Array {
            ty: place.ty.element().cloned().unwrap_or(Type::Opaque),
            extents: measures(Measure::Extent),
            element: Rc::new(move |_, position| {
                let subscripts = lowers.iter().zip(position).map(|(lower, at)| add(lower.clone(), at.clone()));
                Ok(array.clone().index(subscripts.collect()).load())
            }),
            is_variable: true,
            memory: Some(Memory { strides: measures(Measure::Stride), is_contiguous, whole: Some(place) }),
        }
    }

    pub fn whole(&self) -> Option<&Place> {
        self.memory.as_ref()?.whole.as_ref()
    }

    pub fn rank(&self) -> usize {
        self.extents.len()
    }

    pub fn lower(&self, dimension: usize) -> Expr {
        self.whole().map_or(int(1), |place| narrow(place.shape(Measure::Lower, dimension)))
    }

    pub fn upper(&self, dimension: usize) -> Expr {
        add(add(self.lower(dimension), self.extents[dimension].clone()), int(-1))
    }

    /// Each dimension's lower bound and extent.
    pub fn shape(&self) -> Vec<(Expr, Expr)> {
        (0..self.rank()).map(|d| (self.lower(d), self.extents[d].clone())).collect()
    }

    /// The number of elements.
    pub fn size(&self) -> Expr {
        narrow(self.extents.iter().map(|extent| wide(clamped(extent.clone()))).fold(wide(int(1)), multiply))
    }

    pub fn constant_size(&self) -> Option<usize> {
        self.extents.iter().try_fold(1usize, |size, extent| size.checked_mul(extent.as_int()?.max(0) as usize))
    }

    /// The position of the element that is this many from the first.
    pub fn position(&self, mut offset: Expr) -> Vec<Expr> {
        let mut position = Vec::new();
        for extent in &self.extents[..self.rank().saturating_sub(1)] {
            position.push(arithmetic(BinaryOp::Remainder, offset.clone(), extent.clone()));
            offset = arithmetic(BinaryOp::Divide, offset, extent.clone());
        }
        position.push(offset);
        position
    }
}

pub fn loaded(expr: &Expr) -> Option<&Place> {
    if let ExprKind::Load(place) = &expr.kind { Some(place) } else { None }
}

/// Stands for any value of a type, where only the type of a result is wanted.
pub fn placeholder(ty: Type) -> Expr {
    Expr { kind: ExprKind::Old, ty }
}

pub fn int(value: i64) -> Expr {
    Expr::int(value, if i32::try_from(value).is_ok() { Type::I32 } else { Type::I64 })
}

/// A constant in the smallest type that bounds use; anything else as it is.
pub fn narrow(value: Expr) -> Expr {
    value.as_int().map_or(value, int)
}

pub fn wide(value: Expr) -> Expr {
    value.convert(&Type::I64)
}

pub fn convert(value: Expr, ty: &Type) -> Expr {
    fold(value.convert(ty))
}

pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    fold(Expr::binary(op, left, right))
}

pub fn select(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    fold(Expr::select(condition.convert(&Type::BOOL), then, otherwise))
}

/// A call whose result has the type of its first argument.
pub fn call(function: Intrinsic, arguments: Vec<Expr>) -> Expr {
    let ty = arguments.first().map_or(Type::Opaque, |first| first.ty.clone());
    fold(Expr::intrinsic(function, arguments, ty))
}

pub fn zero(ty: &Type) -> Expr {
    match ty {
        Type::Pointer(_) => Expr::int(0, ty.clone()),
        _ if ty.is_scalar() => convert(int(0), ty),
        _ => Expr { kind: ExprKind::Aggregate(Vec::new()), ty: ty.clone() },
    }
}

/// Arithmetic on bounds and subscripts, in a type that holds both operands.
pub fn arithmetic(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    if left.as_int().is_some() && right.as_int().is_some() {
        let result = binary(op, wide(left), wide(right));
        return if op.is_comparison() { result } else { narrow(result) };
    }
    let (left, right) = (narrow(left), narrow(right));
    let ty = if left.ty == Type::I64 || right.ty == Type::I64 { Type::I64 } else { Type::I32 };
    binary(op, left.convert(&ty), right.convert(&ty))
}

pub fn add(left: Expr, right: Expr) -> Expr {
    match (left.as_int(), right.as_int()) {
        (Some(_), None) => add(right, left),
        (None, Some(offset @ -0x7fff_ffff..0)) => arithmetic(BinaryOp::Subtract, left, int(-offset)),
        _ => arithmetic(BinaryOp::Add, left, right),
    }
}

pub fn subtract(left: Expr, right: Expr) -> Expr {
    let ((left_base, left_offset), (right_base, right_offset)) = (split_offset(&left), split_offset(&right));
    if left_base == right_base {
        return int(left_offset.wrapping_sub(right_offset));
    }
    arithmetic(BinaryOp::Subtract, left, right)
}

pub fn multiply(left: Expr, right: Expr) -> Expr {
    match (left.as_int(), right.as_int()) {
        (Some(0), _) | (_, Some(0)) => int(0),
        _ => arithmetic(BinaryOp::Multiply, left, right),
    }
}

/// An integer as something plus a constant.
pub fn split_offset(value: &Expr) -> (Option<&Expr>, i64) {
    match &value.kind {
        ExprKind::Int(constant) => (None, *constant),
        ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), base, offset) => match offset.as_int() {
            Some(offset) => (Some(base), if *op == BinaryOp::Add { offset } else { offset.wrapping_neg() }),
            None => (Some(value), 0),
        },
        _ => (Some(value), 0),
    }
}

/// An extent that is not negative.
pub fn clamped(extent: Expr) -> Expr {
    if matches!(extent.kind, ExprKind::Shape(_, Measure::Extent, _)) {
        return extent;
    }
    let zero = Expr::int(0, extent.ty.clone());
    call(Intrinsic::Max, vec![extent, zero])
}

/// How many of `first`, `first + step` and so on do not pass `last`; negative for none.
pub fn trip_count(first: Expr, last: Expr, step: Expr) -> Expr {
    match step.as_int() {
        Some(-1) => add(subtract(first, last), int(1)),
        _ => arithmetic(BinaryOp::Divide, add(subtract(last, first), step.clone()), step),
    }
}
