//! What happens to the pointers that an attribute may speak of: arguments, stack slots and the results of calls.

use ecsir_engine::*;

use super::LiveBody;
use super::address::Addresses;

/// One use of a pointer.
#[derive(Clone, Copy)]
pub struct Flow {
    /// An argument, a stack slot, a call, or a merge of pointers. A call's result counts whatever its type, since an
    /// integer can carry a pointer's provenance.
    pub base: Value,
    pub inst: InstId,
    pub role: Role,
    /// Whether an offset may have been added on the way.
    pub is_offset: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Accessed,
    Called,
    TestedForNull,
    Compared,
    /// An operand bundle of `llvm.assume` states a fact about it.
    Assumed,
    Returned,
    /// The instruction's result is the same pointer, or may be.
    Merged,
    /// It is the call's argument of this number.
    Passed(u32),
    Stored,
    Escaped,
}

/// Adds the flows into `inst`.
#[inline]
pub(super) fn add(body: &LiveBody<'_>, addresses: &Addresses, inst: InstId, flows: &mut Vec<Flow>) {
    let (view, opcode) = (&body.view, body.view.opcode(inst));
    let gives_pointer = || body.space(inst.into()).is_some();
    let mut push = |operand: Value, role: &dyn Fn() -> Role| {
        if !operand.is_local() {
            return;
        }
        let address = addresses.address(body, operand);
        let Some(is_slot) = tracking(body, address.base) else { return };
        let role = role();
        if !(is_slot && role == Role::Accessed && !body.is_volatile(inst)) {
            flows.push(Flow { base: address.base, inst, role, is_offset: address.offset() != Some(0) });
        }
    };
    match (opcode, view.operands(inst)) {
        (Opcode::Br | Opcode::Switch, _) => {}
        (Opcode::Phi | Opcode::Select, _) => {
            let role = if gives_pointer() { Role::Merged } else { Role::Escaped };
            body.choices(inst).for_each(|(value, _)| push(value, &|| role));
        }
        (Opcode::GetElementPtr | Opcode::BitCast, &[_, ref indices @ ..]) if gives_pointer() => {
            indices.iter().for_each(|&index| push(index, &|| Role::Escaped));
        }
        (Opcode::ICmp, &[left, right]) => {
            let is_equality = matches!(view.op(inst).predicate(), Predicate::Eq | Predicate::Ne);
            let role =
                |other| if is_equality && view.tables.is_zero(other) { Role::TestedForNull } else { Role::Compared };
            push(left, &|| role(right));
            push(right, &|| role(left));
        }
        (_, operands) => {
            let site = body.call(inst);
            for (number, &operand) in operands.iter().enumerate() {
                push(operand, &|| match (opcode, number, &site) {
                    (_, 0, Some(site)) if site.forwards_pointer() && gives_pointer() => Role::Merged,
                    (_, _, Some(site)) if number < site.args.len() && body.space(operand).is_some() => {
                        Role::Passed(number as u32)
                    }
                    (_, _, Some(_)) if number + 1 == operands.len() => Role::Called,
                    (_, _, Some(site)) if site.intrinsic() == Some(Intrinsic::Assume) => Role::Assumed,
                    (Opcode::Load | Opcode::CmpXchg | Opcode::AtomicRmw | Opcode::VaArg, 0, _) => Role::Accessed,
                    (Opcode::Store, 1, _) => Role::Accessed,
                    (Opcode::Store | Opcode::CmpXchg | Opcode::AtomicRmw, ..) => Role::Stored,
                    (Opcode::AddrSpaceCast, ..) => Role::Merged,
                    (Opcode::PtrToAddr, ..) => Role::Compared,
                    (Opcode::Ret, ..) => Role::Returned,
                    _ => Role::Escaped,
                });
            }
        }
    }
}

/// `None` if the uses of `base` do not matter, and otherwise whether it is a stack slot.
#[inline]
fn tracking(body: &LiveBody<'_>, base: Value) -> Option<bool> {
    let opcode = base.as_inst().map(|inst| body.view.opcode(inst));
    match opcode {
        Some(Opcode::Alloca) => Some(true),
        Some(Opcode::Call | Opcode::Invoke | Opcode::CallBr) => Some(false),
        None if base.as_arg().is_none() => None,
        None | Some(Opcode::Phi | Opcode::Select | Opcode::AddrSpaceCast) => body.space(base).map(|_| false),
        Some(_) => None,
    }
}
