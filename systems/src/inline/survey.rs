//! Walking a callee as one call would run it: which blocks it can reach, and which values are constant.
//!
//! The cost model prices the instructions that the walk shows it, and inlining copies just those.

use std::ops::ControlFlow;

use ecsir_engine::*;

use super::callee::Summary;
use super::facts::{Fact, fold};

#[derive(Clone, Copy, Default)]
struct BlockState {
    is_live: bool,
    /// The one successor that it can have, if its branch is decided.
    only_successor: BlockId,
    dead_edges_in: u32,
}

/// The result of the last walk. Its tables are reused, and only what a walk touched is cleared.
#[derive(Default)]
pub(super) struct Survey {
    pub args: Vec<Fact>,
    first_arg: usize,
    first_inst: usize,
    first_block: usize,
    insts: Vec<Fact>,
    blocks: Vec<BlockState>,
    known_insts: Vec<usize>,
    touched_blocks: Vec<usize>,
    /// The live blocks, each after those that dominate it.
    pub order: Vec<BlockId>,
    dying: Vec<BlockId>,
}

impl Survey {
    /// Walks `func` with the facts in `args`, and shows `visit` each live instruction once its fact is known.
    pub fn walk<B>(
        &mut self,
        view: &View<'_>,
        func: FuncId,
        summary: &Summary,
        mut visit: impl FnMut(&Self, InstId) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        self.reset(view, func, summary);
        self.reach(view.func(func).entry);
        let mut done = 0;
        while let Some(&block) = self.order.get(done) {
            done += 1;
            for inst in view.insts(block) {
                match view.opcode(inst) {
                    Opcode::Br | Opcode::Switch => self.decide(view, summary, inst),
                    _ => self.evaluate(view, summary, inst),
                }
                visit(self, inst)?;
            }
            match self.only_successor(block) {
                Some(successor) => self.reach(successor),
                None => view.successors(block).for_each(|successor| self.reach(successor)),
            }
        }
        ControlFlow::Continue(())
    }

    fn reset(&mut self, view: &View<'_>, func: FuncId, summary: &Summary) {
        self.known_insts.drain(..).for_each(|index| self.insts[index] = Fact::Unknown);
        self.touched_blocks.drain(..).for_each(|index| self.blocks[index] = BlockState::default());
        self.order.clear();
        let (rows, body) = (view.packed_rows(func), view.func(func));
        (self.first_arg, self.first_inst, self.first_block) = (body.first_arg.index(), rows.start, body.entry.index());
        self.insts.resize(self.insts.len().max(rows.len()), Fact::Unknown);
        self.blocks.resize(self.blocks.len().max(summary.edges_in.len()), BlockState::default());
    }

    #[inline]
    pub fn fact(&self, tables: &Tables, value: Value) -> Fact {
        match value.kind() {
            ValueKind::Inst(inst) => self.insts[inst.index() - self.first_inst],
            ValueKind::Arg(arg) => self.args[arg.index() - self.first_arg],
            _ => Fact::of_constant(tables, value),
        }
    }

    #[inline]
    pub fn is_live(&self, block: BlockId) -> bool {
        self.blocks[block.index() - self.first_block].is_live
    }

    #[inline]
    pub fn only_successor(&self, block: BlockId) -> Option<BlockId> {
        self.blocks[block.index() - self.first_block].only_successor.some()
    }

    fn state(&mut self, block: BlockId) -> &mut BlockState {
        self.touched_blocks.push(block.index() - self.first_block);
        &mut self.blocks[block.index() - self.first_block]
    }

    fn reach(&mut self, block: BlockId) {
        if !self.is_live(block) {
            self.state(block).is_live = true;
            self.order.push(block);
        }
    }

    fn evaluate(&mut self, view: &View<'_>, summary: &Summary, inst: InstId) {
        let fact = |value: Value| self.fact(view.tables, value);
        let known = match (view.opcode(inst), view.operands(inst)) {
            (Opcode::Phi, _) => self.merge(view, summary, inst),
            (Opcode::GetElementPtr, &[base, ref indices @ ..]) => Some(fact(base)).filter(|base| {
                let stays_inside = view.op(inst).flags().contains(Flags::INBOUNDS) && view.ty(inst) == TypeId::PTR;
                matches!(base, Fact::Slot(_)) && stays_inside && indices.iter().all(|&index| fact(index).is_constant())
            }),
            _ => fold(view, inst, fact),
        };
        if let Some(known) = known {
            self.known_insts.push(inst.index() - self.first_inst);
            self.insts[inst.index() - self.first_inst] = known;
        }
    }

    /// What a phi is if every edge that is not known to be dead brings the same.
    fn merge(&self, view: &View<'_>, summary: &Summary, phi: InstId) -> Option<Fact> {
        let may_come_from = |from: BlockId| {
            let index = from.index() - self.first_block;
            let is_dead = index > 0 && self.blocks[index].dead_edges_in == summary.edges_in[index];
            !is_dead && self.only_successor(from).is_none_or(|only| only == view.parent(phi))
        };
        let incoming = view.incoming(phi).filter(|&(value, from)| value != phi.into() && may_come_from(from));
        let mut facts = incoming.map(|(value, _)| self.fact(view.tables, value));
        facts.next().filter(|&first| first != Fact::Unknown && facts.all(|fact| fact == first))
    }

    /// Finds the one way that a branch on a constant goes, and the blocks that only its other ways lead to.
    fn decide(&mut self, view: &View<'_>, summary: &Summary, branch: InstId) {
        let &[condition, first, ref rest @ ..] = view.operands(branch) else { return };
        let Fact::Int(bits) = self.fact(view.tables, condition) else { return };
        let target = match *rest {
            [if_false] => [if_false, first][bits as usize],
            _ => {
                let case = rest.as_chunks().0.iter().find(|[case, _]| view.tables.as_u64(*case) == Some(bits));
                case.map_or(first, |&[_, target]| target)
            }
        };
        let (block, target) = (view.parent(branch), BlockId(target.0));
        self.state(block).only_successor = target;
        self.dying.extend(view.successors(block).filter(|&successor| successor != target));
        while let Some(successor) = self.dying.pop() {
            let edges = summary.edges_in[successor.index() - self.first_block];
            let state = self.state(successor);
            state.dead_edges_in += 1;
            if state.dead_edges_in == edges {
                self.dying.extend(view.successors(successor));
            }
        }
    }
}
