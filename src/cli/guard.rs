//! Ending cleanly when a signal comes, or when an input changes under a command.

use ecsir::{Error, check_inputs, output};

use super::{Failure, Outcome};

/// Runs a command. If an input changed meanwhile, that is the outcome, whatever the command made of it.
pub fn watch_inputs(command: impl FnOnce() -> Outcome) -> Outcome {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| match check_inputs() {
        Ok(()) => report(panic),
        Err(changed) => {
            // This also keeps back any other thread that panics for the same reason.
            output::abandon_all();
            Failure::Input(changed.into()).report();
            std::process::exit(1);
        }
    }));
    let outcome = command();
    check_inputs().map_err(|changed| Error::from(changed).into()).and(outcome)
}

/// Lets the signals that ask a process to end do so only once no file is half written. The explorer has its own way.
#[cfg(unix)]
pub fn handle_signals() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};

    let (ready, wait) = std::sync::mpsc::channel::<()>();
    let listen = move || {
        let wanted = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ].into_iter().filter(|&signal| !is_ignored(signal));
        let Ok(mut signals) = signal_hook::iterator::Signals::new(wanted) else { return };
        drop(ready);
        // A write past the limit on file sizes fails with an error of its own.
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            output::abandon_all();
            let _ = super::progress::aside(|| signal_hook::low_level::emulate_default_handler(signal));
        }
    };
    // Without the thread, signals keep their usual effect.
    let _ = std::thread::Builder::new().spawn(listen);
    let _ = wait.recv();
}

#[cfg(not(unix))]
pub fn handle_signals() {}

/// As under `nohup`.
#[cfg(unix)]
#[allow(unsafe_code)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only fills in the present one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
