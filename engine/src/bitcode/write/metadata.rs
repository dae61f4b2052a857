//! The module's block of metadata.

use rayon::prelude::*;

use super::constants::wide_words;
use super::numbering::{Numbering, type_number};
use crate::bitcode::codes::md;
use crate::bitcode::node_layout::{NAMED_LANGUAGE, NODE_LAYOUTS, PTR_AUTH_FIELDS, Slot};
use crate::bitcode::stream::Encoding::{self, Blob, Literal, Vbr};
use crate::bitcode::stream::Writer;
use crate::*;

const STRINGS: [Encoding; 4] = [Literal(md::STRINGS), Vbr(6), Vbr(6), Blob];
const LOCATION: [Encoding; 9] = [Literal(7), Vbr(2), Vbr(8), Vbr(6), Vbr(8), Vbr(6), Vbr(2), Vbr(2), Vbr(2)];
const NODES_PER_TASK: usize = 1 << 14;

pub(super) fn write(stream: &mut Writer, module: &Module, numbering: &Numbering) {
    let tables = &numbering.tables;
    stream.define(&STRINGS);
    stream.define(&LOCATION);
    let (strings, others) =
        numbering.metadata.split_at(numbering.metadata.partition_point(|value| value.as_str().is_some()));
    if !strings.is_empty() {
        let (mut lengths, texts) = (Writer::default(), strings.iter().map(|string| tables.str(StrId(string.0))));
        texts.clone().for_each(|text| lengths.vbr(text.len() as u64, 6));
        let mut blob = lengths.into_bytes();
        let start = blob.len() as u64;
        blob.reserve(texts.clone().map(<[u8]>::len).sum());
        texts.for_each(|text| blob.extend_from_slice(text));
        stream.abbreviated(0, &STRINGS, &[strings.len() as u64, start], &blob);
    }

    let encode = |values: &[Value]| {
        let (mut part, mut operands) = (Writer::default(), Vec::new());
        for &value in values {
            operands.clear();
            match record(numbering, value, &mut operands) {
                code if Literal(code) == LOCATION[0] => part.abbreviated(1, &LOCATION, &operands, &[]),
                code => part.record(code, &operands),
            }
        }
        part
    };
    others
        .par_chunks(NODES_PER_TASK)
        .map(encode)
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|mut part| stream.append(&mut part));

    for named in &module.header.named_metadata {
        stream.text_record(md::NAME, &[], tables.str(named.name));
        stream.record(md::NAMED, &named.operands.iter().map(|&operand| numbering.node(operand)).collect::<Vec<_>>());
    }
    for (id, global) in module.globals().filter(|(_, global)| global.attachments.is_some() && global.body.is_none()) {
        let mut operands = vec![numbering.value(id.into())];
        numbering.attachments(global.attachments, &mut operands);
        stream.record(md::GLOBAL_ATTACHMENT, &operands);
    }
}

/// Appends the operands of the record for `value`, and returns its code.
fn record(numbering: &Numbering, value: Value, operands: &mut Vec<u64>) -> u64 {
    let tables = &numbering.tables;
    match value.kind() {
        ValueKind::Expr(expr) => {
            operands.push(md::EXPRESSION_VERSION << 1);
            operands.extend(tables.expr(expr));
            md::EXPRESSION
        }
        ValueKind::Node(node) if tables.node(node).kind() == NodeKind::Tuple => {
            operands.extend(tables.node(node).elements().iter().map(|&element| numbering.reference(element)));
            if tables.node(node).is_distinct() { md::DISTINCT_TUPLE } else { md::TUPLE }
        }
        ValueKind::Node(node) => fields(numbering, tables.node(node), operands),
        _ => {
            operands.extend([type_number(tables.type_of(value)), numbering.value(value)]);
            md::VALUE
        }
    }
}

fn fields(numbering: &Numbering, node: Node<'_>, operands: &mut Vec<u64>) -> u64 {
    let (tables, kind) = (&numbering.tables, node.kind());
    let (layout, number) = (&NODE_LAYOUTS[kind as usize - 1], |field: Field| node.number(tables, field));
    let flag = layout.flag.map_or(0, |field| number(field) << 1);
    operands.push(u64::from(node.is_distinct()) | layout.version | layout.computed_sizes | flag);
    for &slot in layout.slots {
        let operand = match slot {
            Slot::Trailing(field) if node.field(field).is_none() => break,
            Slot::Is(field) | Slot::Trailing(field) => {
                match kind.position(field).map(|position| kind.fields()[position].ty) {
                    Some(FieldType::Metadata | FieldType::Text) => numbering.reference(node.get(field)),
                    Some(FieldType::Size | FieldType::Bound) => {
                        node.field(field).map_or(0, |value| numbering.computed(kind, value))
                    }
                    _ => number(field),
                }
            }
            Slot::NonNull(field) => numbering.node(node.get(field)),
            Slot::Unless(field, absent) => node.field(field).map_or(absent, |_| number(field)),
            Slot::OneUp(field) => node.field(field).map_or(0, |_| number(field) + 1),
            Slot::Zero => 0,
            Slot::Language if node.field(Field::Language).is_some() => number(Field::Language),
            Slot::Language => number(Field::SourceLanguageName) | NAMED_LANGUAGE,
            Slot::PtrAuth => PTR_AUTH_FIELDS.iter().map(|&(field, shift, _)| number(field) << shift).sum(),
            Slot::Enumerator => {
                let (width, words) = wide_field(tables, node.get(Field::Value));
                operands.extend([width, numbering.reference(node.get(Field::Name))].into_iter().chain(words));
                continue;
            }
            Slot::WideInt(field) => {
                let (width, words) = wide_field(tables, node.get(field));
                operands.extend([(words.len() as u64) << 32 | width].into_iter().chain(words));
                continue;
            }
            Slot::List => {
                operands.extend(node.elements().iter().map(|&element| numbering.reference(element)));
                continue;
            }
        };
        operands.push(operand);
    }
    layout.code
}

/// The width and the words of a field that holds an integer of any size.
fn wide_field(tables: &Tables, value: Value) -> (u64, Vec<u64>) {
    match tables.as_const(value) {
        Some(Const::Int(bits)) => (tables.int_width(tables.type_of(value)).unwrap_or(64).into(), wide_words(bits)),
        _ => (64, wide_words(Bits::Small(value.0.payload().into()))),
    }
}
