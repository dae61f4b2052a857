//! Which nodes are part of a module. Tables keep the rows that passes have stopped referring to.

use crate::ir::{AttachId, Module, Value};
use crate::store::Tag;

/// By row: whether a global, an instruction or named metadata leads to the node.
pub(super) fn reachable_nodes(module: &Module) -> Vec<bool> {
    let tables = &module.tables;
    let (mut reached, mut pending) = (vec![false; tables[Tag::Node].len()], Vec::new());
    let mut reach = |root: Value| {
        pending.extend(root.as_node());
        while let Some(node) = pending.pop() {
            if reached.get_mut(node.index()).is_some_and(|reached| !std::mem::replace(reached, true)) {
                pending.extend(tables.node(node).children());
            }
        }
    };
    let attached = |list: AttachId| tables.attachments(list).iter().map(|attachment| attachment.node);
    module.header.named_metadata.iter().flat_map(|named| &named.operands).copied().for_each(&mut reach);
    let globals = module.order.get().iter().filter(|id| id.index() < tables[Tag::Global].len());
    globals.flat_map(|&id| attached(tables.global(id).attachments)).for_each(&mut reach);
    for columns in module.views().map(|view| view.columns) {
        columns.uses.iter().copied().chain(columns.locs.iter().map(|loc| loc.0.into())).for_each(&mut reach);
        columns.attached.iter().flat_map(|list| attached(list.0)).for_each(&mut reach);
    }
    reached
}
