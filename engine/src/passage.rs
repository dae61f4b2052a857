//! Going through many stages at a cost that follows what they changed.

use std::borrow::Borrow;

use rayon::prelude::*;

use crate::diff;
use crate::ir::*;

/// The way from one stage to the next.
pub struct Passage {
    pub stage: usize,
    /// Empty for the first stage. Both are copies, so that bodies that a log unpacks for them are freed again.
    pub before: Module,
    pub after: Module,
    /// The only globals that may differ and are of interest; `None` if any may be.
    suspects: Option<Vec<GlobalId>>,
}

/// What `look` finds in each stage; `None` where it is known that no global changed, or none of `globals`.
pub fn each_passage<T: Send>(
    stages: &[impl Borrow<Stage> + Sync],
    globals: Option<&[GlobalId]>,
    look: impl Fn(&Passage) -> T + Sync,
) -> Vec<Option<T>> {
    let of_stage = |number: usize| {
        let stage: &Stage = stages[number].borrow();
        let suspects: Option<Vec<GlobalId>> = match globals {
            Some(globals) => {
                Some(globals.iter().copied().filter(|&id| number == 0 || diff::may_differ(stage, id)).collect())
            }
            None if number > 0 && stage.is_inferred() => {
                Some(stage.notes.iter().filter_map(|note| note.global.some()).collect())
            }
            None => None,
        };
        if suspects.as_ref().is_some_and(Vec::is_empty) {
            return None;
        }
        let before = number.checked_sub(1).map(|before| stages[before].borrow().module.clone()).unwrap_or_default();
        Some(look(&Passage { stage: number, before, after: stage.module.clone(), suspects }))
    };
    (0..stages.len()).into_par_iter().map(of_stage).collect()
}

impl Passage {
    /// Visits the bodies of both stages, saying which are of the later, without most of those that are the same in both.
    pub fn each_body(&self, mut visit: impl FnMut(&View<'_>, FuncId, bool)) {
        for (module, other, is_after) in [(&self.before, &self.after, false), (&self.after, &self.before, true)] {
            if let Some(suspects) = &self.suspects {
                let bodies = suspects.iter().filter_map(|&id| module.find_body(id));
                bodies.for_each(|(view, func)| visit(&view, func, is_after));
                continue;
            }
            for (place, chunk) in module.chunks.iter().enumerate() {
                if other.chunks.get(place).is_none_or(|theirs| !theirs.get().shares(chunk.get())) {
                    let view = module.view(ChunkId::new(place));
                    view.funcs().for_each(|func| visit(&view, func, is_after));
                }
            }
        }
    }
}
