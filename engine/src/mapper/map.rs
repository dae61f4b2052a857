//! What maps to what.

use ahash::AHashMap;

use crate::ir::{GlobalId, Value};
use crate::store::{Tag, Word};

/// A map from values, metadata and types to their counterparts, with one dense table for each kind.
///
/// Clearing it costs only what was put in, so one map serves many small jobs.
#[derive(Clone, Default)]
pub struct ValueMap {
    /// By tag and row: the complement of the mapped word, so that fresh zeroed memory is an empty table.
    slots: [Vec<u32>; Tag::ALL.len()],
    keys: Vec<Word>,
    /// Functions whose blocks have their addresses taken in another function.
    moved_blocks: AHashMap<GlobalId, GlobalId>,
}

impl ValueMap {
    /// What `value` is mapped to so far. `Some(Value::NONE)` is a mapping to null.
    #[inline]
    pub fn get(&self, value: impl Into<Value>) -> Option<Value> {
        self.word(value.into().0).map(Value)
    }

    /// Maps a local, a global, a constant or a node. `to` is final: it is not mapped in its turn.
    #[inline]
    pub fn insert(&mut self, from: impl Into<Value>, to: impl Into<Value>) {
        self.set_word(from.into().0, to.into().0);
    }

    /// Makes each `blockaddress` in `from` name the same block of `to`, whatever `from` itself maps to.
    pub fn move_blocks(&mut self, from: GlobalId, to: GlobalId) {
        self.moved_blocks.insert(from, to);
    }

    /// Every mapping of every kind, in the order made.
    pub fn iter(&self) -> impl Iterator<Item = (Word, Word)> {
        self.keys.iter().filter_map(|&key| Some((key, self.word(key)?)))
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    pub fn clear(&mut self) {
        for key in self.keys.drain(..) {
            self.slots[key.tag() as usize][key.index()] = 0;
        }
        self.moved_blocks.clear();
    }

    pub(super) fn block_owner(&self, function: GlobalId) -> Option<GlobalId> {
        self.moved_blocks.get(&function).copied()
    }

    #[inline]
    pub(super) fn word(&self, word: Word) -> Option<Word> {
        let slot = *self.slots[word.tag() as usize].get(word.index())?;
        (slot != 0).then(|| Word::from_raw(!slot))
    }

    #[inline]
    pub(super) fn set_word(&mut self, from: Word, to: Word) {
        let slots = &mut self.slots[from.tag() as usize];
        if from.index() >= slots.len() {
            grow(slots, from.index());
        }
        if std::mem::replace(&mut slots[from.index()], !to.raw()) == 0 {
            self.keys.push(from);
        }
    }
}

/// Allocates zeroed memory afresh, so that the pages of rows that are never mapped are never touched.
#[cold]
fn grow(slots: &mut Vec<u32>, index: usize) {
    let mut grown = vec![0; (index + 1).next_power_of_two().max(256)];
    grown[..slots.len()].copy_from_slice(slots);
    *slots = grown;
}
