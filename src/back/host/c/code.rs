//! Generates the host C that replaces each directive.
//!
//! ```c
//! { /* #pragma acc parallel loop copy(a[0:n]) */
//!   accx_pass_section(a, sizeof a[0], 1, (accx_dim[]){{0, n, sizeof a[0], 0}});
//!   scale_12();
//!   if (accx_runs_on_host()) do {
//! for (int i = 0; i < n; i++) a[i] *= 2; } while (accx_host_done()); }
//! ```
//!
//! A data construct is a block and never a loop, so `break` and `continue` keep their meaning. It ends through
//! the `cleanup` attribute, which runs on every way out of the block.

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::back::host::LauncherCall;
use crate::back::host::threads::clauses;
use crate::front::c::HostText;
use crate::front::c::host::{ConstructText, DeviceAddress, Dimension, HostData, HostInput, LoopText, Placement};
use crate::front::c::parse::lexer::Lexer;
use crate::ir::{Construct, ConstructKind, HostId, LaunchSequence, ReductionOp, Unit};
use crate::source::{Expanded, Sources, TextRange, quoted};

#[derive(Debug, Default)]
pub struct Code {
    pub edits: Vec<Edit>,
    /// Declarations for the top of the file.
    pub declarations: String,
    /// Functions for the end of the file, where every global has been declared.
    pub functions: String,
}

/// A replacement for a range of the preprocessed text. Only that of a directive may have several lines.
#[derive(Debug)]
pub struct Edit {
    pub at: TextRange,
    pub text: String,
    pub kind: EditKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditKind {
    Tokens,
    Directive,
    /// An OpenACC directive becomes a comment. This edit is optional: the host compiler would only warn of the
    /// directive.
    Cosmetic,
    /// A pragma goes on a line of its own before a token.
    Pragma,
}

impl Code {
    pub fn new(host: &HostText, expanded: &Expanded, unit: &Unit, calls: &[LauncherCall], sources: &Sources) -> Code {
        let mut writer = Writer { host, expanded, sources, code: Code::default(), closings: Vec::new() };
        for (number, ((construct, placement), call)) in
            unit.constructs.iter().zip(&host.placements).zip(calls).enumerate()
        {
            writer.construct(number, construct, placement, call);
        }
        host.host_data.iter().for_each(|construct| writer.host_data(construct));
        for (symbol, input) in &host.getters {
            writer.function(symbol, &[pass(host.input(*input))]);
        }

        // Turn the remaining pragmas into comments, and then replace tokens.
        let Writer { mut code, mut closings, .. } = writer;
        code.edits.extend(thread_edits(host, expanded, unit));
        code.edits.extend(heap_edits(host, unit));
        let mut done: HashSet<TextRange> = code.edits.iter().map(|edit| edit.at).collect();
        let hints = unit.threaded_loops.iter().flat_map(|threaded| &host.loops[&threaded.label].hints);
        for &at in host.silenced.iter().chain(hints).filter(|&&at| done.insert(at)) {
            let text = comment(&String::from_utf8_lossy(&expanded.text[at.range()]));
            let is_openacc = Lexer::within(&expanded.text, at).nth(1).is_some_and(|family| family.is("acc"));
            code.edits.push(Edit { at, text, kind: if is_openacc { EditKind::Cosmetic } else { EditKind::Directive } });
        }
        let replacements = host.replacements.iter().filter(|(at, _)| at.range().is_empty() || done.insert(*at));
        code.edits.extend(replacements.map(|(at, text)| Edit { at: *at, text: text.clone(), kind: EditKind::Tokens }));

        // Close the constructs, inner ones first.
        closings.sort_by_key(|(region, _)| Reverse(region.directive));
        let closing = |(region, text): (ConstructText, &str)| Edit {
            at: TextRange::new(region.end, region.end),
            text: text.into(),
            kind: EditKind::Tokens,
        };
        code.edits.extend(closings.into_iter().map(closing));
        for &LaunchSequence { end, .. } in unit.launch_sequences.iter().filter(|sequence| sequence.ends_with_wait) {
            let text = " accx_wait_deferred();".into();
            code.edits.push(Edit { at: TextRange::new(end, end), text, kind: EditKind::Tokens });
        }
        code
    }
}

/// Declares a pointer to each work array that is on the heap, and gives the array's name to a pointer to its first row.
fn heap_edits(host: &HostText, unit: &Unit) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (array, declaration) in unit.work_arrays.iter().zip(&host.work_arrays) {
        let mut edit = |at: TextRange, text: String| edits.push(Edit { at, text, kind: EditKind::Tokens });
        let [after_bounds, after_all] = [declaration.bounds_end, declaration.end].map(|end| TextRange::new(end, end));
        let name = &unit[array.variable].name;
        let whole = if array.is_on_heap { format!("(*accx_whole_{name})") } else { name.clone() };
        if array.is_on_heap {
            let memory = format!("(__typeof__(&{whole}))accx_reserve_host(sizeof {whole}, __alignof__({whole}))");
            edit(declaration.name, whole.clone());
            edit(after_bounds, format!(" __attribute__((cleanup(accx_release_host))) = {memory}"));
            edit(after_all, format!(" __typeof__(&{whole}[0]) const {name} = {whole};"));
        }
        if let Some(rows) = &declaration.rows {
            let count = format!("accx_count(sizeof {whole}, sizeof {whole}[0])");
            edit(after_all, format!(" __attribute__((unused)) const accx_int {rows} = {count};"));
        }
    }
    edits
}

