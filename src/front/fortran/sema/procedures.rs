//! Procedures and their interfaces: what a name refers to, and how each dummy argument is passed.

use super::intrinsics::is_host_only;
use crate::front::fortran::sema::prelude::*;

#[derive(Clone)]
pub struct Procedure {
    /// The name in its own definition.
    pub name: String,
    /// The scope of its definition, or else of its interface.
    pub scope: Option<ScopeId>,
    /// For a function with neither, the symbol that gives its type.
    pub typed_by: Option<SymbolId>,
    /// The name that the caller knows it by, and the scope that declares that name.
    pub known_as: (String, Option<ScopeId>),
    /// The procedure pointer or dummy that it is called through. The other fields then describe only an interface.
    pub through: Option<SymbolId>,
}

/// How an argument is passed in the IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Value,
    Reference,
    /// A pointer, null if it is absent: to an optional or pointer scalar, or to the first of a sequence of elements.
    Address,
    View,
    /// A `character(*)` scalar. The procedure is inlined, and the actual argument takes the place of the dummy.
    Text,
    /// A dummy procedure, which is substituted in the same way.
    Procedure,
}

#[derive(Clone)]
pub struct Dummy {
    /// Absent where there is no interface, and the dummy is made to fit the actual argument.
    pub symbol: Option<SymbolId>,
    pub name: String,
    /// The type of the IR parameter.
    pub ty: Type,
    pub element: Type,
    pub rank: usize,
    pub passing: Passing,
    pub is_optional: bool,
    /// An optional allocatable or pointer may be present and have no storage, so a second parameter says whether it is
    /// present.
    pub has_presence_flag: bool,
    /// The caller sees what the procedure assigns to it.
    pub is_written: bool,
    pub is_read: bool,
    /// A further parameter holds the tag of its dynamic type.
    pub is_polymorphic: bool,
    /// It is an array dummy of an external procedure. Old code passes workspace of any numeric type to those.
    pub accepts_any_numeric: bool,
}

impl<'a> Sema<'a> {
    /// The procedure that a name stands for, given the symbol that declares it, if any does.
    pub fn procedure(&mut self, name: &str, symbol: Option<SymbolId>, is_function: bool) -> Fallible<Procedure> {
        if let Some(passed) = symbol.and_then(|id| self.procedure_arguments.get(&id)) {
            return Ok(passed.clone());
        }
        let declared = symbol.map(|id| self.names[id].clone());
        let has = |attribute| declared.as_ref().is_some_and(|symbol| symbol.is(attribute));
        if let Some(id) = symbol.filter(|_| has(Attribute::Dummy) || has(Attribute::Pointer)) {
            let Symbol { ty, scope: home, .. } = self.names[id];
            let named = ty.and_then(|ty| self.named_interface(ty, home));
            let scope = self.names.procedure_scope(id).or(named);
            let (typed_by, known_as) = (is_function.then_some(id), (name.to_owned(), Some(home)));
            return Ok(Procedure { name: name.to_owned(), scope, typed_by, known_as, through: Some(id) });
        }
        if has(Attribute::Intrinsic) {
            let what = format!("the intrinsic `{name}`");
            return Err(self.unsupported(what, "call it on the host, before or after the region"));
        }

        // A definition in this file is preferred to an interface.
        let own_name = declared.as_ref().map_or(name, |symbol| &symbol.name).to_owned();
        let mut scope = symbol.and_then(|id| self.names.procedure_scope(id));
        if let Some(Symbol { ty: Some(TypeSpec { base: BaseType::Procedure(Some(name)), .. }), scope: home, .. }) =
            declared
        {
            let interface =
                self.names.lookup(home, name, self.at)?.into_iter().find_map(|id| self.names.procedure_scope(id));
            scope = interface.filter(|&scope| self.names[scope].is_interface_body);
        }
        let is_separate = scope.is_some_and(|scope| self.separate_module(scope).is_some());
        if scope.is_none_or(|scope| self.names[scope].is_interface_body) && !is_separate {
            scope = self.names.external(&own_name).or(scope);
        }

        let mut typed_by = symbol.filter(|_| is_function);
        if is_function && symbol.is_none() && scope.is_none() {
            typed_by = Some(self.resolve(name).map_err(|_| self.no_device_version(name))?);
        }
        let known_as = (name.to_owned(), declared.map(|symbol| symbol.scope));
        Ok(Procedure { name: own_name, scope, typed_by, known_as, through: None })
    }

