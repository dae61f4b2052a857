//! `ecsir snapshot`.

use std::path::PathBuf;

use super::job::{StagedJob, find_stage};
use super::{Outcome, abandon, progress, sink};

/// Saves a module and the stage after each pass as a file that opens at once
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    job: StagedJob,
    /// With --llvm, keep only the stages that change this function; may be repeated
    #[arg(long, value_name = "NAME", requires = "llvm")]
    func: Vec<String>,
    /// The snapshot to write
    #[arg(short, value_name = "OUT")]
    output: PathBuf,
}

pub fn run(args: Args) -> Outcome {
    sink::refuse_terminal(&args.output, "name a file with -o")?;
    let plan = args.job.passes.plan()?;
    let input = args.job.input(&args.func)?;
    let chosen = find_stage(&input.stage_names(), args.job.stage.as_deref())?;
    let mut stages = progress::reading(&input, || input.stages())?;
    stages.truncate(chosen + 1);
    // A log's stages have stand-ins, which the verifier may refuse.
    if !input.is_log() || !plan.pipeline.is_empty() {
        plan.extend(&input, &mut stages)?;
    }
    sink::save(&args.output, &stages)?;
    abandon((input, stages));
    Ok(())
}
