//! On the multicore target, records the loops that an OpenMP directive could stand before.

use super::loops::REDUCTIONS;
use crate::front::fortran::ast::{Counter, Do, DoControl, Specification, Stmt, StmtKind as Source};
use crate::front::fortran::host::LoopText;
use crate::front::fortran::lower::prelude::*;
use crate::front::fortran::sema::names::Scope;
use crate::front::fortran::visit::words;
use crate::ir::{Names, SourceLoop};

impl BodyLowerer<'_, '_> {
    /// Call this just after the loop has been emitted. The pair has the lengths that `out` and `named_by_callees` had.
    pub fn note_source_loop(&mut self, stmt: &Stmt, repeat: &Do, (first_stmt, first_use): (usize, usize)) {
        let Some(label) = self.out.last().and_then(ir::Stmt::as_loop).map(|counted| counted.label) else { return };
        if self.host.multicore.is_none() || !self.may_add_directives() {
            return;
        }
        // Its last statement may end an outer loop too.
        if repeat.terminal.is_some() && self.flow.open.iter().any(|open| open.is_loop) {
            return;
        }

        let (statement, header, name) = (stmt.at, repeat.header, stmt.name.clone());
        let (start, counters, mask, allocatables) = Default::default();
        let mut text = LoopText { statement, header, name, label: stmt.label, start, counters, mask, allocatables };
        let mut source = SourceLoop { assigned: assigned_names(&repeat.body), ..SourceLoop::default() };
        source.is_for_flang = self.host.multicore.as_ref().is_some_and(|multicore| multicore.is_for_flang);
        let saves_locals = self.names.current.header.legacy.saves_locals;
        source.has_shared_locals = (source.is_for_flang || saves_locals)
            && any_statement(&repeat.body, &|stmt| matches!(stmt.kind, Source::Block(..)));
        source.header = self.out[first_stmt..self.out.len() - 1].to_vec();
        match &repeat.control {
            DoControl::Counted(counter) => {
                source.depth = nest_depth(repeat, &mut vec![&counter.name]);
                text.start = Some(format!("{} = {}", counter.name, counter.first));
            }
            DoControl::Concurrent(header) if repeat.terminal.is_none() => {
                text.counters = header.counters.iter().map(|counter| (counter.name.clone(), bounds(counter))).collect();
                text.mask = header.mask.as_ref().map(ToString::to_string);
                (source.depth, source.is_unordered) = (header.counters.len(), true);
                source.private = header.local.iter().chain(&header.local_init).cloned().collect();
            }
            _ => return,
        }

        let scope = self.scope;
        for name in mentioned_names(stmt) {
            let found = self.names.lookup_without_compiler(scope, &name);
            for symbol in found.iter().map(|&id| &self.names[id]).filter(|it| it.is(Attribute::Allocatable)) {
                text.allocatables.insert(name.clone(), symbol.dimensions.map_or(0, <[_]>::len));
            }
            source.never_private.extend(found.iter().any(|&id| !self.openmp_can_copy(id)).then_some(name));
        }
        for (name, op) in REDUCTIONS.iter().filter(|(name, _)| name.starts_with(char::is_alphabetic)) {
            let found = self.names.lookup_without_compiler(scope, name);
            source.hidden_operators.extend(found.iter().any(|&id| self.names[id].is_data()).then_some(op));
        }

        // A private variable that the loop itself associates or allocates is a local of its body in the IR.
        for (governed, name, symbol) in self.flow.rebound_names.clone() {
            let applies = governed.start < statement.end && statement.start < governed.end;
            let is_visible = self.names.lookup_without_compiler(scope, &name).contains(&symbol);
            if applies && is_visible && !self.locals.values.contains_key(&symbol) {
                // gfortran frees the target of a private polymorphic pointer.
                if self.names.type_spec(symbol).is_some_and(|(spec, _)| matches!(spec.base, BaseType::Class(_))) {
                    source.never_private.insert(name.clone());
                } else {
                    source.never_private.remove(&name);
                }
                source.private.insert(name);
            }
        }
        for &symbol in &self.region.named_by_callees[first_use..] {
            source.never_private.insert(self.names[symbol].name.clone());
        }
        self.unit.source_loops.insert(label, source);
        self.host.multicore.iter_mut().for_each(|multicore| drop(multicore.loops.insert(label, text.clone())));
    }

