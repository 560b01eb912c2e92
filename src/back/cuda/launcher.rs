//! Launchers: the host function that carries out one directive, by calls to `accx_launcher.h`.

use std::collections::{BTreeMap, BTreeSet};

use super::File;
use super::code::{Code, file_literal};
use super::function::Function;
use super::routine::globals_symbol;
use crate::analysis::effects::Variables;
use crate::ir::*;
use crate::source::{Span, quoted};

/// The launcher's own variables.
pub const OWN_NAMES: [&str; 11] =
    ["region", "in", "globals", "site", "kernel_site", "shape", "start", "kernel", "queues", "latest", "is_running"];

pub struct Launcher<'a> {
    /// Holds the body, which is printed before the head since it decides the inputs.
    pub function: Function<'a>,
    pub inputs: Vec<HostId>,
    /// The name of each result of `accx::cover`.
    pub placements: BTreeMap<VarId, String>,
    getters: Vec<String>,
    /// The directive's mappings outlast it, so that later regions must be able to tell which array each belongs to.
    records_origins: bool,
    /// Lines that run before the directive begins, since they carry out directives of their own.
    pub prologue: Vec<String>,
}

impl<'a> Launcher<'a> {
    pub fn new(file: &'a File<'a>, measured: Variables) -> Launcher<'a> {
        let mut function = Function::new(file, measured);
        (function.is_launcher, function.code) = (true, Code::indented(1));
        OWN_NAMES.iter().for_each(|name| drop(function.names.fresh(name)));
        Launcher {
            function,
            inputs: Vec::new(),
            placements: BTreeMap::new(),
            getters: Vec::new(),
            records_origins: false,
            prologue: Vec::new(),
        }
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        self.function.code.line(text);
    }

    pub fn input(&mut self, input: HostId) -> String {
        format!("in[{}]", position_in(&mut self.inputs, input))
    }

    pub fn variable_input(&mut self, variable: VarId) -> String {
        match self.function.unit()[variable].host().map(|host| &host.source) {
            Some(HostSource::Site(input)) => self.input(*input),
            Some(HostSource::Getter(symbol)) => format!("globals[{}]", position_in(&mut self.getters, symbol.clone())),
            None => String::new(),
        }
    }

    pub fn value(&mut self, value: &HostValue) -> String {
        value.constant.map_or_else(|| self.input(value.input) + ".value", |constant| constant.to_string())
    }

    pub fn finish(&self, symbol: &str, span: Span, procedure: &str, what: &str) -> String {
        let mut code = Code::default();
        self.getters.iter().for_each(|getter| code.line(format!("extern \"C\" void {getter}();")));
        code.open(format!("extern \"C\" void {symbol}()"));
        code.line(format!("static const accx_site site = {};", site(self.function.file, span, procedure, what)));
        self.prologue.iter().for_each(|line| code.line(line));
        self.getters.iter().for_each(|getter| code.line(format!("{getter}();")));
        code.line("const accx_input *in;");
        code.line(format!("accx_region *region = accx_begin(&site, {}, &in);", self.inputs.len() + self.getters.len()));
        if !self.getters.is_empty() {
            code.line(format!("const accx_input *globals = in + {};", self.inputs.len()));
        }
        code.text + &self.function.code.text + "}\n"
    }

    /// Has the files that define external routines locate their globals.
    pub fn prepare_callees(&mut self, called: impl Iterator<Item = RoutineId>) {
        let external = called.map(|routine| &self.function.unit()[routine]).filter(|routine| routine.body.is_none());
        for symbol in
            external.filter_map(|routine| routine.symbol.as_deref()).map(globals_symbol).collect::<BTreeSet<_>>()
        {
            self.prologue.push(format!("if ({symbol}) {symbol}();"));
        }
    }

    pub fn choose_queue(&mut self, construct: &Construct) {
        if let Some(queue) = &construct.queue {
            let number =
                if let Queue::Numbered(number) = queue { self.value(number) } else { "acc_async_noval".to_owned() };
            self.line(format!("accx_queue(region, {number});"));
        }
        if let Some(Wait { device, queues }) = construct.wait.as_ref() {
            let device = device.as_ref().map_or("-1".to_owned(), |device| self.value(device));
            let numbers: Vec<String> = queues.iter().map(|queue| self.value(queue)).collect();
            if !numbers.is_empty() {
                self.line(format!("const accx_int queues[] = {{{}}};", numbers.join(", ")));
            }
            self.line(format!(
                "accx_wait(region, {device}, {}, {});",
                numbers.len(),
                if numbers.is_empty() { "nullptr" } else { "queues" }
            ));
        }
    }

    /// Every directive but a compute construct.
    pub fn directive(&mut self, construct: &Construct) {
        self.records_origins = matches!(construct.kind, ConstructKind::Data { .. } | ConstructKind::EnterData);
        if let Some(target) = &construct.openmp {
            return self.openmp_directive(construct, target);
        }
        self.choose_queue(construct);
        let clauses = parents_first(self.function.unit(), &construct.data);
        match &construct.kind {
            ConstructKind::Data { .. } => {
                self.act("accx_map", &clauses, "");
                self.attach("accx_attach", &clauses);
                return self.line("accx_hold(region);");
            }
            ConstructKind::Declare => self.act("accx_enter", &clauses, "ACCX_FOREVER"),
            ConstructKind::EnterData => {
                self.act("accx_enter", &clauses, "");
                self.attach("accx_attach_dynamic", &clauses);
            }
            ConstructKind::ExitData { finalize } => {
                let (clauses, extra): (Vec<_>, _) =
                    (clauses.into_iter().rev().collect(), if *finalize { "ACCX_FINALIZE" } else { "" });
                self.detach(&clauses, extra);
                self.act("accx_exit", &clauses, extra);
            }
            ConstructKind::Update { if_present } => {
                self.act(
                    "accx_update",
                    &construct.data.iter().collect::<Vec<_>>(),
                    if *if_present { "ACCX_IF_PRESENT" } else { "" },
                );
            }
            ConstructKind::Init(choice) => self.choose_device("accx_init", choice),
            ConstructKind::Shutdown(choice) => self.choose_device("accx_shutdown", choice),
            ConstructKind::Set { device, default_queue } => {
                if !device.types.is_empty() || device.number.is_some() {
                    self.choose_device("accx_set_device", device);
                }
                if let Some(queue) = default_queue {
                    let number = self.value(queue);
                    self.line(format!("accx_set_default_queue(region, {number});"));
                }
            }
            ConstructKind::Wait if construct.wait.is_none() => self.line("accx_wait(region, -1, 0, nullptr);"),
            ConstructKind::Wait | ConstructKind::Compute(_) => {}
        }
        self.line("accx_end(region);");
    }

    fn choose_device(&mut self, function: &str, choice: &DeviceChoice) {
        let number = choice.number.as_ref().map_or("0, 0".to_owned(), |number| format!("1, {}", self.value(number)));
        for ty in if choice.types.is_empty() { &["acc_device_none"] } else { &choice.types[..] } {
            self.line(format!("{function}(region, {ty}, {number});"));
        }
    }

    pub fn act(&mut self, function: &str, clauses: &[&DataClause], extra: &str) {
        for DataClause { action, operand } in clauses {
            if let Some(action) = action_flags(*action) {
                let (name, data) = (quoted(operand.text.as_bytes()), self.input(operand.data));
                let is_unbounded = self.function.unit()[operand.variable].host().is_some_and(|host| host.is_unbounded);
                let creates = matches!(function, "accx_map" | "accx_enter") && action != "ACCX_PRESENT";
                let part = match operand.part {
                    Part::Whole if creates && is_unbounded => "ACCX_DECLARED_SIZE",
                    Part::Member if creates => "ACCX_MEMBER",
                    _ => "",
                };
                let data = match operand.array.filter(|_| creates && self.records_origins) {
                    Some(array) => format!("accx::section_of({data}, {}).input()", self.input(array)),
                    None => format!("&{data}"),
                };
                self.line(format!("{function}(region, {name}, {data}, {});", flags(&[action, extra, part])));
            }
        }
    }

    pub fn attach(&mut self, function: &str, clauses: &[&DataClause]) {
        for DataClause { action, operand } in clauses.iter().filter(|clause| clause.action != DataAction::DevicePointer)
        {
            let action = match action {
                _ if function == "accx_attach_dynamic" => "",
                DataAction::NoCreate => ", ACCX_IF_PRESENT",
                _ => ", 0",
            };
            self.attach_operand(function, operand, action);
        }
    }

    pub fn detach(&mut self, clauses: &[&DataClause], extra: &str) {
        for DataClause { operand, .. } in clauses {
            if let Some(slot) = self.slot(operand) {
                self.line(format!(
                    "accx_detach(region, {}, {slot}, {});",
                    quoted(operand.text.as_bytes()),
                    flags(&[extra])
                ));
            }
        }
    }

    pub fn attach_operand(&mut self, function: &str, operand: &Operand, last_argument: &str) {
        if let Some(slot) = self.slot(operand) {
            let (name, target) = (quoted(operand.text.as_bytes()), self.input(operand.data));
            self.line(format!("{function}(region, {name}, {slot}, &{target}{last_argument});"));
        }
    }

    fn slot(&mut self, operand: &Operand) -> Option<String> {
        operand
            .pointer
            .map(|PointerSlot { owner, offset, bytes }| format!("accx::slot({}, {offset}, {bytes})", self.input(owner)))
    }
}

