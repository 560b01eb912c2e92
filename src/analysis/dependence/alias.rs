//! Whether two accesses that start from different variables or pointers can reach the same memory.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use super::location::{Link, Step, is_fixed};
use super::polynomial::Polynomial;
use super::trace::Access;
use crate::ir::{
    Block, Construct, ConstructKind, Expr, ExprKind, Loop, Place, Projection, StmtKind, Storage, Type, Unit, VarId,
    any_stmt, walk, walk_exprs,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Relation {
    /// One block of memory, so that the paths within it decide.
    Same,
    /// Different memory, provided that these pairs of host variables do not overlap.
    Apart(Vec<(VarId, VarId)>),
    Unknown,
}

/// What a block of memory can be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    /// A variable's own storage. That of a host view is its elements.
    Storage(VarId),
    /// What a host pointer points to when the construct starts.
    Target(VarId),
    /// The allocatable components of a host variable.
    Allocated(VarId),
    /// What the pointer components of a host variable point to.
    Described(VarId),
    Unknown,
}

/// What the construct or routine around the loop does with addresses, in whatever order.
#[derive(Default)]
struct Flows<'a> {
    /// Each value given to a pointer or a view.
    sources: BTreeMap<VarId, Vec<&'a Expr>>,
    allocated: BTreeSet<VarId>,
    declared: BTreeSet<VarId>,
    /// Variables that something may point into.
    exposed: BTreeSet<VarId>,
    /// Pointers that may be set in ways that `sources` does not list.
    untraced: BTreeSet<VarId>,
}

pub struct Aliases<'a> {
    unit: &'a Unit,
    counted: &'a Loop,
    flows: OnceCell<Flows<'a>>,
}

