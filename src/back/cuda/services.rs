//! What kernels and routines ask of the runtime's services: the arena, a stack for recursion, and output.

use super::File;
use super::code::Code;
use super::function::Function;
use super::locals::without_empty_extents;
use super::routine::device_symbol;
use crate::ir::*;
use crate::plan::Needs;
use crate::source::quoted;

/// The `accx_routine` that tells other files what a routine needs.
pub fn needs_symbol(symbol: &str) -> String {
    device_symbol(symbol).replacen("device", "routine", 1)
}

fn flags(needs: &Needs) -> Vec<String> {
    let all =
        [("ACCX_NEEDS_ARENA", needs.arena), ("ACCX_NEEDS_STACK", needs.stack), ("ACCX_NEEDS_OUTPUT", needs.output)];
    all.into_iter().filter(|(_, is_needed)| *is_needed).map(|(flag, _)| flag.to_owned()).collect()
}

impl File<'_> {
    fn external_needs(&self, needs: &Needs) -> Vec<String> {
        let symbols = needs.external.iter().filter_map(|&routine| self.unit[routine].symbol.as_deref());
        symbols.map(|symbol| format!("&{}", needs_symbol(symbol))).collect()
    }

    pub fn describe_routine(&self, routine: RoutineId, symbol: &str, code: &mut Code) {
        let (needs, name) = (self.plan.routine_needs(self.unit, routine), needs_symbol(symbol));
        let (flags, callees) = (flags(&needs), self.external_needs(&needs));
        let flags = if flags.is_empty() { "0".to_owned() } else { flags.join(" | ") };
        let list = if callees.is_empty() { "nullptr".to_owned() } else { name.replacen("routine", "callees", 1) };
        if !callees.is_empty() {
            code.line(format!("static const accx_routine *const {list}[] = {{{}}};", callees.join(", ")));
        }
        code.line(format!("extern \"C\" const accx_routine {name} = {{{flags}, {}, {list}}};", callees.len()));
    }
}

impl Function<'_> {
    /// The launcher's argument for a kernel that has these needs.
    pub fn request_services(&mut self, needs: &Needs) -> String {
        let mut terms = flags(needs);
        let external = self.file.external_needs(needs);
        if !external.is_empty() {
            let name = self.names.fresh("callees_need");
            let calls: Vec<String> = external.iter().map(|routine| format!("accx_needs_of({routine})")).collect();
            self.code.line(format!("static const int {name} = {};", calls.join(" | ")));
            terms.push(name);
        }
        format!("accx::services_for{{{}}}", terms.join(" | "))
    }

    /// Checks the stack, and declares the routine's locals in the arena where no jump can pass them.
    pub fn begin_frame(&mut self, routine: RoutineId) {
        let (plan, unit) = (self.file.plan, self.unit());
        self.is_recursive = plan.checks_stack(unit, routine);
        if self.is_recursive {
            self.mark(unit[routine].span);
            self.code.line("accx::check_stack();");
        }
        let mut locals = Vec::new();
        walk(unit[routine].body.as_deref().unwrap_or_default(), &mut |stmt| match stmt.kind {
            StmtKind::Declare(local, _) if plan.in_arena.contains(&local) => locals.push(local),
            _ => {}
        });
        for local in locals {
            let (name, ty) = (self.introduce(local).name.clone(), without_empty_extents(&unit[local].ty));
            let storage = self.names.fresh(&format!("{name}_storage"));
            self.mark(unit[local].span);
            self.code.line(format!("accx::arena_array<{}> {storage}(1);", self.file.type_name(&ty)));
            self.code.line(format!("{} = *{storage}.data();", self.file.declaration(&ty, &format!("&{name}"))));
        }
    }

    /// The text of each `%s` is copied to the host, so those arguments are marked.
    pub fn print_call(&self, stream: Stream, format: &[u8], values: &[Expr]) -> String {
        let mut arguments: Vec<String> = values.iter().map(|value| self.variadic_argument(value)).collect();
        for conversion in Conversion::all(format) {
            let (b's', Some(position)) = (conversion.letter, conversion.argument) else { continue };
            let precision = match conversion.precision {
                None => String::new(),
                Some(Count::Given(bytes)) => format!(", {bytes}"),
                Some(Count::Argument(at)) => format!(", int({})", arguments[at]),
            };
            arguments[position] = format!("accx::text({}{precision})", arguments[position]);
        }
        arguments.insert(0, quoted(format));
        let function = if stream == Stream::Error { "print_error" } else { "print" };
        format!("accx::{function}({})", arguments.join(", "))
    }

    pub fn variadic_argument(&self, value: &Expr) -> String {
        match &value.kind {
            ExprKind::Text(bytes) => quoted(bytes),
            _ => self.exact(value),
        }
    }
}
