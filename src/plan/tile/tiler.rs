//! Divides a nest into tiles for blocks, and a tile into points for threads.

use crate::ir::*;
use crate::plan::loads::*;
use crate::source::Span;

/// Adjacent points of a thread, so that it reads their staged operands with one instruction.
const RUN: i64 = 4;

/// One of the nest's loops, and how a tile divides it.
pub struct Side {
    pub counted: Loop,
    threads: i64,
    pub per_thread: i64,
    /// The number of the block's tile, and of the thread's point.
    tile: VarId,
    pub point: VarId,
    /// Where that point lies in the tile.
    offset: VarId,
    /// The thread's position along this side.
    position: Expr,
}

/// What becomes of a point past the end of the nest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PastEnd {
    Skip,
    /// It does the last point's work again.
    Repeat,
    /// The tile has none.
    Never,
}

pub struct Tiler<'a> {
    pub unit: &'a mut Unit,
    /// The x and y axes; a z axis is left to the blocks.
    pub sides: Vec<Side>,
    pub span: Span,
}

impl<'a> Tiler<'a> {
    /// `division` gives each side's threads, and each thread's points along it.
    pub fn new(unit: &'a mut Unit, members: &[&Loop], division: &[(i64, i64)], span: Span) -> Tiler<'a> {
        let mut sides = Vec::new();
        for (axis, (member, &(threads, per_thread))) in members.iter().zip(division).enumerate() {
            let name = unit[member.index].name.clone();
            let position = match (axis, division.len()) {
                (0, 1) => lane(),
                (0, _) => arithmetic(BinaryOp::Remainder, lane(), threads),
                _ => arithmetic(BinaryOp::Divide, lane(), division[0].0),
            };
            let (tile, point) = (
                unit.add_local(format!("{name}_tile"), Type::I64, span),
                unit.add_local(format!("{name}_point"), Type::I32, span),
            );
            sides.push(Side {
                counted: Loop { body: Block::new(), ..(*member).clone() },
                threads,
                per_thread,
                tile,
                point,
                offset: unit.add_local(format!("{name}_offset"), Type::I32, span),
                position,
            });
        }
        Tiler { unit, sides, span }
    }

    pub fn threads(&self) -> i64 {
        self.sides.iter().map(|side| side.threads).product()
    }

    /// Whether every point of the block's tile exists.
    pub fn is_whole(&self) -> Expr {
        let has_last =
            |side: &Side| is_trip(&side.counted, side.trip(self.unit, Expr::int(side.width() - 1, Type::I64)));
        self.sides.iter().map(has_last).reduce(|a, b| Expr::binary(BinaryOp::And, a, b)).unwrap_or(Expr::truth(true))
    }

    /// Runs code for each of the thread's points.
    pub fn for_points(&mut self, mut body: Block, past_end: PastEnd) -> Stmt {
        for side in &self.sides {
            let trip = side.trip(self.unit, side.offset(self.unit));
            if mentions(&body, side.counted.index) {
                let trip =
                    if past_end == PastEnd::Repeat { clamped(&side.counted, trip.clone()) } else { trip.clone() };
                body.insert(0, declare_index(self.unit, &side.counted, trip, self.span));
            }
            if past_end == PastEnd::Skip {
                body = vec![StmtKind::If(is_trip(&side.counted, trip), body, Block::new()).at(self.span)];
            }
            if mentions(&body, side.offset) {
                body.insert(0, StmtKind::Declare(side.offset, Some(side.place_point(self.unit))).at(self.span));
            }
            body = vec![match side.per_thread {
                1 => StmtKind::Block(body).at(self.span),
                count => unrolled(self.unit, side.point, Expr::int(count, Type::I32), count, body),
            }];
        }
        body.remove(0)
    }

    /// The loops that give tiles to blocks, and their trips by axis.
    pub fn over_tiles(&mut self, mut body: Block, outermost: Option<&Loop>) -> (Stmt, Vec<Expr>) {
        let mut loops = Vec::new();
        for side in &self.sides {
            let tiles = arithmetic(BinaryOp::Divide, side.counted.trips().plus(side.width() - 1), side.width());
            loops.push(counting(self.unit, side.tile, tiles, 1, Block::new()));
        }
        loops.extend(outermost.map(|member| Loop { body: Block::new(), ..member.clone() }));
        let counts = loops.iter().map(Loop::trips).collect();
        for (gang_axis, counted) in loops.into_iter().enumerate() {
            let schedule = Some(Schedule {
                over: Threads::Levels { levels: vec![Level::Gang], gang_axis, chunk: None },
                per_thread: 1,
            });
            body = vec![StmtKind::Loop(Box::new(Loop { body, schedule, ..counted })).at(self.span)];
        }
        (body.remove(0), counts)
    }
}

impl Side {
    pub fn width(&self) -> i64 {
        self.threads * self.per_thread
    }

    pub fn offset(&self, unit: &Unit) -> Expr {
        unit.load(self.offset)
    }

    /// The offset of the thread's current point.
    fn place_point(&self, unit: &Unit) -> Expr {
        let (point, position) = (unit.load(self.point), self.position.clone());
        match self.per_thread {
            1 => position,
            ..RUN => sum(arithmetic(BinaryOp::Multiply, point, self.threads), position),
            RUN => sum(arithmetic(BinaryOp::Multiply, position, RUN), point),
            _ => {
                let [run, within] =
                    [BinaryOp::Divide, BinaryOp::Remainder].map(|op| arithmetic(op, point.clone(), RUN));
                let runs = arithmetic(BinaryOp::Multiply, run, RUN * self.threads);
                sum(sum(runs, arithmetic(BinaryOp::Multiply, position, RUN)), within)
            }
        }
    }

    pub fn trip(&self, unit: &Unit, offset: Expr) -> Expr {
        sum(arithmetic(BinaryOp::Multiply, unit.load(self.tile), self.width()), offset)
    }
}

pub fn mentions(block: &[Stmt], variable: VarId) -> bool {
    any_stmt(block, &|stmt| {
        let is_index = stmt.as_loop().is_some_and(|counted| counted.index == variable && !counted.declares_index);
        is_index
            || stmt.exprs().iter().any(|expr| expr.mentions(variable))
            || stmt.places().iter().any(|place| place.variable == variable)
    })
}
