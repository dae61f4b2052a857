//! What the facts about values share: they travel from operands to results, from each `ret` to the returned position,
//! and from all calls of a closed function to its arguments.

use ecsir_engine::*;

use crate::attributor::prelude::*;

use super::Returned;
use super::returned::Identity;

/// A kind of fact that describes a value, not what is done with it.
pub trait ValueFact: Kind {
    /// Whether the fact about a pointer follows from that about its base.
    const FOLLOWS_OFFSETS: bool = true;

    /// Whether it says that the value is not poison. The other facts hold of poison too.
    const EXCLUDES_POISON: bool = false;
    /// Whether it still holds when a broker makes the call, at any later time.
    const SURVIVES_RELAYS: bool = true;

    /// Whether what the body requires of this argument may be written as its attribute.
    fn accepts_demands(_body: &LiveBody<'_>, _argument: FactNode) -> bool {
        true
    }

    /// `edge` for what is known to hold at the user itself.
    fn offset_only(edge: Self::Edge) -> Self::Edge {
        edge
    }

    /// What is known of a value that meets `demand`.
    fn demanded(demand: &Demand) -> Self::State;

    /// What the attributes of a call's result or operand say of it.
    fn promised(declared: &Declared, _null_is_invalid: bool) -> Self::State {
        Self::stated(declared)
    }

