//! The results of `ecsir bench`, in the shape of its JSON.

use std::fs;
use std::path::Path;

use ecsir::Diagnostic;
use ecsir::measure::{Cost, Summary};
use serde::{Deserialize, Serialize};

use super::steps::Steps;
use super::unreadable;
use crate::cli::Outcome;
use crate::cli::sink::Format;

#[derive(Serialize, Deserialize)]
pub struct Report {
    #[serde(flatten)]
    pub setting: Setting,
    #[serde(flatten)]
    pub steps: Steps<Step>,
}

/// What was measured, and how.
#[derive(Serialize, Deserialize)]
pub struct Setting {
    pub version: String,
    pub file: String,
    pub bytes: u64,
    pub instructions: usize,
    pub emit: Format,
    pub threads: usize,
    pub runs: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against: Option<Peer>,
}

/// The LLVM that ran beside ecsir.
#[derive(Serialize, Deserialize)]
pub struct Peer {
    pub program: String,
    pub version: String,
    pub passes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Step {
    pub name: String,
    #[serde(flatten)]
    pub summary: Summary,
    /// The size of the module that the step was given.
    pub instructions: usize,
    pub instructions_per_second: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against: Option<Comparison>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Comparison>,
}

/// The same step in LLVM or in an earlier run.
#[derive(Serialize, Deserialize)]
pub struct Comparison {
    #[serde(flatten)]
    pub summary: Summary,
    /// Its time over ours.
    pub speed: Option<f64>,
    /// Our memory over its.
    pub memory: Option<f64>,
}

/// ecsir's run, and LLVM's straight after it.
pub type Round = (Steps<Cost>, Option<Steps<Cost>>);

impl Report {
    /// `sizes` are the counts of instructions before the first of `passes` and after each.
    pub fn new(setting: Setting, passes: &[&str], sizes: &[usize], rounds: &[Round], baseline: Option<&Self>) -> Self {
        let (first, last) = (sizes[0], sizes[passes.len()]);
        let labels = [("read", first), ("verify input", first)]
            .into_iter()
            .chain(passes.iter().copied().zip(sizes.iter().copied()))
            .chain([("verify result", last), ("write", last), ("whole process", first)]);
        // A pass that runs twice is paired with the baseline's first, then with its second.
        let mut unpaired: Vec<&Step> = baseline.into_iter().flat_map(|old| old.steps.all().flatten()).collect();
        let step = |(position, (name, instructions)): (usize, (&str, usize))| {
            let cost = |steps: &Steps<Cost>| steps.all().nth(position).flatten().copied();
            let summary = Summary::of(rounds.iter().filter_map(|(ours, _)| cost(ours)))?;
            let theirs = Summary::of(rounds.iter().filter_map(|(_, theirs)| cost(theirs.as_ref()?)));
            let old = unpaired.iter().position(|old| old.name == name).map(|found| unpaired.remove(found).summary);
            let compare = |other: Summary| Comparison {
                summary: other,
                speed: summary.speed_beside(&other),
                memory: summary.memory_beside(&other),
            };
            Some(Step {
                name: name.into(),
                summary,
                instructions,
                instructions_per_second: instructions as f64 / summary.seconds.max(1e-9),
                against: theirs.map(compare),
                baseline: old.map(compare),
            })
        };
        Self { setting, steps: Steps::from_all(labels.enumerate().map(step).collect()) }
    }

    pub fn load(path: &Path) -> Outcome<Self> {
        let bytes = fs::read(path).map_err(|error| unreadable(path, error))?;
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        serde_json::from_slice(json).map_err(|error| {
            let refusal = Diagnostic::new(format_args!("this is not a run of `ecsir bench`: {error}"));
            refusal.in_file(path.display()).with_note("--save and --json record one").into()
        })
    }
}
