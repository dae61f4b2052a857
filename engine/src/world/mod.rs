//! A chunk loaded into a bevy `World`, and the means to read and change it there.
//!
//! Each function, argument, block, instruction and use is an entity whose components are its id and the row types of
//! [`ir`](crate::ir). A system reads through ordinary queries or [`Ir`], and writes through [`Edits`] or takes the
//! [`Editor`] alone.

mod blocks;
mod build;
mod chunk_world;
mod editor;
mod edits;
mod journal;
mod module_uses;
mod operands;
mod outcome;
mod pack;
mod params;
mod replace;
mod storage;
mod use_lists;

pub use build::NewInst;
pub use chunk_world::ChunkWorld;
pub use editor::{Editor, Place};
pub use edits::Edits;
pub use journal::{Failure, Journal, Replaced, stable_word};
pub use module_uses::ModuleUse;
pub use outcome::Outcome;
pub use pack::Packer;
pub use params::{Ir, update_flow};
pub use storage::{RowId, User};
