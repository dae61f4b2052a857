//! The panel, and the list of functions.

use ratatui::layout::Rect;

use super::canvas::{Canvas, after, below, first, row};
use crate::Explorer;
use crate::text::{Class, Text};
use crate::theme;

pub fn draw(explorer: &mut Explorer, canvas: &mut Canvas<'_>, area: Rect, is_beside: bool) {
    let Explorer { panel: Some(panel), geometry, .. } = explorer else { return };
    geometry.panel = area;
    let area = if is_beside { canvas.divider(area) } else { area };
    let mut body = below(area, 1);
    for text in panel.pinned.iter().take(usize::from(body.height / 2)) {
        canvas.text(after(row(body, 0), 1), text);
        body = below(body, 1);
    }
    let (columns, height) = (usize::from(area.width).saturating_sub(1), usize::from(body.height));
    let lines = |item: usize| panel.items[item].text().wrapped(columns, panel.items[item].height);
    if panel.has_focus && !panel.items.is_empty() {
        // The top item is the earliest from which the selected one still fits.
        let mut used = 0;
        let fits = |&item: &usize| {
            used += lines(item).len();
            used <= height
        };
        let last = (panel.selected + 1).min(panel.items.len() - 1);
        let earliest = (panel.top.min(last)..=last).rev().take_while(fits).last().unwrap_or(last);
        panel.top = earliest.min(panel.selected.saturating_sub(usize::from(height > 6)));
    }
    let (mut y, mut end) = (0, panel.top);
    for item in panel.top..panel.items.len() {
        if y >= height {
            break;
        }
        let is_selected = item == panel.selected && (panel.has_focus || panel.lens.is_list());
        for (number, line) in lines(item).iter().enumerate() {
            let place = row(body, y);
            canvas.text(after(place, 1), line);
            if is_selected && panel.has_focus {
                canvas.style(place, theme::SELECTED);
            } else if is_selected && number == 0 {
                canvas.text(place, &Text::new(Class::Key, '▸'));
            }
            geometry.panel_items.push((place, item));
            y += 1;
        }
        end = item + 1;
    }
    let remark = match panel.items.len() - end.min(panel.items.len()) {
        _ if panel.has_focus && !panel.items.is_empty() => format!("{}/{}", panel.selected + 1, panel.items.len()),
        0 => String::new(),
        more => format!("{more} more"),
    };
    canvas.title(
        area,
        &Text::new(if panel.has_focus { Class::Key } else { Class::Heading }, panel.lens.name()),
        &Text::faint(remark),
    );
}

/// The functions around the one in view. A mark says that the stage changed one.
pub fn functions(explorer: &mut Explorer, canvas: &mut Canvas<'_>, area: Rect) {
    let Explorer { reader: Some(reader), timeline, geometry, .. } = explorer else { return };
    if area.is_empty() {
        return;
    }
    geometry.sidebar = area;
    let columns = usize::from(area.width) - 1;
    canvas.divider(after(area, columns));
    // Until a job has indexed this stage, another's list keeps the pane from flickering.
    let latest = || timeline.catalogs.all().next().map(|(_, catalog)| catalog);
    let (catalog, summary) =
        (timeline.catalogs.ask(reader.page.number).or_else(latest), timeline.summaries.ask(reader.page.number));
    let count = catalog.map_or_else(Text::default, |catalog| Text::faint(catalog.bodies));
    let body = canvas.title(first(area, columns), &Text::new(Class::Heading, "Functions"), &count);
    let Some(catalog) = catalog else { return };
    let (current, height) = (catalog.place(reader.page.global()), usize::from(body.height));
    let top = current.unwrap_or(0).saturating_sub(height / 2).min(catalog.entries.len().saturating_sub(height));
    for (y, entry) in catalog.entries.iter().skip(top).take(height).enumerate() {
        let line = row(body, y);
        let room =
            if entry.size > 0 { canvas.right(line, &Text::faint(format_args!(" {} ", entry.size))) } else { line };
        let name = Text::new(if entry.size > 0 { Class::Plain } else { Class::Faint }, &entry.name);
        let is_changed = summary.is_some_and(|summary| summary.place(entry.global).is_some());
        canvas.text(room, &Text::new(Class::Label, if is_changed { '~' } else { ' ' }).join(&name));
        if current == Some(top + y) {
            canvas.style(line, theme::SELECTED);
        }
        geometry.functions.push((line, entry.global));
    }
}
