//! What each action does while reading.

use super::overlay::Purpose;
use super::{Effect, Explorer};
use crate::jobs::Kind;
use crate::keys::{Action, Motion, Way};
use crate::lens::{Lens, Panel, Target, safepoint};
use crate::page::Subject;
use crate::reader::DiffMode;
use crate::text::counted;

impl Explorer {
    pub(super) fn act(&mut self, action: Action, count: Option<usize>) {
        let steps = count.unwrap_or(1);
        let Some(reader) = &mut self.reader else {
            return match action {
                Action::Quit | Action::Close => self.effects.push(Effect::Quit),
                Action::Suspend => self.effects.push(Effect::Suspend),
                _ => {}
            };
        };
        let open = self.panel.as_ref().map(|panel| panel.lens);
        let focused = self.panel.as_mut().filter(|panel| panel.has_focus);
        match (action, focused) {
            (Action::Token(way), Some(panel)) if panel.lens == Lens::Stats => panel.choose(|table| table.turn(way)),
            (Action::Diff, Some(panel)) if panel.lens == Lens::Stats => {
                panel.choose(|table| table.is_by_growth ^= true)
            }
            (Action::Search | Action::Filter, Some(panel)) if panel.lens == Lens::Stats => {
                self.open_overlay(Purpose::Rows)
            }
            (Action::Move(motion), Some(panel)) => panel.select(motion, count, self.geometry.panel_items.len()),
            (Action::Follow, Some(_)) => self.follow_item(),
            (Action::Move(motion), None) => self.move_cursor(motion, count),
            (Action::Follow, None) => self.follow(),
            (Action::Token(way), _) => reader.step_stop(way, steps),
            (Action::LineEnd(way), _) => reader.step_stop(way, usize::MAX),
            (Action::Pan(way), _) => {
                (reader.left, reader.chases) = (way.step(reader.left, steps * 16, usize::MAX), false)
            }
            (Action::Block(way), _) => self.step_block(way, steps),
            (Action::Function(way), _) => self.step_function(way, steps),
            (Action::Uses, _) => self.list_uses(),
            (Action::Callers, _) => {
                let global = reader.page.global();
                self.list_users_of(global);
            }
            (Action::Location, _) => self.follow_location(),
            (Action::History(way), _) => self.retrace(way),
            (Action::Find, _) => self.open_overlay(Purpose::Find),
            (Action::Search, _) => self.open_overlay(Purpose::Search),
            (Action::SearchModule, _) => self.open_overlay(Purpose::SearchModule),
            (Action::Filter, _) => self.open_overlay(Purpose::Filter),
            (Action::RunPasses, _) => self.open_overlay(Purpose::Passes),
            (Action::Save, _) => self.open_overlay(Purpose::Save),
            (Action::ExportDot, _) => self.open_overlay(Purpose::Dot),
            (Action::Help, _) => self.open_overlay(Purpose::Help),
            (Action::SearchWord, _) => self.search_word(),
            (Action::Match(way), _) => self.step_match(way),
            (Action::Lens(lens), _) if open == Some(lens) => _ = self.close_panel(),
            (Action::Lens(lens), _) => self.open_panel(lens),
            (Action::Subject(way), _) => self.step_subject(way),
            (Action::OtherSide, _) => self.cross_over(),
            (Action::Focus | Action::Zoom, _) => self.focus_panel(action == Action::Zoom),
            (Action::Stage(way), _) => self.step_stage(way, steps),
            (Action::ChangingStage(way), _) => self.step_changing_stage(way, steps),
            (Action::ListStages, _) => self.open_overlay(Purpose::Stage),
            (Action::LineHistory, _) => self.list_line_history(),
            (Action::Diff, _) => self.cycle_diff(),
            (Action::Change(way), _) => self.step_change(way),
            (Action::ChangedFunction(way), _) => self.step_changed_function(way),
            (Action::Debug, _) => {
                self.timeline.detail.debug ^= true;
                self.reread();
                self.tell(if self.timeline.detail.debug { "Debug info is shown" } else { "Debug info is hidden" });
            }
            (Action::Demangle, _) => {
                self.timeline.detail.demangle ^= true;
                self.reread();
                self.tell(if self.timeline.detail.demangle { "Names are shortened" } else { "Names are raw" });
            }
            (Action::Source, _) => self.shows_source ^= true,
            (Action::Select, _) => reader.anchor = reader.anchor.xor(Some(reader.row)),
            (Action::Copy | Action::CopyAll, _) => self.copy(action == Action::CopyAll),
            (Action::Mouse, _) => {
                self.uses_mouse ^= true;
                self.effects.push(Effect::Redraw);
                self.tell(if self.uses_mouse { "The explorer has the mouse" } else { "The terminal has the mouse" });
            }
            (Action::Close, _) => self.close(),
            (Action::Redraw, _) => self.effects.push(Effect::Redraw),
            (Action::Suspend, _) => self.effects.push(Effect::Suspend),
            (Action::Quit, _) => self.quit(),
            (Action::Accept | Action::Complete | Action::Erase | Action::EraseWord | Action::EraseAll, _) => {}
            (Action::Caret(_) | Action::CaretEnd(_), _) => {}
        }
    }

    fn move_cursor(&mut self, motion: Motion, count: Option<usize>) {
        if matches!(motion, Motion::End(_)) {
            self.remember();
        }
        let Some(reader) = &mut self.reader else { return };
        let row = match (motion, count) {
            // Rows are not lines in a diff or under a filter.
            (Motion::End(_), Some(line)) => {
                reader.rows.iter().position(|row| row.after >= Some(line - 1)).unwrap_or(usize::MAX)
            }
            _ => motion.apply(reader.row, count, reader.rows.len(), self.geometry.code.height.into()),
        };
        if matches!(motion, Motion::HalfPage(_) | Motion::Page(_)) {
            reader.top = (reader.top + row).saturating_sub(reader.row);
        }
        reader.go_to_row(row);
    }

