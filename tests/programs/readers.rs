//! What holds for any bytes that a reader is given. These are the bodies of the fuzz targets.

use std::collections::HashSet;

use bytes::Bytes;
use ecsir_engine::store::{Damage, Tag};
use ecsir_engine::text::SourceMap;
use ecsir_engine::*;
use ecsir_snapshots::Snapshot;
use ecsir_systems::registry::PASSES;

use super::properties;

/// How far a file got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Unreadable,
    Invalid,
    Valid,
}

pub fn text(file: &[u8]) -> Verdict {
    match text::read(file) {
        Ok(module) => {
            SourceMap::new(file);
            follow(&module)
        }
        Err(error) => {
            assert!(error.offset <= file.len(), "the error lies outside the text: {error}");
            Verdict::Unreadable
        }
    }
}

pub fn bitcode(file: &[u8]) -> Verdict {
    bitcode::read(file).map_or(Verdict::Unreadable, |module| follow(&module))
}

pub fn snapshot(file: &[u8]) -> Verdict {
    let Ok(snapshot) = Snapshot::new(Bytes::copy_from_slice(file)) else { return Verdict::Unreadable };
    let Ok(stages) = snapshot.stages() else {
        // A lazy stage is used before all of it is checked, and must stop at the damage.
        if let Ok(stage) = snapshot.lazy_stage(0) {
            let _ = Damage::catch(|| text::write::to_string(&stage.module));
        }
        return Verdict::Unreadable;
    };
    for [before, after] in stages.array_windows() {
        diff::module(&before.module, &after.module);
    }
    let module = &stages[stages.len() - 1].module;
    if has_sound_names(module) {
        return follow(module);
    }
    verify::module(module);
    text::write::to_string(module);
    Verdict::Invalid
}

/// Opening a snapshot reads no string, so forged names may repeat or hold a zero byte, which text does not allow.
fn has_sound_names(module: &Module) -> bool {
    let tables = &module.tables;
    let are_sound = |names: &mut dyn Iterator<Item = StrId>| {
        let mut seen = HashSet::new();
        let mut texts = names.filter(|name| name.is_some()).map(|name| tables.str(name));
        texts.all(|text| !text.is_empty() && !text.contains(&0) && seen.insert(text))
    };
    let struct_name = |row: usize| match tables.ty(TypeId::new(row)) {
        Type::Struct(StructType { name: StructName::Named(name), .. }) => Some(name),
        _ => None,
    };
    let mut bodies = module.functions().filter_map(|(function, _)| module.body(function));
    are_sound(&mut module.globals().map(|(_, global)| global.name))
        && are_sound(&mut (0..tables[Tag::Comdat].len()).map(|row| tables.comdat(ComdatId::new(row)).name))
        && are_sound(&mut (0..tables[Tag::Type].len()).filter_map(struct_name))
        && bodies.all(|(view, func)| {
            let args = view.columns.args[view.func(func).arg_rows()].iter().map(|arg| arg.name);
            let insts = view.columns.names[view.packed_rows(func)].iter().map(|name| name.0);
            are_sound(&mut args.chain(insts).chain(view.blocks(func).map(|block| view.block(block).name)))
        })
}

/// Whatever a reader accepts can be verified and printed. If it is valid, it round-trips and survives every pass.
fn follow(module: &Module) -> Verdict {
    if !verify::module(module).is_empty() {
        text::write::to_string(module);
        return Verdict::Invalid;
    }
    properties::round_trips(module);
    // A pass may refuse a module, but may not spoil it.
    let mut chained = module.clone();
    for pass in PASSES {
        chained = properties::transformed(&chained, pass.name).unwrap_or(chained);
    }
    text::write::to_string(&chained);
    Verdict::Valid
}
