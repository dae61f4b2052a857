//! Keeping debug info true while instructions change.

pub mod expression;
pub mod location;
pub mod salvage;
