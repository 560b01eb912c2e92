//! Flattening: turns each component reference that is invariant in a region into a host variable of its own.
//!
//! `self%grid%x(i)` becomes element `i` of a variable named `self%grid%x`, which the host passes like any array. The
//! kernel then reads no descriptor, and the parent need not be on the device.

use crate::front::fortran::lower::prelude::*;

/// A host variable that could replace the start of a place.
struct Candidate {
    variable: VarId,
    /// How many of the place's projections it stands for.
    length: usize,
    /// It is allocatable or a pointer, so it is stored apart from its parent.
    is_separate: bool,
    /// The scalars that the host reads for the subscripts on the way to it.
    selectors: Vec<VarId>,
}

impl BodyLowerer<'_, '_> {
    /// Flattens the host places of a region or routine, and returns the host variables that it then uses.
    pub fn flatten_components(&mut self, body: &mut Block) -> Fallible<Variables> {
        let written = written_places(body);
        // A component of an object that is also used whole must not be flattened, or the two would not see each other's
        // changes. A first pass, on a copy, finds such objects.
        let mut whole: HashSet<VarId> = self.region.privatised.clone();
        let mut deepest = if ir::any_place(body, &has_component) { body.clone() } else { Block::new() };
        outermost_first(&mut deepest, &mut |place| {
            self.restate(place, &written, &HashSet::default());
            whole.insert(place.variable);
        });
        let (mut used, mut outcome) = (BTreeSet::new(), Ok(()));
        outermost_first(body, &mut |place| {
            let selectors = self.restate(place, &written, &whole);
            self.region.selectors.extend(selectors);
            used.extend(self.unit[place.variable].host().map(|_| place.variable));
            outcome = outcome.clone().and(self.require_known_spacing(place));
        });
        outcome?;
        for &variable in &used {
            self.require_layout(&self.unit[variable].ty)?;
            if self.host_variables.entries.get(&variable).is_some_and(|entry| self.inaccessible.contains(&entry.root)) {
                self.operands.provide_getter(variable, self.exported_by)?;
            }
        }
        Ok(used)
    }

    /// Refuses to index a polymorphic array component that was not flattened. Its element size depends on its dynamic
    /// type, which only the host passes.
    fn require_known_spacing(&self, place: &Place) -> Fallible<()> {
        let mut steps = self.components_along(place).into_iter().zip(place.path.iter().skip(1));
        let is_indexed = |step: &Projection| matches!(step, Projection::Index(all) if !all.is_empty());
        if !steps.any(|(part, next)| part.is_some_and(|part| part.is_polymorphic) && is_indexed(next)) {
            return Ok(());
        }
        let name = &self.unit[place.variable].name;
        let what = format!("a polymorphic array component of `{name}`, reached by a path that varies,");
        Err(self.unsupported(what, "declare the component with `type`, or start a region for each such array"))
    }

    /// Rewrites a place to start from the best candidate: the first that is also used `whole`, or else the longest.
    /// Returns the scalars in the subscripts that select that candidate.
    fn restate(&mut self, place: &mut Place, written: &[Place], whole: &HashSet<VarId>) -> Vec<VarId> {
        let steps = self.candidates(place, written);
        let last_separate = steps.iter().rposition(|step| step.is_separate).unwrap_or(0);
        let step = steps[last_separate..].iter().find(|step| whole.contains(&step.variable));
        let step = step.unwrap_or(&steps[steps.len() - 1]);
        place.path.drain(..step.length);
        place.variable = step.variable;
        if place.path.is_empty() {
            place.ty = self.unit[step.variable].ty.clone();
        }
        step.selectors.clone()
    }

    /// A place's variable, and then each component along its path for as long as the subscripts are invariant.
    fn candidates(&mut self, place: &Place, written: &[Place]) -> Vec<Candidate> {
        let root = Candidate { variable: place.variable, length: 0, is_separate: false, selectors: Vec::new() };
        let mut steps = vec![root];
        if !self.unit[place.variable].is_host() || !has_component(place) {
            return steps;
        }
        let (mut variable, mut subscripts, mut selectors) = (place.variable, Vec::new(), Vec::new());
        for (at, (projection, component)) in place.path.iter().zip(self.components_along(place)).enumerate() {
            match (projection, component) {
                (Projection::Index(all), _) => {
                    match all.iter().map(|subscript| self.host_text(subscript, written, &mut selectors)).collect() {
                        Some(texts) => subscripts = texts,
                        None => break,
                    }
                }
                (_, Some(part)) if part.kind == ComponentKind::Pointer && self.may_repoint(place, at, written) => break,
                (_, Some(hidden)) if hidden.kind == ComponentKind::Hidden => break,
                // An inherited component is named without its parent.
                (_, Some(parent)) if parent.kind == ComponentKind::Parent && at + 1 < place.path.len() => {}
                (&Projection::Field(position), Some(component)) if self.can_name(variable, &component) => {
                    let Type::Record(record) = self.prefix(place, at).ty else { break };
                    let field = self.unit[record].fields[position].clone();
                    let subscripts = std::mem::take(&mut subscripts);
                    let Some(part) = self.component_variable(variable, &subscripts, &field.name) else { break };
                    let is_scalar_descriptor = matches!(field.ty, Type::Descriptor(_, 0));
                    let length = (at + 1 + usize::from(is_scalar_descriptor)).min(place.path.len());
                    let is_separate = component.kind.is_deferred();
                    steps.push(Candidate { variable: part, length, is_separate, selectors: selectors.clone() });
                    variable = part;
                }
                _ => break,
            }
        }
        steps
    }

