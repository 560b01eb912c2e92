//! Atomic statements, as the hardware's own operation wherever there is one.

use super::function::Function;
use crate::analysis::reduction::{combination, uses_old};
use crate::ir::*;

impl Function<'_> {
    pub fn atomic(&mut self, atomic: &Atomic) {
        let scope = self.names.open_scope();
        self.old = self.names.fresh("old");
        let Atomic { target, update, capture } = atomic;
        let (ty, address, old) = (self.file.type_name(&target.ty), self.address(target), &self.old);
        let keep = capture.as_ref().map_or(String::new(), |capture| format!("{} = ", self.lvalue(capture)));
        let is_own = self.frame.is_thread_private(self.unit(), target);
        let line = match (update, update.as_ref().and_then(combination)) {
            _ if self.counts.contains(&target.variable) => format!("accx::count_at({address});"),
            (None, _) if is_own => format!("{keep}{};", self.lvalue(target)),
            // A GPU has no atomic operations on a thread's own memory, and needs none.
            (Some(update), _) if is_own => {
                let kept = if keep.is_empty() { keep } else { format!(" {keep}{old};") };
                format!("{{ const auto {old} = {0}; {0} = {1};{kept} }}", self.lvalue(target), self.value(update))
            }
            (None, _) => format!("{keep}accx::atomic_read({address});"),
            (Some(update), _) if !uses_old(update) => {
                format!("{keep}accx::atomic_exchange({address}, {});", self.exact(update))
            }
            (_, Some((op, operand))) => {
                let function = if capture.is_some() { "atomic_combine" } else { "atomic_accumulate" };
                let function = match &self.atomic_cache {
                    Some(cache) => format!("{cache}.accumulate"),
                    None => format!("accx::{function}<accx::op::{}>", op.name()),
                };
                format!("{keep}{function}({address}, {});", self.exact(&operand))
            }
            (Some(update), None) => {
                let parameter = self.file.declaration(&target.ty, old);
                format!(
                    "{keep}accx::atomic_update({address}, [&]({parameter}) -> {ty} {{ return {}; }});",
                    self.value(update)
                )
            }
        };
        self.code.line(line);
        self.names.close_scope(scope);
    }
}
