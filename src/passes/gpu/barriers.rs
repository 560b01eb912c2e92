//! Makes the code between levels behave as if one thread ran it (§2.9.3-4).
//!
//! All the threads of a gang or worker run that code, so all hold its scalars. A statement that changes memory is left
//! to the leader, which then broadcasts the scalars that it set. Barriers separate accesses that may conflict.

use super::kernel_analysis::KernelAnalysis;
use crate::analysis::alias::Aliases;
use crate::analysis::effects::{EffectAnalysis, Effects};
use crate::analysis::liveness;
use crate::ir::*;
use crate::passes::Context;
use crate::source::Span;

pub fn run(cx: &mut Context, region: &Compute, kernel: &mut Kernel) {
    if kernel.outer_scope() == ExecutionScope::Gang {
        synchronise(cx, region, kernel);
    }
    if !kernel.setup.is_empty() {
        // The grid's leader makes these stores long before the last block combines the reductions.
        let setup = std::mem::take(&mut kernel.setup);
        kernel.body.insert(0, Stmt::when(ExecutionScope::Grid.is_leader(), setup, kernel.span));
    }
}

fn synchronise(cx: &Context, region: &Compute, kernel: &mut Kernel) {
    let (unit, facts) = (&*cx.unit, KernelAnalysis::new(cx, region, &kernel.body));
    let is_per_thread =
        |space: &MemorySpace| matches!(space, MemorySpace::Slab(Slab { owner: ExecutionScope::Thread, .. }));
    let private: Variables =
        kernel.frame.spaces.iter().filter(|(_, it)| !is_per_thread(it)).map(|(&local, _)| local).collect();

    let mut memory = facts.effects.free();
    memory.retain(|&variable| !facts.is_gang_private(unit, variable));
    memory.extend(private.iter().chain(&facts.effects.rebound));
    memory.retain(|&variable| !matches!(unit[variable].storage, Storage::Static { is_constant: true, .. }));

    let (analysis, aliases) = (cx.analysis(), Aliases::of(unit, &kernel.body));
    let mut synchroniser = Synchroniser { analysis, aliases, memory, private, all: Accesses::default() };
    synchroniser.all = synchroniser.accesses(&facts.effects);
    synchroniser.block(&mut kernel.body, ExecutionScope::Gang, &mut Accesses::default());
}

/// Accesses to memory that other threads can see.
#[derive(Clone, Debug, Default)]
struct Accesses {
    touched: Variables,
    written: Variables,
    /// Through a pointer that is stored in memory, and so may lead anywhere.
    touches_any: bool,
    writes_any: bool,
}

impl Accesses {
    fn add(&mut self, other: &Accesses) {
        self.touched.extend(&other.touched);
        self.written.extend(&other.written);
        self.touches_any |= other.touches_any;
        self.writes_any |= other.writes_any;
    }
}

struct Synchroniser<'a> {
    analysis: EffectAnalysis<'a>,
    aliases: Aliases,
    /// Variables whose own storage several threads share.
    memory: Variables,
    /// Those of them that belong to one gang or worker.
    private: Variables,
    /// Of the whole kernel.
    all: Accesses,
}

