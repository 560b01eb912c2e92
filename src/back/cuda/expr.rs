//! Expressions and places, with no more casts and parentheses than their meaning needs.

use super::function::Function;
use crate::ir::*;
use crate::source::quoted;

/// How tightly an expression binds, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Select,
    Or,
    And,
    /// The bit operators share one level, and are parenthesised among themselves.
    Bits,
    Comparison,
    Sum,
    Product,
    Prefix,
    Postfix,
}

pub struct Text {
    text: String,
    precedence: Precedence,
}

impl Text {
    fn new(precedence: Precedence, text: impl Into<String>) -> Text {
        Text { text: text.into(), precedence }
    }

    /// For a context that binds as tightly as `least`.
    pub fn at(self, least: Precedence) -> String {
        if self.precedence < least { format!("({})", self.text) } else { self.text }
    }

    fn above(self, operator: Precedence) -> String {
        if self.precedence <= operator { format!("({})", self.text) } else { self.text }
    }
}

use Precedence::{Postfix, Prefix};

impl Function<'_> {
    /// With exactly the expression's type.
    pub fn exact(&self, expr: &Expr) -> String {
        self.text(expr).text
    }

    /// For a context that converts to the expression's type by itself.
    pub fn value(&self, expr: &Expr) -> String {
        self.loose(expr).text
    }

    pub fn lvalue(&self, place: &Place) -> String {
        self.place(place).text
    }

    /// The address of a place that is about to be accessed.
    pub fn address(&self, place: &Place) -> String {
        let address = self.address_of(place).text;
        self.guarded_element(place, &format!("*{address}")).map_or(address, |checked| format!("&{checked}"))
    }

    pub fn loose(&self, expr: &Expr) -> Text {
        match &expr.kind {
            ExprKind::Convert(operand) if is_implicit(&operand.ty, &expr.ty) => self.text(operand),
            &ExprKind::Int(value) if matches!(expr.ty, Type::Int(_)) && i32::try_from(value).is_ok() => {
                self.integer(value, &Type::I32)
            }
            _ => self.text(expr),
        }
    }

    fn text(&self, expr: &Expr) -> Text {
        let ty = &expr.ty;
        match &expr.kind {
            &ExprKind::Int(value) => self.integer(value, ty),
            &ExprKind::Real(value) => self.real(value, ty),
            ExprKind::Text(bytes) => self.cast(ty, Text::new(Postfix, quoted(bytes))),
            ExprKind::Aggregate(parts) => self.aggregate(parts, ty),
            ExprKind::Load(place) if self.is_launcher && self.binding(place.variable).is_indirect => {
                Text::new(Postfix, format!("accx::fetch(region, {})", self.binding(place.variable).name))
            }
            ExprKind::Load(place) => {
                self.checked_load(place).map_or_else(|| self.place(place), |load| Text::new(Postfix, load))
            }
            ExprKind::Address(place) if place.ty.clone().pointer() == *ty => self.address_of(place),
            ExprKind::Address(place) => self.cast(ty, self.address_of(place)),
            ExprKind::Shape(place, measure, dimension) => self.shape(place, *measure, *dimension),
            ExprKind::Exists(place) => self.exists(place),
            ExprKind::Unary(op, operand) => self.unary(*op, operand, ty),
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right, ty),
            ExprKind::Select(condition, then, otherwise) => {
                let [condition, then, otherwise] =
                    [condition, then, otherwise].map(|part| self.text(part).above(Precedence::Select));
                Text::new(Precedence::Select, format!("{condition} ? {then} : {otherwise}"))
            }
            ExprKind::Convert(operand) => self.convert(operand, ty),
            ExprKind::Intrinsic(function, arguments) => self.intrinsic(*function, arguments, ty),
            ExprKind::Lane => Text::new(Postfix, "accx::lane()"),
            ExprKind::Old => Text::new(Postfix, &self.old),
            ExprKind::IsLeader(team) => Text::new(Postfix, format!("{}::leads()", team_name(*team))),
        }
    }

    fn integer(&self, value: i64, ty: &Type) -> Text {
        let text = match ty {
            Type::Bool(1) => (value != 0).to_string(),
            Type::Pointer(_) if value == 0 => return self.cast(ty, Text::new(Postfix, "nullptr")),
            Type::Int(4) if value == i64::from(i32::MIN) => format!("({} - 1)", value + 1),
            Type::Int(8) if value == i64::MIN => format!("({}LL - 1)", value + 1),
            Type::Int(4) | Type::Bool(4) => value.to_string(),
            Type::Int(8) => format!("{value}LL"),
            Type::Unsigned(4) => format!("{value}u"),
            Type::Unsigned(8) => format!("{}ull", value as u64),
            _ => return self.cast(ty, Text::new(Prefix, value.to_string())),
        };
        Text::new(if text.starts_with('-') { Prefix } else { Postfix }, text)
    }

    fn real(&self, value: f64, ty: &Type) -> Text {
        if *ty == Type::EXTENDED {
            return match value.to_bits() {
                0 => self.aggregate(&[], ty),
                _ => self.convert(&Expr::real(value, Type::F64), ty),
            };
        }
        let (sign, name) = (if value.is_sign_negative() { "-" } else { "" }, self.file.type_name(ty));
        let magnitude = match value.abs() {
            size if size.is_nan() => format!("accx::nan<{name}>()"),
            size if size.is_infinite() => format!("accx::infinity<{name}>()"),
            size if *ty == Type::F32 => format!("{:?}f", size as f32),
            size => format!("{size:?}"),
        };
        Text::new(if sign.is_empty() { Postfix } else { Prefix }, format!("{sign}{magnitude}"))
    }

    fn aggregate(&self, parts: &[Expr], ty: &Type) -> Text {
        let is_padding = |position: usize| matches!(ty, Type::Record(record) if self.file.records[record].fields[position].is_empty());
        let parts = parts.iter().enumerate().filter(|(position, _)| !is_padding(*position));
        let parts: Vec<String> = parts.map(|(_, part)| self.exact(part)).collect();
        let name = if matches!(ty, Type::Array(..)) { String::new() } else { self.file.type_name(ty) };
        Text::new(Postfix, format!("{name}{{{}}}", parts.join(", ")))
    }

    fn cast(&self, ty: &Type, operand: Text) -> Text {
        Text::new(Prefix, format!("({}){}", self.file.type_name(ty), operand.at(Prefix)))
    }

    /// C++ does arithmetic on narrow integers as `int`.
    fn narrowed(&self, ty: &Type, result: Text) -> Text {
        if matches!(ty, Type::Int(1 | 2) | Type::Unsigned(1 | 2)) { self.cast(ty, result) } else { result }
    }

    fn unary(&self, op: UnaryOp, operand: &Expr, ty: &Type) -> Text {
        let symbol = match (op, &operand.kind) {
            (UnaryOp::Parenthesised, ExprKind::Binary(BinaryOp::Multiply, left, right))
                if matches!(ty, Type::Real(_)) =>
            {
                return self.rounded_product(left, right);
            }
            (UnaryOp::Parenthesised, _) => return self.text(operand),
            (UnaryOp::Negate, _) => "-",
            (UnaryOp::Not, _) => "!",
            (UnaryOp::BitNot, _) => "~",
        };
        self.narrowed(ty, Text::new(Prefix, format!("{symbol}{}", self.text(operand).above(Prefix))))
    }

    fn rounded_product(&self, left: &Expr, right: &Expr) -> Text {
        Text::new(Postfix, format!("accx::rounded_product({}, {})", self.exact(left), self.exact(right)))
    }

    fn binary(&self, op: BinaryOp, left: &Expr, right: &Expr, ty: &Type) -> Text {
        use BinaryOp::*;
        if op == Multiply && matches!(ty, Type::Real(_)) && self.file.options.no_fused_multiply_add {
            return self.rounded_product(left, right);
        }
        let (symbol, precedence) = operator(op);
        if let Some((complex, real)) = scaling(op, left, right) {
            let (complex, real) = (self.text(complex).at(precedence), self.text(&real).above(precedence));
            return Text::new(precedence, format!("{complex} {symbol} {real}"));
        }
        // One operand of the right type is enough to convert the other.
        let is_weak = |operand: &Expr| match &operand.kind {
            ExprKind::Convert(inner) => is_implicit(&inner.ty, &operand.ty),
            kind => matches!(kind, ExprKind::Int(_)),
        };
        let loosens_left =
            is_weak(left) && !is_weak(right) && left.ty == right.ty && !matches!(op, ShiftLeft | ShiftRight);
        let (left, right) =
            if loosens_left { (self.loose(left), self.text(right)) } else { (self.text(left), self.loose(right)) };
        let text = match precedence {
            Precedence::Bits => format!("{} {symbol} {}", left.at(Prefix), right.at(Prefix)),
            Precedence::Comparison => format!("{} {symbol} {}", left.above(precedence), right.above(precedence)),
            Precedence::Or => {
                let clear = |side: Text| {
                    if side.precedence == Precedence::And { side.above(Precedence::And) } else { side.at(precedence) }
                };
                format!("{} {symbol} {}", clear(left), clear(right))
            }
            _ => format!("{} {symbol} {}", left.at(precedence), right.above(precedence)),
        };
        self.narrowed(ty, Text::new(precedence, text))
    }

    fn convert(&self, operand: &Expr, ty: &Type) -> Text {
        match (&operand.ty, ty) {
            (Type::Int(_) | Type::Unsigned(_) | Type::Real(_), Type::Complex(part)) => {
                let real = self.exact(&operand.clone().convert(&Type::Real(*part)));
                let zero = if Type::Real(*part) == Type::EXTENDED { "{}" } else { "0" };
                Text::new(Postfix, format!("{}{{{real}, {zero}}}", self.file.type_name(ty)))
            }
            (Type::Complex(_) | &Type::EXTENDED, _) | (_, Type::Complex(_) | &Type::EXTENDED) => {
                let target = if matches!(ty, Type::Bool(_)) { &Type::BOOL } else { ty };
                Text::new(Postfix, format!("accx::convert<{}>({})", self.file.type_name(target), self.exact(operand)))
            }
            (Type::Bool(1), _) | (_, Type::Bool(1)) => self.cast(ty, self.text(operand)),
            (_, Type::Bool(_)) => self.cast(ty, self.cast(&Type::BOOL, self.text(operand))),
            (Type::Pointer(_), Type::Int(..8) | Type::Unsigned(..8))
            | (Type::Int(..8) | Type::Unsigned(..8), Type::Pointer(_)) => {
                self.cast(ty, self.cast(&Type::I64, self.text(operand)))
            }
            (Type::Int(8) | Type::Unsigned(4..), Type::Int(4)) if has_huge_offset(operand) => {
                Text::new(Postfix, format!("accx::wrap_to_int({})", self.exact(operand)))
            }
            _ => self.cast(ty, self.text(operand)),
        }
    }

    fn intrinsic(&self, function: Intrinsic, arguments: &[Expr], ty: &Type) -> Text {
        let argument = |argument: &Expr| match (function, argument.as_int()) {
            (Intrinsic::Extended, Some(bits)) => format!("{bits:#x}"),
            _ => self.exact(argument),
        };
        let arguments = arguments.iter().map(argument).collect::<Vec<_>>().join(", ");
        let text = match function {
            Intrinsic::Complex => format!("{}{{{arguments}}}", self.file.type_name(ty)),
            Intrinsic::Reinterpret => format!("accx::reinterpret<{}>({arguments})", self.file.type_name(ty)),
            _ => format!("accx::{}({arguments})", function.name()),
        };
        Text::new(Postfix, text)
    }

    fn shape(&self, place: &Place, measure: Measure, dimension: usize) -> Text {
        let owner = match (&place.ty, &self.binding(place.variable).layout) {
            (Type::Array(..), _) => return self.text(&place.shape(measure, dimension)),
            (Type::View(_), Some(layout)) => layout.clone(),
            _ => self.place(place).at(Postfix),
        };
        let method = ["lower", "extent", "stride"][measure as usize];
        Text::new(Postfix, format!("{owner}.{method}({dimension})"))
    }

    fn exists(&self, place: &Place) -> Text {
        match (&place.ty, &self.binding(place.variable).exists) {
            (_, Some(exists)) if place.path.is_empty() => Text::new(Postfix, exists),
            (Type::Descriptor(..), _) => Text::new(Postfix, format!("{}.exists()", self.place(place).at(Postfix))),
            (Type::View(_) | Type::Pointer(_), _) => {
                Text::new(Precedence::Comparison, format!("{} != nullptr", self.lvalue(place)))
            }
            _ => Text::new(Postfix, "true"),
        }
    }

    fn address_of(&self, place: &Place) -> Text {
        let binding = self.binding(place.variable);
        match &place.ty {
            _ if place.path.is_empty() && binding.is_indirect => Text::new(Postfix, &binding.name),
            Type::Array(..) => self.cast(&place.ty.clone().pointer(), self.unread_place(place)),
            _ => Text::new(Prefix, format!("&{}", self.unread_place(place).at(Postfix))),
        }
    }

    fn place(&self, place: &Place) -> Text {
        let text = self.checked_place(place, place.path.len());
        self.guarded_element(place, &text.text).map_or(text, |checked| Text::new(Postfix, checked))
    }

    /// A place whose address is all that is wanted, so that its last pointer is not followed.
    fn unread_place(&self, place: &Place) -> Text {
        let (unit, mut last_pointer) = (self.unit(), 0);
        let mut ty = &unit[place.variable].ty;
        for (position, projection) in place.path.iter().enumerate() {
            if matches!(ty, Type::Pointer(_) | Type::Descriptor(..)) {
                last_pointer = position;
            }
            ty = match (projection, ty) {
                (Projection::Field(field), Type::Record(record)) => &unit[*record].fields[*field].ty,
                _ => ty.element().unwrap_or(&Type::Opaque),
            };
        }
        self.checked_place(place, last_pointer)
    }

    /// What a C++ reference is bound to.
    pub fn referent(&self, place: &Place) -> String {
        let text = self.unread_place(place).text;
        self.guarded_element(place, &text).unwrap_or(text)
    }

    /// Pointers are checked in the first `checked_steps` projections.
    fn checked_place(&self, place: &Place, checked_steps: usize) -> Text {
        let (unit, binding) = (self.unit(), self.binding(place.variable));
        let (mut text, mut ty) = (binding.name.clone(), &unit[place.variable].ty);
        // A dereference waits, since a field may follow it.
        let mut is_pointer = binding.is_indirect;
        let mut name = unit[place.variable].name.clone();
        // Only some members of a record may be mapped, so a pointer is checked at the member that it leads to.
        let mut unchecked: Option<String> = None;
        for (step, projection) in place.path.iter().enumerate() {
            if let Some(pointer) = unchecked.take_if(|_| !selects_aligned_part(unit, ty, projection)) {
                text = self.followed(&text, &pointer);
            }
            let is_checked = step < checked_steps && self.may_follow_host_address(place, step, ty);
            let was_pointer = std::mem::take(&mut is_pointer);
            if was_pointer && !matches!(projection, Projection::Field(_)) {
                text = format!("(*{text})");
            }
            let access = if was_pointer { "->" } else { "." };
            match (projection, ty) {
                (Projection::Field(position), Type::Record(record)) => {
                    text += &format!("{access}{}", self.file.records[record].fields[*position]);
                    name = format!("{}` of `{name}", unit[*record].fields[*position].name);
                    ty = &unit[*record].fields[*position].ty;
                    continue;
                }
                (Projection::Field(position), _) => text += &format!("{access}{}", ["re", "im"][*position]),
                (Projection::Deref(offset), Type::Pointer(target))
                    if !is_checked && offset.as_int() == Some(0) && matches!(**target, Type::Record(_)) =>
                {
                    is_pointer = true;
                }
                (Projection::Deref(offset), _) => text += &self.subscript(offset, 0),
                (Projection::Index(subscripts), Type::Array(_, dimensions)) => {
                    text.extend(
                        subscripts
                            .iter()
                            .zip(dimensions)
                            .rev()
                            .map(|(subscript, d)| self.subscript(subscript, d.lower)),
                    );
                }
                (Projection::Index(subscripts), _) => {
                    let list = subscripts.iter().map(|subscript| self.value(subscript)).collect::<Vec<_>>().join(", ");
                    text += &match (ty, &binding.layout) {
                        (Type::View(_), Some(layout)) => format!("[{layout}({list})]"),
                        (Type::View(view), None) => self.subscript(&subscripts[0], view.lower[0].unwrap_or(0)),
                        _ => format!("({list})"),
                    };
                }
            }
            if is_checked {
                unchecked = Some(name.clone());
            }
            ty = ty.element().unwrap_or(&Type::Opaque);
        }
        if let Some(pointer) = unchecked {
            text = self.followed(&text, &pointer);
        }
        if is_pointer { Text::new(Prefix, format!("*{text}")) } else { Text::new(Postfix, text) }
    }

    /// `[subscript - lower]`, in the subscript's own type where the difference is sure to fit it.
    fn subscript(&self, subscript: &Expr, lower: i64) -> String {
        let narrow = match &subscript.kind {
            ExprKind::Convert(inner) if inner.ty == Type::I32 => inner,
            _ => subscript,
        };
        let ty = if narrow.ty == Type::I32 && (0..1 << 16).contains(&lower) { Type::I32 } else { Type::I64 };
        let offset =
            if lower == 0 { subscript.clone() } else { narrow.clone().convert(&ty).plus(lower.wrapping_neg()) };
        format!("[{}]", self.value(&offset))
    }
}

