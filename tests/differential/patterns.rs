//! Random stencils, sweeps and products: the nests that are tiled, staged or interchanged, and their near misses.

use crate::writer::{EXTENTS, Lines, MODULUS, Range, Writer, offset};

/// How far a subscript may stray from its index.
const REACH: i64 = 3;
pub const LONGEST: i64 = EXTENTS[2] - 2 * REACH;

pub fn region(writer: &mut Writer) -> Lines {
    match writer.rng.u8(..3) {
        0 => stencil(writer),
        1 => sweep(writer),
        _ => product(writer),
    }
}

/// A loop that keeps `REACH` away from the array's edges.
fn inner_loop(writer: &mut Writer, index: &str, count: &str, body: Lines) -> Lines {
    let Range { low, high, .. } = writer.first(count);
    let step = writer.pick(&[1, 1, 1, 1, 1, 1, 1, -1, 2]);
    writer.counted(index, &Range { low: offset(&low, REACH), high: offset(&high, REACH), step }, body)
}

/// An element within `reach` of a point, with its subscripts in either order.
fn near(writer: &mut Writer, array: &str, indices: [&str; 2], reach: i64) -> String {
    let mut subscripts = indices.map(|index| offset(index, writer.rng.i64(-reach..=reach)));
    if writer.rarely(3) {
        subscripts.reverse();
    }
    writer.element(array, &subscripts)
}

fn stencil(writer: &mut Writer) -> Lines {
    let (target, corner) = (near(writer, "o2", ["i", "j"], 0), writer.element("a2", &["i".into(), "j".into()]));
    let hint = if writer.rarely(3) { Vec::new() } else { writer.directive(&format!("cache({corner})")) };
    let mut body = [hint, writer.assign("t1", "i")].concat();
    for _ in 0..writer.rng.u8(1..4) {
        let (kind, first) = (writer.rng.u8(..4), writer.rng.i64(-2..=0));
        let indices =
            if kind == 0 { writer.pick(&[["i + m", "j"], ["i", "j - m"], ["i - m", "j + m"]]) } else { ["i", "j"] };
        let load = near(writer, "a2", indices, if kind == 0 { 1 } else { REACH });
        let add = writer.assign("t1", &writer.remainder(&format!("3 * t1 + {load}"), MODULUS));
        body.extend(match kind {
            0 => writer.counted("m", &Range { low: first.to_string(), high: "2".into(), step: 1 }, add),
            1 => writer.branch("t1 > 0", add, Vec::new()),
            _ => add,
        });
    }
    body.extend([writer.assign(&target, "t1"), writer.assign("total", "total + t1")].concat());
    let row = inner_loop(writer, "i", "n1", body);
    let joined = writer.pick(&["collapse(2)", "tile(32, 4)", "collapse(2) vector_length(64)"]);
    let directive = writer.directive(&format!("parallel loop {joined} private(t1) reduction(+:total)"));
    [directive, inner_loop(writer, "j", "n2", row)].concat()
}

/// Each element depends on one in another row, which may or may not be in its column.
fn sweep(writer: &mut Writer) -> Lines {
    let source = [offset("i", writer.pick(&[0, 0, 0, 1, -2])), offset("j", writer.pick(&[-1, -1, 1, -3]))];
    let [target, source] = [["i".into(), "j".into()], source].map(|subscripts| writer.element("o2", &subscripts));
    let value = format!("2 * {source} + {}", near(writer, "a2", ["i", "j"], 1));
    let body = [writer.assign("t1", &writer.remainder(&value, MODULUS)), writer.assign(&target, "t1")].concat();
    let row = inner_loop(writer, "i", "n1", body);
    let nest = inner_loop(writer, "j", "n2", row);
    writer.construct("kernels", "", nest)
}

/// A matrix product, with its sum over `k` in any of the three places.
fn product(writer: &mut Writer) -> Lines {
    let [target, left, right] = [("o2", ["i", "j"]), ("a2", ["i", "k"]), ("a2", ["k", "j"])]
        .map(|(array, indices)| near(writer, array, indices, 0));
    let mut nest = writer.assign(&target, &format!("{target} + {left} * {right}"));
    let mut loops = [("i", "n1"), ("j", "n2"), ("k", "n3")];
    writer.rng.shuffle(&mut loops);
    for (index, count) in loops {
        nest = inner_loop(writer, index, count, nest);
    }
    match loops[2] {
        ("k", _) => writer.construct("kernels", "", nest),
        _ => [writer.directive("parallel loop"), nest].concat(),
    }
}
