//! The module after one pass, with what the pass recorded.

use std::sync::OnceLock;
use std::time::Duration;

use super::global_users::GlobalUsers;
use super::ids::{GlobalId, Value};
use super::module::Module;
use crate::store::{Pool, Word};

/// The module after one pass. It shares with the stage before all that the pass left alone.
#[derive(Clone, Default)]
pub struct Stage {
    /// The pass, or `input` for the first stage.
    pub name: String,
    pub module: Module,
    pub notes: Notes,
    pub counters: Vec<Counter>,
    /// How long the pass took, where it ran in this process. Snapshots leave it out, to be reproducible.
    pub elapsed: Option<Duration>,
    /// Empty until [`Stage::global_users`] is asked, unless a snapshot supplied it.
    pub users: OnceLock<GlobalUsers>,
}

impl Stage {
    /// A module as it was read.
    pub fn input(module: Module) -> Self {
        Self { name: "input".into(), module, ..Self::default() }
    }

    /// Whether the stage came from outside, so that its origins were matched to the stage before by likeness.
    pub fn is_inferred(&self) -> bool {
        self.notes.of(GlobalId::NONE).any(|note| note.kind == NoteKind::Inferred)
    }

    /// What a reader of an inferred stage should know about it, such as that its log showed only a part.
    pub fn caveats(&self) -> impl Iterator<Item = &[u8]> {
        let inferred = self.notes.of(GlobalId::NONE).filter(|note| note.kind == NoteKind::Inferred);
        inferred.flat_map(|note| note.payload).filter_map(|&word| Some(self.module.tables.str(Value(word).as_str()?)))
    }

    /// The users of each global: read from a snapshot's index, or else worked out on the first call.
    pub fn global_users(&self) -> &GlobalUsers {
        // Not `get_or_init`: a worker that waits inside it may be handed a task that asks again.
        if self.users.get().is_none() {
            let _ = self.users.set(GlobalUsers::new(&self.module));
        }
        self.users.get().expect("set above")
    }
}

/// One line of `-stats`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counter {
    pub what: String,
    pub count: u64,
}

keywords! {
    /// What a [`Note`] says. The code that writes a kind owns the layout of its payload.
    pub enum NoteKind {
        /// A value that a pass replaced, and what took its place.
        Replaced = 0 "replaced",
        /// A stack slot that `mem2reg` promoted, and the values that stand for it.
        SlotPromoted = 1 "slot promoted",
        /// A stack slot that `mem2reg` left, and why.
        SlotKept = 2 "slot kept",
        Safepoint = 3 "safepoint",
        NotSafepoint = 4 "not a safepoint",
        Relocated = 5 "relocated",
        Mapping = 6 "mapping",
        Inlined = 7 "inlined",
        NotInlined = 8 "not inlined",
        Fact = 9 "fact",
        /// The stage's origins were matched to the stage before by likeness, not recorded by a pass. One is about
        /// the module, with a string for each caveat, and one about each global that differs.
        Inferred = 10 "inferred",
    }
}

/// One record that a pass left about one global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Note<'a> {
    /// `NONE` for a note about the whole module.
    pub global: GlobalId,
    pub kind: NoteKind,
    /// Words that refer to the stage's tables. One tagged `Inst`, `Arg` or `Block` holds an origin, not a row.
    pub payload: &'a [Word],
}

/// A stage's notes, sorted by global so that one function's are found without a scan.
#[derive(Clone, Default)]
pub struct Notes {
    /// Each record is the global, the kind, then the payload.
    pub pool: Pool<Word>,
}

impl Notes {
    /// Notes on the same global keep their order.
    pub fn new<'a>(notes: impl IntoIterator<Item = Note<'a>>) -> Self {
        let mut notes: Vec<Note<'a>> = notes.into_iter().collect();
        notes.sort_by_key(|note| note.global);
        let (mut pool, mut record) = (Pool::default(), Vec::new());
        for note in notes {
            record.clear();
            record.extend([note.global.0, Word::int(note.kind as u32)]);
            record.extend(note.payload);
            pool.push(&record);
        }
        pool.seal();
        Self { pool }
    }

    pub fn iter(&self) -> impl Iterator<Item = Note<'_>> {
        self.pool.iter().filter_map(decode)
    }

    /// The notes on one global.
    pub fn of(&self, global: GlobalId) -> impl Iterator<Item = Note<'_>> {
        let (mut low, mut high) = (0, self.pool.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.pool.get(middle).first() < Some(&global.0) { low = middle + 1 } else { high = middle }
        }
        (low..self.pool.len())
            .filter_map(|row| decode(self.pool.get(row)))
            .take_while(move |note| note.global == global)
    }
}

fn decode(record: &[Word]) -> Option<Note<'_>> {
    let [global, kind, payload @ ..] = record else { return None };
    Some(Note { global: GlobalId(*global), kind: NoteKind::from_code(kind.raw())?, payload })
}
