//! Declared types as IR types. A derived type becomes a record laid out as the host compiler lays it out.

use crate::front::fortran::ast::{Argument, Declaration, Entity, ExprKind, TypeDefinition};
use crate::front::fortran::sema::prelude::*;

const MOST_FIELDS: usize = 10_000;

#[derive(Default)]
pub struct Types<'a> {
    records: HashMap<SymbolId, RecordId>,
    variables: HashMap<SymbolId, Type>,
    pub derived: HashMap<RecordId, Derived<'a>>,
    /// The record that holds a character value of each length above 1.
    pub texts: HashMap<usize, RecordId>,
}

/// What a derived type's definition says beyond the fields of its record.
#[derive(Clone)]
pub struct Derived<'a> {
    pub definition: &'a TypeDefinition,
    pub symbol: SymbolId,
    pub scope: ScopeId,
    pub parent: Option<RecordId>,
    /// One for each field of the record.
    pub components: Vec<Component<'a>>,
    /// How many fields it holds, counting those of nested records. `None` while its definition is being read.
    field_count: Option<usize>,
}

/// What a component's declaration says beyond its type.
#[derive(Clone, Copy, Default)]
pub struct Component<'a> {
    pub kind: ComponentKind,
    pub is_contiguous: bool,
    pub is_polymorphic: bool,
    /// It has CUDA Fortran's `device` attribute.
    pub is_device: bool,
    /// For a private component, the module in which it can be named.
    pub private_to: Option<ScopeId>,
    pub initial: Option<&'a ast::Expr>,
    /// For a procedure pointer, its declaration and the scope of that.
    pub procedure: Option<(&'a Declaration, ScopeId)>,
}

impl Component<'_> {
    fn of(kind: ComponentKind) -> Self {
        Component { kind, ..Component::default() }
    }
}

/// How a component or a variable is stored.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum ComponentKind {
    #[default]
    Inline,
    Parent,
    Allocatable,
    Pointer,
    /// Something that the compiler adds, and the user cannot name.
    Hidden,
}

impl ComponentKind {
    /// The kind that a declaration with these attributes gives.
    pub fn of(attributes: &[Attribute]) -> ComponentKind {
        match (attributes.contains(&Attribute::Allocatable), attributes.contains(&Attribute::Pointer)) {
            (true, _) => ComponentKind::Allocatable,
            (_, true) => ComponentKind::Pointer,
            _ => ComponentKind::Inline,
        }
    }

    /// Whether it is allocatable or a pointer, and so stored apart from its parent.
    pub fn is_deferred(self) -> bool {
        matches!(self, ComponentKind::Allocatable | ComponentKind::Pointer)
    }
}

/// One field on the way from an object to a component.
pub struct FieldStep<'a> {
    pub position: usize,
    pub ty: Type,
    pub component: Component<'a>,
}

impl<'a> Sema<'a> {
    /// The type of a symbol, or of its elements.
    pub fn element_type(&mut self, symbol: SymbolId) -> Fallible<Type> {
        let Some((spec, scope)) = self.names.type_spec(symbol) else {
            let message = format!("`{}` has no type", self.names[symbol].name);
            return Err(self.unresolved(message));
        };
        let (length, at) = (self.names[symbol].length, self.names[symbol].at);
        let at = if scope == self.names[symbol].scope { at } else { Default::default() };
        self.within(scope, at, |this| this.specified_type(spec, length))
    }

    /// The type of a variable: an `Array` if its bounds are constant, and a `View` if they are not.
    pub fn variable_type(&mut self, id: SymbolId) -> Fallible<Type> {
        if let Some(known) = self.types.variables.get(&id) {
            return Ok(known.clone());
        }
        let ty = self.declared_type(id)?;
        self.types.variables.insert(id, ty.clone());
        Ok(ty)
    }

