//! Analyses and passes over LLVM IR, as bevy systems.

pub mod attributor;
pub mod clone;
pub mod dense;
pub mod extract;
pub mod globaldce;
pub mod graph;
pub mod inferattrs;
pub mod libc;
pub mod link;
pub mod liveness;
pub mod pipeline;
pub mod registry;
