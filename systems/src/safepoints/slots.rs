//! What a function does with the stack slots that hold managed pointers, and where one goes stale.

use ahash::AHashSet;
use ecsir_engine::analysis::Cfg;
use ecsir_engine::{AttrKind, AttrPosition, Call, Captures, DataLayout, InstId, Intrinsic, Opcode, Type, TypeId};
use ecsir_engine::{TypeTraits, View};

use super::bases::is_address_step;
use super::policy::Managed;
use super::statepoint::{FIRST_WRAPPED_ARG, WRAPPED_CALLEE};
use crate::dense::Numbering;

/// The stack slots of one function that hold managed pointers.
#[derive(Default)]
pub struct Slots {
    pub slots: Vec<Slot>,
    /// The values that point into a slot, with the slot and the offset if that is constant.
    addresses: Numbering,
    targets: Vec<(usize, Option<i64>)>,
    /// By block number: the places of its first instruction and just past its last.
    places: Vec<(u32, u32)>,
}

pub struct Slot {
    pub alloca: InstId,
    /// In order of place.
    pub accesses: Vec<Access>,
    /// The first instruction that lets its address go where it cannot be followed.
    pub escape: Option<InstId>,
    holds_managed: bool,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub inst: InstId,
    pub kind: AccessKind,
    pub bytes: Bytes,
    /// Grows down each block.
    place: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AccessKind {
    Load(TypeId),
    Store(TypeId),
    /// `memset`.
    Fill,
    Lifetime,
    /// It is in the call's `gc-live` bundle, so the collector updates it.
    Listed,
    /// Something else has its address, and may write it.
    Lent {
        reads: bool,
    },
}

/// A half-open range of offsets into a slot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bytes {
    pub start: i64,
    pub end: i64,
}

impl Bytes {
    pub const UNKNOWN: Self = Self { start: i64::MIN, end: i64::MAX };

    fn at(offset: Option<i64>, size: Option<u64>) -> Self {
        let known = || Some(Self { start: offset?, end: offset?.checked_add_unsigned(size?)? });
        known().unwrap_or(Self::UNKNOWN)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }

    /// Whether a write of these bytes is sure to replace all of `other`.
    pub fn covers(self, other: Self) -> bool {
        self != Self::UNKNOWN && self.start <= other.start && other.end <= self.end
    }
}

/// A managed pointer that may be read from a slot after a safepoint that did not update it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StaleSlot {
    pub alloca: InstId,
    pub write: InstId,
    pub safepoint: InstId,
    /// The safepoint itself, if the slot's address has escaped or is one of its arguments.
    pub read: InstId,
}

impl Slots {
    pub fn compute(&mut self, view: &View<'_>, cfg: &Cfg, managed: &Managed, layout: &DataLayout) {
        self.slots.clear();
        self.addresses.clear();
        self.targets.clear();
        self.places.clear();
        self.places.resize(cfg.blocks().len(), (0, 0));
        let mut place = 0;
        for &block in cfg.reverse_postorder() {
            let first = place;
            for inst in view.insts(block) {
                if view.opcode(inst) == Opcode::Alloca {
                    let holds_managed = managed.holds(view.tables, view.detail(inst).ty);
                    self.add_address(inst, self.slots.len(), Some(0));
                    self.slots.push(Slot { alloca: inst, accesses: Vec::new(), escape: None, holds_managed });
                } else if !self.slots.is_empty() && view.opcode(inst) != Opcode::Phi {
                    self.visit(view, inst, place, managed, layout);
                }
                place += 1;
            }
            self.places[cfg.number(block)] = (first, place);
        }
        // A phi may come before the addresses that it merges.
        for phi in
            cfg.reverse_postorder().iter().filter(|_| !self.targets.is_empty()).flat_map(|&block| view.phis(block))
        {
            for address in view.operands(phi).iter().filter_map(|&operand| self.addresses.get(operand)) {
                let (slot, place) =
                    (&mut self.slots[self.targets[address as usize].0], self.places[cfg.number(view.parent(phi))].0);
                slot.escape.get_or_insert(phi);
                let lent = Access { inst: phi, kind: AccessKind::Lent { reads: true }, bytes: Bytes::UNKNOWN, place };
                slot.accesses.insert(slot.accesses.partition_point(|access| access.place < place), lent);
            }
        }
        self.slots.retain(|slot| slot.holds_managed);
    }

    fn add_address(&mut self, inst: InstId, slot: usize, offset: Option<i64>) {
        self.addresses.push(inst.into());
        self.targets.push((slot, offset));
    }

