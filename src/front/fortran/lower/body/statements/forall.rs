//! `forall`. Each assignment in it reads only the values from before that assignment started.

use crate::analysis::dependence::Hazards;
use crate::front::fortran::ast::{Concurrent, Stmt, StmtKind as Source};
use crate::front::fortran::lower::prelude::*;

/// A local that holds a copy of an array or a scalar.
struct Duplicate {
    source: Place,
    variable: VarId,
}

impl Duplicate {
    /// If a place is a part of the source, makes it the same part of the copy.
    fn redirect(&self, place: &mut Place) {
        let Place { path, ty, .. } = &self.source;
        if contains(&self.source, place) && (ty.rank() == 0 || place.path != *path) {
            place.path.drain(..path.len());
            place.variable = self.variable;
        }
    }
}

impl BodyLowerer<'_, '_> {
    /// Gives each assignment a loop nest of its own, which reads copies of whatever it also writes.
    pub fn forall(&mut self, header: &Concurrent, body: &[Stmt]) -> Fallible<()> {
        let leaves = self.forall_leaves(body)?;
        let kept_mask =
            header.mask.as_ref().filter(|_| leaves.len() > 1).map(|mask| self.kept_mask(header, mask)).transpose()?;
        for (inner, stmt) in leaves {
            let lower_nest = |this: &mut Self| {
                this.forall_loops(header, |this, indices| {
                    let selected = match &kept_mask {
                        Some(kept) => kept(this, indices)?,
                        None => this.condition(header.mask.as_ref())?,
                    };
                    this.when(selected, |this| this.inner_foralls(&inner, stmt))
                })
            };
            let nest = self.block(lower_nest)?;

            let hazards = self.hazards(&nest);
            let arms = if let Source::Where(arms) = &stmt.kind { &arms[..] } else { &[] };
            if !hazards.is_empty() && arms.iter().flat_map(|arm| &arm.body).count() > 1 {
                let what = "a `where` construct in `forall` that reads what it assigns";
                return Err(self.unsupported(what, "write it as loops"));
            }
            if hazards.has_hidden {
                self.write_copies(nest, &hazards)?;
            } else if let Some(are_apart) = self.test_at_launch(&hazards) {
                let direct = self.block(lower_nest)?;
                self.emit_versions(are_apart, direct, |this| this.read_copies(nest, &hazards))?;
            } else {
                self.read_copies(nest, &hazards)?;
            }
        }
        Ok(())
    }

