//! Links a program with the runtime's libraries. If device code calls across files, nvcc's device link runs first.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::link_inputs::Inputs;
use super::{cuda, cuda_waits, device_link};
use crate::diag::codes;
use crate::driver::cli::Target;
use crate::driver::host::{Compiler, Flags, Role};
use crate::driver::process::{self, joined, words};
use crate::driver::{Failure, Result, Session, cache, files, libraries};
use crate::front::CompilerFamily;

/// Once our runtime brings in threads, libgfortran calls these through weak references that a static link leaves null.
const WEAK_IN_LIBGFORTRAN: &str = "create join self key_create key_delete getspecific setspecific mutex_init mutex_lock \
    mutex_trylock mutex_unlock mutex_destroy cond_init cond_wait cond_broadcast cond_destroy";

/// Lets the runtime delete a `device` variable's copy when its host storage is freed.
pub const WATCH_FREES: &str = "-Wl,--wrap=free,--wrap=realloc";

/// Runs the link that `flags` describe, whose inputs are all objects and libraries.
pub fn link(session: &Session, target: Target, compiler: &Compiler, flags: &Flags) -> Result<()> {
    let roles = [Role::Input, Role::Link, Role::General, Role::NotForPreprocessor];
    // GCC's and LLVM's OpenMP libraries define `acc_*` or `omp_target_*` too, so they go after ours.
    let (openmp, arguments): (Vec<_>, Vec<_>) =
        flags.words(&roles).into_iter().partition(|word| is_openmp_library(word));
    let mut command = compiler.command();
    command.args(flags.words(&[Role::Output]));
    if flags.has("-r") {
        return process::run(command.args(arguments).args(openmp)); // a partial link takes no runtime
    }
    let inputs = Inputs::new(compiler, arguments.clone());

    // The plain program needs no CUDA. Its runtime routines see the host as the only device.
    let is_plain = flags.is_host_only() && !inputs.any_mentions("accx_runtime_for_");
    let target = if is_plain { Target::Cpu } else { target };
    let is_multicore = session.is_multicore(flags);
    command.args((is_plain || is_multicore).then_some("-Wl,--defsym=accx_program_has_no_device=1"));
    if is_multicore {
        command.arg("-fopenmp").arg(cache::runtime()?.join("lib/large_stacks.o"));
    }

    // A program that never calls the runtime can be linked without the CUDA toolkit.
    let lacks_toolkit = target == Target::Cuda && cuda::nvcc().is_err();
    if lacks_toolkit && inputs.mentioning("acc_").or_else(|| inputs.mentioning("accx")).is_none() {
        return process::run(command.args(arguments).args(openmp).args(implied_openmp_library(flags, &inputs)));
    }

    let scratch = files::scratch_directory()?;
    if target == Target::Cuda {
        command.args(device_link::link(session, flags, &inputs, scratch.path())?);
        let waits_itself = cuda_waits::are_possible(flags, &inputs);
        command.args(waits_itself.then_some("-Wl,--defsym=accx_program_waits_through_cuda=1"));
    }
    command.arg(cache::runtime()?.join("lib/wants_tool.o"));

    // With all of the runtime in each library, every call in the process binds to the first copy.
    let whole_if_shared = |archives: Vec<OsString>| match flags.has("-shared") {
        true => [words(["-Wl,--whole-archive"]), archives, words(["-Wl,--no-whole-archive"])].concat(),
        false => archives,
    };
    // Our Fortran modules call the Fortran compiler's library, so they go before it.
    let (fortran, position) = match compiler.is_fortran {
        true => (Some(compiler.clone()), None),
        false => fortran_library(flags, &arguments).unzip(),
    };
    let modules = Vec::from_iter(fortran.as_ref().map(fortran_archive).transpose()?);
    let (before, after) = arguments.split_at(position.unwrap_or(arguments.len()));
    command.args(before).args(libraries::link_words(target, fortran.as_ref(), flags)?);
    command.args(whole_if_shared(modules)).args(after);
    command.args(whole_if_shared(runtime_archives(target, None, session.translates_openmp(flags))?));

    let frees_device_variables =
        flags.has_cuda_fortran() || fortran.is_some() && inputs.mentioning("accx_delete_when_freed").is_some();
    command.args(frees_device_variables.then_some(WATCH_FREES));
    if !flags.has("-shared") && !flags.has("-static") {
        // Libraries that the program opens later use its copy.
        command.args(for_linker(joined("--dynamic-list=", cache::runtime()?.join("lib/exports"))));
    }
    if flags.has("-static") && fortran.is_some() {
        command.args(WEAK_IN_LIBGFORTRAN.split_whitespace().map(|name| format!("-Wl,-u,pthread_{name}")));
    }
    command.args(implied_openmp_library(flags, &inputs)).args(system_libraries(target)?).args(openmp);
    let lacks_library = || libraries::missing(target, flags, |symbol| inputs.mentioning(symbol).is_some());
    process::run(&mut command)
        .map_err(|failure| built_for_other_target(target, &inputs).or_else(lacks_library).unwrap_or(failure))
}

