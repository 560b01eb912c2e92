//! Designators: array elements, sections, substrings and components.

use crate::front::fortran::ast::{Argument, ExprKind};
use crate::front::fortran::lower::prelude::*;
use crate::front::fortran::visit::actual;

/// What a section takes from one dimension.
#[derive(Clone)]
enum Selection {
    One(Expr),
    Range { first: Expr, step: Expr, extent: Expr, is_all: bool },
    Vector(Array),
}

impl BodyLowerer<'_, '_> {
    /// Lowers an expression. Unlike `expression`, it keeps a part of a named constant as a place.
    pub fn reference(&mut self, expr: &ast::Expr) -> Fallible<Value> {
        if let Some((scope, text, target)) = &self.region.atomic_target
            && *scope == self.scope
            && *text == expr.to_string()
        {
            return Ok(target.clone());
        }

        let start = self.out.len();
        let value = self.within(self.scope, expr.at, |this| match &expr.kind {
            ExprKind::Name(name) => this.named(name),
            ExprKind::Component(base, name) => this.reference(base).and_then(|base| this.component(base, name)),
            ExprKind::Apply(base, arguments) => this.apply(base, arguments),
            _ => this.operation(expr),
        });
        let Err(problem) = value else { return value };

        self.out.truncate(start);
        match self.hoist_to_host(expr) {
            Some(value) => Ok(Value::Scalar(value)),
            None => self.or_else(|_| Err(problem), |this| this.varying_text_operation(expr).map(Value::Scalar)),
        }
    }

    /// Lowers `base(arguments)`: a call, an element, a section or a substring.
    fn apply(&mut self, base: &ast::Expr, arguments: &[Argument]) -> Fallible<Value> {
        if base.as_name() == Some("associated")
            && self.intrinsic_named(base).is_some()
            && let Some(pointer) = actual(arguments, 0, "pointer").filter(|pointer| self.is_procedure_pointer(pointer))
        {
            return self.procedure_is_associated(pointer, actual(arguments, 1, "target")).map(Value::Scalar);
        }

        let selected = match &base.kind {
            ExprKind::Name(name) if !self.is_subscripted(name, arguments)? => {
                return self.named_call(name, arguments, true)?.ok_or_else(|| self.not_a_function(name));
            }
            ExprKind::Component(object, name) => match self.reference(object)? {
                object if self.is_binding(object.ty(), name) || self.is_procedure_component(object.ty(), name) => {
                    return self.bound_call(object, name, arguments)?.ok_or_else(|| self.not_a_function(name));
                }
                Value::Array(objects) if self.last_field(&objects.ty, name)?.ty.rank() > 0 => {
                    return self.element_of_each(objects, name, arguments);
                }
                object => self.component(object, name)?,
            },
            _ => self.reference(base)?,
        };
        match selected {
            Value::Array(array) if base.as_name().is_some() || array.whole().is_some() => {
                let selections = self.selections(&array, arguments)?;
                self.section(array, selections)
            }
            texts => {
                let range = self.substring_range(texts.ty(), arguments)?;
                let ty = self.text_type(range.1.max(0) as usize);
                self.part_of_each(texts, ty, move |this, text| this.part_of_text(this.fold_load(text), range.clone()))
            }
        }
    }

    /// `objects%name(arguments)`, where the subscripts are scalars.
    fn element_of_each(&mut self, objects: Array, name: &str, arguments: &[Argument]) -> Fallible<Value> {
        let subscript = |argument: &Argument| match &argument.value {
            Subscript::Value(value) => self.subscript_value(value),
            Subscript::Range(..) => Err(self.invalid("only one part of a reference may be a section")),
        };
        let (subscripts, name) = (arguments.iter().map(subscript).collect::<Fallible<Vec<_>>>()?, name.to_owned());
        let ty = self.last_field(&objects.ty, &name)?.ty;
        if ty.rank() != subscripts.len() {
            return Err(self.invalid(format!("`{name}` does not take {} subscripts", subscripts.len())));
        }
        self.part_of_each(Value::Array(objects), element_of(&ty).clone(), move |this, object| {
            Ok(this.component_place(object, &name)?.index(subscripts.clone()).load())
        })
    }

    /// The same scalar part, of type `ty`, of a scalar or of each element of an array.
    fn part_of_each(
        &mut self,
        objects: Value,
        ty: Type,
        part: impl Fn(&mut BodyLowerer, Expr) -> Fallible<Expr> + 'static,
    ) -> Fallible<Value> {
        let Array { extents, element, is_variable, .. } = match objects {
            Value::Scalar(object) => return part(self, object).map(Value::Scalar),
            Value::Array(objects) => objects,
        };
        let parts =
            Array::computed(ty, extents, move |this, at| element(this, at).and_then(|object| part(this, object)));
        Ok(Value::Array(Array { is_variable, ..parts }))
    }

