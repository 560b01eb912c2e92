//! The passes, in the order in which they run.

use clap::ValueEnum;

use self::Run::*;
use super::{Context, canonicalise, gpu, host, loops, lower};
use crate::analysis::effects::CallSummaries;
use crate::diag::{Diagnostics, codes};
use crate::ir::{self, Block, Compute, Frame, Kernel, RoutineId, Unit};
use crate::lint;
use crate::options::{Optimisation, Options};

/// A pass's name and its function. One that has the name of an [`Optimisation`] is skipped if that is switched off.
pub type Pass = (&'static str, Run);

pub const PIPELINE: &[Pass] = &[
    // What OpenACC requires on any target, and the normal form that this needs.
    ("overlap-tests", Regions(lower::overlap_tests::run)),
    ("find-threads", WholeUnit(lower::multicore::find)),
    ("privatise-globals", WholeUnit(lower::globals::privatise)),
    ("share-saved-locals", WholeUnit(lower::globals::share_saved_locals)),
    ("nvfortran", WholeUnit(lower::nvfortran::run)),
    ("team-queries", WholeUnit(lower::team_queries::run)),
    ("nesting", WholeUnit(lower::nesting::run)),
    ("lint", WholeUnit(run_lints)),
    ("work-arrays", WholeUnit(host::work_arrays::run)),
    ("flatten", Bodies(|_, body| ir::flatten_blocks(body))),
    ("relax-math", Bodies(canonicalise::relax_math::run)),
    ("privatise-routines", Routines(lower::privatise::in_routine)),
    ("live-out", WholeUnit(lower::live_out::run)),
    ("inline-parallel", Regions(canonicalise::inline::parallel_routines)),
    ("decay-sections", Regions(canonicalise::decay_sections::run)),
    ("data-attributes", WholeUnit(lower::data_attributes::run)),
    ("privatise", Regions(lower::privatise::in_region)),
    ("hoist-elements", Regions(canonicalise::hoist_elements::run)),
    ("hoist-bounds", Regions(canonicalise::loop_bounds::hoist)),
    ("localise-indices", Regions(canonicalise::loop_indices::run)),
    ("parallelism", Regions(lower::parallelism::run)),
    ("multicore", Regions(lower::multicore::leave_to_host)),
    ("fuse", Regions(loops::fuse::run)),
    ("outline", Regions(lower::outline::run)),
    // A normal form for kernels, in which each access names its array and each nest is as plain as it can be.
    ("inline", Launches(canonicalise::inline::sequential_routines)),
    ("inductions", Launches(canonicalise::inductions::run)),
    ("propagate", Launches(canonicalise::propagate::run)),
    ("reshape", Launches(gpu::versions::assume_shapes)),
    ("hoist-members", Regions(gpu::hoist_members::run)),
    ("unblock", Launches(loops::unblock::run)),
    ("unflatten", Launches(loops::unflatten::run)),
    ("columns", Launches(loops::columns::run)),
    ("rectangular", Launches(loops::rectangular::run)),
    ("promote-sums", Launches(loops::promote::sums)),
    ("assume-independent", Launches(gpu::versions::assume_independent)),
    // Which threads run which iterations, and what they need to work together.
    ("grid", Kernels(gpu::mapping::grid::run)),
    ("levels", Kernels(gpu::mapping::levels::run)),
    ("routine-gangs", Routines(gpu::mapping::levels::in_routine)),
    ("coarsen", Kernels(gpu::coarsen::run)),
    ("reductions", Kernels(gpu::reductions::run)),
    ("automatic-arrays", Kernels(gpu::automatic_arrays::run)),
    ("fuse-sequential", Launches(loops::fuse_sequential::run)),
    ("promote", Launches(loops::promote::run)),
    ("hoist-loads", Launches(gpu::hoist_loads::run)),
    ("scratch", Principals(gpu::scratch::run)),
    ("memory-spaces", Kernels(gpu::memory_spaces::run)),
    ("arena", Routines(gpu::memory_spaces::in_routine)),
    ("barriers", Kernels(gpu::barriers::run)),
    // Faster forms of a kernel.
    ("specialise", Kernels(gpu::versions::specialise)),
    ("tile", Principals(gpu::tile::reuse::run)),
    ("cache", Principals(gpu::tile::halo::run)),
    ("tally", Principals(gpu::tally::run)),
    ("small-extents", Principals(gpu::small_extents::run)),
    ("load-ahead", Principals(gpu::load_ahead::run)),
    ("prefetch", Principals(gpu::prefetch::run)),
    ("shared-slabs", Principals(gpu::shared_slabs::run)),
    ("select-elements", Kernels(gpu::select_elements::run)),
    ("sweep", Kernels(gpu::sweep::run)),
    // How data reaches each function.
    ("captures", Regions(host::captures::run)),
    ("parameters", WholeUnit(gpu::parameters::run)),
    ("restrict", Kernels(gpu::restrict::run)),
    ("guards", WholeUnit(gpu::guards::run)),
    ("services", WholeUnit(gpu::services::run)),
    ("spill", Kernels(gpu::spill::run)),
    ("launch-bounds", Kernels(gpu::versions::set_launch_bounds)),
    ("versions", Launches(gpu::versions::choose)),
    // Work across regions.
    ("expose-addresses", Regions(host::waits::expose_addresses)),
    ("defer-waits", WholeUnit(host::waits::defer)),
    ("skip-waits", WholeUnit(host::waits::skip)),
    ("batch", WholeUnit(host::batch::run)),
    // The form that is printed. These come last, since they would hinder analysis.
    ("wrap-integers", Bodies(canonicalise::wrap_integers::run)),
    ("unroll", Functions(loops::unroll::run)),
    ("invariant-bounds", WholeUnit(canonicalise::loop_bounds::mark_invariant)),
    ("sink-declarations", Functions(canonicalise::sink_declarations::run)),
    ("early-loads", Kernels(gpu::early_loads::run)),
    ("launchers", WholeUnit(host::launchers::run)),
];

/// Optimisations that are steps of another pass, since each changes what that pass decides.
const STEPS: [(&str, &str); 4] = [
    ("auto-parallel", "parallelism"),
    ("delinearise", "parallelism"),
    ("interchange", "parallelism"),
    ("share-terms", "grid"),
];

/// What a pass is applied to.
#[derive(Clone, Copy)]
pub enum Run {
    WholeUnit(fn(&mut Context)),
    Regions(fn(&mut Context, &mut Compute)),
    Routines(fn(&mut Context, RoutineId, &mut Block)),
    /// Each kernel that a region launches, but not its variants.
    Launches(fn(&mut Context, &Compute, &mut Kernel)),
    /// The principal version of each.
    Principals(fn(&mut Context, &Compute, &mut Kernel)),
    /// Every version of each.
    Kernels(fn(&mut Context, &Compute, &mut Kernel)),
    /// The body of each routine, region, kernel and variant. The pass must keep the effects of routines as they are.
    Bodies(fn(&mut Context, &mut Block)),
    /// The same for device code alone, with its frame.
    Functions(fn(&Context, &Frame, &mut Block)),
}

/// The names that `--dump-ir-after` takes.
pub fn dump_points() -> impl Iterator<Item = &'static str> {
    PIPELINE.iter().map(|(name, _)| *name).chain(STEPS.map(|(step, _)| step)).chain(["all"])
}

