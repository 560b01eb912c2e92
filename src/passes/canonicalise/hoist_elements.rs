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
use crate::ir::*;
use crate::passes::Context;

pub fn run(cx: &mut Context, region: &mut Compute) {
    if cx.options.multicore || region.kind == ComputeKind::Serial {
        return;
    }
    let mut elements = Vec::new();
    collect(cx.unit, region, &region.body, &[], &mut elements);
    if elements.is_empty() {
        return;
    }

    let (effects, aliases) = (cx.effects(&region.body), Aliases::of(cx.unit, &region.body));
    let accesses = Accesses::of(cx.analysis(), &region.body);
    let mut replacements = Vec::new();
    for element in unique(elements.into_iter()) {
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

/// Gathers the elements in the bounds of loops that may be parallel. `around` has the loops that enclose `block`.
fn collect<'a>(unit: &Unit, region: &Compute, block: &'a [Stmt], around: &[&'a Loop], elements: &mut Vec<Expr>) {
    for stmt in block {
        let Some(counted) = stmt.as_loop() else {
            stmt.blocks().into_iter().for_each(|inner| collect(unit, region, inner, around, elements));
            continue;
        };
        let nest = [around, &[counted]].concat();
        let is_worth_reading = |array: VarId| {
            // Reading a device copy may hold up a queue, and a single loop runs well without its trip count.
            let is_nest = nest.len() > 1 || !loops_in(&counted.body).is_empty();
            is_nest || !region.is_mapped(unit, array) && !unit[array].ty.is_pointer()
        };
        // The launcher checks subscripts against an array's extents. Without those, the region must be sure to read it.
        let is_safe_to_read = |array: VarId| {
            let is_first = region.body.iter().find(|it| it.as_loop().is_some() || has_jumps(std::slice::from_ref(it)));
            unit[array].has_reliable_size()
                || is_first.and_then(Stmt::as_loop).is_some_and(|first| {
                    first.nest(tight_depth(first)).iter().any(|member| member.label == counted.label)
                        && first.collapsed().into_iter().flat_map(Loop::bounds).any(|bound| bound.mentions(array))
                })
        };
        for bound in counted.bounds() {
            unconditional_operands(bound, &mut |node| {
                if element_of(unit, node).is_some_and(|array| is_worth_reading(array) && is_safe_to_read(array)) {
                    elements.push(node.clone());
                }
            });
        }
        collect(unit, region, &counted.body, &nest, elements);
    }
}

/// How many loops lie inside `outer` with nothing but declarations and assignments before them.
fn tight_depth(outer: &Loop) -> usize {
    let is_straight = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Declare(..) | StmtKind::Assign(..));
    match outer.body.split_last() {
        Some((last, before)) if before.iter().all(is_straight) => last.as_loop().map_or(0, |it| 1 + tight_depth(it)),
        _ => 0,
    }
}

fn unconditional_operands<'a>(expr: &'a Expr, visit: &mut impl FnMut(&'a Expr)) {
    visit(expr);
    if !matches!(expr.kind, ExprKind::Select(..) | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..)) {
        expr.operands().into_iter().for_each(|operand| unconditional_operands(operand, visit));
    }
}

/// The host array whose own element an expression loads, if that is an integer.
fn element_of(unit: &Unit, node: &Expr) -> Option<VarId> {
    let ExprKind::Load(Place { variable, path, ty }) = &node.kind else { return None };
    let is_array = matches!(unit[*variable].ty, Type::Array(..) | Type::View(_) | Type::Pointer(_));
    let is_passed = unit[*variable].is_host() && !unit.sections.contains(variable);
    (is_array && is_passed && path.len() == 1 && ty.is_integer()).then_some(*variable)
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
