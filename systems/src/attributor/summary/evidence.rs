//! What must hold of a value because an instruction would otherwise have undefined behaviour.
//!
//! This knowledge flows from callees to callers and is built up from nothing. It is never assumed: a function that
//! passes its argument to itself for ever demands nothing of it.

use bevy_ecs::prelude::{Res, ResMut, Resource};
use ecsir_engine::*;

use super::demand::{Demand, demands, nonnull_edge};
use super::{CallGraph, LiveBody};
use crate::attributor::Reason;
use crate::attributor::kinds::{NoFree, NoSync, NoUnwind, WillReturn};
use crate::attributor::lattice::Lattice;
use crate::attributor::program::{FactNode, Program};
use crate::attributor::rules::Cause;
use crate::attributor::solver::{Solved, States};

/// A demand on an argument that is sure to be made, and by what.
#[derive(Clone, Copy)]
pub(super) struct Need {
    pub demand: Demand,
    /// For definedness, being non-null, alignment and size: the instruction, and the argument that it passes to.
    sources: [(InstId, FactNode); 4],
}

impl Need {
    const NOTHING: Self = Self { demand: Demand::WORST, sources: [(InstId::NONE, FactNode::UNKNOWN); 4] };
    /// Of a path that has undefined behaviour anyway.
    const ANYTHING: Self = Self { demand: Demand::BEST, ..Self::NOTHING };

    /// Becomes `demand`, and takes `sources` for each part that this changes.
    fn change(&mut self, demand: Demand, sources: [(InstId, FactNode); 4]) {
        let parts = |it: Demand| [it.is_defined.into(), it.is_nonnull.into(), it.align.log2(), it.bytes];
        let (old, new) = (parts(std::mem::replace(&mut self.demand, demand)), parts(demand));
        for (part, source) in self.sources.iter_mut().enumerate() {
            if old[part] != new[part] || source.0.is_none() {
                *source = sources[part];
            }
        }
    }
}

/// A demand that holds from the row `from` of `block` on, and in all that the block dominates.
#[derive(Clone, Copy)]
struct Witness {
    demand: Demand,
    block: BlockId,
    from: u32,
    inst: InstId,
    /// One more than the index of the value's next witness, or zero.
    next: u32,
}

#[derive(Default)]
struct Witnesses {
    all: Vec<Witness>,
    /// By instruction, then by argument: one more than the index of its first witness, or zero.
    first: Vec<u32>,
    /// By instruction: nothing frees memory between this row and it. Zero if nothing does since the function began.
    intact_from: Vec<u32>,
}

#[derive(Resource, Default)]
pub struct Evidence {
    /// By position, for arguments.
    needs: Vec<Need>,
    /// By chunk.
    witnesses: Vec<Witnesses>,
}

/// The arguments of one function that are followed, and the witnesses of one value that are heard.
const MAX_ARGUMENTS: usize = 64;
const MAX_WITNESSES: usize = 24;

impl Evidence {
    /// What the body of its function requires of an argument, and why, for the fact `kind`.
    pub fn required(&self, body: &LiveBody<'_>, argument: FactNode, kind: AttrKind) -> (Demand, Cause) {
        let need = &self.needs[argument.index()];
        let parts = [AttrKind::NoUndef, AttrKind::NonNull, AttrKind::Align];
        let (inst, on) = need.sources[parts.iter().position(|&part| part == kind).unwrap_or(parts.len())];
        (need.demand, Cause { on, ..body.cause(inst, Reason::Required) })
    }

    /// The demands on `value` that are met whenever `at` executes, each with the instruction that makes it.
    pub fn witnessed<'a>(
        &'a self,
        body: &'a LiveBody<'_>,
        value: Value,
        at: InstId,
    ) -> impl Iterator<Item = (Demand, InstId)> + 'a {
        let (witnesses, block) = (&self.witnesses[body.chunk.index()], body.view.parent(at));
        let get = |number: u32| witnesses.all.get(number.checked_sub(1)? as usize);
        let first = value_index(&body.view, value).and_then(|index| get(witnesses.first[index]));
        let heard = std::iter::successors(first, move |witness| get(witness.next)).take(MAX_WITNESSES);
        let valid = heard.filter(move |witness| match witness.block == block {
            true => witness.from as usize <= at.index(),
            false => body.dominates(witness.block, block),
        });
        valid.map(move |witness| {
            let is_intact = witness.demand.bytes == 0 || self.is_intact(body, witness.inst, 0, at);
            (if is_intact { witness.demand } else { witness.demand.with_bytes(0) }, witness.inst)
        })
    }

    /// Whether no memory can be freed between the definition of `value` and `at`.
    pub fn survives(&self, body: &LiveBody<'_>, value: Value, at: InstId) -> bool {
        self.is_intact(body, value.as_inst().unwrap_or_default(), 1, at)
    }

    fn is_intact(&self, body: &LiveBody<'_>, since: InstId, rows_after: usize, at: InstId) -> bool {
        let intact_from = self.witnesses[body.chunk.index()].intact_from[at.index()] as usize;
        let is_near = since.is_some() && body.view.parent(since) == body.view.parent(at);
        intact_from == 0 || (is_near && since.index() + rows_after >= intact_from)
    }
}

