//! Computes an address again where it is used, so that only the pointer that it starts from need be relocated.

use ahash::AHashMap;
use ecsir_engine::analysis::Cfg;
use ecsir_engine::world::{Editor, NewInst, Place};
use ecsir_engine::{BlockId, InstId, Opcode, Value, View};
use smallvec::SmallVec;

use crate::dense::Numbering;
use crate::safepoints::bases::is_address_step;
use crate::safepoints::policy::Managed;

const MAX_STEPS: usize = 10;
/// Offsets that are not constant cost an addition or more each; beyond this many, relocating is cheaper.
const MAX_VARIABLE_STEPS: usize = 2;

/// How many offsets and casts lead from `base` to `derived`, if that is all that does and they are cheap to repeat.
pub(super) fn cheap_steps(view: &View<'_>, derived: Value, base: Value) -> Option<usize> {
    let (mut at, mut variable) = (derived, 0);
    for steps in 1..=MAX_STEPS {
        let step = at.as_inst().filter(|&step| matches!(view.opcode(step), Opcode::GetElementPtr | Opcode::BitCast))?;
        let (&from, indices) = view.operands(step).split_first()?;
        variable += usize::from(indices.iter().any(|index| index.is_local()));
        if from == base {
            return (variable <= MAX_VARIABLE_STEPS).then_some(steps);
        }
        at = from;
    }
    None
}

/// The addresses of one function that are to be computed again.
#[derive(Default)]
pub(super) struct Recomputer {
    addresses: Numbering,
    states: Vec<State>,
    /// Each original with one of its copies, in the order made.
    pub copies: Vec<(InstId, InstId)>,
}

#[derive(Clone, Copy)]
struct State {
    steps: usize,
    /// The last instance of the address, and the run of instructions without a safepoint that it is good for.
    latest: (u32, InstId),
}

impl Recomputer {
    pub fn clear(&mut self) {
        self.addresses.clear();
        self.states.clear();
        self.copies.clear();
    }

    /// `address` is to be computed again from the pointer that is `steps` first operands back.
    pub fn add(&mut self, address: InstId, steps: usize) {
        self.addresses.push(address.into());
        self.states.push(State { steps, latest: (0, InstId::NONE) });
    }

    /// Adds the pointers that were cast out of the managed space. They point into objects that move all the same.
    pub fn add_unmanaged_views(&mut self, view: &View<'_>, cfg: &Cfg, managed: &Managed) {
        for inst in cfg.reverse_postorder().iter().flat_map(|&block| view.entries(block)) {
            if is_address_step(view, inst) && !managed.is_pointer(view.tables, view.ty(inst)) {
                let from = view.operand(inst, 0);
                match self.addresses.get(from) {
                    Some(number) => self.add(inst, self.states[number as usize].steps + 1),
                    None if from.is_local() && managed.is_pointer(view.tables, view.type_of(from)) => self.add(inst, 1),
                    None => {}
                }
            }
        }
    }

    /// Gives a copy to each use that may have one of `safepoints` between it and the address.
    pub fn run(&mut self, editor: &mut Editor<'_>, cfg: &Cfg, safepoints: &Numbering) {
        if self.states.is_empty() {
            return;
        }
        let (mut run, mut at_ends) = (0, AHashMap::<(BlockId, u32), InstId>::new());
        for &block in cfg.blocks() {
            run += 1;
            let mut next = editor.view().block(block).first.some();
            while let Some(inst) = next {
                let opcode = editor.view().opcode(inst);
                for position in (0..editor.operand_count(inst)).filter(|_| !opcode.is_debug_record()) {
                    let Some(number) = self.addresses.get(editor.operand(inst, position)) else { continue };
                    let copy = if opcode == Opcode::Phi {
                        let source = BlockId(editor.operand(inst, position + 1).0);
                        let end = editor.view().block(source).last;
                        *at_ends.entry((source, number)).or_insert_with(|| self.copy(editor, number, end))
                    } else {
                        if self.states[number as usize].latest.0 != run {
                            self.states[number as usize].latest = (run, self.copy(editor, number, inst));
                        }
                        self.states[number as usize].latest.1
                    };
                    editor.set_operand(inst, position, copy);
                }
                if let Some(number) = self.addresses.get(inst.into()) {
                    self.states[number as usize].latest = (run, inst);
                }
                run += u32::from(safepoints.get(inst.into()).is_some());
                next = editor.view().next(inst);
            }
        }
    }

    fn copy(&mut self, editor: &mut Editor<'_>, number: u32, user: InstId) -> InstId {
        let (view, original) = (editor.view(), InstId(self.addresses.value(number).0));
        if view.opcode(user).is_exception_pad() {
            return original;
        }
        let chain = std::iter::successors(Some(original), |&step| view.operand(step, 0).as_inst());
        let chain: SmallVec<[InstId; MAX_STEPS]> = chain.take(self.states[number as usize].steps).collect();
        let mut last = InstId::NONE;
        for step in chain.into_iter().rev() {
            let mut copy = NewInst::copy_of(&editor.view(), step).named(editor.suffixed_name(step, ".remat"));
            if last.is_some() {
                copy.operands[0] = last.into();
            }
            last = editor.insert(Place::Before(user), copy);
        }
        self.copies.push((original, last));
        last
    }
}
