//! Natural loops.

use bevy_ecs::component::Component;

use super::cfg::Numbering;
use super::{Cfg, Dominators, reset};
use crate::ir::BlockId;

/// How natural loops nest. A loop is known by its header, which dominates it; an irreducible cycle is not a loop.
#[derive(Component, Clone, Debug, Default)]
#[component(storage = "SparseSet")]
pub struct Loops {
    numbering: Numbering,
    /// By block number.
    members: Vec<Member>,
    pending: Vec<BlockId>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Member {
    is_header: bool,
    /// The innermost loop that holds this block and that it does not head.
    enclosing: BlockId,
    /// A shortcut towards the outermost loop found so far.
    outer: BlockId,
    depth: u32,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut loops = Self::default();
        loops.compute(cfg, dominators);
        loops
    }

    /// Becomes the loops of `cfg`. Inner loops are found first, and each then counts as its header alone.
    pub fn compute(&mut self, cfg: &Cfg, dominators: &Dominators) {
        self.numbering.assign(cfg.blocks());
        reset(&mut self.members, cfg.blocks().len(), Member::default());
        let sources = |block: BlockId| cfg.predecessors(block).iter().filter(|&&source| cfg.is_reachable(source));
        for &header in dominators.preorder().iter().rev() {
            self.pending.extend(sources(header).filter(|&&latch| dominators.dominates(header, latch)));
            self.members[cfg.number(header)].is_header = !self.pending.is_empty();
            while let Some(block) = self.pending.pop() {
                let block = self.outermost(cfg, block);
                if block != header {
                    let member = &mut self.members[cfg.number(block)];
                    (member.enclosing, member.outer) = (header, header);
                    self.pending.extend(sources(block));
                }
            }
        }
        for &block in dominators.preorder() {
            let member = self.member(block);
            let around = member.enclosing.some().map_or(0, |header| self.depth(header));
            self.members[cfg.number(block)].depth = around + u32::from(member.is_header);
        }
    }

    fn outermost(&mut self, cfg: &Cfg, mut block: BlockId) -> BlockId {
        while let Some(outer) = self.member(block).outer.some() {
            let further = self.member(outer).outer.some().unwrap_or(outer);
            self.members[cfg.number(block)].outer = further;
            block = further;
        }
        block
    }

    #[inline]
    fn member(&self, block: BlockId) -> Member {
        self.members[self.numbering.get(block).expect("a block of this function")]
    }

    /// How many loops hold `block`.
    #[inline]
    pub fn depth(&self, block: BlockId) -> u32 {
        self.member(block).depth
    }

    #[inline]
    pub fn is_header(&self, block: BlockId) -> bool {
        self.member(block).is_header
    }

    /// The header of the innermost loop that holds `block`.
    #[inline]
    pub fn innermost(&self, block: BlockId) -> Option<BlockId> {
        if self.is_header(block) { Some(block) } else { self.enclosing(block) }
    }

    /// The header of the innermost loop that holds `block`, other than one that `block` heads.
    #[inline]
    pub fn enclosing(&self, block: BlockId) -> Option<BlockId> {
        self.member(block).enclosing.some()
    }
}
