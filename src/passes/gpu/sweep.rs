//! Lets a large launch start at the end of its data where the launch before it stopped, which is still in the cache.
//!
//! Only the order in which blocks start changes. Each gang keeps its iterations, so results stay the same to the bit.

use crate::ir::*;
use crate::passes::Context;

pub fn run(cx: &mut Context, _: &Compute, kernel: &mut Kernel) {
    let follows_data =
        matches!(kernel.geometry, Geometry::Nest { .. } | Geometry::Rows { .. }) || kernel.form == KernelForm::Tiled;
    let prints = || any_stmt(&kernel.body, &|stmt| matches!(stmt.kind, StmtKind::Print(..)));
    kernel.alternates = follows_data
        && !kernel.is_fallback
        && kernel.form != KernelForm::Tallied
        && kernel.frame.slabs().next().is_none()
        && !prints();
    if kernel.alternates {
        cx.optimised(kernel.span, "a large launch starts where the last one ended, in the cache (sweep)");
    }
}
