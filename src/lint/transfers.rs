//! Data that moves too little, too often or not at all.

use super::{Region, loops, with_parents};
use crate::analysis::effects::{Scan, Variables};
use crate::analysis::reduction;
use crate::diag::{Diagnostics, codes};
use crate::ir::{
    self, Compute, ComputeKind, Construct, ConstructKind, DataAction, DataClause, Operand, Part, Place, Projection,
    Stmt, StmtKind, Type, Unit, VarId,
};

/// Copying an array up to this size costs no more than launching a kernel does.
const NEGLIGIBLE_BYTES: u64 = 256;

/// A scalar that a region sets and never uses can only be meant for the host, which does not get it (§2.6.2).
pub fn lost_scalars(region: Region, diagnostics: &mut Diagnostics) {
    let Region { scan, construct, compute } = region;
    if compute.kind == ComputeKind::Kernels {
        return;
    }
    let mut named = region.privatised();
    named
        .extend(with_parents(scan.unit, construct).flat_map(|outer| &outer.data).map(|clause| clause.operand.variable));
    let mut results = Vec::new();
    ir::walk(&compute.body, &mut |stmt| {
        if let StmtKind::Assign(target, _) = &stmt.kind {
            results.extend(
                target.whole().filter(|&variable| named.insert(variable)).map(|variable| (variable, stmt.span)),
            );
        }
    });
    for (variable, span) in results {
        let ir::Variable { name, ty, .. } = &scan.unit[variable];
        let is_firstprivate = |host: &ir::HostVariable| host.parent.is_none() && !host.declared;
        if ty.is_scalar()
            && scan.unit[variable].host().is_some_and(|host| host.read_by_host && is_firstprivate(host))
            && !is_used(scan, &compute.body, variable)
        {
            let message = format!("`{name}` is set here, but keeps its old value on the host");
            let problem = codes::LOST_SCALAR.at(span, message);
            diagnostics.push(problem.label(construct.span, "a scalar with no clause is firstprivate in this region"));
        }
    }
}

/// Whether anything but its own next value depends on a variable. One that a loop accumulates becomes a reduction.
fn is_used(scan: Scan, body: &[Stmt], variable: VarId) -> bool {
    let is_reduced = loops(body).iter().any(|counted| reduction::accumulator(scan, &counted.body, variable).is_some());
    let feeds_itself =
        |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Assign(target, _) if target.whole() == Some(variable));
    is_reduced || ir::any_stmt(body, &|stmt| !feeds_itself(stmt) && scan.header(stmt).read.contains(&variable))
}

/// The subscripts at the end of an operand, one for each dimension, and what precedes them.
fn subscripts(operand: &Operand) -> Option<(&str, Vec<&str>)> {
    let text = operand.text.as_str();
    let (mut depth, mut end, mut all) = (0, text.len(), Vec::new());
    for (at, letter) in text.char_indices().rev() {
        match (letter, depth) {
            (')' | ']', 0) => (depth, end) = (1, at),
            ('(' | '[' | ',', 1) => {
                all.insert(0, text[at + 1..end].trim());
                (depth, end) = (i32::from(letter == ','), at);
            }
            (')' | ']', _) => depth += 1,
            ('(' | '[', _) => depth -= 1,
            (_, 0) if !letter.is_whitespace() => break,
            _ => {}
        }
    }
    (!all.is_empty()).then(|| (text[..end].trim_end(), all))
}

/// One element is mapped, and a loop runs over the array; or it is mapped for good, by a name that looks like a length.
pub fn single_elements(unit: &Unit, diagnostics: &mut Diagnostics) {
    for (position, construct) in unit.constructs.iter().enumerate() {
        for DataClause { action, operand } in &construct.data {
            let maps = matches!(
                action,
                DataAction::Copy | DataAction::CopyIn | DataAction::CopyOut { .. } | DataAction::Create { .. }
            );
            let Some((array, subscripts)) = subscripts(operand).filter(|_| maps && !operand.text.contains(':')) else {
                continue;
            };
            let is_swept = || {
                let later =
                    unit.constructs[position..].iter().take_while(|later| later.procedure == construct.procedure);
                let mut inside =
                    later.filter(|later| with_parents(unit, later).any(|outer| std::ptr::eq(outer, construct)));
                inside.any(
                    |inner| matches!(&inner.kind, ConstructKind::Compute(compute) if sweeps(compute, operand.variable)),
                )
            };
            let is_meant_whole = match construct.kind {
                ConstructKind::EnterData => {
                    let holds_arrays =
                        matches!(unit[operand.variable].ty.element(), Some(Type::Record(_) | Type::Pointer(_)));
                    !construct.repeated && operand.part == Part::Section && !holds_arrays
                }
                _ => is_swept(),
            };
            if is_meant_whole {
                let section = match operand.text.ends_with(']') {
                    true => subscripts.iter().map(|length| format!("[0:{length}]")).collect(),
                    false => {
                        format!("({})", subscripts.iter().map(|last| format!(":{last}")).collect::<Vec<_>>().join(","))
                    }
                };
                let problem = codes::SINGLE_ELEMENT.at(operand.span, format!("`{}` is a single element", operand.text));
                diagnostics.push(problem.help(format!("did you mean `{array}{section}`?")));
            }
        }
    }
}

