//! Passes an actual argument to its dummy, with copy-in and copy-out where the dummy needs them.

use crate::front::fortran::lower::prelude::*;

impl BodyLowerer<'_, '_> {
    /// Emits the copy-in of an argument, if it needs one, and adds its copy-out to `after`.
    pub fn pass(&mut self, dummy: &Dummy, actual: Option<Actual<Value>>, after: &mut Block) -> Fallible<Argument> {
        let null = zero(&dummy.element.clone().pointer());
        match (actual.as_ref().and_then(|actual| actual.procedure.clone()), dummy.symbol, dummy.passing) {
            (Some(procedure), Some(symbol), Passing::Procedure) => {
                self.procedure_arguments.insert(symbol, procedure);
                return Ok(Argument::Value(zero(&Type::Opaque)));
            }
            (Some(procedure), ..) => {
                let instead = "define the procedure that takes it in a module, and declare the dummy `external`";
                return Err(self.unsupported(format!("passing `{}` here", procedure.name), instead));
            }
            (None, _, Passing::Procedure) => return Err(self.invalid(format!("`{}` needs a procedure", dummy.name))),
            _ => {}
        }

        if let (Some(symbol), Passing::Text, true) = (dummy.symbol, dummy.passing, dummy.is_optional) {
            let is_present = actual.as_ref().map_or(Expr::truth(false), |actual| self.passes_storage(actual));
            self.locals.text_presence.insert(symbol, is_present);
            if actual.is_none() {
                return self.pass_absent_text(dummy);
            }
        }
        if let Some(Actual { characters: Some(Value::Array(text)), is_variable, presence, .. }) = &actual {
            let text = Array { is_variable: text.is_variable && *is_variable, ..text.clone() };
            return self.pass_varying_text(dummy, text, presence.clone());
        }

        let can_be_null = matches!(dummy.passing, Passing::Address | Passing::View);
        let Some(actual) = actual.filter(|actual| !(actual.is_null() && can_be_null)) else {
            let Type::View(view) = &dummy.ty else { return Ok(Argument::Value(null)) };
            let shape = view.lower.iter().map(|lower| (wide(int(lower.unwrap_or(1))), wide(int(0))));
            return Ok(Argument::View(null, contiguous_axes(shape.collect())));
        };

        let given = actual.value.ty();
        if dummy.accepts_any_numeric && actual.is_variable && is_numeric(given) && *given != dummy.element {
            let fitted = Dummy { element: given.clone(), ty: given.clone().pointer(), ..dummy.clone() };
            return Ok(match self.pass(&fitted, Some(actual), after)? {
                Argument::Value(address) => Argument::Value(address.convert(&dummy.ty)),
                other => other,
            });
        }

        let may_be_absent = dummy.is_optional || dummy.symbol.is_some_and(|symbol| self.names[symbol].is_deferred());
        let exists = if may_be_absent { self.passes_storage(&actual) } else { Expr::truth(true) };
        match (actual.value, dummy.passing) {
            (Value::Scalar(value), Passing::Text) if self.text_length(&value.ty).is_some() => {
                Ok(match loaded(&value).filter(|_| actual.is_variable) {
                    Some(place) => Argument::Reference(place.clone()),
                    None if actual.is_variable && dummy.is_written && self.is_substring(&value) => {
                        Argument::Reference(self.text_copy(&dummy.name, value, after)?)
                    }
                    None => Argument::Value(self.hold(&dummy.name, value)),
                })
            }
            (Value::Scalar(value), Passing::Reference | Passing::Address)
                if actual.is_variable && dummy.rank == 0 && self.is_part_of_text(dummy, &value) =>
            {
                let length = self.text_length(&dummy.element).expect("the dummy is a character value") as i64;
                let part = self.part_of_text(value, (int(1), length))?;
                let copy = self.text_copy(&dummy.name, part, after)?;
                let by_address = dummy.passing == Passing::Address;
                Ok(if by_address { Argument::Value(copy.address()) } else { Argument::Reference(copy) })
            }
            (Value::Scalar(value), Passing::Value) => self.scalar_for(dummy, value).map(Argument::Value),
            (Value::Scalar(value), Passing::Reference) => {
                self.place_for(dummy, value, actual.is_variable, exists).map(Argument::Reference)
            }
            (Value::Scalar(value), Passing::Address) => {
                let place = self.place_for(dummy, value, actual.is_variable, exists.clone())?;
                let is_sequence = dummy.rank > 0 || dummy.symbol.is_none();
                self.note_section(place.variable, if is_sequence { u32::MAX } else { 0 });
                Ok(Argument::Value(select(exists, place.address(), null)))
            }
            (Value::Array(array), Passing::Address | Passing::View)
                if dummy.passing == Passing::Address && dummy.rank > 0 || array.rank() == dummy.rank =>
            {
                let array = Array { is_variable: array.is_variable && actual.is_variable, ..array };
                let (base, strides) = self.array_for(dummy, &array, after)?;
                let base = select(exists, base, null);
                let Type::View(view) = &dummy.ty else { return Ok(Argument::Value(base)) };
                let axis = |(d, stride): (usize, Expr)| Axis {
                    lower: wide(view.lower[d].map_or_else(|| array.lower(d), int)),
                    extent: wide(array.extents[d].clone()),
                    stride: wide(if view.unit_stride && d == 0 { int(1) } else { stride }),
                };
                Ok(Argument::View(base, strides.into_iter().enumerate().map(axis).collect()))
            }
            (value, _) => {
                let Dummy { name, rank, .. } = dummy;
                Err(self.invalid(format!("`{name}` has rank {rank}, and is given rank {}", value.rank())))
            }
        }
    }

