//! `ecsir show history`.

use std::io::{self, Write};
use std::path::Path;

use ecsir::engine::demangle::printable;
use ecsir::engine::diff::Change;
use ecsir::engine::history::{self, Event, Line};
use ecsir::engine::{GlobalId, Value};
use ecsir::{Diagnostic, Module, Stage};
use rayon::prelude::*;
use serde::Serialize;

use super::labels::Labels;
use super::query::{Extent, Query, Report, Subject, Symbol};
use crate::cli::{Failure, Outcome};

/// What each pass did to the code of one source line, or to one value
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("of").required(true).args(["line", "value"]))]
pub struct Args {
    #[command(flatten)]
    query: Query,
    /// A line of the source; FILE is the end of its path, and may be left out with its colon
    #[arg(long, value_name = "FILE:LINE", value_parser = parse_line)]
    line: Option<Line>,
    /// An argument, block or result of the function, as the chosen stage names it
    #[arg(long, value_name = "%NAME", requires = "func")]
    value: Option<String>,
}

#[derive(Serialize)]
struct History {
    events: Vec<Entry>,
}

/// What one stage did in one function.
#[derive(Serialize)]
struct Entry {
    stage: usize,
    pass: String,
    /// Whether the stage was matched to the one before by likeness, not by recorded origins.
    inferred: bool,
    function: Symbol,
    steps: Vec<Step>,
}

#[derive(Serialize)]
struct Step {
    change: &'static str,
    origin: usize,
    before: Option<String>,
    after: Option<String>,
}

fn parse_line(text: &str) -> Result<Line, String> {
    let (file, number) = text.rsplit_once(':').unwrap_or(("", text));
    let number = number.parse().ok().filter(|&number| number > 0).ok_or("expected a line such as main.c:12, or 12")?;
    let file = Path::new(file);
    Ok(Line { file: file.strip_prefix(".").unwrap_or(file).into(), number })
}

pub fn run(Args { query, line, value }: Args) -> Outcome {
    query.answer(Extent::History, |subject| {
        let events = match &line {
            Some(line) => of_line(subject, line)?,
            None => of_value(subject, value.as_deref().unwrap_or_default())?,
        };
        Ok(History { events: events.par_iter().map(|event| entry(&subject.stages, event)).collect() })
    })
}

fn of_line(subject: &Subject, line: &Line) -> Outcome<Vec<Event>> {
    let events = history::of_line(&subject.stages, line, subject.narrowed());
    if events.is_empty() {
        let file = if line.file.as_os_str().is_empty() { "any file".as_ref() } else { line.file.as_path() };
        let absent = Diagnostic::new(format_args!("no instruction is at line {} of {}", line.number, file.display()));
        let note = "source lines come from debug info, which clang and rustc write with -g";
        let has_lines = subject.stages.iter().any(|stage| !stage.module.named_metadata("llvm.dbg.cu").is_empty());
        return Err(if has_lines { absent } else { absent.with_note(note) }.in_file(subject.input.name()).into());
    }
    Ok(events)
}

fn of_value(subject: &Subject, name: &str) -> Outcome<Vec<Event>> {
    let &[function] = &subject.named[..] else { return Err(Failure::usage("--value needs exactly one function")) };
    let found = labels(subject.module(), function).and_then(|mut labels| {
        let value = labels.find(name)?;
        labels.view.origin_of(value)
    });
    let origin = found.ok_or_else(|| {
        Diagnostic::new(format_args!("the function has no value `{name}` in stage {}", subject.number))
            .with_note("--stage picks the stage whose names count")
    })?;
    let narrowed = |event: Event| Some(Event { steps: vec![*event.step(origin)?], ..event });
    Ok(history::of_global(&subject.stages, function).into_iter().filter_map(narrowed).collect())
}

fn labels(module: &Module, function: GlobalId) -> Option<Labels<'_>> {
    let (view, func) = module.find_body(function)?;
    Some(Labels::new(module, view, func))
}

fn entry(stages: &[Stage], event: &Event) -> Entry {
    let (global, stage) = (event.change.global, &stages[event.stage]);
    // A log's bodies are unpacked when read, and copies free them again.
    let (before, after) = (&stages[event.stage.saturating_sub(1)].module.clone(), &stage.module.clone());
    let (mut old, mut new) = (labels(before, global), labels(after, global));
    let text = |labels: &mut Option<Labels<'_>>, value: Value| {
        let labels = labels.as_mut().filter(|_| value.is_some())?;
        Some(match value.as_inst() {
            Some(inst) => labels.text(inst),
            None => labels.name(value),
        })
    };
    let step = |step: &history::Step| Step {
        change: step.change.name(),
        origin: step.origin.index(),
        before: text(&mut old, step.before),
        after: text(&mut new, step.after),
    };
    Entry {
        stage: event.stage,
        pass: printable(stage.name.as_bytes()),
        inferred: stage.is_inferred(),
        function: Symbol::new(if event.change.change == Change::Removed { before } else { after }, global),
        steps: event.steps.iter().map(step).collect(),
    }
}

impl Report for History {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for Entry { stage, pass, inferred, function, steps } in &self.events {
            let basis = if *inferred { " (matched by likeness)" } else { "" };
            writeln!(out, "=== stage {stage}: {pass} in {function}{basis}")?;
            for Step { change, before, after, .. } in steps {
                let sides = match *stage {
                    0 => [(' ', &None), (' ', after)],
                    _ if *change == Change::MovedHere.name() => [(' ', &None), ('>', after)],
                    _ => [('-', before), ('+', after)],
                };
                for (mark, text) in sides {
                    text.iter().try_for_each(|text| writeln!(out, "{mark}  {text}"))?;
                }
            }
        }
        Ok(())
    }
}
