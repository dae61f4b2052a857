//! `attributor`: deduces the attributes of functions, their arguments and their results. It changes no code.
//!
//! The bodies are summarised in parallel. Then each position of each function's interface becomes an entity with one
//! state component for each kind of fact, and each kind's system takes its states to an optimistic fixpoint. A kind
//! reads only kinds that are already solved, so no assumption outlives the fixpoint that checks it.

mod declared;
mod explain;
mod kinds;
mod lattice;
mod notes;
mod pass;
mod program;
mod reason;
mod rules;
mod solver;
mod summary;
mod write;

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;
use ecsir_engine::position::Position;
use ecsir_engine::world::Journal;
use ecsir_engine::{AttrKind, Module};

use self::declared::KindSet;
pub use self::explain::{
    Blockage, Deduction, Explanation, Link, attribute_of, explain, explain_position, explain_within, is_explained,
};
pub use self::notes::{FactNote, FunctionNote, Step};
pub(crate) use self::pass::{SWITCHES, pass};
use self::program::Program;
pub use self::reason::Reason;
use self::write::Findings;

/// What the files of the kinds have in common.
mod prelude {
    pub use bevy_ecs::prelude::{Res, ResMut, Resource};

    pub use super::Reason;
    pub use super::declared::{Declared, clamp_bytes};
    pub use super::lattice::Lattice;
    pub use super::program::{Callers, FactNode, Program, Slot, Symbol};
    pub use super::rules::{Cause, Rules};
    pub use super::solver::{Floating, Kind, Solved, Solver, States};
    pub use super::summary::{
        Address, CallGraph, Demand, Evidence, Flow, LiveBody, LiveCall, Places, Role, bounding_exit, leaves_function,
        nonnull_edge, unwinds_past,
    };
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    disabled: KindSet,
}

impl Options {
    /// The attributes that the pass deduces, each of which can be switched off.
    pub fn attributes() -> impl Iterator<Item = AttrKind> {
        kinds::ATTRS.iter().copied().flatten().copied()
    }

    /// These options with `kind` switched off. Where the input declares it, it is still relied on.
    pub const fn without(self, kind: AttrKind) -> Self {
        Self { disabled: self.disabled.with(kind) }
    }

    const fn is_enabled(self, kind: AttrKind) -> bool {
        !self.disabled.has(kind)
    }
}

/// Adds the attributes that can be proved to `module`. If `journal` keeps notes, it gets those that [`explain`] reads.
pub fn deduce(module: &mut Module, options: Options, journal: &mut Journal) {
    module.tables.seal();
    let program = Program::new(module.clone(), options, journal.keeps_notes());
    let mut findings = Findings::default();
    if program.explain {
        findings.notes.add_functions(&program);
    }

    let mut world = World::new();
    let positions = program.slots.iter().map(|slot| Position::of_function(slot.function, slot.at));
    world.spawn_batch(positions.map(|position| (position, kinds::States::default())));
    world.insert_resource(program);
    world.insert_resource(findings);
    world.init_resource::<summary::CallGraph>();
    world.init_resource::<summary::Evidence>();
    world.init_resource::<kinds::FloatingCaptures>();
    let mut schedule = Schedule::default();
    schedule.set_executor(SingleThreadedExecutor::new());
    schedule.add_systems((summary::summarise, summary::link_calls, kinds::systems()).chain());
    schedule.run(&mut world);

    world.resource_scope(|world, mut findings: Mut<Findings>| {
        findings.write(world.resource::<Program>(), &mut module.tables);
        module.tables.seal();
        findings.notes.iter().for_each(|note| journal.note(note.global, note.kind, note.payload));
        Options::attributes()
            .for_each(|kind| journal.count(&format!("{kind} attributes deduced"), findings.count(kind)));
    });
}
