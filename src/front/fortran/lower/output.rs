//! `print`, `write` to the terminal, and `stop`, as formats for the device's `printf`.
//!
//! Values are exact and the layout is close: an `E` descriptor prints as `ES` does, a field never turns to stars,
//! and `trim` leaves its blanks.

use super::Lowerer;
use super::value::{Value, convert, int, select};
use crate::diag::Fallible;
use crate::front::fortran::ast::{self, ExprKind, StmtKind as Source};
use crate::front::fortran::visit::walk;
use crate::ir::{Expr, Intrinsic, StmtKind, Type};

/// The most arguments that one `printf` takes on a GPU.
const MOST_ARGUMENTS: usize = 32;

/// The most descriptors that repeat counts may expand a format to.
const LONGEST_FORMAT: usize = 10_000;

#[derive(Clone)]
enum Edit {
    Text(Vec<u8>),
    /// Its letters, its width and its number of digits.
    Data(String, Option<usize>, Option<usize>),
    /// `:`
    StopIfDone,
    /// Where the format starts again when items are left.
    Reversion,
}

#[derive(Default)]
struct Line {
    format: Vec<u8>,
    arguments: Vec<Expr>,
}

impl Line {
    fn text(&mut self, text: &[u8]) {
        self.format.extend(text.iter().flat_map(|&byte| std::iter::repeat_n(byte, 1 + usize::from(byte == b'%'))));
    }

    fn value(&mut self, conversion: &str, value: Expr) {
        self.format.extend(conversion.bytes());
        self.arguments.push(value);
    }
}

