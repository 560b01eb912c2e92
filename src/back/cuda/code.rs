//! Indented text, with the line markers that send compilers and profilers to the user's file.

use std::os::unix::ffi::OsStrExt;

use crate::source::{FileId, Sources, Span, quoted};

const WIDTH: usize = 120;

#[derive(Debug, Default)]
pub struct Code {
    pub text: String,
    depth: usize,
    /// Where the compiler takes the next line to be.
    position: Option<(FileId, u32)>,
}

impl Code {
    pub fn indented(depth: usize) -> Code {
        Code { depth, ..Code::default() }
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        if !text.as_ref().is_empty() {
            self.text.extend(std::iter::repeat_n("  ", self.depth));
        }
        self.text.extend([text.as_ref(), "\n"]);
        self.position.iter_mut().for_each(|(_, line)| *line += 1);
    }

    /// A line that ends in `{`; `head` may be empty.
    pub fn open(&mut self, head: impl AsRef<str>) {
        self.line(format!("{} {{", head.as_ref()).trim_start());
        self.depth += 1;
    }

    pub fn close(&mut self) {
        self.close_with("");
    }

    pub fn close_with(&mut self, tail: &str) {
        self.depth -= 1;
        self.line(format!("}}{tail}"));
    }

    /// `} else {` and the like.
    pub fn reopen(&mut self, head: &str) {
        self.close_with(&format!(" {head} {{"));
        self.depth += 1;
    }

    /// `head(items)tail`, over several lines if it is long.
    pub fn list(&mut self, head: &str, items: &[String], tail: &str) {
        let mut line = format!("{head}(");
        for (position, item) in items.iter().enumerate() {
            if 2 * self.depth + line.len() + item.len() + tail.len() + 2 > WIDTH && line.trim() != "" {
                self.line(line.trim_end());
                line = "    ".to_owned();
            }
            line.extend([item.as_str(), if position + 1 < items.len() { ", " } else { "" }]);
        }
        self.line(format!("{line}){tail}"));
        self.depth += usize::from(tail.ends_with('{'));
    }

    /// Users' text cannot end the comment, or continue it over the next line.
    pub fn comment(&mut self, text: &str) {
        let text = text.replace(char::is_control, " ");
        let text = text.trim_end();
        self.line(format!("// {text}{}", if text.ends_with(['\\', '/']) { " ." } else { "" }));
    }

    /// Makes the next line count as the first of `span`.
    pub fn mark(&mut self, sources: &Sources, span: Span) {
        let line = sources.line(span);
        match self.position.replace((span.file, line)) {
            Some(position) if position == (span.file, line) => {}
            Some(position) if position == (span.file, line - 1) => self.text.push('\n'),
            Some((file, _)) if file == span.file => self.text += &format!("#line {line}\n"),
            _ => self.text += &format!("#line {line} {}\n", file_literal(sources, span)),
        }
    }
}

pub fn file_literal(sources: &Sources, span: Span) -> String {
    quoted(sources.file(span.file).path.as_os_str().as_bytes())
}
