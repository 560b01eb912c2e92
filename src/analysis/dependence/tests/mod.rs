//! Precision: the loops that real codes contain get the answers that they should.

mod build;
mod machine;
mod random;

use self::build::*;
use super::{Verdict, check, privatisable_arrays};
use crate::analysis::alias::Aliases;
use crate::ir::*;

#[derive(Debug, PartialEq)]
enum Answer {
    Independent,
    IfDisjoint,
    Suspected,
    Proved,
}

use Answer::*;

fn answer(unit: &Unit, counted: &Loop, own: &[&Term]) -> Answer {
    match check(unit, &Aliases::of(unit, &counted.body), counted, &own.iter().map(|term| term.id()).collect()) {
        Verdict::Independent => Independent,
        Verdict::IfDisjoint(_) => IfDisjoint,
        Verdict::Dependent(conflict) if conflict.distance.is_some() => Proved,
        Verdict::Dependent(_) => Suspected,
    }
}

/// Integers `i`, `j`, `k`, `n`, `m` and `t`, a vector, a matrix and two pointers.
fn variables(unit: &mut Unit) -> ([Term; 6], [Term; 4]) {
    let view = |rank| Type::view(Type::I64, vec![Some(0); rank], true);
    let arrays = [("a", view(1)), ("b", view(2)), ("p", Type::I64.pointer()), ("q", Type::I64.pointer())];
    (
        ["i", "j", "k", "n", "m", "t"].map(|name| host(unit, name, Type::I64)),
        arrays.map(|(name, ty)| host(unit, name, ty)),
    )
}

#[test]
fn subscripts() {
    let mut unit = Unit::default();
    let ([i, j, k, n, m, t], [a, b, p, q]) = &variables(&mut unit);
    let update = |element: Term| [element.set(&element + 1)];
    let rows = |element: Term| nested(j.over(0, m, update(element)));
    let cases = [
        (vec![a.at(i).set(a.at(i) + b.at2(i + 1, 0))], Independent),
        (vec![a.at(i).set(a.at(i - 1))], Proved),
        (vec![a.at(i * 2).set(a.at(i * 4 + 1))], Independent),
        (vec![a.at(i).set(a.at(i + n))], Independent),
        (vec![a.at(i).set(a.at(n))], Independent),
        (vec![a.at(i).set(a.at(i + m))], Suspected),
        (vec![a.at(i * m).set(0)], Suspected),
        (vec![a.at(i / 2).set(0)], Suspected),
        (vec![a.at(b.at2(i, 0)).set(0)], Suspected),
        (vec![a.at(b.at2(i, 0)).set_atomically()], Independent),
        (vec![a.at(0).set_atomically(), b.at2(i, 0).set(a.at(0))], Proved),
        (vec![m.set(m + a.at(i))], Proved),
        (vec![if_less(i.clone(), 1, vec![m.set(0)], Vec::new())], Suspected),
        (vec![t.set(n - i), a.at(t).set(0)], Independent),
        (vec![t.set(i), if_less(a.at(i), 0, vec![t.set(0)], Vec::new()), b.at2(t, 0).set(0)], Suspected),
        (vec![nested(j.over(1, m, [b.at2(j, i).set(b.at2(j - 1, i))]))], Independent),
        (vec![nested(j.over(1, m, [b.at2(j, i).set(b.at2(j + 1, i - 1))]))], Proved),
        (vec![nested(j.over(0, i, [b.at2(i, j).set(b.at2(j, i))]))], Independent),
        (vec![rows(p.at(i * m + j))], Independent),
        (vec![rows(p.at(j * n + i))], Independent),
        (vec![rows(p.at((i + 1) * (m + 2) + j + 1))], Independent),
        (vec![rows(p.at(i * n + j))], Suspected),
        (vec![nested(j.over(0, m, [p.at(i * m + j).set(p.at(i * m + m - 1))]))], Independent),
        (vec![nested(j.over(0, m, [p.at(i * m + j).set(p.at((i - 1) * m + j))]))], Proved),
        (vec![nested(k.over(0, n, [rows(p.at((i * n + k) * m + j))]))], Independent),
        (vec![nested(k.over(0, n, [rows(p.at((k * n + i) * m + j))]))], Independent),
        (vec![nested(j.over(i * 8, (i * 8 + 8).with(Intrinsic::Min, m), update(a.at(j))))], Independent),
        (vec![p.at(i).set(q.at(i + 1))], IfDisjoint),
        (vec![if_less(a.at(i), 0, vec![stmt(StmtKind::Break(LabelId(0)))], Vec::new())], Suspected),
        (vec![if_less(a.at(i), 0, vec![stmt(StmtKind::Continue(LabelId(0)))], Vec::new())], Independent),
        (vec![stmt(StmtKind::Print(Stream::Output, Vec::new(), Vec::new()))], Suspected),
    ];
    for (body, expected) in cases {
        assert_eq!(answer(&unit, &i.over(0, n, &body[..]), &[t]), expected, "{}", unit.dump_block(&body));
    }
}

