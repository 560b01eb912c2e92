//! Compiles sources to objects, and links objects into a program.
//!
//! One source gives one object, which holds its host code and its kernels.

pub mod cuda;
mod cuda_waits;
mod device_link;
mod fatbin;
mod host_object;
pub mod kernels;
mod line_markers;
pub mod link;
mod link_inputs;
pub mod plain_c;

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, Once, PoisonError, mpsc};
use std::thread;

use xxhash_rust::xxh3::Xxh3;

use super::cli::Target;
use super::host::{Compiler, Role};
use super::interrupt::Temporary;
use super::job::{Job, Loaded};
use super::{Failure, Result, Session, files, modules, process, versions};
use crate::translate::Output;

/// A source and where its object goes.
pub struct Unit {
    pub file: Loaded,
    pub object: PathBuf,
}

/// Two objects that become one once both are compiled.
struct Merge {
    parts: [PathBuf; 2],
    object: PathBuf,
    scratch: Temporary,
}

struct Builder<'a> {
    session: &'a Session,
    target: Target,
    /// Kernel compilations for the worker threads, each with the purpose to name if it fails.
    queue: mpsc::Sender<(Command, String)>,
}

/// Compiles host code in order, since files use the modules before them, and kernels in parallel with it.
/// After an error the remaining files are still translated, so that one run shows every problem.
pub fn objects(session: &Session, target: Target, units: impl ExactSizeIterator<Item = Result<Unit>>) -> Result<()> {
    let (queue, waiting) = mpsc::channel::<(Command, String)>();
    let waiting = Mutex::new(waiting);
    let next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
    let compile_kernels = || {
        while let Some((mut command, purpose)) = next() {
            session.reporter.take(process::run_step(&mut command, &purpose));
        }
    };

    let merges: Vec<_> = thread::scope(|scope| {
        for _ in 0..process::processor_count().min(units.len()) {
            scope.spawn(compile_kernels);
        }
        let builder = Builder { session, target, queue };
        units.filter_map(|unit| session.reporter.take(unit.and_then(|unit| builder.build(&unit))).flatten()).collect()
    });
    session.reporter.status()?;
    merges.into_iter().try_for_each(Merge::run)
}

impl Builder<'_> {
    fn build(&self, Unit { file, object }: &Unit) -> Result<Option<Merge>> {
        let (session, job) = (self.session, &file.job);
        let translated = file.translate(session)?;
        let output = translated.report(session)?;
        session.reporter.status()?;
        if let Some(directory) = &session.settings.keep {
            // Only copies go there, since a parallel build may compile two sources of one name at once.
            job.write_outputs(output, directory)?;
        }

        let key = compilation_key(job, output);
        let scratch = files::repeatable_scratch_directory(key)?;
        let host_source = host_object::write_source(job, &output.host, scratch.path())?;
        let has_kernels = !output.kernels.is_empty && !job.flags.has("-fsyntax-only");
        let parts = ["host.o", "kernels.o"].map(|part| scratch.path().join(part));
        let kernels = has_kernels.then(|| self.kernels_command(job, output, key, &parts[1])).transpose()?;
        if let Some(command) = kernels {
            let purpose = format!("compile the kernels of {}", job.path.display());
            self.queue.send((command, purpose)).expect("the receiver outlives the builder");
        }

        let host_object = if has_kernels { &parts[0] } else { object };
        let mut compile = host_object::command(job, host_source.as_deref(), output.host.is_preprocessed, host_object)?;
        if output.host.needs_openmp && !job.flags.has_openmp() {
            // The file was translated without the macro, so its headers must be read without it too.
            compile.args(["-fopenmp", "-U_OPENMP"]);
        }
        if has_kernels {
            compile.args(host_object::flags_before_merge(job, object));
        }
        let summaries = if is_configure_test(job, output) { &[] } else { &output.summaries[..] };
        let compiled = modules::compile_with_summaries(summaries, &job.module_directory, || process::run(&mut compile))
            .and_then(|()| host_object::write_depfile(session, file, &translated, object));
        // The kernels may still be compiling in the scratch directory, so it must outlive a failure here.
        session.reporter.take(compiled);
        Ok(has_kernels.then(|| Merge { parts, object: object.clone(), scratch }))
    }

    fn kernels_command(&self, job: &Job, output: &Output, key: u64, object: &Path) -> Result<Command> {
        if job.flags.has("-S") {
            return Err(Failure::Usage(format!("-S cannot hold the kernels of {}; use -c", job.path.display())));
        }

        // nvcc passes its input's name to a shell, so the name must be plain.
        let stem = job.path.file_stem().unwrap_or_default().to_string_lossy();
        let source = object.with_file_name(stem.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_") + ".cu");
        files::write(&source, line_markers::for_debugging(output.kernels.text.as_bytes(), &job.flags))?;
        self.check_versions(job)?;
        let mut command = kernels::command(&self.session.settings, self.target, job, &output.kernels, key)?;
        command.arg("-c").arg(source).arg("-o").arg(object).env("TMPDIR", files::directory_of(object));
        Ok(command)
    }

    /// An old toolkit is refused. Old C and C++ compilers often work, so they only get a warning.
    fn check_versions(&self, job: &Job) -> Result<()> {
        static WARNED: Once = Once::new();
        WARNED.call_once(|| {
            let cxx = (self.target == Target::Cpu).then(Compiler::default_cxx).and_then(Result::ok);
            let mut compilers = [&job.compiler].into_iter().filter(|compiler| !compiler.is_fortran).chain(&cxx);
            if let Some(warning) = compilers.find_map(versions::warning_for) {
                self.session.reporter.warn(warning);
            }
        });
        if self.target == Target::Cuda { versions::require_cuda(&cuda::nvcc()?) } else { Ok(()) }
    }
}

/// A hash of what is compiled and how, whatever the object is called.
fn compilation_key(job: &Job, output: &Output) -> u64 {
    let mut hasher = Xxh3::new();
    let options = job.flags.words(&[Role::General, Role::NotForPreprocessor, Role::Preprocessor]);
    (&job.path, options, &output.host.text, &output.kernels.text).hash(&mut hasher);
    std::env::current_dir().ok().hash(&mut hasher);
    hasher.digest()
}

/// Autoconf compiles a module as `conftest`, and takes the suffix of module files from whatever that leaves.
fn is_configure_test(job: &Job, output: &Output) -> bool {
    job.path.file_stem().is_some_and(|stem| stem == "conftest") && output.kernels.is_empty
}

impl Merge {
    fn run(self) -> Result<()> {
        let merged = self.scratch.path().join("merged.o");
        process::run_step(process::tool("ld").arg("-r").args(&self.parts).arg("-o").arg(&merged), "merge two objects")?;
        let contents = std::fs::read(&merged).map_err(|error| Failure::unreadable(&merged, error))?;
        files::write(&self.object, contents)
    }
}
