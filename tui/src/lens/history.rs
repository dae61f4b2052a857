//! Which pass made, changed or removed a value.

use std::rc::Rc;

use ecsir_engine::diff::Change;
use ecsir_engine::history::{Event, Step};
use ecsir_engine::world::Replaced;
use ecsir_engine::*;

use super::{Sheet, Sight, Target};
use crate::page::{Page, Place};
use crate::summary::change_text;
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

/// `12 InstCombinePass `.
pub fn stage_label(stage: &Stage, number: usize, class: Class) -> Text {
    Text::faint(format_args!("{number} ")).then(class, format_args!("{} ", stage.name))
}

/// One of the lines that a step is shown as.
pub struct Side {
    pub mark: Text,
    /// Whether `value` is of the step's own stage, rather than the one before.
    pub is_after: bool,
    pub value: Value,
}

pub fn sides(stage: usize, step: &Step) -> impl Iterator<Item = Side> + use<> {
    let (before, (class, mark)) = match step.change {
        _ if stage == 0 => (Value::NONE, (Class::Plain, "    ")),
        Change::MovedHere => (Value::NONE, (Class::Label, "  > ")),
        _ => (step.before, (Class::Good, "  + ")),
    };
    let before = Side { mark: Text::new(Class::Bad, "  - "), is_after: false, value: before };
    let after = Side { mark: Text::new(class, mark), is_after: true, value: step.after };
    [before, after].into_iter().filter(|side| side.value.is_some())
}

fn events<'a>(sight: &Sight<'a>, global: GlobalId, sheet: &mut Sheet) -> &'a [Event] {
    let events = sight.timeline.histories.ask(global);
    if events.is_none() {
        sheet.note("Comparing the stages…");
    }
    events.map_or(&[], |events| events)
}

/// A line that names the stage of an event and leads to its diff.
fn headline(sight: &Sight<'_>, event: &Event, what: &Text, site: Site, sheet: &mut Sheet) {
    let (number, stage) = (event.stage, &sight.timeline.stages[event.stage]);
    let text = stage_label(stage, number, if number == sight.page.number { Class::Key } else { Class::Plain });
    let basis = if number > 0 && stage.is_inferred() { "  by likeness" } else { "" };
    sheet.line(text.join(what).aside(basis));
    sheet.lead_to(Target::Change(Place { stage: number, site }));
}

fn of_local(sight: &Sight<'_>, origin: Origin, sheet: &mut Sheet) {
    let global = sight.page.global();
    for event in events(sight, global, sheet) {
        let (stage, step) = (&sight.timeline.stages[event.stage], event.step(origin));
        let replaced = stage.notes.of(global).filter_map(Replaced::decode).find(|replaced| replaced.old == origin);
        let (class, verb) = match step.map(|step| step.change) {
            None if replaced.is_none() => continue,
            None => (Class::Label, "replaced it"),
            Some(_) if event.stage == 0 => (Class::Faint, "has it"),
            Some(Change::Added) => (Class::Good, "made it"),
            Some(Change::Removed) => (Class::Bad, "removed it"),
            Some(Change::Changed) => (Class::Label, "changed it"),
            Some(_) => (Class::Label, "moved it"),
        };
        headline(sight, event, &Text::new(class, verb), Site::Local(global, origin), sheet);
        let pages = [event.stage.saturating_sub(1), event.stage].map(|stage| sight.in_stage(stage));
        let alike = step.filter(|_| stage.is_inferred()).and_then(|step| counterpart(event, step, &pages));
        let mut steps: Vec<&Step> = step.into_iter().chain(alike).collect();
        steps.sort_by_key(|step| step.before.is_none());
        for step in steps {
            for side in sides(event.stage, step) {
                let page = pages[usize::from(side.is_after)].clone();
                sheet.lazy(None, 1, move || side.mark.join(&page.definition(side.value)));
                sheet.lead_to(Target::Change(Place { stage: event.stage, site: Site::Local(global, step.origin) }));
            }
        }
        if let Some(new) = replaced.and_then(|replaced| pages[1].resolve(replaced.new)) {
            sheet.code("  its uses went to ", &pages[1], new);
        }
    }
}

/// Where no pass says what replaced what: the instruction with the same opcode that left where this one came, or came
/// where it left.
fn counterpart<'a>(event: &'a Event, step: &Step, [before, after]: &[Rc<Page>; 2]) -> Option<&'a Step> {
    let opcode = |step: &Step| match step.change {
        Change::Added => Some(after.body()?.0.opcode(step.after.as_inst()?)),
        Change::Removed => Some(before.body()?.0.opcode(step.before.as_inst()?)),
        _ => None,
    };
    let own = opcode(step)?;
    event.steps.iter().find(|other| other.run == step.run && other.change != step.change && opcode(other) == Some(own))
}

fn of_global(sight: &Sight<'_>, global: GlobalId, sheet: &mut Sheet) {
    for event in events(sight, global, sheet) {
        let what = match event.change {
            _ if event.stage == 0 => Text::faint("has it"),
            change if change.change == Change::Changed && change.tally == Default::default() => {
                Text::new(Class::Label, "changed its attributes or linkage")
            }
            change => change_text(change),
        };
        headline(sight, event, &what, Site::Global(global), sheet);
    }
}
