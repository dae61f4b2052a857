//! LLVM's bitcode: read from LLVM 15 to 22, written for LLVM 22.

mod codes;
mod inst_layout;
mod node_layout;
mod read;
mod stream;
mod write;

pub use read::{BitcodeError, is_bitcode, read};
pub use write::write;
