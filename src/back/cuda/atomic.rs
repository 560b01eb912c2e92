//! Atomic statements, as the hardware's own operation wherever there is one.

use super::function::Function;
use crate::analysis::effects;
use crate::ir::*;

impl Function<'_> {
    pub fn atomic(&mut self, atomic: &Atomic) {
        let scope = self.names.open_scope();
        self.old = self.names.fresh("old");
        let Atomic { target, update, capture } = atomic;
        let (ty, address, old) = (self.file.type_name(&target.ty), self.address(target), &self.old);
        let keep = capture.as_ref().map_or(String::new(), |capture| format!("{} = ", self.lvalue(capture)));
        let is_own = !self.binding(target.variable).is_shared && effects::indirections(self.unit(), target) == 0;
        let line = match (update, update.as_ref().and_then(combination)) {
            (None, _) if is_own => format!("{keep}{};", self.lvalue(target)),
            // A GPU has no atomic operations on a thread's own memory, and needs none.
            (Some(update), _) if is_own => {
                let kept = if keep.is_empty() { keep } else { format!(" {keep}{old};") };
                format!("{{ const auto {old} = {0}; {0} = {1};{kept} }}", self.lvalue(target), self.value(update))
            }
            (None, _) => format!("{keep}accx::atomic_read({address});"),
            (Some(update), _) if !uses_old(update) => {
                format!("{keep}accx::atomic_exchange({address}, {});", self.exact(update))
            }
            (_, Some((op, operand))) => {
                let function = if capture.is_some() { "atomic_combine" } else { "atomic_accumulate" };
                format!("{keep}accx::{function}<accx::op::{}>({address}, {});", op.name(), self.exact(&operand))
            }
            (Some(update), None) => {
                let parameter = self.file.declaration(&target.ty, old);
                format!(
                    "{keep}accx::atomic_update({address}, [&]({parameter}) -> {ty} {{ return {}; }});",
                    self.value(update)
                )
            }
        };
        self.code.line(line);
        self.names.close_scope(scope);
    }
}

fn uses_old(expr: &Expr) -> bool {
    expr.any(&|node| node.kind == ExprKind::Old)
}

/// An update as `old op operand`.
fn combination(update: &Expr) -> Option<(ReductionOp, Expr)> {
    let (op, left, right) = match &update.kind {
        _ if !update.ty.is_scalar() || matches!(update.ty, Type::Bool(_)) => return None,
        ExprKind::Unary(UnaryOp::Parenthesised, inner) => return combination(inner),
        ExprKind::Intrinsic(Intrinsic::Min, pair) => (ReductionOp::Min, &pair[0], pair[1].clone()),
        ExprKind::Intrinsic(Intrinsic::Max, pair) => (ReductionOp::Max, &pair[0], pair[1].clone()),
        ExprKind::Binary(BinaryOp::Subtract, left, right) if !uses_old(right) => {
            (ReductionOp::Add, &**left, Expr::unary(UnaryOp::Negate, (**right).clone()))
        }
        ExprKind::Binary(op, left, right) => {
            let op = match op {
                BinaryOp::Add => ReductionOp::Add,
                BinaryOp::Multiply => ReductionOp::Multiply,
                BinaryOp::BitAnd => ReductionOp::BitAnd,
                BinaryOp::BitOr => ReductionOp::BitOr,
                BinaryOp::BitXor => ReductionOp::BitXor,
                _ => return None,
            };
            (op, &**left, (**right).clone())
        }
        _ => return None,
    };
    match (&left.kind, &right.kind) {
        (ExprKind::Old, _) if !uses_old(&right) => Some((op, right)),
        (_, ExprKind::Old) if !uses_old(left) => Some((op, left.clone())),
        _ if op == ReductionOp::Add && !uses_old(&right) => {
            let (inner, first) = combination(left)?;
            (inner == op).then(|| (op, Expr::binary(BinaryOp::Add, first, right)))
        }
        _ => None,
    }
}
