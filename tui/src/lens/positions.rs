//! The positions of a function or call, with the facts at each and what proves or blocks them.

use std::rc::Rc;

use ecsir_engine::position::Position;
use ecsir_engine::*;
use ecsir_systems::attributor::{Blockage, Explanation, Link, Reason, explain, is_explained};

use super::{Sheet, Sight, callee};
use crate::listing::snippet;
use crate::page::Page;
use crate::text::{Class, Text};

pub(super) fn write(sight: &Sight<'_>, sheet: &mut Sheet) {
    let cursor = &sight.cursor;
    let explained = sight.timeline.nearest(cursor.page.number, is_explained);
    let scope_in = |stage: usize| Some((sight.in_stage(stage), scope(sight, &sight.in_stage(stage))?));
    let Some((page, scope)) = explained.and_then(scope_in).or_else(|| scope_in(cursor.page.number)) else {
        return sheet.note("Functions and calls have positions.");
    };
    if explained.is_none() {
        sheet.offer("attributor", "to deduce facts and see what blocks them");
    }
    let mut explanations = explain(&page.stage, scope);
    let subject = match scope.anchor_inst(page.module()) {
        Some((view, inst)) => Text::new(Class::Heading, "Call of ")
            .join(&view.call(inst).map(|call| page.name(call.callee)).unwrap_or_default()),
        None => {
            Text::new(Class::Heading, "Function ").join(&page.name(scope.anchor_scope().unwrap_or_default().into()))
        }
    };
    sheet.line(if page.number == cursor.page.number {
        subject
    } else {
        subject.aside(format_args!(" in {}", page.stage.name))
    });
    // The argument under the cursor comes first.
    let chosen =
        cursor.page.place(cursor.value).and_then(|place| page.value_at(place.site)).filter(|value| value.is_local());
    let is_chosen = |position: Position| {
        position.is_argument() && chosen.is_some() && position.associated_value(page.module()) == chosen
    };
    explanations.sort_by_key(|explanation| !is_chosen(explanation.position));
    explanations.iter().for_each(|explanation| facts(sight, &page, explanation, sheet));
}

/// The function under the cursor, else the call on its line, else the function that it is in, as `page` has them.
fn scope(sight: &Sight<'_>, page: &Page) -> Option<Position> {
    let cursor = &sight.cursor;
    let function = |global: GlobalId| {
        diff::symbol(page.module(), global)
            .filter(|global| global.kind == GlobalKind::Function)
            .map(|_| Position::function(global))
    };
    if let Some(named) = cursor.value.as_global().and_then(function) {
        return Some(named);
    }
    let call = cursor.page.body().zip(cursor.entity.as_inst()).filter(|((view, _), inst)| view.opcode(*inst).is_call());
    let Some(((own, _), inst)) = call else { return function(page.global().some()?) };
    match page.body().zip(page.local(own.origin(inst)).and_then(Value::as_inst)) {
        Some(((view, _), inst)) if view.opcode(inst).is_call() => Some(Position::call_site(&view, inst)),
        _ => function(callee(&own, inst).or(page.global().some())?),
    }
}

fn facts(sight: &Sight<'_>, page: &Rc<Page>, explanation: &Explanation, sheet: &mut Sheet) {
    let Explanation { position, declared, deduced, blocked, opaque } = explanation;
    let attr = |attr: &Attr| snippet(page.module(), |printer| printer.attr(attr));
    let mut title = Text::new(Class::Heading, position.kind().name());
    if let Some(AttrPosition::Param(number)) = position.attr_index() {
        let value = position.associated_value(page.module()).filter(|_| position.anchor_scope() == Some(page.global()));
        title = title
            .then(Class::Heading, format_args!(" {number} "))
            .join(&value.map(|value| page.name(value)).unwrap_or_default());
    }
    let keywords = declared.iter().filter(|declared| !declared.is(AttrKind::Text));
    let listed = keywords.fold(Text::default(), |text, declared| text.and(' ').join(&attr(declared)));
    sheet.line(if listed.string.is_empty() { title } else { title.aside("  declared").join(&listed) });
    if let Some(reason) = opaque.filter(|_| position.is_function_scope()) {
        sheet.note(format_args!("  nothing is deduced: {}", reason.text()));
    }
    for deduction in deduced {
        chain(
            sight,
            page,
            Text::new(Class::Good, format_args!(" ✓ {}", attr(&deduction.attr).string)),
            &deduction.chain,
            sheet,
        );
    }
    // Facts that one thing blocks share a line. Those that few functions could have come last.
    let mut pending: Vec<&Blockage> = blocked.iter().collect();
    pending.sort_by_key(|blockage| matches!(blockage.kind, AttrKind::NoReturn | AttrKind::Returned));
    while let Some(&first) = pending.first() {
        let is_alike = |other: &mut &Blockage| other.is_partial == first.is_partial && course(other).eq(course(first));
        let kinds =
            pending.extract_if(.., is_alike).map(|blockage| blockage.kind.name()).collect::<Vec<_>>().join(", ");
        let (class, verdict) = if first.is_partial { (Class::Label, "~ no stronger") } else { (Class::Bad, "✗") };
        chain(sight, page, Text::new(class, format_args!(" {verdict} {kinds}")), &first.chain, sheet);
    }
}

