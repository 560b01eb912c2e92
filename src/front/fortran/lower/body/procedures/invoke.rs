//! Emits a call of a user's procedure: its result variable, the loops of an elemental call, and the code around it.

use std::mem::{replace, take};

use super::convention::Convention;
use crate::front::fortran::lower::prelude::*;

impl BodyLowerer<'_, '_> {
    pub fn invoke(&mut self, procedure: Procedure, actuals: Actuals<Value>) -> Fallible<Option<Value>> {
        if let Some(pointer) = procedure.through {
            let target = self.procedure_value(pointer, &procedure.name)?;
            return self.call_through(target, &procedure, actuals);
        }
        let convention = self.convention(procedure, &actuals)?;
        let mut given = self.match_dummies(&convention.procedure.name, &convention.dummies, actuals)?;
        let values: Vec<Value> = given.iter().flatten().map(|actual| actual.value.clone()).collect();
        if !self.is_elemental(&convention.procedure) || values.iter().all(|value| value.rank() == 0) {
            return self.call(&convention, given);
        }

        // An elemental call takes its shape from a required argument if it can, since an optional one may be absent.
        let mut required = convention.dummies.iter().zip(&given).filter(|(dummy, _)| !dummy.is_optional);
        let shaped = required.find_map(|(_, actual)| Some(actual.clone()?.value).filter(|value| value.rank() > 0));
        let extents = self.common_extents(&shaped.into_iter().chain(values).collect::<Vec<_>>())?;
        let result = convention.result.clone();
        if result.is_none() {
            self.evaluate_overwritten(&convention, &mut given)?;
        }
        let is_impure = convention.procedure.scope.is_some_and(|scope| self.has_prefix(scope, Attribute::Impure));
        let call_at = move |this: &mut BodyLowerer, position: &[Expr]| {
            let mut elements = given.clone();
            for actual in elements.iter_mut().flatten() {
                let element = Value::Scalar(this.value_at(&actual.value, position)?);
                actual.part_of = Some(replace(&mut actual.value, element));
            }
            this.call(&convention, elements)
        };

        let Some(ty) = result else {
            let order = if is_impure { Order::Sequential } else { ANY_ORDER };
            return self.nest(&extents, order, |this, position| call_at(this, position).map(drop)).map(|()| None);
        };
        let results = Array::computed(ty.clone(), extents.clone(), move |this, position| {
            let result = call_at(this, position)?.and_then(|result| result.as_scalar().cloned());
            result.ok_or_else(|| this.invalid("an elemental function must give a scalar"))
        });
        if !is_impure {
            return Ok(Some(Value::Array(results)));
        }
        let kept = self.temporary("values", ty, &extents);
        self.nest(&extents, Order::Sequential, |this, at| {
            this.element(&results, at).and_then(|one| this.store(&kept, at, one))
        })?;
        Ok(Some(Value::Array(Array { is_variable: false, ..kept })))
    }

    /// Evaluates first those arguments of an elemental subroutine that read a variable which it assigns, as in `call
    /// f(a(1:4) + 1, a(2:5))`.
    fn evaluate_overwritten(&mut self, convention: &Convention, given: &mut Matched<Value>) -> Fallible<()> {
        let mut written = Vec::new();
        for (dummy, actual) in convention.dummies.iter().zip(&*given) {
            if let Some(actual) = actual.as_ref().filter(|actual| dummy.is_written && actual.is_variable) {
                written.extend(self.first_element(&actual.value)?.1.place().map(|place| place.variable));
            }
        }
        for actual in given.iter_mut().flatten() {
            let is_passed_in_place = actual.is_variable && (actual.value.is_stored() || actual.value.rank() == 0);
            let (steps, element) = self.first_element(&actual.value)?;
            if is_passed_in_place || steps.is_empty() && !written.iter().any(|&one| element.mentions(one)) {
                continue;
            }
            actual.value = match &actual.value {
                Value::Scalar(scalar) => Value::Scalar(self.hold("value", scalar.clone())),
                Value::Array(array) => Value::Array(self.evaluated("values", array)?),
            };
        }
        Ok(())
    }

