//! Which pass made, changed or removed a value.

use ecsir_engine::diff::{self, Change};
use ecsir_engine::world::Replaced;
use ecsir_engine::*;

use super::{Sheet, Sight};
use crate::catalog::change_text;
use crate::page::Place;
use crate::text::{Class, Text};

pub(super) fn write(sight: &Sight<'_>, sheet: &mut Sheet) {
    let page = &sight.cursor.page;
    match (sight.local(), sight.cursor.value.as_global().or(page.global().some())) {
        (Some(local), _) => {
            sheet.line(Text::new(Class::Heading, "History of ").join(&page.name(local)));
            page.origin(local).into_iter().for_each(|origin| of_local(sight, origin, sheet));
        }
        (None, Some(global)) => {
            sheet.line(Text::new(Class::Heading, "History of ").join(&page.name(global.into())).shortened(120));
            of_global(sight, global, sheet);
        }
        (None, None) => sheet.note("Functions, globals and their values have a history."),
    }
}

fn label(sight: &Sight<'_>, stage: usize) -> Text {
    let class = if stage == sight.page.number { Class::Key } else { Class::Plain };
    Text::new(class, format_args!("{} ", sight.timeline.stages[stage].name))
}

fn of_local(sight: &Sight<'_>, origin: Origin, sheet: &mut Sheet) {
    let (global, mut was_there) = (sight.page.global(), false);
    for stage in 0..sight.timeline.stages.len() {
        let page = sight.in_stage(stage);
        let value = page.local(origin);
        let (class, verb) = match (std::mem::replace(&mut was_there, value.is_some()), value.is_some()) {
            (false, false) => continue,
            (false, true) if stage == 0 => (Class::Faint, "has it"),
            (false, true) => (Class::Good, "made it"),
            (true, false) => (Class::Bad, "removed it"),
            (true, true) => match sight
                .timeline
                .diff(stage, global)
                .rows
                .iter()
                .find(|row| row.origin == origin)
                .map(|row| row.change)
            {
                Some(Change::Same) | None => (Class::Faint, "left it alone"),
                Some(Change::Changed) => (Class::Label, "changed it"),
                Some(_) => (Class::Label, "moved it"),
            },
        };
        sheet.link(label(sight, stage).then(class, verb), Some(Place { stage, site: Site::Local(global, origin) }));
        if let Some(value) = value.filter(|_| class != Class::Faint || stage == 0) {
            sheet.code("  ", &page, value);
        }
        let mut replacements = page.stage.notes.of(global).filter_map(Replaced::decode);
        if let Some(new) =
            replacements.find(|replaced| replaced.old == origin).and_then(|replaced| page.resolve(replaced.new))
        {
            sheet.code("  its uses went to ", &page, new);
        }
    }
}

fn of_global(sight: &Sight<'_>, global: GlobalId, sheet: &mut Sheet) {
    let module = |stage: usize| &sight.timeline.stages[stage].module;
    for stage in 0..sight.timeline.stages.len() {
        let change = match sight.timeline.catalog(stage).and_then(|catalog| catalog.entry(global)) {
            Some(entry) => entry.change,
            None => stage.checked_sub(1).and_then(|before| diff::global(module(before), module(stage), global)),
        };
        let text = match change {
            Some(change) if change.change == Change::Changed && change.tally == Default::default() => {
                Text::new(Class::Label, "changed its attributes or linkage")
            }
            Some(change) => change_text(change),
            None if diff::symbol(module(stage), global).is_none() => continue,
            None => Text::faint(if stage == 0 { "has it" } else { "left it alone" }),
        };
        sheet.link(label(sight, stage).join(&text), Some(Place { stage, site: Site::Global(global) }));
    }
}
