//! Resolves a call: by name, through a generic interface, as a defined operator, or as a type-bound procedure.

use super::intrinsics::{is_intrinsic, standard};
use super::types::is_assumed_rank;
use crate::front::fortran::ast::TypeBinding;
use crate::front::fortran::sema::prelude::*;

/// An actual argument. `V` is an [`ExprInfo`] or a lowered value.
#[derive(Clone)]
pub struct Actual<V> {
    pub keyword: Option<String>,
    pub value: V,
    /// It was written as a designator, so the procedure may assign to it.
    pub is_variable: bool,
    /// It is a binary, octal or hexadecimal literal.
    pub is_boz: bool,
    /// Whether it is a whole allocatable, a whole pointer, or neither.
    pub storage: ComponentKind,
    /// In an elemental call, the array that it is an element of.
    pub part_of: Option<V>,
    /// The procedure, if the argument is one; `value` then means nothing.
    pub procedure: Option<Procedure>,
    /// The characters, if it is a character value whose length is not constant; `value` then has length 0.
    pub characters: Option<V>,
    /// Whether it is present, if it is an optional `character(*)` dummy.
    pub presence: Option<Expr>,
}

impl<V: Typed> Actual<V> {
    pub fn positional(value: V) -> Actual<V> {
        let (storage, is_variable, is_boz, part_of, procedure, characters, presence) = Default::default();
        Actual { keyword: None, value, is_variable, is_boz, storage, part_of, procedure, characters, presence }
    }

    /// Whether it is `null()`.
    pub fn is_null(&self) -> bool {
        matches!(self.value.ty(), Type::Pointer(_))
    }
}

impl ExprInfo {
    pub(super) fn into_actual(self) -> Actual<ExprInfo> {
        Actual { storage: self.storage, ..Actual::positional(self) }
    }
}

/// What `name(...)` turns out to be, with its arguments.
pub enum Callee<V> {
    Procedure(Procedure, Actuals<V>),
    Intrinsic(Arguments<V>),
    Constructor(RecordId, Actuals<V>),
    StatementFunction(SymbolId, Actuals<V>),
}

pub type Actuals<V> = Vec<Actual<V>>;

/// A specific procedure with its arguments.
pub type Resolved<V> = (Procedure, Actuals<V>);

/// The actual argument, if any, for each dummy.
pub type Matched<V> = Vec<Option<Actual<V>>>;

/// The procedure behind a defined operator or a defined assignment.
pub struct Overload {
    pub procedure: Procedure,
    /// If it is type-bound, the position of the operand that it is bound to.
    pub bound_to: Option<usize>,
}

impl<'a> Sema<'a> {
    /// The symbols that the name in a call may refer to. An error here comes before any in the arguments.
    pub fn lookup_callee(&mut self, name: &str) -> Fallible<Vec<SymbolId>> {
        let found = self.lookup(name)?;
        if found.is_empty() && !is_intrinsic(name) {
            self.names.explain_missing(self.scope, name, self.at)?;
        }
        // These come from an include file or are declared external as often as they come from a module.
        Ok(if name == "acc_on_device" || name.starts_with("omp_") && is_intrinsic(name) { Vec::new() } else { found })
    }

    /// Chooses among what [`Sema::lookup_callee`] found.
    pub fn resolve_call<V: Typed>(
        &mut self,
        name: &str,
        mut found: Vec<SymbolId>,
        actuals: Actuals<V>,
        is_function: bool,
    ) -> Fallible<Callee<V>> {
        // A generic may share its name with a type or an intrinsic, which takes the calls that no specific does.
        let record = found.iter().find_map(|&id| self.record_of(id));
        if found.iter().any(|&id| matches!(self.names[id].kind, SymbolKind::Generic(_))) {
            if let Some(procedure) = self.choose_specific(&found, &actuals) {
                return Ok(Callee::Procedure(procedure, actuals));
            }
            if record.is_none() && !is_intrinsic(name) {
                return Err(self.no_specific(name, &actuals));
            }
            found.clear();
        }
        if let Some(record) = record {
            return Ok(Callee::Constructor(record, actuals));
        }

        let id = found.first().copied();
        if let Some(id) = id.filter(|&id| matches!(self.names[id].kind, SymbolKind::StatementFunction(..))) {
            return Ok(Callee::StatementFunction(id, actuals));
        }
        let declared = id.map(|id| &self.names[id]);
        let own_name = declared.map_or(name, |symbol| &symbol.name);
        let may_be_intrinsic =
            declared.is_none_or(|symbol| symbol.is_data() && !symbol.is_procedure() && !symbol.is(Attribute::Dummy));
        let is_left_out = self.legacy().standard.is_some_and(|year| standard::lacks(year, own_name));
        if may_be_intrinsic && !is_left_out && is_intrinsic(own_name) {
            return self.intrinsic_arguments(own_name, actuals).map(Callee::Intrinsic);
        }
        Ok(Callee::Procedure(self.procedure(name, id, is_function)?, actuals))
    }

