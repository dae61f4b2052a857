//! How exception pads nest, and the edges that unwind between them.

use super::ids::*;
use super::view::View;
use crate::vocab::{AttrKind, Opcode};

impl View<'_> {
    /// The first instruction of `block` that is no phi, which is its exception pad if it has one.
    #[inline]
    pub fn leader(&self, block: BlockId) -> InstId {
        self.insts(block).find(|&inst| self.opcode(inst) != Opcode::Phi).unwrap_or(self.block(block).last)
    }

    /// Where an `invoke`, `cleanupret` or `catchswitch` unwinds to, unless that is the caller.
    pub fn unwind_target(&self, inst: InstId) -> Option<BlockId> {
        match self.opcode(inst) {
            Opcode::Invoke => self.call(inst)?.targets[1].as_block(),
            Opcode::CatchSwitch if !self.op(inst).is_marked() => None,
            _ => self.operands(inst).get(1)?.as_block(),
        }
    }

    /// The pad that a `catchswitch`, `catchpad`, `cleanuppad` or call says it is within.
    pub fn parent_pad(&self, inst: InstId) -> Option<InstId> {
        let parent = match self.call(inst) {
            Some(call) => call.bundle(self.tables, b"funclet")?.first(),
            None if self.opcode(inst) == Opcode::CatchSwitch => self.operands(inst).first(),
            None => self.operands(inst).last(),
        };
        parent?.as_inst()
    }

    /// The funclet pad that `inst` unwinds out of and the one that it unwinds to, if it says so. `NONE` stands for the
    /// function's own level, and for its caller.
    pub fn unwind_edge(&self, inst: InstId) -> Option<(InstId, InstId)> {
        let from = match self.opcode(inst) {
            Opcode::Invoke if self.intrinsic(inst).is_some_and(|callee| callee.has_attr(AttrKind::NoUnwind)) => {
                return None;
            }
            Opcode::Invoke => self.parent_pad(inst).unwrap_or_default(),
            Opcode::CleanupRet => self.operand(inst, 0).as_inst()?,
            // One that unwinds to the caller may stand where nothing unwinds at all.
            Opcode::CatchSwitch if self.op(inst).is_marked() => inst,
            _ => return None,
        };
        let to = self.unwind_target(inst).map_or(InstId::NONE, |target| self.leader(target));
        (to.is_none() || self.opcode(to) != Opcode::LandingPad).then_some((from, to))
    }
}
