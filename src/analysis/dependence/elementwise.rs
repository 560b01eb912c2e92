//! A syntactic test that spares the commonest parallel loops the cost of a trace.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::affine::Linear;
use crate::analysis::effects::EffectAnalysis;
use crate::ir::{Argument, Call, ExprKind, Loop, Place, StmtKind, Unit, VarId, walk, walk_exprs};

/// Whether each array that a loop writes is only ever accessed at one place that moves with the index, as `c` is in
/// `c(i, j) = c(i, j) + a(i + 1, j)`, and each scalar that it writes is private. No dependence can then be proved.
pub fn is_elementwise(unit: &Unit, counted: &Loop, private: &BTreeSet<VarId>) -> bool {
    let (mut private, mut is_simple) = (private.clone(), true);
    let (mut writes, mut uses): (Vec<&Place>, Vec<&Place>) = (Vec::new(), Vec::new());
    walk(&counted.body, &mut |stmt| {
        uses.extend(stmt.places());
        match &stmt.kind {
            StmtKind::Declare(variable, _) if unit[*variable].ty.is_scalar() => private.extend([variable]),
            StmtKind::Loop(inner) if inner.index != counted.index => private.extend([inner.index]),
            StmtKind::Assign(target, _) => writes.push(target),
            StmtKind::Call(call) => is_simple &= add_writes(unit, call, &mut writes),
            StmtKind::If(..) | StmtKind::Block(_) => {}
            _ => is_simple = false,
        }
    });
    walk_exprs(&counted.body, &mut |node| match &node.kind {
        ExprKind::Shape(array, ..) if array.path.is_empty() => {}
        _ => uses.extend(node.place()),
    });

    let is_private =
        |place: &Place| place.ty.is_scalar() && private.contains(&place.variable) && place.variable != counted.index;
    let is_index = |subscript| {
        matches!(Linear::of_subscript(subscript).terms[..], [(term, _)]
            if term.as_variable() == Some(counted.index))
    };
    writes.retain(|place| !(place.path.is_empty() && is_private(place)));
    let written: BTreeMap<VarId, &Place> = writes.into_iter().map(|place| (place.variable, place)).collect();
    is_simple
        && written.values().all(|place| place.subscripts().into_iter().any(is_index))
        && uses.into_iter().all(|place| written.get(&place.variable).is_none_or(|&only| place == only))
}

/// Adds the places that a call writes. Returns false if the routine may touch anything but its scalar arguments.
fn add_writes<'a>(unit: &Unit, call: &'a Call, writes: &mut Vec<&'a Place>) -> bool {
    let routine = &unit[call.routine];
    let Some(body) = &routine.body else { return false };
    let effects = EffectAnalysis::intraprocedural(unit).effects(body);
    for (argument, &parameter) in call.arguments.iter().zip(&routine.parameters) {
        if let Argument::Reference(place) = argument
            && effects.writes(parameter)
        {
            writes.push(place);
        }
    }
    writes.extend(&call.result);
    let is_argument = |variable: &VarId| routine.parameters.contains(variable) && unit[*variable].ty.is_scalar();
    effects.called.is_empty() && effects.free().iter().all(is_argument)
}
