//! Facts about IR: uses, liveness, reductions and dependence.

pub mod affine;

pub mod dependence;
