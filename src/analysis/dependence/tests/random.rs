//! Soundness: no verdict on a random loop may be contradicted by running it.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::build::*;
use super::machine::{Machine, Touch, address_of, variable_at};
use crate::analysis::alias::Aliases;
use crate::analysis::dependence::{Verdict, check, privatisable_arrays};
use crate::ir::*;

#[test]
fn verdicts_agree_with_execution() {
    let count = std::env::var("ACCX_TEST_SEEDS").map_or(5000, |text| text.parse().unwrap());
    let mut confirmed: BTreeMap<&str, u64> = BTreeMap::new();
    for seed in 0..count {
        Generator::new(seed).verify(seed).into_iter().for_each(|kind| *confirmed.entry(kind).or_default() += 1);
    }
    // Answering "dependent" to everything would be sound too.
    for kind in ["independent", "if disjoint", "proved", "privatisable"] {
        assert!(confirmed.get(kind).is_some_and(|&found| found > count / 500), "too few are {kind}: {confirmed:?}");
    }
}

struct Generator {
    rng: Rng,
    unit: Unit,
    sizes: [Term; 2],
    indices: [Term; 3],
    /// Each iteration's own scalar, pointer and view.
    own: [Term; 3],
    /// A vector, a matrix, a matrix view, a pointer and a vector of records.
    shared: [Term; 5],
    /// Most accesses go to this one of `shared`, so that they meet.
    favourite: usize,
    /// Subscripts are made of indices and constants, and so are bounds.
    is_plain: bool,
    depth: usize,
}

impl Generator {
    fn new(seed: u64) -> Generator {
        let (mut rng, mut unit) = (Rng::with_seed(seed), Unit::default());
        let fields = ["x", "y"].map(|name| Field::new(name, Type::I64)).into();
        let record = Type::Record(unit.add_record(Record { name: "pair".into(), fields, ..Record::default() }));
        let sizes = ["n", "m"].map(|name| host(&mut unit, name, Type::I64));
        let indices = ["i", "j", "k"].map(|name| host(&mut unit, name, Type::I64));
        let own = [("t", Type::I64), ("q", Type::I64.pointer()), ("w", Type::view(Type::I64, vec![Some(0)], false))];
        let own = own.map(|(name, ty)| variable(&mut unit, name, ty, Storage::Local));
        let shared = [
            ("a", array(&[(-200, 400)])),
            ("b", array(&[(-2, 9), (-30, 60)])),
            ("v", Type::view(Type::I64, vec![None, None], true)),
            ("p", Type::I64.pointer()),
            ("r", Type::Array(Box::new(record), vec![Dimension { lower: -200, extent: 400 }])),
        ];
        let shared = shared.map(|(name, ty)| host(&mut unit, name, ty));
        Generator {
            favourite: rng.usize(..5),
            is_plain: rng.u8(..3) == 0,
            rng,
            unit,
            sizes,
            indices,
            own,
            shared,
            depth: 0,
        }
    }

    fn small(&mut self) -> i64 {
        *self.rng.choice(&[-2, -1, 0, 0, 0, 0, 1, 1, 2, 3]).unwrap()
    }

    fn index(&mut self) -> Term {
        self.indices[self.rng.usize(..self.depth)].clone()
    }

    fn size(&mut self) -> Term {
        if self.is_plain {
            self.rng.i64(2..6).into()
        } else {
            &self.sizes[self.rng.usize(..3) / 2] + self.rng.i64(0..4) / 3
        }
    }

    fn subscript(&mut self) -> Term {
        let (index, innermost) = (self.index(), self.indices[self.depth - 1].clone());
        let base = match self.rng.u8(..if self.is_plain { 9 } else { 18 }) {
            0..4 => index,
            4 => 0.into(),
            5 => index * self.rng.i64(-3..5),
            6 => index + self.index() * self.small(),
            7..11 => index * self.size() + innermost,
            11 => (self.indices[0].clone() * self.size() + index) * self.size() + innermost,
            12 => self.own[0].clone(),
            13 => index + self.size(),
            14 => (index * self.rng.i64(1..4) + self.small()) / self.rng.i64(2..4),
            15 => index * self.rng.i64(1..4) + self.index() % self.rng.i64(2..4),
            16 => (index * 2).with(if self.rng.bool() { Intrinsic::Min } else { Intrinsic::Max }, self.size()),
            _ => self.shared[0].at(index * self.rng.i64(0..2)) + self.index(),
        };
        base + self.small()
    }

    fn element_of(&mut self, which: usize) -> Term {
        let (array, subscript) = (self.shared[which].clone(), self.subscript());
        match which {
            1 | 2 => array.at2(self.index() + self.small(), subscript),
            4 => array.at(subscript).field(self.rng.usize(..2)),
            _ => array.at(subscript),
        }
    }

