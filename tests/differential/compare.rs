//! Builds a program with and without accx, runs both, and gives a verdict on each of its cases.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

use crate::harness::{self, Compilers};
use crate::program::{self, Case, File, Setting};
use crate::writer::Language;

/// Without fused multiply-add, arithmetic and square roots round alike everywhere.
const FLAGS: [&str; 4] = ["-O0", "-ffp-contract=off", "-w", "-pipe"];

/// Allows for the last bits of library functions.
const TOLERANCE: f64 = 1e-12;

const SECONDS_TO_RUN: &str = "60";

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Agreed,
    /// accx refused or stopped the case with a clear message, as the generator knew that it might.
    Refused(String),
    /// The host compiler does not give what the generator predicts, so the case cannot judge accx.
    Discarded(String),
    Failed(Failure, String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    WrongResult,
    Refusal,
    Stop,
    Crash,
    BrokenBuild,
}

/// What a case printed, or the errors with which it ended the program.
type Printed = Result<String, String>;

pub struct Tools {
    pub is_gpu: bool,
    /// The translator, where it is not the one that was built with this test.
    accx: Option<PathBuf>,
    gnu: Compilers,
    llvm: Option<Compilers>,
    /// Holds `c++`, a script that compiles the `cpu` target's kernels as fast as possible.
    scripts: TempDir,
}

impl Tools {
    pub fn find() -> Option<Tools> {
        let clang = ["clang++-19", "clang++"].into_iter().find(|name| which::which(name).is_ok());
        let compiler = env::var("CXX").unwrap_or_else(|_| clang.unwrap_or("c++").to_owned());
        let scripts = TempDir::new().expect("a temporary directory");
        let script = scripts.path().join("c++");
        fs::write(&script, format!("#!/bin/sh\nexec {compiler} \"$@\" -O0 -w -fno-asynchronous-unwind-tables\n"))
            .unwrap();
        fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();

        let accx = env::var_os("ACCX").map(|name| which::which(name).expect("ACCX names a program"));
        let accx = accx.map(|path| std::path::absolute(path).expect("a current directory"));
        let is_gpu = env::var("ACCX_TARGET").map_or_else(|_| harness::has_gpu(), |target| target == "cuda");
        Some(Tools { is_gpu, accx, gnu: Compilers::gnu()?, llvm: Compilers::llvm(), scripts })
    }

    /// The host compiler and its flags.
    pub fn compiler(&self, setting: Setting) -> Vec<OsString> {
        let compilers = self.llvm.as_ref().filter(|_| setting.prefers_llvm).unwrap_or(&self.gnu);
        let compiler = if setting.language == Language::C { &compilers.c } else { &compilers.fortran };
        let flags = FLAGS.into_iter().filter(|flag| *flag != "-pipe" || !setting.prefers_llvm).chain(setting.flag);
        [compiler.into()].into_iter().chain(flags.map(OsString::from)).collect()
    }

    fn accx(&self, directory: &Path) -> Command {
        let mut command = self.accx.as_ref().map_or_else(|| harness::accx(directory), Command::new);
        command.args(["--message-format=json", "--allow=warnings", "--allow=remarks"]);
        if self.is_gpu {
            // nvcc's -O0 is for the launchers alone, which otherwise take half of its time.
            let flags = format!("-O0 {}", env::var("ACCX_NVCC_FLAGS").unwrap_or_default());
            command.arg("--target=cuda").env("ACCX_NVCC_FLAGS", flags);
        } else {
            command.arg("--target=cpu").env("CXX", self.scripts.path().join("c++"));
        }
        command
    }
}

pub struct Comparison<'a> {
    pub tools: &'a Tools,
    pub setting: Setting,
    /// More options for accx.
    pub options: &'a [String],
}

