//! Loop unswitching: tests a flag, a condition on a kernel's parameters, once before a loop and not on every trip.

use crate::analysis::effects::Effects;
use crate::ir::*;
use crate::passes::Context;
use crate::passes::canonicalise::inline::with_own_names;

/// The first condition in a block that depends only on scalars which a kernel is given and does not change.
pub fn first_flag(cx: &Context, region: &Compute, block: &[Stmt], kernel: &Effects) -> Option<Expr> {
    let is_parameter = |place: &Place| {
        let variable = &cx.unit[place.variable];
        // A dummy in device memory may be absent, and so cannot be read ahead of the code's own tests.
        let is_readable =
            |host: &HostVariable| host.lifetime != Lifetime::Outer || !region.resident.contains(&place.variable);
        place.path.is_empty()
            && variable.ty.is_scalar()
            && variable.sharing == Sharing::Unshared
            && variable.host().is_some_and(is_readable)
    };
    let mut flag = None;
    walk(block, &mut |stmt| {
        if let StmtKind::If(test, ..) = &stmt.kind
            && !test.any(&|node| !node.place().is_none_or(is_parameter) || node.kind == ExprKind::Lane)
            && test.any(&|node| node.place().is_some())
            && cx.is_invariant(test, kernel)
            && !test.may_trap()
        {
            flag.get_or_insert_with(|| test.clone());
        }
    });
    flag
}

/// Replaces each chosen loop that tests the flag by two: one for when it holds, and one for when it does not.
pub fn unswitch(cx: &mut Context, block: &mut Block, flag: &Expr, is_chosen: impl Fn(&Loop) -> bool) {
    let tests_flag = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::If(test, ..) if test == flag);
    expand_stmts(block, &mut |stmt| {
        if !stmt.as_loop().is_some_and(|counted| is_chosen(counted) && any_stmt(&counted.body, &tests_flag)) {
            return vec![stmt];
        }
        let [then, mut otherwise] = [true, false].map(|holds| {
            let mut copy = vec![stmt.clone()];
            expand_stmts(&mut copy, &mut |inner| match inner.kind {
                StmtKind::If(test, then, otherwise) if test == *flag => {
                    if holds {
                        then
                    } else {
                        otherwise
                    }
                }
                _ => vec![inner],
            });
            copy
        });
        with_own_names(cx, &mut otherwise, &[]);
        vec![StmtKind::If(flag.clone(), then, otherwise).at(stmt.span)]
    });
}
