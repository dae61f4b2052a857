//! `memory(...)`: which kinds of memory the function may read and write.

use ecsir_engine::*;

use crate::attributor::prelude::*;

pub struct Memory;

/// How a callee's effects look from the caller.
#[derive(Clone, Copy)]
pub struct Edge {
    /// What the call's own attribute allows.
    allowed: MemoryEffects,
    /// The effects if the callee reads through its arguments, and if it writes through them.
    on_read: MemoryEffects,
    on_write: MemoryEffects,
}

impl Default for Edge {
    fn default() -> Self {
        Self { allowed: MemoryEffects::UNKNOWN, on_read: MemoryEffects::NONE, on_write: MemoryEffects::NONE }
    }
}

impl Kind for Memory {
    type State = MemoryEffects;
    type Edge = Edge;
    const ATTRS: &[AttrKind] = &[AttrKind::Memory];
    const BREAKS_AT_SAFEPOINTS: bool = true;

    fn applies(slot: &Slot) -> bool {
        slot.at == AttrPosition::Function
    }

    fn stated(declared: &Declared) -> MemoryEffects {
        declared.memory
    }

    fn transfer(edge: Edge, callee: MemoryEffects, _: MemoryEffects) -> MemoryEffects {
        let callee = callee.join(edge.allowed);
        let through_args = MemoryEffects::everywhere(callee.get(MemoryPlace::Arg));
        // What is other memory to the callee may be an argument of the caller that has escaped.
        let direct = callee.with(MemoryPlace::Arg, callee.get(MemoryPlace::Other));
        direct.union(edge.on_read.union(edge.on_write).intersection(through_args))
    }

    fn attribute(state: MemoryEffects, at: AttrPosition) -> Option<(AttrPosition, Attr)> {
        // That alone is only ever found of a function without pointer arguments, of which it tells nobody anything.
        (state != NOT_ARGUMENTS).then(|| (at, Attr::with_int(AttrKind::Memory, state.0)))
    }
}

impl States<'_, Memory> {
    /// What a call may do, with its operand bundles.
    pub fn with_bundles(&self, site: &LiveCall<'_>) -> MemoryEffects {
        self.at_call(site).union(MemoryEffects::everywhere(site.bundles))
    }
}

const NOT_ARGUMENTS: MemoryEffects = MemoryEffects::UNKNOWN.with(MemoryPlace::Arg, ModRef::None);
const HIDDEN: MemoryEffects = MemoryEffects::NONE.with(MemoryPlace::Inaccessible, ModRef::ReadWrite);

pub fn deduce(mut solver: Solver<Memory>) {
    solver.solve(|body, rules| {
        let mut seen = MemoryEffects::NONE;
        let mut add = |rules: &mut Rules<Memory>, effects: MemoryEffects, cause: Cause| {
            if !seen.union(effects).implies(seen) {
                seen = seen.union(effects);
                rules.limit(body.node(), effects, cause);
            }
        };
        if body.arg_nodes().any(|arg| body.program.declared(arg).is_clobbered()) {
            add(rules, effects_on(Places::ARGUMENT, ModRef::ReadWrite), Cause::general(Reason::Clobbered));
        }
        let tables = body.view.tables;
        let is_variadic = tables.fn_type(body.symbol.global.value_ty).is_some_and(|ty| ty.variadic);
        let is_pointer = |ty: TypeId| tables.address_space(ty).is_some();
        if tables.fn_type(body.symbol.global.value_ty).is_some_and(|ty| !ty.variadic && !ty.params.iter().any(|&ty| is_pointer(ty))) {
            rules.grant(body.node(), NOT_ARGUMENTS, Cause::general(Reason::NoPointerArgument));
        }
        for &inst in body.effects() {
            let (effects, reason) = own_effects(body, inst);
            add(rules, effects, body.cause(inst, reason));
        }
        for site in body.calls() {
if rules.is_ruled_out(body.node()) {
return;
}
let is_unbounded = |declared: &&Declared| declared.memory == MemoryEffects::UNKNOWN;
if site.callee.is_none_or(|callee| callee.opaque.is_some()) && site.both_declared(AttrPosition::Function).iter().all(is_unbounded) {
let cause = Cause { on: site.callee_node(AttrPosition::Function), ..body.call_cause(&site) };
return rules.block(body.node(), cause);
}
            let mut edge = Edge { allowed: site.declared(AttrPosition::Function).memory, ..Edge::default() };
            for (at, &arg) in (0..).map(AttrPosition::Param).zip(site.args).filter(|&(_, &arg)| is_pointer(body.view.type_of(arg))) {
                let (places, [own, callee]) = (body.places(arg), site.both_declared(at));
                if own.has(AttrKind::ByVal) || callee.has(AttrKind::ByVal) {
                    add(rules, effects_on(places, ModRef::Read), body.cause(site.inst, Reason::Reads));
                } else {
                    let places = if site.null_is_valid() { places | Places::OTHER } else { places };
                    let access = own.access().join(callee.access());
                    edge.on_read = edge.on_read.union(effects_on(places, access.join(ModRef::Read)));
                    edge.on_write = edge.on_write.union(effects_on(places, access.join(ModRef::Write)));
                }
            }
            if is_variadic && body.view.op(site.inst).tail() == TailKind::MustTail {
                // The call passes on the variadic arguments too, without naming them.
                edge.on_read = edge.on_read.union(effects_on(Places::ARGUMENT, ModRef::Read));
                edge.on_write = edge.on_write.union(effects_on(Places::ARGUMENT, ModRef::Write));
            }
            add(rules, MemoryEffects::everywhere(site.bundles), body.cause(site.inst, Reason::Bundle));
            if site.memory_intrinsic_volatility() == Some(true) {
                add(rules, HIDDEN, body.cause(site.inst, Reason::Volatile));
            }
            let callee = [site.callee_node(AttrPosition::Function), FactNode::UNKNOWN];
            rules.derive(body.node(), MemoryEffects::WORST, edge, callee, body.call_cause(&site));
        }
    });
}

fn own_effects(body: &LiveBody<'_>, inst: InstId) -> (MemoryEffects, Reason) {
    let Some((pointer, _)) = body.accessed(inst) else { return (MemoryEffects::UNKNOWN, Reason::Synchronises) };
    let (places, access) = (body.places(pointer), body.access(inst));
    if body.is_volatile(inst) {
        (effects_on(places, ModRef::ReadWrite).union(HIDDEN), Reason::Volatile)
    } else if body.view.atomic(inst).is_some_and(|atomic| atomic.ordering > Ordering::Unordered) {
        // Even on the function's own slot this counts as progress, so it must not look like no effect at all.
        let effects = effects_on(places, ModRef::ReadWrite);
        (if effects == MemoryEffects::NONE { HIDDEN } else { effects }, Reason::Synchronises)
    } else {
        (effects_on(places, access), if access == ModRef::Read { Reason::Reads } else { Reason::Writes })
    }
}

fn effects_on(places: Places, access: ModRef) -> MemoryEffects {
    let to = |place: Places| if places.contains(place) { access } else { ModRef::None };
    let effects = MemoryEffects::NONE.with(MemoryPlace::Arg, to(Places::ARGUMENT));
    effects.with(MemoryPlace::Other, to(Places::OTHER)).with(MemoryPlace::Errno, to(Places::OTHER))
}
