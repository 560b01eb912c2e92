//! Declarations inside a function. In host code they only bring names into scope, and in device code they are lowered.

use std::rc::Rc;

use super::host_variables::HostObject;
use super::initialisers::Initial;
use super::operators::zero;
use super::routines::Function;
use crate::analysis::references::References;
use crate::diag::Fallible;
use crate::front::c::context::{Context, Lowerer};
use crate::front::c::parse::ast::{Declaration, Declarator, Gap, Initialiser};
use crate::front::c::parse::specifiers::{Specifiers, StorageClass};
use crate::front::c::sema::names::Symbol;
use crate::front::c::sema::types::{CType, Declared};
use crate::ir::{Expr, Sharing, StmtKind, Storage, Type, VarId, Variable};
use crate::source::TextRange;

impl Lowerer<'_> {
    pub fn declaration(&mut self, Declaration { specifiers, declarators }: &Declaration) {
        let Some(first) = declarators.first() else { return };
        let base = self.base_type(specifiers, first);
        for declarator in declarators {
            let Some(name) = &declarator.name else { continue };
            let declared = self.declared_type(base.clone(), declarator);
            let symbol = self.local_symbol(name, declared, specifiers, declarator).unwrap_or_else(|problem| {
                self.report::<()>(Err(problem.clone()));
                Symbol::Faulty(Rc::new(problem))
            });
            self.scopes.declare(name, symbol);
        }
    }

    /// Declares the names of a statement that could not be parsed, so that they are not mistaken for the outer names
    /// that they hide.
    pub fn declare_unreadable(&mut self, names: &[String], gap: Gap, at: TextRange) {
        let problem = Rc::new(self.gap(gap, at));
        names.iter().for_each(|name| self.scopes.declare(name, Symbol::Faulty(problem.clone())));
    }

    fn local_symbol(
        &mut self,
        name: &str,
        declared: Declared,
        specifiers: &Specifiers,
        declarator: &Declarator,
    ) -> Fallible<Symbol> {
        let at = declarator.at;
        if specifiers.storage == StorageClass::Typedef {
            return Ok(self.typedef(name, declared));
        }
        let is_extern = specifiers.storage == StorageClass::Extern;
        if (is_extern || matches!(declared.ty, CType::Function(_)))
            && let Some(global) = self.lookup_global(name, at)
        {
            return Ok(global);
        }
        if let CType::Function(signature) = declared.ty {
            return Ok(Symbol::Function(Rc::new(Function::declared(name, at, signature))));
        }

        if self.context == Context::Host {
            return Ok(self.host_object(HostObject::new(name, at, declared), specifiers, declarator));
        }
        if is_extern {
            let problem = self.unsupported(at, "an `extern` declaration");
            return Err(problem.help("declare the variable outside the function"));
        }

        let (constant, may_be_enumeration) = (self.fixed_value(&declared, declarator), declared.may_be_enumeration);
        let initialiser = declarator.initialiser.as_ref();
        // The address of a function is known only at launch, so a constant table of them is built on each call.
        let is_table = declared.is_const && declared.ty.shape().0.is_function_pointer() && initialiser.is_some();
        let (variable, ty) = if specifiers.storage == StorageClass::Static && !is_table {
            self.define_static(name, declared, initialiser, at)?
        } else {
            let declare = |this: &mut Self, variable, ty| this.scopes.declare(name, Symbol::Device(variable, ty, None));
            self.define_local(name, declared.ty, initialiser, at, declare)?
        };
        self.enumerated.extend(may_be_enumeration.then_some(variable));
        Ok(Symbol::Device(variable, ty, constant))
    }

    /// Declares and initialises a local. `declare` is called to bring it into scope for its own initial value.
    pub fn define_local(
        &mut self,
        name: &str,
        ty: CType,
        initialiser: Option<&Initialiser>,
        at: TextRange,
        declare: impl FnOnce(&mut Self, VarId, CType),
    ) -> Fallible<(VarId, CType)> {
        self.complete(&ty, at)?;
        let variable = self.unit.add_local(name, ty.ir(), self.span(at));
        self.unit[variable].sharing = self.sharing(name, &ty.ir());

        let Some(initialiser) = initialiser else {
            if !ty.is_variable() {
                self.emit(StmtKind::Declare(variable, self.dialect.zeroes_locals.then(|| zero(&ty.ir()))));
                return Ok((variable, ty));
            }
            if self.dialect.zeroes_locals {
                let problem = self.unsupported(at, "a variable-length array under `-ftrivial-auto-var-init=zero`");
                return Err(problem.help("give it a constant size, or compile this file without the option"));
            }
            let extents = ty.shape().1.into_iter().rev();
            let bounds = extents.map(|extent| Ok((Expr::int(0, Type::I64), self.extent_value(extent, at)?)));
            let bounds = bounds.collect::<Fallible<_>>()?;
            self.emit(StmtKind::Allocate(variable, bounds));
            return Ok((variable, ty));
        };

        declare(self, variable, ty.clone());
        let (initial, mut effects) = self.collect(|this| this.initial(ty, initialiser, at));
        let Initial { ty, value, rest } = initial?;
        self.unit[variable].ty = ty.ir();

        // The side effects of the initial value may use the variable itself, which must then be declared before them.
        if References::of(&effects).mentions(variable) && !ty.is_array() {
            self.emit(StmtKind::Declare(variable, None));
            self.code.block.append(&mut effects);
            self.emit(StmtKind::Assign(self.unit.place(variable), value));
        } else {
            self.code.block.append(&mut effects);
            self.emit(StmtKind::Declare(variable, Some(value)));
        }
        for (path, value) in rest {
            self.emit(StmtKind::Assign(self.follow(self.unit.place(variable), &path), value));
        }
        Ok((variable, ty))
    }

    /// Defines a variable that lives on the device for the whole run.
    pub fn define_static(
        &mut self,
        name: &str,
        declared: Declared,
        initialiser: Option<&Initialiser>,
        at: TextRange,
    ) -> Fallible<(VarId, CType)> {
        self.complete(&declared.ty, at)?;
        let (ty, initial) = match initialiser {
            None => (declared.ty, None),
            Some(initialiser) => match self.unevaluated(|this| this.initial(declared.ty, initialiser, at)) {
                (Ok(Initial { ty, value, rest }), false)
                    if rest.is_empty() && !value.any(&|part| part.place().is_some()) =>
                {
                    (ty, Some(value))
                }
                (Err(problem), _) => return Err(problem),
                _ => return Err(self.unsupported(at, "a `static` variable whose initial value is more than numbers")),
            },
        };
        let storage = Storage::Static { initial, is_constant: declared.is_const };
        let (span, sharing) = (self.span(at), self.sharing(name, &ty.ir()));
        Ok((self.unit.add_variable(Variable { name: name.to_owned(), ty: ty.ir(), span, storage, sharing }), ty))
    }

    /// Which pointers may point to a variable that device code declares.
    fn sharing(&self, name: &str, ty: &Type) -> Sharing {
        match ty {
            Type::Pointer(_) => Sharing::Alias,
            _ if ty.is_scalar() && !self.function.addressed.contains(name) => Sharing::Unshared,
            _ => Sharing::Target,
        }
    }
}
