//! `noundef`: the value is neither undef nor poison.

use ecsir_engine::*;

use crate::attributor::prelude::*;

use super::values::{self, Sources, Tracer, ValueFact};
use super::{Aligned, NonNull};

pub struct NoUndef;

impl Kind for NoUndef {
    type State = bool;
    type Edge = ();
    const ATTRS: &[AttrKind] = &[AttrKind::NoUndef];

    fn applies(slot: &Slot) -> bool {
        !matches!(slot.ty, TypeId::VOID | TypeId::LABEL | TypeId::METADATA | TypeId::TOKEN)
    }

    fn stated(declared: &Declared) -> bool {
        declared.has(AttrKind::NoUndef)
    }

    fn implied(_: &Program, _: &Slot, declared: &Declared) -> bool {
        declared.is_defined()
    }
}

impl ValueFact for NoUndef {
    const FOLLOWS_OFFSETS: bool = false;
    const EXCLUDES_POISON: bool = true;

    fn accepts_demands(body: &LiveBody<'_>, _: FactNode) -> bool {
        !is_sanitized(body)
    }

    fn demanded(demand: &Demand) -> bool {
        demand.is_defined
    }

    fn promised(declared: &Declared, _: bool) -> bool {
        declared.is_defined()
    }

    fn of_constant(body: &LiveBody<'_>, constant: Value) -> bool {
        is_defined_constant(body, constant, MAX_DEPTH)
    }

    fn define(tracer: &mut Tracer<'_, Self>, node: FactNode, inst: InstId) {
        let (body, view) = (tracer.body, &tracer.body.view);
        let has = |kind: FixedKind| view.attachment(inst, kind).is_some();
        let operands = match (view.opcode(inst), body.call(inst)) {
            (Opcode::Alloca | Opcode::Freeze, _) => return tracer.settle(node, true, inst),
            (Opcode::Load, _) => {
                let marks = [FixedKind::NoUndef, FixedKind::Dereferenceable, FixedKind::DereferenceableOrNull];
                return tracer.settle(node, marks.into_iter().any(has), inst);
            }
            (_, Some(site)) if site.declared(AttrPosition::Return).has(AttrKind::NoUndef) => return tracer.define(node, inst),
            _ if may_create_poison(body, inst) => return tracer.rules.block(node, body.cause(inst, Reason::MayPoison)),
            (_, Some(site)) if site.has(AttrPosition::Return, AttrKind::NoUndef) => return tracer.define(node, inst),
            (_, Some(site)) if passes_definedness(&site) => site.args,
            (Opcode::Phi, _) | (_, Some(_)) => return tracer.define(node, inst),
            _ => view.operands(inst),
        };
        operands.iter().for_each(|&operand| tracer.require(node, operand, inst));
    }
}

/// MemorySanitizer changes how a value is passed if it is `noundef`, so declarations and definitions must agree.
fn is_sanitized(body: &LiveBody<'_>) -> bool {
    body.program.declared(body.node()).has(AttrKind::SanitizeMemory)
}

/// How deep a constant is looked into.
const MAX_DEPTH: u32 = 3;

fn is_defined_constant(body: &LiveBody<'_>, constant: Value, depth: u32) -> bool {
    let all = |parts: &[Value]| depth > 0 && parts.iter().all(|&part| is_defined_constant(body, part, depth - 1));
    match body.view.tables.as_const(constant) {
        None => constant.as_global().is_some(),
        Some(Const::Undef | Const::Poison) => false,
        Some(Const::Aggregate(parts) | Const::PtrAuth(parts)) => all(parts),
        Some(Const::Splat(lane)) => all(&[lane]),
        Some(Const::Expr(expr)) if expr.op.flags().is_empty() && expr.in_range.is_none() => all(expr.operands),
        Some(Const::Expr(_)) => {
            let address = body.address(constant);
            address.forward_offset().is_some_and(|offset| offset < body.global_size(address.base))
        }
        Some(_) => true,
    }
}

/// Whether a call's result is defined whenever its arguments are.
fn passes_definedness(site: &LiveCall<'_>) -> bool {
    let is_plain = |at: AttrPosition| site.both_declared(at).iter().all(|declared| !declared.may_poison());
    site.has(AttrPosition::Function, AttrKind::NoCreateUndefOrPoison)
        && is_plain(AttrPosition::Return)
        && (0..site.args.len() as u32).map(AttrPosition::Param).all(is_plain)
}

/// Whether `inst` may give undef or poison although its operands are defined. A callee is not looked into.
fn may_create_poison(body: &LiveBody<'_>, inst: InstId) -> bool {
    use Opcode::*;
    let (view, tables) = (&body.view, body.view.tables);
    let (op, operands) = (view.op(inst), view.operands(inst));
    let harmless = Flags::FAST.difference(Flags::NNAN | Flags::NINF);
    let is_lane = |index: Value| match (tables.ty(view.type_of(operands[0])), tables.as_u64(index)) {
        (Type::Vector { len, .. }, Some(index)) => index < len.into(),
        _ => false,
    };
    match op.opcode() {
        _ if !harmless.contains(op.flags()) => true,
        Shl | LShr | AShr => {
            let width = tables.int_width(tables.scalar_type(view.ty(inst))).unwrap_or(0);
            tables.uniform_int(operands[1]).is_none_or(|amount| amount >= width.into())
        }
        ExtractElement => !is_lane(operands[1]),
        InsertElement => !is_lane(operands[2]),
        FpToUi | FpToSi | AddrSpaceCast => true,
        Call | Invoke | CallBr => view.attachment(inst, FixedKind::Range).is_some(),
        FNeg | GetElementPtr | ICmp | FCmp | Phi | Select | ShuffleVector | ExtractValue | InsertValue => false,
        opcode => !opcode.is_binary() && !opcode.is_cast(),
    }
}

/// The solved kinds that show whether a value keeps the promises of its position.
#[derive(bevy_ecs::system::SystemParam)]
pub struct Promises<'w, 's> {
    nonnull: Solved<'w, 's, NonNull>,
    align: Solved<'w, 's, Aligned>,
}

impl Promises<'_, '_> {
    /// Rules out a fact that excludes poison wherever an attribute that is already there may make some: it would turn
    /// that poison into undefined behaviour.
    pub fn guard<K: ValueFact>(&self) -> impl Fn(&mut Tracer<'_, K>) + Sync {
        let (nonnull, align) = (self.nonnull.states(), self.align.states());
        let keeps = move |node: FactNode, declared: &Declared| {
            !declared.may_poison()
                || ((nonnull.proved(node) || !declared.has(AttrKind::NonNull))
                    && align.proved(node) >= declared.align
                    && !declared.has(AttrKind::Range)
                    && !declared.has(AttrKind::NoFpClass))
        };
        move |Tracer { body, rules, .. }| {
            for node in body.arg_nodes().chain([body.return_node()]) {
                if is_sanitized(body) {
                    rules.block(node, Cause::general(Reason::Sanitized));
                } else if !keeps(node, body.program.declared(node)) {
                    rules.block(node, Cause::general(Reason::OwnPoison));
                }
            }
            for site in body.calls().filter(|site| site.callee.is_some()) {
                let result = site.callee_node(AttrPosition::Return);
                if !keeps(result, site.declared(AttrPosition::Return)) {
                    rules.block(result, body.cause(site.inst, Reason::MayPoison));
                }
            }
        }
    }
}

pub fn deduce(mut solver: Solver<NoUndef>, sources: Sources, promises: Promises) {
    values::solve(&mut solver, &sources, promises.guard());
}
