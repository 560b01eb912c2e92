//! Warnings about programs that are legal, or look so, but are unlikely to do what was meant.

codes! {
    /// A loop that is declared parallel has iterations that provably depend on one another.
    PARALLEL_DEPENDENCE: Warning "parallel-dependence", "mark the loop `seq`, or use `private`, `reduction` or `atomic`";
    /// In one `parallel` region a gang loop reads what an earlier one wrote, and gangs do not wait for one another.
    UNSYNCHRONISED_GANGS: Warning "unsynchronised-gangs", "give each loop a `parallel` region of its own, or use `kernels`";
    /// A `loop` directive stands in a procedure that only the host runs, so it has no effect.
    ORPHANED_LOOP: Warning "orphaned-loop", "write `parallel loop`, or put a `routine` directive on the procedure";
    /// A region sets a scalar that host code uses, but the scalar is firstprivate, so the host never sees the value.
    LOST_SCALAR: Warning "lost-scalar", "name it in a `copy` or `reduction` clause, or in `private` if it is a temporary";
    /// A data clause names one element, `p[n]`, where the section `p[0:n]` was probably meant.
    SINGLE_ELEMENT: Warning "single-element", "write a section, with a colon";
    /// A construct in a host loop copies whole arrays to or from the device on every trip.
    REPEATED_COPY: Warning "repeated-copy", "put a `data` construct around the host loop, or say `present` if a caller maps the arrays";
    /// A region's gangs have so few threads that most of each 32-thread warp is idle.
    IDLE_WARP: Warning "idle-warp", "add a `vector` loop, with a `vector_length` that is a multiple of 32";
    /// Neighbouring lanes of a `vector` loop touch distant elements, while another parallel loop has the unit stride.
    STRIDED_LANES: Warning "strided-lanes", "move `vector` to the loop with the unit stride, or leave the levels for accx to choose";
}
