//! Compares the places that name elements of one array, for the passes that keep elements in registers.

use super::alias::paths_may_overlap;
use super::symbolic::Polynomial;
use crate::ir::*;

/// Whether a place lies in its variable's own data, and is no bit-field, whose stores would truncate.
pub fn is_whole_value(unit: &Unit, place: &Place) -> bool {
    let is_bit_field = |(ty, step): (&Type, &Projection)| {
        matches!((ty, step), (&Type::Record(record), &Projection::Field(at))
            if unit[record].fields[at].bits.is_some())
    };
    unit.is_in_own_data(place) && !unit.types_along(place).zip(&place.path).any(is_bit_field)
}

/// Whether two places differ at most in their subscripts.
pub fn is_alike(first: &Place, second: &Place) -> bool {
    let differ =
        |pair: (&Projection, &Projection)| matches!(pair, (Projection::Field(a), Projection::Field(b)) if a != b);
    first.variable == second.variable
        && first.path.len() == second.path.len()
        && !first.path.iter().zip(&second.path).any(differ)
}

/// Whether two places are one, given the same values of the variables in their subscripts.
pub fn is_same(first: &Place, second: &Place) -> bool {
    let are_equal = |(a, b)| Polynomial::difference(a, b).as_constant() == Some(0);
    is_alike(first, second) && first.subscripts().into_iter().zip(second.subscripts()).all(are_equal)
}

/// Whether two places of one variable are different components, or elements a constant distance apart.
///
/// It does not take `a(i + n, 1)` and `a(i, 2)` to be apart, since old codes run off the end of a column on purpose.
pub fn are_neighbours(unit: &Unit, first: &Place, second: &Place) -> bool {
    let distance = |(a, b)| Polynomial::difference(a, b).as_constant();
    let distances: Option<Vec<i64>> = first.subscripts().into_iter().zip(second.subscripts()).map(distance).collect();
    distances.is_some_and(|distances| {
        is_alike(first, second) && distances.iter().any(|&it| it != 0) || !paths_may_overlap(unit, first, second)
    })
}
