//! Random nests of gang, worker and vector loops, with code between the levels.
//!
//! They are free of races by construction: at depth `d`, an iteration writes only its own element of `o<d>` and
//! variables numbered `d`. It reads those of the iterations around it, and those of its inner loops once they end.

use std::collections::BTreeSet;

use crate::expression::{Expression, Kind};
use crate::writer::{EXTENTS, Lines, MODULUS, Range, Writer, offset};

const INDICES: [&str; 3] = ["k", "j", "i"];
const LEVELS: [&str; 3] = ["gang", "worker", "vector"];

/// The length of the private arrays `w1` to `w3`.
pub const SCRATCH: i64 = 6;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Reduction {
    variable: String,
    op: &'static str,
}

/// Where code stands.
#[derive(Clone)]
struct Context {
    depth: usize,
    /// The first of `LEVELS` that a loop here may use.
    free_level: usize,
    may_call_vector: bool,
    readable: Vec<Expression>,
    reductions: Vec<Reduction>,
}

/// Code, with the clauses that the nearest directive around it needs.
#[derive(Default)]
struct Code {
    lines: Lines,
    privates: BTreeSet<String>,
    reductions: BTreeSet<Reduction>,
}

impl Code {
    fn append(&mut self, other: Code) {
        self.lines.extend(other.lines);
        self.privates.extend(other.privates);
        self.reductions.extend(other.reductions);
    }
}

struct Nest<'a> {
    writer: &'a mut Writer,
    construct: &'static str,
    deepest: usize,
    /// The unit stride runs along the outermost loop.
    is_transposed: bool,
    /// Scalars are left out of `private` and `reduction` clauses, as nvfortran allows.
    is_terse: bool,
    /// A loop may have left gangs out, so that each would run all of it.
    needs_one_gang: bool,
}

/// A compute region whose nests are at most `deepest` loops deep.
pub fn region(writer: &mut Writer, deepest: usize) -> Lines {
    let construct = writer.pick(&["parallel", "parallel", "parallel", "parallel", "kernels", "kernels", "serial"]);
    let (is_transposed, is_terse) = (writer.rarely(4), writer.rarely(4));
    Nest { writer, construct, deepest, is_transposed, is_terse, needs_one_gang: false }.region()
}

