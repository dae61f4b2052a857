//! `ecsir bench`.
//!
//! This process only directs. Every run is a new process, so that it pays for fresh memory and new threads as a real
//! one does, and so that no run's peak memory is another's.

mod llvm;
mod report;
mod steps;
mod table;

use std::fs::{self, File};
use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;

use ecsir::measure::{self, Cost, RunError};
use ecsir::output::Scratch;
use ecsir::{Diagnostic, Input};
use llvm::Llvm;
use report::{Report, Setting};
use steps::{OneRun, Steps};

use super::job::{Job, find_stage};
use super::sink::{Format, write_bytes};
use super::{Failure, Outcome, progress};

/// Measures reading, verifying, each pass and writing on a module, alone or beside LLVM
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    job: Job,
    /// The format to write [default: that of FILE]
    #[arg(long, value_name = "FORMAT")]
    emit: Option<Format>,
    /// Write text: the same as `--emit text`
    #[arg(short = 'S', conflicts_with = "emit")]
    text: bool,
    /// How many runs to measure [default: 3 to 30, as many as fit in three seconds]
    #[arg(long, value_name = "N")]
    runs: Option<NonZeroUsize>,
    /// Also measure this `opt` of LLVM's, such as opt-22
    #[arg(long, value_name = "OPT")]
    against: Option<PathBuf>,
    /// The passes that LLVM runs, one for each of ecsir's [default: those of the same names]
    #[arg(long, value_name = "PASS", value_delimiter = ',', requires = "against")]
    against_passes: Vec<String>,
    /// Compare with a run that --save or --json recorded
    #[arg(long, value_name = "JSON")]
    baseline: Option<PathBuf>,
    /// Also write the results to this file, as JSON
    #[arg(long, value_name = "JSON")]
    save: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Be one of the runs, with this scratch folder
    #[arg(long, hide = true, value_name = "FOLDER")]
    one_run: Option<PathBuf>,
    /// In that run, leave there the input of each pass
    #[arg(long, hide = true, requires = "one_run")]
    keep_inputs: bool,
}

pub fn run(args: Args) -> Outcome {
    let plan = args.job.passes.plan()?;
    let baseline = args.baseline.as_deref().map(Report::load).transpose()?;
    let scratch = match &args.one_run {
        Some(folder) => return steps::run_once(&args, folder),
        None => Scratch::new().map_err(|error| Failure::writing(&std::env::temp_dir(), error))?,
    };
    let bench = Bench::new(&args, scratch.path())?;
    let llvm = args.against.as_deref().map(|program| Llvm::new(&bench, program, &plan)).transpose()?;

    // This run is not counted. It finds bad input, and brings the file into the page cache for both programs.
    let first = progress::during("warming up", || bench.steps(llvm.is_some()))?;
    let rounds = measure::rounds(args.runs, |round| {
        let ours = progress::during(format_args!("run {round}: ecsir"), || bench.round())?;
        let theirs = |llvm: &Llvm<'_>| progress::during(format_args!("run {round}: LLVM"), || llvm.round());
        Outcome::Ok((ours, llvm.as_ref().map(theirs).transpose()?))
    })?;
    let setting = Setting {
        version: env!("CARGO_PKG_VERSION").into(),
        file: args.job.file.display().to_string(),
        bytes: fs::metadata(&bench.file).map_err(|error| unreadable(&bench.file, error))?.len(),
        instructions: first.instructions[0],
        emit: bench.emit,
        threads: bench.threads,
        runs: rounds.len(),
        against: llvm.map(|llvm| llvm.describe()),
    };
    let names: Vec<&str> = plan.pipeline.names().collect();
    let report = Report::new(setting, &names, &first.instructions, &rounds, baseline.as_ref());

    let json = serde_json::to_string_pretty(&report).expect("a report has only string keys") + "\n";
    // What was printed is not lost if saving fails, nor the other way round.
    let saved = args.save.as_deref().map_or(Ok(()), |path| write_bytes(path, json.as_bytes()));
    let shown = if args.json { json } else { table::render(&report, baseline.as_ref()) };
    saved.and(write_bytes(Path::new("-"), shown.as_bytes()))
}

/// The work to measure, with the file where child processes can read it.
struct Bench<'a> {
    args: &'a Args,
    scratch: &'a Path,
    file: PathBuf,
    is_snapshot: bool,
    emit: Format,
    threads: usize,
}

