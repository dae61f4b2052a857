//! `norecurse`: the function is on no cycle of the calls that may happen.

use ecsir_engine::*;

use crate::attributor::prelude::*;

pub struct NoRecurse;

impl Kind for NoRecurse {
    type State = bool;
    type Edge = ();
    const ATTRS: &[AttrKind] = &[AttrKind::NoRecurse];

    fn applies(slot: &Slot) -> bool {
        slot.at == AttrPosition::Function
    }

    fn stated(declared: &Declared) -> bool {
        declared.has(AttrKind::NoRecurse)
    }
}

pub fn deduce(mut solver: Solver<NoRecurse>, graph: Res<CallGraph>) {
    solver.solve(|body, rules| {
        let own = graph.possible.of(body.symbol.id.index());
        match body.calls().find(|site| CallGraph::target(site).is_some_and(|target| graph.possible.of(target) == own)) {
            Some(site) => rules.block(body.node(), body.cause(site.inst, Reason::Recurses)),
            None => rules.limit(body.node(), true, Cause::general(Reason::NoCycle)),
        }
    });
}
