//! Takes one source file through the translator: a [`Job`] is read and preprocessed into a [`Loaded`], which
//! becomes a [`Translated`].

mod environment;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::thread;

use super::cli::Target;
use super::host::{self, Compiler, Flags, Preprocessing, SourceKind};
use super::report::Record;
use super::{Failure, Result, Session, files, libraries, modules, versions};
use crate::diag::{Severity, codes};
use crate::front::fortran::{self, Outline};
use crate::front::{Input, Language};
use crate::options::{Options, Sanitizer};
use crate::translate::{self, Output, STACK_BYTES, Translation};
use environment::Files;

const TRANSLATOR_THREAD: &str = "translator";

thread_local! {
    static LAST_PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

#[derive(Clone, Debug)]
pub struct Job {
    pub path: PathBuf,
    pub kind: SourceKind,
    pub compiler: Compiler,
    pub flags: Flags,
    /// Where summaries of the file's modules go, and the first place to look for others.
    pub module_directory: PathBuf,
    /// True if accx also runs the host compiler. The `.mod` files on disk are then those that the host code will use.
    pub compiles: bool,
}

/// A job with its text read and preprocessed.
pub struct Loaded {
    pub job: Job,
    original: Vec<u8>,
    pub preprocessed: Option<Vec<u8>>,
    /// A C pragma, or an option set by a pragma or an attribute, that device code cannot follow.
    unsupported_pragma: Option<String>,
    /// The file has indented `#` lines, so the host compiler cannot preprocess the original.
    has_indented_cpp: bool,
}

pub struct Translated {
    /// Its diagnostics have been allowed and denied, but not printed.
    pub translation: Translation,
    /// The includes and summaries that were read.
    pub dependencies: BTreeSet<PathBuf>,
}

impl Job {
    pub fn new(path: &Path, kind: SourceKind, compiler: &Compiler, flags: &Flags) -> Job {
        let mut own_flags = flags.clone();
        own_flags.follow_suffix(path);
        own_flags.make_lenient(kind.language, compiler);
        Job {
            path: path.to_owned(),
            kind: flags.adjust(kind),
            compiler: compiler.clone(),
            flags: own_flags,
            module_directory: flags.module_directory().unwrap_or(Path::new(".")).to_owned(),
            compiles: true,
        }
    }

    pub fn load(mut self, session: &Session) -> Result<Loaded> {
        self.flags.add_options_of(&self.compiler);
        if session.is_multicore(&self.flags) {
            self.flags.make_procedures_reentrant(&self.compiler);
        }
        let Job { path, kind, compiler, flags, .. } = &self;
        let original = files::read_source(path)?;

        let mut unindented = None;
        let preprocessed = match kind.preprocessing {
            Preprocessing::Needed => {
                unindented = host::unindent_preprocessor_lines(&original, *kind);
                let openmp_target = session.translates_openmp(flags);
                Some(host::preprocess(path, unindented.as_deref(), *kind, compiler, flags, openmp_target)?)
            }
            Preprocessing::Done => Some(original.clone()),
            Preprocessing::NotWanted => original.starts_with(b"# ").then(|| original.clone()),
        };

        let c_text = preprocessed.as_ref().filter(|_| kind.language == Language::C);
        let unsupported_pragma = c_text.and_then(|text| self.flags.add_options_in(text));
        Ok(Loaded { job: self, original, preprocessed, unsupported_pragma, has_indented_cpp: unindented.is_some() })
    }

    /// The host source and the kernels file in `directory`.
    pub fn output_paths(&self, directory: &Path) -> [PathBuf; 2] {
        [self.kind.host_suffix(), ".kernels.cu"]
            .map(|suffix| directory.join(files::name_with_suffix(&self.path, suffix)))
    }

    pub fn write_outputs(&self, output: &Output, directory: &Path) -> Result<()> {
        let [host, kernels] = self.output_paths(directory);
        files::create_directory(directory)?;
        files::write_together(&[(&host, &output.host.text), (&kernels, output.kernels.text.as_bytes())])
    }

    /// Where the compiler looks for includes and modules, in order.
    pub fn search_path(&self) -> Vec<PathBuf> {
        let own = [Path::new("."), files::directory_of(&self.path)].map(PathBuf::from);
        let modules = self.flags.module_directory().map(PathBuf::from);
        own.into_iter().chain(self.flags.include_directories()).chain(modules).collect()
    }
}

impl Session {
    pub(super) fn is_multicore(&self, flags: &Flags) -> bool {
        self.settings.target == Some(Target::Multicore) || flags.asks_for_multicore()
    }

    /// What the kernels files are built and linked for. The multicore target's hold only launchers, which need no CUDA.
    pub(super) fn target(&self, flags: &Flags) -> Target {
        if self.is_multicore(flags) { Target::Cpu } else { self.settings.target.unwrap_or_default() }
    }

    pub(super) fn translates_openmp(&self, flags: &Flags) -> bool {
        self.settings.openmp_target || flags.offloads_openmp()
    }
}

impl Loaded {
    pub fn outline(&self, session: &Session) -> Result<Outline> {
        match self.job.kind.language {
            Language::Fortran => self.in_translator(session, |input, files| fortran::outline(input, &files)),
            Language::C => Ok(Outline::default()),
        }
    }

    /// Translates the file, and tells the rest of the run about its modules.
    pub fn translate(&self, session: &Session) -> Result<Translated> {
        if !session.settings.sanitize.is_empty() && session.is_multicore(&self.job.flags) {
            let message = "the multicore target has no sanitizers; use `--target cpu`";
            return Err(Failure::new(&codes::UNSUPPORTED_OPTION, message));
        }
        self.provide_library_modules(session)?;
        let mut sanitizers = self.sanitizers(session);
        let compares_with_host = sanitizers.remove(&Sanitizer::Compare)
            || ["autocompare", "redundant"].iter().any(|switch| self.job.flags.gpu_switch(switch) == Some(true));
        let options = Options {
            disabled: session.settings.disabled_passes().collect(),
            sanitizers,
            compares_with_host,
            relaxed_math: self.job.flags.relaxes_math(),
            no_fused_multiply_add: self.job.flags.forbids_contraction(),
            wraps_integers: self.job.flags.wraps_integers(),
            follows_nvfortran: self.job.flags.has("-acc"),
            zeroes_device_memory: self.job.flags.gpu_switch("zeroinit") == Some(true),
            copies_deeply: self.job.flags.gpu_switch("deepcopy") == Some(true),
            defers_waits: session.settings.defer_waits,
            multicore: session.is_multicore(&self.job.flags),
            checks_addresses: session.settings.target == Some(Target::Cpu),
            dumps_ir: session.settings.dump_ir,
            dump_after: session.settings.dump_ir_after.clone(),
            verifies_each_pass: session.settings.verify_ir || cfg!(debug_assertions),
        };
        let (mut translation, reads) = self
            .in_translator(session, |input, files| (translate::translate(input, &options, &files), files.finish()))?;

        if reads.used_failed_module {
            // These would only repeat that the module is broken.
            let follow_on = [&codes::UNRESOLVED_NAME, &codes::NO_DEVICE_ROUTINE, &codes::UNREADABLE_MODULE];
            translation.diagnostics.retain(|diagnostic| !follow_on.contains(&diagnostic.code));
        }
        if options.multicore {
            let about_gpus =
                [&codes::REPEATED_COPY, &codes::IDLE_WARP, &codes::STRIDED_LANES, &codes::UNSYNCHRONISED_GANGS];
            translation.diagnostics.retain(|diagnostic| !about_gpus.contains(&diagnostic.code));
        }
        session.reporter.apply_policy(&mut translation.diagnostics);
        if reads.used_failed_module || translation.diagnostics.iter().any(|found| found.severity == Severity::Error) {
            translation.output = None;
        }

        match &mut translation.output {
            Some(output) => {
                output.host.is_changed |= self.has_indented_cpp;
                self.check_options(output)?;
                session.modules.add(&output.summaries, &self.job.module_directory);
            }
            None => session.modules.add_failed(self.outline(session)?.defines),
        }
        Ok(Translated { translation, dependencies: reads.paths })
    }

    /// The sanitizers that were asked for and that the target has. A bare translation may be built for either.
    fn sanitizers(&self, session: &Session) -> BTreeSet<Sanitizer> {
        static WARNED: Once = Once::new();
        let mut sanitizers: BTreeSet<Sanitizer> = session.settings.sanitize.iter().copied().collect();
        let has_target = self.job.compiles || session.settings.target.is_some();
        if !has_target || session.target(&self.job.flags) != Target::Cuda {
            return sanitizers;
        }

        let mut ignored = Vec::new();
        for (sanitizer, name) in [(Sanitizer::Race, "`race`"), (Sanitizer::Stale, "`stale`")] {
            ignored.extend(sanitizers.remove(&sanitizer).then_some(name));
        }
        if !ignored.is_empty() {
            let message = format!(
                "the cuda target has no {} sanitizer, so this build leaves that check out",
                ignored.join(" or ")
            );
            WARNED.call_once(|| session.reporter.warn(Record::new(&codes::IGNORED_SANITIZER, message)));
        }
        sanitizers
    }

    /// Compiles the modules of NVIDIA's that the file uses, unless the program has its own of the same name.
    fn provide_library_modules(&self, session: &Session) -> Result<()> {
        let Job { kind, compiler, .. } = &self.job;
        let text = self.preprocessed.as_ref().unwrap_or(&self.original);
        if kind.language != Language::Fortran || !compiler.is_installed() || !libraries::may_be_used_in(text) {
            return Ok(());
        }
        let (Outline { defines, uses, .. }, directories) = (self.outline(session)?, self.job.search_path());
        let is_own = |module: &String| {
            defines.contains(module)
                || session.modules.find(module).is_some()
                || modules::find_module_file(module, &directories).is_some()
        };
        let provided = || uses.iter().filter(|module| !is_own(module));

        // gfortran 9 miscompiles a function's result as a `class(*)` argument: `cudaMemcpy(a, b, size(a))`.
        match provided().find(|module| libraries::has_polymorphic_dummies(module)) {
            Some(module) if versions::is_gcc_9(compiler) => {
                let message = format!("gfortran 9 miscompiles calls of the procedures of `{module}`");
                let record = Record::new(&codes::OLD_TOOL, message).help("use gfortran 10 or later");
                Err(record.at(&self.job.path, self.line_that_uses(module), 1).into())
            }
            _ => libraries::provide(compiler, provided()),
        }
    }

    /// The line of a `use` statement for a module, or 1 if that is in an included file.
    fn line_that_uses(&self, module: &str) -> u32 {
        let text = String::from_utf8_lossy(&self.original).to_lowercase();
        let has_statement = |line: &str| {
            let mut words = line.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            !line.trim_start().starts_with("! ") && words.any(|word| word == "use") && words.any(|word| word == module)
        };
        text.lines().zip(1..).find(|(line, _)| has_statement(line)).map_or(1, |(_, number)| number)
    }

    fn check_options(&self, output: &Output) -> Result<()> {
        let Job { flags, kind, .. } = &self.job;
        if kind.language == Language::Fortran
            && flags.omits_underscores()
            && let Some(routine) = host::routine_without_interface(&output.host.text)
        {
            let message = format!("under `-fno-underscoring`, a call to `{routine}` would reach the C function");
            let record = Record::new(&codes::UNSUPPORTED_OPTION, message).help("add `use openacc` to this file");
            return Err(record.at(&self.job.path, 1, 1).into());
        }

        let in_source =
            self.unsupported_pragma.clone().map(|pragma| (pragma, "kernels do not follow it in the source"));
        let on_command_line = flags.unsupported_option(kind.language).map(|(name, reason)| (name.to_owned(), reason));
        let unsupported = on_command_line.or_else(|| flags.unsupported_offload()).or(in_source);
        let Some((option, reason)) = unsupported.filter(|_| !output.kernels.is_empty) else { return Ok(()) };
        let message = format!("`{option}` cannot be used on a file with device code: {reason}");
        Err(Failure::in_file(&codes::UNSUPPORTED_OPTION, &self.job.path, message))
    }

    /// Runs `work` with the stack it needs. A panic in it becomes a diagnostic.
    fn in_translator<T: Send>(&self, session: &Session, work: impl FnOnce(Input, Files) -> T + Send) -> Result<T> {
        let Job { path, kind, compiler, flags, .. } = &self.job;
        let mut dialect = flags.dialect(*kind, compiler, session.translates_openmp(flags));
        dialect.multicore = session.is_multicore(flags);
        let input =
            Input { path, original: &self.original, preprocessed: self.preprocessed.as_deref(), dialect: &dialect };
        let guarded = || {
            let attempt = AssertUnwindSafe(|| work(input, Files::new(&self.job, &session.modules)));
            panic::catch_unwind(attempt).map_err(|_| LAST_PANIC.take())
        };

        let outcome = thread::scope(|scope| {
            let builder = thread::Builder::new().name(TRANSLATOR_THREAD.into()).stack_size(STACK_BYTES);
            let thread = builder.spawn_scoped(scope, guarded).map_err(|error| format!("no thread: {error}"))?;
            thread.join().unwrap_or_else(|_| Err("its thread ended".into()))
        });
        outcome.map_err(|why| Failure::in_file(&codes::INTERNAL, path, format!("the translator stopped: {why}")))
    }
}

impl Translated {
    /// Prints the diagnostics, and returns the output unless one of them is an error.
    pub fn report(&self, session: &Session) -> Result<&Output> {
        eprint!("{}", self.translation.dumps);
        session.reporter.report(&self.translation.diagnostics, &self.translation.sources);
        self.translation.output.as_ref().ok_or(Failure::INPUT_HAS_ERRORS)
    }
}

/// Keeps the message of a translator's panic for its diagnostic. `RUST_BACKTRACE` prints it as usual too.
pub fn silence_translator_panics() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let place = info.location().map(|place| format!(" ({}:{})", place.file(), place.line())).unwrap_or_default();
        LAST_PANIC.set(format!("{}{place}", info.payload_as_str().unwrap_or("no reason given")));
        if thread::current().name() != Some(TRANSLATOR_THREAD) || std::env::var_os("RUST_BACKTRACE").is_some() {
            print(info);
        }
    }));
}
