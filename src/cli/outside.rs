//! Opening the files that a command is given as stages: one file, several, a log, or what `opt` makes of a module.

use std::path::{Path, PathBuf};

use ecsir::{Error, Input};

use super::failure::warn;
use super::llvm::Opt;
use super::{Failure, Outcome, progress};

#[derive(clap::Args)]
pub struct Outside {
    /// Run LLVM's opt on FILE, as in `default<O2>`, and take a stage from each pass that changes something
    #[arg(long, value_name = "PIPELINE")]
    llvm: Option<String>,
    /// The opt to run [default: the first opt-22 or opt on the PATH]
    #[arg(long, value_name = "PROGRAM", requires = "llvm")]
    opt: Option<PathBuf>,
    /// One more argument for opt; may be repeated
    #[arg(long, value_name = "ARG", requires = "llvm", allow_hyphen_values = true)]
    opt_arg: Vec<String>,
    /// The module that LLVM started from, where FILE is a log that does not show it
    #[arg(long, value_name = "MODULE", conflicts_with = "llvm")]
    original: Option<PathBuf>,
}

impl Outside {
    pub fn is_given(&self) -> bool {
        self.llvm.is_some() || self.original.is_some()
    }

    /// `functions` are those that `opt` is to report on; all, if there are none.
    pub fn open(&self, files: &[&Path], functions: &[String]) -> Outcome<Input> {
        let [file] = files else {
            if self.is_given() {
                return Err(Failure::usage("--llvm and --original take one FILE"));
            }
            let inputs = files.iter().map(open).collect::<Result<Vec<_>, _>>()?;
            return Ok(progress::during("matching the files", || Input::series(&inputs))?);
        };
        let input = match (&self.llvm, &self.original) {
            (Some(pipeline), _) => Opt::new(self.opt.as_deref(), &self.opt_arg).follow(file, pipeline, functions)?,
            (None, Some(original)) => {
                let original = open(original)?.last_stage()?.module;
                progress::during(format_args!("reading {}", file.display()), || Input::open_log(file, original))?
            }
            (None, None) => return Ok(open(file)?),
        };
        input.warnings().iter().for_each(warn);
        Ok(input)
    }
}

/// Opens a file, and says which of its dumps were skipped if it is a log.
pub fn open(path: impl AsRef<Path>) -> Result<Input, Error> {
    let input = progress::during(format_args!("reading {}", path.as_ref().display()), || Input::open(&path))?;
    input.warnings().iter().for_each(warn);
    Ok(input)
}
