//! Parses the text of one directive into typed clauses, and checks that each clause is legal where it stands.
//!
//! An OpenMP offload directive becomes the OpenACC directive that means the same. Expressions and operands stay text,
//! as [`Fragment`]s, which the front end parses in its own language.

mod arguments;
mod clause;
mod openacc;
mod openmp;
mod rules;
mod spelling;
mod syntax;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use self::clause::{AtomicForm, Binding, Clause, ClauseKind};
pub use self::openmp::{OpenMp, hoist_teams_limits};
pub use self::spelling::{is_joined_to_sentinel, near_miss};
use crate::diag::{Diagnostic, Diagnostics, codes};
use crate::ir::{ComputeKind, DataAction, Independence};
use crate::source::Span;

/// Bounds the checks that compare every pair of operands. Real directives are far shorter.
const LONGEST_TEXT: usize = 30_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    OpenAcc,
    OpenMp,
}

/// The language that a directive is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Fortran,
    C,
}

/// One directive, as a front end found it.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub api: Api,
    pub syntax: Syntax,
    /// What follows `!$acc` or `#pragma acc`, with macros expanded, continuations joined and comments removed.
    pub text: &'a [u8],
    /// All of the directive, with its sentinel.
    pub span: Span,
    /// Where a range of `text` lies in the user's file.
    pub locate: &'a dyn Fn(Range<usize>) -> Span,
}

/// An expression, a name or an operand in a clause, without blanks around it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fragment {
    pub text: String,
    /// In [`Line::text`].
    pub range: Range<usize>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Directive {
    pub api: Api,
    pub syntax: Syntax,
    pub kind: Kind,
    /// This is the Fortran `end` directive of a construct of this kind (or C's `end declare target`).
    pub is_end: bool,
    pub span: Span,
    /// On one line, with its sentinel.
    pub text: String,
    /// The legal clauses that apply to the device type that accx compiles for.
    pub clauses: Vec<Clause>,
    /// The items of data clauses that have an `always` modifier, each with the transfers that it asks for.
    pub always: Vec<(DataAction, Fragment)>,
    /// True for an OpenMP directive such as `parallel do` or `atomic`, which accx translates only inside device code.
    pub needs_device_code: bool,
    /// Empty for an OpenACC directive.
    pub openmp: OpenMp,
    /// If `needs_device_code` is set, the problems to report once the directive is found in device code.
    pub deferred: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Compute(ComputeKind),
    /// A compute construct and its loop: `parallel loop`.
    Combined(ComputeKind),
    Loop,
    Data,
    HostData,
    EnterData,
    ExitData,
    Update,
    Wait,
    Init,
    Shutdown,
    Set,
    /// NVIDIA's debugging directive, for the items in [`Directive::names`].
    Compare,
    Declare,
    Routine,
    /// OpenMP's `declare target`, for the procedures and variables in [`Directive::names`]. With none it means the
    /// procedure it stands in, or in C everything up to `end declare target`.
    DeclareTarget,
    Cache,
    Atomic(AtomicForm),
    /// Any other OpenMP directive. It is never translated, and in device code it is refused.
    HostOpenMp,
}

/// What a directive applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Governs {
    /// Nothing: it is a statement itself.
    Nothing,
    /// The next statement in C, and everything up to its `end` directive in Fortran.
    Block,
    /// The next loop. In Fortran an `end` directive may follow it.
    Loop,
    /// The next statement; for `atomic capture` in Fortran, the next two. In Fortran `end atomic` may follow.
    Statements(usize),
    /// The scope it stands in, or the procedure that it names or precedes.
    Scope,
}

/// Parses a directive, and reports its problems. A faulty clause is left out, so that the rest can still be checked.
/// Returns `None` for an unknown directive, and for one that accx can ignore, such as `declare simd`.
pub fn parse(line: Line, diagnostics: &mut Diagnostics) -> Option<Directive> {
    if line.text.len() > LONGEST_TEXT {
        let message = format!("this directive has more than {LONGEST_TEXT} characters");
        diagnostics.push(codes::LIMIT_EXCEEDED.at((line.locate)(0..1), message).help("split it in two"));
        return None;
    }

    let mut problems = Vec::new();
    let items = syntax::items(line, &mut problems);
    let mut directive = match line.api {
        Api::OpenAcc => openacc::directive(line, &items, &mut problems),
        Api::OpenMp => openmp::directive(line, &items, &mut problems),
    };
    match &mut directive {
        Some(directive) if directive.needs_device_code => directive.deferred = problems,
        _ => problems.into_iter().for_each(|problem| diagnostics.push(problem)),
    }
    directive
}

