//! Problems with files and tools.

codes! {
    /// The compiler's preprocessor rejected the file.
    PREPROCESSOR: Error "preprocessor", "pass the -I and -D options that the compiler gets";
}
