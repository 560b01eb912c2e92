//! Regions whose statements move parts of one array onto one another, so that their order matters: Fortran's array
//! syntax, and loops that say nothing of their independence.

use crate::expression::Expression;
use crate::writer::{EXTENTS, Lines, MODULUS, Range, Writer, offset};

/// Extents stay at most this, which leaves room for a stride of 3 and a shift.
pub const LONGEST: i64 = 40;

pub fn region(writer: &mut Writer) -> Lines {
    let statement =
        |writer: &mut Writer| if writer.is_c() || writer.rarely(3) { loops(writer) } else { array_syntax(writer) };
    let body = (0..writer.rng.usize(1..4)).flat_map(|_| statement(writer)).collect();
    let (name, clauses) =
        writer.pick(&[("kernels", ""), ("kernels", ""), ("serial", ""), ("parallel", "num_gangs(1)")]);
    writer.construct(name, &format!("copy(total) {clauses}"), body)
}

/// A nest over `o1` or `o2` with affine subscripts, which may or may not carry a dependence. The pointer `p1` may
/// or may not overlap `o1`.
fn loops(writer: &mut Writer) -> Lines {
    let indices = &["i", "j"][..writer.rng.usize(1..3)];
    let rank = writer.rng.usize(1..3);
    let pattern: Vec<String> = (0..rank).map(|dimension| affine(writer, indices, dimension, rank)).collect();
    let element = |writer: &mut Writer, array: &str| {
        let subscript = |(dimension, usual): (usize, &String)| {
            let form = if writer.rarely(6) { affine(writer, indices, dimension, rank) } else { usual.clone() };
            offset(&form, writer.pick(&[2, 2, 2, 2, 1, 3, 5]))
        };
        let subscripts: Vec<String> = pattern.iter().enumerate().map(subscript).collect();
        writer.element(&format!("{array}{rank}"), &subscripts)
    };
    let mut leaves = vec![Expression::stored(indices[0]), Expression::stored("given")];
    let mut body = Vec::new();
    for _ in 0..writer.rng.usize(1..4) {
        let source = if rank == 1 && writer.rarely(3) { "p" } else { "o" };
        leaves.extend([source, "a"].map(|array| Expression::stored(element(writer, array))));
        let sum = format!("{} + ({})", leaves[leaves.len() - 2].text, writer.integer(&leaves, 1));
        let value = writer.remainder(&sum, MODULUS);
        let (target, condition) = (element(writer, "o"), writer.condition(&leaves, 0));
        body.extend(match writer.rng.u8(..10) {
            0 => writer.assign("total", &format!("total + {value}")),
            1 => writer.assign("total", &writer.remainder(&format!("2 * total + {value}"), MODULUS)),
            2 => [writer.assign("t1", &value), writer.assign(&target, "t1")].concat(),
            3 => writer.branch(&condition, writer.assign(&target, &value), Vec::new()),
            4 if writer.rarely(3) => {
                writer.branch(&condition, writer.statement(writer.either("exit", "break")), Vec::new())
            }
            _ => writer.assign(&target, &value),
        });
    }
    for (depth, index) in indices.iter().enumerate() {
        let range = Range { step: writer.pick(&[1, 1, 1, 2, -1]), ..writer.first(&format!("n{}", depth + 1)) };
        let directive = if writer.rarely(3) { writer.directive("loop auto") } else { Vec::new() };
        let may_exit = body.iter().any(|line| line.contains("exit") || line.contains("break"));
        body = [if may_exit { Vec::new() } else { directive }, writer.counted(index, &range, body)].concat();
    }
    body
}

fn affine(writer: &mut Writer, indices: &[&str], dimension: usize, rank: usize) -> String {
    let (own, other) = (indices[dimension % indices.len()], writer.pick(indices));
    match writer.rng.u8(..if rank == 1 && indices.len() == 2 { 16 } else { 10 }) {
        0 => format!("{} * {own}", writer.rng.u8(2..4)),
        1 => format!("{LONGEST} - {own}"),
        2 => format!("{own} + {other}"),
        3 => writer.pick(&[format!("{own} / 2"), format!("{own} + n1"), "n2".into(), other.into()]),
        4..10 => own.into(),
        _ => writer.pick(&["j * n1 + i", "i * n2 + j", "j * n2 + i", "i + (n1 + 2) * j"]).into(),
    }
}

