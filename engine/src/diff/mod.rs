//! What differs between two stages of one module.
//!
//! Globals are paired by id and the parts of a function by origin, so nothing is guessed from text: a value that was
//! renumbered or renamed is no change, nor is a struct type. The later stage's tables must extend the earlier's, as a pass's do.

mod function;
pub(crate) mod likeness;
mod metadata;
pub(crate) mod order;
pub mod unseen;

pub use function::{FunctionDiff, Row};
pub(crate) use function::{bodies_differ, symbols_differ};
pub use metadata::{NodeChange, metadata};
use rayon::prelude::*;

use crate::ir::{GlobalId, Module, NoteKind, Stage};
use crate::store::Tag;
use crate::tables::{Global, GlobalKind};

/// What became of a global, or of an argument, block, instruction or debug record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Same,
    Added,
    Removed,
    /// Still in its place, with other operands, flags, types, attributes or metadata.
    Changed,
    /// The old place of something that moved.
    MovedAway,
    /// The new place of something that moved.
    MovedHere,
}

impl Change {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Same => "same",
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
            Self::MovedAway => "moved away",
            Self::MovedHere => "moved here",
        }
    }
}

/// How many rows of a function had each fate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub added: usize,
    pub removed: usize,
    pub changed: usize,
    pub moved: usize,
}

/// A global that differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GlobalChange {
    pub global: GlobalId,
    /// `Added`, `Removed` or `Changed`.
    pub change: Change,
    pub tally: Tally,
}

/// The globals that differ: those of `after` in its order, then those that were removed.
pub fn module(before: &Module, after: &Module) -> Vec<GlobalChange> {
    let removed = before.order.get().par_iter().filter(|&&id| symbol(after, id).is_none());
    after.order.get().par_iter().chain(removed).filter_map(|&id| global(before, after, id)).collect()
}

/// Like [`module`]. An inferred stage lists the globals that differ, so no other body is looked at.
pub fn stage(before: &Module, after: &Stage) -> Vec<GlobalChange> {
    if !after.is_inferred() {
        return module(before, &after.module);
    }
    let listed =
        after.notes.iter().filter(|note| note.kind == NoteKind::Inferred).filter_map(|note| note.global.some());
    listed.collect::<Vec<_>>().into_par_iter().filter_map(|id| global(before, &after.module, id)).collect()
}

/// False if `stage` is known to have left `global` as it was. It takes no look at a body.
pub fn may_differ(stage: &Stage, global: GlobalId) -> bool {
    !stage.is_inferred() || stage.notes.of(global).any(|note| note.kind == NoteKind::Inferred)
}

/// How one global differs, if it does.
pub fn global(before: &Module, after: &Module, global: GlobalId) -> Option<GlobalChange> {
    if is_shared(before, after, global) {
        return None;
    }
    let diff = FunctionDiff::new(before, after, global);
    let tally = diff.tally();
    let change = match diff.symbol {
        Change::Same if tally == Tally::default() => return None,
        Change::Same => Change::Changed,
        change => change,
    };
    Some(GlobalChange { global, change, tally })
}

/// The global, if `module` has it. An id from a later stage may lie beyond its table.
pub fn symbol(module: &Module, id: GlobalId) -> Option<Global> {
    let exists = id.index() < module.tables[Tag::Global].len();
    exists.then(|| module.tables.global(id)).filter(|global| global.kind != GlobalKind::Absent)
}

/// Whether the global is the same memory in both, which takes no look at its body.
fn is_shared(before: &Module, after: &Module, id: GlobalId) -> bool {
    let old = symbol(before, id);
    let chunk_is_shared = |chunk: usize| before.chunks[chunk].get().shares(after.chunks[chunk].get());
    old == symbol(after, id)
        && old
            .and_then(|global| global.comdat.some())
            .is_none_or(|id| before.tables.comdat(id) == after.tables.comdat(id))
        && old.and_then(|global| global.body).is_none_or(|body| chunk_is_shared(body.chunk.index()))
}