    /// False where the argument is an absent dummy, or a pointer or an allocatable that has no storage.
    fn passes_storage(&self, actual: &Actual<Value>) -> Expr {
        match &actual.presence {
            Some(presence) => presence.clone(),
            None if actual.is_variable => self.exists(actual.part_of.as_ref().unwrap_or(&actual.value)),
            None => Expr::truth(true),
        }
    }

    /// Whether the procedure may assign to a dummy that covers only some of a variable's characters.
    fn is_part_of_text(&self, dummy: &Dummy, value: &Expr) -> bool {
        let (Some(wanted), Some(given)) = (self.text_length(&dummy.element), self.text_length(&value.ty)) else {
            return false;
        };
        dummy.is_written
            && (wanted <= given && self.is_substring(value) || wanted < given && self.place_of(value).is_ok())
    }

    /// A variable that holds a substring for a call, and is copied back after it.
    fn text_copy(&mut self, name: &str, substring: Expr, after: &mut Block) -> Fallible<Place> {
        let mut characters = self.characters(substring)?;
        for character in &mut characters {
            *character = self.pinned(self.place_of(character)?).load();
        }
        let substring = self.text(characters);
        let copy = self.local(name, substring.ty.clone(), Some(substring.clone()));
        after.extend(self.block(|this| this.assign_scalar(substring, copy.clone().load()))?);
        Ok(copy)
    }

    fn mismatch(&self, dummy: &Dummy, given: &Type) -> Diagnostic {
        let (wanted, given) = (self.spelled(&dummy.element), self.spelled(given));
        // Old codes do this on purpose, where the host compiler sees no interface.
        let what = format!("passing {given} to `{}`, which is {wanted},", dummy.name);
        self.unsupported(what, "give the argument the type of its dummy")
    }

    fn scalar_for(&mut self, dummy: &Dummy, value: Expr) -> Fallible<Expr> {
        let is_text = self.text_length(&value.ty).is_some() && self.text_length(&dummy.element).is_some();
        let value = self.fold_load(value);
        match (&value.ty, &dummy.element) {
            (given, wanted) if given == wanted || is_text => self.assignable(value, wanted),
            (Type::Bool(_), wanted @ Type::Bool(_)) => self.assignable(value, wanted),
            (given, _) => Err(self.mismatch(dummy, given)),
        }
    }

    /// The variable itself if it can be passed, and otherwise a copy of its value.
    fn place_for(&mut self, dummy: &Dummy, value: Expr, is_variable: bool, exists: Expr) -> Fallible<Place> {
        let is_by_value = dummy.symbol.is_some_and(|symbol| self.names[symbol].is(Attribute::Value));
        let is_extension = dummy.is_polymorphic && value.ty != dummy.element;
        let value = if is_extension && self.place_of(&value).is_err() {
            self.local(&dummy.name, value.ty.clone(), Some(value)).load()
        } else {
            value
        };
        let is_constant = self.place_of(&value).is_err();
        let is_sequence = dummy.rank > 0 || dummy.symbol.is_none();
        let can_share =
            is_variable && !is_by_value && (!is_constant || is_sequence) || dummy.is_polymorphic && !is_constant;
        if let Some(place) = loaded(&value).filter(|_| can_share) {
            match self.as_ancestor(place.clone(), &dummy.element) {
                Some(place) => return Ok(place),
                None if dummy.is_written => return Err(self.mismatch(dummy, &value.ty)),
                None => {}
            }
        }

        let copy = self.local(&dummy.name, dummy.element.clone(), None);
        let value = self.scalar_for(dummy, value)?;
        self.when(exists, |this| this.write_to(&copy.clone().load(), value)).map(|()| copy)
    }

