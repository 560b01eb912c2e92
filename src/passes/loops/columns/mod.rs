//! Gives each thread a whole column. Weather and climate codes loop over the columns of a block innermost, many times:
//!
//! ```text
//! real c(first:last, m)                 do i = first, last            ! vector
//! do k = 2, m                             real c(m)
//!   do i = first, last    ! vector        do k = 2, m
//!     c(i, k) = c(i, k - 1) + ...           c(k) = c(k - 1) + ...
//! do i = first, last      ! vector        a(i) = c(m)
//!   a(i) = c(i, m)
//! ```
//!
//! If the columns are independent, those loops are fused and interchanged into one. No barrier then stands between
//! them, and each local array loses its column dimension. The *uniform* code between the loops is repeated for each
//! column, so it must change nothing but locals.

mod contract;
mod members;

use self::members::Members;
use super::independence::{self, Provisos};
use super::nest::is_short;
use crate::analysis::alias::{Accesses, Aliases, Evidence};
use crate::analysis::effects::Effects;
use crate::analysis::liveness;
use crate::ir::*;
use crate::passes::Context;
use crate::passes::canonicalise::propagate;
use crate::passes::gpu::versions::assume;
use crate::source::Span;
use crate::target::columns as tuning;

pub fn run(cx: &mut Context, region: &Compute, kernel: &mut Kernel) {
    let mut body = kernel.principal().body.clone();
    if !loops_in(&body).into_iter().any(has_lanes) {
        choose_vector_loops(region.kind, &mut body);
    }
    let loops = loops_in(&body);
    let is_one_loop = body.last().and_then(Stmt::as_loop).is_some_and(has_lanes) && body.len() == 1;
    if is_one_loop || loops.len() < 2 || !loops.into_iter().any(has_lanes) {
        return;
    }

    let effects = cx.effects(&body);
    let is_known =
        |_: &Unit, it: VarId| !effects.declared.contains(&it) && !effects.writes(it) && !region.resident.contains(&it);
    let holds_columns = |it: &&Loop| !has_lanes(it) && loops_in(&it.body).into_iter().any(has_lanes);
    let mut fuser = Fuser {
        kind: region.kind,
        has_outer_gangs: loops_in(&body).into_iter().filter(holds_columns).any(|it| it.takes_free_gangs(region.kind)),
        aliases: Aliases::of(cx.unit, &body),
        escaped: &effects.escaped,
        cx,
        is_known: &is_known,
    };
    let fused = match gang_loop(&mut body) {
        Some(outer) => {
            let header = outer.header();
            let whole = outer.body.clone();
            fuser.fuse(&mut outer.body, Some(&header)).or_else(|| {
                outer.body = whole;
                fuser.fuse(only_branch_with_lanes(&mut outer.body)?, Some(&header))
            })
        }
        None => fuser.fuse(&mut body, None),
    };

    if let Some((span, Provisos { disjoint, conditions })) = fused {
        cx.optimised(span, "the vector loops become one, so that each thread runs a whole column (columns)");
        propagate::tidy(cx, &mut body);
        assume(kernel, body, conditions, disjoint);
    }
}

/// Where no directive names the vector loops, they are the innermost parallel ones, if a parallel loop holds several.
fn choose_vector_loops(kind: ComputeKind, body: &mut Block) {
    let is_long_parallel = |counted: &Loop| counted.is_parallel() && !is_short(counted);
    let is_innermost = |counted: &Loop| {
        is_long_parallel(counted)
            && counted.requested_levels().is_empty()
            && !loops_in(&counted.body).into_iter().any(is_long_parallel)
    };
    let Some(top) = body.last_mut().and_then(Stmt::as_loop_mut).filter(|top| top.takes_free_gangs(kind)) else {
        return;
    };
    let inside = top.collapsed_body();
    if loops_in(inside).into_iter().filter(|counted| is_innermost(counted)).count() > 1 {
        walk_loops_mut(inside, &mut |counted| {
            if is_innermost(counted) {
                counted.request_mut(counted.request_span()).levels.push(Level::Vector);
            }
        });
    }
}

