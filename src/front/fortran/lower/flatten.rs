//! Makes each component reference that is the same throughout a region a host variable of its own.
//!
//! `self%grid%x(i)` becomes element `i` of a variable named `self%grid%x`, which the host passes like any array. The
//! kernel then reads no descriptor, and the parent need not be on the device.

use std::collections::{BTreeSet, HashSet};

use super::Lowerer;
use super::types::ComponentKind;
use super::value::loaded;
use crate::diag::Fallible;
use crate::front::fortran::ast;
use crate::ir::{self, BinaryOp, Block, Expr, ExprKind, Place, Projection, Stmt, StmtKind, Type, VarId};

/// A variable that a place can be restated from.
struct Step {
    variable: VarId,
    /// How many of the place's projections it stands for.
    length: usize,
    /// It is stored apart from its parent.
    is_separate: bool,
}

impl Lowerer<'_> {
    /// Flattens the host places of a region or routine, and gives the host variables that it is left with.
    pub(super) fn settle_host_variables(&mut self, body: &mut Block) -> Fallible<BTreeSet<VarId>> {
        let written = written_places(body);
        // A part of something that is also used whole must stay a part, or the two would not see each other's changes.
        let mut whole: HashSet<VarId> = self.frame.privatised.clone();
        let mut deepest = body.clone();
        outermost_first(&mut deepest, &mut |place| {
            self.restate(place, &written, &HashSet::new());
            whole.insert(place.variable);
        });
        let (mut used, mut outcome) = (BTreeSet::new(), Ok(()));
        outermost_first(body, &mut |place| {
            self.restate(place, &written, &whole);
            used.extend(self.unit[place.variable].host().map(|_| place.variable));
            outcome = outcome.clone().and(self.require_known_spacing(place));
        });
        outcome?;
        for &variable in &used {
            self.require_layout(&self.unit[variable].ty)?;
            if self
                .host_variables
                .known
                .get(&variable)
                .is_some_and(|known| self.frame.out_of_sight.contains(&known.root))
            {
                self.provide_getter(variable)?;
            }
        }
        self.mark_shared_storage(&used);
        self.refuse_equivalent_scalars(&used, &written)?;
        Ok(used)
    }

    /// The elements of a polymorphic array lie as far apart as their dynamic type asks, which only the host is told.
    fn require_known_spacing(&self, place: &Place) -> Fallible<()> {
        let mut steps = self.components_along(place).into_iter().zip(place.path.iter().skip(1));
        if !steps
            .any(|step| matches!(step, (Some(part), Projection::Index(all)) if part.is_polymorphic && !all.is_empty()))
        {
            return Ok(());
        }
        let what = format!(
            "a polymorphic array component of `{}`, reached by a path that varies,",
            self.unit[place.variable].name
        );
        Err(self.unsupported(what, "declare the component with `type`, or start a region for each such array"))
    }

    /// Device code holds a scalar by value, so it would miss a change that is made under another name.
    fn refuse_equivalent_scalars(&self, used: &BTreeSet<VarId>, written: &[Place]) -> Fallible<()> {
        let symbol = |variable: &VarId| Some((*variable, &self.names[self.host_variables.known.get(variable)?.symbol]));
        let shared: Vec<_> = used.iter().filter_map(symbol).filter(|(_, symbol)| symbol.is("equivalence")).collect();
        for &(scalar, first) in shared.iter().filter(|&&(variable, _)| self.unit[variable].ty.is_scalar()) {
            for &(other, second) in shared.iter().filter(|(_, second)| second.scope == first.scope) {
                let has_both = |set: &&[ast::Expr]| {
                    [first, second].iter().all(|one| set.iter().any(|object| object.root() == Some(&one.name)))
                };
                if first.name != second.name
                    && self.names[first.scope].equivalences.iter().any(has_both)
                    && written.iter().any(|place| place.variable == scalar || place.variable == other)
                {
                    let what =
                        format!("changing the scalar `{}`, which is also used as `{}`,", first.name, second.name);
                    return Err(self.unsupported(what, "use only one of the equivalent names in the region"));
                }
            }
        }
        Ok(())
    }

    fn mark_shared_storage(&mut self, used: &BTreeSet<VarId>) {
        let mut all: Vec<_> = used.iter().map(|&variable| (self.traits(variable), variable)).collect();
        all.sort_by(|(a, _), (b, _)| a.origin.cmp(&b.origin));
        for (position, (traits, variable)) in all.iter().enumerate() {
            for (other_traits, other) in all[position + 1..].iter().take_while(|(other, _)| traits.shares_origin(other))
            {
                for aliased in [*variable, *other] {
                    let Some(host) = self.host_mut(aliased) else { continue };
                    host.may_alias = true;
                    host.is_second_name |= traits.origin == other_traits.origin;
                }
            }
        }
    }

    fn restate(&mut self, place: &mut Place, written: &[Place], whole: &HashSet<VarId>) {
        let steps = self.steps(place, written);
        let last_separate = steps.iter().rposition(|step| step.is_separate).unwrap_or(0);
        let Some(step) = steps[last_separate..].iter().find(|step| whole.contains(&step.variable)).or(steps.last())
        else {
            return;
        };
        place.path.drain(..step.length);
        place.variable = step.variable;
        if place.path.is_empty() {
            place.ty = self.unit[step.variable].ty.clone();
        }
    }

    /// A place's variable, and then each component along its path for as long as the subscripts are fixed.
    fn steps(&mut self, place: &Place, written: &[Place]) -> Vec<Step> {
        let mut steps = vec![Step { variable: place.variable, length: 0, is_separate: false }];
        if self.unit[place.variable].host().is_none() {
            return steps;
        }
        let (mut variable, mut subscripts) = (place.variable, Vec::new());
        for (at, (projection, component)) in place.path.iter().zip(self.components_along(place)).enumerate() {
            match (projection, component) {
                (Projection::Index(all), _) => {
                    match all.iter().map(|subscript| self.host_text(subscript, written)).collect() {
                        Some(texts) => subscripts = texts,
                        None => break,
                    }
                }
                (_, Some(part)) if part.kind == ComponentKind::Pointer && self.may_repoint(place, at, written) => break,
                // An inherited component is named without its parent.
                (_, Some(parent)) if parent.kind == ComponentKind::Parent && at + 1 < place.path.len() => {}
                (&Projection::Field(position), Some(component)) if self.can_name(variable, &component) => {
                    let Type::Record(record) = self.prefix(place, at).ty else { break };
                    let field = self.unit[record].fields[position].clone();
                    let Some(part) = self.component_variable(variable, &std::mem::take(&mut subscripts), &field.name)
                    else {
                        break;
                    };
                    let is_scalar_descriptor = matches!(field.ty, Type::Descriptor(_, 0));
                    let length = (at + 1 + usize::from(is_scalar_descriptor)).min(place.path.len());
                    let is_separate = matches!(component.kind, ComponentKind::Allocatable | ComponentKind::Pointer);
                    steps.push(Step { variable: part, length, is_separate });
                    variable = part;
                }
                _ => break,
            }
        }
        steps
    }

    /// Whether device code may assign an object that the first `length` steps of a place pass through.
    fn may_repoint(&self, place: &Place, length: usize, written: &[Place]) -> bool {
        let may_meet = |steps| !matches!(steps, (&Projection::Field(a), &Projection::Field(b)) if a != b);
        self.assigns_pointers
            && written.iter().any(|target| {
                let is_around = target.variable == place.variable && target.path.len() <= length;
                is_around && target.path.iter().zip(&place.path).all(may_meet)
            })
    }

    /// A subscript as host code would write it, if it has one value throughout the region.
    fn host_text(&mut self, subscript: &Expr, written: &[Place]) -> Option<String> {
        match &subscript.kind {
            ExprKind::Int(value) => i32::try_from(*value).ok().map(|value| value.to_string()),
            ExprKind::Convert(inner) if inner.ty.is_integer() => self.host_text(inner, written),
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), left, right)
                if right.as_int().is_some_and(|offset| offset >= 0) =>
            {
                Some(format!(
                    "{}{}{}",
                    self.host_text(left, written)?,
                    if *op == BinaryOp::Add { '+' } else { '-' },
                    self.host_text(right, written)?
                ))
            }
            ExprKind::Load(place) => {
                let is_changed = written
                    .iter()
                    .any(|target| target.variable == place.variable && place.path.starts_with(&target.path));
                let is_plain = place.subscripts().is_empty() && !self.frame.privatised.contains(&place.variable);
                let host = self.unit[place.variable].host().filter(|_| is_plain && !is_changed)?;
                // The device may hold another value of a variable that is declared there, or that has another name.
                let is_current =
                    !host.declared && !host.may_alias && !self.frame.out_of_sight.contains(&place.variable);
                let step =
                    self.steps(place, written).pop().filter(|step| is_current && step.length == place.path.len())?;
                let is_absent = self.host_variables.may_be_absent(step.variable);
                (!is_absent && !self.is_mapped_around(step.variable)).then(|| self.object(step.variable).text)
            }
            _ => None,
        }
    }

    /// Whether an enclosing data construct names a variable, so that an earlier kernel may have changed its copy.
    fn is_mapped_around(&self, variable: VarId) -> bool {
        let mut around = self.frame.data_constructs.iter().flat_map(|&construct| &self.unit[construct].data);
        around.any(|clause| clause.operand.variable == variable && clause.action != ir::DataAction::CopyIn)
    }
}

