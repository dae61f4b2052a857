//! The control-flow graph.

use std::ops::Range;

use bevy_ecs::component::Component;

use super::{NONE, accumulate, reset};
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
    /// The number of each block in `successors`, and in `predecessors`.
    target_numbers: Vec<u32>,
    source_numbers: Vec<u32>,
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
        accumulate(&mut self.bounds);
        reset(&mut self.blocks, self.bounds[len + 1] as usize, BlockId::NONE);
        pairs.for_each(|(number, block)| {
            self.blocks[self.bounds[number + 1] as usize] = block;
            self.bounds[number + 1] += 1;
        });
    }

    #[inline]
    pub(super) fn get(&self, number: usize) -> &[BlockId] {
        &self.blocks[self.span(number)]
    }

    #[inline]
    fn span(&self, number: usize) -> Range<usize> {
        self.bounds[number] as usize..self.bounds[number + 1] as usize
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
        let Self { blocks, numbering, successors, predecessors, target_numbers, source_numbers, .. } = self;
        numbering.assign(blocks);
        reset(&mut successors.bounds, blocks.len() + 1, 0);
        reset(&mut predecessors.bounds, blocks.len() + 2, 0);
        successors.blocks.clear();
        target_numbers.clear();
        for (&block, end) in blocks.iter().zip(&mut successors.bounds[1..]) {
            for target in successors_of(block) {
                let Some(number) = numbering.get(target) else { continue };
                successors.blocks.push(target);
                target_numbers.push(number as u32);
                predecessors.bounds[number + 2] += 1;
            }
            *end = target_numbers.len() as u32;
        }
        accumulate(&mut predecessors.bounds);
        reset(&mut predecessors.blocks, target_numbers.len(), BlockId::NONE);
        reset(source_numbers, target_numbers.len(), NONE);
        for (number, &source) in blocks.iter().enumerate() {
            for &target in &target_numbers[successors.span(number)] {
                let next = &mut predecessors.bounds[target as usize + 1];
                (predecessors.blocks[*next as usize], source_numbers[*next as usize]) = (source, number as u32);
                *next += 1;
            }
        }
        self.search();
    }

    fn search(&mut self) {
        let Self { blocks, successors, target_numbers, preorder_index, preorder, reverse_postorder, stack, .. } = self;
        reset(preorder_index, blocks.len(), NONE);
        preorder.clear();
        reverse_postorder.clear();
        if blocks.is_empty() {
            return;
        }
        preorder_index[0] = 0;
        preorder.push((0, 0));
        // The block in hand, and its next edge.
        let (mut number, mut edge) = (0, 0);
        loop {
            if edge < successors.bounds[number as usize + 1] {
                let target = target_numbers[edge as usize];
                edge += 1;
                if preorder_index[target as usize] == NONE {
                    preorder_index[target as usize] = preorder.len() as u32;
                    preorder.push((target, preorder_index[number as usize]));
                    stack.push((number, edge));
                    (number, edge) = (target, successors.bounds[target as usize]);
                }
            } else {
                reverse_postorder.push(blocks[number as usize]);
                let Some(above) = stack.pop() else { return reverse_postorder.reverse() };
                (number, edge) = above;
            }
        }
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

    /// Like [`Cfg::successors`], from number to numbers.
    #[inline]
    pub fn successor_numbers(&self, number: u32) -> &[u32] {
        &self.target_numbers[self.successors.span(number as usize)]
    }

    /// Like [`Cfg::predecessors`], from number to numbers.
    #[inline]
    pub fn predecessor_numbers(&self, number: u32) -> &[u32] {
        &self.source_numbers[self.predecessors.span(number as usize)]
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
