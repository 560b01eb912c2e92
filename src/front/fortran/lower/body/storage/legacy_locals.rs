//! Saved locals, including those that only `-fno-automatic` saves.
//!
//! Most locals that the flag saves are only scratch, and threads must not share those. So each call still gets its own
//! variable. One that may be read before it is written is loaded from a static copy, and stored back:
//!
//! ```text
//! integer :: count            count = saved_count
//! count = count + 1           count = count + 1
//!                             saved_count = count
//! ```

use xxhash_rust::xxh3::xxh3_64;

use crate::analysis::effects::EffectAnalysis;
use crate::analysis::{dependence, liveness};
use crate::front::fortran::lower::prelude::*;

impl BodyLowerer<'_, '_> {
    /// Makes the locals that a flag saves keep their values between runs of `body`, the statements of `scope`.
    pub fn keep_saved_locals(&mut self, scope: ScopeId, body: &mut Block) -> Fallible<()> {
        let mut locals = Vec::new();
        for (&id, value) in &self.locals.values {
            if self.names[id].scope != scope || !self.is_saved_by_flag(id) {
                continue;
            }
            match value.place().filter(|_| !self.names[id].is(Attribute::Equivalence)) {
                Some(place) if matches!(place.ty, Type::View(_)) => {} // an automatic array
                Some(place) => locals.push((id, place.variable)),
                None => {
                    let what = format!("`{}`, which `-fno-automatic` saves and is equivalenced,", self.names[id].name);
                    return Err(self.unsupported(what, "declare the procedure `recursive`, if it need not be saved"));
                }
            }
        }
        if locals.is_empty() {
            return Ok(());
        }

        locals.sort();
        self.unit.static_on_host.extend(locals.iter().map(|&(_, local)| local));
        let exposed = liveness::use_def(EffectAnalysis::intraprocedural(&self.unit), body).exposed;
        locals.retain(|(_, local)| exposed.contains(local));
        if locals.iter().any(|&(_, local)| self.unit[local].ty.rank() > 0) {
            let scratch = dependence::scratch_arrays(&mut self.unit, body);
            locals.retain(|(_, local)| !scratch.contains(local));
        }

        let (mut loads, mut stores) = (Block::new(), Block::new());
        for (id, local) in locals {
            let ty = self.unit[local].ty.clone();
            let initial = self.local_value(&ty)?;
            let saved = match self.statics.get(&id) {
                Some(&saved) => saved,
                None => self.add_saved_local(id, &format!("saved_{}", self.names[id].name), ty, initial)?,
            };
            loads.extend(self.copy_variable(saved, local)?);
            stores.extend(self.copy_variable(local, saved)?);
        }
        if !stores.is_empty() {
            before_exits(body, &stores);
            body.splice(0..0, loads);
        }
        Ok(())
    }

    pub fn add_saved_local(&mut self, id: SymbolId, name: &str, ty: Type, initial: Option<Expr>) -> Fallible<VarId> {
        let variable = self.add_static(name, ty, initial.clone(), false)?;
        self.statics.insert(id, variable);

        // The variable's name and those of the procedures around it identify it in the whole program.
        let scope = self.names[id].scope;
        let units = self.names.chain(scope).filter_map(|outer| self.names[outer].unit);
        let path: Vec<String> = units.map(|unit| module_key(unit).unwrap_or_else(|| unit.name.clone())).collect();
        let key = format!("{}%{name}", path.join("%"));
        let is_in_module_procedure = self.names[scope].unit.is_some() && self.names.module_of(scope).is_some();
        let symbol = is_in_module_procedure.then(|| format!("accx_saved_{:016x}", xxh3_64(key.as_bytes())));
        let is_saved_by_flag = self.is_saved_by_flag(id);
        self.unit.saved_locals.insert(variable, SavedLocal { initial, symbol, is_saved_by_flag });
        Ok(variable)
    }

    fn copy_variable(&mut self, from: VarId, to: VarId) -> Fallible<Block> {
        let (from, to) = (self.whole_variable(from), self.whole_variable(to));
        self.block(|this| {
            this.nest(to.extents(), Order::Sequential, |this, position| {
                let (target, value) = (this.value_at(&to, position)?, this.value_at(&from, position)?);
                this.write_to(&target, value)
            })
        })
    }
}

/// Puts `stores` before each `return` or jump out of `body`, and at its end.
fn before_exits(body: &mut Block, stores: &Block) {
    let labels = liveness::labels_in(body);
    let leaves = |stmt: &Stmt| match stmt.kind {
        StmtKind::Goto(label) => !labels.contains(&label),
        _ => matches!(stmt.kind, StmtKind::Return(_)),
    };
    if !body.last().is_some_and(leaves) {
        body.extend(stores.clone());
    }
    expand_stmts(body, &mut |stmt| if leaves(&stmt) { [stores.clone(), vec![stmt]].concat() } else { vec![stmt] });
}
