//! Keeps a small private array in registers, though some of its subscripts are known only at run time.
//!
//! ```text
//! vn = v[dir]                  vn = dir == 0 ? v[0] : dir == 1 ? v[1] : v[2]
//! f[dir] = p                   for n in 0 to 2:  f[n] = n == dir ? p : f[n]
//! ```
//!
//! Registers cannot be subscripted, so one such access would put the array, and any struct around it, in memory.

use std::collections::BTreeMap;

use super::build::unrolled;
use crate::ir::*;
use crate::passes::Context;
use crate::target::{SHORT_TRIPS, select_elements as tuning};

pub fn run(cx: &mut Context, _: &Compute, kernel: &mut Kernel) {
    let mut counts = BTreeMap::new();
    walk(&kernel.body, &mut |stmt| match stmt.kind {
        StmtKind::Declare(local, _) if is_small(cx.unit, local) && !kernel.frame.spaces.contains_key(&local) => {
            counts.insert(local, 0);
        }
        _ => {}
    });
    if counts.is_empty() || kernel.is_fallback {
        return;
    }

    let indices = Indices::of(&kernel.body);
    let mut note = |place: &Place, is_plain: bool| {
        let Some(count) = counts.get_mut(&place.variable) else { return };
        match indices.access(cx.unit, place) {
            Access::Fixed if is_plain => {}
            Access::Selectable(..) if is_plain && *count < tuning::MAX_ACCESSES => *count += 1,
            _ => _ = counts.remove(&place.variable),
        }
    };
    walk_exprs(&kernel.body, &mut |node| match &node.kind {
        ExprKind::Load(place) => note(place, true),
        ExprKind::Address(place) => note(place, false),
        _ => {}
    });
    walk(&kernel.body, &mut |stmt| {
        stmt.places().into_iter().for_each(|place| note(place, matches!(stmt.kind, StmtKind::Assign(..))))
    });
    counts.retain(|_, count| *count > 0);
    if counts.is_empty() {
        return;
    }

    let names = unique(counts.keys().map(|&local| format!("`{}`", cx.name(local)))).join(", ");
    cx.optimised(kernel.span, format!("selects keep {names} in registers (select-elements)"));
    let varying = |unit: &Unit, place: &Place| match indices.access(unit, place) {
        Access::Selectable(position, dimension) if counts.contains_key(&place.variable) => Some((position, dimension)),
        _ => None,
    };
    rewrite_exprs(&mut kernel.body, &mut |node| {
        if let ExprKind::Load(place) = &node.kind
            && let Some((position, dimension)) = varying(cx.unit, place)
        {
            *node = select(place, position, dimension);
        }
    });
    expand_stmts(&mut kernel.body, &mut |stmt| {
        let StmtKind::Assign(target, value) = &stmt.kind else { return vec![stmt] };
        let Some((position, Dimension { lower, extent })) = varying(cx.unit, target) else { return vec![stmt] };
        let (unit, span, subscript) = (&mut *cx.unit, stmt.span, target.subscripts()[position].clone());
        let [chosen, stored, slot] = [("chosen", &subscript.ty), ("stored", &value.ty), ("slot", &Type::I32)]
            .map(|(name, ty)| unit.add_local(name, ty.clone(), span));
        let own = unit.load(slot).convert(&subscript.ty).plus(lower);
        let element = with_subscript(target, position, own.clone());
        let is_chosen = Expr::binary(BinaryOp::Equal, own, unit.load(chosen));
        let update = StmtKind::Assign(element.clone(), Expr::select(is_chosen, unit.load(stored), element.load()));
        let declarations = [(chosen, subscript), (stored, value.clone())]
            .map(|(local, value)| StmtKind::Declare(local, Some(value)).at(span));
        let updates = unrolled(unit, slot, extent, vec![update.at(span)]);
        vec![StmtKind::Block(declarations.into_iter().chain([updates]).collect()).at(span)]
    });
}

fn is_small(unit: &Unit, local: VarId) -> bool {
    matches!(unit[local].ty, Type::Array(..) | Type::Record(_))
        && unit.layout(&unit[local].ty).is_some_and(|layout| layout.size <= tuning::MAX_BYTES)
}

enum Access {
    /// Its subscripts are constants once loops are unrolled.
    Fixed,
    /// All but the one at this position, which runs over a short dimension.
    Selectable(usize, Dimension),
    InMemory,
}

/// The indices of a kernel's sequential loops.
struct Indices {
    unrollable: Variables,
    /// A loop of unknown length may visit every element, which selects would make quadratic.
    others: Variables,
}

impl Indices {
    fn of(body: &Block) -> Indices {
        let (unrollable, others): (Vec<&Loop>, Vec<&Loop>) =
            loops_in(body).into_iter().filter(|it| it.schedule.is_none()).partition(|it| it.constant_trips().is_some());
        let [unrollable, others] = [unrollable, others].map(|loops| loops.iter().map(|it| it.index).collect());
        Indices { unrollable, others }
    }

    fn access(&self, unit: &Unit, place: &Place) -> Access {
        // Old codes run off the end of a column on purpose, so only an array's slowest subscript is sure to stay in bounds.
        let (mut bounds, mut is_row) = (Vec::new(), false);
        for (ty, step) in unit.types_along(place).zip(&place.path) {
            match (ty, step) {
                (Type::Array(_, own), Projection::Index(_)) => {
                    bounds.extend(own[1..].iter().map(|_| None).chain([own.last().copied().filter(|_| !is_row)]));
                }
                (&Type::Record(record), _) if unit[record].is_union => return Access::InMemory,
                (_, Projection::Field(_)) => {}
                _ => return Access::InMemory,
            }
            is_row = matches!(step, Projection::Index(_));
        }

        let subscripts = place.subscripts();
        let is_unknown = |node: &Expr| node.place().is_some_and(|it| !self.unrollable.contains(&it.variable));
        let follows_loop = |subscript: &Expr| self.others.iter().any(|&index| subscript.mentions(index));
        // The selects repeat their subscript, so nested ones would grow exponentially.
        let is_element = |node: &Expr| node.place().is_some_and(|it| !it.subscripts().is_empty());
        let is_nested = |node: &Expr| is_element(node) && node.operands().iter().any(|it| it.any(&is_element));
        if subscripts.iter().any(|subscript| subscript.any(&is_nested)) {
            return Access::InMemory;
        }
        match Vec::from_iter((0..subscripts.len()).filter(|&position| subscripts[position].any(&is_unknown)))[..] {
            [] => Access::Fixed,
            [position] if place.ty.is_scalar() && !follows_loop(subscripts[position]) => bounds[position]
                .filter(|dimension| (2..=SHORT_TRIPS).contains(&dimension.extent))
                .map_or(Access::InMemory, |dimension| Access::Selectable(position, dimension)),
            _ => Access::InMemory,
        }
    }
}

fn with_subscript(place: &Place, position: usize, subscript: Expr) -> Place {
    let mut place = place.clone();
    *place.subscripts_mut()[position] = subscript;
    place
}

fn select(place: &Place, position: usize, Dimension { lower, extent }: Dimension) -> Expr {
    let subscript = place.subscripts()[position];
    let element = |at: i64| with_subscript(place, position, Expr::int(at, subscript.ty.clone())).load();
    let last = lower + extent - 1;
    (lower..last).rev().fold(element(last), |rest, at| {
        Expr::select(subscript.clone().by_constant(BinaryOp::Equal, at), element(at), rest)
    })
}
