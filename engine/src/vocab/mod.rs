//! Each vocabulary of the IR, described once for the readers, the writers, the verifier and the explorer.

mod attribute;
mod attribute_payload;
pub mod behaviour;
mod call_conv;
pub mod dwarf;
pub mod expression;
mod intrinsic;
mod keyword;
mod node_schema;
mod opcode;

pub use attribute::{AttrKind, AttrPayload, AttrPlaces};
pub use attribute_payload::*;
pub use call_conv::CallConv;
pub use intrinsic::{Intrinsic, Mismatch, Overloads};
pub use keyword::*;
pub use node_schema::{Field, FieldSpec, FieldType, NodeKind, Presence};
pub use opcode::{Opcode, Shape};
