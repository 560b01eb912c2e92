//! Whether an iteration has already written every element that one of its reads can touch.

use super::location::Step;
use super::polynomial::{Polynomial, Symbol};
use super::solver::{Solver, System, negation};
use super::trace::{Access, Trace};

/// `writes` are to the read's variable, each with whether it stands before the read in the source.
pub fn is_covered(trace: &Trace, read: &Access, writes: &[(&Access, bool)], solver: &mut Solver) -> bool {
    let mut regions = Vec::new();
    for &(write, is_before) in writes {
        let common = write.scopes.iter().zip(&read.scopes).take_while(|(a, b)| a == b).count();
        regions.extend(region(trace, write, read, common, false).filter(|_| is_before));
        regions.extend((1..common).filter_map(|depth| region(trace, write, read, depth, true)));
    }
    let about = read.location.subscripts().chain(regions.iter().flatten());
    let reached = System { equations: Vec::new(), bounds: trace.facts(&read.scopes, about) };
    regions.iter().any(|region| region.iter().all(|bound| solver.implies(&reached, bound)))
        || lies_within(&reached, &regions, solver)
}

/// Whether every solution of a system meets all the bounds of some region.
fn lies_within(system: &System, regions: &[Vec<Polynomial>], solver: &mut Solver) -> bool {
    solver.refutes(system)
        || regions.split_first().is_some_and(|(region, others)| {
            if solver.refutes(&system.and(region.iter().cloned())) {
                return lies_within(system, others, solver);
            }
            region
                .iter()
                .all(|bound| !solver.is_exhausted() && lies_within(&system.and([negation(bound)]), others, solver))
        })
}

/// Bounds on the read's symbols under which the write has touched its element. The two share one trip of the first
/// `depth` scopes. If `is_carried`, the write happens on an earlier trip of the next.
fn region(trace: &Trace, write: &Access, read: &Access, depth: usize, is_carried: bool) -> Option<Vec<Polynomial>> {
    let scopes: Vec<_> = write.scopes[depth..].iter().map(|&scope| &trace.scopes[scope]).collect();
    let counters: Vec<Symbol> =
        scopes.iter().map(|scope| scope.counter.filter(|_| !scope.has_jumps)).collect::<Option<_>>()?;
    let first_inner = scopes.first().map_or(u32::MAX, |scope| scope.first_symbol);
    // The write's own counters become primed; anything else that it computes inside its loops is beyond reach.
    let rename = |value: &Polynomial| {
        let is_inner = |symbol: &Symbol| matches!(symbol, Symbol::Varying(number) if *number >= first_inner);
        value.symbols().filter(is_inner).all(|symbol| counters.contains(&symbol)).then_some(())?;
        counters.iter().try_fold(value.clone(), |value, &counter| value.substitute(counter, &counter.primed().into()))
    };

    let mut bounds: Vec<Polynomial> =
        scopes.iter().flat_map(|scope| &scope.bounds).map(rename).collect::<Option<_>>()?;
    if is_carried {
        bounds.push((&Polynomial::from(counters[0]) - &counters[0].primed().into()).plus(-1));
    }
    let mut equations = Vec::new();
    for (at, step) in write.location.steps.iter().enumerate() {
        match (step, read.location.steps.get(at)?) {
            (Step::Field(a), Step::Field(b)) if a == b => {}
            (Step::Element(written), Step::Element(wanted)) => {
                for (written, wanted) in written.iter().zip(wanted) {
                    equations.push(&rename(written)? - wanted);
                }
            }
            _ => return None,
        }
    }
    for counter in counters.iter().map(|counter| counter.primed()) {
        let solve = |equation: &Polynomial| {
            let sign = equation.coefficient(counter).as_constant().filter(|sign| sign.abs() == 1)?;
            Some(&Polynomial::from(counter) - &equation.times(sign))
        };
        // Any trip will do for a counter that no subscript fixes, so take the first.
        let value = equations.iter().find_map(solve).unwrap_or_default();
        for polynomial in equations.iter_mut().chain(&mut bounds) {
            *polynomial = polynomial.substitute(counter, &value)?;
        }
    }
    bounds.extend(
        equations.iter().filter(|equation| !equation.is_zero()).flat_map(|equation| [equation.clone(), -equation]),
    );
    Some(bounds)
}
