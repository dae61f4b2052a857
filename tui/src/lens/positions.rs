//! The positions of a function or call, with the facts at each and what proves or blocks them.

use std::rc::Rc;

use ecsir_engine::position::Position;
use ecsir_engine::*;
use ecsir_systems::attributor::{Blockage, Explanation, Link, Reason, explain, is_explained};
use ecsir_systems::inline::Decision;

use super::{Sheet, Sight, callee, mappings};
use crate::listing::snippet;
use crate::page::Page;
use crate::text::{Class, Text};

pub(super) fn write(sight: &Sight<'_>, sheet: &mut Sheet) {
    let (cursor, here) = (&sight.cursor, &sight.cursor.page);
    let explained: Vec<usize> = sight.timeline.nearest(here.number, is_explained).collect();
    let named = cursor.value.as_global().filter(|&global| function(here, global).is_some());
    let call = here.body().zip(cursor.entity.as_inst()).filter(|((view, _), inst)| view.opcode(*inst).is_call());
    if here.symbol().is_none_or(|global| global.kind != GlobalKind::Function) && named.is_none() {
        return sheet.note("Functions and calls have positions.");
    }
    if explained.is_empty() {
        sheet.offer("attributor", "to deduce facts and see what blocks them");
    }
    match call.filter(|_| named.is_none()) {
        Some(((view, _), inst)) => of_call(sight, &explained, &view, inst, sheet),
        None => of_function(sight, &explained, named.unwrap_or(here.global()), sheet),
    }
}

fn function(page: &Page, global: GlobalId) -> Option<Position> {
    let symbol = diff::symbol(page.module(), global)?;
    (symbol.kind == GlobalKind::Function).then(|| Position::function(global))
}

/// As the first of the `explained` stages that has it, or else as it is declared in view.
fn of_function(sight: &Sight<'_>, explained: &[usize], global: GlobalId, sheet: &mut Sheet) {
    let mut pages = explained.iter().chain([&sight.cursor.page.number]).map(|&stage| sight.in_stage(stage));
    if let Some((scope, page)) = pages.find_map(|page| Some((function(&page, global)?, page))) {
        list(sight, &page, scope, sheet);
    }
}

/// The attributor may have seen the call itself, the call that inlining later copied, or after inlining only the callee.
fn of_call(sight: &Sight<'_>, explained: &[usize], view: &View<'_>, inst: InstId, sheet: &mut Sheet) {
    let (here, origin) = (&sight.cursor.page, view.origin(inst));
    let seen = |(global, origin): (GlobalId, Origin)| {
        explained.iter().find_map(|&stage| {
            let page = sight.function(stage, global);
            let ((view, _), call) = (page.body()?, page.local(origin)?.as_inst()?);
            let scope = view.opcode(call).is_call().then(|| Position::call_site(&view, call))?;
            Some((page, scope))
        })
    };
    if let Some((page, scope)) = seen((here.global(), origin)) {
        return list(sight, &page, scope, sheet);
    }
    if let Some((page, scope)) = mappings::originals(sight, origin).into_iter().find_map(seen) {
        sheet.line(Text::faint("This call is a copy of one in ").join(&page.name(page.global().into())));
        return list(sight, &page, scope, sheet);
    }
    let is_inlined = |(_, stage): &(usize, &Stage)| {
        Decision::of(&stage.notes, here.global()).any(|decision| decision.call == origin && decision.refusal.is_none())
    };
    if !explained.is_empty() {
        sheet.note(match sight.timeline.recorded().find(is_inlined) {
            Some((_, stage)) => format!("{} inlined this call before any fact was deduced about it.", stage.name),
            None => "The attributor never saw this call.".to_owned(),
        });
    }
    list(sight, here, Position::call_site(view, inst), sheet);
    if let Some(callee) = callee(view, inst).filter(|_| !explained.is_empty()) {
        of_function(sight, explained, callee, sheet);
    }
}

/// The positions of one function or call, as `page` has them.
fn list(sight: &Sight<'_>, page: &Rc<Page>, scope: Position, sheet: &mut Sheet) {
    let cursor = &sight.cursor;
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
    let chosen = cursor.page.place(cursor.value).filter(|_| page.subject == cursor.page.subject);
    let chosen = chosen.and_then(|place| page.value_at(place.site)).filter(|value| value.is_local());
    let is_chosen = |position: Position| {
        position.is_argument() && chosen.is_some() && position.associated_value(page.module()) == chosen
    };
    explanations.sort_by_key(|explanation| !is_chosen(explanation.position));
    explanations.iter().for_each(|explanation| facts(sight, page, explanation, sheet));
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
        sheet.note(format_args!("  nothing is deduced: {}", reason.name()));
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
                Some(text) => text.aside(", which ").and(step.reason.name()),
                None => lead.and(' ').and(step.reason.name()),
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
