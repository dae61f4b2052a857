//! What inlining a call would add to its caller, against what it may add.
//!
//! The scale is LLVM's, so that thresholds mean the same: an instruction costs 5, and what the call's constant
//! arguments fold away is free. The model knows no target; it assumes the addressing modes of common 64-bit ones.

use std::ops::ControlFlow;

use ecsir_engine::*;
use smallvec::SmallVec;

use super::callee::{Summary, is_static_alloca};
use super::facts::Fact;
use super::survey::Survey;
use super::{Price, Reason};

const INSTRUCTION: i32 = 5;
const CALL_PENALTY: i32 = 25;
/// Keeps sums of costs far from overflow.
const MAX_THRESHOLD: i32 = 1 << 24;
const HINTED_THRESHOLD: i32 = 325;
const COLD_THRESHOLD: i32 = 45;
const OPTSIZE_THRESHOLD: i32 = 50;
const MINSIZE_THRESHOLD: i32 = 5;
/// Inlining the only call of a local function copies nothing, since the function goes.
const ONLY_CALL_BONUS: i32 = 15_000;
const COLD_CONVENTION_PENALTY: i32 = 2000;
/// How many instructions a callee may have before even the free ones cost. Without this, code made of free
/// instructions could double at every level of calls.
const FREE_BULK: u32 = 400;
const COMPARED_CASES: usize = 3;
/// The bytes of stack that a recursive caller may gain from one callee.
const RECURSIVE_FRAME_BYTES: u64 = 1024;

/// What the price of a call depends on, apart from the callee's body and the arguments.
pub(super) struct Circumstances<'a> {
    pub caller: AttrSet<'a>,
    pub callee: AttrSet<'a>,
    pub layout: &'a DataLayout,
    /// What the call itself costs, which inlining saves.
    pub saving: i32,
    pub usual_threshold: i32,
    pub is_only_call: bool,
    /// `unreachable` follows at once, so the call is made at most once.
    pub is_final: bool,
    pub is_cold: bool,
    pub caller_is_recursive: bool,
}

impl Circumstances<'_> {
    fn threshold(&self) -> i32 {
        if self.is_final {
            return 0;
        }
        let usual = self.usual_threshold.clamp(-MAX_THRESHOLD, MAX_THRESHOLD);
        let limits = [
            (self.caller.has(AttrKind::MinSize), usual.min(MINSIZE_THRESHOLD)),
            (self.is_cold || self.callee.has(AttrKind::Cold), usual.min(COLD_THRESHOLD)),
            (self.callee.has(AttrKind::InlineHint), usual.max(HINTED_THRESHOLD)),
            (self.caller.has(AttrKind::OptSize), usual.min(OPTSIZE_THRESHOLD)),
        ];
        limits.into_iter().find(|&(applies, _)| applies).map_or(usual, |(_, limit)| limit)
    }
}

/// What making a call costs: its arguments, the copies of those passed `byval`, and the call.
pub(super) fn call_cost(tables: &Tables, layout: &DataLayout, call: &Call<'_>) -> i32 {
    let argument = |number: usize| match tables
        .attrs_at(call.attrs, AttrPosition::Param(number as u32))
        .get(AttrKind::ByVal)
    {
        Some(copied) => 2 * layout.of(tables, copied.ty()).bits.div_ceil(layout.pointer_bits(0).into()).min(8) as i32,
        None => 1,
    };
    ((0..call.args.len()).map(argument).sum::<i32>() + 1) * INSTRUCTION + CALL_PENALTY
}

/// Prices a call whose arguments `survey` holds. If it is cheap enough, `survey` is left with the whole walk.
pub(super) fn price(
    view: &View<'_>,
    func: FuncId,
    summary: &Summary,
    survey: &mut Survey,
    circumstances: &Circumstances<'_>,
) -> Result<Price, (Reason, Option<Price>)> {
    let base = circumstances.threshold();
    let is_thrifty = circumstances.is_cold || circumstances.caller.has(AttrKind::MinSize);
    let mut meter = Meter {
        view,
        circumstances,
        cost: -circumstances.saving,
        // A callee that stays one block is worth more, since it costs the caller no control flow.
        straight_line_bonus: if is_thrifty { 0 } else { base / 2 },
        slot_savings: smallvec::smallvec![Some(0); survey.args.len()],
        frame_bytes: 0,
        bulk: 0,
        has_returned: false,
    };
    if circumstances.is_only_call && !circumstances.is_cold {
        meter.cost -= ONLY_CALL_BONUS;
    }
    if view.symbol(func).conv == CallConv::COLD {
        meter.cost += COLD_CONVENTION_PENALTY;
    }
    let price = |meter: &Meter<'_>| Price { cost: meter.cost, threshold: (base + meter.straight_line_bonus).max(1) };
    let outcome = survey.walk(view, func, summary, |survey, inst| match meter.charge(survey, inst) {
        Err(reason) => ControlFlow::Break((reason, None)),
        Ok(()) if meter.cost >= price(&meter).threshold => ControlFlow::Break((Reason::TooCostly, Some(price(&meter)))),
        Ok(()) => ControlFlow::Continue(()),
    });
    outcome.break_value().map_or_else(|| Ok(price(&meter)), Err)
}

struct Meter<'a> {
    view: &'a View<'a>,
    circumstances: &'a Circumstances<'a>,
    cost: i32,
    straight_line_bonus: i32,
    /// By argument: the cost of the accesses to the caller's slot, which go once the slot is in registers. `None` once
    /// the callee uses the slot in a way that keeps it in memory.
    slot_savings: SmallVec<[Option<i32>; 8]>,
    frame_bytes: u64,
    bulk: u32,
    has_returned: bool,
}

