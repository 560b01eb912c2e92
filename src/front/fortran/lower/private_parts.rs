//! The allocatable components of a private object.

use std::collections::BTreeSet;

use super::Lowerer;
use super::flatten::outermost_first;
use super::types::{Component, ComponentKind};
use crate::diag::{Diagnostic, Fallible};
use crate::front::fortran::host::Guard;
use crate::ir::{self, Block, VarId};

impl Lowerer<'_> {
    /// A private copy of an object has its own copies of the allocatable components that were flattened out of it.
    pub(super) fn privatise_components(&self, compute: &mut ir::Compute, used: &BTreeSet<VarId>) -> Fallible<()> {
        let is_owned = |part: VarId, whole: VarId| {
            let mut lineage = std::iter::successors(Some(part), |&part| self.unit[part].host()?.parent).skip(1);
            let (guards, outer) = (self.object(part).guards, self.object(whole).guards.len());
            lineage.any(|parent| parent == whole)
                && guards.len() > outer
                && guards[outer..].iter().all(|guard| matches!(guard, Guard::Allocated(_)))
        };
        let mut outcome = Ok(());
        let mut extend = |privates: &mut Vec<ir::Private>, body: &mut Block| {
            for private in privates.clone() {
                let parts = used.iter().filter(|&&part| is_owned(part, private.variable));
                privates.extend(parts.map(|&variable| ir::Private { variable, section: None, ..private }));
                outcome = outcome.clone().and(self.require_no_descriptor(&private, body));
            }
        };
        extend(&mut compute.privates, &mut compute.body);
        extend(&mut compute.firstprivates, &mut compute.body);
        ir::walk_mut(&mut compute.body, &mut |stmt| {
            if let Some(ir::Loop { request: Some(request), body, .. }) = stmt.as_loop_mut() {
                extend(&mut request.privates, body);
            }
        });
        outcome
    }

    /// The private copy itself describes no storage.
    fn require_no_descriptor(&self, private: &ir::Private, body: &mut Block) -> Fallible<()> {
        let is_allocatable = |part: &Component| part.kind == ComponentKind::Allocatable;
        let ty = &self.unit[private.variable].ty;
        let mut is_used = false;
        if self.unit[private.variable].host().is_some()
            && self.has_component(ty.element().unwrap_or(ty), &is_allocatable)
        {
            outermost_first(body, &mut |place| {
                is_used |= place.variable == private.variable
                    && (self.components_along(place).iter().flatten().any(is_allocatable)
                        || self.has_component(&place.ty, &is_allocatable));
            });
        }
        if !is_used {
            return Ok(());
        }
        let name = &self.unit[private.variable].name;
        let what = format!("using all of the private `{name}`, or its allocatable components by subscripts that vary,");
        Err(Diagnostic { span: private.span, ..self.unsupported(what, "pass the components one by one") })
    }
}
