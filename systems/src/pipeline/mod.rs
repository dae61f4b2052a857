//! A list of passes, and running it.

mod chunks;
mod parse;
mod pass;

use std::time::{Duration, Instant};

use ecsir_engine::world::Journal;
use ecsir_engine::{Counter, Module, Site, Stage};
pub use parse::{Options, ParseError};
pub use pass::{Context, FunctionPass, Pass, Progress};

/// Passes in the order that they run, each with its name.
///
/// ```
/// use ecsir_systems::pipeline::{Pipeline, Progress};
///
/// let module = ecsir_engine::text::read(b"define void @f(i32 %x) { %slot = alloca i32  %y = add i32 %x, 1  ret void }")?;
/// let stages = Pipeline::parse("mem2reg,dce")?.stages(&module, &Progress::default())?;
/// let sizes: Vec<_> = stages.iter().map(|stage| (stage.name.as_str(), stage.module.inst_count())).collect();
/// assert_eq!(sizes, [("mem2reg", 2), ("dce", 1)]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Pipeline {
    passes: Vec<(String, Pass)>,
}

/// What one pass did, where the module after it is not kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassReport {
    pub name: String,
    /// In order of their text.
    pub counters: Vec<Counter>,
    /// Wall-clock time. Function passes that ran together share their loading and packing in proportion.
    pub elapsed: Duration,
}

/// A pass could not do its work, or the run was cancelled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{pass}: {message}")]
pub struct PassError {
    pub pass: String,
    pub site: Site,
    pub message: String,
}

impl Pipeline {
    /// This with one more pass at its end.
    #[must_use]
    pub fn then(mut self, name: impl Into<String>, pass: impl Into<Pass>) -> Self {
        self.passes.push((name.into(), pass.into()));
        self
    }

    /// This followed by the passes of `other`.
    #[must_use]
    pub fn chain(mut self, other: Self) -> Self {
        self.passes.extend(other.passes);
        self
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.passes.iter().map(|(name, _)| name.as_str())
    }

    pub fn is_empty(&self) -> bool {
        self.passes.is_empty()
    }

    /// Each pass as a pipeline of its own, which shares no loading or packing with its neighbours.
    pub fn split(&self) -> impl ExactSizeIterator<Item = Self> {
        self.passes.iter().map(|pass| Self { passes: vec![pass.clone()] })
    }

    /// Runs every pass on a valid module, keeping neither stages nor notes.
    ///
    /// After an error the module's tables still explain the error's site, but its bodies are incomplete.
    pub fn run(&self, module: &mut Module) -> Result<Vec<PassReport>, PassError> {
        self.run_watched(module, &Progress::default())
    }

    /// Like [`Pipeline::run`], while another thread may watch or cancel it through `progress`.
    pub fn run_watched(&self, module: &mut Module, progress: &Progress) -> Result<Vec<PassReport>, PassError> {
        let mut reports = Vec::new();
        let fuses = |pass: &(String, Pass)| pass.1.as_function().is_some();
        for group in self.passes.chunk_by(|one, next| fuses(one) && fuses(next)) {
            progress.begin_pass(reports.len());
            reports.extend(run_group(module, group, &mut Journal::new(false), progress)?);
        }
        Ok(reports)
    }

    /// Runs the passes one at a time on a valid module, and gives the stage after each, with its notes.
    pub fn stages(&self, module: &Module, progress: &Progress) -> Result<Vec<Stage>, PassError> {
        let mut module = module.clone();
        let stage = |(position, pass)| {
            progress.begin_pass(position);
            let mut journal = Journal::new(true);
            let PassReport { name, counters, elapsed } =
                run_group(&mut module, std::slice::from_ref(pass), &mut journal, progress)?.remove(0);
            let (module, notes) = (module.clone(), journal.notes());
            Ok(Stage { name, module, notes, counters, elapsed: Some(elapsed), ..Stage::default() })
        };
        self.passes.iter().enumerate().map(stage).collect()
    }
}

/// Runs one module pass, or adjacent function passes together.
fn run_group(
    module: &mut Module,
    group: &[(String, Pass)],
    journal: &mut Journal,
    progress: &Progress,
) -> Result<Vec<PassReport>, PassError> {
    let error = |chunks::Stopped(position, failure)| PassError {
        pass: group[position].0.clone(),
        site: failure.site,
        message: failure.message,
    };
    let report = |name: &str, mut counters: Vec<Counter>, elapsed| {
        counters.sort_by(|one, other| one.what.cmp(&other.what));
        PassReport { name: name.into(), counters, elapsed }
    };
    let started = Instant::now();
    if let [(name, Pass::Module(work))] = group {
        let mut context = Context { journal: std::mem::take(journal), progress };
        let result = progress.check().and_then(|()| work(module, &mut context));
        result.map_err(|failure| error(chunks::Stopped(0, failure)))?;
        module.tables.seal();
        *journal = context.journal;
        return Ok(vec![report(name, journal.take_counters(), started.elapsed())]);
    }
    let passes: Vec<&FunctionPass> = group.iter().filter_map(|(_, pass)| pass.as_function()).collect();
    let reports = chunks::run(module, &passes, journal, progress).map_err(error)?;
    let elapsed = started.elapsed();
    let weight = |report: &chunks::Report| report.busy.as_secs_f64() + 1e-9;
    let total: f64 = reports.iter().map(weight).sum();
    let shares = group
        .iter()
        .zip(reports)
        .map(|((name, _), mut own)| report(name, own.journal.take_counters(), elapsed.mul_f64(weight(&own) / total)));
    Ok(shares.collect())
}
