//! Host statements that name variables with CUDA Fortran's `device` attribute.
//!
//! Such a variable is under `declare create`, and its host storage is a staging area. So each use equals a directive:
//!
//! ```text
//! call solve(a_d)        host_data use_device(a_d) around it
//! b = 2*a_d(1:n)         update self(a_d(1:n)) before it
//! a_d = b                update device(a_d) after it
//! a_d = 2*c_d            kernels around it
//! ```
//!
//! An allocatable component or dummy is treated alike. Any other dummy, or a pointer, has only a device address, so the
//! runtime makes the copy that an assignment asks for.

use super::HostWalker;
use super::declare::as_action;
use crate::front::fortran::ast::{Argument, DoControl, Expr, ExprKind, Stmt, StmtKind};
use crate::front::fortran::host::{Action, HostData, Transfer};
use crate::front::fortran::lower::prelude::*;
use crate::front::fortran::sema::intrinsics::is_intrinsic;
use crate::front::fortran::visit::words;

/// These look at a variable, and not at its value.
#[rustfmt::skip]
const INQUIRIES: &[&str] = &[
    "allocated", "associated", "bit_size", "c_sizeof", "epsilon", "huge", "is_contiguous", "kind", "lbound", "len",
    "present", "rank", "shape", "size", "sizeof", "storage_size", "tiny", "ubound",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Storage {
    /// It has host storage too.
    Staged,
    AddressOnly,
}

/// The variable or component with the attribute, which a designator is all or part of.
#[derive(Clone, Copy)]
struct DeviceObject<'a> {
    whole: &'a Expr,
    is_allocatable: bool,
    is_pointer: bool,
    is_dummy: bool,
}

/// The designators of device variables in a statement.
#[derive(Default)]
struct Uses<'a> {
    values: Vec<(&'a Expr, Storage)>,
    /// The names of staged variables that are passed to a procedure or pointed at.
    addresses: Vec<&'a Expr>,
    /// Whether it reads more of the host's than scalars, or calls a function that is not intrinsic.
    needs_host: bool,
}

