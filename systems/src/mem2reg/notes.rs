//! What `mem2reg` says about each slot.

use ecsir_engine::store::Word;
use ecsir_engine::world::{Editor, stable_word};
use ecsir_engine::{FuncId, InstId, Note, NoteKind, Origin, Value};

/// Why a slot stays in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeptReason {
    OptNone,
    NotInEntry,
    Volatile,
    OtherType,
    AddressStored,
    PassedToCall,
    AddressOffset,
    AddressUsed,
}

impl KeptReason {
    /// By stored number, so only ever appended to.
    const ALL: [Self; 8] = [
        Self::OptNone,
        Self::NotInEntry,
        Self::Volatile,
        Self::OtherType,
        Self::AddressStored,
        Self::PassedToCall,
        Self::AddressOffset,
        Self::AddressUsed,
    ];

    /// A clause that follows "kept because".
    pub const fn explanation(self) -> &'static str {
        match self {
            Self::OptNone => "its function is optnone",
            Self::NotInEntry => "it is not in the entry block",
            Self::Volatile => "it has a volatile access",
            Self::OtherType => "it is accessed as a type other than its own",
            Self::AddressStored => "its address is stored in memory",
            Self::PassedToCall => "its address is passed to a call",
            Self::AddressOffset => "it is accessed through a getelementptr or a cast",
            Self::AddressUsed => "its address is used as a value",
        }
    }
}

/// A [`NoteKind::SlotKept`] note.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotKept {
    pub slot: Origin,
    pub reason: KeptReason,
    /// The first instruction that stands in the way, if one does.
    pub culprit: Option<Origin>,
}

impl SlotKept {
    pub fn decode(note: Note<'_>) -> Option<Self> {
        let (NoteKind::SlotKept, &[slot, reason, culprit]) = (note.kind, note.payload) else { return None };
        let culprit = (!culprit.is_none()).then(|| Origin::new(culprit.index()));
        Some(Self { slot: Origin::new(slot.index()), reason: *KeptReason::ALL.get(reason.index())?, culprit })
    }

    pub(super) fn record(editor: &mut Editor<'_>, func: FuncId, slot: InstId, reason: KeptReason, culprit: InstId) {
        let view = editor.view();
        let payload = [stable_word(&view, slot.into()), Word::int(reason as u32), stable_word(&view, culprit.into())];
        let global = view.func(func).global;
        editor.journal().note(global, NoteKind::SlotKept, &payload);
    }
}

/// A [`NoteKind::SlotPromoted`] note.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotPromoted<'a> {
    pub slot: Origin,
    /// What was stored in it, then its phis: constants, and locals as [`stable_word`] gives them.
    pub values: &'a [Word],
}

impl<'a> SlotPromoted<'a> {
    pub fn decode(note: Note<'a>) -> Option<Self> {
        let (NoteKind::SlotPromoted, [slot, values @ ..]) = (note.kind, note.payload) else { return None };
        Some(Self { slot: Origin::new(slot.index()), values })
    }

    /// The origins of the arguments and instructions that stand for the slot.
    pub fn locals(&self) -> impl Iterator<Item = Origin> + use<'a> {
        self.values.iter().filter(|&&word| Value(word).is_local()).map(|word| Origin::new(word.index()))
    }

    /// The constants that stand for the slot.
    pub fn constants(&self) -> impl Iterator<Item = Value> + use<'a> {
        self.values.iter().map(|&word| Value(word)).filter(|value| value.is_constant())
    }

    /// `values` starts with the slot itself.
    pub(super) fn record(editor: &mut Editor<'_>, func: FuncId, values: impl Iterator<Item = Value>) {
        let mut seen = ahash::AHashSet::new();
        let values: Vec<Value> =
            values.map(|value| editor.resolve(value)).filter(|&value| seen.insert(value)).collect();
        let view = editor.view();
        let payload: Vec<Word> = values.into_iter().map(|value| stable_word(&view, value)).collect();
        let global = view.func(func).global;
        editor.journal().note(global, NoteKind::SlotPromoted, &payload);
    }
}
