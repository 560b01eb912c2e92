//! On the multicore target, records the loops that an OpenMP directive could stand before.

use crate::front::fortran::ast::{Counter, Do, DoControl, Specification, Stmt, StmtKind as Source};
use crate::front::fortran::host::LoopText;
use crate::front::fortran::lower::prelude::*;
use crate::ir::{Names, SourceLoop};

impl BodyLowerer<'_, '_> {
    /// Call this just after the loop has been emitted.
    pub fn note_source_loop(&mut self, stmt: &Stmt, repeat: &Do) {
        let Some(label) = self.out.last().and_then(ir::Stmt::as_loop).map(|counted| counted.label) else { return };
        // Its last statement may end an outer loop too.
        if self.host.multicore.is_none() || repeat.terminal.is_some() && self.flow.open.iter().any(|open| open.is_loop)
        {
            return;
        }

        let (statement, header, name) = (stmt.at, repeat.header, stmt.name.clone());
        let mut text = LoopText { statement, header, name, start: None, counters: Vec::new(), mask: None };
        let mut source = SourceLoop { assigned: assigned_names(&repeat.body), ..SourceLoop::default() };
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
        for name in &source.assigned {
            let found = self.names.lookup_without_compiler(scope, name);
            let is_other_name = |symbol: &Symbol| {
                matches!(symbol.kind, SymbolKind::Associate(_))
                    || [Attribute::Pointer, Attribute::Pointee, Attribute::Equivalence].iter().any(|&it| symbol.is(it))
            };
            source.never_private.extend(found.iter().any(|&id| is_other_name(&self.names[id])).then(|| name.clone()));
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
        self.unit.source_loops.insert(label, source);
        self.host.multicore.iter_mut().for_each(|multicore| drop(multicore.loops.insert(label, text.clone())));
    }
}

fn bounds(Counter { first, last, step, .. }: &Counter) -> String {
    [first, last].into_iter().chain(step).map(ToString::to_string).collect::<Vec<_>>().join(", ")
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
