//! Where a command's result goes.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use ecsir::output::{self, Durability};
use ecsir::{Module, Stage};

use super::{Failure, Outcome, progress};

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

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Text,
    Bitcode,
    Snapshot,
}

impl Format {
    /// The ending by which `-o` picks this format.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Text => "ll",
            Self::Bitcode => "bc",
            Self::Snapshot => "ecsir",
        }
    }

    pub fn write(self, path: &Path, module: &Module) -> Outcome {
        match self {
            Self::Text => writing(path, || ecsir::write_text(path, module)),
            Self::Bitcode => writing(path, || ecsir::write_bitcode(path, module)),
            Self::Snapshot => save(path, &[Stage::input(module.clone())]),
        }
    }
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
        self.format()?.write(&self.output, module)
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
    if is_terminal(path) {
        return Err(Failure::usage(format_args!("binary output would garble the terminal: {advice}")));
    }
    Ok(())
}

pub fn save(path: &Path, stages: &[Stage]) -> Outcome {
    writing(path, || ecsir::save(path, stages))
}

/// Writes something short that is not a module.
pub fn write_bytes(path: &Path, bytes: &[u8]) -> Outcome {
    output::replace(path, Durability::Cached, |file| file.write_all(bytes))
        .map_err(|error| Failure::writing(path, error))
}

fn is_terminal(path: &Path) -> bool {
    (path == Path::new("-") || path == Path::new("/dev/stdout")) && io::stdout().is_terminal()
}

fn writing(path: &Path, write: impl FnOnce() -> io::Result<()>) -> Outcome {
    // On a terminal the output is its own sign of progress, and a second line would be mixed into it.
    let written = match path.to_str() {
        _ if is_terminal(path) => write(),
        Some("-") => progress::during("writing", write),
        _ => progress::during(format_args!("writing {}", path.display()), write),
    };
    written.map_err(|error| Failure::writing(path, error))
}