    fn declared_type(&mut self, id: SymbolId) -> Fallible<Type> {
        let symbol = self.names[id].clone();
        if let SymbolKind::Associate(selector) = symbol.kind {
            return self.associate_type(id, selector);
        }
        let element = self.element_type(id)?;
        let Some(dimensions) = symbol.dimensions else { return Ok(element) };
        if is_assumed_rank(dimensions) {
            let what = format!("the assumed-rank array `{}`", symbol.name);
            return Err(self.unsupported(what, "put `select rank` around the region"));
        }
        let is_contiguous = symbol.is(Attribute::Contiguous) || symbol.is(Attribute::Allocatable);
        if symbol.is_deferred() {
            return Ok(Type::view(element, vec![None; dimensions.len()], is_contiguous));
        }
        let bounds = self.constant_bounds(symbol.scope, dimensions);
        Ok(match fixed_shape(&bounds) {
            Some(shape) => Type::Array(Box::new(element), shape),
            None => {
                let lower = bounds.iter().map(|&(lower, _)| lower).collect();
                Type::view(element, lower, is_contiguous || !is_assumed_shape(dimensions))
            }
        })
    }

    /// The type of an associate name. A guard of `select type` or `select rank` may give the element or the rank.
    fn associate_type(&mut self, id: SymbolId, selector: &ast::Expr) -> Fallible<Type> {
        let guarded = self.names[id].ty.map(|_| self.element_type(id)).transpose()?;
        let view = |element, lower: Vec<_>, is_contiguous| {
            if lower.is_empty() { element } else { Type::view(element, lower, is_contiguous) }
        };
        let problem = match self.selector(id, selector) {
            Ok(info) => return Ok(view(guarded.unwrap_or(self.argument_type(&info)), info.lower, info.is_contiguous)),
            Err(problem) => problem,
        };

        // The selector may be `class(*)` or have an assumed rank, and then the guard says what is missing.
        let ExprKind::Name(name) = &selector.kind else { return Err(problem) };
        let (scope, rank) = (self.names[id].scope, self.names[id].rank);
        let selected = self.names.variable(self.names[scope].parent.unwrap_or(scope), name, selector.at)?;
        let element = guarded.map_or_else(|| self.element_type(selected), Ok)?;
        let rank = match (rank, self.names[selected].dimensions.unwrap_or_default()) {
            (Some(rank), _) => self.constant_integer_in(scope, rank)?.clamp(0, 15) as usize,
            (None, dimensions) if is_assumed_rank(dimensions) || self.names[selected].ty.is_none() => {
                return Err(problem);
            }
            (None, dimensions) => dimensions.len(),
        };
        Ok(view(element, vec![None; rank], false))
    }

    /// Each dimension's lower and upper bound, where it is constant.
    pub fn constant_bounds(&mut self, scope: ScopeId, dimensions: &[Subscript]) -> Vec<(Option<i64>, Option<i64>)> {
        let mut constant = |bound: &ast::Expr| self.constant_integer_in(scope, bound).ok();
        let bounds = dimensions.iter().map(declared_bounds);
        bounds.map(|(lower, upper)| (lower.map_or(Some(1), &mut constant), upper.and_then(&mut constant))).collect()
    }

