//! The table of host variables. Each has one IR variable, and the text by which host code passes it.

use crate::front::fortran::lower::prelude::*;
use crate::front::fortran::print::list;
use crate::front::fortran::sema::types::{FieldStep, is_assumed_rank};

#[derive(Default)]
pub struct HostVariables {
    roots: HashMap<(Identity, String, Type), VarId>,
    components: HashMap<(VarId, String), VarId>,
    /// The names by which host code has passed each symbol.
    pub spellings: HashMap<SymbolId, Vec<String>>,
    pub entries: HashMap<VarId, HostEntry>,
    inputs: HashMap<HostInput, HostId>,
    pub areas: super::overlays::Areas,
    pub inquiries: HashMap<super::inquiries::Subject, VarId>,
    /// For a character variable whose length is not constant, the variable that stands for its storage.
    texts: HashMap<VarId, VarId>,
}

/// What makes two symbols the same variable.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Identity {
    Symbol(SymbolId),
    /// A common block and a position in it.
    Common(String, usize),
}

/// What is recorded for one host variable.
#[derive(Clone)]
pub struct HostEntry {
    pub object: Object,
    /// The variable that it is, or is a component of.
    pub root: VarId,
    pub symbol: SymbolId,
    /// It is a component with the `private` attribute, or a part of one.
    pub is_private: bool,
    /// The error that made its type `Opaque`.
    problem: Option<Diagnostic>,
}

