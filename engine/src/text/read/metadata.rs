//! Metadata: references, tuples, expressions and attachments.

use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::cursor::Parsed;
use super::parser::{Item, NodeDefinition, Parser};
use crate::limits::MAX_NODE_NUMBER;
use crate::store::Word;
use crate::*;

impl Parser<'_> {
    /// `!0 = ...` or `!name = !{...}`.
    #[inline]
    pub(super) fn metadata_item(&mut self) -> Parsed<()> {
        let start = self.at;
        if !self.byte(start + 1).is_ascii_digit() {
            return self.named_metadata();
        }
        let number = self.number_after(1, MAX_NODE_NUMBER.into())? as u32;
        self.expect(b'=')?;
        let distinct = self.eat_keyword(b"distinct");
        if self.at_keyword(b"!DIExpression") {
            let expr = self.expression()?;
            self.out.items.push((start, Item::NumberedExpr(number, expr)));
            return Ok(());
        }
        self.node(start, number, distinct)
    }

    fn named_metadata(&mut self) -> Parsed<()> {
        let (start, name) = (self.at, self.metadata_name()?);
        let (name, mut operands) = (self.out.tables.intern_str(&name), Vec::new());
        self.expect(b'=')?;
        self.expect(b'!')?;
        self.expect(b'{')?;
        self.list(b'}', |parser| {
            if !parser.byte(parser.at + 1).is_ascii_digit() && !parser.at_keyword(b"!DIExpression") {
                return Err(parser.expected("the number of a node"));
            }
            parser.node_or_expression().map(|operand| operands.push(operand))
        })?;
        self.out.items.push((start, Item::NamedMetadata(NamedMetadata { name, operands })));
        Ok(())
    }

    /// A tuple or a node with fields, as the definition of `number`.
    #[inline]
    fn node(&mut self, offset: usize, number: u32, distinct: bool) -> Parsed<()> {
        if self.peek() != b'!' {
            return Err(self.expected("a metadata node"));
        }
        if self.byte(self.at + 1).is_ascii_alphabetic() {
            self.node_with_fields(distinct)?;
        } else {
            self.advance(1);
            let elements = self.elements()?;
            // A tuple that holds itself can equal no other.
            let holds_itself = elements.contains(&NodeId::new(number as usize).0);
            self.out.node_words.push(Node::header(NodeKind::Tuple, distinct || holds_itself));
            self.out.node_words.extend_from_slice(&elements);
        }
        self.out.nodes.push(NodeDefinition { offset, number, end: self.out.node_words.len() as u32 });
        Ok(())
    }

    /// `{ metadata, ... }`.
    #[inline]
    pub(super) fn elements(&mut self) -> Parsed<SmallVec<[Word; 16]>> {
        let mut elements = SmallVec::new();
        self.expect(b'{')?;
        self.list(b'}', |parser| parser.metadata_or_null().map(|element| elements.push(element.0)))?;
        Ok(elements)
    }

    /// `!N`, which the cursor is known to be on.
    #[inline(always)]
    fn node_reference(&mut self) -> Parsed<NodeId> {
        let number = self.number_after(1, MAX_NODE_NUMBER.into())? as u32;
        self.out.nodes_needed = self.out.nodes_needed.max(number + 1);
        Ok(NodeId::new(number as usize))
    }

    #[inline(always)]
    fn at_node_reference(&self) -> bool {
        matches!(self.ahead(), Some([b'!', b'0'..=b'9']))
    }

    #[inline(always)]
    pub(super) fn metadata_or_null(&mut self) -> Parsed<Value> {
        if self.at_node_reference() {
            self.node_reference().map(Value::from)
        } else if self.eat_keyword(b"null") {
            Ok(Value::NONE)
        } else {
            self.other_metadata(false)
        }
    }

    /// Metadata as an instruction's operand, where it can wrap a local value.
    #[inline(always)]
    pub(super) fn metadata_or_local(&mut self) -> Parsed<Value> {
        if self.at_node_reference() { self.node_reference().map(Value::from) } else { self.other_metadata(true) }
    }

    fn other_metadata(&mut self, may_be_local: bool) -> Parsed<Value> {
        if self.looking_at(b"!\"") {
            self.at += 1;
            let text = self.string()?;
            return Ok(self.out.tables.md_string(&text));
        }
        if self.peek() == b'!' {
            return self.node_or_expression();
        }
        let (start, ty) = (self.at, self.ty()?);
        if ty == TypeId::METADATA {
            return Err(self.fail(start, "metadata cannot wrap metadata"));
        }
        if may_be_local { self.value(ty) } else { self.constant(ty) }
    }

    #[inline]
    fn node_or_expression(&mut self) -> Parsed<Value> {
        if self.at_node_reference() {
            return self.node_reference().map(Value::from);
        }
        if self.at_keyword(b"!DIExpression") {
            return self.expression().map(Value::from);
        }
        let (start, number) = (self.at, self.prelude.next_inline_node.fetch_add(1, Relaxed));
        if number > Word::MAX_INT {
            return Err(self.fail(start, format!("a module can have at most {MAX_NODE_NUMBER} nodes written in place")));
        }
        self.nested(|parser| parser.node(start, number, false))?;
        Ok(NodeId::new(number as usize).into())
    }

    /// A node that stands as a debug location.
    #[inline(always)]
    pub(super) fn location(&mut self) -> Parsed<NodeId> {
        let start = self.at;
        self.node_or_expression()?.as_node().ok_or_else(|| self.fail_token(start, "is not a location"))
    }

    #[inline]
    fn expression(&mut self) -> Parsed<ExprId> {
        if self.eat_exactly(b"!DIExpression()") {
            if self.out.memo.empty_expr.is_none() {
                self.out.memo.empty_expr = self.out.tables.intern_expr(&[]).0;
            }
            return Ok(ExprId(self.out.memo.empty_expr));
        }
        let mut elements = SmallVec::<[u64; 8]>::new();
        self.skip_token();
        self.expect(b'(')?;
        self.list(b')', |parser| {
            let named = |word: &[u8]| dwarf::OPERATIONS.number(word).or_else(|| dwarf::ENCODINGS.number(word));
            elements.push(match parser.peek() {
                b'D' => parser.expect_word("a DWARF operation", named)?.into(),
                _ => parser.number(u64::MAX)?,
            });
            Ok(())
        })?;
        Ok(self.out.tables.intern_expr(&elements))
    }

    /// `!kind !node`.
    pub(super) fn attachment(&mut self) -> Parsed<Attachment> {
        let kind = if self.eat_exactly(b"!dbg ") {
            FixedKind::Dbg.into()
        } else if self.eat_exactly(b"!tbaa ") {
            FixedKind::Tbaa.into()
        } else if self.peek() == b'!' {
            let name = self.metadata_name()?;
            self.out.tables.md_kind(&name)
        } else {
            return Err(self.expected("an attachment such as '!dbg !1'"));
        };
        Ok(Attachment { kind, node: self.node_or_expression()? })
    }

    /// An instruction's attachments, each after a comma. Its `!dbg` goes in `loc`.
    #[inline(always)]
    pub(super) fn instruction_attachments(&mut self, loc: &mut NodeId) -> Parsed<AttachId> {
        if self.looking_at(b", !dbg !") && self.byte(self.at + 8).is_ascii_digit() {
            self.at += 7;
            *loc = self.node_reference()?;
        }
        if self.peek() == b',' { self.other_attachments(loc) } else { Ok(AttachId::NONE) }
    }

    fn other_attachments(&mut self, loc: &mut NodeId) -> Parsed<AttachId> {
        let mut attachments = SmallVec::<[Attachment; 4]>::new();
        while self.eat(b',') {
            let (start, attachment) = (self.at, self.attachment()?);
            if attachment.kind == FixedKind::Dbg.into() {
                *loc = attachment.node.as_node().ok_or_else(|| self.fail_token(start, "must be a location"))?;
            } else {
                attachments.retain(|earlier| earlier.kind != attachment.kind);
                attachments.push(attachment);
            }
        }
        Ok(self.out.tables.intern_attachments(&attachments))
    }
}
