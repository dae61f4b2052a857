//! Blocks of metadata.

use num_bigint::BigInt;
use smallvec::SmallVec;

use super::scope::{Lists, OUT_OF_RANGE, Operands, Scope, TOO_SHORT, pending, wide_int};
use super::types::int_width;
use crate::bitcode::codes::{block, md};
use crate::bitcode::node_layout::{NAMED_LANGUAGE, NODE_LAYOUTS, NodeLayout, PTR_AUTH_FIELDS, Slot};
use crate::bitcode::stream::{BlockInfo, Fault, Reader};
use crate::store::{Tag, Word};
use crate::*;

const UNDEFINED: Fault = "a node refers to metadata that is not defined";

/// Reads one block. Its nodes are appended without a look-up: a producer writes no node twice. Returns its named
/// metadata.
pub(super) fn read(
    reader: &mut Reader<'_>,
    info: &BlockInfo,
    scope: &mut Scope<'_>,
    lists: &Lists,
) -> Result<Vec<NamedMetadata>, Fault> {
    let (mut record, mut unfinished, mut name) = (Vec::new(), Vec::new(), StrId::NONE);
    let (mut named, mut attached) = (Vec::new(), Vec::new());
    info.records(reader, block::METADATA, |code, operands, blob| {
        record.clear();
        match code {
            md::TUPLE | md::DISTINCT_TUPLE => {
                record.push(Node::header(NodeKind::Tuple, code == md::DISTINCT_TUPLE));
                scope.list(operands, &mut record)?;
            }
            md::NAME => name = scope.text(operands),
            md::NAMED => named.push((name, operands.to_vec())),
            md::GLOBAL_ATTACHMENT => attached.push(operands.to_vec()),
            md::INDEX | md::INDEX_OFFSET => {}
            md::STRINGS => scope.strings(operands, blob)?,
            md::KIND => return Err("it keeps metadata kinds where LLVM 15 no longer does"),
            md::VALUE | md::EXPRESSION | md::ARG_LIST => {
                let leaf = scope.leaf(code, operands)?;
                scope.metadata.own.push(leaf);
            }
            _ => {
                let layout = NODE_LAYOUTS.iter().find(|layout| layout.code == code);
                scope.fields(layout.ok_or("a metadata record is unknown")?, operands, &mut record)?;
            }
        }
        if !record.is_empty() {
            let row = scope.tables[Tag::Node].push_unindexed(&record);
            scope.metadata.own.push(NodeId::new(row).into());
            unfinished.extend(record.iter().any(|word| word.tag() == Tag::Pending).then_some(row));
        }
        Ok(())
    })?;
    for row in unfinished {
        for word in scope.tables[Tag::Node].get_mut(row).iter_mut().filter(|word| word.tag() == Tag::Pending) {
            *word = scope.metadata.get(word.payload().into()).filter(|&value| is_operand(value)).ok_or(UNDEFINED)?.0;
        }
    }
    for operands in attached {
        let (&global, pairs) = operands.split_first().ok_or(TOO_SHORT)?;
        let global = scope.constant(global)?.as_global().ok_or(OUT_OF_RANGE)?;
        let attachments = scope.attachments(lists, pairs)?;
        scope.tables.update_global(global, |global| global.attachments = attachments);
    }
    let resolve = |(name, ids): (StrId, Vec<u64>)| {
        Ok(NamedMetadata { name, operands: ids.into_iter().map(|id| scope.node(id)).collect::<Result<_, _>>()? })
    };
    named.into_iter().map(resolve).collect()
}

/// Whether a node can hold this: it is not a local value or a list of them.
#[inline]
fn is_operand(value: Value) -> bool {
    !matches!(value.0.tag(), Tag::Int | Tag::Pending)
}