impl Comparison<'_> {
    /// A verdict for each case. A case's tag must be its position.
    pub fn judge(&self, cases: &[Case]) -> Vec<Verdict> {
        let mut verdicts = vec![Verdict::Agreed; cases.len()];
        self.judge_together(&Vec::from_iter(cases.iter().enumerate()), &mut verdicts);
        verdicts
    }

    fn judge_together(&self, cases: &[(usize, &Case)], verdicts: &mut [Verdict]) {
        if cases.is_empty() {
            return;
        }
        let files = program::files(self.setting, cases);
        let compiler = self.tools.compiler(self.setting);

        let serial = TempDir::new().expect("a temporary directory");
        let output = build(Command::new(&compiler[0]).args(&compiler[1..]), &files, serial.path());
        if !output.status.success() {
            return self.bisect(cases, verdicts, Verdict::Discarded(text(&output.stderr)));
        }

        let translated = TempDir::new().expect("a temporary directory");
        let mut accx = self.tools.accx(translated.path());
        let output = build(accx.args(self.options).args(&compiler), &files, translated.path());
        if !output.status.success() {
            return self.judge_unbuilt(cases, verdicts, &files, &output);
        }

        // Forward order hides a missing barrier, and a dependence that threads ignore.
        let orders = if self.tools.is_gpu { &["forward"][..] } else { &["reverse", "forward"] };
        let expected = run(serial.path(), cases, "forward");
        for order in orders {
            for ((&(tag, case), due), got) in cases.iter().zip(&expected).zip(run(translated.path(), cases, order)) {
                if verdicts[tag] == Verdict::Agreed {
                    verdicts[tag] = verdict(case, due, got);
                }
            }
        }
    }

    /// Sets aside the cases that accx has errors for, and tries the rest again.
    fn judge_unbuilt(&self, cases: &[(usize, &Case)], verdicts: &mut [Verdict], files: &[File], output: &Output) {
        let mut rest = cases.to_vec();
        let mut messages = String::new();
        for diagnostic in text(&output.stdout).lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
            let code = diagnostic["code"].as_str().unwrap_or_default();
            let message = format!("{code}: {}", diagnostic["message"].as_str().unwrap_or_default());
            messages += &message;
            // A module that was compiled with such a flag is refused where it is used.
            if self.setting.flag.is_some_and(|flag| code == "unsupported-option" || message.contains(flag)) {
                for (tag, _) in cases {
                    verdicts[*tag] = Verdict::Refused(message.clone());
                }
                return;
            }

            let tag = tag_of(&diagnostic, files);
            if let Some(at) = rest.iter().position(|(own, _)| Some(*own) == tag) {
                let (tag, case) = rest.remove(at);
                verdicts[tag] = match (code, case.excuse) {
                    ("internal", _) => Verdict::Failed(Failure::BrokenBuild, message),
                    ("unsupported", Some(_)) => Verdict::Refused(message),
                    _ => Verdict::Failed(Failure::Refusal, message),
                };
            }
        }

        if rest.len() < cases.len() {
            self.judge_together(&rest, verdicts);
        } else {
            self.bisect(cases, verdicts, Verdict::Failed(Failure::BrokenBuild, text(&output.stderr) + &messages));
        }
    }

    /// Finds the cases that break a build, and gives them the verdict.
    fn bisect(&self, cases: &[(usize, &Case)], verdicts: &mut [Verdict], verdict: Verdict) {
        if let [(tag, _)] = cases {
            verdicts[*tag] = verdict;
            return;
        }
        for part in cases.chunks(cases.len().div_ceil(4)) {
            self.judge_together(part, verdicts);
        }
    }
}

fn tag_of(diagnostic: &Value, files: &[File]) -> Option<usize> {
    let (name, line) = (diagnostic["file"].as_str()?, diagnostic["line"].as_u64()?);
    files.iter().find(|file| name.ends_with(&file.name))?.tag_at(line as usize)
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn build(compiler: &mut Command, files: &[File], directory: &Path) -> Output {
    for file in files {
        fs::write(directory.join(&file.name), &file.text).expect("room for a source");
        compiler.arg(&file.name);
    }
    compiler.args(["-lm", "-oprogram"]).current_dir(directory).stdin(Stdio::null()).output().expect("a compiler")
}

/// Runs every case, starting the program again after each one that ends it.
fn run(directory: &Path, cases: &[(usize, &Case)], order: &str) -> Vec<Printed> {
    let mut results = Vec::new();
    while let Some((tag, _)) = cases.get(results.len()) {
        let mut command = Command::new("timeout");
        command.args([SECONDS_TO_RUN, "./program", &tag.to_string()]).current_dir(directory);
        command.env("ACCX_CPU_ORDER", order).env("GFORTRAN_ERROR_BACKTRACE", "0");
        let output = command.stdin(Stdio::null()).output().expect("`timeout`");

        let printed = text(&output.stdout);
        results
            .extend(printed.split_inclusive("end\n").filter_map(|part| Some(Ok(part.strip_suffix("end\n")?.into()))));
        if !output.status.success() || results.len() < cases.len() {
            results.truncate(cases.len() - 1);
            // On a GPU, a kernel that stops the program says why on standard output.
            let last_words = printed.rsplit("end\n").next().unwrap_or_default();
            results.push(Err(format!("{last_words}{} ({})", text(&output.stderr).trim(), output.status)));
        }
    }
    results
}

fn verdict(case: &Case, due: &Printed, got: Printed) -> Verdict {
    let due = match (due, &case.prediction) {
        (Err(errors), _) => return Verdict::Discarded(format!("the serial build ends with {errors}")),
        (Ok(due), Some(prediction)) if due != prediction => {
            return Verdict::Discarded(format!("the serial build prints {due:?}, not {prediction:?}"));
        }
        (Ok(due), _) => due,
    };

    match got {
        Ok(got) => match due.lines().zip(got.lines().chain([""])).find(|(due, got)| !agree(due, got)) {
            Some((due, got)) => Verdict::Failed(Failure::WrongResult, format!("got `{got}` where `{due}` is due")),
            None => Verdict::Agreed,
        },
        Err(errors) if !is_clear_stop(&errors) => Verdict::Failed(Failure::Crash, errors),
        Err(errors) if case.excuse.is_some() => Verdict::Refused(errors),
        Err(errors) => Verdict::Failed(Failure::Stop, errors),
    }
}

/// A kernel that faults is no clear stop, whatever the runtime then prints. One that checks a subscript is.
fn is_clear_stop(errors: &str) -> bool {
    let has_faulted = errors.contains("kernel") && errors.contains("failed");
    errors.contains("is used outside the part of it") || errors.contains("accx error") && !has_faulted
}

/// A line is a name and a checksum, which is an integer or a real.
fn agree(due: &str, got: &str) -> bool {
    let real = |line: &str| line.rsplit(' ').next().filter(|word| word.contains('.'))?.parse::<f64>().ok();
    due == got || real(due).zip(real(got)).is_some_and(|(due, got)| (due - got).abs() <= TOLERANCE * due.abs())
}