/// `-Wl,` would split a path that has a comma, but flang 19 does not know `-Xlinker`.
fn for_linker(option: OsString) -> Vec<OsString> {
    if option.as_encoded_bytes().contains(&b',') {
        vec!["-Xlinker".into(), option]
    } else {
        vec![joined("-Wl,", option)]
    }
}

/// GCC's and NVIDIA's OpenACC libraries hold the OpenMP routines too, and programs time themselves with those.
fn implied_openmp_library(flags: &Flags, inputs: &Inputs) -> Option<&'static str> {
    let asks_for_openacc = flags.last_of(&["-acc", "-fopenacc", "-ta=", "-ta:"]).is_some();
    let calls_openmp = || ["omp_get_", "omp_set_", "omp_in_"].iter().any(|name| inputs.mentioning(name).is_some());
    (asks_for_openacc && !flags.has_openmp() && calls_openmp()).then_some("-lgomp")
}

/// Which Fortran compiler's library a link names, and the last argument that does.
fn fortran_library(flags: &Flags, arguments: &[OsString]) -> Option<(Compiler, usize)> {
    let position_of = |names: &[&str]| {
        let is_library = |file: &str, name: &&str| {
            ["-l", "lib"].iter().any(|start| file.contains(&format!("{start}{name}"))) || file == *name
        };
        let mut files = arguments.iter().map(|word| Path::new(word).file_name().unwrap_or_default().to_string_lossy());
        files.rposition(|file| names.iter().any(|name| is_library(&file, name)))
    };
    let (family, position) = match position_of(&["FortranRuntime", "flang_rt"]) {
        Some(position) => (CompilerFamily::Llvm, position),
        None => (CompilerFamily::Gnu, position_of(&["gfortran"])?),
    };
    let own_directory = files::directory_of(Path::new(&arguments[position]));
    let directories: Vec<_> = flags.values("-L").map(Path::new).chain([own_directory]).collect();
    let is_value = position > 0 && matches!(arguments[position - 1].to_str(), Some("-Xlinker" | "-l"));
    Some((Compiler::fortran_of_family(family, &directories)?, position - usize::from(is_value)))
}

fn fortran_archive(compiler: &Compiler) -> Result<OsString> {
    Ok(cache::fortran_modules(compiler, &Flags::default())?.join(cache::FORTRAN_LIBRARY).into())
}

/// Each kernels object refers to a symbol that only its own target's runtime defines.
fn built_for_other_target(target: Target, inputs: &Inputs) -> Option<Failure> {
    let other = if target == Target::Cuda { Target::Cpu } else { Target::Cuda };
    let input = inputs.mentioning(&format!("accx_runtime_for_{other}_target"))?;
    let message = format!("{} was compiled for the {other} target, but this link is for {target}", input.name);
    Some(Failure::new(&codes::MIXED_TARGETS, message))
}

pub fn runtime_archives(target: Target, fortran: Option<&Compiler>, openmp: bool) -> Result<Vec<OsString>> {
    let mut archives = Vec::from_iter(fortran.map(fortran_archive).transpose()?);
    for name in openmp.then_some("openmp").into_iter().chain([target.to_string().as_str()]) {
        archives.push(cache::runtime()?.join(format!("lib/libaccx-{name}.a")).into());
    }
    Ok(archives)
}

pub fn system_libraries(target: Target) -> Result<Vec<OsString>> {
    let mut libraries = Vec::new();
    if target == Target::Cuda {
        libraries.extend(cuda::library_directory(&cuda::nvcc()?).map(|directory| joined("-L", directory)));
        libraries.extend(words(["-lcudart_static", "-lstdc++", "-lrt"]));
    }
    libraries.extend(words(["-ldl", "-lpthread", "-lm"]));
    Ok(libraries)
}

fn is_openmp_library(word: &OsStr) -> bool {
    let name = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
    matches!(name.split('.').next(), Some("-lgomp" | "-lomp" | "libgomp" | "libomp")) && !name.starts_with("-W")
}
