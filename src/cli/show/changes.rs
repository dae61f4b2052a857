//! `ecsir show changes`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use ahash::AHashMap;
use ecsir::Module;
use ecsir::engine::demangle::printable;
use ecsir::engine::diff::{self, Change, FunctionDiff, GlobalChange, Tally};
use ecsir::engine::text::write::Printer;
use ecsir::engine::{GlobalId, Header, Value};
use rayon::prelude::*;
use serde::Serialize;

use super::query::{Extent, Query, Report, Subject, Symbol};
use crate::cli::failure::warn;
use crate::cli::{Failure, Outcome};

/// What each pass did to each function; with --stage, what that pass did
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    query: Query,
    /// Count the changes without printing them
    #[arg(long)]
    summary: bool,
    /// How many unchanged lines to keep around a change
    #[arg(long, short = 'U', value_name = "N", default_value_t = 2)]
    context: usize,
}

#[derive(Serialize)]
struct Changes {
    /// Only those that changed something.
    stages: Vec<StageChanges>,
}

#[derive(Serialize)]
struct StageChanges {
    stage: usize,
    pass: String,
    /// Whether the stage was matched to the one before by likeness, not by recorded origins.
    inferred: bool,
    /// What limits the trust that an inferred stage deserves.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    caveats: Vec<String>,
    globals: Vec<ChangedGlobal>,
    /// How many lines outside any global differ in an inferred stage.
    module_changes: usize,
    /// Those lines: the target, and metadata.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    module: Vec<ModuleLine>,
}

#[derive(Serialize)]
struct ModuleLine {
    before: Option<String>,
    after: Option<String>,
}

#[derive(Serialize)]
struct ChangedGlobal {
    #[serde(flatten)]
    symbol: Symbol,
    change: &'static str,
    added: usize,
    removed: usize,
    changed: usize,
    moved: usize,
    /// Runs of changed lines with their context.
    hunks: Vec<Vec<Line>>,
}

#[derive(Clone, Serialize)]
struct Line {
    change: &'static str,
    /// `None` for the global's own line.
    origin: Option<usize>,
    before: Option<String>,
    after: Option<String>,
}

pub fn run(args: Args) -> Outcome {
    args.query.answer(Extent::History, |subject| {
        let job = &args.query.job;
        if subject.stages.len() == 1 && !subject.input.is_log() && job.stage.is_none() && !args.query.json {
            return Err(Failure::usage(
                "there is one stage, so nothing to compare: give -passes=LIST, --llvm or more files",
            ));
        }
        // With passes of its own to run, `--stage` may only say where they start.
        let stored = subject.input.stage_names().len();
        let is_one = job.stage.is_some() && (stored == 1 || job.passes.plan()?.pipeline.is_empty());
        let first = if is_one { subject.number.max(1) } else { 1 };
        let changes = |number: usize| subject.input.guard(|| stage_changes(&args, subject, number)).transpose();
        let stages: Vec<_> = (first..=subject.number).into_par_iter().filter_map(changes).collect::<Result<_, _>>()?;
        if stages.is_empty() && subject.input.is_log() && subject.stages[0].name != "input" {
            let gap = subject.input.diagnostic("the log does not show what came before each function's first dump");
            warn(&gap.with_note("give the module that LLVM started from with --original MODULE"));
        }
        Ok(Changes { stages })
    })
}

fn stage_changes(args: &Args, subject: &Subject, number: usize) -> Option<StageChanges> {
    let is_whole = subject.named.is_empty();
    let named: Vec<_> =
        subject.named.iter().copied().filter(|&id| diff::may_differ(&subject.stages[number], id)).collect();
    if !is_whole && named.is_empty() {
        return None;
    }
    // A log's bodies are unpacked when read, and copies free them again.
    let (before, stage) = (&subject.stages[number - 1].module.clone(), subject.stages[number].clone());
    let changed: Vec<_> = match is_whole {
        true => diff::stage(before, &stage),
        false => named.iter().filter_map(|&id| diff::global(before, &stage.module, id)).collect(),
    };
    let mut module = Vec::new();
    if stage.is_inferred() {
        let globals: Vec<_> = changed.iter().map(|change| change.global).collect();
        module.extend(is_whole.then(|| header_changes(before, &stage.module)).into_iter().flatten());
        let nodes = diff::metadata(before, &stage.module, &globals, is_whole);
        let text = |module: &Module, id| Some(Printer::new(module).node(id).take_text());
        module.extend(
            nodes
                .iter()
                .map(|node| ModuleLine { before: text(before, node.before), after: text(&stage.module, node.after) }),
        );
    }
    (!changed.is_empty() || !module.is_empty()).then(|| StageChanges {
        stage: number,
        pass: printable(stage.name.as_bytes()),
        inferred: stage.is_inferred(),
        caveats: stage.caveats().map(printable).collect(),
        globals: changed.par_iter().map(|&change| changed_global(args, before, &stage.module, change)).collect(),
        module_changes: module.len(),
        module: if args.summary { Vec::new() } else { module },
    })
}

