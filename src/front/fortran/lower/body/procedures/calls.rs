//! Lowers the calls that `sema::calls` resolves: by name, by operator and by binding.

use crate::front::fortran::ast::{Argument, ExprKind};
use crate::front::fortran::lower::prelude::*;
use crate::front::fortran::sema::calls::Overload;

impl BodyLowerer<'_, '_> {
    pub fn call_statement(&mut self, procedure: &ast::Expr, arguments: &[Argument]) -> Fallible<()> {
        let result = match &procedure.kind {
            ExprKind::Name(name) => self.named_call(name, arguments, false)?,
            ExprKind::Component(base, name) => {
                self.reference(base).and_then(|base| self.bound_call(base, name, arguments))?
            }
            _ => return Err(self.unparsed("call")),
        };
        result.map_or(Ok(()), |_| Err(self.invalid(format!("`{procedure}` is not a subroutine"))))
    }

    /// Lowers `name(arguments)`. Returns `None` for a subroutine.
    pub fn named_call(&mut self, name: &str, arguments: &[Argument], is_function: bool) -> Fallible<Option<Value>> {
        let is_extension = !is_function && matches!(name, "abort" | "exit" | "flush");
        if is_extension && self.lookup(name)?.is_empty() && self.names.external(name).is_none() {
            if name == "flush" {
                return Ok(None);
            }
            let code = arguments.first().and_then(|argument| argument.value.exprs().pop());
            return self.stop(name == "abort", code).map(|()| None);
        }

        let found = self.lookup_callee(name)?;
        let built_in = found.first().map(|&id| &self.names[id]).filter(|symbol| symbol.is(Attribute::Intrinsic));
        if built_in.is_some_and(|symbol| symbol.name == "c_f_pointer") {
            return self.c_f_pointer(arguments).map(|()| None);
        }

        let actuals = self.actuals(arguments)?;
        if let ("present", [], [Actual { presence: Some(answer), .. }]) = (name, &found[..], &actuals[..]) {
            return Ok(Some(Value::Scalar(answer.clone())));
        }
        let has_varying_text = actuals.iter().any(|actual| actual.characters.is_some());
        match self.resolve_call(name, found, actuals, is_function)? {
            Callee::Procedure(procedure, actuals) => self.invoke(procedure, actuals),
            _ if has_varying_text => {
                let what = format!("giving `{name}` a character value whose length is not constant");
                Err(self.unsupported(what, "assign it to a variable of constant length first"))
            }
            Callee::Intrinsic(arguments) => self.intrinsic(arguments),
            Callee::Constructor(record, actuals) => Ok(Some(self.constructed_object(record, actuals)?.into())),
            Callee::StatementFunction(id, actuals) => self.statement_function(id, actuals).map(Some),
        }
    }

    pub fn actual(&self, value: Value, is_variable: bool) -> Actual<Value> {
        Actual { is_variable, storage: self.storage_kind(&value), ..Actual::positional(value) }
    }

    /// Calls the procedure behind a defined operator or a defined assignment.
    pub fn invoke_overload(
        &mut self,
        name: &str,
        choice: Overload,
        actuals: Actuals<Value>,
    ) -> Fallible<Option<Value>> {
        let Some(position) = choice.bound_to else { return self.invoke(choice.procedure, actuals) };
        self.dispatch(actuals[position].value.clone(), name, &|this, object| {
            let mut actuals = actuals.clone();
            actuals[position].value = object;
            let choice = this.resolve_operator(name, &actuals)?.ok_or_else(|| this.no_specific(name, &actuals))?;
            Ok((choice.procedure, actuals))
        })
    }

    pub fn defined_operation(&mut self, name: &str, operands: Vec<Value>) -> Fallible<Value> {
        let actuals = Vec::from_iter(operands.into_iter().map(|operand| self.actual(operand, false)));
        let choice = self.resolve_operator(name, &actuals)?.ok_or_else(|| self.no_specific(name, &actuals))?;
        self.invoke_overload(name, choice, actuals)?.ok_or_else(|| self.not_a_function(name))
    }

    /// The user's procedure for an assignment, if there is one, with its arguments.
    pub fn defined_assignment(
        &mut self,
        target: &Value,
        value: &Value,
    ) -> Fallible<Option<(Overload, Actuals<Value>)>> {
        let both = |test: fn(&Type) -> bool| test(target.ty()) && test(value.ty());
        let conforms = value.rank() == 0 || value.rank() == target.rank();
        if conforms && (both(is_numeric) || both(|ty| matches!(ty, Type::Bool(_)))) {
            return Ok(None);
        }
        let actuals = vec![self.actual(target.clone(), true), self.actual(value.clone(), false)];
        Ok(self.resolve_operator("assignment(=)", &actuals)?.map(|choice| (choice, actuals)))
    }

    /// Lowers `object%name(arguments)`. Returns `None` for a subroutine.
    pub fn bound_call(&mut self, object: Value, name: &str, arguments: &[Argument]) -> Fallible<Option<Value>> {
        if self.is_procedure_component(object.ty(), name) {
            return self.call_component(object, name, arguments);
        }
        let actuals = self.actuals(arguments)?;
        let resolve = |this: &mut Self, object| {
            let object = this.actual(object, true);
            this.resolve_binding(object, name, actuals.clone())
        };
        if self.bindings(object.ty(), name).iter().all(|(binding, _)| binding.is_final) {
            let (procedure, actuals) = resolve(self, object)?;
            return self.invoke(procedure, actuals);
        }
        self.dispatch(object, name, &resolve)
    }

    /// Substitutes a statement function at its call.
    fn statement_function(&mut self, id: SymbolId, actuals: Actuals<Value>) -> Fallible<Value> {
        let symbol = self.names[id].clone();
        let SymbolKind::StatementFunction(dummies, value) = symbol.kind else { unreachable!("it resolved to one") };
        if dummies.len() != actuals.len() {
            return Err(self.invalid(format!("`{}` takes {} arguments", symbol.name, dummies.len())));
        }

        let mut names = Vec::new();
        for (&dummy, actual) in dummies.iter().zip(actuals) {
            let scalar = actual.value.as_scalar().ok_or_else(|| self.invalid("a statement function takes scalars"))?;
            let declared = self.names.variable(symbol.scope, dummy, symbol.at)?;
            let ty = self.element_type(declared)?;
            let scalar = self.assignable(self.fold_load(scalar.clone()), &ty)?;
            names.push((dummy, Value::Scalar(self.reusable(dummy, scalar))));
        }

        let ty = self.element_type(id)?;
        let result = self.within(symbol.scope, value.at, |this| this.with_names(names, |this| this.scalar(value)))?;
        Ok(Value::Scalar(parenthesised(self.assignable(result, &ty)?)))
    }
}
