//! The blocks of attribute groups and lists. A list's number follows from its row.

use ahash::AHashMap;

use super::constants::push_range;
use super::numbering::type_number;
use crate::bitcode::codes::{attr, block};
use crate::bitcode::stream::{Writer, fold_sign};
use crate::limits::MAX_ATTRIBUTED_PARAMS;
use crate::store::Tag;
use crate::*;

/// Refuses the attributes that would not read back.
pub(super) fn check(tables: &Tables) -> Result<(), &'static str> {
    for list in (0..tables[Tag::AttrList].len()).map(|row| tables.attr_list(AttrListId::new(row))) {
        if list.params().len() > MAX_ATTRIBUTED_PARAMS as usize {
            return Err("more parameters have attributes than the limit for bitcode");
        }
    }
    let attrs = (0..tables[Tag::AttrSet].len()).flat_map(|row| tables.attr_set(AttrSetId::new(row)).0);
    let mut texts = attrs.filter(|attr| attr.is(AttrKind::Text)).flat_map(|attr| <[StrId; 2]>::from(attr.text()));
    if texts.any(|text| tables.str(text).contains(&0)) {
        return Err("bitcode has no form for a zero byte in an attribute");
    }
    Ok(())
}

pub(super) fn write(stream: &mut Writer, tables: &Tables) {
    let (mut groups, mut lists, mut operands) = (AHashMap::new(), Writer::default(), Vec::new());
    stream.block(block::ATTR_GROUPS, |stream| {
        for list in (0..tables[Tag::AttrList].len()).map(|row| tables.attr_list(AttrListId::new(row))) {
            let mut members = Vec::new();
            for (index, &set) in (0_u64..).zip(list.0).filter(|(_, set)| set.is_some()) {
                let next = groups.len() as u64 + 1;
                members.push(*groups.entry((index, set)).or_insert_with(|| {
                    operands.clear();
                    operands.extend([next, index.checked_sub(1).unwrap_or(attr::FUNCTION_POSITION)]);
                    tables.attr_set(set).0.iter().for_each(|attr| push_attr(tables, attr, &mut operands));
                    stream.record(attr::GROUP, &operands);
                    next
                }));
            }
            lists.record(attr::LIST, &members);
        }
    });
    stream.block(block::ATTR_LISTS, |stream| stream.append(&mut lists));
}

fn push_attr(tables: &Tables, attr: &Attr, operands: &mut Vec<u64>) {
    let (kind, code) = (attr.kind(), attr.kind() as u64);
    match kind.payload() {
        AttrPayload::None => operands.extend([attr::FLAG, code]),
        AttrPayload::Int => {
            let version = u64::from(kind == AttrKind::Memory) << attr::MEMORY_VERSION_SHIFT;
            operands.extend([attr::INT, code, attr.int() | version]);
        }
        AttrPayload::Type => operands.extend([attr::TYPE, code, type_number(attr.ty())]),
        AttrPayload::Range => {
            operands.extend([attr::RANGE, code]);
            push_range(tables, attr.range(), operands);
        }
        AttrPayload::RangeList => {
            operands.extend([attr::RANGE_LIST, code, attr.ranges(tables).count() as u64, 64]);
            operands.extend(attr.ranges(tables).flatten().map(fold_sign));
        }
        AttrPayload::Text => {
            let (key, value) = attr.text();
            operands.push(if value.is_none() { attr::KEY } else { attr::KEY_VALUE });
            for text in [key].into_iter().chain(value.some()) {
                operands.extend(tables.str(text).iter().map(|&byte| u64::from(byte)).chain([0]));
            }
        }
    }
}
