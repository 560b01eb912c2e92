//! Lowers the functions that run on the device (§2.15). One that is defined in this file needs no `routine` directive.

use std::collections::{HashMap, VecDeque};
use std::mem;
use std::rc::Rc;

use super::host_code::HostFunction;
use super::sequencing::has_effects;
use super::statements::DeviceCode;
use crate::analysis::effects::EffectAnalysis;
use crate::diag::{Fallible, codes};
use crate::directive::{Api, Binding};
use crate::front::c::context::{Context, Lowerer};
use crate::front::c::directives::Placed;
use crate::front::c::parse::ast::{self, Derivation, External, Gap};
use crate::front::c::sema::names::Symbol;
use crate::front::c::sema::types::{CType, Signature};
use crate::front::common::postponed::{self, Postponed};
use crate::front::common::{self, RoutineRequest};
use crate::ir::{self, Block, Place, Routine, RoutineId, Stmt, StmtKind, Variable};
use crate::source::TextRange;

#[derive(Debug)]
pub struct Function {
    pub name: String,
    pub at: TextRange,
    pub signature: Rc<Signature>,
    pub definition: Option<TextRange>,
    /// `static`, or an inline definition: other files cannot call it.
    pub is_internal: bool,
    /// A system header declares it, and the user does not define it.
    pub is_library: bool,
}

impl Function {
    /// A function of the user's that another file defines.
    pub fn declared(name: &str, at: TextRange, signature: Rc<Signature>) -> Function {
        Function { name: name.to_owned(), at, signature, definition: None, is_internal: false, is_library: false }
    }
}

#[derive(Debug, Default)]
pub struct Routines<'t> {
    /// The `routine` or `declare target` directive of each function that has one.
    directives: HashMap<String, &'t Placed>,
    /// The names of those functions, in the order of their directives.
    pub marked: Vec<String>,
    lowered: HashMap<String, (RoutineId, Rc<Signature>)>,
    /// The routines whose bodies are still to be lowered. A work list keeps a long chain of calls off the stack.
    waiting: VecDeque<(RoutineId, Rc<Function>)>,
}

impl<'t> Routines<'t> {
    pub fn mark(&mut self, name: String, placed: &'t Placed) {
        if !self.directives.contains_key(&name) {
            self.marked.push(name.clone());
            self.directives.insert(name, placed);
        }
    }

    fn request(&self, name: &str) -> Option<RoutineRequest> {
        self.directives.get(name).map(|placed| common::routine(&placed.directive))
    }

    pub fn is_bound(&self, name: &str) -> bool {
        self.request(name).is_some_and(|request| request.binding.is_some())
    }

    pub fn is_sequential(&self, name: &str) -> bool {
        self.request(name).is_none_or(|request| request.level.is_none())
    }

    /// Forgets the routines that have been removed from the unit, which are those from this position on.
    pub fn forget_from(&mut self, position: usize) {
        self.lowered.retain(|_, (id, _)| (id.0 as usize) < position);
    }

    pub fn runs_on_device(&self, name: &str) -> bool {
        self.directives.contains_key(name) || self.lowered.contains_key(name)
    }
}

