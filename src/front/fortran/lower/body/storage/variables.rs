//! What a name stands for in device code: a constant, a local that is declared on first use, or a host variable.

use crate::front::fortran::lower::prelude::*;

impl BodyLowerer<'_, '_> {
    pub fn named(&mut self, name: &str) -> Fallible<Value> {
        let symbol = self.resolve(name)?;
        self.variable(symbol, name)
    }

    /// The value of a symbol that the current scope calls `name`.
    pub fn variable(&mut self, id: SymbolId, name: &str) -> Fallible<Value> {
        self.note_use_by_callee(id);
        if let Some(value) = self.locals.values.get(&id) {
            return Ok(value.clone());
        }
        if self.names[id].is_constant() {
            return self.constant(id);
        }
        if self.flow.rebound.contains(&id) {
            return Err(self.not_allocated_here(name));
        }
        if self.is_device_pointee(id) {
            return self.pointee(id);
        }
        if !self.is_local_scope(self.names[id].scope) || self.names.is_global(id) {
            let variable = self.host_variable(id, name)?;
            self.require_device_form(variable)?;
            return Ok(self.whole_variable(variable));
        }

        // A local is declared at the start of its scope when it is first used.
        let symbol = self.names[id].clone();
        let value = self.on_entry(&symbol, |this| this.declare_local(id, &symbol))?;
        self.locals.values.insert(id, value.clone());
        Ok(value)
    }

    /// Does `work` for the declaration of a local, and puts its statements at the start of that local's scope.
    pub fn on_entry<T>(&mut self, symbol: &Symbol, work: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        let span = self.names.span(symbol.scope, symbol.at);
        let outer = std::mem::replace(&mut self.span, span);
        let outcome = self.within(symbol.scope, symbol.at, |this| this.capture(work));
        self.span = outer;

        let (statements, value) = outcome?;
        let owner = self.locals.scopes.iter_mut().rfind(|(scope, _)| *scope == symbol.scope);
        owner.expect("the symbol is local").1.extend(statements);
        Ok(value)
    }

    pub fn whole_variable(&self, variable: VarId) -> Value {
        let place = self.unit.place(variable);
        match &place.ty {
            Type::Array(..) | Type::Descriptor(_, 1..) => Value::Array(Array::of(place, Some(true))),
            // This front end gives a unit stride only to what is contiguous.
            Type::View(view) => {
                let extents = (0..place.ty.rank()).map(|d| narrow(self.unit.extent(variable, d))).collect();
                Value::Array(Array { extents, ..Array::of(place.clone(), view.unit_stride.then_some(true)) })
            }
            Type::Pointer(_) => Value::Scalar(place.deref(int(0)).load()),
            _ => Value::Scalar(place.load()),
        }
    }

    /// Does `work` with the variables of `scope` local to device code. Returns their declarations, followed by its
    /// code.
    pub fn with_locals(&mut self, scope: ScopeId, work: impl FnOnce(&mut Self) -> Fallible<()>) -> Fallible<Block> {
        self.locals.scopes.push((scope, Vec::new()));
        let at = self.names[scope].unit.map_or(self.at, |unit| unit.header);
        let body = self.within(scope, at, |this| {
            let mut body = this.block(work)?;
            this.keep_saved_locals(scope, &mut body).map(|()| body)
        });
        let mut block = self.locals.scopes.pop().expect("the scope was pushed above").1;
        let outlasts = |&symbol: &SymbolId| self.operands.names[symbol].scope != scope;
        self.locals.values.retain(|symbol, _| outlasts(symbol));
        self.locals.heap_arrays.retain(|symbol, _| outlasts(symbol));
        self.locals.texts.retain(|symbol, _| outlasts(symbol));
        self.locals.pointee_shapes.retain(|symbol, _| outlasts(symbol));
        self.locals.callers_pointers.retain(outlasts);
        block.extend(body?);
        Ok(block)
    }

