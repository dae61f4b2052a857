//! Which code can execute.
//!
//! Every body is explored from its entry on the assumption that no function returns or unwinds. The code after a call
//! waits until its callee is seen to do so, which visits each block and each call once.

use ecsir_engine::*;
use rayon::prelude::*;

use super::{LiveBody, Summary};
use crate::attributor::program::{Program, has_module_flag};

/// How far control gets in one block.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    /// The index of its first call in the summary.
    pub first_call: u32,
    /// The row after its last live instruction; zero if it is never entered.
    pub end: u32,
    /// Control leaves it by the ordinary edges.
    completes: bool,
    /// Control leaves it by the unwind edge of its `invoke`.
    unwinds: bool,
    /// The one ordinary edge that is taken, if the terminator has a choice but no doubt.
    only: BlockId,
}

impl Reach {
    pub fn unexplored(first_call: usize) -> Self {
        Self { first_call: first_call as u32, end: 0, completes: false, unwinds: false, only: BlockId::NONE }
    }

    fn leads_to(&self, target: BlockId) -> bool {
        self.completes && (self.only.is_none() || self.only == target)
    }
}

impl<'a> LiveBody<'a> {
    /// Whether control can take the edge from `from` to `to`, which must be one.
    #[inline]
    pub fn is_live_edge(&self, from: BlockId, to: BlockId) -> bool {
        let reach = &self.summary.blocks[from.index()];
        reach.leads_to(to) || (reach.unwinds && to != reach.only)
    }

    #[inline]
    pub fn live_successors(&self, block: BlockId) -> impl Iterator<Item = BlockId> + use<'a, '_> {
        self.view.successors(block).filter(move |&target| self.is_live_edge(block, target))
    }

    /// The live instructions of a block.
    #[inline]
    pub fn insts(&self, block: BlockId) -> impl DoubleEndedIterator<Item = InstId> + use<'a> {
        let (rows, ops) = (
            self.view.block(block).first.index()..self.summary.blocks[block.index()].end as usize,
            self.view.columns.ops,
        );
        rows.filter(move |&row| !ops[row].opcode().is_debug_record()).map(InstId::new)
    }

    /// Whether control never gets past this call by returning from it.
    pub fn stops_at(&self, call: InstId) -> bool {
        let reach = &self.summary.blocks[self.view.parent(call).index()];
        !reach.completes && reach.end as usize == call.index() + 1
    }
}

/// Whether this terminator hands an exception to the caller.
pub fn leaves_function(view: &View<'_>, inst: InstId) -> bool {
    match view.opcode(inst) {
        Opcode::Resume => true,
        Opcode::CleanupRet => view.operands(inst).len() == 1,
        Opcode::CatchSwitch => !view.op(inst).is_marked(),
        _ => false,
    }
}

/// Whether an exception from this call can get past the function without a terminator handing it on. The unwinder's
/// search for a handler passes cleanups and catches of other types.
pub fn unwinds_past(view: &View<'_>, call: InstId) -> bool {
    let Some(pad) = unwind_block(view, call) else { return true };
    let Some(pad) = view.insts(pad).find(|&inst| view.opcode(inst) != Opcode::Phi) else { return true };
    let catches_all = |&clause: &Value| match view.tables.ty(view.type_of(clause)) {
        Type::Array { len, .. } => len == 0,
        _ => view.tables.is_zero(clause),
    };
    match view.opcode(pad) {
        Opcode::LandingPad => !view.operands(pad).iter().any(catches_all),
        opcode => opcode == Opcode::CleanupPad,
    }
}

fn unwind_block(view: &View<'_>, call: InstId) -> Option<BlockId> {
    (view.opcode(call) == Opcode::Invoke).then(|| view.successors(view.parent(call)).nth(1)).flatten()
}

