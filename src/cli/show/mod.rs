//! `ecsir show`: a file for each topic, with its `Args` and its `run`.

mod changes;
mod ir;
mod query;
mod stats;
mod uses;

use super::{Outcome, subcommands};

subcommands!(Topic {
    Ir => ir,
    Uses => uses,
    Changes => changes,
    Stats => stats,
});

/// Answers a question about a module, as text or JSON
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    topic: Topic,
}

pub fn run(args: Args) -> Outcome {
    args.topic.run()
}
