//! Proofs that a value is not poison. They are bounded as LLVM's are, so that the same phis fold.

use std::cell::Cell;

use ecsir_engine::analysis::Dominators;
use ecsir_engine::world::Editor;
use ecsir_engine::*;
use smallvec::SmallVec;

use crate::effects::{always_continues, call_attrs};

const MAX_DEPTH: u32 = 6;
/// How many instructions after a value are searched for one that could not bear its being poison.
const MAX_SCAN: usize = 31;
/// How many values and dominators one proof may look at, which keeps huge functions linear.
const MAX_STEPS: u32 = 2000;

/// Whether `value` cannot be poison in `func`; `at` is the block that needs it, if one does.
pub fn is_never_poison(editor: &Editor<'_>, func: FuncId, value: Value, at: Option<(BlockId, &Dominators)>) -> bool {
    let proof = Proof { editor, view: editor.view(), func, steps: Cell::new(0) };
    proof.holds(value, at, 0)
}

struct Proof<'a, 'w> {
    /// Operands are read through its pending replacements.
    editor: &'a Editor<'w>,
    view: View<'a>,
    func: FuncId,
    steps: Cell<u32>,
}

fn promises_defined(attrs: AttrSet<'_>) -> bool {
    [AttrKind::NoUndef, AttrKind::Dereferenceable, AttrKind::DereferenceableOrNull].iter().any(|&kind| attrs.has(kind))
}

impl Proof<'_, '_> {
    fn step(&self) -> bool {
        self.steps.replace(self.steps.get() + 1) < MAX_STEPS
    }

    fn operands(&self, inst: InstId) -> impl Iterator<Item = Value> {
        self.view.operands(inst).iter().map(|&operand| self.editor.resolved(operand))
    }

