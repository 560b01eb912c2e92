//! Passes that fit a kernel to a GPU: which threads run which iterations, where variables live, how threads
//! synchronise, and which versions are compiled.

pub mod automatic_arrays;
pub mod barriers;
mod build;
pub mod coarsen;
pub mod early_loads;
pub mod guards;
pub mod hoist_loads;
pub mod hoist_members;
pub mod kernel_analysis;
pub mod load_ahead;
pub mod mapping;
pub mod memory_spaces;
pub mod parameters;
pub mod prefetch;
pub mod reductions;
pub mod restrict;
pub mod scratch;
pub mod select_elements;
pub mod services;
pub mod shared_slabs;
pub mod small_extents;
pub mod spill;
pub mod sweep;
pub mod tally;
pub mod tile;
pub mod versions;
