//! `nosync`: the function does not communicate with other threads.

use ecsir_engine::*;

use crate::attributor::prelude::*;

pub struct NoSync;

impl Kind for NoSync {
    type State = bool;
    type Edge = ();
    const ATTRS: &[AttrKind] = &[AttrKind::NoSync];
    const BREAKS_AT_SAFEPOINTS: bool = true;

    fn applies(slot: &Slot) -> bool {
        slot.at == AttrPosition::Function
    }

    fn stated(declared: &Declared) -> bool {
        declared.has(AttrKind::NoSync)
    }

    /// An ordered or volatile load counts as a write, so what only reads cannot synchronise through memory.
    fn implied(_: &Program, _: &Slot, declared: &Declared) -> bool {
        !declared.memory.may_write() && !declared.has(AttrKind::Convergent)
    }
}

impl NoSync {
    /// Why an instruction other than a call may synchronise.
    #[inline]
    pub fn objection(body: &LiveBody<'_>, inst: InstId) -> Option<Reason> {
        use Opcode::*;
        let opcode = body.view.opcode(inst);
        if !matches!(opcode, Load | Store | Fence | CmpXchg | AtomicRmw) {
            return None;
        }
        if body.is_volatile(inst) {
            return Some(Reason::Volatile);
        }
        let atomic = body.view.atomic(inst)?;
        let is_thread_local = opcode == Fence && body.view.tables.str(atomic.scope) == b"singlethread";
        (atomic.ordering.max(atomic.failure) > Ordering::Monotonic && !is_thread_local).then_some(Reason::Synchronises)
    }
}

pub fn deduce(mut solver: Solver<NoSync>) {
    solver.solve(|body, rules| {
        if let Some(cause) = body.effects().iter().find_map(|&inst| Some(body.cause(inst, NoSync::objection(body, inst)?))) {
            return rules.block(body.node(), cause);
        }
        for site in body.calls() {
            let is_convergent = site.has(AttrPosition::Function, AttrKind::Convergent);
            let is_opaque = site.callee.is_none_or(|callee| callee.opaque.is_some());
            match site.memory_intrinsic_volatility() {
                Some(true) => return rules.block(body.node(), body.cause(site.inst, Reason::Volatile)),
                Some(false) => {}
                None if !is_convergent && !site.declared(AttrPosition::Function).memory.may_write() => {}
                None if is_convergent && is_opaque && !site.has(AttrPosition::Function, AttrKind::NoSync) => {
                    return rules.block(body.node(), body.cause(site.inst, Reason::Synchronises));
                }
                None => rules.follow_callee(body, &site),
            }
        }
    });
}
