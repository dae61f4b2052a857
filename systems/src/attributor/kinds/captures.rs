//! `captures(...)`: how much of a pointer argument outlives the call.

use ecsir_engine::*;

use crate::attributor::prelude::*;

use super::{Memory, NoUnwind, WillReturn};

pub struct Capture;

/// The states of stack slots and of the results of calls, by chunk.
#[derive(Resource, Default)]
pub struct FloatingCaptures(pub Vec<Floating<Capture>>);

impl Capture {
    const IS_NULL: u8 = 0b1;
    const ADDRESS: u8 = 0b11;
    /// The right to read through the pointer.
    pub const READ_PROVENANCE: u8 = 0b100;
    pub const PROVENANCE: u8 = 0b1100;
}

#[derive(Clone, Copy, Default)]
pub struct Edge {
    /// For a call, what its own attributes allow. The second input is then the call's result.
    allowed: Option<Captures>,
    is_offset: bool,
}

impl Kind for Capture {
    type State = Captures;
    type Edge = Edge;
    const ATTRS: &[AttrKind] = &[AttrKind::Captures];

    fn applies(slot: &Slot) -> bool {
        slot.is_pointer_argument()
    }

    fn stated(declared: &Declared) -> Captures {
        declared.captures
    }

    fn transfer(edge: Edge, first: Captures, result: Captures) -> Captures {
        let captures = match edge.allowed.map(|allowed| first.join(allowed)) {
            None => first,
            Some(Captures { other, ret }) if ret & Self::PROVENANCE == 0 => elsewhere(other | ret),
            Some(Captures { other, ret }) => offset(result).join(Captures { other: ret, ret }).meet(elsewhere(other)),
        };
        if edge.is_offset { offset(captures) } else { captures }
    }

    fn attribute(Captures { other, ret }: Captures, at: AttrPosition) -> Option<(AttrPosition, Attr)> {
        let captures = Captures { other, ret: ret | other };
        (captures != Captures::ALL).then(|| (at, Attr::with_int(AttrKind::Captures, captures.bits())))
    }
}

const fn elsewhere(other: u8) -> Captures {
    Captures { other, ret: 0 }
}

/// Whether a pointer plus any offset is null gives away its whole address.
fn offset(captures: Captures) -> Captures {
    let widen = |bits: u8| if bits & Capture::IS_NULL != 0 { bits | Capture::ADDRESS } else { bits };
    Captures { other: widen(captures.other), ret: widen(captures.ret) }
}

pub fn deduce(
    mut solver: Solver<Capture>,
    (memory, nounwind, willreturn): (Solved<Memory>, Solved<NoUnwind>, Solved<WillReturn>),
    mut floating: ResMut<FloatingCaptures>,
) {
    let (memory, nounwind, willreturn) = (memory.states(), nounwind.states(), willreturn.states());
    floating.0 = solver.solve(|body, rules| {
        let (view, node) = (&body.view, body.node());
        // What neither writes, throws, hangs nor returns anything has no way to tell.
        let is_void = body.program.slots[body.return_node().index()].ty == TypeId::VOID;
        if is_void && !memory.of(node).may_write() && nounwind.of(node) && willreturn.of(node) {
            let cause = Cause::general(Reason::Implied).given(node, AttrKind::Memory);
            body.arg_nodes().for_each(|arg| rules.grant(arg, Captures::NONE, cause));
        }
        for &Flow { base, inst, role, is_offset } in body.flows().iter().filter(|flow| body.space(flow.base).is_some()) {
            let (target, edge) = (rules.node_of(body, base), Edge { allowed: None, is_offset });
if rules.is_ruled_out(target) {
continue;
}
            let mut limit = |captures: Captures, reason: Reason| rules.limit(target, captures, body.cause(inst, reason));
            match role {
                Role::Accessed if body.is_volatile(inst) => limit(elsewhere(Capture::ADDRESS), Reason::Volatile),
                Role::Accessed | Role::Called | Role::Assumed => {}
                Role::TestedForNull if !is_offset => limit(elsewhere(Capture::IS_NULL), Reason::Compared),
                Role::TestedForNull | Role::Compared => limit(elsewhere(Capture::ADDRESS), Reason::Compared),
                Role::Returned => limit(Captures { other: 0, ..Captures::ALL }, Reason::Returns),
                Role::Stored => limit(Captures::ALL, Reason::Stored),
                Role::Escaped => limit(Captures::ALL, Reason::Escapes),
                Role::Merged => {
                    // Only a phi or a select is sure to keep null as null.
                    let is_offset = is_offset || !matches!(view.opcode(inst), Opcode::Phi | Opcode::Select);
                    let inputs = [rules.floating(inst), FactNode::UNKNOWN];
                    rules.derive(target, Captures::ALL, Edge { is_offset, ..edge }, inputs, body.cause(inst, Reason::Passed));
                }
                Role::Passed(number) => {
                    let (Some(site), at) = (body.call(inst), AttrPosition::Param(number)) else { continue };
                    if site.memory_intrinsic_volatility() == Some(true) {
                        limit(elsewhere(Capture::ADDRESS), Reason::Volatile);
                    }
                    let is_silent = view.ty(inst) == TypeId::VOID
                        && !memory.with_bundles(&site).may_write()
                        && nounwind.at_call(&site)
                        && willreturn.at_call(&site);
                    if !is_silent && !site.has(at, AttrKind::ByVal) {
                        let result = if body.space(inst.into()).is_some() { rules.floating(inst) } else { FactNode::UNKNOWN };
                        let mut allowed = site.declared(at).captures;
                        allowed.ret *= u8::from(view.ty(inst) != TypeId::VOID);
                        let (edge, inputs) = (Edge { allowed: Some(allowed), ..edge }, [site.callee_node(at), result]);
                        rules.derive(target, Captures::ALL, edge, inputs, body.cause(inst, Reason::Passed));
                    }
                }
            }
        }
    });
}

impl States<'_, Capture> {
    /// What a call captures of its argument `at`.
    pub fn passed(&self, site: &LiveCall<'_>, at: AttrPosition) -> Captures {
        if site.has(at, AttrKind::ByVal) { Captures::NONE } else { self.of(site.callee_node(at)).join(site.declared(at).captures) }
    }
}
