//! The blocks around the cursor, and their dominators.

use ecsir_engine::*;

use super::{MAX_LISTED, Sheet, Sight};
use crate::page::{Flow, Page};
use crate::text::{Class, Text, counted};

pub(super) fn headers(page: &Page) -> Vec<Value> {
    let Some(flow) = page.flow() else { return Vec::new() };
    flow.cfg.blocks().iter().filter(|&&block| flow.loops.is_header(block)).map(|&block| block.into()).collect()
}

pub(super) fn write(sight: &Sight<'_>, sheet: &mut Sheet) {
    const MAX_SECOND_HAND: usize = 3;
    let page = &sight.cursor.page;
    let (Some((view, func)), Some(flow)) = (page.body(), page.flow()) else {
        return sheet.note("Only a function with a body has control flow.");
    };
    let Flow { cfg, dominators, loops } = flow;
    let block = page.block_of(sight.cursor.entity).unwrap_or(view.func(func).entry);
    let add = |sheet: &mut Sheet, lead: &str, other: BlockId, remark: String| {
        let (own, lead) = (page.clone(), Text::faint(lead));
        sheet.lazy(page.place(other.into()), 1, move || lead.join(&own.name(other.into())).aside(remark));
    };
    let edge = |from: BlockId, to: BlockId| {
        let is_back = cfg.is_reachable(from) && dominators.dominates(to, from);
        let marks = [(is_back, "  back edge"), (loops.depth(to) < loops.depth(from), "  leaves the loop")];
        marks.iter().filter(|mark| mark.0).map(|mark| mark.1).collect::<String>()
    };
    let distinct = |blocks: &[BlockId]| {
        let mut seen = ahash::AHashSet::new();
        blocks.iter().copied().filter(|&block| seen.insert(block)).take(MAX_LISTED).collect::<Vec<_>>()
    };

    // Many predecessors would push the block itself out of sight, so all but the first few come last.
    const MAX_ABOVE: usize = 4;
    let predecessors = distinct(cfg.predecessors(block));
    let (above, below) = predecessors.split_at(predecessors.len().min(MAX_ABOVE));
    for (place, &from) in above.iter().enumerate() {
        let idom = if dominators.parent(block) == Some(from) { "  dominates" } else { "" };
        add(sheet, if place == 0 { "╭─ " } else { "├─ " }, from, edge(from, block) + idom);
    }
    if !below.is_empty() {
        sheet.note(format_args!("├─ and {} more, listed below", below.len()));
    }
    let mut about = format!("  {}", counted(view.insts(block).count(), "instruction"));
    match loops.depth(block) {
        _ if !cfg.is_reachable(block) => about += ", unreachable",
        0 => {}
        depth => about += &format!(", {} a loop of depth {depth}", if loops.is_header(block) { "heads" } else { "in" }),
    }
    sheet.line(Text::new(Class::Heading, "█ ").join(&page.name(block.into())).and(about));
    let successors = distinct(cfg.successors(block));
    for (place, &to) in successors.iter().enumerate() {
        let is_last = place + 1 == successors.len();
        let role = match (view.opcode(view.block(block).last), successors.len(), place) {
            (Opcode::Br, 2, _) => ["  if true", "  if false"][place],
            (Opcode::Invoke, 2, _) => ["  on return", "  on unwinding"][place],
            (Opcode::Switch, _, 0) => "  by default",
            _ => "",
        };
        add(sheet, if is_last { "╰─▶ " } else { "├─▶ " }, to, role.to_owned() + &edge(block, to));
        let next =
            if successors.len() <= MAX_SECOND_HAND && to != block { distinct(cfg.successors(to)) } else { Vec::new() };
        for (place, &beyond) in next.iter().enumerate().take(MAX_SECOND_HAND) {
            let lead =
                format!("{}   {}─▶ ", if is_last { ' ' } else { '│' }, if place + 1 == next.len() { '╰' } else { '├' });
            add(sheet, &lead, beyond, edge(to, beyond));
        }
    }

    let chain: Vec<_> =
        std::iter::successors(dominators.parent(block), |&above| dominators.parent(above)).take(MAX_LISTED).collect();
    let sections = [
        ("Dominated by, nearest first", &chain[..]),
        ("Immediately dominates", dominators.children(block)),
        ("Further predecessors", below),
    ];
    for (title, blocks) in sections.into_iter().filter(|(_, blocks)| !blocks.is_empty()) {
        sheet.heading(title);
        for &other in blocks.iter().take(MAX_LISTED) {
            add(sheet, "  ", other, if loops.is_header(other) { "  heads a loop".into() } else { String::new() });
        }
    }
}
