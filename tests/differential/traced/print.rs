//! Spells a tree in Fortran or in C.

use super::clauses::Data;
use super::interpret::{FIRST_TEMPORARY, Trace};
use super::tree::{
    Actual, Construct, Counter, Expr, Id, Kind, Loop, Name, Op, Part, Place, Region, Role, Routine, Statement, names_in,
};
use crate::writer::{Lines, Writer, braces, indent};

pub struct Printer<'a> {
    pub writer: &'a mut Writer,
    pub names: &'a [Name],
    pub routines: Lines,
    pub prototypes: Lines,
}

pub fn enclose(opening: &str, body: Lines, closing: &str) -> Lines {
    [vec![opening.to_owned()], indent(body), vec![closing.to_owned()]].concat()
}

impl Printer<'_> {
    /// A region with its data directives. Adds to `noted` the values that it puts in the checksum.
    pub fn region(&mut self, region: &Region, trace: &Trace, data: &Data, noted: &mut Vec<i64>) -> Lines {
        self.writer.rng.restart(&[region.key, 0]);
        let mut clauses = data.clauses.join(" ");
        let is_async = region.construct != Construct::Host && self.writer.rarely(16);
        if is_async {
            clauses += " async(1)";
        }
        let mut lines = if let (Construct::ParallelLoop, Kind::Loop(outer)) = (region.construct, &region.body[0].kind) {
            let sizes = self.writer.pick(&["", "", "", " num_gangs(2)", " vector_length(32)"]);
            self.counted(outer, "parallel loop", &(clauses + sizes))
        } else {
            let body = self.block(&region.body);
            match region.construct {
                Construct::Kernels => self.writer.construct("kernels", &clauses, body),
                Construct::Serial => self.writer.construct("serial", &clauses, body),
                Construct::Host => body,
                _ => self.writer.construct("parallel", &format!("num_gangs(1) {clauses}"), body),
            }
        };
        if is_async {
            lines.extend(self.writer.directive("wait(1)"));
        }
        for clauses in &data.enclosing {
            lines = self.writer.construct("data", clauses, lines);
        }

        let (mut start, mut finish) = (Vec::new(), Vec::new());
        let used = names_in(&region.body);
        for name in used.iter().map(|&name| &self.names[name]).filter(|name| name.role == Role::Temporary) {
            start.extend(self.writer.assign(&name.text, &FIRST_TEMPORARY.to_string()));
        }
        for &(name, value) in trace.survivors.iter().filter(|(name, _)| used.contains(name)) {
            finish.extend(self.writer.statement(&format!(
                "{}note({})",
                self.writer.either("call ", ""),
                self.names[name].text
            )));
            noted.push(value);
        }
        [start, data.before.clone(), lines, data.after.clone(), finish].concat()
    }

    fn block(&mut self, block: &[Statement]) -> Lines {
        block.iter().flat_map(|statement| self.statement(&statement.kind)).collect()
    }

    fn statement(&mut self, kind: &Kind) -> Lines {
        match kind {
            Kind::Assign(target, value) => self.writer.assign(&self.place(target), &self.value(value)),
            Kind::Update { target, source, op, value, is_atomic } => {
                let old = Expr::Load(source.as_ref().unwrap_or(target).clone());
                let update = match op {
                    Op::Add | Op::Xor if self.writer.is_c() && source.is_none() => self.writer.statement(&format!(
                        "{} {}= {}",
                        self.place(target),
                        self.spelling(*op),
                        self.value(value)
                    )),
                    _ => self.writer.assign(&self.place(target), &self.value(&old.with(*op, value.clone()))),
                };
                [if *is_atomic { self.writer.directive("atomic update") } else { Vec::new() }, update].concat()
            }
            Kind::Move { target, source, value } => {
                self.writer.assign(&self.part(target), &format!("{} + {}", self.part(source), self.operand(value)))
            }
            Kind::If(condition, body) => {
                let body = self.block(body);
                self.writer.branch(&self.value(condition), body, Vec::new())
            }
            Kind::ExitIf(condition) => self.writer.statement(&format!(
                "if ({}) {}",
                self.value(condition),
                self.writer.either("exit", "break")
            )),
            Kind::Loop(counted) => self.counted(counted, "loop", ""),
            Kind::Local { name, extent, value, body } => {
                let lines = [self.local(*name, extent.as_ref(), value), self.block(body)].concat();
                self.scope(lines)
            }
            Kind::Alias { name, part, is_pointer, body } => self.alias(&self.names[*name], part, *is_pointer, body),
            Kind::Call(routine) => self.call(routine),
        }
    }

    fn alias(&mut self, name: &Name, part: &Part, is_pointer: bool, body: &[Statement]) -> Lines {
        let target = &self.names[part.start.name];
        let (ty, text, selector) = match name.parent().zip(target.parent()) {
            Some((text, parent)) => {
                let address = if target.text.contains('.') { "&" } else { "" };
                (self.writer.either("type(pair)", "struct pair"), text, format!("{address}{parent}"))
            }
            None => (self.writer.either("integer", "int"), name.text.as_str(), self.part(part)),
        };

        let body = self.block(body);
        let start = if self.writer.is_c() {
            vec![format!("{ty} *{text} = {selector};")]
        } else if is_pointer {
            let shape = if part.count.is_some() { "(:)" } else { "" };
            vec![format!("{ty}, pointer :: {text}{shape}"), format!("{text} => {selector}")]
        } else {
            return enclose(&format!("associate ({text} => {selector})"), body, "end associate");
        };
        self.scope([start, body].concat())
    }

    fn scope(&self, lines: Lines) -> Lines {
        if self.writer.is_c() { braces("", lines) } else { enclose("block", lines, "end block") }
    }

    /// Declares a variable and gives it a value.
    fn local(&self, name: Id, extent: Option<&Expr>, value: &Expr) -> Lines {
        let (Name { text, is_target, .. }, value) = (&self.names[name], self.value(value));
        let (parent, target) = (self.names[name].parent(), if *is_target { ", target" } else { "" });
        match (self.writer.is_c(), parent, extent.map(|extent| self.value(extent))) {
            (true, Some(parent), _) => vec![format!("struct pair {parent} = {{{value}, 1}};")],
            (true, _, Some(extent)) => {
                vec![
                    format!("int {text}[{extent}];"),
                    format!("for (int at = 0; at < {extent}; at++) {text}[at] = {value};"),
                ]
            }
            (true, _, None) => vec![format!("int {text} = {value};")],
            (false, Some(parent), _) => {
                vec![format!("type(pair){target} :: {parent}"), format!("{parent} = pair({value}, 1)")]
            }
            (false, _, extent) => {
                let shape = extent.map(|extent| format!("({extent})")).unwrap_or_default();
                vec![format!("integer{target} :: {text}{shape}"), format!("{text} = {value}")]
            }
        }
    }

    fn counted(&mut self, counted: &Loop, directive_name: &str, more_clauses: &str) -> Lines {
        let mut lines = Vec::new();
        if let Some(directive) = &counted.directive {
            let mut words = vec![directive_name.to_owned(), directive.clauses.clone()];
            for name in counted.privates(self.names).into_iter().map(|name| &self.names[name]) {
                let is_implied = name.role == Role::Index && directive.is_terse;
                words.extend((directive.is_independent && !is_implied).then(|| format!("private({})", name.text)));
            }
            for (name, op) in counted.reductions(self.names).into_iter().filter(|_| directive.is_independent) {
                words.push(format!("reduction({}:{})", self.spelling(op), self.names[name].text));
            }
            words.push(more_clauses.trim().to_owned());
            words.retain(|word| !word.is_empty());
            lines = self.writer.directive(&words.join(" "));
        }

        let (heading, body) = (self.heading(counted), self.block(&counted.body));
        lines.extend(self.writer.looping(&heading, body));
        match &counted.counter {
            Some(Counter { variable, ty, .. }) if !self.writer.is_c() => {
                self.scope([vec![format!("{ty} :: {variable}")], lines].concat())
            }
            _ => lines,
        }
    }

    fn heading(&self, Loop { index, counter, first, last, step, .. }: &Loop) -> String {
        let variable = counter.as_ref().map_or(&self.names[*index].text, |counter| &counter.variable);
        let bound = |value: &Expr| match counter {
            None | Some(Counter { ty: "int", .. }) => self.value(value),
            Some(Counter { array: Some(_), bias, .. }) => format!("{bias} + {}", self.operand(value)),
            Some(Counter { ty, bias, .. }) if bias.is_empty() => format!("({ty}){}", self.operand(value)),
            Some(Counter { ty, bias, .. }) => {
                let sum = format!("{bias} + {}", self.operand(value));
                self.writer.either(format!("int({sum}, kind({variable}))"), format!("({ty})({sum})"))
            }
        };
        if !self.writer.is_c() {
            let step = if *step == 1 { String::new() } else { format!(", {step}") };
            return format!("do {variable} = {}, {}{step}", bound(first), bound(last));
        }

        let (order, limit) = match counter {
            Some(Counter { tests_equality: true, .. }) => ("!=", last.clone().plus(*step)),
            _ if *step > 0 => ("<", last.clone().plus(1)),
            _ => (">=", last.clone()),
        };
        let advance = match step {
            1 => "++".to_owned(),
            -1 => "--".to_owned(),
            _ => format!(" {}= {}", if *step > 0 { '+' } else { '-' }, step.abs()),
        };
        let ty = counter.as_ref().map(|counter| format!("{} ", counter.ty)).unwrap_or_default();
        format!("for ({ty}{variable} = {}; {variable} {order} {}; {variable}{advance}) ", bound(first), bound(&limit))
    }

    /// Gives the call, and keeps the routine's definition for later.
    fn call(&mut self, Routine { name, level, arguments, locals, automatic, body }: &Routine) -> Lines {
        let locals = Vec::from_iter(locals.iter().map(|&local| self.names[local].text.as_str())).join(", ");
        let mut inside = vec![self.writer.either(format!("integer :: {locals}"), format!("int {locals};"))];
        inside.extend(automatic.iter().flat_map(|(name, extent, value)| self.local(*name, Some(extent), value)));
        inside.extend(self.block(body));

        let directive = self.writer.directive(&format!("routine {level}"));
        let declarations = Vec::from_iter(arguments.iter().map(|argument| argument.declaration.clone()));
        if self.writer.is_c() {
            let heading = format!("void {name}({})", declarations.join(", "));
            self.prototypes.extend([directive.clone(), vec![format!("{heading};")]].concat());
            self.routines.extend([directive, braces(&(heading + " "), inside)].concat());
        } else {
            let dummies = Vec::from_iter(arguments.iter().map(|argument| self.names[argument.dummy].text.as_str()));
            let heading = format!("subroutine {name}({})", dummies.join(", "));
            self.routines.extend(enclose(&heading, [directive, declarations, inside].concat(), "end subroutine"));
        }

        let actual = |actual: &Actual| match actual {
            Actual::Absent => None,
            Actual::Value(value) => Some(self.value(value)),
            // An element starts a sequence only in an array that has no descriptor.
            Actual::Sequence(part) if self.names[part.start.name].is_contiguous => Some(self.place(&part.start)),
            Actual::Reference(part) | Actual::Sequence(part) => Some(self.part(part)),
        };
        let actuals = Vec::from_iter(arguments.iter().filter_map(|argument| actual(&argument.actual)));
        self.writer.statement(&format!("{}{name}({})", self.writer.either("call ", ""), actuals.join(", ")))
    }

    /// In C, its address.
    fn part(&self, Part { start, count, step }: &Part) -> String {
        if self.writer.is_c() {
            return format!("&{}", self.place(start)).replace("&*", "");
        }
        let Some(count) = count else { return self.place(start) };
        let name = &self.names[start.name];
        let mut subscripts = Vec::from_iter(start.subscripts.iter().map(|at| self.value(&at.clone().plus(name.lower))));
        let (first, reach) = (start.subscripts[0].clone(), count.clone().times(step.abs()));
        let last = first.with(if *step > 0 { Op::Add } else { Op::Subtract }, reach).plus(name.lower - step);
        subscripts[0] +=
            &format!(":{}{}", self.value(&last), if *step == 1 { String::new() } else { format!(":{step}") });
        self.writer.element(&name.text, &subscripts)
    }

    fn place(&self, place: &Place) -> String {
        let name = &self.names[place.name];
        if place.subscripts.is_empty() {
            return format!("{}{}", if name.is_indirect { "*" } else { "" }, name.text);
        }
        self.writer.element(
            &name.text,
            &Vec::from_iter(place.subscripts.iter().map(|at| self.value(&at.clone().plus(name.lower)))),
        )
    }

    fn spelling(&self, op: Op) -> &'static str {
        match op {
            Op::Add => "+",
            Op::Subtract => "-",
            Op::Multiply => "*",
            Op::Divide => "/",
            Op::Remainder => self.writer.either("mod", "%"),
            Op::Max => "max",
            Op::Xor => self.writer.either("ieor", "^"),
            Op::Less => "<",
            Op::And => "&&",
            Op::Or => "||",
        }
    }

    fn is_call(&self, op: Op) -> bool {
        !self.writer.is_c() && matches!(op, Op::Remainder | Op::Max | Op::Xor)
    }

    fn value(&self, value: &Expr) -> String {
        match value {
            Expr::Literal(value) => value.to_string(),
            Expr::Constant(text, _) => text.clone(),
            Expr::Load(place) => self.place(place),
            Expr::Present(name) => format!("present({})", self.names[*name].text),
            Expr::Binary(op, left, right) if self.is_call(*op) => {
                format!("{}({}, {})", self.spelling(*op), self.value(left), self.value(right))
            }
            Expr::Binary(Op::Max, left, right) => {
                format!("{0} > {1} ? {0} : {1}", self.operand(left), self.operand(right))
            }
            Expr::Binary(op, left, right) => {
                let is_sum = |op: Op| matches!(op, Op::Add | Op::Subtract);
                let term = |term: &Expr, may_be_sum: bool| match term {
                    Expr::Binary(inner, ..)
                        if is_sum(*op) && (*inner == Op::Multiply || may_be_sum && is_sum(*inner)) =>
                    {
                        self.value(term)
                    }
                    _ => self.operand(term),
                };
                format!("{} {} {}", term(left, true), self.spelling(*op), term(right, false))
            }
        }
    }

    /// A value, in parentheses if it has an operator.
    fn operand(&self, value: &Expr) -> String {
        match value {
            Expr::Binary(op, ..) if !self.is_call(*op) => format!("({})", self.value(value)),
            Expr::Literal(..0) => format!("({})", self.value(value)),
            _ => self.value(value),
        }
    }
}
