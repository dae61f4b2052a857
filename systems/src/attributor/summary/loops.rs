//! Loops that are sure to end.

use ecsir_engine::*;

use super::LiveBody;

/// The branch that ends the loop closed by the edge from `latch` to `header` after a bounded number of turns.
///
/// The loop must test a counter against a bound at its head or at its foot, and step the counter on this edge.
pub fn bounding_exit(body: &LiveBody<'_>, latch: BlockId, header: BlockId) -> Option<InstId> {
    // With one way in and one way round, each turn passes through both blocks.
    if !body.dominates(header, latch) || body.entrances(header) != 2 {
        return None;
    }
    let mut branches = [latch, header].into_iter().map(|block| body.view.block(block).last);
    branches.find(|&branch| bounds(body, branch, latch, header).is_some())
}

fn bounds(body: &LiveBody<'_>, branch: InstId, latch: BlockId, header: BlockId) -> Option<()> {
    let view = &body.view;
    let (Opcode::Br, &[condition, then, otherwise]) = (view.opcode(branch), view.operands(branch)) else { return None };
    let stays = |target: Value| {
        target.as_block().is_some_and(|target| match view.parent(branch) == latch {
            true => target == header,
            false => target != header && body.entrances(target) == 1 && body.dominates(target, latch),
        })
    };
    let test =
        condition.as_inst().filter(|&test| view.opcode(test) == Opcode::ICmp && stays(then) != stays(otherwise))?;
    let is_invariant = |value: Value| match value.kind() {
        ValueKind::Inst(inst) => !body.dominates(header, view.parent(inst)),
        ValueKind::Arg(_) => true,
        _ => view.tables.as_i64(value).is_some(),
    };
    let (left, right) = (view.operand(test, 0), view.operand(test, 1));
    let (counter, mirrored) =
        if is_invariant(right) { (left, false) } else { is_invariant(left).then_some((right, true))? };
    let (step, flags) = counter_step(body, counter.as_inst()?, latch, header)?;

    use Predicate::*;
    // A counter that may not wrap turns into poison if it runs on, and branching on poison is undefined.
    let cannot_wrap = flags.intersects(Flags::NSW | Flags::NUW);
    // An odd step visits every value of the type, so it is enough that the test fails for one.
    let fails_somewhere = match (view.op(test).predicate(), stays(then)) {
        (Eq | Ne, _) | (Ult | Ugt | Slt | Sgt, true) | (Ule | Uge | Sle | Sge, false) => true,
        _ => view.tables.as_i64(if mirrored { left } else { right }).is_some_and(|bound| {
            let width = view.tables.int_width(view.type_of(counter)).unwrap_or(0);
            width >= 16 && (1..i64::from(i16::MAX)).contains(&bound)
        }),
    };
    (step != 0 && (cannot_wrap || (step % 2 != 0 && fails_somewhere))).then_some(())
}

/// The constant by which `counter`, a phi of `header` or its next value, changes with each turn.
fn counter_step(body: &LiveBody<'_>, counter: InstId, latch: BlockId, header: BlockId) -> Option<(i64, Flags)> {
    let view = &body.view;
    let phi = if view.opcode(counter) == Opcode::Phi { counter } else { view.operands(counter).first()?.as_inst()? };
    if view.opcode(phi) != Opcode::Phi || view.parent(phi) != header {
        return None;
    }
    let next = view.incoming(phi).find(|&(_, from)| from == latch)?.0.as_inst()?;
    match (view.opcode(next), view.operands(next)) {
        (Opcode::Add | Opcode::Sub, &[from, step]) if from == phi.into() && (counter == phi || counter == next) => {
            Some((view.tables.as_i64(step)?, view.op(next).flags()))
        }
        _ => None,
    }
}
