//! Each line of testdata/cases/passes that is marked `optimised: PASS` gets that pass's remark, unless the pass is off.
//! tests/cases.rs checks what those programs compute.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

/// The lines that a pass reports on.
fn reported_lines(source: &Path, pass: &str, options: &[&str]) -> Vec<u64> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_accx"));
    command.args(options).args(["--remarks", "check", "--message-format=json"]).arg(source);
    let output = command.args(["--", "-ffast-math"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    let remarks = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().map(Result::unwrap);
    let own = remarks.filter(|remark| remark["message"].as_str().unwrap().ends_with(&format!("({pass})")));
    own.map(|remark| remark["line"].as_u64().unwrap()).collect()
}

#[test]
fn marked_passes_run_and_can_be_switched_off() {
    let mut marks = 0;
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/cases/passes")).unwrap() {
        let source = entry.unwrap().path();
        for (line, text) in (1..).zip(fs::read_to_string(&source).unwrap().lines()) {
            let Some((_, mark)) = text.split_once("optimised: ") else { continue };
            let pass = mark.split_whitespace().next().unwrap();
            let lines = reported_lines(&source, pass, &[]);
            assert!(lines.contains(&line), "{}:{line}: {pass} ran on lines {lines:?}", source.display());
            assert_eq!(reported_lines(&source, pass, &["--disable-pass", pass]), [0; 0]);
            marks += 1;
        }
    }
    assert!(marks > 0);
}
