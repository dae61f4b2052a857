//! The kinds of fact. Each is a [`Kind`](super::solver::Kind) and the system that solves it, in a file of its own.

mod values;

use bevy_ecs::prelude::*;
use ecsir_engine::AttrKind;

use super::solver::{Kind, State};
use super::summary::gather_evidence;

macro_rules! kinds {
    ($([$($module:ident::$kind:ident),*] $(then $step:ident)?)*) => {
        $($(
            mod $module;
            pub use $module::$kind;
        )*)*

        /// The states of one position.
        pub type States = ($(($(State<$kind>,)*),)*);

        /// The attributes of each kind.
        pub const ATTRS: &[&[AttrKind]] = &[$($($kind::ATTRS,)*)*];

        pub fn systems() -> impl IntoScheduleConfigs<bevy_ecs::system::ScheduleSystem, ()> {
            ($(($($module::deduce,)* $($step,)?).chain(),)*).chain()
        }
    };
}

// In the order solved: each may read those before it.
kinds! {
    [noreturn::NoReturn, nounwind::NoUnwind, norecurse::NoRecurse, memory::Memory, willreturn::WillReturn, nosync::NoSync]
    [captures::Capture, access::Access, nofree::NoFree, returned::Returned, noalias::NoAlias]
    then gather_evidence
    [nonnull::NonNull, align::Aligned, noundef::NoUndef, dereferenceable::Dereferenceable]
}

pub use captures::FloatingCaptures;
