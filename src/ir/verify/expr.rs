//! The typing rules of expressions and places.

use super::{Checked, Verifier, is_value};
use crate::ir::{BinaryOp, Expr, ExprKind, Intrinsic, Place, Projection, Storage, Type, UnaryOp, VarId};

impl Verifier<'_> {
    pub(super) fn same(&self, found: &Type, wanted: &Type) -> Checked {
        require!(found == wanted, "{} stands where {} is due", self.unit.dump_type(found), self.unit.dump_type(wanted));
        Ok(())
    }

    pub(super) fn typed(&self, expr: &Expr, ty: &Type) -> Checked {
        self.expr(expr)?;
        self.same(&expr.ty, ty).map_err(|problem| format!("{problem}, as `{}`", self.unit.dump_expr(expr)))
    }

    pub(super) fn condition(&self, expr: &Expr) -> Checked {
        require!(matches!(expr.ty, Type::Bool(_)), "`{}` is not a truth value", self.unit.dump_expr(expr));
        self.expr(expr)
    }

    pub(super) fn integer(&self, expr: &Expr) -> Checked {
        require!(expr.ty.is_integer(), "`{}` is not an integer", self.unit.dump_expr(expr));
        self.expr(expr)
    }

    /// An initial value or a part of an aggregate, which may be an array.
    pub(super) fn initial(&self, expr: &Expr, ty: &Type) -> Checked {
        let (ExprKind::Aggregate(parts), Type::Array(element, dimensions)) = (&expr.kind, ty) else {
            return self.typed(expr, ty);
        };
        let size = dimensions.iter().fold(1, |size: i64, dimension| size.saturating_mul(dimension.extent));
        require!(parts.len() as i64 <= size, "an aggregate has more elements than its array");
        self.same(&expr.ty, ty)?;
        parts.iter().try_for_each(|part| self.initial(part, element))
    }

    pub(super) fn variable(&self, id: VarId) -> Checked {
        let variable = &self.unit[id];
        let is_scoped = matches!(variable.storage, Storage::Local | Storage::Reference);
        require!(!is_scoped || self.visible.contains(&id), "`{}` is used outside its scope", variable.name);
        Ok(())
    }

    pub(super) fn place(&self, place: &Place) -> Checked {
        self.variable(place.variable)?;
        place.subscripts().into_iter().try_for_each(|subscript| self.integer(subscript))?;
        let reached = place.path.iter().try_fold(self.unit[place.variable].ty.clone(), |ty, projection| {
            match (projection, &ty) {
                (Projection::Index(all), Type::Array(..) | Type::View(_) | Type::Descriptor(..)) => {
                    ty.element().filter(|_| all.len() == ty.rank()).cloned()
                }
                (Projection::Deref(_), Type::Pointer(target)) => Some((**target).clone()),
                (&Projection::Field(at), &Type::Record(id)) => {
                    self.unit[id].fields.get(at).map(|field| field.ty.clone())
                }
                (Projection::Field(0 | 1), &Type::Complex(part)) => Some(Type::Real(part)),
                _ => None,
            }
        });
        let problem =
            reached.map_or(Err("the path does not fit its variable".to_owned()), |ty| self.same(&place.ty, &ty));
        problem.map_err(|problem| format!("{problem}, in `{}`", self.unit.dump_place(place)))
    }

    pub(super) fn expr(&self, expr: &Expr) -> Checked {
        match (&expr.kind, &expr.ty, expr.place()) {
            (ExprKind::Aggregate(parts), &Type::Record(id), _) => {
                parts.iter().zip(&self.unit[id].fields).try_for_each(|(part, field)| self.initial(part, &field.ty))?;
            }
            (.., Some(place)) => self.place(place)?,
            _ => expr.operands().into_iter().try_for_each(|operand| self.expr(operand))?,
        }
        if self.fits(expr) {
            return Ok(());
        }
        let operands: Vec<String> = expr.operands().iter().map(|operand| self.unit.dump_type(&operand.ty)).collect();
        let (text, ty) = (self.unit.dump_expr(expr), self.unit.dump_type(&expr.ty));
        Err(format!("`{text}` cannot have type {ty} and operands ({})", operands.join(", ")))
    }

    /// Whether a node's type agrees with those of its operands.
    fn fits(&self, expr: &Expr) -> bool {
        let ty = &expr.ty;
        match &expr.kind {
            ExprKind::Int(value) => match ty {
                Type::Pointer(_) => *value == 0,
                _ => (ty.is_integer() || is_truth(ty)) && Expr::int(*value, ty.clone()) == *expr,
            },
            ExprKind::Real(value) => is_real(ty) && (value.is_nan() || Expr::real(*value, ty.clone()) == *expr),
            ExprKind::Text(_) => matches!(ty, Type::Pointer(_)),
            ExprKind::Aggregate(parts) if matches!(ty, Type::Descriptor(..) | Type::Array(..)) => parts.is_empty(),
            ExprKind::Aggregate(parts) => matches!(ty, &Type::Record(id)
                if parts.len() <= if self.unit[id].is_union { 1 } else { self.unit[id].fields.len() }),
            ExprKind::Load(place) => place.ty == *ty && is_value(ty),
            ExprKind::Address(place) => !matches!(place.ty, Type::View(_)) && *ty == place.ty.clone().pointer(),
            ExprKind::Shape(place, _, dimension) => *dimension < place.ty.rank() && *ty == Type::I64,
            ExprKind::Exists(_) => is_truth(ty),
            ExprKind::Unary(op, operand) => {
                operand.ty == *ty
                    && match op {
                        UnaryOp::Negate | UnaryOp::Parenthesised => is_arithmetic(ty),
                        UnaryOp::Not => is_truth(ty),
                        UnaryOp::BitNot => ty.is_integer(),
                    }
            }
            ExprKind::Binary(op, left, right) => binary_fits(*op, &left.ty, &right.ty, ty),
            ExprKind::Select(condition, then, otherwise) => {
                is_truth(&condition.ty) && then.ty == *ty && otherwise.ty == *ty
            }
            ExprKind::Convert(operand) => match (&operand.ty, ty) {
                (Type::Pointer(_), other) | (other, Type::Pointer(_)) => {
                    matches!(other, Type::Pointer(_) | Type::Int(_) | Type::Unsigned(_) | Type::Bool(_))
                }
                (from, to) => from.is_scalar() && to.is_scalar(),
            },
            ExprKind::Intrinsic(function, arguments) => {
                let types: Vec<&Type> = arguments.iter().map(|argument| &argument.ty).collect();
                self.intrinsic_fits(*function, &types, ty)
            }
            ExprKind::Old => self.old == Some(ty),
            ExprKind::IsLeader(_) => self.kernel.is_some() && *ty == Type::BOOL,
            ExprKind::Lane => self.kernel.is_some() && *ty == Type::I32,
        }
    }

    fn intrinsic_fits(&self, function: Intrinsic, arguments: &[&Type], ty: &Type) -> bool {
        use Intrinsic::*;
        let uniform = |count: usize| arguments.len() == count && arguments.iter().all(|&argument| argument == ty);
        match (function, arguments) {
            (_, [first, ..]) if first.is_emulated() && !function.takes_extended(!is_real(first)) => false,
            (Extended, _) => arguments == [&Type::Unsigned(8), &Type::I32] && *ty == Type::EXTENDED,
            (Quad, _) => arguments == [&Type::Unsigned(8); 2] && *ty == Type::QUAD,
            (Describe, [Type::Pointer(element), bounds @ ..]) => {
                *ty == Type::Descriptor(element.clone(), (bounds.len() / 2) as u8)
                    && bounds.iter().all(|&it| *it == Type::I64)
            }
            (Describe, _) => false,
            (Abs | Imaginary, &[&Type::Complex(part)]) => *ty == Type::Real(part),
            (Abs, _) => uniform(1) && is_arithmetic(ty),
            (Min | Max | Sign | Dim | Modulo, _) => uniform(2) && (ty.is_integer() || is_real(ty)),
            (Fmod | Remainder | RelaxedDivide | Atan2 | Hypot | NextAfter, _) => uniform(2) && is_real(ty),
            (Pow, _) => uniform(2) && is_floating(ty),
            (Powi, &[base, power]) => base == ty && is_arithmetic(ty) && power.is_integer(),
            (Fma, _) => uniform(3) && is_real(ty),
            (BesselJ | BesselY, &[&Type::I32, value]) | (Ldexp, &[value, &Type::I32]) => value == ty && is_real(ty),
            (Exponent, &[value]) => is_real(value) && *ty == Type::I32,
            (IsNan | IsInfinite | IsFinite | SignBit, &[value]) => is_real(value) && is_truth(ty),
            (Complex, &[&Type::Real(a), &Type::Real(b)]) => a == b && *ty == Type::Complex(a),
            (PopCount | LeadingZeros | TrailingZeros, &[value]) => value.is_integer() && *ty == Type::I32,
            (Ishft | Ishftc | Shifta | Ibits, &[value, ref counts @ ..]) => {
                value == ty && ty.is_integer() && !counts.is_empty() && counts.iter().all(|&count| *count == Type::I32)
            }
            (Reinterpret, &[value]) => {
                self.unit.layout(value).map(|at| at.size) == self.unit.layout(ty).map(|at| at.size)
            }
            (AreApart, _) => uniform(2) && is_truth(ty),
            (OnDevice, &[&Type::I32]) => is_truth(ty),
            (TeamNumber | TeamCount | ThreadNumber, arguments) => arguments.is_empty() && *ty == Type::I32,
            (Powi | BesselJ | BesselY | Ldexp | Exponent | IsNan | IsInfinite | IsFinite | SignBit, _) => false,
            (Complex | Imaginary | PopCount | LeadingZeros | TrailingZeros | Reinterpret | OnDevice, _) => false,
            _ => uniform(1) && is_floating(ty),
        }
    }
}

