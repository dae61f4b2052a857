//! What the numbers in records stand for.

use ahash::AHashMap;
use num_bigint::{BigInt, Sign};

use crate::bitcode::stream::{Fault, unfold_sign};
use crate::store::{Tag, Word};
use crate::upgrade::OldIntrinsic;
use crate::*;

pub(super) const TOO_SHORT: Fault = "a record has too few operands";
pub(super) const ZERO_IN_NAME: Fault = "a name holds a zero byte";
pub(super) const OUT_OF_RANGE: Fault = "a record holds a number that is out of range";

/// The lists that only the module's own blocks add to.
#[derive(Default)]
pub(super) struct Lists {
    pub types: Vec<TypeId>,
    pub attr_lists: Vec<AttrListId>,
    pub md_kinds: AHashMap<u64, MdKind>,
    pub bundle_tags: Vec<StrId>,
    pub sync_scopes: Vec<StrId>,
    pub old_intrinsics: AHashMap<GlobalId, OldIntrinsic>,
    pub alloca_space: u32,
}

impl Lists {
    #[inline]
    pub fn ty(&self, id: u64) -> Result<TypeId, Fault> {
        item(&self.types, id).ok_or("a record names a type that is not defined")
    }

    pub fn attrs(&self, id: u64) -> Result<AttrListId, Fault> {
        optional_item(&self.attr_lists, id)
    }
}

#[inline]
pub(super) fn item<T: Copy>(list: &[T], index: u64) -> Option<T> {
    list.get(usize::try_from(index).ok()?).copied()
}

/// The item before `number`; the default for zero.
#[inline]
pub(super) fn optional_item<T: Copy + Default>(list: &[T], number: u64) -> Result<T, Fault> {
    number.checked_sub(1).map_or(Some(T::default()), |index| item(list, index)).ok_or(OUT_OF_RANGE)
}

/// Things numbered from zero: the module's, then those of the block being read.
pub(super) struct Numbered<'m, T> {
    pub outer: &'m [T],
    pub own: Vec<T>,
}

impl<'m, T: Copy> Numbered<'m, T> {
    pub fn new(outer: &'m [T]) -> Self {
        Self { outer, own: Vec::new() }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.outer.len() + self.own.len()
    }

    #[inline]
    pub fn get(&self, id: u64) -> Option<T> {
        match id.checked_sub(self.outer.len() as u64) {
            Some(own) => item(&self.own, own),
            None => item(self.outer, id),
        }
    }
}

/// The tables being filled, with the values and metadata that records can name.
pub(super) struct Scope<'m> {
    pub tables: Tables,
    pub values: Numbered<'m, (Value, TypeId)>,
    /// A `Pending` word here is the id of a local value, and an `Int` one more than an index of `arg_lists`.
    pub metadata: Numbered<'m, Value>,
    pub arg_lists: Vec<Vec<Value>>,
    /// The tag of the first composite type with each identifier.
    pub identified: AHashMap<Value, Option<Value>>,
    pub sizes: SpeltSizes,
}

impl<'m> Scope<'m> {
    pub fn new(tables: Tables, values: &'m [(Value, TypeId)], metadata: &'m [Value]) -> Self {
        Self {
            tables,
            values: Numbered::new(values),
            metadata: Numbered::new(metadata),
            arg_lists: Vec::new(),
            identified: AHashMap::new(),
            sizes: SpeltSizes::default(),
        }
    }

    pub fn text(&mut self, operands: &[u64]) -> StrId {
        let bytes: smallvec::SmallVec<[u8; 64]> = operands.iter().map(|&byte| byte as u8).collect();
        self.tables.intern_str(&bytes)
    }

    /// The name of a value or a type.
    pub fn name(&mut self, operands: &[u64]) -> Result<StrId, Fault> {
        if operands.iter().any(|&byte| byte as u8 == 0) { Err(ZERO_IN_NAME) } else { Ok(self.text(operands)) }
    }

