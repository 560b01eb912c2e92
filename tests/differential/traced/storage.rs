//! Declares a case's variables in all the places where storage can live, and gives them second names.

use std::ops::Range;

use super::interpret::{View, restriction};
use super::operands::Scope;
use super::tree::{Id, Name, Role};
use super::{Builder, Theme};
use crate::choices::Key;
use crate::writer::{Lines, Writer, braces, indent, offset};

/// The length of every array, which frame.c and frame.f90 know too, and of a column where it has two dimensions.
const LENGTH: i64 = 96;
const COLUMN: i64 = 8;

/// One variable, under all its names.
pub struct Storage {
    /// Seeds the choices that are made about it later.
    pub key: Key,
    /// The name that it is declared by. The regions cannot see it if it is a local of the caller.
    pub root: Id,
    pub names: Vec<Id>,
    pub cells: Range<usize>,
    /// The caller fills it, maps it and checks it.
    pub is_in_caller: bool,
    /// It joins the case's text only if a region uses the variable.
    pub text: Text,
}

/// The text of a procedure, around its main part.
#[derive(Default)]
pub struct Procedure {
    declarations: Lines,
    start: Lines,
    /// The clauses of `data` constructs, innermost first.
    pub data: Vec<String>,
    pub entry: Lines,
    pub exit: Lines,
    finish: Lines,
}

impl Procedure {
    pub fn around(&self, writer: &Writer, mut body: Lines) -> Lines {
        for clauses in &self.data {
            body =
                [writer.directive(&format!("data {clauses}")), writer.either(indent(body.clone()), braces("", body))]
                    .concat();
            body.extend(writer.either(writer.directive("end data"), Vec::new()));
        }
        [&self.declarations[..], &self.start, &self.entry, &body, &self.exit, &self.finish].concat()
    }
}

/// All that surrounds the regions: global variables, the procedure that holds the regions, and its caller.
#[derive(Default)]
pub struct Text {
    pub globals: Lines,
    pub work: Procedure,
    pub caller: Procedure,
    pub dummies: Vec<String>,
    pub actuals: Vec<String>,
    pub associations: Vec<String>,
}

impl Text {
    pub fn owner(&mut self, is_in_caller: bool) -> &mut Procedure {
        if is_in_caller { &mut self.caller } else { &mut self.work }
    }

    pub fn append(&mut self, other: Text) {
        for (own, other) in [(&mut self.work, other.work), (&mut self.caller, other.caller)] {
            own.declarations.extend(other.declarations);
            own.start.extend(other.start);
            own.finish.extend(other.finish);
        }
        self.globals.extend(other.globals);
        self.dummies.extend(other.dummies);
        self.actuals.extend(other.actuals);
        self.associations.extend(other.associations);
    }
}

/// The variables that the regions may use, as they are before the first region.
#[derive(Default)]
pub struct Frame {
    pub storages: Vec<Storage>,
    pub views: Vec<Option<View>>,
    pub memory: Vec<Option<i64>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Home {
    Local,
    Saved,
    Allocated,
    Component,
    /// An allocatable component, or a flexible array member.
    OpenComponent,
    Global,
    Common,
    Caller,
}

/// Some elements of a variable, from which to make a second name.
struct Slice {
    /// The first element, and the section.
    element: String,
    section: String,
    base: i64,
    count: i64,
    stride: i64,
}

impl Builder<'_> {
    pub fn lay_out(&mut self, locals: &[Id]) -> Scope {
        let text = Vec::from_iter(locals.iter().map(|&local| self.names[local].text.as_str())).join(", ");
        if self.writer.is_c() || !self.sometimes(4, Theme::Arguments) {
            self.text.work.declarations.push(self.writer.either(format!("integer :: {text}"), format!("int {text};")));
        } else {
            // gfortran makes two variables of an implicitly typed one that first appears in a nested `associate`.
            self.text.work.start.extend(locals.iter().map(|&local| format!("{} = 0", self.names[local].text)));
        }
        let sizes = [
            ("n", &[6, 5, 7, 4, 6, 5, 7, 3, 10, 10, 37, 37, 1, 0][..]),
            ("m", &[3, 2, 4, 3, 2, 4, 1, 0]),
            ("inc", &[1, -1, 2, -2, -1]),
        ];
        let [n, m, stride] = sizes.map(|(text, values)| self.size(text, values));

        self.variable(true);
        for is_array in [true, false, false] {
            self.part(|builder| builder.variable(is_array));
        }
        if self.theme == Theme::DataClauses {
            self.part(|builder| builder.variable(true));
        }

        let names = self.frame.storages.iter().flat_map(|storage| storage.names.iter().copied());
        let (scalars, arrays) = names.partition(|&name| self.names[name].extents.is_empty());
        Scope { stride: Some(stride), ..Scope::new(arrays, scalars, [n, m], locals) }
    }

