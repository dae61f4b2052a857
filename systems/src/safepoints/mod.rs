//! Safepoints for a moving collector: placing them, rewriting them as statepoints, checking and explaining the result.

mod bases;
mod check;
mod components;
mod counted;
mod explain;
pub(crate) mod passes;
mod place;
mod policy;
mod records;
mod rewrite;
mod slots;
mod stale;
mod statepoint;
#[cfg(test)]
mod tests;

pub use check::{Stale, StaleKind, find_stale, verify_pass};
pub use components::{Bases, Constants, Copies, LiveSet, Reasons, Relocations, Rematerialised, Safepoint, Tokens};
pub use explain::Explainer;
pub use place::{Placement, place_pass};
pub use policy::{Exemption, Managed, Strategy};
pub use records::{CopyKind, Record, Records, Root, StandIn};
pub use rewrite::{REWRITE, Rewriter, rewrite_pass};
pub use statepoint::WRAPPED_CALLEE;