/// Whether a projection gives a part of the same object that a C++ reference can be bound to.
fn selects_aligned_part(unit: &Unit, whole: &Type, projection: &Projection) -> bool {
    match (whole, projection) {
        (&Type::Record(record), &Projection::Field(position)) => {
            !unit[record].is_packed && unit[record].fields[position].bits.is_none()
        }
        _ => matches!(whole, Type::Array(..)),
    }
}

/// The operands of a complex value times or over a real one. That acts on each part alone, so an infinity or the sign
/// of a zero in one part does not reach the other.
pub fn scaling<'a>(op: BinaryOp, left: &'a Expr, right: &'a Expr) -> Option<(&'a Expr, Expr)> {
    let real = |operand: &Expr| match (&operand.kind, &operand.ty) {
        (ExprKind::Convert(inner), &Type::Complex(part)) if !matches!(inner.ty, Type::Complex(_)) => {
            Some((**inner).clone().convert(&Type::Real(part)))
        }
        _ => None,
    };
    match op {
        BinaryOp::Multiply => real(right).map(|real| (left, real)).or_else(|| Some((right, real(left)?))),
        BinaryOp::Divide => Some((left, real(right)?)),
        _ => None,
    }
}

/// Whether C++ makes this conversion by itself, in an assignment and between the operands of an operator.
fn is_implicit(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::Int(from) | Type::Unsigned(from), Type::Int(to @ 4..)) => from < to,
        (Type::Int(_) | Type::Unsigned(_), Type::Real(4 | 8)) | (Type::Real(4), Type::Real(8)) => true,
        _ => false,
    }
}

