//! Which values are live where, in any function.
//!
//! A value is live at a point if some path from there reaches a use of it without passing its definition. A phi uses
//! each input at the end of the block that it comes from, and debug records use nothing.
//!
//! In SSA form no fixpoint is needed: each value is followed backwards from its uses to its one definition (Brandner
//! and others, "Computing Liveness Sets for SSA-Form Programs", 2011). So the time is that of writing the sets down,
//! whatever the shape of the loops.

mod next_use;
#[cfg(test)]
pub(crate) mod random;
#[cfg(test)]
mod tests;

use ahash::AHashMap;
use bevy_ecs::component::Component;
use ecsir_engine::analysis::Cfg;
use ecsir_engine::{BlockId, FuncId, InstId, Opcode, TypeId, Value, View};

pub use self::next_use::{NextUse, NextUses, Use};
use crate::dense::{Groups, Numbering};

/// The values live into and out of each block of one function. Every list is in order of definition.
///
/// ```
/// use ecsir_systems::liveness::Liveness;
///
/// let module = ecsir_engine::text::read(b"define i32 @f(i32 %kept, i32 %unused) { br label %end  end: ret i32 %kept }")?;
/// let (view, func) = module.find_global(b"f").and_then(|f| module.body(f)).ok_or("no body")?;
/// let liveness = Liveness::new(&view, func);
/// let live = liveness.live_in(view.func(func).last_block).map(|value| view.tables.str(view.name_of(value)));
/// assert_eq!(live.collect::<Vec<_>>(), [b"kept"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Component, Clone, Debug, Default)]
#[component(storage = "SparseSet")]
pub struct Liveness {
    pub cfg: Cfg,
    numbering: Numbering,
    /// By value: the number of the block that defines it, or `NO_BLOCK` for an argument.
    homes: Vec<u32>,
    live_in: Groups<u32>,
    live_out: Groups<u32>,
    scratch: Scratch,
}

#[derive(Clone, Debug, Default)]
struct Scratch {
    /// For each value, the blocks that need it from outside: on entry, or with `AT_END` for a successor's phi.
    needs: Groups<u32>,
    /// By block: the last value found live into it, and out of it.
    last_seen: Vec<[u32; 2]>,
    stack: Vec<u32>,
}

const NO_BLOCK: u32 = u32::MAX;
const AT_END: u32 = 1 << 31;

/// A stretch of one block over which a value is live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LiveRange {
    pub block: BlockId,
    /// Its definition, or `None` if it is live into the block.
    pub from: Option<InstId>,
    /// Its last use, or `None` if it is live out of the block.
    pub to: Option<InstId>,
}

impl Liveness {
    /// The liveness of every argument and result of `func`.
    pub fn new(view: &View<'_>, func: FuncId) -> Self {
        let mut liveness = Self::default();
        liveness.compute(view, func, |ty| ty != TypeId::VOID);
        liveness
    }

    /// Becomes the liveness of the values of `func` whose type is `tracked`, reusing its buffers.
    pub fn compute(&mut self, view: &View<'_>, func: FuncId, tracked: impl FnMut(TypeId) -> bool) {
        self.cfg.compute(view, func);
        self.compute_on_cfg(view, func, tracked);
    }

    /// Like [`Liveness::compute`], along the edges that `cfg` already has.
    pub fn compute_on_cfg(&mut self, view: &View<'_>, func: FuncId, tracked: impl FnMut(TypeId) -> bool) {
        self.number(view, func, tracked);
        self.spread(true);
    }

    /// Like [`Liveness::compute`], but leaves the sets of what is live into each block empty, unless some call can unwind.
    pub(crate) fn compute_for_calls(&mut self, view: &View<'_>, func: FuncId, tracked: impl FnMut(TypeId) -> bool) {
        self.cfg.compute(view, func);
        self.number(view, func, tracked);
        self.spread(self.cfg.blocks().iter().any(|&block| view.opcode(view.block(block).last) == Opcode::Invoke));
    }

    /// Numbers the tracked values, and finds where each is needed.
    fn number(&mut self, view: &View<'_>, func: FuncId, mut tracked: impl FnMut(TypeId) -> bool) {
        self.numbering.clear();
        self.homes.clear();
        for arg in view.args(func).filter(|&arg| tracked(view.arg(arg).ty)) {
            self.numbering.push(arg.into());
            self.homes.push(NO_BLOCK);
        }
        for (home, &block) in (0..).zip(self.cfg.blocks()) {
            for inst in view.entries(block).filter(|&inst| tracked(view.ty(inst))) {
                self.numbering.push(inst.into());
                self.homes.push(home);
            }
        }
        self.find_needs(view);
    }

