//! C's types, the conversions between arithmetic ones, and the IR types that hold them.

use std::rc::Rc;

use crate::diag::Diagnostic;
use crate::ir::{Dimension, Expr, RecordId, Type};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum CType {
    #[default]
    Void,
    /// An enumeration is its underlying integer type.
    Scalar(Type),
    /// A real or complex `long double` of an unusual format. Device code can copy it, as this record, but not
    /// compute with it.
    LongDouble(RecordId),
    Pointer(Rc<CType>),
    Array(Rc<CType>, Extent),
    Record(RecordId),
    Function(Rc<Signature>),
    /// A type that could not be resolved. The problem is reported only if device code needs the type.
    Unknown(Rc<Diagnostic>),
}

/// The length of one dimension of an array.
#[derive(Clone, Debug, PartialEq)]
pub enum Extent {
    Constant(i64),
    /// `[]`.
    Missing,
    /// A variable length that host code evaluated.
    Host,
    /// A variable length in device code: an `I64` that stays the same while the type is in scope.
    Device(Rc<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub result: CType,
    /// Array and function types have decayed to pointers.
    pub parameters: Vec<CType>,
    pub is_variadic: bool,
}

/// A type, with the qualifiers and alignment that a declaration gives its object.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    pub ty: CType,
    pub is_const: bool,
    pub is_restrict: bool,
    /// The type has the keyword `signed` or is an enumeration, so `-funsigned-bitfields` does not apply.
    pub says_signed: bool,
    /// If `ty` is an integer, the type may be an enumeration.
    pub may_be_enumeration: bool,
    pub alignment: Option<u64>,
}

impl From<CType> for Declared {
    fn from(ty: CType) -> Declared {
        Declared { ty, ..Declared::default() }
    }
}

impl From<Diagnostic> for CType {
    fn from(problem: Diagnostic) -> CType {
        CType::Unknown(Rc::new(problem))
    }
}

impl CType {
    pub const INT: CType = CType::Scalar(Type::I32);
    pub const SIZE: CType = CType::Scalar(Type::Unsigned(8));

    pub fn pointer(self) -> CType {
        CType::Pointer(Rc::new(self))
    }

    pub fn array(self, extent: Extent) -> CType {
        CType::Array(Rc::new(self), extent)
    }

    /// The type that a value of this type has in an expression or as a parameter.
    pub fn decayed(&self) -> CType {
        match self {
            CType::Array(element, _) => CType::Pointer(element.clone()),
            CType::Function(_) => self.clone().pointer(),
            _ => self.clone(),
        }
    }

    pub fn target(&self) -> Option<&CType> {
        if let CType::Pointer(target) = self { Some(target) } else { None }
    }

    pub fn is_pointer(&self) -> bool {
        self.target().is_some()
    }

    pub fn is_function_pointer(&self) -> bool {
        matches!(self.target(), Some(CType::Function(_)))
    }

    pub fn is_array(&self) -> bool {
        matches!(self, CType::Array(..))
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, CType::Scalar(Type::Int(_) | Type::Unsigned(_) | Type::Bool(_)))
    }

    /// The innermost element type, and the extents, outermost first. There are none if this is not an array.
    pub fn shape(&self) -> (&CType, Vec<&Extent>) {
        let (mut element, mut extents) = (self, Vec::new());
        while let CType::Array(inner, extent) = element {
            extents.push(extent);
            element = inner;
        }
        (element, extents)
    }

    /// Whether this is an array with an extent that is not constant.
    pub fn is_variable(&self) -> bool {
        self.shape().1.iter().any(|extent| !matches!(extent, Extent::Constant(_)))
    }

    /// Whether it is, or points to, an array with an extent that only the host knows.
    pub fn has_host_extent(&self) -> bool {
        match self {
            CType::Array(_, Extent::Host) => true,
            CType::Array(inner, _) | CType::Pointer(inner) => inner.has_host_extent(),
            _ => false,
        }
    }

    /// The IR type. A pointer to a variable-length array becomes a pointer to its innermost element type.
    pub fn ir(&self) -> Type {
        match self {
            CType::Scalar(ty) => ty.clone(),
            CType::Record(record) | CType::LongDouble(record) => Type::Record(*record),
            // The host's address of the function, which device code only compares.
            CType::Pointer(_) if self.is_function_pointer() => Type::Unsigned(8),
            CType::Pointer(target) if target.is_variable() => target.shape().0.ir().pointer(),
            CType::Pointer(target) => target.ir().pointer(),
            CType::Array(..) => {
                let (element, extents) = self.shape();
                let dimension = |extent: &&Extent| match extent {
                    Extent::Constant(extent) => Some(Dimension { lower: 0, extent: *extent }),
                    _ => None,
                };
                match (element.ir(), extents.iter().rev().map(dimension).collect()) {
                    (Type::Opaque, _) => Type::Opaque,
                    (element, Some(dimensions)) => Type::Array(Box::new(element), dimensions),
                    (element, None) => Type::view(element, vec![Some(0); extents.len()], true),
                }
            }
            CType::Void | CType::Function(_) | CType::Unknown(_) => Type::Opaque,
        }
    }
}

/// The integer promotions (C11 6.3.1.1).
pub fn promoted(ty: &Type) -> Type {
    match ty {
        Type::Bool(_) | Type::Int(..4) | Type::Unsigned(..4) => Type::I32,
        _ => ty.clone(),
    }
}

/// The usual arithmetic conversions (C11 6.3.1.8).
pub fn common(left: &Type, right: &Type) -> Type {
    use Type::{Complex, Int, Real, Unsigned};
    match (promoted(left), promoted(right)) {
        (Complex(a), Complex(b) | Real(b)) | (Real(a), Complex(b)) => Complex(a.max(b)),
        (Real(a), Real(b)) => Real(a.max(b)),
        (ty @ (Complex(_) | Real(_)), _) | (_, ty @ (Complex(_) | Real(_))) => ty,
        (Int(a), Int(b)) => Int(a.max(b)),
        (Int(signed), Unsigned(unsigned)) | (Unsigned(unsigned), Int(signed)) if signed > unsigned => Int(signed),
        (Int(a) | Unsigned(a), Int(b) | Unsigned(b)) => Unsigned(a.max(b)),
        (ty, _) => ty,
    }
}
