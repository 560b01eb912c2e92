//! From the plan to text: the kernels file, and edits to the host source.

pub mod cuda;

pub mod host;
