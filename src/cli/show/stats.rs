//! `ecsir show stats`.

use std::io::{self, Write};

use ecsir::engine::demangle::printable;
use ecsir::engine::stats::{self, Grouping, Stats, Totals};
use ecsir::engine::{GlobalId, Site, diff};
use ecsir::{Module, Stage};
use serde::Serialize;

use super::query::{Extent, Query, Report};
use crate::cli::Outcome;

/// How many rows of each table text has, unless `--top` says otherwise.
const DEFAULT_TOP: usize = 15;

/// What makes the module large, and how its size changed from stage to stage
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    query: Query,
    /// How many rows of each table to give [default: 15, or all with --json]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
}

#[derive(Serialize)]
struct Sizes {
    text_bytes: u64,
    stages: Vec<StageSize>,
    tables: Vec<Table>,
}

#[derive(Serialize)]
struct StageSize {
    stage: usize,
    pass: String,
    functions: u64,
    blocks: u64,
    instructions: u64,
    debug_records: u64,
    counters: Vec<Counter>,
}

#[derive(Serialize)]
struct Counter {
    what: String,
    count: u64,
}

#[derive(Serialize)]
struct Table {
    by: &'static str,
    unit: &'static str,
    rows: Vec<Row>,
    rows_left_out: usize,
}

#[derive(Serialize)]
struct Row {
    name: String,
    count: u64,
    bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    copies: Option<u64>,
    /// Of `count`, since the stage before.
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<i64>,
    /// The symbol to give `--func` to see the row's code.
    #[serde(skip_serializing_if = "Option::is_none")]
    symbol: Option<String>,
}

pub fn run(Args { query, top }: Args) -> Outcome {
    query.answer(Extent::History, |subject| {
        let measure = |stage: &Stage| match &subject.named[..] {
            [] => Stats::of_module(&stage.module),
            named => Stats::of_globals(&stage.module, &present(&stage.module, named)),
        };
        let mut stats = measure(subject.stage());
        if let [.., before, _] = &subject.stages[..] {
            stats.compare_with(measure(before));
        }
        let top = top.unwrap_or(if query.json { usize::MAX } else { DEFAULT_TOP });
        let table = |stats::Breakdown { grouping, entries }| Table {
            by: Grouping::name(grouping),
            unit: grouping.unit(),
            rows_left_out: entries.len().saturating_sub(top),
            rows: entries.into_iter().take(top).map(|entry| row(subject.module(), entry)).collect(),
        };
        Ok(Sizes {
            text_bytes: stats.text_bytes,
            stages: subject
                .stages
                .iter()
                .enumerate()
                .map(|(number, stage)| stage_size(number, stage, &subject.named))
                .collect(),
            tables: stats.breakdowns.into_iter().map(table).collect(),
        })
    })
}

fn present(module: &Module, globals: &[GlobalId]) -> Vec<GlobalId> {
    globals.iter().copied().filter(|&id| diff::symbol(module, id).is_some()).collect()
}

fn stage_size(number: usize, stage: &Stage, named: &[GlobalId]) -> StageSize {
    let globals = if named.is_empty() { stage.module.order.get() } else { named };
    let Totals { functions, blocks, instructions, debug_records } = Totals::new(&stage.module, globals);
    // Counters are of the whole module.
    let counters = stage.counters.iter().filter(|_| named.is_empty());
    let counters =
        counters.map(|counter| Counter { what: printable(counter.what.as_bytes()), count: counter.count }).collect();
    StageSize {
        stage: number,
        pass: printable(stage.name.as_bytes()),
        functions,
        blocks,
        instructions,
        debug_records,
        counters,
    }
}

fn row(module: &Module, stats::Entry { name, count, bytes, copies, site, change }: stats::Entry) -> Row {
    let symbol = match site {
        Site::Global(id) | Site::Local(id, _) => Some(printable(module.tables.global_name(id))),
        _ => None,
    };
    Row { name, count, bytes, copies, change, symbol }
}

impl Report for Sizes {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "{:>9} {:>9} {:>12} {:>9} {:>13}  stage",
            "functions", "blocks", "instructions", "change", "debug records"
        )?;
        let mut previous = None;
        for StageSize { stage, pass, functions, blocks, instructions, debug_records, counters } in &self.stages {
            let change = signed(previous.replace(*instructions).map(|before| *instructions as i64 - before as i64));
            write!(
                out,
                "{functions:>9} {blocks:>9} {instructions:>12} {change:>9} {debug_records:>13}  {stage} {pass}"
            )?;
            let counted: Vec<_> =
                counters.iter().map(|counter| format!("{} {}", counter.count, counter.what)).collect();
            if counted.is_empty() { writeln!(out) } else { writeln!(out, ": {}", counted.join(", ")) }?;
        }
        writeln!(out, "\n{} bytes of text", self.text_bytes)?;
        self.tables
            .iter()
            .filter(|table| !table.rows.is_empty())
            .try_for_each(|table| table.write_text(out, self.text_bytes))
    }
}

impl Table {
    fn write_text(&self, out: &mut dyn Write, text_bytes: u64) -> io::Result<()> {
        let optional = |is_shown: bool, cell: &str| if is_shown { format!(" {cell:>9}") } else { String::new() };
        let (has_change, has_copies) = (self.rows[0].change.is_some(), self.rows[0].copies.is_some());
        let more = optional(has_change, "change") + &optional(has_copies, "copies");
        writeln!(out, "\n{:>11} {:>6} {:>12}{more}  {}", "bytes", "share", self.unit, self.by)?;
        for Row { name, count, bytes, copies, change, .. } in &self.rows {
            let share = 100.0 * *bytes as f64 / text_bytes.max(1) as f64;
            let more = optional(has_change, &signed(*change)) + &optional(has_copies, &copies.unwrap_or(0).to_string());
            writeln!(out, "{bytes:>11} {share:>5.1}% {count:>12}{more}  {name}")?;
        }
        if self.rows_left_out > 0 { writeln!(out, "{:>11} and {} more", "...", self.rows_left_out) } else { Ok(()) }
    }
}

fn signed(change: Option<i64>) -> String {
    change.filter(|&change| change != 0).map_or_else(String::new, |change| format!("{change:+}"))
}
