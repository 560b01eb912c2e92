//! The text form of what the passes add: data attributes, kernels, frames and launchers.

use super::list;
use crate::ir::*;

impl Unit {
    pub(super) fn write_attributes(&self, region: &Compute, text: &mut String) {
        let sets = [
            ("copied", &region.copied),
            ("snapshots", &region.snapshots),
            ("entry values", &region.entry_values),
            ("resident", &region.resident),
        ];
        for (title, variables) in sets {
            write_list(text, "  ", title, variables, |&variable| self.name(variable));
        }
        if region.needs_one_gang {
            *text += "  needs one gang\n";
        }
        if region.defers_wait != Deferral::default() {
            *text += &format!("  {:?}\n", region.defers_wait);
        }
        if region.allows_batching {
            *text += "  allows batching\n";
        }
        if self.launchers.is_empty() {
            region.captures.iter().for_each(|capture| *text += &format!("  capture {}\n", self.capture(capture)));
        }
    }

    pub(super) fn write_kernel(&self, title: &str, kernel: &Kernel, text: &mut String) {
        let mut traits = vec![self.geometry(&kernel.geometry)];
        traits.extend((kernel.max_threads > 0).then(|| format!("at most {} threads", kernel.max_threads)));
        traits.extend(kernel.resident_blocks.map(|blocks| format!("{blocks} resident blocks")));
        traits.extend(kernel.is_specialised.then(|| "specialised".to_owned()));
        traits.extend(kernel.has_compact_version.then(|| "has a compact version".to_owned()));
        *text += &format!("  {title}: {}\n", traits.join(", "));

        let tests = [
            ("in order if", &kernel.in_order_if),
            ("general if", &kernel.overlaps),
            ("compact if", &kernel.compact_if),
            ("requires", &kernel.requirements),
        ];
        for (title, tests) in tests {
            write_list(text, "    ", title, tests, |test| self.test(test));
        }
        write_list(text, "    ", "tallies", &kernel.tallies, |it| {
            let step = it.step.as_ref().map_or(String::new(), |step| format!(" in steps of {}", self.dump_expr(step)));
            format!("{:?} {}{step}", it.op, self.name(it.variable))
        });
        write_list(text, "    ", "caches atomics", kernel.atomic_cache.as_slice(), |it| format!("{:?}", it.op));
        *text += if kernel.alternates { "    alternates its direction\n" } else { "" };
        self.write_frame(&kernel.frame, "    ", text);
        if !kernel.setup.is_empty() {
            *text += "    setup\n";
            self.write_block(&kernel.setup, 3, text);
        }
        self.write_block(&kernel.body, 2, text);
    }

    pub(super) fn write_frame(&self, frame: &Frame, indent: &str, text: &mut String) {
        for Parameter { variable, passing, is_const, aliasing, is_guarded } in &frame.parameters {
            let traits = [
                (*is_const, ", const"),
                (*aliasing == Aliasing::Never, ", restrict"),
                (*aliasing == Aliasing::NeverIfCompact, ", restrict if compact"),
                (*is_guarded, ", guarded"),
                (*passing == Passing::Layout && frame.spilled_layouts.contains(variable), ", spilled"),
            ];
            let traits: String = traits.iter().filter(|(holds, _)| *holds).map(|(_, words)| *words).collect();
            *text += &format!("{indent}parameter {}: {passing:?}{traits}\n", self.name(*variable));
        }
        for (&local, space) in &frame.spaces {
            let space = match space {
                MemorySpace::Slab(Slab { owner, elements, is_interleaved }) => {
                    let kind = if *is_interleaved { "Interleaved slab" } else { "Slab" };
                    format!("{kind} of {} for each {}", self.dump_expr(elements), owner.name())
                }
                other => format!("{other:?}"),
            };
            *text += &format!("{indent}space {}: {space}\n", self.name(local));
        }
        write_list(text, indent, "in arena", &frame.in_arena, |&local| self.name(local));

        let Services { arena, stack, output, external } = &frame.services;
        let own = [(*arena, "arena"), (*stack, "stack"), (*output, "output"), (frame.checks_stack, "a stack check")];
        let own = own.into_iter().filter(|(is_needed, _)| *is_needed).map(|(_, name)| name);
        write_list(text, indent, "needs", own.chain(external.iter().map(|&it| self[it].name.as_str())), str::to_owned);
    }

