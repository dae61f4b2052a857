//! Snapshots: the stages of a module as one file, whose columns are used where they lie.
//!
//! [`write`] lays the file out and [`Snapshot`] reads it from any aligned bytes, such as a memory map. The format is
//! described in `docs/snapshots.md`.

mod check;
mod error;
mod format;
mod open;
mod parts;
mod reseal;
mod save;
mod stage;
#[cfg(test)]
mod tests;

pub use error::Error;
pub use format::{VERSION, is_snapshot};
pub use open::Snapshot;
#[doc(hidden)]
pub use reseal::reseal;
pub use save::write;
