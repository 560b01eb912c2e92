//! Assignment: of scalars, of arrays, of pointers, and by a user's procedure.

use crate::analysis::dependence::Hazards;
use crate::front::fortran::ast::Argument;
use crate::front::fortran::lower::prelude::*;

impl BodyLowerer<'_, '_> {
    pub fn assignment(&mut self, target: &ast::Expr, value: &ast::Expr) -> Fallible<()> {
        self.or_else(|this| this.ordinary_assignment(target, value), |this| this.assign_varying_text(target, value))
    }

    fn ordinary_assignment(&mut self, target: &ast::Expr, value: &ast::Expr) -> Fallible<()> {
        let variable = self.target(target)?;
        let value = self.right_side(value, target, &variable)?;
        if let Some(descriptor) = self.owned_component(&variable)
            && self.defined_assignment(&variable, &value)?.is_none()
        {
            return self.assign_component(&descriptor, value);
        }
        let allocatable = self.is_allocatable(target, &variable).then(|| target.to_string());
        self.assign_values(variable, value, allocatable.as_deref())
    }

    fn right_side(&mut self, value: &ast::Expr, target: &ast::Expr, variable: &Value) -> Fallible<Value> {
        if !self.region.is_atomic {
            return self.expression(value);
        }
        let outer = self.region.atomic_target.replace((self.scope, target.to_string(), variable.clone()));
        let value = self.expression(value);
        self.region.atomic_target = outer;
        value
    }

    /// Assigns lowered values. `allocatable` names the target if that is a whole allocatable.
    pub fn assign_values(&mut self, target: Value, value: Value, allocatable: Option<&str>) -> Fallible<()> {
        if let Some((choice, mut actuals)) = self.defined_assignment(&target, &value)? {
            // The right side is evaluated in full before the left changes.
            if let Value::Array(array) = &value {
                actuals[1].value = Value::Array(self.evaluated("values", array)?);
            }
            return self.invoke_overload("assignment(=)", choice, actuals).map(drop);
        }
        if self.parts_define_assignment(target.ty()) {
            let what = format!("assignment of {}, a component of which defines `=`,", self.spelled(target.ty()));
            return Err(self.unsupported(what, "assign the components one by one"));
        }
        match (target, value) {
            (Value::Scalar(target), Value::Scalar(value)) => self.assign_scalar(target, value),
            (Value::Array(target), value) => {
                allocatable.into_iter().for_each(|name| self.check_shape_is_kept(name, &target, &value));
                self.assign_array(&target, value, None)
            }
            _ => Err(self.invalid("an array is assigned to a scalar")),
        }
    }

    /// The variable on the left of `=`.
    pub fn target(&mut self, target: &ast::Expr) -> Fallible<Value> {
        if let ast::ExprKind::Apply(base, arguments) = &target.kind
            && let ast::ExprKind::Name(name) = &base.kind
        {
            // The variable must have a device form: the host can evaluate a substring of one that has none, but cannot
            // assign to it.
            self.named(name)?;
            if !self.is_subscripted(name, arguments)? {
                return Err(self.invalid(format!("`{name}` is not an array")));
            }
        }
        self.reference(target)
    }

    /// Assigns to the variable or substring that `target` reads.
    pub fn assign_scalar(&mut self, target: Expr, value: Expr) -> Fallible<()> {
        let value = self.assignable(value, &target.ty)?;
        if let (ExprKind::Aggregate(_), Some(_)) = (&target.kind, self.text_length(&target.ty)) {
            let value = self.hold("text", value);
            let mut pairs = self.characters(target)?.into_iter().zip(self.characters(value)?);
            return pairs.try_for_each(|(target, value)| self.assign_scalar(target, value));
        }
        self.require_layout(&target.ty)?;
        if self.has_allocatables(&target.ty) {
            return self.assign_object(&target, value);
        }
        self.assigns_pointers |= self.has_component(&target.ty, &|component| component.kind == ComponentKind::Pointer);
        self.check_not_index(&target)?;
        self.write_to(&target, value)
    }

    /// Assigns the elements that a mask selects, through a temporary if the two sides may overlap.
    pub fn assign_array(&mut self, target: &Array, value: Value, mask: Option<&Value>) -> Fallible<()> {
        let extents = self.common_extents(&[Value::Array(target.clone()), value.clone()])?;
        let mut direct = self.block(|this| this.copy_where(mask, &extents, target, &value))?;
        let hazards = self.hazards(&direct);
        let are_fixed = !hazards.places.iter().flat_map(Place::subscripts).any(|subscript| hazards.varies(subscript));
        if !hazards.has_hidden && are_fixed && self.hoist(&mut direct, &hazards.places) {
            self.out.extend(direct);
            return Ok(());
        }

        self.unless_apart(direct, &hazards, |this| {
            let value = match value {
                Value::Scalar(scalar) => Value::Scalar(this.hold("value", scalar)),
                array => {
                    let temporary = this.temporary("values", target.ty.clone(), &extents);
                    this.copy_where(mask, &extents, &temporary, &array).map(|()| Value::Array(temporary))?
                }
            };
            this.copy_where(mask, &extents, target, &value)
        })
    }

    /// Asks the dependence analysis whether the loop nest of an array statement needs a temporary.
    pub fn hazards(&self, nest: &[Stmt]) -> Hazards {
        let is_global = |variable| self.traits(variable).symbol().is_some_and(|symbol| self.names.is_global(symbol));
        Hazards::of(&self.unit, nest, is_global)
    }