    /// Whether device code may change a pointer component by assigning to an object in the first `length` steps of a
    /// place.
    fn may_repoint(&self, place: &Place, length: usize, written: &[Place]) -> bool {
        let may_meet = |steps| !matches!(steps, (&Projection::Field(a), &Projection::Field(b)) if a != b);
        let around = |target: &&Place| target.variable == place.variable && target.path.len() <= length;
        self.assigns_pointers && written.iter().filter(around).any(|it| it.path.iter().zip(&place.path).all(may_meet))
    }

    /// A subscript as host code would write it, if it is invariant in the region. The scalars that it reads are added
    /// to `selectors`.
    fn host_text(&mut self, subscript: &Expr, written: &[Place], selectors: &mut Vec<VarId>) -> Option<String> {
        match &subscript.kind {
            ExprKind::Int(value) => i32::try_from(*value).ok().map(|value| value.to_string()),
            ExprKind::Convert(inner) if inner.ty.is_integer() => self.host_text(inner, written, selectors),
            ExprKind::Binary(op, left, right) => {
                let [left_text, right_text] = [left, right].map(|side| self.host_text(side, written, selectors));
                let (sum, right_text) = (left_text?, grouped(right_text?));
                let (factor, divides_safely) = (grouped(sum.clone()), right.as_int() > Some(0));
                match op {
                    BinaryOp::Add => Some(format!("{sum}+{right_text}")),
                    BinaryOp::Subtract => Some(format!("{sum}-{right_text}")),
                    BinaryOp::Multiply => Some(format!("{factor}*{right_text}")),
                    BinaryOp::Divide if divides_safely => Some(format!("{factor}/{right_text}")),
                    // The user's code may hide `mod`.
                    BinaryOp::Remainder if divides_safely => Some(format!("{sum}-{factor}/{right_text}*{right_text}")),
                    _ => None,
                }
            }
            ExprKind::Load(place) => {
                let is_changed = written.iter().any(|target| contains(target, place));
                let is_plain = place.subscripts().is_empty() && !self.region.privatised.contains(&place.variable);
                let host = self.unit[place.variable].host().filter(|_| is_plain && !is_changed)?;
                // The device may hold another value of a variable that is declared there, or that has another name.
                let is_overlaid = |other: VarId| written.iter().any(|target| target.variable == other);
                let has_one_name = self.unit[place.variable].sharing == Sharing::Unshared
                    && !self.unit.overlays_of(place.variable).any(is_overlaid);
                let is_current = !host.declared && has_one_name && !self.inaccessible.contains(&place.variable);
                let deepest = self.candidates(place, written).pop();
                let step = deepest.filter(|step| is_current && step.length == place.path.len())?;
                let is_absent = self.guard_count(step.variable) > 0;
                selectors.push(step.variable);
                (!is_absent && !self.is_mapped_around(step.variable)).then(|| self.object(step.variable).text)
            }
            _ => None,
        }
    }

    /// Adds a run-time check for each scalar by which the host selected a component, if the device has a copy of it
    /// that may differ from the host's.
    pub fn check_selectors(&mut self, construct: &mut ir::Construct) {
        let ir::ConstructKind::Compute(compute) = &mut construct.kind else { return };
        for selector in std::mem::take(&mut self.region.selectors).into_iter().rev() {
            let is_shared = compute.copies_scalars
                || self.unit[selector].host().is_some_and(|host| host.parent.is_some())
                || construct.data.iter().any(|clause| clause.operand.variable == selector);
            if !is_shared {
                continue;
            }
            let (name, span) = (self.unit[selector].name.clone(), construct.span);
            let on_host = self.host_evaluated(HostInput::Integer(name.clone()), format!("{name} on host"), self.at);
            let variable = on_host.as_variable().expect("a hoisted value is a variable");
            compute.firstprivates.push(self.private_copy(variable));
            let message = format!(
                "`{name}` selects a component here, but the host and the device have different values of it; add `update`"
            );
            let differs = Expr::binary(BinaryOp::NotEqual, wide(self.unit.load(selector)), on_host);
            compute.body.insert(0, stop_if(differs, &message, span));
        }
    }

    /// Whether an enclosing data construct names a variable, so that an earlier kernel may have changed its copy.
    pub fn is_mapped_around(&self, variable: VarId) -> bool {
        let mut around = self.region.data_constructs.iter().flat_map(|&construct| &self.unit[construct].data);
        around.any(|clause| clause.operand.variable == variable && clause.action != ir::DataAction::CopyIn)
    }
}

/// An operand in parentheses, if it has an operator.
fn grouped(operand: String) -> String {
    if operand.contains(['+', '-', '*', '/']) { format!("({operand})") } else { operand }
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
pub fn outermost_first(body: &mut Block, visit: &mut impl FnMut(&mut Place)) {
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

fn has_component(place: &Place) -> bool {
    place.path.iter().any(|projection| matches!(projection, Projection::Field(_)))
}
