//! The analyses against their definitions, computed naively.

use super::*;
use crate::ir::BlockId;

/// Rows run backwards and leave gaps, as they may in a loaded chunk.
fn row(number: usize) -> BlockId {
    BlockId::new(1_000_000 - 2 * number)
}

fn fill(cfg: &mut Cfg, edges: &[Vec<usize>]) {
    let targets = |block: BlockId| edges[(row(0).index() - block.index()) / 2].iter().map(|&target| row(target));
    cfg.compute_from((0..edges.len()).map(row), targets);
}

/// The blocks that `start` reaches without entering `avoided`.
fn reached(edges: &[Vec<usize>], start: usize, avoided: Option<usize>) -> Vec<bool> {
    let (mut seen, mut pending) = (vec![false; edges.len()], vec![start]);
    while let Some(block) = pending.pop() {
        if Some(block) != avoided && !std::mem::replace(&mut seen[block], true) {
            pending.extend(&edges[block]);
        }
    }
    seen
}

#[test]
fn random_graphs_agree_with_the_definitions() {
    let mut random = fastrand::Rng::with_seed(7);
    let (mut cfg, mut dominators, mut loops) = (Cfg::default(), Dominators::default(), Loops::default());
    for _ in 0..600 {
        let len = random.usize(1..14);
        let edges: Vec<Vec<usize>> =
            (0..len).map(|_| (0..random.usize(..4)).map(|_| random.usize(..len)).collect()).collect();
        fill(&mut cfg, &edges);
        dominators.compute(&cfg);
        loops.compute(&cfg, &dominators);
        let reachable = reached(&edges, 0, None);
        let dominates = |above: usize, below: usize| !reached(&edges, 0, Some(above))[below];
        assert_eq!(cfg.reverse_postorder().len(), reachable.iter().filter(|&&is| is).count());
        for block in 0..len {
            let sources = (0..len).flat_map(|from| edges[from].iter().filter(|&&to| to == block).map(move |_| from));
            assert_eq!(cfg.predecessors(row(block)), sources.map(row).collect::<Vec<_>>());
            for above in 0..len {
                assert_eq!(dominators.dominates(row(above), row(block)), dominates(above, block), "{edges:?}");
            }
            if !reachable[block] {
                assert_eq!((dominators.parent(row(block)), loops.depth(row(block))), (None, 0));
                continue;
            }
            let strict = (0..len).filter(|&above| above != block && dominates(above, block));
            assert_eq!(dominators.level(row(block)) as usize, strict.clone().count());
            let parent = strict.map(row).max_by_key(|&above| dominators.level(above));
            assert_eq!(dominators.parent(row(block)), parent);
            assert!(parent.is_none_or(|parent| dominators.children(parent).contains(&row(block))));
            assert_eq!(dominators.preorder()[dominators.subtree(row(block)).start], row(block));
            let holds = |&header: &usize| {
                let onward = reached(&edges, block, Some(header));
                let is_latch =
                    |latch: usize| reachable[latch] && edges[latch].contains(&header) && dominates(header, latch);
                (0..len).any(|latch| is_latch(latch) && (header == block || onward[latch]))
            };
            assert_eq!(loops.depth(row(block)) as usize, (0..len).filter(holds).count(), "{edges:?}");
        }
    }
}

#[test]
fn deeply_nested_loops_need_neither_stack_nor_quadratic_time() {
    let len = 200_000;
    let onward = |block: usize| (block + 1..len).take(1).chain((block >= len / 2).then(|| len - 1 - block)).collect();
    let mut cfg = Cfg::default();
    fill(&mut cfg, &(0..len).map(onward).collect::<Vec<_>>());
    let dominators = Dominators::new(&cfg);
    assert_eq!(dominators.level(row(len - 1)) as usize, len - 1);
    assert_eq!(Loops::new(&cfg, &dominators).depth(row(len / 2)) as usize, len / 2);
}
