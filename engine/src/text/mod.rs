//! LLVM's textual IR.

pub mod read;
pub mod write;

pub use read::{ReadError, SourceMap, locate, read, read_releasing};
