//! `willreturn`: every call of the function comes back.
//!
//! This is the one fact that may not be assumed round a cycle: a recursion that never ends would prove itself.

use ecsir_engine::*;

use crate::attributor::prelude::*;

use super::Memory;

pub struct WillReturn;

impl Kind for WillReturn {
    type State = bool;
    type Edge = ();
    const ATTRS: &[AttrKind] = &[AttrKind::WillReturn];

    fn applies(slot: &Slot) -> bool {
        slot.at == AttrPosition::Function
    }

    fn stated(declared: &Declared) -> bool {
        declared.has(AttrKind::WillReturn)
    }

    fn implied(_: &Program, _: &Slot, declared: &Declared) -> bool {
        declared.has(AttrKind::MustProgress) && !declared.memory.may_write()
    }
}

pub fn deduce(mut solver: Solver<WillReturn>, memory: Solved<Memory>, graph: Res<CallGraph>) {
    let memory = memory.states();
    solver.solve(|body, rules| {
        let node = body.node();
        // Without a way to be seen making progress, the only progress left is to come back.
        if body.program.declared(node).has(AttrKind::MustProgress) && !memory.of(node).may_write() {
            return rules.grant(node, true, Cause::general(Reason::MustProgress).given(node, AttrKind::Memory));
        }
        for (latch, header) in body.back_edges() {
            match bounding_exit(body, latch, header) {
                Some(exit) => rules.limit(node, true, body.cause(exit, Reason::BoundedLoop)),
                None => return rules.block(node, body.cause(body.view.block(latch).last, Reason::Loops)),
            }
        }
        let may_trap = |inst: InstId| body.is_volatile(inst) && body.access(inst) != ModRef::Read;
        if let Some(&inst) = body.effects().iter().find(|&&inst| may_trap(inst)) {
            return rules.block(node, body.cause(inst, Reason::Volatile));
        }
        let own = graph.direct.of(body.symbol.id.index());
        for site in body.calls() {
            let has = |kind: AttrKind| site.has(AttrPosition::Function, kind);
            let is_recursive = site.callee.is_some_and(|callee| graph.direct.of(callee.id.index()) == own);
            if site.memory_intrinsic_volatility() == Some(true) {
                return rules.block(node, body.cause(site.inst, Reason::Volatile));
            } else if has(AttrKind::MustProgress) && !memory.with_bundles(&site).may_write() {
                let callee = site.callee_node(AttrPosition::Function);
                rules.limit(node, true, body.call_cause(&site).given(callee, AttrKind::Memory));
            } else if is_recursive && !has(AttrKind::WillReturn) {
                return rules.block(node, body.cause(site.inst, Reason::Recurses));
            } else {
                rules.follow_callee(body, &site);
            }
        }
    });
}