    /// The statements inside any nested `forall`s, each with the headers around it, outermost first.
    fn forall_leaves<'s>(&self, body: &'s [Stmt]) -> Fallible<Vec<(Vec<&'s Concurrent>, &'s Stmt)>> {
        let mut leaves = Vec::new();
        for stmt in body {
            let Source::Forall(header, inner) = &stmt.kind else {
                leaves.push((Vec::new(), stmt));
                continue;
            };
            let inner = self.forall_leaves(inner)?;
            if header.mask.is_some() && inner.len() > 1 {
                let what = "a masked inner `forall` of several assignments";
                return Err(self.unsupported(what, "move the mask to the outer `forall`"));
            }
            leaves.extend(inner.into_iter().map(|(headers, leaf)| ([vec![header], headers].concat(), leaf)));
        }
        Ok(leaves)
    }

    fn inner_foralls(&mut self, headers: &[&Concurrent], stmt: &Stmt) -> Fallible<()> {
        let Some((header, inner)) = headers.split_first() else {
            return self.within(self.scope, stmt.at, |this| match &stmt.kind {
                Source::Assign(target, value) => this.assignment(target, value),
                Source::Where(arms) => this.where_construct(arms),
                _ => Err(this.unsupported("this statement in `forall`", "write it as loops")),
            });
        };
        self.forall_loops(header, |this, _| {
            let selected = this.condition(header.mask.as_ref())?;
            this.when(selected, |this| this.inner_foralls(inner, stmt))
        })
    }

    /// Evaluates a mask for every set of indices. Returns a function that looks it up by the indices.
    fn kept_mask(&mut self, header: &Concurrent, mask: &ast::Expr) -> Fallible<Element> {
        let bounds = header.counters.iter().map(|counter| self.counter_bounds(counter, &Type::I64));
        let bounds = bounds.collect::<Fallible<Vec<_>>>()?;
        let extents = Vec::from_iter(bounds.iter().cloned().map(|(first, last, step)| trip_count(first, last, step)));
        let kept = self.temporary("mask", Type::BOOL, &extents);
        let element: Element = Rc::new(move |this, indices| {
            let trip = |(index, (first, _, step))| arithmetic(BinaryOp::Divide, subtract(index, first), step);
            this.element(&kept, &Vec::from_iter(indices.iter().cloned().zip(bounds.clone()).map(trip)))
        });
        self.forall_loops(header, |this, indices| {
            let (target, value) = (element(this, indices)?, this.condition(Some(mask))?);
            this.assign_scalar(target, value)
        })?;
        Ok(element)
    }

    /// Emits a nest that reads copies of the arrays which it also assigns.
    fn read_copies(&mut self, mut nest: Block, hazards: &Hazards) -> Fallible<()> {
        for copy in self.copies_of(&hazards.places, hazards)? {
            let redirect = |place: &mut Place| copy.redirect(place);
            ir::rewrite_exprs(&mut nest, &mut |expr| expr.place_mut().into_iter().for_each(redirect));
            ir::walk_mut(&mut nest, &mut |stmt| {
                if let StmtKind::Call(_) = stmt.kind {
                    stmt.places_mut().into_iter().for_each(redirect);
                }
            });
        }
        self.out.extend(nest);
        Ok(())
    }

    /// Emits a nest that assigns to copies, which then replace the originals.
    fn write_copies(&mut self, mut nest: Block, hazards: &Hazards) -> Fallible<()> {
        let copies = self.copies_of(&hazards.targets, hazards)?;
        ir::walk_mut(&mut nest, &mut |stmt| {
            if let StmtKind::Assign(target, _) = &mut stmt.kind {
                copies.iter().for_each(|copy| copy.redirect(target));
            }
        });
        self.out.extend(nest);
        copies.into_iter().try_for_each(|Duplicate { source, variable }| match self.whole_variable(variable) {
            Value::Array(copy) => self.copy(&Array::of(source, None), &copy),
            Value::Scalar(copy) => self.assign_scalar(source.load(), copy),
        })
    }

    fn copies_of(&mut self, places: &[Place], hazards: &Hazards) -> Fallible<Vec<Duplicate>> {
        let varies =
            |step: &Projection| matches!(step, Projection::Index(all) if all.iter().any(|at| hazards.varies(at)));
        let is_index = |step: &Projection| matches!(step, Projection::Index(all) if !all.is_empty());
        let mut copies: Vec<Duplicate> = Vec::new();
        for place in places {
            let length = place.path.iter().position(varies).or(place.path.iter().rposition(is_index));
            let source = self.prefix(place, length.unwrap_or(place.path.len()));
            let mut beyond = self.components_along(place).into_iter().skip(source.path.len()).flatten();
            if beyond.any(|part| part.kind.is_deferred()) {
                let what = "a `forall` that both reads and assigns an allocatable or pointer component of each element";
                return Err(self.unsupported(what, "write it as loops, with a copy of the old values"));
            }
            if copies.iter().any(|copy| copy.source == source) {
                continue;
            }
            let variable = if length.is_some() {
                self.duplicate("copy", &Array::of(source.clone(), None))?.variable()
            } else {
                self.local("copy", source.ty.clone(), Some(source.clone().load())).variable
            };
            copies.push(Duplicate { source, variable });
        }
        Ok(copies)
    }
}
