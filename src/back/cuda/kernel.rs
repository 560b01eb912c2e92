//! Kernels: their signatures, and their definitions.

use super::File;
use super::code::file_literal;
use super::function::{Binding, Function};
use super::locals::without_empty_extents;
use super::parameters::{Aliasing, Parameter, Part, Uses};
use crate::analysis::alias::Aliases;
use crate::analysis::effects::Variables;
use crate::ir::*;
use crate::plan::{Geometry, Home, Kernel, Needs, Sanitizer, Size, Tally};
use crate::source::quoted;

/// The block that a kernel is compiled for if its size is a run-time value; it leaves each thread 128 registers.
const THREADS_IF_UNKNOWN: i64 = 512;
/// A routine in another file may use every register that a thread can have.
const THREADS_WITH_EXTERNAL_CALLS: i64 = 256;
const THREADS_IN_ROWS: i64 = 128;
const MOST_THREADS: i64 = 1024;

/// What a kernel's definition and its launch must agree on.
pub struct Signature<'a> {
    pub name: String,
    pub kernel: &'a Kernel,
    pub parameters: Vec<Parameter>,
    /// Each reduction across the grid: its operator, its partial result and its target.
    pub partials: Vec<(ReductionOp, VarId, &'a Place)>,
    /// The pairs that the compact version takes not to overlap.
    pub disjoint: Vec<(VarId, VarId)>,
    pub most_threads: i64,
    pub is_template: bool,
    pub is_cooperative: bool,
    pub uses: Uses,
    pub needs: Needs,
    pub variant: Option<Box<Signature<'a>>>,
}

impl<'a> Signature<'a> {
    /// The kernel and its variant.
    pub fn versions(&self) -> impl Iterator<Item = &Signature<'a>> {
        std::iter::once(self).chain(self.variant.as_deref())
    }

    pub fn covers(&self) -> bool {
        self.is_template && matches!(self.kernel.geometry, Geometry::Nest { covers: true, .. })
    }

    /// The locals in slabs, each with the type that its slab holds.
    pub fn slabs(&self, unit: &Unit) -> Vec<(VarId, Type)> {
        let held = |ty: &Type| if let Type::View(view) = ty { view.element.clone() } else { without_empty_extents(ty) };
        let in_slabs = self.kernel.homes.iter().filter(|(_, home)| matches!(home, Home::Slab { .. }));
        in_slabs.map(|(&variable, _)| (variable, held(&unit[variable].ty))).collect()
    }
}

