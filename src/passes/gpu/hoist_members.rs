//! Replaces the loads of struct members by kernel parameters, so that later passes see plain pointers and scalars.
//!
//! ```text
//! for (i = 0; i < s->count; i++)         for (i = 0; i < count; i++)
//!   s->y[i] = s->mesh->x[i];               y[i] = x[i];
//! ```
//!
//! The launcher reads the members from the device's copy of each struct, their holder, when the region starts. So no
//! code in the region may write a holder. This pass checks that by name, and the runtime checks that no other name
//! leads to the same mapping. The original kernel stays as a fallback, for when that check fails or a member cannot be
//! read cheaply.

use super::versions::assume_members;
use crate::analysis::alias::{Access, Accesses, Object};
use crate::analysis::effects::Effects;
use crate::ir::*;
use crate::passes::Context;
use crate::passes::canonicalise::propagate;
use crate::target::hoist_members as tuning;

pub fn run(cx: &mut Context, region: &mut Compute) {
    let gains = |kernel: &Kernel| {
        let body = &kernel.principal().body;
        let loops = loops_in(body);
        let bounds = || loops.iter().flat_map(|counted| counted.bounds()).chain(divisors(body)).collect();
        loops.iter().any(|counted| counted.is_parallel())
            && (any_place(body, &|place| first_pointer(cx.unit, place).is_some())
                || !holders_behind(cx.unit, body, bounds()).is_empty())
    };
    let gaining: Vec<usize> = (0..region.kernels.len()).filter(|&number| gains(&region.kernels[number])).collect();
    if gaining.is_empty() {
        return;
    }

    let variable_count = cx.unit.variables.len();
    let Some((mut bodies, members)) = hoist(cx, region) else {
        cx.unit.variables.truncate(variable_count);
        return;
    };
    region.hoisted_members = members;
    for number in gaining {
        let kernel = &mut region.kernels[number];
        cx.optimised(kernel.span, "members of structs are read once, at launch (hoist-members)");
        assume_members(kernel, std::mem::take(&mut bodies[number]));
    }
}

/// The new body of each kernel, and the members that they use. `None` if the region might change one of those.
fn hoist(cx: &mut Context, region: &Compute) -> Option<(Vec<Block>, Vec<HoistedMember>)> {
    let mut bodies: Vec<Block> = region.kernels.iter().map(|kernel| kernel.principal().body.clone()).collect();
    let mut members = Vec::new();
    for body in &mut bodies {
        // A local copy of a member, such as an inlined routine's parameter, may lead to further members.
        for _ in 0..tuning::MAX_DEPTH {
            let mut hoister = Hoister { unit: cx.unit, members };
            hoister.hoist_pointers(body);
            members = hoister.members;
            let copies_member = |stmt: &Stmt| {
                let is_from_member = |value: &&Expr| value.pointer_source().is_some_and(|it| members.contains(&it));
                stmt.exprs().iter().any(is_from_member) && !matches!(stmt.kind, StmtKind::Call(_))
            };
            if !any_stmt(body, &copies_member) {
                break;
            }
            propagate::tidy(cx, body);
        }
    }

    let setups = region.kernels.iter().map(|kernel| &kernel.setup);
    let code: Block = bodies.iter().chain(setups).chain([&region.body]).flatten().cloned().collect();
    let effects = cx.effects(&code);
    let mut holders: Variables = members.iter().map(|&member| holder_of(cx.unit, member)).collect();
    if holders.iter().any(|&holder| effects.writes(holder)) || has_unnamed_stores(cx, &code, &effects) {
        return None;
    }

    // Any other struct is worth reading only if that gives a trip count or a stride.
    let mut counts: Vec<&Expr> = loops_in(&code).into_iter().flat_map(Loop::bounds).chain(divisors(&code)).collect();
    walk(&code, &mut |stmt| counts.extend(stmt.places().into_iter().flat_map(Place::subscripts)));
    walk_exprs(&code, &mut |node| counts.extend(node.place().into_iter().flat_map(Place::subscripts)));
    holders.extend(holders_behind(cx.unit, &code, counts).into_iter().filter(|&holder| !effects.writes(holder)));
    let mut hoister = Hoister { unit: cx.unit, members };
    bodies.iter_mut().for_each(|body| hoister.hoist_scalars(body, &holders, !effects.is_indirect));

    let hoisted = |variable: VarId| HoistedMember { variable, is_written: effects.writes(variable) };
    let members: Vec<HoistedMember> = hoister.members.into_iter().map(hoisted).collect();
    (1..=tuning::MAX_MEMBERS).contains(&members.len()).then_some((bodies, members))
}

