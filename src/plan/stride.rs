//! How well memory accesses would coalesce if neighbouring lanes took neighbouring values of a loop's index.

use std::collections::BTreeMap;

use super::rewrite::substitute;
use crate::analysis::affine::{Slope, slope};
use crate::analysis::effects::Variables;
use crate::ir::*;

/// An inner loop is taken to repeat its references this often.
const ASSUMED_TRIPS: u64 = 8;
/// Keeps chains of substitutions from growing without bound.
const MOST_NODES: usize = 64;

/// The array references in some code.
#[derive(Debug, Default)]
pub struct References {
    list: Vec<Reference>,
}

#[derive(Debug)]
struct Reference {
    variable: VarId,
    /// Fastest first, in terms of loop indices where possible.
    subscripts: Vec<Expr>,
    is_store: bool,
    weight: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    None,
    Unit,
    Short,
    Long,
}

impl References {
    /// Those of a loop, leaving out the arrays in `private`. `known` holds the values of locals around it.
    pub fn of(counted: &Loop, private: &Variables, known: &BTreeMap<VarId, Expr>) -> References {
        let (mut references, mut values) = (References::default(), BTreeMap::new());
        known.iter().for_each(|(&local, value)| remember(local, value, &mut values));
        references.add_loop(counted, 1, &mut values);
        references.list.retain(|reference| !private.contains(&reference.variable));
        references
    }

    /// Lower is better.
    pub fn cost(&self, index: VarId) -> u64 {
        let cost = |reference: &Reference| match reference.step(index) {
            Step::None | Step::Unit => 0,
            Step::Short => 1,
            Step::Long => 4 + u64::from(reference.is_store),
        };
        self.list.iter().map(|reference| reference.weight * cost(reference)).sum()
    }

    /// The arrays that the index walks element by element.
    pub fn walked_by(&self, index: VarId) -> impl Iterator<Item = VarId> {
        self.list
            .iter()
            .filter(move |reference| reference.step(index) == Step::Unit)
            .map(|reference| reference.variable)
    }

    /// Whether the trips of an inner loop and of the loop over `index` slide over the same elements, as in a filter.
    pub fn slides(&self, index: VarId, inner: VarId) -> bool {
        let mut subscripts = self.list.iter().flat_map(|reference| &reference.subscripts);
        subscripts.any(|subscript| {
            slope(subscript, inner) != Slope::Zero && slope(subscript, index) == slope(subscript, inner)
        })
    }

    pub fn count(&self) -> usize {
        self.list.len()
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
                StmtKind::Declare(variable, Some(value)) => remember(*variable, value, values),
                StmtKind::Assign(target, value) if target.path.is_empty() => remember(target.variable, value, values),
                StmtKind::Loop(counted) => self.add_loop(counted, repeated, values),
                StmtKind::While(repeat) => self.add_block(&repeat.body, repeated, values),
                _ => stmt.blocks().into_iter().for_each(|inner| self.add_block(inner, weight, values)),
            }
        }
    }

    fn add(&mut self, place: &Place, is_store: bool, weight: u64, values: &BTreeMap<VarId, Expr>) {
        let mut subscripts = Vec::new();
        for projection in place.path.iter().rev() {
            match projection {
                Projection::Index(all) => subscripts.extend(all.iter().map(|subscript| resolve(subscript, values))),
                Projection::Deref(offset) => subscripts.push(resolve(offset, values)),
                Projection::Field(_) => {}
            }
        }
        if !subscripts.is_empty() {
            self.list.push(Reference { variable: place.variable, subscripts, is_store, weight });
        }
    }
}

impl Reference {
    fn step(&self, index: VarId) -> Step {
        let mut slopes = self.subscripts.iter().map(|subscript| slope(subscript, index));
        let fastest = slopes.next();
        match fastest {
            _ if slopes.any(|slope| slope != Slope::Zero) => Step::Long,
            None | Some(Slope::Zero) => Step::None,
            Some(Slope::Constant(1 | -1)) => Step::Unit,
            Some(Slope::Constant(-8..=8)) => Step::Short,
            Some(_) => Step::Long,
        }
    }
}

fn remember(variable: VarId, value: &Expr, values: &mut BTreeMap<VarId, Expr>) {
    if value.ty.is_integer() {
        let (value, mut nodes) = (resolve(value, values), 0);
        value.walk(&mut |_| nodes += 1);
        if nodes <= MOST_NODES {
            values.insert(variable, value);
        }
    }
}

fn resolve(expr: &Expr, values: &BTreeMap<VarId, Expr>) -> Expr {
    let mut resolved = expr.clone();
    resolved.rewrite(&mut |node| {
        if let Some((&variable, value)) = node.as_variable().and_then(|variable| values.get_key_value(&variable)) {
            substitute(node, variable, value);
        }
    });
    resolved
}
