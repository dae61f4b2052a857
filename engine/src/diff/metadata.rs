//! The metadata nodes at the bottom of a difference.

use ahash::AHashSet;

use super::{Change, FunctionDiff, symbol, unseen};
use crate::ir::*;
use crate::store::{PAGE_ROWS, Tag, Word};

/// A node of the earlier stage, and what stands in its place in the later. A distinct node keeps its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeChange {
    pub before: NodeId,
    pub after: NodeId,
}

/// The nodes that differ in more than which nodes they refer to, as far as they explain a change to `globals`. With
/// `whole`, also those that were rewritten where they are or that named metadata leads to. None if both have
/// the same nodes.
pub fn metadata(before: &Module, after: &Module, globals: &[GlobalId], whole: bool) -> Vec<NodeChange> {
    // Stages that share their nodes in memory need not when read from a snapshot, and the answer must be the same.
    let (old, new) = (&before.tables[Tag::Node], &after.tables[Tag::Node]);
    if old.shares(new) || (old.len() == new.len() && rewritten(before, after).next().is_none()) {
        return Vec::new();
    }
    let mut pending = Vec::new();
    globals.iter().for_each(|&global| references(before, after, global, &mut pending));
    if whole {
        pending.extend(rewritten(before, after).map(|id| NodeChange { before: id, after: id }));
        for new in &after.header.named_metadata {
            let old = before.header.named_metadata.iter().find(|old| old.name == new.name);
            if let Some(old) = old.filter(|old| old.operands.len() == new.operands.len()) {
                pending.extend(replaced(old.operands.iter().copied(), new.operands.iter().copied()));
            }
        }
    }
    pending.reverse();
    let (mut seen, mut found) = (AHashSet::new(), Vec::new());
    while let Some(change) = pending.pop() {
        if !seen.insert(change) || unseen::is_node(&before.tables, change.before) {
            continue;
        }
        let (old, new) = (before.tables.node(change.before), after.tables.node(change.after));
        let leads_on = |(&old, &new): (&Word, &Word)| {
            let is_uniqued = |word: Word| after.tables.as_node(Value(word)).is_some_and(|node| !node.is_distinct());
            old == new || (is_uniqued(old) && is_uniqued(new))
        };
        let (old, new) = (old.record(), new.record());
        if old.len() == new.len() && old.iter().zip(new).all(leads_on) {
            pending.extend(replaced(old.iter().copied().map(Value), new.iter().copied().map(Value)));
        } else {
            found.push(change);
        }
    }
    found
}

fn replaced(old: impl Iterator<Item = Value>, new: impl Iterator<Item = Value>) -> impl Iterator<Item = NodeChange> {
    let differing = old.zip(new).filter(|(old, new)| old != new);
    differing.filter_map(|(old, new)| Some(NodeChange { before: old.as_node()?, after: new.as_node()? }))
}

/// Adds the nodes that took the place of others in a global's attachments and instructions.
fn references(before: &Module, after: &Module, global: GlobalId, changes: &mut Vec<NodeChange>) {
    let (Some(old), Some(new)) = (symbol(before, global), symbol(after, global)) else { return };
    let mut attached = vec![(old.attachments, new.attachments)];
    if let (Some((old_view, _)), Some((new_view, _))) = (before.body(global), after.body(global)) {
        let rows = FunctionDiff::new(before, after, global).rows;
        for row in rows.iter().filter(|row| row.change == Change::Changed) {
            let (Some(old), Some(new)) = (row.before.as_inst(), row.after.as_inst()) else { continue };
            let values = |view: &View<'_>, inst: InstId| [&[view.loc(inst).into()], view.operands(inst)].concat();
            changes.extend(replaced(values(&old_view, old).into_iter(), values(&new_view, new).into_iter()));
            attached.push((old_view.columns.attached[old.index()].0, new_view.columns.attached[new.index()].0));
        }
    }
    for (old, new) in attached.into_iter().filter(|(old, new)| old != new) {
        let (old, new) = (after.tables.attachments(old), after.tables.attachments(new));
        for (old, new) in old.iter().zip(new).filter(|(old, new)| old.kind == new.kind) {
            changes.extend(replaced([old.node].into_iter(), [new.node].into_iter()));
        }
    }
}

/// The rows that hold another record than they did.
fn rewritten<'a>(before: &'a Module, after: &'a Module) -> impl Iterator<Item = NodeId> + 'a {
    let (old, new) = (&before.tables[Tag::Node], &after.tables[Tag::Node]);
    let is_shared = |page: usize| match (old.pages().get(page), new.pages().get(page)) {
        (Some(old), Some(new)) => old.get().items.shares(&new.get().items),
        _ => false,
    };
    let rows = old.len().min(new.len());
    let pages = (0..rows.div_ceil(PAGE_ROWS)).filter(move |&page| !is_shared(page));
    let candidates = pages.flat_map(move |page| page * PAGE_ROWS..rows.min((page + 1) * PAGE_ROWS));
    candidates.filter(|&row| old.get(row) != new.get(row)).map(NodeId::new)
}