impl<'a> HostWalker<'_, 'a> {
    /// Adds what a statement's device variables need. Returns whether it has become a region.
    pub fn follow_device_variables(&mut self, stmt: &'a Stmt) -> bool {
        let procedure = self.names.unit_of(self.scope);
        if self.is_pure(procedure) || self.is_device_routine(procedure) {
            return false;
        }
        self.at = stmt.at;
        let result = self.device_statement(stmt);
        self.diagnostics.take(result).unwrap_or(false)
    }

    fn device_statement(&mut self, stmt: &'a Stmt) -> Fallible<bool> {
        // What a construct or a logical `if` tests is brought to the host before it.
        let mut tested = Uses::default();
        let (inner, action) = as_action(stmt).unzip();
        if let StmtKind::Associate(names, ..) = &stmt.kind
            && names.iter().all(|(_, selector)| self.is_plain_selector(selector))
        {
            return Ok(false);
        }
        if inner.is_none_or(|inner| !std::ptr::eq(inner, stmt)) {
            self.check_construct(stmt)?;
            stmt.exprs().into_iter().for_each(|expr| self.find_uses(expr, false, &mut tested));
        }

        let mut uses = Uses::default();
        let mut target = None;
        match inner.map(|inner| (inner, &inner.kind)) {
            Some((_, StmtKind::Assign(left, right))) => {
                target = self.storage_of(left).map(|storage| (left, storage));
                self.find_in_subscripts(left, &mut uses);
                self.find_uses(right, false, &mut uses);
            }
            Some((_, StmtKind::PointerAssign(_, right))) => self.find_uses(right, true, &mut uses),
            Some((_, StmtKind::Call(procedure, arguments))) => self.find_in_call(procedure, arguments, &mut uses),
            Some((_, StmtKind::Allocate(arguments))) => self.allocate(arguments, action.as_ref())?,
            Some((_, StmtKind::Deallocate(arguments))) => {
                self.follow_objects(arguments, DataAction::Delete, action.as_ref())
            }
            Some((inner, StmtKind::Other(keyword))) if keyword == "read" => self.check_read(inner)?,
            Some((_, StmtKind::Nullify(_))) | None => {}
            Some((inner, _)) => inner.exprs().into_iter().for_each(|expr| self.find_uses(expr, false, &mut uses)),
        }

        // Names in `host_data` are ordinary code until they meet a device variable.
        let designators = || uses.values.iter().chain(&tested.values).chain(&target);
        if designators().all(|(expr, _)| self.device_object(expr).is_none())
            && uses.addresses.is_empty()
            && tested.addresses.is_empty()
        {
            return Ok(false);
        }
        if stmt.label.is_some() {
            return Err(self.refuse("a labelled statement", "move the label to a `continue` before it"));
        }

        let has_no_staging = designators().any(|&(_, storage)| storage == Storage::AddressOnly);
        let sets_array = target.is_some_and(|(left, _)| self.is_array(left));
        if target.is_some() && (sets_array || has_no_staging) && !uses.needs_host && !tested.needs_host {
            self.implied_region("kernels", stmt, stmt.at);
            return Ok(true);
        }

        let start = TextRange::new(stmt.at.start, stmt.at.start);
        self.update(&tested.values, DataAction::UpdateSelf, Placement::Standalone(start))?;
        let mut addresses = [tested.addresses, uses.addresses].concat();
        match (inner.map(|inner| &inner.kind), action) {
            (Some(StmtKind::Assign(left, right)), _) if has_no_staging && self.is_variable(right) => {
                let procedure = self.current_procedure();
                let descriptions = [left, right].map(|side| {
                    let description = self.storage_of(side).is_none().then(|| self.operands().description(side))??;
                    Some((side.to_string(), description))
                });
                self.host.transfers.push(Transfer { procedure, target: left.at, source: right.at, descriptions });
                for side in [left, right] {
                    addresses.extend((self.storage_of(side) == Some(Storage::Staged)).then(|| self.whole_of(side)));
                }
            }
            (_, Some(action)) => {
                self.update(&uses.values, DataAction::UpdateSelf, Placement::Before(action.clone()))?;
                // The assignment may allocate its target.
                if let Some((left, _)) = target
                    && self.device_object(left).is_some_and(|it| it.is_allocatable && it.whole.at == left.at)
                {
                    self.follow(&left.to_string(), DataAction::Create { zero: false }, action.clone());
                }
                self.update(Vec::from_iter(target).as_slice(), DataAction::UpdateDevice, Placement::After(action))?;
            }
            _ => {}
        }
        self.pass_addresses(stmt, &addresses).map(|()| false)
    }

    /// Whether a designator has both host storage and a device copy. A name associated with it has them too.
    pub fn is_staged(&mut self, designator: &'a Expr) -> bool {
        self.storage_of(designator) == Some(Storage::Staged)
    }

    /// Whether the host can associate a name with a selector without reading the device's memory.
    fn is_plain_selector(&mut self, selector: &'a Expr) -> bool {
        let mut uses = Uses::default();
        match self.is_staged(selector) {
            true => self.find_in_subscripts(selector, &mut uses),
            false => self.find_uses(selector, false, &mut uses),
        }
        uses.values.is_empty() && uses.addresses.is_empty()
    }

    /// No call can be added where these would need it.
    fn check_construct(&mut self, stmt: &'a Stmt) -> Fallible<()> {
        let (what, inspects_body) = match &stmt.kind {
            StmtKind::Where(_) | StmtKind::Forall(..) => ("`where` or `forall`", true),
            StmtKind::Associate(..) | StmtKind::SelectType(..) => ("a selector", false),
            StmtKind::Do(repeat) if matches!(repeat.control, DoControl::While(_)) => ("`do while`", false),
            StmtKind::Do(repeat) if matches!(repeat.control, DoControl::Concurrent(_)) => ("`do concurrent`", true),
            _ => return Ok(()),
        };
        let mut exprs = stmt.exprs();
        if inspects_body {
            walk(std::slice::from_ref(stmt), &mut |inner| exprs.extend(inner.exprs()));
        }
        let mut uses = Uses::default();
        exprs.into_iter().for_each(|expr| self.find_uses(expr, false, &mut uses));
        match uses.values.iter().any(|(expr, _)| self.device_object(expr).is_some()) {
            true => Err(self.refuse(what, "put it in a compute construct, or copy the value to a host variable first")),
            false => Ok(()),
        }
    }

    /// `read` would set only the host's storage. Its items are not parsed, so this looks at its words.
    fn check_read(&mut self, stmt: &Stmt) -> Fallible<()> {
        let (text, scope) = (&self.names.current.file.source.text[stmt.at.range()], self.scope);
        let unquoted = text.split(|byte| b"'\"".contains(byte)).step_by(2);
        for word in Vec::from_iter(unquoted.flat_map(words)) {
            if self.names.lookup_without_compiler(scope, &word).iter().any(|&id| self.names[id].is(Attribute::Device)) {
                return Err(self.refuse("`read`", "read into a host variable, and assign that"));
            }
        }
        Ok(())
    }

    /// Creates or deletes the device copies of the components and dummies in a list, which no `declare` names.
    fn follow_objects(&mut self, arguments: &'a [Argument], action: DataAction, at: Option<&Action>) {
        for object in arguments.iter().filter(|it| it.keyword.is_none()).flat_map(|it| it.value.exprs()) {
            if let (Some(DeviceObject { whole, is_allocatable: true, is_dummy, .. }), Some(at)) =
                (self.device_object(object), at)
                && (is_dummy || whole.as_name().is_none())
            {
                self.follow(&whole.to_string(), action, at.clone());
            }
        }
    }

    /// `pinned=` is told that the memory is ordinary.
    fn allocate(&mut self, arguments: &'a [Argument], action: Option<&Action>) -> Fallible<()> {
        let has_source = arguments.iter().any(|argument| argument.keyword.as_deref() == Some("source"));
        self.follow_objects(
            arguments,
            if has_source { DataAction::CopyIn } else { DataAction::Create { zero: false } },
            action,
        );

        let mut previous_end = 0;
        for argument in arguments {
            let Some(&value) = argument.value.exprs().first() else { continue };
            match (argument.keyword.as_deref(), self.storage_of(value), action) {
                (None, Some(Storage::AddressOnly), _) => {
                    return Err(self.refuse(
                        "`allocate` of a pointer",
                        "make it allocatable, or use `cudaMalloc` and `c_f_pointer`",
                    ));
                }
                (Some("source"), Some(_), _) => return Err(self.refuse("`source=`", "use `mold=`, and then assign")),
                (Some("pinned"), _, Some(action)) => {
                    self.host.hidden.push(TextRange::new(previous_end, value.at.end));
                    self.host.additions.push((action.clone(), Vec::new(), vec![format!("{value} = .false.")]));
                }
                _ => {}
            }
            previous_end = value.at.end;
        }
        Ok(())
    }

    fn update(&mut self, designators: &[(&Expr, Storage)], action: DataAction, placement: Placement) -> Fallible<()> {
        let (mut data, mut texts) = (Vec::new(), Vec::new());
        for &(designator, storage) in designators {
            if storage == Storage::AddressOnly {
                let what =
                    format!("an expression that mixes `{designator}`, a dummy or a pointer, with the host's data");
                return Err(self.refuse(&what, "assign it to a host variable first, or use a compute construct"));
            }
            let item = Fragment { text: designator.to_string(), range: 0..0, span: self.here() };
            data.extend(
                self.operands().item_operands(&item)?.into_iter().map(|operand| DataClause { action, operand }),
            );
            texts.push(item.text);
        }
        if !data.is_empty() {
            let direction = if action == DataAction::UpdateSelf { "from" } else { "to" };
            let text = format!("a copy {direction} the device variable {}", texts.join(", "));
            self.add_construct(
                self.implied_construct(ConstructKind::Update { if_present: false }, text, data),
                placement,
            );
        }
        Ok(())
    }

    /// Puts a `host_data` construct around the statement, for those uses of the names alone.
    fn pass_addresses(&mut self, stmt: &'a Stmt, names: &[&Expr]) -> Fallible<()> {
        let (mut variables, mut seen) = (Vec::new(), HashSet::default());
        for name in names.iter().filter(|name| seen.insert(name.to_string())) {
            let mut variable = self.device_name(name, &[Node::Statement(stmt)])?;
            variable.uses.retain(|at| names.iter().any(|name| name.at == *at));
            variables.push(variable);
        }
        if variables.is_empty() {
            return Ok(());
        }

        let (span, directive) = (self.span_of(stmt.at), TextRange::new(stmt.at.start, stmt.at.start));
        let construct = HostData {
            procedure: self.current_procedure(),
            region: ConstructText { directive, end: stmt.at.end, shared_terminal: None, exits: Vec::new() },
            file: self.names.sources.file(span.file).path.as_os_str().as_encoded_bytes().to_vec(),
            line: self.names.sources.line(span),
            condition: None,
            if_present: false,
            variables,
        };
        self.host.host_data.push(construct);
        Ok(())
    }

    /// `is_argument` says that a designator stands for its storage, and not for its value.
    fn find_uses(&mut self, expr: &'a Expr, is_argument: bool, uses: &mut Uses<'a>) {
        match (&expr.kind, self.storage_of(expr)) {
            (_, Some(storage)) => {
                let before = uses.values.len();
                self.find_in_subscripts(expr, uses);
                match storage {
                    Storage::Staged if is_argument => uses.addresses.push(self.whole_of(expr)),
                    _ if is_argument => {}
                    // The host cannot name a part whose subscripts are still on the device.
                    _ => {
                        uses.values.push((if uses.values.len() > before { self.whole_of(expr) } else { expr }, storage))
                    }
                }
            }
            (ExprKind::Apply(callee, arguments), _) if !self.is_variable(expr) => {
                let name = callee.as_name().unwrap_or_default();
                let scope = self.scope;
                let is_own = !self
                    .names
                    .lookup_without_compiler(scope, name)
                    .iter()
                    .all(|&id| self.names[id].is(Attribute::Intrinsic));
                if INQUIRIES.contains(&name) && !is_own {
                    return;
                }
                let takes_storage = is_own || !is_intrinsic(name) || ["c_loc", "loc"].contains(&name);
                uses.needs_host |= takes_storage;
                match takes_storage {
                    true => self.find_in_call(callee, arguments, uses),
                    false => self.find_values(arguments, uses),
                }
            }
            (ExprKind::Constructor(..) | ExprKind::ImpliedDo(..), _) => {
                let before = uses.values.len();
                expr.operands().into_iter().for_each(|operand| self.find_uses(operand, false, uses));
                uses.values[before..].iter_mut().for_each(|(designator, _)| *designator = self.whole_of(designator));
                uses.needs_host = true;
            }
            (ExprKind::Name(_) | ExprKind::Apply(..) | ExprKind::Component(..), _) => {
                uses.needs_host |= expr.as_name().is_none() || self.is_array(expr);
                self.find_in_subscripts(expr, uses);
            }
            _ => expr.operands().into_iter().for_each(|operand| self.find_uses(operand, false, uses)),
        }
    }

    /// An allocatable dummy takes the host's variable, which brings its device copy along.
    fn find_in_call(&mut self, procedure: &Expr, arguments: &'a [Argument], uses: &mut Uses<'a>) {
        for (position, argument) in arguments.iter().enumerate() {
            for expr in argument.value.exprs() {
                let takes_allocatable = self.device_object(expr).is_some_and(|it| it.is_allocatable)
                    && (procedure.as_name() == Some("move_alloc")
                        || self
                            .dummy_for(procedure, position, argument)
                            .is_some_and(|it| self.names[it].is(Attribute::Allocatable)));
                if !takes_allocatable {
                    self.find_uses(expr, true, uses);
                }
            }
        }
    }

    fn find_values(&mut self, arguments: &'a [Argument], uses: &mut Uses<'a>) {
        arguments.iter().flat_map(|argument| argument.value.exprs()).for_each(|expr| self.find_uses(expr, false, uses));
    }

    fn find_in_subscripts(&mut self, designator: &'a Expr, uses: &mut Uses<'a>) {
        match &designator.kind {
            ExprKind::Apply(base, subscripts) => {
                self.find_in_subscripts(base, uses);
                self.find_values(subscripts, uses);
            }
            ExprKind::Component(base, _) => self.find_in_subscripts(base, uses),
            _ => {}
        }
    }

    /// Whether an expression is a variable or a part of one, and not a call or a constant.
    fn is_variable(&mut self, expr: &Expr) -> bool {
        let (Some(name), scope) = (expr.root(), self.scope) else { return false };
        let found = self.names.lookup_without_compiler(scope, name);
        let is_array = found.iter().any(|&id| self.names[id].is_data() && self.names[id].dimensions.is_some());
        match &expr.kind {
            ExprKind::Apply(base, _) if base.as_name().is_some() => is_array,
            // `object%name(...)` may call a bound procedure.
            ExprKind::Apply(..) => self.analyse(expr).is_ok(),
            _ => true,
        }
    }

    /// What accx cannot analyse may be an array.
    fn is_array(&mut self, designator: &Expr) -> bool {
        self.analyse(designator).map_or(true, |value| value.rank() > 0)
    }

    fn storage_of(&mut self, designator: &'a Expr) -> Option<Storage> {
        let is_address = !self.device_addresses.is_empty()
            && self.device_addresses.contains(&designator.without_subscripts().to_string());
        match self.device_object(designator) {
            Some(object) if object.is_pointer || object.is_dummy && !object.is_allocatable => {
                Some(Storage::AddressOnly)
            }
            _ if is_address => Some(Storage::AddressOnly),
            object => object.map(|_| Storage::Staged),
        }
    }

    fn whole_of(&mut self, designator: &'a Expr) -> &'a Expr {
        self.device_object(designator).map_or(designator, |object| object.whole)
    }

    fn device_object(&mut self, designator: &'a Expr) -> Option<DeviceObject<'a>> {
        match &designator.kind {
            ExprKind::Name(name) => {
                let scope = self.scope;
                let found = self.names.lookup_without_compiler(scope, name);
                let symbol = found.into_iter().map(|id| &self.names[id]).find(|it| it.is(Attribute::Device))?;
                let [is_allocatable, is_pointer, is_dummy] =
                    [Attribute::Allocatable, Attribute::Pointer, Attribute::Dummy]
                        .map(|attribute| symbol.is(attribute));
                Some(DeviceObject { whole: designator, is_allocatable, is_pointer, is_dummy })
            }
            ExprKind::Apply(base, _) => self.device_object(base),
            ExprKind::Component(base, name) => self.device_object(base).or_else(|| {
                let owner = self.analyse(base).ok()?;
                let component = self.component_path(&owner.ty, name)?.pop()?.component;
                let (is_allocatable, is_pointer) =
                    (component.kind == ComponentKind::Allocatable, component.kind == ComponentKind::Pointer);
                component.is_device.then_some(DeviceObject {
                    whole: designator,
                    is_allocatable,
                    is_pointer,
                    is_dummy: false,
                })
            }),
            _ => None,
        }
    }

    fn refuse(&self, what: &str, instead: &str) -> Diagnostic {
        let message = format!("host code cannot use a device variable in {what}");
        codes::UNSUPPORTED_CUDA_FORTRAN.at(self.here(), message).help(instead)
    }
}
