//! A data-oriented engine for LLVM IR.
//!
//! This crate is the front door: it opens and writes files, and re-exports the [`engine`] (modules, views, the editor),
//! the passes in [`systems`] and the [`snapshots`] format.
//!
//! ```
//! use ecsir::systems::pipeline::{Pipeline, Progress};
//!
//! # let folder = tempfile::tempdir()?;
//! # let [source, snapshot] = ["in.ll", "in.ecsir"].map(|name| folder.path().join(name));
//! std::fs::write(&source, "define i32 @main() { %unused = add i32 1, 2  ret i32 0 }")?;
//! let module = ecsir::read(&source)?;
//! let stages = Pipeline::parse("mem2reg,dce")?.stages(&module, &Progress::default())?;
//! ecsir::save(&snapshot, &stages)?;
//!
//! let result = ecsir::read(&snapshot)?;
//! assert_eq!((module.inst_count(), result.inst_count()), (2, 1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Input`] opens a file lazily and explains faults at their lines. [`systems::pipeline::FunctionPass`] makes a pass of
//! your own.

mod diagnostic;
mod input;
mod mapping;
pub mod measure;
pub mod output;

use std::io;
use std::path::Path;

pub use diagnostic::{Diagnostic, Error, Excerpt};
pub use ecsir_engine::{self as engine, Module, Stage, View};
use ecsir_engine::{bitcode, text};
pub use input::{Input, site_name};
pub use mapping::{Changed, check_inputs};
use output::Durability;
pub use {bevy_ecs, ecsir_snapshots as snapshots, ecsir_systems as systems};

/// Every stage of a file of any format: one, unless it is a snapshot or a log. They are not verified; see [`Input::verify`].
pub fn open(path: impl AsRef<Path>) -> Result<Vec<Stage>, Error> {
    Input::open(path)?.stages()
}

/// The module in a file of any format, verified. Of a snapshot, that is the last stage.
pub fn read(path: impl AsRef<Path>) -> Result<Module, Error> {
    let input = Input::open(path)?;
    let module = input.last_stage()?.module;
    input.verify(&module)?;
    Ok(module)
}

/// Saves stages as a snapshot, atomically and durably. `path` may be the snapshot that they came from.
pub fn save(path: impl AsRef<Path>, stages: &[Stage]) -> io::Result<()> {
    output::replace(path.as_ref(), Durability::Synced, |file| snapshots::write(stages, file))
}

/// Writes a module as text, atomically. `path` may be the file that it came from.
pub fn write_text(path: impl AsRef<Path>, module: &Module) -> io::Result<()> {
    output::replace(path.as_ref(), Durability::Cached, |file| text::write::module(module, file))
}

/// Writes a verified module as bitcode, atomically. `path` may be the file that it came from.
pub fn write_bitcode(path: impl AsRef<Path>, module: &Module) -> io::Result<()> {
    output::replace(path.as_ref(), Durability::Cached, |file| bitcode::write(module, file))
}

/// Runs the code of the guide as tests.
#[cfg(doctest)]
#[doc = include_str!("../docs/writing-a-pass.md")]
struct WritingAPass;
