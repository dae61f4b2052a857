//! One line on standard error that says what a long command is doing.
//!
//! The line exists only inside [`during`], so whatever is printed outside cannot meet it. A thread of its own draws it,
//! so a step pays only for saying its name.

use std::fmt::Display;
use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use ecsir::Input;
use ecsir::engine::demangle::printable;
use ecsir::systems::pipeline::Progress;
use indicatif::{ProgressBar, ProgressStyle};

/// A command that ends sooner shows nothing.
const QUIET_START: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(100);

/// Set only where progress is to be shown.
static LINE: OnceLock<Mutex<Line>> = OnceLock::new();

#[derive(Default)]
struct Line {
    /// The innermost comes last, and is the one shown.
    activities: Vec<Activity>,
    /// Present while the line is on the screen.
    bar: Option<ProgressBar>,
}

enum Activity {
    Named(String),
    Passes(Vec<String>, Arc<Progress>),
}

/// Turns progress on, if someone is watching. In a pipeline the next program may own the screen, as a pager does.
pub fn enable() {
    if io::stderr().is_terminal() && !output_is_piped() && LINE.set(Mutex::default()).is_ok() {
        let started = Instant::now();
        // Without the thread there is no line, and the work is none the worse.
        let _ = thread::Builder::new().name("progress".into()).spawn(move || {
            thread::sleep(QUIET_START);
            while let Some(mut line) = line() {
                line.draw(started.elapsed());
                drop(line);
                thread::sleep(REDRAW);
            }
        });
    }
}

/// Shows `what` while `work` runs, which must print nothing but through [`aside`].
///
/// On a worker it shows nothing: the step that set the workers going speaks for them all.
pub fn during<T>(what: impl Display, work: impl FnOnce() -> T) -> T {
    show(|| Activity::Named(printable(what.to_string().as_bytes())), work)
}

pub fn reading<T>(input: &Input, work: impl FnOnce() -> T) -> T {
    during(format_args!("reading {}", input.name()), work)
}

/// Shows which of `passes` is running, and how far it is.
pub fn during_passes<T>(passes: Vec<String>, watched: Arc<Progress>, work: impl FnOnce() -> T) -> T {
    show(|| Activity::Passes(passes, watched), work)
}

/// Takes the line off the screen while `print` writes to it.
pub fn aside<T>(print: impl FnOnce() -> T) -> T {
    let _held = line().map(|mut line| {
        line.clear();
        line
    });
    print()
}

fn show<T>(activity: impl FnOnce() -> Activity, work: impl FnOnce() -> T) -> T {
    /// Damage in a snapshot unwinds, and its message needs a clear line too.
    struct Shown;
    impl Drop for Shown {
        fn drop(&mut self) {
            if let Some(mut line) = line() {
                line.activities.pop();
                if line.activities.is_empty() {
                    line.clear();
                }
            }
        }
    }
    let _shown = rayon::current_thread_index().is_none().then(line).flatten().map(|mut line| {
        line.activities.push(activity());
        Shown
    });
    work()
}

fn line() -> Option<MutexGuard<'static, Line>> {
    LINE.get().map(|line| line.lock().unwrap_or_else(PoisonError::into_inner))
}

impl Line {
    fn draw(&mut self, elapsed: Duration) {
        let Some(activity) = self.activities.last() else { return };
        let (message, (done, total)) = match activity {
            Activity::Named(what) => (what.clone(), (0, 0)),
            Activity::Passes(names, watched) => {
                let Some(name) = names.get(watched.pass()) else { return };
                (format!("running {name}, pass {} of {}", watched.pass() + 1, names.len()), watched.steps())
            }
        };
        let template = match total {
            0 => "{spinner} {prefix} {wide_msg}",
            _ => "{spinner} {prefix} {bar:20} {percent:>3}% {wide_msg}",
        };
        let bar = self.bar.get_or_insert_with(ProgressBar::no_length);
        bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
        bar.set_prefix(format!("{:.1} s", elapsed.as_secs_f64()));
        bar.set_message(message);
        bar.update(|state| {
            state.set_len(total as u64);
            state.set_pos(done as u64);
        });
    }

    fn clear(&mut self) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
    }
}

#[cfg(unix)]
fn output_is_piped() -> bool {
    use std::os::unix::fs::FileTypeExt;
    std::fs::metadata("/dev/stdout").is_ok_and(|found| found.file_type().is_fifo() || found.file_type().is_socket())
}

#[cfg(not(unix))]
fn output_is_piped() -> bool {
    !io::stdout().is_terminal()
}
