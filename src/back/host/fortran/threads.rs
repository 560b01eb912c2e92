//! The multicore target's edits: OpenMP directives on the parallel loops, and on the `atomic` statements.

use super::Rewriter;
use super::splice::Precedence;
use crate::back::host::threads::clauses;
use crate::front::fortran::host::{HostInput, HostText, LoopText};
use crate::ir::{ReductionOp, ThreadedLoop};
use crate::source::TextRange;

/// How much of a clause fits on a line with the deepest indentation.
const CLAUSE_COLUMNS: usize = 64;

/// Returns whether the text now needs OpenMP.
pub fn rewrite(rewriter: &mut Rewriter) -> bool {
    let (host, unit) = (rewriter.host, rewriter.unit);
    let Some(multicore) = &host.multicore else { return false };
    let lines = || {
        host.text.split_inclusive(|&byte| byte == b'\n').scan(0, |start, line| {
            let content = line.trim_ascii_start();
            *start += line.len();
            Some((*start - content.len(), content))
        })
    };

    let atomics: Vec<usize> = lines().filter(|(_, line)| is_atomic(line)).map(|(start, _)| start).collect();
    if unit.threaded_loops.is_empty() && atomics.is_empty() {
        return false;
    }
    for start in atomics {
        rewriter.splicer.replace(TextRange::new(start, start + "!$acc".len()), "!$omp".into());
    }
    if !multicore.has_own_openmp {
        for (start, _) in lines().filter(|(_, line)| is_openmp(line)) {
            rewriter.splicer.replace(TextRange::new(start + 1, start + 2), "!".into());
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

fn is_atomic(line: &[u8]) -> bool {
    let letters: Vec<u8> =
        line.iter().filter(|byte| !byte.is_ascii_whitespace()).take(14).map(u8::to_ascii_lowercase).collect();
    letters.starts_with(b"!$accatomic") || letters == b"!$accendatomic"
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
    // `lastprivate` does not set the index of a loop with no iterations.
    let mut lines = Vec::from_iter(text.start.clone().filter(|_| threaded.is_guarded));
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
    }
    rewriter.splicer.before(text.statement.start, Precedence::LoopDirective, lines);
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
