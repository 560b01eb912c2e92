//! Whether two names may share storage. Every pass, and both front ends, ask this one analysis.
//!
//! An [`Access`] says which [`Object`] a load or store starts from. [`Aliases`] follows the pointers that a region or
//! routine sets itself, whatever the order of its statements. For all other variables it goes by what the language
//! declares: [`Sharing`] and [`Unit::overlays`].

mod access;
mod points_to;

pub use self::access::{Access, Accesses, Object};
pub use self::points_to::Aliases;
use crate::ir::*;

/// How much it takes to believe that two accesses overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// The language allows it.
    Possible,
    /// The source shows it: one name, a pointer set in device code, an `equivalence`. Where a directive says that a
    /// loop is independent, nothing less is a reason to doubt it.
    Visible,
}

/// How the storage of two objects is related.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Relation {
    Apart,
    /// They are one object, or one is a part of the other.
    Same,
    /// A declaration may lay these variables over each other, whatever their types.
    Overlaid(VarId, VarId),
    /// One of these variables may be associated with the other.
    Associable(VarId, VarId),
    /// An address that was not followed may lead to the other object.
    Unknown,
}

impl Aliases {
    pub fn may_overlap(&self, unit: &Unit, first: &Access, second: &Access, evidence: Evidence) -> bool {
        let is_one_name = first.object == second.object && first.object.variable().is_some();
        if is_one_name {
            return first.fields.iter().zip(&second.fields).all(|(a, b)| a == b);
        }
        self.object_pairs(first, second).into_iter().any(|(a, b)| match self.relation(unit, a, b) {
            Relation::Apart => false,
            Relation::Same | Relation::Overlaid(..) => true,
            Relation::Associable(..) | Relation::Unknown => {
                let is_visible = [a, b].iter().any(|&object| self.is_local(object));
                (evidence == Evidence::Possible || is_visible)
                    && types_may_alias(unit, &first.ty, &second.ty)
                    && self.can_reach(unit, first, a, b)
                    && self.can_reach(unit, second, b, a)
            }
        })
    }

    /// The pairs of host variables that must not overlap for two accesses to be apart, which a launcher can check.
    /// Gives `None` if no such check would do.
    pub fn apart_if_disjoint(&self, unit: &Unit, first: &Access, second: &Access) -> Option<Vec<(VarId, VarId)>> {
        let mut pairs = Vec::new();
        for (a, b) in self.object_pairs(first, second) {
            let is_on_host = |variable: VarId| unit[variable].host().is_some();
            let are_arrays = |x: VarId, y: VarId| !unit[x].ty.is_scalar() && !unit[y].ty.is_scalar();
            match self.relation(unit, a, b) {
                Relation::Apart => {}
                Relation::Associable(..) | Relation::Unknown
                    if !self.can_reach(unit, first, a, b) || !self.can_reach(unit, second, b, a) => {}
                // Between arrays the check costs so little that it is made even for programs that pun types.
                Relation::Associable(x, y) if !are_arrays(x, y) && !types_may_alias(unit, &first.ty, &second.ty) => {}
                Relation::Overlaid(x, y) | Relation::Associable(x, y) if is_on_host(x) && is_on_host(y) => {
                    pairs.push((x.min(y), x.max(y)));
                }
                Relation::Associable(..) | Relation::Unknown if !types_may_alias(unit, &first.ty, &second.ty) => {}
                _ => return None,
            }
        }
        Some(pairs)
    }

    /// Whether some of the `stores` may change the value of an expression.
    pub fn may_change(&self, unit: &Unit, stores: &Accesses, expr: &Expr, evidence: Evidence) -> bool {
        let loads = Accesses::of_expr(unit, expr).loads;
        loads.iter().any(|load| stores.stores.iter().any(|store| self.may_overlap(unit, load, store, evidence)))
    }

