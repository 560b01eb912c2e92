//! Walks a host function that contains directives. It tracks the scopes, and turns each directive into a construct.
//!
//! Host statements are not lowered. The walk only notes which names they use, as an outline for the lints.

use std::collections::HashSet;
use std::mem;

use super::host_data::Redirection;
use super::math::is_math_function;
use super::statements::DeviceCode;
use crate::directive::{Api, ClauseKind, Kind};
use crate::front::c::context::{Context, Lowerer};
use crate::front::c::directives::Placed;
use crate::front::c::host::{ConstructText, Placement};
use crate::front::c::parse::ast::{self, ExprKind, Prefix, StmtKind as Syntax};
use crate::front::c::parse::lexer::{self, TokenKind};
use crate::front::c::parse::specifiers::StorageClass;
use crate::front::c::sema::names::Symbol;
use crate::front::common;
use crate::ir::{self, Construct, ConstructId, DataAction, DataClause, HostStep, Part, StmtKind};
use crate::source::{Span, TextRange};

/// The function being walked, or lowered as a routine.
#[derive(Debug, Default)]
pub struct HostFunction {
    pub name: String,
    /// The names that it assigns, in any scope.
    pub assigned: HashSet<String>,
    /// The names whose address it takes, in any scope.
    pub addressed: HashSet<String>,
    /// The indices of the enclosing host loops. A use of one does not read a value that a region left, since the loop
    /// has reset it.
    indices: Vec<String>,
    /// The innermost data construct around the statement.
    pub data: Option<ConstructId>,
    /// The clauses being resolved are those of a `declare`.
    pub is_declaring: bool,
    pub redirections: Vec<Redirection>,
    /// Its `loop` directives outside any compute construct.
    pub orphans: Vec<Span>,
    sequences: common::SequenceFinder,
}

impl HostFunction {
    pub fn new(name: &str, function: &ast::Function) -> HostFunction {
        let mut facts = HostFunction { name: name.to_owned(), ..HostFunction::default() };
        let mut note = |expression: &ast::Expr| {
            match &expression.kind {
                ExprKind::Assign(_, target, _) | ExprKind::Increment { operand: target, .. } => {
                    facts.assigned.extend(target.name().map(String::from))
                }
                ExprKind::Prefix(Prefix::Address, operand) => facts.addressed.extend(operand.name().map(String::from)),
                _ => {}
            }
            true
        };
        function.body.iter().for_each(|statement| statement.walk(&mut note));
        facts
    }
}

/// The index that a `for` statement initialises, if the initial value does not depend on the old one.
fn restarted_index(statement: &ast::Stmt) -> Option<String> {
    let Syntax::For(parts) = &statement.kind else { return None };
    let [start] = parts.start.as_ref()?.expressions()[..] else { return None };
    let ExprKind::Assign(None, target, value) = &start.kind else { return None };
    let (index, mut is_read) = (target.name()?, false);
    value.walk(&mut |part| {
        is_read |= part.name() == Some(index);
        true
    });
    (!is_read).then(|| index.to_owned())
}

impl<'t> Lowerer<'t> {
    pub fn host_function(&mut self, name: &str, at: TextRange) {
        let parsed = self.parse_function(at);
        let Some(function) = self.report(parsed) else {
            return self.skip_directives(at);
        };
        self.function = HostFunction::new(name, &function);
        let entry = function.body.first().map_or(at.end, |first| first.lead.start);
        let first_input = self.host.inputs.len();
        self.scoped(|this| {
            let parameters = function.declarator.parameters().into_iter().flat_map(|parameters| &parameters.list);
            parameters.for_each(|parameter| this.host_parameter(parameter, entry));
            this.host_block(&function.body);
        });
        self.function.data = None;
        self.unit.host_steps.push(HostStep::ProcedureEnd);

        // Under host OpenMP, a call after a loop need not run on every thread, and a clause may privatise an array.
        let sequences = self.function.sequences.finish();
        if !self.dialect.openmp || memchr::memmem::find(&self.text[at.range()], b"pragma omp").is_none() {
            self.unit.launch_sequences.extend(sequences);
            self.note_work_arrays(&function, at, first_input);
        }
    }

    fn host_block(&mut self, statements: &[ast::Stmt]) {
        let data = self.function.data;
        let mut open = common::OpenSequence::default();
        self.scoped(|this| {
            for statement in statements {
                let start = this.function.sequences.mark();
                this.host_statement(statement, true);
                this.function.sequences.end_statement(&mut open, start, Some(statement.at.end));
            }
        });
        self.function.sequences.end_block(&mut open);
        self.function.data = data;
    }

    /// `in_block` is false if the statement is the whole body of an `if` or a loop, with no braces.
    fn host_statement(&mut self, statement: &ast::Stmt, in_block: bool) {
        let run = self.chosen_directives(statement.lead);
        self.directed_host_statement(&run, statement, in_block);
    }

