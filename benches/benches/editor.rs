//! The World and the editor, on the largest chunk: loading, packing, and each operation wherever it applies.

#[path = "common/input.rs"]
mod input;

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ecsir_engine::world::{ChunkWorld, Editor, NewInst, Place};
use ecsir_engine::{Chunk, InstId, Module, Opcode, StrId, TypeId, View};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A name, the instructions that it applies to, and what it does to each.
type Operation = (&'static str, fn(&View<'_>, InstId) -> bool, fn(&mut Editor<'_>, InstId));

/// An operation that needs use lists pays to build them, as it would in a pass.
const OPERATIONS: &[Operation] = &[
    ("operands", is_load, |editor, load| _ = black_box(editor.operands(load))),
    ("users", is_load, |editor, load| _ = black_box(editor.users(load).count())),
    ("set_operand", is_load, |editor, load| editor.set_operand(load, 0, editor.operand(load, 0))),
    ("replace_all_uses", is_load, |editor, load| {
        let poison = poison_like(editor, load);
        editor.replace_all_uses(load, poison);
    }),
    ("replace_later", is_load, |editor, load| {
        let poison = poison_like(editor, load);
        editor.replace_later(load, poison);
    }),
    ("insert", is_load, |editor, load| {
        let copy = NewInst::copy_of(&editor.view(), load);
        editor.insert(Place::After(load), copy);
    }),
    ("erase", is_store, |editor, store| editor.erase(store)),
    ("move_to", is_store, |editor, store| {
        let last = editor.view().block(editor.view().parent(store)).last;
        editor.move_to(store, Place::Before(last));
    }),
    ("set_name", is_load, |editor, load| {
        let name = editor.suffixed_name(load, ".new");
        editor.set_name(load, name);
    }),
    ("add_incoming", is_branch, |editor, branch| {
        let (block, ty) = (editor.view().parent(branch), TypeId::I64);
        let (phi, zero) = (editor.insert(Place::Start(block), NewInst::phi(ty, [])), editor.tables_mut().zero(ty));
        (0..4).for_each(|_| editor.add_incoming(phi, zero, block));
    }),
    ("split_block", is_store, |editor, store| _ = editor.split_block(store, StrId::NONE)),
    ("split_edge", is_branch, |editor, branch| {
        let block = editor.view().parent(branch);
        let target = editor.view().successors(block).next().expect("a branch has a target");
        editor.split_edge(block, target, StrId::NONE);
    }),
    ("with_flow", is_first, |editor, first| {
        editor.with_flow(editor.view().func_of(first), |_, _, dominators| _ = black_box(dominators));
    }),
];

fn is_load(view: &View<'_>, inst: InstId) -> bool {
    view.opcode(inst) == Opcode::Load
}

fn is_store(view: &View<'_>, inst: InstId) -> bool {
    view.opcode(inst) == Opcode::Store
}

fn is_branch(view: &View<'_>, inst: InstId) -> bool {
    view.opcode(inst) == Opcode::Br
}

fn is_first(view: &View<'_>, inst: InstId) -> bool {
    view.block(view.func(view.func_of(inst)).entry).first == inst
}

fn poison_like(editor: &mut Editor<'_>, inst: InstId) -> ecsir_engine::Value {
    let ty = editor.view().ty(inst);
    editor.tables_mut().poison(ty)
}

struct Subject<'a> {
    module: &'a Module,
    chunk: &'a Chunk,
    world: ChunkWorld,
}

impl Subject<'_> {
    fn load(&mut self) {
        self.world.load(&self.module.tables, &self.module.header, self.chunk);
    }

    fn find(&mut self, applies: fn(&View<'_>, InstId) -> bool) -> Vec<InstId> {
        self.load();
        let view = self.world.view();
        (0..self.chunk.ops.len()).map(InstId::new).filter(|&inst| applies(&view, inst)).collect()
    }

    /// The time of `runs` runs of `work`, each after a load and `prepare`, which are not timed.
    fn time(&mut self, runs: u64, prepare: impl Fn(&mut ChunkWorld), work: impl Fn(&mut ChunkWorld)) -> Duration {
        let once = |_| {
            self.load();
            prepare(&mut self.world);
            let started = Instant::now();
            work(&mut self.world);
            started.elapsed()
        };
        (0..runs).map(once).sum()
    }
}

fn apply(world: &mut ChunkWorld, insts: &[InstId], operation: fn(&mut Editor<'_>, InstId)) {
    let mut editor = world.editor().expect("nothing has failed");
    insts.iter().for_each(|&inst| operation(&mut editor, inst));
    editor.apply_replacements();
}

fn editor(criterion: &mut Criterion) {
    let module = input::valid_module(&input::source(false));
    let chunk = module.chunks.iter().map(|chunk| chunk.get()).max_by_key(|chunk| chunk.ops.len());
    let mut subject = Subject { module: &module, chunk: chunk.expect("there is a body"), world: ChunkWorld::default() };

    let mut group = criterion.benchmark_group("world");
    group.throughput(Throughput::Elements(subject.chunk.ops.len() as u64));
    group.bench_function("load", |bencher| bencher.iter(|| subject.load()));
    // A chunk that did not change is not packed.
    let stores = subject.find(is_store);
    let change = |world: &mut ChunkWorld| apply(world, &stores, |editor, store| editor.erase(store));
    let pack = |world: &mut ChunkWorld| _ = black_box(world.finish().expect("nothing uses a store"));
    group.bench_function("pack", |bencher| bencher.iter_custom(|runs| subject.time(runs, change, pack)));
    group.finish();

    let mut group = criterion.benchmark_group("editor");
    for &(name, applies, operation) in OPERATIONS {
        let insts = subject.find(applies);
        group.throughput(Throughput::Elements(insts.len() as u64));
        let work = |world: &mut ChunkWorld| apply(world, &insts, operation);
        group.bench_function(name, |bencher| bencher.iter_custom(|runs| subject.time(runs, |_| {}, work)));
    }
}

criterion_group!(benches, editor);
criterion_main!(benches);
