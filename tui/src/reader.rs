//! The code pane: the rows of a page or of its diff, and a cursor on their values.

use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use ecsir_engine::diff::Change;
use ecsir_engine::{Site, Value};

use crate::keys::Way;
use crate::page::{Page, Place, Subject};
use crate::text::{Pattern, Span};
use crate::timeline::Timeline;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DiffMode {
    #[default]
    Off,
    Unified,
    SideBySide,
}

/// A row of the pane: a line of the stage, of the stage before, or of both.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub before: Option<usize>,
    pub after: Option<usize>,
    pub change: Change,
}

/// What the cursor is on.
#[derive(Clone)]
pub struct Cursor {
    /// On a removed line, this is of the stage before.
    pub page: Rc<Page>,
    pub line: usize,
    /// What the line defines.
    pub entity: Value,
    /// The value that is highlighted, or else the line's entity.
    pub value: Value,
    /// The highlighted bytes of the line as it is shown.
    pub bytes: Range<usize>,
}

pub struct Reader {
    pub page: Rc<Page>,
    /// Present in a diff.
    pub before: Option<Rc<Page>>,
    /// Never empty.
    pub rows: Vec<Row>,
    pub row: usize,
    /// Which of the line's stops the cursor is on.
    pub stop: usize,
    pub top: usize,
    /// Columns scrolled out on the left.
    pub left: usize,
    /// Whether the next frame scrolls sideways to the cursor.
    pub chases: bool,
    /// The row at which a selection began.
    pub anchor: Option<usize>,
    /// The rows that match the search, once asked for.
    matches: Option<(Pattern, Vec<usize>)>,
}

impl Reader {
    pub fn new(timeline: &Timeline, stage: usize, subject: Subject, mode: DiffMode, filter: Option<&Pattern>) -> Self {
        let page = timeline.page(stage, subject);
        let is_diff = mode != DiffMode::Off && stage > 0 && page.global().is_some();
        let before = is_diff.then(|| timeline.page(stage - 1, subject));
        let rows = match &before {
            Some(before) => diff_rows(timeline, before, &page, mode),
            None => (0..page.listing.len())
                .map(|line| Row { before: None, after: Some(line), change: Change::Same })
                .collect(),
        };
        let mut reader =
            Self { page, before, rows, row: 0, stop: 0, top: 0, left: 0, chases: true, anchor: None, matches: None };
        if let Some(filter) = filter {
            let kept = (0..reader.rows.len()).filter(|&row| row == 0 || reader.row_matches(row, filter));
            reader.rows = kept.map(|row| reader.rows[row]).collect();
        }
        reader
    }

    /// The page and line that stand for a row.
    pub fn line(&self, row: usize) -> (&Rc<Page>, usize) {
        match (self.rows[row], &self.before) {
            (Row { after: None, before: Some(line), .. }, Some(before)) => (before, line),
            (Row { after, .. }, _) => (&self.page, after.unwrap_or_default()),
        }
    }

    /// The stretches of the cursor's line that it can rest on: its values, after the opcode if it defines none.
    pub fn stops(&self) -> Vec<Span> {
        let (page, line) = self.line(self.row);
        let (entity, text) = (page.listing.entity(line), page.text(line));
        let is_named = text.spans.iter().any(|span| span.value == entity && entity.is_some());
        let lead = text.spans.first().filter(|span| !is_named && span.value.is_none());
        let lead = lead.map(|span| Span { value: entity, ..span.clone() });
        lead.into_iter().chain(text.spans.into_iter().filter(|span| span.value.is_some())).collect()
    }

    pub fn cursor(&self) -> Cursor {
        let (page, line) = self.line(self.row);
        let (entity, stops) = (page.listing.entity(line), self.stops());
        let (value, bytes) =
            stops.get(self.stop).or(stops.last()).map_or((entity, 0..1), |stop| (stop.value, stop.bytes.clone()));
        Cursor { page: page.clone(), line, entity, value, bytes }
    }

    /// The cursor's line in the reader's own stage, which may have removed it.
    pub fn place(&self) -> Place {
        let (page, line) = self.line(self.row);
        Place { stage: self.page.number, site: page.place_of_line(line).site }
    }

    pub fn go_to_row(&mut self, row: usize) {
        (self.row, self.stop, self.chases) = (row.min(self.rows.len() - 1), 0, true);
    }

    pub fn step_stop(&mut self, way: Way, steps: usize) {
        let len = self.stops().len();
        (self.stop, self.chases) = (way.step(self.stop.min(len.saturating_sub(1)), steps, len), true);
    }

