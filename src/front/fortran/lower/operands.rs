//! Host operands: how host code names the variables, sections and values that a construct passes to its launcher.

use crate::front::fortran::ast::{Argument, ExprKind};
use crate::front::fortran::host::Selection;
use crate::front::fortran::lower::prelude::*;
use crate::front::fortran::parse;

/// What a designator in a clause refers to.
pub struct Designated {
    /// The variable, or the last component that has a variable of its own.
    pub variable: VarId,
    pub object: Object,
    pub part: Part,
    /// The type of its elements; `Opaque` if that is not known.
    pub element: Type,
    /// The subscripts that select one element of `variable`, if that is what it is.
    subscripts: Option<Vec<String>>,
    pointer: Option<PointerSlot>,
    /// For gfortran, what has been selected so far from an array that has a descriptor of its own.
    pub selection: Option<Selection>,
}

pub struct HostOperands<'b, 'a> {
    builder: &'b mut UnitBuilder<'a>,
    /// The scope in which the host code that passes the operands stands.
    pub site: ScopeId,
    /// In a routine there is no such code, so only global variables can be passed, through getters.
    pub in_routine: bool,
    /// The host variables that device code uses and that the site cannot name.
    pub inaccessible: HashSet<VarId>,
}

layer!(HostOperands<'b, 'a>, builder: UnitBuilder<'a>);

impl<'b, 'a> HostOperands<'b, 'a> {
    pub fn new(builder: &'b mut UnitBuilder<'a>, in_routine: bool) -> HostOperands<'b, 'a> {
        HostOperands { site: builder.scope, builder, in_routine, inaccessible: HashSet::default() }
    }

    /// The variable for a symbol that the current scope calls `name`.
    pub fn host_variable(&mut self, id: SymbolId, name: &str) -> Fallible<VarId> {
        let (own_name, site) = (self.names[id].name.clone(), self.site);
        let sees = |this: &mut Self, name: &str| {
            this.names.lookup(site, name, Default::default()).is_ok_and(|found| found.contains(&id))
        };
        let is_visible = !self.in_routine && (site == self.scope || sees(self, name));
        if !is_visible && !self.names.is_global(id) {
            let what = format!("`{name}`, a host variable that cannot be named where the region stands,");
            return Err(self.unsupported(what, "pass it as an argument, or rename what hides it"));
        }
        self.require_readable_descriptor(id)?;

        // A variable that `use` gives two names is passed under one, so that device code has one copy of it.
        let earlier = self.host_variables.spellings.entry(id).or_default().clone();
        let earlier = earlier.into_iter().find(|earlier| is_visible && (earlier == name || sees(self, earlier)));
        if is_visible && earlier.is_none() {
            self.host_variables.spellings.entry(id).or_default().push(name.to_owned());
        }
        let name = if is_visible { earlier.as_deref().unwrap_or(name) } else { &own_name };
        let variable = self.root_variable(id, name)?;
        self.inaccessible.extend((!is_visible).then_some(variable));
        Ok(variable)
    }

    /// gfortran 9 passes a C descriptor for an allocatable or pointer dummy of a `bind(c)` procedure, but reads it as
    /// one of its own. Even `lbound` is then wrong, so host code has no way to describe the array.
    fn require_readable_descriptor(&self, id: SymbolId) -> Fallible<()> {
        let symbol = &self.names[id];
        let is_affected = symbol.is(Attribute::Dummy)
            && symbol.is_deferred()
            && symbol.dimensions.is_some()
            && self.names[symbol.scope].signature.is_some_and(|procedure| procedure.binding.is_some());
        if is_affected && self.names.gfortran_version() == Some(9) {
            let kind = if symbol.is(Attribute::Pointer) { "a pointer" } else { "an allocatable" };
            let message = format!("gfortran 9 miscompiles `{}`, {kind} dummy of a `bind(c)` procedure", symbol.name);
            let help = "use gfortran 10 or later, or give the dummy an assumed shape";
            return Err(codes::OLD_TOOL.at(self.here(), message).help(help));
        }
        Ok(())
    }

    /// Before version 12, gfortran gives a `type(*)` dummy the address that a C pointer holds, and a size of zero.
    pub fn misdescribes_c_pointer(&self, element: &Type) -> bool {
        self.is_c_pointer(element) && self.names.gfortran_version().is_some_and(|version| version < 12)
    }

    /// Whether the host code that passes a variable may name one of its components.
    pub fn can_name(&self, variable: VarId, component: &Component) -> bool {
        let entry = self.host_variables.entries.get(&variable);
        let fetched = entry.filter(|entry| self.inaccessible.contains(&entry.root));
        let scope = fetched.map_or(self.site, |entry| self.names[entry.symbol].scope);
        component.private_to.is_none_or(|module| self.names.chain(scope).any(|outer| outer == module))
    }

    /// The input for an expression in a clause, such as that of `if` or `async`.
    pub fn clause_value(&mut self, expression: &Fragment, kind: ValueKind) -> Fallible<HostValue> {
        let mut parsed = self.parse_fragment(expression)?;
        self.standardise(&mut parsed, expression.span);
        // The host compiler evaluates it, so only what is certainly wrong is refused.
        let value = match self.analyse(&parsed) {
            Err(problem) if *problem.code == codes::UNRESOLVED_NAME && matches!(parsed.kind, ExprKind::Name(_)) => {
                return Err(self.at_item(problem, expression));
            }
            // Implicit typing would make it real.
            _ if parsed.root() == Some(crate::front::fortran::parse::AWAIT_STREAM) => None,
            value => value.ok(),
        };
        let may_be = |test: fn(&Type) -> bool| value.as_ref().is_none_or(|value| value.rank() == 0 && test(&value.ty));
        let (is_logical, is_integer) =
            (may_be(|ty| matches!(ty, Type::Bool(_))), may_be(|ty| matches!(ty, Type::Int(_))));
        let constant = value.and_then(|value| value.as_scalar()?.as_int());

        let wrong = |wanted| codes::INVALID_CODE.at(expression.span, format!("`{}` is not {wanted}", expression.text));
        let input = match (kind, constant) {
            (ValueKind::Integer, _) if !is_integer => return Err(wrong("an integer")),
            (ValueKind::Truth, _) if !is_logical && !is_integer => return Err(wrong("a logical value")),
            (ValueKind::Truth, Some(constant)) => HostInput::Constant((constant != 0).into()),
            (ValueKind::Integer, Some(constant)) => HostInput::Constant(constant),
            (ValueKind::Integer, None) => HostInput::Integer(parsed.to_string()),
            (ValueKind::Truth, None) if is_logical => HostInput::Logical(parsed.to_string()),
            (ValueKind::Truth, None) => HostInput::Logical(format!("({parsed}) /= 0")),
        };
        let constant = if let HostInput::Constant(constant) = input { Some(constant) } else { None };
        Ok(HostValue { input: self.input(input), constant })
    }

    /// Respells what nvfortran accepts in a condition and the host compiler would reject, and what gfortran would
    /// pass wrongly to the runtime.
    fn standardise(&mut self, condition: &mut ast::Expr, span: Span) {
        let (message, help, reading) = match &mut condition.kind {
            ExprKind::Parenthesised(inner) | ExprKind::Unary(_, inner) => return self.standardise(inner, span),
            ExprKind::Binary(op, left, right) => {
                self.standardise(left, span);
                self.standardise(right, span);
                let mut is_logical = |side| self.analyse(side).is_ok_and(|it| matches!(it.ty, Type::Bool(_)));
                *op = match op {
                    Operator::Equal if is_logical(left) && is_logical(right) => Operator::Equivalent,
                    Operator::NotEqual if is_logical(left) && is_logical(right) => Operator::NotEquivalent,
                    _ => return,
                };
                *condition = ast::Expr { at: condition.at, kind: ExprKind::Parenthesised(Box::new(condition.clone())) };
                (
                    "`==` and `/=` do not compare logical values",
                    "use `.eqv.` or `.neqv.`",
                    "the logical operator is used",
                )
            }
            ExprKind::Apply(callee, arguments) if self.intrinsic_named(callee) == Some("allocated") => {
                let [Argument { keyword, value: Subscript::Value(object) }] = &mut arguments[..] else { return };
                if !self.analyse(object).is_ok_and(|it| it.traits.is_some_and(|traits| traits.is_pointer)) {
                    return;
                }
                (*keyword, callee.kind) = (None, ExprKind::Name("associated".into()));
                ("`allocated` does not take a pointer", "use `associated`", "it is taken as `associated`")
            }
            ExprKind::Apply(callee, arguments) => return self.describe_arguments(callee, arguments, span),
            _ => return,
        };
        self.diagnostics.push(codes::INVALID_CODE.at(span, message).help(help).or_leniently(reading));
    }

    pub fn item_operands(&mut self, item: &Fragment) -> Fallible<Vec<Operand>> {
        let mut operands = Vec::new();
        for designator in self.designators(item)? {
            let designated = self.designated(&designator).map_err(|problem| self.at_item(problem, item))?;
            let Designated { object, part, element, .. } = &designated;
            let is_plain_member = *part == Part::Member && object.selection.is_none();
            if is_plain_member && self.misdescribes_c_pointer(element) {
                let message = format!("gfortran before version 12 cannot describe `{designator}`, a C pointer");
                let help = "use gfortran 12 or later, or name the object that it is a component of";
                return Err(codes::OLD_TOOL.at(item.span, message).help(help));
            }
            let has_scalar_elements = designated.element.is_scalar();
            let operand = self.operand(designated, designator.to_string(), item.span);
            if let Some(section) = leading_section(&designator)
                && let Ok(Designated { object, .. }) = self.designated(&section)
            {
                let (text, data) = (section.to_string(), self.input(HostInput::Object(object)));
                let section = LeadingSection { text, data, has_scalar_elements, is_out_of_bounds: false };
                self.unit.leading_sections.insert(operand.data, section);
            }
            operands.push(operand);
        }
        Ok(operands)
    }

    pub fn compared_item(&mut self, designator: &ast::Expr) -> Fallible<ir::ComparedItem> {
        let Designated { object, element, .. } = self.designated(designator)?;
        let whole = designator.without_subscripts();
        let array = Object { needs_lower_bounds: true, ..self.designated(whole)?.object };
        let [data, array] = [object, array].map(|object| self.input(HostInput::Object(object)));
        Ok(ir::ComparedItem { data, array, name: whole.to_string(), element })
    }

    pub fn parse_fragment(&self, fragment: &Fragment) -> Fallible<ast::Expr> {
        let problem = || codes::SYNTAX.at(fragment.span, format!("`{}` is not a Fortran expression", fragment.text));
        parse::parse_expression(&fragment.text, self.at).ok_or_else(|| problem().help("correct it"))
    }

    /// The designators that a clause item stands for: several for a common block, and none for a named constant.
    pub fn designators(&mut self, item: &Fragment) -> Fallible<Vec<ast::Expr>> {
        let named = |id: SymbolId| ast::Expr { kind: ExprKind::Name(self.names[id].name.clone()), at: self.at };
        if let Some(members) = self.common_members(item) {
            return Ok(members?.into_iter().map(named).collect());
        }
        let designator = self.parse_fragment(item)?;
        let Some(name) = designator.root() else {
            let problem = codes::INVALID_CODE.at(item.span, format!("`{}` is not a variable", item.text));
            return Err(problem.help("name a variable, a component or a section"));
        };
        let symbol = self.resolve(name).map_err(|problem| self.at_item(problem, item))?;
        Ok(if self.names[symbol].is_constant() { Vec::new() } else { vec![designator] })
    }

    pub fn operand(&mut self, designated: Designated, text: String, span: Span) -> Operand {
        let Designated { variable, object, part, pointer, .. } = designated;
        let is_section = part == Part::Section && pointer.is_none();
        let has_device_form = self.unit[variable].ty.element().is_some_and(|element| *element != Type::Opaque);
        let is_root = self.unit[variable].host().is_some_and(|host| host.parent.is_none());
        let array = self.site_input(variable).filter(|_| is_root && is_section && has_device_form);
        Operand { text, span, data: self.input(HostInput::Object(object)), variable, part, pointer, array }
    }

    /// All of a host variable.
    pub fn whole(&self, variable: VarId) -> Designated {
        let (object, element) = (self.object(variable), element_of(&self.unit[variable].ty).clone());
        let subscripts = (object.rank == Some(0)).then(Vec::new);
        let symbol = self.host_variables.entries.get(&variable).map(|entry| &self.names[entry.symbol]);
        let has_descriptor = object.is_allocatable_array
            || object.guards.contains(&Guard::Associated(object.text.clone()))
            || symbol.is_some_and(|symbol| matches!(symbol.kind, SymbolKind::Associate(_)));
        let rank = object.rank.filter(|&rank| rank > 0 && has_descriptor && self.host.is_for_gfortran);
        let selection = rank.map(|rank| Selection {
            section: Object { needs_lower_bounds: false, ..object.clone() },
            array: object.text.clone(),
            first: vec![None; rank],
            suffix: String::new(),
        });
        Designated { variable, object, part: Part::Whole, element, subscripts, pointer: None, selection }
    }

    /// Follows a designator from its name through its subscripts and components.
    pub fn designated(&mut self, designator: &ast::Expr) -> Fallible<Designated> {
        match &designator.kind {
            ExprKind::Name(name) => {
                self.resolve(name).and_then(|id| self.host_variable(id, name)).map(|it| self.whole(it))
            }
            ExprKind::Apply(base, list) => self.designated(base).and_then(|base| self.selected_part(base, list)),
            ExprKind::Component(base, name) => self.designated(base).and_then(|base| self.member(base, name)),
            _ => Err(self.invalid(format!("`{designator}` is not a variable"))),
        }
    }

    /// Applies subscripts or a substring range to what `base` refers to.
    fn selected_part(&mut self, base: Designated, arguments: &[Argument]) -> Fallible<Designated> {
        let is_text = base.element == Type::Opaque || self.text_length(&base.element).is_some();
        let is_substring =
            is_text && (base.object.rank == Some(0) || base.part == Part::Section) && arguments.len() == 1;
        let expected = base.object.rank.filter(|_| base.part != Part::Member && !is_substring);
        if let Some(rank) = expected.filter(|&rank| rank != arguments.len()) {
            let message =
                format!("`{}` has rank {rank}, and is given {} subscripts", base.object.text, arguments.len());
            return Err(self.invalid(message).help("give a subscript or a range for each dimension"));
        }

        let texts = arguments.iter().map(|argument| self.subscript_text(argument)).collect::<Fallible<Vec<_>>>()?;
        let ranges = arguments.iter().filter(|argument| matches!(argument.value, Subscript::Range(..))).count();
        let keeps_rank = is_substring || base.part == Part::Member && ranges == 0 && base.object.rank != Some(0);
        let rank = if keeps_rank { base.object.rank } else { Some(ranges) };
        let is_open_ended = matches!(arguments.last(), Some(Argument { value: Subscript::Range(_, None, _), .. }));
        if base.object.is_assumed_size && is_open_ended {
            let message = format!("the last upper bound of `{}` is not known", base.object.text);
            return Err(self.invalid(message).help("give it in the section"));
        }

        let list = format!("({})", texts.join(","));
        let (mut object, selection) = if base.part == Part::Whole && !is_substring {
            section(base.object, base.selection, arguments, &list, self.host.is_for_gfortran)
        } else {
            part_of_elements(base.object, base.selection, &list)
        };
        object.rank = rank;
        Ok(Designated {
            object,
            selection,
            subscripts: (ranges == 0 && base.part == Part::Whole).then_some(texts),
            part: if base.part == Part::Member { Part::Member } else { Part::Section },
            ..base
        })
    }

    /// A subscript as host code will write it. A constant is folded, so that each element has one spelling.
    fn subscript_text(&mut self, argument: &Argument) -> Fallible<String> {
        for name in argument.value.exprs().into_iter().filter_map(ast::Expr::as_name) {
            if let Err(problem) = self.resolve(name)
                && *problem.code == codes::UNRESOLVED_NAME
            {
                return Err(problem);
            }
        }
        let Subscript::Value(value) = &argument.value else { return Ok(argument.to_string()) };
        let constant = self.constant_integer(value).ok().filter(|&value| i32::try_from(value).is_ok());
        Ok(constant.map_or_else(|| argument.to_string(), |value| value.to_string()))
    }

    /// Selects a component of what `base` refers to.
    pub fn member(&mut self, base: Designated, name: &str) -> Fallible<Designated> {
        let path = self.component_path(&base.element, name);
        if path.is_none() && self.derived(&base.element).is_some_and(|derived| !derived.definition.is_incomplete) {
            return Err(self.no_component(&base.element, name));
        }
        let variable =
            base.subscripts.as_ref().and_then(|subscripts| self.component_variable(base.variable, subscripts, name));
        let Some((variable, path)) = variable.zip(path.as_ref()) else {
            // A component of each element of a section, or of something whose type is not known.
            let element =
                path.and_then(|mut path| path.pop()).map_or(Type::Opaque, |last| element_of(&last.ty).clone());
            let (object, selection) = part_of_elements(base.object, base.selection, &format!("%{name}"));
            let object = Object { rank: object.rank.filter(|&rank| rank > 0), needs_type_erasure: false, ..object };
            return Ok(Designated { object, selection, part: Part::Member, element, subscripts: None, ..base });
        };

        let mut pointer = base.pointer;
        if let Some(last) = path.last().filter(|last| last.component.kind.is_deferred()) {
            let (mut outer, mut offset) = (&base.element, Some(0));
            for step in path {
                let layout = record_id(outer).and_then(|record| self.unit.record_layout(record));
                offset = offset.zip(layout).map(|(offset, (_, offsets))| offset + offsets[step.position]);
                outer = &step.ty;
            }
            let (bytes, owner) = (self.unit.layout(&last.ty), self.input(HostInput::Object(base.object)));
            pointer = offset.zip(bytes).map(|(offset, layout)| PointerSlot { owner, offset, bytes: layout.size });
        }
        Ok(Designated { pointer, ..self.whole(variable) })
    }

    /// The operands for the allocatable and pointer components of a scalar that device code uses whole.
    pub fn members(&mut self, variable: VarId, span: Span) -> Vec<Operand> {
        let ty = self.unit[variable].ty.clone();
        let is_mapped = |part: &Component| part.kind.is_deferred() && self.can_name(variable, part);
        let fields =
            self.lineage(&ty).flat_map(|(record, derived)| self.unit[record].fields.iter().zip(&derived.components));
        let names: Vec<String> =
            fields.filter(|(_, component)| is_mapped(component)).map(|(field, _)| field.name.clone()).collect();
        let operand = |name: String| {
            let member = self.member(self.whole(variable), &name).ok()?;
            let text = member.object.text.clone();
            Some(Operand { variable, part: Part::Member, ..self.operand(member, text, span) })
        };
        names.into_iter().filter_map(operand).collect()
    }
}

/// An element or a section of a whole array. `list` is the text of the subscripts, with its parentheses.
fn section(
    array: Object,
    selection: Option<Selection>,
    subscripts: &[Argument],
    list: &str,
    is_for_gfortran: bool,
) -> (Object, Option<Selection>) {
    let rank = subscripts.iter().filter(|subscript| matches!(subscript.value, Subscript::Range(..))).count();
    let whole = array.text.clone();
    let mut section = Object {
        text: array.text + list,
        rank: Some(rank),
        needs_lower_bounds: false,
        is_assumed_size: false,
        is_allocatable_array: array.is_allocatable_array && rank > 0,
        is_passed_as_section: false,
        ..array
    };

    let first_of = |subscript: &Argument| match &subscript.value {
        Subscript::Value(value) => Some(value.to_string()),
        Subscript::Range(lower, ..) => lower.as_ref().map(ToString::to_string),
    };
    let first = Vec::from_iter(subscripts.iter().map(first_of));
    let may_be_components = selection.is_some() && !section.is_allocatable_array;
    let loses_offset = may_be_components || section.has_deferred_length || section.needs_type_erasure;
    let has_offset = first.iter().any(Option::is_some);
    let own = Selection { section: section.clone(), array: whole, first, suffix: String::new() };
    let selection = selection.filter(|_| rank > 0).map(|_| own.clone());
    section.selection = (is_for_gfortran && rank > 0 && has_offset && loses_offset).then(|| Box::new(own));
    (section, selection)
}

/// What `suffix` selects from each element of an object: a component, a subscript of that, or a substring.
fn part_of_elements(base: Object, selection: Option<Selection>, suffix: &str) -> (Object, Option<Selection>) {
    let selection = selection.map(|selection| Selection { suffix: selection.suffix + suffix, ..selection });
    let object = Object {
        text: base.text + suffix,
        needs_lower_bounds: false,
        is_assumed_size: false,
        is_allocatable_array: false,
        is_passed_as_section: false,
        selection: selection.clone().map(Box::new),
        ..base
    };
    (object, selection)
}

/// For an element such as `a(m, n)`, the section `a(:m, :n)`.
fn leading_section(element: &ast::Expr) -> Option<ast::Expr> {
    let mut section = element.clone();
    let ExprKind::Apply(_, subscripts) = &mut section.kind else { return None };
    for subscript in subscripts {
        let Subscript::Value(last) = &subscript.value else { return None };
        subscript.value = Subscript::Range(None, Some(Box::new(last.clone())), None);
    }
    Some(section)
}
