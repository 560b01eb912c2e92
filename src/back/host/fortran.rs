//! Host edits.

use super::{HostSource, LauncherCall};
use crate::front::fortran::HostText;
use crate::ir::Unit;
use crate::source::Sources;

pub fn rewrite(_: &HostText, _: &Unit, _: &[LauncherCall], _: &Sources) -> HostSource {
    HostSource::default()
}
