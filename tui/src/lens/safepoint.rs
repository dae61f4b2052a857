//! What a safepoint relocates, and why each pointer is there.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use ecsir_engine::*;
use ecsir_systems::liveness::NextUse;
use ecsir_systems::safepoints::{CopyKind, Explainer, Reasons, Record, Records};

use super::{MAX_LISTED, Sheet, Sight, Target, callee, live};
use crate::page::Page;
use crate::text::{Class, Text, counted};

const PASS: &str = "rewrite-statepoints-for-gc";

type SharedExplainer<'a> = RefCell<Option<Explainer<'a>>>;

self_cell::self_cell! {
    /// An explainer with the stage that it borrows.
    struct Explained {
        owner: Arc<Stage>,
        #[not_covariant]
        dependent: SharedExplainer,
    }
}

#[derive(Default)]
pub struct Cache {
    records: OnceCell<Records>,
    explained: OnceCell<Explained>,
}

fn records(page: &Page) -> Option<&Records> {
    let (view, func) = page.body()?;
    Some(page.safepoints.records.get_or_init(|| Records::decode(&view, func, &page.stage.notes)))
}

/// The way to a use of `value` from the safepoint with this number.
pub fn next_use(page: &Page, number: usize, value: Value) -> Option<NextUse> {
    let record = records(page)?.safepoints.get(number)?;
    let explained = page.safepoints.explained.get_or_init(|| {
        Explained::new(page.stage.clone(), |stage| {
            let body = stage.module.body(page.global());
            RefCell::new(body.zip(records(page)).map(|((view, func), records)| Explainer::new(view, func, records)))
        })
    });
    explained.with_dependent(|_, explainer| explainer.borrow_mut().as_mut()?.next_use(record, value))
}

/// The cursor's function in the nearest stage that rewrote it.
fn rewritten(sight: &Sight<'_>) -> Option<Rc<Page>> {
    let is_record =
        |note: Note<'_>| matches!(note.kind, NoteKind::Safepoint | NoteKind::NotSafepoint | NoteKind::Relocated);
    let was_rewritten = |stage: &Stage| stage.notes.of(sight.page.global()).next().is_some_and(is_record);
    Some(sight.in_stage(sight.timeline.nearest(sight.page.number, was_rewritten).next()?))
}

/// The statepoints of a page whose own stage made any.
pub(super) fn subjects(page: &Page) -> Option<Vec<Value>> {
    let safepoints = &records(page).filter(|records| !records.safepoints.is_empty())?.safepoints;
    Some(safepoints.iter().map(|record| record.tokens.statepoint.into()).collect())
}

pub(super) fn write(sight: &Sight<'_>, sheet: &mut Sheet) {
    let here = &sight.cursor.page;
    let (Some(inst), Some((view, func))) = (sight.cursor.entity.as_inst(), here.body()) else { return };
    let Some(page) = rewritten(sight) else {
        if view.symbol(func).gc.is_some() && sight.timeline.stages.iter().all(|stage| stage.name != PASS) {
            sheet.offer(PASS, "to see safepoints");
        }
        return;
    };
    let (Some(inst), Some(records)) = (page.local(view.origin(inst)).and_then(Value::as_inst), records(&page)) else {
        return;
    };
    let has = |record: &Record| {
        [record.call, record.tokens.statepoint].contains(&inst)
            || record.tokens.unwind == Some(inst)
            || record.live.iter().any(|root| root.relocated == Some(inst) || root.unwound == Some(inst))
    };
    if let Some(number) = records.safepoints.iter().position(has) {
        let chosen = here.origin(sight.cursor.value).and_then(|origin| page.local(origin));
        explain(
            &page,
            records,
            number,
            chosen.map(|chosen| original(records, chosen)),
            page.number != here.number,
            sheet,
        );
    } else if let Some((_, exemption)) = records.exempt.iter().find(|exempt| exempt.0 == inst) {
        sheet.line(Text::new(Class::Heading, "Not a safepoint: ").and(exemption.reason()));
    }
}

/// The pointer that `value` stands in for, or else itself.
fn original(records: &Records, value: Value) -> Value {
    records.copies.iter().find(|copy| Value::from(copy.inst) == value).map_or(value, |copy| copy.original)
}