    pub(super) fn write_launcher(&self, launcher: &Launcher, text: &mut String) {
        *text += "  launcher\n";
        self.write_block(&launcher.body, 2, text);
    }

    pub fn dump_op(&self, op: &HostOp) -> String {
        let item =
            |DataItem { label, action, modifiers, .. }: &DataItem| format!("{label}: {action:?}{}", flags(modifiers));
        match op {
            HostOp::FallBack { preserved, .. } => format!("FallBack, preserving {}", preserved.len()),
            HostOp::UseQueue(Queue::Numbered(HostValue { constant: Some(number), .. })) => {
                format!("UseQueue({number})")
            }
            HostOp::Data(verb, data) => format!("{verb:?} {}", item(data)),
            HostOp::MapFootprint(variable, cover) => format!("Map {}: {}", self.name(*variable), self.cover(cover)),
            HostOp::DeepCopy(verb, objects) => format!("{verb:?} components of {}", list(objects, |(it, _)| item(it))),
            HostOp::Pointer { verb, label, modifiers, .. } => format!("{verb:?} {label}{}", flags(modifiers)),
            HostOp::RequireComponent { component, .. } => format!("RequireComponent {}", self.name(*component)),
            HostOp::RestoreInitialValue(operand) => format!("RestoreInitialValue {}", operand.text),
            HostOp::Capture(capture) => format!("Capture {}", self.name(capture.variable)),
            HostOp::Locate(capture) => format!("Locate {}", self.capture(capture)),
            HostOp::ReadMembers(members) => format!("ReadMembers {}", list(members, |it| self.name(it.variable))),
            HostOp::Align(pair) => format!("Align {} with {}", self.name(pair.pointer), self.name(pair.other)),
            HostOp::CheckApart(pointer, scalar) => {
                format!("CheckApart {}, {}", self.name(*pointer), self.name(*scalar))
            }
            HostOp::CompareCopies(items) => format!("CompareCopies of {}", list(items, |it| it.name.clone())),
            HostOp::Reserve(local) => format!("Reserve {}", self.name(*local)),
            HostOp::WriteBack(scalar) => format!("WriteBack {}", self.name(*scalar)),
            HostOp::PublishGlobals(routine) => format!("PublishGlobals of {}", self[*routine].name),
            other => format!("{other:?}"),
        }
    }

    fn capture(&self, Capture { variable, mode, .. }: &Capture) -> String {
        let CaptureMode::Device(Lookup { implicit, cover, modifiers, .. }) = mode else {
            return format!("{}: {mode:?}", self.name(*variable));
        };
        let implicit = implicit.map_or(String::new(), |action| format!(", implicit {action:?}"));
        let cover = cover.as_ref().filter(|_| self.launchers.is_empty());
        let cover = cover.map_or(String::new(), |cover| format!(", covering {}", self.cover(cover)));
        format!("{}: Device{}{implicit}{cover}", self.name(*variable), flags(modifiers))
    }

    fn cover(&self, Cover { footprint, action, modifiers, .. }: &Cover) -> String {
        let interval = |[first, last]: &Interval| format!("{} to {}", self.dump_expr(first), self.dump_expr(last));
        let range = |range: &Touched| format!("{:?} [{}]", range.certainty, list(range.reach.intervals(), interval));
        let ranges = footprint.ranges.iter().map(range).chain(footprint.is_unbounded.then(|| "unbounded".to_owned()));
        format!("{action:?}{} of {}", flags(modifiers), list(ranges, |range| range))
    }

