//! The walk over host code, which turns each directive into a construct with a place in the text.

pub mod attach;
mod barriers;
mod concurrent;
pub mod data_routines;
mod declare;
mod device_variables;
mod host_data;
mod liveness;
mod reallocation;
mod walk;

use super::operands::HostOperands;
use crate::front::Dialect;
use crate::front::fortran::lower::prelude::*;

pub struct HostWalker<'b, 'a> {
    builder: &'b mut UnitBuilder<'a>,
    /// A statement in this file may allocate a variable that is in a `declare` directive.
    follows_allocations: bool,
    /// This file may call a routine of the runtime whose calls need edits.
    may_call_runtime: bool,
    /// A procedure with no directive may need edits too.
    walks_all: bool,
    dialect: &'b Dialect,
    /// The variables that the `host_data` constructs around the current statement name.
    device_addresses: Vec<String>,
    /// The `do concurrent` loops that `-stdpar` cannot offload, each with its pure procedure.
    pure_loops: Vec<(ScopeId, Span)>,
    /// The data constructs and the loops around the current statement, outermost first.
    data_constructs: Vec<ConstructId>,
    loops: Vec<HostLoop>,
    /// The text of each compute construct so far, with its directive.
    regions: BTreeMap<TextRange, Vec<String>>,
    /// The `loop` directives outside compute constructs, each with its procedure.
    orphans: Vec<(ScopeId, Span)>,
    /// The scopes that have been searched for names that hide an intrinsic.
    checked_for_hiding: HashSet<ScopeId>,
    sequences: common::SequenceFinder,
}

/// A host loop around the code being walked.
#[derive(Clone, Copy)]
struct HostLoop {
    header: TextRange,
    terminal: Option<ast::Label>,
    end: usize,
    is_concurrent: bool,
}

layer!(HostWalker<'b, 'a>, builder: UnitBuilder<'a>);

/// Lowers every directive of the current file.
pub fn walk_file(
    builder: &mut UnitBuilder,
    dialect: &Dialect,
    follows_allocations: bool,
    may_call_runtime: bool,
    walks_all: bool,
) {
    let file = &builder.names.current.file;
    let (data_constructs, loops, regions, orphans, checked_for_hiding) = Default::default();
    let mut walker = HostWalker {
        builder,
        follows_allocations,
        may_call_runtime,
        walks_all,
        dialect,
        device_addresses: Vec::new(),
        pure_loops: Vec::new(),
        data_constructs,
        loops,
        regions,
        orphans,
        checked_for_hiding,
        sequences: Default::default(),
    };
    walker.refuse_outside_units(&file.stray_directives);
    file.units.iter().for_each(|unit| walker.program_unit(unit, None));
    let UnitBuilder { routines, sema, diagnostics, .. } = &mut *walker.builder;
    let is_alternative = |span, routine| routines.alternatives.contains(&(span, routine));
    common::postponed::report(std::mem::take(&mut routines.postponed), &sema.unit, &is_alternative, diagnostics);
    walker.report_orphans();
    walker.report_pure_loops();
    walker.mark_unread_locals();
    builder.host.translated_openmp.sort();
    builder.host.translated_openmp.dedup();
}

impl<'a> HostWalker<'_, 'a> {
    fn operands(&mut self) -> HostOperands<'_, 'a> {
        HostOperands::new(self.builder, false)
    }

    /// The construct for a directive that has no device code. `is_global` says that it lasts for the whole run.
    fn host_construct(&mut self, directive: &Directive, is_global: bool) -> Construct {
        let site = common::Site { is_global, ..self.site() };
        common::host_construct(&mut BodyLowerer::new(self, false), directive, site)
    }

    fn refuse_outside_units(&mut self, sources: &[ast::Directive]) {
        for source in sources {
            let Some(Directive { span, kind, api: Api::OpenAcc, .. }) = self.parse_directive(source) else { continue };
            let mut problem = codes::MISPLACED_DIRECTIVE.at(span, "this directive stands outside every program unit");
            if kind == Kind::Routine {
                problem = problem.or_leniently("it applies to the procedure that it names or precedes");
            }
            self.diagnostics.push(problem);
        }
    }

    fn report_orphans(&mut self) {
        for (scope, span) in std::mem::take(&mut self.orphans) {
            if !self.routines.reached.contains(&scope) && !self.is_device_routine(scope) {
                let message =
                    "no compute construct encloses this directive or calls its procedure, so the loop runs on the host";
                self.diagnostics.push(codes::ORPHANED_LOOP.at(span, message));
            }
        }
    }
}
