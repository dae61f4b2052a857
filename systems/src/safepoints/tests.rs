//! The rewrite and the checker on random functions, judged by running them under a collector that moves everything.

use ahash::AHashMap;
use ecsir_engine::analysis::Cfg;
use ecsir_engine::{BlockId, InstId, Intrinsic, Module, Opcode, Stage, Value, text, verify};
use fastrand::Rng;

use super::statepoint::{FIRST_WRAPPED_ARG, Relocation};
use super::*;
use crate::liveness::Liveness;
use crate::liveness::random::random_function;
use crate::pipeline::{Pipeline, Progress};

/// A pointer as the interpreter sees it. Object 0 is null, which never moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Pointer {
    object: usize,
    offset: u64,
    /// How many collections there had been when this address was right.
    age: u32,
}

/// Runs `@f` down a random path, and gives each object and offset that it touches; an error if one was stale.
fn run(module: &Module, seed: u64) -> Result<Vec<(usize, u64)>, InstId> {
    let (view, func) = module.body(module.find_global(b"f").unwrap()).unwrap();
    let (cfg, mut rng) = (Cfg::new(&view, func), Rng::with_seed(seed));
    let fresh = |object, age| Pointer { object, offset: 0, age };
    let mut values: AHashMap<Value, Pointer> =
        view.args(func).zip(1..).map(|(arg, object)| (arg.into(), fresh(object, 0))).collect();
    let (mut block, mut source, mut age, mut touched) = (view.func(func).entry, BlockId::NONE, 0, Vec::new());
    for _ in 0..40 {
        let get = |values: &AHashMap<Value, Pointer>, value: Value| values.get(&value).copied().unwrap_or_default();
        let input = |phi| view.incoming(phi).find(|&(_, from)| from == source).unwrap().0;
        let merged: Vec<_> = view.phis(block).map(|phi| (Value::from(phi), get(&values, input(phi)))).collect();
        values.extend(merged);
        for inst in view.insts(block) {
            let operand = |position| get(&values, view.operand(inst, position));
            let mut touch = |pointer: Pointer, age| {
                touched.push((pointer.object, pointer.offset));
                if pointer.object == 0 || pointer.age == age { Ok(fresh(touched.len() + 10, age)) } else { Err(inst) }
            };
            let result = match (view.opcode(inst), view.intrinsic(inst)) {
                (Opcode::GetElementPtr, _) => Pointer { offset: operand(0).offset + 8, ..operand(0) },
                (Opcode::Select, _) => operand(1 + seed as usize % 2),
                (_, Some(Intrinsic::GcStatepoint)) => {
                    age += 1;
                    Pointer { age, ..touch(operand(FIRST_WRAPPED_ARG), age - 1)? }
                }
                (_, Some(Intrinsic::GcResult)) => operand(0),
                (_, Some(Intrinsic::GcRelocate)) => {
                    let Relocation { base, derived, .. } = Relocation::of(&view, &cfg, inst).unwrap();
                    let (base, derived) = (get(&values, base), get(&values, derived));
                    let is_current = derived.object == 0 || (base.age, derived.age) == (age - 1, age - 1);
                    if (base.object, base.offset) != (derived.object, 0) || !is_current {
                        return Err(inst);
                    }
                    Pointer { age, ..derived }
                }
                (Opcode::Load | Opcode::Call, _) => touch(operand(0), age)?,
                _ => continue,
            };
            values.insert(inst.into(), result);
        }
        let Some(&next) = rng.choice(cfg.successors(block)) else { break };
        (source, block) = (block, next);
    }
    Ok(touched)
}

fn rewritten(module: &Module) -> Stage {
    let pipeline = Pipeline::default().then("rewrite", rewrite_pass(Vec::new()));
    pipeline.stages(module, &Progress::default()).unwrap().remove(0)
}

#[test]
fn rewritten_functions_touch_the_same_places_and_never_a_stale_one() {
    for seed in 0..120 {
        let module = text::read(random_function(&mut Rng::with_seed(seed)).as_bytes()).unwrap();
        let after = rewritten(&module).module;
        assert!(verify::module(&after).is_empty() && find_stale(&after, &[]).is_empty(), "seed {seed}");
        for path in 0..4 {
            assert_eq!(run(&after, path), Ok(run(&module, path).unwrap()), "seed {seed}, path {path}");
        }
    }
}

#[test]
fn the_checker_finds_each_missing_relocation_that_a_run_trips_over() {
    let mut tripped = 0;
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        let mut module = rewritten(&text::read(random_function(&mut rng).as_bytes()).unwrap()).module;
        let (view, func) = module.body(module.find_global(b"f").unwrap()).unwrap();
        let (cfg, rows) = (Cfg::new(&view, func), view.packed_rows(func).map(InstId::new));
        let relocations: Vec<_> = rows.filter_map(|inst| Some((inst, Relocation::of(&view, &cfg, inst)?))).collect();
        let Some((dropped, relocation)) = rng.choice(relocations) else { continue };
        let mut chunk = module.chunks[0].get().clone();
        chunk
            .uses
            .make_mut()
            .iter_mut()
            .filter(|used| **used == dropped.into())
            .for_each(|used| *used = relocation.derived);
        module.chunks[0] = chunk.into();
        if (0..4).any(|path| run(&module, path).is_err()) {
            tripped += 1;
            assert!(!find_stale(&module, &[]).is_empty(), "seed {seed}");
        }
    }
    assert!(tripped > 20);
}

#[test]
fn a_record_accounts_for_every_live_pointer_and_explains_each() {
    for seed in 0..100 {
        let module = text::read(random_function(&mut Rng::with_seed(seed)).as_bytes()).unwrap();
        let stage = rewritten(&module);
        let global = module.find_global(b"f").unwrap();
        let ((before, old_func), (view, func)) = (module.body(global).unwrap(), stage.module.body(global).unwrap());
        let (liveness, records) = (Liveness::new(&before, old_func), Records::decode(&view, func, &stage.notes));
        let mut explainer = Explainer::new(view, func, &records);
        let calls = before.packed_rows(old_func).filter(|&row| before.opcode(InstId::new(row)) == Opcode::Call);
        assert_eq!(records.safepoints.len() + records.exempt.len(), calls.count());
        // A phi with one predecessor is folded away, and if nothing used it, its input is then dead.
        let plain = before
            .blocks(old_func)
            .filter(|&block| liveness.cfg.predecessors(block).windows(2).all(|pair| pair[0] == pair[1]));
        let folded: Vec<Value> = plain.flat_map(|block| before.phis(block)).map(|phi| before.operand(phi, 0)).collect();
        for record in &records.safepoints {
            let used_later = record.live.iter().filter(|root| root.reasons.contains(Reasons::USED_LATER));
            assert!(used_later.clone().all(|root| explainer.next_use(record, root.value).is_some()), "seed {seed}");
            let call = before.locals(old_func).find(|&own| before.origin_of(own) == Some(view.origin(record.call)));
            let dead = explainer.dead(record, &Managed::default());
            for live in liveness
                .live_after(&before, call.unwrap().as_inst().unwrap())
                .into_iter()
                .filter(|live| !folded.contains(live))
            {
                assert!(!dead.iter().any(|&own| view.origin_of(own) == before.origin_of(live)), "seed {seed}");
            }
        }
    }
}