    fn geometry(&self, geometry: &Geometry) -> String {
        let count = |estimate: &Estimate| estimate.as_ref().map_or("?".to_owned(), |count| self.dump_expr(count));
        let size = |size: &Size| if let Size::Constant(value) = size { value.to_string() } else { "?".to_owned() };
        match geometry {
            Geometry::Unmapped => "unmapped".to_owned(),
            Geometry::Single => "one thread".to_owned(),
            Geometry::Nest { axes, threads, is_given, covers } => {
                let (rule, covers) =
                    (if *is_given { "exactly" } else { "up to" }, if *covers { ", covers it" } else { "" });
                format!(
                    "nest [{}] in blocks of {rule} {}{covers}",
                    list(axes, |axis| count(&axis.trips) + if axis.is_narrow { " (narrow)" } else { "" }),
                    size(threads)
                )
            }
            Geometry::Rows { rows, length: RowLength::Trips(trips) } => {
                format!("{} rows of {}", count(rows), count(trips))
            }
            Geometry::Rows { rows, length: RowLength::ShareOf(array) } => {
                format!("{} rows that share {}", count(rows), self.name(*array))
            }
            Geometry::Levels { gangs, workers, lanes, .. } => {
                let gangs = list(gangs, |axis| match axis {
                    Gangs::Given(given) => size(given),
                    Gangs::Enough(loops) => format!("enough for {}", list(loops, |(trips, _)| count(trips))),
                });
                format!("gangs [{gangs}] of {} workers of {} lanes", size(workers), size(lanes))
            }
        }
    }

    pub(super) fn schedule(&self, Schedule { over, per_thread, early_loads }: &Schedule) -> String {
        let threads = match over {
            Threads::Axis(axis) => format!("axis {axis}"),
            Threads::Levels { levels, gang_axis, chunk } => {
                let axis = if *gang_axis > 0 { format!(" along axis {gang_axis}") } else { String::new() };
                let chunk =
                    chunk.as_ref().map_or(String::new(), |size| format!(" in chunks of {}", self.dump_expr(size)));
                format!("{levels:?}{axis}{chunk}")
            }
        };
        match (per_thread, early_loads) {
            (1, _) => format!("over {threads}"),
            (_, 0) => format!("over {threads}, {per_thread} at a time"),
            _ => format!("over {threads}, {per_thread} at a time, {early_loads} loads first"),
        }
    }

    pub(super) fn test(&self, test: &LaunchTest) -> String {
        let names = |variables: &[VarId]| list(variables, |&variable| self.name(variable));
        match test {
            LaunchTest::Holds(condition) => self.dump_expr(condition),
            LaunchTest::AtLeast(count, least) => format!("{} >= {least}", self.dump_expr(count)),
            LaunchTest::Overlap(a, b) => format!("Overlap({})", names(&[*a, *b])),
            LaunchTest::OneThread(_) => "OneThread".to_owned(),
            LaunchTest::AreCompact(views) => format!("AreCompact({})", names(views)),
            LaunchTest::IsSmall(array) => format!("IsSmall({})", self.name(*array)),
            LaunchTest::NeedsNoGuard(array) => format!("NeedsNoGuard({})", self.name(*array)),
            LaunchTest::FitsShared(bytes) => format!("FitsShared({})", self.dump_expr(bytes)),
            LaunchTest::KnowsMembers => "KnowsMembers".to_owned(),
            LaunchTest::HasFewThreads(threads) => format!("HasFewThreads({})", self.dump_expr(threads)),
            LaunchTest::FillsDevice(blocks) => format!("FillsDevice({})", self.dump_expr(blocks)),
            LaunchTest::CanTally(arrays) => format!("CanTally({})", names(arrays)),
        }
    }
}

/// Writes a line with a title and a list, unless the list is empty.
fn write_list<T>(
    text: &mut String,
    indent: &str,
    title: &str,
    items: impl IntoIterator<Item = T>,
    show: impl Fn(T) -> String,
) {
    let items = list(items, show);
    if !items.is_empty() {
        *text += &format!("{indent}{title}: {items}\n");
    }
}

fn flags(modifiers: &Modifiers) -> String {
    modifiers.iter().map(|modifier| format!(" {modifier:?}")).collect()
}