    fn own_attrs(&self, position: AttrPosition) -> AttrSet<'_> {
        self.view.tables.attrs_at(self.view.symbol(self.func).attrs, position)
    }

    fn holds(&self, value: Value, at: Option<(BlockId, &Dominators)>, depth: u32) -> bool {
        if depth >= MAX_DEPTH || !self.step() {
            return false;
        }
        let by_definition = match value.kind() {
            ValueKind::Arg(arg) => {
                promises_defined(self.own_attrs(AttrPosition::Param(self.view.arg_number(arg) as u32)))
            }
            ValueKind::Inst(inst) => self.holds_of_inst(inst, at, depth),
            ValueKind::Global(global) => {
                return matches!(self.view.tables.global(global).kind, GlobalKind::Variable | GlobalKind::Function);
            }
            ValueKind::Const(constant) => return self.holds_of_constant(constant, depth),
            _ => return false,
        };
        by_definition || self.would_be_undefined(value) || at.is_some_and(|at| self.was_branched_on(value, at))
    }

    fn holds_of_constant(&self, constant: ConstId, depth: u32) -> bool {
        let tables = self.view.tables;
        let ty = tables.ty(tables.const_type(constant));
        let is_plain = |&lane: &Value| !matches!(tables.as_const(lane), Some(Const::Poison | Const::Expr(_)));
        match tables.constant(constant) {
            Const::Int(_) | Const::Float(_) | Const::Undef => true,
            Const::Zero => matches!(ty, Type::Ptr(_) | Type::Vector { .. }),
            Const::Splat(lane) => is_plain(&lane),
            Const::Aggregate(lanes) => matches!(ty, Type::Vector { .. }) && lanes.iter().all(is_plain),
            Const::Expr(expr) => {
                expr.op.flags().is_empty()
                    && expr.in_range.is_none()
                    && expr.op.opcode() != Opcode::AddrSpaceCast
                    && expr.operands.iter().all(|&operand| self.holds(operand, None, depth + 1))
            }
            _ => false,
        }
    }

    fn holds_of_inst(&self, inst: InstId, at: Option<(BlockId, &Dominators)>, depth: u32) -> bool {
        let view = &self.view;
        let inherits =
            |operands: usize| self.operands(inst).take(operands).all(|operand| self.holds(operand, at, depth + 1));
        match view.opcode(inst) {
            Opcode::Alloca | Opcode::Freeze => true,
            Opcode::Load => [FixedKind::NoUndef, FixedKind::Dereferenceable, FixedKind::DereferenceableOrNull]
                .iter()
                .any(|&kind| view.attachment(inst, kind).is_some()),
            Opcode::GetElementPtr if self.is_start_of_object(inst) => true,
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => view.call(inst).is_some_and(|call| {
                call_attrs(view.tables, &call, AttrPosition::Return).into_iter().any(promises_defined)
                    || (!self.can_make_poison(inst) && inherits(call.args.len()))
            }),
            _ if self.can_make_poison(inst) => false,
            // An edge that has no value yet comes from an unreachable block.
            Opcode::Phi => view.incoming(inst).filter(|(value, _)| value.is_some()).all(|(value, source)| {
                let value = self.editor.resolved(value);
                value == inst.into() || self.holds(value, at.map(|(_, dominators)| (source, dominators)), depth + 1)
            }),
            Opcode::ShuffleVector => inherits(2),
            _ => inherits(usize::MAX),
        }
    }

    /// Whether `gep` adds nothing to the address of a slot or a global.
    fn is_start_of_object(&self, mut gep: InstId) -> bool {
        while self.step() && self.operands(gep).skip(1).all(|index| self.view.tables.is_zero(index)) {
            let base = self.editor.resolved(self.view.operand(gep, 0));
            match base.as_inst().map(|inst| (inst, self.view.opcode(inst))) {
                Some((inner, Opcode::GetElementPtr)) => gep = inner,
                Some((_, opcode)) => return opcode == Opcode::Alloca,
                None => return base.is_constant() && self.holds(base, None, 0),
            }
        }
        false
    }

    /// Whether the result can be poison when no operand is.
    fn can_make_poison(&self, inst: InstId) -> bool {
        let (view, tables) = (&self.view, self.view.tables);
        let harmless = Flags::FAST - Flags::NNAN - Flags::NINF;
        let annotated = [FixedKind::Range, FixedKind::NonNull, FixedKind::Align]
            .iter()
            .any(|&kind| view.attachment(inst, kind).is_some());
        if annotated || !(view.op(inst).flags() - harmless).is_empty() {
            return true;
        }
        let constant = |index: usize| self.operands(inst).nth(index).and_then(|operand| tables.uniform_int(operand));
        let lane_is_outside = |index: usize| match tables.ty(view.type_of(view.operand(inst, 0))) {
            Type::Vector { len, .. } => constant(index).is_none_or(|lane| lane >= len.into()),
            _ => true,
        };
        match view.opcode(inst) {
            Opcode::Shl | Opcode::LShr | Opcode::AShr => {
                let width = tables.int_width(tables.scalar_type(view.ty(inst)));
                constant(1).zip(width).is_none_or(|(amount, width)| amount >= width.into())
            }
            Opcode::FpToSi | Opcode::FpToUi | Opcode::AddrSpaceCast => true,
            Opcode::ExtractElement => lane_is_outside(1),
            Opcode::InsertElement => lane_is_outside(2),
            Opcode::ShuffleVector => match tables.as_const(view.operand(inst, 2)) {
                Some(Const::Aggregate(lanes)) => lanes.iter().any(|&lane| tables.as_u64(lane).is_none()),
                _ => constant(2).is_none(),
            },
            Opcode::Call => match view.intrinsic(inst) {
                Some(Intrinsic::Ctlz | Intrinsic::Cttz | Intrinsic::Abs) => constant(1) != Some(0),
                Some(intrinsic) => !intrinsic.has_attr(AttrKind::NoCreateUndefOrPoison),
                None => true,
            },
            Opcode::Phi | Opcode::Select | Opcode::ExtractValue | Opcode::InsertValue => false,
            opcode => !passes_poison_on(opcode),
        }
    }

    /// Whether `inst` is poison if its operand `index` is.
    fn propagates(&self, inst: InstId, index: usize) -> bool {
        use Intrinsic::*;
        match self.view.opcode(inst) {
            Opcode::Select => index == 0,
            Opcode::Call => matches!(
                self.view.intrinsic(inst),
                Some(SaddWithOverflow | SsubWithOverflow | SmulWithOverflow | UaddWithOverflow | UsubWithOverflow)
                    | Some(
                        UmulWithOverflow | Ctpop | Ctlz | Cttz | Abs | Smax | Smin | Umax | Umin | Bitreverse | Bswap
                    )
                    | Some(SaddSat | SsubSat | SshlSat | UaddSat | UsubSat | UshlSat)
            ),
            opcode => passes_poison_on(opcode),
        }
    }

    /// Whether it is undefined behaviour for operand `index` of `inst` to be poison.
    fn demands(&self, inst: InstId, index: usize) -> bool {
        match self.view.opcode(inst) {
            Opcode::Load | Opcode::CmpXchg | Opcode::AtomicRmw | Opcode::Br | Opcode::Switch => index == 0,
            Opcode::Store | Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem => index == 1,
            Opcode::Ret => self.own_attrs(AttrPosition::Return).has(AttrKind::NoUndef),
            Opcode::Call | Opcode::Invoke => self.view.call(inst).is_some_and(|call| {
                let attrs = || call_attrs(self.view.tables, &call, AttrPosition::Param(index as u32));
                index + 1 == self.view.operands(inst).len()
                    || (index < call.args.len() && attrs().into_iter().any(promises_defined))
            }),
            _ => false,
        }
    }

    /// Whether the code that always follows `value` would have undefined behaviour if it were poison.
    fn would_be_undefined(&self, value: Value) -> bool {
        let view = &self.view;
        let (mut block, mut next) = match value.as_inst() {
            Some(inst) => (view.parent(inst), view.next(inst)),
            None => (view.func(self.func).entry, view.block(view.func(self.func).entry).first.some()),
        };
        let mut tainted = SmallVec::<[Value; 8]>::from_slice(&[value]);
        let (mut visited, mut scanned) = (SmallVec::<[BlockId; 8]>::from_slice(&[block]), 0);
        while scanned < MAX_SCAN {
            let Some(inst) = next else {
                let mut successors = view.successors(block);
                match (successors.next(), successors.next()) {
                    (Some(only), None) if !visited.contains(&only) => block = only,
                    _ => return false,
                }
                visited.push(block);
                next = view.insts(block).find(|&inst| self.step() && view.opcode(inst) != Opcode::Phi);
                continue;
            };
            next = view.next(inst);
            if view.opcode(inst).is_debug_record() {
                if self.step() { continue } else { return false }
            }
            scanned += 1;
            // Of a `switch` or phi, only the first operand can matter.
            let limit = if matches!(view.opcode(inst), Opcode::Switch | Opcode::Phi) { 1 } else { usize::MAX };
            let hit: SmallVec<[usize; 4]> = self
                .operands(inst)
                .take(limit)
                .enumerate()
                .filter(|(_, operand)| tainted.contains(operand))
                .map(|(index, _)| index)
                .collect();
            if hit.iter().any(|&index| self.demands(inst, index)) {
                return true;
            }
            if !always_continues(view, inst) {
                return false;
            }
            if hit.iter().any(|&index| self.propagates(inst, index))
                || (view.opcode(inst) == Opcode::Select && hit.len() == 2)
            {
                tainted.push(inst.into());
            }
        }
        false
    }

    /// Whether a branch on the way to `block` depends on `value`, which it could not if that were poison.
    fn was_branched_on(&self, value: Value, (block, dominators): (BlockId, &Dominators)) -> bool {
        let above = std::iter::successors(dominators.parent(block), |&block| dominators.parent(block));
        let terminators = above.take_while(|_| self.step()).map(|block| self.view.block(block).last);
        let branches = terminators.filter(|&last| matches!(self.view.opcode(last), Opcode::Br | Opcode::Switch));
        branches.filter_map(|branch| self.operands(branch).next()).any(|condition| {
            let spreads = |inst| {
                self.operands(inst).enumerate().any(|(index, operand)| operand == value && self.propagates(inst, index))
            };
            condition == value || condition.as_inst().is_some_and(spreads)
        })
    }
}

fn passes_poison_on(opcode: Opcode) -> bool {
    opcode.is_binary()
        || opcode.is_cast()
        || matches!(opcode, Opcode::FNeg | Opcode::ICmp | Opcode::FCmp | Opcode::GetElementPtr)
}
