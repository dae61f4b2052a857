//! One walk over a function that finds its slots and all that touches them.

use ahash::{AHashMap, AHashSet};
use ecsir_engine::analysis::{Cfg, Dominators};
use ecsir_engine::world::Editor;
use ecsir_engine::*;
use smallvec::SmallVec;

use super::notes::KeptReason;
use crate::dense::Groups;

/// An `alloca` of the entry block.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub alloca: InstId,
    pub ty: TypeId,
    /// Why it cannot be promoted, and the instruction at fault.
    pub kept: Option<(KeptReason, InstId)>,
}

/// A load or store of a slot.
#[derive(Clone, Copy, Default)]
pub(super) struct Access {
    pub inst: InstId,
    pub block: BlockId,
    pub slot: u32,
    pub is_store: bool,
}

#[derive(Default)]
pub(super) struct Survey {
    /// If set, other `alloca`s are not looked at.
    pub chosen: Option<AHashSet<InstId>>,
    pub slots: Vec<Slot>,
    /// Known only if a slot needs them. One pair of buffers stays in cache, as the functions' own components would not.
    pub cfg: Cfg,
    pub dominators: Dominators,
    /// In program order.
    pub accesses: Vec<Access>,
    /// By block number, and one more: where the block's accesses start.
    pub block_starts: Vec<u32>,
    /// By slot, in program order.
    pub accesses_of: Groups<Access>,
    /// By slot: the lifetime markers, hints and casts that go when it does.
    pub markers_of: Groups<InstId>,
    /// By slot: the debug records, other than `#dbg_assign`, that name it.
    pub records_of: Groups<InstId>,
    /// The `#dbg_assign`s of each `DIAssignID`.
    pub assigns: AHashMap<Value, SmallVec<[InstId; 1]>>,
    /// The slots that hold the address of another, which promoting them may free.
    pub holders: Vec<u32>,
    /// By instruction row: one more than the slot that it is, or that it is a cast of; otherwise zero.
    slot_of: Vec<u32>,
    casts: Vec<(u32, InstId)>,
    /// The intrinsic, if any, of the callees last asked about.
    callees: [(GlobalId, Option<Intrinsic>); 16],
}

impl Survey {
    /// Surveys `func`, and says whether any slot can be promoted.
    pub fn run(&mut self, editor: &Editor<'_>, func: FuncId) -> bool {
        let view = &editor.view();
        self.slots.clear();
        self.slot_of.resize(self.slot_of.len().max(view.columns.ops.len()), 0);
        for alloca in view.entries(view.func(func).entry).filter(|&inst| view.opcode(inst) == Opcode::Alloca) {
            if self.chosen.as_ref().is_some_and(|chosen| !chosen.contains(&alloca)) {
                continue;
            }
            self.slots.push(Slot { alloca, ty: view.detail(alloca).ty, kept: None });
            self.slot_of[alloca.index()] = self.slots.len() as u32;
        }
        if self.slots.is_empty() {
            return false;
        }
        self.accesses.clear();
        self.block_starts.clear();
        self.holders.clear();
        self.assigns.clear();
        self.callees = Default::default();
        for block in view.blocks(func) {
            self.block_starts.push(self.accesses.len() as u32);
            view.entries(block).for_each(|inst| self.visit(view, block, inst));
        }
        self.block_starts.push(self.accesses.len() as u32);

        // The walk has seen a cast's users only if they come after it. So few casts get this far that use lists can do it.
        for (slot, cast) in std::mem::take(&mut self.casts) {
            self.slot_of[cast.index()] = 0;
            if self.slots[slot as usize].kept.is_none()
                && !editor.users(cast).all(|user| self.may_use_cast(view, user, cast))
            {
                self.keep(slot, KeptReason::AddressOffset, cast);
            }
        }
        self.slots.iter().for_each(|slot| self.slot_of[slot.alloca.index()] = 0);
        self.accesses_of.assign(self.slots.len(), &self.accesses, |access| (access.slot, *access));
        self.markers_of.finish(self.slots.len());
        self.records_of.finish(self.slots.len());
        let promotable = || (0..).zip(&self.slots).filter(|(_, slot)| slot.kept.is_none()).map(|(number, _)| number);
        let can_promote = promotable().next().is_some();
        // What a load promises is checked against what dominates it.
        let has_promises = || self.accesses.iter().any(|access| view.columns.attached[access.inst.index()].0.is_some());
        let entry = view.func(func).entry;
        if promotable().any(|slot| needs_flow(self.accesses_of.get(slot), entry)) || (can_promote && has_promises()) {
            self.cfg.compute(view, func);
            self.dominators.compute(&self.cfg);
        }
        if can_promote {
            self.warm_debug_info(view);
        }
        can_promote
    }

