//! The record of a safepoint. Each is an entity with all of these components, which later systems may query.

use bevy_ecs::component::Component;
use ecsir_engine::{FuncId, InstId, Value};

/// A call during which the collector may move objects.
#[derive(Component, Clone, Copy, Debug)]
pub struct Safepoint {
    pub func: FuncId,
    /// The original call. Its row becomes the `gc.result` if the result is used, and otherwise the statepoint.
    pub call: InstId,
}

/// The pointers that a safepoint relocates, as they were named before the rewrite, in the order of its `gc-live`.
#[derive(Component, Clone, Debug, Default)]
pub struct LiveSet(pub Vec<(Value, Reasons)>);

bitflags::bitflags! {
    /// Why a pointer is in a [`LiveSet`].
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Reasons: u8 {
        /// Some path from the safepoint reaches a use.
        const USED_LATER = 1;
        /// It is an argument of the call, the callee or an input of a bundle.
        const ARGUMENT = 1 << 1;
        /// It is the base of another pointer that is live or rematerialised.
        const BASE = 1 << 2;
        /// It is needed if the call unwinds.
        const UNWIND = 1 << 3;
    }
}

/// For each member of the [`LiveSet`], the position there of its base.
#[derive(Component, Clone, Debug, Default)]
pub struct Bases(pub Vec<u32>);

/// The live pointers that are left out of the [`LiveSet`] because they are computed again from their base, each with
/// the position of that base. The entity of each has its [`Copies`].
#[derive(Component, Clone, Debug, Default)]
pub struct Rematerialised(pub Vec<(InstId, u32)>);

/// On a rematerialised instruction: the copies of it that its later uses get.
#[derive(Component, Clone, Debug, Default)]
#[component(storage = "SparseSet")]
pub struct Copies(pub Vec<InstId>);

/// The live pointers that are left out of the [`LiveSet`] because they are derived from constants alone.
#[derive(Component, Clone, Debug, Default)]
pub struct Constants(pub Vec<Value>);

/// What a safepoint's relocations hang on.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Tokens {
    pub statepoint: InstId,
    /// The landing pad of an invoke, if it is a token. Other pads get their pointers back from stack slots.
    pub unwind: Option<InstId>,
}

/// For each member of the [`LiveSet`], its new value on return, and on unwinding (`NONE` if it is not needed there).
#[derive(Component, Clone, Debug, Default)]
pub struct Relocations(pub Vec<[InstId; 2]>);
