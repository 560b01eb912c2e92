//! The steps that analysing an expression and lowering one have in common: argument lists and structure constructors.

use super::initial_values::element_count;
use crate::front::fortran::sema::prelude::*;

/// A component in a structure constructor that is allocatable, or has allocatable components.
pub struct OwningComponent<V> {
    /// The position and type of each field on the way to it, through the parent parts.
    pub path: Vec<(usize, Type)>,
    pub value: V,
}

/// A walk over expressions: [`Sema`] describes them, and lowering makes code for them.
pub trait Evaluator<'a>: Sized {
    type Value: Typed;

    fn sema(&mut self) -> &mut Sema<'a>;

    /// Whether the values are those of constant expressions, in which nothing is allocated.
    const IS_CONSTANT: bool = false;

    /// Evaluates an actual argument that is neither a procedure nor `null()`.
    fn data_argument(&mut self, expr: &ast::Expr) -> Fallible<Actual<Self::Value>>;

    /// A value's elements in storage order, converted to the element type of the `destination` that it initialises.
    fn converted_elements(&mut self, value: Self::Value, destination: &Type) -> Fallible<Vec<Expr>>;

    /// Does `work` on text in another scope, or at another place in this one.
    fn within<T>(&mut self, scope: ScopeId, at: TextRange, work: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        let sema = self.sema();
        let outer = (sema.scope, sema.at, sema.depth);
        (sema.scope, sema.at, sema.depth) = (scope, at, sema.depth + 1);
        let result = sema.spend(1).and_then(|()| work(self));
        let sema = self.sema();
        (sema.scope, sema.at, sema.depth) = outer;
        result
    }

    fn actuals(&mut self, arguments: &[ast::Argument]) -> Fallible<Actuals<Self::Value>> {
        let mut actuals = Vec::new();
        for ast::Argument { keyword, value } in arguments {
            let sema = self.sema();
            let Subscript::Value(given) = value else {
                return Err(sema.invalid("this is not an array, so it has no sections"));
            };
            let actual = if given.kind == ast::ExprKind::Star {
                return Err(sema.alternate_return());
            } else if given.is_null() && sema.names.lookup(sema.scope, "null", given.at)?.is_empty() {
                Actual::positional(zero(&Type::Opaque.pointer()).into())
            } else if let Some(procedure) = sema.passed_procedure(given)? {
                Actual { procedure: Some(procedure), ..Actual::positional(zero(&Type::Opaque).into()) }
            } else {
                Actual { is_variable: sema.is_designator(given), ..self.data_argument(given)? }
            };
            let is_boz = matches!(given.kind, ast::ExprKind::Boz(..));
            actuals.push(Actual { keyword: keyword.clone(), is_boz, ..actual });
        }
        Ok(actuals)
    }

    /// A value converted to a type, as one expression: an `Aggregate` for an array.
    fn initial_value(&mut self, value: Self::Value, ty: &Type) -> Fallible<Expr> {
        let is_scalar = value.rank() == 0;
        let count = match ty {
            Type::Array(_, shape) => element_count(shape).ok_or_else(|| self.sema().too_many_elements())?,
            _ if is_scalar => return Ok(self.converted_elements(value, ty)?.remove(0)),
            _ => return Err(self.sema().invalid("an array is given where a scalar is needed")),
        };

        let mut elements = self.converted_elements(value, ty)?;
        if is_scalar {
            self.sema().spend_on(&elements[0], count)?;
            elements = vec![elements.remove(0); count];
        }
        if elements.len() != count {
            return Err(self.sema().invalid(format!("{} values are given for {count} elements", elements.len())));
        }
        Ok(Expr { kind: ExprKind::Aggregate(elements), ty: ty.clone() })
    }

    /// The value of a structure constructor, without the components that it would have to allocate.
    fn structure_constructor(
        &mut self,
        record: RecordId,
        mut actuals: Actuals<Self::Value>,
    ) -> Fallible<(Expr, Vec<OwningComponent<Self::Value>>)> {
        self.sema().require_layout(&Type::Record(record))?;
        actuals.reverse();
        let mut owning = Vec::new();
        let value = self.take_components(record, &mut actuals, &mut owning)?;
        if !actuals.is_empty() {
            let message = format!("these are not the components of `{}`", self.sema().unit[record].name);
            return Err(self.sema().invalid(message));
        }
        Ok((value, owning))
    }

    /// Builds a record, removing the values of its components from `actuals`, which is in reverse order.
    fn take_components(
        &mut self,
        record: RecordId,
        actuals: &mut Actuals<Self::Value>,
        owning: &mut Vec<OwningComponent<Self::Value>>,
    ) -> Fallible<Expr> {
        let (ty, mut values) = (Type::Record(record), Vec::new());
        for (position, (field, component)) in self.sema().components(record).into_iter().enumerate() {
            let named = actuals.iter().position(|actual| actual.keyword.as_ref() == Some(&field.name));
            let next = actuals.last().filter(|next| next.keyword.is_none() && component.kind != ComponentKind::Hidden);
            let next = next.filter(|next| component.kind != ComponentKind::Parent || *next.value.ty() == field.ty);
            let given = named.or(next.map(|_| actuals.len() - 1)).map(|given| actuals.remove(given));

            values.push(match (given, &field.ty) {
                (Some(given), Type::Descriptor(..)) if given.is_null() => zero(&field.ty),
                (Some(given), _)
                    if self.sema().unit.is_owning(&field) && (field.is_allocatable || !Self::IS_CONSTANT) =>
                {
                    owning.push(OwningComponent { path: vec![(position, field.ty.clone())], value: given.value });
                    zero(&field.ty)
                }
                (Some(_), Type::Descriptor(..)) => {
                    let what = format!("a constructor that sets the pointer `{}`", field.name);
                    return Err(self.sema().unsupported(what, "assign the other components one by one"));
                }
                (Some(given), _) => self.initial_value(given.value, &field.ty)?,
                (None, &Type::Record(parent)) if component.kind == ComponentKind::Parent => {
                    let first = owning.len();
                    let value = self.take_components(parent, actuals, owning)?;
                    owning[first..].iter_mut().for_each(|it| it.path.insert(0, (position, field.ty.clone())));
                    value
                }
                (None, _) => self.sema().default_field(record, position)?,
            });
        }
        Ok(Expr { kind: ExprKind::Aggregate(values), ty })
    }
}

impl<'a> Evaluator<'a> for Sema<'a> {
    type Value = ExprInfo;

    const IS_CONSTANT: bool = true;

    fn sema(&mut self) -> &mut Sema<'a> {
        self
    }

    fn data_argument(&mut self, expr: &ast::Expr) -> Fallible<Actual<ExprInfo>> {
        self.analyse(expr).map(ExprInfo::into_actual)
    }

    fn converted_elements(&mut self, value: ExprInfo, destination: &Type) -> Fallible<Vec<Expr>> {
        let elements = value.elements.expect("only a constant is converted to an initial value");
        elements.iter().map(|element| self.convert_to(element.clone(), element_of(destination))).collect()
    }
}
