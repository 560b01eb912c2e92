//! Lowers the statements of device code, and the directives among them.

use std::collections::{HashMap, HashSet};
use std::mem;

use super::objects::Object;
use super::reduced_parts::ReducedPart;
use super::sequencing::has_unsequenced_effects;
use crate::analysis::references::References;
use crate::diag::{Diagnostic, Fallible, codes};
use crate::directive::{Api, Directive, Kind};
use crate::front::c::context::{Context, Lowerer};
use crate::front::c::directives::Placed;
use crate::front::c::parse::ast::{self, StmtKind as Syntax};
use crate::front::c::sema::constants::integer;
use crate::front::c::sema::types::CType;
use crate::front::common;
use crate::ir::{self, Block, Case, Expr, LabelId, Stmt, StmtKind, Switch, VarId};
use crate::source::{Span, TextRange};

/// The most values in a `case first ... last`, which is expanded into a list.
const CASE_RANGE_LIMIT: i128 = 1024;

/// The region or routine being lowered.
#[derive(Debug, Default)]
pub struct DeviceCode {
    pub block: Block,
    /// The span of the statement being lowered.
    pub span: Span,
    /// The routine's result type, or `None` in a compute region.
    pub result: Option<CType>,
    /// `None` in a routine.
    pub kind: Option<ir::ComputeKind>,
    pub api: Option<Api>,
    /// The loops and switches around the statement, innermost last, each with whether it is a loop.
    pub breakable: Vec<(LabelId, bool)>,
    pub labels: HashMap<String, LabelId>,
    /// The index of each counted loop so far that does not declare it.
    pub outer_indices: Vec<VarId>,
    /// What `cache` directives have named since the innermost `loop` directive.
    pub cached: Vec<VarId>,
    /// How many more levels of the loop nest are associated with the enclosing directive.
    pub associated_loops: usize,
    /// The current statement has unsequenced side effects, so each value that follows one must be saved in a temporary.
    pub saves_values: bool,
    /// The statement is under `atomic`.
    pub is_atomic: bool,
    /// The text and the object of its target, while its right side is lowered. That must name the same element, even if
    /// the subscripts take statements to compute.
    pub atomic_target: Option<(TextRange, Object)>,
    pub reduced_parts: Vec<ReducedPart>,
    /// The errors that wait until the file's calls are known, if this is a routine whose errors may.
    pub postponed: Option<Vec<Diagnostic>>,
    /// A `stop` may stand for the current statement, since no directive or jump needs it.
    pub may_stand_in: bool,
}