impl UnitBuilder<'_> {
    /// The number under which host code passes an input. Equal inputs share one.
    pub fn input(&mut self, input: HostInput) -> HostId {
        *self.host_variables.inputs.entry(input).or_insert_with_key(|input| {
            self.host.inputs.push(input.clone());
            HostId(self.host.inputs.len() as u32 - 1)
        })
    }

    /// How host code passes a variable. It is empty for one that is not a declared host variable.
    pub fn object(&self, variable: VarId) -> Object {
        self.host_variables.entries.get(&variable).map(|entry| entry.object.clone()).unwrap_or_default()
    }

    /// How many conditions must hold for a host variable to have storage.
    pub fn guard_count(&self, variable: VarId) -> usize {
        self.host_variables.entries.get(&variable).map_or(0, |entry| entry.object.guards.len())
    }

    /// Refuses a variable whose type has no device form. Only data clauses may name such a variable.
    pub fn require_device_form(&self, variable: VarId) -> Fallible<()> {
        let Some(problem) = self.host_variables.entries[&variable].problem.clone() else { return Ok(()) };
        if problem.span == self.here() {
            return Err(problem);
        }
        let (declared, note) = (problem.span, format!("needed for `{}`", self.unit[variable].name));
        Err(Diagnostic { span: self.here(), ..problem }.label(declared, note))
    }

    /// The variable for a whole symbol, which host code passes under `name`.
    pub fn root_variable(&mut self, id: SymbolId, name: &str) -> Fallible<VarId> {
        let is_variable = matches!(self.names[id].kind, SymbolKind::Variable);
        let (ty, problem) = match self.variable_type(id) {
            Ok(ty) => (ty, None),
            Err(problem) if is_variable && self.names.type_spec(id).is_none() => return Err(problem),
            Err(problem) => (Type::Opaque, Some(problem)),
        };
        let common = self.names[id].common;
        let identity = common.map_or(Identity::Symbol(id), |(block, at)| Identity::Common(block.into(), at));
        let key = (identity, name.to_owned(), ty.clone());
        if let Some(&variable) = self.host_variables.roots.get(&key) {
            return Ok(variable);
        }

        let (object, traits) = (self.root_object(id, name, &ty), self.root_traits(id));
        let root = VarId(self.unit.variables.len() as u32);
        self.add_host_variable(HostEntry { object, root, symbol: id, is_private: false, problem }, ty, traits, None);
        self.host_mut(root).declared = self.declared_action(id).is_some() && self.names.is_global(id);
        if let (Type::View(_), Some(dimensions)) = (&self.unit[root].ty, self.names[id].dimensions) {
            let scope = self.names[id].scope;
            let extent =
                |(lower, upper): (Option<i64>, Option<i64>)| Some(upper?.checked_sub(lower?)?.checked_add(1)?.max(0));
            let extents = self.constant_bounds(scope, dimensions).into_iter().map(extent).collect();
            self.host_mut(root).constant_extents = extents;
        }
        self.host_variables.roots.insert(key, root);
        Ok(root)
    }

    /// A new variable for an assumed-size array up to the subscript `last` in its last dimension.
    pub fn leading_part(&mut self, array: VarId, last: &ast::Expr) -> Option<VarId> {
        let entry = self.host_variables.entries.get(&array)?.clone();
        let ty = &self.unit[array].ty;
        let lower = (0..ty.rank()).map(|d| self.unit.place(array).shape(Measure::Lower, d).as_int().map(Some));
        let ty = Type::view(ty.element()?.clone(), lower.collect::<Option<_>>()?, true);
        let text = format!("{}({}:{last})", entry.object.text, ":,".repeat(ty.rank() - 1));
        let object = Object { text, is_assumed_size: false, ..entry.object };
        let part = self.add_host_variable(HostEntry { object, ..entry }, ty, self.traits(array).clone(), None);
        self.host_mut(part).is_unbounded = false;
        Some(part)
    }

    /// The storage of a character variable whose length is not constant. Its type has length 0, and the host passes the
    /// true size.
    pub fn text_storage(&mut self, text: VarId) -> VarId {
        if let Some(&storage) = self.host_variables.texts.get(&text) {
            return storage;
        }
        let entry = HostEntry { problem: None, ..self.host_variables.entries[&text].clone() };
        let (ty, host) = (self.text_type(0), self.host_mut(text).clone());
        let storage = self.add_host_variable(entry, ty, self.traits(text).clone(), host.parent);
        (self.host_mut(storage).is_constant, self.host_mut(storage).declared) = (true, host.declared);
        self.host_variables.texts.insert(text, storage);
        storage
    }

    fn add_host_variable(&mut self, entry: HostEntry, ty: Type, traits: Traits, parent: Option<VarId>) -> VarId {
        let host = HostVariable {
            source: HostSource::Site(self.input(HostInput::Object(entry.object.clone()))),
            parent,
            read_by_host: true,
            lifetime: self.lifetime(entry.symbol),
            declared: false,
            is_constant: self.names[entry.symbol].is(Attribute::In) && !traits.is_pointer && !traits.is_in_pointer,
            is_unbounded: parent.is_none()
                && (entry.object.is_assumed_size || self.has_placeholder_extent(entry.symbol)),
            constant_extents: Vec::new(),
        };
        let span = self.names.declared_at(entry.symbol);
        let variable = self.add_variable(&entry.object.text, ty, span, Storage::Host(host));
        self.host_variables.entries.insert(variable, entry);
        self.set_traits(variable, traits);
        variable
    }

    fn lifetime(&self, id: SymbolId) -> Lifetime {
        let is_result = self.names[self.names[id].scope].result == Some(id);
        if self.names.is_global(id) {
            Lifetime::Global
        } else if self.names[id].is(Attribute::Dummy) || self.names.is_saved(id) || is_result {
            Lifetime::Outer
        } else {
            Lifetime::Local
        }
    }

    fn root_object(&mut self, id: SymbolId, name: &str, ty: &Type) -> Object {
        let symbol = self.names[id].clone();
        let guards = [
            (Attribute::Optional, Guard::Present as fn(String) -> Guard),
            (Attribute::Allocatable, Guard::Allocated),
            (Attribute::Pointer, Guard::Associated),
        ];
        let guards = guards.iter().filter(|(attribute, _)| symbol.is(*attribute)).map(|(_, guard)| guard(name.into()));
        let rank = match (ty, &symbol.kind, symbol.dimensions) {
            (Type::Opaque, SymbolKind::Associate(_), _) => None,
            (Type::Opaque, _, Some(dimensions)) => Some(dimensions.len()).filter(|_| !is_assumed_rank(dimensions)),
            _ => Some(ty.rank()),
        };
        let element = self.element_type(id).unwrap_or_else(|_| element_of(ty).clone());
        let element = if let SymbolKind::Associate(_) = symbol.kind { element_of(ty) } else { &element };
        let needs_type_erasure = self.root_traits(id).is_polymorphic || self.needs_type_erasure(element);
        let is_allocatable_array = self.is_allocatable_array(id);
        let is_rewritten = match symbol.kind {
            SymbolKind::Associate(_) => !is_allocatable_array,
            _ => symbol.is(Attribute::Pointer) && may_have_odd_stride(element),
        };
        let object = Object {
            text: name.to_owned(),
            rank,
            guards: guards.collect(),
            needs_lower_bounds: has_varying_bounds(ty),
            is_assumed_size: symbol.dimensions.is_some_and(is_assumed_size),
            is_assumed_rank: symbol.dimensions.is_some_and(is_assumed_rank),
            needs_type_erasure,
            is_allocatable_array,
            is_passed_as_section: false,
            has_deferred_length: rank.is_some() && self.has_deferred_length(id),
            selection: None,
        };
        self.protect_descriptor(object, is_rewritten)
    }

    /// Passes a whole array as a section, if gfortran would misread its descriptor or would rewrite it in the call.
    fn protect_descriptor(&self, object: Object, is_rewritten: bool) -> Object {
        let has_sound_sections =
            object.rank.is_some_and(|rank| rank > 0) && !object.is_assumed_size && !object.has_deferred_length;
        let is_at_risk = self.host.is_for_gfortran && (is_rewritten || object.needs_type_erasure);
        Object { is_passed_as_section: is_at_risk && has_sound_sections, ..object }
    }

    /// Whether a `type(*)` dummy cannot take an object of this type that is not polymorphic.
    fn needs_type_erasure(&self, ty: &Type) -> bool {
        self.has_procedures(ty) || self.host.is_for_gfortran && self.is_c_pointer(ty)
    }

    /// The variable for `parent(subscripts)%name`.
    pub fn component_variable(&mut self, parent: VarId, subscripts: &[String], name: &str) -> Option<VarId> {
        let outer = self.host_variables.entries.get(&parent)?.clone();
        let selected = if subscripts.is_empty() { String::new() } else { format!("({})", list(subscripts)) };
        let text = format!("{}{selected}%{name}", outer.object.text);
        if let Some(&variable) = self.host_variables.components.get(&(parent, text.clone())) {
            return Some(variable);
        }

        let (parent_type, is_unbounded) = (&self.unit[parent].ty, self.unit[parent].host()?.is_unbounded);
        let FieldStep { ty, component, .. } = self.component_path(element_of(parent_type), name)?.pop()?;
        let has_deferred_length = matches!(&ty, Type::Descriptor(element, _) if **element == Type::Opaque);
        let ty = match ty {
            Type::Descriptor(element, 0) => *element,
            Type::Descriptor(element, rank) => Type::view(*element, vec![None; rank.into()], component.is_contiguous),
            other => other,
        };

        let guard = match component.kind {
            ComponentKind::Allocatable => Some(Guard::Allocated(text.clone())),
            ComponentKind::Pointer => Some(Guard::Associated(text.clone())),
            _ => component.procedure.map(|_| Guard::Associated(text.clone())),
        };
        // Device code may name an element that is not there, under a condition that fails: `if (k > 1) q(k - 1)%f`.
        let has_element = |(d, subscript): (usize, &String)| Guard::HasElement {
            array: outer.object.text.clone(),
            dimension: d + 1,
            subscript: subscript.clone(),
            has_end: !is_unbounded || d + 1 < subscripts.len(),
        };
        let is_certain =
            |subscript: &String| matches!(parent_type, Type::Array(..)) && subscript.parse::<i64>().is_ok();
        let elements = subscripts.iter().enumerate().filter(|(_, subscript)| !is_certain(subscript)).map(has_element);
        let object = Object {
            text: text.clone(),
            rank: (ty != Type::Opaque || has_deferred_length).then(|| ty.rank()),
            guards: outer.object.guards.iter().cloned().chain(elements).chain(guard).collect(),
            needs_lower_bounds: has_varying_bounds(&ty),
            is_assumed_size: false,
            is_assumed_rank: false,
            needs_type_erasure: component.is_polymorphic || self.needs_type_erasure(element_of(&ty)),
            is_allocatable_array: component.kind == ComponentKind::Allocatable && ty.rank() > 0,
            is_passed_as_section: false,
            has_deferred_length,
            selection: None,
        };
        let is_rewritten = component.kind == ComponentKind::Pointer && may_have_odd_stride(element_of(&ty));
        let object = self.protect_descriptor(object, is_rewritten);

        let mut traits = self.traits(parent).clone();
        traits.descend(name, &component);
        let is_inline = matches!(component.kind, ComponentKind::Inline | ComponentKind::Parent);

        let is_private = outer.is_private || component.private_to.is_some();
        let variable = self.add_host_variable(HostEntry { object, is_private, ..outer }, ty, traits, Some(parent));
        self.host_mut(variable).declared = is_inline && self.host_mut(parent).declared;
        self.host_variables.components.insert((parent, text), variable);
        if component.kind != ComponentKind::Pointer {
            let object = self.unit.extension_components.get(&parent).copied();
            let object = object.or(self.is_added_by_extension(parent, name).then_some(parent));
            self.unit.extension_components.extend(object.map(|object| (variable, object)));
        }
        Some(variable)
    }

    fn is_added_by_extension(&self, object: VarId, name: &str) -> bool {
        let ty = element_of(&self.unit[object].ty);
        let declares = |record: RecordId| self.unit[record].fields.iter().any(|field| field.name == name);
        let owner = self.lineage(ty).find(|&(record, _)| declares(record));
        owner.is_some_and(|(_, derived)| derived.definition.extends.is_some())
    }

    /// The input that passes a host variable, unless a getter does.
    pub fn site_input(&self, variable: VarId) -> Option<HostId> {
        if let HostSource::Site(input) = self.unit[variable].host()?.source { Some(input) } else { None }
    }

    pub fn host_mut(&mut self, variable: VarId) -> &mut HostVariable {
        let Storage::Host(host) = &mut self.unit[variable].storage else { unreachable!("it is a host variable") };
        host
    }
}

fn has_varying_bounds(ty: &Type) -> bool {
    matches!(ty, Type::View(view) if view.lower.contains(&None))
}

/// Whether the distance between components of this type in an array need not be a multiple of their size.
fn may_have_odd_stride(element: &Type) -> bool {
    !matches!(element, Type::Bool(_) | Type::Int(_) | Type::Real(_))
}
