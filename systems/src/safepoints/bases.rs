//! The object that each managed pointer points into.
//!
//! Offsets and casts keep their operand's base. A *merge* (a phi, a select or a vector operation) is its own base if
//! its inputs are theirs, and has their base if they agree on one. Otherwise its base is a *twin*: the same operation
//! on the inputs' bases, which the rewrite inserts if some safepoint needs it.

use ecsir_engine::{Const, InstId, Intrinsic, Opcode, Tables, Value, View};

use super::policy::Managed;
use crate::dense::{Groups, Numbering};
use crate::liveness::Liveness;

/// The base of a managed pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    /// It is derived from constants alone, so it points into nothing that moves.
    Constant,
    Value(Value),
    /// The twin of this merge.
    TwinOf(InstId),
}

/// The bases of one function's managed pointers.
#[derive(Default)]
pub struct BaseAnalysis {
    /// By value: what is left of it without offsets and casts, or `CONSTANT`.
    roots: Vec<u32>,
    /// By value: whether it is the very address that its root is.
    is_exact: Vec<bool>,
    /// By root; `None` for a merge of which nothing is known yet.
    bases: Vec<Option<Base>>,
    merges: Vec<u32>,
    /// By root: the merges that have an input with that root.
    dependents: Groups<u32>,
    work: Vec<u32>,
}

const CONSTANT: u32 = u32::MAX;

/// How a managed pointer comes about.
#[derive(Clone, Copy)]
enum Derivation {
    /// It comes from outside or from memory, where only bases are kept.
    Source,
    Offset(Value),
    /// The same address as this pointer.
    Cast(Value),
    Merge,
}

impl BaseAnalysis {
    /// `liveness` must track just the pointers that are `managed`.
    pub fn compute(&mut self, view: &View<'_>, liveness: &Liveness, managed: &Managed) {
        let numbering = liveness.numbering();
        self.roots.clear();
        self.roots.extend(0..numbering.values().len() as u32);
        self.is_exact.clear();
        self.is_exact.resize(self.roots.len(), true);
        self.bases.clear();
        self.bases.extend(numbering.values().iter().map(|&value| Some(Base::Value(value))));
        self.merges.clear();
        for inst in liveness.cfg.reverse_postorder().iter().flat_map(|&block| view.entries(block)) {
            let Some(number) = numbering.get(inst.into()) else { continue };
            match derivation(view, inst, managed) {
                Derivation::Source => {}
                own @ (Derivation::Offset(from) | Derivation::Cast(from)) => {
                    self.roots[number as usize] = self.root(numbering, from);
                    self.is_exact[number as usize] =
                        matches!(own, Derivation::Cast(_)) && self.exact_root(numbering, from).is_some();
                }
                Derivation::Merge => {
                    self.bases[number as usize] = None;
                    self.merges.push(number);
                }
            }
        }
        if self.merges.is_empty() {
            return;
        }
        for &merge in &self.merges {
            for (_, input) in merge_inputs(view, InstId(numbering.value(merge).0)) {
                let root = self.root(numbering, input);
                if root != CONSTANT {
                    self.dependents.push(root, merge);
                }
            }
        }
        self.dependents.finish(self.roots.len());
        self.propagate(view, numbering, Self::settle_plain);
        self.propagate(view, numbering, Self::meet_inputs);
        // A cycle of merges that only passes bases around needs no twins. Assume so, and take it back where it fails.
        self.merges.retain(|&merge| self.bases[merge as usize] == Some(Base::TwinOf(InstId(numbering.value(merge).0))));
        self.merges.iter().for_each(|&merge| self.bases[merge as usize] = Some(Base::Value(numbering.value(merge))));
        self.propagate(view, numbering, |this, view, numbering, merge, base| {
            let failed = base == Some(Base::Value(merge.into())) && !this.merges_bases(view, numbering, merge);
            if failed { Some(Base::TwinOf(merge)) } else { base }
        });
    }

    /// The base of a managed pointer of the function, or of a constant.
    #[inline]
    pub fn base(&self, numbering: &Numbering, value: Value) -> Base {
        self.known_base(numbering, value).unwrap_or(Base::Constant)
    }

    #[inline]
    fn known_base(&self, numbering: &Numbering, value: Value) -> Option<Base> {
        self.bases.get(self.root(numbering, value) as usize).copied().unwrap_or(Some(Base::Constant))
    }

    #[inline]
    fn root(&self, numbering: &Numbering, value: Value) -> u32 {
        numbering.get(value).map_or(CONSTANT, |number| self.roots[number as usize])
    }

    /// The root of `value`, if that is the same address.
    fn exact_root(&self, numbering: &Numbering, value: Value) -> Option<Value> {
        let number = numbering.get(value).filter(|&number| self.is_exact[number as usize])?;
        Some(numbering.value(self.roots[number as usize]))
    }

