//! `where`: assignments under masks.

use crate::front::fortran::ast::{Arm, Stmt, StmtKind as Source};
use crate::front::fortran::lower::prelude::*;

type Arms = [Arm<Option<ast::Expr>>];

/// A statement of a `where` construct, with its arrays evaluated.
enum Masked {
    Assign(Box<(Array, Value)>),
    Where(Vec<(Option<Array>, Vec<Masked>)>),
}

impl BodyLowerer<'_, '_> {
    /// Lowers a `where` statement or construct. One loop nest does all of it, unless an element depends on another.
    pub fn where_construct(&mut self, arms: &Arms) -> Fallible<()> {
        let (before, masked) = self.capture(|this| this.masked_arms(arms))?;
        let extents = masked.first().and_then(|(mask, _)| mask.as_ref()).map(|mask| mask.extents.clone());
        let extents = extents.ok_or_else(|| self.unparsed("`where`"))?;
        let nest = self.block(|this| this.nest(&extents, ANY_ORDER, |this, position| this.fused(&masked, position)))?;
        let is_one_assignment = matches!(&masked[..], [(_, body)] if matches!(body[..], [Masked::Assign(..)]));

        // `before` evaluates operands such as `sum(a)`. Those of a later assignment must see what an earlier one
        // assigns.
        let start = if is_one_assignment { before.len() } else { 0 };
        let statements = [before, nest].concat();
        let hazards = self.hazards(&statements[start..]);
        if hazards.is_empty() {
            self.out.extend(statements);
            return Ok(());
        }
        self.unless_apart(statements, &hazards, |this| this.stepwise(arms, None))
    }

    fn mask(&mut self, mask: &ast::Expr) -> Fallible<Array> {
        match self.expression(mask)? {
            Value::Array(array) if matches!(array.ty, Type::Bool(_)) => Ok(array),
            _ => Err(self.invalid("a mask must be a logical array")),
        }
    }

    fn masked_assignment(&mut self, target: &ast::Expr, value: &ast::Expr) -> Fallible<(Array, Value)> {
        let (target, value) = (self.target(target)?, self.expression(value)?);
        if self.defined_assignment(&target, &value)?.is_some() {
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
                self.within(self.scope, stmt.at, |this| match &stmt.kind {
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

    /// Emits all the arms for one position.
    fn fused(&mut self, arms: &[(Option<Array>, Vec<Masked>)], position: &[Expr]) -> Fallible<()> {
        let Some(((mask, body), rest)) = arms.split_first() else { return Ok(()) };
        let conforms = |this: &Self, array: &Array| match array.rank() == position.len() {
            true => Ok(()),
            false => Err(this.invalid("this array does not have the mask's rank")),
        };
        mask.iter().try_for_each(|mask| conforms(self, mask))?;
        let selected = mask.as_ref().map(|mask| self.element(mask, position)).transpose()?;
        let then = self.block(|this| {
            body.iter().try_for_each(|statement| match statement {
                Masked::Assign(sides) => {
                    conforms(this, &sides.0)?;
                    this.value_at(&sides.1, position).and_then(|value| this.store(&sides.0, position, value))
                }
                Masked::Where(arms) => this.fused(arms, position),
            })
        })?;
        match selected {
            Some(selected) => {
                let otherwise =
                    self.within(self.scope, self.at, |this| this.block(|this| this.fused(rest, position)))?;
                self.emit(StmtKind::If(self.truth(selected)?, then, otherwise));
            }
            None => self.out.extend(then),
        }
        Ok(())
    }

    /// Follows the standard's steps, with each mask in a temporary. `pending` is true where no arm has applied yet.
    fn stepwise(&mut self, arms: &Arms, mut pending: Option<Value>) -> Fallible<()> {
        for arm in arms {
            let mut control = pending.clone();
            if let Some(mask) = &arm.test {
                let mask = self.mask(mask)?;
                let chosen = self.temporary("mask", Type::BOOL, &mask.extents);
                if let Some(Value::Array(pending)) = &pending {
                    self.copy(&chosen, pending)?;
                }
                self.assign_array(&chosen, Value::Array(mask), pending.as_ref())?;
                control = Some(Value::Array(chosen.clone()));
                pending = Some(Value::Array(Array::computed(Type::BOOL, chosen.extents.clone(), move |this, at| {
                    Ok(and(this.selected(pending.as_ref(), at)?, not(this.element(&chosen, at)?)))
                })));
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
}
