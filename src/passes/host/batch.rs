//! Marks the regions whose launches the runtime may hold back, and submit together as a CUDA graph.
//!
//! That helps only if another launch can follow without a wait. The runtime then batches those that it times as short.

use super::waits::is_contained;
use crate::ir::*;
use crate::passes::Context;

pub fn run(cx: &mut Context) {
    if cx.options.compares_with_host {
        return;
    }
    cx.for_each_region(|cx, id, region| {
        let launches_again = region.kernels.len() > 1 || !loops_in(&region.body).is_empty();
        region.allows_batching = match cx.unit[id].queue {
            Some(_) => is_contained(cx, region),
            None => region.defers_wait != Deferral::default() || launches_again && !region.kernels.is_empty(),
        };
        if region.allows_batching {
            cx.optimised(cx.unit[id].span, "on a GPU, short kernels are launched together, as a graph (batch)");
        }
    });
}
