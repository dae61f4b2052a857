//! `ecsir show stats --row`: the code that a row counts.

use std::io::{self, Write};

use ecsir::Module;
use ecsir::engine::stats::{Code, Entry, Totals};
use ecsir::engine::text::write::Printer;
use ecsir::engine::{GlobalId, InstId};
use serde::Serialize;

use super::labels::Labels;
use super::query::{Report, Symbol};

#[derive(Default, Serialize)]
pub struct Members {
    globals: Vec<Holder>,
    /// Nodes, types and whatever else is no global.
    lines: Vec<String>,
    left_out: usize,
}

/// A global that is a member, or has some.
#[derive(Serialize)]
struct Holder {
    #[serde(flatten)]
    symbol: Symbol,
    /// How many of its instructions the row counts.
    count: usize,
    /// The first of those, unless the row counts them all.
    instructions: Vec<String>,
}

impl Members {
    /// At most `top` globals or lines, and as many instructions of each.
    pub fn new(module: &Module, globals: &[GlobalId], entries: &[&Entry], top: usize) -> Self {
        let (mut members, mut found) = (Self::default(), 0);
        for entry in entries {
            let room = top.saturating_sub(found);
            found += match entry.group.code(module, globals) {
                Code::Globals(ids) => {
                    members.globals.extend(ids.iter().take(room).map(|&id| Holder::whole(module, id)));
                    ids.len()
                }
                Code::Instructions(functions) => {
                    let first = functions.iter().take(room);
                    members.globals.extend(first.filter_map(|(id, insts)| Holder::of(module, *id, insts, top)));
                    functions.len()
                }
                Code::Nodes(nodes) => {
                    let mut printer = Printer::new(module);
                    members.lines.extend(nodes.iter().take(room).map(|&node| printer.node(node).take_text()));
                    nodes.len()
                }
                Code::Lines(lines) => {
                    members.lines.extend(lines.iter().take(room).cloned());
                    lines.len()
                }
            };
        }
        Self { left_out: found.saturating_sub(top), ..members }
    }
}

impl Holder {
    fn whole(module: &Module, id: GlobalId) -> Self {
        let count = Totals::new(module, &[id]).instructions as usize;
        Self { symbol: Symbol::new(module, id), count, instructions: Vec::new() }
    }

    fn of(module: &Module, id: GlobalId, insts: &[InstId], top: usize) -> Option<Self> {
        let (view, func) = module.body(id)?;
        let mut labels = Labels::new(module, view, func);
        let instructions = insts.iter().take(top).map(|&inst| labels.text(inst)).collect();
        Some(Self { symbol: Symbol::new(module, id), count: insts.len(), instructions })
    }
}

impl Report for Members {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for Holder { symbol, count, instructions } in &self.globals {
            writeln!(out, "{:>7}  {symbol}", if *count == 0 { String::new() } else { count.to_string() })?;
            instructions.iter().try_for_each(|text| writeln!(out, "{:11}{text}", ""))?;
            if (1..*count).contains(&instructions.len()) {
                writeln!(out, "{:11}... and {} more", "", count - instructions.len())?;
            }
        }
        self.lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
        if self.left_out > 0 { writeln!(out, "{:>7}  and {} more", "...", self.left_out) } else { Ok(()) }
    }
}
