//! Snapshots: the stages of a module as one file, whose columns are used where they lie.
//!
//! [`write()`] lays the file out and [`Snapshot`] reads it from any aligned bytes, such as a memory map. The format is
//! described in `docs/snapshots.md`.
//!
//! ```
//! use ecsir_engine::{Stage, text};
//! use ecsir_snapshots::Snapshot;
//!
//! let mut file = Vec::new();
//! ecsir_snapshots::write(&[Stage::input(text::read(b"@answer = global i32 42")?)], &mut file)?;
//!
//! let snapshot = Snapshot::new(file.into())?;
//! assert_eq!(snapshot.stage_names(), ["input"]);
//! assert!(snapshot.stage(0)?.module.find_global(b"answer").is_some());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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