impl<'a> Aliases<'a> {
    pub fn new(unit: &'a Unit, counted: &'a Loop) -> Aliases<'a> {
        Aliases { unit, counted, flows: OnceCell::new() }
    }

    pub fn relation(&self, first: &Access, second: &Access) -> Relation {
        let (route, other_route) = (first.location.split().0, second.location.split().0);
        // A copy of a record, in a variable of the iteration's own, shares the original's allocations.
        let is_copy =
            |access: &Access| access.location.is_allocated() && self.unit[access.location.variable].host().is_none();
        if first.location.variable == second.location.variable
            && route == other_route
            && is_fixed(route)
            && !is_copy(first)
        {
            return Relation::Same;
        }
        let mut pairs = Vec::new();
        let others = self.origins_of(second);
        for origin in self.origins_of(first) {
            for &other in &others {
                match self.compare(origin.min(other), origin.max(other)) {
                    _ if self.sweeps_past(first, origin, other) || self.sweeps_past(second, other, origin) => {}
                    Relation::Apart(more) => pairs.extend(more),
                    _ if [origin, other]
                        .iter()
                        .any(|origin| !matches!(origin, Origin::Storage(_) | Origin::Target(_)))
                        && !types_may_alias(&first.ty, &second.ty) => {}
                    _ => return Relation::Unknown,
                }
            }
        }
        Relation::Apart(pairs)
    }

    /// Whether an array has storage of its own, to which nothing declared outside the loop points.
    pub fn is_sole_name(&self, array: VarId) -> bool {
        let origins = |variable: VarId, of: fn(&Self, VarId, &mut BTreeSet<Origin>, &mut BTreeSet<VarId>)| {
            let mut origins = BTreeSet::new();
            of(self, variable, &mut origins, &mut BTreeSet::new());
            origins
        };
        let is_outside = |&&other: &&VarId| {
            !any_stmt(&self.counted.body, &|stmt| matches!(stmt.kind, StmtKind::Declare(inner, _) if inner == other))
        };
        let mut others = self.flows().sources.keys().filter(is_outside);
        origins(array, Self::elements) == BTreeSet::from([Origin::Storage(array)])
            && !others.any(|&other| origins(other, Self::targets).contains(&Origin::Storage(array)))
    }

    /// A pointer whose subscript varies leads into an array, which a variable that holds one value is no part of.
    fn sweeps_past(&self, access: &Access, origin: Origin, other: Origin) -> bool {
        let is_single = |ty: &Type| ty.is_scalar() || matches!(ty, Type::Pointer(_));
        matches!((origin, other), (Origin::Target(_), Origin::Storage(variable)) if is_single(&self.unit[variable].ty))
            && !access.location.subscripts().all(Polynomial::is_invariant)
    }

    /// `first` is the lesser.
    fn compare(&self, first: Origin, second: Origin) -> Relation {
        use Origin::*;
        let may_alias = |variable: VarId| self.unit[variable].host().is_some_and(|host| host.may_alias);
        let unless = |overlaps: bool| if overlaps { Relation::Unknown } else { Relation::Apart(Vec::new()) };
        match (first, second) {
            _ if first == second => Relation::Unknown,
            (Storage(a) | Target(a), Storage(b) | Target(b)) if self.contains(a, b) || self.contains(b, a) => {
                // A pointer member is not where it points.
                unless(!matches!(second, Target(_)) || may_alias(b))
            }
            (Storage(a), Storage(b) | Target(b)) if a == b || !self.is_reachable(a) => unless(false),
            (Storage(a), Storage(b) | Target(b)) if [a, b].iter().any(|&at| self.unit[at].host().is_none()) => {
                unless(false)
            }
            (Storage(a), Storage(b)) if !(may_alias(a) && may_alias(b) && self.is_reachable(b)) => unless(false),
            (Storage(a) | Target(a), Storage(b) | Target(b)) if may_alias(a) || may_alias(b) => {
                Relation::Apart(vec![(a.min(b), a.max(b))])
            }
            (Storage(_) | Target(_), Storage(_) | Target(_)) => unless(false),
            (Storage(a) | Target(a) | Allocated(a), Allocated(b)) => {
                unless(a == b || may_alias(a) && may_alias(b) || self.contains(a, b) || self.contains(b, a))
            }
            (Storage(a) | Target(a) | Allocated(a), Described(b)) => {
                let is_local_target = self.unit[a].host().is_none() && self.is_reachable(a);
                unless(may_alias(a) || is_local_target || self.contains(b, a) || self.contains(a, b))
            }
            (Storage(a), Unknown) => unless(self.is_reachable(a)),
            _ => Relation::Unknown,
        }
    }

    /// Whether `part` is a component of `whole` that was made a variable of its own.
    fn contains(&self, whole: VarId, part: VarId) -> bool {
        let parent = |&variable: &VarId| self.unit[variable].host()?.parent;
        std::iter::successors(parent(&part), parent).any(|ancestor| ancestor == whole)
    }

    /// Whether a pointer could lead to a variable's storage.
    fn is_reachable(&self, variable: VarId) -> bool {
        let ty = &self.unit[variable].ty;
        let is_aggregate = !ty.is_scalar() && !matches!(ty, Type::Pointer(_));
        let by_host = self.unit[variable].host().is_some_and(|host| {
            let is_target = host.may_alias && !matches!(ty, Type::Pointer(_));
            is_target || is_aggregate && (host.read_by_host || host.parent.is_some())
        });
        match self.unit[variable].storage {
            Storage::Static { is_constant, .. } => !is_constant,
            _ => by_host || self.flows().exposed.contains(&variable),
        }
    }

    fn origins_of(&self, access: &Access) -> BTreeSet<Origin> {
        let (variable, mut origins) = (access.location.variable, BTreeSet::new());
        let is_host = self.unit[variable].host().is_some();
        match access.location.split().0 {
            [] if access.location.is_allocated() => {
                origins.insert(if is_host { Origin::Allocated(variable) } else { Origin::Unknown });
            }
            [] if access.location.steps.is_empty() => self.storage(variable, &mut origins),
            [] => self.elements(variable, &mut origins, &mut BTreeSet::new()),
            [Step::Follow(Link::Pointer)] => self.targets(variable, &mut origins, &mut BTreeSet::new()),
            [.., Step::Follow(Link::Descriptor)] if is_host => {
                origins.insert(Origin::Described(variable));
            }
            _ => origins.extend([Origin::Unknown]),
        }
        origins
    }

    fn storage(&self, variable: VarId, origins: &mut BTreeSet<Origin>) {
        let is_reference = matches!(self.unit[variable].storage, Storage::Reference);
        origins.insert(if is_reference { Origin::Unknown } else { Origin::Storage(variable) });
    }

    fn elements(&self, variable: VarId, origins: &mut BTreeSet<Origin>, seen: &mut BTreeSet<VarId>) {
        match self.unit[variable].ty {
            Type::View(_) => self.targets(variable, origins, seen),
            _ => self.storage(variable, origins),
        }
    }

    /// Where a pointer or a view may point.
    fn targets(&self, variable: VarId, origins: &mut BTreeSet<Origin>, seen: &mut BTreeSet<VarId>) {
        if !seen.insert(variable) {
            return;
        }
        let (flows, is_view) = (self.flows(), matches!(self.unit[variable].ty, Type::View(_)));
        let is_host = self.unit[variable].host().is_some();
        if flows.allocated.contains(&variable) || is_host && is_view {
            origins.insert(Origin::Storage(variable));
        } else if is_host {
            origins.insert(Origin::Target(variable));
        } else if !flows.declared.contains(&variable) {
            origins.insert(Origin::Unknown);
        }
        origins.extend(flows.untraced.contains(&variable).then_some(Origin::Unknown));
        for source in flows.sources.get(&variable).into_iter().flatten() {
            self.pointees(source, origins, seen);
        }
    }

    fn pointees(&self, pointer: &Expr, origins: &mut BTreeSet<Origin>, seen: &mut BTreeSet<VarId>) {
        match &pointer.kind {
            ExprKind::Int(_) => {}
            ExprKind::Load(place) if place.path.is_empty() => self.targets(place.variable, origins, seen),
            ExprKind::Address(place) if !self.leaves_block(place) => match place.path.first() {
                Some(Projection::Deref(_)) => self.targets(place.variable, origins, seen),
                _ => self.elements(place.variable, origins, seen),
            },
            ExprKind::Binary(_, base, _) | ExprKind::Convert(base) if matches!(base.ty, Type::Pointer(_)) => {
                self.pointees(base, origins, seen);
            }
            ExprKind::Select(_, then, otherwise) => {
                self.pointees(then, origins, seen);
                self.pointees(otherwise, origins, seen);
            }
            _ => origins.extend([Origin::Unknown]),
        }
    }

    /// Whether a place follows an address that is stored in a component or an element.
    fn leaves_block(&self, place: &Place) -> bool {
        let mut ty = Some(&self.unit[place.variable].ty);
        place.path.iter().enumerate().any(|(at, projection)| {
            let is_link = at > 0 && matches!(ty, Some(Type::Pointer(_) | Type::Descriptor(..)));
            ty = match (projection, ty) {
                (Projection::Field(position), Some(Type::Record(record))) => {
                    Some(&self.unit[*record].fields[*position].ty)
                }
                _ => ty.and_then(Type::element),
            };
            is_link
        })
    }

    fn flows(&self) -> &Flows<'a> {
        self.flows.get_or_init(|| {
            let mut flows = Flows::default();
            self.surroundings().into_iter().chain([&self.counted.body]).for_each(|body| flows.add(body));
            flows
        })
    }

    /// The body that holds the loop, or all bodies if none does.
    fn surroundings(&self) -> Vec<&'a Block> {
        let region = |construct: &'a Construct| match &construct.kind {
            ConstructKind::Compute(compute) => Some((construct.span, &compute.body)),
            _ => None,
        };
        let inside = self.counted.body.first().map(|stmt| stmt.span).unwrap_or_default();
        let is_the_loop = |kind: &StmtKind| matches!(kind, StmtKind::Loop(other) if other.label == self.counted.label);
        let holds_loop = |body: &Block| any_stmt(body, &|stmt| is_the_loop(&stmt.kind));
        // A search of every body for every loop would take quadratic time, so the likely one is tried first.
        let constructs = &self.unit.constructs;
        let before = &constructs[..constructs.partition_point(|construct| construct.span <= inside)];
        if let Some((_, body)) = before.last().and_then(region).filter(|(_, body)| holds_loop(body)) {
            return vec![body];
        }
        let routines = self.unit.routines.iter().filter_map(|routine| Some((routine.span, routine.body.as_ref()?)));
        let all: Vec<_> = constructs.iter().filter_map(region).chain(routines).collect();
        let nearest = all.iter().filter(|(span, _)| *span <= inside).max_by_key(|(span, _)| *span);
        match nearest.into_iter().chain(&all).find(|(_, body)| holds_loop(body)) {
            Some((_, body)) => vec![body],
            None => all.into_iter().map(|(_, body)| body).collect(),
        }
    }
}

