//! The entry point of lowering. It parses a file if that is needed, lowers its directives, and writes its modules'
//! summaries.

use typed_arena::Arena;

use super::host_code;
use crate::front::fortran::host::Multicore;
use crate::front::fortran::lower::prelude::*;
use crate::front::fortran::sema::names::{Names, Parsed};
use crate::front::fortran::summary::{DefaultKinds, Header, Summary};
use crate::front::fortran::version::Stamped;
use crate::front::fortran::{HostText, parse, summary, version};
use crate::front::{CompilerFamily, Environment, Input};
use crate::source::{Sources, quoted};

pub fn lower(
    input: Input,
    environment: &dyn Environment,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> (Unit, HostText, Vec<Summary>) {
    let (source, is_respelt) = parse::expand(input, environment, sources, diagnostics);
    let mut statements = parse::split(&source, input.dialect);
    let outline = parse::outline(&statements);

    let is_followed = |module: &String| {
        let Some((path, contents)) = environment.module_summary(module) else { return false };
        let header = summary::read(&contents, || environment.module_file(module)).map(|(header, _)| header);
        let header = header.map_err(|fault| {
            let message = format!("the summary {} {fault}", path.display());
            codes::UNREADABLE_MODULE.at(Span::new(source.origin(0).file, 0..0), message)
        });
        // An unreadable summary is an error here, since an array that a `declare` directive names might otherwise get
        // no device copy.
        diagnostics.take(header).is_some_and(|header| header.follows_allocation)
    };

    let mut imports = outline.uses.iter().filter(|module| !outline.defines.contains(module));
    let follows_allocation = imports.any(is_followed);

    let header = Header {
        kinds: DefaultKinds::of(input.dialect),
        legacy: input.dialect.legacy,
        follows_allocation,
        unsupported_option: input.dialect.unsupported_option.clone(),
        ..Header::default()
    };
    let stamped = version::stamp_modules(&statements, &header, input.dialect, environment);
    let declarations = stamped.values().map(|module| module.declaration.clone()).collect();
    let mut host = HostText { text: source.text.clone(), declarations, is_respelt, ..HostText::default() };
    host.is_for_gfortran = input.dialect.family == CompilerFamily::Gnu;
    host.multicore = input.dialect.multicore.then(|| Multicore {
        has_own_openmp: input.dialect.openmp,
        has_own_atomics: input.dialect.openmp || input.dialect.openmp_target,
        is_for_flang: input.dialect.family == CompilerFamily::Llvm,
        ..Multicore::default()
    });
    if input.dialect.cuda_fortran {
        (host.hidden, host.is_respelt) = (parse::cuda_syntax(&mut statements), true);
    }

    // Most files have no directive, and need not be parsed.
    let may_call_runtime = host_code::attach::is_mentioned(&source.text)
        || host.is_for_gfortran && host_code::data_routines::is_mentioned(&source.text);
    let has_loops = parse::has_concurrent_loop(&statements, !input.dialect.offloads_concurrent);
    let walks_all = has_loops || input.dialect.cuda_fortran;
    let needs_edits = outline.has_directives || may_call_runtime || walks_all || follows_allocation;
    if !needs_edits && stamped.len() < 2 {
        let summarise = |(key, module): (&String, _)| Summary::new(key, &with_stamp(&header, module), &source.text);
        let summaries = stamped.iter().map(summarise).collect();
        return (Unit::default(), host, summaries);
    }

    let files = Arena::new();
    let file = parse::parse(source, statements, sources, diagnostics);
    let current: &Parsed = files.alloc(Parsed { file, header, is_imported: false });
    let names = Names::new(current, &files, input.dialect, environment, sources);
    let descriptors =
        if input.dialect.family == CompilerFamily::Llvm { DescriptorLayout::Flang } else { DescriptorLayout::Gfortran };
    let mut builder = UnitBuilder::new(Sema::new(names, descriptors), host, diagnostics);
    let follows_allocations =
        follows_allocation || current.file.units.iter().any(|unit| unit.has_directive(&|it| it.starts_with("declare")));
    host_code::walk_file(&mut builder, input.dialect, follows_allocations, may_call_runtime, walks_all);

    let summaries = builder.summaries(&stamped, follows_allocations);
    if input.dialect.has_coarray_tokens {
        builder.refuse_coarray_layouts();
    }
    builder.check_versions(&outline.uses);
    if input.dialect.multicore && input.dialect.openmp {
        builder.sema.unit.thread_locals = builder.names.threadprivate_names();
    }
    (builder.sema.unit, builder.host, summaries)
}

impl UnitBuilder<'_> {
    /// The summaries of the file's modules.
    fn summaries(&mut self, stamped: &BTreeMap<String, Stamped>, follows_allocations: bool) -> Vec<Summary> {
        let (current, mut headers, mut summaries) = (self.names.current, BTreeMap::<_, Header>::new(), Vec::new());
        for unit in &current.file.units {
            let Some((key, module)) = module_key(unit).and_then(|key| stamped.get_key_value(&key)) else { continue };
            let mut header = with_stamp(&current.header, module);
            if follows_allocations {
                let scope = self.names.unit_scope(unit, None);
                header.follows_allocation |=
                    !self.followed_symbols(scope).is_empty() || !self.declared_components(scope).is_empty();
                for module in unit.used_modules() {
                    let used = headers.get(module).cloned().or_else(|| self.names.module_header(module));
                    header.follows_allocation |= used.is_some_and(|used| used.follows_allocation);
                }
            }

            summaries.push(Summary::new(key, &header, &self.module_text(unit)));
            headers.insert(key.as_str(), header);
        }
        summaries
    }

    /// A module's source, after a line marker. Blanks stand for whatever precedes it on its line, to keep its columns.
    fn module_text(&self, unit: &ProgramUnit) -> Vec<u8> {
        let source = &self.names.current.file.source;
        let origin = source.origin(unit.at.start);
        let path = quoted(self.names.sources.file(origin.file).path.as_os_str().as_encoded_bytes());
        let indent = source.text[..unit.at.start].iter().rev().take_while(|&&byte| byte != b'\n').count();
        [format!("# {} {path}\n{:indent$}", origin.line, "").as_bytes(), &source.text[unit.at.range()], b"\n"].concat()
    }

    /// Makes the host code name the stamp of each of `modules` whose summary was read. It then compiles only against
    /// the `.mod` files that go with those summaries, however long after the translation that happens.
    fn check_versions(&mut self, modules: &[String]) {
        let stamps: Vec<_> =
            modules.iter().filter_map(|module| Some((module, self.names.stamp_if_read(module)?))).collect();
        if stamps.is_empty() {
            return;
        }
        let mut specification =
            vec!["! If this does not compile, a module has changed: translate this file again.".into()];
        specification.extend(stamps.iter().map(|(module, stamp)| format!("use {module}, only: {stamp}")));
        // gfortran warns of a name that is imported and not used.
        specification.extend(stamps.iter().map(|(_, stamp)| format!("if (kind({stamp}) == 0) return")));
        let symbol = format!("accx_check_versions_{:016x}", self.file_hash);
        self.host.helpers.push(Helper { symbol, module: None, specification, work: HelperWork::Nothing });
    }

    /// Under `-fcoarray=lib`, gfortran adds hidden fields to a type with an allocatable or pointer component, so its
    /// layout is not known.
    fn refuse_coarray_layouts(&mut self) {
        let is_deferred = |field: &Field| matches!(field.ty, Type::Descriptor(..) | Type::Pointer(_));
        let moved = self.unit.records.iter().find(|record| record.fields.iter().any(is_deferred));
        let compute = self.unit.constructs.iter().find(|construct| matches!(construct.kind, ConstructKind::Compute(_)));
        let span = compute.map(|construct| construct.span).or(self.unit.routines.first().map(|routine| routine.span));
        if let (Some(record), Some(span)) = (moved, span) {
            let message =
                format!("`-fcoarray=lib` adds hidden fields to the type `{}`, which device code uses", record.name);
            let help = "pass its allocatable and pointer components to the device code as arrays, in a file of its own";
            self.diagnostics.push(codes::UNSUPPORTED_OPTION.at(span, message).help(help));
        }
    }
}

fn with_stamp(header: &Header, module: &Stamped) -> Header {
    Header { stamp: module.symbol.clone(), version: Some(module.version.clone()), ..header.clone() }
}
