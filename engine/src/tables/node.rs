//! Metadata nodes.
//!
//! A record is a header, then a tuple's elements or else a mask of the fields present and their values. A number
//! that does not fit a word is held as an integer constant.

use bytemuck::cast_slice;

use super::{Bits, Const, Record, Tables, words};
use crate::ir::{NodeId, StrId, TypeId, Value, ValueKind};
use crate::store::{Tag, Word};
use crate::vocab::{Field, FieldSpec, FieldType, NodeKind, Presence, dwarf};

pub(super) const DISTINCT: u32 = 1 << 7;

/// A metadata node, borrowed from the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node<'a>(&'a [Word]);

impl<'a> Node<'a> {
    #[inline]
    pub const fn new(record: &'a [Word]) -> Self {
        Self(record)
    }

    #[inline]
    pub const fn record(self) -> &'a [Word] {
        self.0
    }

    /// The first word of a record.
    #[inline]
    pub const fn header(kind: NodeKind, distinct: bool) -> Word {
        Word::int(kind as u32 | if distinct { DISTINCT } else { 0 })
    }

    #[inline]
    pub fn kind(self) -> NodeKind {
        NodeKind::from_code(self.0[0].raw() & !DISTINCT).unwrap_or(NodeKind::Tuple)
    }

    #[inline]
    pub const fn is_distinct(self) -> bool {
        self.0[0].raw() & DISTINCT != 0
    }

    /// A tuple's elements, or the `operands:` of a `GenericDINode`.
    #[inline]
    pub fn elements(self) -> &'a [Value] {
        cast_slice(match self.kind() {
            NodeKind::Tuple => &self.0[1..],
            NodeKind::Generic => &self.0[2 + self.mask().count_ones() as usize..],
            _ => &[],
        })
    }

    /// A bit for each field present, by its position in [`NodeKind::fields`]. A list has none.
    #[inline]
    pub fn mask(self) -> u32 {
        if self.kind() == NodeKind::Tuple { 0 } else { self.0[1].raw() }
    }

    /// The fields present, in printed order.
    #[inline]
    pub fn fields(self) -> impl Iterator<Item = (&'static FieldSpec, Value)> + use<'a> {
        let (specs, mut mask) = (self.kind().fields(), self.mask());
        self.0.iter().skip(2).map_while(move |&word| {
            let spec = specs.get(mask.trailing_zeros() as usize)?;
            mask &= mask - 1;
            Some((spec, Value(word)))
        })
    }

    /// A field, if it is present.
    #[inline]
    pub fn field(self, field: Field) -> Option<Value> {
        let bit = 1 << self.kind().position(field)?;
        let mask = self.0[1].raw();
        (mask & bit != 0).then(|| Value(self.0[2 + (mask & (bit - 1)).count_ones() as usize]))
    }

    /// A field, or `NONE`.
    #[inline]
    pub fn get(self, field: Field) -> Value {
        self.field(field).unwrap_or_default()
    }

    /// The node that a field refers to.
    #[inline]
    pub fn child(self, field: Field) -> Option<NodeId> {
        self.get(field).as_node()
    }

    #[inline]
    pub fn text(self, field: Field) -> StrId {
        self.get(field).as_str().unwrap_or_default()
    }

    /// A numeric field, with its default if it is left out; zero if it is not a number.
    #[inline]
    pub fn number(self, tables: &Tables, field: Field) -> u64 {
        match self.field(field) {
            Some(value) => tables.field_number(value).unwrap_or(0),
            None => match self.kind().position(field).map(|position| self.kind().fields()[position].presence) {
                Some(Presence::Unless(default)) => default.into(),
                _ => 0,
            },
        }
    }

    /// Every node that this one refers to, in stored order.
    #[inline]
    pub fn children(self) -> impl DoubleEndedIterator<Item = NodeId> + use<'a> {
        self.0.iter().filter_map(|&word| Value(word).as_node())
    }
}

/// The fields of a node being made. It brings them to the one form that makes equal nodes equal records.
#[derive(Clone)]
pub struct NodeBuilder {
    pub kind: NodeKind,
    pub distinct: bool,
    /// A bit for each position that was set.
    written: u32,
    values: [Value; NodeKind::MAX_FIELDS],
}

/// What a kind's field specs come to, as masks of positions.
#[derive(Clone, Copy)]
struct Masks {
    always: u32,
    required: u32,
}

static MASKS: [Masks; NodeKind::ALL.len()] = {
    let mut all = [Masks { always: 0, required: 0 }; NodeKind::ALL.len()];
    let mut kind = 0;
    while kind < all.len() {
        let (specs, mut position) = (NodeKind::ALL[kind].fields(), 0);
        while position < specs.len() {
            match specs[position].presence {
                Presence::Always(_) => all[kind].always |= 1 << position,
                Presence::Required | Presence::Stated => all[kind].required |= 1 << position,
                Presence::Unless(_) | Presence::Written => {}
            }
            position += 1;
        }
        kind += 1;
    }
    all
};

impl NodeBuilder {
    #[inline]
    pub const fn new(kind: NodeKind, distinct: bool) -> Self {
        Self { kind, distinct, written: 0, values: [Value::NONE; NodeKind::MAX_FIELDS] }
    }

    /// Starts from the fields of `node`, which is not a tuple.
    pub fn from_node(node: Node<'_>) -> Self {
        node.fields()
            .fold(Self::new(node.kind(), node.is_distinct()), |builder, (spec, value)| builder.with(spec.field, value))
    }

