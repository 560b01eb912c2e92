//! The oldest compilers and CUDA toolkit that accx supports, and the faults of particular versions.

use std::path::Path;
use std::sync::OnceLock;

use super::host::Compiler;
use super::report::Record;
use super::{Failure, Result, process};
use crate::diag::codes;
use crate::front::CompilerFamily;

const OLDEST_GCC: u32 = 9;
const OLDEST_LLVM: u32 = 19;
const OLDEST_CUDA: u32 = 12;

/// Fails if a compiler is too old. One that does not give its version is tried.
pub fn require_compiler(compiler: &Compiler) -> Result<()> {
    let (name, oldest) = match (compiler.family, compiler.is_fortran) {
        (CompilerFamily::Gnu, true) => ("gfortran", OLDEST_GCC),
        (CompilerFamily::Gnu, false) => ("gcc", OLDEST_GCC),
        (CompilerFamily::Llvm, true) => ("flang", OLDEST_LLVM),
        (CompilerFamily::Llvm, false) => ("clang", OLDEST_LLVM),
    };
    require(
        &compiler.program,
        name,
        &compiler_version(compiler),
        oldest,
        "load or install a newer compiler; FC, CC and CXX choose one",
    )
}

/// The same message, for a compiler that is tried anyway.
pub fn warning_for(compiler: &Compiler) -> Option<Record> {
    let Err(Failure::Problem(error)) = require_compiler(compiler) else { return None };
    Some(Record::new(&codes::OLD_COMPILER, error.message))
}

pub fn require_cuda(nvcc: &Path) -> Result<()> {
    let help = "load or install a newer toolkit; CUDA_HOME or ACCX_NVCC chooses one";
    require(nvcc, "CUDA", cuda_version(nvcc), OLDEST_CUDA, help)
}

/// gfortran 9 assumes that a variable which is passed by C descriptor does not escape, so that no later call can write
/// it (GCC bug 92123). It would miss what the runtime copies back.
pub fn fortran_workarounds(compiler: &Compiler) -> &'static str {
    if is_gcc_9(compiler) { "-fno-tree-pta" } else { "" }
}

/// Whether a compiler for any language belongs to GCC 9. This starts a process.
pub fn is_gcc_9(compiler: &Compiler) -> bool {
    compiler.family == CompilerFamily::Gnu && major(&compiler_version(compiler)) == Some(9)
}

/// The ptxas of CUDA 12.0 crashes on some line tables for sm_90, and that of 12.2 does not.
pub fn has_working_line_info(nvcc: &Path) -> bool {
    !matches!(cuda_version(nvcc), "12.0" | "12.1")
}

fn compiler_version(compiler: &Compiler) -> String {
    process::stdout_text(compiler.command().arg("-dumpversion")).unwrap_or_default().trim().to_owned()
}

/// Such as `12.4`. One run uses one nvcc.
fn cuda_version(nvcc: &Path) -> &'static str {
    static PRINTED: OnceLock<String> = OnceLock::new();
    let printed =
        PRINTED.get_or_init(|| process::stdout_text(process::tool(nvcc).arg("--version")).unwrap_or_default());
    printed.split_once(", release ").and_then(|(_, rest)| rest.split(',').next()).unwrap_or_default()
}

fn major(version: &str) -> Option<u32> {
    version.split('.').next()?.parse().ok()
}

fn require(program: &Path, name: &str, version: &str, oldest: u32, help: &str) -> Result<()> {
    match major(version) {
        Some(major) if major < oldest => {
            let message = format!("{} is {name} {version}, and accx needs {name} {oldest} or later", program.display());
            Err(Failure::from(Record::new(&codes::OLD_TOOL, message).help(help)))
        }
        _ => Ok(()),
    }
}