    /// The type that a type specifier gives. `length` is the `*n` after an entity's name.
    pub fn specified_type(&mut self, spec: &TypeSpec, length: Option<&ast::Expr>) -> Fallible<Type> {
        let kinds = self.kinds();
        let parameter = |keyword: &str| {
            let named = spec.parameters.iter().find(|given| given.keyword.as_deref() == Some(keyword));
            named.or(spec.parameters.first().filter(|given| given.keyword.is_none())).map(|given| &given.value)
        };

        let default = match &spec.base {
            BaseType::Integer => Type::Int(kinds.integer),
            BaseType::Logical => Type::Bool(kinds.integer),
            BaseType::Real => Type::Real(kinds.real),
            BaseType::Complex => Type::Complex(kinds.real),
            BaseType::DoublePrecision => return self.with_kind(&Type::F64, kinds.double.into()),
            BaseType::DoubleComplex => return self.with_kind(&Type::Complex(8), kinds.double.into()),
            BaseType::Character => {
                let kind = spec.parameters.iter().enumerate().find(|(position, given)| {
                    given.keyword.as_deref().map_or(*position == 1, |keyword| keyword == "kind")
                });
                if let Some((_, Argument { value: Subscript::Value(kind), .. })) = kind
                    && self.constant_integer(kind).is_ok_and(|kind| kind != 1)
                {
                    return Err(self.unsupported("a wide character", "use the default kind, or integers"));
                }
                return match (length.or(spec.star.as_ref()), parameter("len")) {
                    (Some(length), _) | (None, Some(Subscript::Value(length))) => self.declared_text(Some(length)),
                    (None, Some(_)) => self.declared_text(None),
                    (None, None) => Ok(self.text_type(1)),
                };
            }
            BaseType::Derived(name) | BaseType::Class(name) if name == "*" => {
                return Err(self.unsupported("a variable of no declared type", "give it a type, with `select type`"));
            }
            BaseType::Derived(name) | BaseType::Class(name) => return self.named_type(name),
            BaseType::Procedure(_) => return Err(self.procedure_pointer()),
        };

        let kind = match (length.or(spec.star.as_ref()), parameter("kind")) {
            (Some(bytes), _) => self.constant_integer(bytes)? / if spec.base == BaseType::Complex { 2 } else { 1 },
            (None, Some(Subscript::Value(kind))) => self.constant_integer(kind)?,
            _ => return Ok(default),
        };
        self.with_kind(&default, kind)
    }

    /// The type that is the same as `like` but has this kind.
    pub fn with_kind(&self, like: &Type, kind: i64) -> Fallible<Type> {
        let real = if kind == 4 { self.kinds().real_4 } else { 8 };
        match (like, kind) {
            (Type::Int(_), 1 | 2 | 4 | 8) => Ok(Type::Int(kind as u8)),
            (Type::Bool(_), 1 | 2 | 4 | 8) => Ok(Type::Bool(kind as u8)),
            (Type::Real(_), 4 | 8) => Ok(Type::Real(real)),
            (Type::Complex(_), 4 | 8) => Ok(Type::Complex(real)),
            (Type::Real(_) | Type::Complex(_), 16) if self.kinds().double == 16 => {
                let what = "a real of kind 16, which -fdefault-real-8 makes of double precision,";
                Err(self.unsupported(what, "add -fdefault-double-8"))
            }
            (Type::Real(_), 10 | 16) => Ok(Type::Real(kind as u8)),
            (Type::Real(_) | Type::Complex(_), _) => {
                let what =
                    format!("a {} number of kind {kind}", if let Type::Real(_) = like { "real" } else { "complex" });
                Err(self.unsupported(what, "use kind 4 or 8, which the device has"))
            }
            _ => Err(self.unsupported(format!("kind {kind}"), "use kind 1, 2, 4 or 8")),
        }
    }

    /// `type(c_ptr)`.
    pub fn c_pointer_type(&mut self) -> Fallible<Type> {
        let module = self.names.module("iso_c_binding").map_err(|why| self.unresolved(why))?;
        self.within(module, TextRange::default(), |this| this.named_type("c_ptr"))
    }

    /// Whether a type is `c_ptr` or `c_funptr`.
    pub fn is_c_pointer(&self, ty: &Type) -> bool {
        matches!(ty, Type::Record(record) if matches!(&self.unit[*record].name[..], "c_ptr" | "c_funptr"))
    }

    fn named_type(&mut self, name: &str) -> Fallible<Type> {
        let found = self.lookup(name)?;
        let Some(record) = found.into_iter().find_map(|symbol| self.record_of(symbol)) else {
            self.names.explain_missing(self.scope, name, self.at)?;
            return Err(self.unresolved(format!("type `{name}` is not declared")));
        };
        Ok(Type::Record(record))
    }

