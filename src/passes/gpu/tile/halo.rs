//! Has a block copy the elements that its tile of a nest reads into shared memory: those that `cache` names (§2.10),
//! with their halo, and those that the nest transposes.
//!
//! Only loads that every point makes are staged, so the box around them lies inside the array.

use std::collections::BTreeMap;

use super::Nest;
use super::tiler::{PastEnd, Tiler};
use crate::analysis::affine::{Linear, Slope, slope};
use crate::analysis::effects::Effects;
use crate::analysis::loads::unconditional_loads;
use crate::ir::*;
use crate::passes::Context;
use crate::passes::canonicalise::propagate;
use crate::passes::gpu::build::*;
use crate::passes::gpu::versions::make_variant;
use crate::target::tile::Shape;
use crate::target::{cache, memory};

/// The least and the greatest distance from an index.
type Reach = (i64, i64);

/// Loads of one array that differ only in their distances from the point.
struct Window {
    /// The element at the point itself.
    centre: Place,
    /// For each subscript that follows a side of the tile, fastest first: that side, and how far the loads reach.
    reaches: Vec<(usize, Reach)>,
    /// Each load, with those subscripts.
    loads: Vec<(Expr, Vec<Expr>)>,
}

pub fn run(cx: &mut Context, region: &Compute, kernel: &mut Kernel) {
    let asks_for_tiles = requests(kernel).any(|request| !request.cached.is_empty() || !request.tile.is_empty());
    if kernel.variant.is_none() && (asks_for_tiles || Nest::of(kernel).is_some_and(|nest| is_light(nest.point))) {
        kernel.variant = make_variant(cx, region, kernel, cached);
    }
}

fn cached(cx: &mut Context, kernel: &Kernel, effects: &Effects) -> Option<Kernel> {
    let nest = Nest::of(kernel)?;
    let indices = nest.side_indices();
    let (sides, shape) = (&nest.members[..indices.len()], cache::tile(indices.len()));
    let has_control = has_jumps(nest.point) || any_stmt(nest.point, &|stmt| matches!(stmt.kind, StmtKind::Label(_)));
    if has_control || effects.is_impure || sides.iter().any(|side| side.step.as_int() != Some(1)) {
        return None;
    }

    let (mut point, mut windows) = (nest.point.clone(), Vec::new());
    propagate::expand(cx, &mut point);
    let search = Search { cx, indices: &indices, kernel: effects, point: cx.effects(&point) };
    search.block(&point, &mut BTreeMap::new(), &mut windows);
    keep_profitable(cx.unit, &nest, shape, &mut windows);
    let mut names: Vec<String> =
        windows.iter().map(|window| format!("`{}`", cx.name(window.centre.variable))).collect();
    names.dedup();
    if names.is_empty() {
        return None;
    }
    cx.optimised(kernel.span, format!("a large nest reads {} from tiles in shared memory (cache)", names.join(", ")));

    let mut tiler = Tiler::new(cx.unit, &nest.members, shape, nest.span);
    let mut tile = vec![tiler.barrier()];
    for window in &windows {
        let (stage, fill) = tiler.stage_window(window, shape);
        tile.extend([StmtKind::Declare(stage, None).at(nest.span), fill]);
        replace_exprs(&mut point, &tiler.staged_loads(window, stage));
    }
    // Without a test between them, a thread's points share their loads.
    let [whole, ragged] = [PastEnd::Never, PastEnd::Skip].map(|rule| vec![tiler.for_points(point.clone(), rule)]);
    tile.extend([tiler.barrier(), StmtKind::If(tiler.is_whole(), whole, ragged).at(nest.span)]);

    let resident_blocks = if is_light(nest.point) { cache::LIGHT_RESIDENT_BLOCKS } else { cache::RESIDENT_BLOCKS };
    let mut variant = nest.tiled(tiler, tile, resident_blocks);
    variant.requirements.extend(sides.iter().map(|side| LaunchTest::AtLeast(side.trips(), cache::MIN_TRIPS)));
    Some(variant)
}

/// Keeps the windows that are worth staging, as far as they fit in shared memory.
fn keep_profitable(unit: &Unit, nest: &Nest, shape: Shape, windows: &mut Vec<Window>) {
    let may_transpose = is_light(nest.point) || requests(nest.kernel).any(|request| !request.tile.is_empty());
    let mut room = memory::SHARED_FOR_TILES;
    windows.retain(|window| {
        let is_cached = requests(nest.kernel).any(|request| request.cached.contains(&window.centre.variable));
        let gains = is_cached && window.has_halo() || (is_cached || may_transpose) && window.is_transposed();
        let bytes = window.padded_extents(shape).into_iter().fold(unit.size_of(&window.centre.ty), i64::saturating_mul);
        let is_kept = gains && bytes <= room;
        room -= if is_kept { bytes } else { 0 };
        is_kept
    });
}