/// A section of `o` or `a` whose dimensions have the given extents.
fn section(writer: &mut Writer, array: char, extents: &[&str]) -> String {
    let rank = writer.rng.usize(extents.len()..3);
    let mut subscripts: Vec<String> = extents.iter().map(|extent| triplet(writer, extent)).collect();
    if rank > extents.len() {
        subscripts.insert(writer.rng.usize(..2), writer.pick(&["2", "3", "n2 + 1"]).into());
    }
    const { assert!(3 * LONGEST + 6 <= EXTENTS[2]) };
    writer.element(&format!("{array}{rank}"), &subscripts)
}

fn triplet(writer: &mut Writer, extent: &str) -> String {
    let (low, stride) = (writer.base + writer.pick(&[0, 0, 0, 1, 3]), writer.pick(&[1, 1, 1, 1, 2, 3]));
    let high = offset(&if stride == 1 { extent.to_owned() } else { format!("{stride} * {extent}") }, low - stride);
    match (writer.rarely(6), stride) {
        (true, _) => format!("{high}:{low}:-{stride}"),
        (false, 1) if low == writer.base && writer.rng.bool() => format!(":{high}"),
        (false, 1) => format!("{low}:{high}"),
        (false, _) => format!("{low}:{high}:{stride}"),
    }
}

fn array_syntax(writer: &mut Writer) -> Lines {
    let extents = &["n1", "n2"][..writer.rng.usize(1..3)];
    let [target, source, input] = ['o', 'o', 'a'].map(|array| section(writer, array, extents));
    let mut leaves = [&target, &source, &input, "given"].map(Expression::stored).to_vec();
    leaves.push(Expression::stored(writer.element("o1", &["3".into()])));
    let value = format!("mod({source} + ({}), {MODULUS})", writer.integer(&leaves, 2));
    let mask = format!("{} > {}", writer.pick(&[&target, &source, &input]), writer.integer(&leaves, 1));
    let line = match writer.rng.u8(..12) {
        0 => format!("where ({mask}) {target} = {value}"),
        1 => {
            let parts = [format!("where ({mask})"), format!("  {target} = {value}"), "elsewhere".into()];
            return [&parts[..], &[format!("  {source} = -{target}"), "end where".into()]].concat();
        }
        2 => {
            let [to, from] = [0, 1].map(|dimension| offset(&affine(writer, &["i", "j"], dimension, 2), 2));
            let condition = writer.pick(&["", ", o2(j, i) > 0", ", i /= j"]);
            format!("forall (i = 1:n1, j = 1:n2{condition}) o2(i, j + 1) = mod(o2({to}, {from}) + i, {MODULUS})")
        }
        3 | 4 => {
            let reductions = [format!("sum({value})"), format!("sum({value}, mask={mask})"), format!("count({mask})")];
            let extremes = [format!("max(0, maxval({value}))"), format!("min(0, minval({value}, mask={mask}))")];
            let others = [format!("merge(1, 2, any({mask}))"), format!("merge(1, 2, all({mask}))")];
            format!(
                "total = mod(3 * total + {}, {MODULUS})",
                writer.pick(&[&reductions[..], &extremes, &others].concat())
            )
        }
        5 => {
            let [to, vector, matrix] =
                [&["n1"][..], &["n2"], &["n1", "n2"]].map(|extents| section(writer, 'o', extents));
            let along = [
                format!("sum({matrix}, dim=2)"),
                format!("matmul({matrix}, {vector})"),
                format!("maxloc({matrix}, 2)"),
            ];
            let whole = [format!("dot_product({vector}, {vector})"), format!("{to} - maxloc({vector}, 1)")];
            format!("{to} = mod({}, {MODULUS})", writer.pick(&[&along[..], &whole].concat()))
        }
        6 => {
            let [to, matrix, vector] =
                [&["n1", "n2"][..], &["n2", "n1"], &["n1"]].map(|extents| section(writer, 'o', extents));
            let shifted = format!("{}({to}, {}, dim=2)", writer.pick(&["cshift", "eoshift"]), writer.pick(&[1, -2]));
            format!(
                "{to} = {}",
                writer.pick(&[format!("transpose({matrix})"), format!("spread({vector}, 2, n2)"), shifted])
            )
        }
        _ => format!("{target} = {value}"),
    };
    vec![line]
}
