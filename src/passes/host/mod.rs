//! Passes that build the host's side of each directive: how variables reach kernels, and the launchers.

pub mod batch;
pub mod captures;
mod data_actions;
pub mod launchers;
mod pointers;
pub mod waits;
pub mod work_arrays;
