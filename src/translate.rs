//! The whole translation of one file, from its text to the text of its outputs. It touches no file itself.

use crate::back::cuda;
pub use crate::back::cuda::Kernels;
use crate::back::host::{self, HostSource, LauncherCall};
use crate::diag::{Diagnostic, Diagnostics};
use crate::front::fortran::Summary;
use crate::front::{self, Environment, Input, Language};
use crate::ir::{self, Unit};
use crate::lint;
use crate::plan::{self, Options};
use crate::source::Sources;

/// The stack that a thread needs to translate input at the limits in [`front::limits`].
pub const STACK_BYTES: usize = 256 << 20;

#[derive(Debug)]
pub struct Translation {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    /// Absent after an error.
    pub output: Option<Output>,
    /// The front end's IR as text, if the options ask for it.
    pub ir: Option<String>,
}

#[derive(Debug)]
pub struct Output {
    pub host: HostSource,
    pub kernels: Kernels,
    pub summaries: Vec<Summary>,
}

pub fn translate(input: Input, options: &Options, environment: &dyn Environment) -> Translation {
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let ir;
    let output = match input.dialect.language {
        Language::Fortran => {
            let (mut unit, text, summaries) = front::fortran::lower(input, environment, &mut sources, &mut diagnostics);
            ir = options.dumps_ir.then(|| unit.dump());
            generate(&mut unit, options, &sources, &mut diagnostics).map(|(kernels, calls)| Output {
                host: host::fortran::rewrite(&text, &unit, &calls),
                kernels,
                summaries,
            })
        }
        Language::C => {
            let (mut unit, text) = front::c::lower(input, environment, &mut sources, &mut diagnostics);
            ir = options.dumps_ir.then(|| unit.dump());
            generate(&mut unit, options, &sources, &mut diagnostics).map(|(kernels, calls)| Output {
                host: host::c::rewrite(&text, &unit, &calls, &sources),
                kernels,
                summaries: Vec::new(),
            })
        }
    };
    Translation { sources, diagnostics: diagnostics.into_sorted(), output, ir }
}

/// The stages that both languages share. Constructs that were lowered are planned even after an error elsewhere,
/// so that one run reports every problem.
fn generate(
    unit: &mut Unit,
    options: &Options,
    sources: &Sources,
    diagnostics: &mut Diagnostics,
) -> Option<(Kernels, Vec<LauncherCall>)> {
    if !front::size::fits(unit, diagnostics) {
        return None;
    }
    match ir::validate(unit) {
        Ok(()) => {}
        Err(_) if diagnostics.has_errors() => return None,
        Err(fault) => panic!("invalid IR: {fault}"),
    }
    plan::localise_scratch(unit);
    plan::share_saved_locals(unit);
    if !diagnostics.has_errors() {
        lint::check(unit, diagnostics);
    }
    let plan = plan::plan(unit, options, diagnostics);
    (!diagnostics.has_errors()).then(|| cuda::print(unit, &plan, options, sources))
}
