//! The finder, help and the prompts.

use ecsir_engine::GlobalKind;
use ratatui::layout::{Position, Rect};

use super::canvas::{Canvas, after, below, row};
use crate::Explorer;
use crate::app::overlay::{Choices, Overlay, Purpose};
use crate::catalog::{Entry, Highlighter, Sort, change_text};
use crate::keys::Mode;
use crate::text::{Class, Text, counted, width};
use crate::theme;

/// Returns where the caret is.
pub fn draw(explorer: &mut Explorer, canvas: &mut Canvas<'_>, body: Rect, status: Rect) -> Option<Position> {
    let (stage, later) = (explorer.stage(), explorer.timeline.last() - explorer.stage());
    let Explorer { overlay: Some(overlay), timeline, geometry, .. } = explorer else { return None };
    let name = &timeline.stages[stage].name;
    let heading = |title: &dyn std::fmt::Display| Text::new(Class::Heading, title);
    let (title, remark) = match overlay.purpose {
        Purpose::Search => {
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
        Purpose::Find | Purpose::Help => body.height,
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
                let room = canvas.right(line, &measures(entry));
                (Text::default(), highlighter.mark(&entry.name, room.width.into(), entry.is_declaration))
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

fn measures(entry: &Entry) -> Text {
    let change = entry.change.map(change_text).unwrap_or_default();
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
