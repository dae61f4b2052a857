//! `ecsir` without a command: the explorer, or a summary where there is no terminal.

use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ecsir::engine::demangle::printable;
use ecsir::engine::text;
use ecsir::engine::world::Journal;
use ecsir::output::{self, Durability};
use ecsir::systems::link::{Linker, Options};
use ecsir::systems::pipeline::{Pipeline, Progress};
use ecsir::{Diagnostic, Error, Input, Stage};
use ecsir_tui::{Exit, Guard, Host, Loaded, demo};

use super::job::find_stage;
use super::passes::{Passes, Plan};
use super::{Failure, Outcome, abandon};

#[derive(clap::Args)]
pub struct Args {
    /// What to explore; several files are linked first [default: a demo]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The stage to open, by its pass or its number [default: the last]
    #[arg(long, value_name = "STAGE")]
    stage: Option<String>,
    #[command(flatten)]
    passes: Passes,
}

impl Args {
    /// Refuses the explorer's arguments before a command, which would otherwise be ignored.
    pub fn expect_none(&self) -> Outcome {
        if self.files.is_empty() && self.stage.is_none() && self.passes.plan()?.pipeline.is_empty() {
            return Ok(());
        }
        Err(Failure::usage("files and flags go after the command"))
    }
}

pub fn run(args: Args) -> Outcome {
    let plan = args.passes.plan()?;
    let inputs = args.files.iter().map(Input::open).collect::<Result<Vec<_>, _>>()?;
    let title = if inputs.is_empty() {
        "demo".to_owned()
    } else {
        inputs.iter().map(short_name).collect::<Vec<_>>().join(" + ")
    };
    let names = match &inputs[..] {
        [] => ["input"].into_iter().chain(demo::PASSES.split(',')).collect(),
        [input] => input.stage_names(),
        _ => vec!["link"],
    };
    let opening = (inputs.is_empty() && plan.pipeline.is_empty()).then_some(demo::OPENING_STAGE);
    let chosen = find_stage(&names, args.stage.as_deref().or(opening))?;
    if !io::stdout().is_terminal() || std::env::var_os("TERM").is_some_and(|term| term == "dumb") {
        return summarise(&title, &inputs, chosen, &plan);
    }
    let (is_demo, is_trusted) = (inputs.is_empty(), args.passes.disable_verify);
    let host = Host {
        title,
        load: Box::new(move || {
            let loaded = load(&inputs, chosen).map_err(|error| error.render(false))?;
            Ok(Loaded { is_trusted: loaded.is_trusted || is_trusted, ..loaded })
        }),
        save: Arc::new(super::save::save),
        write_file: |path, bytes| output::replace(path, Durability::Cached, |file| file.write_all(bytes)),
        passes: plan.pipeline,
        sources: if is_demo { vec![demo::SOURCE] } else { Vec::new() },
        start: if is_demo { demo::START } else { "main" },
    };
    let guard = Guard {
        check_inputs: || ecsir::check_inputs().map_err(|changed| Error::from(changed).render(false)),
        abandon_outputs: output::abandon_all,
    };
    ecsir_tui::run(host, guard).map_err(|exit| match exit {
        Exit::Unloadable(message) => Failure::Rendered(message),
        Exit::Terminal(error) => Diagnostic::new(format_args!("cannot use the terminal: {error}")).into(),
    })
}

fn short_name(input: &Input) -> String {
    Path::new(input.name()).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// A snapshot's stages are lazy, and were verified when it was made.
fn load(inputs: &[Input], current: usize) -> Result<Loaded, Error> {
    match inputs {
        [] => Ok(Loaded { stages: demo_stages()?, current, inputs: Vec::new(), is_trusted: true }),
        [_, _, ..] => link(inputs),
        [input] => {
            let stages =
                (0..input.stage_names().len()).map(|number| input.lazy_stage(number)).collect::<Result<_, _>>()?;
            Ok(Loaded { stages, current, inputs: Vec::new(), is_trusted: input.is_snapshot() })
        }
    }
}

/// The inputs are kept, to be shown beside their copies.
fn link(inputs: &[Input]) -> Result<Loaded, Error> {
    let (mut linker, mut journal, mut sources) = (Linker::default(), Journal::new(true), Vec::new());
    for input in inputs {
        let module = input.stage(input.stage_names().len() - 1)?.module;
        input.verify(&module)?;
        linker.add(input.name(), &module, Options::default(), &mut journal).map_err(Diagnostic::new)?;
        sources.push(Stage { name: input.name().into(), ..Stage::input(module) });
    }
    let module = linker.finish().map_err(Diagnostic::new)?;
    let linked = Stage { name: "link".into(), notes: journal.notes(), ..Stage::input(module) };
    Ok(Loaded { stages: vec![linked], current: 0, inputs: sources, is_trusted: false })
}

fn demo_stages() -> Result<Vec<Stage>, Diagnostic> {
    let module = text::read(demo::IR.as_bytes()).map_err(|error| Diagnostic::new(error.message))?;
    let pipeline = Pipeline::parse(demo::PASSES).map_err(Diagnostic::new)?;
    let later = pipeline.stages(&module, &Progress::default()).map_err(Diagnostic::new)?;
    Ok([Stage::input(module)].into_iter().chain(later).collect())
}

fn summarise(title: &str, inputs: &[Input], chosen: usize, plan: &Plan) -> Outcome {
    let mut stages = match inputs {
        [input] => input.stages()?,
        _ => load(inputs, chosen)?.stages,
    };
    if !plan.pipeline.is_empty() {
        stages.truncate(chosen + 1);
    }
    match inputs.first() {
        Some(input) => plan.extend(input, &mut stages)?,
        None => {
            stages.extend(plan.pipeline.stages(&stages[chosen].module, &Progress::default()).map_err(Diagnostic::new)?)
        }
    }
    let width = stages.iter().map(|stage| stage.name.len()).max().unwrap_or(0).max("stage".len());
    let mut text = format!(
        "{}\n  {:width$}  functions  declared  other globals  instructions\n",
        printable(title.as_bytes()),
        "stage"
    );
    for Stage { name, module, .. } in &stages {
        let (all, defined) =
            (module.functions().count(), module.functions().filter(|(_, function)| function.body.is_some()).count());
        let (name, others) = (printable(name.as_bytes()), module.order.get().len() - all);
        let _ = writeln!(
            text,
            "  {name:width$}  {defined:9}  {:8}  {others:13}  {:12}",
            all - defined,
            module.inst_count()
        );
    }
    text += "The explorer needs a terminal. `ecsir show` gives its answers as text or JSON.\n";
    abandon(stages);
    io::stdout().write_all(text.as_bytes()).map_err(|error| Failure::writing(Path::new("-"), error))
}
