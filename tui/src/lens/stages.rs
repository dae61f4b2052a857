//! The lists about a whole stage: what its pass did, and what the verifier objects to.

use std::time::Duration;

use ecsir_engine::diff::Change;
use ecsir_engine::*;

use super::{Sheet, Sight};
use crate::catalog::{change_text, global_name, tally_text};
use crate::page::{Place, Subject};
use crate::text::{Class, Text, counted};

pub fn duration(elapsed: Duration) -> String {
    match elapsed.as_secs_f64() * 1e3 {
        millis @ ..10.0 => format!("{millis:.1}ms"),
        millis @ ..1000.0 => format!("{millis:.0}ms"),
        millis => format!("{:.1}s", millis / 1e3),
    }
}

pub(super) fn write(sight: &Sight<'_>, sheet: &mut Sheet) {
    const MAX_CHANGES: usize = 10_000;
    let (timeline, current) = (sight.timeline, sight.page.number);
    let site = sight.cursor.page.place_of_line(sight.cursor.line).site;
    for (number, stage) in timeline.stages.iter().enumerate() {
        let mut text = Text::new(
            if number == current { Class::Key } else { Class::Plain },
            format_args!("{number} {}", stage.name),
        );
        text = text.aside(stage.elapsed.map_or_else(String::new, |elapsed| format!("  {}", duration(elapsed))));
        if let Some(catalog) = timeline.catalog(number).filter(|_| number > 0) {
            text = text
                .and("  ")
                .join(&tally_text(catalog.total))
                .aside(format_args!(" in {}", counted(catalog.changes.len(), "global")));
        }
        sheet.link(text, Some(Place { stage: number, site }));
        for counter in stage.counters.iter().filter(|_| number == current) {
            sheet.note(format_args!("    {} {}", counter.count, counter.what));
        }
    }
    let Some(catalog) = timeline.catalog(current).filter(|catalog| !catalog.changes.is_empty()) else { return };
    let cut = if catalog.changes.len() > MAX_CHANGES { format!(", the first {MAX_CHANGES}") } else { String::new() };
    sheet.heading(format_args!("Changed by {}{cut}", sight.page.stage.name));
    for &change in catalog.changes.iter().take(MAX_CHANGES) {
        let stage = timeline.stages[current - usize::from(change.change == Change::Removed)].clone();
        sheet.lazy(Some(Place { stage: current, site: Site::Global(change.global) }), 1, move || {
            Text::plain("  ")
                .join(&change_text(change))
                .and(' ')
                .then(Class::Global, global_name(&stage.module, change.global))
        });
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