    fn find_needs(&mut self, view: &View<'_>) {
        let Self { cfg, numbering, homes, scratch: Scratch { needs, .. }, .. } = self;
        for (number, &block) in (0..).zip(cfg.blocks()) {
            for inst in view.insts(block) {
                if view.opcode(inst) == Opcode::Phi {
                    for (value, source) in view.incoming(inst) {
                        if let Some(value) = numbering.get(value) {
                            needs.push(value, cfg.number(source) as u32 | AT_END);
                        }
                    }
                } else {
                    let values = view.operands(inst).iter().filter_map(|&operand| numbering.get(operand));
                    values.filter(|&value| homes[value as usize] != number).for_each(|value| needs.push(value, number));
                }
            }
        }
        needs.finish(homes.len());
    }

    fn spread(&mut self, with_live_in: bool) {
        let Self { cfg, homes, live_in, live_out, scratch: Scratch { needs, last_seen, stack }, .. } = self;
        last_seen.clear();
        last_seen.resize(cfg.blocks().len(), [u32::MAX; 2]);
        for (value, &home) in (0..).zip(homes.iter()) {
            let mut visit = |block: u32, at_end: bool, stack: &mut Vec<u32>| {
                let [seen_in, seen_out] = &mut last_seen[block as usize];
                if at_end && std::mem::replace(seen_out, value) != value {
                    live_out.push(block, value);
                }
                if block != home && std::mem::replace(seen_in, value) != value {
                    stack.push(block);
                }
            };
            needs.get(value).iter().for_each(|&need| visit(need & !AT_END, need & AT_END != 0, stack));
            while let Some(block) = stack.pop() {
                if with_live_in {
                    live_in.push(block, value);
                }
                cfg.predecessor_numbers(block).iter().for_each(|&source| visit(source, true, stack));
            }
        }
        live_in.finish(last_seen.len());
        live_out.finish(last_seen.len());
    }

    /// The tracked values, numbered in order of definition.
    pub fn numbering(&self) -> &Numbering {
        &self.numbering
    }

    /// The values live before the phis of `block`, which are not among them.
    pub fn live_in(&self, block: BlockId) -> impl ExactSizeIterator<Item = Value> {
        self.values_of(self.live_in.get(self.cfg.number(block) as u32))
    }

    /// The values live after the terminator of `block`, with those that it hands to its successors' phis.
    pub fn live_out(&self, block: BlockId) -> impl ExactSizeIterator<Item = Value> {
        self.values_of(self.live_out.get(self.cfg.number(block) as u32))
    }

    fn values_of(&self, numbers: &[u32]) -> impl ExactSizeIterator<Item = Value> {
        numbers.iter().map(|&number| self.numbering.value(number))
    }

    pub fn is_live_in(&self, value: Value, block: BlockId) -> bool {
        self.holds(&self.live_in, value, block)
    }

    pub fn is_live_out(&self, value: Value, block: BlockId) -> bool {
        self.holds(&self.live_out, value, block)
    }

    fn holds(&self, sets: &Groups<u32>, value: Value, block: BlockId) -> bool {
        let set = sets.get(self.cfg.number(block) as u32);
        self.numbering.get(value).is_some_and(|number| set.binary_search(&number).is_ok())
    }

    /// Shows `visit` each instruction of `block`, last first, with the values live just after it. `live` is scratch.
    pub fn walk_back(
        &self,
        view: &View<'_>,
        block: BlockId,
        live: &mut LiveSet,
        mut visit: impl FnMut(InstId, &LiveSet),
    ) {
        live.members.clear();
        live.places.resize(live.places.len().max(self.homes.len()), 0);
        self.live_out.get(self.cfg.number(block) as u32).iter().for_each(|&number| live.insert(number));
        for inst in view.entries(block).rev() {
            visit(inst, live);
            if let Some(number) = self.numbering.get(inst.into()) {
                live.remove(number);
            }
            let opcode = view.opcode(inst);
            if opcode != Opcode::Phi && !opcode.is_debug_record() {
                let used = view.operands(inst).iter().filter_map(|&operand| self.numbering.get(operand));
                used.for_each(|number| live.insert(number));
            }
        }
    }

