//! Writes a tile that stages the operands of its points' sequential loop, a batch of trips at a time.

use std::collections::BTreeMap;

use super::tiler::{PastEnd, Side, Tiler, mentions};
use crate::analysis::effects::Variables;
use crate::ir::*;
use crate::plan::Home;
use crate::plan::loads::*;
use crate::plan::stride::References;

/// Keeps the rows of a stage in different banks, and aligned.
pub const PADDING: i64 = 4;

/// The body of a point.
pub struct Parts {
    pub before: Block,
    pub inner: Loop,
    pub after: Block,
}

impl Tiler<'_> {
    /// What a block does for one tile.
    pub fn tile(
        &mut self,
        parts: Parts,
        staged: &[Expr],
        carried: &Variables,
        batch: i64,
        homes: &mut BTreeMap<VarId, Home>,
    ) -> Block {
        let (Parts { mut before, mut inner, mut after }, span) = (parts, self.span);
        let mut tile = self.widen(carried, [&mut before, &mut inner.body, &mut after]);
        let name = self.unit[inner.index].name.clone();
        let (start, offset) = (
            self.unit.add_local(format!("{name}_batch"), Type::I64, span),
            self.unit.add_local(format!("{name}_offset"), Type::I32, span),
        );
        let barrier = StmtKind::Collective(Team::Gang, Collective::Barrier).at(span);
        let (mut each_batch, mut replacements) = (vec![barrier.clone()], Vec::new());
        for load in staged {
            let (stage, fill, element) = self.stage(load, &inner, start, offset, batch);
            homes.insert(stage, Home::Shared);
            tile.push(StmtKind::Declare(stage, None).at(span));
            each_batch.push(fill);
            replacements.push((load.clone(), element));
        }
        replace_loads(&mut inner.body, &replacements);
        let mut work = vec![self.for_points(std::mem::take(&mut inner.body), PastEnd::Repeat)];
        if mentions(&work, inner.index) {
            work.insert(0, declare_index(self.unit, &inner, sum(self.unit.load(start), self.unit.load(offset)), span));
        }
        let left = Expr::binary(BinaryOp::Subtract, inner.trips(), self.unit.load(start));
        let count = Expr::intrinsic(Intrinsic::Min, vec![left, Expr::int(batch, Type::I64)], Type::I64);
        each_batch.extend([barrier, unrolled(self.unit, offset, count, 8, work)]);
        let batches = counting(self.unit, start, inner.trips(), batch, each_batch);
        tile.extend([
            self.for_points(before, PastEnd::Repeat),
            StmtKind::Loop(Box::new(batches)).at(span),
            self.for_points(after, PastEnd::Skip),
        ]);
        tile
    }

    /// Gives each carried scalar an element for each of the thread's points, and declares those arrays. Each part
    /// declares the other scalars for itself.
    fn widen(&mut self, carried: &Variables, [before, work, after]: [&mut Block; 3]) -> Block {
        let extents: Vec<i64> = self.sides.iter().map(|side| side.per_thread).collect();
        let subscripts: Vec<Expr> = self.sides.iter().map(|side| self.unit.load(side.point)).collect();
        let (mut arrays, mut others) = (Block::new(), Vec::new());
        for stmt in std::mem::take(before) {
            match stmt.kind {
                StmtKind::Declare(scalar, value) if carried.contains(&scalar) => {
                    before.extend(value.map(|value| StmtKind::Assign(self.unit.place(scalar), value).at(stmt.span)));
                }
                _ => {
                    others.extend(if let StmtKind::Declare(scalar, _) = stmt.kind { Some(scalar) } else { None });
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

    /// The array in shared memory for a load, the loop that fills it, and the element that replaces the load.
    fn stage(&mut self, load: &Expr, inner: &Loop, start: VarId, offset: VarId, batch: i64) -> (VarId, Stmt, Expr) {
        let (span, threads) = (self.span, self.threads());
        let side = self.sides.iter().find(|side| load.mentions(side.counted.index));
        let width = side.map_or(1, Side::width);
        let name = load.place().map_or(String::new(), |place| format!("{}_stage", self.unit[place.variable].name));
        let extents = if side.is_some() { vec![width + PADDING, batch] } else { vec![batch] };
        let stage = add_array(self.unit, name, &load.ty, &extents, span);
        let pass = self.unit.add_local("pass", Type::I32, span);
        let number = sum(arithmetic(BinaryOp::Multiply, self.unit.load(pass), threads), lane());
        // Neighbouring lanes load neighbouring elements.
        let walks = References::of(
            &Loop { body: vec![StmtKind::Return(Some(load.clone())).at(span)], ..inner.clone() },
            &Variables::new(),
            &BTreeMap::new(),
        );
        let split = |size: i64| [BinaryOp::Remainder, BinaryOp::Divide].map(|op| arithmetic(op, number.clone(), size));
        let (across, along) = match side {
            None => (None, number.clone()),
            Some(_) if walks.walked_by(inner.index).next().is_some() => {
                (Some(split(batch)[1].clone()), split(batch)[0].clone())
            }
            Some(_) => (Some(split(width)[0].clone()), split(width)[1].clone()),
        };
        let mut fill =
            vec![declare_index(self.unit, inner, clamped(inner, sum(self.unit.load(start), along.clone())), span)];
        if let Some((side, across)) = side.zip(across.clone()) {
            fill.push(declare_index(
                self.unit,
                &side.counted,
                clamped(&side.counted, side.trip(self.unit, across)),
                span,
            ));
        }
        fill.push(
            StmtKind::Assign(self.unit.place(stage).index(across.into_iter().chain([along]).collect()), load.clone())
                .at(span),
        );
        if width * batch < threads {
            fill = vec![StmtKind::If(arithmetic(BinaryOp::Less, lane(), width * batch), fill, Block::new()).at(span)];
        }
        let own = side.map(|side| side.offset(self.unit)).into_iter().chain([self.unit.load(offset)]);
        let element = self.unit.place(stage).index(own.collect()).load();
        let passes = (width * batch / threads).max(1);
        (stage, unrolled(self.unit, pass, Expr::int(passes, Type::I32), passes, fill), element)
    }
}
