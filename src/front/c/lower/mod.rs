//! From C's syntax trees to the IR.
//!
//! One [`Lowerer`] walks the functions that hold directives. Outside compute regions it only keeps track of names;
//! inside them, and in the routines that they reach, it lowers every statement.

mod aliasing;
mod bytes;
mod calls;
mod clauses;
mod companions;
mod constants;
mod declarations;
mod expressions;
mod extended;
mod file_scope;
mod gotos;
mod host_code;
mod host_data;
mod host_variables;
mod initialisers;
mod library;
mod literals;
mod loops;
mod math;
mod members;
mod names;
mod objects;
mod operands;
mod operators;
mod output;
mod records;
mod reduced_parts;
mod routines;
mod sequencing;
mod statements;
mod type_names;
mod types;
mod wide_fields;

use std::collections::{HashMap, HashSet};
use std::mem;

use self::host_code::HostFunction;
use self::host_variables::HostObject;
use self::names::Scopes;
use self::records::RecordState;
use self::routines::Routines;
use self::statements::DeviceCode;
use self::types::CType;
use super::HostText;
use super::directives::{Directives, Placed};
use super::syntax::Parser;
use super::syntax::ast::Gap;
use super::syntax::index::Index;
use super::syntax::lexer::{self, At};
use crate::diag::{Diagnostic, Diagnostics, Fallible, codes};
use crate::front::Dialect;
use crate::ir::{Block, RecordId, StmtKind, Unit};
use crate::source::{Expanded, Sources, Span};

pub fn file(
    expanded: &Expanded,
    sources: &Sources,
    dialect: &Dialect,
    directives: &Directives,
    host: &mut HostText,
    diagnostics: &mut Diagnostics,
) -> Unit {
    let mut lowerer = Lowerer {
        text: &expanded.text,
        expanded,
        sources,
        dialect,
        directives,
        index: &Index::new(&expanded.text),
        parser: Parser::new(&expanded.text),
        host,
        diagnostics,
        unit: Unit::default(),
        mode: Mode::Host,
        scopes: Scopes::default(),
        records: Vec::new(),
        file_tags: HashMap::new(),
        long_doubles: [None; 2],
        precisions: HashMap::new(),
        objects: Vec::new(),
        routines: Routines::default(),
        function: HostFunction::default(),
        code: DeviceCode::default(),
        reached: HashSet::new(),
        clause_base: 0,
        depth: 0,
        budget: (1 << 18) + 8 * expanded.text.len(),
        symbol_suffix: format!("{:08x}", xxhash_rust::xxh3::xxh3_64(&expanded.text) as u32),
    };
    lowerer.lower_file();
    lowerer.unit
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mode {
    Host,
    Device,
    /// An expression is lowered only to learn its type or its constant value, and nothing of it is kept.
    Unevaluated,
}

struct Lowerer<'t> {
    text: &'t [u8],
    expanded: &'t Expanded,
    sources: &'t Sources,
    dialect: &'t Dialect,
    directives: &'t Directives,
    index: &'t Index<'t>,
    parser: Parser<'t>,
    host: &'t mut HostText,
    diagnostics: &'t mut Diagnostics,
    unit: Unit,
    mode: Mode,
    scopes: Scopes,
    /// Indexed by `RecordId`.
    records: Vec<RecordState>,
    /// The types defined at file scope, by their bodies, which several names may lead to.
    file_tags: HashMap<At, CType>,
    /// What holds a real and a complex `long double`.
    long_doubles: [Option<RecordId>; 2],
    /// The expressions, by their places, that have the type of a wide bit-field.
    precisions: HashMap<At, wide_fields::Precision>,
    objects: Vec<HostObject>,
    routines: Routines<'t>,
    function: HostFunction,
    code: DeviceCode,
    /// The directives that were found before a statement or a declaration.
    reached: HashSet<At>,
    /// The `base` of the directive whose clauses are being resolved.
    clause_base: usize,
    /// How many declarations are waiting for one another.
    depth: usize,
    /// How many more expressions may be lowered. Some are lowered twice, for their type and then for their value, and
    /// nesting those could take for ever.
    budget: usize,
    /// Keeps this file's generated symbols apart from another's.
    symbol_suffix: String,
}

impl Lowerer<'_> {
    fn span(&self, at: At) -> Span {
        self.expanded.span(at.range(), self.sources)
    }

    /// Part of the text on one line, without the line markers in it.
    fn source(&self, at: At) -> String {
        let mut line = String::new();
        let mut end = at.start;
        for token in lexer::code(self.text, at) {
            if token.at.start > end && !line.is_empty() {
                line.push(' ');
            }
            line += &token.spelling();
            end = token.at.end;
        }
        line
    }

    fn unsupported(&self, at: At, what: &str) -> Diagnostic {
        codes::UNSUPPORTED.at(self.span(at), format!("{what} cannot be used in device code"))
    }

    fn invalid(&self, at: At, message: impl Into<String>) -> Diagnostic {
        codes::INVALID_CODE.at(self.span(at), message)
    }

    fn misplaced(&mut self, placed: &Placed, message: &str) {
        self.diagnostics.push(codes::MISPLACED_DIRECTIVE.at(placed.directive.span, message));
    }

    fn gap(&self, gap: Gap, at: At) -> Diagnostic {
        match gap {
            Gap::Syntax => codes::SYNTAX.at(self.span(at), "this could not be parsed as C"),
            Gap::TooDeep => codes::LIMIT_EXCEEDED.at(self.span(at), "this is nested too deeply"),
            Gap::Unsupported(what) => self.unsupported(at, what),
        }
    }

    /// Records a problem, unless the code that has it is not going to run on the device.
    fn report<T>(&mut self, result: Fallible<T>) -> Option<T> {
        if self.mode == Mode::Unevaluated { result.ok() } else { self.diagnostics.take(result) }
    }

    fn emit(&mut self, statement: StmtKind) {
        self.code.block.push(statement.at(self.code.span));
    }

    /// What `lower` gives, and the statements that it emits.
    fn collect<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> (T, Block) {
        let outer = mem::take(&mut self.code.block);
        let result = lower(self);
        (result, mem::replace(&mut self.code.block, outer))
    }

    /// What `lower` gives, and whether it would have emitted statements.
    fn unevaluated<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let mode = mem::replace(&mut self.mode, Mode::Unevaluated);
        let code = mem::take(&mut self.code);
        let (variables, labels) = (self.unit.variables.len(), self.unit.labels.len());
        let result = lower(self);
        self.unit.variables.truncate(variables);
        self.unit.labels.truncate(labels);
        self.mode = mode;
        (result, !mem::replace(&mut self.code, code).block.is_empty())
    }
}
