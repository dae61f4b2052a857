//! Analyses and passes over LLVM IR, as bevy systems.

pub mod clone;
pub mod extract;
pub mod globaldce;
pub mod link;
