//! A bound on the turns of a loop that steps a counter towards a fixed limit.

use ecsir_engine::analysis::{Cfg, Dominators};
use ecsir_engine::{BlockId, Flags, Opcode, Predicate, Value, View};

/// The most times in a row that the back edge from `latch` to `header` can be taken, if the test in one of those two
/// blocks shows it.
pub(super) fn max_trips(
    view: &View<'_>,
    cfg: &Cfg,
    dominators: &Dominators,
    latch: BlockId,
    header: BlockId,
) -> Option<u128> {
    let bound = |tester: BlockId| {
        let last = view.block(tester).last;
        let (Opcode::Br, &[condition, yes, no]) = (view.opcode(last), view.operands(last)) else { return None };
        let stays = |target: Value| {
            let target = BlockId(target.0);
            let is_only_way = || cfg.predecessors(target).len() == 1 && dominators.dominates(target, latch);
            if tester == latch { target == header } else { is_only_way() }
        };
        let test = condition.as_inst().filter(|&test| view.opcode(test) == Opcode::ICmp && stays(yes) != stays(no))?;
        let predicate = if stays(yes) { view.op(test).predicate() } else { negated(view.op(test).predicate()) };
        let is_fixed =
            |limit: Value| limit.as_inst().is_none_or(|inst| dominators.strictly_dominates(view.parent(inst), header));
        let (left, right) = (view.operand(test, 0), view.operand(test, 1));
        [(left, right, predicate), (right, left, mirrored(predicate))].into_iter().find_map(
            |(tested, limit, predicate)| {
                Counter::find(view, dominators, header, tested)
                    .filter(|_| is_fixed(limit))?
                    .trips(view, predicate, limit)
            },
        )
    };
    bound(latch).or_else(|| bound(header))
}

/// A phi that gains the same constant on every turn.
struct Counter {
    /// `None` unless it is one constant.
    start: Option<Value>,
    step: i64,
    /// Those of the addition.
    flags: Flags,
    bits: u32,
    /// Whether it is tested after the addition.
    is_stepped: bool,
}

impl Counter {
    /// The counter of the loop at `header` that `tested` is, before or after its step.
    fn find(view: &View<'_>, dominators: &Dominators, header: BlockId, tested: Value) -> Option<Self> {
        let is_stepped = view.opcode(tested.as_inst()?) != Opcode::Phi;
        let phi = if is_stepped { *view.operands(tested.as_inst()?).first()? } else { tested }.as_inst()?;
        if view.opcode(phi) != Opcode::Phi || view.parent(phi) != header {
            return None;
        }
        let only_input = |inside: bool| {
            let mut inputs = view.incoming(phi).filter(|&(_, source)| dominators.dominates(header, source) == inside);
            inputs.next().map(|(first, _)| first).filter(|&first| inputs.all(|(other, _)| other == first))
        };
        let next = only_input(true).filter(|&next| !is_stepped || next == tested)?.as_inst()?;
        let (step, flags) = match (view.opcode(next), view.operands(next), view.op(next).flags()) {
            (Opcode::Add, &[own, step], flags) if own == phi.into() => (view.tables.as_i64(step)?, flags),
            (Opcode::Sub, &[own, step], flags) if own == phi.into() => {
                (view.tables.as_i64(step)?.checked_neg()?, flags - Flags::NUW)
            }
            _ => return None,
        };
        let bits = view.tables.int_width(view.ty(phi)).filter(|&bits| bits <= 64 && step != 0)?;
        Some(Self { start: only_input(false), step, flags, bits, is_stepped })
    }

    /// The bound for a loop that goes on while `counter predicate limit`.
    fn trips(&self, view: &View<'_>, predicate: Predicate, limit: Value) -> Option<u128> {
        use Predicate::*;
        let (is_signed, span, step) =
            (matches!(predicate, Slt | Sle | Sgt | Sge), 1_i128 << self.bits, i128::from(self.step));
        let (least, most) = if is_signed { (-span / 2, span / 2 - 1) } else { (0, span - 1) };
        let number = |value| {
            if is_signed {
                view.tables.as_i64(value).map(i128::from)
            } else {
                view.tables.as_u64(value).map(i128::from)
            }
        };
        let offset = if self.is_stepped { step } else { 0 };
        let first = self.start.and_then(number).map(|start| (start + offset - least).rem_euclid(span) + least);
        let (limit, rises) = (number(limit), step > 0);
        let distance = match predicate {
            Ne if step.abs() == 1 => {
                first.zip(limit).map_or(span - 1, |(first, limit)| ((limit - first) * step).rem_euclid(span))
            }
            Slt | Sle | Ult | Ule | Sgt | Sge | Ugt | Uge if rises == matches!(predicate, Slt | Sle | Ult | Ule) => {
                let slack = if matches!(predicate, Slt | Ult | Sgt | Ugt) { step.signum() } else { 0 };
                let last = limit.unwrap_or(if rises { most } else { least }) - slack;
                let no_wrap =
                    if is_signed { self.flags.contains(Flags::NSW) } else { rises && self.flags.contains(Flags::NUW) };
                if !no_wrap && !(least..=most).contains(&(last + step)) {
                    return None;
                }
                (last - first.unwrap_or(if rises { least } else { most })) / step + 1
            }
            _ => return None,
        };
        Some(distance.clamp(0, span - 1) as u128)
    }
}

fn negated(predicate: Predicate) -> Predicate {
    use Predicate::*;
    other_of(predicate, [(Eq, Ne), (Slt, Sge), (Sle, Sgt), (Ult, Uge), (Ule, Ugt)])
}

/// The predicate that says the same with the operands exchanged.
fn mirrored(predicate: Predicate) -> Predicate {
    use Predicate::*;
    other_of(predicate, [(Slt, Sgt), (Sle, Sge), (Ult, Ugt), (Ule, Uge)])
}

fn other_of(predicate: Predicate, pairs: impl IntoIterator<Item = (Predicate, Predicate)>) -> Predicate {
    let mut both_ways = pairs.into_iter().flat_map(|(left, right)| [(left, right), (right, left)]);
    both_ways.find(|&(own, _)| own == predicate).map_or(predicate, |(_, other)| other)
}
