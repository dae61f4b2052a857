//! The lists about a whole stage: what its pass did, and what the verifier objects to.

use std::time::Duration;

use ecsir_engine::diff::Change;
use ecsir_engine::*;

use super::history::stage_label;
use super::{Sheet, Sight};
use crate::catalog::global_name;
use crate::keys::Action;
use crate::listing::snippet;
use crate::page::{Place, Subject};
use crate::summary::{Summary, change_text, tally_text};
use crate::text::{Class, Text, counted};
use crate::timeline::Timeline;

pub fn duration(elapsed: Duration) -> String {
    match elapsed.as_secs_f64() * 1e3 {
        millis @ ..10.0 => format!("{millis:.1}ms"),
        millis @ ..1000.0 => format!("{millis:.0}ms"),
        millis => format!("{:.1}s", millis / 1e3),
    }
}

/// `+3 -1 in main`: how much a stage changed, and where. Empty until a job has compared it.
pub fn extent(timeline: &Timeline, stage: usize) -> Text {
    let Some(summary) = timeline.summaries.ask(stage).filter(|_| stage > 0) else { return Text::default() };
    match summary.changes[..] {
        [] if !summary.nodes.is_empty() => Text::faint(counted(summary.nodes.len(), "metadata node")),
        [] if timeline.stages[stage].module.header != timeline.stages[stage - 1].module.header => {
            Text::faint("the target or named metadata")
        }
        [] => Text::faint("no change"),
        [only] => {
            let module = &timeline.stages[stage - usize::from(only.change == Change::Removed)].module;
            change_text(only).aside(format_args!(" in {}", global_name(module, only.global))).shortened(200)
        }
        _ => tally_text(summary.total).aside(format_args!(" in {} globals", summary.changes.len())).trimmed(),
    }
}

pub(super) fn write(sight: &Sight<'_>, sheet: &mut Sheet) {
    const NEAR: usize = 20;
    let (timeline, current) = (sight.timeline, sight.page.number);
    let site = sight.cursor.page.place_of_line(sight.cursor.line).site;
    let near = current.saturating_sub(NEAR)..timeline.stages.len().min(current + NEAR + 1);
    if near.len() < timeline.stages.len() {
        let hint =
            format_args!("The nearest of {} stages; {} searches all", timeline.stages.len(), Action::ListStages.key());
        sheet.pinned.push(Text::faint(hint));
    }
    let summary = timeline.summaries.ask(current);
    for number in near {
        let stage = &timeline.stages[number];
        sheet.start = sheet.start.or((number == current && !sheet.pinned.is_empty()).then_some(sheet.items.len()));
        let text = stage_label(stage, number, if number == current { Class::Key } else { Class::Plain });
        let text = text.aside(stage.elapsed.map_or_else(String::new, |elapsed| format!(" {} ", duration(elapsed))));
        sheet.link(text.and(' ').join(&extent(timeline, number)), Some(Place { stage: number, site }));
        if number == current {
            stage
                .counters
                .iter()
                .for_each(|counter| sheet.note(format_args!("    {} {}", counter.count, counter.what)));
            stage.caveats().for_each(|caveat| sheet.line(Text::plain("    ").join(&caveat_text(caveat))));
        }
    }
    summary.into_iter().for_each(|summary| changes(timeline, current, summary, sheet));
}

pub fn caveat_text(caveat: &[u8]) -> Text {
    Text::new(Class::Label, demangle::printable(caveat))
}

fn changes(timeline: &Timeline, current: usize, summary: &Summary, sheet: &mut Sheet) {
    const MAX_CHANGES: usize = 10_000;
    let stages = [current.saturating_sub(1), current].map(|stage| (stage, &timeline.stages[stage]));
    let heading = |sheet: &mut Sheet, what: &str, count: usize| {
        let cut = if count > MAX_CHANGES { format!(", the first {MAX_CHANGES}") } else { String::new() };
        if count > 0 {
            sheet.heading(format_args!("{what} by {}{cut}", stages[1].1.name));
        }
    };
    heading(sheet, "Changed", summary.changes.len());
    for &change in summary.changes.iter().take(MAX_CHANGES) {
        let stage = stages[usize::from(change.change != Change::Removed)].1.clone();
        sheet.lazy(Some(Place { stage: current, site: Site::Global(change.global) }), 1, move || {
            let name = global_name(&stage.module, change.global);
            Text::plain("  ").join(&change_text(change)).and(' ').then(Class::Global, name)
        });
    }
    heading(sheet, "Metadata changed", summary.nodes.len());
    for change in summary.nodes.iter().take(MAX_CHANGES) {
        let sides = [(change.before, Class::Bad, "  - "), (change.after, Class::Good, "  + ")];
        for ((node, class, mark), (number, stage)) in sides.into_iter().zip(stages) {
            let stage = stage.clone();
            sheet.lazy(Some(Place { stage: number, site: Site::Node(node) }), 3, move || {
                Text::new(class, mark).join(&snippet(&stage.module, |printer| printer.node(node)))
            });
        }
    }
}

pub(super) fn write_faults(sight: &Sight<'_>, sheet: &mut Sheet) {
    let Some((stage, faults)) = &sight.timeline.faults else {
        return sheet.note("Not verified yet. A snapshot is verified before a pass runs on it.");
    };
    let verified = &sight.timeline.stages[*stage];
    let cut = if faults.len() >= verify::MAX_FAULTS { "The first " } else { "" };
    sheet.heading(format_args!("{cut}{} in {}", counted(faults.len(), "fault"), verified.name));
    for fault in faults {
        let owner = match Subject::of(fault.site) {
            Subject::Global(global) => global_name(&verified.module, global),
            Subject::Node(node) => format!("!{}", node.index()),
            Subject::Module => "module".to_owned(),
        };
        let text = Text::new(Class::Global, owner).shortened(60).and(": ").and(&fault.message);
        sheet.link(text, Some(Place { stage: *stage, site: fault.site }));
    }
}
