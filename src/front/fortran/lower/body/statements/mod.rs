//! Executable statements in device code.

pub mod allocation;
pub mod assign;
pub mod forall;
pub mod loops;
pub mod masked;
pub mod output;
mod overlap;
pub mod reallocation;
pub mod select;
mod source_loops;
pub mod stmt;
