//! The results of `ecsir bench` as a table.

use ecsir::engine::demangle::printable;
use ecsir::measure::{Summary, size_text, three_digits, time_text};

use super::report::{Comparison, Report, Setting, Step};

pub fn render(report: &Report, baseline: Option<&Report>) -> String {
    let Setting { file, bytes, instructions, threads, runs, against, .. } = &report.setting;
    let mut lines = vec![format!(
        "{file}: {}, {instructions} instructions; {} on {}",
        size_text(*bytes),
        if *runs == 1 { "1 run".into() } else { format!("medians of {runs} runs") },
        if *threads == 1 { "1 thread".into() } else { format!("{threads} threads") },
    )];
    let mut heading = vec!["step", "time", "spread", "inst/s", "memory"];
    if let Some(peer) = against {
        lines.push(format!("beside {} (LLVM {}) with -passes={}", peer.program, peer.version, peer.passes.join(",")));
        heading.extend(["LLVM", "spread", "speed"]);
    }
    if baseline.is_some() {
        heading.extend(["baseline", "time", "memory"]);
    }
    let row = |step: &Step| {
        let Summary { seconds, peak_bytes, .. } = step.summary;
        let mut cells = vec![step.name.clone(), time_text(seconds), spread(&step.summary)];
        cells.extend([rate(step.instructions_per_second), peak_bytes.map_or_else(unknown, size_text)]);
        cells.extend(against.iter().flat_map(|_| step.against.as_ref().map_or_else(unknowns, beside_llvm)));
        cells
            .extend(baseline.iter().flat_map(|_| step.baseline.as_ref().map_or_else(unknowns, |old| since(step, old))));
        cells
    };
    let heading = heading.into_iter().map(str::to_owned).collect();
    lines.push(String::new());
    lines.extend(aligned(&[heading].into_iter().chain(report.steps.all().flatten().map(row)).collect::<Vec<_>>()));

    let mut notes = Vec::new();
    if let Some(theirs) = report.steps.process.as_ref().and_then(|step| step.against.as_ref())
        && let (Some(peak), Some(share)) = (theirs.summary.peak_bytes, theirs.memory)
    {
        notes.push(format!("LLVM's process peaks at {}; ecsir's takes {share:.2} of that.", size_text(peak)));
    }
    if let Some(old) = baseline {
        notes.push("A time marked ~ lies within the range of the baseline's runs, or the other way round.".into());
        notes.extend(
            differences(&report.setting, &old.setting).map(|what| format!("Unlike this run, the baseline {what}.")),
        );
    }
    lines.extend((!notes.is_empty()).then(String::new).into_iter().chain(notes));
    lines.iter().map(|line| printable(line.as_bytes()) + "\n").collect()
}

fn beside_llvm(theirs: &Comparison) -> [String; 3] {
    // Its report counts in tenths of a millisecond.
    let time = if theirs.summary.seconds > 0.0 { time_text(theirs.summary.seconds) } else { "<0.1 ms".into() };
    [time, spread(&theirs.summary), theirs.speed.map_or_else(unknown, |speed| three_digits(speed) + "x")]
}

fn since(step: &Step, old: &Comparison) -> [String; 3] {
    let change = |ratio: f64| format!("{:+.1}%", 100.0 * (ratio - 1.0));
    let covers = |one: &Summary, other: &Summary| (one.min_seconds..=one.max_seconds).contains(&other.seconds);
    let noise = if covers(&old.summary, &step.summary) || covers(&step.summary, &old.summary) { "~" } else { "" };
    let time = old.speed.map_or_else(unknown, |speed| format!("{noise}{}", change(speed.recip())));
    [time_text(old.summary.seconds), time, old.memory.map_or_else(unknown, change)]
}

/// What makes two runs unlike for reasons other than speed.
fn differences(new: &Setting, old: &Setting) -> impl Iterator<Item = String> {
    let input = format!("read {}, of {} and {} instructions", old.file, size_text(old.bytes), old.instructions);
    [
        ((new.bytes, new.instructions) != (old.bytes, old.instructions)).then_some(input),
        (new.threads != old.threads).then(|| format!("ran with --threads {}", old.threads)),
        (new.emit != old.emit).then(|| format!("wrote a .{} file", old.emit.extension())),
    ]
    .into_iter()
    .flatten()
}

fn spread(summary: &Summary) -> String {
    if summary.seconds > 0.0 {
        format!("±{:.1}%", 100.0 * summary.spread_seconds / summary.seconds)
    } else {
        unknown()
    }
}

fn rate(per_second: f64) -> String {
    let units = [(1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (size, unit) = units.into_iter().find(|&(size, _)| per_second >= 0.9995 * size).unwrap_or((1.0, ""));
    three_digits(per_second / size) + unit
}

fn unknown() -> String {
    "-".into()
}

fn unknowns() -> [String; 3] {
    [(); 3].map(|()| unknown())
}

/// The first column is set to the left, the figures to the right.
fn aligned(rows: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let cell = |(column, text): (usize, &String)| match column {
        0 => format!("{text:<0$}", width(column)),
        _ => format!("  {text:>0$}", width(column)),
    };
    rows.iter().map(|row| row.iter().enumerate().map(cell).collect()).collect()
}
