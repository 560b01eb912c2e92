//! Shrinks a failing case by simplifying the choices that made it, so that every candidate is still a valid program.
//!
//! Starting a compiler costs far more than compiling one case. So a round tries every single simplification in one
//! program, and then, in a second, ever more of those that still fail.

use std::collections::BTreeSet;

use crate::choices::Key;
use crate::compare::{Comparison, Failure, Verdict};
use crate::program::Case;

const ROUNDS: usize = 7;
const MOST_CANDIDATES: usize = 60;

/// The simplifications that give the smallest case found with the same kind of failure.
pub fn shrink(comparison: &Comparison, seed: u64, failure: Failure) -> BTreeSet<Key> {
    let generate = |simplified: &BTreeSet<Key>, tag| Case::new(comparison.setting, seed, simplified.clone(), tag);
    let still_fail = |candidates: &[BTreeSet<Key>]| {
        let cases = Vec::from_iter(candidates.iter().enumerate().map(|(tag, candidate)| generate(candidate, tag).0));
        let fails = |verdict: &Verdict| matches!(verdict, Verdict::Failed(kind, _) if *kind == failure);
        Vec::from_iter(comparison.judge(&cases).iter().map(fails))
    };

    let mut best = BTreeSet::new();
    let mut needed = BTreeSet::new();
    for round in 0..ROUNDS {
        let (case, made) = generate(&best, 0);
        let length = case.text().len();
        let keys = if round < 2 && !made.parts.is_empty() { made.parts } else { [made.parts, made.choices].concat() };

        // Those that save the most come first.
        let mut singles = Vec::new();
        for key in keys.into_iter().filter(|key| !needed.contains(key)) {
            let text = generate(&(&best | &[key].into()), 0).0.text();
            if text.len() < length {
                singles.push((text.len(), text, key));
            }
        }
        singles.sort();
        singles.dedup_by(|a, b| a.1 == b.1);
        singles.truncate(MOST_CANDIDATES);
        let candidates = Vec::from_iter(singles.iter().map(|&(_, _, key)| &best | &[key].into()));

        let mut combined: Vec<BTreeSet<Key>> = Vec::new();
        for ((_, _, key), fails) in singles.into_iter().zip(still_fail(&candidates)) {
            if fails {
                combined.push(combined.last().unwrap_or(&best) | &[key].into());
            } else {
                needed.insert(key);
            }
        }
        let failing = combined.iter().zip(still_fail(&combined)).filter(|(_, fails)| *fails);
        if let Some((smallest, _)) = failing.min_by_key(|(candidate, _)| generate(candidate, 0).0.text().len()) {
            best = smallest.clone();
        }
    }
    best
}
