//! Lays out a kernel that is one nest of parallel loops.
//!
//! Usually each point of the nest gets a thread, with the unit stride along the lanes. If loops further in need the
//! lanes, each point gets a row of a block.

use super::{Mapper, ordered_level, set_geometry};
use crate::ir::*;
use crate::options::Optimisation;
use crate::passes::Context;
use crate::passes::loops::nest::is_short;
use crate::passes::loops::{interchange, nest};
use crate::target::{self, GRID_AXES};

/// How a nest is laid out.
struct Plan {
    /// How many loops inside the outermost one belong to the nest.
    depth: usize,
    /// The position of the loop whose index is best along the lanes.
    fastest: usize,
    needs_rows: bool,
    /// The sequential sums whose terms the lanes of a row share, and how many lanes that takes.
    sums: Option<(Vec<LabelId>, i64)>,
}

pub fn run(cx: &mut Context, region: &Compute, kernel: &mut Kernel) {
    if matches!(kernel.geometry, Geometry::Unmapped) {
        lay_out(cx, region, kernel, true);
    }
}

fn lay_out(cx: &mut Context, region: &Compute, kernel: &mut Kernel, allows_rows: bool) {
    let mut mapper = Mapper::new(cx, region, &kernel.sizes, &kernel.body);
    let Some(plan) = mapper.plan(&kernel.body, allows_rows) else { return };
    if plan.needs_rows && !kernel.is_fallback && mapper.cx.options.runs(Optimisation::Tile) {
        kernel.variant = mapper.cx.quietly(|cx| with_thread_per_point(cx, region, kernel)).map(Box::new);
    }
    if !kernel.sizes.gangs.is_empty() {
        let message = "no iteration depends on its gang, so the launch is sized from the loops' bounds (grid)";
        mapper.cx.optimised(region.span, message);
    }

    nest::sink_setup(&mut kernel.body);
    let top = kernel.body[0].as_loop_mut().expect("the kernel is one nest");
    nest::collapse(top, plan.depth);
    let geometry = if plan.needs_rows { mapper.lay_out_rows(top, &plan) } else { mapper.lay_out_points(top, &plan) };
    mapper.report_unshared(&kernel.body);
    kernel.ordered_level = ordered_level(&kernel.body);
    set_geometry(kernel, geometry);
}

/// Rows suit any number of points. With enough of them, tiles that share their operands do better, and tiling starts
/// from a thread for each point. The `tile` pass either turns this candidate into a variant or drops it.
fn with_thread_per_point(cx: &mut Context, region: &Compute, kernel: &Kernel) -> Option<Kernel> {
    let mut candidate = kernel.clone();
    interchange::in_variant(cx, &mut candidate.body);
    lay_out(cx, region, &mut candidate, false);
    matches!(candidate.geometry, Geometry::Nest { .. }).then_some(candidate)
}

impl Mapper<'_, '_> {
    /// `None` leaves the kernel to the levels and sizes that its directives give.
    fn plan(&self, body: &Block, allows_rows: bool) -> Option<Plan> {
        let (last, setup) = body.split_last()?;
        let top = last.as_loop().filter(|top| top.is_parallel() && self.is_free_to_map(setup, top))?;
        let depth = self.useful_depth(top);
        let members = top.nest(depth);
        let (fastest, point) = (self.fastest(&members), &members[depth].body);
        let (index, has_lanes) = (members[fastest].index, members.iter().any(|member| asks_for_lanes(member)));
        let takes_lanes = allows_rows && self.needs_lanes_inside(point, index, depth == 0 && !has_lanes);
        let is_conditional = members.iter().any(|member| member.is_conditionally_parallel());
        let sums = if allows_rows && !takes_lanes && !is_conditional { self.strided_sums(point, index) } else { None };

        // Rows are narrow, and each would need its own copy of a gang's arrays.
        let has_worker_loop = loops_in(point).iter().any(|inner| inner.requested_levels() == [Level::Worker]);
        let is_wide = !matches!(self.sizes.lanes, None | Some(Size::Constant(..=target::block::FOR_ROWS)));
        let has_size = self.sizes.workers.is_some() || self.sizes.lanes.is_some();
        let keeps_size = self.sizes.gangs.is_empty() && !has_lanes && (is_wide || has_size && self.has_arrays(point));
        let needs_rows = takes_lanes || sums.is_some();
        (!takes_lanes || !has_worker_loop && !keeps_size).then_some(Plan { depth, fastest, needs_rows, sums })
    }

