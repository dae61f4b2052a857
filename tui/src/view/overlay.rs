//! The finder, help and the prompts.

use ecsir_engine::diff::GlobalChange;
use ecsir_engine::{GlobalId, GlobalKind};
use ratatui::layout::{Position, Rect};

use super::canvas::{Canvas, after, below, row};
use crate::Explorer;
use crate::app::overlay::{Choices, Overlay, Purpose};
use crate::catalog::{Entry, Highlighter, Sort};
use crate::keys::Mode;
use crate::lens::extent;
use crate::summary::change_text;
use crate::text::{Class, Text, counted, width};
use crate::theme;
use crate::timeline::Timeline;

/// How wide the column of passes' names is.
const NAME_COLUMNS: usize = 32;

/// Returns where the caret is.
pub fn draw(explorer: &mut Explorer, canvas: &mut Canvas<'_>, body: Rect, status: Rect) -> Option<Position> {
    let (stage, later) = (explorer.stage(), explorer.timeline.last() - explorer.stage());
    let Explorer { overlay: Some(overlay), reader: Some(reader), timeline, geometry, narrows_stages, .. } = explorer
    else {
        return None;
    };
    let name = &timeline.stages[stage].name;
    let narrowed_to = reader.page.global().some().filter(|_| *narrows_stages);
    let heading = |title: &dyn std::fmt::Display| Text::new(Class::Heading, title);
    let (title, remark) = match overlay.purpose {
        Purpose::Search | Purpose::Rows => {
            return field(canvas, super::canvas::first(status, usize::from(status.width) * 2 / 3), '/', overlay);
        }
        Purpose::Filter => {
            return field(canvas, super::canvas::first(status, usize::from(status.width) * 2 / 3), '&', overlay);
        }
        Purpose::Find => {
            let sort = |text: Text, sort: Sort| {
                text.then(
                    if sort == overlay.sort { Class::Key } else { Class::Faint },
                    format_args!(" {}", sort.name()),
                )
            };
            let count = match &overlay.choices {
                Choices::Globals(catalog, places) => format!(" {} of {}", places.len(), catalog.entries.len()),
                _ => " indexing…".to_owned(),
            };
            (heading(&"Find").aside(count), Sort::ALL.into_iter().fold(Text::faint("by"), sort))
        }
        Purpose::Stage => {
            let count = match overlay.choices.count() {
                _ if overlay.is_waiting => " comparing…".to_owned(),
                count => format!(" {count} of {}", timeline.stages.len()),
            };
            let class = |is_chosen: bool| if is_chosen { Class::Key } else { Class::Faint };
            let all = Text::new(class(narrowed_to.is_none()), "all ");
            (heading(&"Passes").aside(count), all.then(class(narrowed_to.is_some()), "this function"))
        }
        Purpose::Help => (heading(&"Keys"), Text::faint("type to search, Enter runs")),
        Purpose::SearchModule => (heading(&"Search the whole module"), Text::default()),
        Purpose::Passes if later > 0 => (
            heading(&format_args!("Run after {name}")),
            Text::new(Class::Bad, format_args!("replaces {}", counted(later, "later stage"))),
        ),
        Purpose::Passes => (heading(&format_args!("Run after {name}")), Text::faint("commas between passes")),
        Purpose::Save => (heading(&format_args!("Save {name}")), Text::faint(".ecsir keeps every stage")),
        Purpose::Dot => (heading(&"Export control flow as DOT"), Text::default()),
    };
    let height = match overlay.purpose {
        Purpose::Find | Purpose::Help | Purpose::Stage => body.height,
        Purpose::Passes => body.height.min(12),
        _ => body.height.min(2),
    };
    let area = below(body, body.height - height);
    canvas.clear(area);
    let area = if height > 1 { canvas.title(area, &title, &remark) } else { area };
    let list = below(area, 1);
    geometry.choices = list;
    overlay.top = super::scrolled(overlay.top, overlay.selected, overlay.choices.count(), list.height.into());
    let mut highlighter = Highlighter::new(&overlay.field.text);
    for (y, choice) in (overlay.top..overlay.choices.count()).take(list.height.into()).enumerate() {
        let line = row(list, y);
        let (key, help) = match &overlay.choices {
            Choices::None => continue,
            Choices::Globals(catalog, places) => {
                let entry = &catalog.entries[places[choice]];
                let room = canvas.right(
                    line,
                    &measures(entry, timeline.summaries.ask(stage).and_then(|summary| summary.change(entry.global))),
                );
                (Text::default(), highlighter.mark(&entry.name, room.width.into(), entry.is_declaration))
            }
            Choices::Stages(stages) => {
                let number = stages[choice];
                let name =
                    Text::new(if number == stage { Class::Key } else { Class::Plain }, &timeline.stages[number].name);
                let padding = " ".repeat(NAME_COLUMNS.saturating_sub(name.width()) + 1);
                let digits = timeline.last().max(1).ilog10() as usize + 1;
                (
                    Text::faint(format_args!("{number:digits$} ")).join(&name).and(padding),
                    effect(timeline, number, narrowed_to),
                )
            }
            Choices::Keys(bindings) => {
                let (mode, binding) = bindings[choice];
                let help = Text::faint(if mode == Mode::Typing { "While typing: " } else { "" }).and(binding.help);
                (Text::new(Class::Key, format_args!("{:<21} ", binding.keys)), help)
            }
            Choices::Words(words) => {
                (Text::new(Class::Key, format_args!("{:<27} ", words[choice].0)), Text::faint(words[choice].1))
            }
        };
        canvas.text(after(line, 1), &key.join(&help));
        if choice == overlay.selected {
            canvas.style(line, theme::SELECTED);
        }
    }
    field(canvas, row(area, 0), '›', overlay)
}

/// What a stage did to one global, or else to the module.
fn effect(timeline: &Timeline, stage: usize, global: Option<GlobalId>) -> Text {
    let Some(global) = global.filter(|_| stage > 0) else { return extent(timeline, stage) };
    let event = timeline.histories.ask(global).and_then(|events| events.iter().find(|event| event.stage == stage));
    event.map(|event| change_text(event.change)).unwrap_or_default()
}

fn measures(entry: &Entry, change: Option<GlobalChange>) -> Text {
    let change = change.map(change_text).unwrap_or_default();
    let relocations =
        if entry.relocations > 0 { format!("  {}", counted(entry.relocations, "relocation")) } else { String::new() };
    let size = match entry.kind {
        GlobalKind::Function if entry.is_declaration => "declared".to_owned(),
        GlobalKind::Function => entry.size.to_string(),
        kind => kind.name().to_owned(),
    };
    Text::plain("  ").join(&change).aside(relocations).aside(format_args!(" {size:>8} "))
}

fn field(canvas: &mut Canvas<'_>, area: Rect, prompt: char, overlay: &Overlay) -> Option<Position> {
    canvas.clear(area);
    let room = canvas.text(area, &Text::new(Class::Key, format_args!(" {prompt} ")));
    let caret = width(&Text::plain(&overlay.field.text[..overlay.field.caret]).string);
    let left = (caret + 1).saturating_sub(room.width.into());
    canvas.scrolled(room, &Text::plain(&overlay.field.text), left);
    (!room.is_empty()).then(|| Position::new(room.x + (caret - left) as u16, room.y))
}
