//! `-passes=` and the flags that go with it, and running passes between two verifications.

use std::sync::Arc;

use clap::{Arg, ArgAction, ArgMatches, Command};
use ecsir::engine::verify::{self, Fault};
use ecsir::systems::pipeline::{PassError, PassReport, Pipeline, Progress};
use ecsir::systems::registry::PASSES;
use ecsir::systems::safepoints::Strategy;
use ecsir::{Error, Input, Module, Stage};

use super::{Failure, Outcome, progress};

pub const STRIP_DEBUG: &str = "strip-debug";

#[derive(clap::Args)]
pub struct Passes {
    /// The passes to run, as in `mem2reg,dce` or `function(mem2reg),cgscc(inline)`; --help lists them
    #[arg(long, short, value_name = "LIST", overrides_with = "passes")]
    passes: Option<String>,
    /// Discard debug info first, even if it is invalid
    #[arg(long)]
    strip_debug: bool,
    /// Verify neither the input nor the result
    #[arg(long)]
    pub disable_verify: bool,
    #[command(flatten)]
    options: PassFlags,
}

impl Passes {
    /// The collectors that `--gc-strategy` names.
    pub fn strategies(&self) -> Outcome<Vec<Strategy>> {
        let given = self.options.0.iter().filter(|(name, _)| *name == Strategy::OPTION.0);
        given.map(|(_, text)| text.parse().map_err(Failure::usage)).collect()
    }

    /// The list as it was given.
    pub fn list(&self) -> &str {
        self.passes.as_deref().unwrap_or_default()
    }

    /// The options of passes that were given as flags, spelt for ecsir and LLVM alike.
    pub fn option_flags(&self) -> impl Iterator<Item = String> {
        self.options.0.iter().map(|(name, value)| format!("--{name}={value}"))
    }

    /// The flags that make another ecsir process run the same passes.
    pub fn flags(&self) -> Vec<String> {
        let switches = [(self.strip_debug, "--strip-debug"), (self.disable_verify, "--disable-verify")];
        let switches = switches.into_iter().filter(|&(is_on, _)| is_on).map(|(_, flag)| flag.to_owned());
        switches.chain([format!("--passes={}", self.list())]).chain(self.option_flags()).collect()
    }

    /// Ask before reading the input, so that a slip in the list is reported at once.
    pub fn plan(&self) -> Outcome<Plan> {
        let flags: Vec<_> = self.options.0.iter().map(|(name, value)| (*name, value.as_str())).collect();
        let parse = |list| Pipeline::parse_with_flags(list, &flags).map_err(Failure::usage);
        let first = parse(if self.strip_debug { STRIP_DEBUG } else { "" })?;
        Ok(Plan { pipeline: first.chain(parse(self.list())?), verifies: !self.disable_verify })
    }
}

/// Passes to run on a module from an [`Input`], which explains what goes wrong.
pub struct Plan {
    pub pipeline: Pipeline,
    verifies: bool,
}

impl Plan {
    /// For a command that takes no passes, but `-strip-debug` all the same.
    pub fn without_passes(strips_debug: bool, verifies: bool) -> Self {
        let pipeline = Pipeline::parse(if strips_debug { STRIP_DEBUG } else { "" }).expect("a pass of the registry");
        Self { pipeline, verifies }
    }

    /// Verifies `module`, runs the passes on it in place, and verifies the result.
    pub fn run(&self, input: &Input, module: &mut Module) -> Outcome<Vec<PassReport>> {
        let known = self.check_before_editing(input, module)?;
        let reports = self.watched(|progress| self.pipeline.run_watched(module, progress));
        let reports = reports.map_err(|error| refusal(input, module, error))?;
        if let Some(pass) = reports.last() {
            self.check_result(input, known.as_ref(), module, &pass.name)?;
        }
        Ok(reports)
    }

    /// Like [`Plan::run`] on the last of `stages`, but adds a stage for each pass.
    pub fn extend(&self, input: &Input, stages: &mut Vec<Stage>) -> Outcome {
        let start = &stages.last().expect("a file has a stage").module;
        let mut known = self.check_input(input, start)?.then_some(start);
        let new = self.watched(|progress| self.pipeline.stages(start, progress));
        let new = new.map_err(|error| refusal(input, start, error))?;
        for stage in &new {
            self.check_result(input, known, &stage.module, &stage.name)?;
            known = Some(&stage.module);
        }
        stages.extend(new);
        Ok(())
    }

    fn watched<T>(&self, run: impl FnOnce(&Progress) -> T) -> T {
        let (watched, names) = (Arc::new(Progress::default()), self.pipeline.names().map(str::to_owned).collect());
        progress::during_passes(names, watched.clone(), || run(&watched))
    }

    /// Verifies `module`, and gives the part of it that [`Plan::check_result`] need not verify again.
    pub fn check_before_editing(&self, input: &Input, module: &Module) -> Result<Option<Module>, Error> {
        // Holding the old bodies as well would double their memory, to save little.
        Ok(self.check_input(input, module)?.then(|| Module { chunks: Vec::new(), ..module.clone() }))
    }

    /// Whether `module` is now known to be valid. Faults in debug info that is about to be stripped are let through.
    fn check_input(&self, input: &Input, module: &Module) -> Result<bool, Error> {
        if !self.verifies {
            return Ok(false);
        }
        let mut faults = progress::during("verifying the input", || verify::module(module));
        let is_valid = faults.is_empty();
        if self.pipeline.names().next() == Some(STRIP_DEBUG) {
            faults.retain(|fault| !fault.is_debug_info);
        }
        if faults.is_empty() { Ok(is_valid) } else { Err(input.explain(module, &faults)) }
    }

    /// Verifies `module` as it is after `pass`. `known` is a valid module that it was made from.
    pub fn check_result(
        &self,
        input: &Input,
        known: Option<&Module>,
        module: &Module,
        pass: &str,
    ) -> Result<(), Error> {
        if !self.verifies {
            return Ok(());
        }
        let faults = progress::during(format_args!("verifying the result of {pass}"), || match known {
            Some(known) => verify::changed(known, module),
            None => verify::module(module),
        });
        if faults.is_empty() {
            return Ok(());
        }
        let mut error = input.explain(module, &faults);
        error.0[0].notes.push(format!("found in the module as it is after {pass}"));
        Err(error)
    }
}

/// A pass's error at its place in the input. Any lines after the first of its message become notes.
pub fn refusal(input: &Input, module: &Module, error: PassError) -> Error {
    let text = error.to_string();
    let (message, details) = text.split_once('\n').unwrap_or((&text, ""));
    let mut refusal =
        input.explain(module, &[Fault { site: error.site, message: message.into(), is_debug_info: false }]);
    refusal.0[0].notes.extend(details.lines().map(str::to_owned));
    refusal
}

/// The options of passes that LLVM takes as flags, such as `-inline-threshold=N`: those with a dash in their name.
struct PassFlags(Vec<(&'static str, String)>);

impl PassFlags {
    fn names() -> Vec<&'static str> {
        let mut names: Vec<_> =
            PASSES.iter().flat_map(|info| info.option_names()).filter(|name| name.contains('-')).collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}

impl clap::Args for PassFlags {
    fn augment_args(command: Command) -> Command {
        let flag = |name| Arg::new(name).long(name).action(ArgAction::Append).hide(true).require_equals(true);
        command.args(Self::names().into_iter().map(|name| flag(name).num_args(0..=1).default_missing_value("true")))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for PassFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given =
            |name| matches.get_many::<String>(name).into_iter().flatten().map(move |value| (name, value.clone()));
        Ok(Self(Self::names().into_iter().flat_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
