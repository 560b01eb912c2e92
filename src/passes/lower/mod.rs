//! Passes that carry out what OpenACC requires on any target: data attributes, private copies, which loops are
//! parallel, and which code runs on the device.

pub mod data_attributes;
pub mod globals;
pub mod live_out;
pub mod multicore;
pub mod nesting;
pub mod nvfortran;
pub mod outline;
pub mod overlap_tests;
pub mod parallelism;
pub mod privatise;
pub mod team_queries;
