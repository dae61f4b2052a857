//! `returned`: the function always returns one of its arguments.
//!
//! The state is kept at the returned position, and the attribute goes on the argument.

use ecsir_engine::*;

use crate::attributor::prelude::*;

pub struct Returned;

/// What a value is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Identity {
    /// Nothing so far says otherwise, as for poison.
    Anything,
    Argument(u32),
    Other,
}

impl Lattice for Identity {
    const BEST: Self = Self::Anything;
    const WORST: Self = Self::Other;

    fn meet(self, other: Self) -> Self {
        match (self, other) {
            (Self::Anything, either) | (either, Self::Anything) => either,
            _ if self == other => self,
            _ => Self::Other,
        }
    }

    /// Of two arguments that are both the value, either will do.
    fn join(self, other: Self) -> Self {
        if self == Self::Other || other == Self::Anything { other } else { self }
    }
}

#[derive(Clone, Copy, Default)]
pub enum Edge {
    #[default]
    Same,
    /// The input is a callee's result, which must be some argument.
    Callee,
    /// If that is the argument of this number, the value is the second input.
    Operand(u32),
}

impl Kind for Returned {
    type State = Identity;
    type Edge = Edge;
    const ATTRS: &[AttrKind] = &[AttrKind::Returned];
    const BREAKS_AT_SAFEPOINTS: bool = true;

    fn applies(slot: &Slot) -> bool {
        slot.at == AttrPosition::Return && slot.ty != TypeId::VOID
    }

    fn stated(_: &Declared) -> Identity {
        Identity::Other
    }

    fn implied(program: &Program, slot: &Slot, _: &Declared) -> Identity {
        declared_identity(program, program.symbol(slot.function))
    }

    fn transfer(edge: Edge, first: Identity, operand: Identity) -> Identity {
        match (edge, first) {
            (Edge::Same, _) | (_, Identity::Other) => first,
            (Edge::Operand(number), Identity::Argument(returned)) if number == returned => operand,
            _ => Identity::Anything,
        }
    }

    fn attribute(state: Identity, _: AttrPosition) -> Option<(AttrPosition, Attr)> {
        let Identity::Argument(number) = state else { return None };
        Some((AttrPosition::Param(number), Attr::flag(AttrKind::Returned)))
    }
}

fn declared_identity(program: &Program, function: &Symbol) -> Identity {
    let is_returned = |&number: &u32| program.declared(function.node(AttrPosition::Param(number))).has(AttrKind::Returned);
    (0..function.arity()).find(is_returned).map_or(Identity::Other, Identity::Argument)
}

pub fn deduce(mut solver: Solver<Returned>) {
    solver.solve(|body, rules| {
        let (view, result) = (&body.view, body.return_node());
        if declared_identity(body.program, body.symbol) != Identity::Other {
            return rules.block(result, Cause::general(Reason::Declared));
        }
        let ty = body.program.slots[result.index()].ty;
        if !view.args(body.func).any(|arg| view.arg(arg).ty == ty) {
            return rules.block(result, Cause::general(Reason::NoSuchArgument));
        }
        body.returns().for_each(|(ret, value)| equate(body, rules, result, value, ret));
        while let Some((inst, node)) = rules.next_floating() {
            match (view.opcode(inst), body.call(inst)) {
                (Opcode::Phi | Opcode::Select, _) => {
                    body.choices(inst).for_each(|(value, _)| equate(body, rules, node, value, inst));
                }
                (Opcode::BitCast | Opcode::GetElementPtr, _) if body.address(inst.into()).is_just_base(inst) => {
                    equate(body, rules, node, body.address(inst.into()).base, inst);
                }
                (_, Some(site)) => through_call(body, rules, node, &site),
                _ => rules.block(node, body.cause(inst, Reason::Computes)),
            }
        }
    });
}

fn through_call(body: &LiveBody<'_>, rules: &mut Rules<Returned>, node: FactNode, site: &LiveCall<'_>) {
    let numbered = || (0..).zip(site.args.iter().copied());
    if let Some((_, arg)) = numbered().find(|&(number, _)| site.has(AttrPosition::Param(number), AttrKind::Returned)) {
        return equate(body, rules, node, arg, site.inst);
    }
    let (callee, cause) = (site.callee_node(AttrPosition::Return), body.call_cause(site));
    rules.derive(node, Identity::Other, Edge::Callee, [callee, FactNode::UNKNOWN], cause);
    for (number, arg) in numbered().filter(|&(_, arg)| body.view.type_of(arg) == body.view.ty(site.inst)) {
        let operand = rules.fresh();
        equate(body, rules, operand, arg, site.inst);
        rules.derive(node, Identity::Other, Edge::Operand(number), [callee, operand], cause);
    }
}

/// Makes `target` no better than `value`, which `user` reads.
fn equate(body: &LiveBody<'_>, rules: &mut Rules<Returned>, target: FactNode, value: Value, user: InstId) {
    let cause = body.cause(user, Reason::Supplies);
    match value.kind() {
        _ if body.view.type_of(value) != body.program.slots[body.return_node().index()].ty => rules.block(target, cause),
        ValueKind::Arg(arg) => {
            let declared = body.program.declared(body.arg_node(arg));
            if declared.is_passed_in_memory() || declared.has(AttrKind::SRet) {
                return rules.block(target, body.cause(user, Reason::Abi));
            }
            rules.limit(target, Identity::Argument(body.view.arg_number(arg) as u32), cause);
        }
        ValueKind::Inst(inst) => {
            let source = rules.floating(inst);
            rules.follow(target, source, cause);
        }
        // Undef may be taken for any value but poison, and the argument may be that.
        _ if body.view.tables.as_const(value) == Some(Const::Poison) => {}
        _ => rules.block(target, body.cause(user, Reason::Constant)),
    }
}
