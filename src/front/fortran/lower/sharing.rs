//! Host variables that are names for the same storage: a whole and its parts, equivalences, and common blocks.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Lowerer;
use super::flatten::written_places;
use crate::diag::Fallible;
use crate::front::fortran::ast;
use crate::front::fortran::names::SymbolId;
use crate::ir::{self, Block, StmtKind, Type, VarId};

/// The host variables that a routine and its callees use.
#[derive(Clone)]
pub struct Reach {
    all: BTreeSet<VarId>,
    written: BTreeSet<VarId>,
}

impl<'a> Lowerer<'a> {
    /// Tells later stages which of a body's host variables, `used`, and of its callees' may overlap.
    pub(super) fn settle_shared_storage(&mut self, body: &Block, used: &BTreeSet<VarId>) -> Fallible<()> {
        let written = written_places(body).into_iter().map(|place| place.variable).collect();
        let mut reach = Reach { all: used.clone(), written: &written & used };
        ir::walk(body, &mut |stmt| {
            if let StmtKind::Call(call) = &stmt.kind
                && let Some(callee) = self.routines.reaches.get(&call.routine)
            {
                reach.all.extend(&callee.all);
                reach.written.extend(&callee.written);
            }
        });
        reach.all.retain(|variable| self.host_variables.known.contains_key(variable));
        self.routines.reaches.extend(self.frame.routine.map(|routine| (routine, reach.clone())));
        let Reach { all, written } = reach;
        let (overlaid, equivalent) = (self.common_pairs(&all), self.equivalent_pairs(&all));
        for &(first, second) in overlaid.iter().chain(&equivalent) {
            let element = |variable: VarId| self.unit[variable].ty.element().unwrap_or(&self.unit[variable].ty);
            // Device code may hold a scalar by value, and would miss a change that is made under another name.
            let is_followed = element(first) == element(second) && !equivalent.contains(&(first, second));
            if self.unit[first].ty.is_scalar()
                && !is_followed
                && (written.contains(&first) || written.contains(&second))
            {
                let (first, second) = (&self.unit[first].name, &self.unit[second].name);
                let what = format!("changing the scalar `{first}`, which is also used as `{second}`,");
                return Err(self.unsupported(what, "use only one of the names in the region"));
            }
        }
        for (variable, is_second_name) in overlaid.into_iter().map(|(first, _)| (first, true)).chain(self.related(&all))
        {
            let Some(host) = self.host_mut(variable) else { continue };
            host.may_alias = true;
            host.is_second_name |= is_second_name;
        }
        Ok(())
    }

    /// Each variable that is, holds or is part of another, and whether it must be kept in memory for that.
    fn related(&self, variables: &BTreeSet<VarId>) -> Vec<(VarId, bool)> {
        let mut all: Vec<_> = variables.iter().map(|&variable| (self.traits(variable), variable)).collect();
        all.sort_by(|(a, _), (b, _)| a.origin.cmp(&b.origin));
        let mut related = Vec::new();
        for (position, (traits, whole)) in all.iter().enumerate() {
            for (inner, part) in all[position + 1..].iter().take_while(|(inner, _)| traits.shares_origin(inner)) {
                let is_same = traits.origin == inner.origin;
                related.extend([(*whole, is_same), (*part, is_same || self.unit[*part].ty.is_scalar())]);
            }
        }
        related
    }

    /// The variables that one `equivalence` set names, in both orders.
    fn equivalent_pairs(&self, variables: &BTreeSet<VarId>) -> Vec<(VarId, VarId)> {
        let symbols =
            variables.iter().map(|variable| (*variable, &self.names[self.host_variables.known[variable].symbol]));
        let shared: Vec<_> = symbols.filter(|(_, symbol)| symbol.is("equivalence")).collect();
        let mut pairs = Vec::new();
        for &(one, first) in &shared {
            for &(other, second) in shared.iter().filter(|(_, second)| second.scope == first.scope) {
                let has_both = |set: &&[ast::Expr]| {
                    [first, second].iter().all(|one| set.iter().any(|object| object.root() == Some(&one.name)))
                };
                let is_pair = first.name != second.name && self.names[first.scope].equivalences.iter().any(has_both);
                pairs.extend(is_pair.then_some((one, other)));
            }
        }
        pairs
    }

    /// The variables that different declarations of a common block put in the same bytes, in both orders.
    fn common_pairs(&mut self, variables: &BTreeSet<VarId>) -> Vec<(VarId, VarId)> {
        let mut members = Vec::new();
        for variable in variables {
            let (root, symbol) = (self.host_variables.known[variable].root, self.host_variables.known[variable].symbol);
            members.extend(self.common_bytes(symbol).map(|(block, bytes)| (block, bytes, root, *variable)));
        }
        members.sort_by_key(|(block, bytes, ..)| (*block, bytes.start));
        let mut pairs = Vec::new();
        for (position, (block, bytes, root, one)) in members.iter().enumerate() {
            let later = members[position + 1..].iter().take_while(|next| next.0 == *block && next.1.start < bytes.end);
            pairs.extend(later.filter(|next| next.2 != *root).flat_map(|next| [(*one, next.3), (next.3, *one)]));
        }
        pairs
    }

    /// A symbol's block and its bytes there: all from its start, if the size of a member is not known.
    fn common_bytes(&mut self, symbol: SymbolId) -> Option<(&'a str, Range<u64>)> {
        let (block, position) = self.names[symbol].common?;
        let members = self.names[self.names[symbol].scope].commons.get(block)?.get(..=position)?.to_vec();
        let mut bytes = 0..0u64;
        for member in members {
            let ty = self.variable_type(member).unwrap_or(Type::Opaque);
            let Some(layout) = self.unit.layout(&ty) else { return Some((block, bytes.end..u64::MAX)) };
            let start = bytes.end.checked_next_multiple_of(layout.alignment)?;
            bytes = start..start.saturating_add(layout.size);
        }
        Some((block, bytes))
    }
}
