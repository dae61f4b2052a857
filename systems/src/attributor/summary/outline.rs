//! The live part of each body, sorted into the lists that the kinds of fact go through.

use std::ops::Range;

use ecsir_engine::analysis::{Cfg, Dominators};
use ecsir_engine::*;

use super::LiveBody;
use super::address::Addresses;
use super::flows::Flow;
use crate::attributor::program::Program;

#[derive(Default)]
pub(super) struct Outline {
    /// By [`FuncId`].
    extents: Vec<Extent>,
    /// By [`BlockId`].
    ranks: Vec<Rank>,
    order: Vec<BlockId>,
    effects: Vec<InstId>,
    exits: Vec<InstId>,
    flows: Vec<Flow>,
    pub addresses: Addresses,
}

/// One function's part of each list.
#[derive(Clone, Default)]
struct Extent {
    order: Range<usize>,
    effects: Range<usize>,
    exits: Range<usize>,
    flows: Range<usize>,
    has_frame: bool,
}

/// A live block's place in its function.
#[derive(Clone, Default)]
struct Rank {
    /// In reverse postorder.
    number: u32,
    /// The blocks that it dominates, in a preorder of the dominator tree.
    subtree: Range<u32>,
    /// The number of live edges that lead to it.
    entrances: u32,
}

impl Outline {
    pub fn new(program: &Program, chunk: ChunkId) -> Self {
        let columns = program.module.view(chunk).columns;
        let mut outline = Self {
            extents: vec![Extent::default(); columns.funcs.len()],
            ranks: vec![Rank::default(); columns.blocks.len()],
            addresses: Addresses::new(columns.ops.len()),
            ..Self::default()
        };
        let (mut cfg, mut dominators) = (Cfg::default(), Dominators::default());
        for body in program.bodies(chunk) {
            cfg.compute_from(body.view.blocks(body.func), |block| body.live_successors(block));
            dominators.compute(&cfg);
            outline.add(&body, &cfg, &dominators);
        }
        outline
    }

    fn add(&mut self, body: &LiveBody<'_>, cfg: &Cfg, dominators: &Dominators) {
        use Opcode::*;
        let starts = [self.order.len(), self.effects.len(), self.exits.len(), self.flows.len()];
        let mut has_frame = body.arg_nodes().any(|arg| body.program.declared(arg).is_passed_in_memory());
        self.order.extend(cfg.reverse_postorder());
        for (number, &block) in (0..).zip(cfg.reverse_postorder()) {
            let (subtree, entrances) = (dominators.subtree(block), cfg.predecessors(block).len() as u32);
            self.ranks[block.index()] = Rank { number, subtree: subtree.start as u32..subtree.end as u32, entrances };
            for inst in body.insts(block) {
                match body.view.opcode(inst) {
                    Load | Store | Fence | CmpXchg | AtomicRmw | VaArg | CatchPad | CatchRet => self.effects.push(inst),
                    Ret | Resume | CleanupRet | CatchSwitch => self.exits.push(inst),
                    Alloca => has_frame = true,
                    _ => {}
                }
                self.addresses.add(body, inst);
            }
        }
        self.addresses.settle(body);
        if body.symbol.opaque.is_none() {
            let insts = cfg.reverse_postorder().iter().flat_map(|&block| body.insts(block));
            insts.for_each(|inst| super::flows::add(body, &self.addresses, inst, &mut self.flows));
        }
        self.extents[body.func.index()] = Extent {
            order: starts[0]..self.order.len(),
            effects: starts[1]..self.effects.len(),
            exits: starts[2]..self.exits.len(),
            flows: starts[3]..self.flows.len(),
            has_frame,
        };
    }
}

impl<'a> LiveBody<'a> {
    fn extent(&self) -> &'a Extent {
        &self.summary.outline.extents[self.func.index()]
    }

    fn rank(&self, block: BlockId) -> &'a Rank {
        &self.summary.outline.ranks[block.index()]
    }

    /// The live blocks in reverse postorder.
    pub fn blocks(&self) -> &'a [BlockId] {
        &self.summary.outline.order[self.extent().order.clone()]
    }

    /// A live block's index in [`LiveBody::blocks`].
    #[inline]
    pub fn number(&self, block: BlockId) -> usize {
        self.rank(block).number as usize
    }

    /// The number of live edges that lead to `block`.
    pub fn entrances(&self, block: BlockId) -> u32 {
        self.rank(block).entrances
    }

    #[inline]
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        self.rank(dominator).subtree.contains(&self.rank(block).subtree.start)
    }

    /// The live edges that go against [`LiveBody::blocks`]. Every cycle has one.
    pub fn back_edges(&self) -> impl Iterator<Item = (BlockId, BlockId)> + use<'a, '_> {
        let edges = self.blocks().iter().flat_map(|&from| self.live_successors(from).map(move |to| (from, to)));
        edges.filter(|&(from, to)| self.number(to) <= self.number(from))
    }

    /// The live instructions other than calls that touch memory.
    pub fn effects(&self) -> &'a [InstId] {
        &self.summary.outline.effects[self.extent().effects.clone()]
    }

    /// The live terminators that may leave the function.
    pub fn exits(&self) -> &'a [InstId] {
        &self.summary.outline.exits[self.extent().exits.clone()]
    }

    /// Each live `ret` that has a value, with that value.
    pub fn returns(&self) -> impl Iterator<Item = (InstId, Value)> + use<'a> {
        let view = self.view;
        let rets = self.exits().iter().filter(move |&&exit| view.opcode(exit) == Opcode::Ret);
        rets.filter_map(move |&ret| Some((ret, *view.operands(ret).first()?)))
    }

    /// The uses of the pointers whose fate matters. Empty if nothing is deduced from this body.
    pub fn flows(&self) -> &'a [Flow] {
        &self.summary.outline.flows[self.extent().flows.clone()]
    }

    /// Whether it has stack memory that ends when it returns.
    pub fn has_frame(&self) -> bool {
        self.extent().has_frame
    }
}
