//! `dereferenceable`: this many bytes can be read, when the call begins or when it returns.

use ecsir_engine::*;

use crate::attributor::prelude::*;

use super::noundef::Promises;
use super::values::{self, Sources, Tracer, ValueFact};
use super::{NoUndef, NonNull};

pub struct Dereferenceable;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Bytes {
    now: u32,
    /// Those that nothing can free while the function runs: of a global, or of a slot in a frame that is still there.
    lasting: u32,
}

impl Bytes {
    const fn for_now(now: u32) -> Self {
        Self { now, lasting: 0 }
    }

    const fn lasting(lasting: u32) -> Self {
        Self { now: lasting, lasting }
    }
}

impl Lattice for Bytes {
    const BEST: Self = Self::lasting(u32::MAX);
    const WORST: Self = Self::lasting(0);

    fn meet(self, other: Self) -> Self {
        Self { now: self.now.min(other.now), lasting: self.lasting.min(other.lasting) }
    }

    fn join(self, other: Self) -> Self {
        Self { now: self.now.max(other.now), lasting: self.lasting.max(other.lasting) }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Edge {
    /// All ones if it is not known to go forward.
    offset: u32,
    may_be_freed: bool,
}

impl Kind for Dereferenceable {
    type State = Bytes;
    type Edge = Edge;
    const ATTRS: &[AttrKind] = &[AttrKind::Dereferenceable];
    const BREAKS_AT_SAFEPOINTS: bool = true;

    fn applies(slot: &Slot) -> bool {
        slot.space.is_some()
    }

    /// The attribute has no way to say more than how many there are now.
    fn stated(declared: &Declared) -> Bytes {
        Bytes::for_now(declared.bytes)
    }

    fn implied(program: &Program, _: &Slot, declared: &Declared) -> Bytes {
        let copied = declared.copied.some().map_or(0, |ty| program.sizes.of(&program.module.tables, ty).store_size());
        Self::promised(declared, false).join(Bytes::lasting(clamp_bytes(copied)))
    }

    fn transfer(Edge { offset, may_be_freed }: Edge, base: Bytes, also: Bytes) -> Bytes {
        let rest = |bytes: u32| if bytes == u32::MAX && offset != u32::MAX { bytes } else { bytes.saturating_sub(offset) };
        Bytes { now: rest(if may_be_freed { base.lasting } else { base.now }), lasting: rest(base.lasting) }.join(also)
    }

    fn attribute(Bytes { now, .. }: Bytes, at: AttrPosition) -> Option<(AttrPosition, Attr)> {
        (1..u32::MAX).contains(&now).then(|| (at, Attr::with_int(AttrKind::Dereferenceable, now.into())))
    }
}

impl ValueFact for Dereferenceable {
    const EXCLUDES_POISON: bool = true;
    const SURVIVES_RELAYS: bool = false;

    fn accepts_demands(body: &LiveBody<'_>, argument: FactNode) -> bool {
        NoUndef::accepts_demands(body, argument)
    }

    fn offset_only(edge: Edge) -> Edge {
        Edge { may_be_freed: false, ..edge }
    }

    fn demanded(demand: &Demand) -> Bytes {
        Bytes::for_now(demand.bytes)
    }

    fn promised(declared: &Declared, _: bool) -> Bytes {
        Bytes::for_now(declared.bytes.max(if declared.has(AttrKind::NonNull) { declared.bytes_or_null } else { 0 }))
    }

    fn of_constant(body: &LiveBody<'_>, constant: Value) -> Bytes {
        Bytes::lasting(body.global_size(constant))
    }

    fn edge(tracer: &Tracer<'_, Self>, address: &Address, user: InstId) -> (Edge, Bytes) {
        // A phi reads its value after the terminator of the block that it comes from, which may be a call.
        let is_invoke = tracer.body.view.opcode(user) != Opcode::Call && tracer.body.view.opcode(user).is_call();
        let may_be_freed = is_invoke || !tracer.evidence.survives(tracer.body, address.base, user);
        (Edge { offset: address.forward_offset().unwrap_or(u32::MAX), may_be_freed }, Bytes::WORST)
    }

    fn define(tracer: &mut Tracer<'_, Self>, node: FactNode, inst: InstId) {
        let (body, view) = (tracer.body, &tracer.body.view);
        match view.opcode(inst) {
            // A slot outside the entry block may be gone after `llvm.stackrestore`.
            Opcode::Alloca if view.parent(inst) == view.func(body.func).entry => {
                let count = view.tables.as_u64(view.operand(inst, 0)).unwrap_or(0);
                let size = body.program.sizes.of(view.tables, view.detail(inst).ty).alloc_size();
                tracer.settle(node, Bytes::lasting(clamp_bytes(size.saturating_mul(count))), inst);
            }
            Opcode::Load | Opcode::IntToPtr => {
                let bytes = clamp_bytes(tracer.attached_number(inst, FixedKind::Dereferenceable));
                tracer.settle(node, Bytes::for_now(bytes), inst);
            }
            Opcode::Select if !is_plainly_defined(tracer, view.operand(inst, 0), inst) => {
                tracer.rules.block(node, body.cause(inst, Reason::MayPoison));
            }
            _ => tracer.define(node, inst),
        }
    }
}

/// Whether a condition is defined, by a look at itself or at the two values that it compares.
fn is_plainly_defined(tracer: &Tracer<'_, Dereferenceable>, condition: Value, user: InstId) -> bool {
    let (body, view) = (tracer.body, &tracer.body.view);
    let is_defined = |value: Value| match value.kind() {
        ValueKind::Arg(arg) if body.program.declared(body.arg_node(arg)).is_defined() => true,
        _ if value.is_constant() => NoUndef::of_constant(body, value),
        _ => tracer.evidence.witnessed(body, value, user).any(|(demand, _)| demand.is_defined),
    };
    let test = condition.as_inst().filter(|&test| view.op(test).opcode() == Opcode::ICmp && view.op(test).flags().is_empty());
    is_defined(condition) || test.is_some_and(|test| view.operands(test).iter().all(|&operand| is_defined(operand)))
}

pub fn deduce(mut solver: Solver<Dereferenceable>, sources: Sources, promises: Promises, nonnull: Solved<NonNull>) {
    let (guard, nonnull) = (promises.guard(), nonnull.states());
    values::solve(&mut solver, &sources, |tracer| {
        guard(tracer);
        let Tracer { body, rules, .. } = tracer;
        for node in body.arg_nodes().chain([body.return_node()]).filter(|&node| nonnull.of(node)) {
            let bytes = Bytes::for_now(body.program.declared(node).bytes_or_null);
            rules.grant(node, bytes, Cause::general(Reason::Implied).given(node, AttrKind::NonNull));
        }
        // Only where null cannot be accessed does a size say that the pointer is not null.
        let null_is_valid = body.program.declared(body.node()).has(AttrKind::NullPointerIsValid);
        for site in body.calls().filter(|site| site.callee.is_some() && site.null_is_valid() != null_is_valid) {
            let cause = body.cause(site.inst, Reason::NullIsValid);
            if null_is_valid {
                let params = (0..site.callee.map_or(0, Symbol::arity)).map(AttrPosition::Param);
                params.for_each(|at| rules.block(site.callee_node(at), cause));
            } else {
                let result = rules.floating(site.inst);
                rules.block(result, cause);
            }
        }
        let mut returns = body.returns().filter(|&(_, value)| body.has_frame() && body.space(value).is_some());
        if let Some((ret, _)) = returns.find(|&(_, value)| body.places(value).contains(Places::FRAME)) {
            rules.block(body.return_node(), body.cause(ret, Reason::DeadFrame));
        }
    });
}
