//! Decides where a kernel's locals live.
//!
//! Every thread of a team computes the team's scalars for itself, in registers. What the threads must share, and
//! what is too large for a thread's stack, gets a home in memory.

use std::collections::BTreeMap;

use super::Home;
use super::rewrite::{self, expand_stmts, rename};
use super::schedule::{Mode, Scheduler, mode_inside, walk_modes};
use super::split::assign_all;
use crate::analysis::effects::{self, Scan, Variables};
use crate::analysis::flow;
use crate::ir::*;

/// What a kernel may declare as `__shared__`.
const SHARED_BYTES: u64 = 16 << 10;
/// A GPU reserves a thread's stack for every thread that it can hold.
const STACK_ARRAY_BYTES: u64 = 8 << 10;

impl Scheduler<'_, '_> {
    pub fn find_homes(&mut self, body: &mut Block, mode: Mode, partials: &Variables) -> BTreeMap<VarId, Home> {
        let mut shared = needed_by_all(self.planner.scan(), body, mode, partials);
        shared.retain(|&variable| self.is_gang_private(variable));
        // A parameter is each thread's own, so the gang gets a copy.
        for parameter in &shared - &self.planner.scan().block(body).declared {
            let (copy, span) = (self.planner.twin(parameter), self.context.attributes.span);
            rename(body, parameter, copy);
            body.insert(0, StmtKind::Declare(copy, Some(self.planner.unit.load(parameter))).at(span));
            shared.insert(copy);
        }
        let escaped = self.planner.scan().block(body).escaped;
        let (mut homes, mut shared_bytes) = (BTreeMap::new(), 0);
        walk_modes(body, mode, &mut |stmt, owner| match &stmt.kind {
            StmtKind::Declare(variable, _) => {
                let ty = &self.planner.unit[*variable].ty;
                let Some(Layout { size, .. }) = self.planner.unit.layout(ty) else { return };
                let owner = owner.filter(|_| matches!(ty, Type::Array(..)) || shared.contains(variable));
                if owner == Some(Team::Gang) && shared_bytes + size <= SHARED_BYTES {
                    shared_bytes += size;
                    homes.insert(*variable, Home::Shared);
                } else if owner.is_some() || size > STACK_ARRAY_BYTES {
                    homes.insert(
                        *variable,
                        Home::Slab { owner, elements: Expr::int(1, Type::I64), is_interleaved: false },
                    );
                }
            }
            StmtKind::Allocate(view, bounds) => {
                let elements =
                    self.safe_estimate(rewrite::product(bounds.iter().map(|(_, extent)| extent.clone()).collect()));
                let is_interleaved = owner.is_none() && !escaped.contains(view);
                let home =
                    elements.map(|elements| Home::Slab { owner, elements, is_interleaved }).or(owner.map(Home::Heap));
                homes.extend(home.map(|home| (*view, home)));
            }
            _ => {}
        });
        for (&variable, home) in &homes {
            if let (Home::Slab { is_interleaved: true, .. }, Type::View(view)) =
                (home, &mut self.planner.unit[variable].ty)
            {
                view.unit_stride = false;
            }
        }
        // Only one thread may store an initial value in memory that the team shares.
        expand_stmts(body, &mut |stmt| match stmt.kind {
            StmtKind::Declare(variable, Some(value)) if homes.contains_key(&variable) => {
                let mut block = vec![StmtKind::Declare(variable, None).at(stmt.span)];
                assign_all(self.planner.unit.place(variable), value, stmt.span, &mut block);
                block
            }
            _ => vec![stmt],
        });
        homes
    }
}

/// The scalars and records through which the threads of a team talk to each other.
fn needed_by_all(scan: Scan, body: &Block, mode: Mode, partials: &Variables) -> Variables {
    let live = flow::live_after_loops(scan, body, &Variables::new());
    let mut shared = Variables::new();
    walk_modes(body, mode, &mut |stmt, mode| {
        if mode.is_none() {
            return;
        }
        for expr in stmt.exprs() {
            expr.walk(&mut |node| match &node.kind {
                ExprKind::Address(place) if effects::indirections(scan.unit, place) == 0 => {
                    shared.insert(place.variable);
                }
                _ => {}
            });
        }
        if let Some(counted) = stmt.as_loop().filter(|_| mode_inside(stmt, mode) != mode) {
            let inside = scan.block(&counted.body);
            let is_result = |variable: VarId| {
                live.get(&counted.label).is_some_and(|live| live.contains(&variable))
                    && is_read_by_team(scan, body, variable)
            };
            let written = inside.assigned.difference(&inside.declared).filter(|variable| !partials.contains(variable));
            shared.extend(written.filter(|&&variable| inside.atomic.contains(&variable) || is_result(variable)));
        }
    });
    shared.retain(|&variable| !matches!(scan.unit[variable].ty, Type::View(_)));
    shared
}

/// Whether anything reads the variable, other than the lanes of a loop that also assigns it.
fn is_read_by_team(scan: Scan, block: &[Stmt], variable: VarId) -> bool {
    block.iter().any(|stmt| {
        let is_lane_scratch =
            mode_inside(stmt, Some(Team::Gang)).is_none() && scan.stmt(stmt).assigned.contains(&variable);
        scan.header(stmt).read.contains(&variable)
            || !is_lane_scratch && stmt.blocks().into_iter().any(|inner| is_read_by_team(scan, inner, variable))
    })
}
