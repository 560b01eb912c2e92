//! The state of printing one function: its text, and what each variable is called in it.

use std::collections::BTreeMap;

use super::File;
use super::code::Code;
use super::launcher::HostState;
use super::names::Namer;
use super::sanitize::Checks;
use crate::ir::*;
use crate::source::{Span, quoted};

/// How the function names a variable.
#[derive(Clone, Debug, Default)]
pub struct Binding {
    pub name: String,
    /// `name` is a pointer to the scalar or record.
    pub is_indirect: bool,
    /// A view's layout, unless its subscripts need none.
    pub layout: Option<String>,
    /// Whether a host variable has storage.
    pub exists: Option<String>,
}

/// A statement that `Break` or `Continue` can name.
#[derive(Debug)]
pub struct JumpTarget {
    pub label: LabelId,
    /// It is a loop whose body is a lambda, so that `Continue` is a `return`.
    pub is_lambda: bool,
    /// The C++ labels at the end of its body and after it, if a `goto` needs them.
    pub next: Option<String>,
    pub done: Option<String>,
}

pub struct Function<'a> {
    pub file: &'a File<'a>,
    pub frame: &'a Frame,
    pub code: Code,
    pub names: Namer,
    pub bindings: BTreeMap<VarId, Binding>,
    /// The names of what the launcher reserves for locals: slabs and partial results in a kernel, buffers in itself.
    pub scratch: BTreeMap<VarId, String>,
    /// The name of each array's or parameter's guard.
    pub guards: BTreeMap<VarId, String>,
    pub is_launcher: bool,
    pub host: HostState<'a>,
    /// The grid is as large as the kernel's nest whenever `Fit` is compact.
    pub covers: bool,
    pub has_shared_slabs: bool,
    /// The tallied variables whose copies hold counts.
    pub counts: Variables,
    /// The name of the cache that takes every atomic update.
    pub atomic_cache: Option<String>,
    pub jump_targets: Vec<JumpTarget>,
    pub labels: BTreeMap<LabelId, String>,
    pub label_names: Namer,
    /// What `Old` is called in the current atomic statement.
    pub old: String,
    pub checks: Checks,
}

impl<'a> Function<'a> {
    pub fn new(file: &'a File<'a>, frame: &'a Frame) -> Function<'a> {
        let binding = |name: &String| Binding { name: name.clone(), ..Binding::default() };
        Function {
            file,
            frame,
            code: Code::default(),
            names: file.globals.clone(),
            bindings: file.statics.iter().map(|(&variable, name)| (variable, binding(name))).collect(),
            scratch: BTreeMap::new(),
            guards: BTreeMap::new(),
            is_launcher: false,
            host: HostState::default(),
            covers: false,
            has_shared_slabs: false,
            counts: Variables::new(),
            atomic_cache: None,
            jump_targets: Vec::new(),
            labels: BTreeMap::new(),
            label_names: Namer::default(),
            old: String::new(),
            checks: Checks::default(),
        }
    }

    pub fn unit(&self) -> &'a Unit {
        self.file.unit
    }

    /// The user's name for a variable as a string literal, for the runtime's messages.
    pub fn label_of(&self, variable: VarId) -> String {
        quoted(self.unit()[variable].name.as_bytes())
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
        let name = self.names.fresh(wanted);
        let layout = self.frame.has_layout(self.unit(), variable).then(|| self.names.fresh(&format!("{name}_at")));
        self.bindings.insert(variable, Binding { name, layout, ..Binding::default() });
        self.binding_mut(variable)
    }

    pub fn binding(&self, variable: VarId) -> &Binding {
        self.bindings
            .get(&variable)
            .unwrap_or_else(|| panic!("`{}` is used outside its scope", self.unit()[variable].name))
    }

    pub fn binding_mut(&mut self, variable: VarId) -> &mut Binding {
        self.bindings.get_mut(&variable).expect("the variable has been introduced")
    }

    /// Runs `print` in a scope of its own.
    pub fn scoped<T>(&mut self, print: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.names.open_scope();
        let result = print(self);
        self.names.close_scope(scope);
        result
    }
}
