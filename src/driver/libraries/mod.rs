//! The Fortran modules that nvfortran provides for NVIDIA's libraries, and `-cudalib`, which links those libraries.
//!
//! A library's modules are compiled into the cache when a file first uses one. They come last in the compiler's search,
//! so that a program's own `cufft` or `nvtx` module wins.

mod fortran;
mod table;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use self::fortran::PREFIX;
use super::build::cuda;
use super::cli::Target;
use super::host::{Compiler, Flags};
use super::process::{self, joined};
use super::report::Record;
use super::{Failure, Result, cache, files, modules};
use crate::diag::codes;

const ARCHIVE: &str = "modules.a";

#[derive(Clone, Copy, Hash)]
struct Library {
    name: &'static str,
    /// The modules that programs use.
    modules: &'static [&'static str],
    /// The libraries whose modules it uses.
    needs: &'static [&'static str],
    /// Its name in `-cudalib`, if it calls a library that only a GPU can run.
    links: Option<&'static str>,
    table: Option<&'static str>,
    /// Hand-written Fortran, which follows that of the table.
    source: Option<&'static str>,
    /// Regions may call its procedures, so accx compiles it, and leaves a summary.
    has_device_code: bool,
}

macro_rules! text {
    ($file:literal) => {
        Some(include_str!(concat!("../../../runtime-c/nvidia/", $file)))
    };
}

const USUAL: Library = Library {
    name: "",
    modules: &[],
    needs: &["base"],
    links: None,
    table: None,
    source: None,
    has_device_code: false,
};

/// Each comes after those that it needs.
#[rustfmt::skip]
const LIBRARIES: [Library; 10] = [
    Library { name: "base", needs: &[], source: text!("base.f90"), ..USUAL },
    Library { name: "cudafor", modules: &["cudafor"], table: text!("cudafor.api"), source: text!("cudafor.f90"), ..USUAL },
    Library { name: "nvtx", modules: &["nvtx"], source: text!("nvtx.f90"), ..USUAL },
    Library { name: "cufft", modules: &["cufft"], links: Some("cufft"), table: text!("cufft.api"), ..USUAL },
    Library {
        name: "cublas_v2", modules: &["cublas_v2"], links: Some("cublas"), table: text!("cublas_v2.api"),
        source: text!("cublas_v2.f90"), ..USUAL
    },
    Library {
        name: "cublas", modules: &["cublas"], needs: &["base", "cublas_v2"], links: Some("cublas"),
        table: text!("cublas.api"), ..USUAL
    },
    Library {
        name: "curand", modules: &["curand"], links: Some("curand"), table: text!("curand.api"),
        source: text!("curand.f90"), ..USUAL
    },
    Library {
        name: "openacc_curand", modules: &["openacc_curand", "curand_device"], needs: &[],
        source: text!("openacc_curand.f90"), has_device_code: true, ..USUAL
    },
    Library { name: "cusparse", modules: &["cusparse"], links: Some("cusparse"), table: text!("cusparse.api"), ..USUAL },
    Library {
        name: "cusolverdn", modules: &["cusolverdn"], needs: &["base", "cublas_v2"], links: Some("cusolver"),
        table: text!("cusolverdn.api"), ..USUAL
    },
];

/// Whether Fortran text may use one of the modules, itself or in a file that it includes.
pub fn may_be_used_in(text: &[u8]) -> bool {
    let text = text.to_ascii_lowercase();
    let mut words = LIBRARIES.iter().flat_map(|library| library.modules).chain(&["include"]);
    words.any(|word| memchr::memmem::find(&text, word.as_bytes()).is_some())
}

/// Compiles those of `modules` that are ours, unless the cache has them.
pub fn provide<'a>(compiler: &Compiler, modules: impl Iterator<Item = &'a String>) -> Result<()> {
    let libraries = modules.filter_map(|module| LIBRARIES.iter().find(|it| it.modules.contains(&module.as_str())));
    libraries.into_iter().try_for_each(|library| library.build(compiler).map(drop))
}