    fn component(&mut self, base: Value, name: &str) -> Fallible<Value> {
        if let Some(value) = self.type_parameter(base.ty(), name)? {
            return Ok(Value::Scalar(value));
        }
        let last = self.last_field(base.ty(), name)?;
        if last.ty.rank() > 0 {
            let Value::Scalar(object) = base else {
                return Err(self.invalid("only one part of a reference may be an array"));
            };
            let is_contiguous = last.component.is_contiguous.then_some(true);
            return Ok(Value::Array(Array::of(self.component_place(object, name)?, is_contiguous)));
        }

        let name = name.to_owned();
        self.part_of_each(base, element_of(&last.ty).clone(), move |this, object| match last.ty {
            _ if object.ty.is_scalar() && loaded(&object).is_none() => {
                Ok(complex_part(object, last.position, &last.ty))
            }
            Type::Descriptor(..) => Ok(this.component_place(object, &name)?.index(Vec::new()).load()),
            _ => Ok(this.component_place(object, &name)?.load()),
        })
    }

    fn component_place(&mut self, object: Expr, name: &str) -> Fallible<Place> {
        let path = self.select_component(&object.ty, name)?.into_iter();
        Ok(path.fold(self.in_memory("object", object), |place, step| place.field(step.position, step.ty)))
    }

    pub fn subscript_value(&mut self, expr: &ast::Expr) -> Fallible<Expr> {
        let value = self.scalar(expr)?;
        self.as_subscript(value)
    }

    fn as_subscript(&self, value: Expr) -> Fallible<Expr> {
        match value.ty {
            Type::Int(4 | 8) => Ok(narrow(value)),
            Type::Int(_) | Type::Real(_) => Ok(convert(value, &Type::I32)),
            _ => Err(self.invalid("an integer is needed here")),
        }
    }

    /// A bound of a section. If it reads an array it is evaluated now, since the statement may assign to that array.
    fn section_bound(&mut self, bound: Option<&ast::Expr>, default: Expr) -> Fallible<Expr> {
        let Some(bound) = bound else { return Ok(default) };
        let value = self.subscript_value(bound)?;
        Ok(self.held_if_indexed("bound", value))
    }

    /// Evaluates a subscript now if it reads an array element, or if the designator outlives its statement.
    fn held_if_indexed(&mut self, name: &str, value: Expr) -> Expr {
        let is_element = |place: &Place| matches!(place.path.last(), Some(Projection::Index(_)));
        let may_change = self.pins_subscripts || value.any(&|part| loaded(part).is_some_and(is_element));
        if may_change { self.hold(name, value) } else { value }
    }

    fn selections(&mut self, array: &Array, arguments: &[Argument]) -> Fallible<Vec<Selection>> {
        self.check_subscript_count(array.rank(), arguments)?;
        let selection = |(dimension, argument): (usize, &Argument)| match &argument.value {
            Subscript::Value(value) => match self.expression(value)? {
                Value::Scalar(subscript) => self.as_subscript(subscript).map(Selection::One),
                // In `p(p) = ...` the subscripts are those from before the assignment.
                Value::Array(vector) if vector.rank() == 1 && self.reads_from(&vector, array)? => {
                    self.evaluated("subscripts", &vector).map(Selection::Vector)
                }
                Value::Array(vector) if vector.rank() == 1 => Ok(Selection::Vector(vector)),
                Value::Array(_) => Err(self.invalid("a vector subscript must have rank 1")),
            },
            Subscript::Range(lower, upper, stride) => {
                let first = self.section_bound(lower.as_deref(), array.lower(dimension))?;
                let last = self.section_bound(upper.as_deref(), array.upper(dimension))?;
                let step = self.section_bound(stride.as_deref(), int(1))?;
                let is_all = step == int(1) && first == array.lower(dimension) && last == array.upper(dimension);
                let all = is_all.then(|| array.extents[dimension].clone());
                let extent = all.unwrap_or_else(|| trip_count(first.clone(), last, step.clone()));
                Ok(Selection::Range { first, step, extent, is_all })
            }
        };
        arguments.iter().enumerate().map(selection).collect()
    }

    /// Whether a vector subscript reads the array that it subscripts.
    fn reads_from(&mut self, vector: &Array, array: &Array) -> Fallible<bool> {
        let Some(whole) = array.whole() else { return Ok(false) };
        let first = self.capture(|this| this.element(vector, &[int(0)]))?.1;
        Ok(first.any(&|part| loaded(part).is_some_and(|place| contains(whole, place))))
    }

