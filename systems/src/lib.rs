//! Analyses and passes over LLVM IR, as bevy systems.

pub mod attributor;
pub mod clone;
pub mod dce;
mod debug_info;
pub mod dense;
mod effects;
pub mod extract;
pub mod globaldce;
pub mod graph;
pub mod inferattrs;
pub mod inline;
pub mod libc;
pub mod link;
pub mod liveness;
pub mod mapping;
pub mod mem2reg;
pub mod pipeline;
mod poison;
pub mod registry;
pub mod safepoints;
pub mod spelling;
pub mod ssa;
pub mod strip_debug;