    pub fn declare_local(&mut self, id: SymbolId, symbol: &Symbol) -> Fallible<Value> {
        let name = &symbol.name;
        if symbol.is(Attribute::Equivalence) {
            return self.declare_equivalent(id);
        }
        let ty =
            if symbol.is_procedure() && symbol.is(Attribute::Pointer) { Type::I64 } else { self.variable_type(id)? };
        self.require_layout(&ty)?;
        if !symbol.is(Attribute::Dummy) && self.is_finalised(element_of(&ty)) {
            let what = format!("`{name}`, a local with a final procedure,");
            return Err(self.unsupported(what, "declare it outside the region"));
        }

        let variable = if let Some(&parameter) = self.locals.parameters.get(&id) {
            self.bind_dummy(symbol, ty, parameter)?
        } else if symbol.is(Attribute::Dummy) && !self.flow.rebound.contains(&id) {
            return Err(self.unsupported(format!("the dummy `{name}`"), "pass a variable"));
        } else if self.is_heap_array(id) {
            self.declare_heap_array(id)?
        } else if symbol.is(Attribute::Allocatable) {
            return Err(self.not_allocated_here(name));
        } else if symbol.is(Attribute::Pointer) {
            let is_saved = symbol.is(Attribute::Save) || !symbol.initial.is_none_or(ast::Expr::is_null);
            if is_saved && !self.flow.rebound.contains(&id) {
                return Err(self.unsupported(format!("the saved pointer `{name}`"), "associate it in each call"));
            }
            self.declare_pointer(id, ty)
        } else if self.names.is_saved(id) && !self.flow.rebound.contains(&id) && !matches!(ty, Type::View(_)) {
            self.saved_variable(id, ty)?
        } else if let (Some(dimensions), Type::View(_)) = (symbol.dimensions, &ty) {
            let bounds = self.declared_shape(dimensions)?;
            let variable = self.add_local(name, ty);
            self.emit(StmtKind::Allocate(variable, bounds));
            self.own(variable);
            self.initialise(self.whole_variable(variable)).map(|()| variable)?
        } else {
            let variable = self.local(name, ty, None).variable;
            if !self.is_saved_by_flag(id) {
                self.own(variable);
                self.initialise(self.whole_variable(variable))?;
            }
            variable
        };
        self.set_origin(variable, id);
        Ok(self.whole_variable(variable))
    }

    fn declare_pointer(&mut self, id: SymbolId, target: Type) -> VarId {
        let (name, tag) = (self.names[id].name.clone(), self.type_tag(element_of(&target)));
        let ty = if target.rank() == 0 && !self.names[id].is_procedure() { target.pointer() } else { target };
        let null = (ty.rank() == 0).then(|| zero(&ty));
        let pointer = self.local(&name, ty, null).variable;
        self.locals.pointers.insert(pointer);
        if self.is_polymorphic(id) {
            let tag = self.local(&format!("{name}_type"), Type::I64, Some(tag)).load();
            self.routines.type_tags.insert(pointer, tag);
        }
        pointer
    }

    /// Gives a new local variable or function result the value that its type or a flag asks for.
    pub fn initialise(&mut self, object: Value) -> Fallible<()> {
        let value = self.local_value(object.ty())?;
        self.fill(object, value)
    }

    /// Applies default initialisation alone.
    pub fn initialise_by_default(&mut self, object: Value) -> Fallible<()> {
        let value = self.default_value(object.ty())?;
        self.fill(object, value)
    }

    fn fill(&mut self, object: Value, value: Option<Expr>) -> Fallible<()> {
        value.map_or(Ok(()), |value| self.each_element(object, |this, element| this.write_to(&element, value)))
    }

    fn saved_variable(&mut self, id: SymbolId, ty: Type) -> Fallible<VarId> {
        if let Some(&variable) = self.statics.get(&id) {
            return Ok(variable);
        }
        let initial = match self.saved_value(id, &ty)? {
            None => self.local_value(&ty)?,
            given => given,
        };
        self.add_saved_local(id, &self.names[id].name.clone(), ty, initial)
    }

    /// Evaluates each dimension's lower bound and extent. The extent of an assumed size is taken as 1.
    pub fn declared_shape(&mut self, dimensions: &[Subscript]) -> Fallible<Vec<(Expr, Expr)>> {
        let mut shape = Vec::new();
        for (lower, upper) in dimensions.iter().map(declared_bounds) {
            let lower = lower.map_or(Ok(int(1)), |lower| self.subscript_value(lower))?;
            let upper = upper.map_or(Ok(lower.clone()), |upper| self.subscript_value(upper))?;
            shape.push((wide(lower.clone()), wide(extent_of(lower, upper))));
        }
        Ok(shape)
    }

