//! Hoists to the host the expressions that device code cannot evaluate but that are invariant in a region.
//!
//! For example, `name == 'upwind'` with a `character(*)` dummy becomes a firstprivate truth value.

use crate::front::fortran::ast::{Argument, ExprKind};
use crate::front::fortran::lower::prelude::*;

const LONGEST_SUBSTRING: i64 = 32;

impl BodyLowerer<'_, '_> {
    /// Has the host evaluate an expression that could not be lowered, if that is possible.
    pub fn hoist_to_host(&mut self, expr: &ast::Expr) -> Option<Expr> {
        if self.in_routine || self.names.unit_of(self.scope) != self.names.unit_of(self.site) {
            return None;
        }
        if let Some(substring) = self.host_substring(expr) {
            return Some(substring);
        }

        let ty = match &expr.kind {
            ExprKind::Binary(op, left, right) if op.is_comparison() && self.is_fixed(left) && self.is_fixed(right) => {
                Type::BOOL
            }
            // A constant that only the host compiler can work out, such as one that calls a Bessel function.
            ExprKind::Name(_) => {
                let symbol = self.host_symbol(expr).filter(|&symbol| self.names[symbol].is_constant())?;
                self.variable_type(symbol).ok()?
            }
            ExprKind::Apply(base, arguments) if self.intrinsic_named(base) == Some("associated") => {
                let mut operands = arguments.iter().flat_map(|argument| argument.value.exprs());
                operands.all(|operand| self.host_symbol(operand).is_some()).then_some(Type::BOOL)?
            }
            _ => match self.intrinsic_of(expr)? {
                ("len" | "len_trim", text) if self.is_fixed(text) => self.integer(),
                ("present", dummy) if self.host_symbol(dummy).is_some() => Type::BOOL,
                _ => return None,
            },
        };

        // The host passes an integer, which for a real holds its bits.
        let (inquiry, passed) = match ty {
            Type::BOOL if expr.as_name().is_none() => (Inquiry::Value, Type::BOOL),
            Type::Int(size) => (Inquiry::Value, Type::Int(size)),
            Type::Real(size @ ..=8) => (Inquiry::Bits(size), Type::Int(size)),
            _ => return None,
        };
        let value = self.host_inquired(inquiry, expr, expr.to_string()).convert(&passed);
        Some(if passed == ty { value } else { Expr::intrinsic(Intrinsic::Reinterpret, vec![value], ty) })
    }

    /// Lowers a loop bound. The host evaluates a call such as `self%count()`, so it may reach an override that this file
    /// cannot see. Where the device may hold newer data, the kernel repeats the call for the types that it knows.
    pub fn loop_bound(&mut self, bound: &ast::Expr) -> Fallible<Expr> {
        let Some((object, procedure)) = self.hoistable_call(bound) else { return self.subscript_value(bound) };
        let on_host = self.host_inquired(Inquiry::Value, bound, bound.to_string());
        let is_mapped = self.operands.designated(object).is_ok_and(|it| self.is_mapped_around(it.variable));
        if self.region.is_at_head_of_nest && !is_mapped && !self.is_device_routine(procedure) {
            return Ok(on_host);
        }
        let Ok((call, on_device)) = self.capture(|this| this.subscript_value(bound)) else { return Ok(on_host) };

        let object = self.reference(object)?;
        let Some(tag) = self.dynamic_type(&object)? else { return Ok(on_host) };
        let mut known = self.extensions(object.ty());
        known.retain(|ty| !self.is_abstract(ty));
        let (is_known, value) = (self.is_any_type(&tag, &known), self.add_local("bound", Type::I64));
        let assign = StmtKind::Assign(self.unit.place(value), wide(on_device)).at(self.span);
        self.emit(StmtKind::Declare(value, Some(on_host)));
        self.emit(StmtKind::If(is_known, [call, vec![assign]].concat(), Block::new()));
        Ok(self.unit.load(value))
    }

