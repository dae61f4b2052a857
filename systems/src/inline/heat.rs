//! Which blocks of a caller rarely run, guessed from the shape of its control flow.

use ecsir_engine::analysis::{Cfg, Dominators, Loops};
use ecsir_engine::*;

/// A block is cold if it runs less often than this for each call of its function.
const COLD_SHARE: f32 = 0.02;
const ASSUMED_ITERATIONS: f32 = 16.0;

#[derive(Default)]
pub(super) struct Heat {
    cfg: Cfg,
    dominators: Dominators,
    loops: Loops,
    /// By block: the chance that one pass through the function, or through the enclosing loop, gets there.
    chances: Vec<f32>,
    /// By block: every path from it ends in `unreachable`, or it handles an exception.
    is_doomed: Vec<bool>,
}

impl Heat {
    pub fn compute(&mut self, view: &View<'_>, func: FuncId) {
        let Self { cfg, dominators, loops, chances, is_doomed } = self;
        cfg.compute(view, func);
        dominators.compute(cfg);
        loops.compute(cfg, dominators);
        is_doomed.clear();
        is_doomed.resize(cfg.blocks().len(), false);
        chances.clear();
        chances.resize(cfg.blocks().len(), 0.0);

        for &block in cfg.reverse_postorder().iter().rev() {
            let successors = cfg.successors(block);
            is_doomed[cfg.number(block)] = view.opcode(view.block(block).last) == Opcode::Unreachable
                || view.opcode(view.leader(block)).is_exception_pad()
                || (!successors.is_empty() && successors.iter().all(|&next| is_doomed[cfg.number(next)]));
        }
        for &block in cfg.reverse_postorder() {
            let own = cfg.number(block);
            let chance = dominators.parent(block).map_or(1.0, |parent| chances[own].min(chances[cfg.number(parent)]));
            chances[own] = chance;
            // A loop is left in the end, so its exits do not compete with its body.
            let leaves = |next: BlockId| loops.depth(next) < loops.depth(block);
            let is_likely = |next: &&BlockId| is_doomed[own] || !is_doomed[cfg.number(**next)];
            let likely = cfg.successors(block).iter().filter(is_likely);
            let share = chance / likely.clone().filter(|&&next| !leaves(next)).count().max(1) as f32;
            for &next in likely.filter(|&&next| !dominators.dominates(next, block)) {
                chances[cfg.number(next)] += if leaves(next) { chance } else { share };
            }
        }
    }

    pub fn is_cold(&self, block: BlockId) -> bool {
        self.chances[self.cfg.number(block)] * ASSUMED_ITERATIONS.powi(self.loops.depth(block).min(8) as i32)
            < COLD_SHARE
    }
}
