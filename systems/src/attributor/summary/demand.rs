//! What one instruction requires of its operands, on pain of undefined behaviour.

use ecsir_engine::*;

use super::evidence::Need;
use super::{Address, LiveBody, LiveCall};
use crate::attributor::declared::{Declared, clamp_bytes};
use crate::attributor::lattice::Lattice;
use crate::attributor::program::FactNode;

/// What an instruction requires of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Demand {
    pub is_defined: bool,
    pub is_nonnull: bool,
    pub align: Align,
    /// How many bytes from the start are dereferenceable.
    pub bytes: u32,
    /// Which of the first 64 bytes are.
    touched: u64,
}

impl Lattice for Demand {
    const BEST: Self = Self { is_defined: true, is_nonnull: true, align: Align::BEST, bytes: u32::MAX, touched: !0 };
    const WORST: Self = Self { is_defined: false, is_nonnull: false, align: Align::ONE, bytes: 0, touched: 0 };

    fn meet(self, other: Self) -> Self {
        Self {
            is_defined: self.is_defined & other.is_defined,
            is_nonnull: self.is_nonnull & other.is_nonnull,
            align: self.align.min(other.align),
            bytes: self.bytes.min(other.bytes),
            touched: self.touched & other.touched,
        }
    }

    fn join(self, other: Self) -> Self {
        let touched = self.touched | other.touched;
        Self {
            is_defined: self.is_defined | other.is_defined,
            is_nonnull: self.is_nonnull | other.is_nonnull,
            align: self.align.max(other.align),
            bytes: self.bytes.max(other.bytes).max(touched.trailing_ones()),
            touched,
        }
    }
}

impl Demand {
    const DEFINED: Self = Self { is_defined: true, ..Self::WORST };
    pub(super) const NONNULL: Self = Self { is_nonnull: true, ..Self::WORST };

    pub(super) fn with_bytes(self, bytes: u32) -> Self {
        Self { bytes, touched: !u64::MAX.unbounded_shl(bytes), ..self }
    }

    /// What passing a value to a parameter with these attributes requires, if `is_defined` makes poison undefined.
    fn of_parameter(declared: &Declared, is_defined: bool) -> Self {
        if !is_defined {
            return Self::WORST;
        }
        Self { is_nonnull: declared.has(AttrKind::NonNull), align: declared.align, ..Self::DEFINED }
            .with_bytes(declared.bytes)
    }

    /// What this demand on a pointer requires of its base.
    fn on_base(self, address: &Address, null_is_invalid: bool) -> Self {
        let is_same = address.offset() == Some(0);
        let is_nonnull = self.is_nonnull && (is_same || (address.is_inbounds() && null_is_invalid));
        let base =
            Self { is_defined: self.is_defined, is_nonnull, align: self.align.min(address.granule()), ..Self::WORST };
        let Some(offset) = address.offset().filter(|_| self.bytes > 0) else { return base };
        // Within one object, every byte between the base and an accessed byte is there too.
        if address.is_inbounds() || offset <= 0 {
            base.with_bytes(clamp_bytes((i64::from(offset) + i64::from(self.bytes)).max(0) as u64))
        } else {
            Self { touched: self.touched.unbounded_shl(offset as u32), ..base }
        }
    }
}

/// The pointer that `condition` compares with null, and whether the condition holds if it is not null.
fn null_test(view: &View<'_>, condition: Value) -> Option<(Value, bool)> {
    let test = condition.as_inst().filter(|&test| view.opcode(test) == Opcode::ICmp)?;
    let (left, right, predicate) = (view.operand(test, 0), view.operand(test, 1), view.op(test).predicate());
    let is_null = |value: Value| view.tables.as_const(value) == Some(Const::Zero);
    let pointer = if is_null(right) { left } else { is_null(left).then_some(right)? };
    matches!(predicate, Predicate::Eq | Predicate::Ne).then_some((pointer, predicate == Predicate::Ne))
}

/// The pointer that a branch tests, and the block that it goes to only when that is not null.
pub fn nonnull_edge(body: &LiveBody<'_>, branch: InstId) -> Option<(Value, BlockId)> {
    let (Opcode::Br, &[condition, then, otherwise]) = (body.view.opcode(branch), body.view.operands(branch)) else {
        return None;
    };
    let (pointer, on_true) = null_test(&body.view, condition)?;
    let target = (if on_true { then } else { otherwise }).as_block()?;
    (then != otherwise && body.is_live_edge(body.view.parent(branch), target)).then_some((pointer, target))
}

