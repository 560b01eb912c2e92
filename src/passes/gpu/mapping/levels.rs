//! Gives gangs, workers and lanes to loops as their directives ask, and fills in what those leave open (§2.9).

use super::{Mapper, ordered_level, set_geometry};
use crate::analysis::dependence;
use crate::ir::*;
use crate::passes::Context;
use crate::passes::loops::nest::{self, is_short};
use crate::target::{self, block};

pub fn run(cx: &mut Context, region: &Compute, kernel: &mut Kernel) {
    if !matches!(kernel.geometry, Geometry::Unmapped) {
        return;
    }
    let Kernel { body, sizes, .. } = kernel;
    let mut mapper = Mapper::new(cx, region, sizes, body);
    let outermost = if sizes.gangs == [Size::Constant(1)] { Level::Worker } else { Level::Gang };
    mapper.assign_levels(body, outermost, region.kind == ComputeKind::Kernels);
    let [has_workers, has_lanes] = [Level::Worker, Level::Vector]
        .map(|level| loops_in(body).iter().any(|it| it.scheduled_levels().contains(&level)));
    use_whole_blocks(body, has_workers);
    mapper.report_unshared(body);

    let has_row_barriers = loops_in(body).iter().any(|it| it.scheduled_levels().last() == Some(&Level::Worker));
    let workers = match sizes.workers {
        _ if !has_workers => Size::Constant(1),
        Some(given) => given,
        None if !has_lanes => Size::Constant(block::FOR_ONE_LEVEL),
        None => Size::Constant(if sizes.lanes.is_some() && !has_row_barriers { 1 } else { block::WORKERS }),
    };
    let lanes = match sizes.lanes {
        _ if !has_lanes => Size::Constant(1),
        Some(given) => given,
        None => Size::Constant(if has_workers { target::WARP_SIZE } else { block::FOR_ONE_LEVEL }),
    };
    let gangs = mapper.gangs(body);
    let geometry = match gangs[..] {
        [] if !has_workers && !has_lanes => Geometry::Single,
        _ => Geometry::Levels { gangs, workers, lanes, has_row_barriers },
    };

    // Without a worker loop around it, a vector loop has all the threads of the block.
    let ordered = ordered_level(body);
    kernel.ordered_level =
        if ordered == Some(Level::Vector) && !has_row_barriers { Some(Level::Worker) } else { ordered };
    set_geometry(kernel, geometry);
}

impl Mapper<'_, '_> {
    fn gangs(&self, body: &Block) -> Vec<Gangs> {
        if !self.sizes.gangs.is_empty() {
            return self.sizes.gangs.iter().copied().map(Gangs::Given).collect();
        }
        let mut axes: Vec<Vec<_>> = Vec::new();
        for counted in loops_in(body) {
            if let Some(Schedule { over: Threads::Levels { levels, gang_axis, .. }, .. }) = &counted.schedule
                && levels[0] == Level::Gang
            {
                axes.resize(axes.len().max(gang_axis + 1), Vec::new());
                axes[*gang_axis]
                    .push((self.analysis.collapsed_trips(self.cx.unit, counted, false), levels[levels.len() - 1]));
            }
        }
        axes.into_iter().map(Gangs::Enough).collect()
    }

    /// `free` is the outermost level that enclosing loops leave. A loop with no directive takes gangs only if
    /// `any_takes_gangs`, since in `parallel` every gang runs all of it.
    pub(super) fn assign_levels(&mut self, block: &mut Block, free: Level, any_takes_gangs: bool) {
        for stmt in block {
            match stmt.as_loop_mut().filter(|counted| counted.is_parallel()) {
                Some(counted) => self.assign_loop(counted, free, any_takes_gangs),
                None => {
                    stmt.blocks_mut().into_iter().for_each(|inner| self.assign_levels(inner, free, any_takes_gangs))
                }
            }
        }
    }

    fn assign_loop(&mut self, counted: &mut Loop, free: Level, any_takes_gangs: bool) {
        let levels = self.choose_levels(counted, free, any_takes_gangs);
        let Some(&innermost) = levels.last() else {
            return self.assign_levels(&mut counted.body, free, any_takes_gangs && free == Level::Gang);
        };
        self.collapse_idle_loops(counted, &levels);
        let words: Vec<&str> = levels.iter().map(|&level| ["gangs", "workers", "lanes"][level as usize]).collect();
        self.report_shared(counted, &words.join(" and "));

        let request = counted.request_mut(self.region.span);
        let (gang_axis, chunk) = (request.gang_axis(), request.gang_chunk.clone().filter(|_| levels[0] == Level::Gang));
        counted.schedule = Some(Schedule::over_levels(levels, gang_axis, chunk));
        let free = match innermost {
            Level::Gang if gang_axis > 0 => Level::Gang,
            Level::Gang => Level::Worker,
            Level::Worker => Level::Vector,
            Level::Vector => return,
        };
        self.assign_levels(counted.collapsed_body(), free, false);
    }

