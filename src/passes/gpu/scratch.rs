//! Sizes a thread's long work arrays by what its loops touch, as old codes declare them with a largest size:
//!
//! ```text
//! real c(1000)                 real c(1:min(m, 1000))
//! do k = 1, m: c(k) = ...      do k = 1, m: c(k) = ...
//! ```
//!
//! They then get slabs, which are in shared memory if they fit. On a thread's stack they would spill to device memory.

use std::collections::BTreeMap;

use super::kernel_analysis::KernelAnalysis;
use crate::analysis::symbolic::Polynomial;
use crate::ir::*;
use crate::passes::Context;
use crate::passes::canonicalise::propagate;
use crate::target::scratch as tuning;

pub fn run(cx: &mut Context, region: &Compute, kernel: &mut Kernel) {
    let mut arrays = Variables::new();
    walk(&kernel.body, &mut |stmt| match stmt.kind {
        StmtKind::Declare(local, None) if is_long(cx.unit, local) => _ = arrays.insert(local),
        _ => {}
    });
    // A kernel with much to compute needs the threads that shared memory would leave no room for.
    let is_light = || count_stmts(&kernel.body) <= tuning::MAX_STATEMENTS;
    let has_goto = || any_stmt(&kernel.body, &|stmt| matches!(stmt.kind, StmtKind::Goto(_)));
    if arrays.is_empty() || !matches!(kernel.geometry, Geometry::Nest { .. }) || !is_light() || has_goto() {
        return;
    }

    let (analysis, mut expanded) = (KernelAnalysis::new(cx, region, &kernel.body), kernel.body.clone());
    propagate::expand(cx, &mut expanded);
    arrays.retain(|array| !analysis.effects.escaped.contains(array) && !analysis.effects.measured.contains(array));
    let mut used = BTreeMap::new();
    for array in arrays {
        let greatest = greatest_subscripts(&expanded, array).and_then(|all| {
            all.iter()
                .map(|bound| analysis.safe_estimate(cx.unit, bound.to_expr().convert(&Type::I64)))
                .collect::<Option<Vec<_>>>()
        });
        if let Some(greatest) = greatest.filter(|greatest| !greatest.is_empty()) {
            used.insert(array, greatest);
        }
    }

    // Another version of the kernel may have the same array, which must keep its type there.
    let mut views = BTreeMap::new();
    walk_mut(&mut kernel.body, &mut |stmt| {
        if let Some((array, greatest)) = stmt.introduced().and_then(|local| used.remove_entry(&local)) {
            cx.optimised(
                stmt.span,
                format!(
                    "`{}` is sized by the part that is used, and may fit in shared memory (scratch)",
                    cx.name(array)
                ),
            );
            let view = cx.unit.clone_as_local(array);
            stmt.kind = StmtKind::Allocate(view, resize(cx.unit, view, greatest));
            views.insert(array, view);
        }
    });
    rename_all(&mut kernel.body, &views);
}

fn is_long(unit: &Unit, local: VarId) -> bool {
    matches!(&unit[local].ty, Type::Array(element, dimensions)
        if element.is_scalar() && dimensions[dimensions.len() - 1].extent >= tuning::MIN_EXTENT)
}

/// Bounds on the slowest subscript of an array, such that each access keeps to one of them.
fn greatest_subscripts(body: &Block, array: VarId) -> Option<Vec<Polynomial>> {
    let mut bounds: Option<Vec<Polynomial>> = Some(Vec::new());
    walk_places_in_loops(body, &mut Vec::new(), &mut |place, loops| {
        let Some(known) = bounds.as_mut().filter(|_| place.variable == array) else { return };
        let Some(bound) = place.subscripts().last().and_then(|slowest| Polynomial::of(slowest).greatest_over(loops))
        else {
            return bounds = None;
        };
        let excess =
            |large: &Polynomial, small: &Polynomial| large.minus(small).as_constant().is_some_and(|excess| excess >= 0);
        if !known.iter().any(|other| excess(other, &bound)) {
            known.retain(|other| !excess(&bound, other));
            known.push(bound);
        }
    });
    bounds
}

/// Makes an array a view, and gives its bounds.
fn resize(unit: &mut Unit, array: VarId, greatest: Vec<Expr>) -> Vec<(Expr, Expr)> {
    let Type::Array(element, dimensions) = unit[array].ty.clone() else {
        unreachable!("a work array has a constant shape")
    };
    unit[array].ty = Type::view(*element, dimensions.iter().map(|dimension| Some(dimension.lower)).collect(), true);

    let constant = |value: i64| Expr::int(value, Type::I64);
    let mut bounds: Vec<_> =
        dimensions.iter().map(|dimension| (constant(dimension.lower), constant(dimension.extent))).collect();
    let extreme = |function: Intrinsic, a: Expr, b: Expr| Expr::intrinsic(function, vec![a, b], Type::I64);
    let last = greatest.into_iter().reduce(|a, b| extreme(Intrinsic::Max, a, b)).expect("the array is used");
    let (_, extent) = bounds.last_mut().expect("an array has a dimension");
    *extent = extreme(Intrinsic::Min, last.plus(1 - dimensions[dimensions.len() - 1].lower), extent.clone());
    bounds
}