impl Scope<'_> {
    /// `[count, where the text starts]`, and a blob of the lengths and then the text.
    fn strings(&mut self, operands: &[u64], blob: &[u8]) -> Result<(), Fault> {
        let &[count, start] = operands else { return Err(TOO_SHORT) };
        let (lengths, mut text) = blob.split_at_checked(start as usize).ok_or(OUT_OF_RANGE)?;
        let (mut lengths, mut strings) = (Reader::new(lengths, 0), Vec::new());
        for _ in 0..count {
            let len = Some(lengths.bits_left()).filter(|&left| left > 0).map(|_| lengths.vbr(6) as usize);
            strings.push(len.and_then(|len| text.split_off(..len)).ok_or(OUT_OF_RANGE)?);
        }
        let own = &mut self.metadata.own;
        self.tables.strings.intern_all(strings.len(), |index| strings[index], |row| own.push(StrId::new(row).into()));
        Ok(())
    }

    fn leaf(&mut self, code: u64, operands: &[u64]) -> Result<Value, Fault> {
        match (code, operands) {
            (md::VALUE, &[_, id]) => {
                self.constant(id).or_else(|fault| if self.values.outer.is_empty() { Err(fault) } else { pending(id) })
            }
            (md::EXPRESSION, [_, elements @ ..]) => Ok(self.tables.intern_expr(elements).into()),
            (md::ARG_LIST, _) => {
                let is_value = |value: &Value| value.is_constant() || value.0.tag() == Tag::Pending;
                let values = operands.iter().map(|&id| self.metadata.get(id).filter(is_value).ok_or(UNDEFINED));
                self.arg_lists.push(values.collect::<Result<_, _>>()?);
                Ok(Value(Word::int(self.arg_lists.len() as u32)))
            }
            _ => Err(TOO_SHORT),
        }
    }

    /// One more than an id, or zero for null.
    #[inline]
    fn reference(&self, number: u64) -> Result<Value, Fault> {
        let Some(id) = number.checked_sub(1) else { return Ok(Value::NONE) };
        match self.metadata.get(id) {
            Some(value) if is_operand(value) => Ok(value),
            Some(_) => Err(UNDEFINED),
            None => pending(id),
        }
    }

    fn list(&self, operands: &[u64], record: &mut Vec<Word>) -> Result<(), Fault> {
        operands.iter().try_for_each(|&number| self.reference(number).map(|value| record.push(value.0)))
    }

    fn fields(&mut self, layout: &NodeLayout, operands: &[u64], record: &mut Vec<Word>) -> Result<(), Fault> {
        let mut operands = Operands(operands);
        let head = operands.next()?;
        if head & layout.version != layout.version {
            return Err("a debug-info record has a form from before LLVM 15");
        }
        let mut node = NodeBuilder::new(layout.kind, head & 1 != 0);
        let number = |node: &mut NodeBuilder, tables: &mut Tables, field: Field, number: u64| {
            node.set(field, tables.field_value(number))
        };
        layout.flag.into_iter().for_each(|field| number(&mut node, &mut self.tables, field, head >> 1 & 1));
        let mut list: &[u64] = &[];
        for &slot in layout.slots {
            if matches!(slot, Slot::List) {
                list = operands.0;
            }
            let Ok(operand) = operands.next() else { break };
            match slot {
                Slot::Is(field) | Slot::Trailing(field) => {
                    self.field(&mut node, field, operand, head & layout.computed_sizes != 0)?
                }
                Slot::NonNull(field) => node.set(field, self.reference(operand.saturating_add(1))?),
                Slot::Unless(field, absent) if operand != absent => number(&mut node, &mut self.tables, field, operand),
                Slot::OneUp(field) if operand != 0 => number(&mut node, &mut self.tables, field, operand - 1),
                Slot::Language => {
                    let field = if operand & NAMED_LANGUAGE == 0 { Field::Language } else { Field::SourceLanguageName };
                    number(&mut node, &mut self.tables, field, operand & !NAMED_LANGUAGE);
                }
                Slot::PtrAuth if operand != 0 => {
                    for (field, shift, width) in PTR_AUTH_FIELDS {
                        number(&mut node, &mut self.tables, field, operand >> shift & ((1 << width) - 1));
                    }
                }
                Slot::Enumerator => {
                    node.set(Field::Name, self.reference(operands.next()?)?);
                    node.set(Field::Value, self.wide_field(operands.0, operand, head & 2 == 0)?);
                }
                Slot::WideInt(field) => {
                    let is_signed = node.get(Field::Encoding)
                        == Some(Value(Word::int(const { dwarf::ENCODINGS.get("signed_fixed") })));
                    let value =
                        self.wide_field(operands.take(operand >> 32)?, operand & u64::from(u32::MAX), is_signed)?;
                    if node.get(Field::Kind)
                        == Some(Value(Word::int(const { dwarf::FIXED_POINT_KINDS.get("Rational") })))
                    {
                        node.set(field, value);
                    }
                }
                _ => {}
            }
        }
        // As in text, a type with an identifier is the one definition of that name, unless another kind of type is.
        if let Some(identifier) = node.get(Field::Identifier).and_then(Value::some) {
            node.distinct |= *self.identified.entry(identifier).or_insert(node.get(Field::Tag)) == node.get(Field::Tag);
        }
        node.encode(record);
        self.list(list, record)
    }

    #[inline(always)]
    fn field(&mut self, node: &mut NodeBuilder, field: Field, operand: u64, computed_sizes: bool) -> Result<(), Fault> {
        let position = node.kind.position(field).expect("a layout names only its kind's fields");
        let spec = &node.kind.fields()[position];
        let value = match spec.ty {
            FieldType::Metadata | FieldType::Text | FieldType::Bound
                if operand == 0 && spec.presence == Presence::Written =>
            {
                return Ok(());
            }
            FieldType::Metadata | FieldType::Text => self.reference(operand)?,
            FieldType::Size if !computed_sizes => self.tables.field_value(operand),
            FieldType::Size | FieldType::Bound => {
                let value = self.reference(operand)?;
                self.plain_number(value, node.kind).map_or(value, |number| self.tables.field_value(number))
            }
            FieldType::Signed => self.tables.field_value(i64::from(operand as i32) as u64),
            _ => self.tables.field_value(operand),
        };
        node.set_at(position, value);
        Ok(())
    }

    /// The number that a size or bound is, where bitcode holds it as metadata.
    fn plain_number(&self, value: Value, kind: NodeKind) -> Option<u64> {
        match value.as_expr().filter(|_| kind == NodeKind::GenericSubrange) {
            Some(expr) => match self.tables.expr(expr).collect::<SmallVec<[u64; 4]>>()[..] {
                [operation, number] if operation == u64::from(const { dwarf::OPERATIONS.get("consts") }) => {
                    Some(number)
                }
                _ => None,
            },
            None if kind == NodeKind::SubrangeType && self.tables.type_of(value) != TypeId::I64 => None,
            None => self.tables.as_i64(value).map(|number| number as u64),
        }
    }

    fn wide_field(&mut self, words: &[u64], width: u64, is_signed: bool) -> Result<Value, Fault> {
        let (width, number) = (int_width(width)?, wide_int(words));
        let negative = is_signed && number.bit(u64::from(width) - 1);
        Ok(self.tables.wide_field_value(&if negative { number - (BigInt::from(1) << width) } else { number }))
    }
}