    /// The record for a symbol that names a type. A component that cannot be represented is `Opaque`, which leaves
    /// the record without a layout but the other components usable one by one.
    pub fn record_of(&mut self, symbol: SymbolId) -> Option<RecordId> {
        let SymbolKind::Type(definition) = self.names[symbol].kind else { return None };
        if let Some(&record) = self.types.records.get(&symbol) {
            return Some(record);
        }
        let (scope, at) = (self.names[symbol].scope, self.names[symbol].at);
        let record = self.unit.add_record(Record { name: definition.name.clone(), ..Record::default() });
        self.types.records.insert(symbol, record);
        let mut derived =
            Derived { definition, symbol, scope, parent: None, components: Vec::new(), field_count: None };
        self.types.derived.insert(record, derived.clone());

        let mut fields = Vec::new();
        if let Some(name) = &definition.extends {
            let parent = self.within(scope, at, |this| this.named_type(name)).ok().filter(|ty| self.is_complete(ty));
            derived.parent = parent.as_ref().and_then(record_id);
            // An empty parent takes no room in Fortran, but would in C++.
            if derived.parent.is_none_or(|parent| !self.unit[parent].fields.is_empty()) {
                let component = Component::of(ComponentKind::Parent);
                fields.push((name.clone(), parent.unwrap_or(Type::Opaque), component));
            }
        }
        for declaration in &definition.components {
            for entity in &declaration.entities {
                self.add_component(&mut fields, &derived, declaration, entity);
            }
        }

        // gfortran keeps each deferred length after all the components.
        let is_deferred_text = |ty: &Type| matches!(ty, Type::Descriptor(element, _) if **element == Type::Opaque);
        let lengths =
            fields.iter().filter(|(_, ty, _)| is_deferred_text(ty)).map(|(name, ..)| format!("{name}_length"));
        for name in lengths.filter(|_| self.unit.descriptors == DescriptorLayout::Gfortran).collect::<Vec<_>>() {
            fields.push((name, Type::I64, Component::of(ComponentKind::Hidden)));
        }
        if definition.is_incomplete {
            fields.push(("unknown".into(), Type::Opaque, Component::of(ComponentKind::Hidden)));
        }

        for (name, ty, component) in fields {
            let (is_allocatable, is_polymorphic) =
                (component.kind == ComponentKind::Allocatable, component.is_polymorphic);
            self.unit[record].fields.push(Field { is_allocatable, is_polymorphic, ..Field::new(name, ty) });
            derived.components.push(component);
        }

        if let Some(same) = self.declared_before(record, definition) {
            self.types.records.insert(symbol, same);
            self.types.derived.remove(&record);
            return Some(same);
        }
        let field_count =
            self.unit[record].fields.iter().map(|field| self.field_count(&field.ty).unwrap_or(1)).sum::<usize>() + 1;
        self.types.derived.insert(record, Derived { field_count: Some(field_count), ..derived });
        Some(record)
    }

    /// Finds an earlier record for the same type. A `sequence` or `bind(c)` type may be declared again in each scope
    /// that needs it, often by an include file.
    fn declared_before(&self, record: RecordId, definition: &TypeDefinition) -> Option<RecordId> {
        let is_plain = |definition: &TypeDefinition| {
            let mut entities = definition.components.iter().flat_map(|declaration| &declaration.entities);
            definition.extends.is_none()
                && definition.bindings.is_empty()
                && !definition.has_final
                && entities.all(|entity| entity.initial.is_none())
        };
        let fields = |record: RecordId| {
            self.unit[record].fields.iter().map(|field| (&field.name, &field.ty, field.is_allocatable))
        };
        let is_same = |(&other, derived): (&RecordId, &Derived)| {
            let is_namesake = derived.definition.name == definition.name && derived.field_count.is_some();
            (is_namesake && is_plain(derived.definition) && fields(other).eq(fields(record))).then_some(other)
        };
        self.types.derived.iter().filter_map(is_same).min().filter(|_| is_plain(definition))
    }

