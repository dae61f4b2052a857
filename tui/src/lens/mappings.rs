//! Where the cursor's line was copied from or to, and what the inliner decided about it.

use std::rc::Rc;

use ecsir_engine::*;
use ecsir_systems::inline::Decision;
use ecsir_systems::mapping::{How, Item, Mapping};

use super::{Companion, MAX_LISTED, Sheet, Sight, safepoint, slots};
use crate::keys::{Action, Way};
use crate::page::Page;
use crate::text::{Class, Text};

/// The stages whose notes on `global` are about copies, each with those.
fn mappings<'a>(sight: &Sight<'a>, global: GlobalId) -> impl Iterator<Item = (usize, Mapping<'a>)> + use<'a> {
    let is_copying = move |stage: &Stage| {
        let first = stage.notes.of(global).next();
        first.is_some_and(|note| !matches!(note.kind, NoteKind::Fact | NoteKind::Safepoint | NoteKind::Relocated))
    };
    let stages = sight.timeline.recorded().rev().filter(move |(_, stage)| is_copying(stage));
    stages.flat_map(move |(number, stage)| {
        Mapping::into_global(&stage.notes, global).map(move |mapping| (number, mapping))
    })
}

/// Lower origins were in `global` before this stage. An inlined argument maps to such a one, which is no copy.
fn first_new_origin(sight: &Sight<'_>, stage: usize, global: GlobalId) -> Origin {
    let before = stage.checked_sub(1).map(|before| &sight.timeline.stages[before].module);
    let body = before.and_then(|module| module.find_body(global));
    body.map_or(Origin::new(0), |(view, func)| view.func(func).next_origin)
}

pub(super) fn subjects(sight: &Sight<'_>) -> Vec<Value> {
    let (page, mut origins) = (sight.page, Vec::new());
    for (stage, mapping) in mappings(sight, page.global()) {
        origins.extend(first_copy(sight, stage, page, &mapping).and_then(|first| page.origin(first)));
    }
    let decisions = sight.timeline.recorded().flat_map(|(_, stage)| Decision::of(&stage.notes, page.global()));
    origins.extend(decisions.map(|decision| decision.call));
    origins.into_iter().filter_map(|origin| page.local(origin)).chain(slots::all(page)).collect()
}

pub(super) fn write(sight: &Sight<'_>, sheet: &mut Sheet) {
    let page = &sight.cursor.page;
    if page.global().is_none() {
        return sheet.note("Functions and globals have mappings.");
    }
    let line = page.origin(sight.cursor.entity);
    sources(sight, line, sheet);
    if let Some(origin) = line {
        decisions(sight, origin, sheet);
    }
    if let Some(origin) = sight.local().and_then(|local| page.origin(local)) {
        slots::write(sight, origin, sheet);
        safepoint::write_copies(sight, origin, sheet);
    }
    copies(sight, line, sheet);
    if sheet.items.is_empty() {
        sheet.note(format_args!(
            "Nothing maps to or from this line; {} goes to the next that has a mapping.",
            Action::Subject(Way::Forth).key()
        ));
    }
    overview(sight, sheet);
}

/// A global in the stage that copied it, or in the stage before if that deleted it, with one of its locals.
fn source_page(
    sight: &Sight<'_>,
    stage: usize,
    mapping: &Mapping<'_>,
    origin: Option<Origin>,
) -> Option<(Rc<Page>, Value)> {
    let tables = &sight.timeline.stages[stage].module.tables;
    let pages = match mapping.source.some() {
        Some(source) => vec![sight.function(stage, source), sight.function(stage.saturating_sub(1), source)],
        None => {
            sight.timeline.foreign_page(tables.str(mapping.file), tables.str(mapping.source_name)).into_iter().collect()
        }
    };
    let value =
        |page: &Page| origin.map_or_else(|| page.symbol().map(|_| page.global().into()), |origin| page.local(origin));
    pages.into_iter().find_map(|page| value(&page).map(|value| (page, value)))
}

fn source_name(sight: &Sight<'_>, stage: usize, mapping: &Mapping<'_>) -> Text {
    let tables = &sight.timeline.stages[stage].module.tables;
    let name = short_name(tables, mapping.source_name);
    if mapping.file.is_some() { name.aside(" of ").and(demangle::printable(tables.str(mapping.file))) } else { name }
}

fn short_name(tables: &Tables, name: StrId) -> Text {
    let symbol = tables.str(name);
    Text::new(
        Class::Global,
        format_args!("@{}", demangle::generic_name(symbol).unwrap_or_else(|| demangle::printable(symbol))),
    )
    .shortened(100)
}

/// One link in the chain of copies that led to a local, or to a whole global.
struct Descent<'a> {
    stage: usize,
    mapping: Mapping<'a>,
    /// What it is a copy of, in the mapping's source.
    from: Option<Origin>,
}

