//! Random regions and statements. A loop's directive is only a guess, which the interpreter checks.

use super::operands::Scope;
use super::tree::{Block, Construct, Counter, Directive, Expr, Kind, Loop, Name, Op, Part, Place, Region, Statement};
use super::{Builder, Theme};

pub const LEVELS: [&str; 4] = ["gang", "worker", "vector", "seq"];

/// The type of a counter, its bias, and whether its test is `!=`. Some wrap, and some pass the top of a signed type.
const C_COUNTERS: [(&str, &str, bool); 11] = [
    ("long", "", false),
    ("int", "", true),
    ("unsigned", "", true),
    ("unsigned long", "", true),
    ("unsigned", "4294967293u", true),
    ("unsigned char", "253", true),
    ("unsigned short", "65533", true),
    ("unsigned", "2147483645u", false),
    ("unsigned long", "9223372036854775805ul", false),
    ("short", "100", false),
    ("signed char", "20", false),
];
const FORTRAN_COUNTERS: [(&str, &str, bool); 3] =
    [("integer(1)", "20", false), ("integer(2)", "100", false), ("integer(8)", "2147483645_8", false)];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Store,
    Scalar,
    Update,
    Exit,
    Move,
    Loop,
    Dependence,
    If,
    Local,
    Alias,
    Call,
}

