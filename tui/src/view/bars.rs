//! The stage bar, the status line and the footer.

use ratatui::layout::Rect;

use super::canvas::{Canvas, after, first};
use crate::Explorer;
use crate::app::overlay::Purpose;
use crate::catalog::tally_text;
use crate::jobs::Kind;
use crate::keys::{self, Action, Binding, Motion, Way};
use crate::lens::{Lens, duration};
use crate::text::{Class, Text, counted};
use crate::theme;

/// Every stage with its time and changes if they fit; else only the current one has them, and far stages scroll out.
pub fn stages(explorer: &mut Explorer, canvas: &mut Canvas<'_>, area: Rect) {
    const SHORT_NAME: usize = 12;
    let (timeline, current) = (&explorer.timeline, explorer.stage());
    let tab = |number: usize, is_full: bool| {
        let stage = &timeline.stages[number];
        let mut text =
            Text::plain(' ').join(&Text::plain(&stage.name).shortened(if is_full { 40 } else { SHORT_NAME }));
        if let Some(elapsed) = stage.elapsed.filter(|_| is_full) {
            text = text.aside(format_args!(" {}", duration(elapsed)));
        }
        if let Some(catalog) = timeline.catalog(number).filter(|_| is_full && number > 0) {
            text = match tally_text(catalog.total) {
                tally if !tally.string.is_empty() => text.and(' ').join(&tally),
                _ if catalog.changes.is_empty() => text.aside(" ="),
                _ => text.then(Class::Label, format_args!(" ~{}", catalog.changes.len())),
            };
        }
        text.and(' ')
    };
    let near = current.saturating_sub(20)..timeline.stages.len().min(current + 20);
    let columns = usize::from(area.width);
    let is_roomy = near.clone().map(|number| tab(number, true).width() + 1).sum::<usize>() <= columns;
    let tab = |number: usize| tab(number, is_roomy || number == current);
    let fits = |&start: &usize| {
        (start..near.end.min(current + 2)).map(|number| tab(number).width() + 1).sum::<usize>() <= columns
    };
    let start = (near.start..current).find(fits).unwrap_or(current);
    let mut rest = area;
    for number in start..near.end {
        if number > 0 {
            rest = canvas.text(rest, &Text::faint(if number == start { '…' } else { '›' }));
        }
        let text = tab(number);
        let place = first(rest, text.width());
        rest = canvas.text(rest, &text);
        if number == current {
            canvas.style(place, theme::SELECTED);
        }
        explorer.geometry.stages.push((place, number));
    }
    let title = Text::faint(format_args!(" {} ", explorer.title));
    if title.width() < rest.width.into() {
        canvas.right(rest, &title);
    }
}

/// A message, or else the cursor's source line; and on the right, running work and the cursor's position.
pub fn status(explorer: &mut Explorer, canvas: &mut Canvas<'_>, area: Rect) {
    let mut right = activity(explorer);
    let is_typed_over =
        explorer.overlay.as_ref().is_some_and(|overlay| matches!(overlay.purpose, Purpose::Search | Purpose::Filter));
    let mut left = explorer.message.clone().filter(|_| !is_typed_over);
    if !explorer.timeline.faults().is_empty() {
        right = right.then(Class::Bad, format_args!("  {}", counted(explorer.timeline.faults().len(), "fault")));
    }
    if let Some(count) = explorer.count {
        right = right.then(Class::Key, format_args!("  {count}"));
    }
    if let Some(filter) = &explorer.filter {
        right = right.then(Class::Label, format_args!("  &{}", filter.text));
    }
    if let Some(reader) = &mut explorer.reader {
        if let Some(pattern) = &explorer.search {
            let row = reader.row;
            let rows = reader.matches(pattern);
            let place = rows.binary_search(&row).map_or_else(|_| String::new(), |place| format!("{} of ", place + 1));
            right = right.and(format_args!("  {place}{} matching", rows.len()));
        }
        let (page, line) = reader.line(reader.row);
        right = right.aside(format_args!("  {}/{} ", line + 1, page.listing.len()));
        if let Some(at) =
            page.source_line(line).filter(|_| left.is_none() && explorer.overlay.is_none() && explorer.shows_source)
        {
            let source = explorer.sources.line(page.tables(), at).unwrap_or_default();
            left = Some(Text::faint(at.label(page.tables())).and("  ").and(source));
        }
    }
    let left = Text::plain(' ').join(&left.unwrap_or_default());
    let is_crowded = explorer.message.is_some() && !is_typed_over && left.width() + right.width() > area.width.into();
    let room = if is_crowded { area } else { canvas.right(area, &right) };
    canvas.text(room, &left);
}

