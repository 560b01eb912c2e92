//! Preprocessor lines with blanks before the `#`. nvfortran and flang accept them, and a traditional cpp does not.

use super::SourceKind;
use crate::front::Language;
use crate::source::BYTE_ORDER_MARK;

const KEYWORDS: [&str; 10] = ["if", "ifdef", "ifndef", "elif", "else", "endif", "define", "undef", "include", "error"];

/// `text` with each such `#` in the first column, if it is Fortran and has any.
pub fn unindent_preprocessor_lines(text: &[u8], kind: SourceKind) -> Option<Vec<u8>> {
    let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    let lines = || text.split_inclusive(|&byte| byte == b'\n');
    let needs_it =
        kind.language == Language::Fortran && text.contains(&b'#') && lines().any(|line| is_indented(line, kind));
    let unindent = |line: &[u8]| if is_indented(line, kind) { line.trim_ascii_start() } else { line }.to_vec();
    needs_it.then(|| lines().flat_map(unindent).collect())
}

fn is_indented(line: &[u8], kind: SourceKind) -> bool {
    let Some(rest) = line.trim_ascii_start().strip_prefix(b"#") else { return false };
    let word = rest.trim_ascii_start().split(|byte| !byte.is_ascii_alphanumeric()).next();
    let is_continuation = kind.fixed_form && line.starts_with(b"     #");
    line[0] != b'#' && !is_continuation && KEYWORDS.iter().any(|keyword| word == Some(keyword.as_bytes()))
}
