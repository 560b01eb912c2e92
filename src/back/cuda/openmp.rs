//! The parts of a launcher that only OpenMP directives have, as calls to `accx_openmp.h`.

use std::collections::BTreeMap;

use super::launcher::{Launcher, action_flags, flags, parents_first};
use crate::ir::*;
use crate::plan::{Access, Capture, Lookup};
use crate::source::quoted;

/// An item whose allocatable components the directive acts on too.
struct Object {
    input: String,
    ty: RecordId,
    action: String,
}

impl Launcher<'_> {
    /// What precedes every other action: the `device` clause.
    pub fn use_named_device(&mut self, construct: &Construct) {
        if let Some(device) = construct.openmp.as_ref().and_then(|target| target.device.as_ref()) {
            let number = self.value(device);
            self.line(format!("accx_use_device_number(region, {number});"));
        }
    }

    /// The `present` modifier, which looks at the device before the directive maps anything.
    pub fn require_present(&mut self, construct: &Construct) {
        let required: Vec<_> = construct.openmp.iter().flat_map(|target| &target.present).collect();
        self.act("accx_map", &required, "");
    }

    /// Stops a region that would copy a component implicitly, though mapping its object should have brought it.
    pub fn require_extensions(&mut self, construct: &Construct, captures: &[Capture]) {
        let unit = self.function.unit();
        for Capture { variable, access, .. } in captures.iter().filter(|_| construct.openmp.is_some()) {
            if let Access::Device(Lookup { implicit: Some(_), .. }) = access
                && let Some(&object) = unit.extension_components.get(variable)
            {
                let name = quoted(unit[*variable].name.as_bytes());
                let (component, object) = (self.variable_input(*variable), self.variable_input(object));
                self.line(format!("accx_require_component(region, {name}, &{component}, &{object});"));
            }
        }
    }

    /// Every OpenMP directive but a compute construct.
    pub fn openmp_directive(&mut self, construct: &Construct, target: &Target) {
        self.use_named_device(construct);
        self.require_present(construct);
        let clauses = parents_first(self.function.unit(), &construct.data);
        match construct.kind {
            ConstructKind::Declare => self.declare_target(&clauses, target),
            ConstructKind::ExitData { .. } => {
                self.detach(&Vec::from_iter(clauses.iter().rev().copied()), "");
                self.act("accx_release", &clauses, "");
                self.copy_deeply("ACCX_DEEP_RELEASE", construct, &[]);
                self.line("accx_drop_released(region);");
            }
            ConstructKind::Update { .. } => {
                self.act("accx_update", &Vec::from_iter(&construct.data), "ACCX_IF_PRESENT");
                self.copy_deeply("ACCX_DEEP_UPDATE", construct, &[]);
            }
            _ => {
                self.act("accx_map", &clauses, "");
                self.copy_deeply("ACCX_DEEP_MAP", construct, &[]);
                self.attach("accx_attach", &clauses);
            }
        }
        match construct.kind {
            ConstructKind::Data { .. } => return self.line("accx_hold(region);"),
            ConstructKind::EnterData => self.line("accx_keep_mapped(region);"),
            _ => {}
        }
        self.line("accx_end(region);");
    }

    fn declare_target(&mut self, clauses: &[&DataClause], target: &Target) {
        // The runtime saves the first inputs.
        let initialised: Vec<_> =
            clauses.iter().filter(|clause| !target.undefined.contains(&clause.operand.variable)).collect();
        let inputs: Vec<String> = initialised.iter().map(|clause| self.input(clause.operand.data)).collect();
        let saved = self.inputs.len();
        self.act("accx_enter", clauses, "ACCX_FOREVER");
        for (clause, input) in initialised.iter().zip(inputs) {
            let name = quoted(clause.operand.text.as_bytes());
            self.line(format!("accx_restore_initial_value(region, {name}, &{input});"));
        }
        self.prologue.push(format!("if (accx_saves_initial_values({}, {saved})) return;", self.inputs.len()));
    }

    /// Completes the actions on a directive's items, explicit and implicit: their `always` modifiers, and the same
    /// actions on their allocatable components.
    pub fn copy_deeply(&mut self, step: &str, construct: &Construct, captures: &[Capture]) {
        let Some(target) = &construct.openmp else { return };
        self.act("accx_copy_always", &Vec::from_iter(&target.always), "");

        let (unit, mut objects) = (self.function.unit(), Vec::new());
        for DataClause { action, operand } in construct.data.iter().filter(|clause| clause.operand.part != Part::Member)
        {
            let (Some(ty), Some(action)) = (owning_record(unit, &unit[operand.variable].ty), action_flags(*action))
            else {
                continue;
            };
            let is_always = target.always.iter().any(|clause| clause.operand.span == operand.span);
            let action = flags(&[action, if is_always { "ACCX_ALWAYS" } else { "" }]);
            objects.push(Object { input: self.input(operand.data), ty, action });
        }
        for Capture { variable, access, .. } in captures {
            if let Access::Device(Lookup { implicit: Some(action), .. }) = access
                && let Some(ty) = owning_record(unit, &unit[*variable].ty)
            {
                let action = flags(&[action_flags(*action).unwrap_or_default(), "ACCX_IMPLICIT"]);
                objects.push(Object { input: self.variable_input(*variable), ty, action });
            }
        }
        if objects.is_empty() {
            return;
        }

        let table = self.function.names.fresh("components");
        let starts = self.define_components(&table, objects.iter().map(|object| object.ty).collect());
        let list = self.function.names.fresh("objects");
        self.function.code.open(format!("const accx_object {list}[] ="));
        for Object { input, ty, action } in &objects {
            self.line(format!("{{&{input}, {table} + {}, {action}}},", starts[ty]));
        }
        self.function.code.close_with(";");
        self.line(format!("accx_copy_deeply(region, {step}, {}, {list});", objects.len()));
    }

    /// Prints one table for the records and all that they own. Gives the row at which each record starts.
    fn define_components(&mut self, table: &str, mut records: Vec<RecordId>) -> BTreeMap<RecordId, usize> {
        let unit = self.function.unit();
        let (mut starts, mut order, mut rows) = (BTreeMap::new(), Vec::new(), 0);
        while let Some(record) = records.pop() {
            if starts.contains_key(&record) {
                continue;
            }
            let fields = owning_fields(unit, record);
            starts.insert(record, rows);
            order.push(record);
            rows += fields.len() + 1;
            records.extend(fields.iter().filter_map(|(field, _)| owning_record(unit, &field.ty)));
        }

        self.function.code.open(format!("static const accx_component {table}[{rows}] ="));
        for record in order {
            for (field, offset) in owning_fields(unit, record) {
                let size = |ty: &Type| unit.layout(ty).map_or(0, |layout| layout.size);
                let (form, bytes) = match (field.is_allocatable, unit.descriptors) {
                    (false, _) => ("ACCX_INLINE", size(&field.ty)),
                    (true, DescriptorLayout::Flang) => ("ACCX_FLANG", size(&field.ty)),
                    // A pointer to the dynamic type follows the descriptor.
                    (true, _) if field.is_polymorphic => ("ACCX_GFORTRAN_CLASS", size(&field.ty) + 8),
                    (true, _) => ("ACCX_GFORTRAN", size(&field.ty)),
                };
                let name = quoted(format!("{}%{}", unit[record].name, field.name).as_bytes());
                let (rank, element) = (field.ty.rank(), size(field.ty.element().unwrap_or(&field.ty)));
                let inner = owning_record(unit, &field.ty);
                let inner = inner.map_or("nullptr".to_owned(), |inner| format!("{table} + {}", starts[&inner]));
                self.line(format!("{{{name}, {form}, {offset}, {bytes}, {rank}, {element}, {inner}}},"));
            }
            self.line("{},");
        }
        self.function.code.close_with(";");
        starts
    }
}

/// The record that a type is, or has as its elements, if that has allocatable components at any depth.
fn owning_record(unit: &Unit, ty: &Type) -> Option<RecordId> {
    let &Type::Record(record) = ty.element().unwrap_or(ty) else { return None };
    (!matches!(ty, Type::Pointer(_)) && !owning_fields(unit, record).is_empty()).then_some(record)
}

/// A record's fields that are allocatable or hold allocatable components, with their offsets.
fn owning_fields(unit: &Unit, record: RecordId) -> Vec<(&Field, u64)> {
    let offsets = unit.record_layout(record).map(|(_, offsets)| offsets).unwrap_or_default();
    let owns = |field: &Field| match field.ty {
        Type::Descriptor(..) => field.is_allocatable,
        _ => owning_record(unit, &field.ty).is_some(),
    };
    unit[record].fields.iter().zip(offsets).filter(|(field, _)| owns(field)).collect()
}