impl<'a> Flows<'a> {
    fn add(&mut self, body: &'a Block) {
        walk(body, &mut |stmt| match &stmt.kind {
            StmtKind::Allocate(view, _) => self.allocated.extend([*view]),
            StmtKind::Bind(view, base, _) => self.sources.entry(*view).or_default().push(base),
            StmtKind::Declare(variable, value) => {
                self.declared.insert(*variable);
                self.sources.entry(*variable).or_default().extend(value);
            }
            StmtKind::Assign(target, value) if target.path.is_empty() => {
                self.sources.entry(target.variable).or_default().push(value);
            }
            _ => self.untraced.extend(stmt.places().into_iter().filter_map(Place::whole)),
        });
        walk_exprs(body, &mut |expr| {
            if let ExprKind::Address(place) = &expr.kind
                && !matches!(place.path.first(), Some(Projection::Deref(_)))
            {
                self.exposed.insert(place.variable);
                self.untraced.extend(place.whole());
            }
        });
    }
}

/// Both languages let an object be reached only as its own type, as bytes, or as part of something larger.
fn types_may_alias(first: &Type, second: &Type) -> bool {
    use Type::*;
    match (first, second) {
        (Int(1) | Unsigned(1) | Record(_) | Array(..) | Opaque, _) => true,
        (_, Int(1) | Unsigned(1) | Record(_) | Array(..) | Opaque) => true,
        (Int(a) | Unsigned(a) | Bool(a), Int(b) | Unsigned(b) | Bool(b)) => a == b,
        (Real(a) | Complex(a), Real(b) | Complex(b)) => a == b,
        _ => std::mem::discriminant(first) == std::mem::discriminant(second),
    }
}
