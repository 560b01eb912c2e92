//! Sequences of regions, with host statements, loops, timers, queues and updates between them.

use crate::writer::{Lines, MODULUS, Writer, offset};

pub const LONGEST: i64 = 300;

const ARRAYS: [&str; 2] = ["o1", "bins"];

pub fn region(writer: &mut Writer) -> Lines {
    [writer.assign("t1", "given"), block(writer, 0)].concat()
}

fn block(writer: &mut Writer, depth: usize) -> Lines {
    (0..writer.rng.usize(2..5)).flat_map(|_| step(writer, depth)).collect()
}

fn step(writer: &mut Writer, depth: usize) -> Lines {
    match writer.rng.u8(..if depth < 2 { 14 } else { 11 }) {
        0..5 => kernel(writer, ""),
        5 => writer.assign("t1", &writer.remainder("3 * t1 + total", MODULUS)),
        6 => writer.statement(writer.either("call system_clock(u3)", "u3 = (int)clock()")),
        7 => {
            let queue = format!("async({})", writer.rng.u8(1..3));
            let wait = writer.pick(&["wait".to_owned(), queue.replace("async", "wait")]);
            [kernel(writer, &queue), kernel(writer, &queue), writer.directive(&wait)].concat()
        }
        8 => {
            let array = writer.pick(&ARRAYS);
            let sum = format!("total + {}", writer.remainder(&writer.element(array, &["i".into()]), 7));
            let body = writer.assign("total", &sum);
            [writer.directive("parallel loop reduction(+:total)"), writer.counted("i", &writer.first("n1"), body)]
                .concat()
        }
        9 | 10 => on_host(writer),
        11 => {
            let then = block(writer, depth + 1);
            writer.branch("t1 > -200", then, Vec::new())
        }
        _ => {
            let mut body = block(writer, depth + 1);
            if writer.rarely(3) {
                body.extend(writer.branch("t1 > 400", writer.statement(writer.either("exit", "break")), Vec::new()));
                body.extend(kernel(writer, ""));
            }
            // The runtime batches only kernels that it has launched often.
            let trips = if depth == 0 && writer.rarely(3) { "90" } else { "3" };
            writer.counted(["j", "k"][depth], &writer.first(trips), body)
        }
    }
}

/// A loop that updates one array from neighbouring elements of the other.
fn kernel(writer: &mut Writer, clauses: &str) -> Lines {
    let mut arrays = ARRAYS;
    writer.rng.shuffle(&mut arrays);
    let near = offset("i", writer.rng.i64(0..3));
    let (target, source) = (writer.element(arrays[0], &["i".into()]), writer.element(arrays[1], &[near]));
    let body = writer.assign(&target, &writer.remainder(&format!("2 * {target} + {source} + t1"), MODULUS));
    let construct = writer.pick(&["parallel loop", "parallel loop", "kernels loop independent", "serial loop"]);
    [writer.directive(&format!("{construct} {clauses}")), writer.counted("i", &writer.first("n1"), body)].concat()
}

/// The host reads or changes one element.
fn on_host(writer: &mut Writer) -> Lines {
    let (array, at) = (writer.pick(&ARRAYS), writer.base.to_string());
    let (element, section) = (
        writer.element(array, std::slice::from_ref(&at)),
        writer.either(format!("{array}({at}:{at})"), format!("{array}[0:1]")),
    );
    let queue = writer.pick(&["", "", "async(1)"]);
    let wait = if queue.is_empty() { Vec::new() } else { writer.directive("wait(1)") };
    if writer.rng.bool() {
        [writer.directive(&format!("update self({section}) {queue}")), wait, writer.assign("t1", &element)].concat()
    } else {
        [writer.assign(&element, "t1"), writer.directive(&format!("update device({section}) {queue}")), wait].concat()
    }
}