    /// Sets the field at `position` of [`NodeKind::fields`].
    #[inline]
    pub fn set_at(&mut self, position: usize, value: Value) {
        self.written |= 1 << position;
        self.values[position] = value;
    }

    #[inline]
    pub const fn is_set_at(&self, position: usize) -> bool {
        self.written & 1 << position != 0
    }

    /// Sets a field that this kind has. Numbers come from [`Tables::field_value`].
    #[inline]
    pub fn set(&mut self, field: Field, value: impl Into<Value>) {
        self.set_at(self.kind.position(field).expect("a field of this kind of node"), value.into());
    }

    /// This, after [`NodeBuilder::set`].
    #[inline]
    pub fn with(mut self, field: Field, value: impl Into<Value>) -> Self {
        self.set(field, value);
        self
    }

    /// A field, if it was set.
    #[inline]
    pub fn get(&self, field: Field) -> Option<Value> {
        self.kind.position(field).filter(|&position| self.is_set_at(position)).map(|position| self.values[position])
    }

    /// The first field that must be written and was not.
    #[inline]
    pub fn missing(&self) -> Option<Field> {
        let missing = MASKS[self.kind as usize].required & !self.written;
        self.kind.fields().get(missing.trailing_zeros() as usize).map(|spec| spec.field)
    }

    /// Appends the record to `out`. The elements of a list go after it.
    #[inline]
    pub fn encode(&self, out: &mut impl Extend<Word>) {
        let (specs, forced) = (self.kind.fields(), self.forced());
        let mut record = [Word::NONE; 2 + NodeKind::MAX_FIELDS];
        let (mut len, mut mask) = (2, 0);
        let mut pending = self.written | MASKS[self.kind as usize].always | forced;
        while pending != 0 {
            let position = pending.trailing_zeros() as usize;
            pending &= pending - 1;
            let (spec, mut word) = (&specs[position], self.values[position].0);
            let kept = match spec.presence {
                Presence::Unless(default) => word.raw() != default || forced & 1 << position != 0,
                Presence::Stated => !word.is_none(),
                Presence::Always(default) if !self.is_set_at(position) => {
                    word = Word::int(default);
                    true
                }
                Presence::Always(_) | Presence::Required | Presence::Written => true,
            };
            if kept && !matches!(spec.ty, FieldType::List) {
                record[len] = word;
                len += 1;
                mask |= 1 << position;
            }
        }
        record[..2].copy_from_slice(&[Node::header(self.kind, self.distinct), Word::int(mask)]);
        out.extend(record[..len].iter().copied());
    }

    /// The positions that are printed even when zero, because of what another field holds.
    #[inline]
    fn forced(&self) -> u32 {
        const VIRTUALITY: u32 = dwarf::SUBPROGRAM_FLAGS.get("Virtual") | dwarf::SUBPROGRAM_FLAGS.get("PureVirtual");
        let bit = |field: Field| self.kind.position(field).map_or(0, |position| 1 << position);
        let number = |field: Field| self.get(field).unwrap_or_default().0.raw();
        match self.kind {
            NodeKind::Subprogram if number(Field::SpFlags) & VIRTUALITY != 0 => bit(Field::VirtualIndex),
            NodeKind::DerivedType if number(Field::PtrAuthKey) != 0 => {
                bit(Field::PtrAuthIsAddressDiscriminated)
                    | bit(Field::PtrAuthIsaPointer)
                    | bit(Field::PtrAuthAuthenticatesNullValues)
            }
            _ => 0,
        }
    }
}

impl Tables {
    #[inline]
    pub fn node(&self, id: NodeId) -> Node<'_> {
        Node(self[Tag::Node].get(id.index()))
    }

    #[inline]
    pub fn as_node(&self, value: Value) -> Option<Node<'_>> {
        value.as_node().map(|id| self.node(id))
    }

    /// The node with these fields; a new one if it is distinct.
    pub fn intern_node(&mut self, builder: &NodeBuilder) -> NodeId {
        let mut record = Record::new();
        builder.encode(&mut record);
        NodeId(self.intern(Tag::Node, &record))
    }

    /// The tuple of these elements; a new one if it is distinct.
    pub fn intern_tuple(&mut self, elements: &[Value], distinct: bool) -> NodeId {
        let mut record = Record::from_slice(&[Node::header(NodeKind::Tuple, distinct)]);
        record.extend_from_slice(words(elements));
        NodeId(self.intern(Tag::Node, &record))
    }

    /// A number as a field holds it. A signed one is passed as its 64 bits.
    #[inline]
    pub fn field_value(&mut self, number: u64) -> Value {
        if number <= Word::MAX_INT.into() {
            Value(Word::int(number as u32))
        } else {
            self.intern_const(TypeId::I64, Const::Int(Bits::Small(number)))
        }
    }

    /// A number of any size as a field holds it: a large one is a constant wide enough to keep its sign.
    pub fn wide_field_value(&mut self, number: &num_bigint::BigInt) -> Value {
        if let Ok(fits) = i64::try_from(number) {
            return self.field_value(fits as u64);
        }
        let ty = self.int_type((number.bits() + 1).next_multiple_of(64) as u32);
        self.big_int(ty, number)
    }

    /// The number that a numeric field holds, as 64 bits; `None` where it holds metadata or more bits.
    #[inline]
    pub fn field_number(&self, value: Value) -> Option<u64> {
        match value.kind() {
            ValueKind::Int(number) => Some(number.into()),
            _ => self.as_u64(value),
        }
    }
}