    /// The scope of the interface in `procedure(name)`, which stands in the scope `home`.
    pub fn named_interface(&mut self, ty: &TypeSpec, home: ScopeId) -> Option<ScopeId> {
        let BaseType::Procedure(Some(name)) = &ty.base else { return None };
        self.names.lookup(home, name, self.at).ok()?.into_iter().find_map(|id| self.names.procedure_scope(id))
    }

    /// The procedure that an actual argument names, if it names one.
    pub fn passed_procedure(&mut self, actual: &ast::Expr) -> Fallible<Option<Procedure>> {
        let ast::ExprKind::Name(name) = &actual.kind else { return Ok(None) };
        let found = self.names.lookup_without_compiler(self.scope, name);
        let Some(id) = found.into_iter().find(|&id| self.names[id].is_procedure()) else { return Ok(None) };
        self.procedure(name, Some(id), self.names[id].ty.is_some()).map(Some)
    }

    pub fn defined_procedure(&self, scope: ScopeId) -> Procedure {
        let name = self.names.unit_name(scope).to_owned();
        let known_as = (name.clone(), self.names[scope].parent);
        Procedure { known_as, name, scope: Some(scope), typed_by: None, through: None }
    }

    pub fn no_device_version(&self, name: &str) -> Diagnostic {
        let problem =
            codes::NO_DEVICE_ROUTINE.at(self.here(), format!("`{name}` has no version that device code can call"));
        if is_host_only(name) { problem.help("call it on the host, before or after the region") } else { problem }
    }