    /// Applies `step` to each merge and its base until none changes.
    fn propagate(
        &mut self,
        view: &View<'_>,
        numbering: &Numbering,
        step: impl Fn(&Self, &View<'_>, &Numbering, InstId, Option<Base>) -> Option<Base>,
    ) {
        // In rounds, so that a merge with many inputs is not revisited for each of them.
        let mut round = self.merges.clone();
        while !round.is_empty() {
            for &merge in &round {
                let before = self.bases[merge as usize];
                let after = step(self, view, numbering, InstId(numbering.value(merge).0), before);
                if after != before {
                    self.bases[merge as usize] = after;
                    self.work.extend_from_slice(self.dependents.get(merge));
                }
            }
            round.clear();
            round.append(&mut self.work);
            round.sort_unstable();
            round.dedup();
        }
    }

    fn settle_plain(&self, view: &View<'_>, numbering: &Numbering, merge: InstId, base: Option<Base>) -> Option<Base> {
        let moves = || {
            merge_inputs(view, merge)
                .any(|(_, input)| self.exact_root(numbering, input).is_some_and(|root| root != merge.into()))
        };
        base.or_else(|| {
            (self.merges_bases(view, numbering, merge) && (moves() || picks_lanes(view, merge)))
                .then_some(Base::Value(merge.into()))
        })
    }

    /// Whether each input is null, the merge itself or its own base. Other constants must not be shown to a collector.
    fn merges_bases(&self, view: &View<'_>, numbering: &Numbering, merge: InstId) -> bool {
        let is_base = |root: Value| root == merge.into() || self.known_base(numbering, root) == Some(Base::Value(root));
        !adds_offset(view, merge)
            && merge_inputs(view, merge)
                .all(|(_, input)| view.tables.is_zero(input) || self.exact_root(numbering, input).is_some_and(is_base))
    }

    fn meet_inputs(&self, view: &View<'_>, numbering: &Numbering, merge: InstId, base: Option<Base>) -> Option<Base> {
        let conflict = Some(Base::TwinOf(merge));
        if base == conflict || base == Some(Base::Value(merge.into())) {
            return base;
        }
        let keeps_shape = matches!(view.opcode(merge), Opcode::Phi | Opcode::Select);
        let mut met = base;
        for input in merge_inputs(view, merge).filter_map(|(_, input)| self.known_base(numbering, input)) {
            let can_share = (input == Base::Constant && !picks_lanes(view, merge))
                || (keeps_shape && matches!(input, Base::Value(_)));
            if !can_share || *met.get_or_insert(input) != input {
                return conflict;
            }
        }
        met
    }
}

fn derivation(view: &View<'_>, inst: InstId, managed: &Managed) -> Derivation {
    let of_first = || {
        let from = view.operand(inst, 0);
        match view.opcode(inst) {
            _ if view.type_of(from) != view.ty(inst) => Derivation::Merge,
            Opcode::GetElementPtr | Opcode::BitCast if !adds_offset(view, inst) => Derivation::Cast(from),
            _ => Derivation::Offset(from),
        }
    };
    match view.opcode(inst) {
        Opcode::GetElementPtr | Opcode::BitCast | Opcode::Freeze => of_first(),
        Opcode::AddrSpaceCast if managed.is_pointer(view.tables, view.type_of(view.operand(inst, 0))) => {
            Derivation::Merge
        }
        Opcode::AddrSpaceCast => {
            // A pointer that left the managed space and came back still points into the same object.
            let (mut from, mut is_exact) = (view.operand(inst, 0), true);
            while let Some(step) = from.as_inst().filter(|&step| is_address_step(view, step))
                && !managed.is_pointer(view.tables, view.ty(step))
            {
                from = view.operand(step, 0);
                is_exact &= !adds_offset(view, step);
            }
            match from.is_constant() || view.type_of(from) == view.ty(inst) {
                true if is_exact => Derivation::Cast(from),
                true => Derivation::Offset(from),
                false => Derivation::Source,
            }
        }
        Opcode::Phi | Opcode::Select | Opcode::ExtractElement | Opcode::InsertElement | Opcode::ShuffleVector => {
            Derivation::Merge
        }
        Opcode::Call => match view.intrinsic(inst) {
            Some(Intrinsic::Ptrmask | Intrinsic::LaunderInvariantGroup | Intrinsic::StripInvariantGroup) => of_first(),
            Some(Intrinsic::GcGetPointerBase) if view.type_of(view.operand(inst, 0)) == view.ty(inst) => of_first(),
            _ => Derivation::Source,
        },
        _ => Derivation::Source,
    }
}

pub(super) fn is_undefined(tables: &Tables, value: Value) -> bool {
    matches!(tables.as_const(value), Some(Const::Undef | Const::Poison))
}

/// These are relocated even if all their lanes are constant, since LLVM's checker cannot see that they are.
fn picks_lanes(view: &View<'_>, inst: InstId) -> bool {
    matches!(view.opcode(inst), Opcode::ExtractElement | Opcode::InsertElement | Opcode::ShuffleVector)
}

fn adds_offset(view: &View<'_>, inst: InstId) -> bool {
    view.opcode(inst) == Opcode::GetElementPtr
        && !view.operands(inst)[1..].iter().all(|&index| view.tables.is_zero(index))
}

/// Whether `inst` only offsets or casts the pointer that is its first operand.
pub(super) fn is_address_step(view: &View<'_>, inst: InstId) -> bool {
    matches!(view.opcode(inst), Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast)
}

/// The pointers that a merge chooses among, each with its position among the operands.
pub(super) fn merge_inputs<'a>(view: &View<'a>, merge: InstId) -> impl Iterator<Item = (usize, Value)> + use<'a> {
    let operands = view.operands(merge);

    let (positions, stride) = match view.opcode(merge) {
        Opcode::Phi => (0..operands.len(), 2),
        Opcode::Select => (1..3, 1),
        Opcode::ShuffleVector if is_undefined(view.tables, operands[1]) => (0..1, 1),
        Opcode::InsertElement | Opcode::ShuffleVector => (0..2, 1),
        _ => (0..1, 1),
    };
    positions.step_by(stride).map(move |position| (position, operands[position]))
}
