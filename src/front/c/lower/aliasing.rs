//! What is known of host variables only once the whole file is lowered: who reads them, and what they may overlap.

use std::collections::HashSet;

use super::Lowerer;
use crate::ir::{self, ConstructKind, HostSource, Stmt, StmtKind, Storage, Type, Unit, VarId};

impl Lowerer<'_> {
    /// Two arrays never overlap, but either may be what a pointer points into. So an object may alias only if a region
    /// uses it together with a pointer that is not `restrict`.
    pub(super) fn settle_host_variables(&mut self) {
        let mut beside_pointers = HashSet::new();
        for construct in &self.unit.constructs {
            let ConstructKind::Compute(compute) = &construct.kind else { continue };
            let used = host_variables(&self.unit, &compute.body);
            let may_point_anywhere = |&variable: &VarId| {
                self.unit[variable].host().is_some_and(|host| host.may_alias)
                    || holds_pointers(&self.unit, &self.unit[variable].ty)
            };
            if used.iter().any(may_point_anywhere) {
                beside_pointers.extend(used);
            }
        }
        for object in &self.objects {
            let Some((variable, _)) = object.variable else { continue };
            let holds_pointers = holds_pointers(&self.unit, &self.unit[variable].ty);
            let is_reachable = !self.unit[variable].ty.is_scalar() || object.is_addressed || object.is_global;
            if let Storage::Host(host) = &mut self.unit[variable].storage {
                host.read_by_host = object.is_mentioned || object.is_addressed || object.is_static();
                let is_target =
                    object.declared.ty.target().is_none() && is_reachable && beside_pointers.contains(&variable);
                host.may_alias |= holds_pointers || is_target;
            }
        }
    }
}

/// Those that a region names and, if it calls a routine, every global that routines use.
fn host_variables(unit: &Unit, body: &[Stmt]) -> HashSet<VarId> {
    let mut used = HashSet::new();
    ir::walk(body, &mut |stmt| used.extend(stmt.places().iter().map(|place| place.variable)));
    ir::walk_exprs(body, &mut |expr| used.extend(expr.place().map(|place| place.variable)));
    if ir::any_stmt(body, &|stmt| matches!(stmt.kind, StmtKind::Call(_))) {
        let is_global =
            |&variable: &VarId| unit[variable].host().is_some_and(|host| matches!(host.source, HostSource::Getter(_)));
        used.extend((0..unit.variables.len() as u32).map(VarId).filter(is_global));
    }
    used.retain(|&variable| unit[variable].host().is_some());
    used
}

/// Whether a variable of this type, or what it points to, has pointers inside it.
fn holds_pointers(unit: &Unit, ty: &Type) -> bool {
    fn has_pointer(unit: &Unit, ty: &Type, seen: &mut HashSet<ir::RecordId>) -> bool {
        match ty {
            Type::Pointer(_) => true,
            Type::Record(record) => {
                seen.insert(*record) && unit[*record].fields.iter().any(|field| has_pointer(unit, &field.ty, seen))
            }
            _ => ty.element().is_some_and(|element| has_pointer(unit, element, seen)),
        }
    }
    has_pointer(unit, ty.element().unwrap_or(ty), &mut HashSet::new())
}