/// Whether a loop's index moves the first subscripts that follow the variable.
fn sweeps(compute: &Compute, variable: VarId) -> bool {
    let indices: Vec<VarId> = loops(&compute.body).iter().map(|counted| counted.index).collect();
    let is_swept = |place: &Place| {
        let slowest = place.path.iter().find_map(|projection| match projection {
            Projection::Index(subscripts) => subscripts.last(),
            Projection::Deref(offset) => Some(offset).filter(|offset| offset.as_int() != Some(0)),
            Projection::Field(_) => None,
        });
        place.variable == variable
            && slowest.is_some_and(|subscript| indices.iter().any(|&index| subscript.mentions(index)))
    };
    ir::any_stmt(&compute.body, &|stmt| {
        stmt.places().into_iter().any(is_swept)
            || stmt.exprs().iter().any(|expr| expr.any(&|node| node.place().is_some_and(is_swept)))
    })
}

/// Arrays that a construct in a host loop copies whole, where nothing in the file keeps them on the device.
pub fn repeated_copies(scan: Scan, diagnostics: &mut Diagnostics) {
    let unit = scan.unit;
    let is_lasting =
        |construct: &&Construct| !construct.repeated && !matches!(construct.kind, ConstructKind::Compute(_));
    let lasting = || unit.constructs.iter().filter(is_lasting).flat_map(|construct| &construct.data);
    // A dummy argument and its actual argument are different variables, but often have one name.
    let kept: std::collections::HashSet<&str> =
        lasting().map(|clause| unit[clause.operand.variable].name.as_str()).collect();
    for construct in unit.constructs.iter().filter(|construct| construct.repeated) {
        let around: Variables = with_parents(unit, construct)
            .skip(1)
            .flat_map(|outer| &outer.data)
            .map(|clause| clause.operand.variable)
            .collect();
        let is_copied_again = |variable: &VarId| {
            let ir::Variable { name, ty, .. } = &unit[*variable];
            let is_large = ty.element().is_some()
                && (matches!(ty, Type::Pointer(_))
                    || unit.layout(ty).is_none_or(|layout| layout.size > NEGLIGIBLE_BYTES));
            let is_plain = unit[*variable].host().is_some_and(|host| host.parent.is_none() && !host.declared);
            is_large && is_plain && !around.contains(variable) && !kept.contains(name.as_str())
        };
        let names: Vec<_> = copied_whole(scan, construct)
            .into_iter()
            .filter(is_copied_again)
            .map(|variable| format!("`{}`", unit[variable].name))
            .collect();
        if !names.is_empty() {
            let message = format!("every trip of the host loop copies all of {}", names.join(", "));
            diagnostics.push(codes::REPEATED_COPY.at(construct.span, message));
        }
    }
}

fn copied_whole(scan: Scan, construct: &Construct) -> Variables {
    let starts_at_first =
        |range: &&str| range.split_once(':').is_some_and(|(lower, _)| ["", "0", "1"].contains(&lower.trim()));
    let is_whole_copy = |clause: &&DataClause| {
        matches!(clause.action, DataAction::Copy | DataAction::CopyIn | DataAction::CopyOut { .. })
            && clause.operand.part != Part::Member
            && subscripts(&clause.operand).is_none_or(|(_, ranges)| ranges.iter().all(starts_at_first))
    };
    let stated = construct.data.iter().filter(is_whole_copy).map(|clause| clause.operand.variable);
    match &construct.kind {
        ConstructKind::Data { .. } => stated.collect(),
        ConstructKind::Compute(compute) if compute.default.is_some() => stated.collect(),
        ConstructKind::Compute(compute) => {
            let mut named = Region { scan, construct, compute }.privatised();
            named.extend(construct.data.iter().map(|clause| clause.operand.variable));
            let effects = scan.block(&compute.body);
            // A pointer with no clause must be present already, and one that may alias is often a device address.
            let is_implicit = |variable: &VarId| {
                let found = &scan.unit[*variable];
                effects.touches(*variable)
                    && !matches!(found.ty, Type::Pointer(_))
                    && found.host().is_some_and(|host| !host.may_alias)
            };
            stated.chain((&effects.free() - &named).into_iter().filter(is_implicit)).collect()
        }
        _ => Variables::new(),
    }
}
