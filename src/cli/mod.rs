//! The command line: a file for each command, with its `Args` and its `run`.

mod bench;
mod completions;
mod explore;
mod extract;
mod failure;
mod flags;
mod guard;
mod help;
mod job;
mod link;
mod llvm;
mod man;
mod opt;
mod outside;
mod passes;
mod progress;
mod save;
mod show;
mod sink;
mod snapshot;
mod symbols;
mod verify;

use std::num::NonZeroUsize;
use std::path::Path;
use std::process::ExitCode;

use clap::{FromArgMatches, Parser};
use ecsir::systems::spelling;
use failure::{Failure, Outcome, misspelt};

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
    Completions => completions,
    Man => man,
});

/// Reads, checks, transforms and explains LLVM IR. Without a command, opens the explorer
#[derive(Parser)]
#[command(name = "ecsir", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    explore: explore::Args,
    /// How many threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", display_order = 100)]
    threads: Option<NonZeroUsize>,
}

pub fn main() -> ExitCode {
    guard::watch_inputs(|| parse().and_then(run)).map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn parse() -> Outcome<Cli> {
    let (command, words) = (help::command(), flags::with_two_dashes(std::env::args_os()));
    // A misspelt command would be taken for a file to explore.
    let known = || command.get_subcommands().map(clap::Command::get_name);
    if let Some(word) = words.get(1).and_then(|word| word.to_str())
        && word.bytes().all(|byte| byte.is_ascii_alphabetic())
        && spelling::nearest(word, known()).is_some_and(|nearest| nearest != word)
        && !Path::new(word).exists()
    {
        return Err(Failure::Usage(misspelt(format_args!("there is no command or file `{word}`"), word, known())));
    }
    Cli::from_arg_matches(&command.get_matches_from(words)).map_err(|error| error.exit())
}

fn run(cli: Cli) -> Outcome {
    if let Some(threads) = cli.threads {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.get());
        pool.build_global().map_err(|error| Failure::usage(format_args!("cannot start {threads} threads: {error}")))?;
    }
    match cli.command {
        Some(command) => {
            cli.explore.expect_none()?;
            guard::handle_signals();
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
