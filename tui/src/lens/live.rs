//! The values live at the cursor, their ranges, and the pressure along the function.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use ecsir_engine::*;
use ecsir_systems::liveness::{LiveRange, NextUse, NextUses, Use};

use super::{MAX_LISTED, Sheet, Sight, safepoint};
use crate::page::{Memo, Page};
use crate::text::{Class, Text, counted};

/// The names of the gutter's lanes.
pub const LANES: [char; 6] = ['a', 'b', 'c', 'd', 'e', 'f'];

#[derive(Default)]
pub struct Cache {
    pressure: OnceCell<(Vec<usize>, usize)>,
    ranges: Memo<Vec<Range<usize>>>,
    next_uses: Memo<NextUses>,
}

/// How many values are live after each line, and the most that are.
pub fn pressure(page: &Page) -> (&[usize], usize) {
    let (pressure, peak) = page.live.pressure.get_or_init(|| {
        let mut pressure = vec![0; page.listing.len()];
        let (Some((view, func)), Some(liveness)) = (page.body(), page.liveness()) else { return (pressure, 0) };
        for block in view.blocks(func) {
            pressure[page.listing.lines_of(block.into())].fill(liveness.live_in(block).len());
            for (inst, count) in liveness.pressure(&view, block) {
                pressure[page.listing.lines_of(inst.into())].fill(count);
            }
        }
        let peak = pressure.iter().copied().max().unwrap_or(0);
        (pressure, peak)
    });
    (pressure, *peak)
}

/// The lines over which `value` is live, in order.
pub fn ranges(page: &Page, value: Value) -> Rc<Vec<Range<usize>>> {
    page.live.ranges.get(value, || {
        let (Some((view, _)), Some(liveness)) = (page.body(), page.liveness()) else { return Vec::new() };
        let lines = |LiveRange { block, from, to }| {
            let whole = page.block_lines(&view, block);
            let of = |inst: InstId| page.listing.lines_of(inst.into());
            from.map_or(whole.start, |from| of(from).start)..to.map_or(whole.end, |to| of(to).end)
        };
        liveness.ranges(&view, value).into_iter().map(lines).collect()
    })
}

/// A bar whose height is `count` out of `most`.
pub fn bar(count: usize, most: usize) -> char {
    [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][(count * 8).div_ceil(most.max(1)).min(8)]
}

pub(super) fn write(sight: &Sight<'_>, sheet: &mut Sheet) {
    let (page, entity) = (&sight.cursor.page, sight.cursor.entity);
    let (Some((view, func)), Some(liveness)) = (page.body(), page.liveness()) else {
        return sheet.note("Only a function with a body has live values.");
    };
    let block = page.block_of(entity).unwrap_or(view.func(func).entry);
    let mut live: Vec<Value> = match entity.as_inst() {
        Some(inst) => liveness.live_after(&view, inst),
        None => liveness.live_in(block).collect(),
    };
    live.reverse();
    let chosen = Some(sight.cursor.value).filter(|&value| liveness.numbering().get(value).is_some());
    sheet.lanes = chosen
        .into_iter()
        .chain(live.iter().copied().filter(|&value| Some(value) != chosen))
        .take(LANES.len())
        .collect();

    safepoint::write(sight, sheet);
    chart(page, sight.cursor.line, sheet);
    sheet.heading(format_args!(
        "{} live {}",
        counted(live.len(), "value"),
        if entity.as_inst().is_some() { "after this line" } else { "on entry" }
    ));
    for &value in live.iter().take(MAX_LISTED) {
        let lane = sheet.lanes.iter().position(|&shown| shown == value).map_or(' ', |lane| LANES[lane]);
        let own = page.clone();
        sheet.lazy(page.place(value), 1, move || {
            let text = Text::new(Class::Key, format_args!("{lane} ")).join(&own.name(value));
            next_use(&own, value, entity.as_inst(), block)
                .map_or(text.clone(), |next| text.join(&way_text(&own, &next)))
        });
    }
    if let Some(chosen) = chosen.filter(|chosen| !live.contains(chosen)) {
        sheet.link(
            Text::new(Class::Key, format_args!("{} ", LANES[0])).join(&page.name(chosen)).aside("  is not live here"),
            page.place(chosen),
        );
    }
}

fn next_use(page: &Page, value: Value, after: Option<InstId>, block: BlockId) -> Option<NextUse> {
    let ((view, _), cfg) = (page.body()?, &page.liveness()?.cfg);
    let next_uses = page.live.next_uses.get(value, || {
        let uses = page.users(value).into_iter().flat_map(|user| Use::by(&view, user));
        NextUses::new(&view, cfg, value.as_inst(), uses.filter(|&(used, _)| used == value).map(|(_, at)| at))
    });
    match after {
        Some(inst) => next_uses.after(&view, cfg, inst, InstId::index),
        None => next_uses.on_entry(&view, block),
    }
}

/// ` used at 40: store ...`.
pub(super) fn way_text(page: &Page, next: &NextUse) -> Text {
    let line = page.listing.lines_of(next.user.into()).start + 1;
    Text::faint(format_args!(" used at {line}: ")).join(&page.definition(next.user.into()))
}

fn chart(page: &Page, line: usize, sheet: &mut Sheet) {
    const COLUMNS: usize = 32;
    let (pressure, most) = pressure(page);
    let peak = pressure.iter().position(|&count| count == most).unwrap_or(0);
    let step = pressure.len().div_ceil(COLUMNS);
    let column = |text: Text, (column, counts): (usize, &[usize])| {
        let class = if column == line / step { Class::Bad } else { Class::Local };
        text.then(class, bar(counts.iter().copied().max().unwrap_or(0), most))
    };
    let chart =
        pressure.chunks(step).enumerate().fold(Text::faint("Pressure "), column).aside(format_args!(" peak {most}"));
    sheet.link(chart, Some(page.place_of_line(peak)));
}
