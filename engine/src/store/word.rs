//! The 32-bit word that every id is, and that every table record is made of.

use std::fmt;

keywords! {
    /// What a [`Word`] refers to.
    pub enum Tag {
        /// No reference: a small number. Zero doubles as "none" for every kind of id.
        Int = 0 "int",
        Inst = 1 "inst",
        Arg = 2 "arg",
        Block = 3 "block",
        Str = 4 "string",
        Type = 5 "type",
        Comdat = 6 "comdat",
        Global = 7 "global",
        Const = 8 "constant",
        Expr = 9 "expression",
        AttrSet = 10 "attribute set",
        AttrList = 11 "attribute list",
        Extra = 12 "extra",
        Node = 13 "node",
        Attach = 14 "attachment list",
        /// Never stored; free for a reader's placeholders.
        Pending = 15 "pending",
    }
}

/// A [`Tag`] and a 28-bit row or number.
///
/// Because words say what they refer to, merging, renumbering and range-checking a record is one sweep that needs no
/// knowledge of the record's meaning. The field is little-endian on every target. It is a plain `u32`, not a
/// `u32_le`, so that ids can be constants in patterns.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable, rkyv::bytecheck::CheckBytes)]
#[bytecheck(crate = rkyv::bytecheck)]
#[repr(transparent)]
pub struct Word(u32);

#[allow(unsafe_code)]
mod archived {
    use rkyv::traits::{CopyOptimization, NoUndef};

    use super::Word;

    // SAFETY: a word is four bytes in little-endian order on every target, without interior mutability.
    unsafe impl rkyv::Portable for Word {}
    // SAFETY: a word is one `u32`, so it has no padding.
    unsafe impl NoUndef for Word {}

    impl rkyv::Archive for Word {
        // SAFETY: a word is its own archived form and has no padding.
        const COPY_OPTIMIZATION: CopyOptimization<Self> = unsafe { CopyOptimization::enable() };
        type Archived = Self;
        type Resolver = ();

        fn resolve(&self, (): (), out: rkyv::Place<Self>) {
            out.write(*self);
        }
    }

    impl<S: rkyv::rancor::Fallible + ?Sized> rkyv::Serialize<S> for Word {
        fn serialize(&self, _: &mut S) -> Result<(), S::Error> {
            Ok(())
        }
    }
}

impl Ord for Word {
    #[inline]
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.raw().cmp(&other.raw())
    }
}

impl PartialOrd for Word {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Word {
    const INDEX_BITS: u32 = 28;
    pub const MAX_INT: u32 = (1 << Self::INDEX_BITS) - 1;
    pub const NONE: Self = Self::from_raw(0);

    #[inline]
    pub const fn new(tag: Tag, index: usize) -> Self {
        debug_assert!(index <= Self::MAX_INT as usize);
        Self::from_raw((tag as u32) << Self::INDEX_BITS | index as u32)
    }

    /// A number up to [`Word::MAX_INT`].
    #[inline]
    pub const fn int(value: u32) -> Self {
        Self::new(Tag::Int, value as usize)
    }

    #[inline]
    pub const fn from_raw(raw: u32) -> Self {
        Self(raw.to_le())
    }

    #[inline]
    pub const fn raw(self) -> u32 {
        u32::from_le(self.0)
    }

    #[inline]
    pub const fn tag(self) -> Tag {
        match Tag::from_code(self.raw() >> Self::INDEX_BITS) {
            Some(tag) => tag,
            None => Tag::Pending,
        }
    }

    /// The row or number, without the tag.
    #[inline]
    pub const fn payload(self) -> u32 {
        self.raw() & Self::MAX_INT
    }

    #[inline]
    pub const fn index(self) -> usize {
        self.payload() as usize
    }

    #[inline]
    pub const fn is_none(self) -> bool {
        self.raw() == 0
    }

    /// A 64-bit number as three words, lowest first.
    #[inline]
    pub const fn split(value: u64) -> [Self; 3] {
        [
            Self::int(value as u32 & Self::MAX_INT),
            Self::int((value >> Self::INDEX_BITS) as u32 & Self::MAX_INT),
            Self::int((value >> (2 * Self::INDEX_BITS)) as u32),
        ]
    }

    /// The number that [`Word::split`] put in the first three words.
    #[inline]
    pub const fn join(words: &[Self]) -> u64 {
        words[0].raw() as u64
            | (words[1].raw() as u64) << Self::INDEX_BITS
            | (words[2].raw() as u64) << (2 * Self::INDEX_BITS)
    }
}

impl fmt::Debug for Word {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tag() {
            Tag::Int => write!(formatter, "{}", self.payload()),
            tag => write!(formatter, "{tag:?}#{}", self.payload()),
        }
    }
}