impl<'a> Bench<'a> {
    fn new(args: &'a Args, scratch: &'a Path) -> Outcome<Self> {
        let file = rereadable(&args.job.file, scratch).map_err(|error| unreadable(&args.job.file, error))?;
        let input = Input::open(&file)?;
        find_stage(&input.stage_names(), args.job.stage.as_deref())?;
        let emit = match args.emit {
            Some(format) => format,
            None if args.text => Format::Text,
            None if input.is_snapshot() => Format::Snapshot,
            None if input.is_bitcode() => Format::Bitcode,
            None => Format::Text,
        };
        Ok(Self { args, scratch, file, is_snapshot: input.is_snapshot(), emit, threads: rayon::current_num_threads() })
    }

    /// One run step by step, and one of plain `ecsir opt`.
    fn round(&self) -> Outcome<Steps<Cost>> {
        let (steps, output) = (self.steps(false)?.steps, output_in(self.scratch, self.emit));
        let process = self.run_ecsir(self.command("opt")?.arg("-o").arg(&output))?;
        Ok(Steps { process: Some(process), ..steps })
    }

    fn steps(&self, keep_inputs: bool) -> Outcome<OneRun> {
        let emit = clap::ValueEnum::to_possible_value(&self.emit).expect("no format is hidden");
        let mut command = self.command("bench")?;
        command.args(["--emit", emit.get_name(), "--one-run"]).arg(self.scratch);
        self.run_ecsir(command.args(keep_inputs.then_some("--keep-inputs")))?;
        OneRun::load(self.scratch)
    }

    fn command(&self, name: &str) -> Outcome<Command> {
        let program = std::env::current_exe().map_err(|error| unreadable(Path::new("this program"), error))?;
        let mut command = Command::new(program);
        command.arg(name).arg(&self.file).arg(format!("--threads={}", self.threads)).args(self.args.job.passes.flags());
        command.args(self.args.job.stage.iter().map(|stage| format!("--stage={stage}")));
        Ok(command)
    }

    fn run_ecsir(&self, command: &mut Command) -> Outcome<Cost> {
        match self.run(command) {
            Ok((cost, _)) => Ok(cost),
            // The child's account of bad input is the one that this process would give.
            Err(RunError::Failed { status, stderr, .. }) if status.code() == Some(1) => {
                let (copy, given) = (self.file.display().to_string(), self.args.job.file.display().to_string());
                Err(Failure::Rendered(stderr.trim_end().replace(&copy, if given == "-" { "<stdin>" } else { &given })))
            }
            Err(error) => Err(failed(&error)),
        }
    }

    /// Removes the output afterwards, so that no run pays to free that of the one before.
    fn run(&self, command: &mut Command) -> Result<(Cost, String), RunError> {
        let result = Cost::of_process(command);
        let _ = fs::remove_file(output_in(self.scratch, self.emit));
        result
    }
}

fn output_in(scratch: &Path, format: Format) -> PathBuf {
    scratch.join("output").with_extension(format.extension())
}

/// `path`, or a copy in `scratch` if it is a stream or a descriptor, which only this process can read and only once.
fn rereadable(path: &Path, scratch: &Path) -> io::Result<PathBuf> {
    let mut stream: Box<dyn io::Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else if !fs::metadata(path)?.is_file() || path == Path::new("/dev/stdin") || path.starts_with("/dev/fd") {
        Box::new(File::open(path)?)
    } else {
        // A child must not take the name for a flag.
        let is_like_flag = path.as_os_str().as_encoded_bytes().starts_with(b"-");
        return Ok(if is_like_flag { Path::new(".").join(path) } else { path.into() });
    };
    let copy = scratch.join("input");
    io::copy(&mut stream, &mut File::create(&copy)?)?;
    Ok(copy)
}

fn unreadable(path: &Path, error: impl std::fmt::Display) -> Failure {
    Diagnostic::new(format_args!("cannot read {}: {error}", path.display())).into()
}

/// The first lines that a child printed become notes.
fn failed(error: &RunError) -> Failure {
    const SHOWN_LINES: usize = 10;
    let text = error.to_string();
    let mut lines = text.lines();
    let headline = Diagnostic::new(lines.next().unwrap_or_default().trim_end_matches(':'));
    lines.take(SHOWN_LINES).fold(headline, Diagnostic::with_note).into()
}
