//! The stages, with the pages, diffs and answers about them that were used last.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use ecsir_engine::diff::FunctionDiff;
use ecsir_engine::history::Event;
use ecsir_engine::verify::Fault;
use ecsir_engine::{GlobalId, NoteKind, Stage};

use crate::answers::Answers;
use crate::catalog::Catalog;
use crate::lens::live;
use crate::lens::stats::Sizes;
use crate::listing::Detail;
use crate::page::{Page, Subject};
use crate::summary::Summary;

/// The values that were asked for last, the latest at the end.
struct Recent<K, V>(RefCell<Vec<(K, Rc<V>)>>);

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: PartialEq, V> Recent<K, V> {
    fn get(&self, key: K, make: impl FnOnce() -> V) -> Rc<V> {
        const KEPT: usize = 48;
        let mut entries = self.0.borrow_mut();
        let known = entries.iter().position(|entry| entry.0 == key);
        let value = known.map_or_else(|| Rc::new(make()), |place| entries.remove(place).1);
        if entries.len() >= KEPT {
            entries.remove(0);
        }
        entries.push((key, value.clone()));
        value
    }
}

/// The stages as jobs share them. There may be tens of thousands.
pub type Stages = Arc<[Arc<Stage>]>;

pub struct Timeline {
    pub stages: Stages,
    /// The modules that were linked.
    pub inputs: Vec<Arc<Stage>>,
    /// The stage that was verified last, and what is wrong with it.
    pub faults: Option<(usize, Vec<Fault>)>,
    pub detail: Detail,
    /// By stage, like the next two.
    pub catalogs: Answers<usize, Catalog>,
    pub summaries: Answers<usize, Summary>,
    pub sizes: Answers<usize, Sizes>,
    pub histories: Answers<GlobalId, Vec<Event>>,
    pub liveness: Answers<(usize, GlobalId), live::Analysis>,
    recorded: OnceCell<Vec<usize>>,
    pages: Recent<(usize, Subject, Detail), Page>,
    foreign_pages: Recent<(usize, GlobalId, Detail), Page>,
    diffs: Recent<(usize, GlobalId), FunctionDiff>,
}

impl Default for Timeline {
    fn default() -> Self {
        Self {
            stages: Stages::default(),
            inputs: Vec::new(),
            faults: None,
            detail: Detail::default(),
            catalogs: Answers::keeping(8),
            summaries: Answers::keeping(usize::MAX),
            sizes: Answers::keeping(8),
            histories: Answers::keeping(32),
            liveness: Answers::keeping(8),
            recorded: OnceCell::new(),
            pages: Recent::default(),
            foreign_pages: Recent::default(),
            diffs: Recent::default(),
        }
    }
}

impl Timeline {
    /// Makes `stages` follow the first `kept`. No job may be working on an answer.
    pub fn splice(&mut self, kept: usize, stages: Vec<Arc<Stage>>) {
        self.stages = self.stages[..kept].iter().cloned().chain(stages).collect();
        self.catalogs.retain(|stage| stage < kept);
        self.summaries.retain(|stage| stage < kept);
        self.sizes.retain(|stage| stage < kept);
        self.histories.retain(|_| false);
        self.liveness.retain(|(stage, _)| stage < kept);
        self.recorded.take();
        self.faults.take_if(|(stage, _)| *stage >= kept);
        self.pages.0.get_mut().retain(|((stage, ..), _)| *stage < kept);
        self.diffs.0.get_mut().retain(|((stage, _), _)| *stage < kept);
    }

    pub fn forget_pages(&mut self) {
        (self.pages, self.foreign_pages) = Default::default();
    }

    pub fn last(&self) -> usize {
        self.stages.len().saturating_sub(1)
    }

    pub fn faults(&self) -> &[Fault] {
        self.faults.as_ref().map_or(&[], |(_, faults)| faults)
    }

    pub fn page(&self, stage: usize, subject: Subject) -> Rc<Page> {
        self.pages
            .get((stage, subject, self.detail), || Page::new(self.stages[stage].clone(), stage, subject, self.detail))
    }

    /// The global called `name` in the linked input called `file`.
    pub fn foreign_page(&self, file: &[u8], name: &[u8]) -> Option<Rc<Page>> {
        let number = self.inputs.iter().position(|input| input.name.as_bytes() == file)?;
        let (input, detail) = (&self.inputs[number], self.detail);
        let global = input.module.find_global(name)?;
        Some(
            self.foreign_pages.get((number, global, detail), || {
                Page::new(input.clone(), Page::FOREIGN, Subject::Global(global), detail)
            }),
        )
    }

    /// What the pass of a stage other than the first did to `global`.
    pub fn diff(&self, stage: usize, global: GlobalId) -> Rc<FunctionDiff> {
        let module = |stage: usize| &self.stages[stage].module;
        self.diffs.get((stage, global), || FunctionDiff::new(module(stage - 1), module(stage), global))
    }

    /// The stages in which a pass recorded what it decided. Those of another tool's pipeline have no such notes.
    pub fn recorded(&self) -> impl DoubleEndedIterator<Item = (usize, &Stage)> + Clone {
        let has_notes = |&stage: &usize| self.stages[stage].notes.iter().any(|note| note.kind != NoteKind::Inferred);
        let recorded = self.recorded.get_or_init(|| (0..self.stages.len()).filter(has_notes).collect());
        recorded.iter().map(|&number| (number, &*self.stages[number]))
    }

    /// The recorded stages that `wanted` accepts: `from` and those before it, nearest first, then the later ones.
    pub fn nearest(&self, from: usize, wanted: impl Fn(&Stage) -> bool) -> impl Iterator<Item = usize> {
        let earlier = self.recorded().rev().filter(move |&(number, _)| number <= from);
        let all = earlier.chain(self.recorded().filter(move |&(number, _)| number > from));
        all.filter(move |(_, stage)| wanted(stage)).map(|(number, _)| number)
    }
}
