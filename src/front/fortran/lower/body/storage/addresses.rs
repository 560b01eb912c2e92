//! Addresses as values, with which codes carve arrays out of a pool: Cray pointers, `loc`, `c_loc` and `c_f_pointer`.

use crate::front::fortran::ast::Argument;
use crate::front::fortran::lower::prelude::*;
use crate::front::fortran::visit::actual;

impl BodyLowerer<'_, '_> {
    /// Whether a symbol is a Cray pointee whose pointer holds a device address. The host passes any other like an array.
    pub fn is_device_pointee(&self, id: SymbolId) -> bool {
        let Symbol { cray_pointer, scope, .. } = self.names[id];
        cray_pointer.is_some_and(|pointer| self.is_local_scope(scope) || self.flow.assigned.contains(pointer))
    }

    /// A Cray pointee, where its pointer points now. Each use gets a view of its own, so that the pointer is an ordinary
    /// integer which a loop may make private.
    pub fn pointee(&mut self, id: SymbolId) -> Fallible<Value> {
        let (symbol, element) = (self.names[id].clone(), self.element_type(id)?);
        self.require_layout(&element)?;
        let pointer = symbol.cray_pointer.expect("the symbol is a pointee");
        let address = self.within(symbol.scope, symbol.at, |this| this.named(pointer))?;
        let address = wide(self.value_at(&address, &[])?).convert(&element.clone().pointer());

        let Some(dimensions) = symbol.dimensions else {
            let variable = self.local(&symbol.name, address.ty.clone(), Some(address)).variable;
            return Ok(self.whole_variable(variable));
        };
        let shape = self.pointee_shape(id, dimensions)?;
        let ty = Type::view(element, shape.iter().map(|(lower, _)| lower.as_int()).collect(), true);
        let view = self.local(&symbol.name, ty, None).variable;
        self.emit(StmtKind::Bind(view, address, contiguous_axes(shape)));
        self.set_origin(view, id);
        Ok(self.whole_variable(view))
    }

    /// The bounds of a routine's pointee are evaluated on entry, as those of an automatic array are.
    fn pointee_shape(&mut self, id: SymbolId, dimensions: &[Subscript]) -> Fallible<Vec<(Expr, Expr)>> {
        let symbol = self.names[id].clone();
        if !self.is_local_scope(symbol.scope) {
            return self.within(symbol.scope, symbol.at, |this| this.declared_shape(dimensions));
        }
        if !self.locals.pointee_shapes.contains_key(&id) {
            let shape = self.on_entry(&symbol, |this| {
                let shape = this.declared_shape(dimensions)?.into_iter();
                Ok(shape.map(|(lower, extent)| (this.hold("lower", lower), this.hold("extent", extent))).collect())
            })?;
            self.locals.pointee_shapes.insert(id, shape);
        }
        Ok(self.locals.pointee_shapes[&id].clone())
    }

    /// `loc` or `c_loc`, whose result has type `ty`.
    pub fn address_of(&mut self, object: &Value, ty: Type) -> Fallible<Expr> {
        let first = self.value_at(object, &vec![int(0); object.rank()])?;
        let place =
            loaded(&first).ok_or_else(|| self.unsupported("the address of a value", "store it in a variable"))?;
        let address = wide(place.clone().address());
        Ok(if ty == Type::I64 { address } else { Expr { kind: ExprKind::Aggregate(vec![address]), ty } })
    }

    /// The address in a `c_ptr`, as an integer.
    fn c_address(&mut self, pointer: &Value) -> Fallible<Expr> {
        match pointer.as_scalar().filter(|pointer| self.is_c_pointer(&pointer.ty)) {
            Some(Expr { kind: ExprKind::Aggregate(parts), .. }) => {
                Ok(parts.first().cloned().unwrap_or(zero(&Type::I64)))
            }
            Some(pointer) => {
                let address = self.in_memory("pointer", pointer.clone()).field(0, Type::I64).load();
                Ok(self.fold_load(address))
            }
            None => Err(self.invalid("a `c_ptr` is needed here")),
        }
    }

    pub fn c_associated(&mut self, pointer: &Value, other: Option<&Value>) -> Fallible<Expr> {
        let address = self.c_address(pointer)?;
        let is_set = binary(BinaryOp::NotEqual, address.clone(), zero(&Type::I64));
        let Some(other) = other else { return Ok(is_set) };
        Ok(and(is_set, binary(BinaryOp::Equal, address, self.c_address(other)?)))
    }

    pub fn c_f_pointer(&mut self, arguments: &[Argument]) -> Fallible<()> {
        let (Some(address), Some(pointer)) = (actual(arguments, 0, "cptr"), actual(arguments, 1, "fptr")) else {
            return Err(self.wrong_arguments("c_f_pointer"));
        };
        let place = self.own_pointer(pointer)?;
        let address = self.expression(address).and_then(|address| self.c_address(&address))?;
        let address = address.convert(&element_of(&place.ty).clone().pointer());
        if place.ty.rank() == 0 {
            return self.write_to(&self.unit.load(place.variable), address);
        }

        let mut list = |position, keyword| {
            let Some(list) = actual(arguments, position, keyword) else { return Ok(None) };
            let list = self.expression(list)?;
            let elements = (0..place.ty.rank()).map(|d| self.value_at(&list, &[int(d as i64)]).map(wide));
            elements.collect::<Fallible<Vec<_>>>().map(Some)
        };
        let (extents, lowers) = (list(2, "shape")?, list(3, "lower")?);
        let extents = extents.ok_or_else(|| self.wrong_arguments("c_f_pointer"))?;
        let lowers = lowers.unwrap_or_else(|| vec![wide(int(1)); extents.len()]);
        self.emit(StmtKind::Bind(place.variable, address, contiguous_axes(lowers.into_iter().zip(extents).collect())));
        Ok(())
    }
}
