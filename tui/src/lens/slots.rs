//! What `mem2reg` made of each stack slot: the values that replaced it, or why it stayed.

use std::rc::Rc;

use ecsir_engine::world::Replaced;
use ecsir_engine::*;
use ecsir_systems::mem2reg::{SlotKept, SlotPromoted};

use super::{Companion, MAX_LISTED, Sheet, Sight};
use crate::page::Page;
use crate::text::{Class, Text};

const PASS: &str = "mem2reg";

/// The slots of a page.
pub(super) fn all(page: &Page) -> Vec<Value> {
    let Some((view, func)) = page.body() else { return Vec::new() };
    view.packed_rows(func)
        .map(InstId::new)
        .filter(|&inst| view.opcode(inst) == Opcode::Alloca)
        .map(Value::from)
        .collect()
}

/// The cursor's function before and after each run of the pass, the nearest to the cursor's stage first.
fn runs(sight: &Sight<'_>) -> Vec<(Rc<Page>, Rc<Page>)> {
    let runs = sight.timeline.recorded().filter(|&(number, stage)| number > 0 && stage.name == PASS);
    let mut stages: Vec<usize> = runs.map(|(number, _)| number).collect();
    stages.sort_by_key(|stage| stage.abs_diff(sight.cursor.page.number));
    stages.into_iter().map(|stage| (sight.in_stage(stage - 1), sight.in_stage(stage))).collect()
}

/// The slot that a local is, or that it loads from or stores to.
fn slot_of(page: &Page, origin: Origin) -> Option<Value> {
    let ((view, _), inst) = (page.body()?, page.local(origin)?.as_inst()?);
    let slot = match view.opcode(inst) {
        Opcode::Load | Opcode::Store => view.operands(inst).last()?.as_inst()?,
        _ => inst,
    };
    (view.opcode(slot) == Opcode::Alloca).then_some(slot.into())
}

pub(super) fn write(sight: &Sight<'_>, origin: Origin, sheet: &mut Sheet) {
    let mut is_explained = false;
    for (before, after) in runs(sight) {
        let notes = || after.stage.notes.of(after.global());
        let Some(slot) = slot_of(&before, origin) else {
            let holders = notes()
                .filter_map(SlotPromoted::decode)
                .filter(|promoted| promoted.locals().any(|local| local == origin));
            for slot in holders.filter_map(|promoted| before.local(promoted.slot)).take(MAX_LISTED) {
                sheet.link(
                    Text::new(Class::Heading, "Stands for the slot ").join(&before.name(slot)),
                    before.place(slot),
                );
                pair(sight, sheet, &before, slot);
            }
            continue;
        };
        // An unnamed slot has another number in each stage.
        let (slot_origin, here) = (before.origin(slot), &sight.cursor.page);
        let name =
            slot_origin.and_then(|slot| here.local(slot)).map_or_else(|| before.name(slot), |slot| here.name(slot));
        if let Some(kept) = notes().filter_map(SlotKept::decode).find(|kept| Some(kept.slot) == slot_origin) {
            sheet.line(
                name.then(Class::Bad, " was not promoted").and(format_args!(" because {}", kept.reason.explanation())),
            );
            kept.culprit
                .and_then(|culprit| after.local(culprit))
                .into_iter()
                .for_each(|culprit| sheet.code("  ", &after, culprit));
        } else if let Some(promoted) =
            notes().filter_map(SlotPromoted::decode).find(|promoted| Some(promoted.slot) == slot_origin)
        {
            sheet.line(name.then(Class::Good, " was promoted").aside(if promoted.values.is_empty() {
                ""
            } else {
                " to these values"
            }));
            let read = notes()
                .filter_map(Replaced::decode)
                .find(|replaced| replaced.old == origin)
                .and_then(|load| after.resolve(load.new));
            read.into_iter().for_each(|value| sheet.code("  this load became ", &after, value));
            let values: Vec<Value> =
                promoted.values.iter().filter_map(|&word| after.resolve(Value(word))).take(MAX_LISTED).collect();
            values.iter().for_each(|&value| sheet.code("  ", &after, value));
            read.into_iter()
                .chain(values.into_iter().rev())
                .filter(|value| value.is_local())
                .take(1)
                .for_each(|value| pair(sight, sheet, &after, value));
        } else {
            continue;
        }
        is_explained = true;
        break;
    }
    if !is_explained && slot_of(&sight.cursor.page, origin).is_some() {
        sheet.offer(PASS, "to see what becomes of this slot");
    }
}

/// Shows `value` beside the code, unless the code is its page.
fn pair(sight: &Sight<'_>, sheet: &mut Sheet, page: &Rc<Page>, value: Value) {
    if page.number != sight.cursor.page.number && sheet.slot_companion.is_none() {
        let (line, is_source) = (page.listing.lines_of(value).start, page.number < sight.cursor.page.number);
        sheet.slot_companion = Some(Companion { page: page.clone(), line, is_source });
    }
}

pub(super) fn overview(sight: &Sight<'_>, sheet: &mut Sheet) {
    let Some((before, after)) = runs(sight).into_iter().next() else { return };
    let notes = || after.stage.notes.of(after.global());
    let kept = notes().filter_map(SlotKept::decode).map(|kept| (&after, kept.slot, kept.reason.explanation()));
    let promoted = notes().filter_map(SlotPromoted::decode).map(|promoted| (&before, promoted.slot, ""));
    for (title, slots) in
        [("Slots that stayed", kept.collect::<Vec<_>>()), ("Slots that were promoted", promoted.collect())]
    {
        if !slots.is_empty() {
            sheet.heading(title);
        }
        for (page, origin, reason) in slots.into_iter().take(MAX_LISTED) {
            let (Some(slot), own) = (page.local(origin), page.clone()) else { continue };
            sheet.lazy(page.place(slot), 1, move || {
                Text::plain("  ").join(&own.name(slot)).aside(format_args!("  {reason}"))
            });
        }
    }
}