impl<'a> File<'a> {
    /// `name` gives each version its name, from a suffix.
    pub fn signature(
        &self,
        name: &mut impl FnMut(&str) -> String,
        kernel: &'a Kernel,
        resident: &Variables,
        guarded: &Variables,
    ) -> Signature<'a> {
        let own_name = name(match kernel {
            _ if !kernel.tallies.is_empty() => "_tallied",
            _ if !kernel.requirements.is_empty() => "_tiled",
            _ => "",
        });
        // The launcher takes a variant only if no check is needed.
        let unguarded = Variables::new();
        let variant =
            kernel.variant.as_ref().map(|variant| Box::new(self.signature(name, variant, resident, &unguarded)));
        let uses = self.uses(&kernel.body);
        let mut parameters =
            self.free_parameters(&uses, |_| true, |variable| resident.contains(&variable).then_some(Part::Address));
        let disjoint = self.qualify(&mut parameters, kernel, &uses);
        // The bounds sanitizer makes its own checks.
        if !self.options.checks(Sanitizer::Bounds) {
            for parameter in parameters.iter_mut().filter(|parameter| parameter.part == Part::Data) {
                parameter.is_guarded = guarded.contains(&parameter.variable);
            }
        }
        let mut partials = Vec::new();
        walk(&kernel.body, &mut |stmt| {
            if let StmtKind::Collective(Team::Grid, Collective::Reduce { op, partial, target }) = &stmt.kind {
                partials.push((*op, *partial, target));
            }
        });
        let threads = match kernel.geometry {
            Geometry::Single => 1,
            Geometry::Nest { threads: Size::Constant(threads), .. } => threads,
            Geometry::Rows { .. } => THREADS_IN_ROWS,
            Geometry::Levels { workers: Size::Constant(workers), lanes: Size::Constant(lanes), .. } => {
                workers.max(1).saturating_mul(lanes.max(1))
            }
            _ => THREADS_IF_UNKNOWN,
        };
        let calls_external = uses.effects.called.iter().any(|&routine| self.unit[routine].body.is_none());
        let most_threads = threads.clamp(1, if calls_external { THREADS_WITH_EXTERNAL_CALLS } else { MOST_THREADS });
        let gains = parameters.iter().any(|parameter| {
            parameter.part == Part::Layout || parameter.is_guarded || parameter.aliasing == Aliasing::NeverIfCompact
        }) || matches!(kernel.geometry, Geometry::Nest { covers: true, .. });
        let is_cooperative = any_stmt(&kernel.body, &|stmt| matches!(stmt.kind, StmtKind::Collective(..)))
            || kernel.homes.values().any(|home| matches!(home, Home::Heap(_)))
            || !kernel.tallies.is_empty();
        Signature {
            name: own_name,
            variant,
            kernel,
            parameters,
            partials,
            disjoint,
            most_threads,
            is_template: kernel.is_specialised && gains,
            is_cooperative,
            needs: self.plan.kernel_needs(self.unit, kernel),
            uses,
        }
    }

    /// Adds `const` and `__restrict__`, and gives the pairs that must not overlap for the latter to hold.
    fn qualify(&self, parameters: &mut [Parameter], kernel: &Kernel, uses: &Uses) -> Vec<(VarId, VarId)> {
        let (unit, effects) = (self.unit, &uses.effects);
        let is_pointer = |parameter: &&Parameter| matches!(parameter.part, Part::Data | Part::Address);
        let pointers: Vec<VarId> = parameters.iter().filter(is_pointer).map(|parameter| parameter.variable).collect();
        // A local that the launcher aims at other data, or a pointer that is read from memory, escapes any check.
        let is_second_name = |&variable: &VarId| {
            unit[variable].host().is_none() && matches!(unit[variable].ty, Type::Pointer(_) | Type::View(_))
        };
        let has_second_names = pointers.iter().any(is_second_name)
            || effects.is_indirect
            || effects.assigned.iter().any(|&v| unit[v].host().is_some() && matches!(unit[v].ty, Type::Pointer(_)));
        // The compiler would move loads through a `__restrict__` pointer past a barrier.
        let has_barriers =
            any_stmt(&kernel.body, &|stmt| matches!(stmt.kind, StmtKind::Collective(Team::Gang | Team::Worker, _)));
        let mut disjoint = Vec::new();
        for (position, &a) in pointers.iter().enumerate() {
            let may_clash = |&&b: &&VarId| {
                Aliases::default().data_may_overlap(unit, a, b)
                    && (effects.writes(a) || effects.writes(b))
                    && unit[a].host().is_some()
                    && unit[b].host().is_some()
            };
            disjoint.extend(pointers[position + 1..].iter().filter(may_clash).map(|&b| (a, b)));
        }
        if has_second_names || !kernel.is_specialised {
            disjoint.clear();
        }
        for parameter in parameters.iter_mut().filter(|parameter| pointers.contains(&parameter.variable)) {
            let variable = parameter.variable;
            let is_lent = [&effects.escaped, &effects.used_by_callees, &uses.passed_by_reference, &effects.atomic]
                .iter()
                .any(|set| set.contains(&variable));
            parameter.is_const = !effects.writes(variable) && !is_lent;
            let is_communicated = effects.atomic.contains(&variable)
                || effects.writes(variable)
                    && (has_barriers && kernel.requirements.is_empty() || parameter.part == Part::Address);
            parameter.aliasing = match disjoint.iter().any(|&(a, b)| a == variable || b == variable) {
                _ if has_second_names || is_communicated || !kernel.is_specialised => Aliasing::Possible,
                true => Aliasing::NeverIfCompact,
                false => Aliasing::Never,
            };
        }
        disjoint
    }

    pub fn define_kernel(&self, signature: &Signature) -> String {
        let Signature { kernel, name, most_threads, .. } = signature;
        let mut function = Function::new(self, signature.uses.effects.measured.clone());
        (function.homes, function.covers) = (&kernel.homes, signature.covers());
        let fit = if signature.is_template { "Fit" } else { "accx::general" };
        let mut parameters = function.declare_parameters(&signature.parameters, fit);
        for &(_, partial, _) in &signature.partials {
            let Variable { name, ty, .. } = &self.unit[partial];
            let scratch = function.names.fresh(&format!("{name}s"));
            parameters.push(format!("accx::partials<{}> {scratch}", self.type_name(ty)));
            function.partials.insert(partial, scratch);
        }
        for (variable, held) in signature.slabs(self.unit) {
            let slab = function.names.fresh(&format!("{}_slab", self.unit[variable].name));
            parameters.push(format!("accx::slab<{}> {slab}", self.type_name(&held)));
            function.bindings.insert(variable, Binding { storage: Some(slab), ..Binding::default() });
        }
        let mut tallies = Vec::new();
        for Tally { variable, op, element } in &kernel.tallies {
            let (data, op) = (function.binding(*variable).name.clone(), format!("accx::op::{}", op.name()));
            let tally = function.names.fresh(&format!("{data}_tally"));
            parameters.push(format!("accx::tally<{op}, {}> {tally}", self.type_name(element)));
            tallies.push((data, tally));
        }
        let services = (!signature.needs.is_empty()).then(|| function.names.fresh("services"));
        parameters.extend(services.iter().map(|services| format!("accx_services {services}")));
        function.mark(kernel.span);
        let least_blocks = kernel.resident_blocks.map_or(String::new(), |blocks| format!(", {blocks}"));
        let template = if signature.is_template { "template <class Fit> " } else { "" };
        function.code.list(
            &format!("{template}static __global__ void __launch_bounds__({most_threads}{least_blocks}) {name}"),
            &parameters,
            " {",
        );
        function.begin_checked_kernel(&kernel.body);
        if let Some(services) = services {
            function.code.line(format!("accx::use_services({services});"));
        }
        for parameter in signature.parameters.iter().filter(|parameter| parameter.is_guarded) {
            let (pointer, name) = (&function.binding(parameter.variable).name, &self.unit[parameter.variable].name);
            let (file, line) = (file_literal(self.sources, kernel.span), self.sources.line(kernel.span));
            let condition = if signature.is_template { "if constexpr (!Fit::is_compact) " } else { "" };
            function.code.line(format!("{condition}{pointer}.describe({}, {file}, {line});", quoted(name.as_bytes())));
            function.split_guarded(parameter.variable);
        }
        function.declare_homes();
        tallies.iter().for_each(|(data, tally)| function.code.line(format!("{data} = {tally}.open({data});")));
        function.block(&kernel.body);
        tallies.iter().for_each(|(_, tally)| function.code.line(format!("{tally}.merge();")));
        function.code.close();
        function.code.text
    }
}
