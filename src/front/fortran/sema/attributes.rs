//! What the attributes of variables and procedures imply.

use crate::front::fortran::sema::prelude::*;

/// The attributes of an object that decide what it may alias.
#[derive(Clone, Debug, Default)]
pub struct Traits {
    /// The object may be associated with any target.
    pub is_pointer: bool,
    /// The object is a component of one that may be.
    pub is_in_pointer: bool,
    pub is_target: bool,
    pub is_polymorphic: bool,
    /// The variable that holds the object, and the names of the components that lead to it. Two objects overlap only
    /// through a pointer, or if the origin of one is a prefix of that of the other.
    pub origin: Option<(SymbolId, Vec<String>)>,
}

impl Traits {
    /// The declared variable that the object is, or is a part of.
    pub fn symbol(&self) -> Option<SymbolId> {
        self.origin.as_ref().map(|(symbol, _)| *symbol)
    }

    /// Whether one object is the other, or is a component of it.
    pub fn shares_origin(&self, other: &Traits) -> bool {
        let (Some((root, path)), Some((other_root, other_path))) = (&self.origin, &other.origin) else { return false };
        root == other_root && path.iter().zip(other_path).all(|(a, b)| a == b)
    }

    /// Turns the traits of an object into those of one of its components.
    pub fn descend(&mut self, name: &str, component: &Component) {
        self.is_in_pointer |= self.is_pointer;
        self.is_pointer = component.kind == ComponentKind::Pointer;
        self.is_target |= self.is_pointer || self.is_in_pointer;
        self.is_polymorphic = component.is_polymorphic;
        if let Some((_, path)) = self.origin.as_mut().filter(|_| component.kind != ComponentKind::Parent) {
            path.push(name.to_owned());
        }
    }
}

