//! When the edits go into the user's own file, and what that file then needs.

use std::path::{Path, PathBuf};

use super::rewrite;
use crate::back::host::LauncherCall;
use crate::diag::Diagnostics;
use crate::front::{self, Dialect, Environment, Input, Language};
use crate::source::Sources;

struct Headers<'a>(&'a [(&'a str, &'a str)]);

impl Environment for Headers<'_> {
    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        self.0.iter().find(|(name, _)| Path::new(name) == path).map(|(_, text)| text.as_bytes().to_vec())
    }

    fn find_include(&self, _: &Path, _: &Path) -> Option<PathBuf> {
        None
    }

    fn module_summary(&self, _: &str) -> Option<(PathBuf, Vec<u8>)> {
        None
    }

    fn module_file(&self, _: &str) -> Option<Vec<u8>> {
        None
    }

    fn ask_compiler(&self, _: &str, _: &[&str]) -> Option<Vec<u8>> {
        None
    }
}

/// The rewritten text of /src/a.c, unless the rewriter had to fall back on the preprocessed text.
fn spliced(original: &str, preprocessed: &str, headers: &[(&str, &str)]) -> Option<String> {
    let macro_options = vec!["-DSIZE=1".into(), "-DSIZE=2".into(), "-UDEBUG".into()];
    let dialect = Dialect { language: Language::C, macro_options, ..Dialect::default() };
    let input = Input {
        path: Path::new("/src/a.c"),
        original: original.as_bytes(),
        preprocessed: Some(preprocessed.as_bytes()),
        dialect: &dialect,
    };
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let (unit, text) = front::c::lower(input, &Headers(headers), &mut sources, &mut diagnostics);
    assert_eq!(diagnostics.into_sorted(), []);
    let call = |construct: &crate::ir::Construct| LauncherCall {
        symbol: "launch".into(),
        inputs: construct.data.iter().map(|clause| clause.operand.data).collect(),
    };
    let output = rewrite(&text, &unit, &unit.constructs.iter().map(call).collect::<Vec<_>>(), &sources);
    (!output.is_preprocessed).then(|| String::from_utf8(output.text).unwrap())
}

#[test]
fn comments_macros_and_line_numbers_are_kept() {
    let original = "void f(int a) {\n#pragma acc data \\\n  copy(a)\n  a = SIZE; /* two */\n}";
    let text = spliced(original, "void f(int a) {\n\n#pragma acc data copy(a)\n  a = 2;\n}", &[]).unwrap();
    assert!(text.ends_with("\n#line 4\n  a = SIZE; } /* two */\n}"), "{text}");
    assert!(text.contains("#ifndef SIZE\n#define SIZE 2\n#endif\n#undef DEBUG\n"), "{text}");
}

#[test]
fn a_place_inside_a_macro_is_not_guessed() {
    let preprocessed = "\nvoid f(int a) {\n#pragma acc data copy(a)\na = 1; a = 2;\n}";
    assert_eq!(
        spliced("#define TWO a = 1; a = 2\nvoid f(int a) {\n#pragma acc data copy(a)\nTWO;\n}", preprocessed, &[]),
        None
    );
    assert_eq!(spliced("\nvoid f(int a) {\n_Pragma(\"acc data copy(a)\")\na = 1; a = 2;\n}", preprocessed, &[]), None);
}

#[test]
fn a_macro_that_names_itself_is_not_expanded_twice() {
    let file = |definition, item| {
        format!("struct {{ int n; }} s;\n{definition}\nvoid f(void) {{\n#pragma acc update self({item})\n}}")
    };
    assert_eq!(spliced(&file("#define n s.n", "n"), &file("", "s.n"), &[]), None);
    assert!(spliced(&file("#define m s.n", "m"), &file("", "s.n"), &[]).is_some());
}

#[test]
fn headers_are_found_without_include_paths() {
    let (original, entered) =
        ("#include <b.h>\n", "# 1 \"/inc/b.h\" 1\n# 1 \"/other/c.h\" 1\n#pragma acc routine seq\nint g();\n");
    let with = |include| {
        spliced(original, entered, &[("/inc/b.h", include), ("/other/c.h", "#pragma acc routine seq\nint g();")])
    };
    assert_eq!(with("#include \"c.h\""), None);
    assert_eq!(with("#include NAME"), None);
    let text = spliced(
        original,
        &entered.replace("/other/", "/inc/"),
        &[("/inc/b.h", "#include \"c.h\""), ("/inc/c.h", "#pragma acc routine seq\nint g();")],
    );
    assert!(text.unwrap().ends_with("\"-Wunknown-pragmas\"\n#line 1 \"/src/a.c\"\n#include \"/inc/b.h\"\n"));
}