fn position_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

pub fn site(file: &File, span: Span, procedure: &str, what: &str) -> String {
    let (name, line) = (file_literal(file.sources, span), file.sources.line(span));
    format!("{{{name}, {line}, {}, {}}}", quoted(procedure.as_bytes()), quoted(what.as_bytes()))
}

/// A whole is mapped before its parts, whatever the order of the clauses.
pub fn parents_first<'a>(unit: &Unit, clauses: &'a [DataClause]) -> Vec<&'a DataClause> {
    let mut sorted: Vec<&DataClause> = clauses.iter().collect();
    sorted.sort_by_key(|DataClause { operand, .. }| {
        let depth = std::iter::successors(Some(operand.variable), |&part| unit[part].host()?.parent).count();
        (depth, operand.part as u8)
    });
    sorted
}

/// `None` for a clause that moves and maps nothing.
pub fn action_flags(action: DataAction) -> Option<&'static str> {
    Some(match action {
        DataAction::Copy => "ACCX_IN | ACCX_OUT",
        DataAction::CopyIn | DataAction::UpdateDevice => "ACCX_IN",
        DataAction::CopyOut { zero: false } | DataAction::UpdateSelf => "ACCX_OUT",
        DataAction::CopyOut { zero: true } => "ACCX_OUT | ACCX_ZERO",
        DataAction::Create { zero: false } | DataAction::Delete => "",
        DataAction::Create { zero: true } => "ACCX_ZERO",
        DataAction::Discard => "ACCX_FINALIZE",
        DataAction::Present => "ACCX_PRESENT",
        DataAction::NoCreate => "ACCX_IF_PRESENT",
        DataAction::DevicePointer | DataAction::Attach | DataAction::Detach => return None,
    })
}

pub fn flags(names: &[&str]) -> String {
    let given: Vec<&str> = names.iter().copied().filter(|name| !name.is_empty()).collect();
    if given.is_empty() { "0".to_owned() } else { given.join(" | ") }
}

pub fn directive_name(kind: &ConstructKind) -> &'static str {
    match kind {
        ConstructKind::Compute(compute) => ["parallel", "kernels", "serial"][compute.kind as usize],
        ConstructKind::Data { .. } => "data",
        ConstructKind::Declare => "declare",
        ConstructKind::EnterData => "enter data",
        ConstructKind::ExitData { .. } => "exit data",
        ConstructKind::Update { .. } => "update",
        ConstructKind::Wait => "wait",
        ConstructKind::Init(_) => "init",
        ConstructKind::Shutdown(_) => "shutdown",
        ConstructKind::Set { .. } => "set",
    }
}
