//! Random device routines at each level, with the call that passes them elements, sections and values.

use super::Builder;
use super::operands::Scope;
use super::statements::LEVELS;
use super::tree::{Actual, Argument, Construct, Expr, Id, Kind, Name, Place, Role, Routine, Statement};

/// An array argument has so many more elements than the routine's size.
const MARGIN: i64 = 2;

impl Builder<'_> {
    pub fn routine(&mut self, scope: &Scope) -> Routine {
        let level = match scope.construct {
            Construct::Kernels => 3,
            Construct::OneGang | Construct::Serial if scope.enclosing.is_empty() => self.writer.pick(&[3, 2, 2, 1, 0]),
            _ => self.writer.pick(&[3, 2, 2, 1]),
        };
        let level = level.max(scope.used_levels);
        let size = Expr::of(scope.sizes[usize::from(!scope.enclosing.is_empty() || self.writer.rng.bool())]);
        let mut arguments = vec![self.by_value("n", Role::Size, Actual::Value(size.clone()))];
        let n = arguments[0].dummy;

        arguments.push(self.array_argument(scope, size.clone()));
        arguments.extend(
            self.part(|builder| builder.writer.rarely(3).then(|| builder.array_argument(scope, size))).flatten(),
        );
        arguments.extend(self.part(|builder| builder.scalar_argument(scope)));
        let is_array = |&name: &Id| !self.names[name].extents.is_empty();
        let (arrays, scalars) = arguments[1..].iter().map(|argument| argument.dummy).partition(is_array);
        let locals = self.locals();
        let mut inner = Scope {
            construct: scope.construct,
            used_levels: level,
            depth: 2,
            calls: scope.calls + 1,
            ..Scope::new(arrays, scalars, [n, n], &locals)
        };

        if self.writer.rarely(3) {
            let value = Actual::Value(self.value(scope));
            arguments.push(self.by_value("kv", Role::Variable, value));
            inner.scalars.push(arguments[arguments.len() - 1].dummy);
        }
        let automatic = self.writer.rarely(3).then(|| {
            let name = Name { text: "w".into(), extents: vec![6], lower: self.writer.either(1, 0), ..Name::default() };
            let extent = Expr::of(n).plus(self.writer.pick(&[MARGIN, MARGIN, 140]));
            (self.declare(name), extent, Expr::Literal(self.writer.rng.i64(..9)))
        });
        inner.arrays.extend(automatic.as_ref().map(|(name, _, _)| *name));

        // Under -finit-integer the temporary has a value already.
        let mut body = Vec::new();
        if self.flag != Some("-finit-integer=7") {
            body.push(self.statement_of(Kind::Assign(Place::of(locals[3]), Expr::Literal(1))));
        }
        body.extend(self.loop_and_block(&inner));
        if !self.writer.is_c() && self.writer.rarely(4) {
            let mut argument = self.scalar_argument(scope);
            argument.declaration = argument.declaration.replace("integer", "integer, optional");
            inner.scalars.push(argument.dummy);
            let guarded = Kind::Assign(self.element(&inner), Expr::of(argument.dummy));
            let guarded = vec![self.statement_of(guarded)];
            body.push(self.statement_of(Kind::If(Expr::Present(argument.dummy), guarded)));
            if self.writer.rng.bool() {
                argument.actual = Actual::Absent;
            }
            arguments.push(argument);
        }
        Routine { name: format!("r{n}_{}", self.tag), level: LEVELS[level], arguments, locals, automatic, body }
    }

    fn statement_of(&mut self, kind: Kind) -> Statement {
        self.statements += 1;
        Statement { number: self.statements, kind }
    }

    fn by_value(&mut self, text: &str, role: Role, actual: Actual) -> Argument {
        let is_reducible = role == Role::Variable;
        let dummy = self.declare(Name { text: text.into(), role, is_reducible, ..Name::default() });
        let attribute = if is_reducible || self.writer.rng.bool() { "value" } else { "intent(in)" };
        let declaration = self.writer.either(format!("integer, {attribute} :: {text}"), format!("int {text}"));
        Argument { dummy, declaration, actual }
    }

    fn scalar_argument(&mut self, scope: &Scope) -> Argument {
        let (text, is_c) = (self.fresh("d"), self.writer.is_c());
        let declaration = self.writer.either(format!("integer :: {text}"), format!("int *{text}"));
        let dummy = self.declare(Name {
            text,
            is_indirect: is_c,
            is_reducible: !is_c,
            is_restricted: !is_c,
            ..Name::default()
        });
        Argument { dummy, declaration, actual: Actual::Reference(self.cell(scope)) }
    }

    fn array_argument(&mut self, scope: &Scope, size: Expr) -> Argument {
        let text = self.fresh("y");
        let mut name = Name { text: text.clone(), extents: vec![6], ..Name::default() };
        let mut is_sequence = self.writer.is_c();
        let mut may_stride = false;
        let declaration = if self.writer.is_c() {
            name.is_restricted = self.writer.rarely(4);
            let restrict = if name.is_restricted { "restrict " } else { "" };
            self.writer.pick(&[
                format!("int *{restrict}{text}"),
                format!("int {text}[{restrict}1]"),
                format!("int {text}[{restrict}n + 1]"),
            ])
        } else {
            let extent = self.writer.pick(&[format!("n + {MARGIN}"), ":".into(), ":".into(), "*".into(), "1".into()]);
            may_stride = extent == ":";
            (name.lower, name.is_restricted) = (1, true);
            is_sequence = !may_stride;
            name.is_contiguous = is_sequence;
            format!("integer :: {text}({extent})")
        };

        let part = self.section(scope, size.plus(MARGIN), may_stride);
        let actual = if is_sequence { Actual::Sequence(part) } else { Actual::Reference(part) };
        Argument { dummy: self.declare(name), declaration, actual }
    }
}
