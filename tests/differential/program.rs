//! What a seed stands for, and how the cases of many seeds are joined into one program.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::choices::{Choices, Key};
use crate::writer::{Language, Lines, Passing, Writer, braces, indent};
use crate::{region, traced};

/// So many consecutive seeds share a setting, and one program.
pub const SEEDS_IN_A_PROGRAM: u64 = 100;

/// Flags that change what a program means. The traced generator writes code that depends on each.
const FORTRAN_FLAGS: [&str; 5] =
    ["-fdefault-integer-8", "-finit-integer=7", "-fdefault-real-8", "-fno-underscoring", "-fpack-derived"];
const C_FLAGS: [&str; 5] = ["-funsigned-char", "-fshort-enums", "-funsigned-bitfields", "-fpack-struct", "-fwrapv"];

/// What all the cases of a program have in common.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub language: Language,
    /// The cases come from the generators of large nests, and not from the traced one.
    pub has_large_nests: bool,
    pub prefers_llvm: bool,
    pub has_several_files: bool,
    pub flag: Option<&'static str>,
}

impl Setting {
    pub fn of(seed: u64) -> Setting {
        let number = seed / SEEDS_IN_A_PROGRAM;
        let language = if number.is_multiple_of(2) { Language::Fortran } else { Language::C };
        let flags = if language == Language::C { C_FLAGS } else { FORTRAN_FLAGS };

        // The periods have no common factor, so every combination comes round.
        let pair = number / 2;
        let has_large_nests = pair.is_multiple_of(7);
        let flag = (!has_large_nests && pair % 3 == 2).then(|| flags[(pair / 3 % 5) as usize]);
        let prefers_llvm = flag.is_none() && pair % 11 == 3;
        Setting { language, has_large_nests, prefers_llvm, has_several_files: pair % 4 == 1, flag }
    }

    /// Large nests take several times as long to compile, so only some of their seeds are used.
    pub fn uses(&self, seed: u64) -> bool {
        !self.has_large_nests || seed.is_multiple_of(4)
    }
}

/// What one seed gives: a procedure `case<tag>` that runs some regions and prints checksums, and all that it needs.
#[derive(Clone, Default)]
pub struct Case {
    pub generator: &'static str,
    /// How many compute constructs have their results checked.
    pub regions: usize,
    /// Constants and global variables.
    pub globals: Lines,
    /// Device routines, and in C their prototypes.
    pub routines: Lines,
    pub prototypes: Lines,
    pub procedures: Lines,
    /// What it prints, if the generator knows.
    pub prediction: Option<String>,
    /// Why accx may refuse it or stop it, if it may.
    pub excuse: Option<&'static str>,
}

impl Case {
    /// Also gives the choices that were made. `tag` keeps the case's global names apart from those of other cases.
    pub fn new(setting: Setting, seed: u64, simplified: BTreeSet<Key>, tag: usize) -> (Case, Choices) {
        let rng = Choices::new(seed, simplified);
        let mut writer = Writer { language: setting.language, rng, passing: Passing::ConstantShape, base: 0 };
        let case = if setting.has_large_nests {
            region::case(&mut writer, tag)
        } else {
            traced::case(&mut writer, setting.flag, tag)
        };
        (case, writer.rng)
    }

    pub fn text(&self) -> String {
        [&self.globals[..], &self.routines, &self.procedures].concat().join("\n")
    }
}

#[derive(Default)]
pub struct File {
    pub name: String,
    pub text: String,
    lines: usize,
    /// The lines that came from each case, with its tag.
    origins: Vec<(Range<usize>, usize)>,
}

impl File {
    pub fn tag_at(&self, line: usize) -> Option<usize> {
        self.origins.iter().find(|(lines, _)| lines.contains(&line)).map(|&(_, tag)| tag)
    }

    fn write(&mut self, text: &str) {
        for line in text.lines() {
            let line = if self.name.ends_with(".f90") { continued(line) } else { format!("{line}\n") };
            self.lines += line.lines().count();
            self.text += &line;
        }
    }

    fn write_each(&mut self, cases: &[(usize, &Case)], piece: impl Fn(&Case) -> &Lines) {
        for &(tag, case) in cases {
            let first = self.lines + 1;
            self.write(&piece(case).join("\n"));
            self.origins.push((first..self.lines + 1, tag));
        }
    }
}

/// The sources of a program, in the order that they compile. It runs each case whose tag is at least its argument,
/// and then prints `end`, so that a run which one case has stopped can be taken up at the next.
pub fn files(setting: Setting, cases: &[(usize, &Case)]) -> Vec<File> {
    let mut files: Vec<File> = Vec::new();
    let start = |files: &mut Vec<File>, stem: &str| {
        if files.is_empty() || setting.has_several_files {
            files.push(File { name: format!("{stem}.{}", setting.language.extension()), ..File::default() });
        }
        files.len() - 1
    };

    if setting.language == Language::C {
        let at = start(&mut files, "device");
        files[at].write(if setting.has_large_nests { "" } else { include_str!("traced/types.c") });
        files[at].write_each(cases, |case| &case.routines);

        let at = start(&mut files, "main");
        if setting.has_several_files {
            files[at].write(if setting.has_large_nests { "" } else { include_str!("traced/types.c") });
            files[at].write_each(cases, |case| &case.prototypes);
        }
        files[at].write(if setting.has_large_nests { include_str!("frame.c") } else { include_str!("traced/frame.c") });
        files[at].write_each(cases, |case| &case.globals);
        files[at].write_each(cases, |case| &case.procedures);

        let mut main = vec!["int first = count > 1 ? atoi(words[1]) : 0;".to_owned()];
        let call = |tag| format!("if (first <= {tag}) case{tag}(), puts(\"end\"), fflush(stdout);");
        main.extend(cases.iter().map(|(tag, _)| call(tag)));
        files[at].write(&braces("int main(int count, char **words) ", main).join("\n"));
        return files;
    }

    let at = start(&mut files, "common");
    files[at].write(if setting.has_large_nests { include_str!("frame.f90") } else { include_str!("traced/frame.f90") });
    files[at].write("module globals\nuse frame");
    files[at].write_each(cases, |case| &case.globals);
    files[at].write("end module");

    let at = start(&mut files, "device");
    files[at].write("module routines\nuse globals\ncontains");
    files[at].write_each(cases, |case| &case.routines);
    files[at].write("end module");

    let at = start(&mut files, "main");
    files[at].write("module regions\nuse routines\ncontains");
    files[at].write_each(cases, |case| &case.procedures);
    let mut main = Vec::from(
        ["use regions", "character(9) :: word", "call get_command_argument(1, word)", "read (word, '(i9)') lowest"]
            .map(String::from),
    );
    for (tag, _) in cases {
        main.push(format!("if (lowest <= {tag}) then; call case{tag}(); call finish(); end if"));
    }
    files[at].write(&format!("end module\nprogram main\n{}\nend program", indent(main).join("\n")));
    files
}

/// A line of Fortran, broken at blanks to fit its 132 columns.
fn continued(line: &str) -> String {
    let resume = if line.trim_start().starts_with("!$acc") { "!$acc&" } else { "     " };
    match line.get(..120).and_then(|start| start.rfind(' ')) {
        Some(at) => format!("{} &\n{}", &line[..at], continued(&format!("{resume}{}", &line[at..]))),
        None => format!("{line}\n"),
    }
}
