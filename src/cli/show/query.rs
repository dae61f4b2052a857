//! What every topic shares: its flags, loading no more than it needs, and printing its report.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use ecsir::engine::GlobalId;
use ecsir::engine::demangle::{demangle, printable};
use ecsir::output::{self, Durability};
use ecsir::{Input, Module, Stage};
use serde::Serialize;

use crate::cli::job::{StagedJob, find_stage};
use crate::cli::{Failure, Outcome, abandon, progress, symbols};

#[derive(clap::Args)]
pub struct Query {
    #[command(flatten)]
    pub job: StagedJob,
    /// Only this function or global, by its symbol or its demangled name; may be repeated
    #[arg(long, visible_alias = "global", value_name = "NAME")]
    pub func: Vec<String>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

/// Which stages a topic looks at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// The chosen stage alone.
    Stage,
    /// Every stage up to the chosen one.
    History,
}

/// What a topic is asked about.
pub struct Subject {
    pub input: Input,
    /// The chosen stage comes last. With [`Extent::History`], an index here is a stage's number.
    pub stages: Vec<Stage>,
    /// The number of the chosen stage.
    pub number: usize,
    /// What `--func` names, which is nothing if it was not given.
    pub named: Vec<GlobalId>,
}

impl Subject {
    pub fn stage(&self) -> &Stage {
        self.stages.last().expect("the chosen stage is loaded")
    }

    pub fn module(&self) -> &Module {
        &self.stage().module
    }

    /// What `--func` names, if it was given.
    pub fn narrowed(&self) -> Option<&[GlobalId]> {
        Some(&self.named[..]).filter(|named| !named.is_empty())
    }

    /// What `--func` names, or else every global of the chosen stage.
    pub fn globals(&self) -> &[GlobalId] {
        if self.named.is_empty() { self.module().order.get() } else { &self.named }
    }
}

/// A topic's answer. `--json` prints its serialised form.
pub trait Report: Serialize {
    /// Names and strings from the module must go through [`printable`] or the IR writer.
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()>;
}

/// A global as reports name it.
#[derive(Clone, Serialize)]
pub struct Symbol {
    /// Escaped as in IR where it is not printable; empty if the global has no name.
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub demangled: Option<String>,
}

impl Symbol {
    pub fn new(module: &Module, id: GlobalId) -> Self {
        let name = module.tables.global_name(id);
        Self { name: printable(name), demangled: demangle(name).map(|name| printable(name.as_bytes())) }
    }
}

impl std::fmt::Display for Symbol {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.demangled {
            Some(demangled) => write!(formatter, "@{} ({demangled})", self.name),
            None if self.name.is_empty() => formatter.write_str("an unnamed global"),
            None => write!(formatter, "@{}", self.name),
        }
    }
}

impl Query {
    /// Loads the subject and prints the report that `make` gives. Nothing is printed if it meets damage.
    pub fn answer<R: Report>(&self, extent: Extent, make: impl FnOnce(&Subject) -> Outcome<R>) -> Outcome {
        let subject = self.load(extent)?;
        let report = progress::during("working out the answer", || subject.input.guard(|| make(&subject)))??;
        let print = |file: &mut std::fs::File| {
            let mut out = BufWriter::new(file);
            if self.json {
                serde_json::to_writer_pretty(&mut out, &report)?;
                out.write_all(b"\n")?;
            } else {
                report.write_text(&mut out)?;
            }
            out.flush()
        };
        let stdout = Path::new("-");
        output::replace(stdout, Durability::Cached, print).map_err(|error| Failure::writing(stdout, error))?;
        abandon((subject, report));
        Ok(())
    }

    /// With `--func` and no passes, a snapshot's parts are checked only when touched: see [`Input::guard`].
    pub fn load(&self, extent: Extent) -> Outcome<Subject> {
        let plan = self.job.passes.plan()?;
        let input = self.job.input(&self.func)?;
        let (stored, wanted) = (input.stage_names(), self.job.stage.as_deref());
        // The passes start from the stage that `--stage` picks among a file's several. Otherwise it picks among theirs.
        let (start, number) = match find_stage(&stored, wanted) {
            Ok(start) if stored.len() > 1 || wanted.is_none() => (start, start + plan.pipeline.names().len()),
            _ => {
                let all: Vec<_> = stored.iter().copied().chain(plan.pipeline.names()).collect();
                (stored.len() - 1, find_stage(&all, wanted)?)
            }
        };
        let first = if extent == Extent::History { 0 } else { start };
        let mut stages = if number == start && !self.func.is_empty() {
            progress::reading(&input, || {
                (first..=start).map(|number| input.lazy_stage(number)).collect::<Result<_, _>>()
            })?
        } else if first == start {
            vec![progress::reading(&input, || input.stage(start))?]
        } else {
            progress::reading(&input, || input.stages())?
        };
        stages.truncate(start - first + 1);
        if number > start {
            plan.extend(&input, &mut stages)?;
            stages.truncate(number - first + 1);
        }
        let searched = if extent == Extent::History { &stages[..] } else { &stages[stages.len() - 1..] };
        let named = input.guard(|| self.named(&input, searched))??;
        Ok(Subject { input, stages, number, named })
    }

    /// A global that a pass erased is found in the last stage that has it.
    fn named(&self, input: &Input, stages: &[Stage]) -> Outcome<Vec<GlobalId>> {
        // Most of a log's thousands of stages have the names of the next.
        let has_own_names = |number: &usize| {
            let is_alike =
                |next: &Stage| next.is_inferred() && next.module.order.get().shares(stages[*number].module.order.get());
            !stages.get(number + 1).is_some_and(is_alike)
        };
        let mut named = Vec::new();
        for name in &self.func {
            let searched = (0..stages.len()).rev().filter(has_own_names);
            let found =
                searched.map(|number| symbols::find(&stages[number].module, name)).find(|found| !found.is_empty());
            let unknown = || symbols::unknown(&stages[stages.len() - 1].module, name).in_file(input.name());
            for id in found.ok_or_else(unknown)? {
                if !named.contains(&id) {
                    named.push(id);
                }
            }
        }
        Ok(named)
    }
}
