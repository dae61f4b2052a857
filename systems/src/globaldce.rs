//! Removes the globals that nothing visible from outside the module needs.

use ahash::AHashMap;
use ecsir_engine::mapper::{Context, Mapper, ValueMap};
use ecsir_engine::store::Tag;
use ecsir_engine::*;
use rayon::prelude::*;

/// Removes every dead global, and returns them.
pub fn remove_dead_globals(module: &mut Module) -> Vec<GlobalId> {
    remove_unreached(module, |_, global| !global.is_declaration() && !global.linkage.is_discardable())
}

/// Removes the globals that no root reaches, and returns them. A comdat stays or goes as a whole.
pub fn remove_unreached(module: &mut Module, is_root: impl Fn(GlobalId, &Global) -> bool) -> Vec<GlobalId> {
    let live = reached(module, is_root);
    let (kept, dead): (Vec<GlobalId>, Vec<GlobalId>) = module.order.get().iter().partition(|id| live[id.index()]);
    if !dead.is_empty() {
        module.set_order(kept);
        for &id in &dead {
            module
                .tables
                .update_global(id, |global| *global = Global { kind: GlobalKind::Absent, ..global.without_contents() });
        }
        module.split_chunks();
        forget_in_metadata(module, &dead);
    }
    dead
}

/// By global: whether a root reaches it. Metadata keeps nothing alive, unless it is invalid without it.
fn reached(module: &Module, is_root: impl Fn(GlobalId, &Global) -> bool) -> Vec<bool> {
    let tables = &module.tables;
    let mut search = Search {
        globals: vec![false; tables[Tag::Global].len()],
        constants: vec![false; tables[Tag::Const].len()],
        pending: Vec::new(),
    };
    let mut comdats: AHashMap<ComdatId, Vec<GlobalId>> = AHashMap::new();
    for (id, global) in module.globals() {
        if is_root(id, &global) {
            search.reach(id.into());
        }
        if let Some(comdat) = tables.comdat_of(id) {
            comdats.entry(comdat).or_default().push(id);
        }
    }
    while let Some(value) = search.pending.pop() {
        let Some(id) = value.as_global() else {
            tables.const_operands(ConstId(value.0)).for_each(|part| search.reach(part));
            continue;
        };
        let members = tables.comdat_of(id).and_then(|comdat| comdats.remove(&comdat));
        members.into_iter().flatten().for_each(|member| search.reach(member.into()));
        needed_by(tables, tables.global(id)).for_each(|needed| search.reach(needed));
        if let Some((view, func)) = module.body(id) {
            let insts = view.packed_rows(func).map(InstId::new).filter(|&inst| !view.opcode(inst).is_debug_record());
            insts.flat_map(|inst| view.operands(inst)).for_each(|&operand| search.reach(operand));
        }
    }
    search.globals
}

/// What a global keeps alive, apart from its body and its comdat.
pub(crate) fn needed_by(tables: &Tables, global: Global) -> impl Iterator<Item = Value> {
    let binding = (tables.attachments(global.attachments).iter())
        .filter(|attachment| matches!(attachment.kind.fixed(), Some(FixedKind::Associated | FixedKind::ImplicitRef)));
    let targets = binding.filter_map(|attachment| tables.as_node(attachment.node)).flat_map(Node::elements);
    global.operands().into_iter().chain(targets.copied())
}

struct Search {
    globals: Vec<bool>,
    constants: Vec<bool>,
    pending: Vec<Value>,
}

impl Search {
    #[inline]
    fn reach(&mut self, value: Value) {
        let seen = match value.kind() {
            ValueKind::Global(id) => &mut self.globals[id.index()],
            ValueKind::Const(id) => &mut self.constants[id.index()],
            _ => return,
        };
        if !std::mem::replace(seen, true) {
            self.pending.push(value);
        }
    }
}

/// Turns what metadata and debug records say of the dead globals into null.
fn forget_in_metadata(module: &mut Module, dead: &[GlobalId]) {
    let mut map = ValueMap::default();
    dead.iter().for_each(|&id| map.insert(id, Value::NONE));

    // A constant refers only to earlier ones, so one sweep finds all that are made of a dead global.
    let tables = &module.tables;
    let mut tainted = Vec::with_capacity(tables[Tag::Const].len());
    let is_dead = |tainted: &[bool], value: Value| match value.kind() {
        ValueKind::Global(id) => map.get(id).is_some(),
        ValueKind::Const(id) => tainted.get(id.index()) == Some(&true),
        _ => false,
    };
    for id in (0..tables[Tag::Const].len()).map(ConstId::new) {
        tainted.push(tables.const_operands(id).any(|part| is_dead(&tainted, part)));
    }
    let in_node = |row: usize| tables[Tag::Node].get(row).iter().any(|&word| is_dead(&tainted, Value(word)));
    let in_body = |chunk: &store::Lazy<Chunk>| chunk.get().uses.iter().any(|&value| is_dead(&tainted, value));
    if (0..tables[Tag::Node].len()).into_par_iter().any(in_node) || module.chunks.par_iter().any(in_body) {
        Mapper::within(&mut module.tables, Context::new(&mut map))
            .remap_module(&mut module.header, module.order.get(), &mut module.chunks)
            .expect("only metadata refers to a dead global");
    }
}