    /// A constant or global that is defined already.
    pub fn constant(&self, id: u64) -> Result<Value, Fault> {
        self.values
            .get(id)
            .map(|(value, _)| value)
            .filter(|value| value.is_constant())
            .ok_or("a constant is not defined")
    }

    /// A node or expression that is defined already.
    #[inline]
    pub fn node(&self, id: u64) -> Result<Value, Fault> {
        self.metadata
            .get(id)
            .filter(|node| matches!(node.0.tag(), Tag::Node | Tag::Expr))
            .ok_or("a metadata node is not defined")
    }

    /// Pairs of a kind and a node.
    pub fn attachments(&mut self, lists: &Lists, operands: &[u64]) -> Result<AttachId, Fault> {
        let attachments = operands.as_chunks().0.iter().map(|[kind, node]| {
            Ok(Attachment {
                kind: *lists.md_kinds.get(kind).ok_or("a metadata kind is not defined")?,
                node: self.node(*node)?,
            })
        });
        let attachments: smallvec::SmallVec<[Attachment; 4]> = attachments.collect::<Result<_, Fault>>()?;
        Ok(self.tables.intern_attachments(&attachments))
    }
}

/// A word that stands for the thing numbered `id`, until that is read.
#[inline]
pub(super) fn pending(id: u64) -> Result<Value, Fault> {
    small(id).map(|id| Value(Word::new(Tag::Pending, id as usize)))
}

/// A number that fits a word.
#[inline]
pub(super) fn small(number: u64) -> Result<u32, Fault> {
    at_most(number, Word::MAX_INT)
}

#[inline]
pub(super) fn at_most(number: u64, max: u32) -> Result<u32, Fault> {
    if number <= max.into() { Ok(number as u32) } else { Err(OUT_OF_RANGE) }
}

/// The keyword that `from_code` gives this number.
#[inline]
pub(super) fn keyword<T>(number: u64, from_code: fn(u32) -> Option<T>) -> Result<T, Fault> {
    from_code(small(number)?).ok_or(OUT_OF_RANGE)
}

/// One more than the logarithm; zero for none.
#[inline]
pub(super) fn alignment(number: u64) -> Result<Option<Align>, Fault> {
    number.checked_sub(1).map(|log2| keyword(log2, Align::from_log2)).transpose()
}

pub(super) fn bytes_of(operands: &[u64]) -> Vec<u8> {
    operands.iter().map(|&byte| byte as u8).collect()
}

/// The unsigned number made of these words, lowest first.
pub(super) fn wide_int(words: &[u64]) -> BigInt {
    let bytes: Vec<u8> = words.iter().flat_map(|&word| unfold_sign(word).to_le_bytes()).collect();
    BigInt::from_bytes_le(Sign::Plus, &bytes)
}

/// The operands of a record that are not yet read.
pub(super) struct Operands<'r>(pub &'r [u64]);

impl<'r> Operands<'r> {
    #[inline(always)]
    pub fn next(&mut self) -> Result<u64, Fault> {
        self.0.split_off_first().copied().ok_or(TOO_SHORT)
    }

    pub fn take(&mut self, count: u64) -> Result<&'r [u64], Fault> {
        self.0.split_off(..usize::try_from(count).map_err(|_| TOO_SHORT)?).ok_or(TOO_SHORT)
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The bounds of a range of integers of `width` bits.
    pub fn range(&mut self, width: u64) -> Result<[BigInt; 2], Fault> {
        if width <= 64 {
            return Ok([unfold_sign(self.next()?).into(), unfold_sign(self.next()?).into()]);
        }
        let lens = self.next()?;
        Ok([wide_int(self.take(lens & u64::from(u32::MAX))?), wide_int(self.take(lens >> 32)?)])
    }

    /// A range of byte offsets.
    pub fn offsets(&mut self, width: u64) -> Result<[i64; 2], Fault> {
        let [start, end] = self.range(width)?.map(|bound| i64::try_from(bound).map_err(|_| OUT_OF_RANGE));
        Ok([start?, end?])
    }
}
