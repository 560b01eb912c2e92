//! The options of nvfortran and nvc: each is respelt for the host compiler, read by accx, ignored or refused.

mod page;
mod table;

use std::ffi::OsString;

pub use page::options_page;
pub use table::{ACC_ITEMS, DEVICES, GPU_ITEMS};
use table::{Compilers, Handling, OPTIONS, Row, TAKE_LISTS, TAKE_NEXT_WORD};

use super::Compiler;
use crate::diag::codes;
use crate::driver::{Failure, Result, process, versions};
use crate::front::{CompilerFamily, Language};

/// What gfortran needs to accept as much as it can of the host code that nvfortran accepts.
const LENIENT_GFORTRAN: &str =
    "-fdec -fallow-argument-mismatch -fallow-invalid-boz -ffree-line-length-none -fno-range-check";

/// Recent versions of gcc and clang reject these habits of old C, of which nvc only warns.
const LENIENT_C: &str = "-fcommon -Wno-error=implicit-function-declaration -Wno-error=implicit-int \
    -Wno-error=int-conversion -Wno-error=incompatible-pointer-types";

/// Replaces NVIDIA's options by the host compiler's. Those that accx reads itself stay.
pub fn respell(words: Vec<OsString>, compiler: &Compiler) -> Result<Vec<OsString>> {
    let mut respelt = Vec::new();
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        let Some(text) = word.to_str().filter(|text| text.starts_with('-')) else {
            respelt.push(word);
            continue;
        };
        let options = match text.split_once('=') {
            None if TAKE_NEXT_WORD.contains(&text) => {
                vec![format!("{text}={}", words.next().unwrap_or_default().display())]
            }
            Some((name, list)) if TAKE_LISTS.contains(&name) => {
                list.split(',').map(|item| format!("{name}={item}")).collect()
            }
            _ => vec![text.to_owned()],
        };
        options.iter().try_for_each(|option| append(option, compiler, &mut respelt))?;
    }
    Ok(respelt)
}

fn append(option: &str, compiler: &Compiler, words: &mut Vec<OsString>) -> Result<()> {
    let refuse = |reason| Err(Failure::new(&codes::UNSUPPORTED_OPTION, format!("`{option}` cannot be used: {reason}")));
    match handling(OPTIONS, option) {
        Some(Handling::Becomes(compilers, options)) if compilers.include(compiler) => {
            let value = option.split_once('=').map_or("", |(_, value)| value);
            words.extend(options.split(' ').map(|option| option.replace('*', value).into()));
        }
        Some(Handling::Becomes(..) | Handling::Ignored) => {}
        Some(Handling::Cancels(options)) => words.retain(|word| !is_among(options, &word.to_string_lossy())),
        Some(Handling::Refused(reason)) => return refuse(*reason),
        // GCC's own `-M` options go on in capitals, as `-MD` does.
        None if matches!(option.as_bytes(), [b'-', b'M' | b'K', b'a'..=b'z', ..]) => {
            return refuse("accx does not know this option of nvfortran");
        }
        Some(Handling::Followed(_)) | None => words.push(option.into()),
    }
    Ok(())
}

/// Why an item of a list such as `-gpu=` cannot be used, if it cannot.
pub fn refusal(tables: &[&'static [Row]], item: &str) -> Option<&'static str> {
    match tables.iter().find_map(|table| handling(table, item)) {
        Some(Handling::Refused(reason)) => Some(reason),
        Some(_) => None,
        None => Some("accx does not know this item"),
    }
}

/// The options that make the host compiler as lenient as NVIDIA's. flang is so already.
pub fn lenient_options(language: Language, compiler: &Compiler) -> Vec<OsString> {
    match (language, compiler.family) {
        (Language::Fortran, CompilerFamily::Gnu) => {
            // gfortran 9 allows these things by default, and rejects the options.
            let lacks_allow = versions::is_gcc_9(compiler);
            let is_known = |option: &&str| !(lacks_allow && option.starts_with("-fallow-"));
            process::words(LENIENT_GFORTRAN.split_whitespace().filter(is_known))
        }
        (Language::Fortran, CompilerFamily::Llvm) => Vec::new(),
        (Language::C, _) => process::words(LENIENT_C.split_whitespace()),
    }
}

fn handling(table: &'static [Row], option: &str) -> Option<&'static Handling> {
    table.iter().find(|Row(patterns, _)| is_among(patterns, option)).map(|Row(_, handling)| handling)
}

fn is_among(patterns: &str, option: &str) -> bool {
    patterns.split(' ').any(|pattern| match pattern.strip_suffix('*') {
        Some(start) => option.starts_with(start),
        None => option.strip_prefix(pattern).is_some_and(|rest| rest.is_empty() || rest.starts_with('=')),
    })
}

impl Compilers {
    fn include(self, compiler: &Compiler) -> bool {
        match self {
            Compilers::All => true,
            Compilers::Fortran => compiler.is_fortran,
            Compilers::Gfortran => compiler.is_fortran && !compiler.is_flang(),
            Compilers::C => !compiler.is_fortran,
        }
    }
}
