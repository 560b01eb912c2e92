//! Drives the real binary in temporary directories: its commands, its diagnostics, the wrapper and whole builds.

mod builds;
mod commands;
mod diagnostics;
mod examples;
mod fortran_text;
mod support;
mod wrapper;
