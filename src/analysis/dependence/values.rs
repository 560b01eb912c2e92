//! Symbolic evaluation: integer expressions become polynomials, and places become locations. Reads are recorded on the
//! way.
//!
//! What is not polynomial, such as `n / 2` or `max(i, j)`, becomes a symbol, with inequalities where some are known.
//! Invariant values are numbered, so that two loads of `n` give the same symbol. Two assumptions are made:
//!
//! - Arithmetic of 32 bits or more does not wrap, unless it is unsigned and multiplies by a large constant.
//! - Shared memory at an invariant address holds an invariant value. If an iteration writes it, that is reported as a
//!   dependence anyway.

use rustc_hash::FxHashMap;

use super::location::{Indirection, Location, Selector, is_fixed};
use super::polynomial::{Polynomial, Symbol};
use super::trace::{AccessKind, Tracer};
use crate::ir::{
    self, Argument, BinaryOp, Expr, ExprKind, Intrinsic, Measure, Place, Projection, Type, UnaryOp, VarId,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// An integer or a truth value.
    Number(Polynomial),
    Pointer(Address),
    View(Address, Vec<SymbolicAxis>),
    /// A view with storage of its own.
    Storage,
    Unknown,
}

/// The address `offset` elements after the location `origin`.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    origin: Location,
    /// The dimensions of the array that `origin` is an element of. It is empty for the target of a pointer.
    shape: Vec<SymbolicAxis>,
    offset: Polynomial,
    /// If it is the start of an actual argument, the only subscripts of `origin` that can change, as a bit mask.
    section: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SymbolicAxis {
    lower: Polynomial,
    extent: Polynomial,
    stride: Polynomial,
}

/// The key by which invariant values are numbered, so that equal values get the same symbol.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Term {
    Load(Location),
    Shape(Location, u8, usize),
    Binary(u8, Type, [Polynomial; 2]),
    Convert(Type, Polynomial),
    /// The distance between two pointers.
    Distance([Location; 2]),
    Select([Polynomial; 3]),
    Intrinsic(Intrinsic, Type, Vec<Polynomial>),
}

#[derive(Default)]
pub struct Symbols {
    invariants: FxHashMap<Term, Symbol>,
    varying: u32,
    /// Whether values that vary are numbered too, so that two loads of `p(i)` give the same symbol.
    pub numbers_varying_values: bool,
    varying_values: FxHashMap<Term, Symbol>,
    /// For each symbol, polynomials that are 0 or more wherever it is used.
    facts: FxHashMap<Symbol, Vec<Polynomial>>,
}

impl Symbols {
    pub fn fresh(&mut self) -> Symbol {
        self.varying += 1;
        Symbol::Varying(self.varying - 1)
    }

    pub fn varying_count(&self) -> u32 {
        self.varying
    }

    pub fn facts(&self, symbol: Symbol) -> &[Polynomial] {
        self.facts.get(&symbol).map_or(&[], Vec::as_slice)
    }

    /// The value itself, or a fresh symbol if it is too large to work with.
    pub fn limit_size(&mut self, value: Polynomial) -> Polynomial {
        if value.is_small() { value } else { self.fresh().into() }
    }

    /// Whether a value that is loaded from a variable was assumed to be invariant.
    pub fn relies_on(&self, variable: VarId) -> bool {
        self.loaded_locations().any(|location| location.variable == variable)
    }

    /// The locations that were assumed to keep their values.
    pub fn loaded_locations(&self) -> impl Iterator<Item = &Location> {
        let terms = self.invariants.keys().chain(self.varying_values.keys());
        terms.filter_map(|term| if let Term::Load(location) = term { Some(location) } else { None })
    }

    /// The symbol for a value: the same one each time if the value is invariant, and otherwise a fresh one.
    fn name(&mut self, term: Term, is_invariant: bool) -> Symbol {
        let next = Symbol::Invariant(self.invariants.len() as u32);
        if is_invariant { *self.invariants.entry(term).or_insert(next) } else { self.fresh() }
    }

    /// The same for a value that depends on nothing but the operands in `term`.
    fn name_function(&mut self, term: Term, is_invariant: bool) -> Symbol {
        if is_invariant || !self.numbers_varying_values {
            return self.name(term, is_invariant);
        }
        let next = self.fresh();
        *self.varying_values.entry(term).or_insert(next)
    }

