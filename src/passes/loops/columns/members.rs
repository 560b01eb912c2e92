//! Finds the loops of a block that run over its columns, and turns them into parts of one loop's body.

use std::collections::BTreeMap;

use crate::analysis::alias::{Accesses, Aliases, Evidence, Object};
use crate::analysis::coalescing::ArrayReferences;
use crate::analysis::liveness;
use crate::analysis::symbolic::{Polynomial, index_range};
use crate::ir::*;
use crate::passes::Context;
use crate::passes::loops::nest::is_short;

/// The first and the last of some columns.
type Range = [Polynomial; 2];

/// The outermost parallel loops whose index has the unit stride in the arrays that vector loops or long loops over
/// shared data step through.
pub fn find(unit: &Unit, block: &Block, locals: &Variables) -> Vec<LabelId> {
    let stepped_through = |counted: &Loop| -> Variables {
        ArrayReferences::of(counted, &Variables::new(), &BTreeMap::new()).unit_stride_arrays(counted.index).collect()
    };
    let is_plain =
        |counted: &&Loop| counted.is_parallel() && counted.declares_index && counted.step.as_int() == Some(1);
    let loops: Vec<_> = loops_in(block).into_iter().filter(is_plain).map(|it| (it, stepped_through(it))).collect();
    let is_shared = |array: &VarId| !locals.contains(array) || unit[*array].ty.is_pointer();
    let is_sure = |(counted, arrays): &&(&Loop, Variables)| {
        super::has_lanes(counted) || !is_short(counted) && arrays.iter().any(is_shared)
    };
    let by_column: Variables = loops.iter().filter(is_sure).flat_map(|(_, arrays)| arrays).copied().collect();

    let (mut labels, mut inside) = (Vec::new(), Vec::new());
    for (counted, _) in loops.iter().filter(|(_, arrays)| !arrays.is_disjoint(&by_column)) {
        if !inside.contains(&counted.label) {
            labels.push(counted.label);
            inside.extend(liveness::labels_in(&counted.body));
        }
    }

    // A parallel loop inside a column would lose its lanes, so none may be the one that walks through shared data.
    let is_transposed = |(counted, arrays): &(&Loop, Variables)| {
        inside.contains(&counted.label) && counted.has_directive() && !is_short(counted) && arrays.iter().any(is_shared)
    };
    if loops.iter().any(is_transposed) { Vec::new() } else { labels }
}

pub struct Members {
    /// The index of the fused loop.
    pub index: VarId,
    /// Those that the gang loop has too. No other can be left until all the columns have ended.
    pub reductions: Vec<Reduction>,
    request: LoopRequest,
    /// For each loop, its columns and what it adds to its index to name one.
    loops: BTreeMap<LabelId, (Range, Polynomial)>,
    /// The fused loop covers all of these.
    ranges: Vec<Range>,
}

impl Members {
    /// `None` unless each loop's bounds can be evaluated before `body` starts.
    pub fn new(
        cx: &mut Context,
        aliases: &Aliases,
        body: &Block,
        labels: &[LabelId],
        locals: &Variables,
        gang_loop: Option<&Loop>,
    ) -> Option<Members> {
        let all: Vec<&Loop> = loops_in(body).into_iter().filter(|counted| labels.contains(&counted.label)).collect();
        let (effects, accesses) = (cx.effects(body), Accesses::of(cx.analysis(), body));
        let is_fixed = |factor: &Expr| {
            let reads_element = factor.any(&|node| node.place().is_some_and(|place| !place.path.is_empty()));
            let is_invariant = cx.is_invariant(factor, &effects)
                && !aliases.may_change(cx.unit, &accesses, factor, Evidence::Possible);
            is_invariant && !reads_element && !factor.may_trap()
        };

        let (mut loops, mut ranges, mut reductions, mut ty) = (BTreeMap::new(), Vec::new(), Vec::new(), Type::I32);
        for counted in &all {
            if counted.request.iter().any(|it| it.gang_dimension.is_some()) {
                return None;
            }
            let offset =
                array_statement_offset(counted).filter(|offset| offset.factors().all(is_fixed)).unwrap_or_default();
            let range = index_range(counted)?.map(|end| end.plus(&offset));
            if !matches!(counted.limit.ty, Type::Int(_)) || !range.iter().flat_map(Polynomial::factors).all(is_fixed) {
                return None;
            }
            for reduction in counted.reductions() {
                let is_same =
                    |it: &&Reduction| it.op == reduction.op && it.target.variable == reduction.target.variable;
                let shared = gang_loop.into_iter().flat_map(Loop::reductions).find(is_same)?;
                reductions.extend((!reductions.contains(shared)).then(|| shared.clone()));
            }

            // What a loop stores in the block's own arrays, for columns that no other loop has, is never read.
            let inside = cx.effects(&counted.body);
            let is_own = |variable: VarId| {
                let is_storage =
                    inside.assigned.contains(&variable) && aliases.is_in_locals(Object::of_variable(cx.unit, variable));
                is_storage && (inside.declared.contains(&variable) || locals.contains(&variable))
            };
            if (counted.has_directive() || inside.is_impure || !inside.written().all(is_own))
                && !ranges.contains(&range)
            {
                ranges.push(range.clone());
                ty = if counted.limit.ty == Type::I32 && offset.terms.is_empty() { ty } else { Type::I64 };
            }
            loops.insert(counted.label, (range, offset));
        }

        let model = all.iter().find(|counted| counted.has_directive()).unwrap_or(&all[0]);
        let request =
            LoopRequest { span: model.request_span(), independence: Independence::Independent, ..Default::default() };
        let index = cx.unit.add_local(cx.name(model.index).to_owned(), ty, request.span);
        (!ranges.is_empty()).then_some(Members { index, reductions, request, loops, ranges })
    }