fn requests(kernel: &Kernel) -> impl Iterator<Item = &LoopRequest> {
    loops_in(&kernel.body).into_iter().filter_map(|counted| counted.request.as_deref())
}

/// Whether a point does so little that it only waits for memory.
fn is_light(point: &Block) -> bool {
    let mut references = 0;
    walk_exprs(point, &mut |node| references += usize::from(node.place().is_some_and(|place| !place.path.is_empty())));
    references <= cache::MAX_LIGHT_REFERENCES && loops_in(point).is_empty()
}

impl Window {
    fn has_halo(&self) -> bool {
        self.reaches.iter().any(|(_, (least, most))| least < most)
    }

    /// Whether neighbouring lanes would not read neighbouring elements.
    fn is_transposed(&self) -> bool {
        matches!(self.reaches[..], [(1, _), (0, _)])
    }

    fn extents(&self, shape: Shape) -> Vec<i64> {
        let extent = |&(side, (least, most)): &(usize, Reach)| shape[side].0 * shape[side].1 + most - least;
        self.reaches.iter().map(extent).collect()
    }

    /// Rows of odd length put a column's elements in different banks.
    fn padded_extents(&self, shape: Shape) -> Vec<i64> {
        let mut extents = self.extents(shape);
        extents[0] |= i64::from(self.is_transposed());
        extents
    }
}

/// Finds the windows of a point.
struct Search<'a, 'c> {
    cx: &'a Context<'c>,
    indices: &'a [VarId],
    kernel: &'a Effects,
    point: Effects,
}

impl Search<'_, '_> {
    /// `inner` holds the values of the indices of the point's own loops around the block.
    fn block(&self, block: &Block, inner: &mut BTreeMap<VarId, Reach>, windows: &mut Vec<Window>) {
        for load in unconditional_loads(block, &|load| self.window(load, inner).is_some()) {
            let Some(new) = self.window(&load, inner) else { continue };
            let Some(known) = windows.iter_mut().find(|known| known.centre == new.centre) else {
                windows.push(new);
                continue;
            };
            for ((_, reach), (_, (least, most))) in known.reaches.iter_mut().zip(new.reaches) {
                *reach = (reach.0.min(least), reach.1.max(most));
            }
            known.loads.extend(new.loads);
        }
        for stmt in block {
            if let StmtKind::Block(scope) = &stmt.kind {
                self.block(scope, inner, windows);
            } else if let Some(counted) = stmt.as_loop()
                && let Some(values) = values(counted)
            {
                inner.insert(counted.index, values);
                self.block(&counted.body, inner, windows);
                inner.remove(&counted.index);
            }
        }
    }

    /// Whether one subscript steps by 1 along the tile's second side, and by a whole row along its first.
    fn is_flat_transpose(&self, element: &Place) -> bool {
        let (&[subscript], &[x, y]) = (&element.subscripts()[..], self.indices) else { return false };
        let is_far = matches!(slope(subscript, x), Slope::Invariant | Slope::Constant(..-8 | 9..));
        is_far && slope(subscript, y) == Slope::Constant(1) && self.cx.is_invariant(subscript, &self.point)
    }

    /// The window of a single load.
    fn window(&self, load: &Expr, inner: &BTreeMap<VarId, Reach>) -> Option<Window> {
        let unit = &*self.cx.unit;
        let mut centre = load.place()?.clone();
        let is_input = unit[centre.variable].is_host() && !self.kernel.writes(centre.variable);
        if !is_input || !unit.is_in_own_data(&centre) || !load.ty.is_scalar() {
            return None;
        }

        if self.is_flat_transpose(&centre) {
            let indices = [1, 0].map(|side| unit.load(self.indices[side])).to_vec();
            return Some(Window {
                centre,
                reaches: vec![(1, (0, 0)), (0, (0, 0))],
                loads: vec![(load.clone(), indices)],
            });
        }

        let (mut reaches, mut moving) = (Vec::new(), Vec::new());
        for projection in centre.path.iter_mut().rev() {
            let subscripts = match projection {
                Projection::Index(all) => &mut all[..],
                Projection::Deref(offset) => std::slice::from_mut(offset),
                Projection::Field(_) => continue,
            };
            for subscript in subscripts {
                match self.indices.iter().position(|&index| subscript.mentions(index)) {
                    None if self.cx.is_invariant(subscript, &self.point) => {}
                    Some(side) if reaches.iter().all(|&(taken, _)| taken != side) => {
                        reaches.push((side, reach(subscript, self.indices[side], inner)?));
                        let own = unit.load(self.indices[side]).convert(&Type::I64);
                        moving.push(std::mem::replace(subscript, own));
                    }
                    _ => return None,
                }
            }
        }
        (!reaches.is_empty()).then(|| Window { centre, reaches, loads: vec![(load.clone(), moving)] })
    }
}

