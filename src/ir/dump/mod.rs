//! A text form of the IR, for people who debug accx. A variable is shown with its number, as `a.3`.

mod generated;

use super::*;
use crate::source::quoted;

impl Unit {
    pub fn dump(&self) -> String {
        let mut text = String::new();
        for record in &self.records {
            let field = |field: &Field| {
                let bits = field.bits.map_or(String::new(), |bits| format!(":{bits}"));
                format!("{}: {}{bits}", field.name, self.dump_type(&field.ty))
            };
            let kind = if record.is_union { "union" } else { "record" };
            text += &format!("{kind} {} {{ {} }}\n", record.name, list(&record.fields, field));
        }
        (0..self.variables.len() as u32)
            .filter_map(|id| self.global(VarId(id)))
            .for_each(|line| text += &(line + "\n"));
        for routine in &self.routines {
            let parameters = list(&routine.parameters, |&parameter| self.declaration(parameter));
            let result = routine.result.as_ref().map_or(String::new(), |ty| format!(" -> {}", self.dump_type(ty)));
            let symbol = routine.symbol.as_ref().map_or(String::new(), |symbol| format!(" symbol({symbol})"));
            let level = routine.level.map_or("seq", Level::name);
            text += &format!("\nroutine {}({parameters}){result} {level}{symbol}\n", routine.name);
            self.write_frame(&routine.frame, "  ", &mut text);
            routine.body.iter().for_each(|body| self.write_block(body, 1, &mut text));
            routine.launcher.iter().for_each(|launcher| self.write_launcher(launcher, &mut text));
        }
        self.construct_ids().for_each(|id| self.write_construct(id, &mut text));
        for array in self.work_arrays.iter().filter(|array| array.is_on_heap) {
            text += &format!("on the host's heap: {}\n", self.name(array.variable));
        }
        for (label, SourceLoop { facts, .. }) in &self.source_loops {
            let [assigned, exposed] = [&facts.assigned, &facts.exposed].map(|names| list(names, String::clone));
            text += &format!("source loop {}: assigns [{assigned}], reads first [{exposed}]\n", self.label(*label));
        }
        for ThreadedLoop { label, collapse, clauses, .. } in &self.threaded_loops {
            let clauses = list(clauses, |(clause, name)| format!("{clause:?} {name}"));
            text += &format!("threads for {}, {collapse} deep: {clauses}\n", self.label(*label));
        }
        text
    }

    pub fn dump_block(&self, block: &[Stmt]) -> String {
        let mut text = String::new();
        self.write_block(block, 0, &mut text);
        text
    }