fn activity(explorer: &Explorer) -> Text {
    const SPINNER: [char; 4] = ['◐', '◓', '◑', '◒'];
    const TOO_BRIEF_TO_SHOW: u128 = 100;
    let kinds = [Kind::Build, Kind::Save, Kind::Search, Kind::Survey];
    let Some((kind, (what, elapsed))) = kinds.into_iter().find_map(|kind| Some((kind, explorer.jobs.progress(kind)?)))
    else {
        return Text::default();
    };
    if elapsed.as_millis() < TOO_BRIEF_TO_SHOW {
        return Text::default();
    }
    let what = explorer.run.as_ref().filter(|_| kind == Kind::Build).map_or(what, |run| run.describe());
    let text =
        Text::new(Class::Key, format_args!("  {} ", SPINNER[elapsed.as_millis() as usize / 120 % SPINNER.len()]))
            .and(what);
    let text = text.aside(format_args!(" {:.1}s", elapsed.as_secs_f64()));
    if matches!(kind, Kind::Build | Kind::Search) { text.aside(", Esc cancels") } else { text }
}

/// The keys that matter most now, as many as fit. Help always does.
pub fn footer(explorer: &Explorer, canvas: &mut Canvas<'_>, area: Rect) {
    use Action::*;
    let (mode, lens) = (explorer.mode(), Action::Lens);
    let hint =
        |keys: &str, label: &str| Text::new(Class::Key, format_args!(" {keys}")).aside(format_args!(" {label} "));
    let of = |action: &Action| match action {
        Stage(_) => hint(&format!("{} {}", Stage(Way::Back).key(), Stage(Way::Forth).key()), "stage"),
        Complete if explorer.overlay.as_ref().is_some_and(|overlay| overlay.purpose == Purpose::Find) => {
            hint("Tab", "sort")
        }
        _ => hint(Binding::of(mode, *action).key(), Binding::of(mode, *action).label),
    };
    let (next, stage, back) = (Subject(Way::Forth), Stage(Way::Forth), History(Way::Back));
    let [inspector, positions, live, mappings] =
        [self::Lens::Inspector, self::Lens::Positions, self::Lens::Live, self::Lens::Mappings].map(lens);
    let actions: &[Action] = match (&explorer.overlay, &explorer.panel) {
        _ if !explorer.is_loaded() => &[Quit],
        (Some(overlay), _) if matches!(overlay.purpose, Purpose::Find | Purpose::Passes) => {
            &[Accept, Complete, Move(Motion::Line(Way::Forth)), Close]
        }
        (Some(_), _) => &[Accept, Close],
        (_, Some(panel)) if panel.has_focus => {
            &[Follow, Move(Motion::Line(Way::Forth)), Focus, Zoom, Close, Copy, stage]
        }
        (_, Some(panel)) if panel.companion.is_some() => {
            &[OtherSide, next, Focus, back, Close, stage, inspector, positions, live]
        }
        (_, Some(_)) => &[next, Focus, back, Close, stage, inspector, positions, live, mappings, Zoom, Quit],
        _ if explorer.diff != crate::reader::DiffMode::Off => {
            &[Change(Way::Forth), ChangedFunction(Way::Forth), stage, Diff, lens(self::Lens::History), Find, Quit]
        }
        _ => &[
            Find,
            stage,
            Diff,
            inspector,
            positions,
            live,
            mappings,
            Follow,
            Uses,
            Search,
            lens(self::Lens::Flow),
            lens(self::Lens::History),
            RunPasses,
            Quit,
        ],
    };
    let hints: Vec<Text> = match explorer.typed[..] {
        [] => actions.iter().map(of).collect(),
        _ => keys::starting_with(mode, &explorer.typed).map(|(binding, keys, _)| hint(keys, binding.label)).collect(),
    };
    let mut rest =
        if explorer.overlay.is_none() && explorer.is_loaded() { canvas.right(area, &of(&Help)) } else { area };
    for hint in hints {
        if hint.width() > usize::from(rest.width) + 1 {
            break;
        }
        canvas.text(rest, &hint.slice(0..hint.string.len() - 1));
        rest = after(rest, hint.width());
    }
}
