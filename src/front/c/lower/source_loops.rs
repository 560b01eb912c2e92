//! On the multicore target, records the loops that an OpenMP directive could stand before.

use crate::front::c::context::Lowerer;
use crate::front::c::host::LoopText;
use crate::front::c::parse::lexer::{self, Token};
use crate::ir::{Loop, SourceLoop, Type};
use crate::source::TextRange;

impl Lowerer<'_> {
    /// `header` is the text from `for` to the loop's body, and its condition compares values of type `compared`.
    pub fn note_source_loop(&mut self, counted: &Loop, compared: &Type, header: TextRange) {
        let tokens = lexer::code(self.text, header);
        let index = self.unit.variables.get(counted.index.0 as usize);
        let Some(index) = index.filter(|index| index.ty.is_integer() && is_canonical(&tokens, &index.name)) else {
            return;
        };
        let source = SourceLoop { depth: 1, has_mixed_types: index.ty != *compared, ..SourceLoop::default() };
        self.unit.source_loops.insert(counted.label, source);

        let words = Vec::from_iter(tokens[2..].iter().map(|token| String::from_utf8_lossy(token.text)));
        let mut clauses = words.split(|word| word == ";").map(|words| words.join(" "));
        let mut next = || clauses.next().expect("a canonical header has three clauses");
        self.host.loops.insert(counted.label, LoopText { keyword: tokens[0].at, start: next(), condition: next() });
    }
}

/// OpenMP's canonical form, which is stricter than what accx accepts: `for (i = a; i < b; i += c)`.
fn is_canonical(header: &[Token], index: &str) -> bool {
    let [_, _, inside @ .., _] = header else { return false };
    let mut depth = 0;
    let outermost = inside.iter().filter(|token| {
        depth += i32::from(token.is("(") || token.is("[")) - i32::from(token.is(")") || token.is("]"));
        depth == 0
    });
    let words: Vec<&[u8]> = outermost.map(|token| token.text).collect();
    let parts: Vec<&[&[u8]]> = words.split(|word| *word == b";").collect();
    let ([start, condition, step], index) = (&parts[..], index.as_bytes()) else { return false };

    let sets_index = start.windows(2).any(|pair| pair == [index, b"="]);
    let is_order = |word: &[u8]| matches!(word, b"<" | b"<=" | b">" | b">=");
    let compares_index = matches!(condition, [first, op, ..] if *first == index && is_order(op))
        || matches!(condition, [.., op, last] if *last == index && is_order(op));
    let steps_index = match step {
        [b"++" | b"--", name] | [name, b"++" | b"--"] | [name, b"+=" | b"-=", ..] => *name == index,
        [name, b"=", again, b"+" | b"-", _] => *name == index && *again == index,
        _ => false,
    };
    let mentions = inside.iter().filter(|token| token.text == index).count();
    let is_only_counter = mentions == 3 + usize::from(step.get(1) == Some(&&b"="[..]));
    let has_statements = inside.iter().any(|token| token.is("{"));
    !has_statements && is_only_counter && sets_index && compares_index && steps_index && !words.contains(&&b","[..])
}
