//! The values live at the cursor, their ranges, and the pressure along the function.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use ecsir_engine::*;
use ecsir_systems::liveness::{LiveRange, Liveness, NextUse, NextUses, Use};

use super::{MAX_LISTED, Sheet, Sight, safepoint};
use crate::page::{Memo, Page};
use crate::text::{Class, Text, counted};
use crate::timeline::Timeline;

/// The names of the gutter's lanes.
pub const LANES: [char; 6] = ['a', 'b', 'c', 'd', 'e', 'f'];

/// A function of more rows than this is analysed by a job.
const AT_ONCE: usize = 1000;

/// The live sets of a function.
pub struct Analysis {
    liveness: Liveness,
    /// How many values are live on entry to each block and after each instruction.
    pressure: Vec<(Value, usize)>,
}

impl Analysis {
    pub fn new(view: &View<'_>, func: FuncId) -> Self {
        let (liveness, mut pressure) = (Liveness::new(view, func), Vec::new());
        for block in view.blocks(func) {
            pressure.push((block.into(), liveness.live_in(block).len()));
            pressure.extend(liveness.pressure(view, block).into_iter().map(|(inst, count)| (inst.into(), count)));
        }
        Self { liveness, pressure }
    }
}

#[derive(Default)]
pub struct Cache {
    analysis: OnceCell<Arc<Analysis>>,
    pressure: OnceCell<(Vec<usize>, usize)>,
    ranges: Memo<Vec<Range<usize>>>,
    next_uses: Memo<NextUses>,
}

/// The page's live sets, once the panel has them.
fn liveness(page: &Page) -> Option<&Liveness> {
    Some(&page.live.analysis.get()?.liveness)
}

/// The page's live sets, or else a request for them.
fn ask<'a>(timeline: &Timeline, page: &'a Page) -> Option<&'a Liveness> {
    let (view, func) = page.body()?;
    if view.packed_rows(func).len() <= AT_ONCE {
        page.live.analysis.get_or_init(|| Arc::new(Analysis::new(&view, func)));
    } else if liveness(page).is_none() {
        let analysis = timeline.liveness.ask((page.number, page.global()))?;
        page.live.analysis.get_or_init(|| analysis.clone());
    }
    liveness(page)
}

/// How many values are live after each line, and the most that are.
pub fn pressure(page: &Page) -> Option<(&[usize], usize)> {
    let analysis = page.live.analysis.get()?;
    let (pressure, peak) = page.live.pressure.get_or_init(|| {
        let mut pressure = vec![0; page.listing.len()];
        analysis.pressure.iter().for_each(|&(value, count)| pressure[page.listing.lines_of(value)].fill(count));
        let peak = pressure.iter().copied().max().unwrap_or(0);
        (pressure, peak)
    });
    Some((pressure, *peak))
}

/// The lines over which `value` is live, in order.
pub fn ranges(page: &Page, value: Value) -> Rc<Vec<Range<usize>>> {
    page.live.ranges.get(value, || {
        let (Some((view, _)), Some(liveness)) = (page.body(), liveness(page)) else { return Vec::new() };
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
    let Some((view, func)) = page.body() else { return sheet.note("Only a function with a body has live values.") };
    let Some(liveness) = ask(sight.timeline, page) else { return sheet.note("Finding the live values…") };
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
    let ((view, _), cfg) = (page.body()?, &liveness(page)?.cfg);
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
    let Some((pressure, most)) = pressure(page) else { return };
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
