//! Each vocabulary of the IR, described once for the readers, the writers, the verifier and the explorer.

mod attribute;
pub mod behaviour;
mod call_conv;
pub mod dwarf;
mod intrinsic;
mod keyword;
mod node_schema;
mod opcode;

pub use attribute::{ALLOC_KINDS, CAPTURE_COMPONENTS, FLOAT_CLASSES};
pub use attribute::{AttrKind, AttrPayload, AttrPlaces, Captures, MemoryEffects, MemoryPlace, ModRef};
pub use call_conv::CallConv;
pub use intrinsic::{Intrinsic, Mismatch, Overloads};
pub use keyword::*;
pub use node_schema::{Field, FieldSpec, FieldType, NodeKind, Presence};
pub use opcode::{Opcode, Shape};
