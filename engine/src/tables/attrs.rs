//! Attributes, their sets and their lists.

use bytemuck::cast_slice;
use smallvec::SmallVec;

use super::{Tables, words};
use crate::ir::{AttrListId, AttrSetId, StrId, TypeId, Value};
use crate::store::{Tag, Word};
use crate::vocab::{AttrKind, MemoryEffects};

stored! {
    /// One attribute with its payload.
    #[derive(Debug)]
    pub struct Attr {
        kind: Word,
        payload: [Word; 3],
    }
}

impl Attr {
    #[inline]
    const fn new(kind: AttrKind, payload: [Word; 3]) -> Self {
        Self { kind: Word::int(kind as u32), payload }
    }

    #[inline]
    pub const fn flag(kind: AttrKind) -> Self {
        Self::with_int(kind, 0)
    }

    #[inline]
    pub const fn with_int(kind: AttrKind, value: u64) -> Self {
        Self::new(kind, Word::split(value))
    }

    pub const fn with_type(kind: AttrKind, ty: TypeId) -> Self {
        Self::new(kind, [ty.0, Word::NONE, Word::NONE])
    }

    /// `range`, from two integer constants.
    pub const fn with_range(low: Value, high: Value) -> Self {
        Self::new(AttrKind::Range, [low.0, high.0, Word::NONE])
    }

    /// `initializes`, from half-open byte ranges.
    pub fn with_ranges(tables: &mut Tables, ranges: &[[i64; 2]]) -> Self {
        let bytes: Vec<u8> = ranges.as_flattened().iter().flat_map(|bound| bound.to_le_bytes()).collect();
        Self::new(AttrKind::Initializes, [tables.intern_str(&bytes).0, Word::NONE, Word::NONE])
    }

    /// `"key"="value"`.
    pub const fn with_text(key: StrId, value: StrId) -> Self {
        Self::new(AttrKind::Text, [key.0, value.0, Word::NONE])
    }

    #[inline]
    pub fn kind(&self) -> AttrKind {
        AttrKind::from_code(self.kind.raw()).unwrap_or(AttrKind::Text)
    }

    #[inline]
    pub fn is(&self, kind: AttrKind) -> bool {
        self.kind.raw() == kind as u32
    }

    /// The number of an attribute whose payload is one. Alignments are in bytes; `allocsize` and `vscale_range` hold
    /// their first number in the high half; `allocsize` without a count has all ones in the low half; `uwtable` is 1
    /// for `sync` and 2 for `async`.
    #[inline]
    pub const fn int(&self) -> u64 {
        Word::join(&self.payload)
    }

    #[inline]
    pub const fn ty(&self) -> TypeId {
        TypeId(self.payload[0])
    }

    pub const fn range(&self) -> [Value; 2] {
        [Value(self.payload[0]), Value(self.payload[1])]
    }

    pub fn ranges<'a>(&self, tables: &'a Tables) -> impl Iterator<Item = [i64; 2]> + use<'a> {
        let bounds = tables.str(StrId(self.payload[0])).as_chunks::<8>().0;
        bounds.as_chunks::<2>().0.iter().map(|pair| pair.map(i64::from_le_bytes))
    }

    /// The key and the value.
    #[inline]
    pub const fn text(&self) -> (StrId, StrId) {
        (StrId(self.payload[0]), StrId(self.payload[1]))
    }
}

/// The attributes at one position, in printed order.
#[derive(Clone, Copy, Debug, Default)]
pub struct AttrSet<'a>(pub &'a [Attr]);

