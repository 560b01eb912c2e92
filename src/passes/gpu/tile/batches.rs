//! Writes a tile that stages the operands of its points' sequential loop, a batch of trips at a time.

use super::tiler::{PastEnd, Tiler, mentions};
use crate::analysis::coalescing::has_unit_stride;
use crate::ir::*;
use crate::passes::canonicalise::inline::relabel;
use crate::passes::gpu::build::*;
use crate::target::tile::{PADDING, UNROLL};

/// The body of a point, divided at its sequential loop.
pub struct Parts {
    /// Stores that come before the loop. Points past the end of the nest skip them.
    pub stores: Block,
    pub before: Block,
    pub inner: Loop,
    pub after: Block,
}

impl Tiler<'_> {
    /// What a block does for one tile.
    pub fn tile(&mut self, parts: Parts, staged: &[Expr], carried: &Variables, batch: i64) -> Block {
        let (Parts { stores, mut before, mut inner, mut after }, span) = (parts, self.span);
        let mut tile = self.expand_scalars(carried, [&mut before, &mut inner.body, &mut after]);
        let [start, first, offset] = ["batch", "staged", "offset"]
            .map(|suffix| self.unit.add_local(format!("{}_{suffix}", self.unit[inner.index].name), Type::I32, span));

        // The last batch is staged from far enough back to be full, so that no load needs a test.
        let last_full = trips_as(&inner, &Type::I32).plus(-batch);
        let shift = StmtKind::Declare(first, Some(smaller(self.unit.load(start), last_full))).at(span);
        let (mut each_batch, mut replacements) = (vec![shift, self.barrier()], Vec::new());
        for load in staged {
            let (fill, element) = self.stage(load, &inner, first, offset, batch);
            tile.push(StmtKind::Declare(element.variable, None).at(span));
            each_batch.push(fill);
            replacements.push((load.clone(), element.load()));
        }
        replace_exprs(&mut inner.body, &replacements);

        let mut work = vec![self.for_points(std::mem::take(&mut inner.body), PastEnd::Repeat)];
        if mentions(&work, inner.index) {
            let trip = Expr::sum(self.unit.load(first), self.unit.load(offset));
            work.insert(0, declare_index(self.unit, &inner, trip, span));
        }
        let trips = Loop::counting(self.unit, offset, Expr::int(batch, Type::I32), work);
        let whole = Loop { unroll: Some(batch.min(UNROLL)), ..trips.clone() };
        let done = Expr::binary(BinaryOp::Subtract, self.unit.load(start), self.unit.load(first));
        let is_whole = done.clone().by_constant(BinaryOp::Equal, 0);
        let mut rest = vec![Loop { first: done, unroll: Some(1), ..trips }.at(span)];
        relabel(self.unit, &mut rest);
        each_batch.extend([self.barrier(), StmtKind::If(is_whole, vec![whole.at(span)], rest).at(span)]);

        let batches = over_batches(self.unit, &inner, start, batch, each_batch);
        tile.extend((!stores.is_empty()).then(|| self.for_points(stores, PastEnd::Skip)));
        tile.extend([self.for_points(before, PastEnd::Repeat), batches, self.for_points(after, PastEnd::Skip)]);
        tile
    }

    /// Scalar expansion: gives each carried scalar an element for each of the thread's points, and declares those arrays. Each part
    /// declares the other scalars for itself.
    fn expand_scalars(&mut self, carried: &Variables, [before, work, after]: [&mut Block; 3]) -> Block {
        let extents: Vec<i64> = self.sides.iter().map(|side| side.per_thread).collect();
        let subscripts: Vec<Expr> = self.sides.iter().map(|side| self.unit.load(side.point)).collect();
        let (mut arrays, mut others) = (Block::new(), Vec::new());
        for stmt in std::mem::take(before) {
            match stmt.kind {
                StmtKind::Declare(scalar, value) if carried.contains(&scalar) => {
                    before.extend(value.map(|value| StmtKind::Assign(self.unit.place(scalar), value).at(stmt.span)));
                }
                _ => {
                    others.extend(stmt.introduced());
                    before.push(stmt);
                }
            }
        }

        for part in [&mut *work, &mut *after] {
            let used: Vec<VarId> = others.iter().copied().filter(|&scalar| mentions(part, scalar)).collect();
            part.splice(0..0, used.into_iter().map(|scalar| StmtKind::Declare(scalar, None).at(self.span)));
        }

        for &scalar in carried {
            let Variable { name, ty, .. } = self.unit[scalar].clone();
            let array = add_array(self.unit, name, &ty, &extents, self.span);
            arrays.push(StmtKind::Declare(array, None).at(self.span));
            for part in [&mut *before, &mut *work, &mut *after] {
                rewrite_places(part, &mut |place| {
                    if place.variable == scalar {
                        place.variable = array;
                        place.path.insert(0, Projection::Index(subscripts.clone()));
                    }
                });
            }
        }
        arrays
    }

    /// Adds an array in shared memory for a load. Gives the loop that fills it, and the element that replaces the load.
    fn stage(&mut self, load: &Expr, inner: &Loop, start: VarId, offset: VarId, batch: i64) -> (Stmt, Place) {
        let (span, threads) = (self.span, self.threads());
        let axis = self.sides.iter().position(|side| load.mentions(side.counted.index));
        let width = axis.map_or(1, |axis| self.sides[axis].width());
        let extents = if axis.is_some() { vec![width + PADDING, batch] } else { vec![batch] };
        let stage = self.add_stage(name_after(self.unit, load, "stage"), &load.ty, &extents);
        let (unit, side) = (&mut *self.unit, axis.map(|axis| &self.sides[axis]));

        // Neighbouring lanes load neighbouring elements, whether those lie along the batch or across it.
        let pass = unit.add_local("pass", Type::I32, span);
        // Each part is a constant for the pass plus one for the lane, so that the CUDA compiler steps its addresses.
        let split = |size: i64| {
            let [lanes, passes] = [lane(), unit.load(pass)];
            if size <= threads {
                let slow = Expr::sum(
                    passes.by_constant(BinaryOp::Multiply, threads / size),
                    lanes.clone().by_constant(BinaryOp::Divide, size),
                );
                return (lanes.by_constant(BinaryOp::Remainder, size), slow);
            }
            let [slow, fast] =
                [BinaryOp::Divide, BinaryOp::Remainder].map(|op| passes.clone().by_constant(op, size / threads));
            (Expr::sum(fast.by_constant(BinaryOp::Multiply, threads), lanes), slow)
        };
        let (across, along) = match side {
            None => (None, Expr::sum(unit.load(pass).by_constant(BinaryOp::Multiply, threads), lane())),
            Some(_) if has_unit_stride(load, inner.index) => (Some(split(batch).1), split(batch).0),
            Some(_) => (Some(split(width).0), split(width).1),
        };

        let mut fill = vec![declare_index(unit, inner, Expr::sum(unit.load(start), along.clone()), span)];
        if let Some((side, across)) = side.zip(across.clone()) {
            fill.push(declare_index(unit, &side.counted, clamped(&side.counted, side.trip(unit, across)), span));
        }
        let filled = unit.place(stage).index(across.into_iter().chain([along]).collect());
        fill.push(StmtKind::Assign(filled, load.clone()).at(span));
        if width * batch < threads {
            fill = vec![Stmt::when(lane().by_constant(BinaryOp::Less, width * batch), fill, span)];
        }

        let own = side.map(|side| side.offset(unit)).into_iter().chain([unit.load(offset)]).collect();
        (unrolled(unit, pass, (width * batch / threads).max(1), fill), unit.place(stage).index(own))
    }
}
