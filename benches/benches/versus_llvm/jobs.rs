//! The jobs: for each, a command of ecsir's and the command of LLVM's that does the same.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::ValueEnum;

use crate::Result;
use crate::inputs::{Input, Kind, Scope};
use crate::race::{Clock, Race};
use crate::tools::{EXTRACT, LINK, OPT, made_once, output};

const REWRITE: &str = "rewrite-statepoints-for-gc";

/// In the order of the tables.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Job {
    Text,
    Bitcode,
    Verify,
    Attributor,
    FunctionAttrs,
    Inline,
    AlwaysInline,
    Rewrite,
    SafepointIr,
    Link,
    Snapshot,
    Show,
    Extract,
    Alone,
    AttributorAlone,
    InlineAlone,
    RewriteAlone,
}

/// A table of the results.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Text,
    Bitcode,
    Other,
    Snapshots,
    Alone,
}

impl Section {
    pub fn title(self) -> &'static str {
        match self {
            Self::Text => "Text to text",
            Self::Bitcode => "Bitcode to bitcode",
            Self::Other => "Other jobs, on text",
            Self::Snapshots => "Snapshots, beside bitcode",
            Self::Alone => "The pass alone, on one thread",
        }
    }
}

impl Job {
    pub fn section(self) -> Section {
        match self {
            Self::Text => Section::Text,
            Self::Bitcode => Section::Bitcode,
            Self::Snapshot | Self::Show | Self::Extract => Section::Snapshots,
            Self::Alone | Self::AttributorAlone | Self::InlineAlone | Self::RewriteAlone => Section::Alone,
            _ => Section::Other,
        }
    }

    pub fn scope(self) -> Scope {
        match self {
            Self::Text | Self::Bitcode | Self::Alone => Scope::Every(Kind::Plain),
            Self::Attributor | Self::FunctionAttrs | Self::Inline | Self::AttributorAlone | Self::InlineAlone => {
                Scope::Every(Kind::Promoted)
            }
            Self::Rewrite | Self::SafepointIr | Self::RewriteAlone => Scope::Every(Kind::Managed),
            Self::Link => Scope::Every(Kind::Units),
            Self::Snapshot | Self::Show | Self::Extract => Scope::Largest,
            Self::Verify | Self::AlwaysInline => Scope::Middling,
        }
    }

    /// ecsir's passes or command, and LLVM's. `passes` is what `-passes=` gave.
    pub fn names(self, passes: &str) -> [&str; 2] {
        match self {
            Self::Text | Self::Bitcode | Self::Snapshot | Self::Alone => [passes; 2],
            Self::Verify => ["verify"; 2],
            Self::Attributor | Self::AttributorAlone => ["attributor"; 2],
            Self::FunctionAttrs => ["attributor", "function-attrs"],
            Self::Inline | Self::InlineAlone => ["inline"; 2],
            Self::AlwaysInline => ["always-inline"; 2],
            Self::Rewrite | Self::RewriteAlone => [REWRITE; 2],
            Self::SafepointIr => ["verify<safepoint-ir>"; 2],
            Self::Link => ["link", "llvm-link"],
            Self::Show => ["show ir --func", "llvm-extract"],
            Self::Extract => ["extract --func", "llvm-extract"],
        }
    }

    /// What a row calls this job, with `quote` around each name.
    pub fn label(self, passes: &str, quote: &str) -> String {
        match self.names(passes) {
            [ours, theirs] if ours == theirs => format!("{quote}{ours}{quote}"),
            [ours, theirs] => format!("{quote}{ours}{quote} beside {quote}{theirs}{quote}"),
        }
    }
}

impl fmt::Display for Job {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.to_possible_value().expect("no job is hidden").get_name())
    }
}

/// What every job of a run shares.
pub struct Bench<'a> {
    pub ecsir: &'a Path,
    /// For outputs, and the other forms of the inputs.
    pub scratch: &'a Path,
    pub passes: &'a str,
}

