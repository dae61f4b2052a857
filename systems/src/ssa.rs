//! SSA construction: where a variable needs phis, and which of its values reaches each edge.

use std::collections::BinaryHeap;

use ecsir_engine::BlockId;
use ecsir_engine::analysis::{Cfg, Dominators};

const END: u32 = u32::MAX;

/// Pruned phi placement: Sreedhar and Gao's iterated dominance frontier, confined to the blocks where the variable is
/// live, so that a variable costs what its live range does however large the function is.
#[derive(Default)]
pub struct PhiPlacer {
    /// By block number. An entry counts only if it has the current `variable`.
    marks: Vec<Marks>,
    variable: u32,
    /// Linked lists of block numbers: the block, then the next link.
    links: Vec<(u32, u32)>,
    stack: Vec<u32>,
    /// Blocks that define the variable, deepest in the dominator tree first.
    roots: BinaryHeap<(u32, u32)>,
    phis: Vec<BlockId>,
}

#[derive(Clone, Copy, Default)]
struct Marks {
    variable: u32,
    defines: bool,
    live_in: bool,
    walked: bool,
    has_phi: bool,
    /// Its children in the dominator tree where the variable is live.
    children: u32,
    /// Its other successors where the variable is live.
    joins: u32,
}

impl PhiPlacer {
    /// The blocks that need a phi, in program order, for a variable that is written in `defining` and read before any
    /// write in `reading`. Either may repeat a block.
    pub fn place(
        &mut self,
        cfg: &Cfg,
        dominators: &Dominators,
        defining: &[BlockId],
        reading: &[BlockId],
    ) -> &[BlockId] {
        self.variable += 1;
        if self.marks.len() < cfg.blocks().len() {
            self.marks.resize(cfg.blocks().len(), Marks::default());
        }
        self.links.clear();
        self.phis.clear();
        defining.iter().for_each(|&block| self.marks(cfg.number(block) as u32).defines = true);
        reading.iter().for_each(|&block| self.make_live(cfg.number(block) as u32));
        self.spread_liveness(cfg, dominators);
        for number in defining.iter().map(|&block| cfg.number(block) as u32) {
            // No edge leaves what the entry dominates, and none that counts leaves an unreachable block.
            let (Marks { children, joins, .. }, level) = (self.marks[number as usize], level(dominators, number));
            if level > 0 && (children, joins) != (END, END) {
                self.roots.push((level, number));
            }
        }
        while let Some((level, root)) = self.roots.pop() {
            self.walk_subtree(cfg, dominators, root, level);
        }
        self.phis.sort_unstable_by_key(|&block| cfg.number(block));
        &self.phis
    }

    #[inline]
    fn marks(&mut self, number: u32) -> &mut Marks {
        let marks = &mut self.marks[number as usize];
        if marks.variable != self.variable {
            *marks = Marks { variable: self.variable, children: END, joins: END, ..Marks::default() };
        }
        marks
    }

    #[inline]
    fn make_live(&mut self, number: u32) {
        if !std::mem::replace(&mut self.marks(number).live_in, true) {
            self.stack.push(number);
        }
    }

    fn spread_liveness(&mut self, cfg: &Cfg, dominators: &Dominators) {
        while let Some(mut number) = self.stack.pop() {
            // Unreachable blocks have no parent, so liveness ends there.
            while let Some((parent, _)) = dominators.parent_and_level(number) {
                let (link, above) = (self.links.len() as u32, self.marks(parent));
                let next = std::mem::replace(&mut above.children, link);
                let sources = cfg.predecessor_numbers(number);
                // Most blocks have one way in, which is from their dominator.
                if sources.len() == 1 {
                    let goes_on = !above.defines & !above.live_in;
                    above.live_in |= goes_on;
                    self.links.push((number, next));
                    if !goes_on {
                        break;
                    }
                    number = parent;
                    continue;
                }
                self.links.push((number, next));
                for &source in sources {
                    let (link, marks) = (self.links.len() as u32, self.marks(source));
                    let is_new = !marks.defines && !std::mem::replace(&mut marks.live_in, true);
                    if source != parent {
                        let next = std::mem::replace(&mut marks.joins, link);
                        self.links.push((number, next));
                    }
                    if is_new {
                        self.stack.push(source);
                    }
                }
                break;
            }
        }
    }