impl Synchroniser<'_> {
    fn accesses(&self, effects: &Effects) -> Accesses {
        let unit = self.analysis.unit;
        let mut written = &effects.assigned & &self.memory;
        written.extend(&effects.stored_through);
        let is_memory = |it: &&VarId| self.memory.contains(it) || unit[**it].ty.is_pointer() || effects.is_indirect;
        let touched: Variables = effects.read.iter().filter(is_memory).chain(&written).copied().collect();
        let is_indirect = |variables: &Variables| effects.is_indirect && !variables.is_empty();
        Accesses { touches_any: is_indirect(&touched), writes_any: is_indirect(&written), touched, written }
    }

    fn may_overlap(&self, a: VarId, b: VarId) -> bool {
        a == b || self.aliases.data_may_overlap(self.analysis.unit, a, b)
    }

    fn conflicts(&self, first: &Accesses, second: &Accesses) -> bool {
        let overwrites = |a: &Accesses, b: &Accesses| {
            a.writes_any && !b.touched.is_empty()
                || b.touches_any && !a.written.is_empty()
                || a.written.iter().any(|&written| b.touched.iter().any(|&touched| self.may_overlap(written, touched)))
        };
        overwrites(first, second) || overwrites(second, first)
    }

    /// Adds a barrier if `next` may conflict with what the threads have done since the last one.
    fn wait_for(&self, next: &Accesses, scope: ExecutionScope, pending: &mut Accesses, block: &mut Block, span: Span) {
        if self.conflicts(pending, next) {
            block.push(StmtKind::Collective(scope, Collective::Barrier).at(span));
            *pending = Accesses::default();
        }
    }

    /// `pending` holds the accesses since the scope's last barrier.
    fn block(&self, block: &mut Block, scope: ExecutionScope, pending: &mut Accesses) {
        let mut rest = std::mem::take(block).into_iter().peekable();
        while let Some(mut stmt) = rest.next() {
            let span = stmt.span;
            if self.is_for_leader(&stmt) {
                let mut group = vec![stmt];
                group.extend(std::iter::from_fn(|| rest.next_if(|next| self.is_for_leader(next))));
                self.leave_to_leader(group, scope, pending, block);
                continue;
            }
            let whole = self.accesses(&self.analysis.stmt_effects(&stmt));
            match stmt.kind {
                // These include a barrier.
                StmtKind::Collective(ExecutionScope::Gang | ExecutionScope::Worker, _) => {
                    *pending = Accesses::default()
                }
                StmtKind::Collective(..) => {}
                StmtKind::Break(_) | StmtKind::Continue(_) | StmtKind::Goto(_) => {
                    self.wait_for(&self.all, scope, pending, block, span)
                }
                _ => {
                    self.wait_for(&whole, scope, pending, block, span);
                    self.nested(&mut stmt, &whole, scope, pending);
                }
            }
            block.push(stmt);
        }
    }

    fn nested(&self, stmt: &mut Stmt, whole: &Accesses, scope: ExecutionScope, pending: &mut Accesses) {
        let (span, inside) = (stmt.span, scope.inside(stmt));
        let is_shared_out = stmt.as_loop().is_some_and(|counted| counted.schedule.is_some());
        let depth = stmt.as_loop().filter(|_| is_shared_out).map_or(0, Loop::collapse_depth);
        for member in std::iter::successors(Some(&*stmt), |outer| outer.as_loop()?.body.last()).take(depth + 1) {
            pending.add(&self.accesses(&self.analysis.header_effects(member)));
        }
        if inside == ExecutionScope::Thread || stmt.blocks().is_empty() {
            return pending.add(whole);
        }

        // What the next trip does, as far as it may depend on this one.
        let next_trip = match stmt.kind {
            _ if is_shared_out => Some(self.private_part(whole)),
            StmtKind::Loop(_) | StmtKind::While(_) => Some(whole.clone()),
            _ => None,
        };
        let mut entry = if inside == scope { pending.clone() } else { Accesses::default() };
        let falls_through = matches!(stmt.kind, StmtKind::Switch(_));
        let blocks = match stmt {
            Stmt { kind: StmtKind::Loop(counted), .. } => vec![&mut counted.nested_mut(depth).body],
            other => Vec::from_iter(other.blocks_mut()),
        };
        for block in blocks {
            let mut state = entry.clone();
            self.block(block, inside, &mut state);
            if let Some(next) = &next_trip {
                self.wait_for(next, inside, &mut state, block, span);
            }
            if falls_through {
                entry.add(&state);
            }
            pending.add(&state);
        }
        if inside != scope {
            pending.add(whole);
        }
    }

    /// The accesses to what belongs to one gang or worker. Only those can conflict between iterations of a parallel loop.
    fn private_part(&self, accesses: &Accesses) -> Accesses {
        let unit = self.analysis.unit;
        let is_hidden = accesses.writes_any && accesses.written.iter().any(|&variable| !unit[variable].is_host());
        let reached_by = |names: &Variables| -> Variables {
            let is_reached = |own: &VarId| is_hidden || names.iter().any(|&name| self.may_overlap(name, *own));
            self.private.iter().copied().filter(is_reached).collect()
        };
        let (touched, written) = (reached_by(&accesses.touched), reached_by(&accesses.written));
        Accesses { touched, written, touches_any: false, writes_any: is_hidden && !self.private.is_empty() }
    }

    fn is_for_leader(&self, stmt: &Stmt) -> bool {
        let (alone, effects) = (std::slice::from_ref(stmt), self.analysis.stmt_effects(stmt));
        let needs_all = any_stmt(alone, &|inner| match &inner.kind {
            StmtKind::Loop(counted) => counted.schedule.is_some(),
            StmtKind::Bind(view, ..) => !effects.declared.contains(view),
            StmtKind::Allocate(view, _) => self.private.contains(view),
            kind => matches!(kind, StmtKind::Collective(..)),
        });
        let has_effects =
            effects.is_impure || !effects.atomic.is_empty() || !self.accesses(&effects).written.is_empty();
        let is_simple = !matches!(stmt.kind, StmtKind::Declare(..) | StmtKind::Bind(..));
        has_effects && is_simple && !needs_all && !liveness::jumps_out(alone, None)
    }

    fn leave_to_leader(&self, group: Block, scope: ExecutionScope, pending: &mut Accesses, block: &mut Block) {
        let (span, effects) = (group[0].span, self.analysis.effects(&group));
        let accesses = self.accesses(&effects);
        self.wait_for(&accesses, scope, pending, block, span);
        pending.add(&accesses);
        block.push(Stmt::when(scope.is_leader(), group, span));

        for &variable in effects.assigned.difference(&effects.declared).filter(|it| !self.memory.contains(it)) {
            block.push(StmtKind::Collective(scope, Collective::Broadcast(variable)).at(span));
            *pending = Accesses::default();
        }
    }
}