/// What a body divides integers by, as it does to recover coordinates from a flat index.
fn divisors(body: &Block) -> Vec<&Expr> {
    let mut all = Vec::new();
    walk_exprs(body, &mut |node| match &node.kind {
        ExprKind::Binary(BinaryOp::Divide | BinaryOp::Remainder, _, divisor) if node.ty.is_integer() => {
            all.push(&**divisor)
        }
        _ => {}
    });
    all
}

/// The structs whose scalar members some expressions use, directly or through a local that `code` sets.
fn holders_behind<'a>(unit: &Unit, code: &'a Block, mut exprs: Vec<&'a Expr>) -> Variables {
    let mut named = Variables::new();
    exprs.iter().for_each(|expr| expr.walk(&mut |node| named.extend(node.as_variable())));
    walk(code, &mut |stmt| {
        if stmt.defined().is_some_and(|local| named.contains(&local)) {
            exprs.extend(stmt.exprs());
        }
    });
    let mut holders = Variables::new();
    for expr in exprs {
        expr.walk(&mut |node| {
            let member = node.place().filter(|place| place.ty.is_integer() && scalar_offset(unit, place).is_some());
            holders.extend(member.map(|place| place.variable));
        });
    }
    holders
}

/// Whether code may change a member through memory that the launcher has not located. A store of a real number cannot
/// change a pointer or an integer, and no real member is hoisted from code that follows stored pointers.
fn has_unnamed_stores(cx: &Context, code: &Block, effects: &Effects) -> bool {
    let makes_pointer = |node: &Expr| match &node.kind {
        ExprKind::Convert(operand) => node.ty.is_pointer() && !operand.ty.is_pointer() && operand.as_int() != Some(0),
        _ => false,
    };
    let may_change_member = |store: &Access| {
        let is_real = matches!(store.ty, Type::Real(_) | Type::Complex(_)) && !cx.unit.rules.allows_type_punning;
        !is_real && !matches!(store.object, Object::Storage(_))
    };
    effects.is_indirect && (effects.is_impure || Accesses::of(cx.analysis(), code).stores.iter().any(may_change_member))
        || effects.assigned.iter().any(|&variable| cx.unit[variable].is_host() && cx.unit[variable].ty.is_pointer())
        || cx.with_callee_bodies(code).any(|body| any_expr(body, &makes_pointer))
}

fn holder_of(unit: &Unit, member: VarId) -> VarId {
    unit[member].member_source().expect("the variable is a hoisted member").0
}

struct Hoister<'a> {
    unit: &'a mut Unit,
    /// Each comes after its holder, if that is a member too.
    members: Vec<VarId>,
}

impl Hoister<'_> {
    /// Replaces each stored pointer that the body follows or loads.
    fn hoist_pointers(&mut self, body: &mut Block) {
        rewrite_places(body, &mut |place| {
            while let Some((length, offset)) = first_pointer(self.unit, place)
                && length < place.path.len()
            {
                self.replace_prefix(place, length, offset);
            }
        });
        rewrite_exprs(body, &mut |node| {
            if let ExprKind::Load(place) = &mut node.kind
                && let Some((length, offset)) = first_pointer(self.unit, place)
            {
                self.replace_prefix(place, length, offset);
            }
        });
    }

    fn hoist_scalars(&mut self, body: &mut Block, holders: &Variables, takes_reals: bool) {
        rewrite_exprs(body, &mut |node| {
            if let ExprKind::Load(place) = &mut node.kind
                && holders.contains(&place.variable)
                && (takes_reals || !matches!(place.ty, Type::Real(_)))
                && let Some(offset) = scalar_offset(self.unit, place)
            {
                self.replace_prefix(place, place.path.len(), offset);
            }
        });
    }

    /// Makes a place start from the variable for the member that its first `length` projections select.
    fn replace_prefix(&mut self, place: &mut Place, length: usize, offset: i64) {
        let ty = self.unit.types_along(place).nth(length).unwrap_or(&place.ty).clone();
        let source = (place.variable, offset);
        let is_same = |&&known: &&VarId| self.unit[known].member_source() == Some(source) && self.unit[known].ty == ty;
        let member = self.members.iter().find(is_same).copied().unwrap_or_else(|| {
            let member = self.unit.add_variable(Variable {
                name: member_name(self.unit, place, length),
                span: self.unit[place.variable].span,
                storage: Storage::Host(HostVariable::new(HostSource::Member { holder: place.variable, offset })),
                sharing: if ty.is_pointer() { Sharing::Alias } else { Sharing::Unshared },
                ty,
            });
            self.members.push(member);
            member
        });
        place.variable = member;
        place.path.drain(..length);
    }
}

