//! Makes a routine's own the scalars that it only seems to share with other calls, and so with other threads.
//!
//! Old codes put `save` on every local, and declare loop indices in modules and common blocks.

use std::collections::BTreeMap;

use super::rewrite::{loops, rename_all};
use crate::analysis::effects::{Callees, Scan, Variables};
use crate::analysis::flow;
use crate::ir::*;

pub fn localise_scratch(unit: &mut Unit) {
    let routines = unit.routines.iter().filter_map(|routine| routine.body.as_ref());
    let mut scratch: Variables = routines.flat_map(|body| candidates(unit, body)).collect();
    if scratch.is_empty() {
        return;
    }
    let (callees, mut seen) = (Callees::new(unit), Variables::new());
    let regions = unit.constructs.iter().filter_map(|construct| match &construct.kind {
        ConstructKind::Compute(compute) => Some((None, compute.body.clone())),
        _ => None,
    });
    let routines = unit.routine_ids().filter_map(|id| Some((Some(id), unit[id].body.clone()?)));
    let mut renamed = Vec::new();
    for (routine, mut body) in routines.chain(regions).collect::<Vec<_>>() {
        let (named, own) = (&named_in(&body) & &scratch, candidates(unit, &body));
        let locals = twins(unit, &named);
        // Under a local's name, only this body's own uses count, and not those of its callees.
        rename_all(&mut body, &locals);
        let scan = Scan { unit, callees: &callees };
        let needed = &flow::of(scan, &body).exposed | &scan.block(&body).escaped;
        let is_alone = routine.is_some_and(|routine| !callees.effects(routine).called.contains(&routine));
        for (variable, local) in locals {
            let is_saved = unit[variable].host().is_none();
            if needed.contains(&local) || !own.contains(&variable) || is_saved && !(is_alone && seen.insert(variable)) {
                scratch.remove(&variable);
            }
        }
        renamed.extend(routine.map(|routine| (routine, named)));
    }
    for (routine, named) in renamed {
        let (locals, span) = (twins(unit, &(&named & &scratch)), unit[routine].span);
        if let Some(body) = &mut unit[routine].body {
            rename_all(body, &locals);
            body.splice(0..0, locals.values().map(|&local| StmtKind::Declare(local, None).at(span)));
        }
    }
}

/// The saved scalars that statements name, and the globals that are their loops' indices.
fn candidates(unit: &Unit, body: &Block) -> Variables {
    let indices: Variables = loops(body).iter().map(|counted| counted.index).collect();
    let is_candidate = |variable: &VarId| match &unit[*variable].storage {
        Storage::Static { is_constant, .. } => !is_constant && unit[*variable].ty.is_scalar(),
        Storage::Host(host) => {
            indices.contains(variable) && !host.declared && unit.overlays_of(*variable).next().is_none()
        }
        Storage::Local | Storage::Reference => false,
    };
    named_in(body).into_iter().filter(is_candidate).collect()
}

/// The variables that statements themselves name, and not through a callee.
fn named_in(body: &Block) -> Variables {
    let mut named: Variables = loops(body).iter().map(|counted| counted.index).collect();
    walk(body, &mut |stmt| named.extend(stmt.places().into_iter().map(|place| place.variable)));
    walk_exprs(body, &mut |expr| named.extend(expr.place().map(|place| place.variable)));
    named
}

fn twins(unit: &mut Unit, variables: &Variables) -> BTreeMap<VarId, VarId> {
    let twin = |&variable: &VarId| {
        let Variable { name, ty, span, .. } = unit[variable].clone();
        (variable, unit.add_local(name, ty, span))
    };
    variables.iter().map(twin).collect()
}
