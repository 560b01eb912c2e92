//! Runs testdata/cases by the protocol in its README, and compares generated code with testdata/snapshots.

mod harness;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use harness::{Compilers, accx, has_gpu, in_directory, is_c, program, succeed};
use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::Value;
use tempfile::TempDir;

/// One way to build and run the cases.
#[derive(Clone)]
struct Setting {
    name: &'static str,
    /// Absent if a tool or a GPU is missing.
    compilers: Option<Compilers>,
    target: &'static str,
    options: &'static [&'static str],
    /// The program runs once with each of these orders of the cpu target's threads.
    orders: &'static [&'static str],
    /// The folders that it says most about. Unless `ACCX_TEST_ALL` is set, it leaves out the rest, to keep CI short.
    folders: Option<&'static [&'static str]>,
}

fn settings() -> Vec<Setting> {
    let has_nvcc = which::which(env::var_os("ACCX_NVCC").unwrap_or("nvcc".into())).is_ok();
    let cpu = Setting {
        name: "",
        compilers: Compilers::gnu(),
        target: "cpu",
        options: &[],
        orders: &["forward"],
        folders: None,
    };
    let cuda = Setting { compilers: Compilers::gnu().filter(|_| has_nvcc), target: "cuda", ..cpu.clone() };
    let gpu = Setting { compilers: cuda.compilers.clone().filter(|_| has_gpu()), ..cuda.clone() };
    let host_code = &["builds", "core", "data", "flags", "language", "nvidia", "openmp", "runtime"];
    let accesses = &["aliasing", "core", "data", "limits", "loops", "openmp", "production", "runtime"];
    let device_code = &["core", "language", "limits", "nvidia", "passes"];
    vec![
        Setting { name: "gnu", orders: &["forward", "reverse"], ..cpu.clone() },
        Setting { name: "llvm", compilers: Compilers::llvm(), folders: Some(host_code), ..cpu.clone() },
        Setting {
            name: "sanitized",
            options: &["--sanitize=bounds,race,stale"],
            folders: Some(accesses),
            ..cpu.clone()
        },
        Setting { name: "multicore", target: "multicore", ..cpu.clone() },
        Setting { name: "no-passes", options: &["--disable-pass=all"], folders: Some(&["core"]), ..cpu },
        // nvcc's -O0 is for the launchers alone, which otherwise take half of its time.
        Setting {
            name: "nvcc",
            options: &["--gpu-arch=80", "--nvcc-flags=-O0"],
            orders: &[],
            folders: Some(device_code),
            ..cuda
        },
        Setting { name: "gpu", ..gpu },
    ]
}

#[derive(Clone)]
struct Case {
    /// Such as `core/if_clause.f90`.
    name: String,
    sources: Vec<PathBuf>,
}

impl Case {
    fn at(path: &Path) -> Case {
        let mut sources = if path.is_dir() { entries(path) } else { vec![path.to_owned()] };
        sources.retain(|source| {
            source.extension().is_some_and(|end| ["c", "f", "F", "f90", "F90", "sh"].iter().any(|known| end == *known))
        });
        Case { name: path.strip_prefix(testdata("cases")).unwrap().display().to_string(), sources }
    }

    /// The words that follow `key:` in the opening lines of the sources.
    fn header(&self, key: &str) -> Vec<String> {
        let mut words = Vec::new();
        for text in self.sources.iter().map(|source| read(source)) {
            let values = text.lines().take(10).filter_map(|line| Some(line.split_once(&format!(" {key}:"))?.1));
            words.extend(values.flat_map(str::split_whitespace).filter(|&word| word != "*/").map(String::from));
        }
        words
    }

    fn is_script(&self) -> bool {
        self.name.ends_with(".sh")
    }

    fn suits(&self, setting: &Setting) -> bool {
        let (targets, settings) = (self.header("targets"), self.header("settings"));
        let folders = setting.folders.filter(|_| env::var_os("ACCX_TEST_ALL").is_none());
        folders.is_none_or(|folders| folders.iter().any(|folder| self.name.starts_with(folder)))
            && (settings.is_empty() || settings.iter().any(|name| name == setting.name))
            && (setting.target != "multicore" || !self.needs_separate_memory() && self.header("stops-with").is_empty())
            && (!self.is_script() || ["gnu", "gpu"].contains(&setting.name))
            && (targets.is_empty() || targets.iter().any(|name| name == setting.target))
    }