/// A blockage's chain, whatever kind of fact it is about.
fn course(blockage: &Blockage) -> impl Iterator<Item = (Reason, Option<Position>, Option<Position>)> {
    blockage.chain.iter().map(|link| (link.step.reason, link.step.inst, link.step.on.map(|(on, _)| on)))
}

/// A fact on one line with its first reason, then the reasons behind that. Each leads to its instruction.
fn chain(sight: &Sight<'_>, page: &Rc<Page>, fact: Text, links: &[Link], sheet: &mut Sheet) {
    const MAX_INDENT: usize = 4;
    let mut fact = Some(fact);
    for &Link { depth, step } in links {
        let lead = fact.take().map_or_else(
            || Text::faint(format_args!("   {}↳", " ".repeat(depth.min(MAX_INDENT)))),
            |fact| fact.aside(':'),
        );
        let site =
            step.inst.and_then(|inst| Some((sight.function(page.number, inst.anchor_scope()?), inst.anchor_origin()?)));
        let site = site.and_then(|(holder, origin)| Some((holder.local(origin)?, holder)));
        let (own, place) = (page.clone(), site.as_ref().and_then(|(value, holder)| holder.place(*value)));
        let place = place.or_else(|| page.place(step.on?.0.anchor_scope()?.into()));
        sheet.lazy(place, 3, move || {
            let called = site.as_ref().and_then(|(value, holder)| holder.body()?.0.direct_callee(value.as_inst()?));
            let is_obvious = step.reason == Reason::Calls && site.is_some();
            let text = match site.map(|(value, holder)| lead.clone().and(' ').join(&brief(&holder, value))) {
                Some(text) if is_obvious => text,
                Some(text) => text.aside(", which ").and(step.reason.text()),
                None => lead.and(' ').and(step.reason.text()),
            };
            match step.on.filter(|(on, _)| !(is_obvious && on.is_function_scope())) {
                Some((on, _)) if called.is_some() && on.anchor_scope() == called => match on.attr_index() {
                    Some(AttrPosition::Param(number)) => text.aside(format_args!(" as argument {number}")),
                    _ => text,
                },
                Some((on, kind)) => {
                    text.aside(format_args!(" ({} of ", kind.name())).join(&position_text(&own, on)).aside(')')
                }
                None => text,
            }
        });
    }
    fact.into_iter().for_each(|fact| sheet.line(fact));
}

/// An instruction in a few words.
fn brief(page: &Page, value: Value) -> Text {
    let called = page
        .body()
        .zip(value.as_inst())
        .and_then(|((view, _), inst)| Some((view.opcode(inst), view.call(inst)?.callee)));
    match called {
        Some((opcode, callee)) => Text::new(Class::Opcode, opcode.name()).and(' ').join(&page.name(callee)),
        None => page.definition(value).shortened(40),
    }
}

fn position_text(page: &Page, position: Position) -> Text {
    let part = match position.attr_index() {
        Some(AttrPosition::Param(number)) => format!("argument {number} of "),
        Some(AttrPosition::Return) => "the result of ".to_owned(),
        _ => String::new(),
    };
    Text::faint(part).join(&position.anchor_scope().map(|function| page.name(function.into())).unwrap_or_default())
}
