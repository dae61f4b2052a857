//! `ecsir show stats`.

use std::cmp::Reverse;
use std::io::{self, Write};

use ecsir::engine::demangle::printable;
use ecsir::engine::stats::{self, Grouping, Stats, Totals};
use ecsir::engine::{GlobalId, Site, diff};
use ecsir::{Diagnostic, Module, Stage};
use serde::Serialize;

use super::members::Members;
use super::query::{Extent, Query, Report, Subject};
use crate::cli::Outcome;

/// How many rows of each table text has, unless `--top` says otherwise.
const DEFAULT_TOP: usize = 15;

/// Of more stages than this, text has only the first, the last, and those that changed the size most.
const MANY_STAGES: usize = 100;

/// What makes the module large, and how its size changed from stage to stage
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    query: Query,
    /// How many rows of each table to give [default: 15, or all with --json]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Only this table
    #[arg(long, value_name = "TABLE")]
    by: Option<By>,
    /// List the code that this row of the table counts: a generic's copies, an opcode's instructions and so on
    #[arg(long, value_name = "NAME", requires = "by")]
    row: Option<String>,
}

/// In the order of [`Grouping::ALL`].
#[derive(Clone, Copy, clap::ValueEnum)]
enum By {
    Section,
    Opcode,
    Metadata,
    Function,
    Generic,
    Inlined,
    File,
}

#[derive(Serialize)]
struct Sizes {
    text_bytes: u64,
    stages: Vec<StageSize>,
    tables: Vec<Table>,
    #[serde(skip)]
    top: usize,
}

#[derive(Serialize)]
struct StageSize {
    stage: usize,
    pass: String,
    functions: i64,
    blocks: i64,
    instructions: i64,
    debug_records: i64,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes_change: Option<i64>,
    /// The symbol to give `--func` to see the row's code.
    #[serde(skip_serializing_if = "Option::is_none")]
    symbol: Option<String>,
}

pub fn run(Args { query, top, by, row: wanted }: Args) -> Outcome {
    let top = top.unwrap_or(if query.json { usize::MAX } else { DEFAULT_TOP });
    if let (Some(by), Some(name)) = (by, wanted) {
        return query.answer(Extent::Stage, |subject| {
            let entries = measure(subject, subject.stage()).breakdowns.swap_remove(by as usize).entries;
            let groups = find_rows(&entries, &name, by)?;
            Ok(Members::new(subject.module(), subject.globals(), &groups, top))
        });
    }
    query.answer(Extent::History, |subject| {
        let mut stats = measure(subject, subject.stage());
        if let [.., before, _] = &subject.stages[..] {
            stats.compare_with(&measure(subject, before));
        }
        let table = |stats::Breakdown { grouping, entries }| Table {
            by: Grouping::name(grouping),
            unit: grouping.unit(),
            rows_left_out: entries.len().saturating_sub(top),
            rows: entries.into_iter().take(top).map(|entry| row(subject.module(), entry)).collect(),
        };
        let is_wanted =
            |breakdown: &stats::Breakdown| by.is_none_or(|by| Grouping::ALL[by as usize] == breakdown.grouping);
        let totals = Totals::of_stages(&subject.stages, subject.narrowed());
        let stages = subject.stages.iter().zip(totals).enumerate();
        Ok(Sizes {
            text_bytes: stats.text_bytes,
            stages: stages.map(|(number, (stage, totals))| stage_size(number, stage, totals, &subject.named)).collect(),
            tables: stats.breakdowns.into_iter().filter(is_wanted).map(table).collect(),
            top,
        })
    })
}

fn measure(subject: &Subject, Stage { module, .. }: &Stage) -> Stats {
    if subject.named.is_empty() {
        return Stats::of_module(module);
    }
    let present = subject.named.iter().copied().filter(|&id| diff::symbol(module, id).is_some());
    Stats::of_globals(module, &present.collect::<Vec<_>>())
}