    fn needs_separate_memory(&self) -> bool {
        self.sources.iter().any(|source| read(source).contains("separate device memory"))
    }

    /// A case that shows device memory to be separate does so by leaving a copy stale.
    fn options(&self, setting: &Setting) -> Vec<&'static str> {
        let is_stale = self.needs_separate_memory();
        setting.options.iter().map(|option| if is_stale { option.trim_end_matches(",stale") } else { option }).collect()
    }

    fn passes(&self, setting: &Setting) -> Result<(), Failed> {
        let compilers = setting.compilers.as_ref().ok_or("a tool or a GPU is missing")?;
        let directory = TempDir::new()?;
        if self.is_script() {
            let mut script = in_directory(Command::new("sh"), directory.path());
            script.arg(&self.sources[0]).env("ACCX", env!("CARGO_BIN_EXE_accx")).env("ACCX_TARGET", setting.target);
            return self.judge(&mut script);
        }

        let compiler = |source: &Path| {
            let mut command = accx(directory.path());
            command.args(["--target", setting.target]).args(self.options(setting)).args(self.header("accx-options"));
            command.arg(compilers.of(source)).arg("-O2").args(self.header("compiler-flags"));
            command
        };
        let objects: Vec<String> = (0..self.sources.len()).map(|number| format!("{number}.o")).collect();
        for (source, object) in self.sources.iter().zip(&objects) {
            succeed(compiler(source).arg("-c").arg(source).args(["-o", object]))?;
        }
        let main = self.sources.iter().min_by_key(|source| is_c(source)).ok_or("the case has no source")?;
        succeed(compiler(main).args(objects).args(["-lm", "-o", "program"]))?;

        let environment = self.header("environment");
        for order in setting.orders {
            let mut command = program(&directory.path().join("program"));
            command.envs((setting.target == "multicore").then_some(("OMP_NUM_THREADS", "4")));
            command.env("ACCX_CPU_ORDER", order).envs(environment.iter().filter_map(|pair| pair.split_once('=')));
            self.judge(&mut command)?;
        }
        Ok(())
    }

    /// A run must end in `PASS`, or fail with the message that `stops-with:` gives.
    fn judge(&self, run: &mut Command) -> Result<(), Failed> {
        let message = self.header("stops-with").join(" ");
        match succeed(run) {
            Ok(printed) if !message.is_empty() => Err(format!("it did not stop with `{message}`:\n{printed}").into()),
            Ok(printed) if printed.lines().last().map(str::trim) == Some("PASS") => Ok(()),
            Ok(printed) => Err(format!("the last line is not PASS:\n{printed}").into()),
            Err(failure) if !message.is_empty() && failure.message().unwrap().contains(&message) => Ok(()),
            Err(failure) => Err(failure),
        }
    }

    /// Exactly the lines marked `warns: CODE` get a warning, so a program with no marks gets none. A loop that is marked
    /// `runs-in-parallel` must be shared among threads.
    fn has_marked_warnings(&self) -> Result<(), Failed> {
        let directory = TempDir::new()?;
        let mut command = accx(directory.path());
        command.args(self.header("accx-options")).args(["check", "--message-format=json"]).args(&self.sources);
        let printed = succeed(command.arg("--").args(self.header("compiler-flags")))?;
        let mut found = printed.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
        let text: String = self.sources.iter().map(|source| read(source)).collect();
        for (number, _) in (1..).zip(text.lines()).filter(|(_, line)| line.ends_with("runs-in-parallel")) {
            let has = |code: &str| found.iter().any(|remark| remark["line"] == number && remark["code"] == code);
            if has("loop-sequential") || !has("loop-schedule") {
                return Err(format!("the loop on line {number} runs in order").into());
            }
        }

        found.retain(|diagnostic| diagnostic["severity"] == "warning");
        let found: Vec<String> =
            found.iter().map(|warning| format!("{} {}", warning["line"], warning["code"])).collect();

        let mark = |(number, line): (u32, &str)| {
            Some(format!("{number} {:?}", line.split_once("warns: ")?.1.split_whitespace().next()?))
        };
        let marked: Vec<String> = (1..).zip(text.lines()).filter_map(mark).collect();
        if found == marked { Ok(()) } else { Err(format!("expected {marked:?}, found {found:?}\n{printed}").into()) }
    }

    fn is_refused(&self) -> Result<(), Failed> {
        let directory = TempDir::new()?;
        let mut command = accx(directory.path());
        command.args(self.header("accx-options")).args(["translate", "--message-format=json"]).args(&self.sources);
        let output = command.arg("--").args(self.header("compiler-flags")).output()?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let fail =
            |problem: String| Err(format!("{problem}\n{printed}{}", String::from_utf8_lossy(&output.stderr)).into());
        if output.status.code() != Some(1) {
            return fail(format!("accx ended with {}", output.status));
        }
        let mut errors = printed.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
        errors.retain(|diagnostic| diagnostic["severity"] == "error" && diagnostic["code"] != "internal");

        let mut marks = 0;
        for source in &self.sources {
            for (number, line) in (1..).zip(read(source).lines()) {
                let Some((_, rest)) = line.split_once("expect-error") else { continue };
                let code = rest.strip_prefix(':').and_then(|rest| rest.split_whitespace().next());
                let is_here = |place: &Value| place["line"] == number && place["file"].as_str() == source.to_str();
                let reports = |error: &Value| {
                    (is_here(error) || error["labels"].as_array().is_some_and(|labels| labels.iter().any(is_here)))
                        && code.is_none_or(|code| error["code"] == code)
                };
                if !errors.iter().any(reports) {
                    return fail(format!("no such error names line {number} of {}", source.display()));
                }
                let outputs = format!("{}.", source.file_stem().unwrap().display());
                if entries(directory.path())
                    .iter()
                    .any(|file| file.file_name().unwrap().to_string_lossy().starts_with(&outputs))
                {
                    return fail("output was written after an error".to_owned());
                }
                marks += 1;
            }
        }
        if marks == 0 { fail("no line is marked expect-error".to_owned()) } else { Ok(()) }
    }
}

