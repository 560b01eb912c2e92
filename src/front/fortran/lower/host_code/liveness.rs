//! Finds the host's local variables whose values are dead after a compute region.
//!
//! Host code is not lowered, so this works on its words: a local is dead if nothing outside the regions names it.

use super::HostWalker;
use crate::front::fortran::ast::{Specification, Stmt, StmtKind};
use crate::front::fortran::lower::prelude::*;

impl HostWalker<'_, '_> {
    /// Records a compute region, and the names in what the host evaluates for it: clauses, and the subscripts that
    /// select its objects. Those are the inputs from `first_input` on.
    pub fn note_region(&mut self, at: TextRange, first_input: usize) {
        let evaluated = self.host.inputs[first_input..].iter().filter_map(|input| match input {
            HostInput::Integer(text) | HostInput::Logical(text) => Some(&text[..]),
            HostInput::Inquiry(Inquiry::Value | Inquiry::Character(_), object) => Some(&object.text[..]),
            HostInput::Object(object) | HostInput::Inquiry(_, object) => Some(object.text.split_once('(')?.1),
            HostInput::Constant(_) | HostInput::TypeAddress(_) => None,
        });
        let names = evaluated.flat_map(|text| words(text.as_bytes())).collect();
        self.regions.insert(at, names);
    }

    /// Clears `read_by_host` for the locals that nothing names outside compute regions and declarations.
    pub fn mark_unread_locals(&mut self) {
        let mut locals: BTreeMap<ScopeId, Vec<(VarId, String)>> = BTreeMap::new();
        for (variable, entry) in self.host_variables.entries.clone() {
            let (id, symbol) = (entry.symbol, self.names[entry.symbol].clone());
            let is_shared =
                self.names.is_global(id) || !self.names.is_automatic(id) || self.traits(entry.root).is_target;
            // Old code passes overlapping arrays to any dummy with the target attribute. Allowing for that costs only a
            // check at launch.
            let is_whole_array = variable == entry.root && self.unit[variable].ty.rank() > 0;
            if is_whole_array && symbol.is(Attribute::Dummy) && symbol.is(Attribute::Target) {
                self.unit[variable].sharing = Sharing::Alias;
            }
            if !is_shared && self.names[symbol.scope].unit.is_some() && self.names[symbol.scope].result != Some(id) {
                locals.entry(symbol.scope).or_default().push((variable, symbol.name.clone()));
            }
        }

        for (scope, variables) in locals {
            let mentioned = self.host_words(self.names[scope].unit.expect("only the scopes of units were kept"));
            for (variable, name) in variables {
                self.host_mut(variable).read_by_host = mentioned.contains(&name);
            }
        }
    }

    /// The names that a unit mentions outside its compute regions and declarations.
    fn host_words(&self, unit: &ProgramUnit) -> HashSet<String> {
        let [start, end] = [unit.at.start, unit.at.end].map(|at| TextRange::new(at, at));
        let regions = self.regions.range(start..end);
        let declarations =
            unit.body.iter().filter(|stmt| matches!(stmt.kind, StmtKind::Specification(Specification::Declaration(_))));
        let mut skipped: Vec<TextRange> =
            regions.clone().map(|(&at, _)| at).chain(declarations.map(|stmt| stmt.at)).collect();
        skipped.sort();
        skipped.push(TextRange { start: unit.at.end, end: unit.at.end });

        let text = &self.names.current.file.source.text;
        let mut mentioned: HashSet<String> = regions.flat_map(|(_, evaluated)| evaluated).cloned().collect();
        let mut note = |start: usize, end: usize, indices: &[(TextRange, &str)]| {
            let found = words(text.get(start..end).unwrap_or_default());
            mentioned.extend(found.filter(|word| indices.iter().all(|(_, index)| index != word)));
        };

        // A loop overwrites its index, so uses of the index inside the loop do not count.
        let mut parts: Vec<(TextRange, Option<&str>)> = skipped.into_iter().map(|part| (part, None)).collect();
        walk(&unit.body, &mut |stmt| parts.extend(restarted_index(stmt).map(|index| (stmt.at, Some(index)))));
        parts.sort_by_key(|(part, index)| (part.start, index.is_some()));
        let (mut from, mut open) = (unit.at.start, Vec::<(TextRange, &str)>::new());
        for (part, index) in parts {
            while let Some(&(counted, _)) = open.last().filter(|(counted, _)| counted.end <= part.start) {
                note(from, counted.end, &open);
                from = from.max(counted.end);
                open.pop();
            }
            note(from, part.start, &open);
            from = from.max(if index.is_some() { part.start } else { part.end });
            open.extend(index.map(|index| (part, index)));
        }
        mentioned
    }
}

/// The index of a `do` loop whose bounds do not depend on it.
fn restarted_index(stmt: &Stmt) -> Option<&str> {
    stmt.loop_index().filter(|index| !stmt.exprs().iter().any(|bound| bound.mentions(index)))
}
