//! Problems with a directive's spelling, its clauses or its place.

codes! {
    /// A directive stands where it cannot apply, or is not followed by the statement it governs.
    MISPLACED_DIRECTIVE: Error "misplaced-directive", "move the directive to just before the statement it governs";
    /// A Fortran construct has no `end` directive, or an `end` directive closes nothing.
    UNMATCHED_END: Error "unmatched-end", "open and close the construct in the same block of statements";
    /// A `return`, `goto`, `exit`, `cycle`, `break` or `continue` leaves a construct or a parallel loop.
    BRANCH_OUT: Error "branch-out", "set a flag, and branch after the construct ends";
}
