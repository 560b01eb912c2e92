//! Regions that assert nothing about their loops, so that any code at all must give its serial result. Scalars and a
//! scratch array flow freely in and out of loops, which tries implicit privates, reductions and last values.

use crate::expression::Expression;
use crate::nest::SCRATCH;
use crate::writer::{Lines, MODULUS, Range, Writer, offset};

const INDICES: [&str; 3] = ["k", "j", "i"];
const SCALARS: [&str; 4] = ["t1", "t2", "t3", "s1"];

/// Extents stay at most this, which leaves room for a shift.
pub const LONGEST: i64 = 36;

pub fn region(writer: &mut Writer) -> Lines {
    let mut lines: Lines = SCALARS.iter().flat_map(|scalar| writer.assign(scalar, "given")).collect();
    let scratch = writer.element("w1", &["m".into()]);
    lines.extend(writer.counted("m", &writer.first(&SCRATCH.to_string()), writer.assign(&scratch, "m")));

    let body = block(writer, 0, &mut Vec::new());
    let (name, gangs) = writer.pick(&[("kernels", ""), ("kernels", ""), ("parallel", "num_gangs(1)")]);
    let mut results = Vec::from(SCALARS.map(String::from));
    results.push(writer.element("w1", &["2".into()]));
    results.retain(|_| writer.rarely(3));
    let sum = [&["total".to_owned()][..], &results].concat().join(" + ");
    let finish = writer.assign("total", &sum);
    // Scalars do not leave a `parallel` region.
    let (inside, after) =
        if name == "parallel" || writer.rarely(3) { (finish, Vec::new()) } else { (Vec::new(), finish) };
    [lines, writer.construct(name, &format!("copy(total) {gangs}"), [body, inside].concat()), after].concat()
}

/// `recent` holds the scalars that this block or one around it has set, which most reads keep to.
fn block(writer: &mut Writer, depth: usize, recent: &mut Vec<&'static str>) -> Lines {
    (0..writer.rng.usize(1..5)).flat_map(|_| statement(writer, depth, recent)).collect()
}

/// The element that belongs to the current iteration, or now and then a neighbour.
fn element(writer: &mut Writer, array: char, depth: usize) -> String {
    let rank = if writer.rarely(12) { writer.rng.usize(1..4) } else { depth.max(1) };
    let mut subscript = |at: usize| match INDICES[..depth].get(at) {
        Some(index) => offset(index, if writer.rarely(15) { 2 } else { 1 }),
        None => writer.pick(&["2", "3", "n3"]).to_owned(),
    };
    let subscripts: Vec<String> = (0..rank).rev().map(&mut subscript).collect();
    writer.element(&format!("{array}{rank}"), &subscripts)
}

fn statement(writer: &mut Writer, depth: usize, recent: &mut Vec<&'static str>) -> Lines {
    let mut names = vec![element(writer, 'a', depth), element(writer, 'o', depth)];
    names.extend(INDICES[..depth].last().into_iter().chain(&*recent).map(|name| name.to_string()));
    names.extend(writer.rarely(6).then(|| writer.pick(&SCALARS).to_owned()));
    let leaves: Vec<Expression> = names.iter().map(Expression::stored).collect();
    let sum = format!("{} + ({})", writer.pick(&names), writer.integer(&leaves, 1));
    let (value, condition) = (writer.remainder(&sum, MODULUS), writer.condition(&leaves, 0));
    let (scalar, target) = (writer.pick(&SCALARS), element(writer, 'o', depth));
    match writer.rng.u8(..[34, 27, 24, 20][depth]) {
        0..4 => {
            recent.push(scalar);
            writer.assign(scalar, &value)
        }
        4 | 5 => writer.assign("total", &format!("total + {}", writer.remainder(&sum, 50))),
        6 if writer.is_c() || writer.rng.bool() => {
            writer.branch(&format!("{value} > {scalar}"), writer.assign(scalar, &value), Vec::new())
        }
        6 => writer.assign(scalar, &format!("max({scalar}, {value})")),
        7 | 8 => {
            let then = statement(writer, depth, &mut recent.clone());
            let otherwise = if writer.rng.bool() { statement(writer, depth, &mut recent.clone()) } else { Vec::new() };
            writer.branch(&condition, then, otherwise)
        }
        9 if depth > 0 => {
            let jump = writer.pick(&writer.either(["cycle", "cycle", "exit"], ["continue", "continue", "break"]));
            writer.branch(&condition, writer.statement(jump), Vec::new())
        }
        10 => {
            let target = if writer.rng.bool() { scalar } else { &target };
            writer.blend(target, &value)
        }
        11 => {
            let count = writer.pick(&[SCRATCH, SCRATCH, 2]).to_string();
            let fill = writer.assign(&writer.element("w1", &["m".into()]), &format!("({value}) / 2 + m"));
            let chosen = writer.element("w1", &[writer.subscript(&names[0], SCRATCH)]);
            [writer.counted("m", &writer.first(&count), fill), writer.assign(&target, &chosen)].concat()
        }
        20.. => counted(writer, depth, recent),
        _ => writer.assign(&target, &value),
    }
}

fn counted(writer: &mut Writer, depth: usize, recent: &[&'static str]) -> Lines {
    let mut range = Range { step: writer.pick(&[1, 1, 1, 1, 2, -1]), ..writer.first(&format!("n{}", depth + 1)) };
    let limit = format!("u{}", depth + 1);
    let mut lines = Vec::new();
    if writer.rarely(4) {
        let source = writer.pick(&[recent, &["given"]].concat());
        lines = writer.assign(&limit, &offset(&writer.subscript(source, LONGEST), -1));
        range.high = limit;
    }
    let body = block(writer, depth + 1, &mut recent.to_vec());
    [lines, writer.counted(INDICES[depth], &range, body)].concat()
}
