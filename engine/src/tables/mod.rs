//! What functions share: strings, types, constants, attributes, globals and metadata.

mod attrs;
mod bits;
mod constant;
mod extra;
mod fold;
mod global;
mod layout;
mod merge;
mod metadata;
mod node;
mod source;
mod spelt;
mod symbols;
mod types;

use std::ops::{Index, IndexMut};

pub use attrs::{Attr, AttrList, AttrPosition, AttrSet};
pub use bits::Bits;
pub use constant::{AsmFlags, Const, ConstCode, ConstExpr, InlineAsm};
pub use extra::{Atomic, Bundle, Extra};
pub use global::{Body, Comdat, Global, GlobalFlags, GlobalKind};
pub use layout::{DataLayout, TypeLayout};
pub use merge::Renumbering;
pub use metadata::{Attachment, MdKind};
pub use node::{Node, NodeBuilder};
pub use source::SourceLine;
pub use spelt::SpeltSizes;
pub use types::{FnType, StructName, StructType, Type, TypeCode, TypeTraits};

use crate::ir::{StrId, TypeId, Value, ValueKind};
use crate::store::{Interner, Keying, Pool, Tag, Word};

/// The shared tables of a module. Every table but the strings holds records of [`Word`]s.
///
/// Equal contents have equal ids, and a type, constant or attribute refers only to earlier rows of its own table. A
/// clone of sealed tables is an overlay: it shares their rows, and [`Tables::absorb`] merges what was added to it.
#[derive(Clone)]
pub struct Tables {
    pub strings: Interner<u8>,
    records: [Interner<Word>; Self::RECORD_TAGS.len()],
    symbols: Option<symbols::SymbolIndex>,
}

impl Tables {
    /// The tables of words. Apart from globals and nodes, each refers only to itself and those before it.
    pub const RECORD_TAGS: [Tag; 10] = [
        Tag::Type,
        Tag::Comdat,
        Tag::Global,
        Tag::Const,
        Tag::Expr,
        Tag::AttrSet,
        Tag::AttrList,
        Tag::Extra,
        Tag::Node,
        Tag::Attach,
    ];

    /// Tables made of sealed pools, such as a snapshot holds.
    pub fn from_pools(strings: Pool<u8>, mut records: impl FnMut(Tag) -> Pool<Word>) -> Self {
        Self {
            strings: Interner::new(strings, Keying::Whole),
            records: Self::RECORD_TAGS.map(|tag| Interner::new(records(tag), keying(tag))),
            symbols: None,
        }
    }

    /// Makes every row shared, so that clones are cheap.
    pub fn seal(&mut self) {
        self.strings.seal();
        self.records.iter_mut().for_each(Interner::seal);
    }

    /// Seals whole pages only, which keeps buffers small while many rows are added.
    pub fn seal_full_pages(&mut self) {
        self.strings.seal_full_pages();
        self.records.iter_mut().for_each(Interner::seal_full_pages);
    }

    /// Empties an overlay for reuse.
    pub fn discard_own(&mut self) {
        self.strings.discard_own();
        self.records.iter_mut().for_each(Interner::discard_own);
    }

    #[inline]
    pub fn str(&self, id: StrId) -> &[u8] {
        if id.is_none() { &[] } else { self.strings.get(id.index()) }
    }

    #[inline]
    pub fn intern_str(&mut self, text: &[u8]) -> StrId {
        if text.is_empty() { StrId::NONE } else { StrId::new(self.strings.intern(text)) }
    }

    /// The type of a constant, a global or metadata.
    #[inline]
    pub fn type_of(&self, value: Value) -> TypeId {
        match value.kind() {
            ValueKind::Const(constant) => self.const_type(constant),
            ValueKind::Global(global) => self.global(global).ptr_ty,
            _ => TypeId::METADATA,
        }
    }

    /// The record that `word` refers to, which is empty for `NONE`.
    #[inline(always)]
    fn record(&self, tag: Tag, word: Word) -> &[Word] {
        if word.is_none() { &[] } else { self[tag].get(word.index()) }
    }

    /// Interns a record; the empty one is `NONE`.
    #[inline]
    pub fn intern(&mut self, tag: Tag, record: &[Word]) -> Word {
        if record.is_empty() { Word::NONE } else { Word::new(tag, self[tag].intern(record)) }
    }
}

impl Default for Tables {
    /// Tables that hold only the types that [`TypeId`] has constants for.
    fn default() -> Self {
        let mut tables = Self::from_pools(Pool::default(), |_| Pool::default());
        tables.seed_types();
        tables.seal();
        tables
    }
}

impl Index<Tag> for Tables {
    type Output = Interner<Word>;

    /// The table of one of [`Tables::RECORD_TAGS`].
    #[inline]
    fn index(&self, tag: Tag) -> &Interner<Word> {
        &self.records[tag as usize - Tag::Type as usize]
    }
}

impl IndexMut<Tag> for Tables {
    #[inline]
    fn index_mut(&mut self, tag: Tag) -> &mut Interner<Word> {
        &mut self.records[tag as usize - Tag::Type as usize]
    }
}

fn keying(tag: Tag) -> Keying {
    match tag {
        // Symbols are known by their name, and an unnamed one by its row alone.
        Tag::Global | Tag::Comdat => Keying::FirstWord,
        Tag::Node => Keying::Unless(node::DISTINCT as u8),
        _ => Keying::Whole,
    }
}

/// A record being put together.
type Record = smallvec::SmallVec<[Word; 16]>;

#[inline]
fn words<T: bytemuck::Pod>(items: &[T]) -> &[Word] {
    bytemuck::cast_slice(items)
}
