//! Problems with a directive's spelling, its clauses or its place.

codes! {
    /// A directive's brackets or quotes do not balance, or it has text where a clause should be.
    MALFORMED_DIRECTIVE: Error "malformed-directive", "write the directive as a name and then clauses, each `name` or `name(arguments)`";
    /// A directive's name is not one that OpenACC 3.3 defines.
    UNKNOWN_DIRECTIVE: Error "unknown-directive", "check the spelling; if the name is a macro, the file must be preprocessed";
    /// A clause's name is not one that OpenACC 3.3 defines.
    UNKNOWN_CLAUSE: Error "unknown-clause", "check the spelling; if the name is a macro, define it and have the file preprocessed";
    /// A clause is not allowed on its directive, or a directive lacks the clause that it needs.
    MISPLACED_CLAUSE: Error "misplaced-clause", "move the clause to a directive that takes it";
    /// A clause has the wrong number or kind of arguments.
    INVALID_ARGUMENT: Error "invalid-argument", "correct the clause's arguments";
    /// A clause is repeated where only one is allowed, or contradicts another.
    CONFLICTING_CLAUSES: Error "conflicting-clauses", "keep one of the two";
    /// Under `--openmp-target`, an OpenMP directive or clause is outside the subset that accx translates.
    UNSUPPORTED_OPENMP: Error "unsupported-openmp", "docs/directives.md lists the OpenMP that is translated";
    /// A loop under a `loop` directive has no trip count that is known when it starts.
    UNCOUNTED_LOOP: Error "uncounted-loop", "step an index by a fixed amount towards a fixed limit, or mark the loop `seq`";
    /// `collapse` or `tile` asks for more tightly nested loops than there are.
    INVALID_NEST: Error "invalid-nest", "join only as many loops as are nested with nothing between them";
    /// A reduction's operator does not apply to the type of its variable.
    INVALID_REDUCTION: Error "invalid-reduction", "choose an operator that suits the variable's type";
    /// The statement under `atomic` does not have the form that the directive names.
    INVALID_ATOMIC: Error "invalid-atomic", "give the statement the form that the directive names";
    /// A directive stands where it cannot apply, or is not followed by the statement it governs.
    MISPLACED_DIRECTIVE: Error "misplaced-directive", "move the directive to just before the statement it governs";
    /// A Fortran construct has no `end` directive, or an `end` directive closes nothing.
    UNMATCHED_END: Error "unmatched-end", "open and close the construct in the same block of statements";
    /// A `return`, `goto`, `exit`, `cycle`, `break` or `continue` leaves a construct or a parallel loop.
    BRANCH_OUT: Error "branch-out", "set a flag, and branch after the construct ends";
    /// Loops under `collapse` or `tile` cannot form one iteration space, so they run as a nest.
    NEST_NOT_JOINED: Warning "nest-not-joined", "give each loop a `loop` directive of its own";
    /// A comment or pragma is one slip away from being a directive, so every compiler ignores it.
    NEAR_MISS_SENTINEL: Warning "near-miss-sentinel", "correct the sentinel, or start the comment with `!!` if it is meant to be off";
    /// A directive departs from OpenACC 3.3 in a way that other compilers accept, and accx does too.
    NONSTANDARD: Remark "nonstandard", "the standard form is portable to every compiler";
    /// No macro defines `DEVICEVAR`, so its variables are taken to be on the device already.
    DEVICEVAR_UNDEFINED: Remark "devicevar-undefined", "define DEVICEVAR as `deviceptr` or `present` to say which is meant";
}
