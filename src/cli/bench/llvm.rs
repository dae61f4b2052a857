//! The same steps in LLVM's `opt`, read from its `-time-passes` report.
//!
//! Each pass runs in a process of its own, on the very module that ecsir's pass was given. So it inherits no analysis
//! from the pass before, and the report's rows need no pairing with the names of passes.

use std::path::{Path, PathBuf};
use std::process::Command;

use ecsir::Diagnostic;
use ecsir::measure::{Cost, OptTimes, llvm_version};

use super::report::Peer;
use super::steps::{Steps, kept_input};
use super::{Bench, failed, output_in};
use crate::cli::passes::{Plan, STRIP_DEBUG};
use crate::cli::sink::Format;
use crate::cli::{Failure, Outcome};

pub struct Llvm<'a> {
    bench: &'a Bench<'a>,
    program: &'a Path,
    version: String,
    /// LLVM's pass for each of ours. It has none for `strip-debug`, which is a flag there.
    passes: Vec<Option<String>>,
}

impl<'a> Llvm<'a> {
    pub fn new(bench: &'a Bench<'a>, program: &'a Path, plan: &Plan) -> Outcome<Self> {
        let strips = plan.pipeline.names().next() == Some(STRIP_DEBUG);
        let ours: Vec<String> = plan.pipeline.names().skip(strips.into()).map(str::to_owned).collect();
        let theirs = match &bench.args.against_passes[..] {
            [] if bench.args.job.passes.list().contains('<') => {
                let refusal = Diagnostic::new("LLVM does not know the options that ecsir's passes take in `<...>`");
                let advice =
                    "give them as flags, such as -inline-threshold=500, or name LLVM's passes with --against-passes";
                return Err(Failure::Usage(refusal.with_note(advice)));
            }
            [] if ours.iter().any(|name| name == STRIP_DEBUG) => {
                return Err(Failure::usage("LLVM strips debug info only before all passes: put strip-debug first"));
            }
            [] => ours,
            named if named.len() == ours.len() => named.to_vec(),
            _ => {
                return Err(Failure::usage(format_args!(
                    "--against-passes needs one pass for each of: {}",
                    ours.join(", ")
                )));
            }
        };
        let passes = strips.then_some(None).into_iter().chain(theirs.into_iter().map(Some)).collect();
        Ok(Self { bench, program, version: version(program)?, passes })
    }

    pub fn describe(self) -> Peer {
        let passes = self.passes.into_iter().flatten().collect();
        Peer { program: self.program.display().to_string(), version: self.version, passes }
    }

    pub fn round(&self) -> Outcome<Steps<Cost>> {
        let verifies = !self.bench.args.job.passes.disable_verify;
        let verify = verifies.then_some("verify");
        let mut last = self.timed(&self.input(), verify.as_slice(), self.passes.is_empty())?;
        let (read, verified, mut passes) = (last.read, last.verify, Vec::new());
        for (position, pass) in self.passes.iter().enumerate() {
            let is_last = position + 1 == self.passes.len();
            let list: Vec<&str> = pass.as_deref().into_iter().chain(verify.filter(|_| is_last)).collect();
            let mut command = self.command(&kept_input(self.bench.scratch, position), &list, is_last);
            last = self.report_of(command.args(pass.is_none().then_some("-strip-debug")))?;
            passes.push(pass.as_deref().map(|name| if name == "verify" { last.verify } else { last.passes }));
        }

        let list: Vec<&str> = self.passes.iter().flatten().map(String::as_str).collect();
        let mut whole = self.command(&self.input(), &list, true);
        whole
            .args(self.passes.contains(&None).then_some("-strip-debug"))
            .args((!verifies).then_some("-disable-verify"));
        let (process, _) = self.run(&mut whole)?;
        let timed = |seconds| Some(Cost::from_seconds(seconds));
        Ok(Steps {
            read: timed(read),
            verify: timed(verified).filter(|_| verifies),
            verify_result: timed(last.verify).filter(|_| verifies && !passes.is_empty()),
            passes: passes.into_iter().map(|seconds| seconds.and_then(timed)).collect(),
            write: timed(last.write),
            process: Some(process),
        })
    }

    /// Bitcode stands in for a snapshot, on the way in and on the way out.
    fn input(&self) -> PathBuf {
        if self.bench.is_snapshot { kept_input(self.bench.scratch, 0) } else { self.bench.file.clone() }
    }

    fn command(&self, input: &Path, passes: &[&str], writes: bool) -> Command {
        let mut command = Command::new(self.program);
        command.arg(input).args(self.bench.args.job.passes.option_flags());
        // Without `module`, the first pass would decide which kind all the others must be.
        command.args((!passes.is_empty()).then(|| format!("-passes=module({})", passes.join(","))));
        if writes {
            command.args((self.bench.emit == Format::Text).then_some("-S"));
            command.arg("-o").arg(output_in(self.bench.scratch, self.bench.emit));
        } else {
            command.arg("-disable-output");
        }
        command
    }

    fn timed(&self, input: &Path, passes: &[&str], writes: bool) -> Outcome<OptTimes> {
        self.report_of(&mut self.command(input, passes, writes))
    }

    /// `opt`'s own check of its input is not timed, so the `verify` pass takes its place.
    fn report_of(&self, command: &mut Command) -> Outcome<OptTimes> {
        let (_, report) = self.run(command.args(["-disable-verify", "-time-passes"]))?;
        let silent =
            || Diagnostic::new(format_args!("{} reported no times: is it LLVM's opt?", self.program.display()));
        Ok(OptTimes::parse(&report).ok_or_else(silent)?)
    }

    fn run(&self, command: &mut Command) -> Outcome<(Cost, String)> {
        self.bench.run(command).map_err(|error| failed(&error))
    }
}

fn version(program: &Path) -> Outcome<String> {
    let stranger = || Failure::usage(format_args!("--against needs LLVM's opt, and {} is not that", program.display()));
    llvm_version(program).map_err(|error| failed(&error))?.ok_or_else(stranger)
}