impl Meter<'_> {
    fn charge(&mut self, survey: &Survey, inst: InstId) -> Result<(), Reason> {
        let (view, operands) = (self.view, self.view.operands(inst));
        let fact = |value: Value| survey.fact(view.tables, value);
        if fact(inst.into()) != Fact::Unknown {
            return Ok(());
        }
        self.bulk += 1;
        self.cost += i32::from(self.bulk > FREE_BULK && !self.circumstances.is_only_call);
        let is_plain = || !view.op(inst).flags().contains(Flags::VOLATILE) && view.atomic(inst).is_none();
        let is_decided = survey.only_successor(view.parent(inst)).is_some();
        let cost = match (view.opcode(inst), operands) {
            (Opcode::Load, &[pointer]) | (Opcode::Store, &[_, pointer]) if is_plain() => {
                self.pin_slots(survey, &operands[..operands.len() - 1]);
                match fact(pointer) {
                    Fact::Slot(arg) if let Some(saved) = &mut self.slot_savings[arg as usize] => *saved += INSTRUCTION,
                    _ => self.cost += INSTRUCTION,
                }
                return Ok(());
            }
            (Opcode::Call | Opcode::Invoke | Opcode::CallBr, _) => match view.intrinsic(inst) {
                Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => return Ok(()),
                Some(
                    Intrinsic::Assume | Intrinsic::NoAliasScopeDecl | Intrinsic::IsConstant | Intrinsic::ObjectSize,
                ) => 0,
                Some(_) => INSTRUCTION,
                None => (view.call(inst).map_or(0, |call| call.args.len() as i32) + 1) * INSTRUCTION + CALL_PENALTY,
            },
            (Opcode::Alloca, &[count]) => {
                if !is_static_alloca(view, inst) {
                    return Err(Reason::DynamicAlloca);
                }
                let each = self.circumstances.layout.of(view.tables, view.detail(inst).ty).alloc_size();
                let bytes = each.saturating_mul(view.tables.as_u64(count).unwrap_or(1));
                self.frame_bytes = self.frame_bytes.saturating_add(bytes);
                if self.circumstances.caller_is_recursive && self.frame_bytes > RECURSIVE_FRAME_BYTES {
                    return Err(Reason::StackSize);
                }
                0
            }
            (Opcode::GetElementPtr, &[_, ref indices @ ..]) => {
                let variable = indices.iter().filter(|&&index| !fact(index).is_constant()).count();
                if variable == 0 || (variable == 1 && self.fits_an_address(inst)) { 0 } else { INSTRUCTION }
            }
            (Opcode::Br, [_]) => 0,
            (Opcode::Br | Opcode::Switch, _) if is_decided => 0,
            (Opcode::Switch, _) => self.switch_cost(inst),
            (Opcode::Ret, _) => INSTRUCTION * i32::from(std::mem::replace(&mut self.has_returned, true)),
            (Opcode::ZExt | Opcode::SExt, &[narrow]) => {
                let is_loaded = narrow.as_inst().is_some_and(|narrow| view.opcode(narrow) == Opcode::Load);
                let clears_top = view.opcode(inst) == Opcode::ZExt && view.type_of(narrow) == TypeId::I32;
                if is_loaded || clears_top { 0 } else { INSTRUCTION }
            }
            (Opcode::Phi | Opcode::Unreachable | Opcode::Freeze | Opcode::ExtractValue, _) => 0,
            (Opcode::Trunc | Opcode::BitCast | Opcode::PtrToInt | Opcode::PtrToAddr | Opcode::IntToPtr, _) => 0,
            _ => INSTRUCTION,
        };
        self.cost = self.cost.saturating_add(cost);
        self.pin_slots(survey, operands);
        if view.opcode(inst).is_terminator() && !is_decided && view.successors(view.parent(inst)).nth(1).is_some() {
            self.straight_line_bonus = 0;
        }
        Ok(())
    }

    fn pin_slots(&mut self, survey: &Survey, operands: &[Value]) {
        for &operand in operands.iter().filter(|operand| operand.is_local()) {
            if let Fact::Slot(arg) = survey.fact(self.view.tables, operand) {
                self.cost += self.slot_savings[arg as usize].take().unwrap_or(0);
            }
        }
    }

    /// Whether a `getelementptr` steps in units that an addressing mode can scale by.
    fn fits_an_address(&self, inst: InstId) -> bool {
        let (tables, source) = (self.view.tables, self.view.detail(inst).ty);
        let element = match tables.ty(source) {
            Type::Array { elem, .. } if self.view.operands(inst).len() > 2 => elem,
            _ => source,
        };
        matches!(self.circumstances.layout.of(tables, element).alloc_size(), 1 | 2 | 4 | 8)
    }

    /// A few comparisons, a jump table, or a binary search.
    fn switch_cost(&self, inst: InstId) -> i32 {
        let cases = self.view.operands(inst)[2..].as_chunks::<2>().0;
        let values = || cases.iter().filter_map(|&[case, _]| self.view.tables.as_i64(case));
        let span = values().max().unwrap_or(0).abs_diff(values().min().unwrap_or(0)).saturating_add(1);
        let instructions = match cases.len() {
            few @ ..=COMPARED_CASES => 2 * few,
            many if span <= 10 * many as u64 => span as usize + 4,
            many => 3 * many - 2,
        };
        instructions.min(1 << 20) as i32 * INSTRUCTION
    }
}
