//! The Fortran front end.

pub mod ast;
pub mod host;
pub mod syntax;

pub use self::host::HostText;
use super::{Environment, Input};
use crate::diag::Diagnostics;
use crate::ir::Unit;
use crate::source::Sources;

/// What later files need to know of a module.
#[derive(Clone, Debug)]
pub struct Summary {
    /// In lower case.
    pub module: String,
    pub contents: Vec<u8>,
}

/// The modules that a file defines and uses, in lower case, and whether it or a file it includes has a directive.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub defines: Vec<String>,
    pub uses: Vec<String>,
    pub has_directives: bool,
}

/// A quick lexical scan, for ordering files.
pub fn outline(input: Input, environment: &dyn Environment) -> Outline {
    let source = syntax::expand(input, environment, &mut Sources::default(), &mut Diagnostics::default());
    syntax::outline(&source, input.dialect)
}

pub fn lower(_: Input, _: &dyn Environment, _: &mut Sources, _: &mut Diagnostics) -> (Unit, HostText, Vec<Summary>) {
    Default::default()
}
