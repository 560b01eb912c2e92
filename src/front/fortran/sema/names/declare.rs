//! Builds a scope from its specification statements.

use std::collections::BTreeSet;

use std::sync::LazyLock;

use super::{Names, Parsed, Scope, ScopeId, Symbol, SymbolId, SymbolKind};
use crate::front::fortran::ast::*;
use crate::front::fortran::visit::{walk, words};
use crate::source::TextRange;

/// `integer*8`, the type of a Cray pointer.
static ADDRESS: LazyLock<TypeSpec> = LazyLock::new(|| {
    let bytes = Expr { kind: ExprKind::Integer("8".into(), None), at: TextRange::default() };
    TypeSpec { base: BaseType::Integer, parameters: Vec::new(), star: Some(bytes) }
});

impl<'a> Names<'a> {
    /// The scope of a program unit of the current file, or of a procedure inside `parent`.
    pub fn unit_scope(&mut self, unit: &'a ProgramUnit, parent: Option<ScopeId>) -> ScopeId {
        let parsed = parent.map_or(self.current, |parent| self[parent].parsed);
        self.build(unit, parsed, parent)
    }

    /// The scope of the procedure or interface body that a symbol stands for.
    pub fn procedure_scope(&mut self, symbol: SymbolId) -> Option<ScopeId> {
        let (SymbolKind::Procedure(unit) | SymbolKind::InterfaceBody(unit)) = self[symbol].kind else { return None };
        let scope = self.unit_scope(unit, Some(self[symbol].scope));
        self[scope].is_interface_body = matches!(self[symbol].kind, SymbolKind::InterfaceBody(_));
        Some(scope)
    }

    /// The scope of a construct, with what the specification statements that open `body` declare.
    pub fn construct_scope(&mut self, parent: ScopeId, body: &'a [Stmt]) -> ScopeId {
        let scope = self.new_scope(self[parent].parsed, Some(parent));
        self.declare_all(scope, body);
        scope
    }

    /// An empty scope, for what stands outside every program unit.
    pub fn file_scope(&mut self) -> ScopeId {
        self.new_scope(self.current, None)
    }

    /// The variable of this name that a scope declares; it is added if there is none yet.
    pub fn entity(&mut self, scope: ScopeId, name: &str, at: TextRange) -> SymbolId {
        let can_be_entity = |&id: &SymbolId| !matches!(self[id].kind, SymbolKind::Generic(_) | SymbolKind::Type(_));
        let known = self[scope].names.get(name).into_iter().flatten().copied().find(can_be_entity);
        known.unwrap_or_else(|| self.add(scope, name, at, SymbolKind::Variable))
    }

    /// Declares an associate name in the scope of its construct.
    pub fn associate(&mut self, scope: ScopeId, name: &str, selector: &'a Expr) -> SymbolId {
        self.add(scope, name, selector.at, SymbolKind::Associate(selector))
    }

    /// Returns the scope of a unit, which is built on first use.
    pub(super) fn build(&mut self, unit: &'a ProgramUnit, parsed: &'a Parsed, parent: Option<ScopeId>) -> ScopeId {
        if let Some(&scope) = self.unit_scopes.get(&std::ptr::from_ref(unit)) {
            return scope;
        }
        let scope = self.new_scope(parsed, parent);
        self.unit_scopes.insert(unit, scope);
        if let UnitKind::Submodule { ancestor, parent } = &unit.kind {
            let key = parent.as_ref().map_or_else(|| ancestor.clone(), |parent| format!("{ancestor}@{parent}"));
            let parent = self.module(&key).or_else(|_| self.module(ancestor)).ok();
            self[scope].parent = parent.filter(|&parent| self.chain(parent).all(|outer| outer != scope));
        }

        let signature =
            parent.filter(|_| unit.kind == UnitKind::SeparateProcedure).and_then(|p| self.interface_of(p, unit));
        if let Some(interface) = signature {
            self.declare_all(scope, &interface.body);
        }
        let signature = signature.unwrap_or(unit);
        (self[scope].unit, self[scope].signature) = (Some(unit), Some(signature));

        for dummy in &signature.dummies {
            let symbol = self.entity(scope, dummy, unit.header);
            self[symbol].attributes.push(Attribute::Dummy);
        }
        if signature.kind == UnitKind::Function {
            let result = self.entity(scope, signature.result.as_ref().unwrap_or(&unit.name), unit.header);
            self[result].ty = self[result].ty.or(signature.result_type.as_ref());
            self[scope].result = Some(result);
        }

        self.declare_all(scope, &unit.body);
        self.mark_called_dummies(scope, &unit.body);
        self[scope].directives.extend(&unit.stray_directives);
        for procedure in &unit.procedures {
            let symbol = self.add(scope, &procedure.name, procedure.header, SymbolKind::Procedure(procedure));
            // A separate module procedure that is defined beside its interface comes before that interface.
            self[scope].names.entry(procedure.name.clone()).or_default().sort_by_key(|&other| other != symbol);
        }
        scope
    }

