//! Launchers. Each operation becomes a call of `accx_launcher.h` or `accx_openmp.h`.

use std::collections::{BTreeMap, BTreeSet};

use super::File;
use super::code::{Code, file_literal};
use super::function::Function;
use super::kernel::NamedKernel;
use super::routine::linked_name;
use crate::ir::*;
use crate::source::{Span, quoted};

/// The launcher's own variables.
pub const OWN_NAMES: [&str; 11] =
    ["region", "in", "globals", "site", "kernel_site", "shape", "start", "kernel", "queues", "latest", "is_running"];

/// What printing a launcher keeps track of, beyond what any function does.
#[derive(Default)]
pub struct HostState<'a> {
    pub procedure: &'a str,
    /// Each kernel of the region, followed by its variants.
    pub kernels: &'a [Vec<NamedKernel<'a>>],
    /// What the host passes, numbered in the order of first use.
    pub inputs: Vec<HostId>,
    getters: Vec<String>,
    /// For each captured variable, the names of its `accx::cover`, its `accx::located` and its value on entry.
    pub placements: BTreeMap<VarId, String>,
    pub located: BTreeMap<VarId, String>,
    pub entry_values: BTreeMap<VarId, String>,
    /// The name of its `accx::members`.
    pub members: Option<String>,
}

impl File<'_> {
    /// The body is printed before the head, which states how many inputs it uses.
    pub fn launcher_body<'a>(&'a self, launcher: &'a Launcher, kernels: &'a [Vec<NamedKernel<'a>>]) -> Function<'a> {
        let mut function = Function::new(self, &launcher.frame);
        (function.is_launcher, function.code) = (true, Code::indented(1));
        function.host = HostState { procedure: &launcher.procedure, kernels, ..HostState::default() };
        function
            .names
            .reserve(OWN_NAMES.into_iter().chain(kernels.iter().flatten().map(|kernel| kernel.name.as_str())));
        // The runtime saves the first inputs.
        launcher.saved_inputs.iter().flatten().for_each(|&input| _ = function.input(input));
        function.block(&launcher.body);
        function
    }
}

