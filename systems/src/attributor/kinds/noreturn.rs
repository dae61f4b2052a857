//! `noreturn`: no `ret` can execute.

use ecsir_engine::*;

use crate::attributor::prelude::*;

pub struct NoReturn;

impl Kind for NoReturn {
    type State = bool;
    type Edge = ();
    const ATTRS: &[AttrKind] = &[AttrKind::NoReturn];

    fn applies(slot: &Slot) -> bool {
        slot.at == AttrPosition::Function
    }

    fn stated(declared: &Declared) -> bool {
        declared.has(AttrKind::NoReturn)
    }
}

pub fn deduce(mut solver: Solver<NoReturn>) {
    solver.solve(|body, rules| {
        match body.exits().iter().find(|&&exit| body.view.opcode(exit) == Opcode::Ret) {
            Some(&ret) => rules.block(body.node(), body.cause(ret, Reason::Returns)),
            None => body.calls().filter(|site| body.stops_at(site.inst)).for_each(|site| rules.follow_callee(body, &site)),
        }
    });
}
