//! The statements that pass one input to the runtime.

use crate::front::fortran::HostText;
use crate::front::fortran::host::{
    Guard, HostInput, Inquiry, Object, Reallocation, Selection, ShapeSource, every_element,
};
use crate::ir::HostId;

const PASS_ZERO: &str = "call accx_pass_value(0_8)";

/// Generated statements, one a line.
pub type Lines = Vec<String>;

/// Writes the calls that pass inputs to the runtime.
pub struct Passer<'a> {
    host: &'a HostText,
}

impl Passer<'_> {
    pub fn new(host: &HostText) -> Passer<'_> {
        Passer { host }
    }

    /// The `use` statements of a procedure that has generated code.
    pub fn imports(&self) -> Lines {
        let renames = self.host.hidden_intrinsics.iter().map(|name| format!("{} => {name}", self.intrinsic(name)));
        let renames = renames.collect::<Vec<_>>().join(", ");
        let intrinsics = (!renames.is_empty()).then(|| format!("use accx_rt_intrinsics, only: {renames}"));
        ["use accx_rt".to_owned()].into_iter().chain(intrinsics).collect()
    }

    /// The name by which generated code calls an intrinsic, which differs if the user's code hides it.
    pub fn intrinsic(&self, name: &str) -> String {
        if self.host.hidden_intrinsics.contains(name) { format!("accx_{name}") } else { name.to_owned() }
    }

    pub fn input(&self, id: HostId) -> Lines {
        match &self.host[id] {
            HostInput::Integer(text) | HostInput::Logical(text) => vec![format!("call accx_pass_value({text})")],
            HostInput::Constant(value) => vec![format!("call accx_pass_value({value}_8)")],
            HostInput::Object(object) => self.guarded(&object.guards, self.object(object), "call accx_pass()"),
            HostInput::Inquiry(inquiry, object) => {
                self.guarded(&object.guards, self.inquiry(*inquiry, object), PASS_ZERO)
            }
            HostInput::TypeAddress(name) => {
                let lines = vec![format!("type({name}), save :: accx_mold"), "call accx_pass_type(accx_mold)".into()];
                [vec!["block".into()], indented(lines), vec!["end block".into()]].concat()
            }
        }
    }

    fn inquiry(&self, inquiry: Inquiry, object: &Object) -> Lines {
        let text = &object.text;
        match inquiry {
            Inquiry::Procedure => vec![format!("call accx_pass_procedure(accx_c_funloc({text}))")],
            Inquiry::Length => vec![format!("call accx_pass_length({text})")],
            Inquiry::Value => vec![format!("call accx_pass_value({text})")],
            Inquiry::Bits(size) => {
                vec![format!("call accx_pass_value({}({text}, 0_{size}))", self.intrinsic("transfer"))]
            }
            Inquiry::Character(at) => {
                let call = vec![format!("call accx_pass_value({}({text}({at}:{at})))", self.intrinsic("iachar"))];
                branch(&format!("{}({text}) >= {at}", self.intrinsic("len")), call, vec![PASS_ZERO.into()])
            }
            Inquiry::DynamicType if object.rank == Some(0) => vec![format!("call accx_pass_type({text})")],
            Inquiry::DynamicType => {
                let first = self.each_dimension("lbound", object).join(", ");
                let call = vec![format!("call accx_pass_type({text}({first}))")];
                let has_elements = format!("{}({text}, kind=8) > 0", self.intrinsic("size"));
                if object.is_assumed_size { call } else { branch(&has_elements, call, vec![PASS_ZERO.into()]) }
            }
        }
    }

    /// Allocates a variable as an assignment would. One that has a device copy keeps its storage, and the kernel then
    /// reports a difference in shape.
    pub fn reallocation(&self, Reallocation { target, shape }: &Reallocation) -> Lines {
        let (extents, lowers) = match shape {
            ShapeSource::Extents(extents) => (extents.iter().map(|extent| format!("{extent}_8")).collect(), Vec::new()),
            ShapeSource::Array { text, gives_bounds } => {
                let source = Object { text: text.clone(), ..target.clone() };
                let lowers = if *gives_bounds { self.each_dimension("lbound", &source) } else { Vec::new() };
                (self.each_dimension("size", &source), lowers)
            }
        };
        let (name, is_allocated) = (&target.text, format!("{}({})", self.intrinsic("allocated"), target.text));
        if extents.is_empty() {
            return vec![format!("if (.not. {is_allocated}) allocate ({name})")];
        }

        let sizes = self.each_dimension("size", target);
        let differences = Vec::from_iter(sizes.iter().zip(&extents).map(|(old, new)| format!("{old} /= {new}")));
        let release = vec![self.pass(name, true), format!("if (.not. accx_has_copy()) deallocate ({name})")];
        let mut lines = branch(&is_allocated, branch(&differences.join(" .or. "), release, Vec::new()), Vec::new());

        let bounds = extents.iter().enumerate().map(|(d, extent)| match lowers.get(d) {
            Some(lower) => format!("{lower}:{lower} + {extent} - 1"),
            None => extent.clone(),
        });
        lines.push(format!("if (.not. {is_allocated}) allocate ({name}({}))", Vec::from_iter(bounds).join(", ")));
        lines
    }

    /// An `if` clause as a logical expression.
    pub fn condition(&self, id: HostId) -> String {
        match &self.host[id] {
            HostInput::Logical(text) | HostInput::Object(Object { text, .. }) => text.clone(),
            HostInput::Integer(text) => format!("({text}) /= 0"),
            HostInput::Inquiry(..) | HostInput::TypeAddress(_) => unreachable!("only device code makes inquiries"),
            HostInput::Constant(value) => if *value == 0 { ".false." } else { ".true." }.to_owned(),
        }
    }

    /// Passes an object whose guards hold. No bound is put in an array constructor, which is slow to compile.
    pub fn object(&self, object: &Object) -> Lines {
        if let Some(selection) = &object.selection {
            return self.selection(selection);
        }
        let text = &object.text;
        // Before version 12, gfortran's descriptor of such a scalar has the wrong size.
        if object.has_deferred_length && object.rank == Some(0) && self.host.is_for_gfortran {
            return vec!["call accx_pass()".into(), self.pass_first(text)];
        }
        let mut lines = vec![match self.each_dimension("lbound", object).split_last() {
            Some((_, others)) if object.is_passed_as_section => {
                let suffix = if object.needs_type_erasure { "_any" } else { "" };
                format!("call accx_pass{suffix}({text}{})", every_element(others.len() + 1))
            }
            _ if object.is_assumed_rank && !object.needs_type_erasure && self.host.is_for_gfortran => {
                format!("call accx_pass_assumed_rank({text})")
            }
            _ if !object.needs_type_erasure => self.pass(text, object.is_allocatable_array),
            // Only an assumed-rank dummy takes a whole assumed-size array.
            Some((last, others)) if object.is_assumed_size => {
                format!("call accx_pass_any({text}({}:{last}))", ":, ".repeat(others.len()))
            }
            _ => format!("call accx_pass_any({text})"),
        }];
        if object.is_assumed_size {
            lines.push("call accx_pass_assumed_size()".into());
        }
        if object.needs_lower_bounds && object.rank.is_some_and(|rank| rank > 0) {
            // gfortran ignores the kind argument when it folds the last lower bound of an assumed size.
            let widen = if object.is_assumed_size { " + 0_8" } else { "" };
            lines.push(format!("call accx_pass_bounds({}{widen})", self.each_dimension("lbound", object).join(", ")));
        }
        lines
    }

    /// Passes the section, and then moves it to the first element of what is selected from it.
    fn selection(&self, Selection { section, array, first, suffix }: &Selection) -> Lines {
        let [lbound, size] = ["lbound", "size"].map(|name| self.intrinsic(name));
        let subscripts = first.iter().zip(1..).map(|(subscript, dimension)| match subscript {
            Some(subscript) => subscript.clone(),
            None => format!("{lbound}({array}, {dimension}, 8)"),
        });
        let element = format!("{array}({}){suffix}", Vec::from_iter(subscripts).join(", "));
        let call = if section.needs_type_erasure && suffix.is_empty() {
            format!("call accx_pass_any_first({element})")
        } else {
            self.pass_first(&element)
        };

        let mut lines = self.object(section);
        lines.extend(branch(&format!("{size}({}, kind=8) > 0", section.text), vec![call], Vec::new()));
        lines
    }

    fn pass_first(&self, element: &str) -> String {
        format!("call accx_pass_first({element}, {}({element}, 8))", self.intrinsic("storage_size"))
    }

    /// gfortran's standard descriptor of an allocatable array may have the wrong strides.
    fn pass(&self, text: &str, is_allocatable: bool) -> String {
        let suffix = if is_allocatable && self.host.is_for_gfortran { "_allocated" } else { "" };
        format!("call accx_pass{suffix}({text})")
    }

    /// `inquiry(object, d, 8)` for every dimension.
    pub fn each_dimension(&self, inquiry: &str, object: &Object) -> Vec<String> {
        let inquiry = self.intrinsic(inquiry);
        (1..=object.rank.unwrap_or(0)).map(|dimension| format!("{inquiry}({}, {dimension}, 8)", object.text)).collect()
    }

    /// Puts `lines` under guards, with `otherwise` for when one fails. The tests are nested because `.and.` need not
    /// short-circuit.
    pub fn guarded(&self, guards: &[Guard], lines: Lines, otherwise: &str) -> Lines {
        guards.iter().rev().fold(lines, |lines, guard| {
            let ask = |inquiry: &str, subject: &str| format!("{}({subject})", self.intrinsic(inquiry));
            let condition = match guard {
                Guard::Present(subject) => ask("present", subject),
                Guard::Allocated(subject) => ask("allocated", subject),
                Guard::Associated(subject) => ask("associated", subject),
                Guard::HasElement { array, dimension, subscript, has_end } => {
                    let [lower, size] = ["lbound", "size"].map(|bound| ask(bound, &format!("{array}, {dimension}, 8")));
                    let end = if *has_end { format!(" .and. {subscript} < {lower} + {size}") } else { String::new() };
                    format!("{subscript} >= {lower}{end}")
                }
            };
            branch(&condition, lines, vec![otherwise.to_owned()])
        })
    }
}

pub fn branch(condition: &str, then: Lines, otherwise: Lines) -> Lines {
    let mut lines = vec![format!("if ({condition}) then")];
    lines.extend(indented(then));
    if !otherwise.is_empty() {
        lines.push("else".into());
        lines.extend(indented(otherwise));
    }
    lines.push("end if".into());
    lines
}

pub fn indented(lines: Lines) -> Lines {
    lines.into_iter().map(|line| format!("  {line}")).collect()
}

/// `text` as a character constant, for a message.
pub fn character_constant(text: &[u8]) -> String {
    let mut constant = String::from('\'');
    for character in String::from_utf8_lossy(text).chars() {
        match character {
            '\'' => constant.push_str("''"),
            // Under -fbackslash a backslash would start an escape.
            _ if character == '\\' || character.is_control() => constant.push('?'),
            _ => constant.push(character),
        }
    }
    constant + "'"
}