/// The target, the assembly and the named metadata, as far as they differ.
fn header_changes(before: &Module, after: &Module) -> Vec<ModuleLine> {
    if before.header == after.header {
        return Vec::new();
    }
    let lines = |module: &Module| {
        let Header { data_layout, triple, asm, ref named_metadata, .. } = module.header;
        let stated = [("target datalayout =", data_layout), ("target triple =", triple), ("module asm", asm)];
        let stated = stated.into_iter().filter(|(_, text)| text.is_some());
        let stated =
            stated.map(|(key, text)| (key.to_owned(), format!("{key} \"{}\"", printable(module.tables.str(text)))));
        let named = named_metadata.iter().map(|named| {
            (
                format!("!{}", printable(module.tables.str(named.name))),
                Printer::new(module).named_metadata(named).take_text(),
            )
        });
        stated.chain(named).collect::<BTreeMap<_, _>>()
    };
    let (mut old, new) = (lines(before), lines(after));
    let mut all: Vec<_> =
        new.into_iter().map(|(key, text)| ModuleLine { before: old.remove(&key), after: Some(text) }).collect();
    all.extend(old.into_values().map(|text| ModuleLine { before: Some(text), after: None }));
    all.retain(|line| line.before != line.after);
    all
}

fn changed_global(args: &Args, before: &Module, after: &Module, change: GlobalChange) -> ChangedGlobal {
    let GlobalChange { global, change, tally: Tally { added, removed, changed, moved } } = change;
    ChangedGlobal {
        symbol: Symbol::new(if change == Change::Removed { before } else { after }, global),
        change: change.name(),
        added,
        removed,
        changed,
        moved,
        hunks: if args.summary { Vec::new() } else { hunks(&lines(before, after, global), args.context) },
    }
}

fn lines(before: &Module, after: &Module, global: GlobalId) -> Vec<Line> {
    let FunctionDiff { symbol, rows } = FunctionDiff::new(before, after, global);
    let (mut old, mut new) = (texts(before, global), texts(after, global));
    let (before, after) = (old.remove(&global.into()), new.remove(&global.into()));
    let own_line = Line { change: symbol.name(), origin: None, before, after };
    let row_lines = rows.iter().map(|row| Line {
        change: row.change.name(),
        origin: Some(row.origin.index()),
        before: row.is_in_before().then(|| old.remove(&row.before)).flatten(),
        after: row.is_in_after().then(|| new.remove(&row.after)).flatten(),
    });
    // Arguments, and an entry block without a name, have no line of their own.
    [own_line].into_iter().chain(row_lines).filter(|line| line.before.is_some() || line.after.is_some()).collect()
}

/// The text of the global's first line, and of each block's label and each instruction.
fn texts(module: &Module, global: GlobalId) -> AHashMap<Value, String> {
    let mut texts = AHashMap::<Value, String>::new();
    if diff::symbol(module, global).is_none() {
        return texts;
    }
    let listing = Printer::with_spans(module).global(global).take_listing();
    for line in &listing.lines {
        let text = match (listing.text_of(line), listing.tokens_of(line)) {
            ("" | "}", _) => continue,
            // The comment that lists predecessors is no part of the block.
            (text, [label, ..]) if line.row.as_block().is_some() => &text[..=label.span.end],
            (text, _) => text,
        };
        texts.entry(line.row).and_modify(|known| known.extend(["\n", text])).or_insert_with(|| text.into());
    }
    texts
}

fn hunks(lines: &[Line], context: usize) -> Vec<Vec<Line>> {
    let mut ranges = Vec::<std::ops::Range<usize>>::new();
    for changed in (0..lines.len()).filter(|&index| lines[index].change != Change::Same.name()) {
        let range = changed.saturating_sub(context)..lines.len().min(changed.saturating_add(context).saturating_add(1));
        match ranges.last_mut() {
            Some(last) if range.start <= last.end => last.end = range.end,
            _ => ranges.push(range),
        }
    }
    ranges.into_iter().map(|range| lines[range].to_vec()).collect()
}

impl Report for Changes {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.stages.is_empty() {
            return writeln!(out, "no changes");
        }
        for stage in &self.stages {
            let basis = if stage.inferred { " (matched by likeness)" } else { "" };
            writeln!(out, "=== stage {}: {}{basis}", stage.stage, stage.pass)?;
            stage.caveats.iter().try_for_each(|caveat| writeln!(out, "note: {caveat}"))?;
            stage.globals.iter().try_for_each(|global| global.write_text(out))?;
            if stage.module_changes > 0 {
                writeln!(out, "metadata and target: {} changed", stage.module_changes)?;
            }
            for (mark, text) in stage.module.iter().flat_map(|line| [('-', &line.before), ('+', &line.after)]) {
                text.iter().try_for_each(|text| writeln!(out, "{mark}{text}"))?;
            }
            if !stage.module.is_empty() {
                writeln!(out)?;
            }
        }
        Ok(())
    }
}

impl ChangedGlobal {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let counts =
            [(self.added, "added"), (self.removed, "removed"), (self.changed, "changed"), (self.moved, "moved")];
        let counts: Vec<_> =
            counts.iter().filter(|count| count.0 > 0).map(|(count, what)| format!("{count} {what}")).collect();
        let is_counted = self.change == Change::Changed.name() && !counts.is_empty();
        writeln!(out, "{}: {}", self.symbol, if is_counted { counts.join(", ") } else { self.change.into() })?;
        for (position, hunk) in self.hunks.iter().enumerate() {
            if position > 0 {
                writeln!(out, " ...")?;
            }
            for line in hunk {
                let is_same = line.change == Change::Same.name();
                let sides = if is_same {
                    [(' ', &None), (' ', &line.after)]
                } else {
                    [('-', &line.before), ('+', &line.after)]
                };
                for (mark, text) in sides {
                    text.iter().flat_map(|text| text.lines()).try_for_each(|text| writeln!(out, "{mark}{text}"))?;
                }
            }
        }
        if self.hunks.is_empty() { Ok(()) } else { writeln!(out) }
    }
}
