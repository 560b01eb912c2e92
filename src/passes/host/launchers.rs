//! Builds the launcher of each directive and of each exported routine, and so fixes the order of their data actions.

use super::data_actions::Builder;
use crate::ir::*;
use crate::passes::Context;
use crate::passes::gpu::parameters::measured_views;

pub fn run(cx: &mut Context) {
    for id in cx.unit.construct_ids() {
        let construct = &cx.unit[id];
        let (span, procedure) = (construct.span, construct.procedure.clone());
        let launcher = Launcher { span, procedure, directive: construct.kind.name(), ..Launcher::default() };
        let copies_deeply = construct.copies_components() || cx.options.copies_deeply;
        let mut builder = Builder { unit: cx.unit, construct, launcher, copies_deeply };
        builder.choose_device_and_queue();
        match (&construct.kind, &construct.openmp) {
            (ConstructKind::Compute(region), _) => builder.region(cx, region),
            (ConstructKind::Declare(initial), _) => builder.declare(initial),
            (ConstructKind::Compare(items), _) if cx.options.compares_with_host && !items.is_empty() => {
                builder.push(HostOp::CompareCopies(items.clone()))
            }
            (_, Some(target)) => builder.openmp_directive(target),
            _ => builder.directive(),
        }
        builder.push(if matches!(construct.kind, ConstructKind::Data { .. }) { HostOp::Hold } else { HostOp::End });

        let launcher = builder.launcher;
        cx.unit.launchers.push(launcher);
        if let ConstructKind::Compute(region) = &mut cx.unit[id].kind {
            region.body.clear();
        }
    }

    for routine in cx.unit.routine_ids() {
        cx.unit[routine].launcher = publish_globals(cx, routine);
    }
}

