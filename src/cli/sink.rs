//! Where a command's result goes.

use std::io::{self, IsTerminal};
use std::path::Path;

use ecsir::Stage;

use super::{Failure, Outcome};

/// Refuses to send binary output to a terminal. Ask before the work, not after it.
pub fn refuse_terminal(path: &Path, advice: &str) -> Outcome {
    if path == Path::new("-") && io::stdout().is_terminal() {
        return Err(Failure::usage(format_args!("binary output would garble the terminal: {advice}")));
    }
    Ok(())
}

pub fn save(path: &Path, stages: &[Stage]) -> Outcome {
    ecsir::save(path, stages).map_err(|error| Failure::writing(path, error))
}
