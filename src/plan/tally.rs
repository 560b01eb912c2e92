//! Gives each block its own copy, in shared memory, of a small array that a kernel only accumulates into atomically.

use super::loads::arithmetic;
use super::rewrite::product;
use super::{Geometry, Kernel, Pass, Planner, Requirement, Size, Tally};
use crate::analysis::effects;
use crate::analysis::reduction::combination;
use crate::diag::codes;
use crate::ir::*;

/// Large blocks, so that there are few copies to merge.
const THREADS: i64 = 512;
/// A block must do this much to repay clearing and merging its copy.
const LEAST_TRIPS_PER_THREAD: i64 = 8;

impl Planner<'_> {
    pub(super) fn tally(&mut self, kernel: &Kernel) -> Option<Kernel> {
        let Geometry::Nest { axes, is_given: false, .. } = &kernel.geometry else { return None };
        let atomic = self.scan().block(&kernel.body).atomic;
        let tallies: Vec<Tally> =
            atomic.into_iter().filter_map(|variable| self.tally_of(&kernel.body, variable)).collect();
        if tallies.is_empty() || !self.options.runs(Pass::Tally) {
            return None;
        }
        let points = product(axes.iter().map(|axis| axis.trips.clone()).collect::<Option<_>>()?);
        for Tally { variable, .. } in &tallies {
            let message = format!(
                "if `{}` is small, each gang accumulates into a copy in shared memory (tally)",
                self.unit[*variable].name
            );
            self.report(&codes::OPTIMISED, kernel.span, message);
        }
        Some(Kernel {
            geometry: Geometry::Nest {
                axes: axes.clone(),
                threads: Size::Constant(THREADS),
                is_given: true,
                covers: false,
            },
            requirements: vec![Requirement::FillsDevice(arithmetic(
                BinaryOp::Divide,
                points,
                THREADS * LEAST_TRIPS_PER_THREAD,
            ))],
            tallies,
            ..kernel.clone()
        })
    }

    fn tally_of(&self, body: &Block, variable: VarId) -> Option<Tally> {
        let (scan, ty) = (self.scan(), &self.unit[variable].ty);
        let element = std::iter::successors(Some(ty), |ty| ty.element()).last()?.clone();
        let own = usize::from(matches!(ty, Type::Pointer(_)));
        let mut ops = Vec::new();
        walk(body, &mut |stmt| match &stmt.kind {
            _ if !scan.header(stmt).touches(variable) => {}
            StmtKind::Atomic(Atomic { target, update: Some(update), capture: None })
                if effects::indirections(self.unit, target) == own
                    && target.ty == element
                    && !stmt.exprs().iter().any(|expr| scan.expr(expr).touches(variable)) =>
            {
                ops.push(combination(update).map(|(op, _)| op));
            }
            _ => ops.push(None),
        });
        let op = ops.first().copied()??;
        (self.unit[variable].host().is_some() && ops.iter().all(|&other| other == Some(op))).then_some(Tally {
            variable,
            op,
            element,
        })
    }
}
