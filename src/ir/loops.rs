//! Counted loops: their bounds, what a `loop` directive asks of them, and how threads share their iterations.

use super::*;

/// A loop whose trip count is known when it starts. The body does not assign the index.
#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    pub label: LabelId,
    pub index: VarId,
    /// The index exists only inside this loop, and has no `Declare`. Otherwise it keeps its value when a
    /// sequential loop ends.
    pub declares_index: bool,
    /// These three share a type that holds every value of the index: `I32`, `I64` or `Unsigned(8)`. An unsigned step
    /// that descends has the bits of a negative one.
    pub first: Expr,
    pub limit: Expr,
    pub step: Expr,
    /// Known from the comparison in C and from a constant step in Fortran; otherwise the step's sign decides.
    pub ascending: Option<bool>,
    /// The loop stops before it reaches `limit`, not after.
    pub excludes_limit: bool,
    /// When it runs in order, the loop evaluates `limit` and `step` again on every trip, as C does.
    pub reevaluates_bounds: bool,
    pub body: Block,
    /// What a directive, or the language, says of the loop.
    pub request: Option<Box<LoopRequest>>,
    /// The threads that share the iterations, which a pass chooses. Without one, each thread runs them all in order.
    pub schedule: Option<Schedule>,
    /// The factor by which the CUDA compiler is asked to unroll it.
    pub unroll: Option<i64>,
}

