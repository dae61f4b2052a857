//! `nounwind`: no exception leaves the function.

use ecsir_engine::*;

use crate::attributor::prelude::*;

pub struct NoUnwind;

impl Kind for NoUnwind {
    type State = bool;
    type Edge = ();
    const ATTRS: &[AttrKind] = &[AttrKind::NoUnwind];

    fn applies(slot: &Slot) -> bool {
        slot.at == AttrPosition::Function
    }

    fn stated(declared: &Declared) -> bool {
        declared.has(AttrKind::NoUnwind)
    }
}

pub fn deduce(mut solver: Solver<NoUnwind>) {
    solver.solve(|body, rules| {
        for site in body.calls().filter(|site| unwinds_past(&body.view, site.inst)) {
            rules.follow_callee(body, &site);
        }
        if let Some(&exit) = body.exits().iter().find(|&&exit| leaves_function(&body.view, exit)) {
            rules.block(body.node(), body.cause(exit, Reason::Unwinds));
        }
    });
}