    /// The module of a separate module procedure.
    fn separate_module(&self, scope: ScopeId) -> Option<&'a str> {
        let module =
            self.names[self.names.module_of(scope)?].unit.filter(|_| self.has_prefix(scope, Attribute::Module))?;
        Some(if let UnitKind::Submodule { ancestor, .. } = &module.kind { ancestor } else { &module.name })
    }

    /// The name that the linker knows a procedure by, if other files can call it without its body.
    pub fn link_name(&mut self, procedure: &Procedure) -> Option<String> {
        let Some(scope) = procedure.scope else { return Some(format!("{}_", procedure.name)) };
        if let Some(binding) = self.names[scope].signature.and_then(|unit| unit.binding.as_ref()) {
            let given = binding.name.as_ref().and_then(|name| self.within(scope, name.at, |it| it.analyse(name)).ok());
            let given = given.and_then(|name| self.constant_text(name.as_scalar()?));
            return Some(
                given.map_or(procedure.name.clone(), |name| String::from_utf8_lossy(name.trim_ascii()).into()),
            );
        }
        if let Some(module) = self.separate_module(scope) {
            return Some(format!("{module}_MOD_{}", procedure.name));
        }
        (self.names[scope].is_interface_body || self.names[scope].parent.is_none())
            .then(|| format!("{}_", procedure.name))
    }

    /// The procedure with an explicit interface that a scope knows by a name.
    pub fn specific(&mut self, scope: ScopeId, name: &str) -> Option<Procedure> {
        let found = self.names.lookup(scope, name, Default::default()).ok()?;
        let symbol = found.into_iter().find(|&id| self.names[id].has_interface())?;
        self.procedure(name, Some(symbol), false).ok()
    }

    /// The dummies of a procedure. `has_fixed_convention` says that other files call it too, perhaps without an
    /// interface, so `intent(in)` scalars cannot be passed by value.
    pub fn dummies(&mut self, scope: ScopeId, has_fixed_convention: bool) -> Fallible<Vec<Dummy>> {
        let Some(unit) = self.names[scope].signature else { return Ok(Vec::new()) };
        let dummy = |name: &String| {
            let id = self.names.entity(scope, name, unit.header);
            self.within(scope, self.names[id].at, |this| this.dummy(id, has_fixed_convention))
        };
        unit.dummies.iter().map(dummy).collect()
    }

    fn dummy(&mut self, id: SymbolId, has_fixed_convention: bool) -> Fallible<Dummy> {
        let symbol = self.names[id].clone();
        if symbol.name == "*" {
            return Err(self.alternate_return());
        }
        let is_repointable = symbol.is(Attribute::Pointer) && !symbol.is(Attribute::In);
        if symbol.is_procedure() && (symbol.is(Attribute::Optional) || is_repointable) {
            let what = format!("the optional or pointer procedure `{}`", symbol.name);
            return Err(self.unsupported(what, "pass an integer, and choose with `select case`"));
        }
        if symbol.is(Attribute::Allocatable) && symbol.is(Attribute::Out) {
            let what = format!("`{}`, which is deallocated on entry as it is `intent(out)`,", symbol.name);
            return Err(self.unsupported(what, "allocate it in the caller, and remove `allocatable` from the dummy"));
        }

        let is_text = symbol.dimensions.is_none() && symbol.ty.is_some_and(|ty| ty.base == BaseType::Character);
        let ty = if symbol.is_procedure() { Ok(Type::Opaque) } else { self.variable_type(id) };
        let ty = ty.or_else(|problem| is_text.then_some(Type::Opaque).ok_or(problem))?;
        let (element, rank) = (element_of(&ty).clone(), ty.rank());
        let needs_address = has_fixed_convention || symbol.is(Attribute::Target) || symbol.is(Attribute::Volatile);
        let is_copy = symbol.is(Attribute::In) && element.is_scalar() && !needs_address;
        let (passing, ty) = match (&ty, symbol.dimensions) {
            _ if symbol.is_procedure() => (Passing::Procedure, ty),
            (Type::Opaque, _) => (Passing::Text, ty),
            (Type::View(_), _) if symbol.is_deferred() => (Passing::View, ty),
            (Type::View(view), Some(dimensions)) if is_assumed_shape(dimensions) => {
                // A lower bound that is not constant is given by the procedure itself.
                let lower = if view.lower.contains(&None) { vec![Some(1); rank] } else { view.lower.clone() };
                (Passing::View, Type::view(element.clone(), lower, view.unit_stride))
            }
            _ if rank > 0 || symbol.is(Attribute::Optional) || symbol.is_deferred() => {
                (Passing::Address, element.clone().pointer())
            }
            _ if symbol.is(Attribute::Value) || is_copy => (Passing::Value, ty),
            _ => (Passing::Reference, ty),
        };

        let is_external = self.names[symbol.scope].parent.is_none();
        Ok(Dummy {
            accepts_any_numeric: is_external && passing == Passing::Address && rank > 0 && is_numeric(&element),
            symbol: Some(id),
            ty,
            element,
            rank,
            passing,
            is_optional: symbol.is(Attribute::Optional),
            has_presence_flag: symbol.is(Attribute::Optional) && symbol.is_deferred(),
            is_written: !symbol.is(Attribute::Value) && (!symbol.is(Attribute::In) || symbol.is(Attribute::Pointer)),
            is_read: !symbol.is(Attribute::Out),
            is_polymorphic: self.is_polymorphic(id),
            name: symbol.name,
        })
    }

    /// Dummies for a procedure with no interface, to which everything is passed by its address.
    pub fn implied_dummies<V: Typed>(&self, actuals: &[Actual<V>]) -> Vec<Dummy> {
        let dummy = |(position, actual): (usize, &Actual<V>)| {
            let element = self.argument_type(&actual.value);
            Dummy {
                symbol: None,
                name: format!("argument_{}", position + 1),
                ty: element.clone().pointer(),
                element,
                rank: actual.value.rank().min(1),
                passing: Passing::Address,
                is_optional: false,
                has_presence_flag: false,
                is_written: true,
                is_read: true,
                is_polymorphic: false,
                accepts_any_numeric: false,
            }
        };
        actuals.iter().enumerate().map(dummy).collect()
    }

    pub fn alternate_return(&self) -> Diagnostic {
        self.unsupported("an alternate return", "set a status argument, and test it in the caller")
    }

    pub fn procedure_pointer(&self) -> Diagnostic {
        self.unsupported("this use of a procedure pointer", "call the procedure by its name")
    }
}
