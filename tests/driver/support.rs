//! A temporary project in which shell lines run with accx on the path.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::SystemTime;
use std::{env, fs};

use tempfile::TempDir;

/// Passes only if its region ran on the device, with memory of its own.
pub const FORTRAN_PROGRAM: &str = "\
program main
  integer :: i, a(8), b(8)
  a = 0
  !$acc parallel loop copyin(a) copyout(b)
  do i = 1, 8
    a(i) = i
    b(i) = i
  end do
  if (sum(a) /= 0 .or. sum(b) /= 36) error stop 'not offloaded'
  print '(a)', 'PASS'
end program
";

pub const C_PROGRAM: &str = "\
#include <stdio.h>
#define BOTH_WAYS(in, out) copyin(in) copyout(out)
int main(void) {
  int a[8] = {0}, b[8];
#pragma acc parallel loop BOTH_WAYS(a, b)
  for (int i = 0; i < 8; i++)
    a[i] = b[i] = i;
  puts(a[7] == 0 && b[7] == 7 ? \"PASS\" : \"not offloaded\");
}
";

pub struct Project {
    directory: TempDir,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Project {
        let project = Project { directory: TempDir::new().unwrap() };
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    /// A copy of a file or a directory in `testdata/examples`.
    pub fn example(name: &str) -> Project {
        let project = Project::new(&[]);
        let source = repository().join("testdata/examples").join(name);
        let source = if source.is_dir() { source.join(".") } else { source };
        assert!(Command::new("cp").arg("-R").arg(source).arg(project.path("")).status().unwrap().success());
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert!(text.contains(old), "{name} has no `{old}`");
        self.write(name, &text.replace(old, new));
    }

    /// Every file, with the time it was last written.
    pub fn files(&self) -> BTreeMap<String, SystemTime> {
        let listed = self.run("find . -type f");
        let time = |name| fs::metadata(self.path(name)).unwrap().modified().unwrap();
        listed.lines().map(|name| (name[2..].to_owned(), time(name))).collect()
    }

    pub fn names(&self) -> Vec<String> {
        self.files().into_keys().collect()
    }

    /// The standard output of a line that must succeed.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        self.expect(0, line).0
    }

    /// The standard output and error of a line that must exit with `status`.
    #[track_caller]
    pub fn expect(&self, status: i32, line: &str) -> (String, String) {
        let Output { status: actual, stdout, stderr } = self.shell(line).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert_eq!(actual.code(), Some(status), "{line}\n{stdout}{stderr}");
        (stdout, stderr)
    }

    #[track_caller]
    pub fn passes(&self, line: &str) {
        assert_eq!(self.run(line).lines().last(), Some("PASS"), "{line}");
    }

    fn shell(&self, line: &str) -> Command {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let own = [Path::new(env!("CARGO_BIN_EXE_accx")).to_owned()].into_iter().chain(nvcc());
        let path = own.map(|program| program.parent().unwrap().to_owned()).chain(env::split_paths(&inherited));
        let mut command = Command::new("sh");
        command.args(["-ec", line]).current_dir(&self.directory).env("PATH", env::join_paths(path).unwrap());
        command.env("ACCX_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        command.env("ACCX_TARGET", "cpu").env("ACCX_GPU_ARCH", "80");
        for variable in ["FC", "CC", "FFLAGS", "CFLAGS", "MAKEFLAGS"] {
            command.env_remove(variable);
        }
        command
    }
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn nvcc() -> Option<PathBuf> {
    which::which(env::var_os("ACCX_NVCC").unwrap_or(OsString::from("nvcc"))).ok()
}

/// The first of `names` that is installed. A test that gets none is skipped, and says so.
pub fn tool(names: &[&'static str]) -> Option<&'static str> {
    let is_installed = |name: &&str| if *name == "nvcc" { nvcc().is_some() } else { which::which(name).is_ok() };
    let found = names.iter().copied().find(is_installed);
    if found.is_none() {
        eprintln!("skipped: no {}", names[0]);
    }
    found
}

pub fn flang_and_clang() -> Option<(&'static str, &'static str)> {
    tool(&["flang", "flang-new", "flang-new-19"]).zip(tool(&["clang", "clang-19"]))
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
