//! The syntax tree of a traced program, which is the same for both languages. Every value is an integer, and
//! subscripts count from zero with the fastest first.

use std::collections::BTreeSet;

use crate::choices::Key;

/// A position in the table of names.
pub type Id = usize;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Variable,
    /// Nothing changes it.
    Size,
    /// A scalar with no second name, which a `private` clause may therefore name.
    Temporary,
    Index,
}

#[derive(Clone, Default)]
pub struct Name {
    pub text: String,
    pub role: Role,
    /// One for each dimension. Inside a region they only guide the choice of subscripts.
    pub extents: Vec<i64>,
    /// The first subscript, as written.
    pub lower: i64,
    /// A scalar that is written `*text`.
    pub is_indirect: bool,
    /// A Fortran pointer may point at it.
    pub is_target: bool,
    /// A scalar that a `reduction` clause may name.
    pub is_reducible: bool,
    /// A Fortran array whose elements may be passed as the start of a sequence.
    pub is_contiguous: bool,
    /// Its declaration does not tell how many elements it has.
    pub is_unsized: bool,
    /// What is changed through it is reached by no other name, as the language demands of most Fortran dummies and of
    /// a `restrict` pointer.
    pub is_restricted: bool,
}

impl Name {
    /// The name of the `pair` whose member this is, if it is one.
    pub fn parent(&self) -> Option<&str> {
        [".x", "%x", "->x"].into_iter().find_map(|member| self.text.strip_suffix(member))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Op {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Max,
    Xor,
    Less,
    And,
    Or,
}

#[derive(Clone)]
pub enum Expr {
    Literal(i64),
    /// Text whose value the generator knows.
    Constant(String, i64),
    Load(Place),
    Binary(Op, Box<Expr>, Box<Expr>),
    Present(Id),
}

impl Expr {
    pub fn of(name: Id) -> Expr {
        Expr::Load(Place::of(name))
    }

    pub fn with(self, op: Op, right: Expr) -> Expr {
        Expr::Binary(op, Box::new(self), Box::new(right))
    }

    pub fn times(self, factor: i64) -> Expr {
        match self {
            Expr::Literal(value) => Expr::Literal(value * factor),
            _ if factor == 1 => self,
            _ => Expr::Literal(factor).with(Op::Multiply, self),
        }
    }

    pub fn plus(self, amount: i64) -> Expr {
        match self {
            _ if amount == 0 => self,
            Expr::Literal(value) => Expr::Literal(value + amount),
            Expr::Binary(op @ (Op::Add | Op::Subtract), left, right) if matches!(*right, Expr::Literal(_)) => {
                let Expr::Literal(known) = *right else { unreachable!() };
                left.plus(amount + if op == Op::Add { known } else { -known })
            }
            _ => self.with(if amount < 0 { Op::Subtract } else { Op::Add }, Expr::Literal(amount.abs())),
        }
    }

    fn add_names(&self, names: &mut BTreeSet<Id>) {
        match self {
            Expr::Load(place) => place.add_names(names),
            Expr::Binary(_, left, right) => {
                left.add_names(names);
                right.add_names(names);
            }
            Expr::Literal(_) | Expr::Constant(..) | Expr::Present(_) => {}
        }
    }
}

#[derive(Clone)]
pub struct Place {
    pub name: Id,
    pub subscripts: Vec<Expr>,
}

impl Place {
    pub fn of(name: Id) -> Place {
        Place { name, subscripts: Vec::new() }
    }

    fn add_names(&self, names: &mut BTreeSet<Id>) {
        names.insert(self.name);
        for subscript in &self.subscripts {
            subscript.add_names(names);
        }
    }
}

/// A scalar or an element; or, with a count, a section that starts there and runs along the first dimension.
#[derive(Clone)]
pub struct Part {
    pub start: Place,
    pub count: Option<Expr>,
    pub step: i64,
}

pub type Block = Vec<Statement>;

pub struct Statement {
    /// Unique in its program, so that a fault can name it.
    pub number: usize,
    pub kind: Kind,
}

pub enum Kind {
    Assign(Place, Expr),
    /// `target = source op value`. The source is the target itself, except in a recurrence.
    Update {
        target: Place,
        source: Option<Place>,
        op: Op,
        value: Expr,
        is_atomic: bool,
    },
    /// Fortran's `target = source + value`, on sections.
    Move {
        target: Part,
        source: Part,
        value: Expr,
    },
    If(Expr, Block),
    ExitIf(Expr),
    Loop(Loop),
    /// A block with a variable of its own, which is an array if it has an extent.
    Local {
        name: Id,
        extent: Option<Expr>,
        value: Expr,
        body: Block,
    },
    /// A block in which a pointer or an associate name stands for a part.
    Alias {
        name: Id,
        part: Part,
        is_pointer: bool,
        body: Block,
    },
    Call(Routine),
}

pub struct Loop {
    pub index: Id,
    /// Absent where the index is one of the procedure's variables.
    pub counter: Option<Counter>,
    pub first: Expr,
    /// Included in the range.
    pub last: Expr,
    pub step: i64,
    pub directive: Option<Directive>,
    pub body: Block,
}

/// An index that belongs to its loop. It holds the value that the body uses plus a bias, perhaps wrapped.
#[derive(Clone)]
pub struct Counter {
    pub variable: String,
    pub ty: &'static str,
    pub bias: String,
    /// The array that it runs through, if it is a pointer. The bias is then that array's name.
    pub array: Option<Id>,
    /// The loop's test is `!=`, so the index may wrap.
    pub tests_equality: bool,
}

#[derive(Clone, Default)]
pub struct Directive {
    /// All but `private` and `reduction`, which follow from the body.
    pub clauses: String,
    pub is_independent: bool,
    /// The body is one update whose dependence is plain to see, so accx must give the serial result.
    pub has_proved_dependence: bool,
    /// Scalars are left out of `private` clauses, as nvfortran allows.
    pub is_terse: bool,
}

/// A device routine, with the arguments of its only call.
pub struct Routine {
    pub name: String,
    pub level: &'static str,
    pub arguments: Vec<Argument>,
    pub locals: Vec<Id>,
    /// An automatic array, with its extent and the value that fills it.
    pub automatic: Option<(Id, Expr, Expr)>,
    pub body: Block,
}

pub struct Argument {
    pub dummy: Id,
    pub declaration: String,
    pub actual: Actual,
}

pub enum Actual {
    Absent,
    Value(Expr),
    Reference(Part),
    /// Contiguous elements, passed as the first of them.
    Sequence(Part),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Construct {
    Kernels,
    /// Its body is one independent loop.
    ParallelLoop,
    Serial,
    OneGang,
    /// Statements between the compute constructs.
    Host,
}

pub struct Region {
    /// Seeds the choices that are made about it later.
    pub key: Key,
    pub construct: Construct,
    pub body: Block,
}

impl Kind {
    pub fn body(&self) -> &[Statement] {
        match self {
            Kind::If(_, body) | Kind::Local { body, .. } | Kind::Alias { body, .. } => body,
            Kind::Loop(Loop { body, .. }) | Kind::Call(Routine { body, .. }) => body,
            _ => &[],
        }
    }

    pub fn body_mut(&mut self) -> Option<&mut Block> {
        match self {
            Kind::If(_, body) | Kind::Local { body, .. } | Kind::Alias { body, .. } => Some(body),
            Kind::Loop(Loop { body, .. }) | Kind::Call(Routine { body, .. }) => Some(body),
            _ => None,
        }
    }
}

/// Visits the statements of a block at every depth, but not those of the routines that it calls.
pub fn walk<'a>(block: &'a [Statement], visit: &mut impl FnMut(&'a Kind)) {
    for Statement { kind, .. } in block {
        visit(kind);
        if !matches!(kind, Kind::Call(_)) {
            walk(kind.body(), visit);
        }
    }
}

/// The names that appear in a block.
pub fn names_in(block: &[Statement]) -> BTreeSet<Id> {
    let mut names = BTreeSet::new();
    walk(block, &mut |kind| {
        let (mut places, mut values, mut parts) = (Vec::new(), Vec::new(), Vec::new());
        match kind {
            Kind::Assign(target, value) => (places, values) = (vec![target], vec![value]),
            Kind::Update { target, value, .. } => (places, values) = (vec![target], vec![value]),
            Kind::Move { target, source, value } => (parts, values) = (vec![target, source], vec![value]),
            Kind::If(condition, _) | Kind::ExitIf(condition) => values.push(condition),
            Kind::Loop(Loop { index, counter, first, last, .. }) => {
                names.insert(*index);
                names.extend(counter.as_ref().and_then(|counter| counter.array));
                values = vec![first, last];
            }
            Kind::Local { extent, value, .. } => values.extend(extent.iter().chain([value])),
            Kind::Alias { part, .. } => parts.push(part),
            Kind::Call(routine) => {
                for argument in &routine.arguments {
                    match &argument.actual {
                        Actual::Absent => {}
                        Actual::Value(value) => values.push(value),
                        Actual::Reference(part) | Actual::Sequence(part) => parts.push(part),
                    }
                }
            }
        }
        for part in parts {
            places.push(&part.start);
            values.extend(&part.count);
        }
        for place in places {
            place.add_names(&mut names);
        }
        for value in values {
            value.add_names(&mut names);
        }
    });
    names
}

impl Loop {
    /// The variables that each iteration has a copy of, apart from the index. Under `seq` and `auto` those are only
    /// the indices of inner loops.
    pub fn privates(&self, names: &[Name]) -> BTreeSet<Id> {
        let is_independent = self.directive.as_ref().is_some_and(|directive| directive.is_independent);
        let mut privates = BTreeSet::new();
        walk(&self.body, &mut |kind| match kind {
            Kind::Loop(inner) if inner.counter.is_none() => privates.extend([inner.index]),
            Kind::Assign(target, _) if is_independent && names[target.name].role == Role::Temporary => {
                privates.insert(target.name);
            }
            _ => {}
        });
        privates
    }

    pub fn reductions(&self, names: &[Name]) -> BTreeSet<(Id, Op)> {
        let (mut reductions, mut inner) = (BTreeSet::new(), self.privates(names));
        walk(&self.body, &mut |kind| match kind {
            Kind::Update { target, op: op @ (Op::Add | Op::Max | Op::Xor), is_atomic: false, .. } => {
                reductions.extend(names[target.name].is_reducible.then_some((target.name, *op)));
            }
            Kind::Local { name, .. } | Kind::Alias { name, .. } => inner.extend([*name]),
            _ => {}
        });
        reductions.retain(|(name, _)| !inner.contains(name));
        reductions
    }
}
