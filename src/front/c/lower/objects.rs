//! Lowers lvalues: variables, elements, members and the targets of pointers.
//!
//! C subscripts an array one dimension at a time, and the IR all at once. So an [`Object`] collects subscripts until it
//! has them all.

use super::expressions::Value;
use crate::diag::Fallible;
use crate::front::c::context::{Context, Lowerer};
use crate::front::c::parse::ast::{self, ExprKind, Gap, Prefix};
use crate::front::c::parse::lexer;
use crate::front::c::sema::names::Symbol;
use crate::front::c::sema::records::Member;
use crate::front::c::sema::types::{CType, Extent};
use crate::ir::{self, BinaryOp, Expr, Place, Projection, StmtKind, Type, UnaryOp, VarId};
use crate::source::TextRange;

/// The result of lowering an expression: an lvalue, or a plain value.
#[derive(Clone, Debug)]
pub enum Designated {
    Object(Object),
    Value(Value),
}

#[derive(Clone, Debug)]
pub struct Object {
    location: Location,
    pub ty: CType,
    /// The width of a bit-field.
    pub bits: Option<u8>,
    /// Its value, if that is a known constant.
    constant: Option<Value>,
}

#[derive(Clone, Debug)]
enum Location {
    /// A place. For an array, also the subscripts that have been applied so far, outermost first.
    Place(Place, Vec<Expr>),
    /// An array whose shape the IR does not know, as a pointer to its first innermost element.
    Flat(Expr),
}

impl Designated {
    pub fn ty(&self) -> &CType {
        match self {
            Designated::Object(Object { ty, .. }) | Designated::Value(Value { ty, .. }) => ty,
        }
    }
}

impl Object {
    pub fn new(place: Place, ty: CType) -> Object {
        Object::at(Location::Place(place, Vec::new()), ty)
    }

    fn at(location: Location, ty: CType) -> Object {
        Object { location, ty, bits: None, constant: None }
    }

    /// The place to assign. Returns `None` for an array, which cannot be assigned.
    pub fn place(&self) -> Option<&Place> {
        match &self.location {
            Location::Place(place, _) if !self.ty.is_array() => Some(place),
            _ => None,
        }
    }

    /// The place, even if it is an array. Returns `None` for a row of an array.
    pub fn whole(&self) -> Option<&Place> {
        match &self.location {
            Location::Place(place, subscripts) if subscripts.is_empty() => Some(place),
            _ => None,
        }
    }

    /// A pointer to it, or to its first innermost element if it is an array.
    fn first_address(self) -> Expr {
        match self.location {
            Location::Place(place, mut subscripts) if self.ty.is_array() => {
                subscripts.resize(place.ty.rank(), Expr::int(0, Type::I32));
                subscripts.reverse();
                place.index(subscripts).address()
            }
            Location::Place(place, _) => address(place),
            Location::Flat(first) => first,
        }
    }

    fn pointer_to(self, ty: CType) -> Value {
        Value { ir: self.first_address().convert(&ty.ir()), ty }
    }
}

/// A dummy place, for a variable in an unevaluated expression.
pub fn placeholder(ty: Type) -> Place {
    Place { variable: VarId(u32::MAX), path: Vec::new(), ty }
}

/// The address of a place. `&p[i]` becomes `p + i`, so that it does not count as a use of the element.
fn address(place: Place) -> Expr {
    let Some((Projection::Deref(offset), path)) = place.path.split_last() else { return place.address() };
    let pointer = Place { variable: place.variable, path: path.to_vec(), ty: place.ty.clone().pointer() }.load();
    if offset.as_int() == Some(0) { pointer } else { Expr::binary(BinaryOp::Add, pointer, offset.clone()) }
}

/// The sum of two offsets, which may be too large for either one's type.
fn add_offsets(left: Expr, right: Expr) -> Expr {
    match (left.as_int(), right.as_int()) {
        (Some(0), _) => right,
        (_, Some(0)) => left,
        _ => Expr::binary(BinaryOp::Add, left.convert(&Type::I64), right.convert(&Type::I64)),
    }
}