fn has_lanes(counted: &Loop) -> bool {
    counted.is_parallel() && counted.requested_levels().contains(&Level::Vector)
}

/// The innermost of the parallel loops around the vector loops that end a block and each other's bodies.
fn gang_loop(block: &mut Block) -> Option<&mut Loop> {
    let is_outer = |block: &Block| {
        let Some((last, before)) = block.split_last() else { return false };
        last.as_loop()
            .is_some_and(|it| it.is_parallel() && !has_lanes(it) && loops_in(&it.body).into_iter().any(has_lanes))
            && !loops_in(before).into_iter().any(has_lanes)
    };
    let outer = is_outer(block).then(|| block.last_mut()?.as_loop_mut())??;
    if is_outer(&outer.body) { gang_loop(&mut outer.body) } else { Some(outer) }
}

/// The innermost branch that holds all of a block's vector loops, as in `if (is_on) call physics(...)`.
fn only_branch_with_lanes(block: &mut Block) -> Option<&mut Block> {
    let holds_lanes = |block: &[Stmt]| loops_in(block).into_iter().any(has_lanes);
    let is_only = |block: &Block| {
        let mut holders = block.iter().filter(|stmt| holds_lanes(std::slice::from_ref(stmt)));
        let is_branch = |stmt: &Stmt| match &stmt.kind {
            StmtKind::If(_, then, otherwise) => holds_lanes(then) != holds_lanes(otherwise),
            kind => matches!(kind, StmtKind::Block(_)),
        };
        holders.next().is_some_and(is_branch) && holders.next().is_none()
    };
    let branch = is_only(block).then(|| block.iter_mut().flat_map(Stmt::blocks_mut).find(|it| holds_lanes(it)))??;
    if is_only(branch) { only_branch_with_lanes(branch) } else { Some(branch) }
}

struct Fuser<'a, 'c> {
    cx: &'a mut Context<'c>,
    kind: ComputeKind,
    /// A loop around the column loops is shared among gangs.
    has_outer_gangs: bool,
    /// These two describe the whole kernel.
    aliases: Aliases,
    escaped: &'a Variables,
    is_known: &'a dyn Fn(&Unit, VarId) -> bool,
}

impl Fuser<'_, '_> {
    /// Gives the place of the new loop, and what must hold at launch. If it fails, the block is left in pieces.
    fn fuse(&mut self, block: &mut Block, gang_loop: Option<&Loop>) -> Option<(Span, Provisos)> {
        let locals = self.cx.effects(block).declared;
        let labels = members::find(self.cx.unit, block, &locals);
        let holds_member =
            |stmt: &Stmt| loops_in(std::slice::from_ref(stmt)).iter().any(|it| labels.contains(&it.label));
        let (start, end) = (block.iter().position(holds_member)?, block.iter().rposition(holds_member)? + 1);
        let (after, mut body) = (block.split_off(end), block.split_off(start));
        let encloses = |outer: &&Loop| outer.is_parallel() && outer.body.iter().any(holds_member);
        // Without a gang loop, a parallel loop around the columns would be left with too few threads.
        if gang_loop.is_none() && loops_in(&body).iter().any(encloses) || liveness::jumps_out(&body, None) {
            return None;
        }

        // A loop that stays outside may count on `gang(static:)` to give it the same columns.
        let around = [&block[..], &after].concat();
        let has_chunks =
            |part: &Block| loops_in(part).iter().flat_map(|it| &it.request).any(|it| it.gang_chunk.is_some());
        if has_chunks(&around) && has_chunks(&body) {
            return None;
        }

        let (uniform, in_columns) = self.effects_by_part(block, &body, &labels);
        let members = Members::new(self.cx, &self.aliases, &body, &labels, &locals, gang_loop)?;
        let is_gang_loop = |it: &Loop| labels.contains(&it.label) && it.takes_free_gangs(self.kind);
        let takes_gangs = match gang_loop {
            Some(_) if self.has_outer_gangs => false,
            _ if loops_in(&body).into_iter().any(is_gang_loop) => true,
            Some(_) => false,
            None => self.may_repeat(&around, &body, &locals),
        };
        let temporaries = self.temporaries(&body, &labels, &locals, &uniform);
        let repeated = &self.repeated_locals(&uniform, &locals)? | &temporaries;
        let settled = members.reductions.iter().map(|reduction| reduction.target.variable).chain(temporaries).collect();
        let contracted = self.contracted_arrays(block, &body, &in_columns, &locals, &settled)?;
        let is_single = matches!(&body[..], [only] if only.as_loop().is_some_and(|it| labels.contains(&it.label)));
        let moved = &(&repeated | &contracted) - &self.cx.effects(&body).declared;
        if is_single && moved.is_empty() || !self.cx.effects(&after).free().is_disjoint(&moved) {
            return None;
        }

        let is_known_independent = is_single && body[0].as_loop().is_some_and(|it| !it.is_conditionally_parallel());
        members.dissolve(self.cx.unit, &mut body);
        moved.iter().try_for_each(|&local| self.move_declaration(local, block, &mut body))?;
        contract::drop_column_dimensions(self.cx, &mut body, &contracted, members.index)?;

        let fused = members.into_loop(self.cx.unit, body, takes_gangs);
        let (span, private) = (fused.request_span(), fused.reduced_variables().collect());
        let provisos = if is_known_independent {
            Provisos::default()
        } else {
            let analysed = with_definitions(self.cx, block, &fused);
            independence::prove(self.cx, &self.aliases, &analysed, &private, self.is_known).ok()?
        };
        block.extend(std::iter::once(fused.at(span)).chain(after));
        Some((span, provisos))
    }