pub fn operator(op: BinaryOp) -> (&'static str, Precedence) {
    use BinaryOp::*;
    match op {
        Add => ("+", Precedence::Sum),
        Subtract => ("-", Precedence::Sum),
        Multiply => ("*", Precedence::Product),
        Divide => ("/", Precedence::Product),
        Remainder => ("%", Precedence::Product),
        BitAnd => ("&", Precedence::Bits),
        BitOr => ("|", Precedence::Bits),
        BitXor => ("^", Precedence::Bits),
        ShiftLeft => ("<<", Precedence::Bits),
        ShiftRight => (">>", Precedence::Bits),
        And => ("&&", Precedence::And),
        Or => ("||", Precedence::Or),
        Equal => ("==", Precedence::Comparison),
        NotEqual => ("!=", Precedence::Comparison),
        Less => ("<", Precedence::Comparison),
        LessEqual => ("<=", Precedence::Comparison),
        Greater => (">", Precedence::Comparison),
        GreaterEqual => (">=", Precedence::Comparison),
    }
}

pub fn team_name(team: Team) -> &'static str {
    match team {
        Team::Grid => "accx::grid",
        Team::Gang => "accx::gang",
        Team::Worker => "accx::worker",
    }
}

/// Whether a sum has a constant term whose low 32 bits are far from zero, as `i - 2147483645u` has. nvcc miscompiles
/// such a subscript; see `accx::wrap_to_int`.
fn has_huge_offset(sum: &Expr) -> bool {
    match &sum.kind {
        ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract, left, right) => [left, right].into_iter().any(|term| {
            term.as_int().is_some_and(|value| (value as i32).unsigned_abs() >= 1 << 30) || has_huge_offset(term)
        }),
        ExprKind::Convert(inner) | ExprKind::Unary(UnaryOp::Parenthesised, inner) => has_huge_offset(inner),
        _ => false,
    }
}
