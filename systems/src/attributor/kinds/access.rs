//! `readnone`, `readonly` and `writeonly`: what the function does through a pointer argument.

use ecsir_engine::*;

use crate::attributor::prelude::*;

use super::{Capture, Memory, NoUnwind};

pub struct Access;

/// The most that a rule passes on.
#[derive(Clone, Copy)]
pub struct Edge(ModRef);

impl Default for Edge {
    fn default() -> Self {
        Self(ModRef::ReadWrite)
    }
}

impl Kind for Access {
    type State = ModRef;
    type Edge = Edge;
    const ATTRS: &[AttrKind] = &[AttrKind::ReadNone, AttrKind::ReadOnly, AttrKind::WriteOnly];
    const BREAKS_AT_SAFEPOINTS: bool = true;

    fn applies(slot: &Slot) -> bool {
        slot.is_pointer_argument()
    }

    fn stated(declared: &Declared) -> ModRef {
        declared.access()
    }

    fn transfer(Edge(most): Edge, first: ModRef, _: ModRef) -> ModRef {
        first.join(most)
    }

    fn attribute(state: ModRef, at: AttrPosition) -> Option<(AttrPosition, Attr)> {
        Some((at, Attr::flag(*Self::ATTRS.get(state as usize)?)))
    }
}

/// What becomes of a pointer that a call is given, once the call is over.
pub struct Aftermath {
    /// What may be done through copies that cannot be followed.
    pub lost: ModRef,
    /// Whether the call's result may be a copy.
    pub is_in_result: bool,
}

impl Aftermath {
    /// `can_stash` says whether the call has any other way than its result to hand the pointer on.
    pub fn new(Captures { other, ret }: Captures, can_stash: bool) -> Self {
        let lost = match other & Capture::PROVENANCE {
            Capture::READ_PROVENANCE if can_stash => ModRef::Read,
            Capture::PROVENANCE if can_stash => ModRef::ReadWrite,
            _ => ModRef::None,
        };
        Self { lost, is_in_result: (other | ret) & Capture::PROVENANCE != 0 }
    }
}

/// The solved kinds that say what a call does with a pointer.
#[derive(bevy_ecs::system::SystemParam)]
pub struct Handling<'w, 's> {
    memory: Solved<'w, 's, Memory>,
    captures: Solved<'w, 's, Capture>,
    nounwind: Solved<'w, 's, NoUnwind>,
}

impl Handling<'_, '_> {
    pub fn aftermath(&self) -> impl Fn(&LiveBody<'_>, &LiveCall<'_>, AttrPosition) -> Aftermath + Sync {
        let (memory, captures, nounwind) = (self.memory.states(), self.captures.states(), self.nounwind.states());
        move |body, site, at| {
            let may_throw_here = body.view.opcode(site.inst) == Opcode::Invoke && !nounwind.at_call(site);
            Aftermath::new(captures.passed(site, at), may_throw_here || memory.with_bundles(site).may_write())
        }
    }
}

pub fn deduce(mut solver: Solver<Access>, handling: Handling) {
    let (memory, aftermath) = (handling.memory.states(), handling.aftermath());
    solver.solve(|body, rules| {
        for arg in body.arg_nodes() {
            if body.program.declared(arg).is_clobbered() {
                rules.block(arg, Cause::general(Reason::Clobbered));
            } else if !body.program.declared(arg).has(AttrKind::ByVal) {
                let cause = Cause::general(Reason::Implied).given(body.node(), AttrKind::Memory);
                rules.grant(arg, memory.of(body.node()).get(MemoryPlace::Arg), cause);
            }
        }
        for &Flow { base, inst, role, .. } in body.flows().iter().filter(|flow| !body.is_slot(flow.base)) {
            let (target, cause) = (rules.node_of(body, base), |reason: Reason| body.cause(inst, reason));
if rules.is_ruled_out(target) {
continue;
}
            match role {
                Role::Accessed if body.is_volatile(inst) => rules.block(target, cause(Reason::Volatile)),
                Role::Accessed => match body.access(inst) {
                    ModRef::Read => rules.limit(target, ModRef::Read, cause(Reason::Reads)),
                    access => rules.limit(target, access, cause(Reason::Writes)),
                },
                Role::Called => rules.limit(target, ModRef::Read, cause(Reason::CallsUnknown)),
                Role::TestedForNull | Role::Compared | Role::Returned | Role::Assumed => {}
                Role::Stored => rules.block(target, cause(Reason::Stored)),
                Role::Escaped => rules.block(target, cause(Reason::Escapes)),
                Role::Merged => rules.follow_result(target, cause(Reason::Passed)),
                Role::Passed(number) => {
                    let (Some(site), at) = (body.call(inst), AttrPosition::Param(number)) else { continue };
                    if site.has(at, AttrKind::ByVal) {
                        rules.limit(target, ModRef::Read, cause(Reason::Reads));
                        continue;
                    }
                    if site.memory_intrinsic_volatility() == Some(true) {
                        rules.block(target, cause(Reason::Volatile));
                    }
                    let most = memory.with_bundles(&site).get(MemoryPlace::Arg).join(site.declared(at).access());
                    let inputs = [site.callee_node(at), FactNode::UNKNOWN];
                    rules.derive(target, ModRef::WORST, Edge(most), inputs, cause(Reason::Passed));
                    let Aftermath { lost, is_in_result } = aftermath(body, &site, at);
                    if lost != ModRef::None {
                        rules.limit(target, lost, cause(Reason::Escapes).given(inputs[0], AttrKind::Captures));
                    }
                    if is_in_result {
                        rules.follow_result(target, cause(Reason::Passed));
                    }
                }
            }
        }
    });
}
