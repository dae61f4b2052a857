//! `nofree`: the function frees nothing, or nothing through this argument.

use ecsir_engine::*;

use crate::attributor::prelude::*;

use super::access::{Aftermath, Handling};
use super::{Access, Memory};

pub struct NoFree;

impl Kind for NoFree {
    type State = bool;
    type Edge = ();
    const ATTRS: &[AttrKind] = &[AttrKind::NoFree];
    const BREAKS_AT_SAFEPOINTS: bool = true;

    fn applies(slot: &Slot) -> bool {
        slot.at == AttrPosition::Function || slot.is_pointer_argument()
    }

    fn stated(declared: &Declared) -> bool {
        declared.has(AttrKind::NoFree)
    }

    /// Freeing is a write.
    fn implied(program: &Program, slot: &Slot, _: &Declared) -> bool {
        let function = program.declared_of(slot.function);
        function.has(AttrKind::NoFree) || !function.memory.may_write()
    }
}

pub fn deduce(mut solver: Solver<NoFree>, memory: Solved<Memory>, access: Solved<Access>, handling: Handling) {
    let (memory, access, aftermath) = (memory.states(), access.states(), handling.aftermath());
    let keeps = |access: ModRef| access.implies(ModRef::Read);
    solver.solve(|body, rules| {
        for site in body.calls().filter(|site| site.declared(AttrPosition::Function).memory.may_write()) {
            rules.follow_callee(body, &site);
        }
        let cause = Cause::general(Reason::Implied).given(body.node(), AttrKind::Memory);
        rules.grant(body.node(), !memory.of(body.node()).may_write(), cause);
        for arg in body.arg_nodes() {
            rules.grant(arg, keeps(access.of(arg)), Cause::general(Reason::Implied).given(arg, AttrKind::ReadNone));
        }
        // Whatever becomes of a pointer, it is not freed unless the function frees something.
        let unless_nothing_is_freed =
            |rules: &mut Rules<NoFree>, target, first, cause| rules.derive(target, false, (), [first, body.node()], cause);
        for &Flow { base, inst, role, .. } in body.flows().iter().filter(|flow| !body.is_slot(flow.base)) {
            let cause = |reason: Reason| body.cause(inst, reason);
            if !matches!(role, Role::Stored | Role::Escaped | Role::Merged | Role::Passed(_)) {
                continue;
            }
            let target = rules.node_of(body, base);
            match (role, body.call(inst)) {
                (Role::Merged, _) => rules.follow_result(target, cause(Reason::Passed)),
                (Role::Passed(number), Some(site)) => {
                    let at = AttrPosition::Param(number);
                    let (param, own) = (site.callee_node(at), site.declared(at));
                    let is_safe = own.has(AttrKind::NoFree)
                        || keeps(own.access().join(access.of(param)))
                        || site.has(at, AttrKind::ByVal)
                        || site.has(AttrPosition::Function, AttrKind::NoFree)
                        || !memory.with_bundles(&site).may_write();
                    if !is_safe {
                        unless_nothing_is_freed(rules, target, param, cause(Reason::Passed));
                    }
                    let Aftermath { lost, is_in_result } = aftermath(body, &site, at);
                    if !keeps(lost) {
                        unless_nothing_is_freed(rules, target, FactNode::UNKNOWN, cause(Reason::Escapes).given(param, AttrKind::Captures));
                    }
                    if is_in_result {
                        rules.follow_result(target, cause(Reason::Passed));
                    }
                }
                _ => unless_nothing_is_freed(rules, target, FactNode::UNKNOWN, cause(Reason::Escapes)),
            }
        }
    });
}