    fn has_arrays(&self, point: &Block) -> bool {
        any_stmt(point, &|stmt| stmt.introduced().is_some_and(|local| self.cx.unit[local].ty.rank() > 0))
    }

    /// A point's sequential sums, if they are all of its long loops, and one thread for each point would not coalesce.
    fn strided_sums(&self, point: &Block, outer_index: VarId) -> Option<(Vec<LabelId>, i64)> {
        let lanes_for = |counted: &&Loop| {
            let (total, term) = counted.as_sum().filter(|_| counted.declares_index && !has_jumps(&counted.body))?;
            let (rest, whole) =
                (self.cx.effects(&counted.body[..counted.body.len() - 1]), self.cx.effects(&counted.body));
            let is_own = |variable: VarId| {
                self.analysis.effects.declared.contains(&variable) && !self.analysis.effects.escaped.contains(&variable)
            };
            let is_pure =
                !rest.is_impure && rest.called.is_empty() && rest.written().all(|it| rest.declared.contains(&it));
            let has_fixed_bounds =
                counted.bounds().iter().all(|bound| !bound.mentions(total)) && whole.atomic.is_empty();
            let references = self.analysis.references(counted);
            let gains = references.cost(counted.index) < references.cost(outer_index)
                && references.unit_stride_arrays(counted.index).next().is_some();
            (is_own(total) && is_pure && !rest.touches(total) && has_fixed_bounds && gains)
                .then(|| target::SECTOR_BYTES / self.cx.unit.size_of(&term.ty))
        };

        let long: Vec<&Loop> = loops_in(point).into_iter().filter(|counted| !is_short(counted)).collect();
        let is_open = |stmt: &Stmt| matches!(stmt.kind, StmtKind::While(_) | StmtKind::Call(_));
        let lanes = long.first().filter(|_| self.cx.options.runs(Optimisation::ShareTerms)).and_then(lanes_for)?;
        let is_all =
            long.iter().all(|it| lanes_for(it) == Some(lanes)) && !any_stmt(point, &is_open) && !self.has_arrays(point);
        is_all.then(|| (long.iter().map(|counted| counted.label).collect(), lanes))
    }

    /// Whether the kernel gives the same result whichever threads run its iterations.
    fn is_free_to_map(&self, setup: &[Stmt], top: &Loop) -> bool {
        let takes_gangs = top.has_directive() && top.may_take_gangs();
        let may_choose_gangs = match self.sizes.gangs[..] {
            [] => true,
            // One gang may be meant to keep iterations in order.
            [Size::Input(_) | Size::Constant(2..)] => takes_gangs && !counts_gangs(top),
            _ => false,
        };
        // OpenMP runs the iterations of a chunk in order.
        let has_chunks = top.request.iter().any(|request| request.openmp.is_some() && request.gang_chunk.is_some());
        let kernel = &self.analysis.effects;
        let is_gang_state =
            |&it: &VarId| self.analysis.is_gang_private(self.cx.unit, it) && !kernel.declared.contains(&it);
        may_choose_gangs
            && !has_chunks
            && nest::can_sink(self.cx, setup, top)
            && !kernel.assigned.iter().any(is_gang_state)
    }

