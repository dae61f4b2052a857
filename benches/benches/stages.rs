//! Each stage alone: both readers and writers, verifying, every registered pass, linking and snapshots.

#[path = "common/input.rs"]
mod input;

use std::io;

use bytes::Bytes;
use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use ecsir_engine::mapper::ValueMap;
use ecsir_engine::world::Journal;
use ecsir_engine::{Module, Stage, bitcode, text, verify};
use ecsir_snapshots::Snapshot;
use ecsir_systems::extract::extract;
use ecsir_systems::link::Linker;
use ecsir_systems::pipeline::Pipeline;
use ecsir_systems::registry::PASSES;
use input::{source, valid_module};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn text(criterion: &mut Criterion) {
    let source = source(false);
    let module = valid_module(&source);
    let mut group = criterion.benchmark_group("text");
    group.throughput(Throughput::Bytes(source.len() as u64));
    group.bench_function("read", |bencher| bencher.iter_with_large_drop(|| text::read(&source)));
    group.bench_function("verify", |bencher| bencher.iter(|| verify::module(&module)));
    group.bench_function("write", |bencher| bencher.iter(|| text::write::module(&module, &mut io::sink())));
}

fn bitcode(criterion: &mut Criterion) {
    let (module, mut file) = (valid_module(&source(false)), Vec::new());
    bitcode::write(&module, &mut file).unwrap();
    let mut group = criterion.benchmark_group("bitcode");
    group.throughput(Throughput::Bytes(file.len() as u64));
    group.bench_function("read", |bencher| bencher.iter_with_large_drop(|| bitcode::read(&file).unwrap()));
    group.bench_function("write", |bencher| bencher.iter(|| bitcode::write(&module, &mut io::sink())));
}

fn passes(criterion: &mut Criterion) {
    let [plain, managed] = [false, true].map(|managed| valid_module(&source(managed)));
    let mut group = criterion.benchmark_group("pass");
    group.sample_size(20);
    let mut measure = |list: &str, module: &Module| {
        let pipeline = Pipeline::parse(list).expect("the pass needs no option");
        group.throughput(Throughput::Elements(module.inst_count() as u64));
        group.bench_function(list, |bencher| {
            let run = |module: &mut Module| pipeline.run(module).expect("the pass accepts the input");
            bencher.iter_batched_ref(|| module.clone(), run, BatchSize::PerIteration)
        });
    };
    for pass in PASSES {
        measure(pass.name, if pass.name.contains("point") { &managed } else { &plain });
    }
    let mut rewritten = managed;
    Pipeline::parse("rewrite-statepoints-for-gc").unwrap().run(&mut rewritten).expect("the pass accepts the input");
    measure("verify<safepoint-ir>", &rewritten);
}

fn mapping(criterion: &mut Criterion) {
    let module = valid_module(&source(false));
    let link = || {
        let mut linker = Linker::default();
        linker.add("input", &module, Default::default(), &mut Journal::default()).unwrap();
        linker.finish().unwrap()
    };
    let chosen = [module.functions().find(|(_, function)| function.body.is_some()).expect("there is a function").0];
    let extract = || extract(&module, &chosen, Default::default(), &mut ValueMap::default()).unwrap();
    let mut group = criterion.benchmark_group("mapper");
    group.bench_function("link", |bencher| bencher.iter_with_large_drop(link));
    group.bench_function("extract one function", |bencher| bencher.iter(extract));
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

criterion_group!(benches, text, bitcode, passes, mapping, snapshots);
criterion_main!(benches);
