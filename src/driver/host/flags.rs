//! A compiler's command line, parsed so that each step of a build can take the arguments that belong to it.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::meaning::changes_meaning;
use super::options::{self, Role};
use super::{Compiler, nvidia};
use crate::driver::{Failure, Result, process};
use crate::front::Language;

const RESPONSE_FILE_DEPTH: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Flags {
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub role: Role,
    /// The option as its table spells it, the whole word of an unknown one, or nothing for an input.
    pub name: String,
    pub value: OsString,
    /// The words to pass on to the compiler.
    pub words: Vec<OsString>,
}

impl Flags {
    pub fn parse(words: &[OsString], compiler: &Compiler) -> Result<Flags> {
        let mut expanded = Vec::new();
        expand_response_files(words, 0, &mut expanded)?;
        let mut words = nvidia::respell(expanded, compiler)?.into_iter().flat_map(respell);
        let mut arguments = Vec::new();
        while let Some(word) = words.next() {
            let bytes = word.as_bytes();
            let (role, name, is_separate) = match options::classify(bytes) {
                Some((role, name, is_separate)) => (role, name.to_owned(), is_separate),
                None if bytes.len() > 1 && bytes[0] == b'-' => (Role::General, word.display().to_string(), false),
                None => (Role::Input, String::new(), false),
            };
            let mut value = OsStr::from_bytes(bytes.get(name.len()..).unwrap_or_default()).to_owned();
            let mut own = vec![word];
            if is_separate {
                value = words.next().ok_or_else(|| Failure::Usage(format!("`{name}` needs a value")))?;
                own.push(value.clone());
            }

            let forwarded = forwarded(&name, &value.to_string_lossy());
            arguments.push(Argument { role, name, value, words: own });
            arguments.extend(forwarded.iter().filter(|option| changes_meaning(option)).map(|name| implied(name)));
        }

        // Without OpenMP, clang's `--offload-arch` belongs to a CUDA source, which is the compiler's business.
        let mut flags = Flags { arguments };
        if !flags.has_openmp() && flags.values("-x").any(|language| language == "cuda") {
            for argument in flags.arguments.iter_mut().filter(|argument| argument.name == "--offload-arch=") {
                argument.role = Role::General;
            }
        }
        flags.add_consequences();
        Ok(flags)
    }

    /// Adds an option for the compiler after those of the command line.
    pub(super) fn push(&mut self, word: &str) {
        let role = options::classify(word.as_bytes()).map_or(Role::General, |(role, ..)| role);
        self.arguments.push(Argument { role, words: vec![word.into()], ..implied(word) });
    }

    /// Under `-acc`, makes the host compiler accept what NVIDIA's does. The user's own options override these.
    pub fn make_lenient(&mut self, language: Language, compiler: &Compiler) {
        if self.has("-acc") {
            let options = nvidia::lenient_options(language, compiler).into_iter();
            let argument = |word: OsString| Argument {
                role: Role::General,
                words: vec![word.clone()],
                ..implied(&word.to_string_lossy())
            };
            self.arguments.splice(0..0, options.map(argument));
        }
    }

    /// Notes an option that the compiler follows without being given it.
    pub(super) fn imply(&mut self, option: &str) {
        self.arguments.push(implied(option));
    }

    /// Likewise, for options that those on the command line override.
    pub(super) fn imply_first(&mut self, options: &[String]) {
        self.arguments.splice(0..0, options.iter().map(|option| implied(option)));
    }

    pub fn with_role(&self, role: Role) -> impl DoubleEndedIterator<Item = &Argument> {
        self.arguments.iter().filter(move |argument| argument.role == role)
    }

    /// The words of the arguments that have one of `roles`, in order.
    pub fn words(&self, roles: &[Role]) -> Vec<OsString> {
        let chosen = self.arguments.iter().filter(|argument| roles.contains(&argument.role));
        chosen.flat_map(|argument| argument.words.clone()).collect()
    }

    /// The whole command line, less what only accx understands.
    pub fn words_for_compiler(&self) -> Vec<OsString> {
        let kept = self.arguments.iter().filter(|argument| argument.role != Role::Absorbed);
        kept.flat_map(|argument| argument.words.clone()).collect()
    }

    pub fn replace_input(&mut self, index: usize, path: &Path) {
        let argument = &mut self.arguments[index];
        (argument.value, argument.words) = (path.into(), vec![path.into()]);
    }

    pub fn has(&self, name: &str) -> bool {
        self.arguments.iter().any(|argument| argument.name == name)
    }

    /// Whichever of `names` comes last.
    pub fn last_of(&self, names: &[&str]) -> Option<&str> {
        self.names().rfind(|name| names.contains(name))
    }

    pub fn names(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.arguments.iter().map(|argument| argument.name.as_str())
    }

    pub fn values(&self, name: &str) -> impl DoubleEndedIterator<Item = &OsStr> {
        self.arguments.iter().filter(move |argument| argument.name == name).map(|argument| argument.value.as_os_str())
    }

