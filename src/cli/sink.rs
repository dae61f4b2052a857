//! Where a command's result goes.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use ecsir::{Module, Stage};

use super::{Failure, Outcome};

/// The flags of a command that writes one module.
#[derive(clap::Args)]
pub struct Sink {
    /// The file to write: text if it ends in .ll, a snapshot if in .ecsir, or else bitcode
    #[arg(short, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// Write text, whatever the name of the output
    #[arg(short = 'S')]
    text: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Bitcode,
    Snapshot,
}

impl Sink {
    /// Ask before the work too, so that an output that makes no sense is refused at once.
    pub fn format(&self) -> Outcome<Format> {
        match self.output.extension().and_then(|end| end.to_str()) {
            Some("ecsir") if self.text => {
                Err(Failure::usage("-S writes text, but a .ecsir file is read as a snapshot"))
            }
            Some("ecsir") => Ok(Format::Snapshot),
            Some("ll") => Ok(Format::Text),
            _ if self.text => Ok(Format::Text),
            _ => refuse_terminal(&self.output, "give -S for text, or name a file with -o").map(|()| Format::Bitcode),
        }
    }

    pub fn write(&self, module: &Module) -> Outcome {
        let path = &self.output;
        match self.format()? {
            Format::Text => ecsir::write_text(path, module).map_err(|error| Failure::writing(path, error)),
            Format::Bitcode => ecsir::write_bitcode(path, module).map_err(|error| Failure::writing(path, error)),
            Format::Snapshot => save(path, &[Stage::input(module.clone())]),
        }
    }

    /// Like [`Sink::write`], but a snapshot keeps the stage's name and notes.
    pub fn write_stage(&self, stage: &Stage) -> Outcome {
        match self.format()? {
            Format::Snapshot => save(&self.output, std::slice::from_ref(stage)),
            _ => self.write(&stage.module),
        }
    }
}

/// Refuses to send binary output to a terminal. Ask before the work, not after it.
pub fn refuse_terminal(path: &Path, advice: &str) -> Outcome {
    if (path == Path::new("-") || path == Path::new("/dev/stdout")) && io::stdout().is_terminal() {
        return Err(Failure::usage(format_args!("binary output would garble the terminal: {advice}")));
    }
    Ok(())
}

pub fn save(path: &Path, stages: &[Stage]) -> Outcome {
    ecsir::save(path, stages).map_err(|error| Failure::writing(path, error))
}