impl Lowerer<'_> {
    /// The routine that a call at `at` reaches, after any `bind` clause.
    pub fn routine(&mut self, function: &Rc<Function>, at: TextRange) -> Fallible<(RoutineId, Rc<Signature>)> {
        let request = self.routines.request(&function.name);
        let Some(binding) = request.as_ref().and_then(|request| request.binding.as_ref()) else {
            return self.own_routine(function, request.as_ref(), None, at);
        };
        let (Binding::Name(bound) | Binding::Symbol(bound)) = binding;
        match (self.lookup_global(&bound.text, at), binding) {
            (Some(Symbol::Function(target)), _) => {
                let own = self.routines.request(&target.name);
                self.own_routine(&target, own.as_ref().or(request.as_ref()), None, at)
            }
            (_, Binding::Symbol(_)) => {
                let external = Function::declared(&bound.text, function.at, function.signature.clone());
                self.own_routine(&Rc::new(external), request.as_ref(), Some(bound.text.clone()), at)
            }
            _ => Err(codes::UNRESOLVED_NAME.at(bound.span, format!("`{}` is not a function", bound.text))),
        }
    }

    /// The IR routine for a function. On first use it is declared, and its body is queued.
    fn own_routine(
        &mut self,
        function: &Rc<Function>,
        request: Option<&RoutineRequest>,
        symbol: Option<String>,
        at: TextRange,
    ) -> Fallible<(RoutineId, Rc<Signature>)> {
        let Function { name, signature, .. } = &**function;
        if let Some(known) = self.routines.lowered.get(name) {
            return Ok(known.clone());
        }

        let span = self.span(function.at);
        // The device headers define these, as another file's routines.
        let is_heap = function.is_library && matches!(name.as_str(), "malloc" | "calloc" | "free");
        let symbol = if is_heap { Some(format!("accx_{name}")) } else { symbol };
        if function.definition.is_none() && function.is_library && !is_heap {
            let message = format!("the library function `{name}` has no device version");
            let help = "call it outside the compute region; docs/support.md lists the functions that device code has";
            return Err(codes::NO_DEVICE_ROUTINE.at(self.span(at), message).help(help));
        }
        if function.definition.is_none() && request.is_none() && !is_heap {
            let message = format!("`{name}` is not defined in this file, and has no `routine` directive");
            return Err(codes::NO_DEVICE_ROUTINE.at(self.span(at), message).label(span, "declared here"));
        }
        let result = self.check_signature(signature, at)?;

        let parameters =
            signature.parameters.iter().map(|ty| self.unit.add_local("parameter", ty.ir(), span)).collect();
        let is_shared = request.is_some() && !function.is_internal;
        let id = self.unit.add_routine(Routine {
            name: name.clone(),
            span,
            parameters,
            result,
            level: request.and_then(|request| request.level),
            symbol: symbol.or_else(|| is_shared.then(|| name.clone())),
            ..Routine::default()
        });
        self.routines.lowered.insert(name.clone(), (id, signature.clone()));
        self.routines.waiting.push_back((id, function.clone()));
        Ok((id, signature.clone()))
    }

    /// Fails unless device code can call a function of this type. Returns the type of its result.
    pub fn check_signature(&mut self, signature: &Signature, at: TextRange) -> Fallible<Option<ir::Type>> {
        if signature.is_variadic {
            return Err(self.unsupported(at, "a function with a variable number of arguments"));
        }
        let result = Some(&signature.result).filter(|&ty| *ty != CType::Void);
        for ty in signature.parameters.iter().chain(result) {
            self.complete(ty, at)?;
        }
        Ok(result.map(CType::ir))
    }

    /// Lowers the routines that regions call, and those that other files may call.
    pub fn lower_routines(&mut self) {
        for name in self.routines.marked.clone() {
            if let Some(Symbol::Function(function)) = self.lookup_global(&name, self.routines.directives[&name].line)
                && !function.is_internal
                && !self.routines.is_bound(&name)
                && function.definition.is_some()
                && !function.is_library
            {
                let lowered = self.routine(&function, function.at);
                self.report(lowered);
            }
        }
        let mut waiting = Postponed::new();
        self.lower_waiting_routines(Some(&mut waiting));
        self.define_dispatchers();
        postponed::report(waiting, &self.unit, &|_, _| false, self.diagnostics);
    }

    /// The errors that can wait go into `postponed`, if it is given.
    pub fn lower_waiting_routines(&mut self, mut postponed: Option<&mut Postponed>) {
        while let Some((id, function)) = self.routines.waiting.pop_front() {
            let Some(definition) = function.definition else { continue };
            let parsed = self.parse_function(definition);
            let Some(parsed) = self.report(parsed) else { continue };

            self.function = HostFunction::new(&function.name, &parsed);
            let has_target = self.unit.constructs.iter().any(|construct| construct.openmp.is_some());
            let unmarked = if has_target { Api::OpenMp } else { Api::OpenAcc };
            self.code = DeviceCode {
                span: self.unit[id].span,
                result: Some(function.signature.result.clone()),
                api: Some(self.routines.directives.get(&function.name).map_or(unmarked, |placed| placed.directive.api)),
                postponed: postponed.is_some().then(Vec::new),
                ..DeviceCode::default()
            };

            self.context = Context::Device;
            let mut body = self.scoped(|this| this.routine_body(id, &parsed));
            self.eliminate_inward_gotos(&mut body);
            self.resolve_parts_in_routine(&mut body);
            self.check_global_pointers(&body);
            self.context = Context::Host;
            self.unit[id].body = Some(body);
            if let Some((postponed, problems)) = postponed.as_mut().zip(self.code.postponed.take()) {
                postponed.insert(id, problems);
            }
        }
    }

    /// Refuses a routine that changes a global pointer. Each launch passes the pointer by value, so the change would
    /// reach neither the host nor a later kernel.
    fn check_global_pointers(&mut self, body: &[Stmt]) {
        let analysis = EffectAnalysis::intraprocedural(&self.unit);
        ir::walk(body, &mut |stmt| {
            let mut changed = analysis.header_effects(stmt).assigned;
            // Even an atomic read needs the pointer's address.
            changed.extend(stmt.places().into_iter().filter_map(Place::whole));
            let changed = changed.into_iter().map(|variable| &self.unit[variable]);
            for Variable { name, .. } in changed.filter(|variable| variable.is_host() && variable.ty.is_pointer()) {
                let message = format!("a routine cannot change the global pointer `{name}`, or take its address");
                let problem = codes::UNSUPPORTED.at(stmt.span, message);
                self.diagnostics.push(problem.help("pass the pointer as an argument, or make it a member of a struct"));
            }
        });
    }

    pub fn parse_function(&self, at: TextRange) -> Fallible<Box<ast::Function>> {
        match self.parse(at, |parser, is_typedef| parser.external(at, is_typedef))? {
            External::Function(function) => Ok(function),
            External::Declaration(_) => Err(self.gap(Gap::Syntax, at)),
        }
    }

    fn routine_body(&mut self, id: RoutineId, function: &ast::Function) -> Block {
        let parameters = function.declarator.parameters().map_or(&[][..], |parameters| &parameters.list);
        for (parameter, variable) in parameters.iter().zip(self.unit[id].parameters.clone()) {
            if let Some(Derivation::Array(Some(size), _)) = parameter.declarator.derivations.last()
                && has_effects(size)
            {
                let evaluated = self.effects(size);
                self.report(evaluated);
            }
            let declared = self.parameter_type(parameter);
            self.enumerated.extend(declared.may_be_enumeration.then_some(variable));
            if let Some(name) = &parameter.declarator.name {
                (self.unit[variable].name, self.unit[variable].span) =
                    (name.clone(), self.span(parameter.declarator.at));
                self.scopes.declare(name, Symbol::Device(variable, declared.ty, None));
            }
        }

        function.body.iter().for_each(|statement| self.statement(statement));
        // C lets a function end without a value if the caller does not use it; C++ does not.
        if let Some(ty) = self.unit[id].result.clone()
            && !self.code.block.last().is_some_and(|last| matches!(last.kind, StmtKind::Return(_)))
        {
            self.emit(StmtKind::Return(Some(super::operators::zero(&ty))));
        }
        mem::take(&mut self.code.block)
    }
}
