//! Facts about IR: uses, liveness, reductions and dependence.