    fn visit(&mut self, view: &View<'_>, inst: InstId, place: u32, managed: &Managed, layout: &DataLayout) {
        let tables = view.tables;
        for (position, &operand) in view.operands(inst).iter().enumerate() {
            let Some(address) = self.addresses.get(operand) else { continue };
            let (index, offset) = self.targets[address as usize];
            if is_address_step(view, inst) {
                self.add_address(
                    inst,
                    index,
                    offset.and_then(|from| from.checked_add(step_offset(view, inst, layout)?)),
                );
                continue;
            }
            let slot = &mut self.slots[index];
            let size_of = |ty| {
                let is_fixed = !tables.traits(ty).contains(TypeTraits::SCALABLE);
                is_fixed.then(|| layout.of(tables, ty).store_size())
            };
            let (kind, size, escapes) = match (view.opcode(inst), view.call(inst)) {
                (Opcode::Load, _) => (AccessKind::Load(view.ty(inst)), size_of(view.ty(inst)), false),
                (Opcode::Store, _) if position == 1 => {
                    let ty = view.type_of(view.operand(inst, 0));
                    (AccessKind::Store(ty), size_of(ty), false)
                }
                (Opcode::ICmp, _) => continue,
                (_, Some(call)) => call_access(view, inst, &call, position, layout),
                _ => (AccessKind::Lent { reads: true }, None, true),
            };
            if let AccessKind::Load(ty) | AccessKind::Store(ty) = kind {
                slot.holds_managed |= managed.holds(tables, ty);
            }
            if escapes {
                slot.escape.get_or_insert(inst);
            }
            slot.accesses.push(Access { inst, kind, bytes: Bytes::at(offset, size), place });
        }
    }

    /// Each read that may see a pointer from before a call that `is_safepoint`. `cfg` is the one given to `compute`.
    pub fn stale(
        &self,
        view: &View<'_>,
        cfg: &Cfg,
        managed: &Managed,
        is_safepoint: impl Fn(InstId) -> bool,
    ) -> Vec<StaleSlot> {
        let mut found = Vec::new();
        if self.slots.is_empty() {
            return found;
        }
        let insts = cfg.reverse_postorder().iter().flat_map(|&block| view.insts(block));
        let safepoints: Vec<(u32, InstId)> = (0..).zip(insts).filter(|&(_, inst)| is_safepoint(inst)).collect();
        for slot in self.slots.iter().filter(|_| !safepoints.is_empty()) {
            let whole = Bytes::at(Some(0), slot.size(view));
            let mut writes: Vec<(Bytes, &Access)> = Vec::new();
            for access in &slot.accesses {
                match access.kind {
                    AccessKind::Store(ty)
                        if managed.holds(view.tables, ty) && view.operand(access.inst, 0).is_local() =>
                    {
                        writes.push((access.bytes, access));
                    }
                    AccessKind::Lent { .. } if access.bytes == Bytes::UNKNOWN => writes.push((whole, access)),
                    AccessKind::Lent { .. } => writes.push((access.bytes, access)),
                    _ => {}
                }
            }
            writes.sort_by_key(|&(bytes, _)| bytes);
            let search = Search { view, cfg, managed, places: &self.places, safepoints: &safepoints, slot };
            writes.chunk_by(|left, right| left.0 == right.0).for_each(|writes| search.follow(writes, &mut found));
        }
        let mut seen = AHashSet::new();
        found.retain(|stale| seen.insert((stale.alloca, stale.read)));
        found
    }
}

impl Slot {
    /// The size of a slot that is only ever written whole, so that such a write is known to replace all of it.
    fn size(&self, view: &View<'_>) -> Option<u64> {
        let ty = view.detail(self.alloca).ty;
        let whole = self.accesses.iter().find(|access| access.kind == AccessKind::Store(ty) && access.bytes.start == 0);
        whole
            .filter(|_| view.tables.as_u64(view.operand(self.alloca, 0)) == Some(1))
            .map(|access| access.bytes.end as u64)
    }
}

/// What `call` does with the slot whose address is its operand at `position`, to how many bytes, and whether it keeps
/// the address.
fn call_access(
    view: &View<'_>,
    inst: InstId,
    call: &Call<'_>,
    position: usize,
    layout: &DataLayout,
) -> (AccessKind, Option<u64>, bool) {
    let tables = view.tables;
    let mut end = call.args.len();
    for (tag, inputs) in call.bundles() {
        if (end..end + inputs.len()).contains(&position) {
            let is_root = tables.str(tag) == b"gc-live";
            return (if is_root { AccessKind::Listed } else { AccessKind::Lent { reads: true } }, None, false);
        }
        end += inputs.len();
    }
    let (callee, number) = match view.intrinsic(inst) {
        Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => return (AccessKind::Lifetime, None, false),
        Some(Intrinsic::Memset) => return (AccessKind::Fill, tables.as_u64(call.args[2]), false),
        Some(Intrinsic::GcStatepoint) => (call.args[WRAPPED_CALLEE], position.wrapping_sub(FIRST_WRAPPED_ARG)),
        _ => (call.callee, position),
    };
    let declared = callee.as_global().map(|callee| tables.global(callee).attrs).unwrap_or_default();
    let sets = [(call.attrs, position), (declared, number)]
        .map(|(list, number)| tables.attrs_at(list, AttrPosition::Param(number.min(1 << 24) as u32)));
    let has = |kind| sets.iter().any(|set| set.has(kind));
    let is_borrowed = sets.iter().any(|set| set.int(AttrKind::Captures) == Some(Captures::NONE.bits()));
    let reads = !has(AttrKind::SRet) && !has(AttrKind::WriteOnly);
    let size = match view.intrinsic(inst) {
        Some(Intrinsic::Memcpy | Intrinsic::Memmove) => tables.as_u64(call.args[2]),
        _ => sets
            .iter()
            .find_map(|set| set.get(AttrKind::SRet))
            .map(|result| layout.of(tables, result.ty()).store_size()),
    };
    (AccessKind::Lent { reads }, size, !is_borrowed && !has(AttrKind::SRet) && !has(AttrKind::ByVal))
}

