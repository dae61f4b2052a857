//! `ecsir verify`.

use std::path::{Path, PathBuf};

use ecsir::Error;

use super::passes::Plan;
use super::{Failure, Outcome, progress};

/// Checks that each file is valid IR; of a snapshot, every byte and every stage
#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Discard debug info first, even if it is invalid
    #[arg(long)]
    strip_debug: bool,
}

pub fn run(args: Args) -> Outcome {
    let (plan, mut diagnostics) = (Plan::without_passes(args.strip_debug, true), Vec::new());
    for (number, path) in args.files.iter().enumerate() {
        match check(path, &plan, number + 1 == args.files.len()) {
            Err(Failure::Input(error)) => diagnostics.extend(error.0),
            other => other?,
        }
    }
    if diagnostics.is_empty() { Ok(()) } else { Err(Error(diagnostics).into()) }
}

fn check(path: &Path, plan: &Plan, is_last: bool) -> Outcome {
    let input = super::outside::open(path)?;
    let stages = progress::reading(&input, || input.stages())?;
    let has_several = stages.len() > 1;
    for (number, stage) in stages.iter().enumerate() {
        // A log's bodies are unpacked when read, and a copy frees them again.
        let mut outcome = plan.run(&input, &mut stage.module.clone());
        if has_several && let Err(Failure::Input(error)) = &mut outcome {
            error.0[0].notes.push(format!("in stage {number}, {}", stage.name));
        }
        outcome?;
    }
    if is_last {
        super::abandon(stages);
    }
    Ok(())
}