    /// A dummy that is called is a procedure, though nothing declares it one.
    fn mark_called_dummies(&mut self, scope: ScopeId, body: &[Stmt]) {
        let mut called = Vec::new();
        let mut note = |callee: &Expr| {
            let ExprKind::Name(name) = &callee.kind else { return };
            called.extend(self[scope].names.get(name).into_iter().flatten().copied().filter(|&id| {
                let is_text = self.type_spec(id).is_some_and(|(ty, _)| ty.base == BaseType::Character);
                self[id].is(Attribute::Dummy) && self[id].dimensions.is_none() && !is_text
            }));
        };

        // A construct may give the name another meaning.
        let mut shadowed_until = 0;
        walk(body, &mut |stmt| match &stmt.kind {
            _ if stmt.at.start < shadowed_until => {}
            StmtKind::Block(..) | StmtKind::Associate(..) | StmtKind::SelectType(..) => shadowed_until = stmt.at.end,
            StmtKind::Call(callee, _) => note(callee),
            _ => stmt.exprs().into_iter().for_each(|expr| {
                expr.walk(&mut |part| {
                    if let ExprKind::Apply(callee, _) = &part.kind {
                        note(callee);
                    }
                })
            }),
        });
        for id in called {
            if !self[id].is_procedure() {
                self[id].attributes.push(Attribute::External);
            }
        }
    }