    pub(super) fn open_panel(&mut self, lens: Lens) {
        self.close_panel();
        let mut panel = self.shelved.take_if(|panel| panel.lens == lens).unwrap_or_else(|| Panel::new(lens));
        panel.outdate();
        if lens == Lens::Stats {
            (panel.has_focus, panel.is_zoomed) = (true, true);
        }
        self.panel = Some(panel);
    }

    /// Closes the panel, if one is open. The statistics keep their table and row.
    pub(super) fn close_panel(&mut self) -> bool {
        let was_open = self.panel.is_some();
        self.shelved = self.panel.take().filter(|panel| panel.lens == Lens::Stats).or(self.shelved.take());
        was_open
    }

    /// Makes the panel be about the cursor.
    pub(crate) fn refresh_panel(&mut self) {
        if let (Some(panel), Some(reader)) = (&mut self.panel, &self.reader) {
            panel.refresh(&self.timeline, reader, &self.results);
        }
    }

    /// Makes the panel be built again, because what it was built from has grown.
    pub(super) fn outdate_panel(&mut self) {
        self.panel.iter_mut().for_each(Panel::outdate);
    }

    fn focus_panel(&mut self, zoom: bool) {
        let panel = self.panel.get_or_insert_with(|| Panel::new(Lens::Inspector));
        panel.is_zoomed = zoom && !panel.is_zoomed;
        panel.has_focus = if zoom { panel.is_zoomed } else { !panel.has_focus };
        self.refresh_panel();
    }

    pub(super) fn follow_item(&mut self) {
        self.refresh_panel();
        let Some(panel) = &mut self.panel else { return };
        let Some(target) = panel.items.get(panel.selected).and_then(|item| item.target) else { return };
        (panel.has_focus, panel.is_zoomed) = (false, false);
        match target {
            Target::Place(place) => self.jump(place),
            Target::Change(place) => self.jump_to_change(place),
            Target::Row(stage, grouping, row) => self.follow_row(stage, grouping, row),
            Target::Use(place, value) => {
                self.jump(place);
                self.reader.iter_mut().for_each(|reader| reader.go_to_value(value));
            }
            Target::NextUse(function, safepoint, value) => {
                let page = self.timeline.page(function.stage, Subject::of(function.site));
                let next = safepoint::next_use(&page, safepoint, value);
                next.and_then(|next| page.place(next.user.into())).into_iter().for_each(|place| self.jump(place));
            }
            Target::Run(passes) => match passes.parse() {
                Ok(pipeline) => self.run_passes(self.timeline.last(), pipeline),
                Err(error) => self.complain(error),
            },
        }
    }

    fn cycle_diff(&mut self) {
        let (mode, name) = match self.diff {
            DiffMode::Off => (DiffMode::Unified, "Unified diff"),
            DiffMode::Unified => (DiffMode::SideBySide, "Side-by-side diff"),
            DiffMode::SideBySide => (DiffMode::Off, "No diff"),
        };
        self.diff = mode;
        self.reread();
        if self.stage() == 0 && mode != DiffMode::Off {
            self.tell(format_args!("{name}, from the next stage on: this is the first"));
        } else {
            self.tell(name);
        }
    }

    fn copy(&mut self, all: bool) {
        self.refresh_panel();
        let Some(reader) = &mut self.reader else { return };
        let lines: Vec<String> = match self.panel.as_ref().filter(|panel| panel.has_focus) {
            Some(panel) => {
                let items = panel.items.iter().enumerate().filter(|&(place, _)| all || place == panel.selected);
                items.map(|(_, item)| item.text().string).collect()
            }
            None if all => {
                (0..reader.page.listing.len()).map(|line| reader.page.listing.str(line).into_owned()).collect()
            }
            None => reader
                .selection()
                .map(|row| reader.line(row))
                .map(|(page, line)| page.listing.str(line).into_owned())
                .collect(),
        };
        reader.anchor = None;
        self.tell(format_args!("Copied {}", counted(lines.len(), "line")));
        self.effects.push(Effect::Copy(lines.join("\n")));
    }

    fn close(&mut self) {
        if self.cancel_save() {
            self.tell("Cancelling");
        } else if self.cancel_build() || self.jobs.cancel(Kind::Search) {
            self.tell("Cancelled");
        } else if self.reader.as_mut().and_then(|reader| reader.anchor.take()).is_some() {
            // Dropping the selection is all.
        } else if self.filter.take().is_some() {
            self.reread();
        } else if self.panel.as_ref().is_some_and(|panel| panel.leads_back) {
            self.open_panel(Lens::Stats);
        } else if !self.close_panel() {
            self.search = None;
        }
    }

    fn step_block(&mut self, way: Way, steps: usize) {
        let Some(reader) = &mut self.reader else { return };
        let is_label = |&row: &usize| {
            let (page, line) = reader.line(row);
            page.listing.entity(line).as_block().is_some()
        };
        let row = match way {
            Way::Back => (0..reader.row).rev().filter(is_label).take(steps).last().unwrap_or(0),
            Way::Forth => (reader.row + 1..reader.rows.len()).filter(is_label).take(steps).last().unwrap_or(usize::MAX),
        };
        reader.go_to_row(row);
    }
}