    /// Replaces each column loop by its work for one column, and makes the other loops around and between them sequential.
    pub fn dissolve(&self, unit: &Unit, block: &mut Block) {
        for stmt in block {
            let span = stmt.span;
            let member = stmt.as_loop().and_then(|counted| self.loops.get(&counted.label));
            let (Some((range, offset)), Some(counted)) = (member, stmt.as_loop_mut()) else {
                stmt.as_loop_mut().into_iter().for_each(|uniform| uniform.request = None);
                stmt.blocks_mut().into_iter().for_each(|inner| self.dissolve(unit, inner));
                continue;
            };

            let (column, label, mut body) =
                (Polynomial::of(&unit.load(self.index)), counted.label, std::mem::take(&mut counted.body));
            let index = column.minus(offset).to_expr().convert(&unit[counted.index].ty);
            body.insert(0, StmtKind::Declare(counted.index, Some(index)).at(span));
            if any_stmt(&body, &|inner| inner.kind == StmtKind::Continue(label)) {
                walk_mut(&mut body, &mut |inner| {
                    if inner.kind == StmtKind::Continue(label) {
                        inner.kind = StmtKind::Goto(label);
                    }
                });
                body = vec![StmtKind::Block(body).at(span), StmtKind::Label(label).at(span)];
            }

            let [first, last] = range;
            let starts_later = self.ranges.iter().any(|[other, _]| other != first).then(|| column.is_at_least(first));
            let ends_earlier = self.ranges.iter().any(|[_, other]| other != last).then(|| last.is_at_least(&column));
            stmt.kind = match Expr::all(starts_later.into_iter().chain(ends_earlier)) {
                Some(is_inside) => StmtKind::If(is_inside, body, Block::new()),
                None => StmtKind::Block(body),
            };
        }
    }

    pub fn into_loop(self, unit: &mut Unit, mut body: Block, takes_gangs: bool) -> Loop {
        let ty = unit[self.index].ty.clone();
        let [first, limit] = [(0, Intrinsic::Min), (1, Intrinsic::Max)].map(|(end, extreme)| {
            let mut ends: Vec<Expr> = self.ranges.iter().map(|range| range[end].to_expr().convert(&ty)).collect();
            ends.dedup();
            ends.into_iter().reduce(|a, b| Expr::intrinsic(extreme, vec![a, b], ty.clone())).expect("there is a range")
        });
        flatten_blocks(&mut body);
        let levels = takes_gangs.then_some(Level::Gang).into_iter().chain([Level::Vector]).collect();
        let request = Some(Box::new(LoopRequest { levels, reductions: self.reductions, ..self.request }));
        Loop { first, excludes_limit: false, request, ..Loop::counting(unit, self.index, limit, body) }
    }
}

/// The loop of an array statement counts from 0. This is what it adds to that count in the subscript that it assigns.
fn array_statement_offset(counted: &Loop) -> Option<Polynomial> {
    let StmtKind::Assign(target, _) = &counted.body.last()?.kind else { return None };
    let (slope, offset) = Polynomial::of(target.subscripts().first()?).split(counted.index)?;
    (!counted.has_directive() && counted.first.as_int() == Some(0) && slope.as_constant() == Some(1)).then_some(offset)
}