    /// Puts the cursor on `value` if its line has it.
    pub fn go_to_value(&mut self, value: Value) {
        self.stop = self.stops().iter().position(|stop| stop.value == value).unwrap_or(self.stop);
    }

    /// Puts the cursor on the stop nearest to a byte of its line.
    pub fn go_to_byte(&mut self, byte: usize) {
        let distance =
            |stop: &Span| stop.bytes.start.saturating_sub(byte).max((byte + 1).saturating_sub(stop.bytes.end));
        self.stop = self.stops().iter().enumerate().min_by_key(|(_, stop)| distance(stop)).map_or(0, |(stop, _)| stop);
    }

    /// Goes to a site of the reader's subject. `false` if no row shows it.
    pub fn go_to_site(&mut self, site: Site) -> bool {
        let find = |page: &Page, side: fn(&Row) -> Option<usize>| {
            let value = page.value_at(site)?;
            let line = page.listing.lines_of(value).next()?;
            Some((self.rows.iter().position(|row| side(row) == Some(line))?, value))
        };
        let found = find(&self.page, |row| row.after).or_else(|| find(self.before.as_ref()?, |row| row.before));
        found
            .inspect(|&(row, value)| {
                self.go_to_row(row);
                self.go_to_value(value);
            })
            .is_some()
    }

    /// Goes to the first line at or after the cursor of `other` that this has too.
    pub fn go_near(&mut self, other: &Self) {
        let mut sites = (other.row..other.rows.len()).chain((0..other.row).rev()).map(|row| {
            let (page, line) = other.line(row);
            page.place_of_line(line).site
        });
        let is_here = |site: &Site| {
            let shown = |value| !self.page.listing.lines_of(value).is_empty();
            matches!(site, Site::Local(..)) && self.page.value_at(*site).is_some_and(shown)
        };
        if let Some(site) = sites.find(is_here) {
            self.go_to_site(site);
        }
    }

    pub fn selection(&self) -> RangeInclusive<usize> {
        let anchor = self.anchor.unwrap_or(self.row);
        anchor.min(self.row)..=anchor.max(self.row)
    }

    fn row_matches(&self, row: usize, pattern: &Pattern) -> bool {
        let (page, line) = self.line(row);
        page.matches(line, pattern)
    }

    pub fn matches(&mut self, pattern: &Pattern) -> &[usize] {
        if self.matches.as_ref().is_none_or(|(known, _)| known != pattern) {
            let rows = (0..self.rows.len()).filter(|&row| self.row_matches(row, pattern)).collect();
            self.matches = Some((pattern.clone(), rows));
        }
        self.matches.as_ref().map_or(&[], |(_, rows)| rows)
    }
}

fn diff_rows(timeline: &Timeline, before: &Page, after: &Page, mode: DiffMode) -> Vec<Row> {
    let diff = timeline.diff(after.number, after.global());
    let mut rows = Vec::with_capacity(before.listing.len().max(after.listing.len()));
    let mut align = |mut old: Range<usize>, mut new: Range<usize>, change: Change| {
        let same_text =
            || old.clone().map(|line| before.listing.str(line)).eq(new.clone().map(|line| after.listing.str(line)));
        // A change may lie in what is hidden, such as a location.
        let change = if change == Change::Changed && same_text() { Change::Same } else { change };
        if change != Change::Same && mode == DiffMode::Unified {
            rows.extend(old.by_ref().map(|line| Row { before: Some(line), after: None, change }));
        }
        while !(old.is_empty() && new.is_empty()) {
            rows.push(Row { before: old.next(), after: new.next(), change });
        }
    };
    let header = |page: &Page| page.listing.lines_of(page.global().into());
    let is_in_either = before.symbol().is_some() || after.symbol().is_some();
    align(header(before), if is_in_either { header(after) } else { 0..1 }, diff.symbol);
    for row in diff.rows.iter().filter(|row| row.before.as_arg().or(row.after.as_arg()).is_none()) {
        let lines = |page: &Page, value, is_in| if is_in { page.listing.lines_of(value) } else { 0..0 };
        align(lines(before, row.before, row.is_in_before()), lines(after, row.after, row.is_in_after()), row.change);
    }
    let brace = |page: &Page| page.listing.len() - usize::from(page.body().is_some())..page.listing.len();
    align(brace(before), brace(after), Change::Same);
    rows
}