/// The rows called `name`, or else those whose last parts it is, if they have one name.
fn find_rows<'a>(entries: &'a [stats::Entry], name: &str, by: By) -> Result<Vec<&'a stats::Entry>, Diagnostic> {
    const SUGGESTIONS: usize = 5;
    let called = |name: &str| entries.iter().filter(|entry| entry.name == name).collect::<Vec<_>>();
    let ends_so = |entry: &&stats::Entry| entry.name.strip_suffix(name).is_some_and(|rest| rest.ends_with([':', '/']));
    let (exact, ending) = (called(name), entries.iter().filter(ends_so).collect::<Vec<_>>());
    match ending.first() {
        _ if !exact.is_empty() => Ok(exact),
        Some(first) if ending.iter().all(|entry| entry.name == first.name) => Ok(ending),
        _ => {
            let table = Grouping::ALL[by as usize].name();
            let unknown = Diagnostic::new(format_args!("no row of the table by {table} is called `{name}`"));
            let near = entries.iter().filter(|entry| entry.name.contains(name)).take(SUGGESTIONS);
            Err(near.fold(unknown, |unknown, entry| unknown.with_note(format_args!("did you mean `{}`?", entry.name))))
        }
    }
}

fn stage_size(number: usize, stage: &Stage, totals: Totals, named: &[GlobalId]) -> StageSize {
    let Totals { functions, blocks, instructions, debug_records } = totals;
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

fn row(module: &Module, stats::Entry { name, count, bytes, copies, site, growth, .. }: stats::Entry) -> Row {
    let symbol = match site {
        Site::Global(id) | Site::Local(id, _) => Some(printable(module.tables.global_name(id))),
        _ => None,
    };
    let (change, bytes_change) = growth.map(|growth| (growth.count, growth.bytes)).unzip();
    Row { name, count, bytes, copies, change, bytes_change, symbol }
}

impl Sizes {
    /// How many instructions a stage added.
    fn growth(&self, stage: usize) -> Option<i64> {
        Some(self.stages[stage].instructions - self.stages[stage.checked_sub(1)?].instructions)
    }

    fn listed_stages(&self) -> Vec<usize> {
        let len = self.stages.len();
        if len <= MANY_STAGES {
            return (0..len).collect();
        }
        let mut listed: Vec<usize> = (1..len - 1).filter(|&stage| self.growth(stage) != Some(0)).collect();
        listed.sort_by_key(|&stage| Reverse(self.growth(stage).map(i64::abs)));
        listed.truncate(self.top);
        listed.extend([0, len - 1]);
        listed.sort_unstable();
        listed
    }
}

impl Report for Sizes {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "{:>9} {:>9} {:>12} {:>9} {:>13}  stage",
            "functions", "blocks", "instructions", "change", "debug records"
        )?;
        let listed = self.listed_stages();
        for &number in &listed {
            let StageSize { stage, pass, functions, blocks, instructions, debug_records, counters } =
                &self.stages[number];
            let change = signed(self.growth(number));
            write!(
                out,
                "{functions:>9} {blocks:>9} {instructions:>12} {change:>9} {debug_records:>13}  {stage} {pass}"
            )?;
            let counted: Vec<_> =
                counters.iter().map(|counter| format!("{} {}", counter.count, counter.what)).collect();
            if counted.is_empty() { writeln!(out) } else { writeln!(out, ": {}", counted.join(", ")) }?;
        }
        if listed.len() < self.stages.len() {
            writeln!(out, "{:>9} and {} more stages, which changed less", "...", self.stages.len() - listed.len())?;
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
        let grown = optional(has_change, "change");
        writeln!(out, "\n{:>11}{grown} {:>6} {:>12}{more}  {}", "bytes", "share", self.unit, self.by)?;
        for Row { name, count, bytes, copies, change, bytes_change, .. } in &self.rows {
            let share = 100.0 * *bytes as f64 / text_bytes.max(1) as f64;
            let more = optional(has_change, &signed(*change)) + &optional(has_copies, &copies.unwrap_or(0).to_string());
            let grown = optional(has_change, &signed(*bytes_change));
            writeln!(out, "{bytes:>11}{grown} {share:>5.1}% {count:>12}{more}  {name}")?;
        }
        if self.rows_left_out > 0 { writeln!(out, "{:>11} and {} more", "...", self.rows_left_out) } else { Ok(()) }
    }
}

fn signed(change: Option<i64>) -> String {
    change.filter(|&change| change != 0).map_or_else(String::new, |change| format!("{change:+}"))
}
