//! Rewrites a C file for the host compiler. Each directive becomes the calls that carry it out, and all other text
//! stays.
//!
//! `code` makes the edits, at positions in the preprocessed text. They are applied to the user's own file if `original`
//! can find the place of each one there. Otherwise, as when a directive comes from a macro or a header, the output is
//! the preprocessed text with the edits.

mod code;
mod includes;
mod original;
#[cfg(test)]
mod tests;

use self::code::{Code, Edit, EditKind};
use self::original::Original;
use super::{HostSource, LauncherCall};
use crate::front::c::HostText;
use crate::front::{CompilerFamily, OPENACC_VERSION};
use crate::ir::Unit;
use crate::source::{Edits, Expanded, Sources, quoted};

/// What generated code needs beyond accx_host.h.
const HELPERS: &str = "\
static __inline__ __attribute__((unused)) void accx_leave(char *scope) { (void)scope; accx_data_end(); }
static __inline__ __attribute__((unused)) accx_int accx_count(accx_int bytes, accx_int each) { return each ? bytes / each : 0; }
";

/// The part of accx_host.h that C uses. Preprocessed output needs it spelled out, since it cannot include the header.
const DECLARATIONS: &str = "\
typedef long accx_int;
typedef struct accx_dim { accx_int lower, extent, stride, indirect; } accx_dim;
void accx_pass_value(accx_int value);
void accx_pass_object(const volatile void *object, accx_int bytes) ADDRESS_ONLY;
void accx_pass_section(const volatile void *origin, accx_int element_bytes, int rank, const accx_dim *dims) ADDRESS_ONLY;
int accx_is_host_address(const volatile void *address) ADDRESS_ONLY;
int accx_is_mapped(const volatile void *address) ADDRESS_ONLY;
int accx_runs_on_host(void), accx_host_done(void), accx_routines_are_reentrant(void);
void accx_data_skip(void), accx_data_end(void), accx_wait_deferred(void);
void *accx_reserve_host(accx_int bytes, accx_int alignment), accx_release_host(void *holder);
void *accx_use_device(const char *file, int line, const char *name, int if_present), *accx_use_host(void);
";

pub fn rewrite(host: &HostText, unit: &Unit, calls: &[LauncherCall], sources: &Sources) -> HostSource {
    let Some(expanded) = &host.expanded else { return HostSource::default() };
    let code = Code::new(host, expanded, unit, calls, sources);
    let is_changed = !code.edits.is_empty();
    let needs_openmp = !unit.threaded_loops.is_empty() || !host.atomics.is_empty();
    match (!host.is_preprocessed).then(|| spliced(host, expanded, &code, sources)).flatten() {
        Some(text) => HostSource { text, is_preprocessed: false, is_changed, needs_openmp },
        None => HostSource {
            text: preprocessed(host, expanded, &code, sources),
            is_preprocessed: true,
            is_changed,
            needs_openmp,
        },
    }
}

/// The user's file with the edits applied. Returns `None` if an edit has no place in it, or if the result would need
/// `-I`.
fn spliced(host: &HostText, expanded: &Expanded, code: &Code, sources: &Sources) -> Option<Vec<u8>> {
    let file = sources.file(host.file);
    let original = Original::new(host, expanded, sources)?;

    let mut edits = Edits::default();
    let mut ranges = std::collections::HashSet::new();
    let mut leaves_pragmas = false;
    for edit in &code.edits {
        let range = match original.locate(edit) {
            None if edit.kind == EditKind::Cosmetic => {
                leaves_pragmas = true;
                continue;
            }
            located => located?,
        };
        // A file that includes itself has two directives on one line.
        if !range.is_empty() && !ranges.insert(range.clone()) || original.expands_again(&edit.text) {
            return None;
        }

        // If the edit changes the number of lines, a `#line` restores the numbering.
        let (first, last) = (file.line(range.start as u32), file.line(range.end as u32));
        if edit.kind == EditKind::Pragma {
            edits.insert(range.start, format!("\n{}\n#line {first}\n", edit.text));
            continue;
        }
        let resync = format!("\n#line {}", last + 1);
        edits.replace(
            range,
            if first == last && !edit.text.contains('\n') { edit.text.clone() } else { edit.text.clone() + &resync },
        );
    }
    for (range, path) in includes::resolved(host.file, sources)? {
        edits.replace(range, path);
    }

    let mut text = format!("#ifndef _OPENACC\n#define _OPENACC {OPENACC_VERSION}\n#endif\n");
    text += &macro_definitions(&host.macro_options)?;
    if !code.edits.is_empty() {
        text += &format!("#include <accx_host.h>\n{HELPERS}{}", code.declarations);
    }
    if leaves_pragmas {
        text += "#pragma GCC diagnostic ignored \"-Wunknown-pragmas\"\n";
    }
    text += &format!("#line 1 {}\n", quoted(file.path.as_os_str().as_encoded_bytes()));
    (!original.expands_again(&code.functions))
        .then(|| [text.as_bytes(), &edits.apply(&file.text), code.functions.as_bytes()].concat())
}

/// The `#define` and `#undef` lines that repeat the `-D` and `-U` options. They are harmless if the compiler gets those
/// options again. Returns `None` if an option cannot be written as one line.
fn macro_definitions(options: &[String]) -> Option<String> {
    let mut lines = String::new();
    for (position, option) in options.iter().enumerate() {
        let (head, value) = option.get(2..)?.split_once('=').unwrap_or((option.get(2..)?, "1"));
        let name = macro_name(option);
        if option.contains(['\n', '\r']) || option.contains("/*") || option.ends_with('\\') {
            return None;
        }
        if options[position + 1..].iter().all(|later| macro_name(later) != name) {
            lines += &if option.starts_with("-U") {
                format!("#undef {name}\n")
            } else {
                format!("#ifndef {name}\n#define {head} {value}\n#endif\n")
            };
        }
    }
    Some(lines)
}

fn macro_name(option: &str) -> &str {
    option.get(2..).unwrap_or_default().split(['=', '(']).next().expect("a split has a first part")
}

/// The preprocessed text with the edits applied.
fn preprocessed(host: &HostText, expanded: &Expanded, code: &Code, sources: &Sources) -> Vec<u8> {
    let mut edits = Edits::default();
    for Edit { at, text, kind } in &code.edits {
        let origin = expanded.origin(at.end);
        if *kind == EditKind::Pragma {
            let path = quoted(sources.file(origin.file).path.as_os_str().as_encoded_bytes());
            edits.insert(at.start, format!("\n{text}\n# {} {path}\n", origin.line));
            continue;
        }
        let marker = format!(
            "\n# {} {}",
            origin.line + 1,
            quoted(sources.file(origin.file).path.as_os_str().as_encoded_bytes())
        );
        edits.replace(at.range(), if text.contains('\n') { text.clone() + &marker } else { text.clone() });
    }

    let address_only =
        if host.family == CompilerFamily::Gnu { " __attribute__((__access__(__none__, 1)))" } else { "" };
    let main = format!("# 1 {}\n", quoted(sources.file(host.file).path.as_os_str().as_encoded_bytes()));
    let declarations = DECLARATIONS.replace(" ADDRESS_ONLY", address_only);
    let prologue = if code.edits.is_empty() {
        String::new()
    } else {
        format!("{main}{declarations}{HELPERS}{}{main}", code.declarations)
    };
    [prologue.as_bytes(), &edits.apply(&expanded.text), code.functions.as_bytes()].concat()
}