impl Lowerer<'_> {
    pub(super) fn stop(&mut self, is_error: bool, code: Option<&ast::Expr>) -> Fallible<()> {
        let mut line = Line::default();
        line.text(if is_error { b"ERROR STOP" } else { b"STOP" });
        if let Some(code) = code {
            let code = self.scalar(code)?;
            line.text(b" ");
            self.item(&mut line, code, "g", Some(0), None)?;
        }
        line.text(b"\n");
        self.emit(StmtKind::Stop(line.format, line.arguments));
        Ok(())
    }

    pub(super) fn write(
        &mut self,
        unit: Option<&ast::Expr>,
        format: Option<&ast::Expr>,
        has_controls: bool,
        items: &[ast::Expr],
    ) -> Fallible<()> {
        if has_controls || unit.is_some_and(|unit| !matches!(self.constant_integer(unit), Ok(0 | 6))) {
            return Err(
                self.unsupported("this form of `write`", "use `print`, or `write` with only a format and unit `*`")
            );
        }
        let items: Vec<ast::Expr> = items.iter().map(|item| self.untrimmed(item).clone()).collect();
        let (items, mut line) = (self.list_items(&items)?, Line::default());
        if let Some(format) = format {
            let edits = self.format_text(format)?;
            let edits = parse_format(&edits).ok_or_else(|| {
                self.unsupported("this format", "use `print *`, or the A, I, F, E, G, L and X descriptors")
            })?;
            let items = items.into_iter().map(|item| self.flat_elements(item)).collect::<Fallible<Vec<_>>>()?;
            self.formatted(&mut line, &edits, items.concat())?;
        } else {
            for item in items {
                self.listed(&mut line, item)?;
            }
        }
        line.text(b"\n");
        self.flush(&mut line);
        Ok(())
    }

    fn flush(&mut self, line: &mut Line) {
        let Line { format, arguments } = std::mem::take(line);
        if !format.is_empty() {
            self.emit(StmtKind::Print(format, arguments));
        }
    }

    fn listed(&mut self, line: &mut Line, item: Value) -> Fallible<()> {
        if matches!(&item, Value::Array(array) if array.constant_size().is_none_or(|size| size > MOST_ARGUMENTS)) {
            self.flush(line);
            return self.each_element(item, |this, element| {
                this.listed(line, Value::Scalar(element))?;
                this.flush(line);
                Ok(())
            });
        }
        for value in self.flat_elements(item)? {
            let width = match value.ty {
                Type::Int(size) => Some([4, 6, 11, 20][size.ilog2() as usize]),
                _ => None,
            };
            line.text(b" ");
            self.item(line, value, "g", width, None)?;
        }
        Ok(())
    }

    fn format_text(&mut self, format: &ast::Expr) -> Fallible<Vec<u8>> {
        let text = if let ExprKind::Integer(label, _) = &format.kind {
            let mut found = None;
            let unit = self.names[self.names.unit_of(self.frame.scope)].unit;
            walk(unit.map_or(&[], |unit| &unit.body), &mut |stmt| match &stmt.kind {
                Source::Format(text) if stmt.label == label.parse().ok() => found = Some(text.clone()),
                _ => {}
            });
            found
        } else {
            let text = self.scalar(format)?;
            self.constant_text(text)
                .and_then(|text| Some(text.trim_ascii().strip_prefix(b"(")?.strip_suffix(b")")?.to_vec()))
        };
        text.ok_or_else(|| self.unsupported("a format that is not constant", "use `print *` or a literal format"))
    }

    fn formatted(&mut self, line: &mut Line, edits: &[Edit], items: Vec<Expr>) -> Fallible<()> {
        let parts = |item: Expr| match item.ty {
            Type::Complex(size) => complex_parts(item, size).into(),
            _ => vec![item],
        };
        let (mut items, mut rest) = (items.into_iter().flat_map(parts).peekable(), edits);
        loop {
            for edit in rest {
                match edit {
                    Edit::Text(text) => line.text(text),
                    Edit::Data(letters, width, digits) => {
                        let Some(item) = items.next() else { return Ok(()) };
                        self.item(line, item, letters, *width, *digits)?;
                    }
                    Edit::StopIfDone if items.peek().is_none() => return Ok(()),
                    Edit::StopIfDone | Edit::Reversion => {}
                }
            }
            rest = &edits[edits.iter().rposition(|edit| matches!(edit, Edit::Reversion)).unwrap_or(0)..];
            if items.peek().is_none() {
                return Ok(());
            }
            if !rest.iter().any(|edit| matches!(edit, Edit::Data(..))) {
                return Err(self.invalid("the format has no descriptor for these items"));
            }
            line.text(b"\n");
        }
    }

    fn item(
        &mut self,
        line: &mut Line,
        value: Expr,
        letters: &str,
        width: Option<usize>,
        digits: Option<usize>,
    ) -> Fallible<()> {
        if line.arguments.len() >= MOST_ARGUMENTS {
            self.flush(line);
        }
        let field = width.filter(|&width| width > 0).map(|width| width.to_string()).unwrap_or_default();
        let precision =
            |default: Option<usize>| digits.or(default).map(|digits| format!(".{digits}")).unwrap_or_default();
        match value.ty {
            Type::Int(_) if letters == "z" || letters == "o" => {
                let Type::Int(size) = value.ty else { return Ok(()) };
                let bits = value.convert(&Type::Unsigned(size)).convert(&Type::Unsigned(8));
                line.value(&format!("%{field}{}ll{}", precision(None), if letters == "z" { 'X' } else { 'o' }), bits);
            }
            Type::Int(size) => {
                let (length, ty) = if size == 8 { ("ll", Type::I64) } else { ("", Type::I32) };
                let precision = if letters == "i" { precision(None) } else { String::new() };
                line.value(&format!("%{field}{precision}{length}d"), convert(value, &ty));
            }
            Type::Bool(_) => line.value(&format!("%{field}c"), select(value, int(b'T'.into()), int(b'F'.into()))),
            Type::Real(size) => {
                let style = match letters {
                    "f" => 'f',
                    "g" => 'G',
                    _ => 'E',
                };
                line.value(
                    &format!("%#{field}{}{style}", precision(Some(if size == 4 { 9 } else { 17 }))),
                    convert(value, &Type::F64),
                );
            }
            Type::Complex(size) => {
                for (opening, part) in [b"(", b","].into_iter().zip(complex_parts(value, size)) {
                    line.text(opening);
                    self.item(line, part, letters, width, digits)?;
                }
                line.text(b")");
            }
            _ if self.text_length(&value.ty).is_some() => {
                let characters = self.characters(value)?;
                let width = width.filter(|&width| width > 0).unwrap_or(characters.len());
                line.text(&vec![b' '; width.saturating_sub(characters.len())]);
                for character in characters.into_iter().take(width) {
                    if line.arguments.len() >= MOST_ARGUMENTS {
                        self.flush(line);
                    }
                    match character.as_int() {
                        Some(code) => line.text(&[code as u8]),
                        None => line.value("%c", convert(character, &Type::I32)),
                    }
                }
            }
            _ => return Err(self.unsupported(format!("printing {}", self.spelled(&value.ty)), "print its components")),
        }
        Ok(())
    }
}

