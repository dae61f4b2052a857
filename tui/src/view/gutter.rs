//! What is drawn left of the code: loop depth with branch arrows, or pressure with live ranges.

use std::ops::Range;

use ecsir_engine::*;

use crate::lens::live::{self, LANES};
use crate::page::Page;
use crate::text::{Class, Text};

const ARROW_LANES: usize = 4;

/// The width of a gutter of arrows.
pub const ARROWS: usize = ARROW_LANES + 2;

/// The width of a gutter of live ranges.
pub const RANGES: usize = LANES.len() + 5;

/// A branch, by its lines.
struct Arrow {
    from: usize,
    to: usize,
    is_chosen: bool,
}

impl Arrow {
    fn lines(&self) -> Range<usize> {
        self.from.min(self.to)..self.from.max(self.to) + 1
    }
}

/// The branches that have an end in sight, each in a lane where there is room. Those of the cursor's block go first.
pub struct Arrows([Vec<Arrow>; ARROW_LANES]);

impl Arrows {
    pub fn new(page: &Page, visible: Range<usize>, cursor: Option<usize>) -> Self {
        const MAX_PER_BLOCK: usize = 64;
        let mut lanes: [Vec<Arrow>; ARROW_LANES] = Default::default();
        let (Some((view, _)), Some(flow)) = (page.body(), page.flow()) else { return Self(lanes) };
        let chosen = cursor.and_then(|line| page.block_of(page.listing.entity(line)));
        let mut blocks: Vec<BlockId> = visible.filter_map(|line| page.block_of(page.listing.entity(line))).collect();
        blocks.dedup();
        let mut edges = Vec::new();
        for block in blocks {
            edges.extend(flow.cfg.successors(block).iter().take(MAX_PER_BLOCK).map(|&to| (block, to)));
            edges.extend(flow.cfg.predecessors(block).iter().take(MAX_PER_BLOCK).map(|&from| (from, block)));
        }
        edges.sort_unstable();
        edges.dedup();
        let arrow = |(from, to): (BlockId, BlockId)| Arrow {
            from: page.block_lines(&view, from).end - 1,
            to: page.listing.lines_of(to.into()).start,
            is_chosen: chosen == Some(from) || chosen == Some(to),
        };
        // Falling through to the next line needs no arrow.
        let mut arrows: Vec<Arrow> = edges.into_iter().map(arrow).filter(|arrow| arrow.to != arrow.from + 1).collect();
        arrows.sort_by_key(|arrow| (!arrow.is_chosen, arrow.lines().len()));
        for arrow in arrows {
            let is_clear =
                |other: &Arrow| other.lines().end <= arrow.lines().start || arrow.lines().end <= other.lines().start;
            if let Some(lane) = lanes.iter_mut().rev().find(|lane| lane.iter().all(is_clear)) {
                lane.push(arrow);
            }
        }
        Self(lanes)
    }

    pub fn at(&self, page: &Page, line: usize) -> Text {
        let depth = page
            .block_of(page.listing.entity(line))
            .zip(page.flow())
            .map_or(0, |(block, flow)| flow.loops.depth(block));
        let mut text =
            Text::new(Class::Keyword, if depth == 0 { ' ' } else { char::from_digit(depth, 10).unwrap_or('+') });
        let class = |arrow: &Arrow| if arrow.is_chosen { Class::Local } else { Class::Faint };
        let mut ending: Option<&Arrow> = None;
        for lane in &self.0 {
            let arrow = lane.iter().find(|arrow| arrow.lines().contains(&line));
            text = match (arrow, ending) {
                (Some(arrow), _) if arrow.from == line || arrow.to == line => {
                    let corners = if ending.is_some() { ['┬', '┴'] } else { ['╭', '╰'] };
                    ending = ending.filter(|outer| outer.is_chosen).or(Some(arrow));
                    text.then(class(arrow), corners[usize::from(line != arrow.lines().start)])
                }
                (Some(arrow), None) => text.then(class(arrow), '│'),
                (Some(_), Some(outer)) => text.then(class(outer), '┼'),
                (None, Some(outer)) => text.then(class(outer), '─'),
                (None, None) => text.and(' '),
            };
        }
        match ending {
            Some(arrow) => text.then(class(arrow), if arrow.to == line { '▶' } else { '─' }),
            None => text.and(' '),
        }
    }
}

/// The pressure after a line, and a lane for each of `values`. The cursor's line names the lanes.
pub fn ranges(page: &Page, values: &[Value], line: usize, is_cursor: bool) -> Text {
    let Some((pressure, peak)) = live::pressure(page) else { return Text::default() };
    let mut text =
        Text::faint(format_args!("{:3}", pressure[line].min(999))).aside(live::bar(pressure[line], peak)).and(' ');
    for (lane, &value) in values.iter().enumerate() {
        let ranges = live::ranges(page, value);
        let is_live = |line: usize| {
            ranges.get(ranges.partition_point(|range| range.end <= line)).is_some_and(|range| range.contains(&line))
        };
        let mark = match (is_live(line.wrapping_sub(1)), is_live(line), is_live(line + 1)) {
            (_, false, _) => ' ',
            _ if is_cursor => LANES[lane],
            _ if page.listing.entity(line) == value => '●',
            (true, _, true) => '│',
            (false, _, _) => '╷',
            (true, _, false) => '╵',
        };
        text = text.then(if is_cursor || lane == 0 { Class::Key } else { Class::Faint }, mark);
    }
    text
}
