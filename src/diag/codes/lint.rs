//! Warnings about programs that are legal, or look so, but are unlikely to do what was meant.

codes! {
    /// A loop that is declared parallel has iterations that provably depend on one another.
    PARALLEL_DEPENDENCE: Warning "parallel-dependence", "mark the loop `seq`, or use `private`, `reduction` or `atomic`";
}