    /// Whether the code `around` the column loops may run gang-redundantly: it writes only locals, and reads nothing that
    /// the loops write.
    fn may_repeat(&self, around: &Block, body: &Block, locals: &Variables) -> bool {
        let (effects, accesses) = (self.cx.effects(around), Accesses::of(self.cx.analysis(), body));
        let is_changed = |expr: &Expr| {
            expr.place().is_some_and(|place| !locals.contains(&place.variable) || !place.path.is_empty())
                && matches!(expr.kind, ExprKind::Load(_))
                && self.aliases.may_change(self.cx.unit, &accesses, expr, Evidence::Possible)
        };
        !effects.is_impure
            && effects.written().all(|it| locals.contains(&it))
            && effects.stored_through.is_empty()
            && !any_expr(around, &is_changed)
    }

    /// The effects of the uniform code, and of the column loops. Both follow the pointers that `before` sets.
    fn effects_by_part(&self, before: &Block, body: &Block, labels: &[LabelId]) -> (Effects, Effects) {
        let (mut uniform, mut in_columns) = (body.clone(), Block::new());
        walk_blocks_mut(&mut uniform, &mut |block| {
            in_columns.extend(block.extract_if(.., |stmt| stmt.as_loop().is_some_and(|it| labels.contains(&it.label))));
        });

        let mut pointing = Block::new();
        walk(before, &mut |stmt| {
            let is_address = |variable: VarId| matches!(self.cx.unit[variable].ty, Type::Pointer(_) | Type::View(_));
            pointing.extend(stmt.defined().is_some_and(is_address).then(|| stmt.clone()));
        });
        let own = self.cx.effects(&uniform);
        let mut through_pointers = self.cx.effects(&[pointing, uniform].concat());
        (through_pointers.declared, through_pointers.rebound) = (own.declared, own.rebound);
        (through_pointers, self.cx.effects(&in_columns))
    }