    /// Leaves out inner loops that a thread does better to run itself.
    fn useful_depth(&self, top: &Loop) -> usize {
        let mut depth = nest::depth(self.cx, top);
        let members = top.nest(depth);
        // Conditionally parallel loops may have to keep their order, so they need an axis each.
        if members.iter().any(|member| member.is_conditionally_parallel()) {
            depth = depth.min(GRID_AXES.len() - 1);
        }

        let references = std::cell::LazyCell::new(|| self.analysis.references(top));
        while depth > 0 {
            let (outer, last) = (&members[..depth], members[depth]);
            let is_asked_for = outer[depth - 1].collapse_depth() > 0 || !last.requested_levels().is_empty();
            let is_unwanted =
                is_short(last) && !outer.iter().all(|it| is_short(it)) || outer.iter().any(|it| asks_for_lanes(it));
            let coalesces_best = || outer.iter().all(|it| references.cost(last.index) < references.cost(it.index));
            // Each of its threads would repeat the statements before it.
            let repeats_little =
                || count_stmts(&outer[depth - 1].body) - count_stmts(&last.body) <= target::MAX_REPEATED_STATEMENTS;
            // Neighbouring lanes combine their atomic updates only if each runs the whole of such a loop.
            let has_atomics = any_stmt(&last.body, &|stmt| matches!(stmt.kind, StmtKind::Atomic(_)));
            if is_asked_for || !is_unwanted || !has_atomics && repeats_little() && coalesces_best() {
                break;
            }
            depth -= 1;
        }
        depth
    }

    /// The position of the loop whose index is best along the lanes; the innermost, of equals.
    fn fastest(&self, members: &[&Loop]) -> usize {
        if members.len() == 1 {
            return 0;
        }
        let references = self.analysis.references(members[0]);
        let cost = |position: &usize| {
            let index = members[*position].index;
            (references.cost(index), references.unit_stride_arrays(index).next().is_none())
        };
        (0..members.len()).rev().min_by_key(cost).expect("a nest has a loop")
    }

    /// `is_alone` says that the nest is a single loop, which may have too few trips to fill the device.
    fn needs_lanes_inside(&self, point: &Block, outer_index: VarId, is_alone: bool) -> bool {
        let inner = loops_in(point);
        if inner.iter().any(|counted| counted.is_parallel() && !counted.requested_levels().is_empty()) {
            return true;
        }
        let has_arrays = self.has_arrays(point);
        let takes_lanes = |counted: &Loop| {
            let adds_threads =
                is_alone && !has_arrays && counted.has_directive() && counted.is_parallel() && !is_short(counted);
            adds_threads || self.prefers_lanes(counted, outer_index)
        };
        inner.into_iter().any(takes_lanes) && !leaves_lanes_idle(point, &takes_lanes)
    }