    fn size(&mut self, text: &str, values: &[i64]) -> Id {
        let value = self.writer.pick(values);
        self.text.dummies.push(format!("{}{text}", self.writer.either("", "int ")));
        self.text.actuals.push(value.to_string());
        self.frame.memory.push(Some(value));
        let base = self.frame.memory.len() as i64 - 1;
        self.bind(Name { text: text.into(), role: Role::Size, ..Name::default() }, base, Vec::new())
    }

    fn bind(&mut self, mut name: Name, base: i64, dimensions: Vec<(Range<i64>, i64)>) -> Id {
        name.extents = dimensions.iter().map(|(range, _)| range.end).collect();
        let restrictions = if name.is_restricted { restriction(self.names.len()) } else { 0 };
        let origin = self.declare(name);
        self.frame.views.resize(origin, None);
        self.frame.views.push(Some(View { base, dimensions, origin, restrictions }));
        origin
    }

    fn variable(&mut self, is_array: bool) {
        use Home::*;
        let (key, outer) = (self.writer.rng.position(), std::mem::take(&mut self.text));
        let home = match (self.sometimes(4, Theme::Arguments), is_array) {
            (true, _) => Caller,
            (_, true) => self.writer.pick(&[Local, Local, Saved, Allocated, Component, OpenComponent, Global, Common]),
            (_, false) => self.writer.pick(&[Local, Local, Local, Saved, Component, Global, Common]),
        };
        let has_rows = is_array && !matches!(home, Component | OpenComponent) && self.writer.rarely(3);
        let dimensions = match (is_array, has_rows) {
            (false, _) => vec![],
            (true, false) => vec![(0..LENGTH, 1)],
            (true, true) => vec![(0..COLUMN, 1), (0..LENGTH / COLUMN, COLUMN)],
        };
        let name =
            if self.writer.is_c() { self.c_root(home, &dimensions) } else { self.fortran_root(home, &dimensions) };

        // These are the values that the frame's `fill` gives.
        let (seed, start) = (self.writer.rng.i64(..11), self.frame.memory.len());
        let length = if is_array { LENGTH } else { 1 };
        self.frame.memory.extend((0..length).map(|at| Some((at * at / 3 + seed * at + seed) % 11)));
        let (text, call) = (&name.text, self.writer.either("call ", ""));
        let fill = if is_array { format!("{call}fill({text}, {seed})") } else { format!("{text} = {seed}") };
        let note = format!("{call}note{}({text})", if is_array { "_all" } else { "" });
        let is_in_caller = matches!(home, Global | Common | Caller);
        let owner = self.text.owner(is_in_caller);
        owner.start.extend(self.writer.statement(&fill));
        owner.finish.extend(self.writer.statement(&note));
        if self.writer.is_c() && matches!(home, Allocated | OpenComponent) {
            owner.finish.push(format!("free({});", text.trim_end_matches("->v")));
        }

        let root = self.bind(name, start as i64, dimensions);
        let mut names = vec![if home == Caller { self.dummy(root) } else { root }];
        for _ in 0..2 {
            let second =
                |builder: &mut Self| builder.sometimes(7, Theme::SecondNames).then(|| builder.second_name(root, home));
            names.extend(self.part(second).flatten());
        }
        let text = std::mem::replace(&mut self.text, outer);
        self.frame.storages.push(Storage {
            key,
            root,
            names,
            text,
            cells: start..self.frame.memory.len(),
            is_in_caller,
        });
    }