impl Nest<'_> {
    fn region(&mut self) -> Lines {
        let readable = vec![Expression::stored("given"), Expression::named("n1", Kind::Int, EXTENTS[1])];
        let total = Reduction { variable: "total".into(), op: self.operator() };
        let mut context = Context {
            depth: 0,
            free_level: 0,
            may_call_vector: self.construct != "kernels",
            readable,
            reductions: vec![total],
        };
        let mut nest = Code::default();
        if self.writer.rarely(4) {
            let value = self.writer.integer(&context.readable, 1);
            nest = self.define(&mut context, "t0".into(), &value);
        }
        nest.append(self.nest(&context));
        let starts_with_directive = nest.lines[0].contains("acc loop");
        if starts_with_directive && self.writer.rng.bool() {
            let combined = nest.lines[0].replace("acc loop", &format!("acc {} loop", self.construct));
            nest.lines[0] = format!("{combined} {}", self.sizes()).trim_end().to_owned();
            return nest.lines;
        }
        // Only between the kernels of a `kernels` region do gangs wait for one another.
        if (self.construct != "parallel" || self.needs_one_gang) && self.writer.rng.bool() {
            nest.append(self.nest(&context));
        }
        let is_reduced =
            self.construct != "kernels" && !self.needs_one_gang && !self.is_terse && self.writer.rng.bool();
        let reduction = if is_reduced {
            format!("reduction({}:total)", self.spelling(context.reductions[0].op))
        } else {
            "copy(total)".into()
        };
        let arrays = Vec::from_iter(nest.privates.iter().filter(|name| name.starts_with('w')).cloned()).join(", ");
        let private =
            if arrays.is_empty() || self.construct == "kernels" { String::new() } else { format!("private({arrays})") };
        let clauses = format!("{reduction} {private} {}", self.sizes());
        self.writer.construct(self.construct, &clauses, nest.lines)
    }

    fn sizes(&mut self) -> String {
        let gangs = if self.needs_one_gang {
            "num_gangs(1)"
        } else {
            self.writer.pick(&["", "", "num_gangs(3)", "num_gangs(n1 + 1)"])
        };
        let workers = self.writer.pick(&["", "", "", "num_workers(2)", "num_workers(5)"]);
        let lanes = self.writer.pick(&["", "", "", "vector_length(32)", "vector_length(64)", "vector_length(8)"]);
        if self.construct == "serial" { String::new() } else { [gangs, workers, lanes].join(" ") }
    }

    fn operator(&mut self) -> &'static str {
        self.writer.pick(&["+", "+", "+", "max", "min", "ieor", "ior", "iand"])
    }

    fn spelling(&self, op: &'static str) -> &'static str {
        let in_c = [("ieor", "^"), ("ior", "|"), ("iand", "&")].into_iter().find(|&(name, _)| name == op);
        self.writer.either(op, in_c.map_or(op, |(_, symbol)| symbol))
    }

    /// A loop, or several that are joined, with its directive.
    fn nest(&mut self, outer: &Context) -> Code {
        let count = if self.writer.rarely(3) { self.writer.rng.usize(1..=self.deepest - outer.depth) } else { 1 };
        let mut context = Context { depth: outer.depth + count, ..outer.clone() };
        let mut clauses = self.schedule(&mut context, outer.depth == 0);
        if let (Some(clauses), true) = (&mut clauses, count > 1) {
            let may_tile = clauses.iter().all(|clause| clause == "independent") && context.depth == self.deepest;
            let tile = format!("tile({})", ["8", "3", "*"][..count].join(", "));
            clauses.push(if may_tile && self.writer.rarely(3) { tile } else { format!("collapse({count})") });
        }
        let indices = &INDICES[outer.depth..context.depth];
        context.readable.extend(indices.iter().map(|&index| Expression::named(index, Kind::Int, EXTENTS[1])));
        context.may_call_vector &=
            context.free_level < LEVELS.len() && !clauses.iter().flatten().any(|at| at.starts_with("tile"));
        let mut code = self.body(context.clone());
        for depth in (outer.depth..context.depth).rev() {
            let range = self.range(depth, outer.depth);
            code.lines = self.writer.counted(INDICES[depth], &range, code.lines);
        }
        self.direct(clauses, code)
    }

    /// The clauses of a loop's directive, if it has one. Notes the levels that they use up.
    fn schedule(&mut self, context: &mut Context, is_outermost: bool) -> Option<Vec<String>> {
        let (mut clauses, first_free) = (Vec::new(), context.free_level);
        let choice = self.writer.rng.u8(..if is_outermost { 30 } else { 12 });
        match choice {
            0 | 1 => {}
            2 => clauses.push(self.writer.pick(&["seq", "auto"]).to_owned()),
            _ if choice.is_multiple_of(3) => {}
            _ => {
                for (level, name) in LEVELS.iter().enumerate().skip(first_free) {
                    let odds = if level == first_free && level != 1 { 7 } else { 3 };
                    if (level > 0 || is_outermost) && self.writer.rng.u8(..8) < odds {
                        clauses.push(name.to_string());
                        context.free_level = level + 1;
                    }
                }
            }
        }
        let has_gangs = choice > 2 && clauses.first().is_none_or(|clause| clause == "gang");
        self.needs_one_gang |= is_outermost && self.construct == "parallel" && !has_gangs;
        if clauses.first().is_some_and(|clause| clause == "gang") && self.writer.rarely(6) {
            clauses[0] += self.writer.pick(&["(static: 2)", "(static: *)"]);
        }
        context.free_level = context.free_level.max(1);
        if choice > 2 && self.construct == "kernels" && self.writer.rng.bool() {
            clauses.push("independent".into());
        }
        (choice > 1).then_some(clauses)
    }

    /// Puts the directive before a loop, or leaves its clauses for one further out.
    fn direct(&mut self, clauses: Option<Vec<String>>, mut code: Code) -> Code {
        let Some(mut clauses) = clauses else { return code };
        let privates = std::mem::take(&mut code.privates).into_iter();
        clauses.extend(
            privates.filter(|name| !self.is_terse || name.starts_with('w')).map(|name| format!("private({name})")),
        );
        for Reduction { variable, op } in code.reductions.iter().filter(|at| !self.is_terse || at.variable == "total") {
            clauses.push(format!("reduction({}:{variable})", self.spelling(op)));
        }
        code.lines.splice(..0, self.writer.directive(&format!("loop {}", clauses.join(" "))));
        code
    }

    /// It may depend on the indices of the first `outside` loops.
    fn range(&mut self, depth: usize, outside: usize) -> Range {
        let mut range = self.writer.first(&format!("n{}", depth + 1));
        match self.writer.rng.u8(..10) {
            0 => range.step = self.writer.pick(&[2, 3, -1, -2]),
            1 => (range.low, range.high) = (offset(&range.low, 1), offset(&range.high, -1)),
            2 if outside > 0 => range.low = INDICES[outside - 1].into(),
            3 if outside > 0 => range.high = INDICES[outside - 1].into(),
            4 if outside > 0 => {
                let input = self.writer.element("a1", &[INDICES[outside - 1].into()]);
                range.high = offset(&self.writer.subscript(&input, format!("n{}", depth + 1)), -1);
            }
            _ => {}
        }
        range
    }

    fn element(&self, array: char, subscripts: &[String]) -> String {
        let mut subscripts = subscripts.to_vec();
        if !self.is_transposed {
            subscripts.reverse();
        }
        self.writer.element(&format!("{array}{}", subscripts.len()), &subscripts)
    }

    fn body(&mut self, mut context: Context) -> Code {
        let indices: Vec<String> = INDICES[..context.depth].iter().map(|index| index.to_string()).collect();
        let cell = self.element('o', &indices);
        context.readable.extend([self.element('a', &indices), cell.clone()].map(Expression::stored));
        let is_perfect = context.depth < self.deepest && self.writer.rarely(3);
        let (mut code, count) = (Code::default(), if is_perfect { 0 } else { self.writer.rng.usize(..4) });
        let inner_at = self.writer.rng.usize(..=count);
        for at in 0..=count {
            if context.depth < self.deepest && (at == inner_at || self.writer.rarely(8)) {
                code.append(self.inner(&mut context, &indices, is_perfect));
            }
            if at < count {
                code.append(self.statement(&mut context, &cell));
            }
        }
        if !is_perfect {
            let latest = &context.readable[context.readable.len() - 1].text;
            let sum = format!("{latest} + 3 * {cell} + ({})", self.writer.integer(&context.readable, 1));
            code.lines.extend(self.writer.assign(&cell, &self.writer.remainder(&sum, MODULUS)));
        }
        code
    }

    /// An inner nest, which may reduce into a variable of this depth.
    fn inner(&mut self, context: &mut Context, indices: &[String], is_perfect: bool) -> Code {
        let (mut code, mut inner) = (Code::default(), context.clone());
        let sum = Reduction { variable: format!("s{}", context.depth), op: self.operator() };
        let is_reduced = !is_perfect && self.writer.rng.bool();
        if is_reduced {
            let start = self.writer.integer(&context.readable, 1);
            context.readable.retain(|readable| readable.text != sum.variable);
            inner.readable.clone_from(&context.readable);
            code.lines.extend(self.writer.assign(&sum.variable, &start));
            inner.reductions.push(sum.clone());
        }
        let mut nest = self.nest(&inner);
        nest.reductions.remove(&sum);
        if !is_perfect && self.writer.rarely(5) {
            let condition = self.writer.condition(&context.readable, 1);
            nest.lines = self.writer.branch(&condition, nest.lines, Vec::new());
        }
        code.append(nest);
        if !is_perfect && self.writer.rarely(5) {
            code.lines.extend(self.recurrence(indices));
        }
        let chosen = self
            .writer
            .subscript(&context.readable[context.readable.len() - 2].text, format!("n{}", context.depth + 1));
        let child = self.element('o', &[indices, &[chosen]].concat());
        if !is_perfect && self.writer.rng.bool() {
            code.append(self.define(context, format!("u{}", context.depth), &child));
        }
        if is_reduced {
            let reduced = self.writer.remainder(&sum.variable, MODULUS);
            code.append(self.define(context, sum.variable, &reduced));
        }
        code
    }

    /// A loop with no directive, in which each of the inner loop's elements depends on the one before.
    fn recurrence(&mut self, indices: &[String]) -> Lines {
        let [this, previous] = ["m", "m - 1"].map(|at| self.element('o', &[indices, &[at.to_owned()]].concat()));
        let range = self.writer.first(&format!("n{}", indices.len() + 1));
        self.writer.counted("m", &Range { low: offset(&range.low, 1), ..range }, self.writer.blend(&this, &previous))
    }

    /// Assigns a private variable, which later code may read.
    fn define(&mut self, context: &mut Context, name: String, value: &str) -> Code {
        context.readable.push(Expression::stored(&name));
        Code { lines: self.writer.assign(&name, value), privates: [name].into(), ..Code::default() }
    }

    fn statement(&mut self, context: &mut Context, cell: &str) -> Code {
        let (value, condition) =
            (self.writer.integer(&context.readable, 2), self.writer.condition(&context.readable, 1));
        let scalar = format!("t{}", context.depth);
        let lines = match self.writer.rng.u8(..15) {
            0..3 => return self.define(context, scalar, &value),
            3..6 => return self.accumulate(context, &value),
            6 => return self.scratch(context),
            7 => {
                let (mut then, mut otherwise) =
                    (self.statement(&mut context.clone(), cell), self.statement(&mut context.clone(), cell));
                then.lines = self.writer.branch(&condition, then.lines, std::mem::take(&mut otherwise.lines));
                then.append(otherwise);
                return then;
            }
            8 => {
                let mut code = self.define(context, scalar.clone(), &value);
                let halve = self.writer.assign(&scalar, &format!("{scalar} / 2 - 1"));
                code.lines.extend(self.writer.repeat(&format!("{scalar} > 5"), halve));
                return code;
            }
            9 => {
                let bin = self.writer.element("bins", &[self.writer.subscript(&value, 7)]);
                let amount = self.writer.pick(&context.readable).text;
                [self.writer.directive("atomic update"), self.writer.assign(&bin, &format!("{bin} + {amount}"))]
                    .concat()
            }
            10 => self.writer.branch(
                &condition,
                self.writer.statement(self.writer.either("cycle", "continue")),
                Vec::new(),
            ),
            11 => self.writer.blend(cell, &value),
            12 | 13 if context.may_call_vector => {
                let array = format!("w{}", context.depth);
                let last = self.writer.element(&array, &[(self.writer.base + SCRATCH - 1).to_string()]);
                let mut code = self.define(context, scalar.clone(), &format!("ramp({array}, {SCRATCH}, ({value}))"));
                code.lines.extend(self.writer.blend(&scalar, &last));
                code.privates.insert(array);
                return code;
            }
            _ => self.writer.assign(cell, &value),
        };
        Code { lines, ..Code::default() }
    }

    fn accumulate(&mut self, context: &Context, value: &str) -> Code {
        let reduction = self.writer.pick(&context.reductions);
        let (variable, op) = (&reduction.variable, self.spelling(reduction.op));
        let lines = match op {
            "max" | "min" if self.writer.is_c() || self.writer.rarely(3) => {
                let test = format!("({value}) {} {variable}", if op == "max" { '>' } else { '<' });
                self.writer.branch(&test, self.writer.assign(variable, value), Vec::new())
            }
            _ if self.writer.is_c() => self.writer.statement(&format!("{variable} {op}= {value}")),
            "+" => self.writer.assign(variable, &format!("{variable} + ({value})")),
            _ => self.writer.assign(variable, &format!("{op}({variable}, {value})")),
        };
        Code { lines, reductions: [reduction].into(), ..Code::default() }
    }

    /// Fills a private array, perhaps in parallel, and reads it.
    fn scratch(&mut self, context: &mut Context) -> Code {
        let (array, index) = (format!("w{}", context.depth), "m".to_owned());
        let readable = [&context.readable[..], &[Expression::stored(&index)]].concat();
        let value = format!("{index} - ({}) / 2", self.writer.integer(&readable, 2));
        let fill = self.writer.assign(&self.writer.element(&array, std::slice::from_ref(&index)), &value);
        let lines = self.writer.counted(&index, &self.writer.first(&SCRATCH.to_string()), fill);
        let clauses = self.schedule(&mut context.clone(), false);
        let mut code = self.direct(clauses, Code { lines, ..Code::default() });
        let chosen = self.writer.integer(&context.readable, 1);
        let element = self.writer.element(&array, &[self.writer.subscript(&chosen, SCRATCH)]);
        code.append(self.define(context, format!("t{}", context.depth), &element));
        code.privates.insert(array);
        code
    }
}
