//! The definitions of kernels.

use super::File;
use super::code::file_literal;
use super::function::Function;
use super::locals::without_empty_extents;
use super::names::Namer;
use crate::ir::*;

pub struct NamedKernel<'a> {
    pub name: String,
    pub kernel: &'a Kernel,
}

impl File<'_> {
    /// A kernel is named after its procedure and its line.
    pub fn name_kernel<'k>(&self, kernel: &'k Kernel, procedure: &str, names: &mut Namer) -> NamedKernel<'k> {
        let suffix = match kernel.form {
            KernelForm::Outlined if kernel.is_fallback => "_fallback",
            KernelForm::Outlined | KernelForm::Assuming => "",
            KernelForm::Tiled => "_tiled",
            KernelForm::Tallied => "_tallied",
            KernelForm::Unrolled => "_unrolled",
            KernelForm::SharedSlabs => "_shared",
            KernelForm::Prefetching => "_prefetching",
        };
        let wanted = format!("{procedure}_{}{suffix}", self.sources.line(kernel.span));
        let name = std::iter::repeat_with(|| names.fresh(&wanted)).find(|name| !self.globals.has(name));
        NamedKernel { name: name.expect("the names never end"), kernel }
    }

    pub fn define_kernel(&self, NamedKernel { name, kernel }: &NamedKernel) -> String {
        let mut function = Function::new(self, &kernel.frame);
        function.covers = kernel.covers_nest();
        function.counts = kernel.tallies.iter().filter(|it| it.step.is_some()).map(|it| it.variable).collect();
        function.has_shared_slabs = kernel.form == KernelForm::SharedSlabs;
        let (template, fit) =
            if kernel.has_compact_version { ("template <class Fit> ", "Fit") } else { ("", "accx::general") };
        let mut parameters = function.declare_parameters(&kernel.frame.parameters, fit);
        parameters.extend(function.declare_scratch(kernel));
        let services = (kernel.frame.services != Services::default()).then(|| function.names.fresh("services"));
        parameters.extend(services.iter().map(|services| format!("accx_services {services}")));

        function.mark(kernel.span);
        let least_blocks = kernel.resident_blocks.map_or(String::new(), |blocks| format!(", {blocks}"));
        let bounds = format!("__launch_bounds__({}{least_blocks})", kernel.max_threads);
        function.code.list(&format!("{template}static __global__ void {bounds} {name}"), &parameters, " {");
        function.begin_checked_kernel(&kernel.body);
        if let Some(services) = services {
            function.code.line(format!("accx::use_services({services});"));
        }
        function.describe_guarded(kernel);
        function.declare_spaces();

        for &Tally { variable, .. } in &kernel.tallies {
            let (data, tally) = (&function.binding(variable).name, &function.scratch[&variable]);
            function.code.line(format!("{data} = {tally}.open({data});"));
        }
        if let Some(AtomicCache { op, element }) = &kernel.atomic_cache {
            let (cache, element) = (function.names.fresh("updates"), self.type_name(element));
            function.code.line(format!("__shared__ accx::atomic_cache<accx::op::{}, {element}> {cache};", op.name()));
            function.code.line(format!("{cache}.open();"));
            function.atomic_cache = Some(cache);
        }
        function.block(&kernel.body);
        if let Some(cache) = &function.atomic_cache {
            function.code.line(format!("{cache}.merge();"));
        }
        for tally in &kernel.tallies {
            let merge = tally
                .step
                .as_ref()
                .map_or("merge()".to_owned(), |step| format!("merge_counts({})", function.exact(step)));
            function.code.line(format!("{}.{merge};", function.scratch[&tally.variable]));
        }
        function.code.close();
        function.code.text
    }

    /// The type that a local's slab holds.
    pub fn slab_type(&self, local: VarId) -> String {
        match &self.unit[local].ty {
            Type::View(view) => self.type_name(&view.element),
            ty => self.type_name(&without_empty_extents(ty)),
        }
    }
}

impl Function<'_> {
    /// The parameters for what the launcher reserves, in the order of `scratch_arguments`.
    fn declare_scratch(&mut self, kernel: &Kernel) -> Vec<String> {
        let (file, mut wanted) = (self.file, Vec::new());
        for (_, partial, _) in kernel.grid_reductions() {
            let Variable { name, ty, .. } = &file.unit[partial];
            wanted.push((partial, format!("accx::partials<{}>", file.type_name(ty)), format!("{name}s")));
        }
        for (local, _) in kernel.frame.slabs() {
            wanted.push((
                local,
                format!("accx::slab<{}>", file.slab_type(local)),
                format!("{}_slab", file.unit[local].name),
            ));
        }
        for Tally { variable, op, element, .. } in &kernel.tallies {
            let ty = format!("accx::tally<accx::op::{}, {}>", op.name(), file.type_name(element));
            wanted.push((*variable, ty, format!("{}_tally", self.binding(*variable).name)));
        }

        let declare = |(variable, ty, name): (VarId, String, String)| {
            let name = self.names.fresh(&name);
            self.scratch.insert(variable, name.clone());
            format!("{ty} {name}")
        };
        wanted.into_iter().map(declare).collect()
    }

    /// Tells each guarded parameter what to say if an access fails its check.
    fn describe_guarded(&mut self, kernel: &Kernel) {
        let (file, line) = (file_literal(self.file.sources, kernel.span), self.file.sources.line(kernel.span));
        let condition = if kernel.has_compact_version { "if constexpr (!Fit::is_compact) " } else { "" };
        for &Parameter { variable, .. } in kernel.frame.parameters.iter().filter(|parameter| parameter.is_guarded) {
            let (pointer, label) = (&self.binding(variable).name, self.label_of(variable));
            self.code.line(format!("{condition}{pointer}.describe({label}, {file}, {line});"));
            self.split_guarded(variable);
        }
    }
}
