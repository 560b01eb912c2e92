//! The OpenACC routines under `-fno-underscoring`.
//!
//! Fortran's `acc_wait` is the runtime's `acc_wait_`, which takes an address. Without the underscore a call would link
//! to C's `acc_wait`, which takes a value.

const HEADER: &str = include_str!("../../../runtime-c/include/openacc_lib.h");

/// `openacc_lib.h`, with each external routine `NAME` made a generic name for `NAME_`.
pub fn header_with_underscores() -> String {
    let routines = external_routines();
    let mut text = String::new();
    for piece in HEADER.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        let suffix = if routines.contains(&word) { "_" } else { "" };
        text.extend([word, suffix, &piece[word.len()..]]);
    }
    for name in routines {
        text += &format!("      interface {name}\n        procedure {name}_\n      end interface\n");
    }
    text
}

/// An external routine that free-form `source` names, if nothing in it can give the routine the right linker name.
pub fn routine_without_interface(source: &[u8]) -> Option<&'static str> {
    let source = String::from_utf8_lossy(source).to_ascii_lowercase();
    let code = source.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split('!').next());
    let words: Vec<&str> = code.flat_map(|line| line.split(is_separator)).collect();
    if words.contains(&"openacc") || words.contains(&"acc_wait_") {
        return None;
    }
    // The user may have declared the C function on purpose.
    let is_bound = |name: &str| source.lines().any(|line| line.contains(name) && line.contains("bind"));
    external_routines().into_iter().find(|name| words.contains(name) && !is_bound(name))
}

/// The header's other routines are `bind(c)`, and have names that start with `accx_`.
fn external_routines() -> Vec<&'static str> {
    let words: Vec<&str> = HEADER.split(is_separator).collect();
    let declared = words.windows(2).filter(|pair| ["subroutine", "function"].contains(&pair[0]));
    declared.map(|pair| pair[1]).filter(|name| name.starts_with("acc_")).collect()
}

fn is_separator(letter: char) -> bool {
    !letter.is_ascii_alphanumeric() && letter != '_'
}
