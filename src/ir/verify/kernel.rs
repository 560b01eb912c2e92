//! The rules for kernels: their launches, their geometry, the schedules of their loops, and their parameters.

use super::{Checked, Verifier};
use crate::ir::*;
use crate::target;

impl<'a> Verifier<'a> {
    /// Checks a kernel where it is launched, so that it sees the launcher's locals.
    pub(super) fn launch(&mut self, number: usize) -> Checked {
        let kernel = self.region.and_then(|region| region.kernels.get(number)).ok_or("there is no such kernel")?;
        require!(self.launched.insert(number), "the kernel is launched in two places");
        for version in kernel.with_variants() {
            version.launch_exprs().into_iter().try_for_each(|count| self.expr(count))?;
            let mut inside = Verifier::new(self.unit, None);
            (inside.visible, inside.kernel, inside.scope) =
                (self.visible.clone(), Some(version), version.outer_scope());
            inside.block(&version.setup)?;
            inside.block(&version.body)?;
            inside.geometry(version)?;
            if self.is_final() {
                self.final_kernel(version)?;
            }
        }
        Ok(())
    }

    fn geometry(&self, kernel: &Kernel) -> Checked {
        let loops = loops_in(&kernel.body);
        let Geometry::Nest { axes, .. } = &kernel.geometry else {
            require!(
                loops.iter().all(|counted| counted.axis().is_none()),
                "a loop takes an axis, but there is no nest"
            );
            let is_single = matches!(kernel.geometry, Geometry::Unmapped | Geometry::Single);
            require!(
                !is_single || loops.iter().all(|it| it.schedule.is_none()),
                "a loop is shared, but there is one thread"
            );
            return Ok(());
        };

        require!((1..=target::GRID_AXES.len()).contains(&axes.len()), "a nest has {} axes", axes.len());
        require!(loops.iter().all(|counted| counted.scheduled_levels().is_empty()), "a loop in a nest takes levels");
        for (axis, NestAxis { per_thread, .. }) in axes.iter().enumerate() {
            let matches = |it: &Schedule| it.over == Threads::Axis(axis) && it.per_thread == *per_thread;
            require!(loops.iter().any(|it| it.schedule.as_ref().is_some_and(matches)), "no loop matches axis {axis}");
        }
        Ok(())
    }

    fn final_kernel(&self, kernel: &Kernel) -> Checked {
        require!(!matches!(kernel.geometry, Geometry::Unmapped), "the kernel has no geometry");
        require!(kernel.setup.is_empty(), "the kernel's set-up is not in its body");
        require!(
            (1..=target::MAX_THREADS_PER_BLOCK).contains(&kernel.max_threads),
            "the kernel has no valid block size"
        );
        require!(
            kernel.variant.iter().all(|variant| variant.form != KernelForm::Outlined),
            "a candidate for tiling is left"
        );
        let needs_compact =
            kernel.covers_nest() || kernel.frame.parameters.iter().any(|it| it.aliasing == Aliasing::NeverIfCompact);
        require!(kernel.has_compact_version || !needs_compact, "the kernel relies on a compact version that it lacks");

        let captured = self.region.iter().flat_map(|region| &region.captures).map(|capture| capture.variable);
        let hoisted = self.region.iter().flat_map(|region| &region.hoisted_members).map(|member| member.variable);
        let known: Variables = captured.chain(hoisted).collect();
        for &Parameter { variable, .. } in kernel.frame.parameters.iter().filter(|it| self.unit[it.variable].is_host())
        {
            let name = &self.unit[variable].name;
            require!(known.contains(&variable), "parameter `{name}` is not captured");
        }
        self.has_parameters(&kernel.body, &kernel.frame)
    }

    /// Checks that a function is passed each variable that it names and does not introduce.
    pub(super) fn has_parameters(&self, body: &Block, frame: &Frame) -> Checked {
        let mut free = variables_in(body);
        walk(body, &mut |stmt| {
            let index = stmt.as_loop().filter(|counted| counted.declares_index).map(|counted| counted.index);
            stmt.introduced().or(index).into_iter().for_each(|local| _ = free.remove(&local));
        });
        frame.parameters.iter().for_each(|parameter| _ = free.remove(&parameter.variable));
        // The shape of a constant-size array is part of its type.
        free.retain(|&variable| !self.unit[variable].is_static() && !matches!(self.unit[variable].ty, Type::Array(..)));
        free.first().map_or(Ok(()), |&variable| Err(format!("`{}` is not a parameter", self.unit[variable].name)))
    }

    pub(super) fn schedule(&self, counted: &Loop, Schedule { over, per_thread, .. }: &Schedule) -> Checked {
        require!(*per_thread > 0, "a thread takes no trips");
        let levels = match over {
            Threads::Axis(axis) => {
                require!(self.kernel.is_some() && !self.axes.contains(axis), "the axis is not free");
                require!(counted.declares_index, "threads share a loop's index");
                return Ok(());
            }
            Threads::Levels { levels, .. } => levels,
        };

        require!(
            !levels.is_empty() && levels.is_sorted_by(|outer, inner| outer < inner),
            "the levels are out of order"
        );
        let is_free = match self.scope {
            _ if self.routine.is_some() => *levels == [Level::Gang],
            _ if self.kernel.is_none() => false,
            ExecutionScope::Worker => *levels == [Level::Vector],
            ExecutionScope::Thread => {
                *levels == [Level::Gang] && self.kernel.is_some_and(|it| it.outer_scope() == self.scope)
            }
            _ => true,
        };
        require!(is_free, "the loop takes a level that is not free here");
        Ok(())
    }

    pub(super) fn collective(&self, scope: ExecutionScope, collective: &Collective) -> Checked {
        let kernel = self.kernel.ok_or("a collective operation stands outside any kernel")?;
        // The barriers of a tile are for all the threads of its block, though no loop gives them a level.
        let is_tile = kernel.form == KernelForm::Tiled && scope == ExecutionScope::Gang;
        let is_reached_by_all = match scope {
            ExecutionScope::Grid => self.enclosing.is_empty(),
            _ => scope == self.scope && scope != ExecutionScope::Thread || is_tile,
        };
        require!(is_reached_by_all, "not every thread of the {} reaches it", scope.name());

        match collective {
            Collective::Barrier => Ok(()),
            Collective::Broadcast(variable) => self.variable(*variable),
            Collective::Reduce { partial, target, .. } => {
                self.variable(*partial)?;
                self.place(target)?;
                self.same(&self.unit[*partial].ty, &target.ty)
            }
        }
    }
}
