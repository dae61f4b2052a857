//! Random programs and mutated files, through every pass and every format.

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod behaviour;
mod findings;
mod generator;
mod properties;
mod readers;
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod toolchain;

use std::ops::Range;

use ecsir::engine::bitcode;
use ecsir::systems::registry::PASSES;
use ecsir::systems::safepoints::REWRITE;
use ecsir::{Stage, snapshots};
use fastrand::Rng;
use properties::{round_trips, through_text, transformed};
use readers::Verdict;

/// `ECSIR_SEEDS=FIRST..END`, or else the first few.
fn seeds(few: u64) -> Range<u64> {
    let Ok(range) = std::env::var("ECSIR_SEEDS") else { return 0..few };
    let bounds = range.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    bounds.expect("ECSIR_SEEDS is a range, such as 0..100")
}

/// Leaves a program where a failure can name it.
fn keep(seed: u64, source: &str) -> String {
    let path = format!("{}/program-{seed}.ll", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, source).unwrap();
    path
}

/// Each pass alone, then random pipelines.
fn pipelines(seed: u64) -> Vec<String> {
    let mut random = Rng::with_seed(seed);
    let mut pipeline = || {
        let mut passes = Vec::new();
        for _ in 0..random.u8(3..9) {
            let name = PASSES[random.usize(..PASSES.len())].name;
            // A poll that is placed after the rewrite would collect without a statepoint.
            if passes.contains(&REWRITE) && [REWRITE, "place-safepoints"].contains(&name) {
                continue;
            }
            passes.push(match name {
                "inline" if random.bool() => "inline<inline-threshold=1500>",
                "place-safepoints" if random.bool() => "place-safepoints<spp-all-backedges;spp-split-backedge>",
                "verify" if passes.contains(&REWRITE) => "verify<safepoint-ir>",
                "verify" => "mem2reg",
                _ => name,
            });
        }
        passes.join(",")
    };
    PASSES.iter().map(|pass| pass.name.to_owned()).chain((0..6).map(|_| pipeline())).collect()
}

#[test]
fn every_format_round_trips_before_and_after_passes() {
    for seed in seeds(3) {
        let source = generator::program(seed);
        println!("{}", keep(seed, &source));
        let module = through_text(&source);
        round_trips(&module);
        for passes in &pipelines(seed)[PASSES.len()..] {
            println!("  -passes='{passes}'");
            round_trips(&transformed(&module, passes).unwrap());
        }
    }
}

/// The fuzz targets, without a fuzzer.
#[test]
fn the_readers_accept_a_file_and_survive_its_mutants() {
    let text = include_bytes!("../../snapshots/tests/sample.ll").to_vec();
    let (module, mut bitcode, mut snapshot) = (ecsir::engine::text::read(&text).unwrap(), Vec::new(), Vec::new());
    bitcode::write(&module, &mut bitcode).unwrap();
    snapshots::write(&[Stage::input(module)], &mut snapshot).unwrap();
    let targets: [fn(&[u8]) -> Verdict; 3] = [readers::text, readers::bitcode, readers::snapshot];
    for (file, read) in [text, bitcode, snapshot].into_iter().zip(targets) {
        assert_eq!(read(&file), Verdict::Valid);
        let verdict = |seed: u64| {
            let (mut mutant, mut random) = (file.clone(), Rng::with_seed(seed));
            mutant[random.usize(..file.len())] ^= 1 << random.u8(..8);
            snapshots::reseal(&mut mutant);
            read(&mutant)
        };
        let verdicts: Vec<_> = (0..60).map(verdict).collect();
        assert!(verdicts.contains(&Verdict::Unreadable) && verdicts.contains(&Verdict::Valid));
    }
}
