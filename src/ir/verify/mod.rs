//! Checks the types and invariants that the IR's comments state. A failure is a fault in accx, not in its input.

use std::collections::BTreeSet;

use super::*;

type Checked = Result<(), String>;

macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}

mod expr;
mod kernel;
mod launcher;

/// A broken rule.
#[derive(Debug)]
pub struct Fault {
    /// The user's code that the broken IR came from.
    pub span: Span,
    /// Names the rule, and shows the statement that breaks it.
    pub message: String,
}

/// Checks a unit at any stage. Once it has launchers, everything that the back end relies on must be there too.
pub fn verify(unit: &Unit) -> Result<(), Fault> {
    let fault =
        |span: Span, context: String| move |problem: String| Fault { span, message: format!("{problem}{context}") };
    for record in &unit.records {
        for field in &record.fields {
            let context =
                |problem| fault(Span::default(), format!(", in `{}` of `{}`", field.name, record.name))(problem);
            well_formed(&field.ty, false).map_err(context)?;
        }
    }
    for variable in &unit.variables {
        let context = |problem| fault(variable.span, format!(", in variable `{}`", variable.name))(problem);
        well_formed(&variable.ty, true).map_err(context)?;
        if let Storage::Static { initial: Some(initial), .. } = &variable.storage {
            Verifier::new(unit, None).initial(initial, &variable.ty).map_err(context)?;
        }
    }

    for routine in &unit.routines {
        let context = |problem| fault(routine.span, format!("\nin routine `{}`", routine.name))(problem);
        Verifier::new(unit, Some(routine)).routine(routine).map_err(context)?;
    }
    for id in unit.construct_ids() {
        let context = |problem| fault(unit[id].span, format!("\nin `{}`", unit[id].text))(problem);
        Verifier::new(unit, None).construct(id).map_err(context)?;
    }
    Ok(())
}

fn well_formed(ty: &Type, is_variable: bool) -> Checked {
    match ty {
        Type::Bool(size) | Type::Int(size) | Type::Unsigned(size) => {
            require!(matches!(size, 1 | 2 | 4 | 8), "an integer or truth value has {size} bytes");
        }
        Type::Real(size) | Type::Complex(size) => require!(matches!(size, 4 | 8 | 10 | 16), "a real has {size} bytes"),
        Type::Array(element, dimensions) => {
            require!(!matches!(**element, Type::Array(..)), "an array's element is an array");
            require!(dimensions.iter().all(|dimension| dimension.extent >= 0), "an array has a negative extent");
        }
        Type::View(_) => require!(is_variable, "a view is part of another type"),
        _ => {}
    }
    ty.element().map_or(Ok(()), |element| well_formed(element, false))
}

struct Verifier<'a> {
    unit: &'a Unit,
    routine: Option<&'a Routine>,
    /// The locals and parameters that may be named here.
    visible: BTreeSet<VarId>,
    /// The indices of the counted loops around.
    indices: Vec<VarId>,
    /// The loops and switches around, each with whether it is a loop.
    enclosing: Vec<(LabelId, bool)>,
    /// The labels of this block and of those around it.
    targets: Vec<LabelId>,
    defined: BTreeSet<LabelId>,
    /// The type of the target, in an atomic update.
    old: Option<&'a Type>,
    /// In the host's part of a region: the region, and the kernels that have been launched so far.
    region: Option<&'a Compute>,
    launched: BTreeSet<usize>,
    /// In a kernel: the kernel, the threads that run this statement together, and the grid axes that loops have taken.
    kernel: Option<&'a Kernel>,
    scope: ExecutionScope,
    axes: Vec<usize>,
}

