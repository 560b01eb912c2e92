//! The multicore target's edits: OpenMP directives on the parallel loops, and on the `atomic` statements.

use super::Rewriter;
use super::passing::Lines;
use super::splice::Precedence;
use crate::back::host::threads::clauses;
use crate::front::fortran::host::{HostInput, HostText, LoopText};
use crate::ir::{ReductionOp, ThreadClause, ThreadedLoop};
use crate::source::TextRange;

/// How much of a clause fits on a line with the deepest indentation.
const CLAUSE_COLUMNS: usize = 64;

/// Returns whether the text now needs OpenMP.
pub fn rewrite(rewriter: &mut Rewriter) -> bool {
    let (host, unit) = (rewriter.host, rewriter.unit);
    let Some(multicore) = &host.multicore else { return false };
    let directives = directives(&host.text);
    let is_atomic = |it: &Directive| it.is("!$accatomic") || multicore.has_own_atomics && it.is("!$ompatomic");
    if unit.threaded_loops.is_empty() && !directives.iter().any(is_atomic) {
        return false;
    }

    let mut is_translated = false;
    for directive in &directives {
        // A statement that has OpenMP's `atomic` too must not get a second.
        if directive.is("!$accatomic") {
            let neighbours = directives[directives.partition_point(|it| it.group < directive.group)..].iter();
            let mut neighbours = neighbours.take_while(|it| it.group == directive.group);
            is_translated = !multicore.has_own_atomics || !neighbours.any(|it| it.is("!$ompatomic"));
        }
        let is_atomic =
            |family| directive.is(&format!("{family}atomic")) || directive.is(&format!("{family}endatomic"));
        let is_pure = multicore.pure_procedures.iter().any(|pure| pure.range().contains(&directive.lines[0]));
        let is_wanted = multicore.has_own_openmp || multicore.has_own_atomics && is_atomic("!$omp") && !is_pure;
        for &start in &directive.lines {
            if is_atomic("!$acc") && is_translated && !is_pure {
                rewriter.splicer.replace(TextRange::new(start, start + "!$acc".len()), "!$omp".into());
            } else if is_openmp(&host.text[start..]) && !is_wanted {
                rewriter.splicer.replace(TextRange::new(start + 1, start + 2), "!".into());
            }
        }
    }

    for threaded in &unit.threaded_loops {
        let text = &multicore.loops[&threaded.label];
        if !multicore.has_own_openmp || !has_own_directive(host, text) {
            add_directive(rewriter, threaded, text);
        }
    }
    true
}

/// A line that starts with `!$`, and its continuations.
struct Directive {
    /// Where the sentinel of each line starts.
    lines: Vec<usize>,
    /// Its first line in lower case, without blanks.
    letters: Vec<u8>,
    /// Directives with no code between them have the same number.
    group: usize,
}

impl Directive {
    fn is(&self, opening: &str) -> bool {
        self.letters.starts_with(opening.as_bytes())
    }
}

fn directives(text: &[u8]) -> Vec<Directive> {
    let (mut directives, mut end, mut group, mut is_continued) = (Vec::<Directive>::new(), 0, 0, false);
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        end += line.len();
        let content = line.trim_ascii_start();
        if !content.starts_with(b"!$") {
            if !matches!(content, [] | [b'!' | b'#', ..]) {
                (group, is_continued) = (group + 1, false);
            }
            continue;
        }

        let start = end - content.len();
        match directives.last_mut().filter(|_| is_continued) {
            Some(directive) => directive.lines.push(start),
            None => {
                let letters = content.iter().filter(|byte| !byte.is_ascii_whitespace()).map(u8::to_ascii_lowercase);
                directives.push(Directive { lines: vec![start], letters: letters.collect(), group });
            }
        }
        let code = content[1..].split(|&byte| byte == b'!').next().expect("a split has a first part");
        is_continued = code.trim_ascii_end().ends_with(b"&");
    }
    directives
}

fn is_openmp(line: &[u8]) -> bool {
    matches!(line, [b'!', b'$', b' ' | b'\t' | b'&', ..])
        || line.get(..5).is_some_and(|it| it.eq_ignore_ascii_case(b"!$omp"))
}

/// Whether the user's own OpenMP already shares the loop. Its directive may stand on either side of OpenACC's.
fn has_own_directive(host: &HostText, LoopText { statement, .. }: &LoopText) -> bool {
    let translated = host.translated_openmp.iter().rfind(|directive| directive.end <= statement.start);
    let text = &host.text[translated.map_or(0, |directive| directive.end)..statement.start];
    let before = text.rsplit(|&byte| byte == b'\n').skip(1).map(<[u8]>::trim_ascii_start);
    let comments = before.take_while(|line| matches!(line, [] | [b'!' | b'#', ..]));
    comments.filter(|line| is_openmp(line)).any(super::openmp::opens_loop)
}