    fn field_count(&self, ty: &Type) -> Option<usize> {
        self.derived(stored_type(ty)).map_or(Some(1), |derived| derived.field_count)
    }

    /// Whether another record can contain this type: its definition has been read to the end, so it does not contain
    /// itself, and it is not too large.
    fn is_complete(&self, ty: &Type) -> bool {
        self.field_count(ty).is_some_and(|field_count| field_count <= MOST_FIELDS)
    }

    /// Appends the fields for one component.
    fn add_component(
        &mut self,
        fields: &mut Vec<(String, Type, Component<'a>)>,
        &Derived { definition, scope, .. }: &Derived<'a>,
        declaration: &'a Declaration,
        entity: &'a Entity,
    ) {
        let has = |attribute| declaration.attributes.contains(&attribute);
        let Some(spec) = &declaration.ty else { return };
        let hidden = Component::of(ComponentKind::Hidden);
        let private_to =
            (has(Attribute::Private) || definition.hides_components && !has(Attribute::Public)).then_some(scope);
        if let BaseType::Procedure(_) = spec.base {
            let component = Component { procedure: Some((declaration, scope)), private_to, ..hidden };
            return fields.push((entity.name.clone(), Type::Opaque.pointer(), component));
        }
        let kind = ComponentKind::of(&declaration.attributes);
        let dimensions = entity.dimensions.as_deref().or(declaration.dimensions.as_deref()).unwrap_or_default();
        let element = self.within(scope, entity.at, |this| this.specified_type(spec, entity.length.as_ref())).ok();
        let ty = element.and_then(|element| match kind {
            ComponentKind::Inline if !self.is_complete(&element) => None,
            ComponentKind::Inline if dimensions.is_empty() => Some(element),
            ComponentKind::Inline => {
                Some(Type::Array(Box::new(element), fixed_shape(&self.constant_bounds(scope, dimensions))?))
            }
            _ => Some(Type::Descriptor(Box::new(element), dimensions.len().try_into().ok()?)),
        });

        let is_polymorphic = matches!(spec.base, BaseType::Class(_));
        let is_contiguous = kind != ComponentKind::Pointer || has(Attribute::Contiguous);
        let initial = entity.initial.as_ref().filter(|initial| kind == ComponentKind::Inline || !initial.is_null());
        // A character component of deferred length has no device form, but its descriptor takes up room.
        let is_deferred_text = spec.base == BaseType::Character && kind.is_deferred();
        let filler = is_deferred_text.then(|| Type::Descriptor(Box::new(Type::Opaque), dimensions.len() as u8));
        let ty = ty.or(filler).unwrap_or(Type::Opaque);
        let is_device = has(Attribute::Device);
        let component =
            Component { kind, is_contiguous, is_polymorphic, is_device, private_to, initial, procedure: None };
        fields.push((entity.name.clone(), ty, component));
        if is_polymorphic && self.unit.descriptors == DescriptorLayout::Gfortran {
            fields.push((format!("{}_type", entity.name), Type::Opaque.pointer(), hidden));
        }
    }

    pub fn derived(&self, ty: &Type) -> Option<&Derived<'a>> {
        self.types.derived.get(&record_id(ty)?)
    }

    /// A derived type and its ancestors.
    pub fn lineage(&self, ty: &Type) -> impl Iterator<Item = (RecordId, &Derived<'a>)> {
        let with_definition = |record: RecordId| Some((record, self.types.derived.get(&record)?));
        std::iter::successors(record_id(ty).and_then(with_definition), move |(_, derived)| {
            with_definition(derived.parent?)
        })
    }