impl<'a> Verifier<'a> {
    fn new(unit: &'a Unit, routine: Option<&'a Routine>) -> Verifier<'a> {
        let visible = routine.iter().flat_map(|routine| &routine.parameters).copied().collect();
        let (indices, enclosing, targets, defined, old, region, launched, kernel, axes) = Default::default();
        let scope = ExecutionScope::Thread;
        Verifier {
            unit,
            routine,
            visible,
            indices,
            enclosing,
            targets,
            defined,
            old,
            region,
            launched,
            kernel,
            scope,
            axes,
        }
    }

    fn routine(&mut self, routine: &'a Routine) -> Checked {
        require!(routine.body.is_some() || routine.symbol.is_some(), "a routine has neither a body nor a symbol");
        for parameter in routine.parameters.iter().map(|&parameter| &self.unit[parameter]) {
            let is_proper = match parameter.storage {
                Storage::Local => !matches!(parameter.ty, Type::Array(..)),
                Storage::Reference => !matches!(parameter.ty, Type::View(_)),
                _ => false,
            };
            require!(is_proper, "parameter `{}` has the wrong storage for its type", parameter.name);
        }

        let Some(body) = &routine.body else { return Ok(()) };
        if routine.is_reachable {
            self.has_parameters(body, &routine.frame)?;
        }
        routine.launcher.iter().try_for_each(|launcher| self.launcher(launcher))?;
        self.block(body)
    }

    fn construct(&mut self, id: ConstructId) -> Checked {
        let (construct, launcher) = (&self.unit[id], self.unit.launchers.get(id.0 as usize));
        if let Some(parent) = construct.parent {
            let is_data = parent < id && matches!(self.unit[parent].kind, ConstructKind::Data { .. });
            require!(is_data, "the parent is not an earlier data construct");
        }
        require!(launcher.is_some() || !self.is_final(), "the construct has no launcher");
        self.region = construct.compute();
        launcher.iter().try_for_each(|launcher| self.launcher(launcher))?;

        let Some(region) = self.region else { return Ok(()) };
        let reduced = region.reductions.iter().map(|reduction| &reduction.target);
        let privates = region.privates.iter().chain(&region.firstprivates).chain(reduced);
        let operands = construct.data.iter().map(|clause| &clause.operand).chain(&region.members);
        for variable in privates.map(|private| private.variable).chain(operands.map(|operand| operand.variable)) {
            require!(self.unit[variable].is_host(), "`{}` is not a host variable", self.unit[variable].name);
        }
        self.block(launcher.map_or(&region.body, |launcher| &launcher.body))?;
        require!(self.launched.len() == region.kernels.len(), "a kernel is never launched");
        Ok(())
    }

    /// Whether the last pass has run.
    fn is_final(&self) -> bool {
        !self.unit.launchers.is_empty()
    }

    fn block(&mut self, block: &'a [Stmt]) -> Checked {
        let (outer_targets, mut introduced) = (self.targets.len(), Vec::new());
        self.targets.extend(block.iter().filter_map(label));
        for (at, stmt) in block.iter().enumerate() {
            let context = |problem| format!("{problem}\nat {}", self.unit.dump_heading(stmt));
            self.statement(stmt).map_err(context)?;
            if let StmtKind::Allocate(..) = stmt.kind {
                let later: Vec<LabelId> = block[at..].iter().filter_map(label).collect();
                let skips = |jump: &Stmt| matches!(&jump.kind, StmtKind::Goto(to) if later.contains(to));
                require!(later.is_empty() || !any_stmt(&block[..at], &skips), "a goto jumps past an allocation");
            }
            introduced.extend(stmt.introduced());
            self.nested(stmt)?;
        }
        self.targets.truncate(outer_targets);
        introduced.iter().for_each(|variable| _ = self.visible.remove(variable));
        Ok(())
    }

    /// Checks the blocks of a statement, in the scope that it makes.
    fn nested(&mut self, stmt: &'a Stmt) -> Checked {
        let (indices, enclosing, axes, scope) = (self.indices.len(), self.enclosing.len(), self.axes.len(), self.scope);
        self.scope = scope.inside(stmt);
        match &stmt.kind {
            StmtKind::Loop(counted) => {
                self.indices.push(counted.index);
                self.axes.extend(counted.axis());
                self.enclosing.push((counted.label, true));
            }
            StmtKind::While(repeat) => self.enclosing.push((repeat.label, true)),
            StmtKind::Switch(switch) => self.enclosing.push((switch.label, false)),
            _ => {}
        }
        stmt.blocks().into_iter().try_for_each(|block| self.block(block))?;
        self.indices.truncate(indices);
        self.enclosing.truncate(enclosing);
        self.axes.truncate(axes);
        self.scope = scope;
        if let StmtKind::Loop(counted) = &stmt.kind
            && counted.declares_index
        {
            self.visible.remove(&counted.index);
        }
        Ok(())
    }

    fn introduce(&mut self, variable: VarId) -> Checked {
        let name = &self.unit[variable].name;
        require!(matches!(self.unit[variable].storage, Storage::Local), "`{name}` is introduced but is not a local");
        require!(self.visible.insert(variable), "`{name}` is introduced twice");
        Ok(())
    }

    fn statement(&mut self, stmt: &'a Stmt) -> Checked {
        match &stmt.kind {
            StmtKind::Declare(variable, value) => {
                self.introduce(*variable)?;
                value.iter().try_for_each(|value| self.initial(value, &self.unit[*variable].ty))
            }
            StmtKind::Allocate(variable, bounds) => {
                let ty = &self.unit[*variable].ty;
                require!(matches!(ty, Type::View(_)) && ty.rank() == bounds.len(), "not a view of this rank");
                stmt.exprs().into_iter().try_for_each(|bound| self.typed(bound, &Type::I64))?;
                self.introduce(*variable)
            }
            StmtKind::Bind(variable, base, axes) => {
                self.variable(*variable)?;
                self.view(&self.unit[*variable].ty, base, axes)
            }
            StmtKind::Assign(target, value) => {
                self.target(target)?;
                self.typed(value, &target.ty)
            }
            StmtKind::Call(call) => self.call(call),
            StmtKind::Atomic(atomic) => self.atomic(atomic),
            StmtKind::If(condition, ..) => self.condition(condition),
            StmtKind::Loop(counted) => self.counted(counted),
            StmtKind::While(repeat) => self.condition(&repeat.condition),
            StmtKind::Switch(switch) => {
                let values: Vec<i64> = switch.cases.iter().flat_map(|case| &case.values).copied().collect();
                require!(values.iter().collect::<BTreeSet<_>>().len() == values.len(), "two cases share a value");
                require!(switch.cases.iter().filter(|case| case.is_default).count() < 2, "two cases are the default");
                self.integer(&switch.value)
            }
            StmtKind::Break(to) | StmtKind::Continue(to) => {
                let leaves = matches!(stmt.kind, StmtKind::Break(_));
                let is_around = self.enclosing.iter().any(|&(label, is_loop)| label == *to && (is_loop || leaves));
                require!(is_around, "nothing around has this label");
                Ok(())
            }
            StmtKind::Goto(to) => {
                require!(self.targets.contains(to), "the label is not in this block or one around it");
                Ok(())
            }
            StmtKind::Label(label) => {
                require!(self.defined.insert(*label), "the label is defined twice");
                Ok(())
            }
            StmtKind::Return(value) => {
                let routine = self.routine.ok_or("a return stands outside any routine")?;
                require!(value.is_none() || routine.result.is_some(), "the routine has no result");
                value.iter().zip(&routine.result).try_for_each(|(value, ty)| self.typed(value, ty))
            }
            StmtKind::Print(_, _, values) | StmtKind::Stop(_, values) => values.iter().try_for_each(|value| {
                let is_promoted =
                    matches!(value.ty, Type::Int(4..) | Type::Unsigned(4..) | Type::F64 | Type::Pointer(_));
                require!(is_promoted, "an argument of type {} is not promoted", self.unit.dump_type(&value.ty));
                self.expr(value)
            }),
            StmtKind::Prefetch(load) => {
                require!(matches!(load.kind, ExprKind::Load(_)), "only a load can be prefetched");
                self.expr(load)
            }
            StmtKind::Block(_) => Ok(()),
            StmtKind::Collective(scope, collective) => self.collective(*scope, collective),
            StmtKind::Launch(number) => self.launch(*number),
            StmtKind::Host(_) => {
                let is_outermost = self.kernel.is_none() && self.routine.is_none() && self.enclosing.is_empty();
                require!(is_outermost && self.is_final(), "a host operation stands outside a launcher's own block");
                Ok(())
            }
        }
    }

    fn target(&self, place: &Place) -> Checked {
        let variable = &self.unit[place.variable];
        let is_constant = matches!(variable.storage, Storage::Static { is_constant: true, .. });
        let is_indirect = place.path.iter().any(|projection| matches!(projection, Projection::Deref(_)));
        require!(!is_constant || is_indirect, "the constant `{}` is assigned", variable.name);
        require!(is_value(&place.ty), "a whole {} is assigned", self.unit.dump_type(&place.ty));
        require!(!self.indices.iter().any(|&index| place.whole() == Some(index)), "a loop assigns its own index");
        self.place(place)
    }

    fn view(&self, ty: &Type, base: &Expr, axes: &[Axis]) -> Checked {
        let Type::View(view) = ty else { return Err(format!("a {} is bound as a view", self.unit.dump_type(ty))) };
        require!(axes.len() == ty.rank(), "a view of rank {} is given {} axes", ty.rank(), axes.len());
        self.typed(base, &view.element.clone().pointer())?;
        for (dimension, (axis, lower)) in axes.iter().zip(&view.lower).enumerate() {
            [&axis.lower, &axis.extent, &axis.stride].into_iter().try_for_each(|part| self.typed(part, &Type::I64))?;
            let stride = (view.unit_stride && dimension == 0).then_some(1);
            for (promised, given) in [(*lower, &axis.lower), (stride, &axis.stride)] {
                let agrees = promised.zip(given.as_int()).is_none_or(|(promised, given)| promised == given);
                require!(agrees, "axis {dimension} contradicts the view's type");
            }
        }
        Ok(())
    }

    fn call(&self, call: &Call) -> Checked {
        let routine = &self.unit[call.routine];
        require!(call.arguments.len() == routine.parameters.len(), "the call has the wrong number of arguments");
        for (argument, &parameter) in call.arguments.iter().zip(&routine.parameters) {
            let Variable { name, ty, storage, .. } = &self.unit[parameter];
            match (argument, storage) {
                (Argument::Reference(place), Storage::Reference) => self.place(place).and(self.same(&place.ty, ty)),
                (Argument::View(base, axes), Storage::Local) => self.view(ty, base, axes),
                (Argument::Value(value), Storage::Local) => self.typed(value, ty),
                _ => Err("the argument is passed in the wrong way".to_owned()),
            }
            .map_err(|problem| format!("{problem}, for parameter `{name}`"))?;
        }
        call.result.iter().try_for_each(|place| {
            self.target(place)?;
            self.same(&place.ty, routine.result.as_ref().ok_or("the routine has no result")?)
        })
    }

    fn atomic(&mut self, atomic: &'a Atomic) -> Checked {
        let ty = &atomic.target.ty;
        require!(ty.is_scalar() || matches!(ty, Type::Pointer(_)), "an atomic's target is not a scalar");
        require!(atomic.update.is_some() || atomic.capture.is_some(), "an atomic neither reads nor writes");
        self.place(&atomic.target)?;
        atomic.capture.iter().try_for_each(|capture| self.target(capture).and(self.same(&capture.ty, ty)))?;
        self.old = Some(ty);
        let update = atomic.update.iter().try_for_each(|update| self.typed(update, ty));
        self.old = None;
        update
    }

    fn counted(&mut self, counted: &Loop) -> Checked {
        require!(
            matches!(counted.first.ty, Type::I32 | Type::I64 | Type::Unsigned(8)),
            "the bounds are not i32, i64 or u64"
        );
        if counted.declares_index {
            self.introduce(counted.index)?;
        }
        [&counted.first, &counted.limit, &counted.step]
            .iter()
            .try_for_each(|part| self.typed(part, &counted.first.ty))?;
        require!(self.unit[counted.index].ty.is_integer(), "the index is not an integer");
        self.target(&self.unit.place(counted.index))?;
        counted.schedule.iter().try_for_each(|schedule| self.schedule(counted, schedule))?;

        let Some(request) = &counted.request else { return Ok(()) };
        let is_workers_sum =
            self.scope == ExecutionScope::Worker && counted.schedule.is_none() && counted.as_sum().is_some();
        require!(is_workers_sum || !request.shares_terms, "lanes share the terms of a loop that is not a worker's sum");
        request.gang_chunk.iter().try_for_each(|chunk| self.integer(chunk))?;
        require!(request.levels.is_sorted_by(|outer, inner| outer < inner), "the levels are out of order");
        let (mut outer, mut indices) = (counted, vec![counted.index]);
        for _ in 0..request.collapse_depth {
            let [Stmt { kind: StmtKind::Loop(inner), .. }] = &outer.body[..] else {
                return Err("a collapsed loop is not the only statement of the one before".to_owned());
            };
            let varies = |bound: &&Expr| indices.iter().any(|&index| bound.mentions(index));
            require!(![&inner.first, &inner.limit, &inner.step].iter().any(varies), "a collapsed loop's bounds vary");
            indices.push(inner.index);
            outer = inner;
        }
        Ok(())
    }
}

fn label(stmt: &Stmt) -> Option<LabelId> {
    if let StmtKind::Label(label) = stmt.kind { Some(label) } else { None }
}

/// Whether something of this type can be loaded and assigned whole.
fn is_value(ty: &Type) -> bool {
    ty.is_scalar() || matches!(ty, Type::Pointer(_) | Type::Record(_) | Type::Descriptor(..))
}
