//! Struct types and debug-info types that several inputs name.

use std::collections::BTreeMap;

use ahash::AHashMap;
use ecsir_engine::mapper::{Demand, TypeRemapper};
use ecsir_engine::*;

use super::with_suffix;

/// Keeps one struct type for each name. Types with the same name and body are already the same type; another body gets
/// a suffix, and an opaque type takes the body that some input gives its name.
#[derive(Default)]
pub(super) struct Structs {
    by_name: AHashMap<StrId, TypeId>,
    renamed: AHashMap<TypeId, TypeId>,
    /// Opaque types that were linked before their body was seen.
    completed: AHashMap<TypeId, TypeId>,
    last_suffix: u32,
}

impl TypeRemapper for Structs {
    fn remap(&mut self, ty: TypeId, target: &mut Tables) -> TypeId {
        let Type::Struct(layout @ StructType { name: StructName::Named(name), .. }) = target.ty(ty) else { return ty };
        let holder = *self.by_name.entry(name).or_insert(ty);
        if holder == ty || layout.opaque {
            return holder;
        }
        // An unsized body could hold the very type that it completes.
        if matches!(target.ty(holder), Type::Struct(StructType { opaque: true, .. })) && target.is_sized(ty) {
            self.completed.insert(holder, ty);
            self.by_name.insert(name, ty);
            return ty;
        }
        if let Some(&renamed) = self.renamed.get(&ty) {
            return renamed;
        }
        let (packed, fields) = (layout.packed, layout.fields.to_vec());
        let name = with_suffix(target, name, &mut self.last_suffix, |_, name| !self.by_name.contains_key(&name));
        let layout = StructType { name: StructName::Named(name), packed, opaque: false, fields: &fields };
        let renamed = target.intern_type(Type::Struct(layout));
        self.by_name.insert(name, renamed);
        self.renamed.insert(ty, renamed);
        renamed
    }
}

impl Structs {
    pub fn has_completions(&self) -> bool {
        !self.completed.is_empty()
    }

    /// Replaces each opaque type that got a body.
    pub fn completions(self) -> impl TypeRemapper {
        move |ty: TypeId, _: &mut Tables| self.completed.get(&ty).copied().unwrap_or(ty)
    }
}

/// Keeps one composite type for each `identifier:`, as the one-definition rule allows: the first definition.
#[derive(Default)]
pub(super) struct DebugTypes {
    /// By identifier and tag: the node, and whether it is only a declaration.
    known: AHashMap<(StrId, u64), (NodeId, bool)>,
    /// Declarations that were linked before their definition was seen.
    completed: BTreeMap<NodeId, NodeId>,
}

impl DebugTypes {
    /// What a node of the input maps to, if it is a type with an identifier.
    #[inline]
    pub fn unique(&mut self, id: NodeId, demand: &mut Demand<'_, '_>) -> Option<NodeId> {
        const FORWARD: u64 = dwarf::FLAGS.get("FwdDecl") as u64;
        let (source, node) = (demand.source(), demand.source().node(id));
        if node.kind() != NodeKind::CompositeType {
            return None;
        }
        let identifier = node.text(Field::Identifier).some()?;
        let (tag, is_declaration) = (node.number(source, Field::Tag), node.number(source, Field::Flags) & FORWARD != 0);
        let key = (demand.map_str(identifier), tag);
        let earlier = self.known.get(&key).copied();
        if let Some((known, _)) = earlier.filter(|&(_, only_declared)| is_declaration || !only_declared) {
            return Some(known);
        }
        let copy = demand.distinct_node(NodeBuilder::from_node(demand.source().node(id)));
        self.known.insert(key, (copy, is_declaration));
        self.completed.extend(earlier.map(|(declaration, _)| (declaration, copy)));
        Some(copy)
    }

    pub fn has_completions(&self) -> bool {
        !self.completed.is_empty()
    }

    pub fn completion(&self, declaration: NodeId) -> Option<NodeId> {
        self.completed.get(&declaration).copied()
    }

    pub fn definitions(&self) -> impl Iterator<Item = NodeId> {
        self.completed.values().copied()
    }
}