    /// Whether an expression is written as a variable. `dble(x)` is not one, though its value may be a load of `x`.
    pub fn is_designator(&mut self, expr: &ast::Expr) -> bool {
        if let ast::ExprKind::Apply(callee, arguments) = &expr.kind
            && let Some(name) = callee.as_name().filter(|name| is_intrinsic(name))
        {
            return self.is_subscripted(name, arguments).unwrap_or(true);
        }
        expr.root().is_some()
    }

    pub fn not_a_function(&self, name: &str) -> Diagnostic {
        self.invalid(format!("`{name}` is not a function"))
    }

    /// The position of the first candidate that takes its arguments. Elemental matches are tried last (F2018 15.5.5.2).
    fn best_match<V: Typed>(&mut self, candidates: &[(&Procedure, &[Actual<V>])]) -> Option<usize> {
        [false, true].into_iter().find_map(|elementally| {
            candidates.iter().position(|(procedure, actuals)| self.accepts(procedure, actuals, elementally))
        })
    }

    fn choose_among<V: Typed>(&mut self, mut procedures: Vec<Procedure>, actuals: &[Actual<V>]) -> Option<Procedure> {
        let best = self.best_match(&Vec::from_iter(procedures.iter().map(|procedure| (procedure, actuals))))?;
        Some(procedures.swap_remove(best))
    }

    fn choose_specific<V: Typed>(&mut self, generics: &[SymbolId], actuals: &[Actual<V>]) -> Option<Procedure> {
        let mut candidates = Vec::new();
        for &generic in generics {
            let SymbolKind::Generic(specifics) = self.names[generic].kind.clone() else { continue };
            candidates.extend(specifics.iter().filter_map(|name| self.specific(self.names[generic].scope, name)));
        }
        self.choose_among(candidates, actuals)
    }

    /// Finds the procedure for `operator(...)` or `assignment(=)`, in an interface or among an operand's bindings.
    pub fn resolve_operator(&mut self, name: &str, actuals: &[Actual<impl Typed>]) -> Fallible<Option<Overload>> {
        let generics = self.lookup(name)?;
        if let Some(procedure) = self.choose_specific(&generics, actuals) {
            return Ok(Some(Overload { procedure, bound_to: None }));
        }
        Ok(actuals.iter().enumerate().find_map(|(position, operand)| {
            let bound = self.bindings(operand.value.ty(), name).into_iter().map(|(_, procedure)| procedure).collect();
            Some(Overload { procedure: self.choose_among(bound, actuals)?, bound_to: Some(position) })
        }))
    }

    /// Whether `object%name` can only be a type-bound procedure, for an object of type `ty`.
    pub fn is_binding(&self, ty: &Type, name: &str) -> bool {
        self.component_path(ty, name).is_none() && self.derived(ty).is_some()
    }

    /// The specific bindings that a name stands for in a type, each with its procedure.
    pub fn bindings(&mut self, ty: &Type, name: &str) -> Vec<(&'a TypeBinding, Procedure)> {
        let types = self.lineage(ty).map(|(_, derived)| (derived.definition, derived.scope));
        let all = Vec::from_iter(types.flat_map(|(ty, scope)| ty.bindings.iter().map(move |binding| (binding, scope))));
        let generics = all.iter().filter(|(binding, _)| binding.is_generic && binding.name == name);
        let specifics = generics.flat_map(|(binding, _)| &binding.targets).map(String::as_str).chain([name]);
        let resolve = |specific: &str| {
            let &(binding, scope) = all.iter().find(|(binding, _)| !binding.is_generic && binding.name == specific)?;
            Some((binding, self.specific(scope, binding.targets.first().or(binding.interface.as_ref())?)?))
        };
        specifics.filter_map(resolve).collect()
    }

