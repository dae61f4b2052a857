//! The code pane: one listing, a diff of two, or a copy beside its source.

use std::rc::Rc;

use ecsir_engine::diff::Change;
use ecsir_engine::{Site, Value};
use ratatui::layout::Rect;

use super::canvas::{Canvas, after, first, row};
use super::gutter::{self, Arrows};
use crate::Explorer;
use crate::catalog::global_name;
use crate::lens::Lens;
use crate::page::{Page, Subject};
use crate::reader::{Cursor, DiffMode, Reader};
use crate::text::{Class, Pattern, Text, width};
use crate::theme;

/// One line of a column.
struct Cell<'a> {
    page: &'a Rc<Page>,
    line: usize,
    sign: Option<(Class, char)>,
    /// The line of the other stage that a changed line is held against.
    counterpart: Option<Text>,
    is_selected: bool,
}

/// What the lines of one column share.
struct Column<'a> {
    /// The page that the gutter describes.
    page: &'a Rc<Page>,
    cells: Vec<Option<Cell<'a>>>,
    cursor: Option<&'a Cursor>,
    left: usize,
    /// The values whose live ranges take the place of arrows.
    lanes: Option<&'a [Value]>,
    search: Option<&'a Pattern>,
    /// The lines that the verifier objects to.
    faults: Vec<usize>,
}

pub fn draw(explorer: &mut Explorer, canvas: &mut Canvas<'_>, area: Rect) {
    let Explorer { reader: Some(reader), panel, timeline, geometry, sources, search, .. } = explorer else { return };
    if area.is_empty() {
        return;
    }
    let cursor = reader.cursor();
    let has_companion = area.width >= 60 && panel.as_ref().is_some_and(|panel| panel.companion.is_some());
    let is_split = explorer.diff == DiffMode::SideBySide && reader.before.is_some() && !has_companion;
    let half = usize::from(area.width / 2);
    let (own, other) = match (is_split, has_companion) {
        (true, _) => (canvas.divider(after(area, half)), first(area, half)),
        (_, true) => (first(area, half), canvas.divider(after(area, half))),
        _ => (area, Rect::default()),
    };
    let lanes = panel
        .as_ref()
        .filter(|panel| panel.lens == Lens::Live && Rc::ptr_eq(&cursor.page, &reader.page))
        .map(|panel| &panel.lanes[..]);
    let is_inferred = reader.before.is_some() && reader.page.stage.is_inferred();
    let basis = if is_inferred { ", by likeness" } else { "" };
    let remark = match &reader.before {
        Some(before) if !is_split => Text::faint(format_args!("against {}{basis}", before.stage.name)),
        _ if is_split || has_companion => Text::faint(&reader.page.stage.name).aside(basis),
        _ => Text::default(),
    };
    let body = if area.height > 2 { canvas.title(own, &title(&reader.page), &remark) } else { own };
    let gutter = gutter_width(&reader.page, body, lanes.is_some());
    follow_cursor(reader, &cursor, body.height.into(), usize::from(body.width).saturating_sub(gutter));
    (geometry.code, geometry.text_x) = (body, after(body, gutter).x);

    let reader = &*reader;
    let rows = reader.top..reader.rows.len().min(reader.top + usize::from(body.height));
    let cell = |row: usize, page, line: usize, is_old: bool| {
        let sign = match (reader.rows[row].change, is_old) {
            (Change::Same, _) => None,
            (Change::MovedAway | Change::MovedHere, _) => Some((Class::Label, if is_old { '<' } else { '>' })),
            (_, true) => Some((Class::Bad, '-')),
            (_, false) => Some((Class::Good, '+')),
        };
        let other = if is_old { Some(&reader.page) } else { reader.before.as_ref() };
        let counterpart = other
            .filter(|_| reader.rows[row].change == Change::Changed)
            .and_then(|other| counterpart(page, line, other));
        Cell {
            page,
            line,
            sign,
            counterpart,
            is_selected: reader.anchor.is_some() && reader.selection().contains(&row),
        }
    };
    let own_cell = |row: usize| {
        let ((page, line), is_old) = (reader.line(row), reader.rows[row].after.is_none());
        (!(is_split && is_old)).then(|| cell(row, page, line, is_old))
    };
    let is_verified = timeline.faults.as_ref().is_some_and(|(stage, _)| *stage == reader.page.number);
    let sites = timeline
        .faults()
        .iter()
        .map(|fault| fault.site)
        .filter(|&site| is_verified && Subject::of(site) == reader.page.subject);
    let faults =
        sites.filter_map(|site: Site| reader.page.listing.lines_of(reader.page.value_at(site)?).next()).collect();
    let cells = rows.clone().map(own_cell).collect();
    let column = Column {
        page: &reader.page,
        cells,
        cursor: Some(&cursor),
        left: reader.left,
        lanes,
        search: search.as_ref(),
        faults,
    };
    let rests = column.draw(canvas, body);

    // Each source line shows once, beside the first of a run of instructions that come from it.
    const MIN_CODE: usize = 72;
    const MIN_SOURCE: usize = 24;
    let start = gutter + MIN_CODE.max(usize::from(body.width) * 11 / 20);
    if explorer.shows_source && usize::from(body.width) >= start + MIN_SOURCE {
        let mut last = None;
        for (cell, rest) in column.cells.iter().zip(rests) {
            let Some((cell, at)) = cell.as_ref().and_then(|cell| Some((cell, cell.page.source_line(cell.line)?)))
            else {
                continue;
            };
            let room = after(rest, (usize::from(body.x) + start).saturating_sub(rest.x.into()).max(2));
            if usize::from(room.width) >= MIN_SOURCE
                && last.replace(at) != Some(at)
                && let Some(line) = sources.line(cell.page.tables(), at)
            {
                let is_home = cell
                    .page
                    .source_line(0)
                    .is_none_or(|home| home.path(cell.page.tables()) == at.path(cell.page.tables()));
                let label = if is_home { at.line.to_string() } else { at.label(cell.page.tables()) };
                canvas.text(room, &Text::faint(format_args!("{label:>3}  {line}")));
            }
        }
    }

    let beside = |page, cells, cursor| Column {
        page,
        cells,
        cursor,
        left: reader.left,
        lanes: None,
        search: search.as_ref(),
        faults: Vec::new(),
    };
    if let Some(companion) = panel.as_ref().and_then(|panel| panel.companion.as_ref()).filter(|_| has_companion) {
        let (page, line) = (&companion.page, companion.line);
        let role = Text::faint(if companion.is_source { "source " } else { "copy " });
        let body = canvas.title(other, &role.join(&title(page)), &Text::faint(&page.stage.name));
        // The two cursors stay on one row of the screen.
        let lines = (0..usize::from(body.height))
            .map(|y| (line + y).checked_sub(reader.row - reader.top).filter(|&line| line < page.listing.len()));
        let cells = lines
            .map(|line| Some(Cell { page, line: line?, sign: None, counterpart: None, is_selected: false }))
            .collect();
        let text = page.text(line);
        let bytes = text.indent()..text.string.len();
        let linked = Cursor { page: page.clone(), line, entity: Value::NONE, value: Value::NONE, bytes };
        Column { cursor: Some(&linked), ..beside(page, cells, None) }.draw(canvas, body);
    } else if let Some(before) = reader.before.as_ref().filter(|_| is_split) {
        let body =
            if area.height > 2 { canvas.title(other, &title(before), &Text::faint(&before.stage.name)) } else { other };
        let cells = rows.map(|row| Some(cell(row, before, reader.rows[row].before?, true))).collect();
        beside(before, cells, Some(&cursor)).draw(canvas, body);
    }
}