#[test]
fn pointers_views_and_calls() {
    let mut unit = Unit::default();
    let ([i, j, _, n, m, _], [a, b, p, _]) = &variables(&mut unit);
    let table = host(&mut unit, "table", Type::I64.pointer().pointer());
    let matrix = host(&mut unit, "matrix", array(&[(0, 8)]).pointer());
    let row = variable(&mut unit, "row", Type::I64.pointer(), Storage::Local);
    let column = variable(&mut unit, "column", a.0.ty.clone(), Storage::Local);
    let size = variable(&mut unit, "size", Type::I64, Storage::Reference);
    let fill = routine(&mut unit, &[&column, &size], Some(vec![nested(j.over(0, &size, [column.at(j).set(0)]))]));
    let (global, external) = (routine(&mut unit, &[], Some(vec![a.at(0).set(0)])), routine(&mut unit, &[], None));
    let filling = |first: Term, extent: Term| {
        vec![call(fill, vec![Argument::View(first.address().0, axis(extent, 1)), Argument::Reference(m.place())])]
    };
    let cases = [
        (vec![row.set(p + i * m), nested(j.over(0, m, [row.at(j).set(0)]))], Independent),
        (vec![row.set(p + i), row.at(1).set(row.at(0))], Proved),
        (vec![table.at(i).at(0).set(0)], Suspected),
        (vec![table.at(m).at(i).set(table.at(m).at(i) + 1)], Independent),
        (vec![matrix.at(i).at(a.at(0)).set(0)], IfDisjoint),
        (vec![row.set(matrix.at(i).at(0).address()), nested(j.over(0, 8, [row.at(j).set(0)]))], Independent),
        (vec![row.set(matrix.at(i).at(0).address()), nested(j.over(0, 9, [row.at(j).set(0)]))], Suspected),
        (filling(b.at2(0, i), b.shape(Measure::Extent, 0)), Independent),
        (filling(b.at2(0, i), m.clone()), Suspected),
        (filling(a.at(i * m), m.clone()), Independent),
        (vec![call(global, Vec::new())], Proved),
        (vec![call(external, Vec::new())], Suspected),
    ];
    for (body, expected) in cases {
        assert_eq!(answer(&unit, &i.over(0, n, &body[..]), &[&row, j]), expected, "{}", unit.dump_block(&body));
    }
}

#[test]
fn components() {
    let mut unit = Unit::default();
    let ([i, j, _, n, m, _], [a, ..]) = &variables(&mut unit);
    unit[a.id()].sharing = Sharing::Unshared;
    let ty = Type::Descriptor(Box::new(Type::I64), 1);
    let fields =
        [true, true, false].map(|is_allocatable| Field { is_allocatable, ..Field::new("part", ty.clone()) }).into();
    let record = Type::Record(unit.add_record(Record { fields, ..Record::default() }));
    let blocks = host(&mut unit, "blocks", Type::view(record, vec![Some(0)], true));
    let part = |block: &Term, position| Term(blocks.at(block).place().field(position, ty.clone()).load());
    let cases = [
        (nested(j.over(0, m, [part(i, 0).at(j).set(part(i, 0).at(j + 1) + a.at(j))])), Independent),
        (part(m, 0).at(i).set(part(m, 1).at(i + 1)), Independent),
        (part(m, 0).at(i).set(part(m, 0).at(i + 1)), Proved),
        (part(m, 0).at(i).set(part(n, 0).at(i + 1)), Suspected),
        (part(m, 2).at(i).set(a.at(i + 1)), Independent),
        (part(i, 2).at(0).set(0), Suspected),
    ];
    for (stmt, expected) in cases {
        assert_eq!(answer(&unit, &i.over(0, n, [stmt.clone()]), &[]), expected, "{}", unit.dump_block(&[stmt]));
    }
}

#[test]
fn a_local_pointer_is_traced_to_its_source() {
    let mut unit = Unit::default();
    let ([i, _, _, n, ..], [_, _, p, q]) = &variables(&mut unit);
    let local = variable(&mut unit, "local", Type::I64.pointer(), Storage::Local);
    let counted = i.over(0, n, [local.at(i).set(q.at(i))]);
    assert_eq!(answer(&unit, &counted, &[]), Suspected);
    let mut aliases = Aliases::of(&unit, &[stmt(StmtKind::Declare(local.id(), Some((p + 1).0)))]);
    assert_eq!(check(&unit, &aliases, &counted, &Default::default()), Verdict::IfDisjoint(vec![(p.id(), q.id())]));
    aliases.add(&unit, &[local.set(q + 1)]);
    assert!(matches!(check(&unit, &aliases, &counted, &Default::default()), Verdict::Dependent(_)));
}

#[test]
fn scratch_arrays() {
    let mut unit = Unit::default();
    let ([i, j, _, n, m, _], [a, b, ..]) = &variables(&mut unit);
    let fill = |first: i64| nested(j.over(first, m, [a.at(j).set(b.at2(j, i))]));
    let read = |offset: i64| nested(j.over(1, m, [b.at2(j, i).set(a.at(j + offset))]));
    let recur = || nested(j.over(1, m, [a.at(j).set(a.at(j - 1))]));
    let cases = [
        (vec![fill(0), read(-1)], true),
        (vec![fill(0), read(1)], false),
        (vec![fill(1), read(-1)], false),
        (vec![read(0), fill(0)], false),
        (vec![a.at(0).set(0), recur(), read(-1)], true),
        (vec![recur(), read(0)], false),
        (vec![if_less(i.clone(), 1, vec![fill(0)], Vec::new()), read(0)], false),
    ];
    for (body, expected) in cases {
        let found = privatisable_arrays(&unit, &Aliases::default(), &i.over(0, n, &body[..]));
        assert_eq!(found.contains(&a.id()), expected, "{}", unit.dump_block(&body));
    }

    // What is written through a view belongs to the array behind it.
    let view = variable(&mut unit, "view", a.0.ty.clone(), Storage::Local);
    let bind = StmtKind::Bind(view.id(), a.at(0).address().0, axis(m, 1));
    let aliases = Aliases::of(&unit, &[stmt(StmtKind::Declare(view.id(), None)), stmt(bind)]);
    for (name, other) in [(&view, &view), (a, &view)] {
        let counted = i.over(0, n, [name.at(i).set(1), b.at2(0, i).set(name.at(i) + other.at(i))]);
        assert_eq!(privatisable_arrays(&unit, &aliases, &counted), []);
    }
}
