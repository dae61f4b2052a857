//! Each stage alone: reading, verifying, every registered pass, writing and snapshots.
//!
//! The input is generated, unless `ECSIR_BENCH_INPUT` names a `.ll` file.

use std::{env, fs, io};

use bytes::Bytes;
use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use ecsir_benches::generated_module;
use ecsir_engine::{Module, Stage, text, verify};
use ecsir_snapshots::Snapshot;
use ecsir_systems::pipeline::Pipeline;
use ecsir_systems::registry::PASSES;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const FUNCTIONS: usize = 5000;

fn source(managed: bool) -> Vec<u8> {
    match env::var_os("ECSIR_BENCH_INPUT") {
        Some(path) => fs::read(path).expect("ECSIR_BENCH_INPUT is the absolute path of a file"),
        None => generated_module(FUNCTIONS, managed).into_bytes(),
    }
}

fn valid_module(source: &[u8]) -> Module {
    let module = text::read(source).expect("the input parses");
    assert!(verify::module(&module).is_empty(), "the input passes the verifier");
    module
}

fn text(criterion: &mut Criterion) {
    let source = source(false);
    let module = valid_module(&source);
    let mut group = criterion.benchmark_group("text");
    group.throughput(Throughput::Bytes(source.len() as u64));
    group.bench_function("read", |bencher| bencher.iter_with_large_drop(|| text::read(&source)));
    group.bench_function("verify", |bencher| bencher.iter(|| verify::module(&module)));
    group.bench_function("write", |bencher| bencher.iter(|| text::write::module(&module, &mut io::sink())));
}

fn passes(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("pass");
    group.sample_size(20);
    for pass in PASSES {
        // A pass that cannot be built without options has nothing typical to measure.
        let Ok(pipeline) = Pipeline::parse(pass.name) else { continue };
        let module = valid_module(&source(pass.name.contains("point")));
        group.throughput(Throughput::Elements(module.inst_count() as u64));
        let run = |module: &mut Module| pipeline.run(module).expect("the pass accepts the input");
        group.bench_function(pass.name, |bencher| {
            bencher.iter_batched_ref(|| module.clone(), run, BatchSize::PerIteration)
        });
    }
}

fn snapshots(criterion: &mut Criterion) {
    let stages = [Stage::input(valid_module(&source(false)))];
    let mut file = Vec::new();
    ecsir_snapshots::write(&stages, &mut file).unwrap();
    let file = Bytes::from(file);
    let open = || Snapshot::new(file.clone()).unwrap();
    let mut group = criterion.benchmark_group("snapshot");
    group.throughput(Throughput::Bytes(file.len() as u64));
    group.bench_function("save", |bencher| bencher.iter(|| ecsir_snapshots::write(&stages, io::sink())));
    group.bench_function("open", |bencher| bencher.iter(|| open().lazy_stage(0).unwrap()));
    group.bench_function("open and check", |bencher| bencher.iter(|| open().stage(0).unwrap()));
}

criterion_group!(benches, text, passes, snapshots);
criterion_main!(benches);
