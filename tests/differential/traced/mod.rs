//! Small programs in which storage has several names and every feature may meet every other.
//!
//! Such programs cannot be made valid by construction. So a case is made in four steps:
//!
//! 1. `storage` declares some arrays and scalars, and gives them second names.
//! 2. `statements` writes regions over those names with little care, and guesses at directives.
//! 3. `interpret` runs the regions. A statement that is undefined is dropped, and so is a directive that is untrue,
//!    until the run is clean.
//! 4. `clauses` writes data clauses that cover what the run touched, and `print` spells it all out.

mod clauses;
mod interpret;
mod operands;
mod print;
mod routines;
mod statements;
mod storage;
mod tree;

use interpret::{Fault, Machine, Trace};
use print::Printer;
use storage::{Frame, Text};
use tree::{Block, Construct, Id, Kind, Name, Region, Role, names_in};

use crate::program::Case;
use crate::writer::{Lines, Writer, braces, indent};

/// Before the invalid ones are dropped.
const REGIONS_IN_A_CASE: usize = 6;

/// What a case has more of than usual.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Theme {
    DataClauses,
    /// Loops and subscripts are so plain that accx can tell which elements to copy.
    ImplicitCopies,
    SecondNames,
    LoopEdges,
    Arguments,
    Routines,
    Dependences,
}

const THEMES: [(Theme, &str); 7] = [
    (Theme::DataClauses, "data clauses"),
    (Theme::ImplicitCopies, "implicit copies"),
    (Theme::SecondNames, "second names"),
    (Theme::LoopEdges, "loop edges"),
    (Theme::Arguments, "arguments"),
    (Theme::Routines, "routines"),
    (Theme::Dependences, "dependences"),
];

struct Builder<'a> {
    writer: &'a mut Writer,
    theme: Theme,
    flag: Option<&'static str>,
    tag: usize,
    names: Vec<Name>,
    statements: usize,
    frame: Frame,
    text: Text,
    excuse: Option<&'static str>,
}

impl Builder<'_> {
    /// Generates something that the shrinker may leave out.
    fn part<T>(&mut self, generate: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let part = self.writer.rng.enter()?;
        let result = generate(self);
        self.writer.rng.leave(part);
        Some(result)
    }

    /// True once in so many times, or half of the time under a theme.
    fn sometimes(&mut self, times: u8, theme: Theme) -> bool {
        self.writer.rarely(if self.theme == theme { 2 } else { times })
    }

    /// A new identifier. In Fortran, a stem from `i` to `n` makes it an integer by implicit typing.
    fn fresh(&self, stem: &str) -> String {
        format!("{stem}{}", self.names.len())
    }

    fn declare(&mut self, name: Name) -> Id {
        self.names.push(name);
        self.names.len() - 1
    }

    /// The indices and temporaries of a procedure.
    fn locals(&mut self) -> Vec<Id> {
        let locals = [("i", Role::Index), ("j", Role::Index), ("k", Role::Index), ("it", Role::Temporary)];
        let name = |(text, role): (&str, Role)| Name {
            text: text.into(),
            role,
            is_reducible: role == Role::Temporary,
            ..Name::default()
        };
        Vec::from(locals.map(|local| self.declare(name(local))))
    }
}