impl<'t> Lowerer<'t> {
    /// The directives in a range that are to be translated. Marks all of those in the range as reached.
    pub fn chosen_directives(&mut self, at: TextRange) -> Vec<&'t Placed> {
        let run = self.directives.within(at);
        if run.is_empty() || self.context == Context::Unevaluated {
            return Vec::new();
        }
        self.reached.extend(run.iter().map(|placed| placed.line));
        let directives: Vec<&Directive> = run.iter().map(|placed| &placed.directive).collect();
        let chosen = common::choose(&directives, self.code.api, self.diagnostics);
        run.iter().zip(chosen).filter_map(|(placed, is_chosen)| is_chosen.then_some(placed)).collect()
    }

    /// Checks that a directive is followed by the statement or `for` loop that it needs, and reports it if not.
    pub fn check_governed(&mut self, placed: &Placed, statement: &ast::Stmt) -> bool {
        let needs_loop = matches!(placed.directive.kind, Kind::Loop | Kind::Combined(_));
        let message = match &statement.kind {
            Syntax::For(_) | Syntax::Gap(..) => return true,
            Syntax::Compound(inner) if needs_loop && inner.len() == 2 => return self.check_governed(placed, &inner[0]),
            Syntax::Label(_, inner) => return self.check_governed(placed, inner),
            _ if needs_loop => "no `for` loop follows this directive",
            Syntax::End | Syntax::Declaration(_) | Syntax::Case(_) => "no statement follows this directive",
            _ => return true,
        };
        let problem = codes::MISPLACED_DIRECTIVE.at(placed.directive.span, message);
        let first = TextRange::new(statement.at.start, statement.at.start + 1);
        self.diagnostics.push(problem.label(self.span(first), "this follows it"));
        false
    }

    pub fn statement(&mut self, statement: &ast::Stmt) {
        let run = self.chosen_directives(statement.lead);
        let outer = mem::replace(&mut self.code.may_stand_in, run.is_empty());
        self.directed_statement(&run, statement);
        self.code.may_stand_in = outer;
    }

    /// Lowers a statement under the directives in `run`, outermost first.
    pub fn directed_statement(&mut self, run: &[&'t Placed], statement: &ast::Stmt) {
        let Some((&placed, run)) = run.split_first() else {
            let span = self.span(statement.at);
            let outer = mem::replace(&mut self.code.span, span);
            let saved = mem::replace(&mut self.code.saves_values, has_unsequenced_effects(statement));
            let lowered = self.plain_statement(statement);
            self.code.may_stand_in &= lowered.is_ok() || !has_label(statement);
            self.report(lowered);
            (self.code.span, self.code.saves_values) = (outer, saved);
            return;
        };

        let directive = &placed.directive;
        match directive.kind {
            Kind::Loop | Kind::Atomic(_) if !self.check_governed(placed, statement) => {}
            Kind::Loop => {
                let region = self.loop_region(placed, run, statement);
                let within = self.code.kind;
                let block = common::apply_loop(self.resolver(placed), directive, region, within);
                return self.code.block.extend(block);
            }
            Kind::Atomic(_) => {
                self.code.is_atomic = true;
                let ((), block) = self.collect(|this| this.directed_statement(run, statement));
                self.code.is_atomic = false;
                let block = common::atomic(self.resolver(placed), directive, block);
                if self.dialect.multicore {
                    self.adapt_atomic(placed.line, statement, &block);
                }
                return self.code.block.extend(block);
            }
            Kind::Cache => {
                let cached = common::cache(self.resolver(placed), directive);
                self.code.cached.extend(cached);
            }
            Kind::Routine | Kind::DeclareTarget | Kind::Declare => {}
            _ => self.misplaced(placed, "only the host can execute this directive, and it stands in device code"),
        }
        self.directed_statement(run, statement);
    }

    /// Lowers a statement in a scope of its own.
    pub fn nested(&mut self, statement: &ast::Stmt) -> Block {
        let ((), mut block) = self.collect(|this| this.scoped(|this| this.statement(statement)));
        match &mut block[..] {
            [Stmt { kind: StmtKind::Block(inner), .. }] => mem::take(inner),
            _ => block,
        }
    }

    /// Lowers a branch of an `if`. One that a constant condition rules out, as in `if (DEBUG)`, is dropped unchecked.
    fn branch(&mut self, statement: &ast::Stmt, is_dead: bool) -> Block {
        if !is_dead || has_label(statement) {
            return self.nested(statement);
        }
        self.skip_directives(statement.lead.to(statement.at));
        Block::new()
    }

    /// Ignores the directives in a range, so that they are not reported as misplaced.
    pub fn skip_directives(&mut self, at: TextRange) {
        self.reached.extend(self.directives.within(at).iter().map(|placed| placed.line));
    }

    pub fn block(&mut self, statements: &[ast::Stmt]) -> Block {
        self.collect(|this| this.scoped(|this| statements.iter().for_each(|statement| this.statement(statement)))).1
    }

    fn plain_statement(&mut self, statement: &ast::Stmt) -> Fallible<()> {
        let kind = match &statement.kind {
            Syntax::Declaration(declaration) => {
                self.declaration(declaration);
                return Ok(());
            }
            Syntax::Expression(Some(expression)) => return self.effects(expression),
            Syntax::Expression(None) | Syntax::End => return Ok(()),
            Syntax::Compound(statements) => StmtKind::Block(self.block(statements)),
            Syntax::If(condition, then, otherwise) => {
                let condition = self.condition(condition);
                let known = condition.as_ref().ok().and_then(Expr::as_int).map(|value| value != 0);
                let then = self.branch(then, known == Some(false));
                let otherwise = otherwise.as_ref().map(|otherwise| self.branch(otherwise, known == Some(true)));
                StmtKind::If(condition?, then, otherwise.unwrap_or_default())
            }
            Syntax::For(counted) => return self.scoped(|this| this.for_loop(counted, statement.at)),
            Syntax::While(condition, body) => self.while_loop(condition, body)?,
            Syntax::DoWhile(body, condition) => self.do_loop(body, condition)?,
            Syntax::Switch(value, statements) => return self.scoped(|this| this.switch(value, statements)),
            Syntax::Case(_) => {
                return Err(self.unsupported(statement.at, "a `case` label that is not directly inside its `switch`"));
            }
            Syntax::Label(name, labelled) => {
                let label = self.named_label(name);
                self.emit(StmtKind::Label(label));
                self.statement(labelled);
                return Ok(());
            }
            Syntax::Goto(name) => StmtKind::Goto(self.named_label(name)),
            Syntax::Break => StmtKind::Break(self.enclosing_label(|_| true)),
            Syntax::Continue => StmtKind::Continue(self.enclosing_label(|is_loop| is_loop)),
            Syntax::Return(value) => StmtKind::Return(match (value, self.code.result.clone()) {
                (Some(value), Some(CType::Void)) => self.effects(value).map(|()| None)?,
                (Some(value), Some(ty)) => Some(self.value_as(value, &ty)?),
                (None, Some(ty)) if ty != CType::Void => Some(super::operators::zero(&ty.ir())),
                _ => None,
            }),
            Syntax::Gap(gap, names) => {
                self.declare_unreadable(names, *gap, statement.at);
                self.skip_directives(statement.at);
                return Err(self.gap(*gap, statement.at));
            }
        };
        self.emit(kind);
        Ok(())
    }

    fn named_label(&mut self, name: &str) -> LabelId {
        *self.code.labels.entry(name.to_owned()).or_insert_with(|| self.unit.add_label(name.to_owned()))
    }

    /// The label for a `break` or `continue`. A branch out of the region gets a new label that no statement has.
    fn enclosing_label(&mut self, accepts: fn(bool) -> bool) -> LabelId {
        let enclosing = self.code.breakable.iter().rfind(|(_, is_loop)| accepts(*is_loop));
        enclosing.map_or_else(|| self.unit.add_label("outside".into()), |&(label, _)| label)
    }

    fn switch(&mut self, value: &ast::Expr, statements: &[ast::Stmt]) -> Fallible<()> {
        let value = self.integer(value)?;
        let label = self.unit.add_label("switch".into());
        self.code.breakable.push((label, false));

        let (mut cases, mut before) = (Vec::<Case>::new(), Block::new());
        for statement in statements {
            let Syntax::Case(values) = &statement.kind else {
                let ((), block) = self.collect(|this| this.statement(statement));
                cases.last_mut().map_or(&mut before, |case| &mut case.body).extend(block);
                continue;
            };
            if cases.last().is_none_or(|case| !case.body.is_empty()) {
                cases.push(Case { values: Vec::new(), is_default: false, body: Block::new() });
            }
            let listed = values.as_ref().map_or(Ok(Vec::new()), |values| self.case_values(values, &value.ty));
            if let Some((case, listed)) = cases.last_mut().zip(self.report(listed)) {
                case.is_default |= values.is_none();
                case.values.extend(listed);
            }
        }
        self.code.breakable.pop();

        // Of the statements before the first case, only the declarations have any effect.
        let uninitialised = |stmt: &Stmt| Some(StmtKind::Declare(declared(stmt)?, None).at(stmt.span));
        let mut block: Block = before.iter().filter_map(uninitialised).collect();
        self.hoist_shared_declarations(&mut cases, &mut block)?;
        block.push(StmtKind::Switch(Box::new(Switch { label, value, cases })).at(self.code.span));
        self.emit_scope(block);
        Ok(())
    }

    fn case_values(&mut self, values: &ast::Expr, ty: &ir::Type) -> Fallible<Vec<i64>> {
        let (first, last) = self.constant_range(values)?;
        let [first, last] =
            [first, last].map(|end| integer(&Expr::int(end, ty.clone())).expect("a switch is on an integer"));
        if last - first >= CASE_RANGE_LIMIT {
            let problem =
                self.unsupported(values.at, &format!("a `case` range of more than {CASE_RANGE_LIMIT} values"));
            return Err(problem.help("test the range with `if`"));
        }
        Ok((first..=last).map(|value| value as i64).collect())
    }

    /// Hoists out of the `switch` each declaration that a later `case` uses. In C it is in scope there, but in the IR
    /// it is not.
    fn hoist_shared_declarations(&self, cases: &mut [Case], hoisted: &mut Block) -> Fallible<()> {
        let mut used_later = HashSet::new();
        for case in cases.iter_mut().rev() {
            for stmt in &mut case.body {
                let Some(variable) = declared(stmt).filter(|variable| used_later.contains(variable)) else { continue };
                hoisted.push(StmtKind::Declare(variable, None).at(stmt.span));
                stmt.kind = match mem::replace(&mut stmt.kind, StmtKind::Block(Block::new())) {
                    StmtKind::Declare(_, Some(value)) if value.ty.rank() > 0 => {
                        let message = "an initialised array that a later `case` uses cannot be used in device code";
                        return Err(codes::UNSUPPORTED.at(stmt.span, message).help("declare it before the `switch`"));
                    }
                    StmtKind::Declare(_, Some(value)) => StmtKind::Assign(self.unit.place(variable), value),
                    _ => continue,
                };
            }
            used_later.extend(References::of(&case.body).places().map(|place| place.variable));
        }
        Ok(())
    }

    /// Emits statements, in a scope of their own if they declare anything.
    pub fn emit_scope(&mut self, mut block: Block) {
        if block.iter().any(|stmt| stmt.introduced().is_some()) {
            self.emit(StmtKind::Block(block));
        } else {
            self.code.block.append(&mut block);
        }
    }
}

fn declared(stmt: &Stmt) -> Option<VarId> {
    if let StmtKind::Declare(variable, _) = stmt.kind { Some(variable) } else { None }
}

fn has_label(statement: &ast::Stmt) -> bool {
    matches!(statement.kind, Syntax::Label(..) | Syntax::Case(_)) || statement.children().into_iter().any(has_label)
}
