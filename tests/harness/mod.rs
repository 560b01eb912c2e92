//! Builds programs through accx and runs them, for the tests that judge generated code by its results.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use libtest_mimic::Failed;

/// Ample for any program here, even on a busy machine.
const SECONDS_TO_RUN: &str = "120";

#[derive(Clone, Debug)]
pub struct Compilers {
    pub fortran: PathBuf,
    pub c: PathBuf,
}

impl Compilers {
    pub fn gnu() -> Option<Compilers> {
        Compilers::find(&["gfortran"], &["gcc"])
    }

    fn find(fortran: &[&str], c: &[&str]) -> Option<Compilers> {
        let first = |names: &[&str]| names.iter().find_map(|name| which::which(name).ok());
        Some(Compilers { fortran: first(fortran)?, c: first(c)? })
    }

    pub fn llvm() -> Option<Compilers> {
        Compilers::find(&["flang-new-19", "flang", "flang-new"], &["clang-19", "clang"])
    }

    pub fn of(&self, source: &Path) -> &Path {
        if is_c(source) { &self.c } else { &self.fortran }
    }
}

pub fn is_c(source: &Path) -> bool {
    source.extension().is_some_and(|extension| extension == "c")
}

pub fn accx(directory: &Path) -> Command {
    in_directory(Command::new(env!("CARGO_BIN_EXE_accx")), directory)
}

/// Runs a command in a directory, with a cache that is not the user's own.
pub fn in_directory(mut command: Command, directory: &Path) -> Command {
    command.current_dir(directory).env("ACCX_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command
}

pub fn has_gpu() -> bool {
    Command::new("nvidia-smi").arg("-L").output().is_ok_and(|output| output.status.success())
}

/// Gives what a command printed, if it succeeds.
pub fn succeed(command: &mut Command) -> Result<String, Failed> {
    let output = command.stdin(Stdio::null()).output().map_err(|error| format!("{command:?}: {error}"))?;
    let [printed, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    if output.status.success() {
        Ok(printed)
    } else {
        Err(format!("{command:?}\n{}\n{printed}{errors}", output.status).into())
    }
}

/// A command that runs a built program, and ends it if it hangs.
pub fn program(path: &Path) -> Command {
    let mut command = Command::new("timeout");
    command.arg(SECONDS_TO_RUN).arg(path).current_dir(path.parent().unwrap());
    command
}
