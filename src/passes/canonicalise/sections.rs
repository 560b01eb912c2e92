//! Rewrites an access through a pointer or a view as one to the array that it points into.
//!
//! ```text
//! row = a + i * n;  row[k]                 a[i * n + k]
//! column => t(i, :, j);  column(k)         t(i, k, j)
//! ```
//!
//! The analyses take each subscript to stay within its own dimension. A dummy array with an explicit shape need not
//! keep to its actual argument's dimensions, so it counts as a section only under conditions.

use crate::analysis::symbolic::Polynomial;
use crate::ir::*;

/// The element that is `offset` on from where a pointer points.
pub fn dereference(unit: &Unit, pointer: &Expr, offset: Expr) -> Option<Place> {
    let add = |start: &Expr, sign: i64, offset: &Expr| match offset.as_int() {
        Some(0) if sign == 1 => start.clone(),
        _ => Polynomial::of(start).times(&sign.into()).plus(&Polynomial::of(offset)).to_expr(),
    };
    match &pointer.kind {
        ExprKind::Load(place) => Some(place.clone().deref(offset)),
        ExprKind::Binary(BinaryOp::Add, base, start) => dereference(unit, base, add(start, 1, &offset)),
        ExprKind::Binary(BinaryOp::Subtract, base, start) => dereference(unit, base, add(start, -1, &offset)),
        ExprKind::Select(test, then, otherwise) => {
            let [mut then, otherwise] =
                [dereference(unit, then, offset.clone())?, dereference(unit, otherwise, offset)?];
            let (true, [Projection::Deref(first)], [Projection::Deref(second)]) =
                (then.variable == otherwise.variable, &mut then.path[..], &otherwise.path[..])
            else {
                return None;
            };
            *first =
                Expr::select((**test).clone(), first.clone().convert(&Type::I64), second.clone().convert(&Type::I64));
            Some(then)
        }
        ExprKind::Address(place) if pointer.ty.element() == Some(&place.ty) => {
            let (is_contiguous, mut element) =
                (unit.types_along(place).last().is_some_and(has_unit_stride), place.clone());
            match element.path.last_mut() {
                _ if offset.as_int() == Some(0) => {}
                Some(Projection::Deref(start)) => *start = add(start, 1, &offset),
                Some(Projection::Index(starts)) if starts.len() == 1 && is_contiguous => {
                    starts[0] = add(&starts[0], 1, &offset)
                }
                _ => return None,
            }
            Some(element)
        }
        _ => None,
    }
}

fn has_unit_stride(array: &Type) -> bool {
    matches!(array, Type::Array(..)) || matches!(array, Type::View(view) if view.unit_stride)
}

/// How a view's subscripts map to those of an array.
#[derive(Clone, Debug)]
pub struct Section {
    /// The array's element at which the view starts.
    start: Place,
    /// For each dimension of the view: the array's dimension, and the step along it.
    steps: Vec<(usize, i64)>,
    /// What must hold for the mapping to be right.
    pub conditions: Vec<Expr>,
}

impl Section {
    pub fn of(unit: &Unit, base: &Expr, axes: &[Axis]) -> Option<Section> {
        let ExprKind::Address(start) = &base.kind else { return None };
        let (Projection::Index(starts), outer) = start.path.split_last()? else { return None };
        let array =
            Place { variable: start.variable, path: outer.to_vec(), ty: unit.types_along(start).last()?.clone() };
        if !array.ty.is_array() || base.ty.element() != Some(&start.ty) || axes.len() > starts.len() {
            return None;
        }

        let mut conditions = Vec::new();
        let matched: Option<Vec<_>> = axes.iter().map(|axis| step_along(&array, &axis.stride)).collect();
        let is_increasing = |steps: &Vec<(usize, i64)>| steps.is_sorted_by(|faster, slower| faster.0 < slower.0);
        let steps = matched.filter(is_increasing).unwrap_or_else(|| {
            for (dimension, axis) in axes.iter().enumerate() {
                let own = array.shape(Measure::Stride, dimension);
                conditions
                    .extend((own != axis.stride).then(|| Expr::binary(BinaryOp::Equal, own, axis.stride.clone())));
            }
            (0..axes.len()).map(|dimension| (dimension, 1)).collect()
        });

        // Only a real section takes its strides from the array, and that stays within its dimensions.
        let names_stride = |node: &Expr| matches!(node.kind, ExprKind::Shape(_, Measure::Stride, _));
        let is_section = conditions.is_empty() && axes.iter().any(|axis| axis.stride.any(&names_stride));
        for (axis, &(dimension, step)) in axes.iter().zip(&steps).filter(|_| !is_section) {
            if dimension + 1 < starts.len() {
                conditions.extend(fits(&array, dimension, &starts[dimension], axis).filter(|_| step == 1)?);
            }
        }
        Some(Section { start: start.clone(), steps, conditions })
    }

    pub fn element(&self, axes: &[Axis], subscripts: &[Expr]) -> Place {
        let mut element = self.start.clone();
        let Some(Projection::Index(starts)) = element.path.last_mut() else {
            unreachable!("a section starts at an element")
        };
        for ((subscript, axis), &(dimension, step)) in subscripts.iter().zip(axes).zip(&self.steps) {
            let offset = Polynomial::difference(subscript, &axis.lower).times(&step.into());
            starts[dimension] = offset.plus(&Polynomial::of(&starts[dimension])).to_expr();
        }
        element
    }
}

/// The dimension of an array whose stride this is a multiple of, and that multiple.
fn step_along(array: &Place, stride: &Expr) -> Option<(usize, i64)> {
    let Polynomial { terms } = Polynomial::of(stride);
    let [stride] = &terms[..] else { return None };
    (0..array.ty.rank()).rev().find_map(|dimension| {
        let step = stride.divided_by(Polynomial::of(&array.shape(Measure::Stride, dimension)).terms.first()?)?;
        step.factors.is_empty().then_some((dimension, step.coefficient))
    })
}

/// Whether an axis that begins at `start` ends within a dimension: `None` if that is unlikely, and otherwise the
/// condition for it, if one is needed.
fn fits(array: &Place, dimension: usize, start: &Expr, axis: &Axis) -> Option<Option<Expr>> {
    let extent = Polynomial::of(&axis.extent);
    // `a(*)` and `a(1)` say nothing of their size, and `a(n * m)` is meant to span several dimensions.
    if extent.as_constant().is_some_and(|extent| extent <= 1) || extent.terms.iter().any(|term| term.factors.len() > 1)
    {
        return None;
    }
    let skipped = Polynomial::difference(start, &array.shape(Measure::Lower, dimension));
    let (room, needed) = (Polynomial::of(&array.shape(Measure::Extent, dimension)), skipped.plus(&extent));
    match room.minus(&needed).as_constant() {
        Some(spare) => (spare >= 0).then_some(None),
        None => Some(Some(room.is_at_least(&needed))),
    }
}
