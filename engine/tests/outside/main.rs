//! Stages from modules and logs that other tools wrote.

mod logs;
mod modules;

use ecsir_engine::diff::{self, Change, FunctionDiff};
use ecsir_engine::text::write::Printer;
use ecsir_engine::{GlobalId, Module, Stage};

/// The text of a global.
fn text_of(module: &Module, id: GlobalId) -> String {
    Printer::new(module).global(id).take_text()
}

fn function(stage: &Stage, name: &str) -> String {
    text_of(&stage.module, stage.module.find_global(name.as_bytes()).unwrap())
}

/// What stage `number` did: a line for each symbol and each row that differs, as `@f changed add`.
fn changes(stages: &[Stage], number: usize) -> Vec<String> {
    let (before, after) = (&stages[number - 1].module, &stages[number].module);
    let changed = diff::stage(before, &stages[number]);
    let mut unlisted = diff::module(before, after);
    unlisted.retain(|change| !changed.contains(change));
    assert_eq!(unlisted, [], "the stage does not list all that differs");
    let mut lines = Vec::new();
    for id in changed.iter().map(|change| change.global) {
        let name = String::from_utf8_lossy(after.tables.global_name(id));
        let FunctionDiff { symbol, rows } = FunctionDiff::new(before, after, id);
        lines.extend((symbol != Change::Same).then(|| format!("@{name} {}", symbol.name())));
        for row in rows.iter().filter(|row| row.change != Change::Same && symbol != Change::Removed) {
            let (module, local) = if row.after.is_some() { (after, row.after) } else { (before, row.before) };
            let what = local.as_inst().map_or("block", |inst| module.body(id).unwrap().0.opcode(inst).name());
            lines.push(format!("@{name} {} {what}", row.change.name()));
        }
    }
    lines
}
