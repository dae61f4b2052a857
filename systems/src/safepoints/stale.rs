//! Finds each use of a managed pointer that a statepoint may have moved since it was defined.
//!
//! Offsetting, casting or merging a stale pointer is no fault, but makes the result stale. Two stale pointers may be
//! compared, as may one with null, since moving objects changes neither answer.

use ahash::{AHashMap, AHashSet};
use ecsir_engine::analysis::Cfg;
use ecsir_engine::{BlockId, DataLayout, FuncId, InstId, Intrinsic, Opcode, TypeId, Value, View};

use super::bases::{is_address_step, merge_inputs};
use super::policy::Managed;
use super::slots::{Slots, StaleSlot};
use super::statepoint::Relocation;
use crate::dense::Groups;
use crate::liveness::{Liveness, Use};

/// A use of a pointer that was not relocated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StaleUse {
    pub user: InstId,
    pub operand: Value,
    pub cause: Cause,
}

/// A pointer, and a statepoint between its definition and a use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cause {
    /// The stale operand, or the pointer that it was computed from.
    pub definition: Value,
    pub safepoint: InstId,
}

/// The buffers of the search, for one function after another.
#[derive(Default)]
pub struct StaleFinder {
    liveness: Liveness,
    slots: Slots,
    /// By value: the most that it may hold.
    contents: Vec<Content>,
    /// By value: the values whose content it feeds.
    feeds: Groups<u32>,
    /// By value: the number of statepoints up to its definition, in the order of the walk.
    epochs: Vec<u32>,
    /// The statepoint that a value may have passed when it enters a block.
    stale_in: AHashMap<(BlockId, u32), InstId>,
    /// By block number: its last statepoint, and how many the walk had seen by then.
    last_statepoints: Vec<Option<(InstId, u32)>>,
    /// The uses that come after a statepoint.
    suspects: Vec<(Use, Cause)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Content {
    Null,
    Constant,
    Movable,
}

/// A value computed from a stale one.
#[derive(Clone, Copy)]
struct Taint {
    cause: Cause,
    /// Stale on some paths and fresh on others, so that not even a comparison with a stale pointer is safe.
    mixed: bool,
}

impl StaleFinder {
    /// The faults of `func`, in program order. Branches on constants are taken to go only one way.
    pub fn find(
        &mut self,
        view: &View<'_>,
        func: FuncId,
        managed: &Managed,
        layout: &DataLayout,
    ) -> (Vec<StaleUse>, Vec<StaleSlot>) {
        let is_statepoint =
            |inst| view.ty(inst) == TypeId::TOKEN && view.intrinsic(inst) == Some(Intrinsic::GcStatepoint);
        if !view.blocks(func).flat_map(|block| view.entries(block)).any(is_statepoint) {
            return Default::default();
        }
        self.liveness.cfg.compute_from(view.blocks(func), |block| taken_successors(view, block));
        self.liveness.compute_on_cfg(view, func, |ty| managed.holds(view.tables, ty));
        self.find_stale_blocks(view, is_statepoint);
        self.find_suspects(view, is_statepoint);
        let uses = if self.suspects.is_empty() { Vec::new() } else { self.judge(view) };
        self.slots.compute(view, &self.liveness.cfg, managed, layout);
        (uses, self.slots.stale(view, &self.liveness.cfg, managed, is_statepoint))
    }

    fn find_stale_blocks(&mut self, view: &View<'_>, is_statepoint: impl Fn(InstId) -> bool) {
        let Self { liveness, epochs, stale_in, last_statepoints, .. } = self;
        let (cfg, numbering) = (&liveness.cfg, liveness.numbering());
        epochs.clear();
        epochs.resize(numbering.values().len(), 0);
        last_statepoints.clear();
        stale_in.clear();
        let (mut epoch, mut stack) = (0, Vec::new());
        for &block in cfg.blocks() {
            let mut last = None;
            for inst in view.entries(block) {
                if is_statepoint(inst) {
                    epoch += 1;
                    last = Some((inst, epoch));
                } else if let Some(number) = numbering.get(inst.into()) {
                    epochs[number as usize] = epoch;
                }
            }
            last_statepoints.push(last);
            if let Some((statepoint, epoch)) = last.filter(|_| cfg.is_reachable(block)) {
                let older = liveness.live_out(block).filter_map(|value| {
                    let number = numbering.get(value)?;
                    (!is_defined_in(view, value, block) || epochs[number as usize] < epoch)
                        .then_some((block, number, statepoint))
                });
                stack.extend(older);
            }
        }
        while let Some((block, number, statepoint)) = stack.pop() {
            for &next in
                cfg.successors(block).iter().filter(|&&next| liveness.is_live_in(numbering.value(number), next))
            {
                stale_in.entry((next, number)).or_insert_with(|| {
                    stack.push((next, number, statepoint));
                    statepoint
                });
            }
        }
    }