    /// The block's scalars that each loop which uses them also sets, if only on some paths. Each lane has its own copy of those anyway.
    fn temporaries(&self, body: &Block, labels: &[LabelId], locals: &Variables, uniform: &Effects) -> Variables {
        let members = loops_in(body).into_iter().filter(|counted| labels.contains(&counted.label));
        let members: Vec<(&Loop, Effects)> = members.map(|counted| (counted, self.cx.effects(&counted.body))).collect();
        let is_temporary = |variable: &&VarId| {
            let mut users = members.iter().filter(|(_, effects)| effects.touches(**variable)).peekable();
            users.peek().is_some()
                && users.all(|(counted, effects)| {
                    let is_set = effects.assigned.contains(variable) && !effects.declared.contains(variable);
                    is_set && !counted.reduces(**variable) && !effects.atomic.contains(variable)
                })
        };
        let is_plain = |&&local: &&VarId| {
            self.cx.unit[local].ty.is_scalar() && !uniform.touches(local) && !self.escaped.contains(&local)
        };
        locals.iter().filter(is_plain).filter(is_temporary).copied().collect()
    }

    /// The locals that the uniform code changes, if that is all it does and they are small.
    fn repeated_locals(&self, uniform: &Effects, locals: &Variables) -> Option<Variables> {
        let unit = &*self.cx.unit;
        let repeated: Variables = uniform.written().chain(uniform.rebound.iter().copied()).collect();
        let bytes = |&local: &VarId| match unit[local].ty {
            Type::View(_) => (!uniform.assigned.contains(&local)).then_some(0),
            _ => unit
                .layout(&unit[local].ty)
                .filter(|_| !self.escaped.contains(&local) || uniform.declared.contains(&local))
                .map(|it| it.size),
        };
        let is_pure = !uniform.is_impure && uniform.atomic.is_empty() && uniform.stored_through.is_empty();
        let is_small = repeated.iter().map(bytes).sum::<Option<u64>>()? <= tuning::MAX_REPEATED_BYTES;
        let has_no_levels = uniform.called.iter().all(|&routine| unit[routine].level.is_none());
        (is_pure && is_small && has_no_levels && repeated.is_subset(locals)).then_some(repeated)
    }

    /// The block's own arrays that the column loops write. `None` if they write any other local that is not `settled`.
    fn contracted_arrays(
        &self,
        before: &Block,
        body: &Block,
        in_columns: &Effects,
        locals: &Variables,
        settled: &Variables,
    ) -> Option<Variables> {
        let allocated = &allocated_views(before) | &allocated_views(body);
        let mut arrays = Variables::new();
        for &variable in in_columns.assigned.difference(&in_columns.declared) {
            match self.cx.unit[variable].ty {
                Type::View(_) if !allocated.contains(&variable) => {}
                Type::Array(..) | Type::View(_) if locals.contains(&variable) => _ = arrays.insert(variable),
                Type::Array(..) | Type::View(_) => {}
                _ if settled.contains(&variable) => {}
                _ => return None,
            }
        }
        (arrays.is_disjoint(self.escaped) && in_columns.rebound.is_subset(&in_columns.declared)).then_some(arrays)
    }

    /// Gives each column its own copy of a local that is declared before the loops.
    fn move_declaration(&mut self, local: VarId, before: &mut Block, body: &mut Block) -> Option<()> {
        let position = before.iter().position(|stmt| stmt.introduced() == Some(local))?;
        let (declaration, later) = (&before[position], self.cx.effects(&before[position + 1..]));
        let is_unset = !matches!(declaration.kind, StmtKind::Declare(_, Some(_))) && !later.free().contains(&local);
        if is_unset && declaration.exprs().iter().all(|bound| self.cx.is_invariant(bound, &later)) {
            body.insert(0, before.remove(position));
            return Some(());
        }

        let unit = &mut *self.cx.unit;
        let copy = (!unit[local].ty.is_array()).then(|| unit.clone_as_local(local))?;
        rename(body, local, copy);
        body.insert(0, StmtKind::Declare(copy, Some(unit.load(local))).at(declaration.span));
        Some(())
    }
}

/// A copy of a loop whose bounds and subscripts are written out, using the statements before it.
pub fn with_definitions(cx: &mut Context, before: &[Stmt], counted: &Loop) -> Loop {
    let mut block = [before, &[counted.clone().at(Span::default())]].concat();
    propagate::expand(cx, &mut block);
    let Some(Stmt { kind: StmtKind::Loop(expanded), .. }) = block.pop() else {
        unreachable!("propagation keeps each loop")
    };
    *expanded
}
