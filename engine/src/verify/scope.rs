//! How much of a module is already known to be valid.

use bytemuck::Pod;

use crate::ir::Module;
use crate::store::{PAGE_ROWS, Pool, Tag};
use crate::tables::Tables;

#[derive(Clone, Default)]
pub(super) struct Scope {
    /// The rows below these need no check.
    pub known_nodes: usize,
    pub known_globals: usize,
    known_chunks: Vec<bool>,
}

impl Scope {
    /// What the validity of `before` says of `after`.
    pub fn between(before: &Module, after: &Module) -> Self {
        let keeps = |tag: Tag| extends(&before.tables[tag], &after.tables[tag]);
        let keeps_meaning = extends(&before.tables.strings, &after.tables.strings)
            && Tables::RECORD_TAGS.into_iter().all(|tag| tag == Tag::Global || keeps(tag));
        if !keeps_meaning {
            return Self::default();
        }
        let nodes = Self { known_nodes: before.tables[Tag::Node].len(), ..Self::default() };
        if before.header != after.header
            || !keeps(Tag::Global)
            || !keeps_listed(before, after)
            || before.chunks.len() > after.chunks.len()
        {
            return nodes;
        }
        let chunks = before.chunks.iter().zip(&after.chunks).map(|(old, new)| (old.get(), new.get()));
        let owners = |chunk: &crate::ir::Chunk| chunk.funcs.iter().map(|func| func.global).collect::<Vec<_>>();
        if chunks.clone().any(|(old, new)| !old.funcs.shares(&new.funcs) && owners(old) != owners(new)) {
            return nodes;
        }
        Self {
            known_globals: before.tables[Tag::Global].len(),
            known_chunks: chunks.map(|(old, new)| old.shares(new)).collect(),
            ..nodes
        }
    }

    pub fn of_nodes_alone(&self) -> Self {
        Self { known_nodes: self.known_nodes, ..Self::default() }
    }

    pub fn knows_chunk(&self, chunk: usize) -> bool {
        self.known_chunks.get(chunk) == Some(&true)
    }
}

/// Whether `after` lists the same old globals as `before`, whatever new ones it has among them.
fn keeps_listed(before: &Module, after: &Module) -> bool {
    let old_rows = before.tables[Tag::Global].len();
    after.order.get().iter().filter(|id| id.index() < old_rows).eq(before.order.get().iter())
}

/// Whether `after` starts with the records of `before`.
fn extends<T: Pod + Eq>(before: &Pool<T>, after: &Pool<T>) -> bool {
    let shares_page = |page: usize| match (before.pages().get(page), after.pages().get(page)) {
        (Some(old), Some(new)) if (page + 1) * PAGE_ROWS <= before.sealed_len() => {
            std::ptr::eq(old, new)
                || (old.get().items.shares(&new.get().items) && old.get().bounds.shares(&new.get().bounds))
        }
        _ => false,
    };
    let same_rows = |page: usize| {
        (page * PAGE_ROWS..before.len().min((page + 1) * PAGE_ROWS)).all(|row| before.get(row) == after.get(row))
    };
    before.len() <= after.len()
        && (0..before.len().div_ceil(PAGE_ROWS)).all(|page| shares_page(page) || same_rows(page))
}
