//! On the multicore target, records the loops that an OpenMP directive could stand before, and the `atomic` directives.

use std::slice;

use crate::directive::{Api, Kind};
use crate::front::CompilerFamily;
use crate::front::c::context::Lowerer;
use crate::front::c::directives::Placed;
use crate::front::c::host::LoopText;
use crate::front::c::parse::ast::ExprKind::{Assign, Binary};
use crate::front::c::parse::ast::{self, Expr};
use crate::front::c::parse::lexer::{self, Lexer, Token, TokenKind};
use crate::ir::BinaryOp::{Add, BitAnd, BitOr, BitXor, Multiply, Subtract};
use crate::ir::{self, Loop, SourceLoop, Type};
use crate::source::TextRange;

impl Lowerer<'_> {
    /// `header` is the text from `for` to the loop's body, and its condition compares values of type `compared`.
    pub fn note_source_loop(&mut self, counted: &Loop, compared: &Type, source: SourceLoop, header: TextRange) {
        let tokens = lexer::code(self.text, header);
        let index = self.unit.variables.get(counted.index.0 as usize);
        let Some(index) = index.filter(|index| index.ty.is_integer() && is_canonical(&tokens, &index.name)) else {
            return;
        };
        let (name, has_mixed_types) = (index.name.clone(), index.ty != *compared);
        // gcc crashes on an OpenMP loop whose index is an enumeration.
        if self.dialect.family == CompilerFamily::Gnu && self.may_be_enumerated(&name, header) {
            return;
        }
        self.unit.source_loops.insert(counted.label, SourceLoop { has_mixed_types, ..source });

        let words = Vec::from_iter(tokens[2..].iter().map(|token| String::from_utf8_lossy(token.text)));
        let mut clauses = words.split(|word| word == ";").map(|words| words.join(" "));
        let mut next = || clauses.next().expect("a canonical header has three clauses");
        let (keyword, hints) = (tokens[0].at, self.directives.loop_hints(TextRange::new(0, header.start)));
        let is_adjacent = |hint: &&TextRange| is_blank(self.text, hint.end, keyword.start);
        let hints = hints.iter().rev().take_while(is_adjacent).copied().collect();
        self.host.loops.insert(counted.label, LoopText { keyword, hints, start: next(), condition: next() });
    }

    /// Finds the `atomic` directives that become OpenMP's, and the variables that are local to a thread.
    pub fn note_source_threads(&mut self) {
        let directives = self.directives;
        let mut tokens = Lexer::new(self.text, TextRange::new(0, self.text.len()));
        let mut own_atomics = Vec::new();
        while let Some(token) = tokens.next() {
            if matches!(token.text, b"_Thread_local" | b"thread_local" | b"__thread") {
                let declaration = Vec::from_iter(tokens.by_ref().take_while(|token| !token.is(";")));
                self.unit.thread_locals.extend(declaration.iter().map(|token| token.spelling().to_owned()));
            } else if token.kind == TokenKind::Directive && (self.dialect.openmp || self.dialect.openmp_target) {
                match &Vec::from_iter(Lexer::within(self.text, token.at))[..] {
                    [_, omp, name, ..] if omp.is("omp") && name.is("atomic") => own_atomics.push(token.at),
                    [_, omp, name, list @ ..] if omp.is("omp") && name.is("threadprivate") => {
                        self.unit.thread_locals.extend(list.iter().map(|token| token.spelling().to_owned()));
                    }
                    _ => {}
                }
            }
        }

        for Placed { line, directive, .. } in &directives.all {
            // A statement that has OpenMP's `atomic` too must not get a second.
            let is_adjacent = |own: &TextRange| is_blank(self.text, own.end.min(line.end), own.start.max(line.start));
            match (directive.api, directive.kind) {
                (Api::OpenAcc, Kind::Atomic(_)) if own_atomics.iter().any(is_adjacent) => {}
                (_, Kind::Atomic(_)) => self.host.atomics.push(*line),
                (Api::OpenMp, _) if !self.dialect.openmp => self.host.silenced.push(*line),
                _ => {}
            }
        }
    }

    /// Adapts the statement under the `atomic` directive on `line` to OpenMP. `block` is its IR.
    pub fn adapt_atomic(&mut self, line: TextRange, statement: &ast::Stmt, block: &[ir::Stmt]) {
        let is_complex = |stmt: &ir::Stmt| {
            matches!(&stmt.kind, ir::StmtKind::Atomic(atomic)
                if matches!(atomic.target.ty, Type::Complex(_)))
        };
        self.host.critical_sections.extend(ir::any_stmt(block, &is_complex).then_some(line));

        let parts =
            if let ast::StmtKind::Compound(parts) = &statement.kind { parts } else { slice::from_ref(statement) };
        for part in parts {
            if let ast::StmtKind::Expression(Some(assignment)) = &part.kind {
                self.bracket_operand(assignment);
            }
        }
    }

    /// OpenMP refuses `x = x + a - b`, so this makes it `x = x + ((T)0 + a - b)`. Likewise for other operators.
    fn bracket_operand(&mut self, assignment: &Expr) {
        let Assign(None, target, value) = &assignment.kind else { return };
        let (operators, symbol, identity) = match value.kind {
            Binary(Add | Subtract, ..) => (&[Add, Subtract][..], '+', "0"),
            Binary(Multiply, ..) => (&[Multiply][..], '*', "1"),
            Binary(BitAnd, ..) => (&[BitAnd][..], '&', "-1"),
            Binary(BitOr, ..) => (&[BitOr][..], '|', "0"),
            Binary(BitXor, ..) => (&[BitXor][..], '^', "0"),
            _ => return self.bracket_operand(value),
        };
        let (mut first, mut terms) = (value, 0);
        while let Binary(op, left, _) = &first.kind
            && operators.contains(op)
        {
            (first, terms) = (left, terms + 1);
        }

        let spelling = |at| Vec::from_iter(lexer::code(self.text, at).into_iter().map(|token| token.text)).join(&b' ');
        let target = spelling(target.at);
        if terms > 1 && spelling(first.at) == target {
            let opening = format!(" {symbol} ((__typeof__({})){identity}", String::from_utf8_lossy(&target));
            let insertions = [(first.at.end, opening), (value.at.end, ")".into())];
            self.host.replacements.extend(insertions.map(|(at, text)| (TextRange::new(at, at), text)));
        }
    }
}

/// Whether a part of the text holds nothing but pragmas and line markers.
fn is_blank(text: &[u8], start: usize, end: usize) -> bool {
    Lexer::new(text, TextRange::new(start, end)).all(|token| token.kind == TokenKind::Directive)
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
