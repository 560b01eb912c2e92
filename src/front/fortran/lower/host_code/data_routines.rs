//! Calls of the runtime's data routines (§3.2), for which gfortran describes some arrays wrongly.
//!
//! It computes strides from a field that it leaves unset where an assignment such as `a = reshape(...)` has allocated
//! the array. The runtime cannot tell those strides from a pointer's, so the call says which arrays are allocatable:
//!
//! ```text
//! call acc_copyin(a)        call acc_copyin(accx_describe(a))
//! ```
//!
//! A pointer or an associate name may stand for components, as after `p => a%x`. gfortran then misplaces a section of
//! it, and gives `acc_is_present` a packed copy. So the call says where the section starts:
//!
//! ```text
//! call acc_copyin(p(2:n))   call acc_copyin(accx_describe_view(p(2:n), p(::accx_one()), [2 - lbound(p, 1)]))
//! ```

use super::HostWalker;
use crate::front::fortran::ast::{Argument, Expr, ExprKind, Stmt, StmtKind};
use crate::front::fortran::host::{Description, Selection, every_element};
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
        for (position, argument) in arguments.iter().enumerate() {
            let Subscript::Value(value) = &argument.value else { continue };
            self.at = value.at;
            let span = self.span_of(value.at);
            if let Some(description) = self.operands().check_argument(&routine, position, argument, span) {
                let procedure = self.current_procedure();
                self.host.described_arguments.push((procedure, value.at, description));
            }
        }
    }
}

impl HostOperands<'_, '_> {
    /// Does the same for a call in a clause, as in `if (acc_is_present(a))`.
    pub fn describe_arguments(&mut self, callee: &Expr, arguments: &mut [Argument], span: Span) {
        let Some(routine) = self.data_routine(callee) else { return };
        for (position, argument) in arguments.iter_mut().enumerate() {
            if let Some(description) = self.check_argument(&routine, position, argument, span)
                && let Subscript::Value(value) = &mut argument.value
            {
                // The clause is only printed from here on.
                value.kind = ExprKind::Name(description.call(&value.to_string()));
            }
        }
    }

    /// The call that an argument of the runtime must go through, if any.
    pub fn description(&mut self, argument: &Expr) -> Option<Description> {
        let Designated { object, selection, .. } = self.designated(argument).ok()?;
        if !self.host.is_for_gfortran || object.needs_type_erasure {
            return None;
        }
        if object.is_assumed_rank {
            return Some(Description { function: "accx_describe_assumed_rank", ..Description::default() });
        }
        if object.is_allocatable_array {
            return Some(Description { function: "accx_describe", ..Description::default() });
        }

        let Selection { array, first, .. } =
            selection.filter(|selection| selection.suffix.is_empty() && !object.has_deferred_length)?;
        let mut description = Description { function: "accx_describe_view", ..Description::default() };
        if object.is_passed_as_section {
            description.subscripts = every_element(first.len());
        }
        if first.iter().any(Option::is_some) {
            let scope = self.scope;
            let lbound = if self.names.may_hide(scope, "lbound") { "accx_lbound" } else { "lbound" };
            let skipped = first.iter().zip(1..).map(|(subscript, dimension)| match subscript {
                Some(subscript) => format!("({subscript}) - {lbound}({array}, {dimension}, 8)"),
                None => "0".to_owned(),
            });
            let skipped = Vec::from_iter(skipped).join(", ");
            description.more = format!(", {array}{}, [integer(8) :: {skipped}]", every_element(first.len()));
        }
        Some(description)
    }

    /// The name of the routine that `callee` stands for, if gfortran compiles the call and the routine takes an array.
    fn data_routine(&mut self, callee: &Expr) -> Option<String> {
        self.library_routine(callee).filter(|name| self.host.is_for_gfortran && is_mentioned(name.as_bytes()))
    }

    /// Refuses an argument that has no sound description. Returns the call that it must go through, if any.
    fn check_argument(&mut self, routine: &str, position: usize, given: &Argument, span: Span) -> Option<Description> {
        let Subscript::Value(argument) = &given.value else { return None };
        // Anything that is not a variable, or that accx cannot resolve, is left to the host compiler.
        let Designated { object, part, element, .. } = self.designated(argument).ok()?;

        // `acc_is_present` is not `bind(c)`, so it would be given a packed copy of the components.
        let is_copied = routine == "acc_is_present" && part == Part::Member && object.rank.is_some_and(|it| it > 0);
        // The other routines are, and before version 12 a C descriptor has the wrong size for such a scalar.
        let loses_length = routine != "acc_is_present"
            && object.has_deferred_length
            && object.rank == Some(0)
            && self.names.gfortran_version().is_some_and(|version| version < 12);
        let is_misplaced = object.selection.is_some_and(|it| !it.suffix.is_empty() || object.has_deferred_length);
        let loses_address =
            !is_device_address(routine, position, given.keyword.as_deref()) && self.misdescribes_c_pointer(&element);
        if is_misplaced || is_copied || loses_length || loses_address {
            let message = format!("gfortran cannot be relied on to pass `{argument}` to `{routine}`");
            let help = "name it in a directive instead";
            self.diagnostics.push(codes::UNSUPPORTED.at(span, message).help(help));
        }
        self.description(argument)
    }
}

/// Whether an argument of a routine is a C pointer that is passed by value, and not data.
fn is_device_address(routine: &str, position: usize, keyword: Option<&str>) -> bool {
    match (keyword, routine.trim_end_matches("_async")) {
        // `openacc_lib.h` has the short names.
        (Some(keyword), _) => keyword.starts_with("data_dev") || ["ddst", "dsrc"].contains(&keyword),
        (None, "acc_memcpy_device") => true,
        (None, "acc_memcpy_to_device") => position == 0,
        (None, "acc_memcpy_from_device" | "acc_map_data") => position == 1,
        (None, _) => false,
    }
}