impl Line<'_> {
    fn sentinel(&self) -> &'static str {
        match (self.syntax, self.api) {
            (Syntax::Fortran, Api::OpenAcc) => "!$acc",
            (Syntax::Fortran, Api::OpenMp) => "!$omp",
            (Syntax::C, Api::OpenAcc) => "#pragma acc",
            (Syntax::C, Api::OpenMp) => "#pragma omp",
        }
    }

    fn fragment(&self, range: Range<usize>) -> Fragment {
        let text = String::from_utf8_lossy(&self.text[range.clone()]).into_owned();
        Fragment { text, span: (self.locate)(range.clone()), range }
    }

    /// Normalises a word or an operator for lookup. Fortran ignores case and blanks.
    fn keyword(&self, range: Range<usize>) -> String {
        let text = String::from_utf8_lossy(&self.text[range]);
        match self.syntax {
            Syntax::Fortran => text.split_whitespace().collect::<String>().to_ascii_lowercase(),
            Syntax::C => text.into_owned(),
        }
    }

    fn directive(&self, kind: Kind, is_end: bool) -> Directive {
        let Line { api, syntax, span, .. } = *self;
        let words = String::from_utf8_lossy(self.text);
        let text = [self.sentinel()].into_iter().chain(words.split_whitespace()).collect::<Vec<_>>().join(" ");
        Directive {
            api,
            syntax,
            kind,
            is_end,
            span,
            text,
            clauses: Vec::new(),
            always: Vec::new(),
            needs_device_code: false,
            openmp: OpenMp::default(),
            deferred: Vec::new(),
        }
    }
}

impl Directive {
    /// Of a compute construct. One that is only implied, or is OpenMP's, counts as `parallel`.
    pub fn compute_kind(&self) -> ComputeKind {
        match self.kind {
            Kind::Combined(kind) | Kind::Compute(kind) => kind,
            _ => ComputeKind::Parallel,
        }
    }

    pub fn governs(&self, syntax: Syntax) -> Governs {
        match self.kind {
            _ if self.is_end => Governs::Nothing,
            Kind::Compute(_) | Kind::Data | Kind::HostData => Governs::Block,
            Kind::Combined(_) | Kind::Loop => Governs::Loop,
            Kind::Atomic(AtomicForm::Capture) if syntax == Syntax::Fortran => Governs::Statements(2),
            Kind::Atomic(_) => Governs::Statements(1),
            Kind::Declare | Kind::Routine | Kind::DeclareTarget => Governs::Scope,
            _ => Governs::Nothing,
        }
    }

    /// Whether this is an `end` directive for `opener`. As in other compilers, `end parallel` closes `parallel loop`,
    /// and the other way round.
    pub fn closes(&self, opener: &Directive) -> bool {
        let is_match = match (opener.kind, self.kind) {
            (Kind::Combined(opened), Kind::Compute(closed)) => opened == closed || opener.api != self.api,
            (Kind::Compute(opened), Kind::Combined(closed)) if self.api == Api::OpenAcc => opened == closed,
            (Kind::Combined(_), Kind::Combined(_)) if opener.api != self.api => true,
            (Kind::Atomic(_), Kind::Atomic(_)) => true,
            (Kind::HostData, Kind::Data) => opener.api == Api::OpenMp && self.api == Api::OpenMp,
            (opened, closed) => opened == closed,
        };
        self.is_end && is_match
    }

    /// A remark, if this `end` directive [`closes`](Self::closes) `opener` without naming it exactly.
    pub fn loose_end(&self, opener: &Directive) -> Option<Diagnostic> {
        let is_loose = matches!(
            (opener.kind, self.kind),
            (Kind::Combined(_), Kind::Compute(_)) | (Kind::Compute(_), Kind::Combined(_))
        ) && opener.api == Api::OpenAcc;
        is_loose
            .then(|| codes::NONSTANDARD.at(self.span, format!("this is taken as `end {}`", rules::name(opener.kind))))
    }

    /// Whether this `end` directive is ignored when it closes nothing, as a stray `end loop` can.
    pub fn is_optional_end(&self) -> bool {
        self.is_end && matches!(self.kind, Kind::Loop | Kind::Combined(_) | Kind::Atomic(_))
    }

    /// What `routine(name)`, `compare(a)` or `declare target(a, b)` names.
    pub fn names(&self) -> impl Iterator<Item = &Fragment> {
        self.clauses
            .iter()
            .flat_map(|clause| if let ClauseKind::Names(names) = &clause.kind { &names[..] } else { &[] })
    }

    /// The first result of `pick` over the clauses.
    pub fn find<'a, T>(&'a self, pick: impl Fn(&'a ClauseKind) -> Option<T>) -> Option<T> {
        self.clauses.iter().find_map(|clause| pick(&clause.kind))
    }

    pub fn is_sequential(&self) -> bool {
        self.has(&ClauseKind::Independence(Independence::Sequential))
    }

    pub fn has(&self, kind: &ClauseKind) -> bool {
        self.clauses.iter().any(|clause| clause.kind == *kind)
    }
}