    /// A statement without its blocks.
    pub fn dump_heading(&self, stmt: &Stmt) -> String {
        let expr = |expr: &Expr| self.dump_expr(expr);
        let after =
            |word: &str, value: &Option<Expr>| value.as_ref().map_or(String::new(), |at| word.to_owned() + &expr(at));
        let into = |place: &Option<Place>| place.as_ref().map_or(String::new(), |place| self.dump_place(place) + " = ");
        match &stmt.kind {
            StmtKind::Declare(variable, value) => format!("let {}{}", self.declaration(*variable), after(" = ", value)),
            StmtKind::Allocate(variable, bounds) => {
                let bounds = list(bounds, |(lower, extent)| format!("{} for {}", expr(lower), expr(extent)));
                format!("allocate {} as [{bounds}]", self.declaration(*variable))
            }
            StmtKind::Bind(variable, base, axes) => {
                format!("bind {} to {}", self.name(*variable), self.view(base, axes))
            }
            StmtKind::Assign(target, value) => format!("{} = {}", self.dump_place(target), expr(value)),
            StmtKind::Call(call) => {
                let arguments = list(&call.arguments, |argument| match argument {
                    Argument::Value(value) => expr(value),
                    Argument::Reference(place) => format!("ref {}", self.dump_place(place)),
                    Argument::View(base, axes) => self.view(base, axes),
                });
                format!("{}call {}({arguments})", into(&call.result), self[call.routine].name)
            }
            StmtKind::Atomic(Atomic { target, update, capture }) => {
                format!("{}atomic {}{}", into(capture), self.dump_place(target), after(" <- ", update))
            }
            StmtKind::If(condition, ..) => format!("if {}", expr(condition)),
            StmtKind::Loop(counted) => self.loop_heading(counted),
            StmtKind::While(repeat) => format!("{}: while {}", self.label(repeat.label), expr(&repeat.condition)),
            StmtKind::Switch(switch) => format!("{}: switch {}", self.label(switch.label), expr(&switch.value)),
            StmtKind::Block(_) => "block".to_owned(),
            StmtKind::Break(label) => format!("break {}", self.label(*label)),
            StmtKind::Continue(label) => format!("continue {}", self.label(*label)),
            StmtKind::Goto(label) => format!("goto {}", self.label(*label)),
            StmtKind::Label(label) => format!("{}:", self.label(*label)),
            StmtKind::Return(value) => format!("return{}", after(" ", value)),
            StmtKind::Print(stream, format, values) => {
                let name = if *stream == Stream::Error { "print to stderr" } else { "print" };
                format!("{name} {} ({})", quoted(format), list(values, expr))
            }
            StmtKind::Prefetch(load) => format!("prefetch {}", expr(load)),
            StmtKind::Stop(format, values) => format!("stop {} ({})", quoted(format), list(values, expr)),
            StmtKind::Collective(scope, Collective::Barrier) => format!("{scope:?} barrier"),
            StmtKind::Collective(scope, Collective::Broadcast(id)) => format!("{scope:?} broadcast {}", self.name(*id)),
            StmtKind::Collective(scope, Collective::Reduce { op, partial, target }) => {
                format!("{scope:?} reduce {op:?} {} into {}", self.name(*partial), self.dump_place(target))
            }
            StmtKind::Launch(kernel) => format!("launch {kernel}"),
            StmtKind::Host(op) => self.dump_op(op),
        }
    }

    pub fn dump_expr(&self, expr: &Expr) -> String {
        let (ty, operands) = (self.dump_type(&expr.ty), || list(expr.operands(), |operand| self.dump_expr(operand)));
        let nested = |operand: &Expr| match operand.kind {
            ExprKind::Binary(..) => format!("({})", self.dump_expr(operand)),
            _ => self.dump_expr(operand),
        };
        match &expr.kind {
            ExprKind::Int(value) if expr.ty == Type::I32 => value.to_string(),
            ExprKind::Int(value) => format!("{value}_{ty}"),
            ExprKind::Real(value) => format!("{value:?}_{ty}"),
            ExprKind::Text(text) => quoted(text),
            ExprKind::Aggregate(_) => format!("{ty} {{{}}}", operands()),
            ExprKind::Load(place) => self.dump_place(place),
            ExprKind::Address(place) => format!("&{}", self.dump_place(place)),
            ExprKind::Shape(place, measure, dimension) => {
                format!("{measure:?}({}, {dimension})", self.dump_place(place))
            }
            ExprKind::Exists(place) => format!("Exists({})", self.dump_place(place)),
            ExprKind::Unary(UnaryOp::Negate, operand) => format!("-{}", nested(operand)),
            ExprKind::Unary(op, _) => format!("{op:?}({})", operands()),
            ExprKind::Binary(op, left, right) => format!("{} {} {}", nested(left), op.symbol(), nested(right)),
            ExprKind::Select(..) => format!("Select({})", operands()),
            ExprKind::Convert(_) => format!("{ty}({})", operands()),
            ExprKind::Intrinsic(function, _) => format!("{}({})", function.name(), operands()),
            ExprKind::Old => "old".to_owned(),
            ExprKind::Lane => "Lane".to_owned(),
            ExprKind::IsLeader(scope) => format!("IsLeader({scope:?})"),
        }
    }

