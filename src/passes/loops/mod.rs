//! Loop transformations that do not depend on how threads are mapped.

pub mod carry;
pub mod columns;
pub mod fuse;
pub mod fuse_sequential;
pub mod independence;
pub mod interchange;
pub mod nest;
pub mod promote;
pub mod rectangular;
pub mod unblock;
pub mod unflatten;
pub mod unroll;
pub mod unswitch;