    /// Emits one call, or inlines the procedure. Returns its result.
    fn call(&mut self, convention: &Convention, given: Matched<Value>) -> Fallible<Option<Value>> {
        let name = &convention.procedure.name;
        let (mut arguments, mut after) = (Vec::new(), Vec::new());
        let own_result = convention.procedure.scope.and_then(|scope| self.names[scope].result);
        let mut result = match (convention.array_result, convention.result.clone()) {
            _ if own_result.is_some_and(|symbol| self.names[symbol].is_deferred()) => None,
            (Some(symbol), Some(element)) => {
                let extents = self.result_extents(&convention.dummies, symbol, &given)?;
                let array = self.temporary(name, element, &extents);
                self.initialise(Value::Array(array.clone()))?;
                arguments.push(Argument::Value(self.base_address(&array)?));
                Some(Value::Array(array))
            }
            (_, ty) => ty.map(|ty| Value::Scalar(self.local(&format!("{name}_value"), ty, None).load())),
        };

        // A procedure that is passed may itself call this one, with another procedure as the argument.
        let outer_procedures = self.procedure_arguments.clone();
        let objects = convention.dummies.iter().zip(given.clone()).filter(|(dummy, _)| dummy.is_polymorphic);
        for (dummy, actual) in convention.dummies.iter().zip(given) {
            let is_present = |actual: &Actual<Value>| self.is_present(&actual.value);
            let flag = dummy.has_presence_flag.then(|| actual.as_ref().map_or(Ok(Expr::truth(false)), is_present));
            let object = actual.as_ref().filter(|_| dummy.is_polymorphic).map(|actual| actual.value.clone());
            if convention.routine.is_none() {
                self.lend_pointer(dummy, actual.as_ref());
            }
            let position = arguments.len();
            arguments.push(self.pass(dummy, actual, &mut after)?);
            arguments.extend(flag.transpose()?.map(Argument::Value));
            if dummy.is_polymorphic {
                let parameter =
                    convention.routine.and_then(|routine| self.unit[routine].parameters.get(arguments.len()));
                let is_read = parameter.is_none_or(|parameter| !self.routines.unused_tags.contains(parameter));
                let tag = object.filter(|_| is_read).map(|object| self.tag_of(&object)).transpose()?;
                let is_inlined_in_place = convention.routine.is_none() && dummy.passing == Passing::Reference;
                if !is_inlined_in_place && tag.as_ref().is_some_and(|tag| *tag != self.type_tag(&dummy.element)) {
                    self.widen_argument(&mut arguments[position]);
                }
                arguments.push(Argument::Value(tag.unwrap_or(zero(&Type::I64))));
            }
        }
        for (dummy, actual) in objects {
            actual.map_or(Ok(()), |actual| self.reset_extension(dummy, &actual.value))?;
        }

        let place = result.as_ref().filter(|result| result.rank() == 0).and_then(Value::place).cloned();
        place.iter().for_each(|result| self.own_result(result.variable));
        if let Some(routine) = convention.routine {
            let arguments = self.as_declared(routine, arguments)?;
            self.emit(StmtKind::Call(Call { routine, arguments, result: place }));
        } else {
            place.iter().try_for_each(|result| self.initialise(Value::Scalar(result.clone().load())))?;
            let outer = self.locals.class_dummies.len();
            let inlined = self.inline(convention, arguments, place);
            self.locals.class_dummies.truncate(outer);
            self.procedure_arguments = outer_procedures;
            result = inlined?.or(result);
        }
        self.out.extend(after);
        Ok(result)
    }

    /// If a procedure that is about to be inlined associates a pointer dummy, makes that stand for the caller's pointer.
    fn lend_pointer(&mut self, dummy: &Dummy, actual: Option<&Actual<Value>>) {
        if let Some(symbol) = dummy.symbol.filter(|&symbol| self.is_repointed(symbol))
            && let Some(Actual { value, storage: ComponentKind::Pointer, .. }) = actual
            && value.place().is_some_and(|place| self.is_own_pointer(place))
        {
            self.locals.values.insert(symbol, value.clone());
            self.locals.callers_pointers.insert(symbol);
        }
    }

    /// Converts arguments for a routine that an earlier call declared, with another interface or with none.
    fn as_declared(&self, routine: RoutineId, arguments: Vec<Argument>) -> Fallible<Vec<Argument>> {
        let Routine { name, parameters, .. } = &self.unit[routine];
        let disagrees = || self.invalid(format!("this call of `{name}` does not agree with an earlier one"));
        let fit = |(argument, &parameter): (Argument, &VarId)| match (argument, &self.unit[parameter]) {
            (Argument::Reference(place), Variable { ty: ty @ Type::Pointer(_), .. }) => {
                Ok(Argument::Value(place.address().convert(ty)))
            }
            (Argument::Value(address), Variable { storage: Storage::Reference, .. }) => match address.kind {
                ir::ExprKind::Address(place) => Ok(Argument::Reference(place)),
                _ => Err(disagrees()),
            },
            (Argument::Value(address @ Expr { ty: Type::Pointer(_), .. }), parameter) => {
                Ok(Argument::Value(address.convert(&parameter.ty)))
            }
            (argument, _) => Ok(argument),
        };
        if arguments.len() != parameters.len() {
            return Err(disagrees());
        }
        arguments.into_iter().zip(parameters).map(fit).collect()
    }

    /// The shape of a function's result, from its declaration with the actual arguments in place of the dummies.
    fn result_extents(&mut self, dummies: &[Dummy], result: SymbolId, given: &Matched<Value>) -> Fallible<Vec<Expr>> {
        let (symbol, outer) = (self.names[result].clone(), self.locals.values.clone());
        let extents_of = |this: &mut Self, id: SymbolId| {
            let shape = this.declared_shape(this.names[id].dimensions.expect("it is an array"))?;
            Ok(Vec::from_iter(shape.into_iter().map(|(_, extent)| narrow(extent))))
        };
        // Explicit shapes come last, since they may depend on the other dummies.
        let is_explicit = |dummy: &Dummy| dummy.rank > 0 && dummy.passing == Passing::Address;
        let mut pairs = Vec::from_iter(dummies.iter().zip(given.clone()));
        pairs.sort_by_key(|(dummy, _)| is_explicit(dummy));

        let extents = self.within(symbol.scope, symbol.at, |this| {
            for (dummy, actual) in pairs {
                let (Some(id), Some(Actual { mut value, .. })) = (dummy.symbol, actual) else { continue };
                if let (Value::Array(array), 1..) = (&mut value, dummy.rank) {
                    array.memory = None;
                    array.extents = if is_explicit(dummy) { extents_of(this, id)? } else { take(&mut array.extents) };
                }
                this.locals.values.insert(id, value);
            }
            extents_of(this, result)
        });
        self.locals.values = outer;
        Ok(extents?.into_iter().map(|extent| self.reusable("extent", extent)).collect())
    }
}
