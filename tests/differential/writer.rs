//! Spells statements and array elements in either language, and makes the random choices.

use crate::choices::Choices;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Fortran,
    C,
}

impl Language {
    pub fn extension(self) -> &'static str {
        if self == Language::C { "c" } else { "f90" }
    }
}

/// How a region's procedure declares its arrays.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    ConstantShape,
    RunTimeShape,
    /// Assumed shape in Fortran, and pointers with subscripts worked out by hand in C.
    Bare,
}

/// The extent of every dimension of an array, by its rank.
pub const EXTENTS: [i64; 4] = [1, 3000, 150, 40];

/// Integers that are stored stay below this in magnitude.
pub const MODULUS: i64 = 997;

pub type Lines = Vec<String>;

/// The values that an index takes, both ends included.
#[derive(Clone)]
pub struct Range {
    pub low: String,
    pub high: String,
    pub step: i64,
}

pub struct Writer {
    pub language: Language,
    pub rng: Choices,
    pub passing: Passing,
    /// The first subscript of every array.
    pub base: i64,
}

impl Writer {
    pub fn is_c(&self) -> bool {
        self.language == Language::C
    }

    pub fn either<T>(&self, fortran: T, c: T) -> T {
        if self.is_c() { c } else { fortran }
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        self.rng.pick(choices)
    }

    /// True once in so many times.
    pub fn rarely(&mut self, times: u8) -> bool {
        self.rng.rarely(times)
    }

    /// Subscripts are given fastest first.
    pub fn element(&self, array: &str, subscripts: &[String]) -> String {
        let slowest_first = || subscripts.iter().rev().cloned();
        match (self.language, self.passing) {
            (Language::Fortran, _) => format!("{array}({})", subscripts.join(", ")),
            (Language::C, Passing::Bare) => {
                let rank = subscripts.len();
                format!("{array}[{}]", slowest_first().reduce(|row, at| format!("({row}) * e{rank} + {at}")).unwrap())
            }
            (Language::C, _) => format!("{array}[{}]", Vec::from_iter(slowest_first()).join("][")),
        }
    }

    pub fn statement(&self, text: &str) -> Lines {
        vec![format!("{text}{}", self.either("", ";"))]
    }

    pub fn assign(&self, target: &str, value: &str) -> Lines {
        self.statement(&format!("{target} = {value}"))
    }

    /// Calls the frame's routine that mixes a value into a variable.
    pub fn blend(&self, target: &str, value: &str) -> Lines {
        self.statement(&self.either(format!("call blend({target}, ({value}))"), format!("blend(&{target}, {value})")))
    }

    pub fn directive(&self, text: &str) -> Lines {
        vec![format!("{} {}", self.either("!$acc", "#pragma acc"), text.trim_end())]
    }

    /// A construct around a block.
    pub fn construct(&self, name: &str, clauses: &str, body: Lines) -> Lines {
        let body =
            self.either([indent(body.clone()), self.directive(&format!("end {name}"))].concat(), braces("", body));
        [self.directive(&format!("{name} {clauses}")), body].concat()
    }

    pub fn branch(&self, condition: &str, then: Lines, otherwise: Lines) -> Lines {
        let has_else = !otherwise.is_empty();
        if self.is_c() {
            let rest = if has_else { braces("else ", otherwise) } else { Vec::new() };
            return [braces(&format!("if ({condition}) "), then), rest].concat();
        }
        let middle = Vec::from_iter(has_else.then(|| "else".to_owned()));
        [vec![format!("if ({condition}) then")], indent(then), middle, indent(otherwise), vec!["end if".into()]]
            .concat()
    }

    pub fn repeat(&self, condition: &str, body: Lines) -> Lines {
        self.looping(&self.either(format!("do while ({condition})"), format!("while ({condition}) ")), body)
    }

    pub fn counted(&mut self, index: &str, Range { low, high, step }: &Range, body: Lines) -> Lines {
        let (first, last) = if *step > 0 { (low, high) } else { (high, low) };
        if !self.is_c() {
            let step = if *step == 1 { String::new() } else { format!(", {step}") };
            return self.looping(&format!("do {index} = {first}, {last}{step}"), body);
        }
        let (sign, size, order) = if *step > 0 { ('+', *step, '<') } else { ('-', -step, '>') };
        let test = self.pick(&[format!("{index} {order}= {last}"), format!("{index} {order} {last} {sign} 1")]);
        let mut steps = vec![format!("{index} {sign}= {size}"), format!("{index} = {index} {sign} {size}")];
        if size == 1 {
            steps.extend([format!("{index}{sign}{sign}"), format!("{sign}{sign}{index}")]);
        }
        let heading = format!("for ({}{index} = {first}; {test}; {}) ", self.pick(&["int ", ""]), self.pick(&steps));
        self.looping(&heading, body)
    }

    pub fn looping(&self, heading: &str, body: Lines) -> Lines {
        self.either(
            [vec![heading.to_owned()], indent(body.clone()), vec!["end do".into()]].concat(),
            braces(heading, body),
        )
    }

    /// The subscripts of the first `count` elements.
    pub fn first(&self, count: &str) -> Range {
        Range { low: self.base.to_string(), high: offset(count, self.base - 1), step: 1 }
    }

    pub fn remainder(&self, value: &str, divisor: impl std::fmt::Display) -> String {
        self.either(format!("mod({value}, {divisor})"), format!("({value}) % {divisor}"))
    }

    /// One of the first `count` subscripts, chosen by an `int` value.
    pub fn subscript(&self, value: &str, count: impl std::fmt::Display) -> String {
        offset(&self.remainder(&format!("abs({value})"), count), self.base)
    }
}

pub fn offset(value: &str, by: i64) -> String {
    if by == 0 { value.to_owned() } else { format!("{value} {} {}", if by < 0 { '-' } else { '+' }, by.abs()) }
}

pub fn indent(lines: Lines) -> Lines {
    lines.into_iter().map(|line| format!("  {line}")).collect()
}

pub fn braces(heading: &str, body: Lines) -> Lines {
    [vec![format!("{heading}{{")], indent(body), vec!["}".into()]].concat()
}
