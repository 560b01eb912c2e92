//! Works out which part of a pointer's target, or of an array of unknown size, a region touches, so that it can be
//! copied without a clause.

use super::rewrite::{self, substitute};
use super::split::is_evaluable;
use crate::analysis::affine::{Slope, slope};
use crate::analysis::effects::{self, Scan, Variables};
use crate::analysis::flow;
use crate::ir::*;

/// The most nodes that a subscript may grow to when the variables in it are replaced by their values.
const LARGEST_VALUE: usize = 200;

/// First and last values of the slowest subscript, as `I64`, or nothing unless every access is understood. `holds`
/// says which variables the launcher knows when the region starts.
pub fn touched(scan: Scan, body: &Block, pointer: VarId, holds: &dyn Fn(VarId) -> bool) -> Vec<(Expr, Expr)> {
    let (mut set, mut unsteady) = (Variables::new(), scan.block(body).escaped);
    if unsteady.contains(&pointer) {
        return Vec::new();
    }
    walk(body, &mut |stmt| match stmt.kind {
        StmtKind::Declare(_, None) => {}
        StmtKind::Declare(variable, _) => unsteady.extend((!set.insert(variable)).then_some(variable)),
        _ => unsteady.extend(scan.header(stmt).assigned.into_iter().filter(|&variable| !set.insert(variable))),
    });
    let (loops, guards, values, ranges) = Default::default();
    let mut search = Search { scan, pointer, holds, unsteady, loops, guards, values, ranges };
    search.block(body).map_or_else(Vec::new, |()| search.ranges)
}

struct Search<'a> {
    scan: Scan<'a>,
    pointer: VarId,
    holds: &'a dyn Fn(VarId) -> bool,
    /// The variables that more than one statement may set.
    unsteady: Variables,
    /// What the other integers hold, from their assignment to the end of its block.
    values: Vec<(VarId, Expr)>,
    loops: Vec<&'a Loop>,
    /// The conditions around the current statement.
    guards: Vec<&'a Expr>,
    ranges: Vec<(Expr, Expr)>,
}

impl<'a> Search<'a> {
    fn block(&mut self, block: &'a [Stmt]) -> Option<()> {
        let (outer_guards, outer_values) = (self.guards.len(), self.values.len());
        for stmt in block {
            if self.scan.header(stmt).used_by_callees.contains(&self.pointer) {
                return None;
            }
            stmt.places().into_iter().try_for_each(|place| self.place(place))?;
            stmt.exprs().into_iter().try_for_each(|expr| self.expr(expr))?;
            self.note_value(stmt);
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
        self.values.truncate(outer_values);
        Some(())
    }

    fn note_value(&mut self, stmt: &Stmt) {
        let (variable, value) = match &stmt.kind {
            StmtKind::Declare(variable, Some(value)) => (*variable, value),
            StmtKind::Assign(Place { variable, path, .. }, value) if path.is_empty() => (*variable, value),
            _ => return,
        };
        if value.ty.is_integer() && !self.unsteady.contains(&variable) && !value.mentions(variable) {
            let (value, mut nodes) = (self.expanded(value), 0);
            value.walk(&mut |_| nodes += 1);
            self.values.extend((nodes <= LARGEST_VALUE).then_some((variable, value)));
        }
    }

    fn expanded(&self, expr: &Expr) -> Expr {
        let mut expr = expr.clone();
        self.values.iter().for_each(|(variable, value)| substitute(&mut expr, *variable, value));
        expr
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
        let offset = match place.path.first()? {
            Projection::Deref(offset) => offset,
            Projection::Index(subscripts) => subscripts.last()?,
            Projection::Field(_) => return None,
        };
        let is_rows = matches!(self.scan.unit[self.pointer].ty.element(), Some(Type::Pointer(_)));
        if is_rows && effects::indirections(self.scan.unit, place) > 1 {
            return None;
        }
        let offset = self.expanded(offset).convert(&Type::I64);
        let (mut first, mut last) = (offset.clone(), offset);
        for counted in self.loops.iter().rev() {
            if !first.mentions(counted.index) && !last.mentions(counted.index) {
                continue;
            }
            let is_restricted = self.guards.iter().any(|guard| tests_index(&self.expanded(guard), counted.index));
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
                let end = if is_at_end { rewrite::last_index(counted) } else { counted.first.clone() };
                substitute(bound, counted.index, &self.expanded(&end));
            }
        }
        let range = (first, last);
        // Data is mapped before the launcher has any array's layout.
        let is_known = |bound: &Expr| {
            is_evaluable(self.scan.unit, bound, self.holds)
                && !bound.any(&|node| matches!(node.kind, ExprKind::Shape(..) | ExprKind::Exists(_)))
        };
        if !is_known(&range.0) || !is_known(&range.1) {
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
