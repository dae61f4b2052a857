//! The stages, with the pages and diffs of them that were used last.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use ecsir_engine::diff::FunctionDiff;
use ecsir_engine::verify::Fault;
use ecsir_engine::{GlobalId, Stage};

use crate::catalog::Catalog;
use crate::listing::Detail;
use crate::page::{Page, Subject};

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

#[derive(Default)]
pub struct Timeline {
    pub stages: Vec<Arc<Stage>>,
    /// The modules that were linked.
    pub inputs: Vec<Arc<Stage>>,
    /// By stage, once a job has made it.
    pub catalogs: Vec<Option<Arc<Catalog>>>,
    /// The stage that was verified last, and what is wrong with it.
    pub faults: Option<(usize, Vec<Fault>)>,
    pub detail: Detail,
    pages: Recent<(usize, Subject, Detail), Page>,
    foreign_pages: Recent<(usize, GlobalId, Detail), Page>,
    diffs: Recent<(usize, GlobalId), FunctionDiff>,
}

impl Timeline {
    /// Makes `stages` follow the first `kept`.
    pub fn splice(&mut self, kept: usize, stages: Vec<Stage>) {
        self.stages.truncate(kept);
        self.stages.extend(stages.into_iter().map(Arc::new));
        self.catalogs.truncate(kept);
        self.catalogs.resize(self.stages.len(), None);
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

    pub fn catalog(&self, stage: usize) -> Option<&Arc<Catalog>> {
        self.catalogs.get(stage)?.as_ref()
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

    /// The stage nearest to `from` that `wanted` accepts: itself, else an earlier one, else a later one.
    pub fn nearest(&self, from: usize, wanted: impl Fn(&Stage) -> bool) -> Option<usize> {
        (0..=from).rev().chain(from + 1..self.stages.len()).find(|&stage| wanted(&self.stages[stage]))
    }
}
