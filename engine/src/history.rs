//! What each stage did to one global, or to the code of one source line.
//!
//! Only the stages that changed something are listed, and the first stage counts as adding all that it has.

use std::borrow::Borrow;
use std::path::PathBuf;

use rayon::prelude::*;

use crate::diff::{self, Change, FunctionDiff, GlobalChange};
use crate::ir::*;
use crate::passage::{Passage, each_passage};
use crate::store::Tag;
use crate::tables::{SourceLine, Tables};
use crate::vocab::{Field, NodeKind};

/// What one stage did to one global.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub stage: usize,
    pub change: GlobalChange,
    /// In the order of a diff.
    pub steps: Vec<Step>,
}

/// An argument, block, instruction or debug record that a stage added, removed, changed or moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// A move is told once, as `MovedHere`.
    pub change: Change,
    pub origin: Origin,
    /// In the stage before; `NONE` if it was added.
    pub before: Value,
    /// `NONE` if it was removed.
    pub after: Value,
    /// Steps with nothing unchanged between them have the same number.
    pub run: u32,
}

/// A source line as a user names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// The end of the file's path. Every file ends in the empty path.
    pub file: PathBuf,
    pub number: usize,
}

/// The events of a global, in the order of their stages.
pub fn of_global(stages: &[impl Borrow<Stage> + Sync], global: GlobalId) -> Vec<Event> {
    let events = each_passage(stages, Some(&[global]), |passage| Event::new(passage, global));
    events.into_iter().flatten().flatten().collect()
}

/// The events that touch an instruction at `line`, each with those steps alone. An instruction that was inlined is at
/// the line of the callee that it came from. Without `globals`, every function is searched.
pub fn of_line(stages: &[impl Borrow<Stage> + Sync], line: &Line, globals: Option<&[GlobalId]>) -> Vec<Event> {
    // The last tables extend all the others.
    let Some(locations) = stages.last().map(|last| line.locations(&last.borrow().module.tables)) else {
        return Vec::new();
    };
    let is_at_line = |view: &View<'_>, inst: InstId| {
        view.loc(inst).some().is_some_and(|location| locations.get(location.index()) == Some(&true))
            && !view.opcode(inst).is_debug_record()
    };
    let events = each_passage(stages, globals, |passage| {
        let mut holders = Vec::new();
        passage.each_body(|view, func, _| {
            if view.packed_rows(func).any(|row| is_at_line(view, InstId::new(row))) {
                holders.push(view.func(func).global);
            }
        });
        holders.sort_unstable();
        holders.dedup();
        let event = |global: GlobalId| {
            let mut event = Event::new(passage, global)?;
            let [old, new] = [&passage.before, &passage.after].map(|module| module.find_body(global));
            let has = |body: Option<(View<'_>, FuncId)>, value: Value| {
                body.zip(value.as_inst()).is_some_and(|((view, _), inst)| is_at_line(&view, inst))
            };
            event.steps.retain(|step| has(old, step.before) || has(new, step.after));
            (!event.steps.is_empty()).then_some(event)
        };
        holders.into_iter().filter_map(event).collect::<Vec<_>>()
    });
    events.into_iter().flatten().flatten().collect()
}

impl Event {
    fn new(passage: &Passage, global: GlobalId) -> Option<Self> {
        let &Passage { stage, ref before, ref after, .. } = passage;
        let change = diff::global(before, after, global)?;
        let rows = FunctionDiff::new(before, after, global).rows;
        let steps = rows.split(|row| row.change == Change::Same).zip(0..).flat_map(|(rows, run)| {
            let told = rows.iter().filter(|row| row.change != Change::MovedAway);
            told.map(move |row| Step {
                change: row.change,
                origin: row.origin,
                before: row.before,
                after: row.after,
                run,
            })
        });
        Some(Self { stage, change, steps: steps.collect() })
    }

    /// What the stage did to the local with this origin.
    pub fn step(&self, origin: Origin) -> Option<&Step> {
        self.steps.iter().find(|step| step.origin == origin)
    }
}

impl Line {
    /// By node, whether it is a location at this line.
    fn locations(&self, tables: &Tables) -> Vec<bool> {
        let is_here = |id: NodeId| {
            let node = tables.node(id);
            node.kind() == NodeKind::Location
                && node.number(tables, Field::Line) == self.number as u64
                && SourceLine::of(tables, id).is_some_and(|at| at.path(tables).ends_with(&self.file))
        };
        (0..tables[Tag::Node].len()).into_par_iter().map(|row| is_here(NodeId::new(row))).collect()
    }
}