/// How many bytes a cast or `getelementptr` adds to its pointer, if that is constant.
fn step_offset(view: &View<'_>, step: InstId, layout: &DataLayout) -> Option<i64> {
    let (tables, mut ty, mut total) = (view.tables, view.detail(step).ty, 0_i64);
    for (depth, &index) in view.operands(step)[1..].iter().enumerate() {
        let count = tables.as_i64(index).filter(|_| !tables.traits(ty).contains(TypeTraits::SCALABLE))?;
        let outer = tables.ty(ty);
        if depth > 0 {
            ty = tables.indexed_type(ty, index)?;
        }
        total = total.checked_add(match outer {
            Type::Struct(fields) if depth > 0 => layout.field_offsets(tables, fields)[count as usize] as i64,
            _ => count.checked_mul(layout.of(tables, ty).alloc_size() as i64)?,
        })?;
    }
    Some(total)
}

/// Follows what was written to one slot forwards through the function.
struct Search<'a> {
    view: &'a View<'a>,
    cfg: &'a Cfg,
    managed: &'a Managed,
    places: &'a [(u32, u32)],
    safepoints: &'a [(u32, InstId)],
    slot: &'a Slot,
}

impl Search<'_> {
    /// `writes` are all to the same bytes.
    fn follow(&self, writes: &[(Bytes, &Access)], found: &mut Vec<StaleSlot>) {
        let (bytes, mut seen) = (writes[0].0, AHashSet::new());
        let start = |&(_, write): &(Bytes, &Access)| (self.view.parent(write.inst), write.place + 1, write.inst, None);
        let mut stack: Vec<_> = writes.iter().rev().map(start).collect();
        while let Some((block, from, write, mut passed)) = stack.pop() {
            let mut report =
                |safepoint, read| found.push(StaleSlot { alloca: self.slot.alloca, write, safepoint, read });
            if self.survives(bytes, from..self.places[self.cfg.number(block)].1, &mut passed, &mut report) {
                let onward = self.cfg.successors(block).iter().filter(|&&next| seen.insert((next, passed.is_some())));
                stack.extend(onward.map(|&next| (next, self.places[self.cfg.number(next)].0, write, passed)));
            }
        }
    }

    /// Whether `bytes` may still hold the same pointer after `places`. `passed` is the safepoint that made it stale.
    fn survives(
        &self,
        bytes: Bytes,
        places: std::ops::Range<u32>,
        passed: &mut Option<InstId>,
        report: &mut impl FnMut(InstId, InstId),
    ) -> bool {
        let accesses = &self.slot.accesses;
        let ahead = &accesses[accesses.partition_point(|access| access.place < places.start)..];
        let mut groups =
            ahead.chunk_by(|left, right| left.place == right.place).take_while(|own| own[0].place < places.end);
        let mut from = places.start;
        loop {
            let group = groups.next().unwrap_or_default();
            let is_listed = group.iter().any(|access| access.kind == AccessKind::Listed);
            let until = group.first().map_or(places.end, |access| access.place + u32::from(!is_listed));
            let next = self.safepoints.get(self.safepoints.partition_point(|&(place, _)| place < from));
            if let Some(&(_, safepoint)) = next.filter(|&&(place, _)| place < until && passed.is_none()) {
                if self.slot.escape.is_some() {
                    report(safepoint, safepoint);
                    return false;
                }
                *passed = Some(safepoint);
            }
            for access in group {
                let (reads, replaces) = match access.kind {
                    AccessKind::Load(ty) => (
                        access.bytes.overlaps(bytes)
                            && (access.bytes == bytes || self.managed.holds(self.view.tables, ty)),
                        false,
                    ),
                    AccessKind::Store(_) | AccessKind::Fill => (false, access.bytes.covers(bytes)),
                    AccessKind::Lifetime => (false, true),
                    AccessKind::Listed => (true, false),
                    AccessKind::Lent { reads } => {
                        (reads && access.bytes.overlaps(bytes), !reads && access.bytes.covers(bytes))
                    }
                };
                if let Some(safepoint) = passed.filter(|_| reads) {
                    report(safepoint, access.inst);
                }
                // Whoever has the address may write it again at any time.
                if replaces && (self.slot.escape.is_none() || access.kind == AccessKind::Lifetime) {
                    return false;
                }
            }
            let Some(access) = group.first() else { return true };
            from = access.place + 1;
        }
    }
}
