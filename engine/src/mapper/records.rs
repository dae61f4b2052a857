//! Mapping types, constants, attributes, attachment lists and globals that nobody provides.

use bytemuck::cast_slice;
use smallvec::SmallVec;

use super::{MapFlags, Mapper};
use crate::ir::*;
use crate::store::{Tag, Word};
use crate::tables::*;

pub(super) type Words = SmallVec<[Word; 32]>;

impl Mapper<'_> {
    pub(super) fn source_record(&self, word: Word) -> Words {
        Words::from_slice(self.source()[word.tag()].get(word.index()))
    }

    #[inline]
    pub(super) fn words(&mut self, words: &mut [Word]) {
        for word in words {
            *word = self.word(*word);
        }
    }

    /// A record whose form does not depend on what its words refer to.
    pub(super) fn plain_record(&mut self, word: Word) -> Word {
        let mut record = self.source_record(word);
        self.words(&mut record);
        Word::new(word.tag(), self.target[word.tag()].intern(&record))
    }

    /// An attachment that maps to null is dropped.
    pub(super) fn attachments(&mut self, id: AttachId) -> AttachId {
        let mut record = self.source_record(id.0);
        self.words(&mut record);
        if self.source.is_none() && record[..] == *self.target[Tag::Attach].get(id.index()) {
            return id;
        }
        let mapped = cast_slice::<Word, Attachment>(&record).iter().copied();
        let kept: SmallVec<[Attachment; 8]> = mapped.filter(|attachment| attachment.node.is_some()).collect();
        self.target.intern_attachments(&kept)
    }

    pub(super) fn ty(&mut self, id: TypeId) -> TypeId {
        let mut record = self.source_record(id.0);
        self.words(&mut record);
        if self.types.is_none() {
            return TypeId(self.target.intern(Tag::Type, &record));
        }
        let rebuilt = self.target.intern_type(Type::decode(&record));
        self.types.as_mut().map_or(rebuilt, |types| types.remap(rebuilt, self.target))
    }

    pub(super) fn constant(&mut self, id: ConstId) -> Value {
        let mut record = self.source_record(id.0);
        let owner = match self.source().constant(id) {
            Const::BlockAddress { function, .. } => self.map().block_owner(function),
            _ => None,
        };
        let (mut changed, mut refolds) = (self.source.is_some(), false);
        for word in &mut record {
            let mapped = match owner {
                Some(owner) if word.tag() == Tag::Global => owner.0,
                _ => self.word(*word),
            };
            if mapped.is_none() && !word.is_none() {
                return Value::NONE;
            }
            changed |= mapped != *word;
            refolds |= Value(*word).is_constant();
            *word = mapped;
        }
        if !changed {
            return id.into();
        }
        if !refolds {
            return Value(self.target.intern(Tag::Const, &record));
        }
        self.refold(&record)
    }

    /// Interns a constant whose new operands may give it another form.
    fn refold(&mut self, record: &[Word]) -> Value {
        let ty = TypeId(record[1]);
        match Const::decode(record, |_| &[]) {
            Const::Aggregate(members) => self.target.aggregate(ty, members),
            Const::Splat(lane) => self.target.splat(ty, lane),
            Const::Expr(expr) => self.target.const_expr(ty, expr),
            // These can wrap nothing but a global.
            Const::DsoLocalEquivalent(global) | Const::NoCfi(global) if global.0.tag() != Tag::Global => {
                Value(global.0)
            }
            Const::BlockAddress { function, .. } if function.0.tag() != Tag::Global => {
                self.target.lost_block_address(ty)
            }
            _ => Value(self.target.intern(Tag::Const, record)),
        }
    }

    pub(super) fn missing_global(&mut self, id: GlobalId) -> Word {
        if self.flags.contains(MapFlags::NULL_MISSING_GLOBALS) {
            return Word::NONE;
        }
        if self.source.is_none() {
            return id.0;
        }
        let prototype = self.prototype(id);
        if let Some(found) = self.target.find_global(self.target.str(prototype.name)) {
            return found.0;
        }
        let declared = self.target.declare_global(&prototype.declaration(self.target));
        self.copied.declared.push(declared);
        declared.0
    }

    /// The source's global in the target's words, without anything that refers to other globals or to metadata.
    pub(super) fn prototype(&mut self, id: GlobalId) -> Global {
        let mut record = Global { comdat: ComdatId::NONE, ..self.source().global(id).without_contents() }.encode();
        self.words(&mut record);
        Global::decode(&record)
    }
}
