//! Moving between values and functions.

use ecsir_engine::*;

use super::{Explorer, Visit};
use crate::keys::{Motion, Way};
use crate::lens::{Lens, Sight};
use crate::page::{Page, Place, Subject};
use crate::reader::Reader;

impl Explorer {
    /// Goes to `place`, so that going back returns here.
    pub(super) fn jump(&mut self, place: Place) {
        self.remember();
        let subject = Subject::of(place.site);
        let is_hidden = |explorer: &Self| {
            let page = explorer.timeline.page(place.stage, subject);
            page.value_at(place.site).is_some_and(|value| value.is_local() && page.listing.lines_of(value).is_empty())
        };
        let is_filtered = self.filter.take().is_some();
        let reveals = place.stage <= self.timeline.last() && is_hidden(self);
        self.timeline.detail.debug |= reveals;
        self.show(place, is_filtered || reveals);
    }

    /// Goes to `place`, or as near as its stage allows. `false` if it has no such thing.
    pub(super) fn show(&mut self, place: Place, must_reread: bool) -> bool {
        let (stage, subject) = (place.stage.min(self.timeline.last()), Subject::of(place.site));
        if let Some(reader) = &mut self.reader
            && (reader.page.number, reader.page.subject, must_reread) == (stage, subject, false)
        {
            return reader.go_to_site(place.site);
        }
        let mut reader = Reader::new(&self.timeline, stage, subject, self.diff, self.filter.as_ref());
        let is_found = reader.go_to_site(place.site);
        if let Some(old) = self.reader.as_ref().filter(|old| old.page.subject == subject) {
            if !is_found {
                reader.go_near(old);
            }
            reader.top = reader.row.saturating_sub(old.row.saturating_sub(old.top));
        }
        self.reader = Some(reader);
        is_found
    }

    /// Builds the rows again, with the cursor where it is.
    pub(super) fn reread(&mut self) {
        self.go_to_stage(self.stage());
    }

    fn visit(&self) -> Option<Visit> {
        let reader = self.reader.as_ref()?;
        Some(Visit { place: reader.place(), stop: reader.stop, depth: reader.row.saturating_sub(reader.top) })
    }

    pub(super) fn remember(&mut self) {
        let (visit, [back, forth]) = (self.visit(), &mut self.history);
        back.extend(visit.filter(|visit| back.last().is_none_or(|last| last.place != visit.place)));
        forth.clear();
    }

    pub(super) fn retrace(&mut self, way: Way) {
        let Some(visit) = self.history[way as usize].pop() else {
            return self.tell(if way == Way::Back { "Nowhere to go back to" } else { "Nowhere to go forward to" });
        };
        let here = self.visit();
        self.history[1 - way as usize].extend(here);
        self.show(visit.place, false);
        if let Some(reader) = &mut self.reader {
            (reader.stop, reader.top) = (visit.stop, reader.row.saturating_sub(visit.depth));
        }
    }

    /// Goes to the definition of the value under the cursor. On the definition itself, goes to what the line leads to.
    pub(super) fn follow(&mut self) {
        let Some(reader) = &self.reader else { return };
        let (cursor, stage) = (reader.cursor(), reader.page.number);
        let page = &cursor.page;
        let value = match (cursor.value.kind(), page.body()) {
            (ValueKind::Inst(inst), Some((view, _))) if cursor.value == cursor.entity => {
                let target = || view.operands(inst).iter().copied().find(|operand| operand.as_block().is_some());
                let target = target().filter(|_| view.opcode(inst).is_terminator());
                crate::lens::callee(&view, inst).map(Value::from).or(target)
            }
            (ValueKind::Const(_), _) => {
                GlobalFinder::new(page.tables()).named_by([cursor.value]).first().map(|&global| global.into())
            }
            _ => Some(cursor.value),
        };
        let is_defined_here = |value: &Value| {
            *value == cursor.entity || (value.as_arg().is_some() && cursor.entity.as_global().is_some())
        };
        match value.filter(|value| !is_defined_here(value)).and_then(|value| page.place(value)) {
            // A diff shows what the stage removed too.
            Some(place) if Subject::of(place.site) == page.subject => self.jump(Place { stage, ..place }),
            Some(place) => self.jump(place),
            None if cursor.value.is_local() || cursor.value == cursor.entity => self.list_uses(),
            None => self.tell("This has no definition to go to"),
        }
    }

    pub(super) fn follow_location(&mut self) {
        let cursor = self.reader.as_ref().map(Reader::cursor);
        match cursor.and_then(|cursor| cursor.page.place(cursor.page.location(cursor.line)?.into())) {
            Some(place) => self.jump(place),
            None => self.tell("This line has no debug location"),
        }
    }

    pub(super) fn cross_over(&mut self) {
        if self.panel.as_ref().is_none_or(|panel| panel.lens != Lens::Mappings) {
            self.open_panel(Lens::Mappings);
        }
        self.refresh_panel();
        let (Some(panel), Some(reader)) = (&mut self.panel, &self.reader) else { return };
        panel.partner = reader.page.global();
        match &panel.companion {
            Some(companion) if companion.page.number == Page::FOREIGN => self.tell("The source is in another input"),
            Some(companion) => {
                let place = companion.page.place_of_line(companion.line);
                self.jump(place);
            }
            None => self.tell("This line is neither a copy nor copied"),
        }
    }

    pub(super) fn step_function(&mut self, way: Way, steps: usize) {
        let Some(reader) = &self.reader else { return };
        let (module, stage) = (reader.page.module(), reader.page.number);
        let order = module.order.get();
        let from =
            order.iter().position(|&global| global == reader.page.global()).unwrap_or(order.len().saturating_sub(1));
        let mut functions = way
            .around(from, order.len())
            .map(|place| order[place])
            .filter(|&id| module.tables.global(id).body.is_some());
        match functions.by_ref().take(steps).last() {
            Some(global) => self.jump(Place { stage, site: Site::Global(global) }),
            None => self.tell("No function has a body"),
        }
    }

    /// Goes to the next line that the open panel has something to say about.
    pub(super) fn step_subject(&mut self, way: Way) {
        self.refresh_panel();
        if let Some(panel) = self.panel.as_mut().filter(|panel| panel.lens.is_list()) {
            panel.select(Motion::Line(way), None, 0);
            return self.follow_item();
        }
        let Some(reader) = &mut self.reader else { return };
        let lens = self.panel.as_ref().map_or(Lens::Inspector, |panel| panel.lens);
        let (noun, subjects) = lens.subjects(&Sight {
            timeline: &self.timeline,
            cursor: reader.cursor(),
            page: &reader.page,
            partner: GlobalId::NONE,
        });
        let mut lines: Vec<usize> =
            subjects.into_iter().filter_map(|value| reader.page.listing.lines_of(value).next()).collect();
        lines.sort_unstable();
        let is_subject = |&row: &usize| reader.rows[row].after.is_some_and(|line| lines.binary_search(&line).is_ok());
        match way.around(reader.row, reader.rows.len()).find(is_subject) {
            Some(row) => reader.go_to_row(row),
            None => self.tell(format_args!("No {noun} here")),
        }
    }
}
