//! Lists of statements, control flow, and the directives that may stand in device code.

use crate::front::common::LoweredBody;
use crate::front::fortran::ast::{Arm, Label, Stmt, StmtKind as Source};
use crate::front::fortran::lower::prelude::*;
use crate::front::fortran::visit::actual;

/// Where branches go, in one region or procedure body.
#[derive(Default)]
pub struct Flow {
    pub labels: HashMap<Label, LabelId>,
    /// The labels that something branches to.
    pub targets: HashSet<Label>,
    /// The labels that the body defines, and those of them that can be reached from here.
    defined: HashSet<Label>,
    in_reach: Vec<Label>,
    pub open: Vec<OpenConstruct>,
    pub exit: Exit,
    /// The private pointers, allocatables and objects that device code associates or allocates. Each becomes a local
    /// where that happens.
    pub rebound: Vec<SymbolId>,
    /// All that have been so far, each with the text that its directive governs and its name there.
    pub rebound_names: Vec<(TextRange, String, SymbolId)>,
    /// The allocatable arrays among them that need the heap.
    pub heap_privates: HashSet<SymbolId>,
    /// Allocatables that have had lower bounds other than 1, which a later assignment might have to keep.
    pub with_own_bounds: HashSet<SymbolId>,
    /// The names of the variables that the body may change.
    pub assigned: HashSet<String>,
}

/// A construct that `exit`, `cycle` or `goto` may name.
#[derive(Default)]
pub struct OpenConstruct {
    pub name: Option<String>,
    /// A loop's own label, or one after any other construct once it is needed.
    pub label: Option<LabelId>,
    pub is_loop: bool,
    /// The labels that start the loop's next iteration.
    pub continues: Vec<Label>,
    pub index: Option<VarId>,
}

/// What `return` does.
#[derive(Clone, Default)]
pub enum Exit {
    #[default]
    Return,
    ReturnValue(Place),
    Goto(LabelId),
}

impl Flow {
    /// The flow of a body. `end` is the label of a procedure's `end` statement.
    pub fn over<'s>(body: impl IntoIterator<Item = &'s Stmt>, end: Option<Label>, exit: Exit) -> Flow {
        let mut flow = Flow { exit, in_reach: end.into_iter().collect(), ..Flow::default() };
        walk(body, &mut |stmt| {
            flow.targets.extend(stmt.targets());
            flow.defined.extend(stmt.labels());
            flow.assigned.extend(stmt.assigned_names().into_iter().map(str::to_owned));
        });
        flow
    }
}