/// Whether a module is ours, and has procedures that take an integer of any kind as `class(*)`.
pub fn has_polymorphic_dummies(module: &str) -> bool {
    LIBRARIES.iter().any(|library| library.modules.contains(&module) && library.needs.contains(&"base"))
}

/// Compiles the modules of the libraries that the options name.
pub fn provide_named(compiler: &Compiler, flags: &Flags) -> Result<()> {
    let mut named = flags.cuda_libraries();
    named.extend(flags.values("-l").map(|name| name.to_string_lossy().into_owned()));
    let is_named = |library: &&Library| match library.name {
        "cudafor" => flags.has_cuda_fortran(),
        "openacc_curand" => named.iter().any(|name| name == "curand"),
        name => named.iter().any(|given| given == library.links.unwrap_or(name)),
    };
    LIBRARIES.iter().filter(is_named).try_for_each(|library| library.build(compiler).map(drop))
}

/// The directories of all the modules that have been compiled. flang needs them even for a file that reaches one only
/// through another module.
pub fn directories(compiler: &Compiler) -> Vec<PathBuf> {
    LIBRARIES.iter().filter_map(|library| cache::existing(library.name, (&compiler.identity, library))).collect()
}

/// The summary of one of our modules that regions may call.
pub fn summary(compiler: &Compiler, module: &str) -> Option<(PathBuf, Vec<u8>)> {
    let defines =
        |library: &&Library| library.modules.contains(&module) || module.strip_prefix(PREFIX) == Some(library.name);
    let library = LIBRARIES.iter().filter(|library| library.has_device_code).find(defines)?;
    modules::read_summary(module, &[cache::existing(library.name, (&compiler.identity, library))?])
}

/// The archives of the modules, and then the libraries that they call. The runtime must follow.
pub fn link_words(target: Target, fortran: Option<&Compiler>, flags: &Flags) -> Result<Vec<OsString>> {
    let mut words = Vec::new();
    if let Some(compiler) = fortran {
        provide_named(compiler, flags)?;
        words.extend(directories(compiler).iter().rev().map(|directory| directory.join(ARCHIVE).into()));
    }

    // A library that the user named with `-l` stood before the archives, where the linker may have dropped it.
    let again =
        flags.values("-l").filter(|name| LIBRARIES.iter().any(|library| library.links.is_some_and(|it| it == *name)));
    words.extend(again.map(|name| joined("-l", name)));

    let own_directories: Vec<_> = flags.values("-L").map(PathBuf::from).collect();
    let toolkit = if target == Target::Cuda && flags.has("-cudalib") { toolkit_directories() } else { Vec::new() };
    let all_found = || LIBRARIES.iter().filter_map(|it| it.links).filter(|name| find(name, &toolkit).is_some());
    let mut names = flags.cuda_libraries();
    if names.is_empty() {
        names.extend(all_found().map(String::from));
    }
    for name in names.iter().filter(|name| !name.starts_with("nvtx")) {
        match find(name, &toolkit) {
            // On the cpu target, only a stand-in of the user's own will do.
            _ if find(name, &own_directories).is_some() => words.push(joined("-l", name)),
            Some(path) => words.extend([joined("-Wl,-rpath,", files::directory_of(&path)), path.into()]),
            None if target == Target::Cuda => words.push(joined("-l", name)),
            None => {}
        }
    }
    Ok(words)
}

/// Why a link has failed, if it is for want of a library. `is_called` says whether the program has a symbol.
pub fn missing(target: Target, flags: &Flags, is_called: impl Fn(&str) -> bool) -> Option<Failure> {
    let called = LIBRARIES.iter().filter(|library| is_called(&format!("{PREFIX}{}", library.name)));
    let mut unlinked =
        called.filter_map(|library| library.links).filter(|name| !flags.values("-l").any(|it| it == *name));
    unlinked.find_map(|name| {
        let (message, help) = match target {
            Target::Cpu => (
                format!("the program calls lib{name}, which the cpu target cannot provide: it runs only on a GPU"),
                "build for the cuda target, or link a stand-in of your own with -L and -l".to_owned(),
            ),
            _ if !flags.has("-cudalib") || !flags.cuda_libraries().iter().any(|given| given == name) => {
                (format!("the program calls lib{name}, which is not linked"), format!("add -cudalib={name}"))
            }
            _ if find(name, &toolkit_directories()).is_some() => return None,
            _ => (
                format!("lib{name} is not in the CUDA toolkit that nvcc belongs to"),
                format!("install it there, as with `pip install nvidia-{name}`, or name its directory with -L"),
            ),
        };
        Some(Record::new(&codes::MISSING_LIBRARY, message).help(&help).into())
    })
}

