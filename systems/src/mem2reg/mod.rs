//! `mem2reg`: turns stack slots that are only loaded and stored into SSA values.
//!
//! The result is LLVM's. That depends on which slots take a shortcut, and that in turn on the order in which they are
//! tried, so the order is LLVM's too. Nothing here needs use lists: one walk finds the accesses, and replaced loads wait
//! for the editor's one sweep.

mod hints;
mod notes;
mod phis;
mod records;
mod survey;

use std::ops::Range;

use ahash::{AHashMap, AHashSet};
use bevy_ecs::prelude::Local;
use ecsir_engine::analysis::{Cfg, Dominators};
use ecsir_engine::world::Editor;
use ecsir_engine::*;
pub use notes::{KeptReason, SlotKept, SlotPromoted};
use survey::{Access, Survey};

use crate::dense::Groups;
use crate::effects::is_optnone;
use crate::pipeline::FunctionPass;
use crate::poison::is_never_poison;
use crate::ssa::{PhiPlacer, Renamer};

pub fn pass() -> FunctionPass {
    let has_slots = |view: &View<'_>| view.columns.ops.iter().any(|op| op.opcode() == Opcode::Alloca);
    FunctionPass::new(|| promote_slots).only_where(has_slots).spilling()
}

fn promote_slots(mut editor: Editor<'_>, mut survey: Local<'_, Survey>, mut work: Local<'_, Work>) {
    let mut counts = Counts::default();
    work.forget_nodes();
    for func in editor.funcs() {
        if is_optnone(&editor.view(), func) {
            survey.slots.clear();
        } else {
            promote_function(&mut editor, func, &mut survey, &mut work, &mut counts);
        }
        if editor.keeps_notes() {
            note_kept_slots(&mut editor, func, &survey);
        }
    }
    let journal = editor.journal();
    journal.count("slots promoted", counts.promoted);
    journal.count("slots promoted that were never used", counts.unused);
    journal.count("slots promoted that had one store", counts.one_store);
    journal.count("slots promoted within one block", counts.one_block);
    journal.count("phis inserted", counts.phis);
}

/// Promotes slots on behalf of another pass, in `optnone` functions too. It keeps its buffers between calls.
#[derive(Default)]
pub struct SlotPromoter {
    survey: Survey,
    work: Work,
}

impl SlotPromoter {
    /// Promotes those of `slots`, which are `alloca`s of the entry block of `func`, that can be. Uses of their loads
    /// change at the editor's next sweep.
    pub fn promote(&mut self, editor: &mut Editor<'_>, func: FuncId, slots: impl IntoIterator<Item = InstId>) {
        self.work.forget_nodes();
        self.survey.chosen = Some(slots.into_iter().collect());
        promote_function(editor, func, &mut self.survey, &mut self.work, &mut Counts::default());
    }
}

fn promote_function(editor: &mut Editor<'_>, func: FuncId, survey: &mut Survey, work: &mut Work, counts: &mut Counts) {
    // Clearing costs a table's capacity, which one huge function must not make all later ones pay.
    work.phi_names.clear();
    work.phi_names.shrink_to(256);
    work.assumed_not_null = AHashMap::new();
    work.last_suffix = 0;
    while survey.run(editor, func) {
        let Survey { cfg, dominators, .. } = &*survey;
        Promoter { editor, func, cfg, dominators, survey, work, counts }.promote_all();
        // Another slot can only have become promotable if its address was held by one that is now gone.
        if survey.holders.iter().all(|&holder| survey.slots[holder as usize].kept.is_some()) {
            break;
        }
        editor.apply_replacements_in(func);
    }
    work.values.sort_by_key(|&(alloca, _)| alloca);
    for values in work.values.chunk_by(|one, next| one.0 == next.0) {
        SlotPromoted::record(editor, func, values.iter().map(|&(_, value)| value));
    }
    work.values.clear();
}

