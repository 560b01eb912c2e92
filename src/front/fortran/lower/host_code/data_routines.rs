//! Calls of the runtime's data routines (§3.2), for which gfortran describes some arrays wrongly.
//!
//! It computes strides from a field that it leaves unset where an assignment such as `a = reshape(...)` has allocated
//! the array. The runtime cannot tell those strides from a pointer's, so the call says which arrays are allocatable:
//!
//! ```text
//! call acc_copyin(a)        call acc_copyin(accx_describe(a))
//! ```

use super::HostWalker;
use crate::front::fortran::ast::{Argument, Expr, ExprKind, Stmt, StmtKind};
use crate::front::fortran::lower::operands::{Designated, HostOperands};
use crate::front::fortran::lower::prelude::*;

/// What follows `acc_` at the start of the name of each routine that takes an array.
const PREFIXES: [&str; 14] = [
    "copyin",
    "copyout",
    "create",
    "delete",
    "deviceptr",
    "is_present",
    "map_data",
    "memcpy_",
    "pcopyin",
    "pcreate",
    "present_or_",
    "unmap_data",
    "update_",
    "wait_any",
];

/// Whether a text may call one of the routines.
pub fn is_mentioned(text: &[u8]) -> bool {
    let starts_with = |at: usize, word: &str| {
        text.get(at..at + word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
    };
    memchr::memchr_iter(b'_', text)
        .any(|at| at >= 3 && starts_with(at - 3, "acc") && PREFIXES.iter().any(|prefix| starts_with(at + 1, prefix)))
}

impl HostWalker<'_, '_> {
    /// Handles the calls in a statement, leaving out those in the blocks that it holds.
    pub fn data_routine_calls(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Call(callee, arguments) => self.data_routine_call(callee, arguments),
            StmtKind::LogicalIf(_, inner) => self.data_routine_calls(inner),
            _ => {}
        }
        for expr in stmt.exprs() {
            expr.walk(&mut |part| {
                if let ExprKind::Apply(callee, arguments) = &part.kind {
                    self.data_routine_call(callee, arguments);
                }
            });
        }
    }

    fn data_routine_call(&mut self, callee: &Expr, arguments: &[Argument]) {
        let Some(routine) = self.operands().data_routine(callee) else { return };
        for argument in arguments {
            let Subscript::Value(value) = &argument.value else { continue };
            self.at = value.at;
            let span = self.span_of(value.at);
            if self.operands().check_argument(&routine, value, span) {
                let procedure = self.current_procedure();
                self.host.allocatable_arguments.push((procedure, value.at));
            }
        }
    }
}

impl HostOperands<'_, '_> {
    /// Does the same for a call in a clause, as in `if (acc_is_present(a))`.
    pub fn describe_arguments(&mut self, callee: &Expr, arguments: &mut [Argument], span: Span) {
        let Some(routine) = self.data_routine(callee) else { return };
        for argument in arguments {
            if let Subscript::Value(value) = &mut argument.value
                && self.check_argument(&routine, value, span)
            {
                let function = Expr { kind: ExprKind::Name("accx_describe".into()), at: value.at };
                let array = Argument { keyword: None, value: Subscript::Value(value.clone()) };
                value.kind = ExprKind::Apply(Box::new(function), vec![array]);
            }
        }
    }

    /// Whether an argument of the runtime must go through `accx_describe`.
    pub fn needs_describing(&mut self, argument: &Expr) -> bool {
        let is_affected = |it: Designated| it.object.is_allocatable_array && !it.object.needs_type_erasure;
        self.host.is_for_gfortran && self.designated(argument).is_ok_and(is_affected)
    }

    /// The name of the routine that `callee` stands for, if gfortran compiles the call and the routine takes an array.
    fn data_routine(&mut self, callee: &Expr) -> Option<String> {
        self.library_routine(callee).filter(|name| self.host.is_for_gfortran && is_mentioned(name.as_bytes()))
    }

    /// Refuses an argument that has no sound description. Returns whether it must go through `accx_describe`.
    fn check_argument(&mut self, routine: &str, argument: &Expr, span: Span) -> bool {
        // Anything that is not a variable, or that accx cannot resolve, is left to the host compiler.
        let Ok(Designated { object, part, .. }) = self.designated(argument) else { return false };

        // `acc_is_present` is not `bind(c)`, so it would be given a packed copy of the components.
        let is_copied = routine == "acc_is_present" && part == Part::Member && object.rank.is_some_and(|it| it > 0);
        // The other routines are, and before version 12 a C descriptor has the wrong size for such a scalar.
        let loses_length = routine != "acc_is_present"
            && object.has_deferred_length
            && object.rank == Some(0)
            && self.names.gfortran_version().is_some_and(|version| version < 12);
        if object.selection.is_some() || is_copied || loses_length {
            let message = format!("gfortran cannot be relied on to pass `{argument}` to `{routine}`");
            let help = "name it in a directive instead";
            self.diagnostics.push(codes::UNSUPPORTED.at(span, message).help(help));
        }
        self.needs_describing(argument)
    }
}
