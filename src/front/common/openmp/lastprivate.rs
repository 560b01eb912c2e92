//! Lowers `lastprivate` (§5.4.5): each iteration works on a local copy, and the last one stores it.
//!
//! ```text
//! for i in 1..=n:        for i in 1..=n:
//!   x = a(i)               declare copy
//!                          copy = a(i)
//!                          if i == n: x = copy
//! ```

use crate::analysis::references::References;
use crate::diag::{Fallible, codes};
use crate::directive::{ClauseKind, Directive};
use crate::front::common::{Resolver, clauses};
use crate::ir::*;
use crate::source::Span;

/// Applies a directive's `lastprivate` clauses to its loop. The nest must be collapsed already.
pub fn store_last_values(resolver: &mut dyn Resolver, directive: &Directive, counted: &mut Loop) {
    for clause in &directive.clauses {
        let ClauseKind::Lastprivate(items) = &clause.kind else { continue };
        for private in clauses::privates(resolver, items) {
            match check(resolver.unit(), counted, &private) {
                Ok(()) => store_last_value(resolver.unit(), counted, private.variable, private.span),
                Err(problem) => resolver.diagnose(problem),
            }
        }
    }
}

/// Stores the last value of each mapped index of a `simd` or `loop` directive, which OpenMP makes lastprivate. A later
/// pass does that if the region reads the index, but not if only the host does.
pub fn keep_mapped_indices(unit: &mut Unit, construct: &mut Construct) {
    let ConstructKind::Compute(compute) = &mut construct.kind else { return };
    let is_mapped = |index: &VarId| construct.data.iter().any(|clause| clause.operand.variable == *index);
    walk_loops_mut(&mut compute.body, &mut |counted| {
        let sharing = counted.request.as_ref().and_then(|request| request.openmp.as_ref());
        if sharing.is_some_and(|sharing| sharing.keeps_index) && !has_uncollapsed_loop(counted) {
            let span = counted.request_span();
            let indices: Vec<VarId> = counted.collapsed().iter().map(|member| member.index).collect();
            indices.into_iter().filter(is_mapped).for_each(|index| store_last_value(unit, counted, index, span));
        }
    });
}

fn check(unit: &Unit, counted: &Loop, private: &Private) -> Fallible<()> {
    let variable = &unit[private.variable];
    let reason = if !variable.ty.is_scalar() && !is_sequential(counted) {
        "it is not a number or a logical value"
    } else if counted.privates().iter().any(|other| other.variable == private.variable) {
        "it is firstprivate too"
    } else if has_uncollapsed_loop(counted) {
        "the collapsed loops are not a rectangular, tightly nested nest"
    } else {
        return Ok(());
    };
    let message = format!("`lastprivate({})` is not translated, because {reason}", variable.name);
    Err(codes::UNSUPPORTED_OPENMP.at(private.span, message).help("assign it in the last iteration, and map it"))
}

fn is_sequential(counted: &Loop) -> bool {
    counted.request.as_ref().is_some_and(|request| request.independence == Independence::Sequential)
}

/// Whether the directive's `collapse` clause covers a loop that had to stay nested.
fn has_uncollapsed_loop(counted: &Loop) -> bool {
    let span_of = |counted: &Loop| counted.request.as_ref().map(|request| request.span);
    any_stmt(&counted.body, &|stmt| stmt.as_loop().is_some_and(|inner| span_of(inner) == span_of(counted)))
}

fn store_last_value(unit: &mut Unit, counted: &mut Loop, variable: VarId, span: Span) {
    let position = counted.collapsed().iter().position(|member| member.index == variable);
    if position.is_none() && (is_sequential(counted) || !References::of(&counted.body).changes(variable)) {
        return;
    }

    counted.request_mut(span).openmp.iter_mut().for_each(|sharing| sharing.lastprivates.push(variable));

    // The last value of an index is one step past the last iteration.
    let copy = unit.add_local(unit[variable].name.clone(), unit[variable].ty.clone(), span);
    let mut value = unit.load(copy);
    if let Some(position) = position {
        let owner = counted.nested_mut(position);
        (owner.index, owner.declares_index) = (copy, true);
        value = Expr::binary(BinaryOp::Add, value, owner.step.clone().convert(&unit[variable].ty));
    }

    let is_last = Expr::all(counted.collapsed().into_iter().map(|member| is_last_trip(unit, member)));
    let store = StmtKind::Assign(unit.place(variable), value).at(span);
    let store = Stmt::when(is_last.expect("a nest has a loop"), vec![store], span);

    // An iteration ends at the end of the body, or at a `Continue`.
    let Loop { body, label, .. } = counted.nested_mut(counted.collapse_depth());
    rename(body, variable, copy);
    let ends_iteration = StmtKind::Continue(*label);
    expand_stmts(body, &mut |stmt| if stmt.kind == ends_iteration { vec![store.clone(), stmt] } else { vec![stmt] });
    body.push(store);
    if position.is_none() {
        body.insert(0, StmtKind::Declare(copy, None).at(span));
    }
}

fn is_last_trip(unit: &Unit, counted: &Loop) -> Expr {
    let wide = |value: &Expr| value.clone().convert(&Type::I64);
    let offset = Expr::binary(BinaryOp::Multiply, counted.trips().plus(-1), wide(&counted.step));
    let last = Expr::binary(BinaryOp::Add, wide(&counted.first), offset);
    Expr::binary(BinaryOp::Equal, unit.load(counted.index), last.convert(&unit[counted.index].ty))
}
