//! The time from a key to the bytes of its frame, with the slow ones that an average hides.
//!
//! `cargo bench --bench explorer -- FILE [FUNCTION]` measures in a file of your own, best a snapshot with several
//! stages. Without one it measures the demo. No scene is warmed up: each starts in a newly opened explorer.

#[path = "common/screen.rs"]
mod screen;

use std::time::{Duration, Instant};

use ecsir_tui::demo;
use screen::{SCENES, Screen};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const KEYS_PER_SCENE: usize = 400;

fn main() {
    let mut args = std::env::args().skip(1).filter(|arg| !arg.starts_with("--"));
    let file = args.next();
    let start = args.next().map_or(if file.is_some() { "main" } else { demo::START }, |name| name.leak());
    let millis = |time: Duration| time.as_secs_f64() * 1e3;
    for (name, file, start) in [("the demo", None, demo::START), ("this input", file.clone(), start)] {
        let opened = Instant::now();
        let _screen = Screen::open(file, start);
        println!("first frame of {name}: {:.2} ms", millis(opened.elapsed()));
    }
    println!("{:<16} {:>10} {:>10} {:>10}", "key to frame, ms", "median", "99th", "worst");
    for &(name, opening, repeated) in SCENES {
        let mut screen = Screen::open(file.clone(), start);
        // The other scenes run while the index is still being made, as they would for a user.
        if name == "finding" {
            screen.explorer.settle();
        }
        let keys = opening.split_whitespace().chain(repeated.split(' ').cycle()).take(KEYS_PER_SCENE);
        let timed = |key| {
            let pressed = Instant::now();
            screen.press(key);
            pressed.elapsed()
        };
        let mut times: Vec<Duration> = keys.map(timed).collect();
        times.sort_unstable();
        let [median, high, worst] =
            [50, 99, 100].map(|percent| millis(times[(times.len() * percent).div_ceil(100) - 1]));
        println!("{name:<16} {median:>10.2} {high:>10.2} {worst:>10.2}");
    }
}