/// The copies that led to a local of the cursor's function, or without one to the function itself, latest first.
fn ancestry<'a>(sight: &Sight<'a>, origin: Option<Origin>) -> impl Iterator<Item = Descent<'a>> {
    const MAX_DEPTH: usize = 16;
    let copy_into = move |global: GlobalId, origin: Option<Origin>, latest: usize| {
        mappings(sight, global).filter(|(stage, _)| *stage <= latest).find_map(|(stage, mapping)| {
            let from = match origin {
                Some(origin) if mapping.how == How::Inlined && origin < first_new_origin(sight, stage, global) => None,
                Some(origin) => mapping.source_of(origin).map(Some),
                None => mapping.keeps_origins().then_some(None),
            }?;
            Some(Descent { stage, mapping, from })
        })
    };
    let earlier = move |copy: &Descent<'a>| copy_into(copy.mapping.source.some()?, copy.from, copy.stage);
    std::iter::successors(copy_into(sight.page.global(), origin, usize::MAX), earlier).take(MAX_DEPTH)
}

/// The locals of other functions that this one of the cursor's function is a copy of, nearest first.
pub(super) fn originals(sight: &Sight<'_>, origin: Origin) -> Vec<(GlobalId, Origin)> {
    ancestry(sight, Some(origin)).filter_map(|copy| copy.mapping.source.some().zip(copy.from)).collect()
}

/// Follows the line back through every copy that led to it.
fn sources(sight: &Sight<'_>, origin: Option<Origin>, sheet: &mut Sheet) {
    for Descent { stage, mapping, from } in ancestry(sight, origin) {
        let found = source_page(sight, stage, &mapping, from);
        // A whole copy keeps every origin, so only its source can tell what came later.
        if found.is_none() && mapping.keeps_origins() && source_page(sight, stage, &mapping, None).is_some() {
            return;
        }
        let title = Text::new(Class::Heading, format_args!("{} from ", mapping.how.name()))
            .join(&source_name(sight, stage, &mapping));
        sheet.line(title.aside(format_args!(" by {}", sight.timeline.stages[stage].name)));
        if let Some((page, value)) = found {
            sheet.code("  source ", &page, value);
            let line = page.listing.lines_of(value).start;
            sheet.companion.get_or_insert(Companion { page, line, is_source: true });
        }
        let before = sight.function(stage.saturating_sub(1), mapping.receiver);
        if let Some(call) = mapping.call.and_then(|call| before.local(call)) {
            sheet.code("  for    ", &before, call);
        }
    }
}

