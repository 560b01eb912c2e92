//! The commands in the README and the tutorial work, and print what those pages show.

use std::fs;

use crate::support::{Project, assert_has, repository};

/// The lines of a page's code blocks in one language.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(repository().join(page)).unwrap();
    let own = text.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
    own.flat_map(str::lines).map(str::to_owned).collect()
}

fn with_examples() -> Project {
    let project = Project::new(&[]);
    project.run(&format!("mkdir testdata && cp -R '{}/testdata/examples' testdata", repository().display()));
    project
}

/// Runs each `$` line. The lines after it must be in its output, with `...` standing for anything.
fn replay(page: &str) {
    let (project, lines, mut output) = (with_examples(), blocks(page, "console"), String::new());
    assert!(!lines.is_empty());
    for line in lines {
        match line.strip_prefix("$ ") {
            Some(command) => output = project.run(&format!("exec 2>&1; {command}")),
            None => line.split("...").for_each(|part| assert_has(&output, part.trim())),
        }
    }
}

#[test]
fn the_tutorial_replays() {
    replay("docs/tutorial.md");
}

#[test]
fn the_readme_replays() {
    replay("README.md");
}

#[test]
fn the_readme_shows_the_kernel_that_its_command_writes() {
    let (project, commands) = (with_examples(), blocks("README.md", "sh"));
    project.run(&commands[0].replace("cargo run --", "accx"));
    let (source, kernels) = (project.read("testdata/examples/saxpy.F90"), project.read("out/saxpy.kernels.cu"));
    blocks("README.md", "fortran").iter().for_each(|line| assert_has(&source, line));
    blocks("README.md", "cuda").iter().for_each(|line| assert_has(&kernels, line));
}
