//! The one loop that owns the terminal, and gives it back on any exit.

use std::io::{self, BufWriter, Stdout, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture};
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use signal_hook::consts::TERM_SIGNALS;

use crate::{Effect, Explorer, Host};

type Screen = Terminal<CrosstermBackend<BufWriter<Stdout>>>;

/// Why the explorer ended other than by being asked to.
#[derive(Debug)]
pub enum Exit {
    /// The host's loader failed, with this message.
    Unloadable(String),
    Terminal(io::Error),
}

impl From<io::Error> for Exit {
    fn from(error: io::Error) -> Self {
        Self::Terminal(error)
    }
}

/// How the explorer keeps its host's files safe.
#[derive(Clone, Copy)]
pub struct Guard {
    /// Asked before each frame. An error ends the explorer, as the loader's would.
    pub check_inputs: fn() -> Result<(), String>,
    /// Called before a signal ends the process, while a save may be under way.
    pub abandon_outputs: fn(),
}

/// Shows the explorer until the user leaves it.
pub fn run(host: Host, guard: Guard) -> Result<(), Exit> {
    let signals = Signals::register()?;
    let (drawing, report) = (std::thread::current().id(), std::panic::take_hook());
    // A job's panic comes back as a message, and must not write over the screen.
    std::panic::set_hook(Box::new(move |panic| {
        if std::thread::current().id() == drawing {
            release();
            report(panic);
        }
    }));
    let outcome = drive(Explorer::new(host), guard, &signals);
    release();
    drop(std::panic::take_hook());
    if let signal @ 1.. = signals.ending.load(Ordering::Relaxed) {
        (guard.abandon_outputs)();
        signal_hook::low_level::emulate_default_handler(signal as i32)?;
    }
    outcome
}

fn drive(explorer: Explorer, guard: Guard, signals: &Signals) -> Result<(), Exit> {
    // The process is about to end, which frees a module far faster than dropping it does.
    let mut explorer = std::mem::ManuallyDrop::new(explorer);
    let mut screen = claim(true)?;
    // A snapshot is open by now, and then the first frame is the real one.
    explorer.wait(Duration::from_millis(30));
    let mut is_stale = true;
    while signals.ending.load(Ordering::Relaxed) == 0 {
        if signals.continued.swap(false, Ordering::Relaxed) {
            (screen, is_stale) = (claim(explorer.wants_mouse())?, true);
        }
        if std::mem::take(&mut is_stale) {
            (guard.check_inputs)().map_err(Exit::Unloadable)?;
            screen.draw(|frame| explorer.draw(frame))?;
        }
        let is_busy = explorer.is_busy();
        let mut patience = Duration::from_millis(if is_busy { 8 } else { 200 });
        // Keys that come faster than frames share one.
        for _ in 0..64 {
            if !event::poll(std::mem::take(&mut patience))? {
                break;
            }
            explorer.handle(event::read()?);
            is_stale = true;
        }
        is_stale |= explorer.wait(Duration::ZERO) || is_busy;
        for effect in explorer.take_effects() {
            match effect {
                Effect::Quit => return Ok(()),
                Effect::Fail(message) => return Err(Exit::Unloadable(message)),
                Effect::Copy(text) => execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))?,
                Effect::Redraw => screen = claim(explorer.wants_mouse())?,
                Effect::Suspend => {
                    release();
                    suspend();
                    screen = claim(explorer.wants_mouse())?;
                }
            }
        }
    }
    Ok(())
}

fn claim(mouse: bool) -> io::Result<Screen> {
    // After a stop from outside, the shell has reset modes that crossterm believes are still set.
    terminal::disable_raw_mode()?;
    terminal::enable_raw_mode()?;
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout());
    execute!(out, EnterAlternateScreen, EnableBracketedPaste, Clear(ClearType::All))?;
    if mouse { execute!(out, EnableMouseCapture) } else { execute!(out, DisableMouseCapture) }?;
    Terminal::new(CrosstermBackend::new(out))
}

/// Each step is tried even if the terminal is gone.
fn release() {
    let mut out = io::stdout();
    if terminal::is_raw_mode_enabled().unwrap_or(true) {
        let _ = execute!(out, DisableMouseCapture, DisableBracketedPaste, LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
        let _ = out.flush();
    }
}

/// Stops the whole job, as the terminal would have outside raw mode, and returns when it is continued.
#[allow(unsafe_code)]
fn suspend() {
    #[cfg(unix)]
    // SAFETY: `kill` takes no pointers and has no preconditions.
    unsafe {
        libc::kill(0, libc::SIGTSTP);
    }
}

#[derive(Default)]
struct Signals {
    /// The signal that asks the process to end, or zero.
    ending: Arc<AtomicUsize>,
    continued: Arc<AtomicBool>,
}

impl Signals {
    fn register() -> io::Result<Self> {
        let signals = Self::default();
        for &signal in TERM_SIGNALS {
            signal_hook::flag::register_usize(signal, signals.ending.clone(), signal as usize)?;
        }
        #[cfg(unix)]
        signal_hook::flag::register(libc::SIGCONT, signals.continued.clone())?;
        Ok(signals)
    }
}
