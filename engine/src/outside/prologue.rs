//! The part of a log before its first whole module.
//!
//! A global that such a log shows for the first time was there all along, and no pass added it. So what each step does
//! to the globals is written down, first sights under the first step, and the steps are made again from that.

use ahash::AHashSet;

use super::bodies::VersionId;
use crate::ir::GlobalId;
use crate::tables::Global;

/// What a global became. It is absent if it was removed.
pub(super) struct Edit {
    pub id: GlobalId,
    pub global: Global,
    pub version: Option<VersionId>,
}

#[derive(Default)]
pub(super) struct Prologue {
    /// The edits of each step.
    pub steps: Vec<Vec<Edit>>,
    /// Those that no step has yet.
    pending: Vec<Edit>,
    /// The globals that have been more than a stand-in.
    shown: AHashSet<GlobalId>,
    /// Whether one dump has had every function that the log's filter lets through, so that any other body is new.
    pub has_every_body: bool,
}

impl Prologue {
    /// Returns whether the edit went to the first step, and so is no change.
    pub fn record(&mut self, edit: Edit, is_stand_in: bool) -> bool {
        let is_new_body = self.has_every_body && edit.version.is_some();
        let is_first_sight = !self.shown.contains(&edit.id) && !is_new_body;
        self.shown.extend((!is_stand_in).then_some(edit.id));
        let first_step = self.steps.first_mut().filter(|_| is_first_sight);
        let is_backdated = first_step.is_some();
        first_step.unwrap_or(&mut self.pending).push(edit);
        is_backdated
    }

    pub fn record_removal(&mut self, id: GlobalId) {
        self.shown.insert(id);
        self.pending.push(Edit { id, global: Global::default(), version: None });
    }

    /// Gives the pending edits to this step, which is the last or a new one.
    pub fn end_step(&mut self, step: usize) {
        self.steps.resize_with(step + 1, Vec::new);
        self.steps[step].append(&mut self.pending);
    }
}
