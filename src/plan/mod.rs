//! From what the user asked for to what will run.

mod options;

pub use options::{Options, Pass, Sanitizer};
