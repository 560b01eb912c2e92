//! The source with its diagnostics under the lines they are about, for `accx explain`.

use std::collections::BTreeMap;

use super::Record;
use super::human::printable;
use crate::source::{File, FileId};
use crate::translate::Translation;

/// A file's diagnostics by line.
pub type Notes = BTreeMap<u32, Vec<Record>>;

/// The main file, and each included file that has something to show.
pub fn annotated_files(translation: &Translation) -> Vec<(FileId, &File, Notes)> {
    let Translation { sources, diagnostics, output, .. } = translation;
    let mut files = Vec::new();
    for (id, file) in sources.files() {
        let mut notes = Notes::new();
        for diagnostic in diagnostics.iter().filter(|diagnostic| diagnostic.span.file == id) {
            notes.entry(sources.line(diagnostic.span)).or_default().push(Record::of(diagnostic, sources));
        }
        let has_kernels = output.iter().flat_map(|output| &output.kernels.parts).any(|(span, _)| span.file == id);
        if files.is_empty() || has_kernels || !notes.is_empty() {
            files.push((id, file, notes));
        }
    }
    files
}

/// Each line's number and text.
pub fn lines(file: &File) -> impl Iterator<Item = (u32, String)> {
    let count = file.line_count() - u32::from(file.text.ends_with(b"\n"));
    (1..=count).map(|line| (line, printable(&file.text[file.line_range(line)])))
}

/// A diagnostic's other places, and its next step if it is more than a remark.
pub fn details(note: &Record) -> Vec<String> {
    let labels = note.labels.iter().map(|label| match label.place.file == note.place.file {
        true => format!("line {}: {}", label.place.line, label.message),
        false => format!("{}:{}: {}", label.place.file, label.place.line, label.message),
    });
    labels.chain((note.severity != "remark").then(|| format!("help: {}", note.help))).collect()
}

pub fn render(translation: &Translation) -> String {
    let mut text = String::new();
    for (_, file, notes) in annotated_files(translation) {
        let width = file.line_count().to_string().len();
        text += &format!("{}\n", file.path.display());
        for (number, line) in lines(file) {
            text += format!("{number:width$} | {line}").trim_end();
            text.push('\n');
            let margin = format!("{:width$} = {}", "", &line[..line.len() - line.trim_start().len()]);
            for note in notes.get(&number).into_iter().flatten() {
                text += &format!("{margin}^ {}[{}]: {}\n", note.severity, note.code, note.message);
                text.extend(details(note).iter().map(|detail| format!("{margin}    {detail}\n")));
            }
        }
    }
    text
}
