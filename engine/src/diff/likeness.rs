//! Comparing types, constants and attributes by their structure rather than their ids.

use ahash::AHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::unseen;
use crate::ir::*;
use crate::store::{Tag, Word};
use crate::tables::{Const, StructName, Tables, Type};

/// Folds `part` into `hash`.
#[inline]
pub fn mix(hash: u64, part: u64) -> u64 {
    let product = u128::from(hash.rotate_left(23) ^ part ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

/// Hashes of what words stand for, without the names of struct types. It serves one set of tables as they grow.
#[derive(Default)]
pub struct Likeness {
    known: AHashMap<Word, u64>,
    /// Whether globals, nodes and addressed blocks count by their ids.
    keeps_ids: bool,
}

impl Likeness {
    /// By default a hash means the same in any module: a global counts by its name, and all nodes are alike.
    #[inline]
    pub fn of(&mut self, tables: &Tables, word: Word) -> u64 {
        match word.tag() {
            Tag::Global | Tag::Node if self.keeps_ids => word.raw().into(),
            Tag::Int | Tag::Pending => word.raw().into(),
            Tag::Inst | Tag::Arg | Tag::Block => u64::MAX,
            Tag::Node => u64::MAX - 1,
            Tag::Str => xxh3_64(tables.str(StrId(word))),
            _ => self.known.get(&word).copied().unwrap_or_else(|| self.first_visit(tables, word)),
        }
    }

    /// Recurses only into types, constants and attributes, whose nesting readers limit.
    fn first_visit(&mut self, tables: &Tables, word: Word) -> u64 {
        let record = tables[word.tag()].get(word.index());
        let parts: [&[Word]; 2] = match word.tag() {
            Tag::Global => [&record[..1], &[]],
            Tag::Type => match tables.ty(TypeId(word)) {
                Type::Struct(layout) if layout.name != StructName::Literal && !layout.opaque => {
                    [&record[..1], &record[2..]]
                }
                _ => [record, &[]],
            },
            Tag::Const if !self.keeps_ids && matches!(tables.constant(ConstId(word)), Const::BlockAddress { .. }) => {
                [&record[..record.len() - 1], &[]]
            }
            _ => [record, &[]],
        };
        let hash = parts.into_iter().flatten().fold(word.tag() as u64, |hash, &part| mix(hash, self.of(tables, part)));
        self.known.insert(word, hash);
        hash
    }
}

/// Decides whether a word of an earlier stage and one of a later say the same.
pub(super) struct Judge<'a> {
    /// The later stage's.
    tables: &'a Tables,
    likeness: Option<Likeness>,
}

impl<'a> Judge<'a> {
    pub fn new(tables: &'a Tables) -> Self {
        Self { tables, likeness: None }
    }

    #[inline]
    pub fn agree(&mut self, old: Word, new: Word) -> bool {
        old == new || (old.tag() == new.tag() && self.are_alike(old, new))
    }

    #[inline]
    pub fn all_agree(&mut self, old: &[Word], new: &[Word]) -> bool {
        old.len() == new.len() && old.iter().zip(new).all(|(&old, &new)| self.agree(old, new))
    }

    fn are_alike(&mut self, old: Word, new: Word) -> bool {
        let (tables, tag) = (self.tables, old.tag());
        match tag {
            Tag::Node => unseen::may_stand_for(tables, NodeId(old), NodeId(new)),
            Tag::AttrSet if unseen::is_attrs(tables, AttrSetId(old)) => true,
            Tag::AttrSet | Tag::AttrList | Tag::Extra | Tag::Attach => {
                self.all_agree(tables[tag].get(old.index()), tables[tag].get(new.index()))
            }
            Tag::Type | Tag::Const => {
                let likeness = self.likeness.get_or_insert_with(|| Likeness { keeps_ids: true, ..Likeness::default() });
                likeness.of(tables, old) == likeness.of(tables, new)
            }
            _ => false,
        }
    }
}