impl<'a> BodyLowerer<'_, 'a> {
    /// Lowers a list of statements. An error in one is reported, and the next is still lowered.
    pub fn statements(&mut self, body: &'a [Stmt]) -> Fallible<()> {
        let nodes = self.operands.structure(body, self.api);
        self.nodes(&nodes)
    }

    pub fn nodes(&mut self, nodes: &[Node<'a>]) -> Fallible<()> {
        let own = self.nodes_keeping_locals(nodes)?;
        self.locals.values.retain(|symbol, _| !own.contains(symbol));
        Ok(())
    }

    /// Lowers nodes, and returns the pointers and allocatables that get their storage in them. The caller ends their
    /// scope.
    pub fn nodes_keeping_locals(&mut self, nodes: &[Node<'a>]) -> Fallible<Vec<SymbolId>> {
        let statements = Node::statements(nodes);
        let reach = self.flow.in_reach.len();
        let closing = |stmt: &Stmt| stmt.closing_label().filter(|_| !matches!(stmt.kind, Source::Do(_)));
        self.flow.in_reach.extend(statements.iter().flat_map(|stmt| stmt.label.into_iter().chain(closing(stmt))));
        let mut own = self.declare_private_pointers(&statements)?;
        let has_jumps = !self.flow.targets.is_empty() || matches!(self.flow.exit, Exit::Goto(_));

        let outer_span = self.span;
        for node in nodes {
            let (at, labels) = match node {
                Node::Statement(stmt) => (stmt.at, [stmt.label, closing(stmt)]),
                Node::Directive(governed) => (governed.at, [None, None]),
            };
            self.span = self.span_of(at);
            self.define_label(labels[0]);
            let lowered = self.within(self.scope, at, |this| {
                this.block(|this| match node {
                    Node::Statement(Stmt { kind: Source::Allocate(arguments), .. }) if !has_jumps => {
                        this.allocate(arguments).map(|arrays| own.extend(arrays))
                    }
                    Node::Statement(Stmt { kind: Source::Assign(target, value), .. }) if !has_jumps => {
                        match this.awaiting_allocation(target) {
                            Some(array) => this.allocate_by_assignment(array, value).map(|()| own.push(array)),
                            None => this.assignment(target, value),
                        }
                    }
                    Node::Statement(stmt) => this.statement(stmt),
                    Node::Directive(governed) => this.device_directive(governed),
                })
            });

            if let (Err(_), Node::Statement(Stmt { kind: Source::Allocate(arguments), .. })) = (&lowered, node) {
                self.forget_allocations(arguments);
            }
            let mut block = self.recover(lowered).unwrap_or_default();
            self.lift_shape_checks(&mut block);
            // A jump may not bypass a declaration, so if the body has jumps, each statement gets a scope of its own.
            self.emit_block(block, has_jumps);
            self.define_label(labels[1]);
        }
        self.span = outer_span;
        self.flow.in_reach.truncate(reach);
        Ok(own)
    }

    pub fn define_label(&mut self, label: Option<Label>) {
        let is_continue = |label: &Label| self.flow.open.iter().any(|open| open.continues.contains(label));
        if let Some(label) = label.filter(|label| self.flow.targets.contains(label) && !is_continue(label)) {
            self.emit_with_label(StmtKind::Label, label);
        }
    }

    fn emit_with_label(&mut self, kind: fn(LabelId) -> StmtKind, number: Label) {
        let new = || self.operands.unit.add_label(format!("label_{number}"));
        let label = *self.flow.labels.entry(number).or_insert_with(new);
        self.emit(kind(label));
    }

    /// Records the variables that a directive makes private and that its code associates or allocates.
    pub fn note_rebound(&mut self, governed: &Governed) {
        let body = Node::statements(&governed.body);
        let names = governed.private_items().map(|item| item.text.to_ascii_lowercase());
        for name in names {
            let Ok(symbol) = self.resolve_at(&name, governed.at) else { continue };
            let is_object = self.is_plain_object(symbol);
            let may_pass = is_object || self.names[symbol].is(Attribute::Pointer);
            let is_changed = associates(&body, &name) || is_object && allocates_components(&body, &name);
            if is_changed || may_pass && self.callee_associates(&body, &name) {
                self.flow.rebound.push(symbol);
                self.flow.rebound_names.push((TextRange::new(governed.at.start, governed.end), name, symbol));
                match self.names[symbol].is(Attribute::Allocatable) && self.needs_heap(symbol, &body) {
                    true => self.flow.heap_privates.insert(symbol),
                    false => self.flow.heap_privates.remove(&symbol),
                };
            }
        }
    }

    /// Whether code passes `name` to a subroutine that associates it, or allocates its components.
    fn callee_associates(&mut self, body: &[&Stmt], name: &str) -> bool {
        let mut dummies = Vec::new();
        walk(body.iter().copied(), &mut |stmt| {
            let Source::Call(callee, arguments) = &stmt.kind else { return };
            for (position, argument) in arguments.iter().enumerate() {
                if argument.value.exprs().pop().and_then(ast::Expr::as_name) == Some(name) {
                    dummies.extend(self.dummies_for(callee, position, argument));
                }
            }
        });
        dummies.into_iter().any(|dummy| self.is_repointed(dummy) || self.is_reallocated(dummy))
    }

    /// Whether a variable is a scalar that has allocatable components, and is not itself allocatable or a pointer.
    fn is_plain_object(&mut self, id: SymbolId) -> bool {
        let symbol = &self.names[id];
        symbol.dimensions.is_none()
            && !symbol.is_deferred()
            && self.element_type(id).is_ok_and(|ty| self.has_allocatables(&ty))
    }

    /// Whether a dummy is an object whose components its procedure may allocate.
    pub fn is_reallocated(&mut self, dummy: SymbolId) -> bool {
        let symbol = self.names[dummy].clone();
        let body = Vec::from_iter(self.names[symbol.scope].unit.iter().flat_map(|unit| &unit.body));
        self.is_plain_object(dummy) && (symbol.is(Attribute::Out) || allocates_components(&body, &symbol.name))
    }

    /// Whether a dummy is a pointer that its procedure associates.
    pub fn is_repointed(&self, dummy: SymbolId) -> bool {
        let symbol = &self.names[dummy];
        let body = self.names[symbol.scope].unit.iter().flat_map(|unit| &unit.body);
        symbol.is(Attribute::Pointer) && associates(&Vec::from_iter(body), &symbol.name)
    }

    fn declare_private_pointers(&mut self, statements: &[&Stmt]) -> Fallible<Vec<SymbolId>> {
        let mut pointers = self.flow.rebound.clone();
        let is_nest = matches!(statements, [Stmt { kind: Source::Do(_), .. }]);
        pointers.retain(|symbol| {
            let is_automatic =
                self.names[*symbol].is(Attribute::Allocatable) && !self.flow.heap_privates.contains(symbol);
            !is_nest && !is_automatic && !self.locals.values.contains_key(symbol)
        });
        for &symbol in &pointers {
            let value = self.declare_local(symbol, &self.names[symbol].clone())?;
            self.locals.values.insert(symbol, value);
        }
        Ok(pointers)
    }

    /// The code that a compute or `loop` directive governs.
    pub fn governed_code(&mut self, governed: &Governed<'a>) -> Fallible<LoweredBody> {
        let outer = std::mem::take(&mut self.region.cached);
        let body = self.block(|this| this.nodes(&governed.body));
        let cached = std::mem::replace(&mut self.region.cached, outer);
        Ok(LoweredBody { body: body?, cached })
    }

    fn device_directive(&mut self, governed: &Governed<'a>) -> Fallible<()> {
        let directive: &Directive = &governed.directive;
        match directive.kind {
            Kind::Loop => {
                let (pointers, failures) = (self.flow.rebound.len(), self.failure_count());
                self.note_rebound(governed);
                let associations = self.detach_private_associates(governed);
                let region = self.governed_code(governed)?;
                if self.failure_count() > failures && !region.body.iter().any(|stmt| stmt.as_loop().is_some()) {
                    self.out.extend(region.body);
                } else {
                    let within = self.region.kind;
                    let block = common::apply_loop(self, directive, region, within);
                    self.out.extend(block);
                }
                self.flow.rebound.truncate(pointers);
                self.locals.values.extend(associations);
            }
            Kind::Atomic(_) => {
                let failures = self.failure_count();
                self.region.is_atomic = true;
                let block = self.block(|this| this.nodes(&governed.body));
                self.region.is_atomic = false;
                let mut block = block?;
                if self.failure_count() == failures {
                    block = common::atomic(self, directive, block);
                }
                if self.host.multicore.is_some() && self.refuses_openmp_atomic(self.scope) {
                    ir::walk(&block, &mut |stmt| self.unit.plain_on_host.push(stmt.span));
                }
                self.out.extend(block);
            }
            Kind::Cache => {
                // Its names are resolved as private ones are, but do not become private.
                let privatised = self.region.privatised.clone();
                let cached = common::cache(self, directive);
                self.region.privatised = privatised;
                self.region.cached.extend(cached);
            }
            // Everything that a routine can reach is present already.
            Kind::Data if !self.locals.scopes.is_empty() && directive.clauses.iter().all(only_asserts) => {
                self.nodes(&governed.body)?
            }
            Kind::Routine | Kind::Declare | Kind::DeclareTarget | Kind::HostOpenMp => {}
            _ => {
                let help = "move it out of the compute region, or out of the routine that the region calls";
                let problem = codes::MISPLACED_DIRECTIVE.at(directive.span, "this directive cannot run on the device");
                return Err(problem.help(help));
            }
        }
        Ok(())
    }

    fn statement(&mut self, stmt: &'a Stmt) -> Fallible<()> {
        match &stmt.kind {
            Source::Specification(_) | Source::Format(_) | Source::Continue | Source::Directive(_) => Ok(()),
            Source::Assign(target, value) => self.assignment(target, value),
            Source::PointerAssign(pointer, target) => self.pointer_assignment(pointer, Some(target)),
            Source::Nullify(pointers) => pointers.iter().try_for_each(|pointer| self.pointer_assignment(pointer, None)),
            Source::Call(callee, arguments) if self.intrinsic_named(callee) == Some("move_alloc") => {
                self.move_allocation(arguments)
            }
            Source::Call(procedure, arguments) => self.call_statement(procedure, arguments),
            Source::If(arms, _) => self.named_construct(stmt, |this| this.if_arms(arms)),
            Source::LogicalIf(condition, action) => {
                let condition = self.condition(Some(condition))?;
                if condition.as_int() == Some(0) {
                    return Ok(());
                }
                self.when(condition, |this| {
                    let lowered = this.block(|this| this.statement(action));
                    let block = this.recover(lowered).unwrap_or_default();
                    this.out.extend(block);
                    Ok(())
                })
            }
            Source::ArithmeticIf(value, labels) => self.arithmetic_if(value, labels),
            Source::Do(repeat) => self.do_loop(stmt, repeat),
            Source::SelectCase(value, arms, _) => self.named_construct(stmt, |this| this.select_case(value, arms)),
            Source::Where(arms) => self.where_construct(arms),
            Source::Forall(header, body) => self.forall(header, body),
            Source::Block(body, _) => self.named_construct(stmt, |this| {
                let scope = this.construct_scope(body);
                let block = this.with_locals(scope, |this| this.statements(body))?;
                this.emit(StmtKind::Block(block));
                Ok(())
            }),
            Source::Associate(names, body, _) => self.named_construct(stmt, |this| this.associate(names, body)),
            Source::Cycle(name) => self.leave(name.as_deref(), true),
            Source::Exit(name) => self.leave(name.as_deref(), false),
            Source::Goto(label) => self.goto(*label),
            Source::ComputedGoto(labels, value) => {
                let value = self.subscript_value(value).map(|value| self.reusable("choice", value))?;
                let is = |number| binary(BinaryOp::Equal, value.clone(), Expr::int(number, value.ty.clone()));
                (1..).zip(labels).try_for_each(|(number, &label)| self.when(is(number), |this| this.goto(label)))
            }
            Source::Return(None) => self.emit_return(),
            Source::Return(Some(_)) => Err(self.alternate_return()),
            Source::Stop { is_error, code } => self.stop(*is_error, code.as_ref()),
            Source::Write { unit, format, advance, has_other_controls, items } => {
                let stream = self.output_stream(unit.as_ref(), *has_other_controls)?;
                self.write(stream, format.as_ref(), advance.as_ref(), items)
            }
            Source::Allocate(arguments) => self.conditional_allocation(arguments),
            Source::Deallocate(arguments) => self.deallocate(arguments),
            Source::SelectType(name, selector, arms, _) => {
                self.named_construct(stmt, |this| this.select_type(name.as_deref(), selector, arms))
            }
            // A kernel's output appears when it ends, whatever it asks for.
            Source::Other(keyword) if keyword == "flush" => Ok(()),
            Source::Other(keyword) => {
                Err(self.unsupported(format!("`{keyword}`"), "do it on the host, before or after the region"))
            }
            Source::Unparsed => Err(self.unparsed("statement")),
        }
    }

    pub fn emit_return(&mut self) -> Fallible<()> {
        self.emit(match self.flow.exit.clone() {
            Exit::Return => StmtKind::Return(None),
            Exit::ReturnValue(result) => StmtKind::Return(Some(result.load())),
            Exit::Goto(end) => StmtKind::Goto(end),
        });
        Ok(())
    }

    /// Emits a construct that is not a loop, and the label that `exit` from it goes to.
    fn named_construct(&mut self, stmt: &Stmt, work: impl FnOnce(&mut Self) -> Fallible<()>) -> Fallible<()> {
        self.flow.open.push(OpenConstruct { name: stmt.name.clone(), ..OpenConstruct::default() });
        let result = work(self);
        if let Some(after) = self.flow.open.pop().and_then(|open| open.label) {
            self.emit(StmtKind::Label(after));
        }
        result
    }

    /// Lowers `exit` or `cycle`.
    fn leave(&mut self, name: Option<&str>, is_cycle: bool) -> Fallible<()> {
        let is_meant = |open: &&mut OpenConstruct| name.map_or(open.is_loop, |name| open.name.as_deref() == Some(name));
        let Some(open) = self.flow.open.iter_mut().rfind(is_meant) else {
            return Err(match self.in_routine {
                true => self.invalid("there is no such loop around this statement"),
                false => codes::BRANCH_OUT.at(self.span, "this branch leaves a compute construct"),
            });
        };
        let new = || self.operands.unit.add_label(format!("after_{}", name.unwrap_or_default()));
        let label = *open.label.get_or_insert_with(new);
        let branch = match (open.is_loop, is_cycle) {
            (true, true) => StmtKind::Continue,
            (true, false) => StmtKind::Break,
            (false, _) => StmtKind::Goto,
        };
        self.emit(branch(label));
        Ok(())
    }

    fn goto(&mut self, label: Label) -> Fallible<()> {
        let flow = &self.flow;
        let continued = flow.open.iter().rfind(|open| open.continues.contains(&label));
        if let Some(repeat) = continued.and_then(|open| open.label) {
            self.emit(StmtKind::Continue(repeat));
            return Ok(());
        }
        if !flow.in_reach.contains(&label) && (flow.defined.contains(&label) || self.in_routine) {
            return Err(self.invalid(format!("label {label} is not in this block or in one around it")));
        }
        self.emit_with_label(StmtKind::Goto, label);
        Ok(())
    }

    fn arithmetic_if(&mut self, value: &ast::Expr, [negative, none, positive]: &[Label; 3]) -> Fallible<()> {
        let value = self.scalar(value)?;
        if !matches!(value.ty, Type::Int(_) | Type::Real(_)) {
            return Err(self.invalid("an arithmetic `if` needs an integer or a real"));
        }
        let value = self.reusable("value", value);
        self.when(binary(BinaryOp::Less, value.clone(), zero(&value.ty)), |this| this.goto(*negative))?;
        self.when(binary(BinaryOp::Equal, value.clone(), zero(&value.ty)), |this| this.goto(*none))?;
        self.goto(*positive)
    }

    fn if_arms(&mut self, arms: &'a [Arm<Option<ast::Expr>>]) -> Fallible<()> {
        let Some((arm, rest)) = arms.split_first() else { return Ok(()) };
        let condition = self.condition(arm.test.as_ref());
        let condition = self.recover(condition).unwrap_or(Expr::truth(true));
        // A branch that a constant rules out may hold what only the host can run.
        let known = condition.as_int();
        let then = self.block(|this| if known == Some(0) { Ok(()) } else { this.statements(&arm.body) })?;
        let otherwise = self.block(|this| {
            this.within(this.scope, this.at, |this| this.if_arms(if known == Some(1) { &[] } else { rest }))
        })?;
        match condition.as_int() {
            Some(0) => self.emit_block(otherwise, true),
            Some(_) => self.emit_block(then, true),
            None => self.emit(StmtKind::If(condition, then, otherwise)),
        }
        Ok(())
    }

    /// Emits a block's statements. If `ends_scope` is set, the variables that they declare end with them.
    pub fn emit_block(&mut self, block: Block, ends_scope: bool) {
        if ends_scope && block.iter().any(|stmt| stmt.introduced().is_some()) {
            self.emit(StmtKind::Block(block));
        } else {
            self.out.extend(block);
        }
    }

    fn associate(&mut self, names: &'a [(String, ast::Expr)], body: &'a [Stmt]) -> Fallible<()> {
        let scope = self.construct_scope(&[]);
        let block = self.block(|this| {
            for (name, selector) in names {
                if let Some(pointer) = selector.root().filter(|root| associates(&Vec::from_iter(body), root))
                    && this.resolve(pointer).is_ok_and(|id| this.names[id].is(Attribute::Pointer))
                {
                    let what = format!("changing the pointer `{pointer}` while `{name}` is associated through it");
                    return Err(this.unsupported(what, "use a second pointer instead of `associate`"));
                }
                let value = this.association(name, selector)?;
                let symbol = this.names.associate(scope, name, selector);
                this.locals.values.insert(symbol, value);
            }
            this.within(scope, this.at, |this| this.statements(body))
        })?;
        self.emit_block(block, true);
        Ok(())
    }

    /// The value of an associate name: a variable with its subscripts evaluated now, or the current value of an
    /// expression.
    pub fn association(&mut self, name: &str, selector: &ast::Expr) -> Fallible<Value> {
        let is_variable = self.is_designator(selector);
        let outer = std::mem::replace(&mut self.pins_subscripts, is_variable);
        let value = self.expression(selector);
        self.pins_subscripts = outer;

        let value = value?;
        let has_storage = value.is_stored() || value.as_scalar().is_some_and(|it| self.is_substring(it));
        Ok(match value {
            _ if is_variable && has_storage => value,
            Value::Scalar(scalar) => Value::Scalar(self.hold(name, scalar)),

            Value::Array(array) => Value::Array(self.evaluated(name, &array)?),
        })
    }
}

fn only_asserts(clause: &Clause) -> bool {
    matches!(clause.kind, ClauseKind::Data(DataAction::Present | DataAction::DevicePointer, _))
}

/// Whether code assigns all of the object `name`, or allocates or deallocates its components.
fn allocates_components(body: &[&Stmt], name: &str) -> bool {
    any_statement(body.iter().copied(), &|stmt| match &stmt.kind {
        Source::Assign(target, _) => target.as_name() == Some(name),
        Source::Allocate(arguments) | Source::Deallocate(arguments) => {
            allocated_objects(arguments).any(|object| object.root() == Some(name))
        }
        _ => false,
    })
}

/// Whether code changes what the pointer or allocatable `name` refers to.
fn associates(body: &[&Stmt], name: &str) -> bool {
    let is_named = |object: &ast::Expr| object.without_subscripts().as_name() == Some(name);
    any_statement(body.iter().copied(), &|stmt| match &stmt.kind {
        Source::PointerAssign(pointer, _) => is_named(pointer),
        Source::Nullify(pointers) => pointers.iter().any(is_named),
        Source::Call(callee, arguments) if callee.as_name() == Some("c_f_pointer") => {
            actual(arguments, 1, "fptr").is_some_and(is_named)
        }
        Source::Call(callee, arguments) if callee.as_name() == Some("move_alloc") => {
            actual(arguments, 1, "to").is_some_and(|to| to.as_name() == Some(name))
        }
        Source::Allocate(arguments) => allocated_objects(arguments).any(is_named),
        _ => false,
    })
}
