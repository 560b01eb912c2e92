//! How well memory accesses would coalesce if neighbouring lanes took neighbouring values of a loop's index.

use std::collections::BTreeMap;

use super::affine::{Slope, slope};
use crate::ir::*;

/// The weight of the references in an inner loop, against those outside it.
const ASSUMED_TRIPS: u64 = 8;
/// Keeps chains of substitutions from growing without bound.
const MAX_NODES: usize = 64;

/// The array references in some code.
#[derive(Debug, Default)]
pub struct ArrayReferences {
    list: Vec<Reference>,
    /// For each local pointer or view: the variable that it points into, and the subscripts at which it starts.
    starts: BTreeMap<VarId, (VarId, Vec<Expr>)>,
}

#[derive(Debug)]
struct Reference {
    variable: VarId,
    /// Fastest first, in terms of loop indices where possible.
    subscripts: Vec<Expr>,
    /// The last field that it selects, and the type of what it accesses.
    part: (Option<usize>, Type),
    is_store: bool,
    weight: u64,
}

/// How far apart the elements of neighbouring lanes are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stride {
    Zero,
    Unit,
    Short,
    Long,
}

impl ArrayReferences {
    /// Those of a loop, leaving out the arrays in `private`. `known` holds the values of locals around it.
    pub fn of(counted: &Loop, private: &Variables, known: &BTreeMap<VarId, Expr>) -> ArrayReferences {
        let (mut references, mut values) = (ArrayReferences::default(), BTreeMap::new());
        known.iter().for_each(|(&local, value)| remember(local, value, &mut values));
        references.add_loop(counted, 1, &mut values);
        references.list.retain(|reference| !private.contains(&reference.variable));
        references
    }

    /// The cost of laying this index along the lanes. It is 0 if every access then coalesces.
    pub fn cost(&self, index: VarId) -> u64 {
        let cost = |reference: &Reference| match reference.stride(index) {
            Stride::Zero | Stride::Unit => 0,
            Stride::Short => 1,
            Stride::Long => 4 + u64::from(reference.is_store),
        };
        self.list.iter().map(|reference| reference.weight * cost(reference)).sum()
    }

    /// The arrays that the index steps through element by element.
    pub fn unit_stride_arrays(&self, index: VarId) -> impl Iterator<Item = VarId> {
        self.list
            .iter()
            .filter(move |reference| reference.stride(index) == Stride::Unit)
            .map(|reference| reference.variable)
    }

    /// Whether the trips of an inner loop and of the loop over `index` slide over the same elements, as in a filter.
    pub fn slides(&self, index: VarId, inner: VarId) -> bool {
        let mut subscripts = self.list.iter().flat_map(|reference| &reference.subscripts);
        subscripts.any(|subscript| {
            slope(subscript, inner) != Slope::Zero && slope(subscript, index) == slope(subscript, inner)
        })
    }

    /// Whether a store has strides along both indices that are known only at run time, as in `a[i*si + j*sj]`.
    pub fn may_transpose(&self, first: VarId, second: VarId) -> bool {
        let mut stored = self.list.iter().filter(|reference| reference.is_store).map(|it| &it.subscripts[0]);
        stored.any(|subscript| [first, second].iter().all(|&index| slope(subscript, index) == Slope::Invariant))
    }

    /// The dimension that the index runs along, in the arrays of the highest rank. 0 is the fastest.
    pub fn dimension(&self, index: VarId) -> Option<usize> {
        let rank = self.list.iter().map(|it| it.subscripts.len()).max()?;
        let position = |it: &Reference| it.subscripts.iter().position(|subscript| subscript.mentions(index));
        self.list.iter().filter(|it| it.subscripts.len() == rank).filter_map(position).min()
    }

    /// Each access once, however often the code repeats it. Fixed elements, such as weights, stay in the cache.
    fn distinct(&self) -> impl Iterator<Item = &Reference> {
        let is_repeat = |position: usize, it: &Reference| {
            self.list[..position].iter().any(|other| other.is_same_place(it) && (other.is_store || !it.is_store))
        };
        let is_fixed = |it: &Reference| !it.is_store && it.subscripts.iter().all(|at| at.as_int().is_some());
        let all = self.list.iter().enumerate();
        all.filter(move |&(position, it)| !is_fixed(it) && !is_repeat(position, it)).map(|(_, it)| it)
    }

    pub fn has_at_most(&self, count: usize) -> bool {
        self.distinct().nth(count).is_none()
    }

    pub fn count(&self) -> usize {
        self.distinct().count()
    }

    /// The bytes that each point of a nest loads, if the nest streams: it stores something, it coalesces along `lanes`,
    /// and no point touches a neighbour's element.
    pub fn streamed_bytes(&self, unit: &Unit, lanes: VarId, indices: &[VarId]) -> Option<i64> {
        let moves = |subscript: &Expr| indices.iter().any(|&index| subscript.mentions(index));
        let are_neighbours = |a: &Reference, b: &Reference| {
            a.variable == b.variable && a.subscripts.iter().zip(&b.subscripts).any(|(a, b)| a != b && moves(a))
        };
        let is_streamed = |it: &Reference| {
            matches!(it.stride(lanes), Stride::Zero | Stride::Unit)
                && !self.list.iter().any(|other| are_neighbours(it, other))
        };
        let loads = self.distinct().filter(|it| !it.is_store && it.stride(lanes) == Stride::Unit);
        let streams = self.list.iter().any(|it| it.is_store) && self.list.iter().all(is_streamed);
        streams.then(|| loads.map(|it| unit.size_of(&it.part.1)).sum())
    }