    pub fn directed_host_statement(&mut self, run: &[&'t Placed], statement: &ast::Stmt, in_block: bool) {
        let Some((&placed, run)) = run.split_first() else { return self.plain_host_statement(statement, in_block) };
        let region = ConstructText { directive: placed.line, end: statement.at.end };
        self.function.sequences.directive(&placed.directive);
        match placed.directive.kind {
            Kind::Compute(_) | Kind::Combined(_) | Kind::Data | Kind::HostData
                if !self.check_governed(placed, statement) => {}
            Kind::Compute(_) | Kind::Combined(_) => return self.compute_construct(placed, run, statement),
            Kind::Data => {
                self.silence_loop_hints(statement, placed);
                let id = self.host_construct(placed, Placement::Around(region), false);
                let outer = self.function.data.replace(id);
                self.directed_host_statement(run, statement, true);
                self.function.data = outer;
                return;
            }
            Kind::HostData => return self.host_data(placed, region, run, statement),
            Kind::Loop if self.check_governed(placed, statement) && !placed.directive.is_sequential() => {
                self.function.orphans.push(placed.directive.span)
            }
            Kind::Loop | Kind::Cache | Kind::Atomic(_) | Kind::Routine | Kind::DeclareTarget | Kind::HostOpenMp => {}
            _ if !in_block => {
                self.misplaced(placed, "this directive needs braces around it to be the body of an `if` or a loop")
            }
            Kind::Declare => self.declare_locals(placed),
            _ => drop(self.host_construct(placed, Placement::Standalone(placed.line), false)),
        }
        self.directed_host_statement(run, statement, in_block);
    }

    fn plain_host_statement(&mut self, statement: &ast::Stmt, in_block: bool) {
        let is_loop = matches!(statement.kind, Syntax::For(_) | Syntax::While(..) | Syntax::DoWhile(..));
        self.unit.host_steps.extend(is_loop.then_some(HostStep::LoopStart));
        let start = self.function.sequences.mark();
        match statement.kind {
            Syntax::Break | Syntax::Continue => self.function.sequences.jump(),
            Syntax::Goto(_) | Syntax::Return(_) | Syntax::Switch(..) | Syntax::Gap(..) => {
                self.function.sequences.barrier()
            }
            _ => {}
        }

        match &statement.kind {
            Syntax::Declaration(declaration) => {
                for declarator in &declaration.declarators {
                    declarator.walk(&mut |part| self.note_host_use(part));
                }
                self.declaration(declaration);
            }
            Syntax::Compound(statements) => self.host_block(statements),
            Syntax::Switch(value, statements) => {
                value.walk(&mut |part| self.note_host_use(part));
                self.host_block(statements);
            }
            Syntax::Label(_, labelled) => self.host_statement(labelled, in_block),
            Syntax::Gap(gap, names) => {
                self.note_host_words(statement.at);
                self.declare_unreadable(names, *gap, statement.at);
                self.skip_directives(statement.at);
                let hidden = self.directives.within(statement.at);
                if let Some(placed) = hidden.iter().find(|placed| !placed.directive.needs_device_code) {
                    self.diagnostics
                        .push(self.gap(*gap, statement.at).label(placed.directive.span, "it holds this directive"));
                }
            }
            _ => self.scoped(|this| {
                let children = statement.children();
                let (start, bodies) = children.split_at(if is_loop { children.len() - 1 } else { 0 });
                let outer = this.function.indices.len();
                let has_directives = !this.directives.within(statement.at).is_empty();
                this.function.indices.extend(restarted_index(statement).filter(|_| !has_directives));
                start.iter().for_each(|start| this.host_statement(start, false));
                statement.expressions().into_iter().for_each(|value| value.walk(&mut |part| this.note_host_use(part)));
                bodies.iter().for_each(|body| this.host_statement(body, false));
                this.function.indices.truncate(outer);
            }),
        }
        if is_loop {
            self.unit.host_steps.push(HostStep::LoopEnd);
            self.function.sequences.end_loop(start);
        }
    }

    /// Records what one node of a host expression uses. Returns whether to go on to its operands.
    pub fn note_host_use(&mut self, expression: &ast::Expr) -> bool {
        let may_read_clock = match &expression.kind {
            ExprKind::Call(function, _) => !function.name().is_some_and(is_math_function),
            kind => matches!(kind, ExprKind::Gap(_)),
        };
        if may_read_clock {
            self.function.sequences.barrier();
        }

        match &expression.kind {
            ExprKind::Statements(statements) => {
                self.host_block(statements);
                return false;
            }
            ExprKind::Assign(None, target, value) if target.name().is_some() => {
                value.walk(&mut |part| self.note_host_use(part));
                self.unit.host_steps.extend(target.name().map(|name| HostStep::Sets(name.to_owned())));
                target.walk(&mut |part| self.note_host_use(part));
                return false;
            }
            ExprKind::Name(name) => self.note_host_name(name),
            ExprKind::Gap(_) => self.note_host_words(expression.at),
            _ => {}
        }
        !self.redirect(expression)
    }

    pub fn note_host_words(&mut self, at: TextRange) {
        for word in lexer::code(self.text, at).into_iter().filter(|token| token.kind == TokenKind::Word) {
            self.note_host_name(&word.spelling());
        }
    }

    fn note_host_name(&mut self, name: &str) {
        self.unit.host_steps.push(HostStep::Uses(name.to_owned()));
        if let Some(&Symbol::Host(object)) = self.scopes.local(name) {
            self.objects[object].is_mentioned |= !self.function.indices.iter().any(|index| index == name);
        }
    }

    fn site(&self, is_global: bool) -> common::Site {
        let HostFunction { name, data, .. } = &self.function;
        common::Site { procedure: name.clone(), parent: *data, is_global }
    }

    fn add_construct(&mut self, mut construct: Construct, placement: Placement) -> ConstructId {
        for DataClause { action, operand } in &mut construct.data {
            let is_constant = self.unit[operand.variable].host().is_some_and(|host| host.is_constant);
            if *action == DataAction::Copy && is_constant && operand.part != Part::Member {
                *action = DataAction::CopyIn;
            }
        }
        self.host.placements.push(placement);
        let id = self.unit.add_construct(construct);
        self.unit.host_steps.push(HostStep::Construct(id));
        id
    }

    fn host_construct(&mut self, placed: &Placed, placement: Placement, is_global: bool) -> ConstructId {
        let site = self.site(is_global);
        let construct = common::host_construct(self.resolver(placed), &placed.directive, site);
        self.add_construct(construct, placement)
    }

    /// Lowers a `declare` in a function. Its data lasts until the block ends, or for the whole run if the variables are
    /// static.
    fn declare_locals(&mut self, placed: &Placed) {
        let is_static = |name: &str| match self.scopes.local(name) {
            Some(&Symbol::Host(object)) => self.objects[object].storage == StorageClass::Static,
            _ => false,
        };
        let lasts = placed.directive.clauses.iter().all(|clause| match &clause.kind {
            ClauseKind::Data(DataAction::Create { .. } | DataAction::CopyIn, items) => {
                items.iter().all(|item| item.text.split('[').next().is_some_and(|name| is_static(name.trim_end())))
            }
            _ => false,
        });

        self.function.is_declaring = true;
        if lasts {
            self.host_construct(placed, Placement::Standalone(placed.line), true);
        } else {
            self.function.data = Some(self.host_construct(placed, Placement::RestOfBlock(placed.line), false));
        }
        self.function.is_declaring = false;
    }

    /// Hides the loop hints before a directive, such as `#pragma unroll`. Once the directive is code, they no longer
    /// precede a loop.
    pub fn silence_loop_hints(&mut self, statement: &ast::Stmt, placed: &Placed) {
        self.host.silenced.extend(self.directives.loop_hints(TextRange::new(statement.lead.start, placed.line.start)));
    }

    fn compute_construct(&mut self, placed: &'t Placed, run: &[&'t Placed], statement: &ast::Stmt) {
        self.silence_loop_hints(statement, placed);
        // Hide the inner OpenMP directives too, since the host compiler may refuse them without their `target`.
        if placed.directive.api == Api::OpenMp {
            let inner = self.directives.within(TextRange::new(placed.line.end, statement.at.end)).iter();
            let shares_work = |inner: &&Placed| matches!(inner.directive.kind, Kind::Loop | Kind::HostOpenMp);
            self.host.silenced.extend(inner.filter(shares_work).map(|inner| inner.line));
        }

        let (span, kind) = (placed.directive.span, Some(placed.directive.compute_kind()));
        self.code = DeviceCode { span, kind, api: Some(placed.directive.api), ..DeviceCode::default() };
        self.context = Context::Device;
        let mut region = self.scoped(|this| {
            if let Kind::Combined(_) = placed.directive.kind {
                return this.loop_region(placed, run, statement);
            }
            let ((), body) = this.collect(|this| this.directed_statement(run, statement));
            common::LoweredBody { body, cached: Vec::new() }
        });
        if let [ir::Stmt { kind: StmtKind::Block(inner), .. }] = &mut region.body[..] {
            region.body = mem::take(inner);
        }
        self.eliminate_inward_gotos(&mut region.body);

        let site = self.site(false);
        let mut construct = common::compute(self.resolver(placed), &placed.directive, site, region, Vec::new());
        self.resolve_parts_in_region(&mut construct);
        self.find_members(&mut construct);
        (self.context, self.code) = (Context::Host, DeviceCode::default());
        let text = ConstructText { directive: placed.line, end: statement.at.end };
        let id = self.add_construct(construct, Placement::Around(text));
        self.function.sequences.region(id);
    }
}
