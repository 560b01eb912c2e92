//! `do` loops, and the nests of `do concurrent` and `forall`.

use super::stmt::OpenConstruct;
use crate::front::fortran::ast::{Concurrent, Counter, Do, DoControl, Stmt, StmtKind as Source};
use crate::front::fortran::lower::prelude::*;

pub const REDUCTIONS: [(&str, ReductionOp); 11] = [
    ("+", ReductionOp::Add),
    ("*", ReductionOp::Multiply),
    ("max", ReductionOp::Max),
    ("min", ReductionOp::Min),
    ("iand", ReductionOp::BitAnd),
    ("ior", ReductionOp::BitOr),
    ("ieor", ReductionOp::BitXor),
    (".and.", ReductionOp::And),
    (".or.", ReductionOp::Or),
    (".eqv.", ReductionOp::Equivalent),
    (".neqv.", ReductionOp::NotEquivalent),
];

/// The first value, the last and the step.
type Bounds = (Expr, Expr, Expr);

impl<'a> BodyLowerer<'_, 'a> {
    pub fn do_loop(&mut self, stmt: &Stmt, repeat: &'a Do) -> Fallible<()> {
        let label = self.unit.add_label(stmt.name.clone().unwrap_or_else(|| "loop".into()));
        let continues = ends_in_continue(repeat).then_some(repeat.terminal).flatten();
        let continues = continues.into_iter().chain(stmt.closing_label()).collect();
        let body = |this: &mut Self, index: Option<VarId>| {
            let name = stmt.name.clone();
            this.flow.open.push(OpenConstruct { name, label: Some(label), is_loop: true, continues, index });
            let result = this.statements(&repeat.body);
            this.flow.open.pop();
            result
        };

        self.at = repeat.header;
        let marks = (self.out.len(), self.region.named_by_callees.len());
        match &repeat.control {
            DoControl::Counted(counter) => {
                let index = self.loop_index(&counter.name)?;
                let bounds = self.counter_bounds(counter, &self.unit[index].ty.clone());
                // After an error in the bounds the loop is kept, so that its body is checked and a `collapse` around it
                // finds its loops.
                let bounds = self.recover(bounds).unwrap_or((int(1), int(1), int(1)));
                let body = self.block(|this| body(this, Some(index)))?;
                self.emit(StmtKind::Loop(Box::new(counted(label, index, bounds, body))));
            }
            DoControl::Concurrent(header) => self.do_concurrent(header, label, |this, _| body(this, None))?,
            DoControl::Forever | DoControl::While(_) => {
                let (mut steps, mut condition) = self.capture(|this| this.condition(stmt.exprs().pop()))?;
                if !steps.is_empty() {
                    let is_done = not(std::mem::replace(&mut condition, Expr::truth(true)));
                    steps.push(ir::Stmt::when(is_done, vec![StmtKind::Break(label).at(self.span)], self.span));
                }
                steps.extend(self.block(|this| body(this, None))?);
                self.emit(StmtKind::While(Box::new(While { label, condition, body: steps, latch: Vec::new() })));
            }
        }
        self.note_source_loop(stmt, repeat, marks);
        Ok(())
    }

    fn loop_index(&mut self, name: &str) -> Fallible<VarId> {
        let index = self.named(name)?;
        let Some(index) = index.as_scalar().filter(|index| matches!(index.ty, Type::Int(_))) else {
            let what = format!("a loop whose index `{name}` is not an integer");
            return Err(self.unsupported(what, "count with an integer"));
        };
        let place = loaded(index).ok_or_else(|| self.invalid(format!("`{name}` is not a variable")))?;
        self.check_not_index(index)?;
        let what = || format!("`{name}`, which stands for another object, as a loop's index");
        place.whole().ok_or_else(|| self.unsupported(what(), "count with a local variable"))
    }

    /// Refuses to assign to the index of an enclosing loop.
    pub fn check_not_index(&self, target: &Expr) -> Fallible<()> {
        let index = target.as_variable().filter(|&it| self.flow.open.iter().any(|open| open.index == Some(it)));
        let Some(index) = index else { return Ok(()) };
        Err(self.invalid(format!("`{}` is changed inside the loop that it counts", self.unit[index].name)))
    }

    /// The first value, the last and the step, in the type that a loop with an index of type `index` counts in.
    pub fn counter_bounds(&mut self, counter: &Counter, index: &Type) -> Fallible<Bounds> {
        let ty = counting_type(index);
        let mut bound = |bound| self.loop_bound(bound).map(|value| convert(value, &ty));
        let (first, last) = (bound(&counter.first)?, bound(&counter.last)?);
        let bounds = (first, last, counter.step.as_ref().map_or(Ok(int(1).convert(&ty)), bound)?);
        if bounds.2.as_int() == Some(0) { Err(self.invalid("a loop's step cannot be zero")) } else { Ok(bounds) }
    }

    /// Emits the loops of a `forall` header, without its mask. `body` is given the indices.
    pub fn forall_loops(&mut self, header: &Concurrent, body: impl AtPosition<Self>) -> Fallible<()> {
        let (label, request) = (self.unit.add_label("forall".into()), self.language_request(Vec::new()));
        self.collapsed_loops(header, label, *request, body)
    }

    /// Emits one loop for each counter, collapsed under one request. The first counter is the innermost loop, and has
    /// `label`.
    fn collapsed_loops(
        &mut self,
        header: &Concurrent,
        label: LabelId,
        request: LoopRequest,
        body: impl AtPosition<Self>,
    ) -> Fallible<()> {
        let mut counters = Vec::new();
        for counter in &header.counters {
            let ty = self.index_type(&counter.name, header.index_type.as_ref())?;
            let bounds = self.counter_bounds(counter, &ty)?;
            counters.push((self.add_local(&counter.name, ty), bounds));
        }
        let indices: Vec<Expr> = counters.iter().map(|&(index, _)| self.unit.load(index)).collect();
        let names =
            header.counters.iter().map(|counter| &counter.name[..]).zip(indices.iter().cloned().map(Value::from));
        let mut block = self.with_names(names.collect(), |this| this.block(|this| body(this, &indices)))?;

        let collapse_depth = counters.len().saturating_sub(1);
        for (depth, (index, bounds)) in counters.into_iter().enumerate() {
            let label = if depth == 0 { label } else { self.unit.add_label("concurrent".into()) };
            let request =
                (depth == collapse_depth).then(|| Box::new(LoopRequest { collapse_depth, ..request.clone() }));
            let counted = Loop { declares_index: true, request, ..counted(label, index, bounds, block) };
            block = vec![counted.at(self.span)];
        }
        self.out.extend(block);
        Ok(())
    }

    fn do_concurrent(&mut self, header: &Concurrent, label: LabelId, body: impl AtPosition<Self>) -> Fallible<()> {
        let mut request = *self.language_request(Vec::new());
        // An inner loop with `reduce` was written to be shared among lanes, as if it had a `loop` directive.
        let is_inner = self.region.is_concurrent && self.flow.open.iter().any(|open| open.is_loop);
        request.from_language = !is_inner || header.reduce.is_empty();
        let shared = header.shared.iter().filter_map(|name| self.named(name).ok()?.place().map(|it| it.variable));
        request.concurrent = Some(shared.collect());
        for name in &header.local {
            request.privates.push(self.locality(name)?);
        }
        for (op, name) in &header.reduce {
            let known = REDUCTIONS.iter().find(|(spelling, _)| spelling == op);
            let &(_, op) = known.ok_or_else(|| self.invalid(format!("`{op}` is not a reduction operator")))?;
            request.reductions.push(Reduction { op, target: self.locality(name)? });
        }

        self.collapsed_loops(header, label, request, |this, indices| {
            let selected = this.condition(header.mask.as_ref())?;
            this.when(selected, |this| {
                let copies = header.local_init.iter().map(|name| Ok((&name[..], this.own_copy(name)?)));
                let copies = copies.collect::<Fallible<_>>()?;
                this.with_names(copies, |this| body(this, indices))
            })
        })
    }

    /// Makes a variable of a `local` or `reduce` specifier private.
    fn locality(&mut self, name: &str) -> Fallible<Private> {
        let Some(variable) = self.named(name)?.place().and_then(Place::whole) else {
            return Err(self.unsupported(format!("a locality for `{name}`"), "declare it in a `block` in the loop"));
        };
        self.region.privatised.insert(variable);
        Ok(self.private_copy(variable))
    }

    /// A copy of a `local_init` variable, for one iteration.
    fn own_copy(&mut self, name: &str) -> Fallible<Value> {
        Ok(match self.named(name)? {
            Value::Scalar(value) => Value::Scalar(self.local(name, value.ty.clone(), Some(value)).load()),
            Value::Array(array) => Value::Array(self.duplicate(name, &array)?),
        })
    }
}

fn counted(label: LabelId, index: VarId, (first, limit, step): Bounds, body: Block) -> Loop {
    Loop {
        label,
        index,
        declares_index: false,
        ascending: step.as_int().map(|step| step > 0),
        first,
        limit,
        step,
        excludes_limit: false,
        reevaluates_bounds: false,
        body,
        request: None,
        schedule: None,
        unroll: None,
    }
}

/// Whether a loop ends in a `continue` statement with its terminal label, which inner loops may share.
fn ends_in_continue(repeat: &Do) -> bool {
    match repeat.body.last() {
        Some(Stmt { kind: Source::Do(inner), .. }) => inner.terminal == repeat.terminal && ends_in_continue(inner),
        last => last.is_some_and(|last| last.label == repeat.terminal && matches!(last.kind, Source::Continue)),
    }
}
