//! In a coarsened loop, issues the leading loads of all of a thread's iterations before the rest of any iteration.
//!
//! The CUDA compiler does that itself for straight code, but moves no load above a branch or an atomic update.
//!
//! ```text
//! each(range, [&](int i) {                each(range, [&](int i) {
//!   if (x[i] > 0) count(x[i]);              float x_loaded = x[i];
//! });                                       return [&, i, x_loaded] { if (x_loaded > 0) count(x_loaded); };
//!                                         });
//! ```

use crate::analysis::effects::Effects;
use crate::analysis::loads::unconditional_loads;
use crate::ir::*;
use crate::passes::Context;
use crate::target::coarsen as tuning;

pub fn run(cx: &mut Context, _: &Compute, kernel: &mut Kernel) {
    let is_worth_splitting = |counted: &Loop| {
        counted.schedule.as_ref().is_some_and(|schedule| schedule.per_thread > 1)
            && counted.collapse_depth() == 0
            && any_stmt(&counted.body, &|stmt| matches!(stmt.kind, StmtKind::If(..) | StmtKind::Atomic(_)))
    };
    // A conditionally parallel loop may run in order, with each trip reading what the last one wrote.
    let loops = loops_in(&kernel.body);
    if !loops.iter().any(|it| is_worth_splitting(it)) || loops.iter().any(|it| it.is_conditionally_parallel()) {
        return;
    }

    let (effects, spaces) = (cx.effects(&kernel.body), &kernel.frame.spaces);
    let in_memory: Variables = effects.escaped.iter().chain(spaces.keys()).copied().collect();
    walk_loops_mut(&mut kernel.body, &mut |counted| {
        if !is_worth_splitting(counted) {
            return;
        }
        let inside = cx.effects(&counted.body);
        let mut mover = Mover { unit: cx.unit, inside, in_memory: &in_memory, values: Vec::new(), loads: Block::new() };
        mover.block(&mut counted.body, None);
        let loads = mover.loads;
        if let Some(schedule) = counted.schedule.as_mut().filter(|_| !loads.is_empty()) {
            schedule.early_loads = loads.len();
            counted.body.splice(0..0, loads);
            cx.optimised(counted.request_span(), "a thread loads for all of its trips first (early-loads)");
        }
    });
}

struct Mover<'a> {
    unit: &'a mut Unit,
    /// Of the loop's body.
    inside: Effects,
    /// Variables that a store could change without naming them.
    in_memory: &'a Variables,
    /// The body's locals and moved loads so far, in terms that hold before the body.
    values: Vec<(Expr, Expr)>,
    /// A declaration for each load that has moved.
    loads: Block,
}

impl Mover<'_> {
    /// Moves the loads that come before a block's first store. It runs only if `guard` holds.
    fn block(&mut self, block: &mut Block, guard: Option<Expr>) {
        for stmt in block {
            if !matches!(
                stmt.kind,
                StmtKind::Declare(..) | StmtKind::Assign(..) | StmtKind::Atomic(_) | StmtKind::If(..)
            ) {
                return;
            }
            self.move_operands(stmt, guard.as_ref());
            match &mut stmt.kind {
                StmtKind::Declare(local, value) => {
                    let value = value.as_ref().filter(|it| it.ty.is_scalar()).and_then(|it| self.before_body(it));
                    self.values.extend(value.map(|value| (self.unit.load(*local), value)));
                }
                StmtKind::If(condition, then, otherwise) if otherwise.is_empty() => {
                    if let Some(condition) = self.before_body(condition) {
                        self.block(then, Expr::all(guard.into_iter().chain([condition.convert(&Type::BOOL)])));
                    }
                    return;
                }
                _ => return,
            }
        }
    }

    fn move_operands(&mut self, stmt: &mut Stmt, guard: Option<&Expr>) {
        let is_movable = |load: &Expr| {
            let is_element =
                load.place().is_some_and(|place| place.subscripts().iter().any(|it| it.as_int().is_none()));
            let is_plain = matches!(load.ty, Type::Bool(_) | Type::Int(_) | Type::Unsigned(_) | Type::Real(4 | 8));
            is_element && is_plain && self.before_body(load).is_some()
        };
        for load in unconditional_loads(std::slice::from_ref(stmt), &is_movable) {
            let (Some(place), Some(mut value)) = (load.place(), self.before_body(&load)) else { continue };
            if value.as_variable().is_none() {
                if self.loads.len() == tuning::MAX_EARLY_LOADS {
                    return;
                }
                if let Some(guard) = guard {
                    value = Expr::select(guard.clone(), value, Expr::zero(&load.ty));
                }
                let name = format!("{}_loaded", self.unit[place.variable].name);
                let local = self.unit.add_local(name, load.ty.clone(), stmt.span);
                self.loads.push(StmtKind::Declare(local, Some(value)).at(stmt.span));
                value = self.unit.load(local);
                self.values.push((load.clone(), value.clone()));
            }
            let replacement = [(load, value)];
            stmt.exprs_mut().into_iter().for_each(|expr| expr.replace(&replacement));
        }
    }

    /// An expression as it can be evaluated before the earlier trips have run, if they cannot change it.
    fn before_body(&self, expr: &Expr) -> Option<Expr> {
        let mut expr = expr.clone();
        expr.replace(&self.values);
        let may_change = |place: &Place| {
            let (variable, Effects { declared, rebound, .. }) = (place.variable, &self.inside);
            let is_indirect = match self.unit[variable].is_host() {
                true => !self.unit.is_in_own_data(place) && !place.path.is_empty(),
                false => !place.path.is_empty() || self.in_memory.contains(&variable),
            };
            is_indirect || self.inside.writes(variable) || declared.contains(&variable) || rebound.contains(&variable)
        };
        let mut nodes = 0;
        expr.walk(&mut |_| nodes += 1);
        let varies = |node: &Expr| node.kind == ExprKind::Old || node.place().is_some_and(may_change);
        (nodes <= tuning::MAX_EARLY_NODES && !expr.any(&varies)).then_some(expr)
    }
}
