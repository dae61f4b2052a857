//! Rules that relate a record to the rows that it names. Each record's shape has been checked before.

use std::ops::Range;

use ecsir_engine::limits::MAX_NESTING;
use ecsir_engine::store::{Column, PAGE_ROWS, Page, Tag, Word};
use ecsir_engine::*;
use rkyv::rend::u16_le;

use super::{Allowed, Check, Limits, ensure};

/// A type states its depth, so each being one more than its parts' bounds them all.
pub fn types(tables: &Tables, rows: Range<usize>) -> Check {
    let mut sizes = SpeltSizes::default();
    for id in rows.map(TypeId::new) {
        ensure(tables.is_canonical_type(id), "has a type that disagrees with its parts")?;
        ensure(tables.type_depth(id) <= MAX_NESTING, "has a type that nests more deeply than the limit")?;
        ensure(sizes.type_fits(tables, id), "has a type that, written out, has more parts than the limit")?;
        let built_in = Tables::WELL_KNOWN_TYPES.get(id.index());
        ensure(built_in.is_none_or(|&ty| ty == tables.ty(id)), "does not start with the built-in types")?;
    }
    Ok(())
}

/// `depths` gives the stored depths of a page.
pub fn constants(tables: &Tables, rows: Range<usize>, depths: impl Fn(usize) -> Check<Column<u16_le>>) -> Check {
    let own_depths = depths(rows.start / PAGE_ROWS)?;
    let mut recent = (rows.start / PAGE_ROWS, own_depths.clone());
    let mut sizes = SpeltSizes::default();
    for (id, &depth) in rows.map(ConstId::new).zip(&*own_depths) {
        ensure(suits_type(tables, id), "has a constant that does not suit its type")?;
        ensure(u32::from(depth.to_native()) <= MAX_NESTING, "has a constant that nests more deeply than the limit")?;
        for inner in tables.const_operands(id).filter_map(Value::as_const) {
            let page = inner.index() / PAGE_ROWS;
            if page != recent.0 {
                recent = (page, depths(page)?);
            }
            ensure(recent.1[inner.index() % PAGE_ROWS] < depth, "has a constant that understates its depth")?;
        }
        ensure(
            sizes.constant_fits(tables, id.into()),
            "has a constant that, written out, has more parts than the limit",
        )?;
    }
    Ok(())
}

fn suits_type(tables: &Tables, id: ConstId) -> bool {
    // Wide bits are in the string table, which this must not touch for every constant of a page.
    let record = tables[Tag::Const].get(id.index());
    let members = record.len() as u64 - 2;
    match (ConstCode::from_code(record[0].raw()), tables.ty(tables.const_type(id))) {
        (Some(ConstCode::Int), ty) => matches!(ty, Type::Int(width) if width > 64 || members == 3),
        (Some(ConstCode::Float), ty) => matches!(ty, Type::Float(_)),
        (Some(ConstCode::Aggregate), Type::Struct(layout)) => layout.fields.len() as u64 == members,
        (Some(ConstCode::Aggregate), Type::Array { len, .. }) => len == members,
        (Some(ConstCode::Aggregate), Type::Vector { len, .. }) => u64::from(len) == members,
        (Some(ConstCode::Aggregate), _) => false,
        (Some(ConstCode::Bytes), ty) => matches!(ty, Type::Array { elem: TypeId::I8, .. }),
        (Some(ConstCode::Splat), ty) => matches!(ty, Type::Vector { .. }),
        _ => true,
    }
}

pub fn globals(tables: &Tables, page: &Page<Word>) -> Check {
    for global in page.records().map(Global::decode).filter(|global| global.kind != GlobalKind::Absent) {
        ensure(matches!(tables.ty(global.ptr_ty), Type::Ptr(_)), "has a global whose address is no pointer")?;
        let is_whole = match global.kind {
            GlobalKind::Function => tables.fn_type(global.value_ty).is_some(),
            GlobalKind::Alias | GlobalKind::IFunc => global.value_ty.is_some() && global.init.is_some(),
            _ => global.value_ty.is_some(),
        };
        ensure(is_whole, "has a global that lacks its type or its target")?;
    }
    Ok(())
}

/// Each global is listed once at most, and the functions among them have the chunks' bodies in turn.
pub fn order(limits: &Limits, tables: &Tables, order: &[GlobalId]) -> Check {
    ensure(limits.admits_all(Allowed::GLOBAL, bytemuck::cast_slice(order)), "names a global that does not exist")?;
    let in_chunk = |(chunk, &funcs): (usize, &usize)| {
        (0..funcs).map(move |func| Body { chunk: ChunkId::new(chunk), func: FuncId::new(func) })
    };
    let mut bodies = limits.funcs.iter().enumerate().flat_map(in_chunk);
    let mut is_listed = vec![false; tables[Tag::Global].len()];
    for &id in order {
        let global = tables.global(id);
        ensure(global.kind != GlobalKind::Absent, "names a global that was erased")?;
        ensure(!std::mem::replace(&mut is_listed[id.index()], true), "names a global twice")?;
        ensure(global.body.is_none() || global.body == bodies.next(), "is not in the order of the chunks")?;
    }
    ensure(bodies.next().is_none(), "leaves out a function that has a body")
}
