//! What a pass reports: notes, counters and failure.

use crate::ir::*;
use crate::store::{Pool, Word};
use crate::tables::Renumbering;

/// Why a pass could not do its work, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub site: Site,
    pub message: String,
}

impl Failure {
    pub fn new(site: Site, message: impl Into<String>) -> Self {
        Self { site, message: message.into() }
    }
}

/// The notes and counters of a pass.
#[derive(Clone, Default)]
pub struct Journal {
    keeps_notes: bool,
    /// Laid out as in [`Notes`], but in the order written.
    notes: Pool<Word>,
    record: Vec<Word>,
    counters: Vec<Counter>,
}

impl Journal {
    pub fn new(keeps_notes: bool) -> Self {
        Self { keeps_notes, ..Self::default() }
    }

    /// Whether anyone will read notes. If not, a pass can skip working them out.
    #[inline]
    pub fn keeps_notes(&self) -> bool {
        self.keeps_notes
    }

    /// Records a note, if notes are kept. Locals go in as [`stable_word`] gives them.
    pub fn note(&mut self, global: GlobalId, kind: NoteKind, payload: &[Word]) {
        if self.keeps_notes {
            self.record.clear();
            self.record.extend([global.0, Word::int(kind as u32)]);
            self.record.extend(payload);
            self.notes.push(&self.record);
        }
    }

    /// Adds to a line of `-stats`.
    pub fn count(&mut self, what: &str, count: u64) {
        match self.counters.iter_mut().find(|counter| counter.what == what) {
            Some(counter) => counter.count += count,
            None if count > 0 => self.counters.push(Counter { what: what.into(), count }),
            None => {}
        }
    }

    /// Takes the counters so far.
    pub fn take_counters(&mut self) -> Vec<Counter> {
        std::mem::take(&mut self.counters)
    }

    /// Adds what was recorded against an overlay, after [`Tables::absorb`](crate::Tables::absorb).
    pub fn absorb(&mut self, other: &Self, renumbering: &Renumbering) {
        for record in other.notes.iter() {
            self.record.clear();
            self.record.extend(record.iter().map(|&word| renumbering.map(word)));
            self.notes.push(&self.record);
        }
        other.counters.iter().for_each(|counter| self.count(&counter.what, counter.count));
    }

    /// The notes so far, as a stage holds them.
    pub fn notes(&self) -> Notes {
        Notes::new(Notes { pool: self.notes.clone() }.iter())
    }
}

/// `value` as a note holds it: a local keeps its tag, with its origin in place of its row.
pub fn stable_word(view: &View<'_>, value: Value) -> Word {
    view.origin_of(value).map_or(value.0, |origin| Word::new(value.0.tag(), origin.index()))
}

/// A [`NoteKind::Replaced`] note: the uses of a local went to another value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Replaced {
    pub old: Origin,
    /// A constant, or a local as [`stable_word`] gives it.
    pub new: Value,
}

impl Replaced {
    pub fn decode(note: Note<'_>) -> Option<Self> {
        match (note.kind, note.payload) {
            (NoteKind::Replaced, &[old, new]) => Some(Self { old: Origin::new(old.index()), new: Value(new) }),
            _ => None,
        }
    }

    /// The origin of the new value, if it is a local.
    pub fn new_origin(&self) -> Option<Origin> {
        self.new.is_local().then(|| Origin::new(self.new.0.index()))
    }
}
