//! `ecsir` without a command: the explorer, or a summary where there is no terminal.

use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ecsir::engine::demangle::printable;
use ecsir::engine::world::Journal;
use ecsir::engine::{GlobalId, GlobalKind, text};
use ecsir::output::{self, Durability};
use ecsir::systems::link::{Linker, Options};
use ecsir::systems::pipeline::{Pipeline, Progress};
use ecsir::{Diagnostic, Error, Input, Module, Stage};
use ecsir_tui::{Exit, Guard, Host, Loaded, demo};

use super::job::find_stage;
use super::outside::{self, Outside};
use super::passes::{Passes, Plan};
use super::{Failure, Outcome, abandon, symbols};

#[derive(clap::Args)]
pub struct Args {
    /// A module, a snapshot or a log of LLVM's passes; of several, each is a stage [default: a demo]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Link the files into one module
    #[arg(long, requires = "files", conflicts_with_all = ["llvm", "original"])]
    link: bool,
    /// The function to open; with --llvm, only what changes it is a stage. May be repeated
    #[arg(long, value_name = "NAME", requires = "files")]
    func: Vec<String>,
    /// The stage to open, by its pass or its number [default: the last]
    #[arg(long, value_name = "STAGE")]
    stage: Option<String>,
    #[command(flatten)]
    passes: Passes,
    #[command(flatten)]
    outside: Outside,
}

impl Args {
    /// Refuses the explorer's arguments before a command, which would otherwise be ignored.
    pub fn expect_none(&self) -> Outcome {
        if self.files.is_empty()
            && !self.outside.is_given()
            && self.stage.is_none()
            && self.passes.plan()?.pipeline.is_empty()
        {
            return Ok(());
        }
        Err(Failure::usage("files and flags go after the command"))
    }
}

pub fn run(args: Args) -> Outcome {
    let plan = args.passes.plan()?;
    let files: Vec<&Path> = args.files.iter().map(PathBuf::as_path).collect();
    let inputs = match files[..] {
        [] if args.outside.is_given() => return Err(Failure::usage("--llvm and --original need a FILE")),
        [_, ..] if !args.link => vec![args.outside.open(&files, &args.func)?],
        _ => files.iter().map(outside::open).collect::<Result<Vec<_>, _>>()?,
    };
    let names: Vec<_> = files.iter().copied().map(short_name).collect();
    let title = if files.is_empty() { "demo".to_owned() } else { names.join(if args.link { " + " } else { ", " }) };
    let names = match &inputs[..] {
        [] => ["input"].into_iter().chain(demo::PASSES.split(',')).collect(),
        [input] => input.stage_names(),
        _ => vec!["link"],
    };
    let opening = (inputs.is_empty() && plan.pipeline.is_empty()).then_some(demo::OPENING_STAGE);
    let chosen = find_stage(&names, args.stage.as_deref().or(opening))?;
    let wanted = args.func.first().map(|name| find_function(&inputs, name)).transpose()?;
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
        start: wanted.map_or(if is_demo { demo::START } else { "" }, |symbol| symbol.leak()),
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

fn short_name(file: &Path) -> String {
    if file == Path::new("-") {
        "<stdin>".into()
    } else {
        file.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }
}

/// The symbol that `name` means in the last or the first stage of an input.
fn find_function(inputs: &[Input], name: &str) -> Outcome<String> {
    let mut unknown = Diagnostic::new("there is no input");
    for input in inputs {
        let mut numbers = vec![input.stage_names().len() - 1, 0];
        numbers.dedup();
        for number in numbers {
            let module = input.lazy_stage(number)?.module;
            let symbol = |id| String::from_utf8_lossy(module.tables.global_name(id)).into_owned();
            match input.guard(|| symbols::find(&module, name).first().copied().map(symbol))? {
                Some(symbol) => return Ok(symbol),
                None => unknown = input.guard(|| symbols::unknown(&module, name))?.in_file(input.name()),
            }
        }
    }
    Err(unknown.into())
}

/// A snapshot's stages are lazy, and were verified when it was made. The faults of a log's would be of its stand-ins.
fn load(inputs: &[Input], current: usize) -> Result<Loaded, Error> {
    match inputs {
        [] => Ok(Loaded { stages: demo_stages()?, current, inputs: Vec::new(), is_trusted: true }),
        [_, _, ..] => link(inputs),
        [input] => {
            let stages =
                (0..input.stage_names().len()).map(|number| input.lazy_stage(number)).collect::<Result<_, _>>()?;
            Ok(Loaded { stages, current, inputs: Vec::new(), is_trusted: input.is_snapshot() || input.is_log() })
        }
    }
}

/// The inputs are kept, to be shown beside their copies.
fn link(inputs: &[Input]) -> Result<Loaded, Error> {
    let (mut linker, mut journal, mut sources) = (Linker::default(), Journal::new(true), Vec::new());
    for input in inputs {
        let module = input.last_stage()?.module;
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
        Some(input) if input.is_log() && plan.pipeline.is_empty() => {}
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
    for (stage, Size { defined, declared, others, insts }) in stages.iter().zip(Size::of_each(&stages)) {
        let name = printable(stage.name.as_bytes());
        let _ = writeln!(text, "  {name:width$}  {defined:9}  {declared:8}  {others:13}  {insts:12}");
    }
    text += "The explorer needs a terminal. `ecsir show` gives its answers as text or JSON.\n";
    abandon(stages);
    io::stdout().write_all(text.as_bytes()).map_err(|error| Failure::writing(Path::new("-"), error))
}

/// How many globals of each sort, and how many instructions.
#[derive(Clone, Copy, Default)]
struct Size {
    defined: isize,
    declared: isize,
    others: isize,
    insts: isize,
}

impl Size {
    /// Of a log's thousands of stages, only the globals that each changed are counted.
    fn of_each(stages: &[Stage]) -> Vec<Self> {
        let (mut sizes, mut size, mut before) = (Vec::new(), Self::default(), None::<Module>);
        for stage in stages {
            // A log's bodies are unpacked when read, and a copy frees them again.
            let module = stage.module.clone();
            match before.filter(|before| stage.is_inferred() && before.order.get().shares(module.order.get())) {
                Some(before) => stage.notes.iter().filter_map(|note| note.global.some()).for_each(|id| {
                    size.add(&before, id, -1);
                    size.add(&module, id, 1);
                }),
                None => {
                    size = Self::default();
                    module.order.get().iter().for_each(|&id| size.add(&module, id, 1));
                }
            }
            sizes.push(size);
            before = Some(module);
        }
        sizes
    }

    fn add(&mut self, module: &Module, id: GlobalId, sign: isize) {
        match (module.body(id), module.tables.global(id).kind) {
            (Some((view, func)), _) => {
                let ops = &view.columns.ops[view.packed_rows(func)];
                self.defined += sign;
                self.insts += sign * ops.iter().filter(|op| !op.opcode().is_debug_record()).count() as isize;
            }
            (None, GlobalKind::Function) => self.declared += sign,
            (None, GlobalKind::Absent) => {}
            (None, _) => self.others += sign,
        }
    }
}
