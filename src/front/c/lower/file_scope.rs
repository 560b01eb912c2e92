//! Walks a file: the functions that contain directives, and the directives between functions.

use crate::diag::codes;
use crate::directive::{Clause, ClauseKind, Directive, Fragment, Kind};
use crate::front::c::context::Lowerer;
use crate::front::c::directives::Placed;
use crate::front::c::host::Placement;
use crate::front::c::parse::{index::leading_function, lexer::Token};
use crate::front::c::sema::names::Symbol;
use crate::front::common;
use crate::ir::Storage;
use crate::source::TextRange;

impl<'t> Lowerer<'t> {
    pub fn lower_file(&mut self) {
        let (directives, index) = (self.directives, self.index);
        let declared = self.mark_routines();

        let mut end = 0;
        let mut functions = Vec::new();
        for external in index.externals.iter().map(Some).chain([None]) {
            let next = external.map_or(TextRange::new(self.text.len(), 0), |external| external.at);
            for placed in self.chosen_directives(TextRange::new(end, next.start)) {
                match placed.directive.kind {
                    Kind::Routine => {}
                    Kind::Declare => self.declare_globals(placed),
                    Kind::DeclareTarget => {
                        declared.iter().filter(|own| own.line == placed.line).for_each(|own| self.declare_globals(own))
                    }
                    _ => self.misplaced(placed, "this directive must stand inside a function"),
                }
            }
            end = next.end;
            if let Some(external) = external.filter(|external| external.has_body)
                && directives.within(next).iter().any(|placed| !placed.directive.needs_device_code)
            {
                let name = external.names.first().map(|name| name.spelling()).unwrap_or_default();
                self.host_function(&name, next);
                functions.push((name, std::mem::take(&mut self.function.orphans)));
            }
        }

        self.lower_routines();
        self.mark_host_reads();

        for (name, orphans) in functions.into_iter().filter(|(name, _)| !self.routines.runs_on_device(name)) {
            for span in orphans {
                let message = format!(
                    "no compute construct encloses this directive or calls `{name}`, so the loop runs on the host"
                );
                self.diagnostics.push(codes::ORPHANED_LOOP.at(span, message));
            }
        }

        for placed in directives.all.iter().filter(|placed| !placed.directive.needs_device_code) {
            self.host.silenced.push(placed.line);
            if !self.reached.contains(&placed.line) {
                self.misplaced(placed, "a directive cannot stand inside a declaration or an expression");
            }
        }
        self.host.silenced.extend(directives.idle.iter().chain(&directives.unwanted_openmp));
        if self.dialect.multicore {
            self.note_source_threads();
        }
    }

    /// Marks the functions that a `routine` or `declare target` names, before any is called. Returns a copy of each
    /// `declare target` that names only its variables.
    fn mark_routines(&mut self) -> Vec<Placed> {
        let all = &self.directives.all;
        let mut declared = Vec::new();
        for (position, placed) in all.iter().enumerate() {
            let directive = &placed.directive;
            let absolute = |name: &Fragment| Fragment {
                range: placed.base + name.range.start..placed.base + name.range.end,
                ..name.clone()
            };
            let mut names: Vec<Fragment> = directive.names().map(absolute).collect();

            match directive.kind {
                Kind::Routine if names.is_empty() => self.mark_next_function(placed),
                Kind::Routine => names.into_iter().for_each(|name| self.mark_named_function(name, placed)),
                Kind::DeclareTarget if !directive.is_end => {
                    if directive.clauses.is_empty() {
                        let closes = |other: &&Placed| other.directive.closes(directive);
                        let end = all[position..].iter().find(closes).map_or(self.text.len(), |end| end.line.start);
                        names = self.names_declared(TextRange::new(placed.line.end, end));
                    }

                    // Mark the functions, and keep the variables.
                    names.retain(|name| match self.lookup_global(&name.text, placed.line) {
                        Some(Symbol::Function(_)) => {
                            self.routines.mark(name.text.clone(), placed);
                            false
                        }
                        symbol => matches!(symbol, Some(Symbol::Host(_)) | None),
                    });
                    if !names.is_empty() {
                        let clause =
                            Clause { name: "enter".into(), span: directive.span, kind: ClauseKind::Names(names) };
                        let directive = Directive { clauses: vec![clause], ..directive.clone() };
                        declared.push(Placed { line: placed.line, base: 0, directive });
                    }
                }
                _ => {}
            }
        }
        declared
    }

    fn mark_named_function(&mut self, name: Fragment, placed: &'t Placed) {
        let (line, Fragment { text, span, .. }) = (placed.line, &name);
        let in_function = self.index.external_from(line.start).is_some_and(|next| next.at.contains(line.start));
        if !in_function && !matches!(self.lookup_global(text, line), Some(Symbol::Function(_) | Symbol::Faulty(_))) {
            self.diagnostics.push(codes::UNRESOLVED_NAME.at(*span, format!("no function `{text}` is declared")));
        }
        self.routines.mark(name.text, placed);
    }

    fn mark_next_function(&mut self, placed: &'t Placed) {
        let next = self.index.external_from(placed.line.start);
        let name = next.and_then(|next| {
            let rest = TextRange::new(placed.line.end, next.at.end);
            let declared = leading_function(self.text, rest, &|word| self.index.is_typedef(word));
            // As in Fortran, a directive inside a function may mean that function.
            declared.or_else(|| next.names.first().filter(|_| next.has_body).map(|name| name.spelling()))
        });
        match name {
            Some(name) => self.routines.mark(name, placed),
            None => self.misplaced(placed, "no function follows this `routine` directive"),
        }
    }

    /// The names that the user's own declarations in a range declare.
    fn names_declared(&self, at: TextRange) -> Vec<Fragment> {
        let externals = self.index.externals.iter().filter(|external| at.contains(external.at.start));
        let is_users = |name: &&Token| !self.expanded.origin(name.at.start).in_system_header;
        let names = externals.flat_map(|external| &external.names).filter(is_users);
        names.map(|name| Fragment { text: name.spelling(), range: name.at.range(), span: self.span(name.at) }).collect()
    }

    /// Lowers a `declare` at file scope, which a generated function runs when the program starts.
    fn declare_globals(&mut self, placed: &Placed) {
        let procedure =
            self.sources.file(self.host.file).path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let site = common::Site { procedure, is_global: true, ..common::Site::default() };
        self.function.is_declaring = true;
        let mut construct = common::host_construct(self.resolver(placed), &placed.directive, site);
        self.function.is_declaring = false;
        for clause in &construct.data {
            if let Storage::Host(host) = &mut self.unit[clause.operand.variable].storage {
                host.declared = true;
            }
        }

        let symbol = format!("accx_declare_{}_{}", self.unit.constructs.len(), self.symbol_suffix);
        let undefined = self.objects.iter().filter(|object| object.starts_as_zero);
        let undefined = undefined.filter_map(|object| Some(object.variable.as_ref()?.0)).collect();
        construct.save_initial_values(&symbol, undefined);
        self.unit.add_construct(construct);
        self.unit.startup.push(symbol.clone());
        self.host.placements.push(Placement::Startup(symbol));
    }
}