    pub fn dump_place(&self, place: &Place) -> String {
        let (mut text, mut ty) = (self.name(place.variable), Some(&self[place.variable].ty));
        for projection in &place.path {
            let field = match (projection, ty) {
                (Projection::Field(position), Some(&Type::Record(record))) => self[record].fields.get(*position),
                _ => None,
            };
            text += &match projection {
                Projection::Index(subscripts) => format!("({})", list(subscripts, |at| self.dump_expr(at))),
                Projection::Deref(offset) => format!("[{}]", self.dump_expr(offset)),
                Projection::Field(at) => format!("%{}", field.map_or(at.to_string(), |field| field.name.clone())),
            };
            ty = field.map(|field| &field.ty).or(ty.and_then(Type::element));
        }
        text
    }

    pub fn dump_type(&self, ty: &Type) -> String {
        let sized = |letter: &str, size: &u8| format!("{letter}{}", 8 * u32::from(*size));
        let element = || ty.element().map_or(String::new(), |element| self.dump_type(element));
        match ty {
            Type::Bool(size) => sized("b", size),
            Type::Int(size) => sized("i", size),
            Type::Unsigned(size) => sized("u", size),
            Type::Real(size) => sized("f", size),
            Type::Complex(size) => sized("c", size),
            Type::Record(record) => format!("{}.{}", self[*record].name, record.0),
            Type::Pointer(_) => format!("*{}", element()),
            Type::Array(_, all) => {
                format!("{}({})", element(), list(all, |at| format!("{} for {}", at.lower, at.extent)))
            }
            Type::View(view) => {
                let bounds = list(&view.lower, |lower| lower.map_or("?:".to_owned(), |lower| format!("{lower}:")));
                format!("{}view {}({bounds})", if view.unit_stride { "" } else { "strided " }, element())
            }
            Type::Descriptor(_, rank) => format!("descriptor {} of rank {rank}", element()),
            Type::Opaque => "opaque".to_owned(),
        }
    }

    fn name(&self, variable: VarId) -> String {
        format!("{}.{}", self[variable].name, variable.0)
    }

    fn label(&self, label: LabelId) -> String {
        format!("'{}.{}", self[label], label.0)
    }

    fn declaration(&self, id: VarId) -> String {
        let passing = if matches!(self[id].storage, Storage::Reference) { "ref " } else { "" };
        format!("{passing}{}: {}", self.name(id), self.dump_type(&self[id].ty))
    }

    fn view(&self, base: &Expr, axes: &[Axis]) -> String {
        let axis = |Axis { lower, extent, stride }: &Axis| {
            format!("{} for {} by {}", self.dump_expr(lower), self.dump_expr(extent), self.dump_expr(stride))
        };
        format!("{} as [{}]", self.dump_expr(base), list(axes, axis))
    }

    fn global(&self, id: VarId) -> Option<String> {
        match &self[id].storage {
            Storage::Local | Storage::Reference => None,
            Storage::Static { initial, is_constant } => {
                let value = initial.as_ref().map_or(String::new(), |value| format!(" = {}", self.dump_expr(value)));
                Some(format!("{} {}{value}", if *is_constant { "constant" } else { "static" }, self.declaration(id)))
            }
            Storage::Host(host) => {
                let source = match &host.source {
                    HostSource::Element { array, .. } => format!("an element of {}", self.name(*array)),
                    other => format!("{other:?}"),
                };
                let mut parts = vec![format!("host {} from {source}", self.declaration(id))];
                parts.extend(host.parent.map(|parent| format!("part of {}", self.name(parent))));
                let traits = [
                    (self[id].sharing != Sharing::Unshared, "may alias"),
                    (!host.read_by_host, "unread"),
                    (host.declared, "declared"),
                ];
                parts.extend(traits.iter().filter(|(holds, _)| *holds).map(|(_, word)| word.to_string()));
                Some(parts.join(", "))
            }
        }
    }

