//! Expressions, with no more casts and parentheses than their meaning needs.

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
    pub text: String,
    precedence: Precedence,
}

impl Text {
    pub fn new(precedence: Precedence, text: impl Into<String>) -> Text {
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
            ExprKind::IsLeader(scope) => Text::new(Postfix, format!("accx::{}::leads()", scope.name())),
        }
    }

    fn integer(&self, value: i64, ty: &Type) -> Text {
        let text = match ty {
            Type::Bool(1) => (value != 0).to_string(),
            Type::Pointer(_) if value == 0 => return self.cast(ty, Text::new(Postfix, "nullptr")),
            Type::Int(4) if value == i64::from(i32::MIN) => return Text::new(Postfix, format!("({} - 1)", value + 1)),
            Type::Int(8) if value == i64::MIN => return Text::new(Postfix, format!("({}LL - 1)", value + 1)),
            Type::Int(4) | Type::Bool(4) => value.to_string(),
            Type::Int(8) => format!("{value}LL"),
            Type::Unsigned(4) => format!("{value}u"),
            Type::Unsigned(8) => format!("{}ull", value as u64),
            _ => return self.cast(ty, Text::new(Prefix, value.to_string())),
        };
        Text::new(if value < 0 && *ty != Type::Unsigned(8) { Prefix } else { Postfix }, text)
    }

    fn real(&self, value: f64, ty: &Type) -> Text {
        if ty.is_emulated() {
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
        let is_padding = |position: usize| {
            matches!(ty, Type::Record(record)
                if self.file.records[record].fields[position].is_empty())
        };
        let parts = parts.iter().enumerate().filter(|(position, _)| !is_padding(*position));
        let parts: Vec<String> = parts.map(|(_, part)| self.exact(part)).collect();
        let name = if matches!(ty, Type::Array(..)) { String::new() } else { self.file.type_name(ty) };
        Text::new(Postfix, format!("{name}{{{}}}", parts.join(", ")))
    }

    pub fn cast(&self, ty: &Type, operand: Text) -> Text {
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
        let (symbol, precedence) = (op.symbol(), precedence(op));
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
                let zero = if ty.is_emulated() { "{}" } else { "0" };
                Text::new(Postfix, format!("{}{{{real}, {zero}}}", self.file.type_name(ty)))
            }
            (from, to) if [from, to].iter().any(|ty| matches!(ty, Type::Complex(_)) || ty.is_emulated()) => {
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
            (Intrinsic::Extended | Intrinsic::Quad, Some(bits)) => format!("{bits:#x}"),
            _ => self.exact(argument),
        };
        let arguments = arguments.iter().map(argument).collect::<Vec<_>>().join(", ");
        let text = match function {
            Intrinsic::Complex => format!("{}{{{arguments}}}", self.file.type_name(ty)),
            Intrinsic::Describe => format!("{}::of({arguments})", self.file.type_name(ty)),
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

fn precedence(op: BinaryOp) -> Precedence {
    use BinaryOp::*;
    match op {
        Add | Subtract => Precedence::Sum,
        Multiply | Divide | Remainder => Precedence::Product,
        BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight => Precedence::Bits,
        And => Precedence::And,
        Or => Precedence::Or,
        Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual => Precedence::Comparison,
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