fn add_directive(rewriter: &mut Rewriter, threaded: &ThreadedLoop, text: &LoopText) {
    let value = |input| match &rewriter.host[input] {
        HostInput::Integer(text) => text.clone(),
        HostInput::Constant(count) => count.to_string(),
        _ => rewriter.passer.condition(input),
    };
    // No branch may enter OpenMP's loop, so its label moves to a statement of its own.
    let mut lines = Vec::from_iter(text.label.map(|label| format!("{label} continue")));
    // `lastprivate` does not set the index of a loop with no iterations.
    lines.extend(text.start.clone().filter(|_| threaded.is_guarded));
    let (allocations, releases) = allocate_reduced(rewriter, threaded, text);
    lines.extend(allocations);
    rewriter.splicer.after(text.statement.end, text.statement.start, Precedence::Action, releases);
    lines.push("!$omp parallel do".to_owned());
    for clause in clauses(threaded, operator, &value) {
        // With a mark at both ends, a line may break anywhere.
        for part in Vec::from_iter(format!(" {clause}").chars()).chunks(CLAUSE_COLUMNS) {
            lines.last_mut().expect("the directive has a line").push('&');
            lines.push(format!("!$omp&{}", String::from_iter(part)));
        }
    }

    // `do concurrent` becomes a nest of `do` loops, the innermost of which has the original's name and its `end do`.
    if !text.counters.is_empty() {
        for (depth, index) in threaded.order.iter().enumerate() {
            let (_, bounds) = text.counters.iter().find(|(name, _)| name == index).expect("the index is the loop's");
            let name = text.name.as_ref().filter(|_| depth + 1 == text.counters.len());
            lines.push(format!("{}do {index} = {bounds}", name.map_or(String::new(), |name| format!("{name}: "))));
        }
        lines.extend(text.mask.iter().map(|mask| format!("if (.not. ({mask})) cycle")));
        rewriter.splicer.blank(TextRange::new(text.statement.start, text.header.end));
        let ends = vec!["end do".to_owned(); text.counters.len() - 1];
        rewriter.splicer.after(text.statement.end, text.statement.start, Precedence::EndOfNest, ends);
    } else if text.label.is_some() {
        let digits = rewriter.host.text[text.statement.range()].iter().take_while(|byte| byte.is_ascii_digit()).count();
        rewriter.splicer.blank(TextRange::new(text.statement.start, text.statement.start + digits));
    }
    rewriter.splicer.before(text.statement.start, Precedence::LoopDirective, lines);
}

/// OpenMP cannot reduce an allocatable that is not allocated, even if the loop never reaches it. Returns the statements
/// that give each one an empty allocation before the loop, and those that undo that after it.
fn allocate_reduced(rewriter: &Rewriter, threaded: &ThreadedLoop, text: &LoopText) -> (Lines, Lines) {
    let (mut before, mut after) = (Lines::new(), Lines::new());
    let reduced = threaded.clauses.iter().filter(|(clause, _)| matches!(clause, ThreadClause::Reduction(_)));
    for (number, (name, &rank)) in reduced.filter_map(|(_, name)| text.allocatables.get_key_value(name)).enumerate() {
        let (flag, allocated) = (format!("accx_is_absent_{number}"), rewriter.passer.intrinsic("allocated"));
        let shape = if rank == 0 { String::new() } else { format!("({})", vec!["0"; rank].join(", ")) };
        before.push(format!("associate ({flag} => .not. {allocated}({name}))"));
        before.push(format!("if ({flag}) allocate ({name}{shape})"));
        after.splice(0..0, [format!("if ({flag}) deallocate ({name})"), "end associate".into()]);
    }
    (before, after)
}

fn operator(op: ReductionOp) -> &'static str {
    match op {
        ReductionOp::Add => "+",
        ReductionOp::Multiply => "*",
        ReductionOp::Max | ReductionOp::Maxval => "max",
        ReductionOp::Min | ReductionOp::Minval => "min",
        ReductionOp::BitAnd => "iand",
        ReductionOp::BitOr => "ior",
        ReductionOp::BitXor => "ieor",
        ReductionOp::And => ".and.",
        ReductionOp::Or => ".or.",
        ReductionOp::Equivalent => ".eqv.",
        ReductionOp::NotEquivalent => ".neqv.",
    }
}