    fn loop_heading(&self, counted: &Loop) -> String {
        let index = if counted.declares_index { self.declaration(counted.index) } else { self.name(counted.index) };
        let [first, limit, step] = [&counted.first, &counted.limit, &counted.step].map(|part| self.dump_expr(part));
        let range = if counted.excludes_limit { "until" } else { "to" };
        let mut parts = vec![format!("{}: for {index} = {first} {range} {limit} by {step}", self.label(counted.label))];
        if let Some(request) = &counted.request {
            parts.push(format!("{}{:?}", if request.from_language { "language " } else { "" }, request.independence));
            parts.extend(request.levels.iter().map(|level| level.name().to_owned()));
            parts.extend((request.collapse_depth > 0).then(|| format!("collapses {}", request.collapse_depth)));
            parts.extend(request.shares_terms.then(|| "shares its terms".to_owned()));
            parts.extend((!request.tile.is_empty()).then(|| format!("tile {:?}", request.tile)));
            parts.extend(self.privates(&request.privates, &request.reductions));
            let overlaps = request.must_be_disjoint.iter().map(|&(a, b)| LaunchTest::Overlap(a, b));
            let tests = overlaps.chain(request.in_order_if.clone().map(LaunchTest::Holds));
            parts.extend(tests.map(|test| format!("in order if {}", self.test(&test))));
        }
        parts.extend(counted.schedule.iter().map(|schedule| self.schedule(schedule)));
        parts.extend(counted.unroll.map(|times| format!("unroll {times}")));
        parts.extend(counted.reevaluates_bounds.then(|| "reevaluates bounds".to_owned()));
        parts.join(", ")
    }

    fn privates(&self, privates: &[Private], reductions: &[Reduction]) -> Vec<String> {
        let privates = privates.iter().map(|private| format!("private {}", self.name(private.variable)));
        let reduction =
            |Reduction { op, target }: &Reduction| format!("reduction {op:?} {}", self.name(target.variable));
        privates.chain(reductions.iter().map(reduction)).collect()
    }

    fn write_construct(&self, id: ConstructId, text: &mut String) {
        let construct = &self[id];
        let parent = construct.parent.map_or(String::new(), |parent| format!(", inside {}", parent.0));
        *text += &format!("\nconstruct {} in {}{parent}: {}\n", id.0, construct.procedure, construct.text);
        for DataClause { action, operand } in &construct.data {
            *text += &format!("  {action:?} {}: {:?} of {}\n", operand.text, operand.part, self.name(operand.variable));
        }
        if let ConstructKind::Compute(compute) = &construct.kind {
            let first = compute.firstprivates.iter().map(|at| format!("firstprivate {}", self.name(at.variable)));
            for clause in first.chain(self.privates(&compute.privates, &compute.reductions)) {
                *text += &format!("  {clause}\n");
            }
            self.write_attributes(compute, text);
            self.write_block(&compute.body, 1, text);
        }
        self.launchers.get(id.0 as usize).into_iter().for_each(|launcher| self.write_launcher(launcher, text));
        for (number, kernel) in construct.compute().iter().flat_map(|region| &region.kernels).enumerate() {
            for (position, version) in kernel.with_variants().enumerate() {
                let title = if position == 0 { "kernel".to_owned() } else { format!("{:?} variant of", version.form) };
                self.write_kernel(&format!("{title} {number}"), version, text);
            }
        }
    }

    fn write_block(&self, block: &[Stmt], depth: usize, text: &mut String) {
        let indent = "  ".repeat(depth);
        for stmt in block {
            *text += &format!("{indent}{}\n", self.dump_heading(stmt));
            for (at, inner) in stmt.blocks().into_iter().enumerate() {
                match &stmt.kind {
                    StmtKind::Switch(switch) => {
                        let case = &switch.cases[at];
                        *text += &format!(
                            "{indent}{} {:?}\n",
                            if case.is_default { "default" } else { "case" },
                            case.values
                        );
                    }
                    _ if at == 0 || inner.is_empty() => {}
                    StmtKind::If(..) => *text += &format!("{indent}else\n"),
                    _ => *text += &format!("{indent}latch\n"),
                }
                self.write_block(inner, depth + 1, text);
            }
        }
    }
}

impl BinaryOp {
    /// As C spells it.
    pub fn symbol(self) -> &'static str {
        ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "&&", "||", "==", "!=", "<", "<=", ">", ">="]
            [self as usize]
    }
}

fn list<T>(items: impl IntoIterator<Item = T>, show: impl Fn(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(", ")
}