    fn find_suspects(&mut self, view: &View<'_>, is_statepoint: impl Fn(InstId) -> bool) {
        let (cfg, numbering) = (&self.liveness.cfg, self.liveness.numbering());
        self.suspects.clear();
        let mut epoch = 0;
        for &block in cfg.blocks() {
            let mut last = None;
            for inst in view.insts(block) {
                let is_phi = view.opcode(inst) == Opcode::Phi;
                for (value, at) in Use::by(view, inst).filter(|_| cfg.is_reachable(block)) {
                    let Some(number) = numbering.get(value) else { continue };
                    let last = if is_phi { self.last_statepoints[cfg.number(at.block)] } else { last };
                    let is_older =
                        |epoch| !is_defined_in(view, value, at.block) || self.epochs[number as usize] < epoch;
                    let passed = match last {
                        Some((statepoint, epoch)) => is_older(epoch).then_some(statepoint),
                        None => self.stale_in.get(&(at.block, number)).copied(),
                    };
                    if let Some(safepoint) = passed.filter(|_| is_taken(view, cfg, at)) {
                        self.suspects.push((at, Cause { definition: value, safepoint }));
                    }
                }
                if is_statepoint(inst) {
                    epoch += 1;
                    last = Some((inst, epoch));
                }
            }
        }
    }

    /// Works out which values can only hold constants, which no collector moves.
    fn find_contents(&mut self, view: &View<'_>) {
        let numbering = self.liveness.numbering();
        self.contents.clear();
        for (number, &value) in (0..).zip(numbering.values()) {
            let mut content = Content::Null;
            let mut feed = |input: Value| match numbering.get(input) {
                Some(input) => self.feeds.push(input, number),
                None => content = content.max(content_of_untracked(view, input)),
            };
            let reachable = value.as_inst().filter(|&inst| self.liveness.cfg.is_reachable(view.parent(inst)));
            match reachable.map(|inst| (inst, view.opcode(inst))) {
                Some((inst, Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::Freeze)) => {
                    feed(view.operand(inst, 0));
                }
                Some((
                    inst,
                    Opcode::Phi
                    | Opcode::Select
                    | Opcode::ExtractElement
                    | Opcode::InsertElement
                    | Opcode::ShuffleVector,
                )) => merge_inputs(view, inst).for_each(|(_, input)| feed(input)),
                Some((inst, _)) if let Some(relocation) = Relocation::of(view, &self.liveness.cfg, inst) => {
                    feed(relocation.derived);
                }
                None if value.as_inst().is_some() => {}
                _ => content = Content::Movable,
            }
            self.contents.push(content);
        }
        self.feeds.finish(self.contents.len());
        let mut stack: Vec<u32> = (0..self.contents.len() as u32).collect();
        while let Some(number) = stack.pop() {
            for &fed in self.feeds.get(number) {
                if self.contents[fed as usize] < self.contents[number as usize] {
                    self.contents[fed as usize] = self.contents[number as usize];
                    stack.push(fed);
                }
            }
        }
    }

