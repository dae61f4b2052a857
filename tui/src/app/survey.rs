//! The jobs that work out what the last frame or key asked for and did not find.

use std::hash::Hash;
use std::sync::Arc;

use ecsir_engine::history;
use ecsir_engine::store::Damage;

use super::Explorer;
use crate::answers::Answers;
use crate::catalog::Catalog;
use crate::jobs::{Kind, Link};
use crate::lens::live;
use crate::lens::stats::Sizes;
use crate::sources::SourceFile;
use crate::summary::Summary;
use crate::timeline::{Stages, Timeline};

impl Explorer {
    pub(super) fn survey(&mut self) {
        let names = self.timeline.catalogs.all().next().map(|(_, catalog)| catalog.clone()).unwrap_or_default();
        self.answer(
            Kind::Catalog,
            "indexing",
            |timeline| &mut timeline.catalogs,
            move |stages, stage, link| Catalog::new(&stages[stage].module, &names, || link.is_cancelled()),
        );
        self.answer(
            Kind::Summary,
            "comparing stages",
            |timeline| &mut timeline.summaries,
            |stages, stage, _| {
                Some(Summary::new(&stages[stage], stage.checked_sub(1).map(|before| &stages[before].module)))
            },
        );
        let known: Vec<_> = self.timeline.sizes.all().map(|(stage, sizes)| (stage, sizes.clone())).collect();
        self.answer(
            Kind::Sizes,
            "counting",
            |timeline| &mut timeline.sizes,
            move |stages, stage, _| {
                let before = known.iter().find(|(number, _)| number + 1 == stage);
                Some(Sizes::new(stages, stage, before.map(|(_, sizes)| &**sizes)))
            },
        );
        self.answer(
            Kind::History,
            "tracing",
            |timeline| &mut timeline.histories,
            |stages, global, _| Some(history::of_global(stages, global)),
        );
        self.answer(
            Kind::Liveness,
            "finding live values",
            |timeline| &mut timeline.liveness,
            |stages, (stage, global), _| {
                stages[stage].module.body(global).map(|(view, func)| live::Analysis::new(&view, func))
            },
        );
        self.fetch_sources();
    }

    /// Starts a job for the answers of one kind that are wanted, unless one is running. `work` may give up.
    fn answer<K: Copy + Eq + Hash + Send + 'static, V: Send + Sync + 'static>(
        &mut self,
        kind: Kind,
        doing: &'static str,
        answers: fn(&mut Timeline) -> &mut Answers<K, V>,
        work: impl Fn(&Stages, K, &Link<Self>) -> Option<V> + Send + 'static,
    ) {
        let wanted = answers(&mut self.timeline).take_wanted();
        if wanted.is_empty() || self.jobs.is_running(kind) {
            return;
        }
        answers(&mut self.timeline).begin(&wanted);
        let stages = self.timeline.stages.clone();
        self.jobs.start(kind, move |link| {
            link.progress(doing.into());
            let mut outcome = Ok(());
            for key in wanted.into_iter().take_while(|_| !link.is_cancelled()) {
                match Damage::catch(|| work(&stages, key, link).map(Arc::new)) {
                    Ok(Some(answer)) => {
                        link.update(move |explorer| answers(&mut explorer.timeline).finish(key, answer))
                    }
                    Ok(None) => {}
                    Err(damage) => outcome = Err(damage.0),
                }
            }
            outcome
        });
    }

    /// Lets all that waited for an answer ask again.
    pub(super) fn answered(&mut self) {
        self.outdate_panel();
        self.complete_choices();
        if let Some((action, count)) = self.waiting.take() {
            self.act(action, Some(count));
        }
    }

    fn fetch_sources(&mut self) {
        let wanted = std::mem::take(&mut self.sources.wanted);
        if !wanted.is_empty() && !self.jobs.is_running(Kind::Source) {
            self.jobs.start(Kind::Source, |link| {
                let files: Vec<_> = wanted.into_iter().map(|path| (SourceFile::read(&path), path)).collect();
                link.update(|explorer: &mut Self| {
                    explorer.sources.files.extend(files.into_iter().map(|(file, path)| (path, file)))
                });
                Ok(())
            });
        }
    }
}