impl Builder<'_> {
    fn choose_device_and_queue(&mut self) {
        let Construct { openmp, queue, wait, kind, .. } = self.construct;
        let device = openmp.as_ref().and_then(|target| target.device.clone());
        let wait = wait.clone().or_else(|| matches!(kind, ConstructKind::Wait).then(Wait::default));
        let tasks = openmp.as_ref().filter(|target| target.depends_on_tasks).map(|_| HostOp::WaitForTasks);
        let ops = [tasks, device.map(HostOp::UseDevice), queue.clone().map(HostOp::UseQueue), wait.map(HostOp::Wait)];
        ops.into_iter().flatten().for_each(|op| self.push(op));
    }

    /// Every OpenACC directive but a compute construct.
    fn directive(&mut self) {
        let clauses = self.parents_first();
        match &self.construct.kind {
            ConstructKind::Data { .. } => {
                self.data(DataVerb::Map, clauses.clone(), None);
                self.copy_deeply(DataVerb::Map, &[]);
                self.attach(PointerVerb::Attach, &clauses);
            }
            ConstructKind::EnterData => {
                self.data(DataVerb::Enter, clauses.clone(), None);
                self.copy_deeply(DataVerb::Enter, &[]);
                self.attach(PointerVerb::AttachDynamic, &clauses);
            }
            ConstructKind::ExitData { finalize } => {
                self.detach(finalize.then_some(Modifier::Finalize));
                self.copy_deeply(DataVerb::Exit, &[]);
                self.data(DataVerb::Exit, clauses.into_iter().rev(), finalize.then_some(Modifier::Finalize));
            }
            ConstructKind::Update { if_present } => {
                self.data(DataVerb::Update, &self.construct.data, if_present.then_some(Modifier::IfPresent));
                self.copy_deeply(DataVerb::Update, &[]);
            }
            ConstructKind::Init(choice) => self.for_device_types(DeviceVerb::Init, choice),
            ConstructKind::Shutdown(choice) => self.for_device_types(DeviceVerb::Shutdown, choice),
            ConstructKind::Set { device, default_queue } => {
                if !device.types.is_empty() || device.number.is_some() {
                    self.for_device_types(DeviceVerb::SetDevice, device);
                }
                if let Some(queue) = default_queue {
                    self.push(HostOp::SetDefaultQueue(queue.clone()));
                }
            }
            ConstructKind::Wait | ConstructKind::Compare(_) | ConstructKind::Compute(_) | ConstructKind::Declare(_) => {
            }
        }
    }

    /// A static variable starts on the device as it does on the host: with its initial value, or as zero.
    fn declare(&mut self, InitialValues { saved_by, undefined }: &InitialValues) {
        let mut restored = Vec::new();
        for DataClause { action, operand } in self.parents_first() {
            let is_created = matches!(action, DataAction::Create { .. });
            let has_value = !undefined.contains(&operand.variable) && !self.unit[operand.variable].ty.is_pointer();
            let action = match action {
                DataAction::Create { zero: false } if has_value && saved_by.is_none() => DataAction::CopyIn,
                DataAction::Create { .. } => DataAction::Create { zero: true },
                DataAction::CopyIn if self.construct.openmp.is_some() && undefined.contains(&operand.variable) => {
                    DataAction::Create { zero: true }
                }
                stated => *stated,
            };
            self.data(DataVerb::Enter, &[DataClause { action, operand: operand.clone() }], Some(Modifier::Forever));
            restored.extend((has_value && (is_created || self.construct.openmp.is_some())).then_some(operand));
        }

        if saved_by.is_some() {
            self.launcher.saved_inputs = Some(restored.iter().map(|operand| operand.data).collect());
            restored.into_iter().for_each(|operand| self.push(HostOp::RestoreInitialValue(operand.clone())));
        }
    }

    fn for_device_types(&mut self, verb: DeviceVerb, DeviceChoice { types, number }: &DeviceChoice) {
        for device_type in if types.is_empty() { &["acc_device_none"] } else { &types[..] } {
            self.push(HostOp::Device(verb, device_type, number.clone()));
        }
    }

    /// Every OpenMP directive but a compute construct.
    fn openmp_directive(&mut self, target: &Target) {
        // The `present` modifier looks at the device before the directive maps anything.
        self.data(DataVerb::Map, &target.present, None);
        let clauses = self.parents_first();
        match self.construct.kind {
            ConstructKind::ExitData { .. } => {
                self.detach(None);
                self.data(DataVerb::Release, clauses, None);
                self.copy_deeply(DataVerb::Release, &[]);
                self.push(HostOp::DropReleased);
            }
            ConstructKind::Update { .. } => {
                self.data(DataVerb::Update, &self.construct.data, Some(Modifier::IfPresent));
                self.copy_deeply(DataVerb::Update, &[]);
            }
            _ => {
                self.data(DataVerb::Map, clauses.clone(), None);
                self.copy_deeply(DataVerb::Map, &[]);
                self.attach(PointerVerb::Attach, &clauses);
                if let ConstructKind::EnterData = self.construct.kind {
                    self.push(HostOp::KeepMapped);
                }
            }
        }
    }

    fn region(&mut self, cx: &Context, region: &Compute) {
        let (condition, on_host) = (self.construct.condition.clone(), region.on_host.clone());
        self.push(HostOp::FallBack { condition, on_host, preserved: region.preserved.clone() });
        if region.defers_wait != Deferral::default() {
            self.push(HostOp::DeferWait(region.defers_wait));
        }
        if region.allows_batching {
            self.push(HostOp::AllowBatching);
        }
        self.map_data(region);

        region.captures.iter().for_each(|capture| self.push(HostOp::Locate(capture.clone())));
        if !region.hoisted_members.is_empty() {
            self.push(HostOp::ReadMembers(region.hoisted_members.clone()));
        }
        if cx.options.compares_with_host {
            let unit = self.unit;
            let is_result = |it: VarId| {
                !region.temporaries.contains(&it) && (unit[it].ty.is_pointer() || region.is_live_out(unit, it))
            };
            watch(&mut self.launcher, unit, &region.captures, is_result);
            self.push(HostOp::StartComparison);
        }
        let is_located = |pair: &&ComparedPointer| region.is_located(pair.pointer) && region.is_located(pair.other);
        for pair in region.compared_pointers.iter().filter(is_located) {
            self.push(HostOp::Align(*pair));
        }
        region.presumed_apart.iter().for_each(|&(pointer, scalar)| self.push(HostOp::CheckApart(pointer, scalar)));

        let allocated = allocated_views(&region.body);
        walk(&region.body, &mut |stmt| {
            let Some(local) = stmt.introduced() else { return };
            if allocated.contains(&local)
                || region.resident.contains(&local)
                || matches!(self.unit[local].ty, Type::Array(..))
            {
                self.push(HostOp::Reserve(local));
            }
        });
        self.launcher.body.extend_from_slice(&region.body);
        for capture in region.captures.iter().filter(|it| it.is_written && it.mode == CaptureMode::LatestValue) {
            self.push(HostOp::WriteBack(capture.variable));
        }
        if cx.options.compares_with_host {
            let copies = region.captures.iter().filter(|it| it.is_written && it.mode == CaptureMode::HostValue);
            let privates = region.preserved.iter().map(|&object| HostData::Input(object));
            self.push(HostOp::FinishComparison(
                privates.chain(copies.map(|it| HostData::Variable(it.variable))).collect(),
            ));
        }

        self.launcher.frame.measured = measured_views(cx, &cx.effects(&region.body));
        for kernel in region.kernels.iter().flat_map(Kernel::with_variants) {
            self.launcher.frame.measured.extend(&kernel.frame.measured);
            for count in kernel.launch_exprs() {
                self.launcher.frame.measured.extend(cx.analysis().expr_effects(count).measured);
            }
            self.launcher.callees.extend(&kernel.frame.services.external);
        }
    }

    /// Wholes are mapped first, then what has no clause, and then members, which may need either for a parent.
    fn map_data(&mut self, region: &Compute) {
        let (unit, clauses) = (self.unit, self.parents_first());
        self.data(DataVerb::Map, self.construct.openmp.iter().flat_map(|target| &target.present), None);
        let (members, wholes): (Vec<&DataClause>, _) = clauses
            .iter()
            .partition(|it| it.operand.part == Part::Member && !stands_for_target(unit, region, &it.operand));
        for clause in wholes {
            let is_result =
                |it: &Capture| it.variable == clause.operand.variable && it.lookup().is_some_and(|it| it.is_result);
            self.data(DataVerb::Map, [clause], region.captures.iter().any(is_result).then_some(Modifier::Result));
        }

        // Under OpenMP, mapping an object should have brought its components.
        for capture in
            region.captures.iter().filter(|it| region.is_openmp && it.lookup().is_some_and(|it| it.implicit.is_some()))
        {
            if let Some(&object) = unit.extension_components.get(&capture.variable) {
                self.push(HostOp::RequireComponent { component: capture.variable, object });
            }
        }
        region.captures.iter().for_each(|capture| self.push(HostOp::Capture(capture.clone())));
        self.map_implicitly(&region.captures);

        self.data(DataVerb::Map, members, None);
        self.data(DataVerb::Map, &region.links, Some(Modifier::Implicit));
        self.copy_deeply(DataVerb::Map, &region.captures);
        self.attach(PointerVerb::Attach, &clauses);
        for member in &region.members {
            self.pointer(PointerVerb::Attach, member, Modifiers::from([Modifier::IfPresent, Modifier::Implicit]));
        }
    }

    fn map_implicitly(&mut self, captures: &[Capture]) {
        // The less is known of a variable's extent, the later it is mapped, since it may point into another's data.
        let mut captures: Vec<&Capture> = captures.iter().collect();
        captures.sort_by_key(|capture| {
            let cover = capture.cover().filter(|_| !self.unit[capture.variable].has_reliable_size());
            cover.map(|Cover { footprint, .. }| (!footprint.is_certain(), footprint.is_unbounded))
        });

        for capture in captures {
            match capture.lookup() {
                Some(Lookup { cover: Some(cover), .. }) => {
                    self.push(HostOp::MapFootprint(capture.variable, cover.clone()))
                }
                Some(&Lookup { implicit: Some(action), is_result, .. }) => {
                    let mut item = self.implicit_item(capture.variable, action);
                    item.modifiers.extend(is_result.then_some(Modifier::Result));
                    self.push(HostOp::Data(DataVerb::Map, item));
                }
                _ => {}
            }
        }
    }
}