fn value_index(view: &View<'_>, value: Value) -> Option<usize> {
    value.as_inst().map(InstId::index).or(value.as_arg().map(|arg| view.columns.ops.len() + arg.index()))
}

/// The facts that say whether control passes a call, and whether memory outlasts it.
struct Passage<'a> {
    nounwind: States<'a, NoUnwind>,
    willreturn: States<'a, WillReturn>,
    nofree: States<'a, NoFree>,
    nosync: States<'a, NoSync>,
}

impl Passage<'_> {
    /// Whether the instruction after `inst` may never execute.
    #[inline]
    fn may_stop(&self, body: &LiveBody<'_>, inst: InstId) -> bool {
        body.call(inst).map_or(body.is_volatile(inst), |site| {
            !(self.nounwind.at_call(&site) && self.willreturn.at_call(&site))
                || site.memory_intrinsic_volatility() == Some(true)
        })
    }

    /// Whether `inst` may free memory, or let another thread do so.
    #[inline]
    fn may_free(&self, body: &LiveBody<'_>, inst: InstId) -> bool {
        body.call(inst).map_or_else(
            || NoSync::objection(body, inst).is_some(),
            |site| {
                let is_plain_copy = site.memory_intrinsic_volatility() == Some(false);
                // These end the life of stack slots, or come back after anything may have happened.
                let unwinds_stack = site.intrinsic() == Some(Intrinsic::StackRestore)
                    || site.has(AttrPosition::Function, AttrKind::ReturnsTwice);
                unwinds_stack || !(is_plain_copy || (self.nofree.at_call(&site) && self.nosync.at_call(&site)))
            },
        )
    }
}

/// Finds what each function requires of its arguments, callees first, and then the witnesses of every body.
pub fn gather_evidence(
    program: Res<Program>,
    graph: Res<CallGraph>,
    (nounwind, willreturn): (Solved<NoUnwind>, Solved<WillReturn>),
    (nofree, nosync): (Solved<NoFree>, Solved<NoSync>),
    mut evidence: ResMut<Evidence>,
) {
    let passage = Passage {
        nounwind: nounwind.states(),
        willreturn: willreturn.states(),
        nofree: nofree.states(),
        nosync: nosync.states(),
    };
    let mut needs = vec![Need::NOTHING; program.slots.len()];
    let mut scratch = Region::default();
    for &row in graph.direct.order() {
        let symbol = &program.symbols[row as usize];
        if let Some(body) =
            (symbol.opaque.is_none() && symbol.arity() > 0).then(|| program.body(GlobalId::new(row as usize))).flatten()
        {
            let found = scratch.needs_at_entry(&body, &passage, &needs).iter();
            let meaningful = body.arg_nodes().zip(found).filter(|(_, need)| need.demand != Demand::BEST);
            meaningful.for_each(|(node, &need)| needs[node.index()] = need);
        }
    }
    let witnesses = program.per_chunk(|chunk| Witnesses::new(&program, chunk, &passage, &needs));
    *evidence = Evidence { needs, witnesses };
}

/// The blocks that control reaches from the entry without passing anything that may stop it.
#[derive(Default)]
struct Region {
    /// Each block, with the instruction that may stop control in it.
    blocks: Vec<(BlockId, Option<InstId>)>,
    /// By block number: one more than its index in `blocks`, or zero.
    indices: Vec<usize>,
    /// For each of `blocks`, for each argument.
    needs: Vec<Need>,
}

