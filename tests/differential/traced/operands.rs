//! Random values, subscripts and bounds over the names in scope. Most are valid, and the interpreter finds the rest.

use super::tree::{Construct, Expr, Id, Op, Part, Place, Role};
use super::{Builder, Theme};

/// Where a statement stands.
#[derive(Clone)]
pub struct Scope {
    /// The names declared last come last, and are chosen most often.
    pub arrays: Vec<Id>,
    pub scalars: Vec<Id>,
    pub sizes: [Id; 2],
    /// A size that may be negative.
    pub stride: Option<Id>,
    /// The procedure's index for each depth of loop.
    pub indices: Vec<Id>,
    /// The indices of the enclosing loops.
    pub enclosing: Vec<Id>,
    /// The indices of loops that have ended.
    pub finished: Vec<Id>,
    pub construct: Construct,
    /// How many of gang, worker and vector the enclosing loops and routines have used up.
    pub used_levels: usize,
    /// How many statements enclose this one, and how many of those are calls.
    pub depth: usize,
    pub calls: usize,
    pub may_exit: bool,
    pub is_in_independent_loop: bool,
}

impl Scope {
    /// `locals` are three indices and a temporary.
    pub fn new(arrays: Vec<Id>, scalars: Vec<Id>, sizes: [Id; 2], locals: &[Id]) -> Scope {
        Scope {
            arrays,
            scalars: [&locals[3..], &scalars].concat(),
            sizes,
            stride: None,
            indices: locals[..3].to_vec(),
            enclosing: Vec::new(),
            finished: Vec::new(),
            construct: Construct::Host,
            used_levels: 0,
            depth: 0,
            calls: 0,
            may_exit: false,
            is_in_independent_loop: false,
        }
    }
}

