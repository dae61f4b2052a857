//! `ecsir completions`.

use std::path::Path;

use clap::Command;
use clap::builder::PossibleValue;
use clap_complete::Shell;
use ecsir::systems::registry::PASSES;

use super::{Outcome, help, sink};

/// Prints a script with which a shell completes commands, flags and passes
#[derive(clap::Args)]
pub struct Args {
    /// The shell that is to read it
    shell: Shell,
}

pub fn run(args: Args) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut offering_passes(help::command()), "ecsir", &mut script);
    sink::write_bytes(Path::new("-"), &script)
}

/// The real flags take lists and options too, so only this copy may restrict them to the names.
fn offering_passes(command: Command) -> Command {
    let names = || PASSES.iter().map(|info| PossibleValue::new(info.name).help(info.help)).collect::<Vec<_>>();
    let command = command.mut_args(|flag| match flag.get_id().as_str() {
        "passes" | "print_after" => flag.value_parser(names()),
        _ => flag,
    });
    command.mut_subcommands(offering_passes)
}
