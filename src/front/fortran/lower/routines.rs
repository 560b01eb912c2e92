//! Procedures that device code calls. Each is lowered once, from this file or from a module's summary.
//!
//! An internal procedure that uses its host's variables is instead expanded at each call, where they are in reach.

use std::collections::{HashMap, HashSet};

use super::arguments::{Dummy, Passing};
use super::arrays::{ANY_ORDER, Order};
use super::calls::Actual;
use super::stmt::{Exit, Flow};
use super::value::{Array, Value, placeholder};
use super::{Frame, Lowerer, Mode};
use crate::diag::{Fallible, codes};
use crate::directive::{Api, Binding};
use crate::front::fortran::ast::{BaseType, ProgramUnit, UnitKind};
use crate::front::fortran::names::{Role, ScopeId, SymbolId};
use crate::front::fortran::visit::words;
use crate::ir::{
    self, Argument, Block, Call, Expr, Place, Routine, RoutineId, StmtKind, Storage, Type, VarId, Variable,
};

#[derive(Default)]
pub struct Routines {
    defined: HashMap<ScopeId, RoutineId>,
    /// Those that are defined in other files, by symbol.
    declared: HashMap<String, RoutineId>,
    /// Those that choose a binding by the declared type of a polymorphic dummy.
    static_dispatchers: HashSet<RoutineId>,
    /// Whether each internal procedure uses its host's variables.
    uses_host: HashMap<ScopeId, bool>,
    pub saved: HashMap<SymbolId, VarId>,
}

#[derive(Clone)]
pub struct Procedure {
    /// As its own definition has it.
    pub name: String,
    /// Of its definition, or else of its interface.
    pub scope: Option<ScopeId>,
    /// What says its type, if it is a function with neither.
    typed_by: Option<SymbolId>,
    /// The name that the caller knows it by, and the scope that declares that name.
    known_as: (String, Option<ScopeId>),
}

/// How a procedure is called.
#[derive(Clone)]
struct Convention {
    procedure: Procedure,
    dummies: Vec<Dummy>,
    /// The type of a scalar result, or of the elements of an array result.
    result: Option<Type>,
    /// Absent if it is expanded at the call.
    routine: Option<RoutineId>,
}

impl<'a> Lowerer<'a> {
    /// The procedure that a name stands for, given the symbol that declares it, if any does.
    pub(super) fn procedure(&mut self, name: &str, symbol: Option<SymbolId>, is_function: bool) -> Fallible<Procedure> {
        let declared = symbol.map(|id| self.names[id].clone());
        let own_name = declared.as_ref().map_or(name, |symbol| &symbol.name).to_owned();
        if declared.as_ref().is_some_and(|symbol| symbol.is("dummy") || symbol.is("pointer")) {
            return Err(self.unsupported(
                format!("a call through the dummy or pointer `{name}`"),
                "call the procedure by its name",
            ));
        }
        if declared.as_ref().is_some_and(|symbol| symbol.is("intrinsic")) {
            return Err(
                self.unsupported(format!("the intrinsic `{name}`"), "call it on the host, before or after the region")
            );
        }
        let mut scope = symbol.and_then(|id| self.names.procedure_scope(id));
        if let Some(BaseType::Procedure(Some(interface))) =
            declared.as_ref().and_then(|symbol| symbol.ty).map(|ty| &ty.base)
        {
            let found = self.names.lookup(
                declared.as_ref().map_or(self.frame.scope, |symbol| symbol.scope),
                interface,
                self.frame.at,
            )?;
            scope = found
                .into_iter()
                .find_map(|id| self.names.procedure_scope(id))
                .filter(|&scope| self.names[scope].is_interface_body);
        }
        let is_separate = scope.is_some_and(|scope| self.separate_module(scope).is_some());
        if scope.is_none_or(|scope| self.names[scope].is_interface_body) && !is_separate {
            scope = self.names.external(&own_name).or(scope);
        }
        let typed_by = match symbol {
            None if scope.is_none() && is_function => self
                .names
                .variable(self.frame.scope, name, self.frame.at)
                .map(Some)
                .map_err(|_| self.no_device_version(name))?,
            _ => symbol.filter(|_| is_function),
        };
        Ok(Procedure {
            name: own_name,
            scope,
            typed_by,
            known_as: (name.to_owned(), declared.map(|symbol| symbol.scope)),
        })
    }