    /// Puts a phi wherever an edge leaves what `root` dominates.
    fn walk_subtree(&mut self, cfg: &Cfg, dominators: &Dominators, root: u32, root_level: u32) {
        let Self { marks: all, links, stack, roots, phis, .. } = self;
        let (all, links, mut next) = (&mut all[..], &links[..], Some(root));
        while let Some(number) = next.take().or_else(|| stack.pop()) {
            // Whatever is linked to has marks for this variable.
            let marks = &mut all[number as usize];
            if std::mem::replace(&mut marks.walked, true) {
                continue;
            }
            let Marks { mut children, mut joins, .. } = *marks;
            while let Some(&(target, later)) = links.get(joins as usize) {
                let level = level(dominators, target);
                if level <= root_level && !std::mem::replace(&mut all[target as usize].has_phi, true) {
                    phis.push(cfg.blocks()[target as usize]);
                    roots.push((level, target));
                }
                joins = later;
            }
            while let Some(&(child, later)) = links.get(children as usize) {
                if let Some(waiting) = next.replace(child) {
                    stack.push(waiting);
                }
                children = later;
            }
        }
    }
}

#[inline]
fn level(dominators: &Dominators, number: u32) -> u32 {
    dominators.parent_and_level(number).map_or(0, |(_, level)| level)
}

/// All the edges from one block to another.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    /// `NONE` for the function's entry.
    pub source: BlockId,
    pub target: BlockId,
    pub edges: u32,
    /// Whether `target` is reached for the first time, so that its instructions are to be renamed now.
    pub is_first: bool,
}

/// A depth-first walk over the reachable edges that knows what each variable holds on the way.
#[derive(Default)]
pub struct Renamer<T> {
    current: Vec<T>,
    undo: Vec<(u32, T)>,
    /// Each with the length that `undo` had at the end of its source.
    pending: Vec<(Arrival, usize)>,
    /// By block number: whether it was reached, and where in `pending` it was last put.
    blocks: Vec<(bool, usize)>,
    /// The block whose successors come next.
    renamed: Option<BlockId>,
}

impl<T: Copy> Renamer<T> {
    /// Starts at the entry, with these values for the variables from zero.
    pub fn start(&mut self, cfg: &Cfg, initial: impl Iterator<Item = T>) {
        self.current.clear();
        self.current.extend(initial);
        self.undo.clear();
        self.blocks.clear();
        self.blocks.resize(cfg.blocks().len(), (false, usize::MAX));
        self.pending.clear();
        self.pending.push((Arrival { source: BlockId::NONE, target: cfg.blocks()[0], edges: 1, is_first: true }, 0));
        self.renamed = None;
    }

    /// Moves along the next edges. The variables then hold what they did at the end of the source.
    #[inline]
    pub fn advance(&mut self, cfg: &Cfg) -> Option<Arrival> {
        if let Some(source) = self.renamed.take() {
            for &number in cfg.successor_numbers(cfg.number(source) as u32).iter().rev() {
                let (target, place) = (cfg.blocks()[number as usize], &mut self.blocks[number as usize].1);
                match self.pending.get_mut(*place) {
                    Some((known, _)) if (known.source, known.target) == (source, target) => known.edges += 1,
                    _ => {
                        *place = self.pending.len();
                        self.pending.push((Arrival { source, target, edges: 1, is_first: false }, self.undo.len()));
                    }
                }
            }
        }
        let (mut arrival, kept) = self.pending.pop()?;
        self.undo[kept..].iter().rev().for_each(|&(variable, old)| self.current[variable as usize] = old);
        self.undo.truncate(kept);
        arrival.is_first = !std::mem::replace(&mut self.blocks[cfg.number(arrival.target)].0, true);
        self.renamed = arrival.is_first.then_some(arrival.target);
        Some(arrival)
    }

    #[inline]
    pub fn get(&self, variable: u32) -> T {
        self.current[variable as usize]
    }

    #[inline]
    pub fn set(&mut self, variable: u32, value: T) {
        self.undo.push((variable, std::mem::replace(&mut self.current[variable as usize], value)));
    }
}