    fn section(&mut self, array: Array, mut selections: Vec<Selection>) -> Fallible<Value> {
        let extent = |selection: &Selection| match selection {
            Selection::One(_) => None,
            Selection::Range { extent, .. } => Some(extent.clone()),
            Selection::Vector(vector) => Some(vector.extents[0].clone()),
        };
        let extents: Vec<Expr> = selections.iter().filter_map(extent).collect();
        let holds = !extents.is_empty() || self.pins_subscripts;
        for selection in selections.iter_mut().filter(|_| holds) {
            if let Selection::One(subscript) = selection {
                *subscript = self.held_if_indexed("subscript", subscript.clone());
            }
        }

        let memory = array.memory.as_ref().and_then(|memory| section_memory(memory, &selections));
        // An associate name takes the values of a selector that has a vector subscript.
        let is_value = self.pins_subscripts && selections.iter().any(|it| matches!(it, Selection::Vector(_)));
        let (ty, is_variable) = (array.ty.clone(), array.is_variable && !is_value);
        let element = move |this: &mut BodyLowerer, position: &[Expr]| {
            let mut position = position.iter().cloned();
            let mut next = || position.next().expect("a position has a subscript for each range");
            let subscript = |selection: &Selection| match selection {
                Selection::One(subscript) => Ok(subscript.clone()),
                Selection::Range { first, step, .. } => Ok(along(first, step, next())),
                Selection::Vector(vector) => this.element(vector, &[next()]).and_then(|value| this.as_subscript(value)),
            };
            let subscripts = selections.iter().map(subscript).collect::<Fallible<Vec<_>>>()?;
            match array.whole() {
                Some(place) => Ok(place.clone().index(subscripts).load()),
                None => (array.element)(this, &subscripts.into_iter().map(|at| add(at, int(-1))).collect::<Vec<_>>()),
            }
        };
        if extents.is_empty() {
            return element(self, &[]).map(Value::Scalar);
        }
        Ok(Value::Array(Array { ty, extents, element: Rc::new(element), is_variable, memory }))
    }

    /// The place that a variable's value is loaded from. It is an error if the value is a constant or is computed.
    pub fn place_of(&self, value: &Expr) -> Fallible<Place> {
        let place = loaded(value).filter(|place| self.constant_value(place.variable).is_none());
        place.cloned().ok_or_else(|| self.invalid("a variable is needed here"))
    }

    /// The place that the first `length` projections of another lead to.
    pub fn prefix(&self, place: &Place, length: usize) -> Place {
        let ty = self.unit.types_along(place).nth(length).unwrap_or(&place.ty).clone();
        Place { variable: place.variable, path: place.path[..length].to_vec(), ty }
    }

    /// Evaluates a place's subscripts now, so that later statements cannot move it.
    pub fn pinned(&mut self, mut place: Place) -> Place {
        for subscript in place.subscripts_mut() {
            *subscript = self.hold("subscript", subscript.clone());
        }
        place
    }

    /// The address of an array's first element, or null if the array has no storage.
    pub fn base_address(&mut self, array: &Array) -> Fallible<Expr> {
        let first = (array.element)(self, &vec![int(0); array.rank()])?;
        loaded(&first).map(|place| place.clone().address()).ok_or_else(|| self.invalid("a variable is needed here"))
    }
}

/// The subscript that is `position` steps from `first`.
fn along(first: &Expr, step: &Expr, position: Expr) -> Expr {
    match step.as_int() {
        Some(..0) => subtract(first.clone(), multiply(position, call(Intrinsic::Abs, vec![step.clone()]))),
        _ => add(first.clone(), multiply(position, step.clone())),
    }
}

/// The strides of a section, unless it has a vector subscript.
fn section_memory(memory: &Memory, selections: &[Selection]) -> Option<Memory> {
    let mut strides = Vec::new();
    for (selection, stride) in selections.iter().zip(&memory.strides) {
        match selection {
            Selection::One(_) => {}
            Selection::Range { step, .. } => strides.push(multiply(stride.clone(), step.clone())),
            Selection::Vector(_) => return None,
        }
    }
    let mut rest =
        selections.iter().skip_while(|selection| matches!(selection, Selection::Range { is_all: true, .. })).peekable();
    rest.next_if(|selection| matches!(selection, Selection::Range { step, .. } if *step == int(1)));
    let is_simple = rest.all(|selection| matches!(selection, Selection::One(_)));
    let is_contiguous = match memory.is_contiguous {
        Some(true) if is_simple => Some(true),
        _ => strides.first().and_then(Expr::as_int).filter(|&stride| stride != 1).map(|_| false),
    };
    let ranged = selections.iter().enumerate().filter(|(_, selection)| matches!(selection, Selection::Range { .. }));
    let ranges = if memory.whole.is_some() { ranged.map(|(dimension, _)| 1 << dimension).sum() } else { memory.ranges };
    Some(Memory { strides, is_contiguous, whole: None, ranges })
}