    pub fn output(&self) -> Option<&Path> {
        self.values("-o").next_back().map(Path::new)
    }

    pub fn wants_depfile(&self) -> bool {
        self.has("-MD") || self.has("-MMD")
    }

    pub fn module_directory(&self) -> Option<&Path> {
        self.with_role(Role::ModuleDirectory).next_back().map(|argument| Path::new(&argument.value))
    }

    pub fn include_directories(&self) -> impl Iterator<Item = PathBuf> {
        self.with_role(Role::IncludeDirectory).map(|argument| PathBuf::from(&argument.value))
    }
}

fn implied(option: &str) -> Argument {
    let (name, value) = match options::classify(option.as_bytes()) {
        Some((_, name, _)) => (name, &option[name.len()..]),
        None => (option, ""),
    };
    Argument { role: Role::Absorbed, name: name.to_owned(), value: value.into(), words: Vec::new() }
}

/// The options that another option forwards, as `-Xclang` does, or spells in GCC's long form, as `--short-enums` does.
fn forwarded(name: &str, value: &str) -> Vec<String> {
    match name {
        "-Xclang" | "-Xflang" | "-Xpreprocessor" => vec![value.to_owned()],
        "-Wp," => value.split(',').map(String::from).collect(),
        _ => match name.strip_prefix("--") {
            Some(long) => match long.strip_prefix("machine-").or(long.strip_prefix("machine=")) {
                Some(machine) => vec![format!("-m{machine}")],
                None if long.starts_with("std=") => vec![format!("-{long}")],
                None => vec![format!("-f{long}")],
            },
            None => name.strip_prefix("-Xclang=").map(String::from).into_iter().collect(),
        },
    }
}

/// Like the compilers, this leaves `@name` alone where there is no such file.
fn expand_response_files(words: &[OsString], depth: usize, expanded: &mut Vec<OsString>) -> Result<()> {
    for word in words {
        let file = word.as_bytes().strip_prefix(b"@").and_then(|name| std::fs::read(OsStr::from_bytes(name)).ok());
        match file {
            None => expanded.push(word.clone()),
            Some(_) if depth == RESPONSE_FILE_DEPTH => {
                return Err(Failure::Usage(format!("the response file {} names itself", word.display())));
            }
            Some(text) => {
                let text: Vec<_> = text.into_iter().filter(|&byte| byte != b'\r').collect();
                expand_response_files(&process::split_line(OsStr::from_bytes(&text))?, depth + 1, expanded)?;
            }
        }
    }
    Ok(())
}

/// Gives an option that has several spellings the one that the tables know.
fn respell(word: OsString) -> Vec<OsString> {
    let Some(text) = word.to_str() else { return vec![word] };
    let name = text.split_once('=').map_or(text, |(name, _)| name);
    if let Some((option @ ("-MD" | "-MMD"), path)) = text.strip_prefix("-Wp,").and_then(|rest| rest.split_once(',')) {
        return process::words([option, "-MF", path]);
    }
    match name {
        "-Xopenmp-target" => process::words(["-Xopenmp-target"]),
        "-Mcudalib" | "-Mcuda" => vec![text.replacen("-M", "-", 1).into()],
        _ => vec![word],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Flags {
        Flags::parse(&process::words(line.split(' ')), &Compiler::assumed_for(Language::Fortran).unwrap()).unwrap()
    }

    #[test]
    fn a_separate_value_is_not_an_input() {
        let flags = parse("-o a.c -include b.c -MF c.c -Xlinker d.c --param e.c -I f.c g.c -lm -");
        assert_eq!(flags.words(&[Role::Input]), ["g.c", "-"]);
        assert_eq!(flags.output(), Some(Path::new("a.c")));
    }

    #[test]
    fn nvidia_options_are_mapped_or_absorbed() {
        let flags = parse("-acc=gpu -fast -r8 -Minfo=accel -ta=tesla:cc80 -gpu=cc90,fastmath -Mipa=fast -module mods");
        assert_eq!(flags.words(&[Role::General]), ["-O3", "-fdefault-real-8", "-fdefault-double-8"]);
        assert_eq!(flags.module_directory(), Some(Path::new("mods")));
        assert_eq!(flags.gpu_options(), ["tesla", "cc80", "cc90", "fastmath"]);
    }

    #[test]
    fn nvidia_options_take_values_and_cancel_earlier_ones() {
        let flags = parse("-tp host -r8 -i8 -r4 -Minit-integer=7 -Ktrap=inv,divz -mp=align -tp=zen2 a.f90");
        let expected = "-fdefault-integer-8 -finit-integer=7 -ffpe-trap=invalid -ffpe-trap=zero -fopenmp a.f90";
        assert_eq!(flags.words_for_compiler(), Vec::from_iter(expected.split(' ')));
    }
}
