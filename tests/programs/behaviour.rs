//! No pass changes what a program prints.

use ecsir::Module;
use ecsir::bevy_ecs::prelude::Query;
use ecsir::engine::text::write::to_string;
use ecsir::engine::world::{Edits, Ir};
use ecsir::engine::{InstId, Op, Opcode};
use ecsir::systems::pipeline::{FunctionPass, Pipeline};

use crate::properties::{through_text, transformed};
use crate::toolchain::Toolchain;
use crate::{generator, keep, pipelines, seeds};

/// What a module prints. Deduced attributes and alias scopes do harm only once an optimiser believes them.
fn printed(toolchain: &Toolchain, text: &str, passes: &str) -> Option<String> {
    let makes_claims = passes.contains("attr") || passes.contains("inline");
    let may_optimise = !text.contains("@llvm.experimental.gc.statepoint");
    toolchain.run(text, (makes_claims && may_optimise).then_some("default<O2>"), "-O0")
}

#[test]
#[ignore = "needs LLVM 22"]
fn every_pass_and_random_pipelines_preserve_what_a_program_prints() {
    let (toolchain, mut failures) = (Toolchain::new(), Vec::new());
    for seed in seeds(4) {
        let source = generator::program(seed);
        let path = keep(seed, &source);
        let expected = printed(&toolchain, &source, "").unwrap_or_else(|| panic!("{path} fails as it is"));
        let module = through_text(&source);
        let mut seen = Vec::new();
        for passes in pipelines(seed) {
            let result =
                transformed(&module, &passes).unwrap_or_else(|error| panic!("{path} -passes='{passes}': {error}"));
            let text = to_string(&result);
            if !seen.contains(&text) && printed(&toolchain, &text, &passes).as_ref() != Some(&expected) {
                failures.push(format!("ecsir opt {path} -passes='{passes}' -S"));
            }
            seen.push(text);
        }
    }
    assert!(failures.is_empty(), "these print something else:\n{}", failures.join("\n"));
}

/// Takes a phi's first input for all of them, where that is a constant.
fn fold_phis_rashly(insts: Query<(&InstId, &Op)>, ir: Ir, mut edits: Edits) {
    for (&inst, op) in &insts {
        if op.opcode() == Opcode::Phi && ir.operands(inst)[0].is_constant() {
            edits.replace_all_uses(inst, ir.operands(inst)[0]);
        }
    }
}

type BrokenPass = fn(Module) -> String;

/// Faults that leave a module valid.
const BROKEN_PASSES: [(&str, BrokenPass); 3] = [
    ("folding phis", |mut module| {
        let pipeline = Pipeline::parse("mem2reg").unwrap().then("rash", FunctionPass::new(|| fold_phis_rashly));
        pipeline.run(&mut module).unwrap();
        to_string(&module)
    }),
    ("inlining without the copy for byval", |module| {
        let uncopied = through_text(&to_string(&module).replace("byval([2 x i64]) ", ""));
        to_string(&transformed(&uncopied, "inline").unwrap())
    }),
    ("the attributor, if it forgets that calls unwind", |module| {
        to_string(&transformed(&module, "mem2reg,attributor").unwrap()).replace(" = { ", " = { nounwind ")
    }),
];

#[test]
#[ignore = "needs LLVM 22"]
fn a_broken_pass_is_caught() {
    let toolchain = Toolchain::new();
    for (name, broken) in BROKEN_PASSES {
        let is_caught = |seed: u64| {
            let source = generator::program(seed);
            let spoilt = broken(through_text(&source));
            through_text(&spoilt);
            printed(&toolchain, &spoilt, name) != printed(&toolchain, &source, "")
        };
        assert!((0..20).any(is_caught), "nothing is amiss after {name}");
    }
}