    /// The part of an object that has the type `wanted`, which is its own type or that of an ancestor.
    pub fn as_ancestor(&mut self, mut place: Place, wanted: &Type) -> Option<Place> {
        while place.ty != *wanted {
            let derived = self.derived(&place.ty)?;
            let parent = Type::Record(derived.parent?);
            let has_part = derived.components.first().is_some_and(|first| first.kind == ComponentKind::Parent);
            place = if has_part { place.field(0, parent) } else { self.reinterpreted(place, parent) };
        }
        Some(place)
    }

    /// The address and strides of the array itself, or of a contiguous copy where the dummy needs one.
    fn array_for(&mut self, dummy: &Dummy, array: &Array, after: &mut Block) -> Fallible<(Expr, Vec<Expr>)> {
        let is_convertible =
            !array.is_variable && matches!((&array.ty, &dummy.element), (Type::Bool(_), Type::Bool(_)));
        if dummy.is_polymorphic && array.ty != dummy.element {
            let what = format!("passing an array of an extension to `{}`", dummy.name);
            return Err(self.unsupported(what, "pass one element at a time"));
        }
        if array.ty != dummy.element && !is_convertible {
            return Err(self.mismatch(dummy, &array.ty));
        }
        let takes_strides = matches!(&dummy.ty, Type::View(view) if !view.unit_stride) && array.memory.is_some();
        let is_usable = if takes_strides { Expr::truth(true) } else { array.is_contiguous() };
        let own = array.memory.as_ref().map(|_| self.base_address(array)).transpose()?;
        if let (Some(ExprKind::Address(first)), Some(memory)) = (own.as_ref().map(|own| &own.kind), &array.memory) {
            self.note_section(first.variable, memory.ranges);
        }
        if let (Some(1), Some(own), Some(memory)) = (is_usable.as_int(), &own, &array.memory) {
            return Ok((own.clone(), memory.strides.clone()));
        }

        // Whether the copy is needed may be known only at run time. If it is not, it is given no elements.
        let is_usable = self.hold("is_contiguous", is_usable);
        let needs_copy = not(is_usable.clone());
        let mut extents = array.extents.clone();
        if extents[0].as_int().is_none() {
            extents[0] = select(is_usable.clone(), zero(&extents[0].ty), extents[0].clone());
        }
        let copy = self.temporary(&dummy.name, dummy.element.clone(), &extents);
        if dummy.is_read {
            self.when(needs_copy.clone(), |this| this.copy(&copy, array))?;
        }
        if dummy.is_written && array.is_variable {
            let mut copy_out = self.block(|this| this.when(needs_copy, |this| this.copy(array, &copy)))?;
            self.pin_integers(&mut copy_out);
            after.extend(copy_out);
        }

        let copied = self.base_address(&copy)?;
        let axes = contiguous_axes(array.extents.iter().map(|extent| (int(1), wide(extent.clone()))).collect());
        let base = own.map_or(copied.clone(), |own| select(is_usable, own, copied));
        Ok((base, axes.into_iter().map(|axis| axis.stride).collect()))
    }

    /// Reads now the integers that select the elements of a copy-out, since the call may change them, as in
    /// `call compress(a(i, 1:n), n)`.
    fn pin_integers(&mut self, copy_out: &mut Block) {
        let own: Vec<VarId> = ir::loops_in(copy_out).iter().map(|counted| counted.index).collect();
        let is_index = |variable| self.flow.open.iter().any(|open| open.index == Some(variable));
        let mut scalars = Vec::new();
        ir::walk_exprs(copy_out, &mut |expr| {
            let varies = own.iter().any(|&index| expr.mentions(index));
            let may_change = |place: &&Place| place.ty.is_integer() && !varies && !is_index(place.variable);
            scalars.extend(loaded(expr).filter(may_change).cloned());
        });
        self.hoist(copy_out, &scalars);
    }

    fn note_section(&mut self, array: VarId, dimensions: u32) {
        let span = self.span;
        *self.unit.passed_sections.entry((span, array)).or_default() |= dimensions;
    }
}
