//! Facts about IR: uses, liveness, reductions and dependence.

pub mod affine;

pub mod dependence;

pub mod effects;

pub mod flow;

pub mod footprint;

pub mod reduction;