    fn choose_levels(&self, counted: &Loop, free: Level, any_takes_gangs: bool) -> Vec<Level> {
        let innermost = counted.innermost_collapsed();
        let inner = loops_in(&innermost.body);
        let claimed = inner.iter().filter_map(|inner| inner.requested_levels().first().copied()).min();
        let wants_lanes = |inner: &&Loop| {
            inner.has_directive() && inner.is_parallel() && !is_short(inner)
                || self.prefers_lanes(inner, innermost.index)
        };
        let leaves_lanes = claimed.is_some() || inner.iter().any(wants_lanes);

        if !counted.requested_levels().is_empty() {
            let mut levels: Vec<Level> = counted.requested_levels().iter().copied().filter(|&it| it >= free).collect();
            if levels == [Level::Gang] && !leaves_lanes && self.may_add_lanes(counted) {
                levels.push(Level::Vector);
            }
            return levels;
        }

        let is_open = |level: Level| level >= free && claimed.is_none_or(|claimed| level < claimed);
        // `kernels` has no gang-redundant mode, so a loop may leave the gangs to an inner one only in a tight nest.
        let is_tight = matches!(&innermost.body[..], [only] if only.as_loop().is_some_and(Loop::is_parallel));
        let needs_gangs = self.region.kind == ComputeKind::Kernels && free == Level::Gang && !is_tight;
        let takes_gangs = needs_gangs || is_open(Level::Gang) && (any_takes_gangs || counted.has_directive());
        // A loop that took workers or lanes would keep the loops inside it from taking gangs.
        if free == Level::Gang && !takes_gangs && inner.iter().any(|it| it.takes_free_gangs(self.region.kind)) {
            return Vec::new();
        }
        let takes_lanes =
            !leaves_lanes && (takes_gangs || counted.has_directive() || !counted.collapsed().into_iter().all(is_short));
        let takes_workers =
            is_open(Level::Worker) && self.sizes.workers.is_some() && (takes_lanes || leaves_lanes && !takes_gangs);
        let taken = [(Level::Gang, takes_gangs), (Level::Worker, takes_workers), (Level::Vector, takes_lanes)];
        taken.into_iter().filter(|&(_, is_taken)| is_taken).map(|(level, _)| level).collect()
    }

    /// Whether a `gang` loop gives the same result if lanes share its iterations too.
    fn may_add_lanes(&self, counted: &Loop) -> bool {
        let (unit, effects) = (&*self.cx.unit, self.cx.effects(&counted.body));
        let names_its_gangs = counted.request.iter().any(|it| it.names_its_gangs());
        let is_outside = |variable: &&VarId| !effects.declared.contains(variable);
        self.sizes.gangs.is_empty()
            && !names_its_gangs
            && !effects.assigned.iter().filter(is_outside).any(|&it| self.analysis.is_gang_private(unit, it))
            && effects.stored_through.iter().filter(is_outside).all(|&it| unit[it].is_host())
    }

    /// Collapses into a gang loop the loops directly inside it that would otherwise get no threads.
    fn collapse_idle_loops(&self, counted: &mut Loop, levels: &[Level]) {
        let is_free =
            counted.requested_levels().is_empty() && self.sizes.gangs.is_empty() && self.sizes.workers.is_none();
        let mut depth = counted.collapse_depth();
        if is_free && levels == [Level::Gang] {
            let members = counted.nest(nest::depth(self.cx, counted));
            let is_open = |member: &&&Loop| member.requested_levels().is_empty() && !member.is_conditionally_parallel();
            // The innermost is left for the lanes.
            depth = depth.max(members[1..].iter().take_while(is_open).count().min(members.len().saturating_sub(2)));
        }
        nest::collapse(counted, depth);
    }
}

/// An innermost shared loop that stands directly in a gang uses every thread of the block, whichever level it named.
fn use_whole_blocks(block: &mut Block, has_workers: bool) {
    for stmt in block {
        if stmt.as_loop().is_none_or(|counted| matches!(counted.scheduled_levels(), [] | [Level::Gang])) {
            stmt.blocks_mut().into_iter().for_each(|inner| use_whole_blocks(inner, has_workers));
        } else if let Some(counted) = stmt.as_loop_mut()
            && loops_in(&counted.body).iter().all(|inner| inner.schedule.is_none())
            && let Some(Schedule { over: Threads::Levels { levels, .. }, .. }) = &mut counted.schedule
        {
            levels.retain(|&level| level == Level::Gang);
            levels.extend(has_workers.then_some(Level::Worker).into_iter().chain([Level::Vector]));
        }
    }
}

/// A `gang` routine that is called, and not inlined, runs in one thread of each gang. Its gang loops are still shared.
pub fn in_routine(cx: &mut Context, routine: RoutineId, body: &mut Block) {
    if cx.unit[routine].level == Some(Level::Gang) {
        share_among_gangs(cx, body);
    }
}

fn share_among_gangs(cx: &Context, block: &mut Block) {
    let asks_for_gangs = |counted: &Loop| counted.requested_levels().contains(&Level::Gang);
    let takes_gangs = |counted: &Loop| match counted.requested_levels() {
        [] => {
            counted.is_asserted_independent(ComputeKind::Parallel)
                && !loops_in(&counted.body).into_iter().any(asks_for_gangs)
        }
        _ => counted.has_directive() && asks_for_gangs(counted),
    };
    for stmt in block {
        if let Some(counted) = stmt.as_loop_mut().filter(|counted| takes_gangs(counted)) {
            // One chunk gives all the iterations, in order, to the first gang.
            let chunk = has_proved_dependence(cx, counted).then(|| Expr::int(i64::MAX, Type::I64));
            let axis = counted.request.as_ref().map_or(0, |request| request.gang_axis());
            counted.schedule = Some(Schedule::over_levels(vec![Level::Gang], axis, chunk));
            if axis == 0 {
                continue;
            }
        }
        stmt.blocks_mut().into_iter().for_each(|inner| share_among_gangs(cx, inner));
    }
}

fn has_proved_dependence(cx: &Context, counted: &Loop) -> bool {
    let is_private = |variable: &VarId| {
        let Variable { storage, ty, .. } = &cx.unit[*variable];
        matches!(storage, Storage::Local) && !matches!(ty, Type::Pointer(_) | Type::View(_))
    };
    let private = cx.effects(&counted.body).written().filter(is_private).collect();
    counted.collapsed().into_iter().any(|member| dependence::prove(cx.unit, member, &private).is_some())
}