/// The places that code assigns, passes by reference or takes the address of.
pub fn written_places(body: &[Stmt]) -> Vec<Place> {
    let mut written = Vec::new();
    ir::walk(body, &mut |stmt| {
        written.extend(stmt.places().into_iter().cloned());
        if let StmtKind::Loop(counted) = &stmt.kind {
            written.push(Place { variable: counted.index, path: Vec::new(), ty: Type::Opaque });
        }
    });
    ir::walk_exprs(body, &mut |expr| {
        written.extend(expr.place().filter(|_| matches!(expr.kind, ExprKind::Address(_))).cloned())
    });
    written
}

/// Visits every place before the places in its subscripts.
fn outermost_first(body: &mut Block, visit: &mut impl FnMut(&mut Place)) {
    fn descend(expr: &mut Expr, visit: &mut impl FnMut(&mut Place)) {
        expr.place_mut().into_iter().for_each(&mut *visit);
        if let Some(place) = loaded(expr) {
            expr.ty = place.ty.clone();
        }
        expr.operands_mut().into_iter().for_each(|operand| descend(operand, visit));
    }
    ir::walk_mut(body, &mut |stmt| {
        stmt.places_mut().into_iter().for_each(&mut *visit);
        stmt.exprs_mut().into_iter().for_each(|expr| descend(expr, visit));
    });
}
