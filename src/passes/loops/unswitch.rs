//! Loop unswitching: tests a flag, a condition on a kernel's parameters, once before a loop and not on every trip.

use crate::analysis::effects::Effects;
use crate::ir::*;
use crate::passes::Context;
use crate::passes::canonicalise::inline::with_own_names;
use crate::target::MAX_UNSWITCHED_COPIES;

/// The scalars that a kernel is given and does not change.
pub struct Flags(Variables);

impl Flags {
    pub fn of(cx: &Context, region: &Compute, kernel: &Effects) -> Flags {
        let is_parameter = |&scalar: &VarId| {
            let variable = &cx.unit[scalar];
            // A dummy in device memory may be absent, and so cannot be read ahead of the code's own tests.
            let is_readable =
                |host: &HostVariable| host.lifetime != Lifetime::Outer || !region.resident.contains(&scalar);
            variable.ty.is_scalar()
                && variable.sharing == Sharing::Unshared
                && variable.host().is_some_and(is_readable)
                && !kernel.writes(scalar)
        };
        Flags(kernel.free().into_iter().filter(is_parameter).collect())
    }

    /// Whether a value depends on these scalars alone.
    pub fn includes(&self, value: &Expr) -> bool {
        let is_parameter = |place: &Place| place.whole().is_some_and(|it| self.0.contains(&it));
        !value.any(&|node| !node.place().is_none_or(is_parameter) || node.kind == ExprKind::Lane)
            && value.any(&|node| node.place().is_some())
            && !value.may_trap()
    }

    /// Turns each `switch` on a flag into a chain of `if`s.
    pub fn branch_instead_of_switching(&self, block: &mut Block) {
        expand_stmts(block, &mut |stmt| match &stmt.kind {
            StmtKind::Switch(switch) if self.includes(&switch.value) => {
                as_branches(switch, &stmt).unwrap_or_else(|| vec![stmt])
            }
            _ => vec![stmt],
        });
    }

    fn first_in(&self, block: &[Stmt]) -> Option<Expr> {
        let mut flag = None;
        walk(block, &mut |stmt| match &stmt.kind {
            StmtKind::If(test, ..) if flag.is_none() && self.includes(test) => flag = Some(test.clone()),
            _ => {}
        });
        flag
    }
}

/// `None` if a case falls through, or leaves the switch before its end.
fn as_branches(switch: &Switch, stmt: &Stmt) -> Option<Block> {
    let leave = StmtKind::Break(switch.label);
    let body_of = |position: usize| {
        let mut body = switch.cases[position].body.clone();
        let ends = body.pop_if(|last| last.kind == leave).is_some() || position + 1 == switch.cases.len();
        let is_jump = |it: &Stmt| it.kind == leave || matches!(it.kind, StmtKind::Label(_));
        (ends && !any_stmt(&body, &is_jump)).then_some(body)
    };
    let mut chain = switch.cases.iter().position(|case| case.is_default).map_or(Some(Block::new()), body_of)?;
    for (position, case) in switch.cases.iter().enumerate().rev().filter(|(_, case)| !case.is_default) {
        let tests = case.values.iter().map(|&value| switch.value.clone().by_constant(BinaryOp::Equal, value));
        let test = tests.reduce(|any, next| Expr::binary(BinaryOp::Or, any, next))?;
        chain = vec![StmtKind::If(test, body_of(position)?, chain).at(stmt.span)];
    }
    Some(chain)
}

/// Replaces each chosen loop by a copy for each outcome of the first few flags that it tests.
pub fn unswitch(cx: &mut Context, block: &mut Block, flags: &Flags, is_chosen: impl Fn(&Loop) -> bool) {
    expand_stmts(block, &mut |stmt| {
        let mut spare_copies = if stmt.as_loop().is_some_and(&is_chosen) { MAX_UNSWITCHED_COPIES - 1 } else { 0 };
        split(cx, vec![stmt], flags, &mut spare_copies)
    });
}

fn split(cx: &mut Context, code: Block, flags: &Flags, spare_copies: &mut usize) -> Block {
    let Some(flag) = (*spare_copies > 0).then(|| flags.first_in(&code)).flatten() else { return code };
    *spare_copies -= 1;
    let [then, mut otherwise] = [true, false].map(|holds| {
        let mut copy = code.clone();
        expand_stmts(&mut copy, &mut |inner| match inner.kind {
            StmtKind::If(test, then, _) if test == flag && holds => then,
            StmtKind::If(test, _, otherwise) if test == flag => otherwise,
            _ => vec![inner],
        });
        copy
    });
    with_own_names(cx, &mut otherwise, &[]);
    // Options are most often off.
    let otherwise = split(cx, otherwise, flags, spare_copies);
    vec![StmtKind::If(flag, split(cx, then, flags, spare_copies), otherwise).at(code[0].span)]
}
