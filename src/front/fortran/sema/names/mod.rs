//! Name resolution: scopes, and the symbols that they declare or take from modules.
//!
//! A scope is built when a name is first looked up in it, and a module is read when a lookup first passes through it.
//! Nothing here evaluates an expression: a symbol keeps its declaration as it was written.

mod compiler;
mod declare;
mod modules;

use std::ops::{Index, IndexMut};

use rustc_hash::{FxHashMap as HashMap, FxHashSet as HashSet};
use typed_arena::Arena;

use self::modules::Module;
pub use self::modules::is_built_in;
use crate::diag::{Fallible, codes};
use crate::front::fortran::ast::{
    self, Attribute, DataSet, Expr, ProgramUnit, Subscript, TypeDefinition, TypeSpec, UnitKind, Use,
};
use crate::front::fortran::summary::Header;
use crate::front::fortran::visit::words;
use crate::front::{Dialect, Environment};
use crate::source::{Sources, Span, TextRange};

/// The file being translated, or the text of a module that it uses.
pub struct Parsed {
    pub file: ast::File,
    pub header: Header,
    pub is_imported: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ScopeId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SymbolId(u32);

pub struct Scope<'a> {
    pub parsed: &'a Parsed,
    pub parent: Option<ScopeId>,
    /// Absent for a construct.
    pub unit: Option<&'a ProgramUnit>,
    /// The unit that declares the dummies: `unit` itself, or the interface of a separate module procedure.
    pub signature: Option<&'a ProgramUnit>,
    pub is_interface_body: bool,
    pub result: Option<SymbolId>,
    /// Each common block's members, in order.
    pub commons: HashMap<&'a str, Vec<SymbolId>>,
    pub data: Vec<&'a DataSet>,
    pub equivalences: Vec<&'a [Expr]>,
    /// The directives among its own statements, and those between its procedures and interface bodies.
    pub directives: Vec<&'a ast::Directive>,
    /// A generic may share its name with a type or a procedure.
    names: HashMap<String, Vec<SymbolId>>,
    uses: Vec<&'a Use>,
    implicit: Vec<(&'a TypeSpec, (char, char))>,
    implicit_none: bool,
    saves_all: bool,
    private_by_default: bool,
    /// Whether each name in an access statement or attribute is public.
    access: HashMap<&'a str, bool>,
    /// Specification statements that were not understood, by the words in them.
    unparsed: HashMap<String, TextRange>,
    /// The scope has an `include` that only the compiler can follow, and that may declare any name.
    has_unread_include: bool,
    /// The words in its own statements. They decide whether an implicitly typed name in an internal procedure belongs
    /// to its host, and are collected on first use.
    words: Option<HashSet<String>>,
}

#[derive(Clone, Default)]
pub enum SymbolKind<'a> {
    /// A variable, a named constant, or a function of which only the type is declared.
    #[default]
    Variable,
    /// An associate name.
    Associate(&'a Expr),
    /// An enumerator: the value of an expression, or zero, plus an offset.
    Enumerator(Option<&'a Expr>, i64),
    /// Its dummies and its value.
    StatementFunction(Vec<&'a str>, &'a Expr),
    Procedure(&'a ProgramUnit),
    InterfaceBody(&'a ProgramUnit),
    /// The names of its specific procedures.
    Generic(Vec<&'a str>),
    Type(&'a TypeDefinition),
}

#[derive(Clone, Default)]
pub struct Symbol<'a> {
    pub name: String,
    pub scope: ScopeId,
    pub at: TextRange,
    pub kind: SymbolKind<'a>,
    pub ty: Option<&'a TypeSpec>,
    pub length: Option<&'a Expr>,
    pub dimensions: Option<&'a [Subscript]>,
    pub initial: Option<&'a Expr>,
    /// What `select rank` says of an associate name.
    pub rank: Option<&'a Expr>,
    /// Its common block, and its position there.
    pub common: Option<(&'a str, usize)>,
    /// For a Cray pointee, the variable that holds its address.
    pub cray_pointer: Option<&'a str>,
    pub attributes: Vec<Attribute>,
}

impl Symbol<'_> {
    pub fn is(&self, attribute: Attribute) -> bool {
        self.attributes.contains(&attribute)
    }

    pub fn is_data(&self) -> bool {
        matches!(self.kind, SymbolKind::Variable | SymbolKind::Associate(_) | SymbolKind::Enumerator(..))
    }

    /// Whether it is a procedure with a definition or an interface body.
    pub fn has_interface(&self) -> bool {
        matches!(self.kind, SymbolKind::Procedure(_) | SymbolKind::InterfaceBody(_))
    }

    pub fn is_procedure(&self) -> bool {
        let has_procedure_type = self.ty.is_some_and(|ty| matches!(ty.base, ast::BaseType::Procedure(_)));
        self.has_interface() || self.is(Attribute::External) || has_procedure_type
    }

    pub fn is_constant(&self) -> bool {
        self.is(Attribute::Parameter) || matches!(self.kind, SymbolKind::Enumerator(..))
    }

    /// Whether it is allocatable or a pointer.
    pub fn is_deferred(&self) -> bool {
        self.is(Attribute::Allocatable) || self.is(Attribute::Pointer)
    }
}

pub struct Names<'a> {
    pub sources: &'a mut Sources,
    pub current: &'a Parsed,
    environment: &'a dyn Environment,
    dialect: &'a Dialect,
    files: &'a Arena<Parsed>,
    scopes: Vec<Scope<'a>>,
    symbols: Vec<Symbol<'a>>,
    unit_scopes: HashMap<*const ProgramUnit, ScopeId>,
    /// The current file's program units.
    globals: HashMap<String, &'a ProgramUnit>,
    modules: HashMap<String, Module>,
    /// A cache of what modules export, by module, name and `may_ask_compiler`.
    exports: HashMap<(ScopeId, String, bool), Found>,
    may_ask_compiler: bool,
}

/// The outcome of a search.
#[derive(Clone, Default)]
struct Found {
    symbols: Vec<SymbolId>,
    /// A module that could not be read and that may hold the name, and why.
    unreadable: Option<String>,
    /// A `use` statement lists the name, so it can come from nowhere else.
    is_listed: bool,
}

impl<'a> Index<ScopeId> for Names<'a> {
    type Output = Scope<'a>;
    fn index(&self, id: ScopeId) -> &Scope<'a> {
        &self.scopes[id.0 as usize]
    }
}

impl<'a> IndexMut<ScopeId> for Names<'a> {
    fn index_mut(&mut self, id: ScopeId) -> &mut Scope<'a> {
        &mut self.scopes[id.0 as usize]
    }
}

impl<'a> Index<SymbolId> for Names<'a> {
    type Output = Symbol<'a>;
    fn index(&self, id: SymbolId) -> &Symbol<'a> {
        &self.symbols[id.0 as usize]
    }
}

impl<'a> IndexMut<SymbolId> for Names<'a> {
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol<'a> {
        &mut self.symbols[id.0 as usize]
    }
}