    fn lay_out_points(&mut self, top: &mut Loop, &Plan { depth, fastest, .. }: &Plan) -> Geometry {
        let members = top.nest(depth);
        let first_conditional = members.iter().position(|member| member.is_conditionally_parallel());
        let trips = |&position: &usize| self.analysis.trips(self.cx.unit, members[position], position == 0);

        // The positions of the loops in the order x, y, z. The last axis takes all that are left, collapsed.
        let mut order: Vec<usize> = (0..=depth).rev().filter(|&position| position != fastest).collect();
        if depth > 1 && first_conditional.is_none() && order.iter().all(|it| trips(it).is_some()) {
            let references = self.analysis.references(top);
            order.sort_by_key(|&position| references.dimension(members[position].index).unwrap_or(usize::MAX));
        }
        order.insert(0, fastest);
        // Blocks cannot be dealt out among axes of unknown length, since most might fall past the end of one.
        let first_unknown = order.iter().position(|it| trips(it).is_none()).filter(|_| first_conditional.is_none());
        let count = first_unknown.map_or(order.len(), |axis| axis + 1).min(GRID_AXES.len());
        let group = |axis: usize| if axis + 1 < count { &order[axis..=axis] } else { &order[axis..] };
        let groups: Vec<&[usize]> = (0..count).map(group).collect();

        // Either axis may turn out to have the unit stride, so a warp should span a few elements of each.
        let index = |group: &[usize]| members[group[0]].index;
        let is_narrow =
            matches!(groups[..], [x, y @ [_], ..] if self.analysis.references(top).may_transpose(index(x), index(y)));
        let axis = |group: &&[usize]| NestAxis {
            is_narrow: is_narrow && group[0] == fastest,
            trips: group.iter().map(trips).collect::<Option<_>>().map(Expr::product),
            per_thread: 1,
            is_ordered: first_conditional.is_some_and(|first| group[0] >= first),
        };
        let axes: Vec<NestAxis> = groups.iter().map(axis).collect();

        for (axis, group) in groups.iter().enumerate() {
            for position in *group {
                let (member, is_outermost) = (top.nested_mut(*position), group.last() == Some(position));
                member.schedule = is_outermost.then_some(Schedule::over_axis(axis));
                member.request_mut(self.region.span).collapse_depth = if is_outermost { group.len() - 1 } else { 0 };
            }
        }
        if may_permute(&axes) {
            order.reverse();
            top.permute(&order);
        }

        for member in top.nest(depth) {
            if let Some(axis) = member.axis() {
                let threads = if axis == 0 { "gangs and lanes" } else { "gangs and workers" };
                self.report_shared(member, &format!("{threads} (the grid's {} axis)", GRID_AXES[axis]));
            }
        }
        let given = self.given_block_size();
        let threads = given.unwrap_or(Size::Constant(target::block::FOR_NEST));
        Geometry::Nest { axes, threads, is_given: given.is_some(), covers: false }
    }

    /// A block size is dropped if it came with a number of gangs, or is one that no current card runs well.
    fn given_block_size(&self) -> Option<Size> {
        let size = match (self.sizes.workers, self.sizes.lanes) {
            _ if !self.sizes.gangs.is_empty() => return None,
            (Some(Size::Constant(workers)), Some(Size::Constant(lanes))) => {
                Size::Constant(workers.saturating_mul(lanes))
            }
            (None, lanes) => lanes?,
            _ => return None,
        };
        match size {
            Size::Constant(threads) if !target::block::EFFICIENT.contains(&threads) => None,
            size => Some(size),
        }
    }

    fn lay_out_rows(&mut self, top: &mut Loop, plan: &Plan) -> Geometry {
        let fastest = top.nest(plan.depth)[plan.fastest].index;
        top.schedule = Some(Schedule::over_levels(vec![Level::Gang, Level::Worker], 0, None));
        self.report_shared(top, "gangs and workers");
        if let Some((labels, lanes)) = &plan.sums {
            return self.share_terms(top, labels, *lanes);
        }
        self.assign_levels(top.collapsed_body(), Level::Vector, false);

        let mut inner = loops_in(&top.body);
        inner.retain(|counted| counted.schedule.is_some());
        Geometry::Rows {
            rows: self.analysis.collapsed_trips(self.cx.unit, top, true),
            length: self.row_length(&inner, fastest),
        }
    }

    fn share_terms(&mut self, top: &mut Loop, sums: &[LabelId], lanes: i64) -> Geometry {
        walk_mut(&mut top.body, &mut |stmt| {
            let span = stmt.span;
            if let Some(counted) = stmt.as_loop_mut().filter(|counted| sums.contains(&counted.label)) {
                let name = self.cx.name(counted.index);
                self.cx.optimised(
                    span,
                    format!(
                        "{lanes} lanes compute the terms of the sum over `{name}`, and add them in order (share-terms)"
                    ),
                );
                *counted.request_mut(span) =
                    LoopRequest { span, from_language: true, shares_terms: true, ..LoopRequest::default() };
            }
        });
        let gangs = vec![Gangs::Enough(vec![(self.analysis.collapsed_trips(self.cx.unit, top, true), Level::Worker)])];
        let workers = Size::Constant(target::block::FOR_ROWS / lanes);
        Geometry::Levels { gangs, workers, lanes: Size::Constant(lanes), has_row_barriers: true }
    }

