//! Random expressions of mixed types that never overflow or divide by zero, with no needless parentheses.

use crate::writer::{MODULUS, Writer};

/// In the order that mixed arithmetic widens.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
}

/// How tightly the outermost operator binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Primary,
}

#[derive(Clone)]
pub struct Expression {
    pub text: String,
    kind: Kind,
    binding: Binding,
    /// The magnitude is at most this.
    bound: f64,
}

/// Keeps the product of two values within an `int`.
const LARGEST: f64 = 40_000.0;

impl Expression {
    pub fn named(text: impl Into<String>, kind: Kind, bound: i64) -> Expression {
        Expression { text: text.into(), kind, binding: Binding::Primary, bound: bound as f64 }
    }

    pub fn stored(text: impl Into<String>) -> Expression {
        Expression::named(text, Kind::Int, MODULUS)
    }

    fn within(&self, binding: Binding) -> String {
        if self.binding >= binding { self.text.clone() } else { format!("({})", self.text) }
    }

    fn with_text(&self, text: String) -> Expression {
        Expression { text, binding: Binding::Primary, ..*self }
    }

    fn join(&self, op: &str, right: &Expression, binding: Binding, bound: f64) -> Expression {
        let right_text = if right.binding > binding { right.text.clone() } else { format!("({})", right.text) };
        Expression {
            text: format!("{} {op} {right_text}", self.within(binding)),
            kind: self.kind.max(right.kind),
            binding,
            bound,
        }
    }
}

impl Writer {
    /// An `int` that may be stored.
    pub fn integer(&mut self, leaves: &[Expression], depth: u32) -> String {
        let value = self.of_kind(Kind::Int, leaves, depth);
        if value.bound <= MODULUS as f64 { value.text } else { self.remainder(&value.text, MODULUS) }
    }

    pub fn of_kind(&mut self, kind: Kind, leaves: &[Expression], depth: u32) -> Expression {
        let value = self.expression(leaves, depth);
        self.convert(value, kind)
    }

    pub fn condition(&mut self, leaves: &[Expression], depth: u32) -> String {
        self.logical(leaves, depth).text
    }

    /// A library function of an expression, whose last bits may differ and so must go into nothing else.
    pub fn inexact(&mut self, leaves: &[Expression], depth: u32) -> String {
        let (value, other) = (self.of_kind(Kind::Double, leaves, depth), self.of_kind(Kind::Double, leaves, 1));
        let (positive, small) = (self.positive(&value).text, format!("{} / 4000", value.within(Binding::Product)));
        match self.rng.u8(..5) {
            0 => format!("{}({positive})", self.pick(&["log", "log10", "atan", "tanh"])),
            1 => format!("{}({small})", self.pick(&["exp", "sin", "cos", "sinh", "erf"])),
            2 => format!("{}({positive}, {})", self.pick(&["atan2", "hypot"]), other.text),
            3 => self.either(format!("({positive})**(-1.25d0)"), format!("pow({positive}, -1.25)")),
            _ => self.either(format!("-({small})**2**2"), format!("cbrt({small})")),
        }
    }

    pub fn expression(&mut self, leaves: &[Expression], depth: u32) -> Expression {
        if depth == 0 || self.rarely(8) {
            return if self.rarely(4) { self.literal(leaves) } else { self.pick(leaves) };
        }
        let (left, right) = (self.expression(leaves, depth - 1), self.expression(leaves, depth - 1));
        let value = match self.rng.u8(..14) {
            0..4 => left.join(self.pick(&["+", "-"]), &right, Binding::Sum, left.bound + right.bound),
            4 | 5 => left.join("*", &right, Binding::Product, left.bound * right.bound),
            6 => left.join("/", &self.positive(&right), Binding::Product, left.bound),
            7 => Expression { binding: Binding::Sum, ..left.with_text(format!("-{}", left.within(Binding::Product))) },
            8 => {
                let (condition, right) = (self.condition(leaves, depth - 1), self.convert(right, left.kind));
                let (a, b) = (&left.text, &right.text);
                let text = self.either(format!("merge({a}, {b}, {condition})"), format!("({condition} ? {a} : {b})"));
                Expression { bound: left.bound.max(right.bound), ..left.with_text(text) }
            }
            9 => {
                let kind = self.pick(leaves).kind;
                self.convert(left, kind)
            }
            _ if self.is_c() => self.c_operation(&left, right),
            _ => self.fortran_operation(&left, right),
        };
        self.limited(value)
    }

    fn literal(&mut self, leaves: &[Expression]) -> Expression {
        let (kind, digit) = (self.pick(leaves).kind, self.rng.i64(1..10));
        let suffixes = self.either(["", "_8", ".3", ".7d0"], ["", "L", ".3f", ".7"]);
        Expression::named(format!("{digit}{}", suffixes[kind as usize]), kind, digit + 1)
    }