fn note_kept_slots(editor: &mut Editor<'_>, func: FuncId, survey: &Survey) {
    let view = editor.view();
    let optnone = is_optnone(&view, func);
    let insts = view.blocks(func).skip(usize::from(!optnone)).flat_map(|block| view.insts(block));
    let reason = if optnone { KeptReason::OptNone } else { KeptReason::NotInEntry };
    let unsurveyed =
        insts.filter(|&inst| view.opcode(inst) == Opcode::Alloca).map(|inst| (inst, (reason, InstId::NONE)));
    let kept: Vec<_> =
        survey.slots.iter().filter_map(|slot| Some((slot.alloca, slot.kept?))).chain(unsurveyed).collect();
    kept.into_iter().for_each(|(slot, (reason, culprit))| SlotKept::record(editor, func, slot, reason, culprit));
}

#[derive(Default)]
struct Counts {
    promoted: u64,
    unused: u64,
    one_store: u64,
    one_block: u64,
    phis: u64,
}

/// Buffers that last from one function to the next.
#[derive(Default)]
struct Work {
    queue: Vec<u32>,
    ties: Vec<records::Tie>,
    /// The `#dbg_assign`s that have become `#dbg_value`s.
    spent_assigns: Vec<InstId>,
    /// A worker serves one module, so this is parsed once.
    layout: Option<DataLayout>,
    /// What is known of this chunk's debug info: the merge of two locations, line 0 of a scope as inlined at a call, and
    /// the bits of a type.
    merged: AHashMap<[NodeId; 2], NodeId>,
    line_zeros: AHashMap<[Value; 2], NodeId>,
    type_bits: AHashMap<Value, Option<u64>>,
    /// Where each pointer was last assumed not to be null.
    assumed_not_null: AHashMap<Value, BlockId>,
    /// For notes: each promoted slot with itself, then with each value that it held.
    values: Vec<(InstId, Value)>,

    placer: PhiPlacer,
    defining: Vec<BlockId>,
    reading: Vec<BlockId>,
    variables: Vec<phis::Variable>,
    /// By slot.
    variable_of: Vec<u32>,
    /// By block number: each new phi and its variable.
    phis: Groups<(u32, InstId)>,
    /// By block number.
    joins: Vec<phis::Join>,
    /// By variable: its value, and the location of its last store.
    renamer: Renamer<(Value, NodeId)>,
    unfolded: Vec<InstId>,
    phi_names: AHashSet<StrId>,
    last_suffix: u32,
    text: Vec<u8>,
}

impl Work {
    /// Another chunk's own nodes have the same ids.
    fn forget_nodes(&mut self) {
        self.merged.clear();
        self.line_zeros.clear();
        self.type_bits.clear();
    }
}

/// One round over one function.
struct Promoter<'a, 'w> {
    editor: &'a mut Editor<'w>,
    func: FuncId,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    survey: &'a Survey,
    work: &'a mut Work,
    counts: &'a mut Counts,
}

impl Promoter<'_, '_> {
    fn promote_all(&mut self) {
        let mut queue = std::mem::take(&mut self.work.queue);
        queue.clear();
        queue.extend((0..).zip(&self.survey.slots).filter(|(_, slot)| slot.kept.is_none()).map(|(number, _)| number));
        self.counts.promoted += queue.len() as u64;
        self.work.ties.clear();
        let mut next = 0;
        while let Some(&slot) = queue.get(next) {
            if self.promote(slot) {
                queue.swap_remove(next);
            } else {
                next += 1;
            }
        }
        if !queue.is_empty() {
            self.rename();
        }
        self.work.spent_assigns.drain(..).for_each(|assign| self.editor.erase(assign));
        self.work.queue = queue;
    }

