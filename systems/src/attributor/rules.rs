//! The rules that a kind of fact draws from the bodies of one chunk.

use ecsir_engine::{AttrKind, AttrPosition, ChunkId, GlobalId, InstId, Value, ValueKind};

use super::Reason;
use super::lattice::Lattice;
use super::program::{FactNode, Program};
use super::solver::Kind;
use super::summary::{LiveBody, LiveCall};

/// What a rule stands for in an explanation.
#[derive(Clone, Copy, Debug)]
pub struct Cause {
    pub reason: Reason,
    /// The function that holds `inst`.
    pub scope: GlobalId,
    /// `NONE` if no one instruction is the cause.
    pub inst: InstId,
    /// The node whose state it passes on.
    pub on: FactNode,
    /// The kind of that state, if it is not the kind being solved.
    pub fact: Option<AttrKind>,
}

impl Default for Cause {
    fn default() -> Self {
        Self::general(Reason::NothingAgainst)
    }
}

impl Cause {
    pub const fn general(reason: Reason) -> Self {
        Self { reason, scope: GlobalId::NONE, inst: InstId::NONE, on: FactNode::UNKNOWN, fact: None }
    }

    /// This cause, resting on a fact of another kind.
    pub const fn given(self, on: FactNode, fact: AttrKind) -> Self {
        Self { on, fact: Some(fact), ..self }
    }
}

/// `target` is at most `floor`, joined with what `edge` makes of `inputs`.
pub struct Rule<K: Kind> {
    pub target: FactNode,
    pub floor: K::State,
    pub edge: Option<K::Edge>,
    pub inputs: [FactNode; 2],
    pub cause: Cause,
}

/// The position `target` is at least `state`, whatever the rules say.
pub struct Grant<K: Kind> {
    pub target: FactNode,
    pub state: K::State,
    pub cause: Cause,
}

pub struct Rules<K: Kind> {
    rules: Vec<Rule<K>>,
    grants: Vec<Grant<K>>,
    /// Floating nodes are numbered from here, as if this chunk were the only one.
    position_count: u32,
    floating_count: u32,
    inst_count: usize,
    /// By instruction: one more than the number of its floating node, or zero. Empty until there is one.
    numbers: Vec<u32>,
    /// Instructions that have a node but were not yet handed out by [`Rules::next_floating`].
    pending: Vec<(InstId, FactNode)>,
    /// Some of the positions at which the fact is already ruled out, each at its row modulo the length.
    ruled_out: Box<[FactNode; 512]>,
    explain: bool,
}

impl<K: Kind> Rules<K> {
    pub fn new(program: &Program, chunk: ChunkId) -> Self {
        Self {
            rules: Vec::new(),
            grants: Vec::new(),
            position_count: program.slots.len() as u32,
            floating_count: 0,
            inst_count: program.module.view(chunk).columns.ops.len(),
            numbers: Vec::new(),
            pending: Vec::new(),
            ruled_out: Box::new([FactNode::UNKNOWN; 512]),
            explain: program.explain,
        }
    }

    /// Starts on the next body.
    pub fn next_body(&mut self) {
        self.pending.clear();
    }

    /// Whether further rules for `target` are known to be of no use.
    #[inline]
    pub fn is_ruled_out(&self, target: FactNode) -> bool {
        self.ruled_out[target.index() % self.ruled_out.len()] == target
    }

    /// Caps `target` at `state`.
    #[inline]
    pub fn limit(&mut self, target: FactNode, state: K::State, cause: Cause) {
        if self.is_ruled_out(target) {
            return;
        }
        if state == K::State::WORST && target.0 < self.position_count {
            self.ruled_out[target.index() % self.ruled_out.len()] = target;
        }
        if state != K::State::BEST || self.explain {
            self.rules.push(Rule { target, floor: state, edge: None, inputs: [FactNode::UNKNOWN; 2], cause });
        }
    }

