//! The jobs that load, verify and transform.

use std::sync::Arc;

use ecsir_engine::*;
use ecsir_systems::pipeline::{Pipeline, Progress};

use super::Explorer;
use crate::catalog::global_name;
use crate::host::{Loaded, Loader};
use crate::jobs::{Kind, Link};
use crate::keys::{Action, Way};
use crate::lens::Lens;
use crate::page::{Place, Subject};
use crate::text::counted;

/// Passes that a job is running.
pub struct Run {
    names: Vec<String>,
    progress: Arc<Progress>,
}

impl Run {
    pub fn describe(&self) -> String {
        let name = self.names.get(self.progress.pass()).map_or("passes", String::as_str);
        match self.progress.steps() {
            (done, total @ 1..) => format!("running {name} {}%", (done * 100 / total).min(100)),
            _ => format!("running {name}"),
        }
    }
}

impl Explorer {
    pub(super) fn load(&mut self, load: Loader, start: &'static str, passes: Pipeline) {
        self.jobs.start(Kind::Build, move |link| {
            link.progress("loading".into());
            let Loaded { stages, current, inputs, is_trusted } = load()?;
            let stage = stages.get(current).ok_or("the input lacks the stage to open")?;
            let site = opening_site(&stages, stage, start);
            let stages = stages.into_iter().map(Arc::new).collect();
            link.update(move |explorer: &mut Self| {
                explorer.timeline.splice(0, stages);
                explorer.timeline.inputs = inputs.into_iter().map(Arc::new).collect();
                explorer.show(Place { stage: current, site }, true);
                if !is_trusted || !passes.is_empty() {
                    explorer.run_passes(current, passes);
                }
            });
            Ok(())
        });
    }

    /// Verifies a stage if nothing has, then runs the passes, if any. Their stages replace those that follow.
    pub(super) fn run_passes(&mut self, from: usize, pipeline: Pipeline) {
        self.cancel_build();
        let stage = self.timeline.stages[from].clone();
        let is_valid =
            self.timeline.faults.as_ref().is_some_and(|(verified, faults)| *verified == from && faults.is_empty());
        self.jobs.start(Kind::Build, move |link| {
            // Stripping debug info is the cure for faults in it.
            let strips = pipeline.names().next() == Some("strip-debug");
            if !is_valid && !check(link, from, || verify::module(&stage.module), strips) {
                return if pipeline.is_empty() {
                    Ok(())
                } else {
                    Err("passes do not run on a module with faults".into())
                };
            }
            if pipeline.is_empty() {
                return Ok(());
            }
            let progress = Arc::<Progress>::default();
            let run = Run { names: pipeline.names().map(Into::into).collect(), progress: progress.clone() };
            link.update(|explorer| explorer.run = Some(run));
            let outcome = if link.is_cancelled() { Ok(Vec::new()) } else { pipeline.stages(&stage.module, &progress) };
            link.update(|explorer| explorer.run = None);
            let stages = outcome.map_err(|error| match Subject::of(error.site) {
                Subject::Global(global) => {
                    format!("{} failed in {}: {}", error.pass, global_name(&stage.module, global), error.message)
                }
                _ => format!("{} failed: {}", error.pass, error.message),
            })?;
            let Some(result) = stages.last().map(|stage| stage.module.clone()) else { return Ok(()) };
            let last = from + stages.len();
            link.update(move |explorer| explorer.adopt(from, stages));
            check(link, last, || verify::changed(&stage.module, &result), false);
            Ok(())
        });
    }

    pub(super) fn cancel_build(&mut self) -> bool {
        self.run.take().inspect(|run| run.progress.cancel());
        self.jobs.cancel(Kind::Build)
    }

    fn adopt(&mut self, from: usize, stages: Vec<Stage>) {
        if from < self.timeline.last() {
            // These name rows of stages that are about to go.
            self.jobs.cancel(Kind::Search);
            self.results = Default::default();
            self.history.iter_mut().for_each(|visits| visits.retain(|visit| visit.place.stage <= from));
        }
        Kind::ANSWERING.into_iter().for_each(|kind| _ = self.jobs.cancel(kind));
        self.timeline.splice(from + 1, stages.into_iter().map(Arc::new).collect());
        self.go_to_stage(self.timeline.last());
        self.answered();
        if self.is_touched {
            self.tell(format_args!(
                "Done; {} shows the changes, {} the stage before",
                Action::Diff.key(),
                Action::Stage(Way::Back).key()
            ));
        }
    }
}

/// Reports the faults of a stage, and says whether passes can run on it.
fn check(
    link: &Link<Explorer>,
    stage: usize,
    verify: impl FnOnce() -> Vec<verify::Fault>,
    ignores_debug_info: bool,
) -> bool {
    link.progress("verifying".into());
    let faults = verify();
    let is_usable = faults.iter().all(|fault| ignores_debug_info && fault.is_debug_info);
    link.update(move |explorer| {
        if !is_usable {
            explorer.complain(format_args!("The verifier found {}", counted(faults.len(), "fault")));
            explorer.open_panel(Lens::Faults);
        }
        explorer.timeline.faults = Some((stage, faults));
        explorer.outdate_panel();
    });
    is_usable
}

/// The function called `name`, or else `main`, the first with a body, or the first global. If the stages are from outside
/// and none changed `main`, a function that `stage` changed comes before it.
fn opening_site(stages: &[Stage], stage: &Stage, name: &str) -> Site {
    let module = &stage.module;
    let has_body = |&global: &GlobalId| diff::symbol(module, global).is_some_and(|global| global.body.is_some());
    let called = |name: &str| module.find_global(name.as_bytes()).filter(has_body);
    let main = called("main");
    let is_left_alone = |main: GlobalId| !stages[1..].iter().any(|stage| diff::may_differ(stage, main));
    let changed = || {
        let is_better = stage.is_inferred() && main.is_none_or(is_left_alone);
        is_better.then(|| stage.notes.iter().filter_map(|note| note.global.some()).find(has_body)).flatten()
    };
    let first = || module.views().find_map(|view| Some(view.func(view.funcs().next()?).global));
    let function = called(name).or_else(changed).or(main).or_else(first);
    function.or_else(|| module.order.get().first().copied()).map_or(Site::Module, Site::Global)
}
