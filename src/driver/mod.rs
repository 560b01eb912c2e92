//! The command line, the compiler wrapper and every file and process.
