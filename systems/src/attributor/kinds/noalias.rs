//! `noalias`: a result that is fresh memory, or an argument that is the only way to its memory.

use ecsir_engine::*;

use crate::attributor::prelude::*;

use super::{Access, Capture, FloatingCaptures};

pub struct NoAlias;

impl Kind for NoAlias {
    type State = bool;
    type Edge = ();
    const ATTRS: &[AttrKind] = &[AttrKind::NoAlias];
    const BREAKS_AT_SAFEPOINTS: bool = true;

    fn applies(slot: &Slot) -> bool {
        slot.space.is_some()
    }

    fn stated(declared: &Declared) -> bool {
        declared.has(AttrKind::NoAlias)
    }
}

struct Escapes<'a> {
    arguments: States<'a, Capture>,
    floating: &'a FloatingCaptures,
}

impl Escapes<'_> {
    /// Whether no copy of `base` is left anywhere during its function, as far as its uses show.
    fn stays_private(&self, body: &LiveBody<'_>, base: Value) -> bool {
        let captures = match base.kind() {
            ValueKind::Arg(arg) => Some(self.arguments.proved(body.arg_node(arg))),
            ValueKind::Inst(inst) => self.floating.0[body.chunk.index()].of(inst),
            _ => None,
        };
        captures.is_some_and(|captures| captures.other & Capture::PROVENANCE == 0)
    }
}

pub fn deduce(mut solver: Solver<NoAlias>, captures: Solved<Capture>, floating: Res<FloatingCaptures>, access: Solved<Access>) {
    let (escapes, access) = (Escapes { arguments: captures.states(), floating: &floating }, access.states());
    solver.solve(|body, rules| {
        if body.program.slots[body.return_node().index()].space.is_some() {
            results(body, rules, &escapes);
        }
        super::values::block_unseen_callers(body, rules, Callers::Direct);
        for site in body.calls().filter(|site| body.symbol.reached && site.callee.is_some_and(Symbol::is_closed)) {
            arguments(body, rules, &site, &escapes, &access);
        }
    });
}

fn is_nothing(body: &LiveBody<'_>, pointer: Value) -> bool {
    match body.view.tables.as_const(pointer) {
        Some(Const::Zero) => body.null_is_invalid(pointer),
        constant => matches!(constant, Some(Const::Undef | Const::Poison)),
    }
}

fn results(body: &LiveBody<'_>, rules: &mut Rules<NoAlias>, escapes: &Escapes<'_>) {
    let require = |rules: &mut Rules<NoAlias>, target: FactNode, value: Value, user: InstId| match body.address(value).base.as_inst() {
        _ if is_nothing(body, value) => {}
        Some(inst) => {
            let source = rules.floating(inst);
            rules.follow(target, source, body.cause(user, Reason::Supplies));
        }
        None => rules.block(target, body.cause(user, Reason::Aliased)),
    };
    body.returns().for_each(|(ret, value)| require(rules, body.return_node(), value, ret));
    while let Some((inst, node)) = rules.next_floating() {
        match (body.view.opcode(inst), body.call(inst)) {
            (Opcode::Phi | Opcode::Select, _) => body.choices(inst).for_each(|(value, _)| require(rules, node, value, inst)),
            (Opcode::AddrSpaceCast, _) => require(rules, node, body.view.operand(inst, 0), inst),
            (Opcode::Alloca, _) | (_, Some(_)) if !escapes.stays_private(body, inst.into()) => {
                rules.block(node, body.cause(inst, Reason::Aliased));
            }
            (Opcode::Alloca, _) => {}
            (_, Some(site)) => fresh_from(body, rules, node, &site),
            _ => rules.block(node, body.cause(inst, Reason::Computes)),
        }
    }
}

fn fresh_from(body: &LiveBody<'_>, rules: &mut Rules<NoAlias>, target: FactNode, site: &LiveCall<'_>) {
    let (stated, callee) = (site.declared(AttrPosition::Return), site.callee_node(AttrPosition::Return));
    rules.derive(target, stated.has(AttrKind::NoAlias), (), [callee, FactNode::UNKNOWN], body.call_cause(site));
}

/// The most operands of one call that are compared with each other.
const MAX_OPERANDS: usize = 32;

fn arguments(body: &LiveBody<'_>, rules: &mut Rules<NoAlias>, site: &LiveCall<'_>, escapes: &Escapes<'_>, access: &States<'_, Access>) {
    let pointers = || (0..).map(AttrPosition::Param).zip(site.args.iter().copied()).filter(|&(_, arg)| body.space(arg).is_some());
    let only_reads = |at: AttrPosition| access.of(site.callee_node(at)).implies(ModRef::Read);
    for (at, pointer) in pointers().filter(|&(at, _)| site.callee_node(at) != FactNode::UNKNOWN) {
        let (target, base) = (site.callee_node(at), body.address(pointer).base);
        if rules.is_ruled_out(target) || is_nothing(body, pointer) {
continue;
        }
        // A private pointer can only get into another operand by way of a merge or a call.
        let may_share = |(other_at, other): (AttrPosition, Value)| {
            let other = body.address(other).base;
            let is_derived = other.as_inst().is_some_and(|inst| !matches!(body.view.opcode(inst), Opcode::Alloca | Opcode::Load));
            let is_fresh = || other.as_inst().and_then(|inst| body.call(inst)).is_some_and(|call| call.has(AttrPosition::Return, AttrKind::NoAlias));
            other_at != at && (other == base || (is_derived && !is_fresh())) && !(only_reads(at) && only_reads(other_at))
        };
        let is_alone = escapes.stays_private(body, base) && site.args.len() <= MAX_OPERANDS && !pointers().any(may_share);
        let cause = body.cause(site.inst, Reason::Supplies);
        match base.kind() {
            ValueKind::Arg(arg) if is_alone => rules.follow(target, body.arg_node(arg), cause),
            ValueKind::Inst(inst) if is_alone && body.is_slot(base) => rules.limit(target, true, body.cause(inst, Reason::StackSlot)),
            ValueKind::Inst(inst) if is_alone && let Some(source) = body.call(inst) => fresh_from(body, rules, target, &source),
            _ => rules.block(target, body.cause(site.inst, Reason::Aliased)),
        }
    }
}