    pub(super) fn defined_procedure(&self, scope: ScopeId) -> Procedure {
        let name = self.names.unit_name(scope).to_owned();
        Procedure { known_as: (name.clone(), self.names[scope].parent), name, scope: Some(scope), typed_by: None }
    }

    fn no_device_version(&self, name: &str) -> crate::diag::Diagnostic {
        let problem = codes::NO_DEVICE_ROUTINE
            .at(self.span(self.frame.at), format!("`{name}` has no version that device code can call"));
        if super::intrinsics::is_host_only(name) {
            problem.help("call it on the host, before or after the region")
        } else {
            problem
        }
    }

    pub(super) fn is_elemental(&self, procedure: &Procedure) -> bool {
        procedure.scope.is_some_and(|scope| self.has_prefix(scope, "elemental"))
    }

    pub(super) fn has_prefix(&self, scope: ScopeId, prefix: &str) -> bool {
        self.names[scope].signature.is_some_and(|unit| unit.prefixes.iter().any(|given| given == prefix))
    }

    /// The module of a separate module procedure.
    fn separate_module(&self, scope: ScopeId) -> Option<&'a str> {
        let module = self.names[self.names.module_of(scope)?].unit.filter(|_| self.has_prefix(scope, "module"))?;
        Some(if let UnitKind::Submodule { ancestor, .. } = &module.kind { ancestor } else { &module.name })
    }

    /// The name that the linker knows a procedure by, if other files can call it without its body.
    fn link_name(&mut self, procedure: &Procedure) -> Option<String> {
        let Some(scope) = procedure.scope else { return Some(format!("{}_", procedure.name)) };
        if let Some(binding) = self.names[scope].signature.and_then(|unit| unit.binding.as_ref()) {
            let given = binding.name.as_ref().and_then(|name| {
                self.probe(scope, name.extent, |this| this.scalar(name)).ok().and_then(|text| self.constant_text(text))
            });
            return Some(
                given.map_or(procedure.name.clone(), |name| String::from_utf8_lossy(name.trim_ascii()).into_owned()),
            );
        }
        if let Some(module) = self.separate_module(scope) {
            return Some(format!("{module}_MOD_{}", procedure.name));
        }
        (self.names[scope].is_interface_body || self.names[scope].parent.is_none())
            .then(|| format!("{}_", procedure.name))
    }

    pub(super) fn invoke(&mut self, procedure: Procedure, actuals: Vec<Actual>) -> Fallible<Option<Value>> {
        if self.frame.mode == Mode::Probe {
            let result = procedure.scope.and_then(|scope| self.names[scope].result).or(procedure.typed_by);
            let Some(result) = result.map(|result| self.stand_in(result)).transpose()? else { return Ok(None) };
            if !self.is_elemental(&procedure) {
                return Ok(Some(result));
            }
            let (ty, operands) = (result.ty().clone(), actuals.into_iter().map(|actual| actual.value).collect());
            return self.elemental(operands, move |_, _| Ok(placeholder(ty.clone()))).map(Some);
        }
        let convention = self.convention(procedure, &actuals)?;
        let given = self.associate_arguments(&convention.procedure.name, &convention.dummies, actuals)?;
        let values: Vec<Value> = given.iter().flatten().map(|actual| actual.value.clone()).collect();
        if !self.is_elemental(&convention.procedure) || values.iter().all(|value| value.rank() == 0) {
            return self.call(&convention, given);
        }
        let (extents, result) = (self.common_extents(&values)?, convention.result.clone());
        let is_impure = convention.procedure.scope.is_some_and(|scope| self.has_prefix(scope, "impure"));
        let call_at = move |this: &mut Lowerer, position: &[Expr]| {
            let element = |actual: &Actual| {
                Ok(Actual { value: Value::Scalar(this.value_at(&actual.value, position)?), ..actual.clone() })
            };
            let mut element = element;
            let elements =
                given.iter().map(|actual| actual.as_ref().map(&mut element).transpose()).collect::<Fallible<_>>()?;
            this.call(&convention, elements)
        };
        let Some(ty) = result else {
            let order = if is_impure { Order::Sequential } else { ANY_ORDER };
            return self.nest(&extents, order, |this, position| call_at(this, position).map(drop)).map(|()| None);
        };
        Ok(Some(Value::Array(Array::computed(ty, extents, move |this, position| match call_at(this, position)? {
            Some(Value::Scalar(result)) => Ok(result),
            _ => Err(this.invalid("an elemental function must give a scalar")),
        }))))
    }

    /// Lowers a procedure that has a `routine` directive, whether or not this file calls it.
    pub(super) fn offer(&mut self, scope: ScopeId) -> Fallible<()> {
        let procedure = self.defined_procedure(scope);
        match self.routine_request(&procedure.name, Some(scope), self.names[scope].parent) {
            Some((request, _)) if request.binding.is_none() => self.convention(procedure, &[]).map(drop),
            _ => Ok(()),
        }
    }

    fn convention(&mut self, mut procedure: Procedure, actuals: &[Actual]) -> Fallible<Convention> {
        let (known_as, declared_in) = procedure.known_as.clone();
        let mut request = self.routine_request(&procedure.name, procedure.scope, declared_in);
        request = request.or_else(|| self.routine_request(&known_as, None, Some(self.frame.scope)));
        let mut link_name = None;
        if let Some((binding, scope)) =
            request.as_ref().and_then(|(request, scope)| Some((request.binding.clone()?, *scope)))
        {
            let (Binding::Name(target) | Binding::Symbol(target)) = &binding;
            let name = target.text.to_ascii_lowercase();
            let defined = self
                .specific(scope, &name)
                .or_else(|| self.names.external(&name).map(|scope| self.defined_procedure(scope)));
            match (defined, &binding) {
                (Some(target), _) => {
                    request = self.routine_request(&target.name, target.scope, target.known_as.1).or(request);
                    procedure = target;
                }
                (None, Binding::Name(_)) => link_name = Some(format!("{name}_")),
                (None, Binding::Symbol(symbol)) => link_name = Some(symbol.text.clone()),
            }
        }
        let definition = procedure.scope.filter(|&scope| !self.names[scope].is_interface_body && link_name.is_none());
        if definition.is_none() && request.is_none() {
            return Err(self.no_device_version(&known_as));
        }
        let is_offered = definition
            .is_none_or(|scope| self.routine_request(&procedure.name, Some(scope), self.names[scope].parent).is_some());
        let link_name = link_name.or_else(|| self.link_name(&procedure).filter(|_| is_offered));
        let link_name = link_name.filter(|_| definition.is_none_or(|scope| !self.names[scope].parsed.is_imported));
        let dummies = match procedure.scope {
            Some(scope) => self.dummies(scope, link_name.is_some())?,
            None => self.implied_dummies(actuals),
        };
        let result = procedure.scope.map_or(procedure.typed_by, |scope| self.names[scope].result);
        if let Some(result) = result.map(|result| &self.names[result]).filter(|result| result.is_deferred()) {
            return Err(self.unsupported(
                format!("the allocatable or pointer result `{}`", result.name),
                "give the result an explicit shape",
            ));
        }
        let result = result.map(|result| self.element_type(result)).transpose()?;
        let mut convention = Convention { procedure, dummies, result, routine: None };
        if definition.is_none_or(|scope| !self.uses_host_variables(scope)) {
            let level = request.and_then(|(request, _)| request.level);
            convention.routine = Some(self.routine(&convention, definition, level, link_name, is_offered)?);
        }
        Ok(convention)
    }

    fn uses_host_variables(&mut self, scope: ScopeId) -> bool {
        let host = self.names[scope].parent.filter(|&parent| !self.names.is_module(parent));
        let (Some(host), Some(unit)) = (host, self.names[scope].unit) else { return false };
        if let Some(&known) = self.routines.uses_host.get(&scope) {
            return known;
        }
        self.routines.uses_host.insert(scope, false); // a procedure's calls of itself add nothing
        let text = &self.names[scope].parsed.file.source.text[unit.extent.range()];
        let uses = words(text).collect::<std::collections::BTreeSet<_>>().into_iter().any(|word| {
            let found = self.names.lookup(scope, &word, unit.header).unwrap_or_default();
            let Some(&id) = found.first() else { return self.names.implicit_type(scope, &word).is_some() };
            match self.names[id].role {
                _ if self.names[id].scope != host => false,
                Role::Procedure(_) => {
                    self.names.procedure_scope(id).is_some_and(|sibling| self.uses_host_variables(sibling))
                }
                Role::Variable => !self.names[id].is_constant(),
                _ => matches!(self.names[id].role, Role::StatementFunction(..) | Role::Generic(_)),
            }
        });
        self.routines.uses_host.insert(scope, uses);
        uses
    }

    /// The symbol of a function's result, if that is an array; it is then passed like a first argument.
    fn array_result(&self, convention: &Convention) -> Option<SymbolId> {
        convention
            .procedure
            .scope
            .and_then(|scope| self.names[scope].result)
            .filter(|&result| self.names[result].dimensions.is_some())
    }

    /// Makes a variable for each parameter.
    fn parameters(&mut self, convention: &Convention) -> Fallible<Vec<(Option<SymbolId>, VarId)>> {
        let mut parameters = Vec::new();
        let mut add = |this: &mut Self, symbol: Option<SymbolId>, name: &str, ty: Type, storage: Storage| {
            this.require_layout(&ty)?;
            let span =
                symbol.map_or(this.frame.span, |id| this.names.span(this.names[id].scope, this.names[id].extent));
            let variable = this.unit.add_variable(Variable { name: name.into(), ty, span, storage });
            this.traits.extend(symbol.map(|symbol| (variable, this.declared_traits(symbol))));
            parameters.push((symbol, variable));
            Ok(())
        };
        if let (Some(result), Some(element)) = (self.array_result(convention), &convention.result) {
            add(self, Some(result), "result", element.clone().pointer(), Storage::Local)?;
        }
        for dummy in &convention.dummies {
            let name = if dummy.passing == Passing::Address && dummy.rank > 0 {
                format!("{}_base", dummy.name)
            } else {
                dummy.name.clone()
            };
            let storage = if dummy.passing == Passing::Reference { Storage::Reference } else { Storage::Local };
            add(self, dummy.symbol, &name, dummy.ty.clone(), storage)?;
        }
        Ok(parameters)
    }

    /// Makes a dummy stand for its parameter, at once or, if it has bounds to evaluate, when it is first used.
    fn bind_parameter(&mut self, symbol: SymbolId, parameter: VarId) -> Fallible<()> {
        if self.names[symbol].dimensions.is_some() && self.variable_type(symbol)? != self.unit[parameter].ty {
            self.frame.parameters.insert(symbol, parameter);
        } else {
            self.frame.bound.insert(symbol, self.whole_variable(parameter));
        }
        Ok(())
    }

    fn routine(
        &mut self,
        convention: &Convention,
        definition: Option<ScopeId>,
        level: Option<ir::Level>,
        symbol: Option<String>,
        is_offered: bool,
    ) -> Fallible<RoutineId> {
        let known = match definition {
            Some(scope) => self.routines.defined.get(&scope),
            None => symbol.as_ref().and_then(|symbol| self.routines.declared.get(symbol)),
        };
        if let Some(&routine) = known {
            return Ok(routine);
        }
        let parameters = self.parameters(convention)?;
        let result = convention.result.clone().filter(|_| self.array_result(convention).is_none());
        result.iter().try_for_each(|result| self.require_layout(result))?;
        let unit = definition.and_then(|scope| self.names[scope].unit);
        let routine = self.unit.add_routine(Routine {
            name: convention.procedure.name.clone(),
            span: definition.zip(unit).map_or(self.frame.span, |(scope, unit)| self.names.span(scope, unit.header)),
            parameters: parameters.iter().map(|&(_, variable)| variable).collect(),
            result,
            level,
            body: unit.map(|_| Vec::new()),
            symbol: symbol.clone(),
        });
        let (Some(scope), Some(unit)) = (definition, unit) else {
            self.routines.declared.extend(symbol.map(|symbol| (symbol, routine)));
            return Ok(routine);
        };
        self.routines.defined.insert(scope, routine);
        self.rely_on_version(scope);
        let module = self.names.module_of(scope);
        let offered_by = module.filter(|_| is_offered || self.frame.offered_by == module);
        let frame = Frame {
            span: self.unit[routine].span,
            api: Some(Api::OpenAcc),
            offered_by,
            ..Frame::new(Mode::Routine, scope, unit.header)
        };
        let body = self.in_frame(frame, |this| {
            for (symbol, parameter) in parameters {
                symbol.map_or(Ok(()), |symbol| this.bind_parameter(symbol, parameter))?;
            }
            let mut body = this.body(scope, unit, None, this.unit[routine].result.is_some())?;
            this.settle_host_variables(&mut body)?;
            this.routines.static_dispatchers.extend(this.frame.assumes_declared_types.then_some(routine));
            Ok(body)
        });
        self.unit[routine].body = Some(body?);
        Ok(routine)
    }

    /// Ties this file to the version of another file's module that it takes a body from.
    fn rely_on_version(&mut self, scope: ScopeId) {
        let parsed = self.names[scope].parsed;
        match &parsed.header.stamp {
            _ if !parsed.is_imported => {}
            Some(stamp) if self.unit.requires.contains(stamp) => {}
            Some(stamp) => self.unit.requires.push(stamp.clone()),
            None => {
                let message = format!(
                    "`{}` is copied here from another file, whose module has no `routine` directive",
                    self.names.unit_name(scope)
                );
                self.diagnostics.push(codes::UNTRACKED_ROUTINE.at(self.span(self.frame.at), message));
            }
        }
    }

    /// A procedure's statements, after the declarations that they need. `return` goes to `end`, if there is one.
    fn body(
        &mut self,
        scope: ScopeId,
        unit: &'a ProgramUnit,
        end: Option<ir::LabelId>,
        returns_value: bool,
    ) -> Fallible<Block> {
        if let Some(at) = unit.broken_at {
            return Err(codes::SYNTAX
                .at(self.names.span(scope, at), format!("accx cannot match up the constructs of `{}`", unit.name)));
        }
        self.with_locals(scope, |this| {
            let result = this.names[scope].result.filter(|_| returns_value);
            let result = result.map(|result| this.variable(result, &unit.name)).transpose()?;
            let exit = match (end, result.as_ref().and_then(Value::place)) {
                (Some(end), _) => Exit::Goto(end),
                (None, Some(result)) => Exit::ReturnValue(result.clone()),
                (None, None) => Exit::Return,
            };
            let outer = std::mem::replace(&mut this.frame.flow, Flow::over(&unit.body, unit.end.label, exit));
            let lowered = this
                .reset_results(scope)
                .and_then(|()| this.statements(&unit.body[this.names.specification_length(scope, &unit.body)..]));
            this.define_label(unit.end.label);
            if result.is_some() && !matches!(this.frame.out.last(), Some(ir::Stmt { kind: StmtKind::Return(_), .. })) {
                this.emit_return();
            }
            this.frame.flow = outer;
            lowered
        })
    }

    /// Applies default initialisation to `intent(out)` dummies.
    fn reset_results(&mut self, scope: ScopeId) -> Fallible<()> {
        for name in self.names[scope].signature.into_iter().flat_map(|unit| &unit.dummies) {
            let id = self.names.entity(scope, name, self.frame.at);
            let ty = self.element_type(id)?;
            if self.names[id].is("out") && self.has_component(&ty, &|component| component.initial.is_some()) {
                let dummy = self.variable(id, name)?;
                self.when(self.exists(&dummy), |this| this.initialise(dummy))?;
            }
        }
        Ok(())
    }

    fn call(&mut self, convention: &Convention, given: Vec<Option<Actual>>) -> Fallible<Option<Value>> {
        let name = &convention.procedure.name;
        let (mut arguments, mut after) = (Vec::new(), Vec::new());
        let result = match (self.array_result(convention), convention.result.clone()) {
            (Some(symbol), Some(element)) => {
                let extents = self.result_extents(convention, symbol, &given)?;
                let array = self.temporary(name, element, &extents);
                arguments.push(Argument::Value(self.base_address(&array)?));
                Some(Value::Array(array))
            }
            (_, ty) => ty.map(|ty| Value::Scalar(self.local(&format!("{name}_value"), ty, None).load())),
        };
        let dispatches = convention.routine.is_none_or(|routine| self.routines.static_dispatchers.contains(&routine));
        for (dummy, actual) in convention.dummies.iter().zip(given) {
            if let Some(actual) =
                actual.as_ref().filter(|_| dummy.is_polymorphic && dispatches && convention.routine.is_some())
            {
                if *actual.value.ty() != dummy.element {
                    let what =
                        format!("passing an extension to `{name}`, which calls a procedure bound to `{}`,", dummy.name);
                    return Err(self.unsupported(what, "override the procedure in the extension"));
                }
                self.require_declared_type(&actual.value, name)?;
            }
            arguments.push(self.pass(dummy, actual, &mut after)?);
        }
        let place = result.as_ref().filter(|result| result.rank() == 0).and_then(Value::place).cloned();
        match convention.routine {
            Some(routine) => {
                let arguments = self.as_declared(routine, arguments)?;
                self.emit(StmtKind::Call(Call { routine, arguments, result: place }));
            }
            None => self.expand(convention, arguments, place)?,
        }
        self.frame.out.extend(after);
        Ok(result)
    }

    /// Fits arguments to a routine that an earlier call declared, with another interface or with none.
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
        if arguments.len() == parameters.len() {
            arguments.into_iter().zip(parameters).map(fit).collect()
        } else {
            Err(disagrees())
        }
    }

    /// The shape of a function's result, from its declaration with the actual arguments in place of the dummies.
    fn result_extents(
        &mut self,
        convention: &Convention,
        result: SymbolId,
        given: &[Option<Actual>],
    ) -> Fallible<Vec<Expr>> {
        let (symbol, outer) = (self.names[result].clone(), self.frame.bound.clone());
        let extents_of = |this: &mut Self, id: SymbolId| {
            let shape = this.declared_shape(this.names[id].dimensions.unwrap_or_default())?;
            Ok(shape.into_iter().map(|(_, extent)| super::value::narrow(extent)).collect::<Vec<_>>())
        };
        let extents = self.within(symbol.scope, symbol.extent, |this| {
            let mut pairs: Vec<_> = convention
                .dummies
                .iter()
                .zip(given)
                .filter_map(|(dummy, actual)| Some((dummy, dummy.symbol?, actual.clone()?)))
                .collect();
            pairs.sort_by_key(|(dummy, ..)| dummy.rank > 0 && dummy.passing == Passing::Address);
            for (dummy, id, actual) in pairs {
                let value = match actual.value {
                    Value::Array(array) if dummy.rank > 0 => {
                        let extents =
                            if dummy.passing == Passing::Address { extents_of(this, id)? } else { array.extents };
                        Value::Array(Array { extents, memory: None, ..array })
                    }
                    value => value,
                };
                this.frame.bound.insert(id, value);
            }
            extents_of(this, result)
        });
        self.frame.bound = outer;
        Ok(extents?.into_iter().map(|extent| self.cheap("extent", extent)).collect())
    }

    fn expand(&mut self, convention: &Convention, arguments: Vec<Argument>, result: Option<Place>) -> Fallible<()> {
        let Some((scope, unit)) = convention.procedure.scope.and_then(|scope| Some((scope, self.names[scope].unit?)))
        else {
            return Ok(());
        };
        if self.frame.prologues.iter().any(|&(open, _)| open == scope) {
            let what = format!("recursion in `{}`, which uses its host's variables,", unit.name);
            return Err(self.unsupported(what, "pass those variables as arguments"));
        }
        let end = self.unit.add_label(format!("end_{}", unit.name));
        let mut block = self.block(|this| {
            for ((symbol, parameter), argument) in this.parameters(convention)?.into_iter().zip(arguments) {
                let Some(symbol) = symbol else { continue };
                match argument {
                    Argument::Reference(place) => {
                        let place = this.pinned(place);
                        this.frame.bound.insert(symbol, Value::Scalar(place.load()));
                        continue;
                    }
                    Argument::Value(value) => this.emit(StmtKind::Declare(parameter, Some(value))),
                    Argument::View(base, axes) => {
                        this.emit(StmtKind::Declare(parameter, None));
                        this.emit(StmtKind::Bind(parameter, base, axes));
                    }
                }
                // What a view or an address refers to is also in reach by its own name.
                this.traits.entry(parameter).or_default().is_pointer = true;
                this.bind_parameter(symbol, parameter)?;
            }
            this.frame.bound.extend(this.names[scope].result.zip(result.map(|result| Value::Scalar(result.load()))));
            let body = this.body(scope, unit, Some(end), false)?;
            this.emit_scoped(body);
            Ok(())
        })?;
        if ir::any_stmt(&block, &|stmt| stmt.kind == StmtKind::Goto(end)) {
            block.push(StmtKind::Label(end).at(self.frame.span));
        }
        self.emit(StmtKind::Block(block));
        Ok(())
    }
}
