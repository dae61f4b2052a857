//! Measuring two commands that do the same.

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::Command;

use ecsir::measure::{self, Cost, OptTimes, Summary};

use crate::Result;
use crate::jobs::Job;

/// A command of LLVM's that takes more seconds than this runs only once.
const SLOW: f64 = 5.0;

pub struct Race {
    pub ours: Command,
    pub theirs: Command,
    /// Removed after each run, so that none pays to free the output of the one before.
    pub outputs: Vec<PathBuf>,
    pub clock: Clock,
}

#[derive(Clone, Copy)]
pub enum Clock {
    /// From start to exit.
    Process,
    /// What `-time-passes` reports for the passes.
    Passes,
}

/// The result of a race.
pub struct Row {
    pub job: Job,
    pub input: String,
    pub ours: Summary,
    pub theirs: Summary,
}

/// The one run of each slow command, by its text.
#[derive(Default)]
pub struct SlowRuns(BTreeMap<String, Cost>);

impl Race {
    /// ecsir's figures and LLVM's. The two take turns.
    pub fn run(mut self, runs: Option<NonZeroUsize>, slow_runs: &mut SlowRuns) -> Result<(Summary, Summary)> {
        let (outputs, clock) = (&self.outputs, self.clock);
        // Gives the cost by `clock`, and the seconds of the whole process.
        let once = |command: &mut Command, passes: fn(&str) -> Option<f64>| -> Result<(Cost, f64)> {
            let ended = Cost::of_process(command);
            outputs.iter().for_each(|output| _ = fs::remove_file(output));
            let (whole, report) = ended?;
            let cost = match clock {
                Clock::Process => whole,
                Clock::Passes => Cost::from_seconds(passes(&report).ok_or("no times were reported")?),
            };
            Ok((cost, whole.seconds))
        };
        // This run is not counted. It brings the input into the page cache.
        once(&mut self.ours, our_passes)?;
        let key = format!("{:?}", self.theirs);
        let rounds = measure::rounds(runs, |_| {
            let (ours, _) = once(&mut self.ours, our_passes)?;
            if let Some(&theirs) = slow_runs.0.get(&key) {
                return Result::Ok((ours, theirs));
            }
            let (theirs, seconds) = once(&mut self.theirs, |report| Some(OptTimes::parse(report)?.passes))?;
            slow_runs.0.extend((seconds > SLOW).then(|| (key.clone(), theirs)));
            Ok((ours, theirs))
        })?;
        let (ours, theirs): (Vec<Cost>, Vec<Cost>) = rounds.into_iter().unzip();
        Ok(Summary::of(ours).zip(Summary::of(theirs)).ok_or("nothing ran")?)
    }
}

/// The rows of ecsir's `-time-passes` are seconds, a share and a name, which is in parentheses unless it is a pass.
fn our_passes(report: &str) -> Option<f64> {
    let rows = report.lines().filter(|line| !line.ends_with(')'));
    rows.filter_map(|line| line.split_whitespace().next()?.parse::<f64>().ok()).reduce(|sum, seconds| sum + seconds)
}