/// Runs the passes, and appends the dumps that the options ask for.
///
/// They run even if the front end has reported an error elsewhere, so that one run reports every problem.
pub fn run(passes: &[Pass], unit: &mut Unit, options: &Options, diagnostics: &mut Diagnostics, dumps: &mut String) {
    if !is_valid(unit, "the front end", diagnostics) {
        return;
    }
    let mut cx = Context { summaries: CallSummaries::new(unit), unit, options, diagnostics };
    for &(name, run) in passes {
        let optimisation = Optimisation::from_str(name, false).ok();
        if optimisation.is_none_or(|optimisation| options.runs(optimisation)) {
            run.apply(&mut cx);
        }

        for wanted in &options.dump_after {
            let is_step = STEPS.contains(&(wanted, name));
            if is_step || wanted == name || wanted == "all" {
                *dumps += &format!("== after {}\n{}", if is_step { wanted } else { name }, cx.unit.dump());
            }
        }
        if options.verifies_each_pass && !is_valid(cx.unit, &format!("the pass `{name}`"), cx.diagnostics) {
            return;
        }
    }
}

/// Broken IR is an internal error, unless an error in the input explains it.
fn is_valid(unit: &Unit, culprit: &str, diagnostics: &mut Diagnostics) -> bool {
    let Err(fault) = ir::verify(unit) else { return true };
    if !diagnostics.has_errors() {
        diagnostics.push(codes::INTERNAL.at(fault.span, format!("{culprit} left invalid IR: {}", fault.message)));
    }
    false
}

fn run_lints(cx: &mut Context) {
    if !cx.diagnostics.has_errors() {
        lint::check(cx.unit, cx.diagnostics);
    }
}

impl Run {
    fn apply(self, cx: &mut Context) {
        match self {
            WholeUnit(pass) => pass(cx),
            Regions(pass) => cx.for_each_region(|cx, _, region| pass(cx, region)),
            Routines(pass) => {
                cx.for_each_routine(pass);
                cx.summarise();
            }
            Launches(pass) => cx.for_each_launch(pass),
            Principals(pass) => cx.for_each_launch(|cx, region, kernel| pass(cx, region, kernel.principal_mut())),
            Kernels(pass) => cx.for_each_kernel(pass),
            Bodies(pass) => {
                cx.for_each_routine(|cx, _, body| pass(cx, body));
                cx.for_each_region(|cx, _, region| pass(cx, &mut region.body));
                cx.for_each_kernel(|cx, _, kernel| pass(cx, &mut kernel.body));
            }
            Functions(pass) => {
                cx.for_each_routine(|cx, routine, body| pass(cx, &cx.unit[routine].frame, body));
                cx.for_each_kernel(|cx, _, kernel| pass(cx, &kernel.frame, &mut kernel.body));
            }
        }
    }
}
