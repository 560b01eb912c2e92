//! The front end gives an array statement on pointers two versions, and a test of whether they overlap. This pass keeps
//! only the version with the temporary if `elide-temporaries` is off, and otherwise reports the test.

use crate::ir::*;
use crate::options::Optimisation;
use crate::passes::Context;

pub fn run(cx: &mut Context, region: &mut Compute) {
    if region.kind != ComputeKind::Kernels {
        return;
    }
    let keeps_tests = cx.options.runs(Optimisation::ElideTemporaries) && !cx.options.multicore;
    expand_stmts(&mut region.body, &mut |mut stmt| {
        let is_overlap = |node: &Expr| {
            let host = node.as_variable().and_then(|variable| cx.unit[variable].host());
            host.is_some_and(|host| matches!(host.source, HostSource::Overlap(..)))
        };
        if let StmtKind::If(test, _, buffered) = &mut stmt.kind
            && test.any(&is_overlap)
        {
            if keeps_tests {
                cx.optimised(stmt.span, "no temporary is used if the arrays are apart (elide-temporaries)");
            } else {
                stmt.kind = StmtKind::Block(std::mem::take(buffered));
            }
        }
        vec![stmt]
    });
}