    fn c_root(&mut self, home: Home, dimensions: &[(Range<i64>, i64)]) -> Name {
        let shape: String = dimensions.iter().rev().map(|(range, _)| format!("[{}]", range.end)).collect();
        let mut text = self.fresh(if dimensions.is_empty() { "s" } else { "a" });
        let declaration = match home {
            Home::Local | Home::Caller => format!("int {text}{shape};"),
            Home::Saved => format!("static int {text}{shape};"),
            Home::Allocated if dimensions.len() == 2 => {
                format!("int (*{text})[{COLUMN}] = malloc({LENGTH} * sizeof(int));")
            }
            Home::Allocated => format!("int *{text} = malloc({LENGTH} * sizeof(int));"),
            Home::Component => {
                let (parent, member) = (text.clone(), if dimensions.is_empty() { "head" } else { "v" });
                if self.writer.rng.bool() {
                    text = format!("{parent}->{member}");
                    format!("struct box {parent}_box, *{parent} = &{parent}_box;")
                } else {
                    text = format!("{parent}.{member}");
                    format!("struct box {parent};")
                }
            }
            Home::OpenComponent => {
                let declaration = format!("struct list *{text} = malloc({} * sizeof(int));", LENGTH + 1);
                text += "->v";
                declaration
            }
            Home::Global | Home::Common => {
                text = format!("{text}_{}", self.tag);
                format!("{}int {text}{shape};", if home == Home::Global { "static " } else { "" })
            }
        };
        self.declarations(home).push(declaration);
        let is_unsized = matches!(home, Home::Allocated | Home::OpenComponent);
        Name { text, is_unsized, is_reducible: dimensions.is_empty() && home != Home::Component, ..Name::default() }
    }

    fn fortran_root(&mut self, home: Home, dimensions: &[(Range<i64>, i64)]) -> Name {
        let lower = if home == Home::Component { 1 } else { self.writer.pick(&[1, 1, 1, 0, -3]) };
        let bounds = Vec::from_iter(dimensions.iter().map(|(range, _)| bounds(lower, range.end))).join(", ");
        let shape = if bounds.is_empty() { bounds } else { format!("({bounds})") };
        let is_target = home == Home::Caller || self.writer.rng.bool();
        let target = if is_target { ", target" } else { "" };
        let mut text = self.fresh(if dimensions.is_empty() { "s" } else { "a" });
        if matches!(home, Home::Global | Home::Common) {
            text = format!("{text}_{}", self.tag);
        }

        let declaration = match home {
            Home::Local | Home::Caller | Home::Global => format!("integer{target} :: {text}{shape}"),
            Home::Saved => format!("integer, save{target} :: {text}{shape}"),
            Home::Allocated => {
                format!("integer, allocatable{target} :: {text}({})", vec![":"; dimensions.len()].join(", "))
            }
            Home::Component => format!("type(box){target} :: {text}"),
            Home::OpenComponent => format!("type(list){target} :: {text}"),
            Home::Common => format!("integer{target} :: {text}{shape}; common /c{text}/ {text}"),
        };
        self.declarations(home).push(declaration);
        if matches!(home, Home::Component | Home::OpenComponent) {
            text += if dimensions.is_empty() { "%head" } else { "%v" };
        }
        if matches!(home, Home::Allocated | Home::OpenComponent) {
            self.text.work.start.push(format!("allocate({text}{shape})"));
        }
        Name {
            text,
            lower,
            is_target,
            is_contiguous: self.writer.rng.bool(),
            is_reducible: dimensions.is_empty() && home != Home::Component,
            ..Name::default()
        }
    }

    fn declarations(&mut self, home: Home) -> &mut Lines {
        match home {
            Home::Global | Home::Common => &mut self.text.globals,
            Home::Caller => &mut self.text.caller.declarations,
            _ => &mut self.text.work.declarations,
        }
    }