impl Lowerer<'_> {
    /// Lowers any expression, and leaves an lvalue unread.
    pub fn designate(&mut self, expression: &ast::Expr) -> Fallible<Designated> {
        let at = expression.at;
        self.budget = self.budget.checked_sub(1).ok_or_else(|| self.gap(Gap::TooDeep, at))?;
        if let Some((target, object)) = &self.code.atomic_target
            && self.has_same_tokens(*target, at)
        {
            return Ok(Designated::Object(object.clone()));
        }

        let object = match &expression.kind {
            ExprKind::Name(name) => return self.named(name, at),
            ExprKind::Text => self.text_object(self.string(at)?),
            ExprKind::Index(left, right) => {
                let (left, right) = (self.designate(left)?, self.designate(right)?);
                let (base, index) = if left.ty().is_integer() { (right, left) } else { (left, right) };
                let index = self.read(index, at)?;
                let index = self.promoted_integer(index, at)?;
                self.element(base, index, at)?
            }
            ExprKind::Prefix(Prefix::Dereference, pointer) => {
                let pointer = self.designate(pointer)?;
                // A function decays to a pointer again at once.
                if pointer.ty().is_function_pointer() {
                    return self.read(pointer, at).map(Designated::Value);
                }
                self.element(pointer, Expr::int(0, Type::I32), at)?
            }
            ExprKind::Prefix(part @ (Prefix::Real | Prefix::Imaginary), complex) => {
                let whole = self.designate(complex)?;
                let &CType::Scalar(Type::Complex(size)) = whole.ty() else {
                    return Err(self.unsupported(at, "a part of anything but a `float` or `double` complex value"));
                };
                let place = self.stored(whole, at)?.field(usize::from(*part == Prefix::Imaginary), Type::Real(size));
                Object::new(place, CType::Scalar(Type::Real(size)))
            }
            ExprKind::Member { base, name, is_arrow } => {
                let mut whole = self.designate(base)?;
                if *is_arrow {
                    whole = Designated::Object(self.element(whole, Expr::int(0, Type::I32), at)?);
                }
                self.member(whole, name, at)?
            }
            ExprKind::CompoundLiteral(name, initialiser) => {
                let ty = self.type_name(name).ty;
                let (variable, ty) = self.define_local("literal", ty, Some(initialiser), at, |_, _, _| ())?;
                Object::new(self.unit.place(variable), ty)
            }
            ExprKind::Generic(selector, choices) => {
                let chosen = self.generic_choice(selector, choices, at)?;
                return self.designate(chosen);
            }
            _ => return self.computed(expression).map(Designated::Value),
        };
        Ok(Designated::Object(object))
    }

    fn has_same_tokens(&self, first: TextRange, second: TextRange) -> bool {
        let tokens = |at| lexer::code(self.text, at).into_iter().map(|token| token.text);
        tokens(first).eq(tokens(second))
    }

    fn named(&mut self, name: &str, at: TextRange) -> Fallible<Designated> {
        if matches!(name, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") {
            return Ok(Designated::Object(self.text_object(self.function.name.clone().into_bytes())));
        }
        let (place, ty, constant) = match self.resolve(name, at)? {
            Symbol::Enumerator(value) => return Ok(Designated::Value(value)),
            Symbol::Device(variable, ty, constant) => (self.unit.place(variable), ty, constant),
            Symbol::Host(object) if self.context == Context::Unevaluated => {
                let object = &self.objects[object];
                (placeholder(object.declared.ty.ir()), object.declared.ty.clone(), object.constant.clone())
            }
            Symbol::Host(object) => {
                let (variable, ty) = self.device_use(object, at)?;
                (self.unit.place(variable), ty, self.objects[object].constant.clone())
            }
            Symbol::Function(function) => return self.function_value(&function, at).map(Designated::Value),
            _ => return Err(self.invalid(at, format!("`{name}` is a type, not a value"))),
        };
        if let CType::Unknown(problem) = ty.shape().0 {
            return Err(self.at_use(problem, at));
        }
        Ok(Designated::Object(Object { constant, ..Object::new(place, ty) }))
    }

    fn text_object(&self, bytes: Vec<u8>) -> Object {
        let ty = CType::Scalar(self.character_type()).array(Extent::Constant(bytes.len() as i64 + 1));
        Object::at(Location::Flat(Expr { kind: ir::ExprKind::Text(bytes), ty: self.character_type().pointer() }), ty)
    }

    /// Converts an lvalue to its value. An array decays to a pointer to its first element.
    pub fn read(&mut self, designated: Designated, at: TextRange) -> Fallible<Value> {
        let object = match designated {
            Designated::Value(value) | Designated::Object(Object { constant: Some(value), .. }) => return Ok(value),
            Designated::Object(object) => object,
        };
        let Some(place) = object.place() else {
            let pointer = object.ty.decayed();
            return Ok(object.pointer_to(pointer));
        };
        self.complete(&object.ty, at)?;

        // A bit-field is promoted by its width, not by its declared type.
        let value = place.clone().load();
        Ok(match (object.bits, &place.ty) {
            (Some(..32), _) | (Some(32), &Type::I64) => Value::scalar(value.convert(&Type::I32)),
            (Some(32), Type::Unsigned(8)) => Value::scalar(value.convert(&Type::Unsigned(4))),
            // g++ would negate the field in its own width, so even this conversion to its type must be written.
            (Some(33..64), ty) => Value::scalar(Expr { kind: ir::ExprKind::Convert(Box::new(value)), ty: ty.clone() }),
            _ => Value { ir: value, ty: object.ty },
        })
    }

    pub fn address_of(&mut self, operand: &ast::Expr) -> Fallible<Value> {
        let declared = operand.name().map(|_| self.unevaluated(|this| this.designate(operand)).0).transpose()?;
        let became_array =
            |object: &Object| declared.as_ref().is_some_and(|own| own.ty().is_array() != object.ty.is_array());
        match self.designate(operand)? {
            Designated::Object(object) if became_array(&object) => {
                Err(self.unsupported(operand.at, "the address of a pointer to variable-length rows"))
            }
            Designated::Object(object) if object.bits.is_none() => {
                let pointer = object.ty.clone().pointer();
                Ok(object.pointer_to(pointer))
            }
            Designated::Value(function) if function.ty.is_function_pointer() => Ok(function),
            _ => Err(self.invalid(operand.at, "this has no address")),
        }
    }

    /// `base[index]`, of an array or a pointer.
    pub fn element(&mut self, base: Designated, index: Expr, at: TextRange) -> Fallible<Object> {
        if let Designated::Object(object) = &base
            && let (Location::Place(place, given), CType::Array(element, _)) = (object.location.clone(), &object.ty)
        {
            let mut subscripts = [given, vec![index]].concat();
            let ty = (**element).clone();
            if ty.is_array() {
                return Ok(Object::at(Location::Place(place, subscripts), ty));
            }
            subscripts.reverse();
            return Ok(Object::new(place.index(subscripts), ty));
        }

        let pointer = self.read(base, at)?;
        let ty =
            pointer.ty.target().cloned().ok_or_else(|| self.invalid(at, "this is neither an array nor a pointer"))?;
        self.complete(&ty, at)?;
        if ty.is_variable() {
            let is_first = index.as_int() == Some(0);
            let row = if is_first { pointer } else { self.offset_pointer(BinaryOp::Add, pointer, index, at)? };
            return Ok(Object::at(Location::Flat(row.ir), ty));
        }
        Ok(Object::new(self.pointee(pointer.ir, index), ty))
    }

    /// The place `offset` elements after a pointer, rooted where possible in the variable that the pointer came from.
    pub fn pointee(&mut self, pointer: Expr, offset: Expr) -> Place {
        let is_in_vector = |at: &Place| matches!(at.path.last(), Some(Projection::Index(all)) if all.len() == 1);
        match pointer.kind {
            ir::ExprKind::Load(place) => place.deref(offset),
            ir::ExprKind::Binary(BinaryOp::Add, base, more) => self.pointee(*base, add_offsets(*more, offset)),
            ir::ExprKind::Binary(BinaryOp::Subtract, base, less) => {
                self.pointee(*base, add_offsets(Expr::unary(UnaryOp::Negate, less.convert(&Type::I64)), offset))
            }
            ir::ExprKind::Address(place) if offset.as_int() == Some(0) => place,
            ir::ExprKind::Address(mut place) if is_in_vector(&place) => {
                let subscript = place.subscripts_mut().pop().expect("the place ends in a subscript");
                *subscript = add_offsets(subscript.clone(), offset);
                place
            }
            _ => self.temporary("pointer", pointer).deref(offset),
        }
    }

    fn member(&mut self, whole: Designated, name: &str, at: TextRange) -> Fallible<Object> {
        let &CType::Record(record) = whole.ty() else { return Err(self.invalid(at, "this is not a struct or union")) };
        let path = self.member_path(record, name, at)?;
        let place = self.stored(whole, at)?;
        let place = path.iter().fold(place, |place, member| place.field(member.position, member.ty.ir()));
        let Member { ty, bits, .. } = path.last().cloned().expect("a path ends in the member itself");
        let object = Object { bits, ..Object::new(place, ty.clone()) };
        // A flexible array member is longer than its type says.
        let is_flexible = matches!(ty, CType::Array(_, Extent::Constant(0)));
        Ok(if is_flexible { Object::at(Location::Flat(object.first_address()), ty) } else { object })
    }

    /// The place of a record or complex value. One that is not an lvalue is first stored in a temporary.
    fn stored(&mut self, whole: Designated, at: TextRange) -> Fallible<Place> {
        let value = self.read(whole, at)?.ir;
        Ok(if let ir::ExprKind::Load(place) = value.kind { place } else { self.temporary("value", value) })
    }

    /// A new local that holds a value.
    pub fn temporary(&mut self, name: &str, value: Expr) -> Place {
        let variable = self.unit.add_local(name, value.ty.clone(), self.code.span);
        self.emit(StmtKind::Declare(variable, Some(value)));
        self.unit.place(variable)
    }

    /// A new local that later statements will set.
    pub fn unset_temporary(&mut self, name: &str, ty: Type) -> Place {
        let variable = self.unit.add_local(name, ty, self.code.span);
        self.emit(StmtKind::Declare(variable, None));
        self.unit.place(variable)
    }
}