/// The only ordinary successor of a terminator that has several.
fn decided_successor(view: &View<'_>, terminator: InstId) -> Option<BlockId> {
    let is_int = |value: Value| matches!(view.tables.as_const(value), Some(Const::Int(_)));
    match (view.opcode(terminator), view.operands(terminator)) {
        (Opcode::Br, &[condition, then, otherwise]) => {
            (if view.tables.as_u64(condition)? != 0 { then } else { otherwise }).as_block()
        }
        (Opcode::Switch, &[value, default, ref cases @ ..]) if is_int(value) => {
            cases.as_chunks().0.iter().find(|[case, _]| *case == value).map_or(default, |&[_, block]| block).as_block()
        }
        _ => None,
    }
}

/// A way for control to come back from a function.
#[derive(Clone, Copy)]
enum Exit {
    Return,
    Unwind,
}

/// Something that has turned out to be possible: a call, by its chunk and its index there, comes back in this way.
#[derive(Clone, Copy)]
struct Comeback(ChunkId, u32, Exit);

#[derive(Clone, Default)]
struct Outcome {
    seen: bool,
    waiting: Vec<Comeback>,
}

struct Explorer<'a> {
    program: &'a Program,
    views: Vec<View<'a>>,
    summaries: &'a mut [Summary],
    /// By global, then by [`Exit`].
    outcomes: Vec<[Outcome; 2]>,
    comebacks: Vec<Comeback>,
    entered: Vec<(ChunkId, BlockId)>,
    /// Hardware faults unwind too, so `nounwind` does not rule out an unwind edge.
    is_asynchronous: bool,
}

/// Fills in each block's reach, and drops the calls that cannot execute.
pub(super) fn explore(program: &mut Program) {
    let mut summaries = std::mem::take(&mut program.summaries);
    let mut explorer = Explorer {
        program,
        views: program.module.views().collect(),
        summaries: &mut summaries,
        outcomes: vec![Default::default(); program.symbols.len()],
        comebacks: Vec::new(),
        entered: Vec::new(),
        is_asynchronous: has_module_flag(&program.module, "eh-asynch"),
    };
    for place in program.symbols.iter().filter_map(|symbol| symbol.global.body) {
        explorer.enter(place.chunk, explorer.views[place.chunk.index()].func(place.func).entry);
        explorer.drain();
    }
    summaries.par_iter_mut().for_each(drop_dead_calls);
    program.summaries = summaries;
}

fn drop_dead_calls(Summary { calls, blocks, .. }: &mut Summary) {
    let mut kept = 0;
    for block in 0..blocks.len() {
        let end = blocks.get(block + 1).map_or(calls.len(), |next| next.first_call as usize);
        for index in std::mem::replace(&mut blocks[block].first_call, kept) as usize..end {
            calls[kept as usize] = calls[index];
            kept += u32::from(calls[index].inst.index() < blocks[block].end as usize);
        }
    }
    calls.truncate(kept as usize);
}

