//! The command line: a file for each command, with its `Args` and its `run`.

mod bench;
mod explore;
mod extract;
mod failure;
mod flags;
mod job;
mod link;
mod opt;
mod passes;
mod progress;
mod show;
mod sink;
mod snapshot;
mod symbols;
mod verify;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::Parser;
use failure::{Failure, Outcome};

/// Declares a set of subcommands. Each names the module that holds its `Args`, whose comment is its help, and its `run`.
macro_rules! subcommands {
    ($name:ident { $($variant:ident => $module:ident,)* }) => {
        #[derive(clap::Subcommand)]
        enum $name {
            $($variant($module::Args),)*
        }

        impl $name {
            fn run(self) -> Outcome {
                match self {
                    $(Self::$variant(args) => $module::run(args),)*
                }
            }
        }
    };
}

use subcommands;

subcommands!(Command {
    Opt => opt,
    Verify => verify,
    Snapshot => snapshot,
    Show => show,
    Link => link,
    Extract => extract,
    Bench => bench,
});

/// Reads, checks, transforms and explains LLVM IR. Without a command, opens the explorer
#[derive(Parser)]
#[command(name = "ecsir", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    explore: explore::Args,
    /// How many threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", display_order = 100)]
    threads: Option<NonZeroUsize>,
}

const AFTER_HELP: &str =
    "FILE is text, bitcode or a snapshot; `-` is standard input or output. Flags take one dash or two.
Exit status: 0 done, 1 bad input, 2 bad usage.";

pub fn main() -> ExitCode {
    let cli = Cli::parse_from(flags::with_two_dashes(std::env::args_os()));
    run(cli).map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn run(cli: Cli) -> Outcome {
    if let Some(threads) = cli.threads {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.get());
        pool.build_global().map_err(|error| Failure::usage(format_args!("cannot start {threads} threads: {error}")))?;
    }
    match cli.command {
        Some(command) => {
            cli.explore.expect_none()?;
            progress::enable();
            command.run()
        }
        None => explore::run(cli.explore),
    }
}

/// Leaves memory to the operating system, which frees a module far faster than dropping its parts does.
fn abandon<T>(value: T) {
    std::mem::forget(value);
}
