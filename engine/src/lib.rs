//! LLVM IR as columns and tables: views, the editor, the verifier, readers and writers.
//!
//! A [`Module`] is shared [`Tables`] plus [`Chunk`]s of function bodies. Code that only reads goes through a
//! [`View`], wherever the columns are.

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
