//! The statements that start one kernel: the tests that pick its version, the shape of its grid, and its arguments.

use super::expr::Precedence;
use super::function::Function;
use super::kernel::NamedKernel;
use crate::ir::*;

impl Function<'_> {
    pub fn launch(&mut self, number: usize) {
        let (main, variants) = self.host.kernels[number].split_first().expect("a kernel has a version");
        self.code.open("");
        let keeps_order = self.flag("must_keep_order", &main.kernel.in_order_if);
        let has_overlap = self.flag("has_overlap", &main.kernel.overlaps);
        let mut is_compact: Vec<String> =
            keeps_order.iter().chain(&has_overlap).map(|flag| format!("!{flag}")).collect();
        is_compact.extend(self.tests(&main.kernel.compact_if));

        for (position, variant) in variants.iter().enumerate().rev() {
            let required = variants[..=position].iter().flat_map(|outer| self.tests(&outer.kernel.requirements));
            let conditions: Vec<String> = unique(is_compact.iter().cloned().chain(required));
            let test =
                format!("if ({})", if conditions.is_empty() { "true".to_owned() } else { conditions.join(" && ") });
            if position + 1 == variants.len() {
                self.code.open(test)
            } else {
                self.code.reopen(&format!("else {test}"))
            }
            self.start(variant, None, Vec::new());
        }
        if !variants.is_empty() {
            self.code.reopen("else");
        }
        self.start(main, keeps_order.as_deref(), is_compact);
        if !variants.is_empty() {
            self.code.close();
        }
        self.code.close();
    }

    /// Declares a flag that says whether any of the tests holds, unless there are none. Gives its name.
    fn flag(&mut self, name: &str, tests: &[LaunchTest]) -> Option<String> {
        let (name, tests) = ((!tests.is_empty()).then(|| self.names.fresh(name))?, self.tests(tests));
        self.code.list(&format!("const bool {name} = accx::any"), &tests, ";");
        Some(name)
    }

    fn tests(&mut self, tests: &[LaunchTest]) -> Vec<String> {
        let test = |test: &LaunchTest| match test {
            LaunchTest::Holds(condition) => self.loose(condition).at(Precedence::And),
            LaunchTest::AtLeast(count, least) => format!("{} >= {least}", self.value(count)),
            LaunchTest::Overlap(a, b) => format!("accx::overlap({}, {})", self.located(*a), self.located(*b)),
            LaunchTest::OneThread(limits) => self.has_one_thread(limits),
            LaunchTest::AreCompact(views) => {
                format!("accx::are_compact({})", Vec::from_iter(views.iter().map(|&view| self.layout(view))).join(", "))
            }
            LaunchTest::IsSmall(array) => format!("{}.is_small()", self.located(*array)),
            LaunchTest::NeedsNoGuard(array) => format!("!{}.needs_guard", self.located(*array)),
            LaunchTest::FitsShared(bytes) => format!("accx::fits_shared(region, {})", self.value(bytes)),
            LaunchTest::HasFewThreads(threads) => format!("accx::has_few_threads(region, {})", self.value(threads)),
            LaunchTest::FillsDevice(blocks) => format!("accx::fills_device(region, {})", self.value(blocks)),
            LaunchTest::KnowsMembers => {
                format!("{}.are_known", self.host.members.as_ref().expect("the members have been read"))
            }
            LaunchTest::CanTally(arrays) => {
                format!(
                    "accx::can_tally({})",
                    Vec::from_iter(arrays.iter().map(|&array| self.located(array))).join(", ")
                )
            }
        };
        tests.iter().map(test).collect()
    }

    fn has_one_thread(&mut self, OneThread { teams, thread_counts, is_parallel }: &OneThread) -> String {
        let mut equals = |value: &HostValue, wanted: u8| format!("{}.value == {wanted}", self.input(value.input));
        let teams = teams.as_ref().map(|teams| equals(teams, 1));
        let mut threads: Vec<String> = thread_counts.iter().map(|count| equals(count, 1)).collect();
        threads.extend(is_parallel.iter().map(|condition| equals(condition, 0)));
        match teams {
            Some(teams) if threads.is_empty() => teams,
            Some(teams) => format!("{teams} && ({})", threads.join(" || ")),
            None => threads.join(" || "),
        }
    }

    /// Starts the compact version if all of `is_compact` hold, and otherwise the general one.
    fn start(
        &mut self,
        NamedKernel { name, kernel }: &NamedKernel,
        keeps_order: Option<&str>,
        mut is_compact: Vec<String>,
    ) {
        self.code.line(format!("static const accx_site kernel_site = {};", self.site(kernel.span, name)));
        self.declare_shape(kernel, keeps_order);
        is_compact.extend(kernel.covers_nest().then(|| "shape.covers".to_owned()));
        let has_choice = kernel.has_compact_version && !is_compact.is_empty();
        let version = match kernel.has_compact_version {
            _ if has_choice => "kernel".to_owned(),
            true => format!("{name}<accx::compact>"),
            false => name.clone(),
        };

        let mut arguments = ["region", "kernel_site", "shape", &version].map(String::from).to_vec();
        arguments.extend(kernel.frame.parameters.iter().map(|parameter| self.argument(parameter)));
        arguments.extend(self.scratch_arguments(kernel));
        arguments.extend(self.request_services(&kernel.frame.services));
        let launch = if kernel.is_cooperative() { "accx::launch<accx::cooperative>" } else { "accx::launch" };
        if !has_choice {
            return self.code.list(launch, &arguments, ";");
        }

        self.code.open("const auto start = [&](auto kernel)");
        self.code.list(launch, &arguments, ";");
        self.code.close_with(";");
        self.code.line(format!("if ({}) start({name}<accx::compact>);", is_compact.join(" && ")));
        self.code.line(format!("else start({name}<accx::general>);"));
    }

    fn declare_shape(&mut self, kernel: &Kernel, keeps_order: Option<&str>) {
        let (most, mut changes) = (kernel.max_threads, Vec::new());
        let shape = match &kernel.geometry {
            Geometry::Unmapped => unreachable!("a pass has mapped each kernel"),
            Geometry::Single => "accx::shape()".to_owned(),
            Geometry::Nest { axes, threads, is_given, .. } => {
                let threads = match threads {
                    Size::Input(_) => format!("accx::clamp({}, 1, {most})", self.size(*threads)),
                    Size::Constant(_) => most.to_string(),
                };
                let axes: String =
                    axes.iter().map(|axis| format!(", {{{}}}", self.nest_axis(axis, keeps_order))).collect();
                let rule = if *is_given { "exactly" } else { "at_most" };
                format!("accx::nest(region, accx::block_size::{rule}, {threads}{axes})")
            }
            Geometry::Rows { rows, length } => {
                let (rows, length) = match (self.count(rows), length) {
                    (rows, RowLength::Trips(trips)) => (rows, self.count(trips)),
                    (rows, RowLength::ShareOf(array)) => {
                        let length = format!("{}.elements() / accx::max(1LL, {rows})", self.located(*array));
                        (rows, length)
                    }
                };
                format!("accx::rows(region, {rows}, {length}, {most})")
            }
            Geometry::Levels { gangs, workers, lanes, has_row_barriers } => {
                changes = gangs.iter().enumerate().flat_map(|(axis, gangs)| self.size_grid(axis, gangs)).collect();
                changes.dedup();
                let last = if *has_row_barriers { ", true" } else { "" };
                format!("accx::block({}, {}, {most}{last})", self.size(*workers), self.size(*lanes))
            }
        };

        self.code.line(format!("accx::shape shape = {shape};"));
        changes.into_iter().for_each(|change| self.code.line(change));
        if kernel.form == KernelForm::SharedSlabs {
            self.code.line("shape.has_shared_slabs = true;");
        }
        if kernel.atomic_cache.is_some() {
            self.code.line("shape.has_cache = true;");
        }
        if kernel.alternates {
            self.code.line("shape.alternates = true;");
        }
        if let Some((flag, level)) = keeps_order.zip(kernel.ordered_level) {
            let method = ["use_one_gang", "use_one_thread", "use_one_lane"][level as usize];
            self.code.line(format!("if ({flag}) shape.{method}();"));
        }
    }

    fn nest_axis(&self, axis: &NestAxis, keeps_order: Option<&str>) -> String {
        let NestAxis { trips, per_thread, is_ordered, is_narrow } = axis;
        let trips = match keeps_order {
            Some(flag) if *is_ordered => format!("{flag} ? 1LL : {}", self.count(trips)),
            _ => self.count(trips),
        };
        match (per_thread, is_narrow) {
            (_, true) => format!("{trips}, {per_thread}, accx::narrow"),
            (1, _) => trips,
            _ => format!("{trips}, {per_thread}"),
        }
    }

    /// The statements that set the number of gangs along an axis.
    fn size_grid(&mut self, axis: usize, gangs: &Gangs) -> Vec<String> {
        let cover = |(trips, innermost): &(Estimate, Level)| {
            let per_gang = ["1", "shape.geometry.block[1]", "shape.threads()"][*innermost as usize];
            format!("shape.cover({axis}, {}, {per_gang});", self.count(trips))
        };
        match gangs {
            Gangs::Enough(loops) => loops.iter().map(cover).collect(),
            Gangs::Given(given) => vec![format!("shape.fix_gangs({axis}, {});", self.size(*given))],
        }
    }

    fn count(&self, estimate: &Estimate) -> String {
        estimate.as_ref().map_or("accx::unknown".to_owned(), |count| self.value(count))
    }

    /// The requests for partial results, slabs and tallies, in the order of `declare_scratch`.
    fn scratch_arguments(&self, kernel: &Kernel) -> Vec<String> {
        let (file, mut arguments) = (self.file, Vec::new());
        for (op, _, target) in kernel.grid_reductions() {
            let (ty, address) = (file.type_name(&target.ty), self.address(target));
            arguments.push(format!("accx::partials_for<accx::op::{}, {ty}>{{{address}}}", op.name()));
        }
        for (local, Slab { owner, elements, .. }) in kernel.frame.slabs() {
            let (ty, elements) = (file.slab_type(local), self.value(elements));
            arguments.push(format!("accx::slab_for<{ty}>{{accx::owner::{}, {elements}}}", owner.name()));
        }
        for Tally { variable, op, element, .. } in &kernel.tallies {
            let (ty, data) = (file.type_name(element), self.located(*variable));
            arguments.push(format!("accx::tally_for<accx::op::{}, {ty}>{{{data}.begin, {data}.end}}", op.name()));
        }
        arguments
    }
}