fn decisions(sight: &Sight<'_>, call: Origin, sheet: &mut Sheet) {
    let global = sight.page.global();
    for (number, stage) in sight.timeline.recorded() {
        let Some(decision) = Decision::of(&stage.notes, global).filter(|decision| decision.call == call).last() else {
            continue;
        };
        let class = if decision.refusal.is_some() { Class::Bad } else { Class::Good };
        let text = Text::new(Class::Heading, "This call is ")
            .then(class, decision.explanation())
            .aside(format_args!(" by {}", stage.name));
        let mapping = Mapping::into_global(&stage.notes, global).find(|mapping| mapping.call == Some(call));
        let page = sight.in_stage(number);
        let first = mapping.and_then(|mapping| first_copy(sight, number, &page, &mapping));
        sheet.link(text, first.and_then(|first| page.place(first)));
        if let Some(first) = first {
            let line = page.listing.lines_of(first).start;
            sheet.companion.get_or_insert(Companion { page, line, is_source: false });
        }
    }
}

/// The first instruction of `page` that a mapping of this stage brought.
fn first_copy(sight: &Sight<'_>, stage: usize, page: &Page, mapping: &Mapping<'_>) -> Option<Value> {
    let (view, _) = page.body()?;
    let is_instruction = |value: &Value| value.as_inst().is_some_and(|inst| !view.opcode(inst).is_debug_record());
    let first_new = first_new_origin(sight, stage, page.global());
    let copies = mapping.pairs().filter_map(|(_, copy)| copy.origin()).filter(|&origin| origin >= first_new);
    copies.filter_map(|origin| page.local(origin)).filter(is_instruction).min()
}

/// The copies that were made of the line, or of the whole function.
fn copies(sight: &Sight<'_>, origin: Option<Origin>, sheet: &mut Sheet) {
    const MAX_RECEIVERS: usize = 20;
    let source = sight.page.global();
    for (number, stage) in sight.timeline.recorded() {
        let mut receivers: Vec<GlobalId> =
            sight.timeline.summaries.ask(number).into_iter().flat_map(|summary| summary.receivers(source)).collect();
        receivers.sort_by_key(|&receiver| receiver != sight.partner);
        for &receiver in receivers.iter().take(MAX_RECEIVERS) {
            let page = sight.function(number, receiver);
            for mapping in Mapping::into_global(&stage.notes, receiver)
                .filter(|mapping| mapping.source == source && page.symbol().is_some())
            {
                let copy = match origin.map(|origin| mapping.copy_of(origin)) {
                    Some(Some(Item::Shared(constant))) => Some(constant),
                    Some(copy) => copy.and_then(Item::origin).and_then(|origin| page.local(origin)),
                    None => first_copy(sight, number, &page, &mapping).or(Some(receiver.into())),
                };
                let Some(copy) = copy else { continue };
                sheet.line(
                    Text::new(Class::Heading, format_args!("{} into ", mapping.how.name()))
                        .join(&page.name(receiver.into())),
                );
                sheet.code("  as ", &page, copy);
                if sheet.companion.is_none() && copy.as_const().is_none() {
                    sheet.companion = Some(Companion {
                        line: page.listing.lines_of(copy).start,
                        page: page.clone(),
                        is_source: false,
                    });
                }
            }
        }
        if receivers.len() > MAX_RECEIVERS {
            sheet.note(format_args!("and into {} more functions", receivers.len() - MAX_RECEIVERS));
        }
    }
}

/// The function's inlined calls and remaining slots, to jump to.
fn overview(sight: &Sight<'_>, sheet: &mut Sheet) {
    let inlined: Vec<_> =
        mappings(sight, sight.page.global()).filter(|(_, mapping)| mapping.how == How::Inlined).collect();
    if !inlined.is_empty() {
        sheet.heading("Inlined into this function");
    }
    for (stage, mapping) in inlined.into_iter().take(MAX_LISTED) {
        let (page, name) = (sight.in_stage(stage.max(sight.page.number)), mapping.source_name);
        let first = first_copy(sight, stage, &page, &mapping);
        sheet.lazy(first.and_then(|first| page.place(first)), 1, move || {
            let line = first.map(|first| format!(" at {}", page.listing.lines_of(first).start + 1));
            Text::plain("  ").join(&short_name(page.tables(), name)).aside(line.unwrap_or_default())
        });
    }
    slots::overview(sight, sheet);
}