/// The least and greatest values of a loop's own index, if they are small constants and the loop runs.
fn values(counted: &Loop) -> Option<Reach> {
    let small = |value: i64| i16::try_from(value).ok().map(i64::from);
    let (first, step) = (small(counted.first.as_int()?)?, small(counted.step.as_int()?)?);
    let trips = small(counted.constant_trips()?).filter(|&trips| trips > 0 && counted.declares_index)?;
    let last = first + (trips - 1) * step;
    Some((first.min(last), first.max(last)))
}

/// How far a subscript strays from an index, if it adds only constants and inner indices to it.
fn reach(subscript: &Expr, index: VarId, inner: &BTreeMap<VarId, Reach>) -> Option<Reach> {
    let sum = Linear::of_subscript(subscript);
    let may_wrap = subscript.any(&|node| !matches!(node.ty, Type::Int(4 | 8) | Type::Unsigned(8)));
    let constant = i64::from(i16::try_from(sum.constant).ok().filter(|_| !may_wrap && sum.coefficient(index) == 1)?);
    let mut others = sum.terms.iter().filter(|(term, _)| term.as_variable() != Some(index));
    others.try_fold((constant, constant), |(least, most), &(term, factor)| {
        let (&(first, last), factor) = (inner.get(&term.as_variable()?)?, i64::from(i16::try_from(factor).ok()?));
        Some((least + (first * factor).min(last * factor), most + (first * factor).max(last * factor)))
    })
}

impl Tiler<'_> {
    /// The array in shared memory for a window, and the loop that fills it.
    fn stage_window(&mut self, window: &Window, shape: Shape) -> (VarId, Stmt) {
        let (span, threads, extents) = (self.span, self.threads(), window.extents(shape));
        let name = format!("{}_tile", self.unit[window.centre.variable].name);
        let stage = self.add_stage(name, &window.centre.ty, &window.padded_extents(shape));
        let [pass, number] = ["pass", "element"].map(|name| self.unit.add_local(name, Type::I32, span));
        let positions = match extents[..] {
            [_] => vec![self.unit.load(number)],
            _ => [BinaryOp::Remainder, BinaryOp::Divide]
                .map(|op| self.unit.load(number).by_constant(op, extents[0]))
                .to_vec(),
        };

        let mut fill = Block::new();
        for (&(side, (least, most)), position) in window.reaches.iter().zip(&positions) {
            let side = &self.sides[side];
            // Past the last point's reach there may be no element.
            let last = trips_as(&side.counted, &Type::I32).plus(most - least - 1);
            let trip = smaller(side.trip(self.unit, position.clone()), last).plus(least);
            fill.push(declare_index(self.unit, &side.counted, trip, span));
        }
        fill.push(StmtKind::Assign(self.unit.place(stage).index(positions), window.centre.clone().load()).at(span));

        let count: i64 = extents.iter().product();
        let own = Expr::sum(self.unit.load(pass).by_constant(BinaryOp::Multiply, threads), lane());
        let body = vec![
            StmtKind::Declare(number, Some(own)).at(span),
            Stmt::when(self.unit.load(number).by_constant(BinaryOp::Less, count), fill, span),
        ];
        let passes = (count + threads - 1) / threads;
        (stage, unrolled(self.unit, pass, passes, body))
    }

    /// Each of a window's loads, and the staged element that replaces it.
    fn staged_loads(&self, window: &Window, stage: VarId) -> Vec<(Expr, Expr)> {
        let position = |(subscript, &(side, (least, _))): (&Expr, &(usize, Reach))| {
            let (mut position, side) = (subscript.clone(), &self.sides[side]);
            position.substitute(side.counted.index, &side.offset(self.unit));
            position.convert(&Type::I32).plus(-least)
        };
        let staged = |(load, moving): &(Expr, Vec<Expr>)| {
            let positions = moving.iter().zip(&window.reaches).map(position).collect();
            (load.clone(), self.unit.place(stage).index(positions).load())
        };
        window.loads.iter().map(staged).collect()
    }
}