/// The multicore target's OpenMP directives, on the parallel loops and on the `atomic` statements.
fn thread_edits(host: &HostText, expanded: &Expanded, unit: &Unit) -> Vec<Edit> {
    let operator = |op| match op {
        ReductionOp::Add => "+",
        ReductionOp::Multiply => "*",
        ReductionOp::Max | ReductionOp::Maxval => "max",
        ReductionOp::Min | ReductionOp::Minval => "min",
        ReductionOp::BitAnd => "&",
        ReductionOp::BitOr => "|",
        ReductionOp::BitXor => "^",
        ReductionOp::And => "&&",
        ReductionOp::Or => "||",
        ReductionOp::Equivalent | ReductionOp::NotEquivalent => unreachable!("C has no such reduction"),
    };
    let value = |input| match host.input(input) {
        HostInput::Value(text) => text.clone(),
        _ => unreachable!("a clause's argument is a value"),
    };
    let loops = unit.threaded_loops.iter().map(|threaded| {
        let LoopText { keyword, start, condition, .. } = &host.loops[&threaded.label];
        let mut text = format!("#pragma omp parallel for {}", clauses(threaded, operator, &value).join(" "));
        // Unlike an `if`, a `switch` cannot capture an `else` that follows the loop.
        if threaded.is_guarded {
            text = format!("switch (__extension__({{ {start}; {condition} ? 1 : 0; }})) case 1:\n{text}");
        }
        Edit { at: *keyword, text, kind: EditKind::Pragma }
    });
    let atomics = host.atomics.iter().map(|&at| {
        let text = if host.critical_sections.contains(&at) {
            "#pragma omp critical(accx_atomic)".to_owned()
        } else {
            String::from_utf8_lossy(&expanded.text[at.range()]).replacen("acc", "omp", 1)
        };
        Edit { at, text, kind: EditKind::Directive }
    });
    loops.chain(atomics).collect()
}

struct Writer<'a> {
    host: &'a HostText,
    expanded: &'a Expanded,
    sources: &'a Sources,
    code: Code,
    /// The text to insert after the statement of each construct.
    closings: Vec<(ConstructText, &'static str)>,
}