/// Reports what `inst` requires of its operands and of their bases, with the argument that a demand comes from.
#[inline]
pub(super) fn demands(
    body: &LiveBody<'_>,
    inst: InstId,
    needs: &[Need],
    mut report: impl FnMut(Value, Demand, FactNode),
) {
    let view = &body.view;
    let mut require = |value: Value, mut demand: Demand, on: FactNode| {
        if !value.is_local() || demand == Demand::WORST {
            return;
        }
        let Some(space) = body.space(value) else { return report(value, demand, on) };
        let (address, null_is_invalid) = (body.address(value), space == 0 && !body.null_is_valid);
        demand.is_nonnull |= demand.bytes > 0 && null_is_invalid;
        if address.base != value {
            report(address.base, demand.on_base(&address, null_is_invalid), on);
            // Most pointers are made for one access, and the base tells nearly all that the access does.
            if demand.bytes > 0 && address.is_inbounds() && address.forward_offset().is_some() {
                return;
            }
        }
        report(value, demand, on);
    };
    use Opcode::{AtomicRmw, Br, CallBr, CmpXchg, IndirectBr, Invoke, Load, Ret, Store, Switch};
    match (view.opcode(inst), view.operands(inst)) {
        (Br, &[value, _, _]) | (Switch | IndirectBr, &[value, ..]) => {
            require(value, Demand::DEFINED, FactNode::UNKNOWN)
        }
        (Ret, &[value]) => {
            let declared = body.program.declared(body.return_node());
            require(value, Demand::of_parameter(declared, declared.is_defined()).with_bytes(0), FactNode::UNKNOWN);
        }
        (Load | Store | CmpXchg | AtomicRmw, _) => {
            let Some((pointer, ty)) = body.accessed(inst) else { return };
            // A volatile access may go to memory that is not there as far as the optimiser knows.
            let size = if body.is_volatile(inst) { 0 } else { body.program.sizes.of(view.tables, ty).store_size() };
            let demand = Demand { align: view.op(inst).align(), ..Demand::DEFINED };
            require(pointer, demand.with_bytes(clamp_bytes(size)), FactNode::UNKNOWN);
        }
        (Opcode::Call | Invoke | CallBr, &[.., callee]) => {
            let Some(site) = body.call(inst) else { return };
            if callee.is_local() {
                require(
                    callee,
                    Demand { is_nonnull: body.null_is_invalid(callee), ..Demand::DEFINED },
                    FactNode::UNKNOWN,
                );
            }
            if site.intrinsic() == Some(Intrinsic::Assume) {
                assumed(view, &site, |value, demand| require(value, demand, FactNode::UNKNOWN));
            }
            for (number, &arg) in (0..).zip(site.args).filter(|(_, arg)| arg.is_local()) {
                let at = AttrPosition::Param(number);
                require(arg, passed(&site, at, needs), site.callee_node(at));
            }
        }
        _ => {}
    }
}

/// What a call requires of its argument `at`.
fn passed(site: &LiveCall<'_>, at: AttrPosition, needs: &[Need]) -> Demand {
    let [own, callee] = site.both_declared(at);
    if own.is_passed_in_memory() || callee.is_passed_in_memory() {
        return Demand::WORST;
    }
    let deduced = needs.get(site.callee_node(at).index()).map_or(Demand::WORST, |need| need.demand);
    // Breaking `nonnull` or `align` only makes poison, which is harmless unless something forbids it.
    let is_defined = deduced.is_defined || own.is_defined() || callee.is_defined();
    let demand = deduced.join(Demand::of_parameter(own, is_defined)).join(Demand::of_parameter(callee, is_defined));
    // To the caller, a size would say that the pointer is not null.
    if site.null_is_valid() { demand.with_bytes(0) } else { demand }
}

/// Reports what a call of `llvm.assume` says of pointers.
fn assumed(view: &View<'_>, site: &LiveCall<'_>, mut report: impl FnMut(Value, Demand)) {
    if let Some((pointer, true)) = site.args.first().and_then(|&condition| null_test(view, condition)) {
        report(pointer, Demand::NONNULL);
    }
    for (tag, inputs) in view.call(site.inst).iter().flat_map(Call::bundles) {
        let amount = inputs.get(1).and_then(|&amount| view.tables.as_u64(amount));
        match (view.tables.str(tag), inputs, amount) {
            (b"nonnull", &[pointer], _) => report(pointer, Demand::NONNULL),
            (b"noundef", &[value], _) => report(value, Demand::DEFINED),
            (b"align", &[pointer, _], Some(bytes)) => {
                report(pointer, Demand { align: Align::from_bytes(bytes).unwrap_or(Align::ONE), ..Demand::WORST });
            }
            (b"dereferenceable", &[pointer, _], Some(bytes)) => {
                report(pointer, Demand::WORST.with_bytes(clamp_bytes(bytes)))
            }
            _ => {}
        }
    }
}