    /// Elements from some point to the variable's end. Its section is strided or reversed only if `may_stride`.
    fn slice(&mut self, root: Id, may_stride: bool) -> Slice {
        let Name { text, lower, extents, .. } = self.names[root].clone();
        let base = self.frame.views[root].as_ref().expect("a bound name").base;
        let element = |writer: &Writer, at: i64| {
            let subscripts = if extents.len() == 2 { vec![at % COLUMN, at / COLUMN] } else { vec![at] };
            writer.element(&text, &Vec::from_iter(subscripts.iter().map(|at| (at + lower).to_string())))
        };
        if extents.is_empty() {
            return Slice { element: text.clone(), section: text, base, count: 0, stride: 0 };
        }

        let start = self.writer.pick(&[0, 1, 2, 3, 5, 8, 48]);
        let (start, count, stride, section) = match extents.len() {
            2 if may_stride && self.writer.rng.bool() => {
                (start % COLUMN, extents[1], COLUMN, format!("{}, :", start % COLUMN + lower))
            }
            2 if may_stride => (start % 4 * COLUMN, COLUMN, 1, format!(":, {}", start % 4 + lower)),
            _ => match if may_stride { self.writer.pick(&[1, 1, 2, 2, 3, -1]) } else { 1 } {
                -1 => (LENGTH - 1 - start, LENGTH - start, -1, format!("{}:{lower}:-1", LENGTH - 1 - start + lower)),
                1 => (start, LENGTH - start, 1, format!("{}:", start + lower)),
                step => (start, (LENGTH - 1 - start) / step + 1, step, format!("{}::{step}", start + lower)),
            },
        };
        Slice {
            element: element(self.writer, start),
            section: format!("{text}({section})"),
            base: base + start,
            count,
            stride,
        }
    }

    fn second_name(&mut self, root: Id, home: Home) -> Id {
        if home == Home::Caller || matches!(home, Home::Global | Home::Common) && self.writer.rng.bool() {
            return self.dummy(root);
        }
        let is_scalar = self.names[root].extents.is_empty() || self.writer.rarely(3);
        let (text, is_target) = (self.fresh("p"), self.names[root].is_target);
        let mut name = Name { text: text.clone(), lower: 1, is_target, ..Name::default() };

        if self.writer.is_c() {
            let slice = self.slice(root, false);
            self.text.work.start.push(format!("int *{text} = &{};", slice.element));
            let dimensions = Vec::from_iter((!is_scalar).then(|| (slice.count - LENGTH..slice.count, 1)));
            return self.bind(
                Name { lower: 0, is_indirect: is_scalar, is_unsized: true, ..name },
                slice.base,
                dimensions,
            );
        }

        let may_overlay = !is_target && matches!(home, Home::Local | Home::Common) && !self.writer.rarely(3);
        let slice = self.slice(root, !may_overlay);
        let selector = if is_scalar { &slice.element } else { &slice.section };
        let shape = |extent: String| if is_scalar { String::new() } else { format!("({extent})") };
        if may_overlay {
            let skipped = if slice.count == 0 { 0 } else { LENGTH - slice.count };
            let block = format!("c{}", self.names[root].text);
            let overlay = if home == Home::Local {
                format!("equivalence ({text}, {})", slice.element)
            } else if self.text.work.declarations.iter().any(|line| line.contains(&format!("/{block}/"))) {
                return self.dummy(root);
            } else {
                let rest = if is_scalar { slice.count - 1 } else { 0 };
                let padding = |side: &str, count: i64| (count > 0).then(|| format!("l{side}_{text}({count})"));
                let members = [padding("ow", skipped), Some(text.clone()), padding("ast", rest)];
                format!("common /{block}/ {}", Vec::from_iter(members.into_iter().flatten()).join(", "))
            };
            self.text.work.declarations.push(format!("integer :: {text}{}; {overlay}", shape(slice.count.to_string())));
            if is_scalar {
                self.excuse = Some("a scalar has an equivalent name");
            }
        } else if is_target && !self.writer.rarely(4) {
            self.text.work.declarations.push(format!("integer, pointer :: {text}{}", shape(":".into())));
            name.lower = if is_scalar { 1 } else { self.writer.pick(&[1, 1, 0]) };
            let lower = if name.lower == 0 { "(0:)" } else { "" };
            self.text.work.start.push(format!("{text}{lower} => {selector}"));
        } else {
            self.text.associations.push(format!("{text} => {selector}"));
        }
        self.bind(name, slice.base, Vec::from_iter((!is_scalar).then_some((0..slice.count, slice.stride))))
    }

