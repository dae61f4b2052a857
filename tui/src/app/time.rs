//! Moving between stages, and through what they changed.

use ecsir_engine::diff::Change;
use ecsir_engine::*;

use super::Explorer;
use crate::keys::{Action, Way};
use crate::lens::caveat_text;
use crate::page::Place;
use crate::reader::DiffMode;
use crate::summary::change_text;
use crate::text::Text;

impl Explorer {
    /// Keeps the cursor on its instruction and value. If a stage lacks that, one that has it gets the cursor back.
    pub(super) fn go_to_stage(&mut self, stage: usize) {
        let Some(reader) = &self.reader else { return };
        let (here, cursor) = (reader.place(), reader.cursor());
        let site = self.displaced.filter(|&(_, stand_in)| stand_in == here).map_or(here.site, |(site, _)| site);
        let value = cursor.page.place(cursor.value);
        let is_found = self.show(Place { stage, site }, true);
        let Some(reader) = &mut self.reader else { return };
        self.displaced = (!is_found).then(|| (site, reader.place()));
        if let Some(value) = value.and_then(|value| reader.cursor().page.value_at(value.site)).filter(|_| is_found) {
            reader.go_to_value(value);
        }
        if let (Site::Local(..), None) = (site, reader.page.value_at(site)) {
            self.tell(if stage > here.stage {
                "That line is gone in this stage"
            } else {
                "That line is not yet in this stage"
            });
        } else if let Some(caveat) = reader.page.stage.caveats().next().filter(|_| stage != here.stage) {
            self.message = Some(caveat_text(caveat));
        }
    }

    pub(super) fn step_stage(&mut self, way: Way, steps: usize) {
        match way.step(self.stage(), steps, self.timeline.stages.len()) {
            stage if stage != self.stage() => self.go_to_stage(stage),
            _ if way == Way::Back => self.tell("This is the first stage"),
            _ => self.tell(format_args!("This is the last stage; {} runs a pass", Action::RunPasses.key())),
        }
    }

    /// Passes over the stages that left the function in view alone.
    pub(super) fn step_changing_stage(&mut self, way: Way, steps: usize) {
        let Some(global) = self.reader.as_ref().and_then(|reader| reader.page.global().some()) else {
            return self.tell("This is not a function or global");
        };
        let Some(events) = self.timeline.histories.ask(global).cloned() else {
            return self.waiting = Some((Action::ChangingStage(way), steps));
        };
        let here = self.stage();
        let event = match way {
            Way::Back => events.iter().rev().filter(|event| event.stage < here).take(steps).last(),
            Way::Forth => events.iter().filter(|event| event.stage > here).take(steps).last(),
        };
        let Some(event) = event else {
            return self.tell(if way == Way::Back {
                "No earlier stage changed this"
            } else {
                "No later stage changed this"
            });
        };
        self.go_to_stage(event.stage);
        if self.message.is_none() && event.stage > 0 {
            let hint = format_args!("; {} goes to the changes", Action::Change(Way::Forth).key());
            let name = &self.timeline.stages[event.stage].name;
            self.message = Some(Text::plain(name).and(' ').join(&change_text(event.change)).aside(hint));
        }
    }

    /// Goes to `place` in a diff against the stage before.
    pub(super) fn jump_to_change(&mut self, place: Place) {
        if self.diff == DiffMode::Off && place.stage > 0 {
            self.diff = DiffMode::Unified;
            self.reread();
        }
        self.jump(place);
    }

    pub(super) fn step_change(&mut self, way: Way) {
        if self.stage() == 0 {
            return self.tell(format_args!(
                "The first stage has no changes; {} goes to the next",
                Action::Stage(Way::Forth).key()
            ));
        }
        if self.diff == DiffMode::Off {
            self.diff = DiffMode::Unified;
            self.reread();
        }
        let Some(reader) = &mut self.reader else { return };
        let is_changed = |row: usize| reader.rows.get(row).is_some_and(|row| row.change != Change::Same);
        match way.around(reader.row, reader.rows.len()).find(|&row| is_changed(row) && !is_changed(row.wrapping_sub(1)))
        {
            Some(row) => reader.go_to_row(row),
            None => self.tell(format_args!(
                "No change here; {} goes to a changed function",
                Action::ChangedFunction(Way::Forth).key()
            )),
        }
    }

    pub(super) fn step_changed_function(&mut self, way: Way) {
        let Some(reader) = &self.reader else { return };
        let (stage, here) = (reader.page.number, reader.page.global());
        let Some(summary) = self.timeline.summaries.ask(stage) else {
            return self.waiting = Some((Action::ChangedFunction(way), 1));
        };
        let changes = &summary.changes;
        let from = summary.place(here).unwrap_or_else(|| {
            let earlier = reader.page.module().order.get().iter().take_while(|&&global| global != here);
            let after = earlier.filter(|&&global| summary.place(global).is_some()).count();
            if way == Way::Back { after } else { (after + changes.len()).saturating_sub(1) }
        });
        let Some(global) = way.around(from, changes.len()).next().map(|place| changes[place].global) else {
            return self.tell("This stage changed nothing");
        };
        self.jump_to_change(Place { stage, site: Site::Global(global) });
        if let Some(reader) = &mut self.reader {
            reader.go_to_row(reader.rows.iter().position(|row| row.change != Change::Same).unwrap_or(0));
        }
    }
}