impl Bench<'_> {
    /// Also makes the form of `input` that `job` reads.
    pub fn race(&self, job: Job, input: &Input) -> Result<Race> {
        let [our_passes, their_passes] = job.names(self.passes);
        let both = |file: &Path| [self.our_opt(file, our_passes), their_opt(file, their_passes)];
        let text = &input.files[0];
        let (mut commands, endings) = match job {
            Job::Text | Job::Attributor | Job::FunctionAttrs | Job::Inline | Job::AlwaysInline | Job::Rewrite => {
                (both(text), [Some("ll"); 2])
            }
            Job::Bitcode => (both(&self.bitcode(input)?), [Some("bc"); 2]),
            Job::Snapshot => {
                let ours = self.our_opt(&self.snapshot(input)?, our_passes);
                ([ours, their_opt(&self.bitcode(input)?, their_passes)], [Some("ecsir"), Some("bc")])
            }
            Job::Verify => {
                let theirs = with(Command::new(OPT), [text.as_path(), Path::new("-disable-output")]);
                ([with(self.ours("verify"), [text]), theirs], [None; 2])
            }
            Job::SafepointIr => (both(&self.rewritten(input)?).map(|opt| with(opt, ["-disable-output"])), [None; 2]),
            Job::Link => {
                ([self.ours("link"), Command::new(LINK)].map(|link| with(link, &input.files)), [Some("ll"); 2])
            }
            Job::Show | Job::Extract => {
                let function = [format!("--func={}", input.some_function()?)];
                let (command, ending) = if job == Job::Show { ("show ir", None) } else { ("extract", Some("ll")) };
                let ours = with(self.ours(command), [self.snapshot(input)?]);
                let theirs = with(Command::new(EXTRACT), [self.bitcode(input)?]);
                ([ours, theirs].map(|command| with(command, &function)), [ending, Some("ll")])
            }
            Job::Alone | Job::AttributorAlone | Job::InlineAlone | Job::RewriteAlone => {
                let flags = ["-time-passes", "-disable-verify", "-disable-output"];
                let [ours, theirs] = both(&self.bitcode(input)?).map(|opt| with(opt, flags));
                ([with(ours, ["--threads=1"]), theirs], [None; 2])
            }
        };
        let mut outputs = Vec::new();
        for (command, ending) in commands.iter_mut().zip(endings) {
            if let Some(ending) = ending {
                let out = self.scratch.join("out").with_extension(ending);
                command.args((ending == "ll").then_some("-S")).arg("-o").arg(&out);
                outputs.push(out);
            }
        }
        let [ours, theirs] = commands;
        let clock = if job.section() == Section::Alone { Clock::Passes } else { Clock::Process };
        Ok(Race { ours, theirs, outputs, clock })
    }

    fn ours(&self, command: &str) -> Command {
        with(Command::new(self.ecsir), command.split(' '))
    }

    fn our_opt(&self, file: &Path, passes: &str) -> Command {
        with(with(self.ours("opt"), [file]), [format!("-passes={passes}")])
    }

    /// LLVM writes it, as it would have for a user.
    fn bitcode(&self, input: &Input) -> Result<PathBuf> {
        self.derived(input, "bc", with(Command::new(OPT), ["-disable-verify"]))
    }

    fn snapshot(&self, input: &Input) -> Result<PathBuf> {
        self.derived(input, "ecsir", self.ours("snapshot"))
    }

    fn rewritten(&self, input: &Input) -> Result<PathBuf> {
        self.derived(input, "ll", with(self.ours("opt"), [format!("-passes={REWRITE}")]))
    }

    fn derived(&self, input: &Input, ending: &str, mut make: Command) -> Result<PathBuf> {
        let path = self.scratch.join(format!("from-{}.{ending}", input.name));
        made_once(path, |out| output(make.args(&input.files).arg("-o").arg(out)).map(drop))
    }
}

/// Without `module`, the first pass would decide which kind all the others must be.
fn their_opt(file: &Path, passes: &str) -> Command {
    with(with(Command::new(OPT), [file]), [format!("-passes=module({passes})")])
}

fn with(mut command: Command, arguments: impl IntoIterator<Item: AsRef<std::ffi::OsStr>>) -> Command {
    command.args(arguments);
    command
}