/// The `chosen` pointer comes first.
fn explain(
    page: &Rc<Page>,
    records: &Records,
    number: usize,
    chosen: Option<Value>,
    is_elsewhere: bool,
    sheet: &mut Sheet,
) {
    let record = &records.safepoints[number];
    let called = page.body().and_then(|(view, _)| callee(&view, record.tokens.statepoint));
    let title = Text::new(Class::Heading, "Safepoint ")
        .join(&called.map_or_else(Text::default, |callee| page.name(callee.into()).and(' ')));
    let stage = if is_elsewhere { format!(" in {}", page.stage.name) } else { String::new() };
    let title = title.aside(format_args!("relocates {}{stage}", counted(record.live.len(), "pointer")));
    sheet.link(title, page.place(record.tokens.statepoint.into()).filter(|_| is_elsewhere));
    let mut roots = record.live.clone();
    roots.sort_by_key(|root| Some(root.value) != chosen);
    for root in roots.into_iter().take(MAX_LISTED) {
        let own = page.clone();
        sheet.lazy(page.place(root.value), 2, move || {
            let text = Text::plain(' ').join(&own.name(root.value));
            let text = if root.base == root.value {
                text.aside(" base")
            } else {
                text.aside(" derived from ").join(&own.name(root.base))
            };
            let edges = [(" → ", root.relocated), (", on unwinding → ", root.unwound)];
            edges
                .into_iter()
                .filter_map(|(edge, new)| Some((edge, new?)))
                .fold(text, |text, (edge, new)| text.aside(edge).join(&own.name(new.into())))
        });
        if root.reasons.intersects(Reasons::USED_LATER | Reasons::UNWIND) {
            let own = page.clone();
            sheet.lazy(None, 2, move || {
                next_use(&own, number, root.value)
                    .map_or_else(|| Text::faint("   needed later"), |next| why_live(&own, &next))
            });
            sheet.lead_to(Target::NextUse(page.place_of_line(0), number, root.value));
        }
        if root.reasons.contains(Reasons::ARGUMENT) {
            sheet.note("   passed to the call");
        }
        if root.reasons.contains(Reasons::BASE) {
            let pairs =
                record.live.iter().map(|other| (other.value, other.base)).chain(record.rematerialised.iter().copied());
            let derived = pairs.filter(|&(derived, base)| base == root.value && derived != base).take(4);
            sheet.line(
                derived
                    .fold(Text::faint("   the base of"), |text, (derived, _)| text.and(' ').join(&page.name(derived))),
            );
        }
    }
    for &(value, base) in record.rematerialised.iter().take(MAX_LISTED) {
        let text = Text::plain(' ').join(&page.name(value)).aside(" is rematerialised from ").join(&page.name(base));
        sheet.link(text, page.place(value));
    }
    for &value in record.constants.iter().take(MAX_LISTED) {
        sheet.link(
            Text::plain(' ').join(&page.name(value)).aside(" comes from constants, and never moves"),
            page.place(value),
        );
    }
}

fn why_live(page: &Page, next: &NextUse) -> Text {
    let way = match next.path[..] {
        [] => Text::default(),
        [only] => Text::faint(" in ").join(&page.name(only.into())).aside(','),
        [first, ref rest @ ..] => Text::faint(" by way of ")
            .join(&page.name(first.into()))
            .aside(format_args!(" and {},", counted(rest.len(), "more block"))),
    };
    Text::plain("  ").join(&way).join(&live::way_text(page, next))
}

/// A pointer with its relocations, from any one of them.
pub(super) fn write_copies(sight: &Sight<'_>, origin: Origin, sheet: &mut Sheet) {
    let Some(page) = rewritten(sight) else { return };
    let (Some(value), Some(records)) = (page.local(origin), records(&page)) else { return };
    let original = original(records, value);
    let copies: Vec<_> = records.copies.iter().filter(|copy| copy.original == original).collect();
    if copies.is_empty() {
        return;
    }
    sheet.link(
        page.name(original)
            .then(Class::Heading, format_args!(" has {}", counted(copies.len(), "stand-in")))
            .aside(" after safepoints"),
        page.place(original),
    );
    for copy in copies.into_iter().take(MAX_LISTED) {
        let kind = match copy.kind {
            CopyKind::Relocated => "  relocated ",
            CopyKind::Rematerialised => "  rematerialised ",
            CopyKind::Merged => "  merged ",
        };
        sheet.code(kind, &page, copy.inst.into());
    }
}
