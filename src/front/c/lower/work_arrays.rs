//! Finds the local arrays of a host function that only its regions use, and that a pointer could stand in for.

use super::host_variables::extent_text;
use crate::front::c::context::Lowerer;
use crate::front::c::host::{ArrayDeclaration, HostInput, Placement};
use crate::front::c::parse::ast::{self, StmtKind as Syntax};
use crate::front::c::parse::lexer::{self, Token};
use crate::front::c::sema::types::{CType, Extent};
use crate::ir::WorkArray;
use crate::source::TextRange;

impl Lowerer<'_> {
    /// `at` is the whole function, which has been walked. Its host inputs start at `first_input`.
    pub fn note_work_arrays(&mut self, function: &ast::Function, at: TextRange, first_input: usize) {
        // A jump could skip the allocation or the release, and a clause could ask for the size of the pointer.
        let tokens = lexer::code(self.text, at);
        let is_jump = |token: &Token| token.is("goto") || token.text.ends_with(b"setjmp");
        let mut directives = self.directives.within(at).iter();
        if tokens.iter().any(is_jump) || directives.any(|placed| placed.directive.text.contains("sizeof")) {
            return;
        }

        for statement in &function.body {
            let Syntax::Declaration(declaration) = &statement.kind else { continue };
            for declarator in &declaration.declarators {
                let Some(object) = self.objects.iter().rfind(|object| object.at == declarator.at) else { continue };
                let Some(&(variable, _)) = object.variable.as_ref() else { continue };
                let is_array = matches!(object.declared.ty, CType::Array(..))
                    && self.unit[variable].ty.element().is_some_and(|element| !element.is_pointer());
                let is_used_on_device = |pair: &[Token]| pair[1].is("[") && self.is_in_compute_region(pair[0].at);
                let mut uses = tokens.windows(2).filter(|pair| pair[0].is(&object.name) && pair[0].at != object.at);
                if is_array
                    && !object.is_static()
                    && uses.all(is_used_on_device)
                    && let Some(bounds_end) = end_of_bounds(&tokens, declarator.at)
                {
                    self.unit.work_arrays.push(WorkArray { variable, is_on_heap: false });
                    let rows = save_rows(&object.name, &object.declared.ty, &mut self.host.inputs[first_input..]);
                    let declaration = ArrayDeclaration { name: declarator.at, bounds_end, end: statement.at.end, rows };
                    self.host.work_arrays.push(declaration);
                }
            }
        }
    }

    fn is_in_compute_region(&self, at: TextRange) -> bool {
        self.unit.constructs.iter().zip(&self.host.placements).any(|(construct, placement)| {
            matches!(placement, Placement::Around(text) if (text.directive.end..text.end).contains(&at.start))
                && construct.compute().is_some()
        })
    }
}

/// If an array's first extent is known only at run time, makes the inputs take it from a variable, and gives its name.
/// They could not measure a pointer.
fn save_rows(name: &str, ty: &CType, inputs: &mut [HostInput]) -> Option<String> {
    let measured = extent_text(name, ty).filter(|_| matches!(ty, CType::Array(_, Extent::Host)))?;
    let rows = format!("accx_rows_of_{name}");
    for input in inputs {
        if let HostInput::Section { dimensions, .. } = input {
            dimensions.iter_mut().for_each(|dimension| dimension.extent = dimension.extent.replace(&measured, &rows));
        }
    }
    Some(rows)
}

/// Where the brackets after a declared name end, unless an initialiser or an attribute follows them.
fn end_of_bounds(tokens: &[Token], name: TextRange) -> Option<usize> {
    let mut next = tokens.iter().position(|token| token.at == name)? + 1;
    while tokens.get(next)?.is("[") {
        next = lexer::skip_group(tokens, next);
    }
    (tokens[next].is(",") || tokens[next].is(";")).then(|| tokens[next - 1].at.end)
}
