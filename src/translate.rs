//! The whole translation of one file, from its text to the text of its outputs. It touches no file itself.

use crate::back::host::{self, HostSource};
use crate::diag::{Diagnostic, Diagnostics};
use crate::front::fortran::Summary;
use crate::front::{self, Environment, Input, Language};
use crate::plan::Options;
use crate::source::{Sources, Span};

/// The stack that a thread needs to translate input at the limits in [`front::limits`].
pub const STACK_BYTES: usize = 256 << 20;

#[derive(Debug)]
pub struct Translation {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    /// Absent after an error.
    pub output: Option<Output>,
}

#[derive(Debug)]
pub struct Output {
    pub host: HostSource,
    pub kernels: Kernels,
    pub summaries: Vec<Summary>,
}

#[derive(Debug, Default)]
pub struct Kernels {
    pub text: String,
    /// The file defines nothing, and need not be compiled.
    pub is_empty: bool,
    /// It calls a routine in another file, or offers one to other files, so it needs `nvcc -rdc` and a device link.
    pub needs_device_link: bool,
    /// Each construct's directive, and the part of `text` that it became.
    pub parts: Vec<(Span, std::ops::Range<usize>)>,
}

pub fn translate(input: Input, options: &Options, environment: &dyn Environment) -> Translation {
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let _ = options;
    let (host, summaries) = match input.dialect.language {
        Language::Fortran => {
            let (unit, text, summaries) = front::fortran::lower(input, environment, &mut sources, &mut diagnostics);
            (host::fortran::rewrite(&text, &unit, &[], &sources), summaries)
        }
        Language::C => {
            let (unit, text) = front::c::lower(input, environment, &mut sources, &mut diagnostics);
            (host::c::rewrite(&text, &unit, &[], &sources), Vec::new())
        }
    };
    let output = (!diagnostics.has_errors()).then(|| Output { host, kernels: Kernels::default(), summaries });
    Translation { sources, diagnostics: diagnostics.into_sorted(), output }
}
