//! Turns `private` and `firstprivate` clauses into locals. From here on, a variable is private to the scope that
//! declares it.

use crate::analysis::alias::Aliases;
use crate::analysis::{dependence, liveness};
use crate::diag::codes;
use crate::ir::*;
use crate::passes::Context;
use crate::passes::canonicalise::inline;
use crate::source::Span;

pub fn in_routine(cx: &mut Context, _: RoutineId, body: &mut Block) {
    privatise_loops(cx, body, false);
}

pub fn in_region(cx: &mut Context, region: &mut Compute) {
    privatise_loops(cx, &mut region.body, region.kind == ComputeKind::Serial);
    for private in region.privates.clone() {
        if !region.is_firstprivate(private.variable) {
            apply_private(cx, &mut region.body, &private);
        }
    }
    for private in &region.firstprivates {
        region.snapshots.extend(apply_firstprivate(cx, &mut region.body, private));
    }
    if region.kind == ComputeKind::Kernels {
        refuse_global_pointers(cx, region);
    }
}

fn privatise_loops(cx: &mut Context, block: &mut Block, is_serial: bool) {
    let mut has_new_blocks = false;
    walk_mut(block, &mut |stmt| {
        has_new_blocks |= privatise_around_loop(cx, stmt, is_serial);
        let Some(counted) = stmt.as_loop_mut() else { return };
        let Some(request) = &mut counted.request else { return };
        let firstprivates = firstprivates(request);
        for private in std::mem::take(&mut request.privates) {
            if !counted.reduces(private.variable) {
                apply_loop_clause(cx, counted.collapsed_body(), &private, firstprivates.contains(&private.variable));
            }
        }
    });
    if has_new_blocks {
        flatten_blocks(block);
    }
}

/// Those of a loop's private variables that start with a value, which only OpenMP can ask for.
fn firstprivates(request: &LoopRequest) -> Variables {
    request.openmp.iter().flat_map(|sharing| &sharing.firstprivates).map(|private| private.variable).collect()
}

/// A thread keeps its private copies from one iteration to the next (§2.9.10). Where a program can rely on that, this
/// declares them around the loop. Says whether it did, in which case the statement has become a block.
fn privatise_around_loop(cx: &mut Context, stmt: &mut Stmt, is_serial: bool) -> bool {
    let Some(counted) = stmt.as_loop_mut() else { return false };
    let Some(request) = &counted.request else { return false };
    let (firstprivates, is_sequential) = (firstprivates(request), request.independence == Independence::Sequential);
    let carried = match &request.openmp {
        Some(sharing) if sharing.has_few_threads => take_openmp_carried(cx, counted),
        None if (is_serial || is_sequential) && !request.privates.is_empty() => take_carried(cx, counted),
        _ => Vec::new(),
    };
    if carried.is_empty() {
        return false;
    }

    let mut block = vec![stmt.clone()];
    for private in carried {
        apply_loop_clause(cx, &mut block, &private, firstprivates.contains(&private.variable));
    }
    stmt.kind = StmtKind::Block(block);
    true
}

/// Takes from a sequential loop the private variables that an iteration may read before it sets them.
fn take_carried(cx: &Context, counted: &mut Loop) -> Vec<Private> {
    let mut carried = &liveness::use_def(cx.analysis(), &counted.body).exposed
        & &counted.privates().iter().map(|it| it.variable).collect();
    if carried.iter().any(|&variable| cx.unit[variable].ty.is_array()) {
        let scratch = dependence::privatisable_arrays(cx.unit, &Aliases::of(cx.unit, &counted.body), counted);
        carried.retain(|variable| !scratch.contains(variable));
    }

    // The loop's header reads the variable outside, and not the copy.
    let is_in_header = |variable: VarId| {
        let mut members = counted.collapsed().into_iter();
        members.any(|it| it.index == variable || it.bounds().iter().any(|bound| bound.mentions(variable)))
    };
    carried.retain(|&variable| !counted.reduces(variable) && !is_in_header(variable));
    let privates = counted.request.iter_mut().map(|request| &mut request.privates);
    privates.flat_map(|all| all.extract_if(.., |private| carried.contains(&private.variable))).collect()
}

