//! Attachments, and debug-info expressions.

use bytemuck::cast_slice;
use smallvec::SmallVec;

use super::{Record, Tables, words};
use crate::ir::{AttachId, ExprId, StrId, Value};
use crate::store::{Tag, Word};
use crate::vocab::FixedKind;

stored! {
    /// The kind of an attachment: a [`FixedKind`], or a name of the module's own.
    ///
    /// Kinds compare in printed order. An own name is interned with its `!`, so that no other string shares its id and
    /// ids follow first use as a kind.
    #[derive(Debug)]
    pub struct MdKind(Word);

    /// `!kind !node`.
    #[derive(Debug)]
    pub struct Attachment {
        pub kind: MdKind,
        /// A node or an expression.
        pub node: Value,
    }
}

impl MdKind {
    #[inline]
    pub const fn fixed(self) -> Option<FixedKind> {
        FixedKind::from_code(self.0.raw())
    }
}

impl From<FixedKind> for MdKind {
    #[inline]
    fn from(kind: FixedKind) -> Self {
        Self(Word::int(kind as u32))
    }
}

impl Tables {
    /// `!"text"`. Unlike other empty strings, an empty one is not `NONE`, which as metadata is `null`.
    pub fn md_string(&mut self, text: &[u8]) -> Value {
        StrId::new(self.strings.intern(text)).into()
    }

    /// The kind called `name`, which has no `!`.
    pub fn md_kind(&mut self, name: &[u8]) -> MdKind {
        FixedKind::from_name(name).map_or_else(|| MdKind(self.intern_str(&[b"!", name].concat()).0), MdKind::from)
    }

    /// The name of a kind, without its `!`.
    pub fn md_kind_name(&self, kind: MdKind) -> &[u8] {
        match kind.fixed() {
            Some(fixed) => fixed.name().as_bytes(),
            None => self.str(StrId(kind.0)).get(1..).unwrap_or_default(),
        }
    }

    /// The attachments of a list: fixed kinds in order, then the module's own in no set order.
    #[inline]
    pub fn attachments(&self, id: AttachId) -> &[Attachment] {
        cast_slice(self.record(Tag::Attach, id.0))
    }

    /// The first attachment of this kind.
    #[inline]
    pub fn attachment(&self, id: AttachId, kind: impl Into<MdKind>) -> Option<Value> {
        let kind = kind.into();
        self.attachments(id).iter().find(|attachment| attachment.kind == kind).map(|attachment| attachment.node)
    }

    /// The list of these attachments. Those of one kind keep their order.
    pub fn intern_attachments(&mut self, attachments: &[Attachment]) -> AttachId {
        let mut sorted = SmallVec::<[Attachment; 8]>::from_slice(attachments);
        sorted.sort_by_key(|attachment| attachment.kind);
        AttachId(self.intern(Tag::Attach, words(&sorted)))
    }

    /// The list `id` with `kind` set to `node`, or removed if that is `NONE`.
    pub fn with_attachment(&mut self, id: AttachId, kind: impl Into<MdKind>, node: Value) -> AttachId {
        let kind = kind.into();
        let others = self.attachments(id).iter().copied().filter(|attachment| attachment.kind != kind);
        let list: SmallVec<[Attachment; 8]> = others.chain(node.some().map(|node| Attachment { kind, node })).collect();
        self.intern_attachments(&list)
    }

    /// The operations and operands of a `DIExpression`.
    #[inline]
    pub fn expr(&self, id: ExprId) -> impl ExactSizeIterator<Item = u64> + Clone {
        self[Tag::Expr].get(id.index()).as_chunks::<3>().0.iter().map(|limbs| Word::join(limbs))
    }

    pub fn intern_expr(&mut self, elements: &[u64]) -> ExprId {
        let record: Record = elements.iter().flat_map(|&element| Word::split(element)).collect();
        ExprId::new(self[Tag::Expr].intern(&record))
    }
}