    /// Gives an array dummy its declared bounds, over the storage that its parameter refers to.
    fn bind_dummy(&mut self, symbol: &Symbol, ty: Type, parameter: VarId) -> Fallible<VarId> {
        let (source, dimensions) = (self.unit.place(parameter), symbol.dimensions.expect("the dummy is an array"));
        let shape = self.declared_shape(dimensions)?;
        let element = element_of(&ty).clone();
        let lower = shape.iter().map(|(lower, _)| lower.as_int()).collect();
        let (base, axes, unit_stride) = if let Type::View(view) = &source.ty {
            let axis = |(d, (lower, _))| Axis {
                lower,
                extent: source.shape(Measure::Extent, d),
                stride: source.shape(Measure::Stride, d),
            };
            let axes = shape.into_iter().enumerate().map(axis).collect();
            (self.base_address(&Array::of(source.clone(), None))?, axes, view.unit_stride)
        } else {
            (source.load(), contiguous_axes(shape), true)
        };
        let variable = self.local(&symbol.name, Type::view(element, lower, unit_stride), None).variable;
        self.emit(StmtKind::Bind(variable, base, axes));
        if let Some(tag) = self.routines.type_tags.get(&parameter).cloned() {
            self.routines.type_tags.insert(variable, tag);
        }
        Ok(variable)
    }

    /// Whether an optional, allocatable or pointer object has storage.
    pub fn exists(&self, object: &Value) -> Expr {
        let Some(mut place) = object.place().cloned() else { return Expr::truth(true) };
        let element = place.ty.clone();
        match place.path.last() {
            Some(Projection::Deref(_)) => {
                place.path.pop();
                let pointer = Place { ty: element.pointer(), ..place }.load();
                return Expr::binary(BinaryOp::NotEqual, pointer.clone(), zero(&pointer.ty));
            }
            Some(Projection::Index(subscripts)) if subscripts.is_empty() => {
                place.path.pop();
                place.ty = Type::Descriptor(Box::new(element), 0);
            }
            _ => {}
        }
        let variable = &self.unit[place.variable];
        let may_be_absent = match (&variable.storage, &place.ty) {
            (_, Type::Descriptor(..)) => true,
            (Storage::Host(_), _) => place.path.is_empty() && self.guard_count(place.variable) > 0,
            (_, ty) => matches!(ty, Type::View(_)),
        };
        if may_be_absent { Expr { kind: ExprKind::Exists(place), ty: Type::BOOL } } else { Expr::truth(true) }
    }

    /// Whether a value is all of an allocatable or of a pointer, or neither.
    pub fn storage_kind(&self, value: &Value) -> ComponentKind {
        let Some(place) = value.place() else { return ComponentKind::Inline };
        let is_selected = |step: &&Projection| !matches!(step, Projection::Index(all) if all.is_empty());
        let kind = match place.path.iter().rfind(is_selected) {
            Some(Projection::Field(_)) => self.components_along(place).into_iter().flatten().last().map(|it| it.kind),
            Some(Projection::Index(_)) => None,
            _ => self.symbol_of(place.variable).map(|symbol| ComponentKind::of(&symbol.attributes)),
        };
        kind.unwrap_or(ComponentKind::Inline)
    }

    /// The value of `present`. It is true for anything but an absent dummy.
    pub fn is_present(&self, object: &Value) -> Fallible<Expr> {
        let is_whole = |place: &&Place| matches!(place.path[..], [] | [Projection::Deref(_)]);
        let Some(&Place { variable, .. }) = object.place().filter(is_whole) else { return Ok(Expr::truth(true)) };
        if self.guard_count(variable) > 1 {
            let what = "asking whether the host's allocatable or pointer dummy is present";
            return Err(self.unsupported(what, "test it before the region, and keep the answer in a logical"));
        }
        Ok(match self.routines.presence_flags.get(&variable) {
            Some(&flag) => self.unit.load(flag),
            None if self.is_optional(variable) => self.exists(object),
            None => Expr::truth(true),
        })
    }

    /// A place that holds a value: its own if it is a variable, or else a new local.
    pub fn in_memory(&mut self, name: &str, value: Expr) -> Place {
        loaded(&value).cloned().unwrap_or_else(|| self.local(name, value.ty.clone(), Some(value)))
    }
}