/// The same for an OpenMP loop. The iterations that share a copy are then kept in order.
fn take_openmp_carried(cx: &Context, counted: &mut Loop) -> Vec<Private> {
    let Loop { request: Some(request), body, .. } = counted else { return Vec::new() };
    let is_in_order = request.independence == Independence::Sequential || request.gang_chunk.is_some();
    let (exposed, firstprivates) = (liveness::use_def(cx.analysis(), body).exposed, firstprivates(request));
    let may_carry = |&mut Private { variable, .. }: &mut Private| {
        let has_value = cx.unit[variable].ty.is_scalar() || firstprivates.contains(&variable);
        is_in_order || has_value && exposed.contains(&variable)
    };
    let carried: Vec<Private> = request.privates.extract_if(.., may_carry).collect();
    if !carried.is_empty() && !is_in_order {
        request.independence = Independence::Auto;
        if request.levels.is_empty() {
            request.levels.push(Level::Gang);
        }
    }
    carried
}

fn apply_loop_clause(cx: &mut Context, body: &mut Block, private: &Private, is_firstprivate: bool) {
    let variable = private.variable;
    if !is_firstprivate || cx.is_used_by_callees(body, variable) {
        return apply_private(cx, body, private);
    }
    let effects = cx.effects(body);
    if effects.assigned.contains(&variable) || effects.writes(variable) && !cx.unit[variable].ty.is_pointer() {
        let mut setup = Setup::new(cx.unit, private.span);
        let local = setup.initialised_copy(variable, existence_test(body, variable));
        setup.install(body, variable, local);
    }
}

/// A clause on something that the block only reads, such as an enclosing loop's index, is ignored.
fn apply_private(cx: &mut Context, body: &mut Block, &Private { variable, section, span }: &Private) {
    let effects = cx.effects(body);
    if !effects.writes(variable) || effects.declared.contains(&variable) {
        return;
    }
    let is_used_by_callees = effects.used_by_callees.contains(&variable);
    if is_used_by_callees && !inline_users(cx, body, variable) {
        let name = cx.name(variable);
        let message = format!("the private copy of the global `{name}` cannot reach the routines that use it");
        let help = "pass it to the routine as an argument, or make it a local of the routine";
        return cx.diagnostics.push(codes::UNSUPPORTED.at(span, message).help(help));
    }

    let is_pointer = cx.unit[variable].ty.is_pointer();
    let reads_old_value = is_used_by_callees
        && cx.unit[variable].ty.is_scalar()
        && liveness::use_def(cx.analysis(), body).exposed.contains(&variable);
    let mut setup = Setup::new(cx.unit, span);
    let local = match section {
        Some(section) if is_pointer => {
            let shape = section_view(setup.unit, variable, section);
            let storage = setup.storage_like(shape);
            setup.pointer_to(variable, storage)
        }
        Some(section) if is_array_parameter(&setup.unit[variable]) => setup.storage_for_section(variable, section),
        None if is_pointer && !effects.assigned.contains(&variable) => return,
        // The routines may have been written to read the global's own value.
        _ if reads_old_value => setup.initialised_copy(variable, None),
        _ => setup.uninitialised_copy(variable, effects.rebound.contains(&variable)),
    };
    setup.install(body, variable, local);
}

/// Inlines the routines that use a global, so that they use the block's private copy of it, as they would without the
/// directives. Fails if they are recursive, or if there are too many calls.
fn inline_users(cx: &mut Context, body: &mut Block, global: VarId) -> bool {
    let (mut budget, mut has_failed) = (inline::MAX_INLINED_CALLS, false);
    while !has_failed && cx.is_used_by_callees(body, global) {
        expand_stmts(body, &mut |stmt| match &stmt.kind {
            StmtKind::Call(call) if cx.is_used_by_callees(std::slice::from_ref(&stmt), global) => {
                has_failed |= budget == 0 || cx.is_recursive(call.routine);
                if has_failed {
                    return vec![stmt];
                }
                budget -= 1;
                inline::instantiate(cx, call, stmt.span)
            }
            _ => vec![stmt],
        });
    }
    flatten_blocks(body);
    !has_failed
}

