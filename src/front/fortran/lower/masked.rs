//! `where` and `forall`, in which each assignment is finished for every element before the next begins.

use super::Lowerer;
use super::arrays::ANY_ORDER;
use super::overlap::Accesses;
use super::value::{Array, Value, arithmetic, binary, subtract, trip_count};
use crate::diag::Fallible;
use crate::front::fortran::ast::{self, Arm, Concurrent, Stmt, StmtKind as Source};
use crate::ir::{self, BinaryOp, Block, Expr, Place, Projection, StmtKind, Type, UnaryOp};

type Arms = [Arm<Option<ast::Expr>>];

/// A statement of a `where` construct, with its arrays evaluated.
enum Masked {
    Assign(Box<(Array, Value)>),
    Where(Vec<(Option<Array>, Vec<Masked>)>),
}

impl Lowerer<'_> {
    /// One loop nest does the whole construct if no element depends on another.
    pub(super) fn where_construct(&mut self, arms: &Arms) -> Fallible<()> {
        let (before, masked) = self.capture(|this| this.masked_arms(arms))?;
        let extents = masked.first().and_then(|(mask, _)| mask.as_ref()).map(|mask| mask.extents.clone());
        let extents = extents.ok_or_else(|| self.unparsed("`where`"))?;
        let nest = self.block(|this| this.nest(&extents, ANY_ORDER, |this, position| this.fused(&masked, position)))?;
        let accesses = Accesses::of(&nest);
        let is_one_assignment = matches!(&masked[..], [(_, body)] if matches!(body[..], [Masked::Assign(..)]));
        if self.hazards(&accesses).is_empty() && (is_one_assignment || !self.reads_written(&before, &accesses)) {
            self.frame.out.extend(before.into_iter().chain(nest));
            return Ok(());
        }
        self.stepwise(arms, None)
    }

    fn mask(&mut self, mask: &ast::Expr) -> Fallible<Array> {
        match self.expression(mask)? {
            Value::Array(array) if matches!(array.ty, Type::Bool(_)) => Ok(array),
            _ => Err(self.invalid("a mask must be a logical array")),
        }
    }

    fn masked_assignment(&mut self, target: &ast::Expr, value: &ast::Expr) -> Fallible<(Array, Value)> {
        let (target, value) = (self.target(target)?, self.expression(value)?);
        if self.has_defined_assignment(&target, &value)? {
            return Err(self.unsupported("defined assignment in `where`", "use a loop with `if`"));
        }
        self.common_extents(&[target.clone(), value.clone()])?;
        let Value::Array(target) = target else { return Err(self.invalid("`where` can only assign to arrays")) };
        Ok((target, value))
    }

    fn masked_arms(&mut self, arms: &Arms) -> Fallible<Vec<(Option<Array>, Vec<Masked>)>> {
        let mut all = Vec::new();
        for arm in arms {
            let mask = arm.test.as_ref().map(|mask| self.mask(mask)).transpose()?;
            let statement = |stmt: &Stmt| {
                self.within(self.frame.scope, stmt.extent, |this| match &stmt.kind {
                    Source::Assign(target, value) => {
                        this.masked_assignment(target, value).map(|sides| Masked::Assign(Box::new(sides)))
                    }
                    Source::Where(arms) => this.masked_arms(arms).map(Masked::Where),
                    _ => Err(this.invalid("`where` can only hold assignments")),
                })
            };
            all.push((mask, arm.body.iter().map(statement).collect::<Fallible<_>>()?));
        }
        Ok(all)
    }

    fn fused(&mut self, arms: &[(Option<Array>, Vec<Masked>)], position: &[Expr]) -> Fallible<()> {
        let Some(((mask, body), rest)) = arms.split_first() else { return Ok(()) };
        let conforms = |this: &Self, array: &Array| {
            (array.rank() == position.len())
                .then_some(())
                .ok_or_else(|| this.invalid("this array does not have the mask's rank"))
        };
        mask.iter().try_for_each(|mask| conforms(self, mask))?;
        let selected = mask.as_ref().map(|mask| self.element(mask, position)).transpose()?;
        let then = self.block(|this| {
            body.iter().try_for_each(|statement| match statement {
                Masked::Assign(sides) => {
                    let (target, value) = &**sides;
                    conforms(this, target)?;
                    let value = this.value_at(value, position)?;
                    this.store(target, position, value)
                }
                Masked::Where(arms) => this.fused(arms, position),
            })
        })?;
        match selected {
            Some(selected) => {
                let otherwise =
                    self.within(self.frame.scope, self.frame.at, |this| this.block(|this| this.fused(rest, position)))?;
                self.emit(StmtKind::If(self.truth(selected)?, then, otherwise));
            }
            None => self.frame.out.extend(then),
        }
        Ok(())
    }

    /// Follows the standard's steps, with each mask in a temporary. `pending` holds where no arm has yet applied.
    fn stepwise(&mut self, arms: &Arms, mut pending: Option<Array>) -> Fallible<()> {
        for arm in arms {
            let mut control = pending.clone();
            if let Some(mask) = &arm.test {
                let mask = self.mask(mask)?;
                let chosen = self.temporary("mask", Type::BOOL, &mask.extents);
                if let Some(pending) = &pending {
                    self.copy(&chosen, pending)?;
                }
                self.assign_array(&chosen, Value::Array(mask), pending.as_ref())?;
                let (earlier, now) = (pending.clone(), chosen.clone());
                pending = Some(Array::computed(Type::BOOL, chosen.extents.clone(), move |this, position| {
                    let open =
                        earlier.as_ref().map_or(Ok(Expr::truth(true)), |earlier| this.element(earlier, position))?;
                    Ok(binary(BinaryOp::And, open, Expr::unary(UnaryOp::Not, this.element(&now, position)?)))
                }));
                control = Some(chosen);
            }
            for stmt in &arm.body {
                match &stmt.kind {
                    Source::Assign(target, value) => {
                        let (target, value) = self.masked_assignment(target, value)?;
                        self.assign_array(&target, value, control.as_ref())?;
                    }
                    Source::Where(arms) => self.stepwise(arms, control.clone())?,
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Each assignment gets a nest of its own, which reads copies of whatever it also writes.
    pub(super) fn forall(&mut self, header: &Concurrent, body: &[Stmt]) -> Fallible<()> {
        let mut leaves = Vec::new();
        self.forall_leaves(body, &mut Vec::new(), &mut leaves)?;
        let kept_mask =
            header.mask.as_ref().filter(|_| leaves.len() > 1).map(|mask| self.kept_mask(header, mask)).transpose()?;
        for (inner, stmt) in leaves {
            let mut nest = self.block(|this| {
                this.concurrent_loops(header, |this, indices| {
                    let selected = match &kept_mask {
                        Some(kept) => kept(this, indices)?,
                        None => header.mask.as_ref().map_or(Ok(Expr::truth(true)), |mask| this.condition(mask))?,
                    };
                    this.when(selected, |this| this.inner_foralls(&inner, stmt))
                })
            })?;
            let hazards = self.hazards(&Accesses::of(&nest));
            if !hazards.is_empty()
                && matches!(&stmt.kind, Source::Where(arms) if arms.iter().map(|arm| arm.body.len()).sum::<usize>() > 1)
            {
                return Err(
                    self.unsupported("a `where` construct in `forall` that reads what it assigns", "write it as loops")
                );
            }
            self.read_copies(&mut nest, &hazards)?;
            self.frame.out.extend(nest);
        }
        Ok(())
    }

    fn forall_leaves<'s>(
        &self,
        body: &'s [Stmt],
        headers: &mut Vec<&'s Concurrent>,
        leaves: &mut Vec<(Vec<&'s Concurrent>, &'s Stmt)>,
    ) -> Fallible<()> {
        for stmt in body {
            let Source::Forall(header, inner) = &stmt.kind else {
                leaves.push((headers.clone(), stmt));
                continue;
            };
            let before = leaves.len();
            headers.push(header);
            self.forall_leaves(inner, headers, leaves)?;
            headers.pop();
            if header.mask.is_some() && leaves.len() > before + 1 {
                return Err(self.unsupported(
                    "a masked inner `forall` of several assignments",
                    "move the mask to the outer `forall`",
                ));
            }
        }
        Ok(())
    }

    fn inner_foralls(&mut self, headers: &[&Concurrent], stmt: &Stmt) -> Fallible<()> {
        let Some((header, inner)) = headers.split_first() else {
            return self.within(self.frame.scope, stmt.extent, |this| match &stmt.kind {
                Source::Assign(target, value) => this.assignment(target, value),
                Source::Where(arms) => this.where_construct(arms),
                _ => Err(this.unsupported("this statement in `forall`", "write it as loops")),
            });
        };
        self.concurrent_loops(header, |this, _| {
            let selected = header.mask.as_ref().map_or(Ok(Expr::truth(true)), |mask| this.condition(mask))?;
            this.when(selected, |this| this.inner_foralls(inner, stmt))
        })
    }

    /// Evaluates a mask for every set of indices, and gives the way to look it up.
    fn kept_mask(
        &mut self,
        header: &Concurrent,
        mask: &ast::Expr,
    ) -> Fallible<impl Fn(&mut Lowerer, &[Expr]) -> Fallible<Expr> + use<>> {
        let bounds = header
            .counters
            .iter()
            .map(|counter| self.counter_bounds(counter, &Type::I64))
            .collect::<Fallible<Vec<_>>>()?;
        let extents: Vec<Expr> =
            bounds.iter().cloned().map(|(first, last, step)| trip_count(first, last, step)).collect();
        let kept = self.temporary("mask", Type::BOOL, &extents);
        let element = move |this: &mut Lowerer, indices: &[Expr]| {
            let trip = |(index, (first, _, step)): (&Expr, &(Expr, Expr, Expr))| {
                arithmetic(BinaryOp::Divide, subtract(index.clone(), first.clone()), step.clone())
            };
            this.element(&kept, &indices.iter().zip(&bounds).map(trip).collect::<Vec<_>>())
        };
        self.concurrent_loops(header, |this, indices| {
            let (target, value) = (element(this, indices)?, this.condition(mask)?);
            this.assign_scalar(target, value)
        })?;
        Ok(element)
    }

    /// Copies the arrays that some places are in, and makes a nest read the copies.
    fn read_copies(&mut self, nest: &mut Block, hazards: &[Place]) -> Fallible<()> {
        let accesses = Accesses::of(nest);
        let mut copied: Vec<Place> = Vec::new();
        for hazard in hazards {
            let varies = |projection: &Projection| matches!(projection, Projection::Index(all) if all.iter().any(|at| accesses.varies(at)));
            let is_index = |projection: &Projection| matches!(projection, Projection::Index(all) if !all.is_empty());
            let length = hazard.path.iter().position(varies).or(hazard.path.iter().rposition(is_index));
            let source = self.prefix(hazard, length.unwrap_or(hazard.path.len()));
            if copied.contains(&source) {
                continue;
            }
            let copy = if length.is_some() {
                let array = Array::of(source.clone(), None);
                let copy = self.temporary_like("before", &array);
                self.copy(&copy, &array)?;
                copy.whole().map_or(source.variable, |place| place.variable)
            } else {
                self.local("before", source.ty.clone(), Some(source.clone().load())).variable
            };
            let redirect = |place: &mut Place| {
                if place.variable == source.variable
                    && place.path.starts_with(&source.path)
                    && (length.is_none() || place.path.len() > source.path.len())
                {
                    place.path.drain(..source.path.len());
                    place.variable = copy;
                }
            };
            ir::rewrite_exprs(nest, &mut |expr| expr.place_mut().into_iter().for_each(redirect));
            ir::walk_mut(nest, &mut |stmt| {
                if let StmtKind::Call(_) = stmt.kind {
                    stmt.places_mut().into_iter().for_each(redirect);
                }
            });
            copied.push(source);
        }
        Ok(())
    }

    /// The place that the first projections of another lead to.
    pub(super) fn prefix(&self, place: &Place, length: usize) -> Place {
        place.path[..length].iter().fold(self.unit.place(place.variable), |outer, projection| {
            match (projection, &outer.ty) {
                (Projection::Field(position), &Type::Record(record)) => {
                    outer.field(*position, self.unit[record].fields[*position].ty.clone())
                }
                (Projection::Field(position), &Type::Complex(size)) => outer.field(*position, Type::Real(size)),
                (Projection::Field(position), _) => outer.field(*position, Type::Opaque),
                (Projection::Index(subscripts), _) => outer.index(subscripts.clone()),
                (Projection::Deref(offset), _) => outer.deref(offset.clone()),
            }
        })
    }
}
