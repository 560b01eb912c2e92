//! Problems that only C has.

codes! {
    /// A `loop` directive stands in a function that only the host runs, so it has no effect.
    ORPHANED_LOOP: Warning "orphaned-loop", "write `parallel loop`, or put a `routine` directive on the function";
}