/// Watches the captures whose values come from the device, where they may differ from the host's.
fn watch(launcher: &mut Launcher, unit: &Unit, captures: &[Capture], is_result: impl Fn(VarId) -> bool) {
    let is_watched = |it: &&Capture| match it.mode {
        CaptureMode::LatestValue => !unit[it.variable].ty.is_pointer(),
        _ => it.lookup().is_some(),
    };
    // The host's routine keeps its saved variables elsewhere.
    let is_result = |variable| is_result(variable) && !unit.saved_locals.contains_key(&variable);
    let watched = |it: &Capture| Watched { variable: it.variable, is_result: is_result(it.variable) };
    let watched: Vec<Watched> = captures.iter().filter(is_watched).map(watched).collect();
    if !watched.is_empty() {
        launcher.push(HostOp::Watch(watched));
    }
}

/// Whether a clause such as `copy(p->v[0:n])` must be mapped before `*p` is, because the footprint of `p` is uncertain.
fn stands_for_target(unit: &Unit, region: &Compute, member: &Operand) -> bool {
    let is_uncertain = |cover: &Cover| !cover.modifiers.contains(&Modifier::Sections) && !cover.footprint.is_certain();
    member.pointer.is_none()
        && unit[member.variable].ty.is_pointer()
        && region.captures.iter().any(|it| it.variable == member.variable && it.cover().is_some_and(is_uncertain))
}

