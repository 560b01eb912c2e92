//! Random OpenACC regions in both languages must give what the host compiler's serial build of them gives.
//!
//! `ACCX_TEST_SEEDS` sets how many regions there are for each language, and `ACCX_TEST_FIRST_SEED` which. A region
//! that fails is saved as a program of its own.

mod expression;
#[path = "../harness/mod.rs"]
mod harness;
mod nest;
mod patterns;
mod region;
mod sections;
mod sequential;
mod writer;

use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use harness::{Compilers, accx, has_gpu, program, succeed};
use libtest_mimic::{Arguments, Failed, Trial};
use tempfile::TempDir;
use writer::Language;

const REGIONS_IN_A_PROGRAM: u64 = 12;

/// Without fused multiply-add, arithmetic and square roots round alike everywhere.
const FLAGS: [&str; 3] = ["-ffp-contract=off", "-w", "-oprogram"];

/// Allows for the last bits of library functions.
const TOLERANCE: f64 = 1e-12;

fn compare(language: Language, seeds: Range<u64>, compilers: &Compilers) -> Result<(), Failed> {
    let directory = TempDir::new()?;
    let source = directory.path().join("regions").with_extension(language.extension());
    fs::write(&source, region::program(language, seeds))?;
    let result = |compiler: &mut Command| {
        succeed(compiler.current_dir(&directory).args(FLAGS).arg(&source).arg("-lm"))?;
        succeed(&mut program(&directory.path().join("program")))
    };
    let expected = result(&mut Command::new(compilers.of(&source)))?;
    for passes in [None, Some("--disable-pass=all")] {
        let mut command = accx(directory.path());
        command.args(["--target", if has_gpu() { "cuda" } else { "cpu" }]).args(passes);
        let actual = result(command.arg(compilers.of(&source)).arg("-O1"))?;
        let difference = expected.lines().zip(actual.lines().chain([""])).find(|(due, got)| !agree(due, got));
        if let Some((due, got)) = difference {
            return Err(format!("with {}, got `{got}` where `{due}` is due", passes.unwrap_or("every pass")).into());
        }
    }
    Ok(())
}

/// A line is a name and a checksum, which is an integer or a real.
fn agree(due: &str, got: &str) -> bool {
    let real = |line: &str| line.rsplit(' ').next().filter(|word| word.contains('.'))?.parse::<f64>().ok();
    due == got || real(due).zip(real(got)).is_some_and(|(due, got)| (due - got).abs() <= TOLERANCE * due.abs())
}

fn check(language: Language, seeds: Range<u64>, compilers: &Compilers) -> Result<(), Failed> {
    let Err(together) = compare(language, seeds.clone(), compilers) else { return Ok(()) };
    let mut report = String::new();
    for seed in seeds {
        if let Err(problem) = compare(language, seed..seed + 1, compilers) {
            let saved = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("region{seed}.{}", language.extension()));
            fs::write(&saved, region::program(language, seed..seed + 1))?;
            report += &format!("{}: {}\n", saved.display(), problem.message().unwrap_or_default());
        }
    }
    Err(if report.is_empty() { together } else { report.into() })
}

fn main() {
    let number = |name: &str, usual: u64| env::var(name).map_or(usual, |text| text.parse().expect("a number"));
    let first = number("ACCX_TEST_FIRST_SEED", 0);
    let end = first + number("ACCX_TEST_SEEDS", 8 * REGIONS_IN_A_PROGRAM);
    let mut trials = Vec::new();
    for start in (first..end).step_by(REGIONS_IN_A_PROGRAM as usize) {
        let seeds = start..end.min(start + REGIONS_IN_A_PROGRAM);
        let compilers = if start / REGIONS_IN_A_PROGRAM % 4 == 3 { Compilers::llvm() } else { Compilers::gnu() };
        for language in [Language::Fortran, Language::C] {
            let (name, is_ignored) = (format!("{language:?}/{seeds:?}"), compilers.is_none());
            let (seeds, compilers) = (seeds.clone(), compilers.clone());
            let run = move || check(language, seeds, &compilers.ok_or("a compiler is missing")?);
            trials.push(Trial::test(name, run).with_ignored_flag(is_ignored));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