    fn add_loop(&mut self, counted: &Loop, weight: u64, values: &mut BTreeMap<VarId, Expr>) {
        // An index moves with whatever its first value moves with.
        let first = resolve(&counted.first, values);
        if first.as_int().is_none() {
            let index = Place { variable: counted.index, path: Vec::new(), ty: first.ty.clone() }.load();
            values.insert(counted.index, Expr::binary(BinaryOp::Add, index, first));
        }
        self.add_block(&counted.body, weight, values);
        values.remove(&counted.index);
    }

    fn add_block(&mut self, block: &[Stmt], weight: u64, values: &mut BTreeMap<VarId, Expr>) {
        for stmt in block {
            for expr in stmt.exprs() {
                expr.walk(&mut |node| {
                    if let ExprKind::Load(place) = &node.kind {
                        self.add(place, false, weight, values);
                    }
                });
            }
            let is_store = !matches!(stmt.kind, StmtKind::Call(_));
            stmt.places().into_iter().for_each(|place| self.add(place, is_store, weight, values));
            let repeated = (weight * ASSUMED_TRIPS).min(1 << 24);
            match &stmt.kind {
                StmtKind::Bind(local, address, _) | StmtKind::Declare(local, Some(address))
                    if address.ty.is_pointer() =>
                {
                    self.add_pointer(*local, address, values);
                }
                StmtKind::Assign(target, address) if target.path.is_empty() && address.ty.is_pointer() => {
                    self.add_pointer(target.variable, address, values);
                }
                StmtKind::Declare(variable, Some(value)) => remember(*variable, value, values),
                StmtKind::Assign(target, value) if target.path.is_empty() => remember(target.variable, value, values),
                StmtKind::Loop(counted) => self.add_loop(counted, repeated, values),
                StmtKind::While(repeat) => self.add_block(&repeat.body, repeated, values),
                _ => stmt.blocks().into_iter().for_each(|inner| self.add_block(inner, weight, values)),
            }
        }
    }

    fn add_pointer(&mut self, local: VarId, address: &Expr, values: &BTreeMap<VarId, Expr>) {
        let start = match &address.kind {
            ExprKind::Address(place) => self.locate(place, values),
            ExprKind::Binary(BinaryOp::Add, base, offset) => match &base.kind {
                ExprKind::Load(pointer) => self.locate(&pointer.clone().deref((**offset).clone()), values),
                _ => return,
            },
            _ => return,
        };
        self.starts.insert(local, start);
    }

    fn add(&mut self, place: &Place, is_store: bool, weight: u64, values: &BTreeMap<VarId, Expr>) {
        let (variable, subscripts) = self.locate(place, values);
        if !subscripts.is_empty() {
            let field =
                place.path.iter().rev().find_map(|it| if let Projection::Field(at) = it { Some(*at) } else { None });
            self.list.push(Reference { variable, subscripts, part: (field, place.ty.clone()), is_store, weight });
        }
    }

    /// The array that a place lies in, and its subscripts there, fastest first.
    fn locate(&self, place: &Place, values: &BTreeMap<VarId, Expr>) -> (VarId, Vec<Expr>) {
        let mut subscripts = Vec::new();
        for projection in place.path.iter().rev() {
            match projection {
                Projection::Index(all) => subscripts.extend(all.iter().map(|subscript| resolve(subscript, values))),
                Projection::Deref(offset) => subscripts.push(resolve(offset, values)),
                Projection::Field(_) => {}
            }
        }

        match (self.starts.get(&place.variable), &mut subscripts[..]) {
            (Some((array, start)), [fastest, ..]) if !start.is_empty() => {
                *fastest = Expr::sum(fastest.clone(), start[0].clone());
                (*array, [&subscripts, &start[1..]].concat())
            }
            _ => (place.variable, subscripts),
        }
    }
}

/// Whether neighbouring values of an index make a load read neighbouring elements.
pub fn has_unit_stride(load: &Expr, index: VarId) -> bool {
    let mut references = ArrayReferences::default();
    load.place().into_iter().for_each(|place| references.add(place, false, 1, &BTreeMap::new()));
    references.unit_stride_arrays(index).next().is_some()
}

impl Reference {
    fn is_same_place(&self, other: &Reference) -> bool {
        self.variable == other.variable && self.part == other.part && self.subscripts == other.subscripts
    }

    fn stride(&self, index: VarId) -> Stride {
        let mut slopes = self.subscripts.iter().map(|subscript| slope(subscript, index));
        let fastest = slopes.next();
        match fastest {
            _ if slopes.any(|slope| slope != Slope::Zero) => Stride::Long,
            None | Some(Slope::Zero) => Stride::Zero,
            Some(Slope::Constant(1 | -1)) => Stride::Unit,
            Some(Slope::Constant(-8..=8)) => Stride::Short,
            Some(_) => Stride::Long,
        }
    }
}

fn remember(variable: VarId, value: &Expr, values: &mut BTreeMap<VarId, Expr>) {
    if value.ty.is_integer() {
        let (value, mut nodes) = (resolve(value, values), 0);
        value.walk(&mut |_| nodes += 1);
        if nodes <= MAX_NODES {
            values.insert(variable, value);
        }
    }
}

fn resolve(expr: &Expr, values: &BTreeMap<VarId, Expr>) -> Expr {
    let mut resolved = expr.clone();
    resolved.rewrite(&mut |node| {
        if let Some((&variable, value)) = node.as_variable().and_then(|variable| values.get_key_value(&variable)) {
            node.substitute(variable, value);
        }
    });
    resolved
}
