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

    /// One statement or declaration, over several lines if it is long.
    pub fn line(&mut self, text: impl AsRef<str>) {
        let (mut rest, mut depth) = (text.as_ref(), self.depth);
        while let Some(space) = best_break(rest, WIDTH.saturating_sub(2 * depth).max(WIDTH / 2)) {
            self.unbroken(depth, &rest[..space]);
            (rest, depth) = (&rest[space + 1..], self.depth + 2);
        }
        self.unbroken(depth, rest);
    }

    fn unbroken(&mut self, depth: usize, text: &str) {
        self.text.extend(std::iter::repeat_n("  ", if text.is_empty() { 0 } else { depth }).chain([text, "\n"]));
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

    /// `head(items)tail`, which opens a block if `tail` does.
    pub fn list(&mut self, head: &str, items: &[String], tail: &str) {
        self.line(format!("{head}({}){tail}", items.join(", ")));
        self.depth += usize::from(tail.ends_with('{'));
    }

    /// Users' text cannot end the comment, or continue it over the next line.
    pub fn comment(&mut self, text: &str) {
        let text = text.replace(char::is_control, " ");
        let text = text.trim_end();
        self.unbroken(self.depth, &format!("// {text}{}", if text.ends_with(['\\', '/']) { " ." } else { "" }));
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

/// Where to break a line that is longer than `width`: after a comma or an operator, in as few brackets as possible.
fn best_break(line: &str, width: usize) -> Option<usize> {
    if line.len() <= width {
        return None;
    }
    let (mut nesting, mut is_quoted, mut best) = (0, false, None);
    let mut bytes = line.bytes().enumerate();
    while let Some((at, byte)) = bytes.next().filter(|&(at, _)| at <= width || best.is_none()) {
        match byte {
            b'\\' => bytes.next().into_iter().for_each(drop),
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'(' | b'[' | b'{' => nesting += 1,
            b')' | b']' | b'}' => nesting -= 1,
            b'<' if line[..at].ends_with(|c: char| c.is_ascii_alphanumeric()) => nesting += 1,
            b'>' if !line[..at].ends_with([' ', '-', '>']) => nesting -= 1,
            b' ' if at > width / 2 && line[..at].ends_with([',', '+', '-', '*', '/', '&', '|', '?', ':', ';', '=']) => {
                best = best.filter(|&(least, _)| least < nesting).or(Some((nesting, at)));
            }
            _ => {}
        }
    }
    best.map(|(_, at)| at)
}
