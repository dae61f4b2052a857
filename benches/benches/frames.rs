//! The explorer's frames: the first, and the one after a key in each scene.
//!
//! They show the demo, unless `ECSIR_BENCH_INPUT` names a file.

#[path = "common/screen.rs"]
mod screen;

use criterion::{Criterion, criterion_group, criterion_main};
use ecsir_tui::demo;
use screen::{SCENES, Screen};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn open() -> Screen {
    let file = std::env::var("ECSIR_BENCH_INPUT").ok();
    let start = if file.is_some() { "main" } else { demo::START };
    Screen::open(file, start)
}

fn frames(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("frame");
    group.bench_function("first", |bencher| bencher.iter(open));
    for &(name, opening, repeated) in SCENES {
        let mut opened = None;
        let mut keys = repeated.split(' ').cycle();
        group.bench_function(name, |bencher| {
            let screen = opened.get_or_insert_with(|| {
                let mut screen = open();
                screen.press(opening);
                screen.explorer.settle();
                screen
            });
            bencher.iter(|| screen.press(keys.next().expect("they cycle")))
        });
    }
}

criterion_group!(benches, frames);
criterion_main!(benches);