    fn interface_of(&self, parent: ScopeId, procedure: &ProgramUnit) -> Option<&'a ProgramUnit> {
        let mut named = self.chain(parent).filter_map(|scope| self[scope].names.get(&procedure.name)).flatten();
        named.find_map(|&id| if let SymbolKind::InterfaceBody(unit) = self[id].kind { Some(unit) } else { None })
    }

    fn new_scope(&mut self, parsed: &'a Parsed, parent: Option<ScopeId>) -> ScopeId {
        self.scopes.push(Scope {
            parsed,
            parent,
            unit: None,
            signature: None,
            is_interface_body: false,
            result: None,
            commons: Default::default(),
            data: Vec::new(),
            equivalences: Vec::new(),
            directives: Vec::new(),
            names: Default::default(),
            uses: Vec::new(),
            implicit: Vec::new(),
            implicit_none: false,
            saves_all: false,
            private_by_default: parsed.header.legacy.modules_are_private,
            access: Default::default(),
            unparsed: Default::default(),
            has_unread_include: false,
            words: None,
        });
        ScopeId(self.scopes.len() as u32 - 1)
    }

    fn add(&mut self, scope: ScopeId, name: &str, at: TextRange, kind: SymbolKind<'a>) -> SymbolId {
        let id = SymbolId(self.symbols.len() as u32);
        self.symbols.push(Symbol { name: name.to_owned(), scope, at, kind, ..Symbol::default() });
        self[scope].names.entry(name.to_owned()).or_default().push(id);
        id
    }

    /// Adds what a list of statements declares to a scope.
    fn declare_all(&mut self, scope: ScopeId, body: &'a [Stmt]) {
        let mut in_specification = true;
        for stmt in body {
            match &stmt.kind {
                StmtKind::Specification(specification) => self.specification(scope, specification, stmt.at),
                StmtKind::Directive(directive) => self[scope].directives.push(directive),
                StmtKind::Format(_) => {}
                StmtKind::Unparsed if in_specification => {
                    let text = &self[scope].parsed.file.source.text[stmt.at.range()];
                    self[scope].has_unread_include |= words(text).next().is_some_and(|word| word == "include");
                    if looks_like_declaration(text) {
                        self[scope].unparsed.extend(words(text).map(|word| (word, stmt.at)));
                    }
                }
                StmtKind::Assign(target, value) if in_specification => {
                    in_specification = self.statement_function(scope, target, value, stmt.at);
                }
                _ => in_specification = false,
            }
        }
    }

    /// Declares `name(a, b) = value` unless it assigns to an array, and says whether it did.
    fn statement_function(&mut self, scope: ScopeId, target: &'a Expr, value: &'a Expr, at: TextRange) -> bool {
        let ExprKind::Apply(base, arguments) = &target.kind else { return false };
        let ExprKind::Name(name) = &base.kind else { return false };
        let dummies = arguments.iter().map(|argument| match &argument.value {
            Subscript::Value(Expr { kind: ExprKind::Name(dummy), .. }) => Some(&dummy[..]),
            _ => None,
        });
        let Some(dummies) = dummies.collect::<Option<Vec<_>>>().filter(|_| self[scope].unit.is_some()) else {
            return false;
        };
        let Ok(found) = self.search(scope, name, at) else { return false };
        let is_array = |&symbol: &SymbolId| self[symbol].dimensions.is_some();
        if found.symbols.iter().any(is_array) || found.symbols.is_empty() && found.unreadable.is_some() {
            return false;
        }
        let symbol = self.entity(scope, name, at);
        (self[symbol].kind, self[symbol].at) = (SymbolKind::StatementFunction(dummies, value), at);
        true
    }

    /// Where a unit's specification part ends, as a count of its statements. Directives after it are not in it.
    pub fn specification_length(&self, scope: ScopeId, body: &[Stmt]) -> usize {
        let is_statement_function = |stmt: &Stmt, target: &Expr| {
            let named = target.root().and_then(|name| self[scope].names.get(name));
            named.into_iter().flatten().any(|&symbol| self[symbol].at == stmt.at)
        };
        let text = |stmt: &Stmt| &self[scope].parsed.file.source.text[stmt.at.range()];
        let belongs = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Specification(_) | StmtKind::Directive(_) | StmtKind::Format(_) => true,
            StmtKind::Assign(target, _) => is_statement_function(stmt, target),
            StmtKind::Unparsed => looks_like_declaration(text(stmt)),
            _ => false,
        };
        let leading = &body[..body.iter().position(|stmt| !belongs(stmt)).unwrap_or(body.len())];
        leading.iter().rposition(|stmt| !matches!(stmt.kind, StmtKind::Directive(_))).map_or(0, |last| last + 1)
    }

    /// The variables in the `!$omp threadprivate` directives of this file, and of the modules that it has read.
    pub fn threadprivate_names(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for (scope, unit) in self.scopes.iter().filter_map(|scope| Some((scope, scope.unit?))) {
            let mut is_listing = false;
            for line in scope.parsed.file.source.text[unit.at.range()].split(|&byte| byte == b'\n') {
                let Some(rest) = line.trim_ascii_start().strip_prefix(b"!$") else { continue };
                is_listing |= words(rest).nth(1).is_some_and(|word| word == "threadprivate");
                for word in words(rest).filter(|_| is_listing) {
                    let members = scope.commons.get(word.as_str()).into_iter().flatten();
                    names.extend(members.map(|&member| self[member].name.clone()).chain([word.clone()]));
                }
                is_listing &= rest.contains(&b'&');
            }
        }
        names
    }

    /// The offset at which a unit's specification part ends.
    pub fn specification_end(&self, scope: ScopeId) -> usize {
        let unit = self[scope].unit.expect("generated code is added only to program units");
        unit.body[..self.specification_length(scope, &unit.body)].last().map_or(unit.header.end, |last| last.at.end)
    }

    fn specification(&mut self, scope: ScopeId, specification: &'a Specification, at: TextRange) {
        match specification {
            Specification::Use(statement) => self[scope].uses.push(statement),
            Specification::ImplicitNone => self[scope].implicit_none = true,
            Specification::Implicit(rules) => {
                let ranges = rules.iter().flat_map(|(ty, ranges)| ranges.iter().map(move |&range| (ty, range)));
                self[scope].implicit.extend(ranges);
            }
            Specification::Declaration(declaration) => self.declaration(scope, declaration),
            Specification::Common(blocks) => {
                for (block, entity) in blocks.iter().flat_map(|(block, all)| all.iter().map(move |one| (block, one))) {
                    let symbol = self.declare_entity(scope, entity);
                    let members = self[scope].commons.entry(block).or_default();
                    members.push(symbol);
                    self[symbol].common = Some((block, members.len() - 1));
                }
            }
            Specification::Equivalence(sets) => {
                self[scope].equivalences.extend(sets.iter().map(Vec::as_slice));
                sets.iter().flatten().for_each(|object| self.mark(scope, object, Attribute::Equivalence));
            }
            Specification::Data(sets) => {
                self[scope].data.extend(sets);
                sets.iter().flat_map(|set| &set.objects).for_each(|object| self.mark(scope, object, Attribute::Data));
            }
            Specification::Type(definition) => {
                self.add(scope, &definition.name, at, SymbolKind::Type(definition));
                self.grant_access(scope, &definition.name, &definition.attributes);
            }
            Specification::Interface(interface) => self.interface(scope, interface, at),
            Specification::Enum(enumerators) => {
                let (mut base, mut offset) = (None, -1);
                for entity in enumerators {
                    (base, offset) = entity.initial.as_ref().map_or((base, offset + 1), |value| (Some(value), 0));
                    self.add(scope, &entity.name, entity.at, SymbolKind::Enumerator(base, offset));
                }
            }
            Specification::CrayPointer(pairs) => {
                for (pointer, pointee) in pairs {
                    let address = self.entity(scope, pointer, at);
                    self[address].ty = self[address].ty.or(Some(&ADDRESS));
                    let symbol = self.declare_entity(scope, pointee);
                    self[symbol].cray_pointer = Some(pointer);
                    self[symbol].attributes.push(Attribute::Pointee);
                }
            }
            Specification::Import | Specification::Other => {}
        }
    }

    fn mark(&mut self, scope: ScopeId, object: &Expr, attribute: Attribute) {
        if let ExprKind::ImpliedDo(objects, _) = &object.kind {
            objects.iter().for_each(|object| self.mark(scope, object, attribute));
        } else if let Some(name) = object.root() {
            let symbol = self.entity(scope, name, object.at);
            self[symbol].attributes.push(attribute);
        }
    }

    fn declare_entity(&mut self, scope: ScopeId, entity: &'a Entity) -> SymbolId {
        let id = self.entity(scope, &entity.name, entity.at);
        let symbol = &mut self[id];
        symbol.dimensions = entity.dimensions.as_deref().or(symbol.dimensions);
        symbol.length = entity.length.as_ref().or(symbol.length);
        symbol.initial = entity.initial.as_ref().or(symbol.initial);
        id
    }

    fn grant_access(&mut self, scope: ScopeId, name: &'a str, attributes: &[Attribute]) {
        if let Some(access) = attributes.iter().find(|it| matches!(it, Attribute::Public | Attribute::Private)) {
            self[scope].access.insert(name, *access == Attribute::Public);
        }
    }

    fn declaration(&mut self, scope: ScopeId, declaration: &'a Declaration) {
        use Attribute::*;
        let statement = declaration.attributes.first().filter(|_| declaration.ty.is_none());
        match statement.filter(|_| declaration.entities.is_empty()) {
            Some(Private) => self[scope].private_by_default = true,
            Some(Save) => self[scope].saves_all = true,
            _ => {}
        }
        for entity in &declaration.entities {
            self.grant_access(scope, &entity.name, &declaration.attributes);
            // These may name what another scope declares.
            if matches!(statement, Some(Public | Private | Volatile | Asynchronous | Protected | Bind)) {
                continue;
            }
            let id = self.declare_entity(scope, entity);
            let symbol = &mut self[id];
            if let Some(ty) = &declaration.ty {
                (symbol.ty, symbol.at) = (Some(ty), entity.at);
            }
            symbol.dimensions = symbol.dimensions.or(declaration.dimensions.as_deref());
            symbol.attributes.extend(&declaration.attributes);
        }
    }

    fn interface(&mut self, scope: ScopeId, interface: &'a Interface, at: TextRange) {
        self[scope].directives.extend(&interface.stray_directives);
        for body in &interface.bodies {
            let symbol = self.entity(scope, &body.name, body.header);
            self[symbol].kind = SymbolKind::InterfaceBody(body);
        }
        if let Some(name) = &interface.generic {
            let specifics = interface.bodies.iter().map(|body| &body.name).chain(&interface.procedures);
            self.add(scope, name, at, SymbolKind::Generic(specifics.map(String::as_str).collect()));
        }
    }
}

/// Whether a statement that was not understood starts as only a specification statement does.
fn looks_like_declaration(text: &[u8]) -> bool {
    const STARTS: &str = "integer real double complex logical character byte type class procedure record structure \
        dimension common parameter equivalence pointer target allocatable save data external use implicit";
    words(text).next().is_some_and(|word| STARTS.split_whitespace().any(|start| word.starts_with(start)))
}