/// The launcher that brings an exported routine's globals, and those of its callees in other files, up to date.
fn publish_globals(cx: &Context, id: RoutineId) -> Option<Launcher> {
    let (routine, globals) = (&cx.unit[id], cx.unit[id].published_globals());
    let Frame { services, measured, .. } = &routine.frame;
    if !routine.is_exported() || globals.is_empty() && services.external.is_empty() {
        return None;
    }

    let mut captures = Vec::new();
    for parts in globals.chunk_by(|a, b| a.variable == b.variable) {
        let Parameter { variable, passing, .. } = parts[0];
        let is_written = cx.summaries.effects(id).writes(variable);
        let mode = match passing {
            Passing::Value => CaptureMode::LatestValue,
            Passing::Layout | Passing::Exists => CaptureMode::Shape,
            _ => CaptureMode::Device(Lookup {
                modifiers: Modifier::set([(Modifier::Writes, is_written)]),
                ..Lookup::default()
            }),
        };
        let is_tested = parts.iter().any(|part| part.passing == Passing::Exists);
        captures.push(Capture { variable, mode, is_written, is_resident: passing == Passing::Address, is_tested });
    }

    let mut launcher = Launcher {
        span: routine.span,
        procedure: routine.name.clone(),
        directive: "routine",
        callees: services.external.clone(),
        frame: Frame { measured: measured.clone(), ..Frame::default() },
        ..Launcher::default()
    };
    launcher.push(HostOp::FallBack { condition: None, on_host: None, preserved: Vec::new() });
    captures.iter().for_each(|capture| launcher.push(HostOp::Capture(capture.clone())));
    captures.iter().for_each(|capture| launcher.push(HostOp::Locate(capture.clone())));
    if cx.options.compares_with_host {
        watch(&mut launcher, cx.unit, &captures, |_| true);
    }
    if !globals.is_empty() {
        launcher.push(HostOp::PublishGlobals(id));
    }
    launcher.push(HostOp::End);
    Some(launcher)
}
