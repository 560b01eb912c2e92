//! The random choices behind one program, which the shrinker can simplify one by one.
//!
//! A choice is a hash of its position in a tree of parts, and not the next number of a stream. Dropping one part thus
//! leaves the choices of every other part as they were. Generators list their simplest alternative first.

use std::collections::BTreeSet;
use std::ops::{Bound, RangeBounds};

/// Identifies a choice or a part.
pub type Key = u64;

pub struct Choices {
    /// The parts to leave out, and the choices that take their first alternative.
    simplified: BTreeSet<Key>,
    next: Key,
    /// The parts that were generated, outermost first.
    pub parts: Vec<Key>,
    /// The choices that did not take their first alternative.
    pub choices: Vec<Key>,
}

fn hash(key: Key) -> u64 {
    fastrand::Rng::with_seed(key).u64(..)
}

impl Choices {
    pub fn new(seed: u64, simplified: BTreeSet<Key>) -> Choices {
        Choices { simplified, next: hash(seed), parts: Vec::new(), choices: Vec::new() }
    }

    fn key(&mut self) -> Key {
        self.next = self.next.wrapping_add(1);
        self.next
    }

    /// Starts a part, unless it is left out. The result is for `leave`.
    pub fn enter(&mut self) -> Option<Key> {
        let key = self.key();
        if self.simplified.contains(&key) {
            return None;
        }
        self.parts.push(key);
        self.next = hash(key);
        Some(key)
    }

    pub fn leave(&mut self, part: Key) {
        self.next = part;
    }

    /// Makes later choices depend on a key alone, and not on how many came before.
    pub fn restart(&mut self, keys: &[Key]) {
        self.next = keys.iter().fold(0, |mixed, key| hash(mixed ^ key));
    }

    /// The key of the last choice or part.
    pub fn position(&self) -> Key {
        self.next
    }

    fn within<T: Copy + TryInto<i64> + TryFrom<i64>>(&mut self, range: impl RangeBounds<T>) -> T {
        let widen = |bound: &T| (*bound).try_into().ok().expect("a small bound");
        let first = if let Bound::Included(first) = range.start_bound() { widen(first) } else { 0 };
        let end = match range.end_bound() {
            Bound::Included(last) => widen(last) + 1,
            Bound::Excluded(end) => widen(end),
            Bound::Unbounded => panic!("a range needs an end"),
        };

        let key = self.key();
        let choice = if self.simplified.contains(&key) { 0 } else { hash(key) % (end - first) as u64 };
        if choice != 0 {
            self.choices.push(key);
        }
        T::try_from(first + choice as i64).ok().expect("a value of the range")
    }

    pub fn u8(&mut self, range: impl RangeBounds<u8>) -> u8 {
        self.within(range)
    }

    pub fn usize(&mut self, range: impl RangeBounds<usize>) -> usize {
        self.within(range)
    }

    pub fn i64(&mut self, range: impl RangeBounds<i64>) -> i64 {
        self.within(range)
    }

    pub fn bool(&mut self) -> bool {
        self.rarely(2)
    }

    /// True once in so many times.
    pub fn rarely(&mut self, times: u8) -> bool {
        self.u8(..times) == times - 1
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.usize(..choices.len())].clone()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for at in 0..items.len() {
            items.swap(at, self.usize(at..items.len()));
        }
    }
}