impl Explorer<'_> {
    fn drain(&mut self) {
        loop {
            if let Some((chunk, block)) = self.entered.pop() {
                self.walk(chunk, block, self.summaries[chunk.index()].blocks[block.index()].first_call);
            } else if let Some(Comeback(chunk, index, exit)) = self.comebacks.pop() {
                let inst = self.summaries[chunk.index()].calls[index as usize].inst;
                match exit {
                    Exit::Return => self.walk(chunk, self.views[chunk.index()].parent(inst), index + 1),
                    Exit::Unwind => self.unwind(chunk, inst),
                }
            } else {
                return;
            }
        }
    }

    fn reach(&mut self, chunk: ChunkId, block: BlockId) -> &mut Reach {
        &mut self.summaries[chunk.index()].blocks[block.index()]
    }

    fn enter(&mut self, chunk: ChunkId, block: BlockId) {
        if self.reach(chunk, block).end == 0 {
            self.reach(chunk, block).end = self.views[chunk.index()].block(block).first.index() as u32 + 1;
            self.entered.push((chunk, block));
        }
    }

    /// Goes on through `block` from its call with the index `first`.
    fn walk(&mut self, chunk: ChunkId, block: BlockId, first: u32) {
        let last = self.views[chunk.index()].block(block).last;
        let opcode = self.views[chunk.index()].opcode(last);
        if opcode == Opcode::Invoke {
            self.reach(chunk, block).only = self.views[chunk.index()].successors(block).next().unwrap_or_default();
        }
        for index in first..self.reach(chunk, BlockId::new(block.index() + 1)).first_call {
            let inst = self.summaries[chunk.index()].calls[index as usize].inst;
            self.reach(chunk, block).end = inst.index() as u32 + 1;
            let catches_faults = inst == last && self.catches_faults(chunk, block);
            if self.is_possible(Comeback(chunk, index, Exit::Unwind)) || catches_faults {
                self.unwind(chunk, inst);
            }
            let may_jump = inst == last && opcode == Opcode::CallBr;
            if !may_jump && !self.is_possible(Comeback(chunk, index, Exit::Return)) {
                return;
            }
        }
        let decided = decided_successor(&self.views[chunk.index()], last);
        let reach = self.reach(chunk, block);
        *reach = Reach { end: last.index() as u32 + 1, completes: true, only: decided.unwrap_or(reach.only), ..*reach };
        let reach = *reach;
        for target in self.views[chunk.index()].successors(block).filter(|&target| reach.leads_to(target)) {
            self.enter(chunk, target);
        }
        if opcode == Opcode::Ret {
            self.exit(chunk, last, Exit::Return);
        } else if leaves_function(&self.views[chunk.index()], last) {
            self.exit(chunk, last, Exit::Unwind);
        }
    }

    fn catches_faults(&self, chunk: ChunkId, block: BlockId) -> bool {
        let view = &self.views[chunk.index()];
        let personality = self.program.symbol(view.func(view.block(block).func).global).global.personality;
        let name = personality.as_global().map_or(&[][..], |personality| view.tables.global_name(personality));
        self.is_asynchronous || matches!(name, b"__C_specific_handler" | b"_except_handler3" | b"_except_handler4")
    }

    /// Whether a call is known to come back in this way. If it may yet turn out to, it is left waiting for that.
    fn is_possible(&mut self, comeback: Comeback) -> bool {
        let (Comeback(chunk, index, exit), program) = (comeback, self.program);
        let row = &self.summaries[chunk.index()].calls[index as usize];
        let denial = [AttrKind::NoReturn, AttrKind::NoUnwind][exit as usize];
        let callee = row.callee.some();
        if program.set(row.own_attrs).has(denial) || callee.is_some_and(|id| program.declared_of(id).has(denial)) {
            return false;
        }
        let explored = callee.filter(|&id| program.symbol(id).opaque.is_none() && program.options.is_enabled(denial));
        let Some(outcome) = explored.map(|id| &mut self.outcomes[id.index()][exit as usize]) else { return true };
        if !outcome.seen {
            outcome.waiting.push(comeback);
        }
        outcome.seen
    }

    fn unwind(&mut self, chunk: ChunkId, call: InstId) {
        let view = &self.views[chunk.index()];
        let (block, pad, passes) = (view.parent(call), unwind_block(view, call), unwinds_past(view, call));
        if let Some(pad) = pad {
            self.reach(chunk, block).unwinds = true;
            self.enter(chunk, pad);
        }
        if passes {
            self.exit(chunk, call, Exit::Unwind);
        }
    }

    fn exit(&mut self, chunk: ChunkId, inst: InstId, exit: Exit) {
        let view = &self.views[chunk.index()];
        let outcome = &mut self.outcomes[view.func(view.func_of(inst)).global.index()][exit as usize];
        outcome.seen = true;
        self.comebacks.extend(std::mem::take(&mut outcome.waiting));
    }
}