    /// Promotes `slot` by a shortcut and says so, or else places its phis.
    fn promote(&mut self, slot: u32) -> bool {
        let (alloca, accesses) = (self.survey.slots[slot as usize].alloca, self.survey.accesses_of.get(slot));
        self.record_value(slot, alloca.into());
        for &marker in self.survey.markers_of.get(slot) {
            if !self.editor.is_erased(marker) {
                hints::drop_marker(self.editor, marker, alloca.into());
            }
        }
        let (Some(first), Some(last)) = (accesses.first(), accesses.last()) else {
            self.counts.unused += 1;
            self.editor.erase(alloca);
            return true;
        };
        let ties = self.gather_ties(slot);
        let mut stores = (0..accesses.len()).filter(|&index| accesses[index].is_store);
        let only_store = stores.next().filter(|_| stores.next().is_none());
        if let Some(store) = only_store.filter(|&store| self.forward_only_store(accesses, store)) {
            self.erase_store(&accesses[store], ties.clone(), true);
            self.counts.one_store += 1;
        } else if first.block == last.block && self.forward_within_block(slot, accesses) {
            accesses
                .iter()
                .filter(|access| access.is_store)
                .for_each(|store| _ = self.erase_store(store, ties.clone(), false));
            self.counts.one_block += 1;
        } else {
            self.place_phis(slot, ties);
            return false;
        }
        self.erase_ties(ties);
        self.editor.erase(alloca);
        true
    }

    /// Replaces the loads that must see the slot's one store, and says whether that was all of them.
    fn forward_only_store(&mut self, accesses: &[Access], store: usize) -> bool {
        let Access { inst, block, .. } = accesses[store];
        let value = self.editor.resolve(self.editor.operand(inst, 0));
        // A load that the store does not reach gives `undef`, which may as well be the value, unless that is poison.
        let (mut suits_any_load, mut all, entry) = (None, true, self.editor.view().func(self.func).entry);
        for (index, load) in accesses.iter().enumerate().rev().filter(|&(index, _)| index != store) {
            let follows = if load.block == block {
                index > store
            } else {
                block == entry || self.dominators.dominates(block, load.block)
            };
            let is_harmless = || value.as_inst().is_none() && is_never_poison(self.editor, self.func, value, None);
            if follows || *suits_any_load.get_or_insert_with(is_harmless) {
                self.replace_load(load.inst, value);
            } else {
                all = false;
            }
        }
        all
    }

    /// Replaces each load by the store before it, and says whether none came before the first store.
    fn forward_within_block(&mut self, slot: u32, accesses: &[Access]) -> bool {
        let mut end = accesses.len();
        while end > 0 {
            let store = accesses[..end].iter().rposition(|access| access.is_store);
            let value = match store {
                Some(store) => self.editor.operand(accesses[store].inst, 0),
                // In a loop, such a load sees the last store of the round before.
                None if end < accesses.len() => {
                    return accesses[..end].iter().all(|load| self.editor.is_erased(load.inst));
                }
                None => self.editor.tables_mut().undef(self.survey.slots[slot as usize].ty),
            };
            for load in accesses[store.map_or(0, |store| store + 1)..end].iter().rev() {
                if !self.editor.is_erased(load.inst) {
                    self.replace_load(load.inst, value);
                }
            }
            end = store.unwrap_or(0);
        }
        true
    }

    #[inline]
    fn replace_load(&mut self, load: InstId, value: Value) {
        let mut value = self.editor.resolve(value);
        if value == load.into() {
            // Only unreachable code can store what it is about to load.
            let ty = self.editor.view().ty(load);
            value = self.editor.tables_mut().poison(ty);
        }
        if self.editor.view().columns.attached[load.index()].0.is_some() {
            self.keep_promises(load, value);
        }
        self.editor.replace_later(load, value);
        self.editor.erase(load);
    }

    /// Erases a store, and returns what it stored.
    #[inline]
    fn erase_store(&mut self, store: &Access, ties: Range<usize>, only_store: bool) -> Value {
        let value = self.editor.resolve(self.editor.operand(store.inst, 0));
        if !ties.is_empty() {
            self.describe_store(ties, store.inst, value, only_store);
        }
        self.record_value(store.slot, value);
        self.editor.erase(store.inst);
        value
    }

    #[inline]
    fn record_value(&mut self, slot: u32, value: Value) {
        if self.editor.keeps_notes() {
            self.work.values.push((self.survey.slots[slot as usize].alloca, value));
        }
    }
}
