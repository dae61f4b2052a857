//! The results as Markdown.

use ecsir::measure::{Summary, size_text, three_digits, time_text};

use crate::inputs::Input;
use crate::race::Row;

/// `rows` are in the order of their jobs.
pub fn render(setting: &str, passes: &str, inputs: &[Input], rows: &[Row]) -> String {
    let mut text = format!("{setting}. Times are medians; memory is the peak resident set.\n\n");
    let used = inputs.iter().filter(|input| rows.iter().any(|row| row.input == input.name));
    text += &table(&["Input", "Text"], used.map(|input| vec![format!("`{}`", input.name), size_text(input.bytes)]));
    for section in rows.chunk_by(|one, next| one.job.section() == next.job.section()) {
        let cells = |row: &Row| [vec![row.job.label(passes, "`"), format!("`{}`", row.input)], figures(row)].concat();
        let heading = ["Job", "Input", "ecsir", "LLVM 22", "Speed", "Memory"];
        text += &format!("\n## {}\n\n", section[0].job.section().title());
        text += &table(&heading[..cells(&section[0]).len()], section.iter().map(cells));
    }
    text
}

/// Each side's cost, the speed, and the share of memory where memory is known.
pub fn figures(Row { ours, theirs, .. }: &Row) -> Vec<String> {
    let speed = ours.speed_beside(theirs).map_or("-".into(), speed_text);
    [cost(ours), cost(theirs), speed].into_iter().chain(ours.memory_beside(theirs).map(share_text)).collect()
}

pub fn speed_text(speed: f64) -> String {
    three_digits(speed) + "x"
}

pub fn share_text(share: f64) -> String {
    format!("{share:.2}")
}

fn cost(summary: &Summary) -> String {
    // `-time-passes` counts in tenths of a millisecond.
    let time = if summary.seconds > 0.0 { time_text(summary.seconds) } else { "under 0.1 ms".into() };
    summary.peak_bytes.map_or(time.clone(), |bytes| format!("{time}, {}", size_text(bytes)))
}

fn table(heading: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let opening = format!("| {} |\n|{}\n", heading.join(" | "), "---|".repeat(heading.len()));
    rows.fold(opening, |text, cells| text + "| " + &cells.join(" | ") + " |\n")
}