fn counterpart(page: &Rc<Page>, line: usize, other: &Page) -> Option<Text> {
    let within = line - page.listing.lines_of(page.listing.entity(line)).start;
    Some(other.text(other.listing.lines_of(other.value_at(page.place_of_line(line).site)?).nth(within)?))
}

fn title(page: &Page) -> Text {
    match page.subject {
        Subject::Global(_) if page.symbol().is_none() => Text::faint("absent"),
        Subject::Global(global) => Text::new(Class::Heading, global_name(page.module(), global)),
        Subject::Node(node) => Text::new(Class::Heading, format_args!("metadata !{}", node.index())),
        Subject::Module => Text::new(Class::Heading, "module"),
    }
}

fn digits(page: &Page) -> usize {
    (page.listing.len().ilog10() as usize + 1).max(3)
}

/// The sign, the line number, and then arrows or ranges if the pane is wide enough for them.
fn gutter_width(page: &Page, area: Rect, has_lanes: bool) -> usize {
    match area.width {
        ..20 => 1,
        _ if page.body().is_none() => digits(page) + 2,
        40.. if has_lanes => digits(page) + 2 + gutter::RANGES,
        50.. => digits(page) + 2 + gutter::ARROWS,
        _ => digits(page) + 2,
    }
}

fn follow_cursor(reader: &mut Reader, cursor: &Cursor, height: usize, columns: usize) {
    reader.top = super::scrolled(reader.top, reader.row, reader.rows.len(), height);
    if reader.chases {
        const CONTEXT: usize = 8;
        let text = cursor.page.text(cursor.line);
        let [start, end] =
            [cursor.bytes.start, cursor.bytes.end].map(|offset| text.string.get(..offset).map_or(0, width));
        // The first stop of a line never scrolls: the start of a long signature matters more than its name, which the title has.
        let is_at_home = end < columns || (reader.stop == 0 && cursor.line == 0);
        reader.left = if is_at_home {
            0
        } else {
            reader.left.max((end + CONTEXT).saturating_sub(columns)).min(start.saturating_sub(CONTEXT))
        };
    }
}

