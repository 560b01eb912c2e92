//! Problems with the base language, Fortran or C.

codes! {
    /// Code that a directive governs, or the structure around it, could not be parsed.
    SYNTAX: Error "syntax", "check that the file compiles without accx";
    /// A region or a clause uses a name that has no declaration accx can see.
    UNRESOLVED_NAME: Error "unresolved-name", "declare the name, or pass the -I and -D options that the compiler gets";
    /// Device code breaks a rule of the base language.
    INVALID_CODE: Error "invalid-code", "check that the file compiles without accx";
    /// Device code uses a valid construct that accx does not translate.
    UNSUPPORTED: Error "unsupported", "move it out of the compute region; docs/support.md lists what is translated";
    /// Device code calls a procedure that has no device version.
    NO_DEVICE_ROUTINE: Error "no-device-routine", "put a `routine` directive on the procedure and on its declaration";
    /// The input is past one of the limits on nesting, expression size, include depth or file size.
    LIMIT_EXCEEDED: Error "limit-exceeded", "split the expression, the nest or the file";
    /// accx broke one of its own rules, and stopped rather than write a wrong program.
    INTERNAL: Error "internal", "this is a bug in accx; please report it with the source file";
}