    /// The fields that lead to a component, through the parents that it is inherited from.
    pub fn component_path(&self, ty: &Type, name: &str) -> Option<Vec<FieldStep<'a>>> {
        let mut path = Vec::new();
        for (record, derived) in self.lineage(ty) {
            let step = |position: usize| {
                let ty = self.unit[record].fields[position].ty.clone();
                FieldStep { position, ty, component: derived.components[position] }
            };
            let own = self.unit[record].fields.iter().position(|field| field.name == name);
            if let Some(position) = own {
                path.push(step(position));
                return Some(path);
            }
            derived.components.first().filter(|first| first.kind == ComponentKind::Parent)?;
            path.push(step(0));
        }
        None
    }

    /// The fields that `object%name` passes through, for device code. `%re` and `%im` count as fields.
    pub fn select_component(&self, ty: &Type, name: &str) -> Fallible<Vec<FieldStep<'a>>> {
        if let (&Type::Complex(size), Some(position)) = (ty, ["re", "im"].iter().position(|&part| part == name)) {
            return Ok(vec![FieldStep { position, ty: Type::Real(size), component: Component::default() }]);
        }
        let path = self.component_path(ty, name).ok_or_else(|| self.no_component(ty, name))?;
        let last = &path[path.len() - 1];
        if last.component.kind == ComponentKind::Hidden || *element_of(&last.ty) == Type::Opaque {
            let instead =
                "copy it to a variable of a numeric, logical or fixed-length character type before the region";
            return Err(self.unsupported(format!("the type of the component `{name}`"), instead));
        }
        Ok(path)
    }

    /// The field that `object%name` ends in.
    pub fn last_field(&self, ty: &Type, name: &str) -> Fallible<FieldStep<'a>> {
        Ok(self.select_component(ty, name)?.pop().expect("a path ends in its component"))
    }

    pub fn no_component(&self, ty: &Type, name: &str) -> Diagnostic {
        self.unresolved(format!("{} has no component `{name}`", self.spelled(ty)))
    }

    /// The value of `x%kind` or `x%len`, if `name` is one of those.
    pub fn type_parameter(&self, ty: &Type, name: &str) -> Fallible<Option<Expr>> {
        (matches!(name, "kind" | "len") && self.derived(ty).is_none()).then(|| self.type_inquiry(name, ty)).transpose()
    }

    /// A record's fields, each with what its declaration says.
    pub fn components(&self, record: RecordId) -> Vec<(Field, Component<'a>)> {
        let declared = self.types.derived.get(&record).into_iter().flat_map(|derived| derived.components.clone());
        // The one field of a character record has no declaration.
        self.unit[record].fields.iter().cloned().zip(declared.chain([Component::default()])).collect()
    }

    /// For each projection of a place, the component that it selects, if it selects one.
    pub fn components_along(&self, place: &Place) -> Vec<Option<Component<'a>>> {
        let component = |(outer, projection): (&Type, &Projection)| match projection {
            Projection::Field(position) => self.derived(outer)?.components.get(*position).copied(),
            _ => None,
        };
        self.unit.types_along(place).zip(&place.path).map(component).collect()
    }

    /// Whether a value of this type holds, at any depth, a component that passes `test`.
    pub fn has_component(&self, ty: &Type, test: &dyn Fn(&Component) -> bool) -> bool {
        let Some(record) = record_id(stored_type(ty)) else { return false };
        let (mut fields, own) = (self.unit[record].fields.iter(), self.derived(stored_type(ty)));
        own.is_some_and(|it| it.components.iter().any(test) || fields.any(|field| self.has_component(&field.ty, test)))
    }

    /// Whether a final procedure runs for a value of this type, or for any part that it holds in place.
    pub fn is_finalised(&self, ty: &Type) -> bool {
        let Some(record) = record_id(stored_type(ty)) else { return false };
        // An empty parent is in the lineage, but is not a field.
        self.lineage(stored_type(ty)).any(|(_, derived)| derived.definition.has_final)
            || self.unit[record].fields.iter().any(|field| self.is_finalised(&field.ty))
    }

    /// Whether a type has type-bound or final procedures.
    pub fn has_procedures(&self, ty: &Type) -> bool {
        self.lineage(ty).any(|(_, derived)| derived.definition.has_final || !derived.definition.bindings.is_empty())
    }

    /// Whether intrinsic assignment of a type must call a procedure that is bound to a component's type.
    pub fn parts_define_assignment(&self, ty: &Type) -> bool {
        let Type::Record(record) = ty else { return false };
        self.unit[*record].fields.iter().any(|field| {
            let part = stored_type(&field.ty);
            let mut bindings = self.lineage(part).flat_map(|(_, derived)| &derived.definition.bindings);
            bindings.any(|binding| binding.name == "assignment(=)") || self.parts_define_assignment(part)
        })
    }

    /// Refuses a type whose layout is not known.
    pub fn require_layout(&self, ty: &Type) -> Fallible<()> {
        let Some(record) = record_id(element_of(ty)) else { return Ok(()) };
        let Record { name, fields, .. } = &self.unit[record];
        let Some(field) = fields.iter().find(|field| self.unit.layout(&field.ty).is_none()) else { return Ok(()) };
        let what = format!("a whole value of type `{name}`, whose component `{}` has no device form,", field.name);
        let instead = "name the components that are needed, with subscripts that do not change in the region";
        Err(self.unsupported(what, instead))
    }

    /// A type as Fortran spells it.
    pub fn spelled(&self, ty: &Type) -> String {
        match (ty, self.text_length(ty)) {
            (_, Some(length)) => format!("character(len={length})"),
            (Type::Bool(kind), _) => format!("logical(kind={kind})"),
            (Type::Int(kind), _) => format!("integer(kind={kind})"),
            (Type::Real(kind), _) => format!("real(kind={kind})"),
            (Type::Complex(kind), _) => format!("complex(kind={kind})"),
            (Type::Record(record), _) => format!("type({})", self.unit[*record].name),
            _ => "an unknown type".into(),
        }
    }
}

