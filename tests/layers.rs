//! Keeps the architecture's rules about who may use what.

use std::fs;
use std::path::{Path, PathBuf};

/// Each Rust file under `src` that belongs to a module and is not a test, with that module's name and the file's text.
fn sources() -> Vec<(String, PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut pending, mut sources) = (vec![root.clone()], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let relative = path.strip_prefix(&root).unwrap().to_owned();
            let module = relative.with_extension("").iter().next().unwrap().to_string_lossy().into_owned();
            sources.push((module, relative, fs::read_to_string(path).unwrap()));
        }
    }
    sources.retain(|(module, path, _)| {
        module != "lib" && module != "main" && !path.iter().any(|part| part == "tests" || part == "tests.rs")
    });
    sources
}

/// The lines that are neither comments nor part of a file's unit tests, which may use any layer.
fn code(text: &str) -> String {
    let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    product.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

/// The first name of each path that follows `prefix`, whether alone or in braces.
fn names_after(code: &str, prefix: &str) -> Vec<String> {
    let name = |text: &str| text.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
    let mut names = Vec::new();
    for rest in code.split(prefix).skip(1) {
        names.push(name(rest));
        let mut depth = 0;
        for (at, character) in rest.char_indices() {
            depth += i32::from(character == '{') - i32::from(character == '}');
            match (depth, character) {
                (..=0, _) => break,
                (1, '{' | ',') => names.push(name(&rest[at + 1..])),
                _ => {}
            }
        }
    }
    names
}

fn assert_none(problem: impl Fn(&str, &Path, &str) -> Option<String>) {
    let describe = |(module, path, text): &(String, PathBuf, String)| {
        problem(module, path, text).map(|problem| format!("src/{} {problem}", path.display()))
    };
    let problems: Vec<String> = sources().iter().filter_map(describe).collect();
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn imports_run_one_way() {
    let layers: Vec<String> = names_after(include_str!("../src/lib.rs"), "pub mod ");
    assert_none(|module, path, text| {
        let later = &layers[layers.iter().position(|layer| layer == module).unwrap() + 1..];
        let to_root = "super::".repeat(path.iter().count() - usize::from(path.ends_with("mod.rs")));
        let mut used = ["crate::", &to_root].into_iter().flat_map(|prefix| names_after(&code(text), prefix));
        used.find(|name| later.contains(name)).map(|name| format!("uses the later module `{name}`"))
    });
}

#[test]
fn analysis_and_planning_do_not_know_the_language() {
    assert_none(|module, path, text| {
        let is_neutral = ["analysis", "lint", "plan"].contains(&module) || path.starts_with("back/cuda");
        let uses_front = names_after(&code(text), "crate::").iter().any(|name| name == "front");
        (is_neutral && uses_front).then(|| "uses the front end".to_owned())
    });
}

#[test]
fn only_parsers_see_tree_sitter() {
    assert_none(|module, _, text| {
        let sees = !["front", "directive"].contains(&module) && code(text).contains("tree_sitter");
        sees.then(|| "uses tree-sitter".to_owned())
    });
}

#[test]
fn only_the_driver_touches_files_and_processes() {
    assert_none(|module, _, text| {
        let mut used = names_after(&code(text), "std::").into_iter();
        let outside = used.find(|name| module != "driver" && ["fs", "process", "env"].contains(&name.as_str()));
        outside.map(|name| format!("uses std::{name}"))
    });
}

#[test]
fn every_file_opens_with_its_job() {
    assert_none(|_, _, text| (!text.starts_with("//!")).then(|| "does not open with a `//!` comment".to_owned()));
}

#[test]
fn every_row_of_the_support_table_names_cases_that_exist() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(root.join("docs/support.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with("|---")).skip(1).take_while(|line| !line.is_empty());
    for row in rows {
        for case in row.trim_end_matches(" |").rsplit(" | ").next().unwrap().split(", ") {
            assert!(root.join("testdata/cases").join(case.trim_matches('`')).exists(), "{case} in: {row}");
        }
    }
}