    /// Reads each of `scalars` once, before the nest. Returns false, and changes nothing, if the nest also assigns one
    /// of them or passes it by reference.
    pub fn hoist(&mut self, nest: &mut [Stmt], scalars: &[Place]) -> bool {
        if ir::any_stmt(nest, &|stmt| stmt.places().into_iter().any(|place| scalars.contains(place))) {
            return false;
        }
        for (position, place) in scalars.iter().enumerate() {
            if !scalars[..position].contains(place) {
                let load = place.clone().load();
                ir::replace_exprs(nest, &[(load.clone(), self.hold("before", load))]);
            }
        }
        true
    }

    /// `pointer => target`, or with no target `nullify`.
    pub fn pointer_assignment(&mut self, pointer: &ast::Expr, target: Option<&ast::Expr>) -> Fallible<()> {
        let (pointer, bounds): (_, &[Argument]) = match &pointer.kind {
            ast::ExprKind::Apply(base, bounds) => (&**base, bounds),
            _ => (pointer, &[]),
        };
        let target = target.filter(|target| !target.is_null());
        let mut place = self.own_pointer(pointer)?;
        if self.symbol_of(place.variable).is_some_and(Symbol::is_procedure) {
            let address = target.map_or(Ok(zero(&Type::I64)), |target| self.procedure_target(target))?;
            return self.write_to(&place.load(), address);
        }

        let target = target.map(|target| self.reference(target)).transpose()?;
        if let Some(variable) = self.routines.type_tags.get(&place.variable).cloned() {
            let tag = target.as_ref().map_or(Ok(self.type_tag(element_of(&place.ty))), |target| self.tag_of(target))?;
            self.write_to(&variable, tag)?;
        }
        if let Some(Projection::Deref(_)) = place.path.pop() {
            let pointer = self.unit.place(place.variable);
            let address = match target {
                Some(target) => {
                    let object = target.as_scalar().map(|target| self.place_of(target)).transpose()?;
                    let object = object.and_then(|object| self.as_ancestor(object, &place.ty));
                    let object =
                        object.ok_or_else(|| self.invalid("the target does not have the pointer's type and rank"))?;
                    if self.routines.type_tags.contains_key(&place.variable) {
                        self.object_address(object)
                    } else {
                        object.address()
                    }
                }
                None => zero(&pointer.ty),
            };
            return self.write_to(&pointer.load(), address);
        }

        let (base, axes) = match target {
            Some(Value::Array(target)) => (self.base_address(&target)?, self.pointer_axes(&target, bounds)?),
            Some(Value::Scalar(_)) => return Err(self.invalid("the target is not an array")),
            None => {
                let null = zero(&element_of(&place.ty).clone().pointer());
                (null, contiguous_axes(vec![(wide(int(1)), wide(int(0))); place.ty.rank()]))
            }
        };
        if axes.len() != place.ty.rank() || base.ty.element() != place.ty.element() {
            return Err(self.invalid("the target does not have the pointer's type and rank"));
        }
        self.emit(StmtKind::Bind(place.variable, base, axes));
        Ok(())
    }

    /// The place that a pointer's name stands for. It is an error unless device code may associate that pointer.
    pub fn own_pointer(&mut self, pointer: &ast::Expr) -> Fallible<Place> {
        let place = pointer.as_name().map(|name| self.named(name)).transpose()?.and_then(|it| it.place().cloned());
        place.filter(|place| self.is_own_pointer(place)).ok_or_else(|| {
            let instead = "use a pointer that is private to the loop or local to the routine, or use `associate`";
            self.unsupported(format!("pointer assignment to `{pointer}`"), instead)
        })
    }

    /// Whether a place is all of a pointer that device code has declared, or all of its target.
    pub fn is_own_pointer(&self, place: &Place) -> bool {
        matches!(place.path[..], [] | [Projection::Deref(_)]) && self.locals.pointers.contains(&place.variable)
    }

    /// The bounds and strides that pointer assignment gives an array pointer. `bounds` may set its lower bounds or
    /// remap its shape.
    fn pointer_axes(&mut self, target: &Array, bounds: &[Argument]) -> Fallible<Vec<Axis>> {
        let Some(memory) = &target.memory else {
            return Err(self.unsupported("a pointer to a component of each element of an array", "use `associate`"));
        };
        let (mut lowers, mut remapped) = (Vec::new(), Vec::new());
        for bound in bounds {
            let Subscript::Range(Some(lower), upper, None) = &bound.value else {
                return Err(self.unparsed("pointer's bounds"));
            };
            let lower = self.subscript_value(lower)?;
            if let Some(upper) = upper {
                remapped.push((wide(lower.clone()), wide(extent_of(lower.clone(), self.subscript_value(upper)?))));
            }
            lowers.push(lower);
        }

        if !remapped.is_empty() {
            let scaled = |axis: Axis| Axis { stride: wide(multiply(axis.stride, memory.strides[0].clone())), ..axis };
            return Ok(contiguous_axes(remapped).into_iter().map(scaled).collect());
        }
        let axis = |d: usize| Axis {
            lower: wide(lowers.get(d).cloned().unwrap_or_else(|| target.lower(d))),
            extent: wide(target.extents[d].clone()),
            stride: wide(memory.strides[d].clone()),
        };
        Ok((0..target.rank()).map(axis).collect())
    }
}
