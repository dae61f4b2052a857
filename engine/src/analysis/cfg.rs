//! The control-flow graph.

use bevy_ecs::component::Component;

use super::{NONE, reset};
use crate::ir::{BlockId, FuncId, View};

/// The edges of one function, both ways, and its depth-first orders.
///
/// Blocks are *numbered* from zero in program order, so that a side table needs one entry for each block of the
/// function, wherever in its chunk the rows are.
#[derive(Component, Clone, Debug, Default)]
#[component(storage = "SparseSet")]
pub struct Cfg {
    blocks: Vec<BlockId>,
    numbering: Numbering,
    successors: Adjacency,
    predecessors: Adjacency,
    reverse_postorder: Vec<BlockId>,
    /// By number: the block's place in `preorder`, or `NONE` if it is unreachable.
    pub(super) preorder_index: Vec<u32>,
    /// Each reachable block's number, and the place in this list of its parent in the search.
    pub(super) preorder: Vec<(u32, u32)>,
    stack: Vec<(u32, u32)>,
}

/// From the rows of a function's blocks to their numbers.
#[derive(Clone, Debug, Default)]
pub(super) struct Numbering {
    first_row: usize,
    numbers: Vec<u32>,
}

impl Numbering {
    pub(super) fn assign(&mut self, blocks: &[BlockId]) {
        let rows = blocks.iter().map(|block| block.index());
        self.first_row = rows.clone().min().unwrap_or(0);
        reset(&mut self.numbers, rows.clone().max().map_or(0, |last| last + 1 - self.first_row), NONE);
        rows.enumerate().for_each(|(number, row)| self.numbers[row - self.first_row] = number as u32);
    }

    #[inline]
    pub(super) fn get(&self, block: BlockId) -> Option<usize> {
        let number = *self.numbers.get(block.index().wrapping_sub(self.first_row))?;
        (number != NONE && block.is_some()).then_some(number as usize)
    }
}

/// A list of blocks for each block number.
#[derive(Clone, Debug, Default)]
pub(super) struct Adjacency {
    bounds: Vec<u32>,
    blocks: Vec<BlockId>,
}

impl Adjacency {
    /// Groups `(number, block)` pairs by number, keeping their order.
    pub(super) fn group(&mut self, len: usize, pairs: impl Iterator<Item = (usize, BlockId)> + Clone) {
        reset(&mut self.bounds, len + 2, 0);
        pairs.clone().for_each(|(number, _)| self.bounds[number + 2] += 1);
        (2..len + 2).for_each(|index| self.bounds[index] += self.bounds[index - 1]);
        reset(&mut self.blocks, self.bounds[len + 1] as usize, BlockId::NONE);
        pairs.for_each(|(number, block)| {
            self.blocks[self.bounds[number + 1] as usize] = block;
            self.bounds[number + 1] += 1;
        });
    }

    #[inline]
    pub(super) fn get(&self, number: usize) -> &[BlockId] {
        &self.blocks[self.bounds[number] as usize..self.bounds[number + 1] as usize]
    }
}

impl Cfg {
    pub fn new(view: &View<'_>, func: FuncId) -> Self {
        let mut cfg = Self::default();
        cfg.compute(view, func);
        cfg
    }

    /// Becomes the graph of `func`. Branches to blocks outside it are left out.
    pub fn compute(&mut self, view: &View<'_>, func: FuncId) {
        self.compute_from(view.blocks(func), |block| view.successors(block));
    }

    /// Becomes the graph of `blocks`, of which the first is the entry.
    pub fn compute_from<S: Iterator<Item = BlockId>>(
        &mut self,
        blocks: impl Iterator<Item = BlockId>,
        successors_of: impl Fn(BlockId) -> S,
    ) {
        self.blocks.clear();
        self.blocks.extend(blocks);
        let Self { blocks, numbering, successors, predecessors, .. } = self;
        numbering.assign(blocks);
        reset(&mut successors.bounds, 1, 0);
        successors.blocks.clear();
        for &block in blocks.iter() {
            successors.blocks.extend(successors_of(block).filter(|&target| numbering.get(target).is_some()));
            successors.bounds.push(successors.blocks.len() as u32);
        }
        let edges = blocks.iter().enumerate().flat_map(|(number, &source)| {
            let numbering = &*numbering;
            successors.get(number).iter().filter_map(move |&target| Some((numbering.get(target)?, source)))
        });
        predecessors.group(blocks.len(), edges);
        self.search();
    }

    fn search(&mut self) {
        reset(&mut self.preorder_index, self.blocks.len(), NONE);
        self.preorder.clear();
        self.reverse_postorder.clear();
        if !self.blocks.is_empty() {
            self.enter(0, 0);
        }
        while let Some((number, next_edge)) = self.stack.last_mut() {
            let number = *number as usize;
            if let Some(&target) = self.successors.get(number).get(*next_edge as usize) {
                *next_edge += 1;
                let target = self.number(target);
                if self.preorder_index[target] == NONE {
                    self.enter(target, self.preorder_index[number]);
                }
            } else {
                self.reverse_postorder.push(self.blocks[number]);
                self.stack.pop();
            }
        }
        self.reverse_postorder.reverse();
    }

    fn enter(&mut self, number: usize, parent: u32) {
        self.preorder_index[number] = self.preorder.len() as u32;
        self.preorder.push((number as u32, parent));
        self.stack.push((number as u32, 0));
    }

    /// Every block in program order, which is by number.
    #[inline]
    pub fn blocks(&self) -> &[BlockId] {
        &self.blocks
    }

    /// Whether `block` is one of this function's.
    #[inline]
    pub fn contains(&self, block: BlockId) -> bool {
        self.numbering.get(block).is_some()
    }

    /// The position of one of this function's blocks in program order.
    #[inline]
    pub fn number(&self, block: BlockId) -> usize {
        self.numbering.get(block).expect("a block of this function")
    }

    /// The target of each edge out of `block`, in the terminator's order.
    #[inline]
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        self.successors.get(self.number(block))
    }

    /// The source of each edge into `block`, reachable or not, in program order.
    #[inline]
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        self.predecessors.get(self.number(block))
    }

    /// The reachable blocks, each before its successors except along back edges.
    #[inline]
    pub fn reverse_postorder(&self) -> &[BlockId] {
        &self.reverse_postorder
    }

    #[inline]
    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.preorder_index[self.number(block)] != NONE
    }
}
