//! The front end gives an array statement on pointers two versions, and a test of whether the pointers are apart. This
//! pass leaves that test to the launcher. If it cannot, or if `elide-temporaries` is off, it keeps only the version with
//! the temporary.

use crate::ir::*;
use crate::options::Optimisation;
use crate::passes::Context;

pub fn run(cx: &mut Context, region: &mut Compute) {
    if region.kind != ComputeKind::Kernels {
        return;
    }
    let keeps_tests = cx.options.runs(Optimisation::ElideTemporaries) && !cx.options.multicore;
    walk_mut(&mut region.body, &mut |stmt| {
        let StmtKind::If(test, _, buffered) = &mut stmt.kind else { return };
        if !test.any(&is_test) {
            return;
        }
        if keeps_tests {
            test.rewrite(&mut |node| leave_to_launcher(cx.unit, node));
        }
        if test.any(&is_test) {
            stmt.kind = StmtKind::Block(std::mem::take(buffered));
        } else {
            cx.optimised(stmt.span, "no temporary is used if the arrays are apart (elide-temporaries)");
        }
    });
}

fn is_test(node: &Expr) -> bool {
    matches!(node.kind, ExprKind::Intrinsic(Intrinsic::AreApart, _))
}

fn leave_to_launcher(unit: &mut Unit, node: &mut Expr) {
    let ExprKind::Intrinsic(Intrinsic::AreApart, arrays) = &node.kind else { return };
    let [Some(a), Some(b)] = [0, 1].map(|at| arrays[at].place().and_then(Place::whole)) else { return };
    let overlap = unit.add_variable(Variable {
        name: format!("{} overlaps {}", unit[a].name, unit[b].name),
        ty: Type::I64,
        span: unit[a].span,
        storage: Storage::Host(HostVariable::new(HostSource::Overlap(a, b))),
        sharing: Sharing::Unshared,
    });
    unit.inquiries.insert(overlap);
    *node = unit.load(overlap).by_constant(BinaryOp::Equal, 0);
}
