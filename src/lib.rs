//! A data-oriented engine for LLVM IR.
//!
//! This crate is the front door: it opens and writes files, and re-exports the [`engine`] (modules, views, the editor),
//! the passes in [`systems`] and the [`snapshots`] format.
//!
//! ```no_run
//! let stages = ecsir::open("input.ll")?;
//! ecsir::save("input.ecsir", &stages)?;
//!
//! let module = ecsir::read("input.ecsir")?;
//! let (view, main) = module.find_global(b"main").and_then(|main| module.body(main)).expect("a main function");
//! println!("main has {} blocks", view.blocks(main).count());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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

/// Every stage of a file of any format: one, unless it is a snapshot. They are not verified; see [`Input::verify`].
pub fn open(path: impl AsRef<Path>) -> Result<Vec<Stage>, Error> {
    Input::open(path)?.stages()
}

/// The module in a file of any format, verified. Of a snapshot, that is the last stage.
pub fn read(path: impl AsRef<Path>) -> Result<Module, Error> {
    let input = Input::open(path)?;
    let module = input.stage(input.stage_names().len() - 1)?.module;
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
