//! What a part must satisfy besides its checksum.
//!
//! These are the rules that readers give by construction, and that the verifier and all other code therefore take for
//! granted: every word has a tag that its place allows and a row that exists, every record has its table's shape,
//! types and constants are acyclic and no deeper than the limit, and a chunk's rows nest in program order.

mod agreement;
mod chunk;
mod records;

use std::sync::Arc;

pub use agreement::{constants, globals, order, types};
pub use chunk::chunk;
use ecsir_engine::store::{Tag, Word};
pub use records::{Table, header, records};

/// A failure completes a sentence whose subject is the part.
pub type Check<T = ()> = Result<T, &'static str>;

#[inline]
pub fn ensure(holds: bool, flaw: &'static str) -> Check {
    if holds { Ok(()) } else { Err(flaw) }
}

/// What a word may be: a bit for each tag, and one for `NONE`.
#[derive(Clone, Copy)]
struct Allowed(u32);

impl Allowed {
    const NONE: Self = Self(1 << Tag::ALL.len());
    /// A number, which includes `NONE`.
    const INT: Self = Self::tag(Tag::Int);
    const STR: Self = Self::tag(Tag::Str).or(Self::NONE);
    const TYPE: Self = Self::tag(Tag::Type);
    const GLOBAL: Self = Self::tag(Tag::Global);
    const CONST: Self = Self::tag(Tag::Const);
    const CONSTANT: Self = Self::CONST.or(Self::GLOBAL);
    const NODE_OR_EXPR: Self = Self::tag(Tag::Node).or(Self::tag(Tag::Expr));
    const METADATA: Self = Self::NODE_OR_EXPR.or(Self::STR).or(Self::CONSTANT);
    const ANY: Self = Self(u32::MAX);

    const fn tag(tag: Tag) -> Self {
        Self(1 << tag as u32)
    }

    const fn optional(tag: Tag) -> Self {
        Self::tag(tag).or(Self::NONE)
    }

    const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// How many rows a stage has of everything that a word can refer to.
#[derive(Clone)]
pub struct Limits {
    /// By tag. Tags that are no table's admit any number, except `Pending`, which admits none.
    rows: [u32; Tag::ALL.len()],
    /// By chunk.
    funcs: Arc<[usize]>,
}

impl Limits {
    pub fn new(tables: impl Iterator<Item = (Tag, usize)>, funcs: Arc<[usize]>) -> Self {
        let mut rows = [u32::MAX; Tag::ALL.len()];
        tables.chain([(Tag::Pending, 0)]).for_each(|(tag, len)| rows[tag as usize] = len as u32);
        Self { rows, funcs }
    }

    /// Whether every word that these admit is admitted by `wider`.
    pub fn are_within(&self, wider: &Self) -> bool {
        self.rows.iter().zip(wider.rows).all(|(&own, wider)| own <= wider)
    }

    /// Without branches, because it runs on every word of the file.
    #[inline]
    fn admits(&self, allowed: Allowed, word: Word) -> bool {
        let tag = word.tag() as usize;
        let is = 1 << tag | u32::from(word.is_none()) << Tag::ALL.len();
        (allowed.0 & is != 0) & (word.payload() < self.rows[tag])
    }

    #[inline]
    fn admits_all(&self, allowed: Allowed, words: &[Word]) -> bool {
        words.iter().fold(true, |so_far, &word| so_far & self.admits(allowed, word))
    }

    /// Whether `record` is exactly one word for each place of `shape`.
    #[inline]
    fn fits(&self, shape: &[Allowed], record: &[Word]) -> bool {
        record.len() == shape.len() && shape.iter().zip(record).all(|(&allowed, &word)| self.admits(allowed, word))
    }

    /// Whether `record` is one `head` and then any number of `repeated`.
    #[inline]
    fn fits_list(&self, head: &[Allowed], repeated: &[Allowed], record: &[Word]) -> bool {
        record.split_at_checked(head.len()).is_some_and(|(first, rest)| {
            self.fits(head, first) && rest.chunks(repeated.len()).all(|group| self.fits(repeated, group))
        })
    }
}
