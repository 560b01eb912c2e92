//! `acc_attach` and `acc_detach` (§3.2.29). A library routine would be given only the pointer's target, and could not
//! tell where the pointer itself is stored. So each call is lowered as the equivalent directive.

use super::HostWalker;
use crate::front::fortran::ast::{Argument, Expr, Stmt, StmtKind};
use crate::front::fortran::host::Action;
use crate::front::fortran::lower::prelude::*;

/// Whether a text may call one of the routines.
pub fn is_mentioned(text: &[u8]) -> bool {
    memchr::memchr_iter(b'_', text).any(|at| {
        let word = text.get(at.saturating_sub(3)..at + 7).unwrap_or_default();
        word.eq_ignore_ascii_case(b"acc_attach") || word.eq_ignore_ascii_case(b"acc_detach")
    })
}

impl HostWalker<'_, '_> {
    /// Adds the construct for a statement, if it is such a call. `ends_loop` says that its label closes a `do`.
    pub fn attachment(&mut self, stmt: &Stmt, at: &Action, ends_loop: bool) -> Fallible<()> {
        let StmtKind::Call(callee, arguments) = &stmt.kind else { return Ok(()) };
        let Some(routine) = self.library_routine(callee) else { return Ok(()) };
        let (action, kind) = match routine.trim_end_matches("_async") {
            "acc_attach" => (DataAction::Attach, ConstructKind::EnterData),
            "acc_detach" => (DataAction::Detach, ConstructKind::ExitData { finalize: false }),
            "acc_detach_finalize" => (DataAction::Detach, ConstructKind::ExitData { finalize: true }),
            _ => return Ok(()),
        };

        self.at = at.statement;
        let span = self.span_of(at.statement);
        if ends_loop {
            let problem = codes::UNSUPPORTED.at(span, format!("a call of `{routine}` cannot end a `do` loop"));
            return Err(problem.help("move the label to a `continue` after it"));
        }
        let is_async = routine.ends_with("_async");
        let wrong = self.invalid(format!("`{routine}` takes a pointer{}", if is_async { " and a queue" } else { "" }));
        if arguments.len() != 1 + usize::from(is_async) {
            return Err(wrong);
        }

        let argument = |position: usize, keyword: &str| {
            let named = arguments.iter().find(|argument| argument.keyword.as_deref() == Some(keyword));
            let found = named.or(arguments.get(position).filter(|argument| argument.keyword.is_none()));
            let text = Argument { keyword: None, ..found.ok_or_else(|| wrong.clone())?.clone() }.to_string();
            Fallible::Ok(Fragment { text, range: 0..0, span })
        };
        let operands = self.operands().item_operands(&argument(0, "ptr_addr")?)?;
        let data = operands.into_iter().map(|operand| DataClause { action, operand }).collect();
        let queue = is_async.then(|| self.operands().clause_value(&argument(1, "async_arg")?, ValueKind::Integer));
        let queue = queue.transpose()?.map(Queue::Numbered);
        let text = format!("call {routine}({})", Vec::from_iter(arguments.iter().map(Argument::to_string)).join(", "));
        let construct = Construct { queue, ..self.implied_construct(kind, text, data) };
        self.add_construct(construct, Placement::Instead(at.clone()));
        Ok(())
    }
}

impl UnitBuilder<'_> {
    /// The name that the `openacc` module or openacc_lib.h gives a callee, if it comes from there.
    pub fn library_routine(&mut self, callee: &Expr) -> Option<String> {
        let (name, scope) = (callee.as_name()?, self.scope);
        let [symbol] = self.names.lookup_without_compiler(scope, name)[..] else { return None };
        let symbol = &self.names[symbol];
        let is_ours = match &symbol.kind {
            SymbolKind::Generic(specifics) => specifics.iter().all(|specific| specific.starts_with("accx_f_")),
            _ => symbol.is(Attribute::Intrinsic),
        };
        is_ours.then(|| symbol.name.clone())
    }
}
