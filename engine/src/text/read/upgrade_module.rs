//! Upgrades that need the whole module: the declarations of intrinsics, and module flags.

use std::cmp::Reverse;

use ahash::AHashSet;

use super::cursor::Cursor;
use super::merge::Merger;
use crate::*;

/// The behaviours of a module flag, as its first operand gives them.
const ERROR: u64 = 1;
const MAX: u64 = 7;
const MIN: u64 = 8;

impl Merger<'_> {
    /// Puts last, as LLVM does, the intrinsics that only a call declares and then those declared in an old form.
    pub(super) fn place_intrinsics(&mut self, chunks: &[Chunk]) {
        let (source, mut implied) = (Cursor::new(self.text.source, 0), std::mem::take(&mut self.implied));
        implied.sort_by_key(|&(offset, _)| (source.word_at(offset + 1), Reverse(offset)));
        let mut implied: Vec<GlobalId> = implied.into_iter().map(|(_, id)| id).collect();
        let upgraded = std::mem::take(&mut self.upgraded);
        let mut called = AHashSet::new();
        if upgraded.iter().any(|&(_, size)| size.is_some()) {
            called.extend(chunks.iter().flat_map(|chunk| chunk.uses.iter()).filter_map(|value| value.as_global()));
        }
        let (mut replacements, mut dropped) = (Vec::new(), Vec::new());
        for (id, size) in upgraded {
            if size.is_none() {
                replacements.push(id);
                continue;
            }
            // A marker now has the address space of its slot, which need not be the one that was declared.
            let stem = self.marker_stem(id);
            let others =
                implied.extract_if(.., |&mut other| self.tables.global_name(other).starts_with(stem.as_bytes()));
            let (used, unused): (Vec<_>, Vec<_>) = [id].into_iter().chain(others).partition(|id| called.contains(id));
            replacements.extend(self.leftover_marker(id, size).into_iter().chain(used));
            dropped.extend(unused);
        }
        let mut placed: AHashSet<GlobalId> = self.order.iter().copied().collect();
        self.order.extend(implied.into_iter().chain(replacements).filter(|&id| placed.insert(id)));
        for id in dropped.into_iter().filter(|id| !placed.contains(id)) {
            // Nothing but the name stays: the attribute tables are built again, and only listed globals follow.
            self.tables.update_global(id, |global| *global = Global { name: global.name, ..Global::default() });
        }
    }

    fn marker_stem(&self, marker: GlobalId) -> &'static str {
        let starts = self.tables.global_name(marker).starts_with(b"llvm.lifetime.start");
        if starts { "llvm.lifetime.start" } else { "llvm.lifetime.end" }
    }

    /// The declaration, named after the type of the size and never called, that LLVM 22 leaves for an old marker.
    fn leftover_marker(&mut self, marker: GlobalId, size: TypeId) -> Option<GlobalId> {
        let name = format!("{}.i{}", self.marker_stem(marker), self.tables.int_width(size)?);
        let signature = FnType { ret: TypeId::VOID, params: &[size], variadic: false };
        let global = Global {
            name: self.tables.intern_str(name.as_bytes()),
            kind: GlobalKind::Function,
            ptr_ty: self.tables.global(marker).ptr_ty,
            value_ty: self.tables.intern_type(Type::Function(signature)),
            ..Global::default()
        };
        Some(self.tables.declare_global(&global))
    }

    /// Gives the flags that once had to agree between linked modules the way of merging that they have today.
    pub(super) fn upgrade_module_flags(&mut self) {
        let tables = &mut self.tables;
        let Some(flags) =
            self.header.named_metadata.iter_mut().find(|named| tables.str(named.name) == b"llvm.module.flags")
        else {
            return;
        };
        for flag in &mut flags.operands {
            let Some(&[behaviour, key, value]) = tables.as_node(*flag).map(Node::elements) else { continue };
            let current = match (tables.as_u64(behaviour), tables.str(key.as_str().unwrap_or_default())) {
                (Some(ERROR | MAX), b"PIC Level") | (Some(ERROR), b"branch-target-enforcement") => MIN,
                (Some(ERROR), b"PIE Level") => MAX,
                (Some(ERROR), key) if key.starts_with(b"sign-return-address") => MIN,
                _ => continue,
            };
            let behaviour = tables.int(TypeId::I32, current as i64);
            *flag = tables.intern_tuple(&[behaviour, key, value], false).into();
        }
    }
}
