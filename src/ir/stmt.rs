//! Statements.

use super::*;

/// A scope: a variable introduced in a block lives until the block ends.
pub type Block = Vec<Stmt>;

#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    /// Introduces a local. A view declared so has no storage until a `Bind`.
    Declare(VarId, Option<Expr>),
    /// Introduces a view with contiguous storage of its own, given each dimension's lower bound and extent (`I64`).
    /// No `Goto` may jump past it to a label in its block.
    Allocate(VarId, Vec<(Expr, Expr)>),
    /// Points a declared view at existing storage: the address of its first element (or null), and its shape.
    Bind(VarId, Expr, Vec<Axis>),
    /// Of a scalar, pointer, record or descriptor.
    Assign(Place, Expr),
    Call(Call),
    Atomic(Atomic),
    If(Expr, Block, Block),
    Loop(Box<Loop>),
    While(Box<While>),
    Switch(Box<Switch>),
    Block(Block),
    /// Leaves the enclosing loop or switch with this label.
    Break(LabelId),
    /// Starts the next iteration of the enclosing loop with this label.
    Continue(LabelId),
    /// To a `Label` in this block or an enclosing one.
    Goto(LabelId),
    Label(LabelId),
    Return(Option<Expr>),
    /// C's `fprintf`, with its arguments already promoted and in the order that the format takes them.
    Print(Stream, Vec<u8>, Vec<Expr>),
    /// Ends the program with a failure, printing a message as `Print` does.
    Stop(Vec<u8>, Vec<Expr>),
    /// A hint to bring what this load would read into the cache.
    Prefetch(Expr),
    /// Only in a kernel: something that all the threads of a scope do together.
    Collective(ExecutionScope, Collective),
    /// Only in the host's part of a region: starts the region's kernel with this number.
    Launch(usize),
    /// Only in a launcher.
    Host(Box<HostOp>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stream {
    #[default]
    Output,
    Error,
}

impl Stmt {
    /// An `if` with no `else`.
    pub fn when(condition: Expr, then: Block, span: Span) -> Stmt {
        StmtKind::If(condition, then, Block::new()).at(span)
    }

    /// The local that a `Declare` or an `Allocate` introduces.
    pub fn introduced(&self) -> Option<VarId> {
        if let StmtKind::Declare(local, _) | StmtKind::Allocate(local, _) = self.kind { Some(local) } else { None }
    }

    /// The variable that a `Declare`, a `Bind` or an `Assign` gives a whole new value, or none.
    pub fn defined(&self) -> Option<VarId> {
        match &self.kind {
            StmtKind::Declare(variable, _) | StmtKind::Bind(variable, ..) => Some(*variable),
            StmtKind::Assign(target, _) => target.whole(),
            _ => None,
        }
    }

    pub fn as_loop(&self) -> Option<&Loop> {
        if let StmtKind::Loop(counted) = &self.kind { Some(counted) } else { None }
    }

    pub fn as_loop_mut(&mut self) -> Option<&mut Loop> {
        if let StmtKind::Loop(counted) = &mut self.kind { Some(counted) } else { None }
    }
}

impl StmtKind {
    pub fn at(self, span: Span) -> Stmt {
        Stmt { kind: self, span }
    }
}

/// One dimension of a view, as `I64` values. The stride counts elements, and a negative extent means 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub lower: Expr,
    pub extent: Expr,
    pub stride: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub routine: RoutineId,
    pub arguments: Vec<Argument>,
    pub result: Option<Place>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    Value(Expr),
    /// For a `Storage::Reference` parameter.
    Reference(Place),
    /// For a view parameter, as `Bind` takes it; the lower bounds are the ones that the callee sees.
    View(Expr, Vec<Axis>),
}

/// Indivisibly reads `target` into `capture` and replaces it with `update`, which may use `ExprKind::Old`.
#[derive(Clone, Debug, PartialEq)]
pub struct Atomic {
    pub target: Place,
    pub update: Option<Expr>,
    /// Has the target's type.
    pub capture: Option<Place>,
}

impl Atomic {
    /// `target = target op operand`.
    pub fn accumulate(target: Place, op: ReductionOp, operand: Expr) -> StmtKind {
        let old = Expr { kind: ExprKind::Old, ty: target.ty.clone() };
        StmtKind::Atomic(Atomic { target, update: Some(op.combine(old, operand)), capture: None })
    }
}