    /// Resolves `object%name(actuals)` by the object's declared type. The result has the object among the arguments.
    pub fn resolve_binding<V: Typed>(
        &mut self,
        object: Actual<V>,
        name: &str,
        actuals: Actuals<V>,
    ) -> Fallible<Resolved<V>> {
        let ty = object.value.ty();
        let mut candidates = Vec::new();
        for (binding, procedure) in self.bindings(ty, name) {
            let mut all = actuals.clone();
            if !binding.no_pass {
                self.pass_object(&procedure, binding.pass.as_ref(), object.clone(), &mut all);
            }
            candidates.push((procedure, all));
        }

        let best = match candidates.len() {
            0 if self.component_path(ty, name).is_some() => return Err(self.procedure_pointer()),
            0 => return Err(self.unresolved(format!("{} has no component or procedure `{name}`", self.spelled(ty)))),
            1 => Some(0),
            _ => self.best_match(&Vec::from_iter(candidates.iter().map(|(procedure, all)| (procedure, &all[..])))),
        };
        Ok(candidates.swap_remove(best.ok_or_else(|| self.no_specific(name, &actuals))?))
    }

    /// The dummies that an argument of `callee(...)` may be given to. There are several if `callee` is generic.
    pub fn dummies_for(&mut self, callee: &ast::Expr, position: usize, argument: &ast::Argument) -> Vec<SymbolId> {
        let mut candidates = Vec::new();
        match &callee.kind {
            ast::ExprKind::Name(name) => {
                let home = self.scope;
                for id in self.names.lookup_without_compiler(home, name) {
                    let (home, names) = match &self.names[id].kind {
                        SymbolKind::Generic(specifics) => (self.names[id].scope, specifics.clone()),
                        _ => (home, vec![&name[..]]),
                    };
                    candidates.extend(names.into_iter().filter_map(|name| Some((self.specific(home, name)?, None))));
                }
            }
            ast::ExprKind::Component(object, name) => {
                let bindings = self.analyse(object).map(|object| self.bindings(&object.ty, name)).unwrap_or_default();
                candidates.extend(bindings.into_iter().map(|(it, procedure)| (procedure, (!it.no_pass).then_some(it))));
            }
            _ => {}
        }

        let dummy = |(procedure, binding): (Procedure, Option<&TypeBinding>)| {
            let names = self.dummy_names(&procedure);
            let object = binding.and_then(|binding| binding.pass.as_ref().or(names.first()));
            let mut others = names.iter().filter(|&name| Some(name) != object);
            let name = match &argument.keyword {
                Some(keyword) => others.find(|&name| name == keyword),
                None => others.nth(position),
            };
            Some(self.names.entity(procedure.scope?, name?, self.at))
        };
        candidates.into_iter().filter_map(dummy).collect()
    }

    /// Adds the object of a call to its arguments, for the dummy called `pass` or else for the first.
    pub fn pass_object<V>(
        &self,
        procedure: &Procedure,
        pass: Option<&String>,
        object: Actual<V>,
        actuals: &mut Actuals<V>,
    ) {
        let dummies = self.dummy_names(procedure);
        let position = dummies.iter().position(|dummy| pass == Some(dummy)).unwrap_or(0);
        let positional = actuals.iter().take_while(|actual| actual.keyword.is_none()).count();
        let keyword = dummies.get(position).filter(|_| position > positional).cloned();
        actuals.insert(position.min(positional), Actual { keyword, is_variable: true, ..object });
    }