    /// The object and the procedure, if a bound calls a pure binding with no arguments on an object that is unchanged.
    fn hoistable_call<'e>(&mut self, bound: &'e ast::Expr) -> Option<(&'e ast::Expr, ScopeId)> {
        let ExprKind::Apply(callee, arguments) = &bound.kind else { return None };
        let ExprKind::Component(object, name) = &callee.kind else { return None };
        let is_at_site = !self.in_routine && self.scope == self.site;
        let symbol = self.host_symbol(object).filter(|_| is_at_site && arguments.is_empty())?;
        let ty = self.analyse(object).ok().filter(|object| object.rank() == 0)?.ty;
        let [(ast::TypeBinding { is_final: false, .. }, procedure)] = &self.bindings(&ty, name)[..] else {
            return None;
        };
        self.analyse(object).ok()?.traits.filter(|traits| traits.is_polymorphic)?;
        let is_unchanged = self.names[symbol].is(Attribute::In) || self.region.is_at_head_of_nest;
        let is_safe = !self.names[symbol].is(Attribute::Optional) && self.has_prefix(procedure.scope?, Attribute::Pure);
        (is_unchanged && is_safe).then_some((object, procedure.scope?))
    }

    /// `text(1:2)` with constant bounds, as the code of each character.
    fn host_substring(&mut self, expr: &ast::Expr) -> Option<Expr> {
        let ExprKind::Apply(text, range) = &expr.kind else { return None };
        let [Argument { value: Subscript::Range(first, Some(last), None), .. }] = &range[..] else { return None };
        let symbol = self.host_symbol(text).filter(|_| self.is_fixed(text))?;
        let is_text =
            self.names.type_spec(symbol)?.0.base == BaseType::Character && self.names[symbol].dimensions.is_none();
        let first = first.as_ref().map_or(Ok(1), |first| self.constant_integer(first)).ok()?;
        let last = self.constant_integer(last).ok().filter(|last| is_text && (1..=LONGEST_SUBSTRING).contains(last))?;
        let code = |at| self.host_inquired(Inquiry::Character(at), text, format!("{text}({at})")).convert(&CHARACTER);
        let characters = (first.max(1)..=last).map(code).collect();
        Some(self.text(characters))
    }

    /// The host's answer about an expression. It is 0 if an operand has no storage, which the region may test first.
    fn host_inquired(&mut self, inquiry: Inquiry, expr: &ast::Expr, name: String) -> Expr {
        let object = Object {
            text: expr.to_string(),
            guards: ir::unique(self.guards_of(expr).into_iter()),
            ..Object::default()
        };
        self.host_evaluated(HostInput::Inquiry(inquiry, object), name, expr.at)
    }

    /// The conditions under which the host can evaluate an expression.
    fn guards_of(&mut self, expr: &ast::Expr) -> Vec<Guard> {
        let operands = match &expr.kind {
            ExprKind::Name(_) | ExprKind::Component(..) => {
                let is_variable = self.host_symbol(expr).is_some_and(|id| !self.names[id].is_constant());
                let designated = is_variable.then(|| self.operands.designated(expr).ok()).flatten();
                return designated.map_or_else(Vec::new, |it| it.object.guards);
            }
            ExprKind::Apply(base, arguments) => match (self.intrinsic_named(base), &base.kind) {
                // These ask about the argument itself, so only its parent must exist.
                (Some("associated" | "present"), _) => {
                    let parent = |argument: &'_ ast::Expr| match &argument.kind {
                        ExprKind::Component(parent, _) => Some((**parent).clone()),
                        _ => None,
                    };
                    arguments.iter().flat_map(|argument| argument.value.exprs()).filter_map(parent).collect()
                }
                (None, ExprKind::Component(object, _)) if arguments.is_empty() => vec![(**object).clone()],
                _ => arguments.iter().flat_map(|argument| argument.value.exprs()).cloned().collect(),
            },
            _ => expr.operands().into_iter().cloned().collect(),
        };
        operands.iter().flat_map(|operand| self.guards_of(operand)).collect()
    }

    /// A new firstprivate variable that holds an integer or logical input.
    pub fn host_evaluated(&mut self, input: HostInput, name: String, at: TextRange) -> Expr {
        let source = HostSource::Site(self.input(input));
        let host = HostVariable { is_constant: true, ..HostVariable::new(source) };
        let span = self.span_of(at);
        let variable = self.add_variable(&name, Type::I64, span, Storage::Host(host));
        self.region.hoisted.push(variable);
        self.unit.load(variable)
    }

    /// The symbol that a name or a chain of components starts with, if the name means the same at the directive.
    fn host_symbol(&mut self, mut designator: &ast::Expr) -> Option<SymbolId> {
        while let ExprKind::Component(base, _) = &designator.kind {
            designator = base;
        }
        let name = designator.as_name()?;
        let [here, there] = [self.scope, self.site].map(|scope| self.names.variable(scope, name, designator.at).ok());
        here.filter(|_| here == there)
    }

    /// Whether an operand is invariant: a constant, or a variable that is always present and that has no device form,
    /// so that device code cannot change it.
    fn is_fixed(&mut self, operand: &ast::Expr) -> bool {
        if let Some(("trim" | "adjustl", text)) = self.intrinsic_of(operand) {
            return self.is_fixed(text);
        }
        let symbol = self.host_symbol(operand);
        match self.analyse(operand) {
            Ok(info) => {
                let is_seen = symbol.is_some() || operand.operands().is_empty() && operand.root().is_none();
                info.as_scalar().is_some_and(is_literal) && is_seen
            }
            Err(problem) => {
                *problem.code == codes::UNSUPPORTED && symbol.is_some_and(|id| !self.names[id].is(Attribute::Optional))
            }
        }
    }
}