impl Region {
    /// What every path from the entry requires of each argument. A path that goes round a loop requires no more than
    /// it has so far, since the loop may not end.
    fn needs_at_entry(&mut self, body: &LiveBody<'_>, passage: &Passage<'_>, callees: &[Need]) -> &[Need] {
        let (view, width) = (&body.view, MAX_ARGUMENTS.min(body.symbol.arity() as usize));
        self.blocks.clear();
        self.indices.clear();
        self.indices.resize(body.blocks().len(), 0);
        self.indices[0] = 1;
        for (number, &block) in body.blocks().iter().enumerate() {
            if self.indices[number] != 0 {
                let stop = body.insts(block).find(|&inst| passage.may_stop(body, inst));
                self.blocks.push((block, stop));
                self.indices[number] = self.blocks.len();
                let onward = body.live_successors(block).map(|next| body.number(next));
                onward.filter(|&next| next > number && stop.is_none()).for_each(|next| self.indices[next] = 1);
            }
        }

        self.needs.clear();
        self.needs.resize(self.blocks.len() * width, Need::NOTHING);
        for (index, &(block, stop)) in self.blocks.iter().enumerate().rev() {
            let (own, later) = self.needs[index * width..].split_at_mut(width);
            let last = view.block(block).last;
            let stays = view.opcode(last) != Opcode::Ret && !super::leaves_function(view, last);
            if stop.is_none() && stays && body.live_successors(block).all(|next| body.number(next) > body.number(block))
            {
                own.fill(Need::ANYTHING);
                for next in body.live_successors(block) {
                    let theirs = &later[(self.indices[body.number(next)] - index - 2) * width..];
                    own.iter_mut()
                        .zip(theirs)
                        .for_each(|(own, theirs)| own.change(own.demand.meet(theirs.demand), theirs.sources));
                }
            }
            for inst in body.insts(block).take_while(|&inst| stop.is_none_or(|stop| inst <= stop)) {
                demands(body, inst, callees, |value, demand, on| {
                    if let Some(need) = value.as_arg().and_then(|arg| own.get_mut(view.arg_number(arg))) {
                        need.change(need.demand.join(demand), [(inst, on); 4]);
                    }
                });
            }
        }
        &self.needs[..width]
    }
}

impl Witnesses {
    fn new(program: &Program, chunk: ChunkId, passage: &Passage<'_>, needs: &[Need]) -> Self {
        let columns = program.module.view(chunk).columns;
        let mut witnesses = Self {
            all: Vec::new(),
            first: vec![0; columns.ops.len() + columns.args.len()],
            intact_from: vec![0; columns.ops.len()],
        };
        let (mut last, mut after_free) = (witnesses.first.clone(), Vec::new());
        for body in program.bodies(chunk) {
            witnesses.add_body(&body, passage, needs, &mut last, &mut after_free);
        }
        witnesses
    }

    /// `last` holds each value's last witness as `first` holds its first; `after_free` is scratch, by block number.
    fn add_body(
        &mut self,
        body: &LiveBody<'_>,
        passage: &Passage<'_>,
        needs: &[Need],
        last: &mut [u32],
        after_free: &mut Vec<bool>,
    ) {
        let view = &body.view;
        after_free.clear();
        after_free.resize(body.blocks().len(), false);
        if !(passage.nofree.proved(body.node()) && passage.nosync.proved(body.node())) {
            body.back_edges().for_each(|(_, header)| after_free[body.number(header)] = true);
        }
        let Self { all, first, intact_from } = self;
        let mut add = |value: Value, witness: Witness, intact: u32| {
            let Some(index) = value_index(view, value).filter(|_| !body.is_slot(value)) else { return };
            let says_as_much = |earlier: &Witness| {
                let is_fresh = earlier.block == witness.block && earlier.inst.index() >= intact as usize;
                earlier.demand.implies(witness.demand)
                    && body.dominates(earlier.block, witness.block)
                    && (witness.demand.bytes == 0 || is_fresh)
            };
            if [first[index], last[index]].iter().any(|&number| number != 0 && says_as_much(&all[number as usize - 1]))
            {
                return;
            }
            all.push(witness);
            match std::mem::replace(&mut last[index], all.len() as u32).checked_sub(1) {
                Some(previous) => all[previous as usize].next = last[index],
                None => first[index] = last[index],
            }
        };
        for (number, &block) in body.blocks().iter().enumerate() {
            let mut from = view.block(block).first.index() as u32;
            let mut intact = if after_free[number] { from } else { 0 };
            for inst in body.insts(block) {
                intact_from[inst.index()] = intact;
                demands(body, inst, needs, |value, demand, _| {
                    add(value, Witness { demand, block, from, inst, next: 0 }, intact)
                });
                if passage.may_stop(body, inst) {
                    from = inst.index() as u32 + 1;
                }
                if passage.may_free(body, inst) {
                    intact = inst.index() as u32 + 1;
                }
            }
            body.live_successors(block).for_each(|next| after_free[body.number(next)] |= intact != 0);
            let inst = view.block(block).last;
            if let Some((pointer, block)) = nonnull_edge(body, inst).filter(|&(_, target)| body.entrances(target) == 1)
            {
                add(pointer, Witness { demand: Demand::NONNULL, block, from: 0, inst, next: 0 }, intact);
            }
        }
    }
}