/// Gives the variable that needs a snapshot. A scalar needs none, since it is passed by value.
fn apply_firstprivate(cx: &mut Context, body: &mut Block, private: &Private) -> Option<VarId> {
    let (variable, effects) = (private.variable, cx.effects(body));
    let is_pointer = cx.unit[variable].ty.is_pointer();
    let snapshot = match (&cx.unit[variable].ty, private.section) {
        _ if !effects.touches(variable) => return None,
        (_, Some(section)) if is_pointer || is_array_parameter(&cx.unit[variable]) => {
            section_view(cx.unit, variable, section)
        }
        (Type::Array(..) | Type::View(_) | Type::Record(_), _) => variable,
        _ => return None,
    };

    // Gangs that only read it can share the snapshot.
    let (mut setup, mut local) = (Setup::new(cx.unit, private.span), snapshot);
    if effects.writes(variable) {
        local = setup.initialised_copy(snapshot, existence_test(body, variable));
    }
    if is_pointer {
        local = setup.pointer_to(variable, local);
    }
    setup.install(body, variable, local);
    Some(snapshot)
}

/// Gives a block its own uninitialised copy of a variable, which the block's first statement then introduces.
pub fn privatise(cx: &mut Context, body: &mut Block, variable: VarId, span: Span) -> VarId {
    let is_rebound = !cx.unit[variable].ty.is_scalar() && cx.effects(body).rebound.contains(&variable);
    let mut setup = Setup::new(cx.unit, span);
    let local = setup.uninitialised_copy(variable, is_rebound);
    setup.install(body, variable, local);
    local
}

/// Makes a block use a copy of a variable. Returns the copy, and the statements that must first create and fill it.
pub fn copy_with_values(cx: &mut Context, body: &mut Block, variable: VarId, span: Span) -> (VarId, Block) {
    let mut setup = Setup::new(cx.unit, span);
    let local = setup.initialised_copy(variable, existence_test(body, variable));
    let length = setup.stmts.len();
    setup.install(body, variable, local);
    (local, body.drain(..length).collect())
}

/// Kernels that assign a host pointer assign a copy of it, which a routine that names the pointer would not see.
fn refuse_global_pointers(cx: &mut Context, region: &mut Compute) {
    let effects = cx.effects(&region.body);
    for &variable in effects.assigned.intersection(&effects.used_by_callees) {
        if cx.unit[variable].ty.is_pointer() && cx.unit[variable].is_host() {
            let message =
                format!("`kernels` cannot change `{}`, a global pointer that a routine uses", cx.name(variable));
            let help = "set it before the construct, or pass it to the routine as an argument";
            cx.diagnostics.push(codes::UNSUPPORTED.at(region.span, message).help(help));
            // Outlining could not handle it.
            region.body.clear();
        }
    }
}

/// Whether it is declared like C's parameter `t[2][m]`, whose first extent need not hold a section.
fn is_array_parameter(variable: &Variable) -> bool {
    !variable.has_reliable_size()
        && matches!(&variable.ty, Type::View(view) if view.lower.iter().all(|&lower| lower == Some(0)))
}

/// A host variable that stands for a section of a pointer's target, or of an array parameter.
fn section_view(unit: &mut Unit, variable: VarId, section: HostId) -> VarId {
    let Variable { name, ty, span, .. } = unit[variable].clone();
    let element = ty.element().expect("only a pointer or an array has a section").clone();
    let view = unit.add_variable(Variable {
        name: format!("{name}_section"),
        ty: Type::view(element, vec![None; ty.rank().max(1)], true),
        span,
        storage: Storage::Host(HostVariable::new(HostSource::Site(section))),
        sharing: Sharing::Unshared,
    });
    if ty.is_pointer() {
        unit.sections.insert(view);
    }
    view
}

/// The statements that create one private copy.
struct Setup<'a> {
    unit: &'a mut Unit,
    stmts: Block,
    span: Span,
}

