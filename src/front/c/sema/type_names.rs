//! Builds types from declaration specifiers and declarators.

use std::rc::Rc;

use super::names::Symbol;
use super::types::{CType, Declared, Extent, Signature};
use crate::diag::Fallible;
use crate::front::c::context::{Context, Lowerer};
use crate::front::c::lower::{host_variables::HostObject, objects::placeholder};
use crate::front::c::parse::ast::{self, Declarator, Derivation, Initialiser, Operand, Parameters, TypeName};
use crate::front::c::parse::lexer::{self, TokenKind};
use crate::front::c::parse::specifiers::{Attributes, Base, Specifiers};
use crate::ir::{BinaryOp, Expr, Type};
use crate::source::TextRange;

/// The alignment that `__attribute__((aligned))` gives when it has no operand.
const LARGEST_ALIGNMENT: u64 = 16;

impl Lowerer<'_> {
    pub fn type_name(&mut self, name: &TypeName) -> Declared {
        let base = self.base_type(&name.specifiers, &name.declarator);
        self.declared_type(base, &name.declarator)
    }

    /// The type that the specifiers name. `first` is the declaration's first declarator, from which `__auto_type` takes
    /// its type.
    pub fn base_type(&mut self, specifiers: &Specifiers, first: &Declarator) -> Declared {
        let base = self.unqualified_base(specifiers, first).unwrap_or_else(|problem| CType::from(problem).into());
        self.qualify(base, &specifiers.attributes, specifiers.at)
    }

    fn unqualified_base(&mut self, specifiers: &Specifiers, first: &Declarator) -> Fallible<Declared> {
        let Specifiers { at, keywords, .. } = *specifiers;
        let floating = |size| CType::Scalar(if keywords.is_complex { Type::Complex(size) } else { Type::Real(size) });
        let integer = |size, is_signed| CType::Scalar(if is_signed { Type::Int(size) } else { Type::Unsigned(size) });

        let ty = match &specifiers.base {
            Base::Void => CType::Void,
            Base::Bool => CType::Scalar(Type::BOOL),
            Base::Float => floating(4),
            Base::Double if keywords.longs > 0 => self.long_double(keywords.is_complex),
            Base::Double => floating(8),
            Base::Int | Base::Char if keywords.is_complex => return Err(self.unsupported(at, "a complex integer")),
            Base::Char => integer(1, keywords.is_signed.unwrap_or(!self.dialect.unsigned_char)),
            Base::Int if keywords.is_short => integer(2, keywords.is_signed != Some(false)),
            Base::Int => integer(if keywords.longs > 0 { 8 } else { 4 }, keywords.is_signed != Some(false)),
            Base::Tagged(tagged) => self.tagged_type(tagged)?,
            Base::Named(name) => match (self.lookup(name, at), name.as_str()) {
                (Some(Symbol::Typedef(declared)), _) => return Ok(declared),
                (Some(Symbol::Faulty(problem)), _) => CType::Unknown(problem),
                (_, "bool") => CType::Scalar(Type::BOOL),
                (_, "_Float32") => floating(4),
                (_, "_Float64" | "_Float32x") => floating(8),
                _ => return Err(self.unsupported(at, &format!("the type `{name}`"))),
            },
            Base::TypeOf(operand) => {
                let parsed = self.parse_operand(*operand)?;
                self.deeper(at, |this| this.operand_type(&parsed))?
            }
            Base::Inferred => match &first.initialiser {
                Some(Initialiser::Value(value)) => self.type_of(value)?.decayed(),
                _ => return Err(self.invalid(at, "`__auto_type` needs an initial value")),
            },
        };

        let is_enumeration = matches!(specifiers.base, Base::Tagged(_));
        let may_be_enumeration = match (&specifiers.base, &first.initialiser) {
            (Base::TypeOf(operand), _) => self.mentions_enumeration(*operand),
            (Base::Inferred, Some(Initialiser::Value(value))) => self.mentions_enumeration(value.at),
            _ => is_enumeration,
        };
        Ok(Declared {
            says_signed: keywords.is_signed == Some(true) || is_enumeration,
            may_be_enumeration,
            ..ty.into()
        })
    }

    /// Whether a part of the text names an enumerated type, or a variable of one.
    fn mentions_enumeration(&mut self, at: TextRange) -> bool {
        let mut names = lexer::code(self.text, at).into_iter().filter(|token| token.kind == TokenKind::Word);
        names.any(|name| name.is("enum") || self.may_be_enumerated(&name.spelling(), name.at))
    }

    /// Whether a variable or a typedef name may have an enumerated type.
    pub fn may_be_enumerated(&mut self, name: &str, at: TextRange) -> bool {
        match self.lookup(name, at) {
            Some(Symbol::Typedef(declared)) => declared.may_be_enumeration,
            Some(Symbol::Host(object)) => self.objects[object].declared.may_be_enumeration,
            Some(Symbol::Device(variable, ..)) => self.enumerated.contains(&variable),
            _ => false,
        }
    }

    fn qualify(&mut self, declared: Declared, attributes: &Attributes, at: TextRange) -> Declared {
        let alignment = match attributes.unsupported {
            Some(what) => Err(self.unsupported(at, what)),
            None => self.alignment(attributes),
        };
        match alignment {
            Ok(alignment) => Declared {
                is_const: declared.is_const || attributes.is_const,
                is_restrict: declared.is_restrict || attributes.is_restrict,
                alignment: declared.alignment.max(alignment),
                ..declared
            },
            Err(problem) => CType::from(problem).into(),
        }
    }

    pub fn alignment(&mut self, attributes: &Attributes) -> Fallible<Option<u64>> {
        let mut largest = None;
        for operand in &attributes.alignments {
            let alignment = match *operand {
                None => LARGEST_ALIGNMENT,
                Some(at) => self.deeper(at, |this| match this.parse_operand(at)? {
                    Operand::Value(value) => Ok(this.integer_constant(&value)?.clamp(1, 1 << 28) as u64),
                    named => this.alignment_of(&named, at),
                })?,
            };
            largest = largest.max(Some(alignment));
        }
        Ok(largest)
    }

    pub fn declared_type(&mut self, base: Declared, declarator: &Declarator) -> Declared {
        let declared = self.derive(base, &declarator.derivations);
        self.qualify(declared, &declarator.attributes, declarator.at)
    }

    fn derive(&mut self, base: Declared, derivations: &[Derivation]) -> Declared {
        derivations.iter().fold(base, |inner, derivation| match derivation {
            Derivation::Pointer(qualifiers) => qualified_pointer(inner.ty, qualifiers),
            Derivation::Array(size, _) => {
                let extent = size.as_ref().map_or(Ok(Extent::Missing), |size| self.extent(size));
                Declared { ty: extent.map_or_else(CType::from, |extent| inner.ty.array(extent)), ..inner }
            }
            Derivation::Function(parameters) => CType::Function(Rc::new(self.signature(inner.ty, parameters))).into(),
        })
    }

    /// The extent of an array declarator. In device code, a size that is not constant is evaluated here, into a
    /// temporary.
    pub fn extent(&mut self, size: &ast::Expr) -> Fallible<Extent> {
        match self.constant(size).and_then(|value| value.ir.as_int()) {
            Some(..0) => Err(self.invalid(size.at, "an array's size is negative")),
            Some(extent) => Ok(Extent::Constant(extent)),
            None if self.context != Context::Device => Ok(Extent::Host),
            None => {
                let extent = self.integer(size)?.convert(&Type::I64);
                Ok(Extent::Device(Rc::new(self.temporary("extent", extent).load())))
            }
        }
    }

    fn signature(&mut self, result: CType, parameters: &Parameters) -> Signature {
        let types = |this: &mut Self| {
            let declare = |parameter: &TypeName| {
                let declared = this.parameter_type(parameter);
                if let Some(name) = &parameter.declarator.name {
                    let symbol = this.add_object(HostObject::new(name, parameter.declarator.at, declared.clone()));
                    this.scopes.declare(name, symbol);
                }
                declared.ty
            };
            parameters.list.iter().map(declare).collect()
        };
        let (types, _) = self.unevaluated(|this| this.scoped(types));
        Signature { result, parameters: types, is_variadic: parameters.is_variadic }
    }

    /// The type of a parameter. An array decays to a pointer, and its outermost size is not evaluated.
    pub fn parameter_type(&mut self, parameter: &TypeName) -> Declared {
        let base = self.base_type(&parameter.specifiers, &parameter.declarator);
        if let [inner @ .., Derivation::Array(_, qualifiers)] = &parameter.declarator.derivations[..] {
            return qualified_pointer(self.derive(base, inner).ty, qualifiers);
        }
        let declared = self.declared_type(base, &parameter.declarator);
        Declared { ty: declared.ty.decayed(), is_const: declared.is_const && !declared.ty.is_array(), ..declared }
    }

    pub fn operand_type(&mut self, operand: &Operand) -> Fallible<CType> {
        match operand {
            Operand::Type(name) => Ok(self.type_name(name).ty),
            Operand::Value(value) => self.type_of(value),
        }
    }

    /// The type of an expression, before an array decays to a pointer. As in C, the expression is evaluated only if it
    /// involves a variable-length array.
    pub fn type_of(&mut self, expression: &ast::Expr) -> Fallible<CType> {
        let ty = self.unevaluated(|this| this.designate(expression)).0?.ty().clone();
        if self.context != Context::Device || !ty.has_host_extent() {
            return Ok(ty);
        }
        let evaluated = self.designate(expression)?.ty().clone();
        Ok(if ty.is_array() { evaluated } else { evaluated.decayed() })
    }

    pub fn alignment_of(&mut self, operand: &Operand, at: TextRange) -> Fallible<u64> {
        let declared = match operand {
            Operand::Type(name) => self.unevaluated(|this| this.type_name(name)).0,
            Operand::Value(value) => self.type_of(value)?.into(),
        };
        Ok(self.layout(declared.ty.shape().0, at)?.alignment.max(declared.alignment.unwrap_or(1)))
    }

    /// How many innermost elements a type holds, as an `I64`.
    pub fn element_count(&mut self, ty: &CType, at: TextRange) -> Fallible<Expr> {
        let mut count = Expr::int(1, Type::I64);
        for extent in ty.shape().1 {
            count = Expr::binary(BinaryOp::Multiply, count, self.extent_value(extent, at)?);
        }
        Ok(count)
    }

    pub fn extent_value(&mut self, extent: &Extent, at: TextRange) -> Fallible<Expr> {
        match extent {
            Extent::Constant(extent) => Ok(Expr::int(*extent, Type::I64)),
            Extent::Device(extent) => Ok((**extent).clone()),
            Extent::Host if self.context == Context::Unevaluated => Ok(placeholder(Type::I64).load()),
            Extent::Host => {
                let problem = self.unsupported(at, "a variable-length array type that is declared outside the region");
                Err(problem
                    .help("declare the type inside the region, or use it through an array or a pointer to its rows"))
            }
            Extent::Missing => Err(self.invalid(at, "the array's size is not known here")),
        }
    }
}

fn qualified_pointer(target: CType, qualifiers: &Attributes) -> Declared {
    Declared { is_const: qualifiers.is_const, is_restrict: qualifiers.is_restrict, ..target.pointer().into() }
}