/// Runs `body` and then `latch` while `condition` holds. `Continue` goes to the latch.
#[derive(Clone, Debug, PartialEq)]
pub struct While {
    pub label: LabelId,
    pub condition: Expr,
    pub body: Block,
    pub latch: Block,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Switch {
    pub label: LabelId,
    /// An integer.
    pub value: Expr,
    pub cases: Vec<Case>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub values: Vec<i64>,
    pub is_default: bool,
    /// Falls through to the next case unless it ends in a branch. What it declares ends with it.
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Private {
    pub variable: VarId,
    /// For a pointer, the section of its target that is meant; without one, the pointer itself is.
    /// A section of an array makes all of the array private, but only the section is reduced.
    pub section: Option<HostId>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reduction {
    pub op: ReductionOp,
    pub target: Private,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReductionOp {
    Add,
    Multiply,
    Max,
    Min,
    /// As `Max` and `Min` of reals, but starting from a NaN, which is the result if every value is one.
    Maxval,
    Minval,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Equivalent,
    NotEquivalent,
}

impl ReductionOp {
    pub fn combine(self, left: Expr, right: Expr) -> Expr {
        use ReductionOp::*;
        let ty = left.ty.clone();
        let (op, is_logical) = match self {
            Max | Maxval => return Expr::intrinsic(Intrinsic::Max, vec![left, right], ty),
            Min | Minval => return Expr::intrinsic(Intrinsic::Min, vec![left, right], ty),
            Add if matches!(ty, Type::Bool(_)) => (BinaryOp::Or, true),
            Add => (BinaryOp::Add, false),
            Multiply => (BinaryOp::Multiply, false),
            BitAnd => (BinaryOp::BitAnd, false),
            BitOr => (BinaryOp::BitOr, false),
            BitXor => (BinaryOp::BitXor, false),
            And => (BinaryOp::And, true),
            Or => (BinaryOp::Or, true),
            Equivalent => (BinaryOp::Equal, true),
            NotEquivalent => (BinaryOp::NotEqual, true),
        };
        let operands = if is_logical { Type::BOOL } else { ty.clone() };
        Expr::binary(op, left.convert(&operands), right.convert(&operands)).convert(&ty)
    }

    /// The value that a partial result starts from (§2.5.15).
    pub fn identity(self, ty: &Type) -> Expr {
        use ReductionOp::*;
        let lowest = |size: u8| i64::MIN >> (64 - 8 * u32::from(size));
        let number = match (self, ty) {
            (Max, Type::Real(_)) => return Expr::real(f64::NEG_INFINITY, ty.clone()),
            (Min, Type::Real(_)) => return Expr::real(f64::INFINITY, ty.clone()),
            (Maxval | Minval, _) => return Expr::real(f64::NAN, ty.clone()),
            (Max, &Type::Int(size)) => lowest(size),
            (Min, &Type::Int(size)) => !lowest(size),
            (Min | BitAnd, _) => -1,
            (Multiply | And | Equivalent, _) => 1,
            _ => 0,
        };
        Expr::int(number, Type::I64).convert(ty)
    }

    /// As `accx::op` in the device headers names it.
    pub fn name(self) -> &'static str {
        use ReductionOp::*;
        match self {
            Add => "add",
            Multiply => "multiply",
            Max => "max",
            Min => "min",
            Maxval => "maxval",
            Minval => "minval",
            BitAnd => "bit_and",
            BitOr => "bit_or",
            BitXor => "bit_xor",
            And => "all",
            Or => "any",
            Equivalent => "equivalent",
            NotEquivalent => "not_equivalent",
        }
    }
}

/// A group of threads that run a statement together, each computing the same values. Its first thread is its leader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ExecutionScope {
    /// Every thread of the launch. They synchronise only in a reduction, whose result reaches the leader alone.
    Grid,
    /// A block.
    Gang,
    /// A row of a block.
    Worker,
    /// One thread on its own.
    Thread,
}

impl ExecutionScope {
    /// The scope of the blocks inside a statement that runs in this one.
    pub fn inside(self, stmt: &Stmt) -> ExecutionScope {
        match stmt.as_loop() {
            Some(counted) if counted.axis().is_some() => ExecutionScope::Thread,
            Some(counted) => match counted.scheduled_levels().last() {
                Some(Level::Vector) => ExecutionScope::Thread,
                Some(Level::Worker) => ExecutionScope::Worker,
                _ => self,
            },
            None => self,
        }
    }

    /// Visits every statement of a block that runs in this scope, together with the statement's own scope.
    pub fn walk<'a>(self, block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt, ExecutionScope)) {
        for stmt in block {
            visit(stmt, self);
            stmt.blocks().into_iter().for_each(|inner| self.inside(stmt).walk(inner, visit));
        }
    }

    pub fn name(self) -> &'static str {
        ["grid", "gang", "worker", "thread"][self as usize]
    }

    pub fn is_leader(self) -> Expr {
        Expr { kind: ExprKind::IsLeader(self), ty: Type::BOOL }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Collective {
    /// Waits for the other threads, and makes their writes visible.
    Barrier,
    /// Gives every thread the leader's value of a variable.
    Broadcast(VarId),
    /// Combines the threads' values of `partial`. A gang or worker assigns the result to each thread's own `target`,
    /// and the grid combines it with what `target` holds.
    Reduce { op: ReductionOp, partial: VarId, target: Place },
}
