//! LLVM's textual IR.

pub mod read;
pub mod write;
