//! The stage bar, the status line and the footer.

use ratatui::layout::Rect;

use super::canvas::{Canvas, after, first};
use crate::Explorer;
use crate::app::overlay::Purpose;
use crate::jobs::Kind;
use crate::keys::{self, Action, Binding, Motion, Way};
use crate::lens::{Lens, duration};
use crate::summary::tally_text;
use crate::text::{Class, Text, counted};
use crate::theme;

/// With more stages than this, the bars help to find the way among them.
const FEW_STAGES: usize = 12;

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
        if let Some(summary) = (is_full && number > 0).then(|| timeline.summaries.ask(number)).flatten() {
            text = match tally_text(summary.total) {
                tally if !tally.string.is_empty() => text.and(' ').join(&tally),
                _ if summary.changes.is_empty() => text.aside(" ="),
                _ => text.then(Class::Label, format_args!(" ~{}", summary.changes.len())),
            };
        }
        text.and(' ')
    };
    let near = current.saturating_sub(20)..timeline.stages.len().min(current + 20);
    let is_long = timeline.stages.len() > FEW_STAGES;
    let area = if is_long && area.width >= 60 { canvas.right(area, &position(explorer)) } else { area };
    let columns = usize::from(area.width);
    // The stage in view is compared first.
    timeline.summaries.ask(current);
    let is_roomy = !is_long && near.clone().map(|number| tab(number, true).width() + 1).sum::<usize>() <= columns;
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

/// The stage's number, and its place among those that changed the function in view.
fn position(explorer: &Explorer) -> Text {
    let (timeline, current) = (&explorer.timeline, explorer.stage());
    let text = Text::plain(format_args!("  {current}")).aside(format_args!("/{} ", timeline.last()));
    let global = explorer.reader.as_ref().and_then(|reader| reader.page.global().some());
    let Some(events) = global.and_then(|global| timeline.histories.ask(global)) else { return text };
    let changes = &events[events.partition_point(|event| event.stage == 0)..];
    let done = changes.partition_point(|event| event.stage <= current);
    let is_on_one = changes[..done].last().is_some_and(|event| event.stage == current);
    text.then(if is_on_one { Class::Label } else { Class::Faint }, format_args!(" {done}/{} here ", changes.len()))
}

/// A message, or else the cursor's source line; and on the right, running work and the cursor's position.
pub fn status(explorer: &mut Explorer, canvas: &mut Canvas<'_>, area: Rect) {
    let mut right = activity(explorer);
    let is_typed_over = explorer
        .overlay
        .as_ref()
        .is_some_and(|overlay| matches!(overlay.purpose, Purpose::Search | Purpose::Filter | Purpose::Rows));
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
    let kinds = [Kind::Save, Kind::Build, Kind::Search].into_iter().chain(Kind::ANSWERING);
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
    if matches!(kind, Kind::Save | Kind::Build | Kind::Search) { text.aside(", Esc cancels") } else { text }
}

/// The keys that matter most now, as many as fit. Help always does.
pub fn footer(explorer: &Explorer, canvas: &mut Canvas<'_>, area: Rect) {
    use Action::*;
    let (mode, lens) = (explorer.mode(), Action::Lens);
    let hint =
        |keys: &str, label: &str| Text::new(Class::Key, format_args!(" {keys}")).aside(format_args!(" {label} "));
    let pair = |action: fn(Way) -> Action| format!("{} {}", action(Way::Back).key(), action(Way::Forth).key());
    let purpose = explorer.overlay.as_ref().map(|overlay| overlay.purpose);
    let is_counting = explorer.panel.as_ref().is_some_and(|panel| panel.lens == self::Lens::Stats && panel.has_focus);
    let of = |action: &Action| match action {
        Stage(_) => hint(&pair(Stage), "stage"),
        ChangingStage(_) => hint(&pair(ChangingStage), "changed here"),
        Token(_) => hint(&pair(Token), "table"),
        Diff if is_counting => hint(Diff.key(), "by change"),
        Complete if purpose == Some(Purpose::Find) => hint("Tab", "sort"),
        Complete if purpose == Some(Purpose::Stage) => hint("Tab", "all, or this function"),
        _ => hint(Binding::of(mode, *action).key(), Binding::of(mode, *action).label),
    };
    let (next, stage, back) = (Subject(Way::Forth), Stage(Way::Forth), History(Way::Back));
    let [inspector, positions, live, mappings] =
        [self::Lens::Inspector, self::Lens::Positions, self::Lens::Live, self::Lens::Mappings].map(lens);
    let actions: &[Action] = match (&explorer.overlay, &explorer.panel) {
        _ if !explorer.is_loaded() => &[Quit],
        (Some(overlay), _) if matches!(overlay.purpose, Purpose::Find | Purpose::Passes | Purpose::Stage) => {
            &[Accept, Complete, Move(Motion::Line(Way::Forth)), Close]
        }
        (Some(_), _) => &[Accept, Close],
        _ if is_counting => &[Token(Way::Forth), Follow, Search, Diff, stage, Close, Zoom, Copy],
        (_, Some(panel)) if panel.has_focus => {
            &[Follow, Move(Motion::Line(Way::Forth)), Focus, Zoom, Close, Copy, stage]
        }
        (_, Some(panel)) if panel.companion.is_some() => {
            &[OtherSide, next, Focus, back, Close, stage, inspector, positions, live]
        }
        (_, Some(_)) => &[next, Focus, back, Close, stage, inspector, positions, live, mappings, Zoom, Quit],
        _ if explorer.timeline.stages.len() > FEW_STAGES => &[
            Find,
            ChangingStage(Way::Forth),
            Change(Way::Forth),
            lens(self::Lens::History),
            ListStages,
            Diff,
            Search,
            LineHistory,
            stage,
            lens(self::Lens::Stats),
            Quit,
        ],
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
            lens(self::Lens::Stats),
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