    fn element(&mut self) -> Term {
        let which = if self.rng.u8(..4) == 0 { self.rng.usize(..5) } else { self.favourite };
        self.element_of(which)
    }

    /// The base and the axis of a row, a column or a run of elements.
    fn section(&mut self) -> (Expr, Vec<Axis>) {
        let which = self.favourite % 4;
        let stride = match (which, self.rng.u8(..3)) {
            (1 | 2, 0) => self.shared[which].shape(Measure::Stride, 1),
            (_, choice) => [-1, 1, 1][usize::from(choice)].into(),
        };
        (self.element_of(which).address().0, axis(self.size() * self.rng.i64(1..3), stride))
    }

    fn counted(&mut self) -> Loop {
        let outer = if self.depth > 0 && self.rng.u8(..4) == 0 { self.index() } else { 0.into() };
        let (low, high) =
            (&outer * self.rng.i64(0..3) + self.rng.i64(0..4) / 3, outer * self.rng.i64(0..3) + self.size());
        let step: Term = match self.rng.u8(..10) {
            0 => self.rng.i64(2..4).into(),
            1 => self.size(),
            _ => 1.into(),
        };
        let index = self.indices[self.depth].clone();
        self.depth += 1;
        let body = self.block();
        self.depth -= 1;
        let (ascends, excludes_limit) = (self.rng.u8(..6) > 0, self.rng.u8(..4) > 0);
        let (first, limit, step) = if ascends { (low, high, step) } else { (high, low, step * -1) };
        let ascending = Some(ascends).filter(|_| step.0.as_int().is_some() || self.rng.bool());
        Loop { step: step.0, ascending, excludes_limit, ..index.over(first, limit, body) }
    }

    fn block(&mut self) -> Block {
        (0..self.rng.usize(2..6) / 2).flat_map(|_| self.statements()).collect()
    }

    fn statements(&mut self) -> Block {
        let [scalar, pointer, view] = self.own.clone();
        match self.rng.u8(..26) {
            20 | 21 if !self.is_plain => {
                let change = if_less(self.index(), 2, vec![scalar.set(self.subscript())], Vec::new());
                vec![scalar.set(self.subscript()), change, self.shared[0].at(&scalar).set(1)]
            }
            22..26 if self.depth < 3 => self.sweeps(),
            0..5 if self.depth < 3 => vec![nested(self.counted())],
            5 => vec![if_less(self.index(), self.size(), self.statements(), Vec::new())],
            6 if !self.is_plain => {
                vec![if_less(self.index(), 2, vec![scalar.set(self.subscript())], self.statements())]
            }
            7 if !self.is_plain => vec![scalar.set(self.subscript())],
            8 => vec![self.element().set_atomically()],
            9 => {
                let (base, axes) = self.section();
                vec![stmt(StmtKind::Bind(view.id(), base, axes)), view.at(self.index()).set(view.at(self.index()))]
            }
            10 => vec![pointer.set(Term(self.section().0) + self.small()), pointer.at(self.index()).set(1)],
            11 if !self.is_plain => vec![self.call()],
            12 if self.depth > 1 => {
                let label = LabelId(self.indices[self.depth - 1].id().0);
                let jump = if self.rng.bool() { StmtKind::Break(label) } else { StmtKind::Continue(label) };
                vec![if_less(self.index(), 1, vec![stmt(jump)], Vec::new())]
            }
            13 | 14 => {
                let (element, distance) = (self.element(), Term::from(self.small()).0);
                let mut near = element.clone();
                near.0
                    .operands_mut()
                    .into_iter()
                    .take(1)
                    .for_each(|at| *at = (Term(at.clone()) + Term(distance.clone())).0);
                if self.rng.bool() { vec![element.set(near)] } else { vec![element.set(1), scalar.set(near)] }
            }
            15 => vec![self.element().set(self.element())],
            _ => vec![self.element().set(1)],
        }
    }

    /// Inner loops that go along a section, or that fill a vector and then read it.
    fn sweeps(&mut self) -> Block {
        let ([scalar, _, view], vector, index) =
            (self.own.clone(), self.shared[0].clone(), self.indices[self.depth].clone());
        if self.rng.bool() {
            let (start, extent) =
                (self.shared[self.rng.usize(1..3)].clone().at2(self.small(), self.index()), self.size() * 3);
            let bind = StmtKind::Bind(view.id(), start.address().0, axis(&extent, 1));
            return vec![stmt(bind), nested(index.over(0, extent, [view.at(&index).set(1)]))];
        }
        let skip = if_less(index.clone(), 1, vec![stmt(StmtKind::Continue(LabelId(index.id().0)))], Vec::new());
        let before = self.rng.choice([vec![], vec![skip], vec![scalar.set(vector.at(&index - 1))]]).unwrap();
        let fill = index.over(self.small(), self.size(), [before, vec![vector.at(&index).set(1)]].concat());
        let read = index.over(self.small(), self.size(), [scalar.set(vector.at(&index + self.small()))]);
        vec![vector.at(self.small()).set(1), nested(fill), nested(read)]
    }