    /// Whether some of the accesses may reach a variable's own storage without naming it.
    pub fn reach_indirectly<'a>(
        &self,
        unit: &Unit,
        mut accesses: impl Iterator<Item = &'a Access>,
        variable: VarId,
        evidence: Evidence,
    ) -> bool {
        let own = Access::of_storage(unit, variable);
        self.may_have_other_names(unit, variable)
            && accesses.any(|access| access.object != own.object && self.may_overlap(unit, access, &own, evidence))
    }

    /// Whether code that may use all of the variables in `names` can reach `variable` through another of them.
    pub fn is_reachable_from<'a>(&self, unit: &Unit, names: impl Iterator<Item = &'a VarId>, variable: VarId) -> bool {
        if !self.may_have_other_names(unit, variable) {
            return false;
        }
        let accesses: Vec<Access> = names.flat_map(|&name| Access::all_through(unit, name)).collect();
        self.reach_indirectly(unit, accesses.iter(), variable, Evidence::Possible)
    }

    /// Whether the elements or targets of two variables may overlap, whatever their types.
    pub fn data_may_overlap(&self, unit: &Unit, first: VarId, second: VarId) -> bool {
        let [first, second] = [first, second].map(|variable| Access::of_data(unit, variable));
        self.object_pairs(&first, &second).into_iter().any(|(a, b)| self.relation(unit, a, b) != Relation::Apart)
    }

    /// A quick test that clears most variables.
    fn may_have_other_names(&self, unit: &Unit, variable: VarId) -> bool {
        self.sharing(unit, Object::Storage(variable)) != Sharing::Unshared
            || self.is_address_taken(variable)
            || unit[variable].host().is_some_and(|host| host.parent.is_some() || !unit[variable].ty.is_scalar())
            || unit.overlays_of(variable).next().is_some()
    }

    fn object_pairs(&self, first: &Access, second: &Access) -> Vec<(Object, Object)> {
        let others = self.resolve(second.object);
        self.resolve(first.object).into_iter().flat_map(|a| others.iter().map(move |&b| (a, b))).collect()
    }

    /// Both objects are resolved.
    fn relation(&self, unit: &Unit, first: Object, second: Object) -> Relation {
        let when = |holds: bool, relation: Relation| if holds { relation } else { Relation::Apart };
        let (first_sharing, second_sharing) = (self.sharing(unit, first), self.sharing(unit, second));
        match (first.variable(), second.variable()) {
            (Some(a), Some(b)) if a == b => when(first == second, Relation::Same),
            (Some(a), Some(b)) if is_part_of(unit, a, b) || is_part_of(unit, b, a) => Relation::Same,
            (Some(a), Some(b)) if unit.overlays.contains(&(a, b)) => Relation::Overlaid(a, b),
            (Some(a), Some(b)) => {
                let is_associable = match (first_sharing, second_sharing) {
                    (Sharing::Unshared, _) | (_, Sharing::Unshared) | (Sharing::Target, Sharing::Target) => false,
                    (Sharing::Alias, _) | (_, Sharing::Alias) => true,
                    (Sharing::Component, _) | (_, Sharing::Component) => may_be_one_component(unit, a, b),
                };
                when(is_associable, Relation::Associable(a, b))
            }
            (Some(variable), None) => {
                let is_exposed = match (first, second) {
                    (_, Object::Unknown) => self.is_address_taken(variable) || matches!(first, Object::Target(_)),
                    _ => self.escapes(first),
                };
                when(is_exposed || first_sharing != Sharing::Unshared, Relation::Unknown)
            }
            (None, Some(_)) => self.relation(unit, second, first),
            (None, None) => Relation::Unknown,
        }
    }

    /// What pointers from outside the body may do with a resolved object.
    fn sharing(&self, unit: &Unit, object: Object) -> Sharing {
        match object {
            _ if self.is_local(object) => Sharing::Unshared,
            // The declaration of a pointer speaks of its target.
            Object::Storage(variable) if matches!(unit[variable].ty, Type::Pointer(_)) => Sharing::Unshared,
            Object::Storage(variable) | Object::Target(variable) => unit[variable].sharing,
            Object::Indirect | Object::Unknown => Sharing::Alias,
        }
    }

    /// Whether an access to `object` can land in `other`. An element or a field is never a variable that holds one
    /// value, unless that is itself a name for some element or field.
    fn can_reach(&self, unit: &Unit, access: &Access, object: Object, other: Object) -> bool {
        let Object::Storage(variable) = other else { return true };
        let Variable { ty, sharing, .. } = &unit[variable];
        let is_alone = (ty.is_scalar() && matches!(sharing, Sharing::Unshared | Sharing::Target)
            || matches!(ty, Type::Pointer(_)))
            && unit[variable].host().is_none_or(|host| host.parent.is_none());
        let is_in_aggregate =
            access.is_in_aggregate || self.is_subscripted(access.object) || self.is_subscripted(object);
        !is_alone || !is_in_aggregate || self.is_local(other)
    }
}

/// Whether `part` is a component of `whole` that was made a variable of its own.
fn is_part_of(unit: &Unit, part: VarId, whole: VarId) -> bool {
    let parent = |&variable: &VarId| unit[variable].host()?.parent;
    std::iter::successors(parent(&part), parent).any(|ancestor| ancestor == whole)
}

/// Whether two variables that are not pointers can be one component of one object, or a component and its object.
fn may_be_one_component(unit: &Unit, first: VarId, second: VarId) -> bool {
    let parents = [first, second].map(|variable| unit[variable].host().and_then(|host| host.parent));
    let are_siblings = parents[0].is_some() && parents[0] == parents[1];
    let [first, second] = [first, second].map(|variable| &unit[variable].ty);
    let has_parts = |ty: &Type| !ty.element().unwrap_or(ty).is_scalar();
    !are_siblings && (first.is_scalar() == second.is_scalar() || has_parts(first) || has_parts(second))
}

/// Both languages let an object be reached only as its own type, as bytes, or as part of something larger.
fn types_may_alias(unit: &Unit, first: &Type, second: &Type) -> bool {
    use Type::*;
    match (first, second) {
        _ if unit.rules.allows_type_punning => true,
        (Int(1) | Unsigned(1) | Record(_) | Array(..) | Opaque, _) => true,
        (_, Int(1) | Unsigned(1) | Record(_) | Array(..) | Opaque) => true,
        (Int(a) | Unsigned(a) | Bool(a), Int(b) | Unsigned(b) | Bool(b)) => a == b,
        (Real(a) | Complex(a), Real(b) | Complex(b)) => a == b,
        _ => std::mem::discriminant(first) == std::mem::discriminant(second),
    }
}