    fn binary(&mut self, op: BinaryOp, ty: &Type, operands: [Polynomial; 2]) -> Symbol {
        let is_invariant = operands.iter().all(Polynomial::is_invariant);
        self.name_function(Term::Binary(op as u8, ty.clone(), operands), is_invariant)
    }

    /// A symbol for the quotient by a positive constant. Its facts allow rounding in either direction.
    fn quotient(&mut self, dividend: &Polynomial, divisor: i128, ty: &Type) -> Polynomial {
        let symbol = self.binary(BinaryOp::Divide, ty, [dividend.clone(), divisor.into()]);
        let remainder = dividend - &Polynomial::from(symbol).times(divisor);
        self.facts.insert(symbol, vec![remainder.plus(divisor - 1), (-&remainder).plus(divisor - 1)]);
        symbol.into()
    }
}

impl Tracer<'_> {
    pub fn number(&mut self, expr: &Expr) -> Polynomial {
        match self.evaluate(expr) {
            Value::Number(value) => value,
            _ => self.trace.symbols.fresh().into(),
        }
    }

    pub fn evaluate(&mut self, expr: &Expr) -> Value {
        match &expr.kind {
            ExprKind::Load(place) => {
                let location = self.locate(place);
                self.accessing(place, |tracer| tracer.load(location, &place.ty))
            }
            ExprKind::Address(place) => Value::Pointer(self.address(place)),
            _ if matches!(expr.ty, Type::Pointer(_)) => self.pointer(expr),
            _ if is_number(&expr.ty) => {
                let value = self.arithmetic(expr);
                Value::Number(self.trace.symbols.limit_size(value))
            }
            _ => self.read_operands(expr),
        }
    }

    /// Records the reads of an expression whose value is not tracked.
    fn read_operands(&mut self, expr: &Expr) -> Value {
        for (at, operand) in expr.operands().into_iter().enumerate() {
            self.operand(expr, at, |tracer| tracer.evaluate(operand));
        }
        Value::Unknown
    }

    /// Evaluates operand number `at` of an expression. One that short-circuiting may skip gets a scope of its own.
    fn operand<T>(&mut self, of: &Expr, at: usize, evaluate: impl FnOnce(&mut Self) -> T) -> T {
        match of.kind {
            ExprKind::Select(..) | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..) if at > 0 => {
                self.conditionally(evaluate)
            }
            _ => evaluate(self),
        }
    }

    fn load(&mut self, location: Location, ty: &Type) -> Value {
        let tracked = self.privacy.tracked(&location);
        if let Some(value) = tracked.and_then(|variable| self.values.get(&variable))
            && *value != Value::Unknown
        {
            return value.clone();
        }

        self.record(location.clone(), ty, AccessKind::Read);
        let is_private = self.privacy.is_private(&location);
        let changes = if location.path.is_empty() { self.privacy.may_change(location.variable) } else { is_private };
        let value = match ty {
            Type::Pointer(_) if changes && is_private => return Value::Unknown,
            Type::Pointer(_) => {
                let origin =
                    location.then(Selector::Follow(Indirection::Pointer)).then(Selector::Element(vec![0.into()]));
                return Value::Pointer(Address::of(origin));
            }
            _ if is_number(ty) => {
                let is_stable = !changes
                    && !location.path.contains(&Selector::Anywhere)
                    && !self.changing.contains(&location.variable);
                let (is_invariant, symbols) = (is_fixed(&location.path), &mut self.trace.symbols);
                let symbol =
                    if is_stable { symbols.name_function(Term::Load(location), is_invariant) } else { symbols.fresh() };
                Value::Number(symbol.into())
            }
            _ => return Value::Unknown,
        };
        self.values.extend(tracked.map(|variable| (variable, value.clone())));
        value
    }

    /// Records a read of all that a routine could reach through an argument, when its body is not followed.
    pub fn read_argument(&mut self, argument: &Argument) {
        match argument {
            Argument::Reference(place) => {
                let location = self.locate(place);
                self.accessing(place, |tracer| tracer.record(location, &place.ty, AccessKind::Read));
            }
            Argument::Value(value) | Argument::View(value, _) => {
                if let (Value::Pointer(address), Some(element)) = (self.evaluate(value), value.ty.element()) {
                    self.record(address.origin.anywhere_in_block(), element, AccessKind::Read);
                }
            }
        }
    }

    /// An arbitrary part of what a routine can reach through an argument, and the bounds on the symbols that select it.
    pub fn part_of_argument(&mut self, parameter: VarId, argument: &Argument) -> Option<(Location, Vec<Polynomial>)> {
        match argument {
            Argument::Reference(place) => Some((self.locate(place), Vec::new())),
            Argument::Value(value) => match self.evaluate(value) {
                Value::Pointer(address) => Some((self.anywhere_from(&address), Vec::new())),
                _ => None,
            },
            Argument::View(base, axes) => {
                let Value::View(base, axes) = self.view(parameter, base, axes) else { return None };
                let (mut moves, mut within) = (Vec::new(), Vec::new());
                for axis in axes {
                    let count = Polynomial::from(self.trace.symbols.fresh());
                    within.extend(self.bounds_along(&axis, &count));
                    moves.push((count, axis.stride));
                }
                Some((self.displace(base, moves, &within).origin, within))
            }
        }
    }

    /// The bounds on the position of an element along an axis, counted from 0.
    fn bounds_along(&self, axis: &SymbolicAxis, count: &Polynomial) -> Vec<Polynomial> {
        // An extent of 1 or less may be a placeholder, as in `x(*)` and `x(1)`.
        if axis.extent.as_constant().is_some_and(|extent| extent <= 1) {
            return vec![count.clone()];
        }
        vec![count.clone(), (&axis.extent - count).plus(-1)]
    }

    fn pointer(&mut self, expr: &Expr) -> Value {
        match &expr.kind {
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), base, count) => {
                let (base, count) = (self.evaluate(base), self.number(count));
                let Value::Pointer(base) = base else { return Value::Unknown };
                let offset = if *op == BinaryOp::Add { &base.offset + &count } else { &base.offset - &count };
                Value::Pointer(Address { offset: self.trace.symbols.limit_size(offset), ..base })
            }
            ExprKind::Convert(operand) => match self.evaluate(operand) {
                Value::Pointer(address) if operand.ty == expr.ty => Value::Pointer(address),
                Value::Pointer(address) => {
                    Value::Pointer(Address { origin: address.origin.anywhere_in_block(), section: None, ..address })
                }
                _ => Value::Unknown,
            },
            // An argument may be absent, or be replaced by a contiguous copy. Either way, follow the argument itself.
            ExprKind::Select(condition, own, other) if self.is_concurrent && self.is_stand_in(other) => {
                self.evaluate(condition);
                self.evaluate(own)
            }
            _ => self.read_operands(expr),
        }
    }

    /// Whether a pointer is null, or the address of storage that the iteration has to itself.
    fn is_stand_in(&self, pointer: &Expr) -> bool {
        let ExprKind::Address(place) = &pointer.kind else { return pointer.kind == ExprKind::Int(0) };
        let is_bound = matches!(self.unit[place.variable].ty, Type::View(_))
            && self.values.get(&place.variable) != Some(&Value::Storage);
        !is_bound && self.privacy.is_private(&self.privacy.location(place.variable))
    }

    fn address(&mut self, place: &Place) -> Address {
        let mut address = self.follow(place, true);
        // An element of a bound view or a pointer has the subscripts, and the section, of the array behind that.
        if self.is_concurrent && address.origin.variable == place.variable {
            address.section = self.unit.passed_sections.get(&(self.innermost_span, place.variable)).copied();
        }
        address
    }

    /// Any location that a valid program can reach from an address.
    fn anywhere_from(&mut self, address: &Address) -> Location {
        let mut location = address.origin.clone();
        match (address.section, location.path.last_mut()) {
            (Some(0), _) => {}
            (Some(section), Some(Selector::Element(subscripts))) => {
                for (_, subscript) in subscripts.iter_mut().enumerate().filter(|(at, _)| section >> at & 1 == 1) {
                    *subscript = self.trace.symbols.fresh().into();
                }
            }
            _ => return location.anywhere_in_block(),
        }
        location
    }

    fn arithmetic(&mut self, expr: &Expr) -> Polynomial {
        let ty = &expr.ty;
        match &expr.kind {
            // In unsigned arithmetic, adding 2^32 - 1 means subtracting 1.
            &ExprKind::Int(value) if *ty == Type::Unsigned(4) => return i128::from(value as i32).into(),
            &ExprKind::Int(value) => return i128::from(value).into(),
            ExprKind::Shape(place, measure, dimension) => return self.measure(place, *measure, *dimension),
            ExprKind::Exists(place) => _ = self.axes(place),
            ExprKind::Binary(BinaryOp::Subtract, left, right) if matches!(left.ty, Type::Pointer(_)) => {
                return self.distance(left, right);
            }
            _ => {
                let operands = expr.operands().into_iter().enumerate();
                let values = operands.map(|(at, operand)| self.operand(expr, at, |tracer| tracer.number(operand)));
                let values: Vec<Polynomial> = values.collect();
                return self.apply(expr, values);
            }
        }
        self.trace.symbols.fresh().into()
    }

    /// The difference of two pointers. It is invariant if each is a variable that keeps its value, or the address of
    /// a fixed element of an array.
    fn distance(&mut self, left: &Expr, right: &Expr) -> Polynomial {
        let [left, right] = [left, right].map(|pointer| {
            let Value::Pointer(Address { origin, .. }) = self.evaluate(pointer) else { return None };
            if let ExprKind::Address(place) = &pointer.kind {
                let is_in_array = matches!(self.unit[place.variable].ty, Type::Array(..)) && place.path.len() == 1;
                return (is_in_array && is_fixed(&origin.path) && !self.privacy.is_private(&origin)).then_some(origin);
            }
            let variable = pointer.as_variable()?;
            let changes = self.privacy.may_change(variable) || self.changing.contains(&variable);
            (!changes).then(|| self.privacy.location(variable))
        });
        match left.zip(right) {
            Some(pair) => self.trace.symbols.name(Term::Distance(pair.into()), true).into(),
            None => self.trace.symbols.fresh().into(),
        }
    }

    /// The value of an operator, a conversion or an intrinsic, given the values of its operands.
    fn apply(&mut self, expr: &Expr, values: Vec<Polynomial>) -> Polynomial {
        use BinaryOp::*;
        let (ty, symbols) = (&expr.ty, &mut self.trace.symbols);
        let is_invariant = values.iter().all(Polynomial::is_invariant);
        let is_signed = matches!(ty, Type::Int(4..));
        let is_wide = is_signed || matches!(ty, Type::Unsigned(4..));
        // Large factors are the mark of a hash function, which wraps on purpose.
        let has_small_factors =
            |value: &Polynomial| value.terms().all(|(monomial, by)| monomial.is_empty() || by.abs() <= 1 << 16);
        let does_not_wrap = |value: &Polynomial| is_signed || is_wide && has_small_factors(value);

        match (&expr.kind, &values[..]) {
            (ExprKind::Unary(UnaryOp::Parenthesised, _), [value]) => value.clone(),
            (ExprKind::Unary(UnaryOp::Negate, _), [value]) if is_wide => -value,
            (ExprKind::Convert(operand), [value]) => match (&operand.ty, ty) {
                (Type::Int(from), Type::Int(to)) if from <= to => value.clone(),
                _ if is_wide && operand.ty.is_integer() && has_small_factors(value) => value.clone(),
                _ => symbols.name_function(Term::Convert(ty.clone(), value.clone()), is_invariant).into(),
            },
            (&ExprKind::Binary(op, ..), [left, right]) => {
                let exact = match (op, right.as_constant()) {
                    (Add, _) => Some(left + right),
                    (Subtract, _) => Some(left - right),
                    (Multiply, _) => Some(left * right),
                    (ShiftLeft, Some(count @ 0..32)) => Some(left.times(1 << count)),
                    (Divide, Some(divisor @ 1..)) if is_signed => Some(symbols.quotient(left, divisor, ty)),
                    (Remainder, Some(divisor @ 1..)) if is_signed => {
                        Some(left - &symbols.quotient(left, divisor, ty).times(divisor))
                    }
                    _ => None,
                };
                exact
                    .filter(does_not_wrap)
                    .unwrap_or_else(|| symbols.binary(op, ty, [left.clone(), right.clone()]).into())
            }
            (ExprKind::Select(..), [condition, then, otherwise]) => {
                symbols.name(Term::Select([condition.clone(), then.clone(), otherwise.clone()]), is_invariant).into()
            }
            (&ExprKind::Intrinsic(function, _), _) => {
                let symbol = symbols.name_function(Term::Intrinsic(function, ty.clone(), values.clone()), is_invariant);
                if is_signed && matches!(function, Intrinsic::Min | Intrinsic::Max) {
                    let sign = if function == Intrinsic::Min { 1 } else { -1 };
                    let facts = values.iter().map(|value| (value - &symbol.into()).times(sign));
                    symbols.facts.insert(symbol, facts.collect());
                }
                symbol.into()
            }
            _ => symbols.fresh().into(),
        }
    }

    fn measure(&mut self, place: &Place, measure: Measure, dimension: usize) -> Polynomial {
        match (self.axes(place).into_iter().nth(dimension), measure) {
            (Some(axis), Measure::Lower) => axis.lower,
            (Some(SymbolicAxis { extent, .. }), Measure::Extent) => match extent.as_constant() {
                Some(known) => known.max(0).into(),
                None if extent.is_invariant() || self.proves(&extent, &[]) => extent,
                None => self.trace.symbols.fresh().into(),
            },
            (Some(axis), Measure::Stride) => axis.stride,
            (None, _) => self.trace.symbols.fresh().into(),
        }
    }

    fn axes(&mut self, place: &Place) -> Vec<SymbolicAxis> {
        let location = self.locate(place);
        self.axes_at(&location, place)
    }

    /// The shape of an array, view or descriptor. The extent of a bound view is as it was given, and may be negative.
    fn axes_at(&mut self, location: &Location, array: &Place) -> Vec<SymbolicAxis> {
        if let Some(Value::View(_, axes)) = self.privacy.tracked(location).and_then(|view| self.values.get(&view)) {
            return axes.clone();
        }
        let is_stored = matches!(array.ty, Type::Descriptor(..));
        if is_stored {
            self.record(location.clone().then(Selector::Field(0)), &array.ty, AccessKind::Read);
        }
        let changes =
            if is_stored { self.privacy.is_private(location) } else { self.privacy.may_change(location.variable) };
        let is_invariant = !changes && is_fixed(&location.path);

        let mut measure = |measure: Measure, dimension: usize| match array.shape(measure, dimension).as_int() {
            Some(known) => self.trace.symbols.limit_size(i128::from(known).into()),
            None => {
                self.trace.symbols.name(Term::Shape(location.clone(), measure as u8, dimension), is_invariant).into()
            }
        };
        let axis = |dimension| SymbolicAxis {
            lower: measure(Measure::Lower, dimension),
            extent: measure(Measure::Extent, dimension),
            stride: measure(Measure::Stride, dimension),
        };
        (0..array.ty.rank()).map(axis).collect()
    }

    pub fn view(&mut self, variable: VarId, base: &Expr, axes: &[ir::Axis]) -> Value {
        let base = match self.evaluate(base) {
            Value::Pointer(address) => address,
            _ => Address::of(Location::untracked(variable)),
        };
        let mut axis = |axis: &ir::Axis| SymbolicAxis {
            lower: self.number(&axis.lower),
            extent: self.number(&axis.extent),
            stride: self.number(&axis.stride),
        };
        Value::View(base, axes.iter().map(&mut axis).collect())
    }

    pub fn locate(&mut self, place: &Place) -> Location {
        self.follow(place, false).origin
    }

    /// The address of a place, with an offset of 0. The array's shape is left empty unless the caller `needs_shape`.
    fn follow(&mut self, place: &Place, needs_shape: bool) -> Address {
        let start = self.privacy.location(place.variable);
        let (mut at, mut reached) = (Address::of(start), self.unit.place(place.variable));
        let mut link = Indirection::Descriptor;

        for projection in &place.path {
            let element = reached.ty.element().cloned().unwrap_or(Type::Opaque);
            (at, reached.ty) = match projection {
                &Projection::Field(position) => {
                    let is_allocatable =
                        matches!(reached.ty, Type::Record(id) if self.unit[id].fields[position].is_allocatable);
                    link = if is_allocatable { Indirection::Allocation } else { Indirection::Descriptor };
                    self.field(at.origin, &reached.ty, position)
                }
                Projection::Index(subscripts) => {
                    let subscripts = subscripts.iter().map(|subscript| self.number(subscript)).collect();
                    (self.element(at.origin, &reached, link, subscripts, needs_shape), element)
                }
                Projection::Deref(count) => {
                    let count = self.number(count);
                    let target = match self.load(at.origin, &reached.ty) {
                        Value::Pointer(base) => self.displace(base, vec![(count, 1.into())], &[]),
                        _ => Address::of(Location::untracked(place.variable)),
                    };
                    (target, element)
                }
            };
        }
        at
    }

    fn field(&self, whole: Location, ty: &Type, position: usize) -> (Address, Type) {
        let (step, ty) = match *ty {
            Type::Record(record) => {
                let (record, field) = (&self.unit[record], &self.unit[record].fields[position]);
                let shares_bytes = record.is_union || field.bits.is_some();
                (if shares_bytes { Selector::Anywhere } else { Selector::Field(position) }, field.ty.clone())
            }
            Type::Complex(part) => (Selector::Field(position), Type::Real(part)),
            _ => (Selector::Anywhere, Type::Opaque),
        };
        (Address::of(whole.then(step)), ty)
    }

    /// The address of an element of `array`, which lies at `whole`. An element of a bound view is expressed as an
    /// element of the array behind it. `link` says how a descriptor leads to its elements.
    fn element(
        &mut self,
        whole: Location,
        array: &Place,
        link: Indirection,
        subscripts: Vec<Polynomial>,
        needs_shape: bool,
    ) -> Address {
        if let (Type::View(_), Some(view)) = (&array.ty, self.privacy.tracked(&whole)) {
            match self.values.get(&view).cloned() {
                Some(Value::View(base, axes)) => {
                    let (mut moves, mut within) = (Vec::new(), Vec::new());
                    for (subscript, axis) in subscripts.iter().zip(axes) {
                        let count = subscript - &axis.lower;
                        within.extend(self.bounds_along(&axis, &count));
                        moves.push((count, axis.stride));
                    }
                    return self.displace(base, moves, &within);
                }
                Some(Value::Storage) => {}
                _ if self.privacy.may_change(view) => return Address::of(Location::untracked(view)),
                _ => {}
            }
        }

        let is_stored = matches!(array.ty, Type::Descriptor(..));
        let shape = if needs_shape || is_stored { self.axes_at(&whole, array) } else { Vec::new() };
        let block = if is_stored { whole.then(Selector::Follow(link)) } else { whole };
        Address { origin: block.then(Selector::Element(subscripts)), shape, offset: 0.into(), section: None }
    }

    /// Moves an address by its own offset, and by `count * stride` for each pair in `moves`. `within` are bounds that
    /// the counts satisfy. If the result cannot be expressed in subscripts, it is anywhere in the block.
    fn displace(&mut self, base: Address, mut moves: Vec<(Polynomial, Polynomial)>, within: &[Polynomial]) -> Address {
        moves.push((base.offset.clone(), 1.into()));
        moves.retain(|(count, _)| !count.is_zero());
        let mut moved = Address { offset: 0.into(), ..base.clone() };
        if !moves.is_empty() && self.shift_subscripts(&mut moved, moves, within).is_none() {
            moved.origin = self.anywhere_from(&base);
        }
        moved
    }

    /// Delinearisation: adds each move to the subscript whose stride divides it. Fails if there is none, or if the
    /// subscript might leave its dimension.
    fn shift_subscripts(
        &mut self,
        address: &mut Address,
        moves: Vec<(Polynomial, Polynomial)>,
        within: &[Polynomial],
    ) -> Option<()> {
        let (is_outermost, shape) = (address.origin.tail().len() == 1, &address.shape);
        let Some(Selector::Element(subscripts)) = address.origin.path.last_mut() else { return None };
        let mut unproved = Vec::new();
        for (count, stride) in moves {
            let multiple = |(dimension, axis): (usize, &SymbolicAxis)| {
                let (times, rest) = stride.divide(&axis.stride);
                (rest.is_zero() && times.as_constant().is_some()).then_some((dimension, times))
            };
            let along = shape.iter().enumerate().rev().find_map(multiple);
            let (dimension, times) =
                along.or((shape.is_empty() && subscripts.len() == 1).then(|| (0, stride.clone())))?;
            let shifted = &subscripts[dimension] + &(&self.trace.symbols.limit_size(count) * &times);
            subscripts[dimension] = self.trace.symbols.limit_size(shifted);

            // A symbolic stride matches only if the view is a section of this array, which stays within the dimension.
            // A constant stride may match by chance and run on into the next column, so that must be disproved.
            let is_last = is_outermost && dimension + 1 == subscripts.len();
            if !is_last && shape.get(dimension).is_some_and(|axis| axis.stride.as_constant().is_some()) {
                unproved.push(dimension);
            }
        }

        let stays = unproved.into_iter().all(|dimension| {
            let (axis, count) = (&shape[dimension], &subscripts[dimension] - &shape[dimension].lower);
            self.proves(&count, within) && self.proves(&(&axis.extent - &count).plus(-1), within)
        });
        stays.then_some(())
    }
}

impl Address {
    fn of(origin: Location) -> Address {
        Address { origin, shape: Vec::new(), offset: 0.into(), section: None }
    }
}

fn is_number(ty: &Type) -> bool {
    ty.is_integer() || matches!(ty, Type::Bool(_))
}