    /// Reads the nodes that promotion will. Here the loads do not depend on each other, so their cache misses overlap.
    fn warm_debug_info(&self, view: &View<'_>) {
        let (records, mut touched) = (self.records_of.all(), 0);
        let mut touch = |value: Value| {
            touched ^= view.tables.as_node(value).and_then(|node| node.record().last()).map_or(0, |word| word.raw());
        };
        for &record in records {
            touch(view.operand(record, 0));
            touch(view.loc(record).into());
        }
        if !records.is_empty() {
            self.accesses.iter().filter(|access| access.is_store).for_each(|store| touch(view.loc(store.inst).into()));
        }
        std::hint::black_box(touched);
    }

    #[inline(always)]
    fn slot(&self, value: Value) -> Option<u32> {
        // Only an instruction's word can land inside the table.
        self.slot_of.get(value.0.raw().wrapping_sub(InstId::new(0).0.raw()) as usize)?.checked_sub(1)
    }

    #[inline]
    fn keep(&mut self, slot: u32, reason: KeptReason, culprit: InstId) {
        self.slots[slot as usize].kept.get_or_insert((reason, culprit));
    }

    #[inline(always)]
    fn visit(&mut self, view: &View<'_>, block: BlockId, inst: InstId) {
        let (op, operands) = (view.op(inst), view.operands(inst));
        if op.opcode() == Opcode::DbgAssign {
            self.assigns.entry(operands[2]).or_default().push(inst);
            return;
        }
        for (index, &operand) in operands.iter().enumerate() {
            let Some(slot) = self.slot(operand) else { continue };
            let Slot { alloca, ty, kept } = self.slots[slot as usize];
            let accessed = match (op.opcode(), index) {
                _ if operand != alloca.into() => None,
                (Opcode::Load, _) => Some(view.ty(inst)),
                (Opcode::Store, 1) => Some(view.type_of(operands[0])),
                _ => None,
            };
            match accessed {
                Some(_) if op.flags().contains(Flags::VOLATILE) => self.keep(slot, KeptReason::Volatile, inst),
                Some(accessed) if accessed != ty => self.keep(slot, KeptReason::OtherType, inst),
                Some(_) => self.accesses.push(Access { inst, block, slot, is_store: index == 1 }),
                None if kept.is_some() => {}
                None => self.visit_other_use(view, inst, slot, operand),
            }
        }
    }

    /// `inst` uses `address`, the slot or a cast of it, other than to load or store the slot itself.
    fn visit_other_use(&mut self, view: &View<'_>, inst: InstId, slot: u32, address: Value) {
        let (opcode, operands) = (view.opcode(inst), view.operands(inst));
        if let Some(cast) = address.as_inst().filter(|&cast| cast != self.slots[slot as usize].alloca) {
            if !opcode.is_debug_record() && !self.may_use_cast(view, inst, cast) {
                self.keep(slot, KeptReason::AddressOffset, cast);
            }
            return;
        }
        let adds_nothing = || operands[1..].iter().all(|&index| view.tables.as_u64(index) == Some(0));
        match opcode {
            _ if opcode.is_debug_record() => self.records_of.push(slot, inst),
            Opcode::Store => {
                self.holders.extend(self.slot(operands[1]));
                self.keep(slot, KeptReason::AddressStored, inst);
            }
            Opcode::GetElementPtr if !adds_nothing() => self.keep(slot, KeptReason::AddressOffset, inst),
            Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast => {
                self.slot_of[inst.index()] = slot + 1;
                self.casts.push((slot, inst));
                self.markers_of.push(slot, inst);
            }
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => match self.intrinsic(view, inst) {
                Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd | Intrinsic::Assume | Intrinsic::FakeUse) => {
                    self.markers_of.push(slot, inst);
                }
                _ => self.keep(slot, KeptReason::PassedToCall, inst),
            },
            _ => self.keep(slot, KeptReason::AddressUsed, inst),
        }
    }

    fn may_use_cast(&mut self, view: &View<'_>, user: InstId, cast: InstId) -> bool {
        match self.intrinsic(view, user) {
            Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => true,
            Some(Intrinsic::Assume) => view.opcode(cast) != Opcode::AddrSpaceCast,
            _ => false,
        }
    }

    fn intrinsic(&mut self, view: &View<'_>, inst: InstId) -> Option<Intrinsic> {
        let callee = view.direct_callee(inst).filter(|_| view.opcode(inst) == Opcode::Call)?;
        let known = &mut self.callees[callee.index() % 16];
        if known.0 != callee {
            *known = (callee, view.tables.intrinsic(callee));
        }
        known.1
    }
}

/// Whether it takes the graph to tell which store each load sees.
fn needs_flow(accesses: &[Access], entry: BlockId) -> bool {
    let [first, .., last] = accesses else { return false };
    let is_constant = || first.block == entry && !accesses[1..].iter().any(|access| access.is_store);
    !(first.is_store && (first.block == last.block || is_constant()))
}