    fn call(&mut self) -> Stmt {
        let value = variable(&mut self.unit, "value", Type::I64, Storage::Local);
        let reference = variable(&mut self.unit, "reference", Type::I64, Storage::Reference);
        let view = variable(&mut self.unit, "view", self.own[2].0.ty.clone(), Storage::Local);
        let body = match self.rng.u8(..3) {
            0 => vec![reference.set(&value + self.small())],
            1 => vec![view.at(&value).set(&reference)],
            _ => vec![value.set(&reference + 1), self.shared[0].at(&value).set(1)],
        };
        let callee = routine(&mut self.unit, &[&value, &reference, &view], Some(body));
        let (referent, (base, axes)) =
            (if self.rng.bool() { self.own[0].clone() } else { self.element() }, self.section());
        call(
            callee,
            vec![Argument::Value(self.index().0), Argument::Reference(referent.place()), Argument::View(base, axes)],
        )
    }

    /// The shared addresses that a run touches, unless it goes out of bounds.
    fn execute(&self, counted: &Loop, sizes: [i64; 2], target: i64) -> Option<Vec<Touch>> {
        let values = [(&self.sizes[0], sizes[0]), (&self.sizes[1], sizes[1]), (&self.shared[3], target)];
        let view = self.shared[2].id();
        let mut machine = Machine {
            unit: &self.unit,
            memory: values.map(|(variable, value)| (address_of(variable.id()), value)).into(),
            bindings: [(view, (address_of(view), vec![[-2, 8, 1], [-30, 60, 8]]))].into(),
            touches: Vec::new(),
            iteration: 0,
        };
        machine.run(counted, true).ok()?;
        let is_shared = |touch: &Touch| self.shared.iter().any(|array| array.id() == variable_at(touch.address));
        Some(machine.touches.into_iter().filter(is_shared).collect())
    }

    /// Gives the kinds of claim that were made and put to the test.
    fn verify(mut self, seed: u64) -> BTreeSet<&'static str> {
        let counted = self.counted();
        let verdict = check(
            &self.unit,
            &Aliases::of(&self.unit, &counted.body),
            &counted,
            &self.own.iter().map(Term::id).collect(),
        );
        let privatisable = privatisable_arrays(&self.unit, &Aliases::of(&self.unit, &counted.body), &counted);
        let listing = || {
            format!(
                "seed {seed}: {verdict:?}\n{}{}",
                self.unit.dump(),
                self.unit.dump_block(&[nested(counted.clone())])
            )
        };

        let (array, pointer) = (self.shared[0].id(), self.shared[3].id());
        let may_overlap = !matches!(&verdict, Verdict::IfDisjoint(pairs) if pairs.contains(&(array, pointer)));
        let target =
            if may_overlap && seed.is_multiple_of(2) { address_of(array) + 1 } else { address_of(pointer) + 9000 };
        let mut claims = BTreeSet::new();
        for sizes in [[0, 1], [1, 1], [2, 3], [3, 2], [4, 4], [5, 1], [-1, 2]] {
            let Some(touches) = self.execute(&counted, sizes, target) else { continue };
            match &verdict {
                Verdict::Dependent(conflict) if conflict.distance.is_some() && self.is_plain => {
                    assert!(has_conflict(&touches), "{}", listing());
                    claims.insert("proved");
                }
                Verdict::Dependent(_) => {}
                _ => {
                    assert!(!has_conflict(&touches), "with sizes {sizes:?}, {}", listing());
                    claims.insert(if verdict == Verdict::Independent { "independent" } else { "if disjoint" });
                }
            }
            let mut written = BTreeSet::new();
            for touch in touches.iter().filter(|touch| privatisable.contains(&variable_at(touch.address))) {
                let is_first = written.insert((touch.iteration, touch.address));
                assert!(
                    touch.writes || !is_first,
                    "{privatisable:?} is read first with sizes {sizes:?}, {}",
                    listing()
                );
                claims.insert("privatisable");
            }
        }
        claims
    }
}

fn has_conflict(touches: &[Touch]) -> bool {
    let mut by_address: BTreeMap<i64, Vec<&Touch>> = BTreeMap::new();
    touches.iter().for_each(|touch| by_address.entry(touch.address).or_default().push(touch));
    let conflict = |a: &Touch, b: &Touch| a.writes && a.iteration != b.iteration && !(a.is_atomic && b.is_atomic);
    by_address.values().any(|all| all.iter().any(|a| all.iter().any(|b| conflict(a, b))))
}
