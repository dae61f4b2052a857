//! What makes the module large, one table at a time.

use std::cmp::Reverse;
use std::sync::Arc;

use ecsir_engine::stats::{Entry, Grouping, Stats, Totals};

use super::{Sheet, Sight, Target};
use crate::keys::Way;
use crate::text::{Class, Pattern, Text};
use crate::timeline::Stages;

/// A table lists this many rows at most; a search finds the others.
const MAX_ROWS: usize = 10_000;

/// A stage's statistics, compared with those of the stage before.
pub struct Sizes {
    pub stats: Stats,
    totals: Totals,
    /// The totals and the bytes of text of the stage before.
    before: Option<(Totals, u64)>,
}

impl Sizes {
    /// Prints the stage, and the one before unless its sizes are `known`.
    pub fn new(stages: &Stages, stage: usize, known: Option<&Self>) -> Self {
        let count = |stage: usize| {
            let module = &stages[stage].module;
            Self { stats: Stats::of_module(module), totals: Totals::new(module, module.order.get()), before: None }
        };
        let (mut sizes, counted) = (count(stage), stage.checked_sub(1).filter(|_| known.is_none()).map(count));
        if let Some(before) = known.or(counted.as_ref()) {
            sizes.stats.compare_with(&before.stats);
            sizes.before = Some((before.totals, before.stats.text_bytes));
        }
        sizes
    }
}

/// Which rows are shown.
pub struct Table {
    grouping: Grouping,
    /// Only the rows that the stage changed, those that it changed most first.
    pub is_by_growth: bool,
    pub filter: Option<Pattern>,
}

impl Default for Table {
    fn default() -> Self {
        Self { grouping: Grouping::Section, is_by_growth: false, filter: None }
    }
}

impl Table {
    /// Goes to the table beside this one.
    pub fn turn(&mut self, way: Way) {
        let next = way.around(self.grouping as usize, Grouping::ALL.len()).next().unwrap_or_default();
        (self.grouping, self.filter) = (Grouping::ALL[next], None);
    }

    fn rows(&self, entries: &[Entry]) -> Vec<usize> {
        let growth = |row: usize| entries[row].growth.unwrap_or_default();
        let is_shown = |&row: &usize| {
            (!self.is_by_growth || growth(row) != Default::default())
                && self.filter.as_ref().is_none_or(|filter| filter.is_in(&entries[row].name))
        };
        let mut rows: Vec<usize> = (0..entries.len()).filter(is_shown).collect();
        if self.is_by_growth {
            let count = |row: usize| if self.grouping.is_by_bytes() { 0 } else { growth(row).count.abs() };
            rows.sort_by_key(|&row| Reverse((count(row), growth(row).bytes.abs())));
        }
        rows
    }
}

pub(super) fn write(sight: &Sight<'_>, table: &Table, sheet: &mut Sheet) {
    let (stage, grouping) = (sight.page.number, table.grouping);
    let tab = |text: Text, tab: Grouping| match tab == grouping {
        true => text.then(Class::Key, format_args!("[{}]", tab.name())),
        false => text.aside(format_args!(" {} ", tab.name())),
    };
    sheet.pinned.push(Grouping::ALL.into_iter().fold(Text::default(), tab));
    let Some(sizes) = sight.timeline.sizes.ask(stage) else { return sheet.pinned.push(Text::faint("Counting…")) };
    let entries = &sizes.stats.breakdowns[grouping as usize].entries;
    let rows = table.rows(entries);
    sheet.pinned.extend([totals(sizes), header(table, entries.first(), rows.len(), entries.len())]);
    for &row in rows.iter().take(MAX_ROWS) {
        let sizes: Arc<Sizes> = sizes.clone();
        sheet.lazy(None, 1, move || {
            text(&sizes.stats.breakdowns[grouping as usize].entries[row], sizes.stats.text_bytes)
        });
        sheet.lead_to(Target::Row(stage, grouping, row));
    }
    match (rows.len(), grouping) {
        (0, _) if table.filter.is_some() && !entries.is_empty() => sheet.note("No row matches."),
        (0, _) if !entries.is_empty() => sheet.note("This stage changed no row."),
        (0, Grouping::InlinedFrom | Grouping::SourceFile) => sheet.note("No debug location tells of any."),
        (0, _) => sheet.note("The module has none."),
        (len, _) if len > MAX_ROWS => sheet.note(format_args!("and {} more, which a search finds", len - MAX_ROWS)),
        _ => {}
    }
}

fn totals(sizes: &Sizes) -> Text {
    let figures = |totals: Totals, bytes: u64| [bytes as i64, totals.instructions, totals.blocks, totals.functions];
    let now = figures(sizes.totals, sizes.stats.text_bytes);
    let before = sizes.before.map_or(now, |(totals, bytes)| figures(totals, bytes));
    let mut text = Text::default();
    for (place, noun) in ["bytes", "instructions", "blocks", "functions"].into_iter().enumerate() {
        text = text.and(now[place]).aside(format_args!(" {noun}"));
        text = if now[place] == before[place] { text } else { text.join(&signed(now[place] - before[place], 0)) }
            .and("  ");
    }
    text
}

/// The columns are those that `sample` has.
fn header(table: &Table, sample: Option<&Entry>, shown: usize, all: usize) -> Text {
    let Some(sample) = sample else { return Text::default() };
    let change = |width: usize| sample.growth.map(|_| format!(" {:>width$}", "change")).unwrap_or_default();
    let copies = sample.copies.map_or("", |_| " copies");
    let (unit, name) = (table.grouping.unit(), table.grouping.name());
    let text = Text::new(
        Class::Heading,
        format_args!("{:>10}{}  share {unit:>12}{}{copies}  {name}", "bytes", change(9), change(7)),
    );
    let order = if table.is_by_growth { ", by change" } else { "" };
    let filter = table.filter.as_ref().map(|filter| format!(", with {}", filter.text)).unwrap_or_default();
    if shown == all && order.is_empty() {
        text
    } else {
        text.then(Class::Label, format_args!("  {shown} of {all}{order}{filter}"))
    }
}

fn text(entry: &Entry, text_bytes: u64) -> Text {
    let (more_bytes, more) =
        entry.growth.map(|growth| (signed(growth.bytes, 9), signed(growth.count, 7))).unwrap_or_default();
    let share = 100.0 * entry.bytes as f64 / text_bytes.max(1) as f64;
    Text::plain(format_args!("{:10}", entry.bytes))
        .join(&more_bytes)
        .aside(format_args!(" {share:5.1}%"))
        .and(format_args!(" {:12}", entry.count))
        .join(&more)
        .and(entry.copies.map(|copies| format!(" {copies:6}")).unwrap_or_default())
        .then(if entry.is_gone() { Class::Faint } else { Class::Global }, format_args!("  {}", entry.name))
}

/// A space, then a change in `width` columns, which are blank for none.
fn signed(change: i64, width: usize) -> Text {
    match change {
        0 => Text::plain(format_args!(" {:width$}", "")),
        _ => Text::new(if change > 0 { Class::Good } else { Class::Bad }, format_args!(" {change:+width$}")),
    }
}
