//! `ecsir verify`.

use std::path::{Path, PathBuf};

use ecsir::engine::verify;
use ecsir::{Error, Input};

use super::{Outcome, progress};

/// Checks that each file is valid IR; of a snapshot, every byte and every stage
#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

pub fn run(args: Args) -> Outcome {
    let last = args.files.len() - 1;
    let failures = args.files.iter().enumerate().filter_map(|(number, path)| check(path, number == last).err());
    let diagnostics: Vec<_> = failures.flat_map(|error| error.0).collect();
    if diagnostics.is_empty() { Ok(()) } else { Err(Error(diagnostics).into()) }
}

fn check(path: &Path, is_last: bool) -> Result<(), Error> {
    let input = Input::open(path)?;
    let stages = progress::reading(&input, || input.stages())?;
    for (number, stage) in stages.iter().enumerate() {
        let faults = progress::during(format_args!("verifying {}", input.name()), || verify::module(&stage.module));
        if !faults.is_empty() {
            let mut error = input.explain(&stage.module, &faults);
            if stages.len() > 1 {
                error.0[0].notes.push(format!("in stage {number}, {}", stage.name));
            }
            return Err(error);
        }
    }
    if is_last {
        super::abandon(stages);
    }
    Ok(())
}
