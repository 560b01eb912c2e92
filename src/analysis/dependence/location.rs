//! Where an access lands: a variable, and the steps from it to an element.

use super::polynomial::Polynomial;
use crate::ir::VarId;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub variable: VarId,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Field(usize),
    /// Subscripts are assumed to lie within their dimensions.
    Element(Vec<Polynomial>),
    /// Some part of what has been reached. Only a `Follow` can come next.
    Anywhere,
    /// Leaves for other memory, through the address stored at what has been reached.
    Follow(Link),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Link {
    Pointer,
    Descriptor,
    /// The address was computed in a way that was not followed, and the variable only gives it a name.
    Lost,
}

impl Location {
    pub fn of(variable: VarId) -> Location {
        Location { variable, steps: Vec::new() }
    }

    pub fn lost(variable: VarId) -> Location {
        Location { variable, steps: vec![Step::Follow(Link::Lost), Step::Anywhere] }
    }

    pub fn then(mut self, step: Step) -> Location {
        if self.steps.last() != Some(&Step::Anywhere) || matches!(step, Step::Follow(_)) {
            self.steps.push(step);
        }
        self
    }

    /// The steps that lead to the block of memory, and those within it.
    pub fn split(&self) -> (&[Step], &[Step]) {
        let last_link = self.steps.iter().rposition(|step| matches!(step, Step::Follow(_)));
        self.steps.split_at(last_link.map_or(0, |at| at + 1))
    }

    /// Anywhere in the same block of memory.
    pub fn blurred(&self) -> Location {
        Location { variable: self.variable, steps: self.split().0.to_vec() }.then(Step::Anywhere)
    }

    pub fn subscripts(&self) -> impl Iterator<Item = &Polynomial> {
        self.steps.iter().flat_map(|step| if let Step::Element(subscripts) = step { &subscripts[..] } else { &[] })
    }
}

/// The steps lead to the same place in every iteration.
pub fn is_fixed(steps: &[Step]) -> bool {
    steps.iter().all(|step| match step {
        Step::Element(subscripts) => subscripts.iter().all(Polynomial::is_invariant),
        Step::Anywhere | Step::Follow(Link::Lost) => false,
        Step::Field(_) | Step::Follow(_) => true,
    })
}

/// Subscripts of two paths through one block of memory, which must all be equal if the paths overlap.
/// `None` if they lead to different fields.
pub fn paired<'a>(first: &'a [Step], second: &'a [Step]) -> Option<Vec<(&'a Polynomial, &'a Polynomial)>> {
    let mut pairs = Vec::new();
    for steps in first.iter().zip(second) {
        match steps {
            (Step::Field(a), Step::Field(b)) if a != b => return None,
            (Step::Field(_), Step::Field(_)) => {}
            (Step::Element(a), Step::Element(b)) => pairs.extend(a.iter().zip(b)),
            _ => break,
        }
    }
    Some(pairs)
}
