//! Which functions and variables name each global.

use ahash::AHashSet;
use rayon::prelude::*;

use super::ids::*;
use super::module::Module;
use crate::store::{Pool, Tag, Word};
use crate::tables::Tables;

/// For each global, those whose body, initializer or other operands name it, directly or inside a constant. Debug
/// records and metadata are not uses.
#[derive(Clone)]
pub struct GlobalUsers {
    /// By [`GlobalId`]: its users, in the order of their ids.
    pub pool: Pool<Word>,
}

impl GlobalUsers {
    /// Reads the whole module. A snapshot stores the result: see [`Stage::global_users`](super::Stage::global_users).
    pub fn new(module: &Module) -> Self {
        let in_chunk = |chunk: usize| {
            let (view, mut finder) = (module.view(ChunkId::new(chunk)), GlobalFinder::new(&module.tables));
            let mut pairs = Vec::new();
            for func in view.funcs() {
                let insts = view.blocks(func).flat_map(|block| view.insts(block));
                let found = finder.named_by(insts.flat_map(|inst| view.operands(inst)).copied());
                pairs.extend(found.iter().map(|used| (used.index(), view.func(func).global.0)));
            }
            pairs
        };
        let mut pairs: Vec<_> = (0..module.chunks.len()).into_par_iter().flat_map_iter(in_chunk).collect();
        let mut finder = GlobalFinder::new(&module.tables);
        for (user, global) in module.globals() {
            pairs.extend(finder.named_by(global.operands()).iter().map(|used| (used.index(), user.0)));
        }
        Self { pool: Pool::grouped(module.tables[Tag::Global].len(), pairs) }
    }

    pub fn of(&self, global: GlobalId) -> &[GlobalId] {
        if global.index() < self.pool.len() { bytemuck::cast_slice(self.pool.get(global.index())) } else { &[] }
    }
}

/// Finds the globals inside values, with buffers that it reuses.
pub struct GlobalFinder<'a> {
    tables: &'a Tables,
    seen: AHashSet<ConstId>,
    pending: Vec<ConstId>,
    found: Vec<GlobalId>,
}

impl<'a> GlobalFinder<'a> {
    pub fn new(tables: &'a Tables) -> Self {
        Self { tables, seen: AHashSet::new(), pending: Vec::new(), found: Vec::new() }
    }

    /// The globals that `values` are or hold, once each and in the order of their ids.
    pub fn named_by(&mut self, values: impl IntoIterator<Item = Value>) -> &[GlobalId] {
        self.found.clear();
        if !self.seen.is_empty() {
            // Clearing would cost as much as the largest constant met so far.
            self.seen = AHashSet::new();
        }
        values.into_iter().for_each(|value| self.meet(value));
        while let Some(constant) = self.pending.pop() {
            self.tables.const_operands(constant).for_each(|operand| self.meet(operand));
        }
        self.found.sort_unstable();
        self.found.dedup();
        &self.found
    }

    #[inline]
    fn meet(&mut self, value: Value) {
        match value.kind() {
            ValueKind::Global(global) => self.found.push(global),
            ValueKind::Const(id) if self.tables.const_operands(id).next().is_some() && self.seen.insert(id) => {
                self.pending.push(id);
            }
            _ => {}
        }
    }
}