impl Writer<'_> {
    fn construct(&mut self, number: usize, construct: &Construct, placement: &Placement, call: &LauncherCall) {
        self.code.declarations += &format!("void {}(void);\n", call.symbol);
        let mut lines = self.launch(construct, call);
        let title = comment(&construct.text);
        let closer = format!("char accx_data_{number} __attribute__((cleanup(accx_leave), unused)) = 0;");
        match placement {
            Placement::Standalone(directive) => {
                self.replace_directive(*directive, format!("{{ {title}"), lines, Some("}"))
            }
            Placement::Around(region) => {
                let is_compute = matches!(construct.kind, ConstructKind::Compute(_));
                lines.push(if is_compute { "if (accx_runs_on_host()) do {".into() } else { closer });
                self.replace_directive(region.directive, format!("{{ {title}"), lines, None);
                self.closings.push((*region, if is_compute { " } while (accx_host_done()); }" } else { " }" }));
            }
            Placement::RestOfBlock(directive) => {
                lines.push(closer);
                self.replace_directive(*directive, title, lines, None);
            }
            Placement::Startup(symbol) => {
                lines.insert(0, title);
                self.function(symbol, &lines);
            }
        }
    }

    /// The statements that pass a construct's inputs and call its launcher. A data directive's `if` clause is tested
    /// here, so that its operands are not evaluated when it is false.
    fn launch(&self, construct: &Construct, call: &LauncherCall) -> Vec<String> {
        let guard = construct.condition.as_ref().filter(|_| !matches!(construct.kind, ConstructKind::Compute(_)));
        let guard: Option<HostId> = guard.map(|condition| condition.input);
        let pass_input = |&input: &HostId| {
            if Some(input) == guard { "accx_pass_value(1);".into() } else { pass(self.host.input(input)) }
        };
        let lines = call.inputs.iter().map(pass_input).chain([format!("{}();", call.symbol)]);
        let Some(HostInput::Value(condition)) = guard.map(|input| self.host.input(input)) else {
            return lines.collect();
        };
        let otherwise =
            if matches!(construct.kind, ConstructKind::Data { .. }) { "} else { accx_data_skip(); }" } else { "}" };
        [format!("if ({condition}) {{")]
            .into_iter()
            .chain(lines.map(|line| format!("  {line}")))
            .chain([otherwise.into()])
            .collect()
    }

    fn host_data(&mut self, construct: &HostData) {
        let origin = self.expanded.origin(construct.region.directive.start);
        let file = quoted(self.sources.file(origin.file).path.as_os_str().as_encoded_bytes());
        let flag = format!("accx_on_device_{}", self.closings.len());
        let mut lines = Vec::from_iter(
            construct.condition.as_ref().map(|condition| format!("const int {flag} = ({condition}) != 0;")),
        );
        for DeviceAddress { text, data, host_address, holder, .. } in &construct.addresses {
            let (line, name, if_present) = (origin.line, quoted(text.as_bytes()), u8::from(construct.if_present));
            let mut address = format!("accx_use_device({file}, {line}, {name}, {if_present})");
            if construct.condition.is_some() {
                address = format!("{flag} ? {address} : accx_use_host()");
            }
            lines.push(pass(self.host.input(*data)));
            lines.push(format!("__typeof__({host_address}) {holder} __attribute__((unused)) = {address};"));
        }
        // Shadow the pointer variables last, because the bounds of one item may use another.
        for DeviceAddress { holder, hides, .. } in &construct.addresses {
            lines.extend(
                hides.as_ref().map(|name| format!("__typeof__({holder}) {name} __attribute__((unused)) = {holder};")),
            );
        }
        self.replace_directive(construct.region.directive, format!("{{ {}", comment(&construct.text)), lines, None);
        self.closings.push((construct.region, " }"));
    }

    fn replace_directive(&mut self, at: TextRange, first: String, lines: Vec<String>, last: Option<&str>) {
        let lines = lines.into_iter().map(|line| format!("  {line}"));
        let lines: Vec<String> = [first].into_iter().chain(lines).chain(last.map(String::from)).collect();
        let indent = self.indentation(at);
        self.code.edits.push(Edit { at, text: lines.join(&format!("\n{indent}")), kind: EditKind::Directive });
    }

    /// The indentation of a directive in the user's file.
    fn indentation(&self, directive: TextRange) -> String {
        let origin = self.expanded.origin(directive.start);
        let file = self.sources.file(origin.file);
        let line = &file.text[file.line_range(origin.line)];
        line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).map(|&byte| char::from(byte)).collect()
    }

    fn function(&mut self, symbol: &str, lines: &[String]) {
        self.code.functions +=
            &format!("\n\nvoid {symbol}(void);\nvoid {symbol}(void) {{\n  {}\n}}\n", lines.join("\n  "));
    }
}

/// The call that passes one input to the runtime.
fn pass(input: &HostInput) -> String {
    match input {
        HostInput::Value(value) => format!("accx_pass_value({value});"),
        HostInput::Object { address, bytes } => format!("accx_pass_object({address}, {bytes});"),
        HostInput::Section { origin, element_bytes, dimensions } => {
            let fields = |Dimension { lower, extent, stride, is_indirect }: &Dimension| {
                format!("{{{lower}, {extent}, {stride}, {}}}", u8::from(*is_indirect))
            };
            let listed = dimensions.iter().map(fields).collect::<Vec<_>>().join(", ");
            format!("accx_pass_section({origin}, {element_bytes}, {}, (accx_dim[]){{{listed}}});", dimensions.len())
        }
    }
}

fn comment(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    format!("/* {} */", line.replace("*/", "* /").replace("/*", "/ *").replace("??", "? ?"))
}