impl Function<'_> {
    /// The whole launcher, around the body that has been printed. `may_recurse` says that its callees may call it.
    pub fn define_launcher(&self, launcher: &Launcher, symbol: &str, may_recurse: bool) -> String {
        let (HostState { inputs, getters, .. }, mut code) = (&self.host, Code::default());
        getters.iter().for_each(|getter| code.line(format!("extern \"C\" void {getter}();")));
        code.open(format!("extern \"C\" void {symbol}()"));
        code.line(format!("static const accx_site site = {};", self.site(launcher.span, launcher.directive)));
        if launcher.ops().any(|op| matches!(op, HostOp::StartComparison | HostOp::CompareCopies(_))) {
            code.line("accx_compare_prepare(&site);");
        }

        // These carry out directives of their own, so they come before this one begins.
        let callees = launcher.callees.iter().filter_map(|&callee| self.unit()[callee].symbol.as_deref());
        let publishers: BTreeSet<String> = callees.map(|symbol| linked_name("globals", symbol)).collect();
        let calls: Vec<String> =
            publishers.iter().map(|publisher| format!("if ({publisher}) {publisher}();")).collect();
        if may_recurse && !calls.is_empty() {
            let lines = ["static __thread bool is_running;", "if (is_running) return;", "is_running = true;"];
            lines.into_iter().chain([&calls.join(" "), "is_running = false;"]).for_each(|line| code.line(line));
        } else {
            calls.iter().for_each(|call| code.line(call));
        }
        if let Some(saved) = &launcher.saved_inputs {
            let saved = saved.iter().collect::<BTreeSet<_>>().len();
            code.line(format!("if (accx_saves_initial_values({}, {saved})) return;", inputs.len()));
        }

        getters.iter().for_each(|getter| code.line(format!("{getter}();")));
        code.line("const accx_input *in;");
        code.line(format!("accx_region *region = accx_begin(&site, {}, &in);", inputs.len() + getters.len()));
        if !getters.is_empty() {
            code.line(format!("const accx_input *globals = in + {};", inputs.len()));
        }
        code.text + &self.code.text + "}\n"
    }

    pub fn host_op(&mut self, op: &HostOp) {
        let call = |function: &str, arguments: &[&str]| {
            format!("{function}({});", [&["region"], arguments].concat().join(", "))
        };
        let line = match op {
            HostOp::WaitForTasks => call("accx_wait_for_tasks", &[]),
            HostOp::UseDevice(number) => call("accx_use_device_number", &[&self.host_value(number)]),
            HostOp::UseQueue(Queue::Numbered(number)) => call("accx_queue", &[&self.host_value(number)]),
            HostOp::UseQueue(Queue::Default) => call("accx_queue", &["acc_async_noval"]),
            HostOp::Wait(wait) => return self.wait(wait),
            HostOp::Device(verb, device_type, number) => {
                let number =
                    number.as_ref().map_or("0, 0".to_owned(), |number| format!("1, {}", self.host_value(number)));
                call(["accx_init", "accx_shutdown", "accx_set_device"][*verb as usize], &[device_type, &number])
            }
            HostOp::SetDefaultQueue(number) => call("accx_set_default_queue", &[&self.host_value(number)]),
            HostOp::FallBack { condition, on_host, preserved } => return self.fall_back(condition, on_host, preserved),
            &HostOp::DeferWait(Deferral { in_sequence, indefinitely }) => {
                let until = [in_sequence.then_some("ACCX_IN_SEQUENCE"), indefinitely.then_some("ACCX_INDEFINITELY")];
                call("accx_defer_wait", &[&either(until.into_iter().flatten().map(String::from).collect())])
            }
            HostOp::AllowBatching => call("accx_allow_batching", &[]),

            HostOp::Data(verb, DataItem { label, data, action, modifiers }) => {
                let (label, data) = (quoted(label.as_bytes()), self.host_data(*data));
                call(data_function(*verb), &[&label, &data, &flags(Some(*action), modifiers)])
            }
            HostOp::MapFootprint(variable, cover) => return self.map_footprint(*variable, cover),
            HostOp::DeepCopy(verb, objects) => return self.deep_copy(*verb, objects),
            HostOp::Pointer { verb, label, slot: PointerSlot { owner, offset, bytes }, target, modifiers } => {
                let (label, flags) = (quoted(label.as_bytes()), flags(None, modifiers));
                let slot = format!("accx::slot({}, {offset}, {bytes})", self.input(*owner));
                let mut target = || self.host_data(HostData::Input(*target));
                match verb {
                    PointerVerb::Attach => call("accx_attach", &[&label, &slot, &target(), &flags]),
                    PointerVerb::AttachDynamic => call("accx_attach_dynamic", &[&label, &slot, &target()]),
                    PointerVerb::Detach => call("accx_detach", &[&label, &slot, &flags]),
                }
            }
            &HostOp::RequireComponent { component, object } => {
                let [own, object] = [component, object].map(|variable| self.host_data(HostData::Variable(variable)));
                call("accx_require_component", &[&self.label_of(component), &own, &object])
            }
            HostOp::RestoreInitialValue(Operand { text, data, .. }) => {
                call("accx_restore_initial_value", &[&quoted(text.as_bytes()), &self.host_data(HostData::Input(*data))])
            }

            HostOp::Capture(capture) => return self.capture(capture),
            HostOp::Locate(capture) => return self.locate(capture),
            HostOp::ReadMembers(members) => return self.read_members(members),
            &HostOp::Align(ComparedPointer { pointer, other, is_dereferenced: true }) => {
                let [pointer, other] =
                    [pointer, other].map(|it| format!("{}, {}", self.label_of(it), self.located(it)));
                call("accx::check_beside", &[&pointer, &other])
            }
            HostOp::Align(pair) => {
                format!("accx::place_beside({}, {});", self.located(pair.pointer), self.located(pair.other))
            }
            &HostOp::CheckApart(pointer, scalar) => {
                let [pointer, scalar] =
                    [pointer, scalar].map(|it| format!("{}, {}", self.label_of(it), self.variable_input(it)));
                call("accx::check_apart", &[&pointer, &scalar])
            }
            &HostOp::Reserve(local) => return self.reserve(local),
            HostOp::WriteBack(scalar) => {
                let input = self.variable_input(*scalar);
                call("accx::write_back", &[&input, &self.binding(*scalar).name, &self.host.entry_values[scalar]])
            }
            &HostOp::PublishGlobals(routine) => return self.publish_globals(routine),

            HostOp::Watch(watched) => return self.watch(watched),
            HostOp::StartComparison => call("accx_compare_start", &[]),
            HostOp::FinishComparison(preserved) => return self.finish_comparison(preserved),
            HostOp::CompareCopies(items) => return self.compare_copies(items),

            HostOp::DropReleased => call("accx_drop_released", &[]),
            HostOp::KeepMapped => call("accx_keep_mapped", &[]),
            HostOp::Hold => call("accx_hold", &[]),
            HostOp::End => call("accx_end", &[]),
        };
        self.code.line(line);
    }

    fn wait(&mut self, Wait { device, queues }: &Wait) {
        let device = device.as_ref().map_or("-1".to_owned(), |device| self.host_value(device));
        let numbers: Vec<String> = queues.iter().map(|queue| self.host_value(queue)).collect();
        if !numbers.is_empty() {
            self.code.line(format!("const accx_int queues[] = {{{}}};", numbers.join(", ")));
        }
        let list = if numbers.is_empty() { "nullptr" } else { "queues" };
        self.code.line(format!("accx_wait(region, {device}, {}, {list});", numbers.len()));
    }

    fn fall_back(&mut self, condition: &Option<HostValue>, on_host: &Option<SelfClause>, preserved: &[HostId]) {
        let mut reasons = Vec::from_iter(condition.iter().map(|condition| format!("!{}", self.host_value(condition))));
        reasons.extend(on_host.iter().map(|clause| match clause {
            SelfClause::Always => "true".to_owned(),
            SelfClause::When(condition) => format!("{} != 0", self.host_value(condition)),
        }));
        let reasons = if reasons.is_empty() { "false".to_owned() } else { reasons.join(" || ") };
        let test = format!("if (accx_falls_back(region, {reasons}))");
        if preserved.is_empty() {
            return self.code.line(test + " return accx_end(region);");
        }

        self.code.open(test);
        for &object in preserved {
            let input = self.input(object);
            self.code.line(format!("accx_preserve(region, &{input});"));
        }
        self.code.line("return accx_end(region);");
        self.code.close();
    }

    pub fn input(&mut self, input: HostId) -> String {
        format!("in[{}]", position_in(&mut self.host.inputs, input))
    }

    pub fn variable_input(&mut self, variable: VarId) -> String {
        match &self.unit()[variable].host().expect("only a host variable has an input").source {
            HostSource::Site(input) => self.input(*input),
            HostSource::Getter(symbol) => format!("globals[{}]", position_in(&mut self.host.getters, symbol.clone())),
            HostSource::Member { .. } => unreachable!("the host does not pass a hoisted member"),
            HostSource::Element { array, subscripts } => self.element_input(*array, subscripts),
            &HostSource::Overlap(a, b) => {
                format!("accx::overlap_of({}, {})", self.open_ended_input(a), self.open_ended_input(b))
            }
        }
    }

    /// A `const accx_input *`.
    pub fn host_data(&mut self, data: HostData) -> String {
        match data {
            HostData::Input(input) => format!("&{}", self.input(input)),
            HostData::Variable(variable) => format!("&{}", self.variable_input(variable)),
            HostData::Section { section, array } => {
                format!("accx::section_of({}, {}).input()", self.input(section), self.input(array))
            }
        }
    }

    fn host_value(&mut self, value: &HostValue) -> String {
        self.size(value.into())
    }

    pub fn size(&mut self, size: Size) -> String {
        match size {
            Size::Constant(value) => value.to_string(),
            Size::Input(input) => self.input(input) + ".value",
        }
    }

    /// An `accx_site`.
    pub fn site(&self, span: Span, what: &str) -> String {
        let (file, line) = (file_literal(self.file.sources, span), self.file.sources.line(span));
        format!("{{{file}, {line}, {}, {}}}", quoted(self.host.procedure.as_bytes()), quoted(what.as_bytes()))
    }
}

