//! Liveness against its definition, on random control flow.

use std::collections::BTreeSet;

use ecsir_engine::text;
use fastrand::Rng;

use super::random::random_function;
use super::*;

/// Searches forwards from just after `inst`, instruction by instruction, for a use that comes before the definition.
fn is_live_after(view: &View<'_>, value: Value, inst: InstId) -> bool {
    let (mut seen, mut stack) = (BTreeSet::new(), vec![inst]);
    while let Some(done) = stack.pop() {
        let block = view.parent(done);
        let mut onward: Vec<InstId> = view.next(done).into_iter().collect();
        for target in view.successors(block).filter(|_| view.next(done).is_none()) {
            if view.phis(target).any(|phi| view.incoming(phi).any(|input| input == (value, block))) {
                return true;
            }
            onward.push(view.block(target).first);
        }
        for next in onward {
            if view.opcode(next) != Opcode::Phi && view.operands(next).contains(&value) {
                return true;
            }
            if Value::from(next) != value && seen.insert(next) {
                stack.push(next);
            }
        }
    }
    false
}

#[test]
fn sets_ranges_and_paths_agree_with_a_forward_search() {
    let mut live_points = 0;
    for seed in 0..80 {
        let module = text::read(random_function(&mut Rng::with_seed(seed)).as_bytes()).unwrap();
        let (view, func) = module.body(module.find_global(b"f").unwrap()).unwrap();
        let liveness = Liveness::new(&view, func);
        let values = liveness.numbering().values();
        let ranges: Vec<_> = values.iter().map(|&value| liveness.ranges(&view, value)).collect();
        for (inst, pressure) in view.blocks(func).flat_map(|block| liveness.pressure(&view, block)) {
            let expected: Vec<_> = values.iter().copied().filter(|&value| is_live_after(&view, value, inst)).collect();
            assert_eq!(liveness.live_after(&view, inst), expected, "seed {seed}");
            assert_eq!(pressure, expected.len());
            live_points += pressure;
            let block = view.parent(inst);
            for (&value, ranges) in values.iter().zip(&ranges) {
                let covers = |range: &LiveRange| {
                    range.block == block && range.from <= Some(inst) && range.to.is_none_or(|last| inst < last)
                };
                assert_eq!(ranges.iter().any(covers), expected.contains(&value), "seed {seed}");
            }
            let value = values[inst.index() % values.len()];
            let next = liveness.next_use(&view, value, inst);
            assert_eq!(next.is_some(), expected.contains(&value), "seed {seed}");
            if let Some(NextUse { user, path }) = next {
                let end = path.iter().try_fold(block, |from, &to| view.successors(from).find(|&next| next == to));
                assert!(end == Some(view.parent(user)) && view.operands(user).contains(&value), "seed {seed}");
            }
        }
    }
    assert!(live_points > 4_000);
}
