//! The files and tools that a front end may ask for, and a record of what it read.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::path::{self, Path, PathBuf};

use super::Job;
use crate::driver::host::{self, Role};
use crate::driver::modules::{self, Lookup, Modules};
use crate::driver::process::{self, joined};
use crate::driver::{cache, files};
use crate::front::Environment;

pub struct Files<'a> {
    job: &'a Job,
    modules: &'a Modules,
    search_path: Vec<PathBuf>,
    implicit_directories: OnceCell<Vec<PathBuf>>,
    reads: RefCell<Reads>,
}

#[derive(Default)]
pub struct Reads {
    pub paths: BTreeSet<PathBuf>,
    pub used_failed_module: bool,
}

impl<'a> Files<'a> {
    pub fn new(job: &'a Job, modules: &'a Modules) -> Files<'a> {
        Files {
            job,
            modules,
            search_path: job.search_path(),
            implicit_directories: OnceCell::new(),
            reads: RefCell::default(),
        }
    }

    pub fn finish(self) -> Reads {
        self.reads.into_inner()
    }

    /// Directories that the compiler searches unasked: those of an MPI wrapper, and the one with `omp_lib.h`.
    fn implicit_directories(&self) -> &[PathBuf] {
        self.implicit_directories.get_or_init(|| self.ask_for_directories())
    }

    fn ask_for_directories(&self) -> Vec<PathBuf> {
        let ask = |option| process::answer_text(self.job.compiler.command().arg(option)).unwrap_or_default();
        let shown = ask("-show");
        let from_wrapper = shown.split_whitespace().filter_map(|word| word.strip_prefix("-I")).map(PathBuf::from);
        let beside_flang =
            files::directory_of(&self.job.compiler.program.canonicalize().unwrap_or_default()).to_owned();
        let own = [ask("-print-file-name=finclude").trim().into(), beside_flang.join("../include/flang")];
        from_wrapper.chain(own).collect()
    }

    /// A summary from an earlier run. One that `accx translate` left gives way to a `.mod` file of other text, which
    /// the compiler is then asked about. But where nothing is compiled yet, an older `.mod` file is about to be replaced.
    fn saved_summary(&self, module: &str) -> Option<(PathBuf, Vec<u8>)> {
        let directories = [std::slice::from_ref(&self.job.module_directory), &self.search_path].concat();
        let (path, contents) = modules::read_summary(module, &directories)?;
        self.reads.borrow_mut().paths.insert(path.clone());

        let compiled = modules::find_module_file(module, &self.search_path)
            .or_else(|| modules::find_module_file(module, &directories[..1]));
        let is_superseded = compiled.is_some_and(|compiled| {
            (self.job.compiles || modules::is_newer(&compiled, &path)) && modules::disagrees(&contents, &compiled)
        });
        (!is_superseded).then_some((path, contents))
    }
}

impl Environment for Files<'_> {
    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        let contents = files::read_source(path).ok()?;
        self.reads.borrow_mut().paths.insert(path.to_owned());
        Some(contents)
    }

    fn find_include(&self, name: &Path, from: &Path) -> Option<PathBuf> {
        let find_in = |directories: &[PathBuf]| {
            let mut candidates = directories.iter().map(|directory| directory.join(name));
            candidates.find(|path| path.is_file()).map(|path| path.strip_prefix(".").unwrap_or(&path).to_owned())
        };
        // gfortran looks beside the main file and not beside the including one, and flang does the reverse.
        let mut own = [&self.job.path, from].map(|file| files::directory_of(file).to_owned());
        if self.job.compiler.is_flang() {
            own.reverse();
        }
        let [first, last] = own;
        let named = self.job.flags.include_directories().chain(self.job.flags.module_directory().map(PathBuf::from));
        let needs_own_header = self.job.flags.omits_underscores() && name == Path::new(cache::FORTRAN_HEADER);
        let runtime = needs_own_header.then(|| cache::fortran_modules(&self.job.compiler, &self.job.flags).ok());
        let directories =
            [first].into_iter().chain(runtime.flatten()).chain(cache::include_directory().ok()).chain(named);
        find_in(&directories.chain([last, ".".into()]).collect::<Vec<_>>())
            .or_else(|| find_in(self.implicit_directories()))
    }

    fn module_summary(&self, module: &str) -> Option<(PathBuf, Vec<u8>)> {
        match self.modules.find(module) {
            Some(Lookup::Found(path, contents)) => {
                self.reads.borrow_mut().paths.insert(path.clone());
                Some((path, contents))
            }
            Some(Lookup::HasErrors) => {
                self.reads.borrow_mut().used_failed_module = true;
                None
            }
            None => self.saved_summary(module),
        }
    }

    fn module_file(&self, module: &str) -> Option<Vec<u8>> {
        match modules::find_module_file(module, &self.search_path) {
            Some(path) => self.read(&path),
            // Like a system header, one of the compiler's own is no dependency.
            None => files::read_source(&modules::find_module_file(module, self.implicit_directories())?).ok(),
        }
    }

    fn ask_compiler(&self, source: &str, flags: &[&str]) -> Option<Vec<u8>> {
        const PROBE: &str = "accx_probe.f90";
        let scratch = files::scratch_directory().ok()?;
        files::write(&scratch.path().join(PROBE), source).ok()?;
        let mut command = self.job.compiler.command();
        command
            .current_dir(scratch.path())
            .args(host::fortran_runtime_flags(&self.job.compiler, &self.job.flags).ok()?);
        command
            .args(self.search_path.iter().filter_map(|directory| Some(joined("-I", path::absolute(directory).ok()?))));
        // Only `-f` options change what names mean; warnings and standards could only make the probe fail.
        let options = self.job.flags.with_role(Role::General);
        let meaningful = options.filter(|option| option.name.starts_with("-f") && !option.name.starts_with("-flto"));
        process::answer(command.args(meaningful.flat_map(|option| &option.words)).args(flags).arg(PROBE))
    }
}
