//! Statements and control flow.

use super::code::file_literal;
use super::expr::{Precedence, scaling};
use super::function::{Function, JumpTarget};
use crate::ir::*;
use crate::source::quoted;

impl Function<'_> {
    pub fn block(&mut self, block: &[Stmt]) {
        let has_label = block.iter().any(|stmt| matches!(stmt.kind, StmtKind::Label(_)));
        let mut rest = block;
        self.scoped(|this| {
            while let [stmt, after @ ..] = rest {
                rest = after;
                match (&stmt.kind, after.first().map(|next| &next.kind)) {
                    (StmtKind::Declare(view, _), Some(StmtKind::Bind(bound, base, axes)))
                        if view == bound && !has_label =>
                    {
                        this.bind(*view, base, axes, true);
                        rest = &after[1..];
                    }
                    _ => this.stmt(stmt, has_label),
                }
            }
        });
    }

    pub fn stmt(&mut self, stmt: &Stmt, may_be_skipped: bool) {
        if self.check_statement(stmt) {
            return;
        }
        // Statements that the passes added get no line marker of their own.
        let is_scaffolding = match &stmt.kind {
            StmtKind::Declare(_, value) => {
                value.as_ref().is_none_or(|value| !value.any(&|node| node.place().is_some()))
            }
            StmtKind::If(condition, ..) => matches!(condition.kind, ExprKind::IsLeader(_)),
            kind => matches!(kind, StmtKind::Collective(..) | StmtKind::Block(_)),
        };
        if !is_scaffolding {
            self.mark(stmt.span);
        }

        let line = match &stmt.kind {
            StmtKind::Declare(variable, value) => {
                return self.declare(*variable, value.as_ref(), may_be_skipped, stmt.span);
            }
            StmtKind::Allocate(view, bounds) => return self.allocate(*view, bounds),
            StmtKind::Bind(view, base, axes) => return self.bind(*view, base, axes, false),
            StmtKind::Assign(target, value) => self.assignment(target, value),
            StmtKind::Call(call) => self.call(call),
            StmtKind::Atomic(atomic) => return self.atomic(atomic),
            StmtKind::If(condition, then, otherwise) => return self.conditional(condition, then, otherwise),
            StmtKind::Loop(counted) => return self.checked_loop(counted, |this| this.counted(counted, stmt.span)),
            StmtKind::While(repeat) => return self.repeat(repeat),
            StmtKind::Switch(switch) => return self.switch(switch),
            StmtKind::Block(block) => {
                self.code.open("");
                self.block(block);
                return self.code.close();
            }
            StmtKind::Break(label) => self.leave(*label, false),
            StmtKind::Continue(label) => self.leave(*label, true),
            StmtKind::Goto(label) => format!("goto {}", self.label(*label)),
            StmtKind::Label(label) => format!("{}:", self.label(*label)),
            StmtKind::Return(None) => "return".to_owned(),
            StmtKind::Return(Some(value)) => format!("return {}", self.value(value)),
            StmtKind::Print(stream, format, values) => self.print_call(*stream, format, values),
            StmtKind::Stop(format, _) if self.is_launcher => {
                format!("accx_fail(region, {})", quoted(format.trim_ascii_end()))
            }
            StmtKind::Stop(format, values) => {
                let (file, line) = (file_literal(self.file.sources, stmt.span), self.file.sources.line(stmt.span));
                format!("accx::stop({file}, {line}, {})", self.formatted(format, values))
            }
            StmtKind::Prefetch(load) => {
                format!("accx::prefetch(&{})", self.lvalue(load.place().expect("a load has a place")))
            }
            StmtKind::Collective(scope, collective) => self.collective(*scope, collective),
            StmtKind::Launch(number) => return self.scoped(|this| this.launch(*number)),
            StmtKind::Host(op) => return self.host_op(op),
        };
        self.code.line(line + ";");
    }

    fn assignment(&self, target: &Place, value: &Expr) -> String {
        use BinaryOp::*;
        let place = self.lvalue(target);
        // For these types `+=` is a function, whose reference cannot bind to a packed field.
        let may_be_packed = matches!(target.ty, Type::Complex(_) | Type::EXTENDED | Type::QUAD)
            && self.file.records.keys().any(|&record| self.unit()[record].is_packed);
        match &value.kind {
            ExprKind::Binary(op @ (Add | Subtract | Multiply | Divide), left, right)
                if matches!(&left.kind, ExprKind::Load(old) if old == target)
                    && !may_be_packed
                    && scaling(*op, left, right).is_none()
                    && !(*op == Multiply && self.file.options.no_fused_multiply_add) =>
            {
                format!("{place} {}= {}", op.symbol(), self.value(right))
            }
            _ => format!("{place} = {}", self.value(value)),
        }
    }

    fn formatted(&self, format: &[u8], values: &[Expr]) -> String {
        let argument = |value: &Expr| self.variadic_argument(value);
        std::iter::once(quoted(format)).chain(values.iter().map(argument)).collect::<Vec<_>>().join(", ")
    }

    fn collective(&self, scope: ExecutionScope, collective: &Collective) -> String {
        let name = format!("accx::{}", scope.name());
        match collective {
            Collective::Barrier => format!("{name}::barrier()"),
            Collective::Broadcast(variable) => format!("{0} = {name}::broadcast({0})", self.binding(*variable).name),
            Collective::Reduce { op, partial, target } => {
                let call = format!("{name}::reduce<accx::op::{}>({}", op.name(), self.binding(*partial).name);
                match scope {
                    ExecutionScope::Grid => format!("{call}, {}, {})", self.address(target), self.scratch[partial]),
                    _ => format!("{} = {call})", self.lvalue(target)),
                }
            }
        }
    }

    fn conditional(&mut self, condition: &Expr, then: &Block, mut otherwise: &[Stmt]) {
        self.code.open(format!("if ({})", self.condition(condition)));
        self.block(then);
        while let [Stmt { kind: StmtKind::If(condition, then, rest), span }] = otherwise {
            self.mark(*span);
            self.code.reopen(&format!("else if ({})", self.condition(condition)));
            self.block(then);
            otherwise = rest;
        }
        if !otherwise.is_empty() {
            self.code.reopen("else");
            self.block(otherwise);
        }
        self.code.close();
    }

    fn condition(&self, condition: &Expr) -> String {
        match &condition.kind {
            ExprKind::Convert(tested) if !matches!(tested.ty, Type::Complex(_) | Type::EXTENDED | Type::QUAD) => {
                self.exact(tested)
            }
            _ => self.loose(condition).at(Precedence::Select),
        }
    }

    fn repeat(&mut self, repeat: &While) {
        self.code.open(format!("while ({})", self.condition(&repeat.condition)));
        let done = self.loop_body(repeat.label, false, &repeat.body, &repeat.latch);
        self.code.close();
        self.landing(done);
    }

    /// Prints a loop's body and latch, and gives the label that must follow the loop, if any.
    pub fn loop_body(&mut self, label: LabelId, is_lambda: bool, body: &[Stmt], latch: &[Stmt]) -> Option<String> {
        let continues = |block: &[Stmt]| any_stmt(block, &|stmt| stmt.kind == StmtKind::Continue(label));
        let from_inner_loop = any_stmt(body, &|stmt| {
            matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::While(_)) && continues(std::slice::from_ref(stmt))
        });
        let needs_label = !is_lambda && (from_inner_loop || !latch.is_empty() && continues(body));
        let next = needs_label.then(|| self.label_names.fresh(&format!("next_{}", self.unit()[label])));

        self.check_iteration();
        self.jump_targets.push(JumpTarget { label, is_lambda, next: next.clone(), done: None });
        if next.is_some() {
            self.code.open("");
            self.block(body);
            self.code.close();
            self.landing(next);
            self.block(latch);
        } else if latch.is_empty() {
            self.block(body);
        } else {
            // They share one pair of braces, so their locals need different names.
            self.block(&[body, latch].concat());
        }
        self.jump_targets.pop().and_then(|target| target.done)
    }

    pub fn landing(&mut self, label: Option<String>) {
        if let Some(label) = label {
            self.code.line(format!("{label}:;"));
        }
    }

    fn switch(&mut self, switch: &Switch) {
        self.code.open(format!("switch ({})", self.exact(&switch.value)));
        self.jump_targets.push(JumpTarget { label: switch.label, is_lambda: false, next: None, done: None });
        for case in &switch.cases {
            let label = |&value: &i64| format!("case {}:", self.value(&Expr::int(value, switch.value.ty.clone())));
            let labels: Vec<String> =
                case.values.iter().map(label).chain(case.is_default.then(|| "default:".to_owned())).collect();
            self.code.open(labels.join(" "));
            self.block(&case.body);
            self.code.close();
        }
        self.code.close();
        let done = self.jump_targets.pop().and_then(|target| target.done);
        self.landing(done);
    }

    /// `break` or `continue` if that reaches the statement, and otherwise a `goto`.
    fn leave(&mut self, label: LabelId, continues: bool) -> String {
        let position = self
            .jump_targets
            .iter()
            .rposition(|target| target.label == label)
            .expect("a branch names a statement around it");
        let is_innermost = position + 1 == self.jump_targets.len();
        let name = format!("after_{}", self.unit()[label]);
        let target = &mut self.jump_targets[position];
        match &target.next {
            _ if continues && target.is_lambda => "return".to_owned(),
            Some(next) if continues => format!("goto {next}"),
            None if continues => "continue".to_owned(),
            _ if is_innermost => "break".to_owned(),
            _ => format!("goto {}", target.done.get_or_insert_with(|| self.label_names.fresh(&name))),
        }
    }

    fn label(&mut self, label: LabelId) -> String {
        let wanted = &self.unit()[label];
        let wanted =
            if wanted.starts_with(|c: char| c.is_ascii_digit()) { format!("label_{wanted}") } else { wanted.clone() };
        self.labels.entry(label).or_insert_with(|| self.label_names.fresh(&wanted)).clone()
    }
}