fn binary_fits(op: BinaryOp, left: &Type, right: &Type, ty: &Type) -> bool {
    use BinaryOp::*;
    let is_uniform = left == right && left == ty;
    match (op, left, right) {
        (Subtract, Type::Pointer(_), Type::Pointer(_)) => left == right && *ty == Type::I64,
        (Add | Subtract, Type::Pointer(_), _) => right.is_integer() && left == ty,
        (Add | Subtract | Multiply | Divide, ..) => is_uniform && is_arithmetic(ty),
        (Remainder | BitAnd | BitOr | BitXor, ..) => is_uniform && ty.is_integer(),
        (ShiftLeft | ShiftRight, ..) => left == ty && ty.is_integer() && right.is_integer(),
        (And | Or, ..) => is_truth(left) && is_truth(right) && is_truth(ty),
        (Less | LessEqual | Greater | GreaterEqual, Type::Complex(_), _) => false,
        _ => left == right && (left.is_scalar() || matches!(left, Type::Pointer(_))) && is_truth(ty),
    }
}

fn is_truth(ty: &Type) -> bool {
    matches!(ty, Type::Bool(_))
}

fn is_real(ty: &Type) -> bool {
    matches!(ty, Type::Real(_))
}

fn is_floating(ty: &Type) -> bool {
    matches!(ty, Type::Real(_) | Type::Complex(_))
}

fn is_arithmetic(ty: &Type) -> bool {
    ty.is_integer() || is_floating(ty)
}
