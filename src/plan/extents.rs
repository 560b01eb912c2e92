//! Works out which elements of a pointer's target a region touches, so that it can be copied without a clause.

use super::rewrite::{self, substitute};
use super::split::is_evaluable;
use crate::analysis::affine::{Slope, slope};
use crate::analysis::effects::{self, Scan};
use crate::analysis::flow;
use crate::ir::*;

/// First and last subscripts, as `I64`, or nothing unless every access is understood. `holds` says which variables
/// the launcher knows when the region starts.
pub fn touched(scan: Scan, kernels: &[&Block], pointer: VarId, holds: &dyn Fn(VarId) -> bool) -> Vec<(Expr, Expr)> {
    let mut search = Search { scan, pointer, holds, loops: Vec::new(), guards: Vec::new(), ranges: Vec::new() };
    let is_known =
        kernels.iter().all(|body| !scan.block(body).escaped.contains(&pointer) && search.block(body).is_some());
    if is_known { search.ranges } else { Vec::new() }
}

struct Search<'a> {
    scan: Scan<'a>,
    pointer: VarId,
    holds: &'a dyn Fn(VarId) -> bool,
    loops: Vec<&'a Loop>,
    /// The conditions around the current statement.
    guards: Vec<&'a Expr>,
    ranges: Vec<(Expr, Expr)>,
}

impl<'a> Search<'a> {
    fn block(&mut self, block: &'a [Stmt]) -> Option<()> {
        let outer_guards = self.guards.len();
        for stmt in block {
            if self.scan.header(stmt).used_by_callees.contains(&self.pointer) {
                return None;
            }
            stmt.places().into_iter().try_for_each(|place| self.place(place))?;
            stmt.exprs().into_iter().try_for_each(|expr| self.expr(expr))?;
            let (loops, guards) = (self.loops.len(), self.guards.len());
            self.loops.extend(stmt.as_loop());
            if stmt.as_loop().is_none() {
                self.guards.extend(stmt.exprs());
            }
            stmt.blocks().into_iter().try_for_each(|inner| self.block(inner))?;
            self.loops.truncate(loops);
            // What follows a branch is guarded by its condition too.
            if !flow::jumps_out(std::slice::from_ref(stmt), None) {
                self.guards.truncate(guards);
            }
        }
        self.guards.truncate(outer_guards);
        Some(())
    }

    fn expr(&mut self, expr: &'a Expr) -> Option<()> {
        expr.place().into_iter().try_for_each(|place| self.place(place))?;
        let short_circuits =
            matches!(expr.kind, ExprKind::Select(..) | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..));
        let guards = self.guards.len();
        for (position, operand) in expr.operands().into_iter().enumerate() {
            self.expr(operand)?;
            self.guards.extend((short_circuits && position == 0).then_some(operand));
        }
        self.guards.truncate(guards);
        Some(())
    }

    fn place(&mut self, place: &Place) -> Option<()> {
        if place.variable != self.pointer {
            return Some(());
        }
        let Some(Projection::Deref(offset)) = place.path.first() else { return None };
        let is_rows = matches!(self.scan.unit[self.pointer].ty.element(), Some(Type::Pointer(_)));
        if is_rows && effects::indirections(self.scan.unit, place) > 1 {
            return None;
        }
        let offset = offset.clone().convert(&Type::I64);
        let (mut first, mut last) = (offset.clone(), offset);
        for counted in self.loops.iter().rev() {
            if !first.mentions(counted.index) && !last.mentions(counted.index) {
                continue;
            }
            let is_restricted = self.guards.iter().any(|guard| tests_index(guard, counted.index));
            if is_restricted || flow::jumps_out(&counted.body, Some(counted.label)) {
                return None;
            }
            for (bound, wants_largest) in [(&mut first, false), (&mut last, true)] {
                let grows = match slope(bound, counted.index) {
                    Slope::Constant(change) => change > 0,
                    Slope::Zero | Slope::Invariant => true,
                    Slope::Unknown => return None,
                };
                let is_at_end = (grows == counted.ascending?) == wants_largest;
                substitute(
                    bound,
                    counted.index,
                    &if is_at_end { rewrite::last_index(counted) } else { counted.first.clone() },
                );
            }
        }
        let range = (first, last);
        if ![&range.0, &range.1].iter().all(|bound| is_evaluable(self.scan.unit, bound, self.holds)) {
            return None;
        }
        if !self.ranges.contains(&range) {
            self.ranges.push(range);
        }
        Some(())
    }
}

/// Whether a condition looks at the index itself, and not only at the elements that it selects.
fn tests_index(condition: &Expr, index: VarId) -> bool {
    match &condition.kind {
        ExprKind::Load(place) => place.variable == index,
        _ => condition.operands().into_iter().any(|operand| tests_index(operand, index)),
    }
}
