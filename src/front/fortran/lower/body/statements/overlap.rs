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
    pub fn test_at_launch(&mut self, hazards: &Hazards) -> Option<Expr> {
        let is_kernel_of_its_own = self.region.kind == Some(ir::ComputeKind::Kernels) && !self.flow.open.iter().any(|construct| construct.is_loop);
        if !is_kernel_of_its_own || hazards.has_hidden {
            return None;
        }

        let array_of = |place: &Place| {
            let variable = &self.unit[place.variable];
            (variable.is_host() && variable.ty.is_array() && self.unit.is_in_own_data(place)).then_some(place.variable)
        };
        let mut pairs = Vec::new();
        for (target, other) in hazards.targets.iter().flat_map(|it| hazards.places.iter().map(move |other| (it, other)))
        {
            pairs.push(array_of(target).zip(array_of(other)).filter(|(a, b)| a != b)?);
        }
        let tests: Vec<Expr> = ir::unique(pairs.into_iter()).into_iter().map(|(a, b)| self.are_apart(a, b)).collect();
        Expr::all(tests)
    }

    fn are_apart(&mut self, a: VarId, b: VarId) -> Expr {
        let overlap = ir::Variable {
            name: format!("{} overlaps {}", self.unit[a].name, self.unit[b].name),
            ty: Type::I64,
            span: self.span,
            storage: ir::Storage::Host(ir::HostVariable::new(ir::HostSource::Overlap(a, b))),
            sharing: ir::Sharing::Unshared,
        };
        let overlap = self.unit.add_variable(overlap);
        self.unit.inquiries.insert(overlap);
        self.unit.load(overlap).by_constant(BinaryOp::Equal, 0)
    }
}
