//! Problems that only Fortran has: modules, includes and the host boundary.

codes! {
    /// The file named by an `include` line was not found.
    MISSING_INCLUDE: Error "missing-include", "pass its directory with -I";
}
