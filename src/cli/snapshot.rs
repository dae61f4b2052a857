//! `ecsir snapshot`.

use std::path::PathBuf;

use super::job::Job;
use super::{Outcome, abandon, progress, sink};

/// Saves a module and the stage after each pass as a file that opens at once
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    job: Job,
    /// The snapshot to write
    #[arg(short, value_name = "OUT")]
    output: PathBuf,
}

pub fn run(args: Args) -> Outcome {
    sink::refuse_terminal(&args.output, "name a file with -o")?;
    let (input, chosen, plan) = args.job.open()?;
    let mut stages = progress::reading(&input, || input.stages())?;
    stages.truncate(chosen + 1);
    plan.extend(&input, &mut stages)?;
    sink::save(&args.output, &stages)?;
    abandon((input, stages));
    Ok(())
}