pub fn case(writer: &mut Writer, flag: Option<&'static str>, tag: usize) -> Case {
    let (theme, generator) = writer.pick(&THEMES);
    let (frame, text) = (Frame::default(), Text::default());
    let mut builder = Builder { writer, theme, flag, tag, names: Vec::new(), statements: 0, frame, text, excuse: None };
    let locals = builder.locals();
    let scope = builder.lay_out(&locals);
    let mut regions =
        Vec::from_iter((0..REGIONS_IN_A_CASE).filter_map(|_| builder.part(|builder| builder.region(&scope))));

    let (traces, memory) = builder.repair(&mut regions, &locals);
    let used = Vec::from_iter(regions.iter().flat_map(|region| names_in(&region.body)));
    builder.frame.storages.retain(|storage| storage.names.iter().any(|name| used.contains(name)));
    for storage in &mut builder.frame.storages {
        builder.text.append(std::mem::take(&mut storage.text));
    }

    let data = builder.data(&regions, &traces);
    let mut printer =
        Printer { writer: builder.writer, names: &builder.names, routines: Vec::new(), prototypes: Vec::new() };
    let mut body = Vec::new();
    let mut values = Vec::new();
    for ((region, trace), data) in regions.iter().zip(&traces).zip(&data) {
        body.extend(printer.region(region, trace, data, &mut values));
    }
    let Printer { routines, prototypes, .. } = printer;

    // The procedure notes its own storage before its caller does.
    for is_in_caller in [false, true] {
        for storage in builder.frame.storages.iter().filter(|storage| storage.is_in_caller == is_in_caller) {
            values.extend(memory[storage.cells.clone()].iter().map(|value| value.expect("storage is always defined")));
        }
    }
    let checksum = values.into_iter().fold(0, |sum, value| (sum * 31 + value) % 2_147_483_647);

    let is_checked = |(region, trace): &(&Region, &Trace)| {
        region.construct != Construct::Host
            && trace.accesses.iter().any(|access| access.writes() && builder.is_noted(access, trace))
    };
    Case {
        generator,
        regions: regions.iter().zip(&traces).filter(is_checked).count(),
        procedures: builder.procedures(body),
        globals: builder.text.globals,
        routines,
        prototypes,
        prediction: Some(format!("{checksum}\n")),
        excuse: builder.excuse,
    }
}

impl Builder<'_> {
    /// Drops statements and directives until the regions are valid. Gives their traces, and the memory after them.
    fn repair(&self, regions: &mut Vec<Region>, locals: &[Id]) -> (Vec<Trace>, Vec<Option<i64>>) {
        loop {
            regions.retain(|region| !region.body.is_empty());
            for region in regions.iter_mut().filter(|region| region.construct == Construct::ParallelLoop) {
                if !matches!(&region.body[0].kind, Kind::Loop(outer) if outer.directive.is_some()) {
                    region.construct = Construct::OneGang;
                }
            }

            let mut machine = Machine::new(&self.names, self.frame.views.clone(), self.frame.memory.clone());
            machine.is_c = self.writer.is_c();
            machine.initial_local = (self.flag == Some("-finit-integer=7")).then_some(7);
            match machine.run(regions, locals) {
                Ok(traces) => return (traces, machine.memory),
                Err(fault) => {
                    for region in regions.iter_mut() {
                        remove(&mut region.body, &fault);
                    }
                }
            }
        }
    }

    /// Whether the checksum covers what an access reached.
    fn is_noted(&self, access: &interpret::Access, trace: &Trace) -> bool {
        access.cell < self.frame.memory.len() || trace.survivors.iter().any(|&(name, _)| name == access.origin)
    }

    /// The procedure that holds the regions, and its caller.
    fn procedures(&self, mut body: Lines) -> Lines {
        let (writer, tag, Text { work, caller, dummies, actuals, associations, .. }) =
            (&self.writer, self.tag, &self.text);
        if !associations.is_empty() {
            body = print::enclose(&format!("associate ({})", associations.join(", ")), body, "end associate");
        }
        let call = format!("{}work{tag}({})", writer.either("call ", ""), actuals.join(", "));
        let report = writer.statement(writer.either("call report()", "report()"));
        let procedure = |name: &str, dummies: &str, lines: Lines| {
            if writer.is_c() {
                braces(&format!("static void {name}{tag}({dummies}) "), lines)
            } else {
                [vec![format!("subroutine {name}{tag}({dummies})")], indent(lines), vec!["end subroutine".into()]]
                    .concat()
            }
        };
        [
            procedure("work", &dummies.join(", "), work.around(writer, body)),
            procedure(
                "case",
                writer.either("", "void"),
                [caller.around(writer, writer.statement(&call)), report].concat(),
            ),
        ]
        .concat()
    }
}

/// Removes what a fault blames, and any statement whose body that leaves empty.
fn remove(block: &mut Block, fault: &Fault) {
    block.retain_mut(|statement| {
        match (fault, &mut statement.kind) {
            (Fault::Statement(number), _) if *number == statement.number => return false,
            (Fault::Directive(number), Kind::Loop(counted)) if *number == statement.number => counted.directive = None,
            _ => {}
        }
        statement.kind.body_mut().is_none_or(|body| {
            remove(body, fault);
            !body.is_empty()
        })
    });
}
