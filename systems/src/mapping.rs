//! What a mapper mapped, kept as notes so that a copy can be traced to its source and back.

use ecsir_engine::mapper::ValueMap;
use ecsir_engine::store::{Tag, Word};
use ecsir_engine::world::Journal;
use ecsir_engine::*;

/// How a copy came about. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum How {
    Inlined = 0,
    Cloned = 1,
    Linked = 2,
    Extracted = 3,
}

impl How {
    const ALL: [Self; 4] = [Self::Inlined, Self::Cloned, Self::Linked, Self::Extracted];

    pub const fn name(self) -> &'static str {
        ["inlined", "cloned", "linked", "extracted"][self as usize]
    }
}

/// One side of a mapping.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    /// An argument or instruction, of the source or of the receiver.
    Value(Origin),
    Block(Origin),
    /// A constant, a global or a metadata node of the stage; `NONE` is null.
    Shared(Value),
    Type(TypeId),
    /// A struct type of another module, by its name there.
    ForeignType(StrId),
    /// A node of another module, by its row there. In text that LLVM printed, that is its number.
    ForeignNode(u32),
}

impl Item {
    fn decode(word: Word, is_foreign: bool) -> Self {
        match word.tag() {
            Tag::Inst | Tag::Arg => Self::Value(Origin::new(word.index())),
            Tag::Block => Self::Block(Origin::new(word.index())),
            Tag::Type => Self::Type(TypeId(word)),
            Tag::Str if is_foreign => Self::ForeignType(StrId(word)),
            Tag::Int if is_foreign => Self::ForeignNode(word.payload()),
            _ => Self::Shared(Value(word)),
        }
    }

    /// The origin of a local.
    pub const fn origin(self) -> Option<Origin> {
        match self {
            Self::Value(origin) | Self::Block(origin) => Some(origin),
            _ => None,
        }
    }
}

/// One copy of a global or of a body, or the types and metadata that a whole input brought.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mapping<'a> {
    pub how: How,
    /// The global that is or holds the copy; `NONE` for what a whole input brought.
    pub receiver: GlobalId,
    /// What was copied, if it is of the same module. It may since have been deleted.
    pub source: GlobalId,
    pub source_name: StrId,
    /// The input that the source is from, if it is of another module.
    pub file: StrId,
    /// The call in the receiver that the copy took the place of.
    pub call: Option<Origin>,
    /// Source and copy in turn, with locals as [`stable_word`](world::stable_word) gives them.
    pub(crate) words: &'a [Word],
}

impl<'a> Mapping<'a> {
    /// The mapping that a note holds, if it is of the kind `Mapping`.
    pub fn decode(note: Note<'a>) -> Option<Self> {
        let (NoteKind::Mapping, &[how, source, source_name, file, call, ref words @ ..]) = (note.kind, note.payload)
        else {
            return None;
        };
        let [source_name, file] = [source_name, file].map(|text| Value(text).as_str().unwrap_or_default());
        Some(Self {
            how: *How::ALL.get(how.index())?,
            receiver: note.global,
            source: Value(source).as_global().unwrap_or_default(),
            source_name,
            file,
            call: (!call.is_none()).then(|| Origin::new(call.index())),
            words,
        })
    }

    /// The copies that `receiver` holds.
    pub fn into_global(notes: &'a Notes, receiver: GlobalId) -> impl Iterator<Item = Self> {
        notes.of(receiver).filter_map(Self::decode)
    }

    /// The copies that were made of `source`. This reads every note.
    pub fn from_global(notes: &'a Notes, source: GlobalId) -> impl Iterator<Item = Self> {
        notes.iter().filter_map(Self::decode).filter(move |mapping| mapping.source == source)
    }

    /// Whether the body was copied whole, so that each local has its source's origin and no pair lists it.
    pub const fn keeps_origins(&self) -> bool {
        !matches!(self.how, How::Inlined)
    }

    /// Each source with its copy. What stayed as it was is left out.
    pub fn pairs(&self) -> impl Iterator<Item = (Item, Item)> + use<'a> {
        let is_foreign = self.file.is_some();
        self.words
            .as_chunks()
            .0
            .iter()
            .map(move |&[from, to]| (Item::decode(from, is_foreign), Item::decode(to, false)))
    }

    /// What a local of the source became.
    pub fn copy_of(&self, source: Origin) -> Option<Item> {
        let listed = self.pairs().find(|(from, _)| from.origin() == Some(source)).map(|(_, to)| to);
        listed.or(self.keeps_origins().then_some(Item::Value(source)))
    }

    /// The local of the source that a local of the receiver stands for.
    pub fn source_of(&self, copy: Origin) -> Option<Origin> {
        let listed = self.pairs().find(|(_, to)| to.origin() == Some(copy)).and_then(|(from, _)| from.origin());
        listed.or(self.keeps_origins().then_some(copy))
    }

    pub(crate) fn record(&self, journal: &mut Journal) {
        let call = self.call.map_or(Word::NONE, |call| Word::new(Tag::Inst, call.index()));
        let head = [Word::int(self.how as u32), self.source.0, self.source_name.0, self.file.0, call];
        journal.note(self.receiver, NoteKind::Mapping, &[&head, self.words].concat());
    }
}

/// The nodes, globals and types that a map changed within one module, as a [`Mapping`] lists them.
pub(crate) fn changed_words(map: &ValueMap) -> impl Iterator<Item = Word> {
    let is_listed = |from: Word| matches!(from.tag(), Tag::Node | Tag::Global | Tag::Type);
    map.iter().filter(move |&(from, to)| from != to && is_listed(from)).flat_map(<[Word; 2]>::from)
}

/// Records that `copy` is a clone of `source`, with the map that cloning left.
pub fn record_clone(journal: &mut Journal, tables: &Tables, source: GlobalId, copy: GlobalId, map: &ValueMap) {
    let (words, source_name) = (&changed_words(map).collect::<Vec<_>>(), tables.global(source).name);
    Mapping { how: How::Cloned, receiver: copy, source, source_name, file: StrId::NONE, call: None, words }
        .record(journal);
}

/// Records what `map` brought from `source`, the contents of `file`, into `tables`. `is_copy` says which of the source's
/// globals gave theirs its contents.
pub fn record_import(
    journal: &mut Journal,
    how: How,
    (file, source): (&str, &Tables),
    tables: &mut Tables,
    map: &ValueMap,
    is_copy: impl Fn(&Tables, GlobalId) -> bool,
) {
    if !journal.keeps_notes() {
        return;
    }
    let (none, file) = (GlobalId::NONE, tables.intern_str(file.as_bytes()));
    let whole = Mapping { how, receiver: none, source: none, source_name: StrId::NONE, file, call: None, words: &[] };
    let mut words = Vec::new();
    for (from, to) in map.iter() {
        match from.tag() {
            Tag::Global if to.tag() == Tag::Global && is_copy(tables, GlobalId(to)) => {
                let source_name = tables.intern_str(source.global_name(GlobalId(from)));
                Mapping { receiver: GlobalId(to), source_name, ..whole }.record(journal);
            }
            Tag::Type
                if let Type::Struct(StructType { name: StructName::Named(name), .. }) = source.ty(TypeId(from)) =>
            {
                words.extend([tables.intern_str(source.str(name)).0, to]);
            }
            Tag::Node => words.extend([Word::int(from.payload()), to]),
            _ => {}
        }
    }
    Mapping { words: &words, ..whole }.record(journal);
}