    /// How many lanes the loops that share a row can use.
    fn row_length(&self, inner: &[&Loop], fastest: VarId) -> RowLength {
        let is_better_across_rows = |counted: &&Loop| {
            let references = self.analysis.references(counted);
            counted.requested_levels().is_empty() && references.cost(fastest) < references.cost(counted.index)
        };
        if inner.iter().all(is_better_across_rows) {
            return RowLength::Trips(Some(Expr::int(1, Type::I64)));
        }

        let trips = inner.iter().map(|counted| self.analysis.collapsed_trips(self.cx.unit, counted, false));
        let larger = |a: Expr, b: Expr| if a == b { a } else { Expr::intrinsic(Intrinsic::Max, vec![a, b], Type::I64) };
        match trips.collect::<Option<Vec<_>>>() {
            Some(trips) => RowLength::Trips(trips.into_iter().reduce(larger)),
            None => {
                let varies =
                    |it: &&Loop| !it.bounds().iter().all(|bound| self.cx.is_invariant(bound, &self.analysis.effects));
                let is_ragged =
                    inner.iter().all(|it| varies(it) || it.bounds().iter().any(|bound| bound.mentions(fastest)));
                let loops = inner.iter().map(|it| it.collapse_depth() as u32 + 1).max().unwrap_or(1);
                let guess = is_ragged.then(|| Expr::int(target::RAGGED_ROW_TRIPS.saturating_pow(loops), Type::I64));
                inner
                    .iter()
                    .find_map(|counted| self.segmented_array(counted))
                    .map_or(RowLength::Trips(guess), RowLength::ShareOf)
            }
        }
    }

    /// An array of which each run of the loop reads its own segment, as `value` in `value(first(row):last(row))`.
    fn segmented_array(&self, counted: &Loop) -> Option<VarId> {
        let unit = &*self.cx.unit;
        let is_list = |&it: &VarId| {
            unit[it].is_host() && unit[it].ty.rank() <= 1 && unit[it].ty.element().is_some_and(Type::is_scalar)
        };
        let array = self.analysis.references(counted).unit_stride_arrays(counted.index).find(is_list);
        array.filter(|_| self.analysis.estimate(unit, counted.first.clone()).is_none())
    }
}

/// Whether a loop overwrites one of its reduction variables, so that the result tells how many copies there were.
fn counts_gangs(top: &Loop) -> bool {
    let is_summed = |it: VarId| {
        top.reductions().iter().any(|own| {
            own.target.variable == it
                && matches!(own.op, ReductionOp::Add | ReductionOp::Multiply | ReductionOp::BitXor)
        })
    };
    let overwrites = |stmt: &Stmt| {
        matches!(&stmt.kind, StmtKind::Assign(target, value)
            if is_summed(target.variable) && !value.mentions(target.variable))
    };
    any_stmt(&top.body, &overwrites)
}

/// Whether the loops of a nest may change places. Two that may have to run in order must keep theirs.
pub fn may_permute(axes: &[NestAxis]) -> bool {
    axes.iter().filter(|axis| axis.is_ordered).count() <= 1
}

fn asks_for_lanes(counted: &Loop) -> bool {
    counted.requested_levels().contains(&Level::Vector)
}

/// Whether one lane would run a long loop while the others wait.
fn leaves_lanes_idle(block: &[Stmt], takes_lanes: &impl Fn(&Loop) -> bool) -> bool {
    let is_serial = |counted: &Loop| {
        !counted.is_parallel() && !is_short(counted) && !loops_in(&counted.body).into_iter().any(takes_lanes)
    };
    block.iter().any(|stmt| match stmt.as_loop() {
        Some(counted) if takes_lanes(counted) => false,
        Some(counted) if is_serial(counted) => true,
        _ => stmt.blocks().into_iter().any(|inner| leaves_lanes_idle(inner, takes_lanes)),
    })
}