fn position_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

fn data_function(verb: DataVerb) -> &'static str {
    match verb {
        DataVerb::Map => "accx_map",
        DataVerb::Enter => "accx_enter",
        DataVerb::Exit => "accx_exit",
        DataVerb::Release => "accx_release",
        DataVerb::Update => "accx_update",
        DataVerb::CopyAlways => "accx_copy_always",
    }
}

pub fn flags(action: Option<DataAction>, modifiers: &Modifiers) -> String {
    let of_action: &[&str] = match action {
        Some(DataAction::Copy) => &["IN", "OUT"],
        Some(DataAction::CopyIn | DataAction::UpdateDevice) => &["IN"],
        Some(DataAction::CopyOut { zero: false } | DataAction::UpdateSelf) => &["OUT"],
        Some(DataAction::CopyOut { zero: true }) => &["OUT", "ZERO"],
        Some(DataAction::Create { zero: true }) => &["ZERO"],
        Some(DataAction::Discard) => &["FINALIZE"],
        Some(DataAction::Present) => &["PRESENT"],
        Some(DataAction::NoCreate) => &["IF_PRESENT"],
        _ => &[],
    };
    let names = of_action.iter().copied().chain(modifiers.iter().map(|modifier| modifier.flag()));
    either(names.map(|name| format!("ACCX_{name}")).collect())
}

/// The bitwise or of some flags.
pub fn either(flags: Vec<String>) -> String {
    if flags.is_empty() { "0".to_owned() } else { flags.join(" | ") }
}
