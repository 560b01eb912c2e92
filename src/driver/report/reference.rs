//! The reference page for diagnostics, generated from their codes.

use crate::diag::{Severity, codes};

/// The text of `docs/diagnostics.md`.
pub fn reference_page() -> String {
    let mut page = include_str!("reference.md").to_owned();
    for (title, severity) in
        [("Errors", Severity::Error), ("Warnings", Severity::Warning), ("Remarks", Severity::Remark)]
    {
        page += &format!("\n## {title}\n\n| Code | Meaning | Next step |\n|---|---|---|\n");
        let mut listed: Vec<_> = codes::all().filter(|code| code.severity == severity).collect();
        listed.sort_by_key(|code| code.name);
        for code in listed {
            let [meaning, help] = [code.explanation, code.help].map(|text| text.replace('|', "\\|"));
            page += &format!("| `{}` | {meaning} | {help} |\n", code.name);
        }
    }
    page
}