impl Sema<'_> {
    pub fn declared_traits(&self, id: SymbolId) -> Traits {
        let symbol = &self.names[id];
        let is_pointer =
            symbol.is(Attribute::Pointer) || symbol.is(Attribute::Pointee) || symbol.is(Attribute::Equivalence);
        // A dummy with the target attribute may be changed through its actual argument's other names.
        let is_open_dummy = symbol.is(Attribute::Target)
            && symbol.is(Attribute::Dummy)
            && symbol.dimensions.is_none_or(is_assumed_shape);
        // An array that is equivalenced to one member of a common block may extend over the other members.
        let members = symbol.common.and_then(|(block, _)| self.names[symbol.scope].commons.get(block));
        let is_overlaid = members.into_iter().flatten().any(|&member| self.names[member].is(Attribute::Equivalence));
        Traits {
            is_pointer: is_pointer || is_open_dummy,
            is_in_pointer: false,
            is_target: is_pointer || is_overlaid || symbol.is(Attribute::Target),
            is_polymorphic: self.is_polymorphic(id),
            origin: Some((id, Vec::new())),
        }
    }

    /// The traits of a host variable. An associate name has those of its selector.
    pub fn root_traits(&mut self, id: SymbolId) -> Traits {
        let own = self.declared_traits(id);
        let SymbolKind::Associate(selector) = self.names[id].kind else { return own };
        let selected = match self.selector(id, selector).map(|info| info.traits) {
            Ok(Some(selected)) => selected,
            Ok(None) => return own,
            Err(_) => return Traits { is_pointer: true, is_target: true, ..own },
        };
        let is_polymorphic = if self.names[id].ty.is_some() { own.is_polymorphic } else { selected.is_polymorphic };
        // The name may stand for any part of its selector, as a pointer to it could.
        Traits { is_polymorphic, is_pointer: selected.is_target, ..selected }
    }

    /// Whether a symbol is an allocatable array, or an associate name for one or for a section of one.
    pub fn is_allocatable_array(&mut self, id: SymbolId) -> bool {
        let symbol = &self.names[id];
        let SymbolKind::Associate(selector) = symbol.kind else {
            return symbol.is(Attribute::Allocatable) && symbol.dimensions.is_some();
        };
        // Under `select type`, the descriptor has the size of the declared type.
        if symbol.ty.is_some() || !self.variable_type(id).is_ok_and(|ty| ty.rank() > 0) {
            return false;
        }

        let array = selector.without_subscripts();
        let Some(name) = array.as_name() else {
            return self.selector(id, array).is_ok_and(|info| info.storage == ComponentKind::Allocatable);
        };
        let outer = self.names[self.names[id].scope].parent.expect("a construct lies in a scope");
        self.names.variable(outer, name, array.at).is_ok_and(|selected| self.is_allocatable_array(selected))
    }

    /// Whether a symbol is declared as `character(:)`, or as `character*(:)`, whose colon is not an expression.
    pub fn has_deferred_length(&mut self, id: SymbolId) -> bool {
        let symbol = &self.names[id];
        let Some(spec) = symbol.ty.filter(|spec| spec.base == BaseType::Character && symbol.is_deferred()) else {
            return false;
        };
        let has_star = symbol.length.is_some() || spec.star.is_some();
        let has_colon = spec.parameters.iter().any(|given| matches!(given.value, Subscript::Range(..)));
        (has_colon || has_star) && self.element_type(id).is_err()
    }

    pub fn is_polymorphic(&self, symbol: SymbolId) -> bool {
        self.names[symbol].ty.is_some_and(|ty| matches!(ty.base, BaseType::Class(_)))
    }

    /// Whether an array's last extent may say nothing about its size. Old code declares `a(1)` or `a(n, 1)` for a dummy
    /// of any size, and for the array that ends blank common.
    pub fn has_placeholder_extent(&self, id: SymbolId) -> bool {
        let symbol = &self.names[id];
        let is = |bound: &ast::Expr, text: &str| matches!(&bound.kind, ast::ExprKind::Integer(it, _) if it == text);
        let ends_in_one = match symbol.dimensions.and_then(<[_]>::last).map(declared_bounds) {
            Some((lower, Some(upper))) => {
                is(upper, "1") && lower.is_none_or(|it| is(it, "1"))
                    || is(upper, "0") && lower.is_some_and(|it| is(it, "0"))
            }
            _ => false,
        };
        let ends_blank_common = self.names[symbol.scope].commons.get("").is_some_and(|all| all.last() == Some(&id));
        ends_in_one && (symbol.is(Attribute::Dummy) || ends_blank_common)
    }

    /// Whether `-fno-automatic` saves a local. The standard forbids `save` in a pure procedure.
    pub fn is_saved_by_flag(&self, id: SymbolId) -> bool {
        let (symbol, scope) = (&self.names[id], &self.names[self.names[id].scope]);
        let is_automatic = |prefix: &Attribute| matches!(prefix, Attribute::Recursive | Attribute::Pure);
        scope.parsed.header.legacy.saves_locals
            && scope.unit.is_some_and(|unit| !unit.prefixes.iter().any(is_automatic))
            && scope.result != Some(id)
            && symbol.is_data()
            && !symbol.is(Attribute::Dummy)
            && !symbol.is(Attribute::Automatic)
            && !symbol.is_deferred()
            && !self.names.is_saved(id)
    }

    pub fn is_elemental(&self, procedure: &Procedure) -> bool {
        procedure.scope.is_some_and(|scope| self.has_prefix(scope, Attribute::Elemental))
    }

    pub fn is_pure(&self, scope: ScopeId) -> bool {
        self.has_prefix(scope, Attribute::Pure)
            || self.has_prefix(scope, Attribute::Elemental) && !self.has_prefix(scope, Attribute::Impure)
    }

    /// Whether the host compiler refuses OpenMP's `atomic` in a scope, as gfortran does in a pure procedure.
    pub fn refuses_openmp_atomic(&self, scope: ScopeId) -> bool {
        self.unit.descriptors == DescriptorLayout::Gfortran && self.is_pure(self.names.unit_of(scope))
    }

    pub fn has_prefix(&self, scope: ScopeId, prefix: Attribute) -> bool {
        self.names[scope].signature.is_some_and(|unit| unit.prefixes.contains(&prefix))
    }
}
