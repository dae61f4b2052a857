//! Analyses and passes over LLVM IR, as bevy systems.
//!
//! ```
//! use ecsir_engine::text;
//! use ecsir_systems::pipeline::Pipeline;
//!
//! let mut module = text::read(
//!     b"define i32 @f(i32 %x) {
//!         %slot = alloca i32
//!         store i32 %x, ptr %slot
//!         %y = load i32, ptr %slot
//!         ret i32 %y
//!       }",
//! )?;
//! Pipeline::parse("mem2reg,dce")?.run(&mut module)?;
//! assert!(text::write::to_string(&module).contains("ret i32 %x"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`registry::PASSES`] lists the passes that a [`pipeline::Pipeline`] can name, and [`pipeline::FunctionPass`] makes one
//! of your own. [`link`], [`extract`] and [`clone`] work on whole modules; [`liveness`] and [`ssa`] serve other passes.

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
