//! Replaces the array elements in loop bounds by scalars that the launcher reads, so that it can size the grid.
//!
//! ```text
//! do j = lo(2), hi(2)              do j = lo_2, hi_2
//!   do i = 1, nx(block)              do i = 1, nx_block
//! ```
//!
//! The region must change neither the element nor its subscripts. An array that has no other use is then not mapped.

use crate::analysis::affine::Linear;
use crate::analysis::alias::{Accesses, Aliases, Evidence};
use crate::analysis::effects::Effects;
use crate::analysis::loads::unconditional_loads;
use crate::ir::*;
use crate::passes::Context;

pub fn run(cx: &mut Context, region: &mut Compute) {
    if cx.options.multicore || region.kind == ComputeKind::Serial {
        return;
    }
    let arrays = arrays_in_bounds(cx.unit, region);
    if arrays.is_empty() {
        return;
    }

    let (effects, aliases) = (cx.effects(&region.body), Aliases::of(cx.unit, &region.body));
    let accesses = Accesses::of(cx.analysis(), &region.body);
    let mut replacements = Vec::new();
    for element in safe_elements(cx.unit, &region.body, &arrays) {
        let place = element.place().expect("an element is a load");
        let subscripts = place.subscripts().into_iter().map(|it| host_subscript(cx.unit, region, &effects, it));
        let Some(subscripts) = subscripts.collect::<Option<Vec<_>>>() else { continue };
        let array = place.variable;
        if effects.writes(array) || aliases.may_change(cx.unit, &accesses, &element, Evidence::Possible) {
            continue;
        }

        let scalar = cx.unit.add_variable(Variable {
            name: name_of(cx.unit, array, &subscripts),
            ty: element.ty.clone(),
            span: cx.unit[array].span,
            storage: Storage::Host(HostVariable::new(HostSource::Element { array, subscripts })),
            sharing: Sharing::Unshared,
        });
        if !region.snapshots.contains(&array) {
            region.copied.insert(scalar);
        }
        replacements.push((element, cx.unit.load(scalar)));
    }

    if !replacements.is_empty() {
        replace_exprs(&mut region.body, &replacements);
        cx.optimised(region.span, "the array elements in loop bounds are read once, at launch (hoist-elements)");
    }
}

/// The arrays that give loops their bounds, directly or through a scalar, if they are worth reading at launch.
fn arrays_in_bounds(unit: &Unit, region: &Compute) -> Variables {
    let loops = loops_in(&region.body);
    let mut bounds: Vec<&Expr> = loops.iter().flat_map(|counted| counted.bounds()).collect();
    let mut definitions = Vec::new();
    walk(&region.body, &mut |stmt| definitions.extend(stmt.defined().map(|scalar| (scalar, stmt))));
    definitions.retain(|(scalar, _)| unit[*scalar].ty.is_integer() && bounds.iter().any(|it| it.mentions(*scalar)));
    bounds.extend(definitions.iter().flat_map(|(_, stmt)| stmt.exprs()));

    // Reading a device copy may hold up a queue, and a single loop runs well without its trip count.
    let has_nest = loops.iter().any(|counted| !loops_in(&counted.body).is_empty());
    let is_uniform = |node: &Expr| !loops.iter().any(|counted| node.mentions(counted.index));
    let mut arrays = Variables::new();
    for bound in bounds {
        bound.walk(&mut |node| arrays.extend(element_of(unit, node).filter(|_| is_uniform(node))));
    }
    arrays.retain(|&array| has_nest || !region.is_mapped(unit, array) && !unit[array].ty.is_pointer());
    arrays
}

/// The elements of those arrays that the launcher can read, whichever way the region's tests go.
fn safe_elements(unit: &Unit, body: &Block, arrays: &Variables) -> Vec<Expr> {
    let array_of = |node: &Expr| element_of(unit, node).filter(|array| arrays.contains(array));
    // The launcher checks subscripts against an array's extents, but a pointer may dangle and a size may be nominal.
    let can_be_checked = |array: VarId| {
        unit[array].has_reliable_size() && matches!(unit[array].sharing, Sharing::Unshared | Sharing::Target)
    };
    let mut elements = Vec::new();
    walk_exprs(body, &mut |node| elements.extend(array_of(node).is_some_and(can_be_checked).then(|| node.clone())));

    // The region must be sure to read any other, before or in the header of its first nest.
    for stmt in body.iter().take_while(|stmt| stmt.as_loop().is_some() || !has_jumps(std::slice::from_ref(stmt))) {
        elements.extend(unconditional_loads(std::slice::from_ref(stmt), &|node| array_of(node).is_some()));
        let Some(outer) = stmt.as_loop() else { continue };
        for member in &outer.nest(tight_depth(outer))[1..] {
            // An inner loop may never start, so take only constant subscripts of arrays in the outer loop's bounds.
            let is_safe = |node: &Expr| {
                array_of(node).is_some_and(|array| outer.bounds().iter().any(|bound| bound.mentions(array)))
                    && node.place().is_some_and(|place| place.subscripts().iter().all(|it| it.as_int().is_some()))
            };
            elements.extend(unconditional_loads(&[member.header().at(stmt.span)], &is_safe));
        }
        break;
    }
    unique(elements.into_iter())
}

/// How many loops lie inside `outer` with nothing but declarations and assignments before them.
fn tight_depth(outer: &Loop) -> usize {
    let is_straight = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Declare(..) | StmtKind::Assign(..));
    match outer.body.split_last() {
        Some((last, before)) if before.iter().all(is_straight) => last.as_loop().map_or(0, |it| 1 + tight_depth(it)),
        _ => 0,
    }
}

/// The host array whose own element an expression loads, if that is an integer.
fn element_of(unit: &Unit, node: &Expr) -> Option<VarId> {
    let ExprKind::Load(Place { variable, path, ty }) = &node.kind else { return None };
    let is_array = matches!(unit[*variable].ty, Type::Array(..) | Type::View(_) | Type::Pointer(_));
    let is_whole = unit[*variable].is_host() && !unit.sections.contains(variable);
    (is_array && is_whole && path.len() == 1 && ty.is_integer()).then_some(*variable)
}

fn host_subscript(unit: &Unit, region: &Compute, effects: &Effects, subscript: &Expr) -> Option<HostSubscript> {
    let Linear { constant, terms, .. } = Linear::of(subscript);
    let scalar = match terms[..] {
        [] => None,
        [(term, 1)] => Some(term.as_variable().filter(|&it| unit[it].is_host() && !effects.writes(it))?),
        _ => return None,
    };
    let is_shared = scalar.is_some_and(|scalar| region.is_shared(unit, scalar));
    Some(HostSubscript { scalar, is_shared, offset: i32::try_from(constant).ok()?.into() })
}

fn name_of(unit: &Unit, array: VarId, subscripts: &[HostSubscript]) -> String {
    let spell = |&HostSubscript { scalar, offset, .. }: &HostSubscript| match scalar {
        Some(scalar) if offset == 0 => unit[scalar].name.clone(),
        Some(scalar) => format!("{}{offset:+}", unit[scalar].name),
        None => offset.to_string(),
    };
    format!("{}({})", unit[array].name, subscripts.iter().map(spell).collect::<Vec<_>>().join(","))
}