    /// The members of `live`, in order of definition.
    pub fn sorted(&self, live: &LiveSet) -> Vec<Value> {
        let mut numbers = live.members.clone();
        numbers.sort_unstable();
        self.values_of(&numbers).collect()
    }

    /// The values live just after `inst`, with its result if anything uses that.
    pub fn live_after(&self, view: &View<'_>, inst: InstId) -> Vec<Value> {
        let mut values = Vec::new();
        self.walk_back(view, view.parent(inst), &mut LiveSet::default(), |at, live| {
            if at == inst {
                values = self.sorted(live);
            }
        });
        values
    }

    /// The values live just before `inst`, with its operands unless it is a phi.
    pub fn live_before(&self, view: &View<'_>, inst: InstId) -> Vec<Value> {
        view.prev(inst).map_or_else(|| self.live_in(view.parent(inst)).collect(), |prev| self.live_after(view, prev))
    }

    /// How many values are live just after each instruction and debug record of `block`, in order.
    pub fn pressure(&self, view: &View<'_>, block: BlockId) -> Vec<(InstId, usize)> {
        let mut counts = Vec::new();
        self.walk_back(view, block, &mut LiveSet::default(), |inst, live| counts.push((inst, live.members.len())));
        counts.reverse();
        counts
    }

    /// Where `value` is live, in program order.
    pub fn ranges(&self, view: &View<'_>, value: Value) -> Vec<LiveRange> {
        let range = |&block: &BlockId| {
            let from = value.as_inst().filter(|&inst| view.parent(inst) == block);
            if from.is_none() && !self.is_live_in(value, block) {
                return None;
            }
            let uses = |&inst: &InstId| view.opcode(inst) != Opcode::Phi && view.operands(inst).contains(&value);
            let to = if self.is_live_out(value, block) { None } else { Some(view.insts(block).rfind(uses)?) };
            Some(LiveRange { block, from, to })
        };
        self.cfg.blocks().iter().filter_map(range).collect()
    }

    /// A shortest way from just after `inst` to a use of `value`; `None` if it is not live there. To ask about one
    /// value at many points, keep a [`NextUses`].
    pub fn next_use(&self, view: &View<'_>, value: Value, inst: InstId) -> Option<NextUse> {
        self.ways_from(view, inst, &[value]).pop()?
    }

    /// Each value that is live just after `inst`, with a shortest way to a use.
    pub fn next_uses(&self, view: &View<'_>, inst: InstId) -> Vec<(Value, NextUse)> {
        let live = self.live_after(view, inst);
        let ways = self.ways_from(view, inst, &live);
        live.into_iter().zip(ways).filter_map(|(value, way)| Some((value, way?))).collect()
    }

    fn ways_from(&self, view: &View<'_>, inst: InstId, values: &[Value]) -> Vec<Option<NextUse>> {
        let mut uses: AHashMap<Value, Vec<Use>> = values.iter().map(|&value| (value, Vec::new())).collect();
        Use::all(view, &self.cfg).for_each(|(value, at)| uses.get_mut(&value).into_iter().for_each(|own| own.push(at)));
        let places: AHashMap<InstId, usize> = view.entries(view.parent(inst)).zip(0..).collect();
        let way = |value: &Value| {
            let next_uses = NextUses::new(view, &self.cfg, value.as_inst(), uses[value].iter().copied());
            next_uses.after(view, &self.cfg, inst, |own| places[&own])
        };
        values.iter().map(way).collect()
    }
}

/// The values live at one point, by their numbers in [`Liveness::numbering`].
#[derive(Clone, Debug, Default)]
pub struct LiveSet {
    members: Vec<u32>,
    /// Where each number is among the members. What is here for other numbers means nothing, so clearing is free.
    places: Vec<u32>,
}

impl LiveSet {
    /// In no set order.
    pub fn numbers(&self) -> &[u32] {
        &self.members
    }

    #[inline]
    pub fn contains(&self, number: u32) -> bool {
        self.members.get(self.places[number as usize] as usize) == Some(&number)
    }

    #[inline]
    fn insert(&mut self, number: u32) {
        if !self.contains(number) {
            self.places[number as usize] = self.members.len() as u32;
            self.members.push(number);
        }
    }

    #[inline]
    fn remove(&mut self, number: u32) {
        if self.contains(number) {
            let place = self.places[number as usize];
            self.members.swap_remove(place as usize);
            if let Some(&moved) = self.members.get(place as usize) {
                self.places[moved as usize] = place;
            }
        }
    }
}
