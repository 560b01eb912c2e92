//! Expressions as one line of Fortran, for the code that the host evaluates.

use std::fmt::{self, Display, Formatter};

use super::ast::{Argument, BaseType, Expr, ExprKind, Operator, Subscript, TypeSpec};

pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let suffix = |kind: &Option<String>| kind.as_ref().map(|kind| format!("_{kind}")).unwrap_or_default();
        match &self.kind {
            ExprKind::Integer(digits, kind) | ExprKind::Real(digits, kind) => write!(f, "{digits}{}", suffix(kind)),
            ExprKind::Logical(value, kind) => write!(f, ".{value}.{}", suffix(kind)),
            ExprKind::Boz(2, digits) => write!(f, "b'{digits}'"),
            ExprKind::Boz(8, digits) => write!(f, "o'{digits}'"),
            ExprKind::Boz(_, digits) => write!(f, "z'{digits}'"),
            ExprKind::Text(text) => write!(f, "'{}'", String::from_utf8_lossy(text).replace('\'', "''")),
            ExprKind::Complex(real, imaginary) => write!(f, "({real},{imaginary})"),
            ExprKind::Name(name) => f.write_str(name),
            ExprKind::Apply(base, arguments) => write!(f, "{base}({})", list(arguments)),
            ExprKind::Component(base, name) => write!(f, "{base}%{name}"),
            ExprKind::Constructor(None, items) => write!(f, "[{}]", list(items)),
            ExprKind::Constructor(Some(ty), items) => write!(f, "[{ty}::{}]", list(items)),
            ExprKind::ImpliedDo(items, counter) => {
                let bounds = [&counter.first, &counter.last].into_iter().chain(&counter.step);
                write!(f, "({},{}={})", list(items), counter.name, list(bounds))
            }
            ExprKind::Parenthesised(inner) => write!(f, "({inner})"),
            ExprKind::Unary(op, operand) => write!(f, "{op}{operand}"),
            ExprKind::Binary(op, left, right) if op.spelling().starts_with('.') => write!(f, "{left} {op} {right}"),
            ExprKind::Binary(op, left, right) => write!(f, "{left}{op}{right}"),
            ExprKind::Star => f.write_str("*"),
            ExprKind::AssumedRank => f.write_str(".."),
            ExprKind::Unparsed => f.write_str("?"),
        }
    }
}

impl Operator {
    pub fn spelling(&self) -> &str {
        match self {
            Operator::Add => "+",
            Operator::Subtract => "-",
            Operator::Multiply => "*",
            Operator::Divide => "/",
            Operator::Power => "**",
            Operator::Concatenate => "//",
            Operator::Equal => "==",
            Operator::NotEqual => "/=",
            Operator::Less => "<",
            Operator::LessEqual => "<=",
            Operator::Greater => ">",
            Operator::GreaterEqual => ">=",
            Operator::Not => ".not.",
            Operator::And => ".and.",
            Operator::Or => ".or.",
            Operator::Equivalent => ".eqv.",
            Operator::NotEquivalent => ".neqv.",
            Operator::Defined(name) => name,
        }
    }
}

impl Display for Operator {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(self.spelling())
    }
}

impl Display for Argument {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.keyword.iter().try_for_each(|keyword| write!(f, "{keyword}="))?;
        self.value.fmt(f)
    }
}

impl Display for Subscript {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Subscript::Value(value) => value.fmt(f),
            Subscript::Range(lower, upper, stride) => {
                write!(f, "{}:{}", list(lower), list(upper))?;
                stride.iter().try_for_each(|stride| write!(f, ":{stride}"))
            }
        }
    }
}

impl Display for TypeSpec {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match &self.base {
            BaseType::Integer => "integer",
            BaseType::Real => "real",
            BaseType::DoublePrecision => "double precision",
            BaseType::Complex => "complex",
            BaseType::DoubleComplex => "double complex",
            BaseType::Logical => "logical",
            BaseType::Character => "character",
            BaseType::Derived(name) | BaseType::Class(name) => name,
            BaseType::Procedure(_) => "procedure",
        })?;
        if !self.parameters.is_empty() {
            write!(f, "({})", list(&self.parameters))?;
        }
        self.star.iter().try_for_each(|size| write!(f, "*{size}"))
    }
}