/// If a place starts with a fixed path to a pointer member, the length of that path and the member's offset.
fn first_pointer(unit: &Unit, place: &Place) -> Option<(usize, i64)> {
    let mut selected = unit.types_along(place).chain([&place.ty]).skip(1);
    let length = selected.position(Type::is_pointer)? + 1;
    Some((length, member_offset(unit, place, length)?))
}

/// The offset of a place that is a scalar member at the end of a fixed path.
fn scalar_offset(unit: &Unit, place: &Place) -> Option<i64> {
    let is_plain = matches!(place.ty, Type::Bool(_) | Type::Int(_) | Type::Unsigned(_) | Type::Real(4 | 8));
    member_offset(unit, place, place.path.len()).filter(|_| is_plain)
}

/// The offset in bytes, within a host variable's own data, of what the first `length` projections of a place select.
/// `None` unless it is constant and lies in a struct.
fn member_offset(unit: &Unit, place: &Place, length: usize) -> Option<i64> {
    if unit[place.variable].host()?.parent.is_some() {
        return None;
    }

    let size = |ty: &Type| i64::try_from(unit.layout(ty)?.size).ok();
    let (mut offset, mut is_in_struct) = (0i64, false);
    for (position, (ty, projection)) in unit.types_along(place).zip(&place.path).take(length).enumerate() {
        let step = match (ty, projection) {
            (Type::Pointer(target), Projection::Deref(subscript)) if position == 0 => {
                subscript.as_int()?.checked_mul(size(target)?)?
            }
            (Type::Array(element, dimensions), Projection::Index(subscripts)) => {
                let mut elements = 0i64;
                for (subscript, dimension) in subscripts.iter().zip(dimensions).rev() {
                    let within = subscript.as_int()?.checked_sub(dimension.lower)?;
                    elements = elements.checked_mul(dimension.extent)?.checked_add(within)?;
                }
                elements.checked_mul(size(element)?)?
            }
            (&Type::Record(record), &Projection::Field(field)) if unit[record].fields[field].bits.is_none() => {
                is_in_struct = true;
                i64::try_from(unit.record_layout(record)?.1[field]).ok()?
            }
            _ => return None,
        };
        offset = offset.checked_add(step)?;
    }
    is_in_struct.then_some(offset)
}

/// The first `length` projections of a place as C spells them, such as `grids[1].u`.
fn member_name(unit: &Unit, place: &Place, length: usize) -> String {
    let (mut name, mut access) = (unit[place.variable].name.clone(), ".");
    for (ty, projection) in unit.types_along(place).zip(&place.path).take(length) {
        let subscripts = match (ty, projection) {
            (&Type::Record(record), &Projection::Field(field)) => {
                name = format!("{name}{}{}", std::mem::replace(&mut access, "."), unit[record].fields[field].name);
                continue;
            }
            (_, Projection::Deref(subscript)) if subscript.as_int() == Some(0) => {
                access = "->";
                continue;
            }
            (_, Projection::Deref(subscript)) => std::slice::from_ref(subscript),
            (_, Projection::Index(subscripts)) => subscripts,
            (_, Projection::Field(_)) => continue,
        };
        name.extend(subscripts.iter().rev().filter_map(Expr::as_int).map(|subscript| format!("[{subscript}]")));
    }
    name
}
