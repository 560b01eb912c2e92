//! The C front end.

pub mod syntax;

use super::{Environment, Input};
use crate::diag::Diagnostics;
use crate::ir::Unit;
use crate::source::Sources;

/// What the host rewriter needs: where each construct stands, and what each `HostId` means.
#[derive(Debug, Default)]
pub struct HostText {}

pub fn lower(_: Input, _: &dyn Environment, _: &mut Sources, _: &mut Diagnostics) -> (Unit, HostText) {
    Default::default()
}
