//! Gives an array statement a second version, with no temporary, for when its pointers turn out not to overlap.

use crate::analysis::dependence::Hazards;
use crate::front::fortran::lower::prelude::*;

impl BodyLowerer<'_, '_> {
    /// Emits what `buffered` lowers. If a test at launch can rule out the hazards of `direct`, it then runs instead.
    pub fn unless_apart(
        &mut self,
        direct: Block,
        hazards: &Hazards,
        buffered: impl FnOnce(&mut Self) -> Fallible<()>,
    ) -> Fallible<()> {
        match self.test_at_launch(hazards) {
            Some(are_apart) => self.emit_versions(are_apart, direct, buffered),
            None => buffered(self),
        }
    }

    pub fn emit_versions(
        &mut self,
        are_apart: Expr,
        direct: Block,
        buffered: impl FnOnce(&mut Self) -> Fallible<()>,
    ) -> Fallible<()> {
        let buffered = self.block(buffered)?;
        self.emit(StmtKind::If(are_apart, direct, buffered));
        Ok(())
    }

    /// A test that rules out every hazard, if the launcher can make one.
    pub fn test_at_launch(&self, hazards: &Hazards) -> Option<Expr> {
        let is_kernel_of_its_own = self.region.kind == Some(ir::ComputeKind::Kernels)
            && !self.flow.open.iter().any(|construct| construct.is_loop);
        if !is_kernel_of_its_own || hazards.has_hidden {
            return None;
        }

        // The array that an element belongs to. Components become variables only later, so a pass makes the test.
        let array_of = |element: &Place| {
            let Some(Projection::Index(_)) = element.path.last() else { return None };
            let array = self.prefix(element, element.path.len() - 1);
            let is_described = array.path.is_empty() || matches!(array.ty, Type::Descriptor(..));
            (is_described && self.unit[array.variable].is_host()).then_some(array)
        };
        let mut pairs = Vec::new();
        for (target, other) in hazards.targets.iter().flat_map(|it| hazards.places.iter().map(move |other| (it, other)))
        {
            pairs.push(array_of(target).zip(array_of(other)).filter(|(a, b)| a != b)?);
        }
        let are_apart = |(a, b): (Place, Place)| {
            let arrays = [a, b].map(|array| Expr { kind: ExprKind::Exists(array), ty: Type::BOOL });
            Expr::intrinsic(ir::Intrinsic::AreApart, arrays.into(), Type::BOOL)
        };
        Expr::all(ir::unique(pairs.into_iter()).into_iter().map(are_apart))
    }
}
