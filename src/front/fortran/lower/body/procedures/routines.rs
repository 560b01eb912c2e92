//! Lowers the bodies of the procedures that device code calls, from this file or from a module's summary.
//!
//! Most become a routine, once. A procedure is inlined at each call instead if it uses its host's variables, or has a
//! `character(*)` dummy, a dummy procedure, a pointer dummy that it associates, or an allocatable or pointer
//! result.

use super::convention::Convention;
use crate::front::fortran::lower::body::statements::stmt::{Exit, Flow};
use crate::front::fortran::lower::prelude::*;
use crate::ir::LabelId;

impl<'a> BodyLowerer<'_, 'a> {
    /// Makes a variable for each parameter.
    fn parameters(&mut self, convention: &Convention) -> Fallible<Vec<(Option<SymbolId>, VarId)>> {
        let mut parameters = Vec::new();
        let mut add = |this: &mut Self, symbol: Option<SymbolId>, name: &str, ty: Type, storage: Storage| {
            this.require_layout(&ty)?;
            let span = symbol.map_or(this.span, |id| this.names.declared_at(id));
            let variable = this.add_variable(name, ty, span, storage);
            if let Some(symbol) = symbol {
                this.set_origin(variable, symbol);
            }
            parameters.push((symbol, variable));
            Ok(variable)
        };
        if let (Some(result), Some(element)) = (convention.array_result, &convention.result) {
            add(self, Some(result), "result", element.clone().pointer(), Storage::Local)?;
        }
        for dummy in &convention.dummies {
            let is_array_base = dummy.passing == Passing::Address && dummy.rank > 0;
            let name = format!("{}{}", dummy.name, if is_array_base { "_base" } else { "" });
            let storage = if dummy.passing == Passing::Reference { Storage::Reference } else { Storage::Local };
            let parameter = add(self, dummy.symbol, &name, dummy.ty.clone(), storage)?;
            if dummy.has_presence_flag {
                let flag = add(self, None, &format!("{name}_is_present"), Type::BOOL, Storage::Local)?;
                self.routines.presence_flags.insert(parameter, flag);
            }
            if dummy.is_polymorphic {
                let tag = add(self, None, &format!("{name}_type"), Type::I64, Storage::Local)?;
                let tag = self.unit.load(tag);
                self.routines.type_tags.insert(parameter, tag);
            }
        }
        Ok(parameters)
    }

    /// Makes a dummy stand for its parameter. If it has bounds to evaluate, that is put off until its first use.
    fn bind_parameter(&mut self, symbol: SymbolId, parameter: VarId) -> Fallible<()> {
        if self.names[symbol].dimensions.is_some() && self.variable_type(symbol)? != self.unit[parameter].ty {
            self.locals.parameters.insert(symbol, parameter);
        } else {
            self.locals.values.insert(symbol, self.whole_variable(parameter));
        }
        Ok(())
    }

    /// The IR routine for a procedure. The first request adds it, and lowers its body if it has a `definition`.
    pub fn routine(
        &mut self,
        convention: &Convention,
        definition: Option<ScopeId>,
        level: Option<ir::Level>,
        symbol: Option<String>,
        is_exported: bool,
    ) -> Fallible<RoutineId> {
        let known = match definition {
            Some(scope) => self.routines.defined.get(&scope),
            None => symbol.as_ref().and_then(|symbol| self.routines.declared.get(symbol)),
        };
        if let Some(&routine) = known {
            return Ok(routine);
        }

        let parameters = self.parameters(convention)?;
        let result = convention.result.clone().filter(|_| convention.array_result.is_none());
        result.iter().try_for_each(|result| self.require_layout(result))?;
        let unit = definition.and_then(|scope| self.names[scope].unit);
        let span = definition.zip(unit).map_or(self.span, |(scope, unit)| self.names.span(scope, unit.header));
        let [inputs, outputs] = [Attribute::In, Attribute::Out].map(|intent| {
            let having = parameters.iter().filter(|(symbol, _)| symbol.is_some_and(|id| self.names[id].is(intent)));
            having.map(|&(_, variable)| variable).collect()
        });
        let routine = self.unit.add_routine(Routine {
            inputs,
            outputs,
            name: convention.procedure.name.clone(),
            span,
            parameters: parameters.iter().map(|&(_, variable)| variable).collect(),
            result,
            level,
            body: unit.map(|_| Vec::new()),
            symbol: symbol.clone(),
            ..Routine::default()
        });
        let (Some(scope), Some(unit)) = (definition, unit) else {
            self.routines.declared.extend(symbol.map(|symbol| (symbol, routine)));
            return Ok(routine);
        };

        self.routines.defined.insert(scope, routine);
        self.require_version(scope);
        let module = self.names.module_of(scope);
        let exported_by = module.filter(|_| is_exported || self.exported_by == module);
        let api = match self.own_request(scope) {
            Some(request) if request.is_openmp => Api::OpenMp,
            Some(_) => Api::OpenAcc,
            None => self.api.unwrap_or(Api::OpenAcc),
        };

        let mut lowerer = BodyLowerer { span, api: Some(api), exported_by, ..BodyLowerer::new(self, true) };
        lowerer.site = scope;
        let body = lowerer.within(scope, unit.header, |this| {
            for (symbol, parameter) in parameters {
                symbol.map_or(Ok(()), |symbol| this.bind_parameter(symbol, parameter))?;
            }
            let (mut body, _) = this.body(scope, None, this.unit[routine].result.is_some())?;
            this.release_at_exits(&mut body)?;
            let used = this.flatten_components(&mut body)?;
            this.complete_loop_privates(&mut body, &used)?;

            Ok(body)
        });
        let recovered = lowerer.block(|this| {
            let body = this.recover(body).unwrap_or_default();
            this.out.extend(body);
            Ok(())
        });
        let (body, problems) = (recovered?, lowerer.postponed);
        self.routines.postponed.insert(routine, problems);
        self.note_unused_tags(routine, &body);
        self.unit[routine].body = Some(body);
        Ok(routine)
    }

    /// Callers need not find the dynamic type of an object if the routine never asks for it.
    fn note_unused_tags(&mut self, routine: RoutineId, body: &Block) {
        for parameter in self.unit[routine].parameters.clone() {
            if let Some(tag) = self.routines.type_tags.get(&parameter).and_then(Expr::as_variable)
                && !ir::any_place(body, &|place| place.variable == tag)
            {
                self.routines.unused_tags.insert(tag);
            }
        }
    }

    /// Makes this file link only against the version of another file's module that it copies a body from.
    fn require_version(&mut self, scope: ScopeId) {
        let parsed = self.names[scope].parsed;
        match &parsed.header.stamp {
            _ if !parsed.is_imported => {}
            Some(stamp) if self.unit.requires.contains(stamp) => {}
            Some(stamp) => self.unit.requires.push(stamp.clone()),
            None => {
                let name = self.names.unit_name(scope);
                let message =
                    format!("`{name}` is copied here from another file, whose module has no `routine` directive");
                let problem = codes::UNTRACKED_ROUTINE.at(self.here(), message);
                self.diagnostics.push(problem);
            }
        }
    }

    /// Lowers a procedure's statements, after the declarations that they need. Also returns its result if that is
    /// allocatable. `return` jumps to `end`, if there is one.
    fn body(&mut self, scope: ScopeId, end: Option<LabelId>, returns_value: bool) -> Fallible<(Block, Option<Value>)> {
        let unit = self.names[scope].unit.expect("a procedure's scope has its unit");
        self.routines.reached.insert(scope);
        self.names.check_constructs_match(scope)?;

        let (mut allocated, failures) = (None, self.failure_count());
        let block = self.with_locals(scope, |this| {
            let result = this.names[scope].result.filter(|_| returns_value);
            let result = result.map(|result| this.variable(result, &unit.name)).transpose()?;
            let mut statements = &unit.body[this.names.specification_length(scope, &unit.body)..];
            if let [before @ .., ast::Stmt { kind: ast::StmtKind::Return(None), label: None, .. }] = statements {
                statements = before;
            }
            let returns = any_statement(statements, &|stmt| matches!(stmt.kind, ast::StmtKind::Return(_)));
            let exit = match (end.filter(|_| returns), result.as_ref().and_then(Value::place)) {
                (Some(end), _) => Exit::Goto(end),
                (None, Some(result)) => Exit::ReturnValue(result.clone()),
                (None, None) => Exit::Return,
            };
            let outer = std::mem::replace(&mut this.flow, Flow::over(statements, unit.end.label, exit));
            let nodes = this.operands.structure(statements, this.api);
            let lowered = this.reset_outputs(scope).and_then(|()| this.nodes_keeping_locals(&nodes));
            this.define_label(unit.end.label);
            if result.is_some() && !matches!(this.out.last(), Some(ir::Stmt { kind: StmtKind::Return(_), .. })) {
                this.emit_return()?;
            }
            this.flow = outer;
            lowered?;
            allocated = this.allocated_result(scope, failures)?;
            Ok(())
        })?;
        Ok((block, allocated))
    }

    /// A function's pointer result, or its allocatable result with bounds from 1. `failures` counts earlier errors.
    fn allocated_result(&mut self, scope: ScopeId, failures: usize) -> Fallible<Option<Value>> {
        let Some(result) = self.names[scope].result.filter(|&id| self.names[id].is_deferred()) else { return Ok(None) };
        match self.locals.values.get(&result).cloned() {
            Some(target) if self.names[result].is(Attribute::Pointer) => Ok(Some(target)),
            Some(Value::Array(array)) => {
                let memory = array.memory.clone().map(|memory| Memory { whole: None, ..memory });
                Ok(Some(Value::Array(Array { memory, ..array })))
            }
            // The allocation failed to lower. Any array of the result's type lets the caller be checked.
            _ if self.failure_count() > failures && self.names[result].dimensions.is_some() => {
                let ty = self.variable_type(result)?;
                Ok(Some(Value::Array(Array::of(self.local("result", ty, None), Some(true)))))
            }
            _ => Err(self.not_allocated_here(&self.names[result].name)),
        }
    }

    /// Inlines a procedure. Returns its result if that is allocatable, in which case the result lasts to the end of the
    /// caller's block.
    pub fn inline(
        &mut self,
        convention: &Convention,
        arguments: Vec<Argument>,
        result: Option<Place>,
    ) -> Fallible<Option<Value>> {
        let scope = convention.procedure.scope.expect("only a procedure that has a definition is inlined");
        let unit = self.names[scope].unit.expect("a procedure's scope has its unit");
        if self.is_local_scope(scope) {
            let what = format!("recursion in `{}`, which is expanded where it is called,", unit.name);
            let instead = "use no host variable, `character(*)` dummy, dummy procedure or allocatable result in it";
            return Err(self.unsupported(what, instead));
        }
        self.require_version(scope);
        self.spend(unit.at.range().len())?;

        let end = self.unit.add_label(format!("end_{}", unit.name));
        let (mut block, allocated) = self.capture(|this| {
            for ((symbol, parameter), argument) in this.parameters(convention)?.into_iter().zip(arguments) {
                this.bind_argument(symbol, parameter, argument)?;
            }
            this.locals.values.extend(this.names[scope].result.zip(result.map(|result| Value::Scalar(result.load()))));
            let (body, allocated) = this.body(scope, Some(end), false)?;
            this.emit_block(body, allocated.is_none());
            Ok(allocated)
        })?;

        if ir::any_stmt(&block, &|stmt| stmt.kind == StmtKind::Goto(end)) {
            block.push(StmtKind::Label(end).at(self.span));
        }
        self.out.extend(if allocated.is_some() { block } else { vec![StmtKind::Block(block).at(self.span)] });
        Ok(allocated)
    }

    /// Gives a dummy of an inlined procedure its actual argument. A presence flag or a tag has no `symbol`.
    fn bind_argument(&mut self, symbol: Option<SymbolId>, parameter: VarId, argument: Argument) -> Fallible<()> {
        if symbol.is_some_and(|id| self.locals.texts.contains_key(&id) || self.locals.callers_pointers.contains(&id)) {
            return Ok(());
        }

        // A variable, or a `character(*)` value, takes the dummy's place. Anything else initialises the parameter.
        let substitute = match argument {
            Argument::Reference(place) => {
                let mut place = self.pinned(place);
                let tag = self.routines.type_tags.get(&parameter).cloned();
                // A dummy that is declared with `type` does not take its argument's dynamic type.
                if tag.is_none() && self.polymorphic_place(&place.clone().load().into()).is_some() {
                    place = self.reinterpreted(place.clone(), place.ty);
                }
                self.locals.class_dummies.extend(tag.map(|tag| (place.clone(), tag)));
                place.load()
            }
            Argument::Value(text) if self.unit[parameter].ty == Type::Opaque => text,
            Argument::Value(value) => return self.declare_parameter(symbol, parameter, Some(value)),
            Argument::View(base, axes) => {
                self.declare_parameter(symbol, parameter, None)?;
                self.emit(StmtKind::Bind(parameter, base, axes));
                return Ok(());
            }
        };
        self.locals.values.extend(symbol.map(|symbol| (symbol, Value::Scalar(substitute))));
        Ok(())
    }

    fn declare_parameter(&mut self, symbol: Option<SymbolId>, parameter: VarId, value: Option<Expr>) -> Fallible<()> {
        self.emit(StmtKind::Declare(parameter, value));
        let Some(symbol) = symbol else { return Ok(()) };
        // The storage behind a view or an address can also be reached by its own name.
        let traits = Traits { is_pointer: true, ..self.declared_traits(symbol) };
        self.set_traits(parameter, traits);
        self.bind_parameter(symbol, parameter)
    }
}