    fn of_constant(body: &LiveBody<'_>, constant: Value) -> Self::State;

    /// How the fact gets from the base of `address` to `user`, and what holds there whatever the base is.
    fn edge(_tracer: &Tracer<'_, Self>, _address: &Address, _user: InstId) -> (Self::Edge, Self::State) {
        (Self::Edge::default(), Self::State::WORST)
    }

    /// Adds the rules for the result of `inst`. [`Tracer::define`] knows phis, selects and calls.
    fn define(tracer: &mut Tracer<'_, Self>, node: FactNode, inst: InstId);
}

/// The solved facts that tracing a value needs.
#[derive(bevy_ecs::system::SystemParam)]
pub struct Sources<'w, 's> {
    evidence: Res<'w, Evidence>,
    returned: Solved<'w, 's, Returned>,
}

/// Draws the rules of one kind from one body, following values back from where they matter.
pub struct Tracer<'a, K: Kind> {
    pub body: &'a LiveBody<'a>,
    pub rules: &'a mut Rules<K>,
    pub evidence: &'a Evidence,
    returned: &'a States<'a, Returned>,
}

/// Solves a kind of fact about values. `extra` adds its own rules for each body.
pub fn solve<K: ValueFact>(solver: &mut Solver<K>, sources: &Sources, extra: impl Fn(&mut Tracer<'_, K>) + Sync) {
    let (evidence, returned) = (&*sources.evidence, sources.returned.states());
    solver.solve(|body, rules| {
        let mut tracer = Tracer { body, rules, evidence, returned: &returned };
        extra(&mut tracer);
        tracer.interface();
        if body.symbol.reached {
            body.calls().for_each(|site| tracer.operands(&site));
        }
        while let Some((inst, node)) = tracer.rules.next_floating() {
            K::define(&mut tracer, node, inst);
        }
    });
}

/// Rules out facts from callers for the arguments of `body`, unless its callers are at least as well known as `least`.
pub fn block_unseen_callers<K: Kind>(body: &LiveBody<'_>, rules: &mut Rules<K>, least: Callers) {
    for arg in body.arg_nodes().filter(|arg| K::applies(&body.program.slots[arg.index()])) {
        let reason = match () {
            () if body.symbol.callers < least => Reason::UnknownCallers,
            () if !body.symbol.reached => Reason::NoCallers,
            () if body.program.declared(arg).is_passed_in_memory() => Reason::Abi,
            () => continue,
        };
        rules.block(arg, Cause::general(reason));
    }
}

/// Whether a load has an attachment that describes its result.
fn says_anything(body: &LiveBody<'_>, load: InstId) -> bool {
    use FixedKind::*;
    let mut kinds = body.view.attachments(load).iter().filter_map(|attachment| attachment.kind.fixed());
    kinds.any(|kind| matches!(kind, NonNull | NoUndef | Align | Dereferenceable | DereferenceableOrNull))
}

impl<K: ValueFact> Tracer<'_, K> {
    /// Whether rules for `position` can make a difference. An attribute that may make poison must still be proved.
    #[inline]
    fn is_open(&self, position: FactNode) -> bool {
        let (program, declared) = (self.body.program, self.body.program.declared(position));
        program.slots.get(position.index()).is_some_and(K::applies)
            && !self.rules.is_ruled_out(position)
            && (K::stated(declared) != K::State::BEST || declared.may_poison())
    }

    fn interface(&mut self) {
        let body = self.body;
        if body.symbol.opaque.is_some() {
            return;
        }
        block_unseen_callers(body, self.rules, Callers::Brokers);
        for arg in body.arg_nodes().filter(|&arg| K::accepts_demands(body, arg)) {
            let (demand, cause) = self.evidence.required(body, arg, K::ATTRS[0]);
            self.rules.grant(arg, K::demanded(&demand), cause);
        }
        if self.is_open(body.return_node()) {
            body.returns().for_each(|(ret, value)| self.require(body.return_node(), value, ret));
        }
    }

    fn operands(&mut self, site: &LiveCall<'_>) {
        let body = self.body;
        if site.callee.is_some_and(Symbol::is_closed) {
            (0..)
                .zip(site.args)
                .for_each(|(number, _)| self.pass(site, number, site.callee_node(AttrPosition::Param(number))));
        }
        for (callback, callee) in site.callbacks(&body.view).filter(|(_, callee)| callee.is_closed()) {
            for number in 0..callee.arity() {
                let target = callee.node(AttrPosition::Param(number));
                let ty = body.program.slots[target.index()].ty;
                let operand = callback.operand_number(&body.view, number);
                match operand
                    .filter(|&operand| body.view.type_of(site.args[operand as usize]) == ty && K::SURVIVES_RELAYS)
                {
                    Some(operand) => self.pass(site, operand, target),
                    None => self.rules.block(target, body.cause(site.inst, Reason::Relayed)),
                }
            }
        }
    }

    /// Caps `target` by the operand `number` of a call.
    fn pass(&mut self, site: &LiveCall<'_>, number: u32, target: FactNode) {
        if !self.is_open(target) {
            return;
        }
        let (value, declared) = (site.args[number as usize], site.declared(AttrPosition::Param(number)));
        if declared.is_passed_in_memory() {
            return self.rules.block(target, self.body.cause(site.inst, Reason::Abi));
        }
        let is_relayed = site.callee_node(AttrPosition::Param(number)) != target;
        let broker = self.body.program.declared(site.callee_node(AttrPosition::Param(number)));
        if K::EXCLUDES_POISON && (declared.may_poison() || (is_relayed && broker.may_poison())) {
            return self.rules.block(target, self.body.cause(site.inst, Reason::MayPoison));
        }
        let floor = K::promised(declared, self.body.null_is_invalid(value));
        self.require_or(target, value, site.inst, floor, FactNode::UNKNOWN);
    }

    /// Caps `target` by what holds of `value` when `user` executes.
    pub fn require(&mut self, target: FactNode, value: Value, user: InstId) {
        self.require_or(target, value, user, K::State::WORST, FactNode::UNKNOWN);
    }

    /// As [`Tracer::require`], where `floor` and the state of `also` hold of the value too.
    fn require_or(&mut self, target: FactNode, value: Value, user: InstId, floor: K::State, also: FactNode) {
        let body = self.body;
        let address = if K::FOLLOWS_OFFSETS { body.address(value) } else { Address::of(value) };
        let (edge, regardless) = K::edge(self, &address, user);
        let (mut floor, mut cause) = (floor.join(regardless), body.cause(user, Reason::Supplies));
        let mut hear = |subject: Value, edge: K::Edge| {
            for (demand, witness) in self.evidence.witnessed(body, subject, user) {
                let state = K::transfer(edge, K::demanded(&demand), K::State::WORST);
                if !floor.implies(state) {
                    (floor, cause) = (floor.join(state), body.cause(witness, Reason::Checked));
                }
            }
        };
        hear(value, K::Edge::default());
        if address.base != value {
            hear(address.base, K::offset_only(edge));
        }
        let source = match address.base.kind() {
            _ if floor == K::State::BEST => return self.rules.limit(target, floor, cause),
            // The commonest source of a value, and one that says nothing.
            ValueKind::Inst(load) if body.view.opcode(load) == Opcode::Load && !says_anything(body, load) => {
                if floor == K::State::WORST {
                    cause = body.cause(load, Reason::Loaded);
                }
                FactNode::UNKNOWN
            }
            ValueKind::Inst(_) | ValueKind::Arg(_) => self.rules.node_of(body, address.base),
            _ => {
                floor = floor.join(K::transfer(edge, K::of_constant(body, address.base), K::State::WORST));
                cause.reason = Reason::Constant;
                FactNode::UNKNOWN
            }
        };
        if matches!(cause.reason, Reason::Supplies | Reason::Constant)
            && matches!(body.view.opcode(user), Opcode::Br | Opcode::Switch | Opcode::IndirectBr)
        {
            cause.reason = if source == FactNode::UNKNOWN { Reason::ConstantOnEdge } else { Reason::SuppliesOnEdge };
        }
        if [source, also] == [FactNode::UNKNOWN; 2] {
            self.rules.limit(target, floor, cause);
        } else {
            self.rules.derive(target, floor, edge, [source, also], cause);
        }
    }

    /// Adds the rules for a phi, a select or a call, and rules the fact out for anything else.
    pub fn define(&mut self, node: FactNode, inst: InstId) {
        let body = self.body;
        match (body.view.opcode(inst), body.call(inst)) {
            (Opcode::Phi | Opcode::Select, _) => {
                body.choices(inst).for_each(|(value, user)| self.require(node, value, user))
            }
            (_, Some(site)) => self.result_of(node, &site),
            (Opcode::Load, _) => self.rules.block(node, body.cause(inst, Reason::Loaded)),
            _ => self.rules.block(node, body.cause(inst, Reason::Computes)),
        }
    }

    fn result_of(&mut self, node: FactNode, site: &LiveCall<'_>) {
        let (body, declared) = (self.body, site.declared(AttrPosition::Return));
        if K::EXCLUDES_POISON && declared.may_poison() {
            return self.rules.block(node, body.cause(site.inst, Reason::MayPoison));
        }
        let floor = K::promised(declared, body.null_is_invalid(site.inst.into()));
        let callee = site.callee_node(AttrPosition::Return);
        // Attributes on the way can turn the argument into poison, so definedness is not handed through.
        match self.returned.of(callee) {
            Identity::Argument(number)
                if !K::EXCLUDES_POISON && body.view.type_of(site.args[number as usize]) == body.view.ty(site.inst) =>
            {
                self.require_or(node, site.args[number as usize], site.inst, floor, callee);
            }
            _ => self.rules.derive(node, floor, K::Edge::default(), [callee, FactNode::UNKNOWN], body.call_cause(site)),
        }
    }

    /// Caps `node` at `state`, which `inst` gives its result by itself.
    pub fn settle(&mut self, node: FactNode, state: K::State, inst: InstId) {
        let reason = match self.body.view.opcode(inst) {
            Opcode::Alloca => Reason::StackSlot,
            Opcode::Load => Reason::Loaded,
            _ => Reason::Computes,
        };
        self.rules.limit(node, state, self.body.cause(inst, reason));
    }

    /// The number in an attachment such as `!align`, or zero.
    pub fn attached_number(&self, inst: InstId, kind: FixedKind) -> u64 {
        let view = &self.body.view;
        let first = view.attachment(inst, kind).and_then(|node| view.tables.as_node(node)?.elements().first().copied());
        first.and_then(|number| view.tables.as_u64(number)).unwrap_or(0)
    }
}