    fn logical(&mut self, leaves: &[Expression], depth: u32) -> Expression {
        let choice = if depth == 0 { 0 } else { self.rng.u8(..6) };
        if choice < 3 {
            let (left, right) = (self.expression(leaves, depth.min(1)), self.expression(leaves, 0));
            let op = self.pick(&self.either(["<", ".le.", ">", ">=", "==", "/="], ["<", "<=", ">", ">=", "==", "!="]));
            return left.join(op, &right, Binding::Comparison, 1.0);
        }
        let (left, right) = (self.logical(leaves, depth - 1), self.logical(leaves, depth - 1));
        match choice {
            3 => left.join(self.either(".and.", "&&"), &right, Binding::And, 1.0),
            4 => left.join(self.either(".or.", "||"), &right, Binding::Or, 1.0),
            _ if self.is_c() => left.with_text(format!("(!({}) ^ ({}))", left.text, right.text)),
            _ => left.with_text(format!("(.not. {} .neqv. {})", left.within(Binding::Comparison), right.text)),
        }
    }

    fn convert(&mut self, value: Expression, kind: Kind) -> Expression {
        if value.kind == kind {
            return value;
        }
        let text = match (kind, value.kind >= Kind::Float) {
            _ if self.is_c() => {
                format!("({}){}", ["int", "long", "float", "double"][kind as usize], value.within(Binding::Primary))
            }
            (Kind::Int, true) => format!("{}({})", self.pick(&["int", "nint", "floor", "ceiling"]), value.text),
            (Kind::Int | Kind::Long, _) => format!("int({}, {})", value.text, 4 + 4 * kind as u8),
            _ => format!("real({}, {})", value.text, 4 * kind as u8 - 4),
        };
        Expression { text, kind, binding: Binding::Primary, bound: value.bound + 1.0 }
    }

    /// At least 1.
    fn positive(&self, value: &Expression) -> Expression {
        let function = self.either("abs", ["abs", "labs", "fabsf", "fabs"][value.kind as usize]);
        let one = Expression::named("1", Kind::Int, 1);
        value.with_text(format!("{function}({})", value.text)).join("+", &one, Binding::Sum, value.bound + 1.0)
    }

    fn limited(&mut self, value: Expression) -> Expression {
        let modulus = Expression::named(MODULUS.to_string(), Kind::Int, MODULUS);
        match value.kind {
            _ if value.bound <= LARGEST => value,
            Kind::Int | Kind::Long if self.is_c() => value.join("%", &modulus, Binding::Product, modulus.bound),
            kind => {
                let function = self.either("mod", if kind == Kind::Float { "fmodf" } else { "fmod" });
                let text = format!("{function}({}, {})", value.text, self.convert(modulus, kind).text);
                Expression::named(text, kind, MODULUS)
            }
        }
    }

    fn fortran_operation(&mut self, left: &Expression, right: Expression) -> Expression {
        let right = self.convert(right, left.kind);
        let (a, b, divisor, shift) = (&left.text, &right.text, self.positive(&right).text, self.rng.u8(..6));
        let text = match (left.kind >= Kind::Float, self.rng.u8(..8)) {
            (_, 0 | 1) => format!("{}({a}, {b})", self.pick(&["min", "max", "dim"])),
            // The second argument is never a zero, whose sign compilers treat differently.
            (_, 2) => format!("sign({a}, {}({divisor}))", self.pick(&["", "-"])),
            (_, 3) => return Expression { bound: left.bound.powi(2), ..left.with_text(format!("({a})**2")) },
            (true, 4 | 5) => format!("sqrt({divisor})"),
            (true, _) => format!("{}({a})", self.pick(&["aint", "anint", "abs"])),
            (false, 4) => format!("{}({a}, {divisor})", self.pick(&["mod", "modulo"])),
            (false, 5) => format!("{}({a}, {b})", self.pick(&["iand", "ior", "ieor"])),
            (false, 6) => {
                self.pick(&[format!("ibits({a}, {shift}, 5)"), format!("shifta({a}, {shift})"), format!("not({a})")])
            }
            (false, _) => self.pick(&[format!("ishft(abs({a}), -{shift})"), format!("ibset({a}, {shift})")]),
        };
        Expression { bound: 2.0 * left.bound.max(right.bound) + 64.0, ..left.with_text(text) }
    }

    fn c_operation(&mut self, left: &Expression, right: Expression) -> Expression {
        let right = self.convert(right, left.kind);
        let (a, b, divisor) =
            (left.within(Binding::Primary), right.within(Binding::Primary), self.positive(&right).text);
        let (suffix, shift) = (if left.kind == Kind::Float { "f" } else { "" }, self.rng.u8(..6));
        let cast = if left.kind == Kind::Long { "(long)" } else { "(int)" };
        let text = match (left.kind >= Kind::Float, self.rng.u8(..6)) {
            (true, 0 | 1) => format!("{}{suffix}({a}, {b})", self.pick(&["fmin", "fmax", "fdim"])),
            (true, 2) => format!("sqrt{suffix}({divisor})"),
            (true, _) => format!("{}{suffix}({a})", self.pick(&["floor", "ceil", "round", "trunc", "rint"])),
            (false, 0) => format!("({a} % ({divisor}))"),
            (false, 1) => format!("({a} {} ~{b})", self.pick(&["&", "|", "^"])),
            (false, 2) => format!("({a} >> {shift})"),
            (false, 3) => format!("{cast}({}){a}", self.pick(&["unsigned char", "signed char", "_Bool", "short"])),
            (false, 4) => format!("{cast}((unsigned){a} * 2654435761u >> 24)"),
            (false, _) => format!("{cast}(({a} < (unsigned){b}) + !{a})"),
        };
        Expression { bound: 2.0 * left.bound.max(right.bound) + 256.0, ..left.with_text(text) }
    }
}
