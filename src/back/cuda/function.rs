//! The state of printing one function: its text, and what each variable is called in it.

use std::collections::BTreeMap;

use super::File;
use super::code::Code;
use super::guards::GuardNames;
use super::names::Namer;
use super::sanitize::Checks;
use crate::analysis::effects::Variables;
use crate::ir::*;
use crate::plan::Home;
use crate::source::Span;

/// How the function names a variable.
#[derive(Clone, Debug, Default)]
pub struct Binding {
    pub name: String,
    /// In a launcher, the name of the value that a scalar had when the region began.
    pub entry_value: Option<String>,
    /// `name` is a pointer to the scalar or record.
    pub is_indirect: bool,
    /// A view's layout, unless its subscripts need none.
    pub layout: Option<String>,
    /// Whether a host variable has storage.
    pub exists: Option<String>,
    /// What provides its storage: a slab in a kernel, a buffer in a launcher.
    pub storage: Option<String>,
    /// Other threads can reach it, so an atomic statement must be one.
    pub is_shared: bool,
}

/// A statement that `Break` or `Continue` can name.
#[derive(Debug)]
pub struct Frame {
    pub label: LabelId,
    pub kind: FrameKind,
    pub next: Option<String>,
    pub done: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameKind {
    Loop,
    /// A loop whose body is a lambda.
    Lambda,
    Switch,
}

/// Prints the launch of the kernel with a number.
pub type PrintLaunch<'a> = &'a dyn Fn(&mut Function, usize);

pub struct Function<'a> {
    pub file: &'a File<'a>,
    pub code: Code,
    pub names: Namer,
    pub bindings: BTreeMap<VarId, Binding>,
    /// The views whose bounds the function asks for.
    pub measured: Variables,
    pub homes: &'a BTreeMap<VarId, Home>,
    pub is_launcher: bool,
    /// It may call itself, so its frame must stay small.
    pub is_recursive: bool,
    /// The grid is as large as the kernel's nest whenever `Fit` is compact.
    pub covers: bool,
    pub frames: Vec<Frame>,
    pub labels: BTreeMap<LabelId, String>,
    pub label_names: Namer,
    /// The name of each grid reduction's scratch, by its partial result.
    pub partials: BTreeMap<VarId, String>,
    /// What `Old` is called in the current atomic statement.
    pub old: String,
    pub checks: Checks,
    pub guards: GuardNames,
    /// The text that starts each kernel, by its number.
    pub launches: Option<PrintLaunch<'a>>,
}

static NO_HOMES: BTreeMap<VarId, Home> = BTreeMap::new();

impl<'a> Function<'a> {
    pub fn new(file: &'a File<'a>, measured: Variables) -> Function<'a> {
        Function {
            file,
            code: Code::default(),
            names: file.globals.clone(),
            bindings: file.statics.iter().map(|(&variable, name)| (variable, Binding::shared(name.clone()))).collect(),
            measured,
            homes: &NO_HOMES,
            is_launcher: false,
            is_recursive: false,
            covers: false,
            frames: Vec::new(),
            labels: BTreeMap::new(),
            label_names: Namer::default(),
            partials: BTreeMap::new(),
            old: String::new(),
            checks: Checks::default(),
            guards: GuardNames::new(),
            launches: None,
        }
    }

    pub fn unit(&self) -> &'a Unit {
        self.file.unit
    }

    pub fn mark(&mut self, span: Span) {
        self.checks.span = span;
        if !self.is_launcher {
            self.code.mark(self.file.sources, span);
        }
    }

    /// Names a variable, and its layout if it needs one.
    pub fn introduce(&mut self, variable: VarId) -> &mut Binding {
        self.introduce_as(variable, &self.unit()[variable].name)
    }

    pub fn introduce_as(&mut self, variable: VarId, wanted: &str) -> &mut Binding {
        let Variable { ty, storage, .. } = &self.unit()[variable];
        let name = self.names.fresh(wanted);
        let layout = self
            .file
            .has_layout(ty, self.measured.contains(&variable))
            .then(|| self.names.fresh(&format!("{name}_at")));
        let is_shared = matches!(ty, Type::View(_)) || matches!(storage, Storage::Reference);
        self.bindings.insert(variable, Binding { name, layout, is_shared, ..Binding::default() });
        self.bindings.entry(variable).or_default()
    }

    pub fn binding(&self, variable: VarId) -> &Binding {
        self.bindings
            .get(&variable)
            .unwrap_or_else(|| panic!("`{}` is used outside its scope", self.unit()[variable].name))
    }

    /// Runs `print` in a scope of its own.
    pub fn scoped(&mut self, print: impl FnOnce(&mut Self)) {
        let scope = self.names.open_scope();
        print(self);
        self.names.close_scope(scope);
    }
}

impl Binding {
    pub fn shared(name: String) -> Binding {
        Binding { name, is_shared: true, ..Binding::default() }
    }
}