pub fn record_id(ty: &Type) -> Option<RecordId> {
    if let Type::Record(record) = ty { Some(*record) } else { None }
}

/// The type of what a field holds in place: the element of an array, but not the target of a pointer.
fn stored_type(ty: &Type) -> &Type {
    if let Type::Array(element, _) = ty { element } else { ty }
}

/// The lower and upper bound that a dimension of a declaration gives.
pub fn declared_bounds(dimension: &Subscript) -> (Option<&ast::Expr>, Option<&ast::Expr>) {
    let (lower, upper) = match dimension {
        Subscript::Value(upper) => (None, Some(upper)),
        Subscript::Range(lower, upper, _) => (lower.as_deref(), upper.as_deref()),
    };
    (lower, upper.filter(|upper| upper.kind != ExprKind::Star))
}

fn fixed_shape(bounds: &[(Option<i64>, Option<i64>)]) -> Option<Vec<Dimension>> {
    let dimension = |&(lower, upper): &(Option<i64>, Option<i64>)| {
        Some(Dimension { lower: lower?, extent: upper?.checked_sub(lower?)?.checked_add(1)?.max(0) })
    };
    bounds.iter().map(dimension).collect()
}

pub fn is_assumed_shape(dimensions: &[Subscript]) -> bool {
    matches!(dimensions.last(), Some(Subscript::Range(_, None, _)))
}

pub fn is_assumed_size(dimensions: &[Subscript]) -> bool {
    dimensions.last().and_then(|last| last.exprs().pop()).is_some_and(|upper| upper.kind == ExprKind::Star)
}

pub fn is_assumed_rank(dimensions: &[Subscript]) -> bool {
    matches!(dimensions, [Subscript::Value(ast::Expr { kind: ExprKind::AssumedRank, .. })])
}
