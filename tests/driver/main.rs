//! Drives the real binary in temporary directories: its commands, its diagnostics, the wrapper and whole builds.

mod builds;
mod commands;
mod diagnostics;
mod support;
mod wrapper;
