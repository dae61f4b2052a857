//! What most commands start with: a file, a stage of it, and passes to run.

use std::path::PathBuf;

use ecsir::Input;

use super::failure::misspelt;
use super::passes::{Passes, Plan};
use super::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Job {
    /// Text, bitcode or a snapshot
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
        let input = Input::open(&self.file)?;
        let chosen = find_stage(&input.stage_names(), self.stage.as_deref())?;
        Ok((input, chosen, plan))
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
