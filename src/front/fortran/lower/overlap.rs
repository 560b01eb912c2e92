//! Whether the elements of an array statement can be assigned in any order: none may read what another writes.

use std::collections::HashSet;

use super::Lowerer;
use super::types::ComponentKind;
use super::value::split_offset;
use crate::ir::{self, Argument, Expr, ExprKind, Place, Projection, Stmt, StmtKind, VarId};

/// What a loop nest touches.
#[derive(Default)]
pub struct Accesses {
    /// Loop indices, and whatever else the nest declares.
    varying: HashSet<VarId>,
    writes: Vec<Place>,
    /// With whether more than the place itself may be read, from its address on.
    reads: Vec<(Place, bool)>,
}

impl Accesses {
    pub fn of(nest: &[Stmt]) -> Accesses {
        let mut all = Accesses::default();
        ir::walk(nest, &mut |stmt| match &stmt.kind {
            StmtKind::Loop(counted) => all.varying.extend([counted.index]),
            StmtKind::Declare(variable, _) | StmtKind::Allocate(variable, _) => all.varying.extend([*variable]),
            StmtKind::Assign(target, _) => all.writes.push(target.clone()),
            StmtKind::Call(call) => {
                all.writes.extend(call.result.clone());
                for argument in &call.arguments {
                    if let Argument::Reference(place) = argument {
                        all.reads.push((place.clone(), false));
                    }
                }
            }
            _ => {}
        });
        ir::walk_exprs(nest, &mut |expr| match &expr.kind {
            ExprKind::Load(place) => all.reads.push((place.clone(), false)),
            ExprKind::Address(place) => all.reads.push((place.clone(), true)),
            _ => {}
        });
        all.writes.retain(|place| !all.varying.contains(&place.variable));
        all.reads.retain(|(place, _)| !all.varying.contains(&place.variable));
        all
    }

    pub fn varies(&self, expr: &Expr) -> bool {
        expr.any(&|part| part.place().is_some_and(|place| self.varying.contains(&place.variable)))
    }
}

impl Lowerer<'_> {
    /// The places that one iteration of a nest may read, or write, after another has written them.
    pub(super) fn hazards(&self, accesses: &Accesses) -> Vec<Place> {
        let writes = accesses.writes.iter().map(|place| (place, false));
        let touched = accesses.reads.iter().map(|(place, is_open)| (place, *is_open)).chain(writes);
        let is_hazard = |&(read, is_open): &(&Place, bool)| {
            accesses.writes.iter().any(|write| self.may_collide(write, read, is_open, accesses))
        };
        touched.filter(is_hazard).map(|(place, _)| place.clone()).collect()
    }

    /// Whether statements read anything that a nest writes.
    pub(super) fn reads_written(&self, statements: &[Stmt], nest: &Accesses) -> bool {
        let reads = Accesses::of(statements).reads;
        reads.iter().any(|(read, _)| nest.writes.iter().any(|write| self.may_collide(write, read, true, nest)))
    }

    fn may_collide(&self, write: &Place, read: &Place, is_open: bool, nest: &Accesses) -> bool {
        let (ours, theirs) = (self.traits(write.variable), self.traits(read.variable));
        let through_pointer = |place: &Place, from: usize| {
            self.components_along(place)
                .into_iter()
                .skip(from)
                .flatten()
                .any(|part| part.kind == ComponentKind::Pointer)
        };
        let same_type = write.ty == read.ty || !write.ty.is_scalar() || !read.ty.is_scalar();
        if write.variable != read.variable {
            let (we_point, they_point) =
                (ours.is_pointer || through_pointer(write, 0), theirs.is_pointer || through_pointer(read, 0));
            let aliases = we_point && (they_point || theirs.is_target) || they_point && ours.is_target;
            return same_type && aliases || ours.shares_origin(&theirs);
        }
        let mut may_cross = false;
        for (step, pair) in write.path.iter().zip(&read.path).enumerate() {
            let are_apart = match pair {
                (Projection::Field(a), Projection::Field(b)) => a != b,
                (Projection::Index(a), Projection::Index(b)) => {
                    // Two fixed subscripts are either equal or never meet.
                    let is_fixed = |(a, b): &(&Expr, &Expr)| !is_open && !nest.varies(a) && !nest.varies(b);
                    may_cross |= is_open || a.iter().zip(b).any(|pair| pair.0 != pair.1 && !is_fixed(&pair));
                    may_cross |= a != b && (through_pointer(write, step) || through_pointer(read, step));
                    a.iter().zip(b).filter(is_fixed).any(|(a, b)| split_offset(a).0 == split_offset(b).0 && a != b)
                }
                _ => false,
            };
            if are_apart {
                let (we_point, they_point) = (through_pointer(write, step), through_pointer(read, step));
                return same_type && (we_point && they_point || (we_point || they_point) && ours.is_target);
            }
        }
        may_cross
            || is_open
            || read.path.len() < write.path.len() && read.subscripts().iter().all(|at| !nest.varies(at))
    }
}
