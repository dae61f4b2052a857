//! An edit buffer, for systems that read through queries.

use std::sync::atomic::Ordering;

use ahash::AHashMap;
use bevy_ecs::prelude::{Deferred, World};
use bevy_ecs::system::{SystemBuffer, SystemMeta, SystemParam};
use bevy_ecs::world::DeferredWorld;

use super::build::NewInst;
use super::editor::{Editor, Place};
use super::params::Ir;
use super::storage::Kind;
use crate::ir::*;
use crate::tables::Tables;

/// A system parameter that collects edits and has the [`Editor`] make them when the system ends.
///
/// All insertions come first, then other changes, then replacements, then erasures, so each edit can be written against
/// the IR that the system saw. Within each step edits go in row order, so the order of a query does not matter.
#[derive(SystemParam)]
pub struct Edits<'w, 's> {
    ir: Ir<'w>,
    queue: Deferred<'s, Queue>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Insert,
    Change,
    Replace,
    Erase,
}

type Edit = Box<dyn FnOnce(&mut Editor<'_>) + Send + Sync>;

#[derive(Default)]
pub struct Queue {
    /// Each edit with its step and the value that it is about.
    edits: Vec<(Step, Value, Edit)>,
    /// What the insertion of each promised instruction is about.
    anchors: AHashMap<InstId, Value>,
}

impl Edits<'_, '_> {
    fn push(&mut self, step: Step, about: Value, edit: impl FnOnce(&mut Editor<'_>) + Send + Sync + 'static) {
        self.queue.edits.push((step, about, Box::new(edit)));
    }

    /// Inserts an instruction. Its id can be used in other edits at once.
    pub fn insert(&mut self, place: Place, new: NewInst) -> InstId {
        self.insert_with(place, |_| new)
    }

    /// Inserts an instruction that needs new types, constants or declarations.
    pub fn insert_with(
        &mut self,
        place: Place,
        build: impl FnOnce(&mut Tables) -> NewInst + Send + Sync + 'static,
    ) -> InstId {
        let state = self.ir.state;
        let inst = InstId::new(state.layout.len(Kind::Inst) + state.promised.fetch_add(1, Ordering::Relaxed));
        // An insertion next to a promised instruction takes its turn right after that one.
        let about = match place {
            Place::Before(anchor) | Place::After(anchor) => self.queue.anchor_of(anchor),
            Place::Start(block) | Place::End(block) => block.into(),
        };
        self.queue.anchors.insert(inst, about);
        self.push(Step::Insert, about, move |editor| {
            let new = build(editor.tables_mut());
            editor.insert_reserved(inst, place, new);
        });
        inst
    }

    pub fn set_operand(&mut self, inst: InstId, index: usize, value: impl Into<Value>) {
        let value = value.into();
        self.change(inst, move |editor| editor.set_operand(inst, index, value));
    }

    /// Any other edit. `about` is the value that it concerns, which decides its turn.
    pub fn change(&mut self, about: impl Into<Value>, edit: impl FnOnce(&mut Editor<'_>) + Send + Sync + 'static) {
        self.push(Step::Change, about.into(), edit);
    }

    pub fn replace_all_uses(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        let (old, new) = (old.into(), new.into());
        self.push(Step::Replace, old, move |editor| editor.replace_later(old, new));
    }

    pub fn erase(&mut self, inst: InstId) {
        self.push(Step::Erase, inst.into(), move |editor| editor.erase(inst));
    }

    /// Replaces all uses of `old` by `new`, which also takes its name, and erases it.
    pub fn replace_inst(&mut self, old: InstId, new: InstId) {
        self.change(old, move |editor| editor.take_name(new, old));
        self.replace_all_uses(old, new);
        self.erase(old);
    }

    /// Adds to a line of `-stats`.
    pub fn count(&mut self, what: &'static str, count: u64) {
        self.change(Value::NONE, move |editor| editor.journal().count(what, count));
    }

    /// Makes the pass fail at a local or global.
    pub fn fail(&mut self, at: impl Into<Value>, message: impl Into<String>) {
        let (at, message) = (at.into(), message.into());
        self.change(at, move |editor| editor.fail(editor.site(at), message));
    }
}

impl Queue {
    fn anchor_of(&self, inst: InstId) -> Value {
        self.anchors.get(&inst).copied().unwrap_or(inst.into())
    }
}

impl SystemBuffer for Queue {
    fn apply(&mut self, _: &SystemMeta, world: &mut World) {
        let mut edits = std::mem::take(self).edits;
        if !edits.is_empty()
            && let Some(mut editor) = Editor::open(world)
        {
            edits.sort_by_key(|&(step, about, _)| (step, about));
            edits.into_iter().for_each(|(_, _, edit)| edit(&mut editor));
        }
    }

    fn queue(&mut self, meta: &SystemMeta, mut world: DeferredWorld<'_>) {
        let (mut queue, meta) = (std::mem::take(self), meta.clone());
        world.commands().queue(move |world: &mut World| queue.apply(&meta, world));
    }
}
