//! Visits the statements of host code, and adds a construct for each directive among them.

use super::declare::{actions, as_action};
use super::{HostLoop, HostWalker};
use crate::front::fortran::ast::{Stmt, StmtKind, TypeGuard};
use crate::front::fortran::host::{Action, ConstructSite, HostProcedure, INTRINSICS};
use crate::front::fortran::lower::prelude::*;

impl<'a> HostWalker<'_, 'a> {
    /// Handles a program unit or a procedure, and the procedures in it.
    pub fn program_unit(&mut self, unit: &'a ProgramUnit, parent: Option<ScopeId>) {
        let has_work =
            self.follows_allocations || self.may_call_runtime || self.walks_all || unit.has_directive(&|_| true);
        if !has_work && parent.is_none_or(|parent| self.annotations(parent).is_empty()) {
            return;
        }

        let scope = self.names.unit_scope(unit, parent);
        (self.scope, self.at) = (scope, unit.header);
        self.data_constructs.clear();
        if self.dialect.multicore && self.refuses_openmp_atomic(scope) {
            self.host.multicore.iter_mut().for_each(|multicore| multicore.pure_procedures.push(unit.at));
        }
        self.declare_in_unit(unit);
        self.host_body(scope, &unit.body);
        self.hide_localities(&unit.body);
        self.unit.host_steps.push(HostStep::ProcedureEnd);
        self.keep_sequences(unit);

        self.refuse_between_procedures(&unit.stray_directives);
        if self.is_device_routine(scope) {
            self.at = unit.header;
            BodyLowerer::new(self, false).export(scope);
        }
        unit.procedures.iter().for_each(|procedure| self.program_unit(procedure, Some(scope)));
    }

    fn refuse_between_procedures(&mut self, sources: &[ast::Directive]) {
        for source in sources {
            let Some(Directive { span, kind, .. }) = self.parse_directive(source) else { continue };
            if !matches!(kind, Kind::Routine | Kind::DeclareTarget | Kind::HostOpenMp) {
                self.diagnostics.push(codes::MISPLACED_DIRECTIVE.at(span, "this directive stands between procedures"));
            }
        }
    }

    fn host_nodes(&mut self, nodes: &[Node<'a>]) {
        let mut open = common::OpenSequence::default();
        for node in nodes {
            let start = self.sequences.mark();
            match node {
                Node::Statement(stmt) => self.host_statement(stmt),
                Node::Directive(governed) => {
                    self.at = governed.at;
                    let result = self.host_directive(governed);
                    self.diagnostics.take(result);
                }
            }
            // What follows the terminal statement of `do 10` is outside that loop.
            let end = Some(node.end()).filter(|&end| self.loops.last().is_none_or(|outer| outer.end != end));
            self.sequences.end_statement(&mut open, start, end);
        }
        self.sequences.end_block(&mut open);
    }

    fn host_body(&mut self, scope: ScopeId, body: &'a [Stmt]) {
        let outer = std::mem::replace(&mut self.scope, scope);
        let nodes = self.structure(body, None);
        self.host_nodes(&nodes);
        self.scope = outer;
    }

    fn host_statement(&mut self, stmt: &'a Stmt) {
        if self.offload_concurrent(stmt) {
            return;
        }
        self.note_barrier(stmt);
        if self.may_call_runtime && self.host.is_for_gfortran {
            self.data_routine_calls(stmt);
        }
        if self.dialect.cuda_fortran && self.follow_device_variables(stmt) {
            return self.sequences.barrier();
        }
        let outer = self.scope;
        outline(stmt, &mut self.unit.host_steps);
        if let Some((inner, action)) = as_action(stmt) {
            let ends_loop = stmt.label.is_some() && self.loops.last().is_some_and(|last| last.terminal == stmt.label);
            if self.may_call_runtime {
                let result = self.attachment(inner, &action, ends_loop);
                self.diagnostics.take(result);
            }
            if self.follows_allocations {
                if !ends_loop {
                    self.implicit_allocation(inner, &action);
                }
                self.allocation(inner, action);
            }
            return;
        }

        match &stmt.kind {
            StmtKind::Do(repeat) => {
                let (header, terminal, is_concurrent) =
                    (repeat.header, repeat.terminal, stmt.as_concurrent().is_some());
                self.loops.push(HostLoop { header, terminal, end: stmt.at.end, is_concurrent });
                self.unit.host_steps.push(HostStep::LoopStart);
                let start = self.sequences.mark();
                match repeat.control {
                    ast::DoControl::Concurrent(_) => self.pure_body(&repeat.body),
                    _ => self.host_body(outer, &repeat.body),
                }
                self.sequences.end_loop(start);
                self.unit.host_steps.push(HostStep::LoopEnd);
                self.loops.pop();
            }
            StmtKind::Block(body, end) => {
                let (scope, open) = (self.construct_scope(body), self.data_constructs.len());
                self.scope = scope;
                self.declare_in_block(body, *end);
                self.host_body(scope, body);
                self.scope = outer;
                self.data_constructs.truncate(open);
            }
            StmtKind::Associate(names, body, _) => {
                let scope = self.construct_scope(&[]);
                for (name, selector) in names {
                    let symbol = self.names.associate(scope, name, selector);
                    if self.dialect.cuda_fortran && self.is_staged(selector) {
                        self.names[symbol].attributes.push(Attribute::Device);
                    }
                }
                self.host_body(scope, body);
            }
            StmtKind::SelectType(name, selector, arms, _) => {
                for arm in arms {
                    let scope = self.construct_scope(&[]);
                    if let Some(name) = name.as_deref().or(selector.root()) {
                        let symbol = self.names.associate(scope, name, selector);
                        match &arm.test {
                            TypeGuard::Type(ty) => self.names[symbol].ty = Some(ty),
                            TypeGuard::Rank(rank) => self.names[symbol].rank = Some(rank),
                            TypeGuard::Default => {}
                        }
                    }
                    self.host_body(scope, &arm.body);
                }
            }
            StmtKind::Where(_) | StmtKind::Forall(..) => {
                stmt.bodies().into_iter().for_each(|body| self.pure_body(body))
            }
            _ => stmt.bodies().into_iter().for_each(|body| self.host_body(outer, body)),
        }
    }

    /// Walks statements among which no call of the runtime may stand.
    fn pure_body(&mut self, body: &'a [Stmt]) {
        let outer = std::mem::take(&mut self.follows_allocations);
        self.host_body(self.scope, body);
        self.follows_allocations = outer;
    }

    fn host_directive(&mut self, governed: &Governed<'a>) -> Fallible<()> {
        let directive = &governed.directive;
        self.sequences.directive(directive);
        match directive.kind {
            Kind::Routine | Kind::Declare | Kind::DeclareTarget | Kind::HostOpenMp => return Ok(()),
            // These matter only if device code calls the procedure.
            Kind::Loop | Kind::Atomic(_) | Kind::Cache => {
                if directive.kind == Kind::Loop && directive.api == Api::OpenAcc && !directive.is_sequential() {
                    self.orphans.push((self.names.unit_of(self.scope), directive.span));
                }
                self.host_nodes(&governed.body);
                return Ok(());
            }
            _ => self.check_can_launch(governed)?,
        }

        match directive.kind {
            Kind::Compute(_) | Kind::Combined(_) => {
                let (site, around) = (self.site(), self.data_constructs.clone());
                let first_input = self.host.inputs.len();
                let construct = BodyLowerer::new(self, false).compute(governed, site, around)?;
                if directive.api == Api::OpenMp {
                    self.hide_inner_directives(governed);
                }
                self.note_region(TextRange { start: governed.at.start, end: governed.end }, first_input);
                let id = self.add_construct(construct, Placement::Around(region_of(governed, &self.loops)));
                self.sequences.region(id);
                let reallocations = self.reallocations(governed);
                self.host.reallocations.insert(id, reallocations);
            }
            Kind::Data => {
                let construct = self.host_construct(directive, false);
                let id = self.add_construct(construct, Placement::Around(self.data_region(governed)?));
                self.data_constructs.push(id);
                self.host_nodes(&governed.body);
                self.data_constructs.pop();
            }
            Kind::HostData => {
                let construct = self.host_data(governed);
                let (construct, outer) = (self.diagnostics.take(construct), self.device_addresses.len());
                self.device_addresses
                    .extend(construct.iter().flat_map(|it| &it.variables).map(|it| it.object.text.clone()));
                self.host.host_data.extend(construct);
                self.host_nodes(&governed.body);
                self.device_addresses.truncate(outer);
            }
            _ => {
                let construct = self.host_construct(directive, false);
                self.add_construct(construct, Placement::Standalone(governed.at));
            }
        }
        Ok(())
    }

    /// Makes a statement the body of a compute construct, as if the directive `text` stood before it.
    pub fn implied_region(&mut self, text: &str, stmt: &'a Stmt, header: TextRange) {
        let source = ast::Directive { sentinel: ast::Sentinel::Acc, text: text.into(), pieces: Vec::new(), at: header };
        let Some(directive) = self.parse_directive(&source) else { return };
        let at = TextRange::new(stmt.at.start, stmt.at.start);
        self.at = header;
        let result =
            self.host_directive(&Governed { directive, at, body: vec![Node::Statement(stmt)], end: stmt.at.end });
        self.diagnostics.take(result);
    }

    /// Comments out the OpenMP directives inside a `target` region, in the host's copy of it. Without the `target`
    /// around them, the host compiler would refuse them or bind them to the host's own threads. Atomics stay, since
    /// several host threads may run the copy.
    fn hide_inner_directives(&mut self, region: &Governed) {
        let inside = region.at.end..region.end;
        let Some(unit) = self.names[self.names.unit_of(self.scope)].unit else { return };
        walk(&unit.body, &mut |stmt| {
            if let StmtKind::Directive(source) = &stmt.kind
                && source.sentinel == ast::Sentinel::Omp
                && inside.contains(&source.at.start)
                && !source.text.to_ascii_lowercase().replace(' ', "").trim_start_matches("end").starts_with("atomic")
            {
                self.host.translated_openmp.push(source.at);
            }
        });
    }

    /// A directive becomes a call, so this checks that a call is legal where it stands.
    fn check_can_launch(&mut self, governed: &Governed) -> Fallible<()> {
        let (scope, span) = (self.names.unit_of(self.scope), governed.directive.span);
        let Some(unit) = self.names[scope].unit else { return Ok(()) };
        let is_pure = self.is_pure(scope);
        if governed.is_compute() {
            self.names.check_constructs_match(scope).map_err(|it| it.label(span, "so it cannot translate this"))?;
        }

        let (message, help) = if self.names.is_module(scope) || unit.kind == UnitKind::BlockData {
            ("this directive must stand among executable statements", "use `declare` for a module's variables")
        } else if is_pure {
            (
                "this directive cannot stand in a pure procedure",
                "remove `pure`, or make the procedure `impure elemental`",
            )
        } else {
            return Ok(());
        };
        Err(codes::MISPLACED_DIRECTIVE.at(span, message).help(help))
    }

    /// The text of a `data` construct, with the statements that branch out of it.
    fn data_region(&self, governed: &Governed) -> Fallible<ConstructText> {
        let exits = self.exits(Node::statements(&governed.body), None, governed.directive.span)?;
        Ok(ConstructText { exits, ..governed.text() })
    }

    /// The statements that branch out of a data construct which starts at `start`. `last_label` stands at its end.
    pub fn exits(&self, statements: Vec<&Stmt>, last_label: Option<ast::Label>, start: Span) -> Fallible<Vec<Action>> {
        let (mut labels, mut constructs) = (HashSet::from_iter(last_label), Vec::new());
        walk(statements.clone(), &mut |stmt| {
            labels.extend(stmt.labels());
            constructs.extend((stmt.name.is_some() || matches!(stmt.kind, StmtKind::Do(_))).then_some(stmt));
        });

        let mut exits = actions(statements);
        exits.retain(|(stmt, _)| match &stmt.kind {
            StmtKind::Return(_) => true,
            StmtKind::Exit(name) | StmtKind::Cycle(name) => {
                let mut around = constructs.iter().filter(|around| around.at.range().contains(&stmt.at.start));
                !around.any(|it| if name.is_some() { it.name == *name } else { matches!(it.kind, StmtKind::Do(_)) })
            }
            _ => stmt.targets().iter().any(|label| !labels.contains(label)),
        });
        let is_computed = |stmt: &Stmt| matches!(stmt.kind, StmtKind::ComputedGoto(..) | StmtKind::ArithmeticIf(..));
        if let Some((stmt, _)) = exits.iter().rfind(|(stmt, _)| is_computed(stmt)) {
            let problem = codes::BRANCH_OUT.at(self.span_of(stmt.at), "this branch may leave a data construct");
            return Err(problem.label(start, "the construct starts here"));
        }
        Ok(exits.into_iter().map(|(_, action)| action).collect())
    }

    pub fn site(&self) -> common::Site {
        let (procedure, parent) = (self.names.unit_name(self.scope).to_owned(), self.data_constructs.last().copied());
        common::Site { procedure, parent, is_global: false }
    }

    pub fn add_construct(&mut self, construct: Construct, placement: Placement) -> ConstructId {
        let procedure = (!matches!(placement, Placement::InHelper)).then(|| self.current_procedure());
        self.host.sites.push(ConstructSite { procedure, placement });
        let id = self.unit.add_construct(construct);
        self.unit.host_steps.push(HostStep::Construct(id));
        id
    }

    /// The construct for a statement that acts as a data directive would.
    pub fn implied_construct(&self, kind: ConstructKind, text: String, data: Vec<DataClause>) -> Construct {
        let (common::Site { procedure, parent, .. }, span) = (self.site(), self.here());
        let (condition, queue, wait, always, openmp) = Default::default();
        Construct { kind, span, text, procedure, parent, condition, queue, wait, data, always, openmp }
    }

    /// The index in `HostText::procedures` of the procedure being walked.
    pub fn current_procedure(&mut self) -> usize {
        let scope = self.names.unit_of(self.scope);
        let header = self.names[scope].unit.map_or(self.at, |unit| unit.header);
        if self.host.procedures.last().is_none_or(|last| last.header != header) {
            let specification_end = self.names.specification_end(scope);
            self.host.procedures.push(HostProcedure { header, specification_end });
        }
        if self.checked_for_hiding.insert(self.scope) {
            let UnitBuilder { host, sema, .. } = &mut *self.builder;
            host.hidden_intrinsics.extend(INTRINSICS.into_iter().filter(|name| sema.names.may_hide(sema.scope, name)));
        }
        self.host.procedures.len() - 1
    }
}

/// Records the names that a statement itself reads and assigns.
fn outline(stmt: &Stmt, steps: &mut Vec<HostStep>) {
    let (set, used) = match &stmt.kind {
        StmtKind::Assign(target, value) if target.as_name().is_some() => (target.as_name(), vec![value]),
        _ => (stmt.loop_index(), stmt.exprs()),
    };
    let mut note = |part: &ast::Expr| steps.extend(part.as_name().map(|name| HostStep::Uses(name.into())));
    used.into_iter().for_each(|expr| expr.walk(&mut note));
    steps.extend(set.map(|name| HostStep::Sets(name.into())));
}

/// The text of a compute construct that stands inside `loops`.
fn region_of(governed: &Governed, loops: &[HostLoop]) -> ConstructText {
    let Some(Stmt { kind: StmtKind::Do(repeat), at, .. }) = Node::statements(&governed.body).pop() else {
        return governed.text();
    };
    let sharing = loops.iter().filter(|outer| outer.terminal == repeat.terminal && outer.end == at.end);
    let headers = Vec::from_iter(sharing.map(|outer| outer.header));
    ConstructText {
        shared_terminal: repeat.terminal.filter(|_| !headers.is_empty()).zip(Some(headers)),
        ..governed.text()
    }
}