impl Column<'_> {
    /// Returns what is left of each row.
    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect) -> Vec<Rect> {
        let is_own = |cell: &Cell<'_>| Rc::ptr_eq(cell.page, self.page);
        let mut own_lines = self.cells.iter().flatten().filter(|cell| is_own(cell)).map(|cell| cell.line);
        let visible = own_lines.next().map_or(0..0, |first| first..own_lines.next_back().unwrap_or(first) + 1);
        let cursor_line = self.cursor.filter(|cursor| Rc::ptr_eq(&cursor.page, self.page)).map(|cursor| cursor.line);
        let (gutter, digits) = (gutter_width(self.page, area, self.lanes.is_some()), digits(self.page));
        // Under a filter the lines in sight lie far apart, and arrows between them would mislead.
        let is_dense = visible.len() <= self.cells.len();
        let arrows = (self.lanes.is_none() && gutter > digits + 2 && is_dense)
            .then(|| Arrows::new(self.page, visible, cursor_line));
        let mut rests = Vec::new();
        for (y, cell) in self.cells.iter().enumerate() {
            let line = row(area, y);
            let Some(cell) = cell else {
                rests.push(line);
                continue;
            };
            let cursor = self.cursor.filter(|cursor| Rc::ptr_eq(&cursor.page, cell.page));
            let is_cursor = cursor.is_some_and(|cursor| cursor.line == cell.line);
            let fault = (is_own(cell) && self.faults.contains(&cell.line)).then_some((Class::Bad, '!'));
            let (class, sign) = fault.or(cell.sign).unwrap_or((Class::Plain, ' '));
            let number_class = if is_cursor { Class::Heading } else { cell.sign.map_or(Class::Faint, |sign| sign.0) };
            let mut margin = Text::new(class, sign).then(number_class, format_args!("{:digits$} ", cell.line + 1));
            margin = match (self.lanes, &arrows) {
                (Some(lanes), _) if is_own(cell) => {
                    margin.join(&gutter::ranges(cell.page, lanes, cell.line, is_cursor))
                }
                (_, Some(arrows)) if is_own(cell) => margin.join(&arrows.at(cell.page, cell.line)),
                _ => margin,
            };
            canvas.text(line, &margin.slice(0..crate::text::offset_of_column(&margin.string, gutter)));
            rests.push(self.draw_text(canvas, after(line, gutter), cell, cursor));
        }
        rests
    }

    fn draw_text(&self, canvas: &mut Canvas<'_>, area: Rect, cell: &Cell<'_>, cursor: Option<&Cursor>) -> Rect {
        let whole = cell.page.text(cell.line);
        // A line may be megabytes of initializer.
        let text =
            whole.slice(0..crate::text::offset_of_column(&whole.string, self.left + usize::from(area.width) + 2));
        let rest = canvas.scrolled(area, &text, self.left);
        let mut mark = |bytes, style| canvas.mark(area, &text, self.left, bytes, style);
        if let Some((class, _)) = cell.sign {
            match &cell.counterpart {
                Some(other) => {
                    whole.words_not_in(other).for_each(|word| mark(word, theme::style(class).patch(theme::MENTION)))
                }
                None => mark(0..text.string.len(), theme::style(class)),
            }
        }
        let chosen = cursor.map(|cursor| cursor.value).filter(|value| value.is_some() && value.as_const().is_none());
        text.spans
            .iter()
            .filter(|span| Some(span.value) == chosen)
            .for_each(|span| mark(span.bytes.clone(), theme::MENTION));
        self.search
            .into_iter()
            .flat_map(|pattern| pattern.find(&text.string))
            .for_each(|found| mark(found, theme::MATCH));
        if cell.is_selected {
            mark(0..text.string.len(), theme::SELECTED);
        }
        if let Some(cursor) = cursor.filter(|cursor| cursor.line == cell.line) {
            mark(cursor.bytes.clone(), theme::CURSOR);
        }
        rest
    }
}
