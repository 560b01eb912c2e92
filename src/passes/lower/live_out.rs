//! Finds the host variables whose value one region may leave for another, or for its own next run.
//!
//! The front ends look only at host code, so they mark a variable as unread if nothing but regions name it.

use crate::analysis::alias::Aliases;
use crate::analysis::{dependence, liveness, locality};
use crate::ir::*;
use crate::passes::Context;

pub fn run(cx: &mut Context) {
    let (unit, mut read) = (&*cx.unit, Variables::new());
    for region in unit.regions() {
        let mut exposed = liveness::use_def(cx.analysis(), &region.body).exposed;
        exposed.retain(|&variable| {
            unit[variable].host().is_some_and(|host| !host.read_by_host)
                && !read.contains(&variable)
                && region.privates.iter().all(|private| private.variable != variable)
        });
        if !exposed.is_empty() {
            let aliases = Aliases::of(unit, &region.body);
            read.extend(exposed.into_iter().filter(|&variable| reads_old_value(cx, &aliases, &region.body, variable)));
        }
    }

    // A component and the whole, or two spellings of one component, are different variables with the same storage.
    let shares_with_read = |variable: VarId| {
        unit.with_parents(variable)
            .any(|whole| read.contains(&whole) || unit.overlays_of(whole).any(|it| read.contains(&it)))
    };
    let unread = unit.variables.iter().zip(0..).filter(|(it, _)| it.host().is_some_and(|host| !host.read_by_host));
    let parts = unread.map(|(_, number)| VarId(number)).filter(|&variable| shares_with_read(variable));
    let wholes = read.iter().flat_map(|&variable| unit.with_parents(variable));
    for variable in parts.chain(wholes).collect::<Variables>() {
        if let Storage::Host(host) = &mut cx.unit[variable].storage {
            host.read_by_host = true;
        }
    }
}

/// Whether a block reads a variable outside the loops in which it is private, or can be.
pub fn reads_old_value(cx: &Context, aliases: &Aliases, block: &[Stmt], variable: VarId) -> bool {
    let is_private = |counted: &Loop| {
        counted.privates().iter().any(|private| private.variable == variable)
            || locality::is_reset_by_call(cx.analysis(), counted, variable)
            || cx.unit[variable].ty.rank() > 0
                && cx.effects(&counted.body).writes(variable)
                && dependence::privatisable_arrays(cx.unit, aliases, counted).contains(&variable)
    };
    block.iter().any(|stmt| {
        cx.analysis().header_effects(stmt).read.contains(&variable)
            || stmt.blocks().into_iter().any(|inner| reads_old_value(cx, aliases, inner, variable))
                && !stmt.as_loop().is_some_and(is_private)
    })
}
