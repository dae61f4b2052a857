//! The figures of `docs/performance.md`: ecsir beside LLVM 22 on real programs, as Markdown tables and a chart.
//!
//! `cargo bench --bench versus_llvm -- --help` lists the flags.

mod chart;
mod inputs;
mod jobs;
mod programs;
mod race;
mod tables;
mod tools;

use std::ffi::OsString;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use clap::{Parser, ValueEnum};
use ecsir::measure::llvm_version;
use ecsir::output::{self, Durability};
use inputs::Input;
use jobs::{Bench, Job};
use race::Row;
use regex::Regex;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Runs ecsir beside LLVM 22, and prints Markdown tables. ECSIR names a binary to measure in place of a new build
#[derive(Parser)]
#[command(bin_name = "cargo bench --bench versus_llvm --")]
struct Args {
    /// Files of text IR, or folders of them; a folder in a folder holds units to link [default: built from crates.io]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only these jobs
    #[arg(long, value_name = "JOB", value_delimiter = ',')]
    jobs: Vec<Job>,
    /// Only the inputs whose names match
    #[arg(long, value_name = "REGEX")]
    inputs: Option<Regex>,
    /// Run each job on every input that it can take, not only on the typical ones
    #[arg(long)]
    all: bool,
    /// The passes of the text, bitcode, snapshot and alone jobs
    #[arg(long, value_name = "LIST", default_value = "mem2reg")]
    passes: String,
    /// How many runs count [default: 3 to 30, as many as fit in three seconds]
    #[arg(long, value_name = "N")]
    runs: Option<NonZeroUsize>,
    /// Also draw the results in this file
    #[arg(long, value_name = "SVG")]
    chart: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> ExitCode {
    let with_two_dashes = |word: OsString| match word.as_encoded_bytes().starts_with(b"-passes") {
        true => ["-".into(), word].into_iter().collect(),
        false => word,
    };
    match compare(&Args::parse_from(env::args_os().map(with_two_dashes))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn compare(args: &Args) -> Result<()> {
    // Cargo starts a benchmark in its package; the shell still says where the user is.
    let origin = env::var_os("PWD").map_or_else(|| tools::WORKSPACE.into(), PathBuf::from);
    let llvm = llvm_version(Path::new(tools::OPT))?.ok_or("opt-22 is not LLVM's")?;
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("versus_llvm");
    let paths = match &args.paths[..] {
        [] => vec![programs::build(&folder)?],
        given => given.iter().map(|path| origin.join(path)).collect(),
    };
    let mut inputs = inputs::find(&paths)?;
    inputs.retain(|input| args.inputs.as_ref().is_none_or(|wanted| wanted.is_match(&input.name)));
    let races = races(args, &inputs);
    if races.is_empty() {
        return Err("no job has an input".into());
    }

    let ecsir = env::var_os("ECSIR").map_or_else(tools::build_ecsir, |path| Ok(origin.join(path)))?;
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let bench = Bench { ecsir: &ecsir, scratch: scratch.path(), passes: &args.passes };
    let (mut rows, mut slow_runs) = (Vec::new(), race::SlowRuns::default());
    for (number, &(job, input)) in races.iter().enumerate() {
        eprint!("[{}/{}] {job} on {}: ", number + 1, races.len(), input.name);
        // A race that fails does not cost the figures of the others.
        match bench.race(job, input).and_then(|race| race.run(args.runs, &mut slow_runs)) {
            Ok((ours, theirs)) => {
                let row = Row { job, input: input.name.clone(), ours, theirs };
                eprintln!("{}", tables::figures(&row).join(" | "));
                rows.push(row);
            }
            Err(error) => eprintln!("{error}"),
        }
    }

    let setting = format!("ecsir beside LLVM {llvm}, on {} threads", std::thread::available_parallelism()?);
    print!("{}", tables::render(&setting, &args.passes, &inputs, &rows));
    if let Some(path) = args.chart.as_ref().map(|path| origin.join(path)) {
        let svg = chart::render(&setting, &args.passes, &rows);
        fs::create_dir_all(path.parent().unwrap_or(&origin))?;
        output::replace(&path, Durability::Cached, |file| file.write_all(svg.as_bytes()))?;
    }
    match races.len() - rows.len() {
        0 => Ok(()),
        failed => Err(format!("{failed} of {} comparisons failed", races.len()).into()),
    }
}

fn races<'a>(args: &Args, inputs: &'a [Input]) -> Vec<(Job, &'a Input)> {
    let jobs = Job::value_variants().iter().filter(|job| args.jobs.is_empty() || args.jobs.contains(job));
    jobs.flat_map(|&job| job.scope().pick(inputs, args.all).into_iter().map(move |input| (job, input))).collect()
}
