//! The time from a key to the bytes of its frame, at 160 by 48.
//!
//! `cargo bench --bench explorer -- FILE [FUNCTION]` measures in a file of your own, best a snapshot with several
//! stages. Without one it measures the demo. No scene is warmed up: each starts in a newly opened explorer.

use std::io::{Sink, sink};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ecsir::engine::text;
use ecsir::systems::pipeline::{Pipeline, Progress};
use ecsir::{Input, Stage};
use ecsir_tui::{Explorer, Host, Loaded, demo};
use ratatui::backend::CrosstermBackend;
use ratatui::layout::Rect;
use ratatui::{Terminal, TerminalOptions, Viewport};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const KEYS_PER_SCENE: usize = 400;

/// A name, keys to start with, and keys to repeat. All are timed.
const SCENES: [(&str, &str, &str); 12] = [
    ("scrolling", "", "j j j Ctrl-d j l l Ctrl-f k }"),
    ("next function", "", "J"),
    ("finding", "f", "r e a d Down Tab Backspace Backspace e x Ctrl-u"),
    ("searching", "", "/ c a l l Enter n n N"),
    ("inspector", "i", "j l j Ctrl-d x"),
    ("positions", "p", "x j x l Ctrl-d"),
    ("live values", "v", "x j x l Ctrl-d"),
    ("mappings", "m", "x j x l Ctrl-d"),
    ("control flow", "c", "} j } Ctrl-d"),
    ("history", "t", "j l j Ctrl-d"),
    ("stepping stages", "", "[ [ [ [ Ctrl-d ] ] ] ]"),
    ("stepping diffs", "d", "[ . [ . [ Ctrl-d ] ] ] ."),
];

struct Bench {
    explorer: Explorer,
    terminal: Terminal<CrosstermBackend<Sink>>,
}

impl Bench {
    /// Returns once the first frame is drawn.
    fn open(file: Option<String>, start: &'static str) -> Self {
        let load = move || {
            let stages = match file {
                Some(file) => {
                    let input = Input::open(file).unwrap();
                    (0..input.stage_names().len()).map(|stage| input.lazy_stage(stage).unwrap()).collect()
                }
                None => {
                    let module = text::read(demo::IR.as_bytes()).unwrap();
                    let later = Pipeline::parse(demo::PASSES).unwrap().stages(&module, &Progress::default()).unwrap();
                    [vec![Stage::input(module)], later].concat()
                }
            };
            Ok(Loaded { current: stages.len() - 1, stages, inputs: Vec::new(), is_trusted: true })
        };
        let (save, passes) = (Arc::new(|_: ecsir_tui::Save<'_>| Ok(())), Pipeline::default());
        let explorer = Explorer::new(Host {
            title: String::new(),
            load: Box::new(load),
            save,
            write_file: |_, _| Ok(()),
            passes,
            sources: Vec::new(),
            start,
        });
        let viewport = Viewport::Fixed(Rect::new(0, 0, 160, 48));
        let terminal = Terminal::with_options(CrosstermBackend::new(sink()), TerminalOptions { viewport }).unwrap();
        let mut bench = Self { explorer, terminal };
        while !bench.explorer.is_loaded() {
            assert!(bench.explorer.is_busy(), "{:?}", bench.explorer.take_effects());
            bench.explorer.wait(Duration::from_secs(1));
        }
        bench.press("");
        bench
    }

    fn press(&mut self, key: &str) -> Duration {
        let start = Instant::now();
        self.explorer.play(key);
        self.explorer.wait(Duration::ZERO);
        self.terminal.draw(|frame| self.explorer.draw(frame)).unwrap();
        start.elapsed()
    }
}

fn main() {
    let mut args = std::env::args().skip(1).filter(|arg| !arg.starts_with("--"));
    let file = args.next();
    let start = args.next().map_or(if file.is_some() { "main" } else { demo::START }, |name| name.leak());
    let millis = |time: Duration| time.as_secs_f64() * 1e3;
    for (name, file, start) in [("the demo", None, demo::START), ("this input", file.clone(), start)] {
        let opened = Instant::now();
        let _bench = Bench::open(file, start);
        println!("first frame of {name}: {:.2} ms", millis(opened.elapsed()));
    }
    println!("{:<16} {:>10} {:>10} {:>10}", "key to frame, ms", "median", "99th", "worst");
    for (name, opening, repeated) in SCENES {
        let mut bench = Bench::open(file.clone(), start);
        // The other scenes run while the index is still being made, as they would for a user.
        if name == "finding" {
            bench.explorer.settle();
        }
        let keys = opening.split_whitespace().chain(repeated.split(' ').cycle()).take(KEYS_PER_SCENE);
        let mut times: Vec<Duration> = keys.map(|key| bench.press(key)).collect();
        times.sort_unstable();
        let [median, high, worst] =
            [50, 99, 100].map(|percent| millis(times[(times.len() * percent).div_ceil(100) - 1]));
        println!("{name:<16} {median:>10.2} {high:>10.2} {worst:>10.2}");
    }
}