impl<'a> Setup<'a> {
    fn new(unit: &'a mut Unit, span: Span) -> Setup<'a> {
        Setup { unit, stmts: Block::new(), span }
    }

    /// Puts the statements at the start of a block, and makes that use the copy.
    fn install(self, body: &mut Block, variable: VarId, copy: VarId) {
        use_copy(body, variable, copy);
        if let Type::View(_) = self.unit[copy].ty {
            retype_views(self.unit, body);
        }
        body.splice(0..0, self.stmts);
    }

    fn declare(&mut self, like: VarId, value: Option<Expr>) -> VarId {
        let local = self.unit.clone_as_local(like);
        self.stmts.push(StmtKind::Declare(local, value).at(self.span));
        local
    }

    /// A view that the code points at other storage needs none of its own.
    fn uninitialised_copy(&mut self, variable: VarId, is_rebound: bool) -> VarId {
        if is_rebound { self.declare(variable, None) } else { self.storage_like(variable) }
    }

    /// `exists` is the test for a variable that may be absent, and then has nothing to copy.
    fn initialised_copy(&mut self, variable: VarId, exists: Option<Expr>) -> VarId {
        let local = self.storage_like(variable);
        let copy = self.copy_elements(self.unit.place(variable), self.unit.place(local), Vec::new());
        self.stmts.push(match exists {
            Some(exists) => Stmt::when(exists, vec![copy], self.span),
            None => copy,
        });
        local
    }

    fn storage_like(&mut self, variable: VarId) -> VarId {
        let original = self.unit.place(variable);
        let Type::View(view) = &original.ty else { return self.declare(variable, None) };
        let local = self.unit.clone_as_local(variable);
        self.unit[local].ty = Type::view(view.element.clone(), view.lower.clone(), true);
        let bounds = |dimension| (original.shape(Measure::Lower, dimension), self.unit.extent(variable, dimension));
        self.stmts.push(StmtKind::Allocate(local, (0..original.ty.rank()).map(bounds).collect()).at(self.span));
        local
    }

    /// Storage like that of an array parameter, but with enough rows to reach the end of a section.
    fn storage_for_section(&mut self, array: VarId, section: HostId) -> VarId {
        let local = self.storage_like(array);
        let view = section_view(self.unit, array, section);
        let (view, slowest) = (self.unit.place(view), self.unit[array].ty.rank() - 1);
        let end = Expr::sum(view.shape(Measure::Lower, slowest), view.shape(Measure::Extent, slowest));

        let allocation = self.stmts.last_mut().expect("a view has been allocated");
        let rows = allocation.exprs_mut().pop().expect("the last bound is the slowest extent");
        *rows = Expr::select(Expr::binary(BinaryOp::Greater, end.clone(), rows.clone()), end, rows.clone());
        local
    }

    /// A copy of a pointer, whose subscripts are those of `storage`.
    fn pointer_to(&mut self, pointer: VarId, storage: VarId) -> VarId {
        let origin = self.unit.place(storage).index(vec![Expr::int(0, Type::I64)]).address();
        self.declare(pointer, Some(origin))
    }

    /// `outer` holds the subscripts of the slower dimensions, which enclosing loops run over.
    fn copy_elements(&mut self, from: Place, to: Place, outer: Vec<Expr>) -> Stmt {
        let Some(dimension) = from.ty.rank().checked_sub(outer.len() + 1) else {
            if outer.is_empty() {
                return StmtKind::Assign(to, from.load()).at(self.span);
            }
            return self.copy_elements(from.index(outer.clone()), to.index(outer), Vec::new());
        };

        let first = from.shape(Measure::Lower, dimension);
        let limit = Expr::sum(first.clone(), from.shape(Measure::Extent, dimension));
        let index = self.unit.add_local("at", Type::I64, self.span);
        let inner = self.copy_elements(from, to, std::iter::once(self.unit.load(index)).chain(outer).collect());
        let mut counted = Loop { first, ..Loop::counting(self.unit, index, limit, vec![inner]) };
        counted.request_mut(self.span).independence = Independence::Independent;
        counted.at(self.span)
    }
}