    /// Not to a procedure that is inlined here, since other code may call it, nor to a pure one or another file's.
    fn may_add_directives(&self) -> bool {
        let unit = self.names.unit_of(self.scope);
        unit == self.names.unit_of(self.site)
            && !self.names[unit].parsed.is_imported
            && (!self.in_routine || !self.is_pure(unit))
    }

    /// Records that an inlined procedure names a variable which is not its own for the call.
    pub fn note_use_by_callee(&mut self, id: SymbolId) {
        let callee = self.names.unit_of(self.scope);
        if self.host.multicore.is_some()
            && callee != self.names.unit_of(self.site)
            && (self.names.unit_of(self.names[id].scope) != callee || self.names.is_saved(id))
        {
            self.region.named_by_callees.push(id);
        }
    }

    /// Whether a variable may stand in OpenMP's clauses, and they then copy its data. An absent one would crash.
    fn openmp_can_copy(&self, id: SymbolId) -> bool {
        use Attribute::{Equivalence, Optional, Pointee, Pointer};
        let symbol = &self.names[id];
        let is_in_namelist = |scope: ScopeId| {
            let Scope { unit, parsed, .. } = &self.names[self.names.unit_of(scope)];
            unit.iter().flat_map(|unit| &unit.body).any(|stmt| {
                matches!(stmt.kind, Source::Specification(Specification::Other))
                    && words(&parsed.file.source.text[stmt.at.range()]).any(|word| word == symbol.name)
            })
        };
        !matches!(symbol.kind, SymbolKind::Associate(_))
            && ![Pointer, Pointee, Equivalence, Optional].iter().any(|&it| symbol.is(it))
            && ![symbol.scope, self.scope].into_iter().any(is_in_namelist)
    }
}

fn bounds(Counter { first, last, step, .. }: &Counter) -> String {
    [first, last].into_iter().chain(step).map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

fn mentioned_names(stmt: &Stmt) -> Names {
    let mut names = Names::new();
    walk([stmt], &mut |stmt| {
        names.extend(stmt.loop_index().map(String::from));
        stmt.exprs().into_iter().for_each(|expr| expr.walk(&mut |node| names.extend(node.as_name().map(String::from))));
    });
    names
}

/// The variables that a body assigns, other than those that it declares or associates itself.
fn assigned_names(body: &[Stmt]) -> Names {
    let (mut assigned, mut own) = (Names::new(), Names::new());
    walk(body, &mut |stmt| match &stmt.kind {
        Source::Assign(target, _) => assigned.extend(target.root().map(String::from)),
        Source::Specification(Specification::Declaration(declaration)) => {
            own.extend(declaration.entities.iter().map(|entity| entity.name.clone()));
        }
        Source::Associate(names, ..) => own.extend(names.iter().map(|(name, _)| name.clone())),
        _ => {}
    });
    &assigned - &own
}

/// How many counted loops are perfectly nested from this one on, with bounds that use none of the `indices` so far.
fn nest_depth<'s>(outer: &'s Do, indices: &mut Vec<&'s str>) -> usize {
    let mut statements = outer.body.iter().filter(|stmt| !matches!(stmt.kind, Source::Directive(_)));
    if let (Some(only @ Stmt { kind: Source::Do(inner), .. }), None) = (statements.next(), statements.next())
        && let DoControl::Counted(counter) = &inner.control
        && !only.exprs().iter().any(|bound| indices.iter().any(|index| bound.mentions(index)))
    {
        indices.push(&counter.name);
        return 1 + nest_depth(inner, indices);
    }
    1
}
