//! `ecsir show`: a file for each topic, with its `Args` and its `run`.

mod changes;
mod history;
mod ir;
mod labels;
mod live;
mod mappings;
mod members;
mod positions;
mod query;
mod safepoints;
mod stats;
mod uses;

use super::{Outcome, subcommands};

subcommands!(Topic {
    Ir => ir,
    Uses => uses,
    Live => live,
    Safepoints => safepoints,
    Mappings => mappings,
    Changes => changes,
    History => history,
    Positions => positions,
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
