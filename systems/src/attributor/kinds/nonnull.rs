//! `nonnull`: the pointer is not null, or it is poison.

use ecsir_engine::*;

use crate::attributor::prelude::*;

use super::values::{self, Sources, Tracer, ValueFact};

pub struct NonNull;

/// Whether an offset may take a pointer round to null.
#[derive(Clone, Copy, Default)]
pub struct MayWrap(bool);

impl Kind for NonNull {
    type State = bool;
    type Edge = MayWrap;
    const ATTRS: &[AttrKind] = &[AttrKind::NonNull];

    fn applies(slot: &Slot) -> bool {
        slot.space.is_some()
    }

    fn stated(declared: &Declared) -> bool {
        declared.has(AttrKind::NonNull)
    }

    fn implied(program: &Program, slot: &Slot, declared: &Declared) -> bool {
        let null_is_invalid = program.null_is_invalid(slot.function, slot.space);
        Self::promised(declared, null_is_invalid) || (null_is_invalid && declared.is_passed_in_memory())
    }

    fn transfer(MayWrap(may_wrap): MayWrap, base: bool, also: bool) -> bool {
        (base && !may_wrap) || also
    }
}

impl ValueFact for NonNull {
    fn demanded(demand: &Demand) -> bool {
        demand.is_nonnull
    }

    fn promised(declared: &Declared, null_is_invalid: bool) -> bool {
        declared.has(AttrKind::NonNull) || (null_is_invalid && declared.bytes > 0)
    }

    fn of_constant(body: &LiveBody<'_>, constant: Value) -> bool {
        let tables = body.view.tables;
        match constant.as_global().map(|id| &body.program.symbol(id).global) {
            Some(global) => body.space(constant) == Some(0) && body.program.is_object(global),
            None if tables.as_const(constant) == Some(Const::Poison) => true,
            None => body.space(constant) == Some(0) && body.fixed_address(constant).is_some_and(|address| address != 0),
        }
    }

    fn edge(tracer: &Tracer<'_, Self>, address: &Address, _: InstId) -> (MayWrap, bool) {
        // No object lies at null, so a step that stays within one neither starts nor ends there.
        let stays_in_object = address.is_inbounds() && tracer.body.null_is_invalid(address.base);
        let cannot_wrap = stays_in_object || address.is_nuw();
        let moves = address.forward_offset().is_some_and(|offset| offset > 0);
        (MayWrap(!cannot_wrap && address.offset() != Some(0)), cannot_wrap && moves)
    }

    fn define(tracer: &mut Tracer<'_, Self>, node: FactNode, inst: InstId) {
        let (body, view) = (tracer.body, &tracer.body.view);
        let is_dereferenceable = tracer.attached_number(inst, FixedKind::Dereferenceable) > 0;
        match view.opcode(inst) {
            Opcode::Alloca => tracer.settle(node, body.null_is_invalid(inst.into()), inst),
            _ if is_dereferenceable && body.null_is_invalid(inst.into()) => tracer.settle(node, true, inst),
            Opcode::Load => tracer.settle(node, view.attachment(inst, FixedKind::NonNull).is_some(), inst),
            Opcode::Phi => {
                for (value, branch) in body.choices(inst) {
                    if nonnull_edge(body, branch) == Some((value, view.parent(inst))) {
                        tracer.rules.limit(node, true, body.cause(branch, Reason::Checked));
                    } else {
                        tracer.require(node, value, branch);
                    }
                }
            }
            _ => tracer.define(node, inst),
        }
    }
}

pub fn deduce(mut solver: Solver<NonNull>, sources: Sources) {
    values::solve(&mut solver, &sources, |_| {});
}
