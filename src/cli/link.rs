//! `ecsir link`.

use std::path::{Path, PathBuf};

use ecsir::Diagnostic;
use ecsir::engine::world::Journal;
use ecsir::engine::{Module, Stage, verify};
use ecsir::systems::link::{Linker, Options};
use rayon::prelude::*;

use super::failure::tell;
use super::passes::Plan;
use super::sink::{Format, Sink};
use super::{Outcome, abandon, progress};

/// Links modules into one
#[derive(clap::Args)]
pub struct Args {
    /// Text, bitcode or snapshots, linked in this order
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    sink: Sink,
    /// From each file after the first, take only what is needed
    #[arg(long)]
    only_needed: bool,
    /// Make what is taken from each file after the first internal
    #[arg(long)]
    internalize: bool,
    /// Link this file after the others, and let its definitions replace theirs; may be repeated
    #[arg(long = "override", value_name = "FILE")]
    overriding: Vec<PathBuf>,
    /// Print no warnings
    #[arg(long)]
    suppress_warnings: bool,
    /// Discard debug info first, even if it is invalid
    #[arg(long)]
    strip_debug: bool,
    /// Verify neither the inputs nor the result
    #[arg(long)]
    disable_verify: bool,
}

pub fn run(args: Args) -> Outcome {
    let mut journal = Journal::new(args.sink.format()? == Format::Snapshot);
    let with_options = |overrides: bool| {
        move |(number, path)| {
            let [only_needed, internalize] = [args.only_needed, args.internalize].map(|flag| flag && number > 0);
            (path, Options { only_needed, internalize, overrides })
        }
    };
    let files = args.files.iter().enumerate().map(with_options(false));
    let files: Vec<(&PathBuf, Options)> =
        files.chain(args.overriding.iter().enumerate().map(with_options(true))).collect();

    let plan = Plan::without_passes(args.strip_debug, !args.disable_verify);
    // Each batch is linked while the next is read, and only those two are in memory.
    let (mut linker, mut ready) = (Linker::default(), Vec::new());
    let mut taken = 0;
    for batch in files.chunks(rayon::current_num_threads()).chain([&[][..]]) {
        taken += batch.len();
        let read_batch = || batch.par_iter().map(|&(path, options)| (read(path, &plan), options)).collect();
        let link_ready = || {
            ready.into_iter().try_for_each(|(input, options): (Outcome<(String, Module)>, Options)| {
                let (name, module) = input?;
                linker.add(&name, &module, options, &mut journal).map_err(Diagnostic::new)?;
                for warning in linker.take_warnings().iter().filter(|_| !args.suppress_warnings) {
                    tell(format_args!("warning: {}\n", ecsir::engine::demangle::printable(warning.as_bytes())));
                }
                Outcome::Ok(())
            })
        };
        let linked;
        (linked, ready) = progress::during(format_args!("linking file {taken} of {}", files.len()), || {
            rayon::join(link_ready, read_batch)
        });
        linked?;
    }

    let module = progress::during("linking", || linker.finish()).map_err(Diagnostic::new)?;
    if !args.disable_verify {
        check(&module, "linked")?;
    }
    let stage = Stage { name: "link".into(), module, notes: journal.notes(), ..Stage::default() };
    args.sink.write_stage(&stage)?;
    abandon(stage);
    Ok(())
}

fn read(path: &Path, plan: &Plan) -> Outcome<(String, Module)> {
    let input = super::outside::open(path)?;
    let mut module = input.stage(input.stage_names().len() - 1)?.module;
    plan.run(&input, &mut module)?;
    Ok((input.name().to_owned(), module))
}

/// Verifies a module that is in no file, so that its faults have no lines.
pub fn check(module: &Module, made_how: &str) -> Result<(), Diagnostic> {
    let faults = progress::during(format_args!("verifying the {made_how} module"), || verify::module(module));
    let Some(fault) = faults.into_iter().next() else { return Ok(()) };
    let invalid = Diagnostic::new(format_args!("the {made_how} module is invalid: {fault}"));
    Err(ecsir::site_name(module, fault.site)
        .into_iter()
        .fold(invalid, |invalid, site| invalid.with_note(format_args!("in {site}"))))
}
