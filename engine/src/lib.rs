//! LLVM IR as columns and tables: views, the editor, the verifier, readers and writers.
//!
//! A [`Module`] is shared [`Tables`] plus [`Chunk`]s of function bodies. Code that only reads goes through a
//! [`View`], wherever the columns are.
//!
//! ```
//! use ecsir_engine::{bitcode, text, verify};
//!
//! let module = text::read(b"define i32 @twice(i32 %x) { %sum = add i32 %x, %x  ret i32 %sum }")?;
//! assert!(verify::module(&module).is_empty());
//!
//! let mut bytes = Vec::new();
//! bitcode::write(&module, &mut bytes)?;
//! let again = bitcode::read(&bytes)?;
//! assert!(text::write::to_string(&again).contains("%sum = add i32 %x, %x"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | Read and write | [`text`], [`bitcode`] |
//! | Check | [`verify`] |
//! | Look at a function | [`View`], [`analysis`] |
//! | Change one | [`world::Editor`], [`world::ChunkWorld`] |
//! | Copy between modules | [`mapper`] |
//! | Name the place of an attribute | [`position`] |

#[macro_use]
mod macros;

pub mod analysis;
pub mod bitcode;
pub mod demangle;
pub mod diff;
pub mod history;
pub mod ir;
pub mod limits;
pub mod mapper;
pub mod outside;
mod passage;
pub mod position;
pub mod stats;
pub mod store;
pub mod tables;
pub mod text;
mod upgrade;
pub mod verify;
pub mod vocab;
pub mod world;

pub use ir::*;
pub use tables::*;
pub use vocab::*;
