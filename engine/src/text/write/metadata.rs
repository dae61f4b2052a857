//! Metadata: references, nodes, expressions and attachments.

use super::buffer::Padded;
use super::listing::{Class, Marks};
use super::printer::Printer;
use crate::ir::*;
use crate::tables::Node;
use crate::vocab::dwarf::{self, Family};
use crate::vocab::{Field, FieldType, NodeKind, expression};

/// `label: ` for each field.
static LABELS: [Padded<32>; Field::ALL.len()] = {
    let (mut labels, mut index) = ([Padded::EMPTY; Field::ALL.len()], 0);
    while index < labels.len() {
        labels[Field::ALL[index] as usize] = Padded::EMPTY.and(Field::ALL[index].name().as_bytes()).and(b": ");
        index += 1;
    }
    labels
};

/// The debug-info flags that take more than one bit, in printed order. They come before all single bits.
const FLAG_GROUPS: [u32; 2] = [dwarf::FLAGS.get("Public"), dwarf::FLAGS.get("VirtualInheritance")];
const INDIRECT_VIRTUAL_BASE: u32 = dwarf::FLAGS.get("IndirectVirtualBase");

impl<M: Marks> Printer<'_, M> {
    /// `!7 = ...`, with references to other nodes left as numbers.
    pub fn node(&mut self, id: NodeId) -> &mut Self {
        self.begin_row(id);
        self.node_reference(id);
        self.out.str(" = ");
        self.node_body(id)
    }

    /// What follows the `=` of [`Printer::node`].
    pub fn node_body(&mut self, id: NodeId) -> &mut Self {
        let node = self.tables.node(id);
        if node.is_distinct() {
            self.words("distinct ");
        }
        if node.kind() == NodeKind::Tuple {
            self.tuple("!{", node.elements());
            return self;
        }
        self.token(Class::Metadata, Value::NONE, |this| {
            this.out.byte(b'!');
            this.out.str(node.kind().name());
        });
        self.out.byte(b'(');
        self.list(node.fields(), |this, (spec, value)| {
            this.out.padded(&LABELS[spec.field as usize]);
            this.field(node, spec.ty, value);
        });
        if !node.elements().is_empty() {
            self.tuple(", operands: {", node.elements());
        }
        self.out.byte(b')');
        self
    }

    /// `!name = !{...}`.
    pub fn named_metadata(&mut self, named: &NamedMetadata) -> &mut Self {
        self.metadata_name(self.tables.str(named.name));
        self.tuple(" = !{", &named.operands);
        self
    }

    fn metadata_name(&mut self, name: &[u8]) {
        self.token(Class::Metadata, Value::NONE, |this| {
            this.out.byte(b'!');
            this.out.metadata_name(name);
        });
    }

    /// Each attachment after `separator`.
    #[inline]
    pub(super) fn attachments(&mut self, separator: &str, list: AttachId) {
        for attachment in self.tables.attachments(list) {
            self.out.str(separator);
            self.metadata_name(self.tables.md_kind_name(attachment.kind));
            self.out.byte(b' ');
            self.metadata(attachment.node);
        }
    }

    #[inline(always)]
    pub(super) fn node_reference(&mut self, id: NodeId) {
        let number = self.numbering.map_or(id.index() as u32, |numbering| numbering.nodes.number(id));
        self.token(Class::Metadata, id.into(), |this| {
            this.out.byte(b'!');
            this.out.unsigned(number.into());
        });
    }

    /// A value where metadata is expected.
    #[inline(always)]
    pub(super) fn metadata(&mut self, value: Value) {
        match value.as_node() {
            Some(node) => self.node_reference(node),
            None => self.inline_metadata(value),
        }
    }

    fn inline_metadata(&mut self, value: Value) {
        match value.kind() {
            ValueKind::Expr(expr) => self.cached(value.0, |this| this.expression(expr)),
            ValueKind::Str(text) => self.token(Class::String, value, |this| {
                this.out.byte(b'!');
                this.out.quoted(this.tables.str(text));
            }),
            ValueKind::Int(_) => self.words("null"),
            _ => self.typed(value),
        }
    }

    pub(super) fn metadata_list(&mut self, values: &[Value]) {
        self.list(values, |this, &value| this.metadata(value));
    }

    fn tuple(&mut self, open: &str, elements: &[Value]) {
        self.out.str(open);
        self.metadata_list(elements);
        self.out.byte(b'}');
    }

    #[inline(always)]
    fn field(&mut self, node: Node<'_>, ty: FieldType, value: Value) {
        let number = || self.tables.field_number(value).unwrap_or(0);
        match (ty, value.kind()) {
            (_, ValueKind::Node(child)) => self.node_reference(child),
            (FieldType::Metadata | FieldType::List, _) => self.inline_metadata(value),
            (FieldType::Text, _) => self.string(self.tables.str(value.as_str().unwrap_or_default())),
            (FieldType::Bool, _) => self.words(if value.is_some() { "true" } else { "false" }),
            (FieldType::Named(family), _) => self.member(family, number()),
            (FieldType::Flags(family), _) => self.debug_flags(family, number() as u32),
            (FieldType::Bound, ValueKind::Int(small)) if node.kind() == NodeKind::SubrangeType => {
                self.ty(TypeId::I64).out.byte(b' ');
                self.number(small.into());
            }
            (FieldType::Bound, _) if node.kind() == NodeKind::SubrangeType => self.inline_metadata(value),
            (_, ValueKind::Int(small)) => self.number(small.into()),
            (FieldType::Unsigned(_) | FieldType::Size, _) => self.integer(value, false),
            (FieldType::Signed | FieldType::Bound, _) => self.integer(value, true),
            (FieldType::Wide, _) => self.integer(value, node.get(Field::IsUnsigned).is_none()),
        }
    }

    /// A number by its name, if it has one.
    fn member(&mut self, family: &Family, number: u64) {
        match family.name(number) {
            Some(name) => self.token(Class::Keyword, Value::NONE, |this| {
                this.out.str(family.prefix);
                this.out.str(name);
            }),
            None => self.number(number),
        }
    }

    fn debug_flags(&mut self, family: &Family, mut flags: u32) {
        let mut parts = smallvec::SmallVec::<[u32; 8]>::new();
        if std::ptr::eq(family, &dwarf::FLAGS) {
            let indirect = (flags & INDIRECT_VIRTUAL_BASE == INDIRECT_VIRTUAL_BASE).then_some(INDIRECT_VIRTUAL_BASE);
            parts.extend(FLAG_GROUPS.iter().map(|group| flags & group).filter(|&part| part != 0).chain(indirect));
            parts.iter().for_each(|part| flags &= !part);
        }
        let mut unnamed = 0;
        while flags != 0 {
            let bit = 1 << flags.trailing_zeros();
            flags ^= bit;
            if family.name(bit.into()).is_some() { parts.push(bit) } else { unnamed |= bit }
        }
        self.joined(" | ", &parts, |this, &part| this.member(family, part.into()));
        if unnamed != 0 || parts.is_empty() {
            self.out.str(if parts.is_empty() { "" } else { " | " });
            self.number(unnamed.into());
        }
    }

    fn expression(&mut self, id: ExprId) {
        const CONVERT: u64 = expression::operation("LLVM_convert");
        self.token(Class::Metadata, id.into(), |this| this.out.str("!DIExpression"));
        self.out.byte(b'(');
        let (mut operation, mut operands_left) = (0, 0);
        self.list(self.tables.expr(id), |this, element| {
            if operands_left == 0 {
                (operation, operands_left) = (element, expression::operand_count(element));
                return this.member(&dwarf::OPERATIONS, element);
            }
            operands_left -= 1;
            match (operation, operands_left) {
                (CONVERT, 0) => this.member(&dwarf::ENCODINGS, element),
                _ => this.number(element),
            }
        });
        self.out.byte(b')');
    }
}
