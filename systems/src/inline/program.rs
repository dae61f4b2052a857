//! The module between two waves: what the workers read of it, and how their results come back into it.

use std::cmp::Reverse;
use std::sync::OnceLock;

use ahash::AHashSet;
use ecsir_engine::mapper::Copied;
use ecsir_engine::store::Tag;
use ecsir_engine::world::{Journal, Outcome};
use ecsir_engine::*;
use rayon::prelude::*;

use super::Mode;
use super::callee::{self, Callee};
use super::uses::{Uses, references};
use super::waves::Waves;
use crate::globaldce::remove_unreached;

/// How many instructions are loaded at once. They multiply while loaded, and most waves are small but should still keep
/// several threads busy, so this is well below a chunk.
const BATCH_INSTS: usize = CHUNK_INSTS / 8;
/// A replaced body stays in memory, in its chunk, until the bodies are laid out anew. That is done once the new ones
/// are this part of all that is held, which bounds both the waste and the copying.
const LOOSE_SHARE: usize = 4;

pub(super) struct Program {
    pub module: Module,
    pub mode: Mode,
    pub waves: Waves,
    pub uses: Uses,
    /// By global, each made when first needed and dropped when the function changes or moves.
    callees: Vec<OnceLock<Option<Box<Callee>>>>,
    /// The functions that were inlined somewhere, or that inlining left unused.
    spent: AHashSet<GlobalId>,
    labelled: AHashSet<GlobalId>,
    /// Any symbol that is not `dso_local` may be replaced when the program is loaded.
    interposes: bool,
    /// How many rows the chunks had when they were last laid out, and how many have been added since.
    laid_out_rows: usize,
    loose_rows: usize,
}

/// What became of some functions of one wave.
pub(super) struct Batch {
    pub outcome: Outcome,
    /// The callee of each call that was inlined.
    pub inlined: Vec<GlobalId>,
    /// The [`references`] of the functions before and after.
    pub lost: Vec<GlobalId>,
    pub gained: Vec<GlobalId>,
}

impl Program {
    pub fn new(mut module: Module, mode: Mode) -> Self {
        module.tables.seal();
        let waves = Waves::new(&module, |view, call, callee| mode.looks_at(view, call, callee));
        Self {
            mode,
            uses: if waves.callers.is_empty() { Uses::default() } else { Uses::new(&module) },
            waves,
            callees: (0..module.tables[Tag::Global].len()).map(|_| OnceLock::new()).collect(),
            spent: AHashSet::new(),
            labelled: callee::with_block_addresses(&module.tables),
            interposes: module.module_flag("SemanticInterposition").is_some_and(|value| !module.tables.is_zero(value)),
            laid_out_rows: row_count(&module),
            loose_rows: 0,
            module,
        }
    }

    pub fn callee(&self, id: GlobalId) -> Option<&Callee> {
        let make = || Callee::with_labels(&self.module, id, &self.labelled).map(Box::new);
        self.callees.get(id.index())?.get_or_init(make).as_deref()
    }

    pub fn turn(&self, function: GlobalId) -> u32 {
        self.waves.turns[function.index()]
    }

    pub fn is_interposable(&self, symbol: &Global) -> bool {
        matches!(symbol.linkage, Linkage::Weak | Linkage::LinkOnce)
            || (self.interposes && !symbol.flags.contains(GlobalFlags::DSO_LOCAL))
    }

    /// The functions of a wave that are still needed, in groups to load together. The largest come first, so that no
    /// thread is left alone with a long job at the end.
    pub fn batches(&self, wave: usize) -> Vec<Vec<GlobalId>> {
        let mut batches = Vec::<(usize, Vec<GlobalId>)>::new();
        for &caller in &self.waves.callers[wave] {
            let Some(size) = self.module.body(caller).map(|(view, func)| view.packed_rows(func).len()) else {
                continue;
            };
            match batches.last_mut() {
                Some((total, batch)) if *total + size <= BATCH_INSTS => {
                    *total += size;
                    batch.push(caller);
                }
                _ => batches.push((size, vec![caller])),
            }
        }
        batches.sort_by_key(|&(size, _)| Reverse(size));
        batches.into_iter().map(|(_, batch)| batch).collect()
    }

    /// Takes in the results of one wave, in the order given.
    pub fn commit(&mut self, batches: Vec<Batch>, journal: &mut Journal) {
        let (base, mut merged, mut unused) = (self.module.tables.clone(), Vec::new(), Vec::new());
        for Batch { outcome, inlined, lost, gained } in batches {
            let (chunk, renumbering) = outcome.merge(&base, &mut self.module.tables, journal);
            if !inlined.is_empty() {
                chunk.funcs.iter().for_each(|func| _ = self.callees[func.global.index()].take());
                self.loose_rows += chunk.ops.len();
                self.spent.extend(inlined);
                self.uses.add(gained);
                self.uses.remove(lost, &mut unused);
                merged.push((chunk, renumbering));
            }
        }
        drop(base);
        let declared = merged.iter().flat_map(|(_, renumbering)| &renumbering.new_globals).copied().collect();
        merged.par_iter_mut().for_each(|(chunk, renumbering)| chunk.renumber(renumbering));
        self.module.adopt(Copied { chunks: merged.into_iter().map(|(chunk, _)| chunk).collect(), declared });
        self.drop_bodies(unused);
        self.module.tables.seal();

        if self.loose_rows * LOOSE_SHARE > self.laid_out_rows + self.loose_rows {
            self.callees.iter_mut().for_each(|callee| _ = callee.take());
            self.module.split_chunks();
            (self.laid_out_rows, self.loose_rows) = (row_count(&self.module), 0);
        }
    }

    /// Drops the bodies of those functions that are unused and can go by themselves, and of all that only they used.
    fn drop_bodies(&mut self, mut unused: Vec<GlobalId>) {
        while let Some(id) = unused.pop() {
            let symbol = self.module.tables.global(id);
            let Some((view, func)) = self.module.body(id).filter(|_| self.uses.of(id) == 0) else { continue };
            self.spent.insert(id);
            if symbol.linkage.is_discardable() && symbol.comdat.is_none() {
                self.uses.remove(references(&view.columns, view.packed_rows(func)), &mut unused);
                self.module.tables.update_global(id, |global| global.body = None);
                self.callees[id.index()].take();
            }
        }
    }

    /// The module, without the functions that inlining made unnecessary.
    pub fn finish(self, journal: &mut Journal) -> Module {
        let Self { mut module, mut spent, callees, .. } = self;
        drop(callees);
        let is_forced = |(_, function): &(GlobalId, Global)| super::is_forced(&module.tables, function.attrs);
        spent.extend(module.functions().filter(is_forced).map(|(id, _)| id));
        spent.retain(|&id| module.tables.global(id).linkage.is_discardable());
        let removed =
            if spent.is_empty() { Vec::new() } else { remove_unreached(&mut module, |id, _| !spent.contains(&id)) };
        if removed.is_empty() {
            module.split_chunks();
        }
        journal.count("functions deleted", removed.len() as u64);
        module.tables.seal();
        module
    }
}

fn row_count(module: &Module) -> usize {
    module.chunks.iter().map(|chunk| chunk.get().ops.len()).sum()
}