fn complex_parts(value: Expr, size: u8) -> [Expr; 2] {
    [convert(value.clone(), &Type::Real(size)), Expr::intrinsic(Intrinsic::Imaginary, vec![value], Type::Real(size))]
}

/// The descriptors of a format, with its repeats and groups written out.
fn parse_format(mut text: &[u8]) -> Option<Vec<Edit>> {
    let mut groups: Vec<(usize, Vec<Edit>)> = vec![(1, Vec::new())];
    loop {
        text = text.trim_ascii_start();
        let count = number(&mut text);
        let Some((&first, rest)) = text.split_first() else { break };
        text = rest;
        let (repeat, edits) = match first.to_ascii_lowercase() {
            b',' | b'p' => continue,
            b'*' | b'(' => {
                text = if first == b'*' { text.trim_ascii_start().strip_prefix(b"(")? } else { text };
                if let [(_, outermost)] = &mut groups[..] {
                    outermost.push(Edit::Reversion);
                }
                groups.push((if first == b'*' { 100 } else { count.unwrap_or(1) }, Vec::new()));
                continue;
            }
            b')' => groups.pop()?,
            b'x' => (count.unwrap_or(1), vec![Edit::Text(b" ".into())]),
            b'/' => (count.unwrap_or(1), vec![Edit::Text(b"\n".into())]),
            b':' => (1, vec![Edit::StopIfDone]),
            b'\'' | b'"' => {
                let (literal, rest) = text.split_at(text.iter().position(|&byte| byte == first)?);
                text = &rest[1..];
                let doubled = &rest[..usize::from(text.first() == Some(&first))];
                (1, vec![Edit::Text([literal, doubled].concat())])
            }
            letter @ (b'a' | b'i' | b'f' | b'e' | b'd' | b'g' | b'l' | b'z' | b'o') => {
                if letter == b'e' && text.first().is_some_and(|next| b"sSnN".contains(next)) {
                    text = &text[1..];
                }
                let width = number(&mut text);
                let mut after = |marks: &[u8]| {
                    text = text.split_first().filter(|(mark, _)| marks.contains(mark))?.1;
                    number(&mut text)
                };
                let (digits, _exponent) = (after(b"."), after(b"eE"));
                (count.unwrap_or(1), vec![Edit::Data(char::from(letter).into(), width, digits)])
            }
            _ => return None,
        };
        let (_, outer) = groups.last_mut().filter(|(_, outer)| outer.len() + repeat * edits.len() <= LONGEST_FORMAT)?;
        outer.extend(std::iter::repeat_n(edits, repeat).flatten());
    }
    groups.pop().filter(|_| groups.is_empty()).map(|(_, edits)| edits)
}

fn number(text: &mut &[u8]) -> Option<usize> {
    let (digits, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    *text = rest;
    std::str::from_utf8(digits).ok()?.parse().ok().map(|value: usize| value.min(LONGEST_FORMAT))
}
