//! What most commands start with: a file, a stage of it, and passes to run.

use std::path::{Path, PathBuf};

use ecsir::Input;

use super::failure::misspelt;
use super::outside::{self, Outside};
use super::passes::{Passes, Plan};
use super::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Job {
    /// Text, bitcode, a snapshot or a log of LLVM's passes
    #[arg(value_name = "FILE")]
    pub file: PathBuf,
    /// The stage to read, by its pass or its number [default: the last]
    #[arg(long, value_name = "STAGE")]
    pub stage: Option<String>,
    #[command(flatten)]
    pub passes: Passes,
}

impl Job {
    /// The open file, the number of the chosen stage, and the passes.
    pub fn open(&self) -> Outcome<(Input, usize, Plan)> {
        let plan = self.passes.plan()?;
        let input = outside::open(&self.file)?;
        let chosen = find_stage(&input.stage_names(), self.stage.as_deref())?;
        Ok((input, chosen, plan))
    }
}

/// A job whose stages may also come from outside.
#[derive(clap::Args)]
pub struct StagedJob {
    #[command(flatten)]
    pub job: Job,
    /// Later versions of the module, each a stage
    #[arg(value_name = "LATER")]
    later: Vec<PathBuf>,
    #[command(flatten)]
    outside: Outside,
}

impl StagedJob {
    /// With `--llvm`, only what changes `functions` is a stage.
    pub fn input(&self, functions: &[String]) -> Outcome<Input> {
        let files: Vec<&Path> = [&self.job.file].into_iter().chain(&self.later).map(PathBuf::as_path).collect();
        self.outside.open(&files, functions)
    }
}

impl std::ops::Deref for StagedJob {
    type Target = Job;

    fn deref(&self) -> &Job {
        &self.job
    }
}

/// The stage with this number, or the last with this name. Without either, the last of all.
pub fn find_stage(names: &[&str], wanted: Option<&str>) -> Outcome<usize> {
    let Some(wanted) = wanted else { return Ok(names.len() - 1) };
    let by_number = wanted.parse().ok().filter(|&number| number < names.len());
    by_number.or_else(|| names.iter().rposition(|&name| name == wanted)).ok_or_else(|| {
        const LISTED: usize = 20;
        let mut list: Vec<_> = names.iter().zip(0..LISTED).map(|(name, number)| format!("{number} {name}")).collect();
        list.extend((names.len() > LISTED).then(|| format!("and so on up to {}", names.len() - 1)));
        let unknown = misspelt(format_args!("there is no stage `{wanted}`"), wanted, names.iter().copied());
        Failure::Usage(unknown.with_note(format_args!("the stages are: {}", list.join(", "))))
    })
}
