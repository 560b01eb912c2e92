//! The launcher's statements that bring host variables into scope, map what a region touches of them, and find them
//! on the device.

use super::function::{Binding, Function};
use super::launcher::flags;
use super::types::{layout_arguments, pointee};
use crate::ir::*;

impl Function<'_> {
    pub fn capture(&mut self, &Capture { variable, ref mode, is_written, is_resident, .. }: &Capture) {
        self.introduce(variable).is_indirect = is_resident;
        if !matches!(mode, CaptureMode::HostValue | CaptureMode::LatestValue) {
            return;
        }
        let (name, ty) = (self.binding(variable).name.clone(), &self.unit()[variable].ty);
        let qualifier = if is_written || !ty.is_scalar() { "" } else { "const " };
        let value = self.scalar_value(variable, *mode == CaptureMode::LatestValue);
        self.code.line(format!("{qualifier}{} = {value};", self.file.declaration(ty, &name)));

        if is_written && *mode == CaptureMode::LatestValue {
            let entry = self.names.fresh(&format!("{name}_on_entry"));
            self.code.line(format!("const auto {entry} = {name};"));
            self.host.entry_values.insert(variable, entry);
        }
    }

    /// One element of an array, as an input. The launcher counts its subscripts from 0.
    pub fn element_input(&mut self, array: VarId, subscripts: &[HostSubscript]) -> String {
        let (ty, data) = (&self.unit()[array].ty, self.open_ended_input(array));
        let mut positions = Vec::new();
        for (dimension, &HostSubscript { scalar, is_shared, offset }) in subscripts.iter().enumerate() {
            let lower = match ty {
                Type::Array(_, dimensions) => Some(dimensions[dimension].lower),
                Type::View(view) => view.lower[dimension],
                _ => Some(0),
            };
            let constant = offset - lower.unwrap_or(0);
            let mut position = match scalar {
                Some(scalar) if constant == 0 => self.scalar_value(scalar, is_shared),
                Some(scalar) => {
                    let sign = if constant < 0 { '-' } else { '+' };
                    format!("{} {sign} {}LL", self.scalar_value(scalar, is_shared), constant.abs())
                }
                None => constant.to_string(),
            };
            if lower.is_none() {
                position += &format!(" - {data}.dims[{dimension}].lower");
            }
            positions.push(position);
        }
        format!("accx::element({data}, {})", positions.join(", "))
    }

    /// A call that reads a scalar: from its device copy, if it is shared and has one.
    fn scalar_value(&mut self, scalar: VarId, is_shared: bool) -> String {
        let function = if is_shared { "latest_value" } else { "host_value" };
        let (label, input) = (self.label_of(scalar), self.variable_input(scalar));
        format!("accx::{function}<{}>(region, {label}, {input})", self.file.type_name(&self.unit()[scalar].ty))
    }

    pub fn locate(&mut self, capture: &Capture) {
        let (variable, ty) = (capture.variable, &self.unit()[capture.variable].ty);
        let Binding { name, layout, .. } = self.binding(variable).clone();
        let (label, mut input) = (self.label_of(variable), self.variable_input(variable));
        let element = self.file.type_name(&if capture.is_resident { ty.clone() } else { pointee(ty) });
        self.binding_mut(variable).exists = capture.is_tested.then(|| format!("({input}.base != nullptr)"));
        if self.unit().sections.contains(&variable) {
            let whole = self.names.fresh(&format!("{name}_input"));
            self.code
                .line(format!("const accx_input {whole} = accx::whole_elements<{element}>(region, {label}, {input});"));
            input = whole;
        }

        if capture.is_located() {
            let (function, arguments) = match capture.lookup() {
                Some(lookup) => ("locate", self.lookup_arguments(variable, lookup)),
                None => ("snapshot", input.clone()),
            };
            self.code.line(format!("auto {name} = accx::{function}<{element}>(region, {label}, {arguments});"));
            self.binding_mut(variable).name = format!("{name}.data");
            self.host.located.insert(variable, name.clone());
        }

        if let (Some(layout), Type::View(view)) = (layout, ty) {
            let lower = |lower: &Option<i64>| lower.map_or("accx::as_passed".to_owned(), |lower| lower.to_string());
            let lowers = view.lower.iter().map(lower).collect::<Vec<_>>().join(", ");
            let room = if capture.is_located() { format!(", {name}.elements()") } else { String::new() };
            let function = format!("accx::layout_of<{element}, {}>", layout_arguments(ty));
            self.code.line(format!("const auto {layout} = {function}(region, {label}, {input}, {{{lowers}}}{room});"));
        }
    }

    pub fn read_members(&mut self, members: &[HoistedMember]) {
        let reader = self.names.fresh("members");
        self.code.line(format!("accx::members {reader}(region);"));
        for &HoistedMember { variable, is_written } in members {
            let (holder, offset) = self.unit()[variable].member_source().expect("the variable is a member");
            let name = self.introduce(variable).name.clone();
            let (ty, source) = (&self.unit()[variable].ty, format!("{}, {offset}", self.located(holder)));
            if let Type::Pointer(target) = ty {
                let (target, flags) = (self.file.type_name(target), if is_written { ", ACCX_WRITES" } else { "" });
                self.code.line(format!("auto {name} = {reader}.pointer<{target}>({source}{flags});"));
                self.binding_mut(variable).name = format!("{name}.data");
                self.host.located.insert(variable, name);
            } else {
                self.code.line(format!("const auto {name} = {reader}.value<{}>({source});", self.file.type_name(ty)));
            }
        }
        self.host.members = Some(reader);
    }

    /// The `accx::located` of a captured variable.
    pub fn located(&self, variable: VarId) -> &str {
        self.host.located.get(&variable).expect("the variable has been located")
    }

    /// The arguments of `accx::locate` after the name.
    fn lookup_arguments(&mut self, variable: VarId, lookup: &Lookup) -> String {
        let mut arguments = Vec::from_iter(self.host.placements.get(&variable).cloned());
        arguments.push(self.open_ended_input(variable));
        if lookup.section.is_some() || !lookup.modifiers.is_empty() {
            arguments.push(flags(None, &lookup.modifiers));
        }
        arguments.extend(lookup.section.map(|section| self.host_data(HostData::Input(section))));
        arguments.join(", ")
    }

    /// A variable's data as an input, without a last extent that is only nominal.
    pub fn open_ended_input(&mut self, variable: VarId) -> String {
        let (declared, data) = (&self.unit()[variable], self.data_input(variable));
        if declared.ty.is_pointer() || declared.has_reliable_size() {
            data
        } else {
            format!("accx::open_ended({data})")
        }
    }

    /// A variable's data as an input. For a pointer, that is its target.
    pub fn data_input(&mut self, variable: VarId) -> String {
        match (&self.unit()[variable].ty, self.variable_input(variable)) {
            (Type::Pointer(target), input) => format!("accx::target<{}>({input})", self.file.type_name(target)),
            (_, input) => input,
        }
    }

    pub fn map_footprint(&mut self, variable: VarId, Cover { footprint, action, section, modifiers }: &Cover) {
        let (label, data, flags) =
            (self.label_of(variable), self.data_input(variable), flags(Some(*action), modifiers));
        let section = section.map_or("nullptr".to_owned(), |section| self.host_data(HostData::Input(section)));
        let placement = self.names.fresh(&format!("{}_place", self.unit()[variable].name));
        let (touched, lines) = self.scoped(|this| {
            let touched = this.names.fresh("touched");
            let lines = this.describe(footprint, &touched);
            (if lines.is_empty() { String::new() } else { touched }, lines)
        });

        let arguments = format!("region, {label}, {data}, {section}, {flags}, [&](accx::footprint &{touched})");
        self.code.open(format!("const auto {placement} = accx::cover({arguments}"));
        lines.into_iter().for_each(|line| self.code.line(line));
        self.code.close_with(");");
        self.host.placements.insert(variable, placement);
    }

    /// The statements that add each range to `touched`.
    fn describe(&mut self, footprint: &Footprint, touched: &str) -> Vec<String> {
        // Nothing has been located yet, so shapes and pointers are read from the inputs.
        let mut outer = Vec::new();
        for variable in non_scalars(footprint) {
            let (input, ty) = (self.variable_input(variable), &self.unit()[variable].ty);
            let name = match ty {
                Type::Pointer(_) => format!("accx::pointer_in<{}>({input})", self.file.type_name(ty)),
                _ => self.binding(variable).name.clone(),
            };
            let bytes =
                ty.element().and_then(|element| self.unit().layout(element)).map_or(1, |layout| layout.size.max(1));
            let (layout, exists) =
                (format!("accx::host_shape{{{input}, {bytes}}}"), format!("({input}.base != nullptr)"));
            let binding = Binding { name, layout: Some(layout), exists: Some(exists), is_indirect: false };
            outer.extend(self.bindings.insert(variable, binding).map(|outer| (variable, outer)));
        }

        let mut lines: Vec<String> = footprint.ranges.iter().map(|range| self.add_range(range, touched)).collect();
        lines.extend(footprint.is_unbounded.then(|| format!("{touched}.unbounded();")));
        self.bindings.extend(outer);
        lines
    }

    fn add_range(&self, Touched { conditions, certainty, reach }: &Touched, touched: &str) -> String {
        let interval = |[first, last]: &Interval| format!("{{{}, {}}}", self.value(first), self.value(last));
        let intervals = reach.intervals().iter().map(interval).collect::<Vec<_>>().join(", ");
        let certainty = ["accx::certain", "accx::conditional", "accx::possible"][*certainty as usize];
        let call = match reach {
            Reach::Elements(_) => format!("{touched}.elements({certainty}, {{{intervals}}});"),
            Reach::Bytes(_, size) => format!("{touched}.bytes({certainty}, {intervals}, {size});"),
        };
        match Expr::all(conditions.iter().map(|condition| condition.clone().convert(&Type::BOOL))) {
            Some(condition) => format!("if ({}) {call}", self.value(&condition)),
            None => call,
        }
    }

    /// A view gets a buffer, which its `Allocate` statement sizes. Any other local gets its memory here.
    pub fn reserve(&mut self, local: VarId) {
        let Variable { name, ty, .. } = &self.unit()[local];
        let (held, rows) = match ty {
            Type::View(_) => {
                let buffer = self.names.fresh(&format!("{name}_buffer"));
                self.code.line(format!("accx::buffer {buffer};"));
                self.scratch.insert(local, buffer);
                return;
            }
            Type::Array(_, dimensions) => {
                (pointee(ty), dimensions.last().map(|slowest| format!(", {}", slowest.extent)))
            }
            _ => (ty.clone(), None),
        };
        self.introduce(local).is_indirect = !ty.is_array();
        let (name, held) = (self.binding(local).name.clone(), self.file.type_name(&held));
        self.code.line(format!("auto *{name} = accx::buffer().reserve<{held}>(region{});", rows.unwrap_or_default()));
        self.scratch.insert(local, name);
    }
}

/// The variables whose shape, presence or address a footprint asks for.
fn non_scalars(footprint: &Footprint) -> Variables {
    let mut all = Variables::new();
    for range in &footprint.ranges {
        for expr in range.conditions.iter().chain(range.reach.intervals().iter().flatten()) {
            expr.walk(&mut |node| match &node.kind {
                ExprKind::Load(place) if place.ty.is_scalar() => {}
                _ => all.extend(node.place().map(|place| place.variable)),
            });
        }
    }
    all
}