impl<'a> AttrSet<'a> {
    #[inline]
    pub fn get(self, kind: AttrKind) -> Option<&'a Attr> {
        self.0.iter().find(|attr| attr.is(kind))
    }

    #[inline]
    pub fn has(self, kind: AttrKind) -> bool {
        self.get(kind).is_some()
    }

    #[inline]
    pub fn int(self, kind: AttrKind) -> Option<u64> {
        self.get(kind).map(Attr::int)
    }

    /// The value of the string attribute `key`.
    pub fn text<'t>(self, tables: &'t Tables, key: &str) -> Option<&'t [u8]> {
        let mut pairs = self.0.iter().filter(|attr| attr.is(AttrKind::Text)).map(Attr::text);
        pairs.find(|&(own, _)| tables.str(own) == key.as_bytes()).map(|(_, value)| tables.str(value))
    }

    /// What `memory` allows; anything, if it is absent.
    #[inline]
    pub fn memory(self) -> MemoryEffects {
        self.int(AttrKind::Memory).map_or(MemoryEffects::UNKNOWN, MemoryEffects)
    }
}

/// A position in the attribute list of a function or call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AttrPosition {
    Function,
    Return,
    Param(u32),
}

impl AttrPosition {
    /// Its index in an [`AttrList`].
    #[inline]
    pub const fn index(self) -> usize {
        match self {
            Self::Function => 0,
            Self::Return => 1,
            Self::Param(number) => number as usize + 2,
        }
    }
}

/// The sets of the function, the return value, then each parameter. Empty sets at the end are left out.
#[derive(Clone, Copy, Debug, Default)]
pub struct AttrList<'a>(pub &'a [AttrSetId]);

impl<'a> AttrList<'a> {
    #[inline]
    pub fn at(self, position: AttrPosition) -> AttrSetId {
        self.0.get(position.index()).copied().unwrap_or_default()
    }

    /// The parameters' sets, up to the last that is not empty.
    #[inline]
    pub fn params(self) -> &'a [AttrSetId] {
        self.0.get(2..).unwrap_or_default()
    }
}

impl Tables {
    #[inline]
    pub fn attr_set(&self, id: AttrSetId) -> AttrSet<'_> {
        AttrSet(cast_slice(self.record(Tag::AttrSet, id.0)))
    }

    #[inline]
    pub fn attr_list(&self, id: AttrListId) -> AttrList<'_> {
        AttrList(cast_slice(self.record(Tag::AttrList, id.0)))
    }

    /// The attributes at one position of a list.
    #[inline]
    pub fn attrs_at(&self, list: AttrListId, position: AttrPosition) -> AttrSet<'_> {
        self.attr_set(self.attr_list(list).at(position))
    }

    /// The set of these attributes, in any order. Of two of a kind, the later counts.
    pub fn intern_attr_set(&mut self, attrs: &[Attr]) -> AttrSetId {
        let key =
            |attr: &Attr| (attr.kind().rank(), if attr.is(AttrKind::Text) { self.str(attr.text().0) } else { &[] });
        if attrs.is_sorted_by(|left, right| key(left) < key(right)) {
            return AttrSetId(self.intern(Tag::AttrSet, words(attrs)));
        }
        let mut sorted: SmallVec<[Attr; 16]> = attrs.iter().rev().copied().collect();
        sorted.sort_by_key(key);
        sorted.dedup_by_key(|attr| key(attr));
        AttrSetId(self.intern(Tag::AttrSet, words(&sorted)))
    }

    /// The list of these sets, laid out as in [`AttrList`].
    pub fn intern_attr_list(&mut self, sets: &[AttrSetId]) -> AttrListId {
        let used = sets.iter().rposition(|set| set.is_some()).map_or(0, |last| last + 1);
        AttrListId(self.intern(Tag::AttrList, words(&sets[..used])))
    }

    /// `list` with the attributes at `position` changed by `edit`.
    pub fn edit_attrs(
        &mut self,
        list: AttrListId,
        position: AttrPosition,
        edit: impl FnOnce(&mut Vec<Attr>),
    ) -> AttrListId {
        let mut attrs = self.attrs_at(list, position).0.to_vec();
        edit(&mut attrs);
        let mut sets = self.attr_list(list).0.to_vec();
        sets.resize(sets.len().max(position.index() + 1), AttrSetId::NONE);
        sets[position.index()] = self.intern_attr_set(&attrs);
        self.intern_attr_list(&sets)
    }
}
