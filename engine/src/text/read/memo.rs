//! Small caches in front of the tables, for what a segment names over and over.

use crate::store::Word;
use crate::{GlobalId, TypeId};

/// A direct-mapped cache from a key that is never zero to an id.
pub(super) struct Cache(Box<[(u128, Word); Self::SLOTS]>);

impl Cache {
    const SLOTS: usize = 512;

    #[inline(always)]
    fn slot(key: u128) -> usize {
        let folded = key as u64 ^ ((key >> 64) as u64).rotate_left(29);
        (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - Self::SLOTS.ilog2())) as usize
    }

    #[inline(always)]
    pub fn get(&self, key: u128) -> Option<Word> {
        let (held, word) = self.0[Self::slot(key)];
        (held == key).then_some(word)
    }

    #[inline(always)]
    pub fn set(&mut self, key: u128, word: Word) {
        self.0[Self::slot(key)] = (key, word);
    }
}

impl Default for Cache {
    fn default() -> Self {
        Self(Box::new([(0, Word::NONE); Self::SLOTS]))
    }
}

#[derive(Default)]
pub(super) struct Memo {
    /// By type and value.
    pub ints: Cache,
    /// By element type and length.
    pub arrays: Cache,
    /// By function type and the name written.
    pub intrinsic_names: Cache,
    pub empty_expr: Word,
    /// By global: the pointer type that it was last used with.
    used_as: Vec<TypeId>,
}

impl Memo {
    pub fn clear(&mut self) {
        for cache in [&mut self.ints, &mut self.arrays, &mut self.intrinsic_names] {
            cache.0.fill((0, Word::NONE));
        }
        self.empty_expr = Word::NONE;
        self.used_as.clear();
    }

    /// Whether this use of `global` says anything that an earlier one did not.
    #[inline]
    pub fn is_new_use(&mut self, global: GlobalId, ptr_ty: TypeId) -> bool {
        if self.used_as.len() <= global.index() {
            self.used_as.resize(global.index() + 1, TypeId::NONE);
        }
        std::mem::replace(&mut self.used_as[global.index()], ptr_ty) != ptr_ty || ptr_ty.is_none()
    }
}

/// The key of a type and a number.
#[inline(always)]
pub(super) fn typed_key(ty: TypeId, number: u64) -> u128 {
    u128::from(ty.0.raw()) << 64 | u128::from(number)
}