impl Builder<'_> {
    pub fn is_plain(&self) -> bool {
        self.theme == Theme::ImplicitCopies
    }

    pub fn recent(&mut self, scope: &Scope, names: &[Id]) -> Id {
        let is_new = |name: &Id| *name >= self.frame.views.len();
        let first_new = names.iter().position(is_new).filter(|_| scope.depth > 0 && !self.writer.rarely(3));
        self.writer.pick(&names[first_new.unwrap_or(0)..])
    }

    pub fn scalar(&mut self, scope: &Scope) -> Place {
        Place::of(self.recent(scope, &scope.scalars))
    }

    pub fn element(&mut self, scope: &Scope) -> Place {
        let name = self.recent(scope, &scope.arrays);
        self.element_of(scope, name)
    }

    /// Usually an element that belongs to the current iteration.
    pub fn element_of(&mut self, scope: &Scope, name: Id) -> Place {
        let mut indices = Vec::from_iter(scope.enclosing.iter().rev().map(|&index| Expr::of(index)));
        let subscripts = match self.names[name].extents[..] {
            [extent] => vec![self.subscript(scope, &indices, extent)],
            ref extents => {
                let extents = extents.to_vec();
                indices.resize(indices.len().max(2), Expr::Literal(self.writer.rng.i64(..3)));
                if self.writer.rng.bool() {
                    indices.swap(0, 1);
                }
                Vec::from([0, 1].map(|at| self.subscript(scope, &indices[at..=at], extents[at].min(12))))
            }
        };
        Place { name, subscripts }
    }

    /// `indices` are innermost first.
    fn subscript(&mut self, scope: &Scope, indices: &[Expr], extent: i64) -> Expr {
        let shift = self.writer.pick(&[0, 0, 0, 1, 1, 2]);
        let Some(inner) = indices.first().cloned() else { return Expr::Literal(self.writer.rng.i64(..extent.min(6))) };
        let (outer, [_, m]) = (indices.get(1).cloned(), scope.sizes);
        let is_roomy = extent >= 24;
        let form = match (self.writer.rng.u8(..if self.is_plain() { 13 } else { 16 }), outer, scope.stride) {
            (0..5, Some(outer), _) if is_roomy => inner.with(Op::Add, outer.times(5)),
            (5 | 6, Some(outer), _) if is_roomy => inner.with(Op::Add, outer.with(Op::Multiply, Expr::of(m))),
            (7, Some(outer), Some(stride)) if is_roomy => {
                outer.with(Op::Add, inner.with(Op::Multiply, Expr::of(stride))).plus(10)
            }
            (7 | 8, _, Some(stride)) if is_roomy => inner.with(Op::Multiply, Expr::of(stride)).plus(extent / 2),
            (9, _, _) if is_roomy => inner.times(2),
            (10, _, _) => Expr::Literal(extent - 3).with(Op::Subtract, inner),
            (11, Some(outer), _) => outer,
            (12, _, _) => Expr::Literal(self.writer.rng.i64(..extent.min(4))),
            (13, _, _) => inner.with(Op::Divide, Expr::Literal(2)),
            (14, _, _) => Expr::Load(self.scalar(scope)).with(Op::Remainder, Expr::Literal(extent.min(5))),
            _ => inner,
        };
        form.plus(shift)
    }

    fn operand(&mut self, scope: &Scope) -> Expr {
        if !scope.finished.is_empty() && self.sometimes(8, Theme::LoopEdges) {
            return Expr::of(self.writer.pick(&scope.finished));
        }
        if self.flag.is_some() && self.writer.rarely(6) {
            return self.flagged_constant();
        }
        match self.writer.rng.u8(..10) {
            0 => Expr::Literal(self.writer.rng.i64(1..10)),
            1 if !scope.enclosing.is_empty() => Expr::of(self.writer.pick(&scope.enclosing)),
            1..5 => Expr::Load(self.scalar(scope)),
            5 if scope.calls > 0 && !self.writer.is_c() => self.module_constant(),
            _ => Expr::Load(self.element(scope)),
        }
    }

    /// A named constant, which reaches a routine through a chain of modules.
    fn module_constant(&mut self) -> Expr {
        let (text, value) = (format!("c{}_{}", self.text.globals.len(), self.tag), self.writer.rng.i64(2..9));
        self.text.globals.push(format!("integer, parameter :: {text} = {value}"));
        Expr::Constant(text, value)
    }

    /// A constant whose value the program's flag changes.
    fn flagged_constant(&mut self) -> Expr {
        let choices: &[(&str, i64)] = match self.flag.unwrap_or_default() {
            "-fdefault-integer-8" => &[("kind(0)", 8), ("digits(0)", 63), ("kind(.true.)", 8)],
            "-fdefault-real-8" => &[("kind(0.0)", 8), ("digits(0.0)", 53), ("(int(16777217.0) - 16777210)", 7)],
            "-funsigned-char" => &[("(char)-56", 200), ("'\\310'", 200)],
            "-fshort-enums" => &[("(int)sizeof(enum tone)", 1)],
            "-funsigned-bitfields" => &[("(struct bits){-1}.low", 7)],
            "-fpack-struct" => &[("(int)sizeof(struct box)", 389), ("(int)_Alignof(struct pair)", 1)],
            "-fwrapv" => &[("(2147483647 + (n + 1) < 0)", 1)],
            _ => &[("1", 1)],
        };
        let (text, value) = self.writer.pick(choices);
        Expr::Constant(text.into(), value)
    }

    pub fn value(&mut self, scope: &Scope) -> Expr {
        let left = self.operand(scope);
        match self.writer.rng.u8(..8) {
            0 | 1 => left.plus(self.writer.rng.i64(1..4)),
            2..5 => left.with(self.writer.pick(&[Op::Add, Op::Subtract]), self.operand(scope)),
            // These stay small enough to serve as bounds and subscripts.
            _ => left
                .times(3)
                .with(Op::Add, self.operand(scope))
                .with(Op::Remainder, Expr::Literal(self.writer.pick(&[7, 11]))),
        }
    }

    pub fn condition(&mut self, scope: &Scope) -> Expr {
        let (left, right) = (self.operand(scope), Expr::Literal(self.writer.rng.i64(2..8)));
        if self.writer.rng.bool() { right.with(Op::Less, left) } else { left.with(Op::Less, right) }
    }

    /// The number of a loop's trips, give or take. The body may change what it reads.
    pub fn limit(&mut self, scope: &Scope) -> Expr {
        let usual = Expr::of(scope.sizes[usize::from(!scope.enclosing.is_empty() && !self.writer.rarely(4))]);
        if self.is_plain() || !self.sometimes(8, Theme::LoopEdges) {
            return if self.writer.rarely(8) { Expr::Literal(self.writer.rng.i64(..6)) } else { usual };
        }
        match self.writer.rng.u8(..6) {
            0 if !scope.enclosing.is_empty() => Expr::of(self.writer.pick(&scope.enclosing)),
            1 => Expr::Load(self.element(&Scope { enclosing: Vec::new(), ..scope.clone() })),
            _ => Expr::Load(self.scalar(scope)),
        }
    }

    /// A scalar or an element that may be given a second name.
    pub fn cell(&mut self, scope: &Scope) -> Part {
        let scalar = self.scalar(scope);
        let is_suitable = self.names[scalar.name].role == Role::Variable && !self.writer.rarely(3);
        Part { start: if is_suitable { scalar } else { self.element(scope) }, count: None, step: 1 }
    }

    pub fn section(&mut self, scope: &Scope, count: Expr, may_stride: bool) -> Part {
        let name = self.recent(scope, &scope.arrays);
        let extents = self.names[name].extents.clone();
        let step = if may_stride && extents[0] >= 24 { self.writer.pick(&[1, 1, 1, 2, -1]) } else { 1 };
        let outermost = scope.enclosing.first().map(|&index| Expr::of(index));
        let start = if step < 0 { extents[0] - 3 } else { 0 } + self.writer.pick(&[0, 0, 1, 2]);
        let subscripts = match outermost {
            _ if extents.len() == 2 => vec![Expr::Literal(0), outermost.unwrap_or(Expr::Literal(start))],
            Some(index) if step == 1 && extents[0] >= 48 && !self.writer.rarely(4) => vec![index.times(7).plus(start)],
            _ => vec![Expr::Literal(start)],
        };
        Part { start: Place { name, subscripts }, count: Some(count), step }
    }
}
