//! `align`: the pointer is a multiple of a power of two, or it is poison.

use ecsir_engine::*;

use crate::attributor::prelude::*;

use super::values::{self, Sources, Tracer, ValueFact};

pub struct Aligned;

/// The largest power of two that divides an offset.
#[derive(Clone, Copy)]
pub struct Granule(Align);

impl Default for Granule {
    fn default() -> Self {
        Self(Align::BEST)
    }
}

impl Kind for Aligned {
    type State = Align;
    type Edge = Granule;
    const ATTRS: &[AttrKind] = &[AttrKind::Align];

    fn applies(slot: &Slot) -> bool {
        slot.space.is_some()
    }

    fn stated(declared: &Declared) -> Align {
        declared.align
    }

    fn transfer(Granule(granule): Granule, base: Align, also: Align) -> Align {
        base.min(granule).max(also)
    }

    fn attribute(state: Align, at: AttrPosition) -> Option<(AttrPosition, Attr)> {
        Some((at, Attr::with_int(AttrKind::Align, state.bytes())))
    }
}

/// Whether `align` on this argument says how it is passed.
fn is_abi(declared: &Declared) -> bool {
    declared.is_passed_in_memory() || declared.has(AttrKind::ByRef)
}

impl ValueFact for Aligned {
    fn accepts_demands(body: &LiveBody<'_>, argument: FactNode) -> bool {
        !is_abi(body.program.declared(argument))
    }

    fn demanded(demand: &Demand) -> Align {
        demand.align
    }

    fn of_constant(body: &LiveBody<'_>, constant: Value) -> Align {
        let (program, tables) = (body.program, body.view.tables);
        match constant.as_global().map(|id| &program.symbol(id).global) {
            // The low bits of a function's address may select an instruction set.
            Some(global) if global.kind != GlobalKind::Variable || tables.attachment(global.attachments, FixedKind::AbsoluteSymbol).is_some() => Align::ONE,
            Some(Global { align: Some(align), .. }) => *align,
            Some(global) if tables.is_sized(global.value_ty) => program.sizes.of(tables, global.value_ty).abi,
            None if matches!(tables.as_const(constant), Some(Const::Zero | Const::Poison)) => Align::BEST,
            _ => Align::ONE,
        }
    }

    fn edge(_: &Tracer<'_, Self>, address: &Address, _: InstId) -> (Granule, Align) {
        (Granule(address.granule()), Align::ONE)
    }

    fn define(tracer: &mut Tracer<'_, Self>, node: FactNode, inst: InstId) {
        let op = tracer.body.view.op(inst);
        match op.opcode() {
            Opcode::Alloca => tracer.settle(node, op.align(), inst),
            Opcode::Load => {
                let align = Align::from_bytes(tracer.attached_number(inst, FixedKind::Align));
                tracer.settle(node, align.unwrap_or(Align::ONE), inst);
            }
            _ => tracer.define(node, inst),
        }
    }
}

pub fn deduce(mut solver: Solver<Aligned>, sources: Sources) {
    values::solve(&mut solver, &sources, |Tracer { body, rules, .. }| {
        for arg in body.arg_nodes().filter(|&arg| is_abi(body.program.declared(arg))) {
            rules.block(arg, Cause::general(Reason::Abi));
        }
    });
}