    /// Rules the fact out at `target`.
    pub fn block(&mut self, target: FactNode, cause: Cause) {
        self.limit(target, K::State::WORST, cause);
    }

    /// Caps `target` by the state of `source`.
    #[inline]
    pub fn follow(&mut self, target: FactNode, source: FactNode, cause: Cause) {
        self.derive(target, K::State::WORST, K::Edge::default(), [source, FactNode::UNKNOWN], cause);
    }

    /// Caps `target` by `floor` joined with [`Kind::transfer`] of `inputs`. An explanation follows the first input.
    #[inline]
    pub fn derive(&mut self, target: FactNode, floor: K::State, edge: K::Edge, inputs: [FactNode; 2], cause: Cause) {
        if self.is_ruled_out(target) {
            return;
        }
        let cause = if cause.fact.is_some() { cause } else { Cause { on: inputs[0], ..cause } };
        self.rules.push(Rule { target, floor, edge: Some(edge), inputs, cause });
    }

    /// Caps `target` by the state of the result of the cause's instruction.
    pub fn follow_result(&mut self, target: FactNode, cause: Cause) {
        let result = self.floating(cause.inst);
        self.follow(target, result, cause);
    }

    /// Caps the function of `body` by the callee of `site`, unless the call itself states the fact.
    pub fn follow_callee(&mut self, body: &LiveBody<'_>, site: &LiveCall<'_>) {
        if !self.is_ruled_out(body.node()) && K::stated(site.declared(AttrPosition::Function)) != K::State::BEST {
            self.follow(body.node(), site.callee_node(AttrPosition::Function), body.call_cause(site));
        }
    }

    /// Makes `state` hold at the position `target`.
    pub fn grant(&mut self, target: FactNode, state: K::State, cause: Cause) {
        if state != K::State::WORST {
            self.grants.push(Grant { target, state, cause });
        }
    }

    /// A new floating node.
    pub fn fresh(&mut self) -> FactNode {
        self.floating_count += 1;
        FactNode(self.position_count + self.floating_count - 1)
    }

    /// The floating node of `inst`.
    #[inline]
    pub fn floating(&mut self, inst: InstId) -> FactNode {
        if self.numbers.is_empty() {
            self.numbers = vec![0; self.inst_count];
        }
        if self.numbers[inst.index()] == 0 {
            let node = self.fresh();
            self.numbers[inst.index()] = self.floating_count;
            self.pending.push((inst, node));
        }
        FactNode(self.position_count + self.numbers[inst.index()] - 1)
    }

    /// The node of an argument or instruction.
    #[inline]
    pub fn node_of(&mut self, body: &LiveBody<'_>, value: Value) -> FactNode {
        match value.kind() {
            ValueKind::Arg(arg) => body.arg_node(arg),
            ValueKind::Inst(inst) => self.floating(inst),
            _ => FactNode::UNKNOWN,
        }
    }

    /// An instruction of this body that was given a node, each one once.
    pub fn next_floating(&mut self) -> Option<(InstId, FactNode)> {
        self.pending.pop()
    }

    pub fn floating_count(&self) -> usize {
        self.floating_count as usize
    }

    /// Hands over the grants and the rules, with floating nodes moved past `earlier` ones of other chunks.
    pub fn take(&mut self, earlier: usize) -> (Vec<Grant<K>>, impl Iterator<Item = Rule<K>> + use<K>) {
        let first = self.position_count;
        let moved =
            move |node: FactNode| if node.0 < first { node } else { FactNode(node.0.saturating_add(earlier as u32)) };
        let rules = std::mem::take(&mut self.rules).into_iter().map(move |rule| Rule {
            target: moved(rule.target),
            inputs: rule.inputs.map(moved),
            cause: Cause { on: moved(rule.cause.on), ..rule.cause },
            ..rule
        });
        (std::mem::take(&mut self.grants), rules)
    }

    pub fn into_numbers(self) -> Vec<u32> {
        self.numbers
    }
}