/// NVIDIA's HPC SDK keeps these libraries apart: `math_libs/VERSION/lib64` lies beside `cuda/VERSION/lib64`.
fn toolkit_directories() -> Vec<PathBuf> {
    let Some(directory) = cuda::nvcc().ok().and_then(|nvcc| cuda::library_directory(&nvcc)) else { return Vec::new() };
    let of_sdk = directory
        .ancestors()
        .find(|path| files::directory_of(path).ends_with("cuda"))
        .and_then(|root| Some(root.parent()?.with_file_name("math_libs").join(root.file_name()?).join("lib64")));
    [directory].into_iter().chain(of_sdk).collect()
}

/// `libNAME.so`, else `libNAME.so.12`, which is all that NVIDIA's Python wheels have, else `libNAME.a`.
fn find(name: &str, directories: &[PathBuf]) -> Option<PathBuf> {
    let shared = format!("lib{name}.so");
    directories.iter().find_map(|directory| {
        let entries = fs::read_dir(directory).into_iter().flatten().flatten();
        let versions = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(&shared));
        let archive = || Some(directory.join(format!("lib{name}.a"))).filter(|path| path.is_file());
        versions.map(|entry| entry.path()).min().or_else(archive)
    })
}

fn own_options(compiler: &Compiler) -> &'static [&'static str] {
    const ASSUMED_RANK: [&str; 2] = ["-mmlir", "-allow-assumed-rank"];
    // flang 19 compiles a procedure with an assumed-rank dummy only if asked to, and later ones lack the option.
    let is_flang_19 = || {
        let version = process::stdout_text(compiler.command().arg("-dumpversion"));
        version.is_some_and(|version| version.starts_with("19."))
    };
    match compiler.is_flang() {
        true if is_flang_19() => &ASSUMED_RANK,
        true => &[],
        // With `--gc-sections`, a stand-in for a library then needs only the functions that a program calls.
        false => &["-ffunction-sections"],
    }
}

impl Library {
    fn build(&self, compiler: &Compiler) -> Result<PathBuf> {
        let needed = LIBRARIES.iter().filter(|library| self.needs.contains(&library.name));
        let needed = needed.map(|library| library.build(compiler)).collect::<Result<Vec<_>>>()?;
        cache::entry(self.name, (&compiler.identity, self), |directory| self.compile(compiler, &needed, directory))
    }

    fn compile(&self, compiler: &Compiler, needed: &[PathBuf], directory: &Path) -> Result<()> {
        let written = self.source.map(table::expand_fortran);
        let text = match self.table {
            Some(text) => fortran::modules(self.name, &table::read(text), written.as_deref()),
            None => written.unwrap_or_default(),
        };
        let source = format!("{}.f90", self.name);
        files::write(&directory.join(&source), text)?;

        let mut compile = compiler.command();
        if self.has_device_code {
            let accx =
                std::env::current_exe().map_err(|error| Failure::unreadable(Path::new("the path of accx"), error))?;
            let plain = std::mem::replace(&mut compile, process::tool(accx));
            compile.env_remove(process::NESTED).arg(plain.get_program()).args(plain.get_args()).arg("-O2");
        }
        // The wrappers do too little to be worth optimising.
        compile.current_dir(directory).args(["-c", "-w", "-fPIC", &source, "-o", "modules.o"]);
        compile.args(own_options(compiler));
        compile.args(needed.iter().map(|directory| joined("-I", directory)));
        let purpose = format!("compile the module {}", self.name);
        process::run_step(&mut compile, &purpose)?;
        process::run_step(process::tool("ar").current_dir(directory).args(["rcs", ARCHIVE, "modules.o"]), &purpose)?;
        Ok(())
    }
}