    /// Passes a variable, or part of it, to the procedure that holds the regions.
    fn dummy(&mut self, root: Id) -> Id {
        let is_first_name = root + 1 == self.names.len();
        let is_scalar = self.names[root].extents.is_empty() || !is_first_name && self.writer.rarely(3);
        if self.writer.is_c() { self.c_parameter(root, is_scalar) } else { self.fortran_dummy(root, is_scalar) }
    }

    fn c_parameter(&mut self, root: Id, is_scalar: bool) -> Id {
        let (text, slice, is_restricted) = (self.fresh("x"), self.slice(root, false), self.writer.rarely(4));
        let restrict = if is_restricted { "restrict " } else { "" };
        let has_rows = !is_scalar && self.writer.rarely(4);
        let extent = self.writer.pick(&["*", "*", "", "1", "4", "m + 1"]);
        let declarator = match (extent, has_rows) {
            ("*", true) => format!("(*{restrict}{text})"),
            _ if extent == "*" || is_scalar => format!("*{restrict}{text}"),
            _ => format!("{text}[{restrict}{extent}]"),
        };
        self.text
            .dummies
            .push(format!("int {declarator}{}", if has_rows { format!("[{COLUMN}]") } else { String::new() }));
        self.text.actuals.push(format!("{}&{}", if has_rows { "(void *)" } else { "" }, slice.element));

        let dimensions = match (is_scalar, has_rows) {
            (true, _) => vec![],
            (_, true) => vec![(0..COLUMN, 1), (0..slice.count / COLUMN, COLUMN)],
            _ => vec![(slice.count - LENGTH..slice.count, 1)],
        };
        self.bind(
            Name { text, is_indirect: is_scalar, is_unsized: true, is_restricted, ..Name::default() },
            slice.base,
            dimensions,
        )
    }

    fn fortran_dummy(&mut self, root: Id, is_scalar: bool) -> Id {
        let has_descriptor = !is_scalar && self.writer.rarely(3);
        let (text, slice) = (self.fresh("x"), self.slice(root, has_descriptor));
        let mut name =
            Name { text: text.clone(), lower: 1, is_restricted: true, is_reducible: is_scalar, ..Name::default() };
        let mut dimensions = Vec::from_iter((!is_scalar).then_some((0..slice.count, slice.stride)));
        let mut attributes = self.writer.pick(&["", "", "", ", optional"]).to_owned();
        if (is_scalar || has_descriptor) && self.names[root].is_target && self.writer.rng.bool() {
            (name.is_target, name.is_restricted) = (true, false);
            attributes += ", target";
        }

        let shape = if is_scalar {
            String::new()
        } else if has_descriptor {
            name.lower = self.writer.pick(&[1, 1, 0]);
            format!("({}:)", name.lower)
        } else {
            let mut leading = String::new();
            if self.writer.rarely(3) {
                leading = format!("{COLUMN}, ");
                dimensions = vec![(0..COLUMN, 1), (0..slice.count / COLUMN, COLUMN)];
            }
            let extent = dimensions[dimensions.len() - 1].0.end;
            let last =
                self.writer.pick(&[extent.to_string(), format!("{} - m", offset("m", extent)), "*".into(), "1".into()]);
            name.is_contiguous = true;
            name.is_unsized = last == "*" || last == "1";
            format!("({leading}{last})")
        };
        self.text.work.declarations.push(format!("integer{attributes} :: {text}{shape}"));
        self.text.dummies.push(text);
        self.text.actuals.push(if has_descriptor { slice.section } else { slice.element });
        self.bind(name, slice.base, dimensions)
    }
}

fn bounds(lower: i64, extent: i64) -> String {
    if lower == 1 { extent.to_string() } else { format!("{lower}:{}", lower + extent - 1) }
}