/// A `loop` directive's clauses, for this device type (§2.9).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoopRequest {
    /// The directive, or the statement if `from_language`.
    pub span: Span,
    /// The loop has no directive: it came from array syntax, `forall`, `do concurrent` or a pass. Each gang of a
    /// `parallel` region runs all of it.
    pub from_language: bool,
    /// Present for a `do concurrent`, with its `shared` variables. Each iteration may use any other as its own.
    pub concurrent: Option<Variables>,
    pub independence: Independence,
    /// Outermost first.
    pub levels: Vec<Level>,
    /// `gang(dim:)`, from 1.
    pub gang_dimension: Option<u8>,
    /// `gang(static:)`; `*` leaves it out.
    pub gang_chunk: Option<Expr>,
    /// `gang(n)`, `worker(n)` and `vector(n)`, which the host evaluates when the compute construct starts.
    pub sizes: Vec<(Level, HostValue)>,
    /// How many inner loops are collapsed into this one: 1 for `collapse(2)`. Each is the only statement of the one
    /// around it, and no bound depends on an index of the nest.
    pub collapse_depth: usize,
    /// `tile` sizes, innermost loop first; `None` for `*`.
    pub tile: Vec<Option<i64>>,
    pub privates: Vec<Private>,
    pub reductions: Vec<Reduction>,
    /// Variables that `cache` directives in the body name.
    pub cached: Vec<VarId>,
    /// Present if the directive is OpenMP's.
    pub openmp: Option<Box<Worksharing>>,
    /// The loop is a [sum](Loop::as_sum) that a whole worker runs. Its lanes compute the terms, and add them in order.
    pub shares_terms: bool,
    /// The loop is parallel only if this condition on host scalars is false at launch.
    pub in_order_if: Option<Expr>,
    /// The loop is parallel only if none of these pairs of host variables overlap at launch.
    pub must_be_disjoint: Vec<(VarId, VarId)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Level {
    Gang,
    Worker,
    Vector,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Independence {
    /// Independent in `parallel` and in a routine, and `Auto` in `kernels` (§2.9.6).
    #[default]
    Unstated,
    Independent,
    Auto,
    Sequential,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    pub over: Threads,
    /// How many iterations a thread takes at a time.
    pub per_thread: u32,
    /// The body starts with this many declarations, which a thread makes for all of those iterations first.
    pub early_loads: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Threads {
    /// Every thread along one axis of the grid (0 is x), in a kernel that is a single nest.
    Axis(usize),
    /// The given levels together, outermost first, with the gangs of one grid axis and an optional chunk size.
    Levels { levels: Vec<Level>, gang_axis: usize, chunk: Option<Expr> },
}

impl Loop {
    /// `for (index = 0; index < count; ++index)`, which declares its index.
    pub fn counting(unit: &mut Unit, index: VarId, count: Expr, body: Block) -> Loop {
        let Variable { name, ty, .. } = unit[index].clone();
        Loop {
            label: unit.add_label(name),
            index,
            declares_index: true,
            first: Expr::int(0, ty.clone()),
            limit: count.convert(&ty),
            step: Expr::int(1, ty),
            ascending: Some(true),
            excludes_limit: true,
            reevaluates_bounds: false,
            body,
            request: None,
            schedule: None,
            unroll: None,
        }
    }

    /// A loop of one trip, so that a block can be treated as an iteration.
    pub fn once(unit: &mut Unit, body: Block, span: Span) -> Loop {
        let index = unit.add_local("once", Type::I32, span);
        let one = Expr::int(1, Type::I32);
        Loop { first: one.clone(), excludes_limit: false, ..Loop::counting(unit, index, one, body) }
    }

    pub fn at(self, span: Span) -> Stmt {
        StmtKind::Loop(Box::new(self)).at(span)
    }

    pub fn bounds(&self) -> [&Expr; 3] {
        [&self.first, &self.limit, &self.step]
    }

    /// How often the body runs, as `I64`. A count below zero means none.
    pub fn trips(&self) -> Expr {
        let [mut first, mut limit, step] = self.bounds().map(|bound| bound.clone().convert(&Type::I64));
        if let Type::Unsigned(_) = self.limit.ty {
            // Either bound may be past 2^63, but the distance between them is not.
            let (order, none) =
                if self.ascending == Some(false) { (BinaryOp::Less, 1) } else { (BinaryOp::Greater, -1) };
            let is_past = Expr::binary(order, self.first.clone(), self.limit.clone());
            let distance = Expr::binary(BinaryOp::Subtract, self.limit.clone(), self.first.clone()).convert(&Type::I64);
            (first, limit) = (Expr::int(0, Type::I64), Expr::select(is_past, Expr::int(none, Type::I64), distance));
        }

        let subtract = |left: Expr, right: Expr| match right.as_int() {
            Some(right) => left.plus(right.wrapping_neg()),
            None => Expr::binary(BinaryOp::Subtract, left, right),
        };
        let (distance, stride) = match self.ascending {
            Some(false) => (subtract(first, limit), Expr::unary(UnaryOp::Negate, step)),
            _ => (subtract(limit, first), step),
        };
        let span = Expr::binary(BinaryOp::Add, distance, stride.clone()).plus(-i64::from(self.excludes_limit));
        Expr::binary(BinaryOp::Divide, span, stride)
    }

    /// The operator that compares the index with the limit while the loop goes on.
    pub fn comparison(&self, ascending: bool) -> BinaryOp {
        match (ascending, self.excludes_limit) {
            (true, true) => BinaryOp::Less,
            (true, false) => BinaryOp::LessEqual,
            (false, true) => BinaryOp::Greater,
            (false, false) => BinaryOp::GreaterEqual,
        }
    }

    pub fn constant_trips(&self) -> Option<i64> {
        self.limit.as_int().and_then(|_| self.trips().as_int()).map(|trips| trips.max(0))
    }

    /// The value of the index, as `I64`, in trip number `trip`, counted from 0.
    pub fn index_at(&self, trip: Expr) -> Expr {
        let offset = Expr::binary(BinaryOp::Multiply, trip, self.step.clone().convert(&Type::I64));
        let ty = if self.first.ty == Type::I32 { &Type::I64 } else { &self.first.ty };
        Expr::binary(BinaryOp::Add, self.first.clone().convert(ty), offset.convert(ty)).convert(&Type::I64)
    }

    /// The value of the index in the last trip, if there is one.
    pub fn last_index(&self) -> Expr {
        match self.step.as_int() {
            Some(step @ (1 | -1)) => self.limit.clone().plus(-step * i64::from(self.excludes_limit)),
            _ => self.index_at(self.trips().plus(-1)).convert(&self.limit.ty),
        }
    }

    /// The loop, and up to `depth` loops that end its body and each other's.
    pub fn nest(&self, depth: usize) -> Vec<&Loop> {
        let inner = std::iter::successors(Some(self), |outer| outer.body.last()?.as_loop()).skip(1);
        std::iter::once(self).chain(inner.take(depth)).collect()
    }

    /// The last loop of `self.nest(depth)`.
    pub fn nested_mut(&mut self, depth: usize) -> &mut Loop {
        if depth == 0 || self.body.last().and_then(Stmt::as_loop).is_none() {
            return self;
        }
        self.body.last_mut().and_then(Stmt::as_loop_mut).expect("the body ends in a loop").nested_mut(depth - 1)
    }

    pub fn collapse_depth(&self) -> usize {
        self.request.as_ref().map_or(0, |request| request.collapse_depth)
    }

    /// The loop and those that are collapsed into it.
    pub fn collapsed(&self) -> Vec<&Loop> {
        self.nest(self.collapse_depth())
    }

    pub fn innermost_collapsed(&self) -> &Loop {
        self.collapsed().pop().expect("a nest holds its own loop")
    }

    /// The body of the innermost collapsed loop.
    pub fn collapsed_body(&mut self) -> &mut Block {
        &mut self.nested_mut(self.collapse_depth()).body
    }

    /// Interchanges a perfect nest. `order` lists the loops' old positions, outermost first. Labels stay where they
    /// are, since the body continues the innermost loop.
    pub fn permute(&mut self, order: &[usize]) {
        let depth = order.len() - 1;
        let body = std::mem::take(&mut self.nested_mut(depth).body);
        let headers: Vec<Loop> = self.nest(depth).into_iter().map(Loop::header).collect();
        for (position, &old) in order.iter().enumerate() {
            let member = self.nested_mut(position);
            *member = Loop { label: member.label, body: std::mem::take(&mut member.body), ..headers[old].clone() };
        }
        self.nested_mut(depth).body = body;
    }

    /// A copy with an empty body.
    pub fn header(&self) -> Loop {
        let [first, limit, step] = self.bounds().map(Expr::clone);
        let (request, schedule) = (self.request.clone(), self.schedule.clone());
        Loop { first, limit, step, request, schedule, body: Block::new(), ..*self }
    }

    /// The request, which is added as one without a directive if there is none.
    pub fn request_mut(&mut self, span: Span) -> &mut LoopRequest {
        self.request.get_or_insert_with(|| Box::new(LoopRequest { span, from_language: true, ..Default::default() }))
    }

    /// Where to report on a loop that is known to have a request, as every parallel loop does.
    pub fn request_span(&self) -> Span {
        self.request.as_ref().expect("a parallel loop has a request").span
    }

    pub fn has_directive(&self) -> bool {
        self.request.as_ref().is_some_and(|request| !request.from_language)
    }

    /// Whether a directive in a construct of this kind says that the iterations are independent.
    pub fn is_asserted_independent(&self, kind: ComputeKind) -> bool {
        match self.request.as_ref().filter(|_| self.has_directive()).map(|request| request.independence) {
            Some(Independence::Unstated) => kind == ComputeKind::Parallel,
            Some(Independence::Independent) => kind != ComputeKind::Serial,
            _ => false,
        }
    }

    /// Whether the iterations may run at the same time. This is settled by the `parallelism` pass.
    pub fn is_parallel(&self) -> bool {
        self.request.as_ref().is_some_and(|request| request.independence == Independence::Independent)
    }

    /// Whether the loop is parallel only if a test at launch allows it.
    pub fn is_conditionally_parallel(&self) -> bool {
        let has_test = |request: &LoopRequest| {
            !request.must_be_disjoint.is_empty() || request.in_order_if.is_some() || request.in_order_when().is_some()
        };
        self.is_parallel() && self.request.as_deref().is_some_and(has_test)
    }

    pub fn requested_levels(&self) -> &[Level] {
        self.request.as_ref().map_or(&[], |request| &request.levels)
    }

    /// Whether its directive asks for gangs, or leaves the levels open.
    pub fn may_take_gangs(&self) -> bool {
        matches!(self.requested_levels(), [] | [Level::Gang, ..])
    }

    /// Whether it takes gangs in a construct of this kind, if the loops around it and inside it leave them.
    pub fn takes_free_gangs(&self, kind: ComputeKind) -> bool {
        self.is_parallel() && self.may_take_gangs() && (self.has_directive() || kind == ComputeKind::Kernels)
    }

    /// The levels that share its iterations. It has none if it is sequential, or takes an axis of the grid.
    pub fn scheduled_levels(&self) -> &[Level] {
        match self.schedule.as_ref().map(|schedule| &schedule.over) {
            Some(Threads::Levels { levels, .. }) => levels,
            _ => &[],
        }
    }

    /// The axis of the grid that it takes.
    pub fn axis(&self) -> Option<usize> {
        if let Threads::Axis(axis) = self.schedule.as_ref()?.over { Some(axis) } else { None }
    }

    /// The total and the term, if the body ends by adding a real term to a variable.
    pub fn as_sum(&self) -> Option<(VarId, Expr)> {
        let StmtKind::Assign(target @ Place { ty: Type::Real(4 | 8), .. }, value) = &self.body.last()?.kind else {
            return None;
        };
        let (total, ExprKind::Binary(op, left, right)) = (target.whole()?, &value.kind) else { return None };
        let term = match op {
            BinaryOp::Add if left.as_variable() == Some(total) => (**right).clone(),
            BinaryOp::Add if right.as_variable() == Some(total) => (**left).clone(),
            BinaryOp::Subtract if left.as_variable() == Some(total) => Expr::unary(UnaryOp::Negate, (**right).clone()),
            _ => return None,
        };
        (!term.mentions(total)).then_some((total, term))
    }

    pub fn shares_terms(&self) -> bool {
        self.request.as_ref().is_some_and(|request| request.shares_terms)
    }

    pub fn privates(&self) -> &[Private] {
        self.request.as_ref().map_or(&[], |request| &request.privates)
    }

    pub fn reductions(&self) -> &[Reduction] {
        self.request.as_ref().map_or(&[], |request| &request.reductions)
    }

    pub fn reduced_variables(&self) -> impl Iterator<Item = VarId> {
        self.reductions().iter().map(|reduction| reduction.target.variable)
    }

    pub fn reduces(&self, variable: VarId) -> bool {
        self.reduced_variables().any(|reduced| reduced == variable)
    }
}

impl LoopRequest {
    /// Whether it says which gangs run which iterations.
    pub fn names_its_gangs(&self) -> bool {
        self.gang_dimension.is_some() || self.gang_chunk.is_some()
    }

    /// The items of its `private`, `firstprivate` and `reduction` clauses.
    pub fn named_mut(&mut self) -> impl Iterator<Item = &mut Private> {
        let reduced = self.reductions.iter_mut().map(|reduction| &mut reduction.target);
        let first = self.openmp.iter_mut().flat_map(|sharing| &mut sharing.firstprivates);
        self.privates.iter_mut().chain(reduced).chain(first)
    }

    pub fn in_order_when(&self) -> Option<&OneThread> {
        self.openmp.as_ref()?.in_order_when.as_ref()
    }

    /// The axis of the grid whose gangs `gang(dim:)` names.
    pub fn gang_axis(&self) -> usize {
        usize::from(self.gang_dimension.unwrap_or(1)).saturating_sub(1)
    }
}

impl Level {
    pub fn name(self) -> &'static str {
        ["gang", "worker", "vector"][self as usize]
    }
}

impl Schedule {
    pub fn over_levels(levels: Vec<Level>, gang_axis: usize, chunk: Option<Expr>) -> Schedule {
        Schedule { over: Threads::Levels { levels, gang_axis, chunk }, per_thread: 1, early_loads: 0 }
    }

    pub fn over_axis(axis: usize) -> Schedule {
        Schedule { over: Threads::Axis(axis), per_thread: 1, early_loads: 0 }
    }
}

/// Every counted loop in a block, outer ones first.
pub fn loops_in(block: &[Stmt]) -> Vec<&Loop> {
    let mut all = Vec::new();
    walk(block, &mut |stmt| all.extend(stmt.as_loop()));
    all
}

/// The loops that have no schedule because they are collapsed into a loop that has one.
pub fn collapsed_inner_loops(block: &[Stmt]) -> Vec<LabelId> {
    let shared = loops_in(block).into_iter().filter(|counted| counted.schedule.is_some());
    shared.flat_map(|counted| counted.collapsed().into_iter().skip(1)).map(|inner| inner.label).collect()
}

/// The variables in the `private` and `reduction` clauses of a block's loops.
pub fn privatised_by_loops(block: &[Stmt]) -> Variables {
    let privates = loops_in(block).into_iter().flat_map(Loop::privates).map(|private| private.variable);
    privates.chain(loops_in(block).into_iter().flat_map(Loop::reduced_variables)).collect()
}

/// Visits every place that a block reads or writes, together with the counted loops around it, outermost first.
pub fn walk_places_in_loops<'a>(
    block: &'a [Stmt],
    loops: &mut Vec<&'a Loop>,
    visit: &mut impl FnMut(&'a Place, &[&'a Loop]),
) {
    for stmt in block {
        stmt.places().into_iter().for_each(|place| visit(place, loops));
        for expr in stmt.exprs() {
            expr.walk(&mut |node| node.place().into_iter().for_each(|place| visit(place, loops)));
        }

        let outside = loops.len();
        loops.extend(stmt.as_loop());
        stmt.blocks().into_iter().for_each(|inner| walk_places_in_loops(inner, loops, visit));
        loops.truncate(outside);
    }
}

/// Visits every counted loop in a block, outer ones first.
pub fn walk_loops_mut(block: &mut [Stmt], visit: &mut impl FnMut(&mut Loop)) {
    walk_mut(block, &mut |stmt| {
        if let Some(counted) = stmt.as_loop_mut() {
            visit(counted);
        }
    });
}
