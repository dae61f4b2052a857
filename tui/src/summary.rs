//! What one stage did to the module, and how that is said in a few characters.

use ahash::AHashMap;
use ecsir_engine::diff::{self, GlobalChange, NodeChange, Tally};
use ecsir_engine::{GlobalId, Module, Stage};
use ecsir_systems::mapping::Mapping;

use crate::text::{Class, Text};

/// Its size follows what the stage changed, not the module.
pub struct Summary {
    pub changes: Vec<GlobalChange>,
    /// In `changes`.
    places: AHashMap<GlobalId, usize>,
    pub total: Tally,
    /// The metadata that differs, if the stage is from outside.
    pub nodes: Vec<NodeChange>,
    /// Each global that the stage copied with each that got a copy, sorted.
    copies: Vec<(GlobalId, GlobalId)>,
}

impl Summary {
    pub fn new(stage: &Stage, before: Option<&Module>) -> Self {
        let mappings = stage.notes.iter().filter_map(Mapping::decode).filter(|mapping| mapping.source.is_some());
        let mut copies: Vec<_> = mappings.map(|mapping| (mapping.source, mapping.receiver)).collect();
        copies.sort_unstable();
        copies.dedup();
        // A log's bodies are unpacked when read, and copies free them again.
        let (stage, before) = (stage.clone(), before.cloned());
        let changes = before.as_ref().map_or_else(Vec::new, |before| diff::stage(before, &stage));
        let globals: Vec<GlobalId> = changes.iter().map(|change| change.global).collect();
        let outside = before.filter(|_| stage.is_inferred());
        let nodes = outside.map_or_else(Vec::new, |before| diff::metadata(&before, &stage.module, &globals, true));
        let mut total = Tally::default();
        for GlobalChange { tally, .. } in &changes {
            total.added += tally.added;
            total.removed += tally.removed;
            total.changed += tally.changed;
            total.moved += tally.moved;
        }
        Self { places: globals.into_iter().zip(0..).collect(), changes, nodes, total, copies }
    }

    /// Where `global` is in `changes`.
    pub fn place(&self, global: GlobalId) -> Option<usize> {
        self.places.get(&global).copied()
    }

    pub fn change(&self, global: GlobalId) -> Option<GlobalChange> {
        Some(self.changes[self.place(global)?])
    }

    /// The globals that got a copy of `source` in this stage.
    pub fn receivers(&self, source: GlobalId) -> impl Iterator<Item = GlobalId> {
        let from = &self.copies[self.copies.partition_point(|copy| copy.0 < source)..];
        from.iter().take_while(move |copy| copy.0 == source).map(|copy| copy.1)
    }
}

pub fn volume(tally: Tally) -> usize {
    tally.added + tally.removed + tally.changed + tally.moved
}

/// `+3 -1 ~2`, without the zeroes.
pub fn tally_text(tally: Tally) -> Text {
    let parts = [
        (Class::Good, '+', tally.added),
        (Class::Bad, '-', tally.removed),
        (Class::Label, '~', tally.changed + tally.moved),
    ];
    let shown = parts.into_iter().filter(|part| part.2 > 0);
    shown.fold(Text::default(), |text, (class, sign, count)| text.then(class, format_args!(" {sign}{count}"))).trimmed()
}

/// What a pass did to a global, in a few characters.
pub fn change_text(change: GlobalChange) -> Text {
    match change.change {
        diff::Change::Added => Text::new(Class::Good, "new"),
        diff::Change::Removed => Text::new(Class::Bad, "removed"),
        _ if volume(change.tally) == 0 => Text::new(Class::Label, "~"),
        _ => tally_text(change.tally),
    }
}