impl Builder<'_> {
    pub fn region(&mut self, scope: &Scope) -> Region {
        use Construct::*;
        let key = self.writer.rng.position();
        let construct = self.writer.pick(&[
            Kernels,
            Kernels,
            Kernels,
            Kernels,
            ParallelLoop,
            ParallelLoop,
            ParallelLoop,
            OneGang,
            Serial,
        ]);
        let construct =
            if self.writer.rarely(if self.theme == Theme::DataClauses { 4 } else { 12 }) { Host } else { construct };
        let scope = Scope { construct, ..scope.clone() };
        let body = if construct == ParallelLoop {
            self.numbered(|builder| builder.top_loop(&scope))
        } else {
            self.block(&scope)
        };
        Region { key, construct, body }
    }

    fn top_loop(&mut self, scope: &Scope) -> Kind {
        let is_dependent = self.theme == Theme::Dependences && self.writer.rarely(5);
        if is_dependent { self.dependence(scope) } else { self.counted(&mut scope.clone(), Self::block) }
    }

    /// One statement, or none if the shrinker has emptied its body.
    fn numbered(&mut self, generate: impl FnOnce(&mut Self) -> Kind) -> Block {
        let mut kind = generate(self);
        if kind.body_mut().is_some_and(|body| body.is_empty()) {
            return Vec::new();
        }
        self.statements += 1;
        vec![Statement { number: self.statements, kind }]
    }

    pub fn block(&mut self, scope: &Scope) -> Block {
        let mut scope = scope.clone();
        let count = self.writer.pick(if scope.depth == 0 { &[1, 1, 1, 1, 2] } else { &[1, 1, 2, 2, 2][..] });
        let mut block = Vec::new();
        for _ in 0..count {
            block.extend(
                self.part(|builder| builder.numbered(|builder| builder.statement(&mut scope))).into_iter().flatten(),
            );
        }
        block
    }

    fn form(&mut self, scope: &Scope) -> Form {
        let (is_rich, is_device) = (!self.is_plain(), scope.construct != Construct::Host);
        let (may_nest, may_loop) = (scope.depth < 4, scope.depth < 4 && scope.enclosing.len() < 3);
        let is_outside_loops = scope.enclosing.is_empty();
        let boost = |theme: Theme, usual: usize, more: usize| if self.theme == theme { more } else { usual };
        let weights = [
            (Form::Store, true, if is_outside_loops { 6 } else { 26 }),
            (Form::Scalar, true, boost(Theme::LoopEdges, 4, 8)),
            (Form::Update, true, if is_outside_loops { 2 } else { 16 }),
            (Form::Exit, is_rich && scope.may_exit, boost(Theme::LoopEdges, 1, 3)),
            (Form::Move, is_rich && !self.writer.is_c(), if is_outside_loops { 6 } else { 1 }),
            (Form::Loop, may_loop, [50, 9, 1, 0][scope.enclosing.len()]),
            (Form::Dependence, may_loop && is_device && scope.used_levels < 3, boost(Theme::Dependences, 0, 14)),
            (Form::If, is_rich && may_nest && !is_outside_loops, 3),
            (Form::Local, is_rich && scope.depth < 2, boost(Theme::SecondNames, 1, 12)),
            (Form::Alias, is_rich && scope.depth < 2, boost(Theme::SecondNames, 1, 6)),
            (
                Form::Call,
                is_rich && is_device && scope.depth < 3 && scope.calls < 2,
                boost(Theme::Routines, 1, 20 >> (2 * scope.calls)),
            ),
        ];

        let allowed = weights.into_iter().filter(|&(_, is_allowed, _)| is_allowed);
        let mut draw = self.writer.rng.usize(..allowed.clone().map(|(_, _, weight)| weight).sum::<usize>());
        for (form, _, weight) in allowed {
            if draw < weight {
                return form;
            }
            draw -= weight;
        }
        unreachable!("the draw is below the sum of the weights")
    }

    fn statement(&mut self, scope: &mut Scope) -> Kind {
        let mut inner = Scope { depth: scope.depth + 1, ..scope.clone() };
        match self.form(scope) {
            Form::Store => Kind::Assign(self.element(scope), self.value(scope)),
            Form::Scalar => Kind::Assign(self.scalar(scope), self.value(scope)),
            Form::Update => self.update(scope),
            Form::Exit => Kind::ExitIf(self.condition(scope)),
            Form::Move => {
                let count = Expr::of(self.writer.pick(&scope.sizes));
                let [target, source] = [0; 2].map(|_| self.section(scope, count.clone(), true));
                Kind::Move { target, source, value: self.value(scope) }
            }
            Form::Loop => self.counted(scope, Self::block),
            Form::Dependence => self.dependence(scope),
            Form::If => Kind::If(self.condition(scope), self.block(&inner)),
            Form::Local => self.local(&mut inner),
            Form::Alias if self.writer.rng.bool() => {
                let part = self.cell(scope);
                self.alias(&mut inner, part)
            }
            Form::Alias => {
                let part = self.section(scope, Expr::of(scope.sizes[0]).plus(2), !self.writer.is_c());
                self.alias(&mut inner, part)
            }
            Form::Call => Kind::Call(self.routine(scope)),
        }
    }

    fn update(&mut self, scope: &Scope) -> Kind {
        let is_element = self.writer.rarely(4);
        let target = if is_element { self.element(scope) } else { self.scalar(scope) };
        if self.writer.is_c()
            && !self.is_plain()
            && self.writer.rarely(if self.theme == Theme::LoopEdges { 4 } else { 20 })
        {
            // The right side is false at first, and divides by zero if it is still evaluated later.
            let index = scope.enclosing.last().map_or(Expr::Literal(0), |&index| Expr::of(index));
            let hazard =
                Expr::Literal(self.writer.pick(&[1, 9])).with(Op::Divide, index.plus(-self.writer.rng.i64(2..5)));
            let value = if self.writer.rng.bool() { hazard } else { self.value(scope) };
            return Kind::Update {
                target,
                source: None,
                op: self.writer.pick(&[Op::And, Op::Or]),
                value,
                is_atomic: false,
            };
        }

        let is_atomic = is_element && scope.construct != Construct::Host && self.writer.rng.bool();
        let op = if is_atomic { Op::Add } else { self.writer.pick(&[Op::Add, Op::Add, Op::Add, Op::Max, Op::Xor]) };
        let value = match self.writer.rng.u8(..4) {
            0 => Expr::Literal(self.writer.pick(&[1, -1])),
            1 => Expr::Load(self.element(scope)).with(Op::Remainder, Expr::Literal(2)),
            _ => self.value(scope),
        };
        Kind::Update { target, source: None, op, value, is_atomic }
    }

    /// A block with a variable of its own, which often gets a second name at once.
    fn local(&mut self, scope: &mut Scope) -> Kind {
        let (value, is_target) = (self.value(scope), self.writer.rng.bool());
        let mut name = Name { text: self.fresh("l"), lower: self.writer.either(1, 0), is_target, ..Name::default() };
        let extent =
            self.writer.rarely(4).then(|| self.writer.pick(&[Expr::Literal(12), Expr::of(scope.sizes[0]).plus(3)]));
        if extent.is_some() {
            name.extents = vec![8];
        } else if self.writer.rarely(4) {
            name.text += self.writer.either("%x", ".x");
        } else {
            name.is_reducible = true;
        }
        let name = self.declare(name);
        if extent.is_some() { &mut scope.arrays } else { &mut scope.scalars }.push(name);

        let body = if extent.is_none() && self.sometimes(4, Theme::SecondNames) {
            self.numbered(|builder| builder.alias(scope, Part { start: Place::of(name), count: None, step: 1 }))
        } else {
            self.loop_and_block(scope)
        };
        Kind::Local { name, extent, value, body }
    }

    fn alias(&mut self, scope: &mut Scope, part: Part) -> Kind {
        let (is_target, is_array) = (self.names[part.start.name].is_target, part.count.is_some());

        // The second name of a local struct is for the whole of it.
        let is_member = self.names[part.start.name].parent().is_some();
        let name = self.declare(Name {
            text: self.fresh("q") + if is_member { self.writer.either("%x", "->x") } else { "" },
            extents: if is_array { vec![8] } else { Vec::new() },
            lower: self.writer.either(1, 0),
            is_indirect: self.writer.is_c() && !is_array && !is_member,
            is_target,
            ..Name::default()
        });
        if is_array { &mut scope.arrays } else { &mut scope.scalars }.push(name);
        Kind::Alias { name, part, is_pointer: is_target && self.writer.rng.bool(), body: self.loop_and_block(scope) }
    }

    /// A loop, and perhaps a statement that uses what it left behind.
    pub fn loop_and_block(&mut self, scope: &Scope) -> Block {
        let mut scope = scope.clone();
        let counted = |builder: &mut Self| builder.numbered(|builder| builder.counted(&mut scope, Self::block));
        let mut block = self.part(counted).unwrap_or_default();
        let store = |builder: &mut Self| {
            builder.numbered(|builder| Kind::Assign(builder.element(&scope), builder.value(&scope)))
        };
        if self.writer.rng.bool() {
            block.extend(self.part(store).into_iter().flatten());
        }
        block
    }

    /// A loop that is declared parallel though it sums into one element, or is a recurrence.
    fn dependence(&mut self, scope: &Scope) -> Kind {
        let body = |builder: &mut Self, inner: &Scope| {
            let mut target = builder.element(scope);
            let mut source = None;
            if builder.writer.rarely(3) {
                let index = Expr::of(inner.enclosing[inner.enclosing.len() - 1]);
                let shift = if target.subscripts.len() == 1 && !scope.enclosing.is_empty() { 7 } else { 0 };
                let row = |at: Expr| {
                    scope
                        .enclosing
                        .first()
                        .filter(|_| shift > 0)
                        .map_or(at.clone(), |&outer| at.with(Op::Add, Expr::of(outer).times(shift)))
                };
                let mut earlier = target.clone();
                (earlier.subscripts[0], target.subscripts[0]) = (row(index.clone()), row(index).plus(1));
                if builder.writer.rarely(4) {
                    std::mem::swap(&mut earlier, &mut target);
                }
                source = Some(earlier);
            }
            let value = builder.value(inner);
            builder.numbered(|_| Kind::Update { target, source, op: Op::Add, value, is_atomic: false })
        };

        let mut kind = self.counted(&mut scope.clone(), body);
        if let Kind::Loop(Loop { directive: Some(directive), counter, step, .. }) = &mut kind {
            directive.has_proved_dependence =
                step.abs() == 1 && counter.as_ref().is_none_or(|counter| counter.ty == "int");
        }
        kind
    }

    fn counted(&mut self, scope: &mut Scope, body: impl FnOnce(&mut Self, &Scope) -> Block) -> Kind {
        let mut index = scope.indices[scope.enclosing.len()];
        let counter = self.counter(scope);
        if let Some(Counter { variable, ty, bias, .. }) = &counter {
            let text = match (*ty, bias.as_str()) {
                ("int *", _) => format!("(int)({variable} - {bias})"),
                ("int", "") => variable.clone(),
                (_, "") => format!("(int){variable}"),
                _ => {
                    self.writer.either(format!("int({variable} - {bias})"), format!("(int)({ty})({variable} - {bias})"))
                }
            };
            index = self.declare(Name { text, ..self.names[index].clone() });
        }

        let is_unit = counter.as_ref().is_some_and(|counter| counter.tests_equality);
        let is_pointer = counter.as_ref().is_some_and(|counter| counter.array.is_some());
        let step = if is_pointer {
            1
        } else {
            self.writer.pick(if is_unit { &[1, -1][..] } else { &[1, 1, 1, 1, 1, 1, -1, 2, -2] })
        };
        let (low, high) = (Expr::Literal(self.writer.pick(&[0, 0, 0, 1])), self.limit(scope).plus(-1));
        let (first, last) = if step > 0 { (low, high) } else { (high, low) };

        let mut inner = Scope { depth: scope.depth + 1, ..scope.clone() };
        inner.enclosing.push(index);
        inner.finished.retain(|&finished| finished != index);
        let directive = self.directive(scope, &mut inner);
        inner.may_exit = directive.is_none();
        let mut counted = Loop { index, counter, first, last, step, directive, body: body(self, &inner) };

        // A reduction among gangs is complete only when its construct ends (section 2.9.11).
        let ends_construct =
            scope.construct == Construct::Kernels || scope.construct == Construct::ParallelLoop && scope.depth == 0;
        let has_gangs = counted.directive.as_ref().is_some_and(|directive| directive.clauses.contains("gang"));
        let reductions = Vec::from_iter(counted.reductions(&self.names));
        let has_two_operators = reductions.windows(2).any(|pair| pair[0].0 == pair[1].0);
        if has_two_operators || has_gangs && !ends_construct && !reductions.is_empty() {
            counted.directive = None;
        }
        if counted.counter.is_none() {
            scope.finished.push(index);
        }
        Kind::Loop(counted)
    }

    fn counter(&mut self, scope: &Scope) -> Option<Counter> {
        let array = self.writer.pick(&scope.arrays);
        if self.writer.is_c() && self.names[array].extents.len() == 1 && !self.is_plain() && self.writer.rarely(12) {
            let (bias, tests_equality) = (self.names[array].text.clone(), self.writer.rng.bool());
            return Some(Counter { variable: self.fresh("at"), ty: "int *", bias, array: Some(array), tests_equality });
        }

        let is_unusual = !self.is_plain() && self.writer.rarely(if self.theme == Theme::LoopEdges { 4 } else { 16 });
        let (ty, bias, tests_equality) = if is_unusual {
            self.writer.pick(self.writer.either(&FORTRAN_COUNTERS[..], &C_COUNTERS))
        } else if self.writer.is_c() && self.writer.rng.bool() {
            ("int", "", false)
        } else {
            return None;
        };
        Some(Counter { variable: self.fresh("i"), ty, bias: bias.into(), array: None, tests_equality })
    }

    /// Notes in `inner` the levels that the directive uses up.
    fn directive(&mut self, scope: &Scope, inner: &mut Scope) -> Option<Directive> {
        let is_top = scope.construct == Construct::ParallelLoop && scope.depth == 0;
        let choice = if is_top || self.theme == Theme::Dependences { 9 } else { self.writer.rng.u8(..10) };
        if scope.construct == Construct::Host || choice < if scope.construct == Construct::Kernels { 6 } else { 4 } {
            return None;
        }
        if choice == 6 || scope.used_levels >= 3 {
            let clauses = if scope.used_levels >= 3 { "seq" } else { self.writer.pick(&["seq", "auto"]) };
            inner.used_levels = inner.used_levels.max(1);
            return Some(Directive { clauses: clauses.into(), ..Directive::default() });
        }

        // With no level, the outermost loop of a construct would be a gang loop.
        let may_be_bare = is_top || scope.construct == Construct::Kernels || scope.is_in_independent_loop;
        let mut clauses = Vec::new();
        if !may_be_bare || self.writer.rng.bool() {
            let level = if is_top { 0 } else { self.writer.pick(&[2, 2, 0, 1]).max(scope.used_levels) };
            let last = if self.writer.rarely(4) { 2 } else { level };
            clauses.push(LEVELS[level]);
            clauses.extend((last > level).then_some(LEVELS[last]));
            inner.used_levels = last + 1;
        }
        clauses.extend((scope.construct == Construct::Kernels && scope.calls == 0).then_some("independent"));
        inner.used_levels = inner.used_levels.max(1);
        inner.is_in_independent_loop = true;
        let is_terse = !self.writer.is_c() && self.writer.rarely(3);
        Some(Directive { clauses: clauses.join(" "), is_independent: true, has_proved_dependence: false, is_terse })
    }
}