/// A snapshot is a folder with a source called `input`, and the files that it is translated to.
fn matches_snapshot(folder: &Path, compilers: &Compilers) -> Result<(), Failed> {
    let is_input = |path: &PathBuf| path.file_stem().is_some_and(|stem| stem == "input");
    let input = entries(folder).into_iter().find(is_input).ok_or("the snapshot has no input")?;
    let directory = TempDir::new()?;
    let mut command = accx(folder);
    command.arg("translate").arg(input.file_name().unwrap()).arg("--compiler").arg(compilers.of(&input));
    succeed(command.arg("-o").arg(directory.path()))?;
    for name in ["input.kernels.cu", if is_c(&input) { "input.host.c" } else { "input.host.f90" }] {
        let (expected, actual) = (folder.join(name), directory.path().join(name));
        if env::var_os("ACCX_BLESS").is_some() {
            fs::copy(&actual, &expected)?;
        }
        succeed(Command::new("diff").arg("-u").args([expected, actual])).map_err(|difference| {
            format!("{}\nif the change is meant, run `just update-snapshots`", difference.message().unwrap_or_default())
        })?;
    }
    Ok(())
}

fn testdata(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata").join(folder)
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn read(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned()
}

fn main() {
    let cases = entries(&testdata("cases")).into_iter().flat_map(|folder| entries(&folder)).map(|path| Case::at(&path));
    let (refused, mut runnable): (Vec<Case>, Vec<Case>) = cases.partition(|case| case.name.starts_with("reject/"));
    let mut trials =
        Vec::from_iter(refused.into_iter().map(|case| Trial::test(case.name.clone(), move || case.is_refused())));
    for case in runnable.iter().filter(|case| !case.is_script()).cloned() {
        let trial = Trial::test(format!("warnings/{}", case.name), move || case.has_marked_warnings());
        trials.push(trial.with_ignored_flag(Compilers::gnu().is_none()));
    }
    runnable.retain(|case| !case.name.starts_with("warn/"));
    for folder in entries(&testdata("snapshots")) {
        let name = format!("snapshot/{}", folder.file_name().unwrap().display());
        let trial = Trial::test(name, move || matches_snapshot(&folder, &Compilers::gnu().ok_or("no gfortran")?));
        trials.push(trial.with_ignored_flag(Compilers::gnu().is_none()));
    }
    for setting in settings() {
        for case in runnable.iter().filter(|case| case.suits(&setting)).cloned() {
            let (name, is_ignored, setting) =
                (format!("{}/{}", setting.name, case.name), setting.compilers.is_none(), setting.clone());
            trials.push(Trial::test(name, move || case.passes(&setting)).with_ignored_flag(is_ignored));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