/// The name by which a module or submodule is found.
pub fn module_key(unit: &ProgramUnit) -> Option<String> {
    match &unit.kind {
        UnitKind::Module => Some(unit.name.clone()),
        UnitKind::Submodule { ancestor, .. } => Some(format!("{ancestor}@{}", unit.name)),
        _ => None,
    }
}

impl<'a> Names<'a> {
    pub fn new(
        current: &'a Parsed,
        files: &'a Arena<Parsed>,
        dialect: &'a Dialect,
        environment: &'a dyn Environment,
        sources: &'a mut Sources,
    ) -> Names<'a> {
        let named = |unit: &'a ProgramUnit| (module_key(unit).unwrap_or_else(|| unit.name.clone()), unit);
        Names {
            sources,
            current,
            environment,
            dialect,
            files,
            scopes: Vec::new(),
            symbols: Vec::new(),
            unit_scopes: HashMap::default(),
            globals: current.file.units.iter().map(named).collect(),
            modules: HashMap::default(),
            exports: HashMap::default(),
            may_ask_compiler: true,
        }
    }

    pub fn span(&self, scope: ScopeId, at: TextRange) -> Span {
        self[scope].parsed.file.span(at, self.sources)
    }

    /// The place of a symbol's declaration.
    pub fn declared_at(&self, symbol: SymbolId) -> Span {
        self.span(self[symbol].scope, self[symbol].at)
    }

    /// Fails if the parser could not match up the constructs of a scope's unit.
    pub fn check_constructs_match(&self, scope: ScopeId) -> Fallible<()> {
        let Some(at) = self[scope].unit.and_then(|unit| unit.broken_at) else { return Ok(()) };
        let message = format!("accx cannot match up the constructs of `{}`", self.unit_name(scope));
        Err(codes::SYNTAX.at(self.span(scope, at), message))
    }

    /// A scope and those around it, innermost first.
    pub fn chain(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self[scope].parent)
    }

    /// The innermost scope that is a program unit's.
    pub fn unit_of(&self, scope: ScopeId) -> ScopeId {
        self.chain(scope).find(|&scope| self[scope].unit.is_some()).unwrap_or(scope)
    }

    pub fn unit_name(&self, scope: ScopeId) -> &'a str {
        self[self.unit_of(scope)].unit.map(|unit| &unit.name[..]).filter(|name| !name.is_empty()).unwrap_or("main")
    }

    pub fn is_module(&self, scope: ScopeId) -> bool {
        self[scope].unit.is_some_and(|unit| matches!(unit.kind, UnitKind::Module | UnitKind::Submodule { .. }))
    }

    /// The innermost module or submodule around a scope.
    pub fn module_of(&self, scope: ScopeId) -> Option<ScopeId> {
        self.chain(scope).find(|&scope| self.is_module(scope))
    }

    /// A variable of a module or a common block.
    pub fn is_global(&self, symbol: SymbolId) -> bool {
        self[symbol].common.is_some() || self.is_module(self[symbol].scope)
    }

    pub fn is_saved(&self, id: SymbolId) -> bool {
        let symbol = &self[id];
        let by_default =
            self[symbol.scope].saves_all && !symbol.is(Attribute::Dummy) && self[symbol.scope].result != Some(id);
        let is_initialised = symbol.is(Attribute::Data) || symbol.initial.is_some();
        by_default && !symbol.is(Attribute::Automatic) || symbol.is(Attribute::Save) || is_initialised
    }

    /// Whether a variable is neither a dummy nor saved, and so starts anew each time that its scope is entered.
    pub fn is_automatic(&self, id: SymbolId) -> bool {
        !self[id].is(Attribute::Dummy) && !self.is_saved(id)
    }

    pub fn is_public(&self, module: ScopeId, name: &str) -> bool {
        let scope = &self[module];
        let can_be_used = scope.unit.is_some_and(|unit| unit.kind == UnitKind::Module);
        can_be_used && scope.access.get(name).copied().unwrap_or(!scope.private_by_default)
    }

    /// The symbols that a scope itself declares, in the order of their declarations.
    pub fn declared_in(&self, scope: ScopeId) -> Vec<SymbolId> {
        let mut symbols = Vec::from_iter(self[scope].names.values().flatten().copied());
        symbols.sort();
        symbols
    }

    /// The scopes of the current file's program units and procedures.
    pub fn own_scopes(&mut self) -> Vec<ScopeId> {
        let mut pending = Vec::from_iter(self.current.file.units.iter().rev().map(|unit| (unit, None)));
        let mut scopes = Vec::new();
        while let Some((unit, parent)) = pending.pop() {
            let scope = self.unit_scope(unit, parent);
            pending.extend(unit.procedures.iter().rev().map(|procedure| (procedure, Some(scope))));
            scopes.push(scope);
        }
        scopes
    }

    /// An external procedure that the current file defines.
    pub fn external(&mut self, name: &str) -> Option<ScopeId> {
        let unit = *self.globals.get(name)?;
        matches!(unit.kind, UnitKind::Subroutine | UnitKind::Function).then(|| self.unit_scope(unit, None))
    }

    /// The declared or implicit type of a symbol, and the scope in which to read it.
    pub fn type_spec(&self, symbol: SymbolId) -> Option<(&'a TypeSpec, ScopeId)> {
        let Symbol { name, scope, ty, .. } = &self[symbol];
        ty.map(|ty| (ty, *scope)).or_else(|| self.implicit_type(*scope, name))
    }

    pub fn implicit_type(&self, innermost: ScopeId, name: &str) -> Option<(&'a TypeSpec, ScopeId)> {
        static INTEGER: TypeSpec = TypeSpec { base: ast::BaseType::Integer, parameters: Vec::new(), star: None };
        static REAL: TypeSpec = TypeSpec { base: ast::BaseType::Real, parameters: Vec::new(), star: None };
        let letter = name.chars().next()?;
        for id in self.chain(innermost) {
            let scope = &self[id];
            if let Some((ty, _)) = scope.implicit.iter().find(|(_, (from, to))| (from..=to).contains(&&letter)) {
                return Some((ty, id));
            }
            if scope.implicit_none {
                return None;
            }
            if scope.is_interface_body || self.is_module(id) {
                break;
            }
        }
        Some((if ('i'..='n').contains(&letter) { &INTEGER } else { &REAL }, innermost))
    }

    /// Everything that a name stands for: one symbol, or generics and what shares their name.
    pub fn lookup(&mut self, scope: ScopeId, name: &str, at: TextRange) -> Fallible<Vec<SymbolId>> {
        let found = self.search(scope, name, at)?;
        match found.unreadable {
            Some(why) if found.symbols.is_empty() && found.is_listed => Err(self.unreadable(scope, name, at, &why)),
            _ => Ok(found.symbols),
        }
    }

    /// The variable or constant that a name stands for, which is declared here if it is implicitly typed.
    pub fn variable(&mut self, scope: ScopeId, name: &str, at: TextRange) -> Fallible<SymbolId> {
        let found = self.search(scope, name, at)?;
        if let Some(&symbol) = found.symbols.iter().find(|&&symbol| self[symbol].is_data()) {
            return Ok(symbol);
        }
        if !found.symbols.is_empty() {
            let message = format!("`{name}` is a procedure or a type, and a variable is needed here");
            return Err(codes::UNSUPPORTED.at(self.span(scope, at), message).help("call the procedure by its name"));
        }
        if let Some(why) = found.unreadable {
            return Err(self.unreadable(scope, name, at, &why));
        }
        if self.implicit_type(scope, name).is_none() {
            return Err(codes::UNRESOLVED_NAME.at(self.span(scope, at), format!("`{name}` is not declared")));
        }

        let own = self.unit_of(scope);
        let host = self[own].parent.filter(|&host| !self.is_module(host) && !self[own].is_interface_body);
        let owner = host.filter(|&host| self.mentions(host, name)).unwrap_or(own);
        Ok(self.entity(owner, name, at))
    }

    /// What a name stands for, leaving out the modules that only the compiler can read.
    pub fn lookup_without_compiler(&mut self, scope: ScopeId, name: &str) -> Vec<SymbolId> {
        self.search_without_compiler(scope, name).unwrap_or_default().symbols
    }

    /// The major version of the host compiler, if it is gfortran. This starts a process, so it is for rare cases.
    pub fn gfortran_version(&self) -> Option<u32> {
        if self.dialect.family != crate::front::CompilerFamily::Gnu {
            return None;
        }
        let printed = self.environment.ask_compiler("", &["-dumpversion"])?;
        String::from_utf8_lossy(&printed).trim().split('.').next()?.parse().ok()
    }

    fn search_without_compiler(&mut self, scope: ScopeId, name: &str) -> Fallible<Found> {
        self.may_ask_compiler = false;
        let found = self.search(scope, name, TextRange::default());
        self.may_ask_compiler = true;
        found
    }

    /// Whether the name of an intrinsic may mean something else in a scope. The compiler is not asked.
    pub fn may_hide(&mut self, scope: ScopeId, name: &str) -> bool {
        let found = self.search_without_compiler(scope, name);
        let units: Vec<ScopeId> = self.chain(scope).collect();
        found.map_or(true, |found| found.is_listed || !found.symbols.is_empty())
            || self.implicit_type(scope, name).is_some() && units.into_iter().any(|unit| self.mentions(unit, name))
    }

    /// Fails if a name that was not found could come from a module that cannot be read.
    pub fn explain_missing(&mut self, scope: ScopeId, name: &str, at: TextRange) -> Fallible<()> {
        self.search(scope, name, at)?.unreadable.map_or(Ok(()), |why| Err(self.unreadable(scope, name, at, &why)))
    }

    fn unreadable(&self, scope: ScopeId, name: &str, at: TextRange, why: &str) -> crate::diag::Diagnostic {
        codes::UNREADABLE_MODULE.at(self.span(scope, at), format!("cannot tell what `{name}` is: {why}"))
    }

    fn mentions(&mut self, id: ScopeId, name: &str) -> bool {
        let scope = &mut self[id];
        let Some(unit) = scope.unit else { return false };
        let own = unit.at.start..unit.contains.map_or(unit.at.end, |at| at.start);
        let text = &scope.parsed.file.source.text[own];
        scope.words.get_or_insert_with(|| words(text).collect()).contains(name)
    }

    /// Looks for a name in a scope and then in those around it.
    fn search(&mut self, innermost: ScopeId, name: &str, at: TextRange) -> Fallible<Found> {
        let mut found = Found::default();

        for scope in self.chain(innermost).collect::<Vec<_>>() {
            let mut here = self.visible(scope, name, 0);
            let is_typed = here.symbols.iter().any(|&symbol| self[symbol].ty.is_some() || self[symbol].scope != scope);
            if let Some(&statement) = self[scope].unparsed.get(name).filter(|_| !is_typed) {
                let message = format!("`{name}` may be declared by a statement that accx cannot parse");
                let problem = codes::SYNTAX.at(self.span(innermost, at), message);
                return Err(problem.label(self.span(scope, statement), "this statement"));
            }
            if !found.symbols.is_empty() {
                here.symbols.retain(|symbol| !self[*symbol].is_data());
            }
            found.symbols.extend(here.symbols);
            found.unreadable = found.unreadable.or(here.unreadable);
            found.is_listed |= here.is_listed;
            // Generics of one name add up through host association; anything else hides what is outside.
            let has_generic = found.symbols.iter().any(|&id| matches!(self[id].kind, SymbolKind::Generic(_)));
            if !has_generic && (found.is_listed || !found.symbols.is_empty()) {
                break;
            }
        }
        Ok(found)
    }

    /// What a scope itself declares by a name or takes from modules.
    fn visible(&mut self, scope: ScopeId, name: &str, depth: usize) -> Found {
        let mut found = Found { symbols: self[scope].names.get(name).cloned().unwrap_or_default(), ..Found::default() };
        if self[scope].has_unread_include && found.symbols.is_empty() {
            found.unreadable = Some("it may be declared by an `include` that accx cannot follow".into());
        }

        let uses = self[scope].uses.clone();
        let listed = uses.iter().flat_map(|&statement| statement.names.iter().map(move |names| (statement, names)));
        let listed = listed.filter(|(_, (local, _))| local == name).map(|(it, (_, remote))| (it, &remote[..], true));
        let is_renamed = |module: &str| {
            let mut pairs = uses.iter().filter(|other| other.module == module).flat_map(|other| &other.names);
            pairs.any(|(local, remote)| remote == name && local != name)
        };
        let unlisted = uses.iter().filter(|statement| !statement.is_only && !is_renamed(&statement.module));
        let mut candidates: Vec<_> = listed.chain(unlisted.map(|&statement| (statement, name, false))).collect();

        // Asking the compiler is slow, and needless if another module has the name.
        candidates.sort_by_cached_key(|(statement, _, is_listed)| (!is_listed, self.needs_compiler(&statement.module)));
        for (statement, remote, is_listed) in candidates {
            if found.symbols.iter().any(|&symbol| self[symbol].is_data()) {
                break;
            }
            let exported = self.exported(statement, remote, depth);
            found.is_listed |= is_listed || exported.is_listed;
            found.unreadable = found.unreadable.or(exported.unreadable);
            for symbol in exported.symbols {
                if !found.symbols.contains(&symbol) {
                    found.symbols.push(symbol);
                }
            }
        }
        found
    }

    /// What the module of a `use` statement exports under a name. `depth` counts the modules passed through so far.
    fn exported(&mut self, statement: &Use, name: &str, depth: usize) -> Found {
        if !self.may_ask_compiler && self.needs_compiler(&statement.module) {
            return Found::default();
        }
        let too_deep = || format!("modules are nested more than {} deep", modules::USE_DEPTH);
        let unreadable = |why| Found { unreadable: Some(why), ..Found::default() };
        let module = match self.module(&statement.module) {
            Ok(_) if depth > modules::USE_DEPTH => return unreadable(too_deep()),
            Ok(module) if self.is_public(module, name) => module,
            Ok(_) => return Found::default(),
            Err(why) => return unreadable(why),
        };

        let key = (module, name.to_owned(), self.may_ask_compiler);
        if let Some(known) = self.exports.get(&key) {
            return known.clone();
        }
        self.exports.insert(key.clone(), Found::default()); // ends a cycle of modules
        let mut found = self.visible(module, name, depth + 1);
        if self[module].unparsed.contains_key(name)
            && found.symbols.iter().all(|&s| self[s].scope == module && self[s].ty.is_none())
        {
            let why = format!("accx cannot parse a statement of module `{}` that names it", statement.module);
            found = Found { symbols: Vec::new(), unreadable: Some(why), is_listed: true };
        }
        self.exports.insert(key, found.clone());
        found
    }
}