    pub fn dummy_names(&self, procedure: &Procedure) -> &'a [String] {
        procedure.scope.and_then(|scope| self.names[scope].signature).map_or(&[], |unit| &unit.dummies)
    }

    /// The type that a value is passed as. A computed truth value is one byte in the IR, but a default logical here.
    pub fn argument_type(&self, value: &impl Typed) -> Type {
        let is_computed_truth = *value.ty() == Type::BOOL && !value.is_stored();
        if is_computed_truth { Type::Bool(self.kinds().integer) } else { value.ty().clone() }
    }

    /// Matches actual arguments to dummies, and checks that only optional ones are left out.
    pub fn match_dummies<V: Typed>(&self, name: &str, dummies: &[Dummy], actuals: Actuals<V>) -> Fallible<Matched<V>> {
        let names: Vec<&str> = dummies.iter().map(|dummy| &dummy.name[..]).collect();
        let given = self.by_keyword(name, &names, actuals)?;
        match dummies.iter().zip(&given).find(|(dummy, actual)| actual.is_none() && !dummy.is_optional) {
            Some((dummy, _)) => Err(self.invalid(format!("the call of `{name}` lacks the argument `{}`", dummy.name))),
            None => Ok(given),
        }
    }

    /// Puts each actual argument in the position of its keyword.
    pub fn by_keyword<V: Typed>(&self, name: &str, keywords: &[&str], actuals: Actuals<V>) -> Fallible<Matched<V>> {
        let mut given = vec![None; keywords.len()];
        for (position, actual) in actuals.into_iter().enumerate() {
            let named = actual.keyword.as_ref().map(|keyword| keywords.iter().position(|known| known == keyword));
            let Some(slot @ None) = named.unwrap_or(Some(position)).and_then(|position| given.get_mut(position)) else {
                return Err(self.invalid(format!("these arguments do not match `{name}({})`", keywords.join(", "))));
            };
            *slot = Some(actual);
        }
        Ok(given)
    }

    /// Whether a specific procedure of a generic takes these arguments. That must not depend on whether device code can
    /// call it, or the call would go to another procedure.
    pub fn accepts<V: Typed>(&mut self, procedure: &Procedure, actuals: &[Actual<V>], elementally: bool) -> bool {
        let Some(scope) = procedure.scope else { return false };
        let names = Vec::from_iter(self.dummy_names(procedure).iter().map(String::as_str));
        let Ok(given) = self.by_keyword(&procedure.name, &names, actuals.to_vec()) else { return false };
        if elementally && !self.is_elemental(procedure) {
            return false;
        }

        names.into_iter().zip(given).all(|(name, actual)| {
            let dummy = self.names.entity(scope, name, self.at);
            match actual {
                None => self.names[dummy].is(Attribute::Optional),
                Some(actual) => actual.is_null() || self.is_compatible(dummy, &actual, elementally),
            }
        })
    }

    /// Whether an actual argument has the type, kind, rank and attributes that a dummy needs.
    fn is_compatible<V: Typed>(&mut self, dummy: SymbolId, actual: &Actual<V>, elementally: bool) -> bool {
        let (symbol, Actual { value, storage, .. }) = (self.names[dummy].clone(), actual);
        if symbol.is_procedure() || actual.procedure.is_some() {
            return symbol.is_procedure() && actual.procedure.is_some();
        }

        let has_type = match self.names.type_spec(dummy).map(|(spec, _)| &spec.base) {
            Some(BaseType::Character) => self.text_length(value.ty()).is_some(),
            Some(BaseType::Derived(name) | BaseType::Class(name)) if name == "*" => true,
            _ => self.element_type(dummy).is_ok_and(|wanted| {
                let is_extension = self.is_polymorphic(dummy)
                    && self.lineage(value.ty()).any(|(record, _)| Type::Record(record) == wanted);
                is_extension || self.argument_type(value) == wanted
            }),
        };
        let dimensions = symbol.dimensions.unwrap_or_default();
        let has_rank = elementally || is_assumed_rank(dimensions) || value.rank() == dimensions.len();
        let has_storage = !symbol.is_deferred()
            || match storage {
                ComponentKind::Allocatable => symbol.is(Attribute::Allocatable) || symbol.is(Attribute::In),
                _ => symbol.is(Attribute::Pointer),
            };
        has_type && has_rank && has_storage
    }

    pub fn no_specific<V: Typed>(&self, name: &str, actuals: &[Actual<V>]) -> Diagnostic {
        let describe = |actual: &Actual<V>| match actual.value.rank() {
            0 => self.spelled(actual.value.ty()),
            rank => format!("{} of rank {rank}", self.spelled(actual.value.ty())),
        };
        let types: Vec<String> = actuals.iter().map(describe).collect();
        let message = format!("no procedure for `{name}` that device code can call takes ({})", types.join(", "));
        codes::UNSUPPORTED
            .at(self.here(), message)
            .help("call the specific procedure by its name, to see what stops it")
    }
}