    fn judge(&mut self, view: &View<'_>) -> Vec<StaleUse> {
        self.find_contents(view);
        let (cfg, numbering) = (&self.liveness.cfg, self.liveness.numbering());
        let content = |value| {
            numbering.get(value).map_or_else(|| content_of_untracked(view, value), |own| self.contents[own as usize])
        };
        let mut causes: AHashMap<(InstId, usize), Taint> = AHashMap::new();
        let mut uses: AHashMap<Value, Vec<Use>> = AHashMap::new();
        let taken =
            || Use::all(view, cfg).filter(|&(value, at)| numbering.get(value).is_some() && is_taken(view, cfg, at));
        taken().for_each(|(value, at)| uses.entry(value).or_default().push(at));
        let uses_of = |inst: InstId| uses.get(&inst.into()).into_iter().flatten().copied();
        let carries = |inst| matches!(view.opcode(inst), Opcode::Phi | Opcode::GetElementPtr | Opcode::BitCast);

        let mut stack = self.suspects.clone();
        stack.retain(|(_, cause)| content(cause.definition) == Content::Movable);
        let (mut tainted, mut phis) = (AHashSet::new(), Vec::new());
        while let Some((at, cause)) = stack.pop() {
            causes.entry((at.user, at.operand)).or_insert(Taint { cause, mixed: false });
            if carries(at.user) && tainted.insert(at.user) {
                stack.extend(uses_of(at.user).map(|next| (next, cause)));
                phis.extend((view.opcode(at.user) == Opcode::Phi).then_some(at.user));
            }
        }
        phis.retain(|&phi| {
            let is_fresh = |(value, at): (Value, Use)| {
                content(value) == Content::Movable
                    && is_taken(view, cfg, at)
                    && !causes.contains_key(&(phi, at.operand))
            };
            Use::by(view, phi).any(is_fresh)
        });
        while let Some(mixed) = phis.pop() {
            for at in uses_of(mixed) {
                let taint = causes.get_mut(&(at.user, at.operand));
                if taint.is_some_and(|taint| !std::mem::replace(&mut taint.mixed, true)) && carries(at.user) {
                    phis.push(at.user);
                }
            }
        }

        let is_harmless = |at: Use, taint: &Taint| {
            view.opcode(at.user) == Opcode::ICmp
                && match content(view.operand(at.user, 1 - at.operand)) {
                    Content::Null => true,
                    Content::Constant => false,
                    Content::Movable => {
                        !taint.mixed && causes.get(&(at.user, 1 - at.operand)).is_some_and(|other| !other.mixed)
                    }
                }
        };
        let fault = |(operand, at): (Value, Use)| {
            let taint =
                causes.get(&(at.user, at.operand)).filter(|taint| !carries(at.user) && !is_harmless(at, taint))?;
            Some(StaleUse { user: at.user, operand, cause: taint.cause })
        };
        let mut faults: Vec<StaleUse> = taken().filter_map(fault).collect();
        faults.dedup();
        faults
    }
}

/// What a constant, or a value that holds no managed pointer, gives to a managed pointer made from it.
fn content_of_untracked(view: &View<'_>, mut value: Value) -> Content {
    while let Some(step) = value.as_inst().filter(|&step| is_address_step(view, step)) {
        value = view.operand(step, 0);
    }
    match value {
        _ if view.tables.is_zero(value) => Content::Null,
        _ if value.is_constant() => Content::Constant,
        _ => Content::Movable,
    }
}

fn is_defined_in(view: &View<'_>, value: Value, block: BlockId) -> bool {
    value.as_inst().is_some_and(|inst| view.parent(inst) == block)
}

/// Whether control can get to a use, which for a phi means along the edge that the use belongs to.
fn is_taken(view: &View<'_>, cfg: &Cfg, at: Use) -> bool {
    let is_branch = view.opcode(at.user) == Opcode::Phi && view.opcode(view.block(at.block).last) == Opcode::Br;
    cfg.is_reachable(at.block) && (!is_branch || cfg.successors(at.block).contains(&view.parent(at.user)))
}

fn taken_successors<'a>(view: &View<'a>, block: BlockId) -> impl Iterator<Item = BlockId> + use<'a> {
    let last = view.block(block).last;
    let only = match (view.opcode(last), view.operands(last)) {
        (Opcode::Br, &[condition, yes, no]) => view.tables.as_u64(condition).map(|bit| if bit == 1 { yes } else { no }),
        _ => None,
    };
    view.successors(block).filter(move |&target| only.is_none_or(|only| only == target.into()))
}
