//! The state that `sema` and `lower` share.
//!
//! One [`Lowerer`] walks the functions that contain directives. Outside compute regions it only keeps track of names.
//! Inside them, and in the routines that they call, it lowers every statement.

use std::collections::{HashMap, HashSet};
use std::mem;

use super::HostText;
use super::directives::{Directives, Placed};
use super::lower::function_pointers::FunctionPointers;
use super::lower::host_code::HostFunction;
use super::lower::host_variables::HostObject;
use super::lower::routines::Routines;
use super::lower::statements::DeviceCode;
use super::lower::wide_fields::Precision;
use super::parse::{Parser, ast::Gap, index::Index, lexer};
use super::sema::names::Scopes;
use super::sema::records::RecordState;
use super::sema::types::CType;
use crate::diag::{Diagnostic, Diagnostics, Fallible, codes};
use crate::front::Dialect;
use crate::front::common::postponed;
use crate::ir::{Block, RecordId, StmtKind, Unit, Variables};
use crate::source::{Expanded, Sources, Span, TextRange};

/// Lowers a file that has directives.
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
        context: Context::Host,
        scopes: Scopes::default(),
        records: Vec::new(),
        file_tags: HashMap::new(),
        long_doubles: [None; 2],
        precisions: HashMap::new(),
        enumerated: Default::default(),
        objects: Vec::new(),
        routines: Routines::default(),
        function_pointers: FunctionPointers::default(),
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

/// What kind of code the lowerer is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    Host,
    Device,
    /// An expression that is lowered only to learn its type or constant value, as in `sizeof`. The IR for it is
    /// discarded.
    Unevaluated,
}

pub struct Lowerer<'t> {
    pub text: &'t [u8],
    pub expanded: &'t Expanded,
    pub sources: &'t Sources,
    pub dialect: &'t Dialect,
    pub directives: &'t Directives,
    pub index: &'t Index<'t>,
    pub parser: Parser<'t>,
    pub host: &'t mut HostText,
    pub diagnostics: &'t mut Diagnostics,
    pub unit: Unit,
    pub context: Context,
    pub scopes: Scopes,
    /// Indexed by `RecordId`.
    pub records: Vec<RecordState>,
    /// The struct, union and enum types at file scope, by the range of their bodies. Several names may lead to one
    /// body.
    pub file_tags: HashMap<TextRange, CType>,
    /// The records that stand for a real and a complex `long double`, if device code cannot compute in it.
    pub long_doubles: [Option<RecordId>; 2],
    /// The expressions that have the type of a wide bit-field, by their ranges.
    pub precisions: HashMap<TextRange, Precision>,
    pub objects: Vec<HostObject>,
    /// The variables of device code that may have an enumerated type.
    pub enumerated: Variables,
    pub routines: Routines<'t>,
    pub function_pointers: FunctionPointers,
    pub function: HostFunction,
    pub code: DeviceCode,
    /// The directives that the walk has met. Any other is misplaced.
    pub reached: HashSet<TextRange>,
    /// The `base` of the directive whose clauses are being resolved.
    pub clause_base: usize,
    /// How many declarations are being resolved, one inside another.
    pub depth: usize,
    /// How many more expressions may be lowered. Some are lowered twice, for their type and then for their value, so
    /// nesting them could take exponential time.
    pub budget: usize,
    /// A hash of the text, which keeps this file's generated symbols distinct from another's.
    pub symbol_suffix: String,
}

impl Lowerer<'_> {
    pub fn span(&self, at: TextRange) -> Span {
        self.expanded.span(at.range(), self.sources)
    }

    /// A range of the text as one line, without the line markers in it.
    pub fn source(&self, at: TextRange) -> String {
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

    pub fn unsupported(&self, at: TextRange, what: &str) -> Diagnostic {
        codes::UNSUPPORTED.at(self.span(at), format!("{what} cannot be used in device code"))
    }

    pub fn invalid(&self, at: TextRange, message: impl Into<String>) -> Diagnostic {
        codes::INVALID_CODE.at(self.span(at), message)
    }

    pub fn misplaced(&mut self, placed: &Placed, message: &str) {
        self.diagnostics.push(codes::MISPLACED_DIRECTIVE.at(placed.directive.span, message));
    }

    /// The error for code that a directive needs, but that has no syntax tree.
    pub fn gap(&self, gap: Gap, at: TextRange) -> Diagnostic {
        match gap {
            Gap::Syntax => codes::SYNTAX.at(self.span(at), "this could not be parsed as C"),
            Gap::TooDeep => codes::LIMIT_EXCEEDED.at(self.span(at), "this is nested too deeply"),
            Gap::Unsupported(what) => self.unsupported(at, what),
        }
    }

    /// Records a problem, unless it lies in an unevaluated expression. In a routine it may wait, behind a `stop`.
    pub fn report<T>(&mut self, result: Fallible<T>) -> Option<T> {
        match (result, &mut self.code.postponed) {
            (result, _) if self.context == Context::Unevaluated => result.ok(),
            (Err(problem), Some(waiting)) if self.code.may_stand_in && postponed::can_wait(&problem) => {
                self.code.block.push(postponed::stand_in(&problem));
                waiting.push(problem);
                None
            }
            (result, _) => self.diagnostics.take(result),
        }
    }

    pub fn emit(&mut self, statement: StmtKind) {
        self.code.block.push(statement.at(self.code.span));
    }

    /// Runs `lower`, and returns its result with the statements that it emitted.
    pub fn collect<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> (T, Block) {
        let outer = mem::take(&mut self.code.block);
        let result = lower(self);
        (result, mem::replace(&mut self.code.block, outer))
    }

    /// Runs `lower` in an unevaluated context. Returns its result, and whether the code has side effects.
    pub fn unevaluated<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let context = mem::replace(&mut self.context, Context::Unevaluated);
        let code = mem::take(&mut self.code);
        let (variables, labels) = (self.unit.variables.len(), self.unit.labels.len());
        let result = lower(self);
        self.unit.variables.truncate(variables);
        self.unit.labels.truncate(labels);
        self.context = context;
        (result, !mem::replace(&mut self.code, code).block.is_empty())
    }
}
