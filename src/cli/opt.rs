//! `ecsir opt`.

use std::io;
use std::time::{Duration, Instant};

use ecsir::engine::text;
use ecsir::systems::pipeline::PassReport;
use ecsir::{Input, Module, Stage};

use super::failure::{misspelt, tell};
use super::job::Job;
use super::passes::Plan;
use super::sink::Sink;
use super::{Failure, Outcome, abandon, progress};

/// Reads a module, runs passes on it and writes the result
#[derive(clap::Args)]
#[command(mut_arg("file", |file| file.required(false).default_value("-")))]
pub struct Args {
    #[command(flatten)]
    job: Job,
    #[command(flatten)]
    sink: Sink,
    /// Write no module
    #[arg(long)]
    disable_output: bool,
    /// Report the time that each step took
    #[arg(long)]
    time_passes: bool,
    /// Report what each pass counted
    #[arg(long)]
    stats: bool,
    /// Print the module to standard error after these passes
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    print_after: Vec<String>,
    /// Print the module to standard error after every pass
    #[arg(long)]
    print_after_all: bool,
}

pub fn run(args: Args) -> Outcome {
    let started = Instant::now();
    if !args.disable_output {
        args.sink.format()?;
    }
    let (input, chosen, plan) = args.job.open()?;
    if let Some(stray) = args.print_after.iter().find(|&wanted| !plan.pipeline.names().any(|name| name == wanted)) {
        let unknown = format_args!("-print-after names `{stray}`, which is not among the passes");
        return Err(Failure::Usage(misspelt(unknown, stray, plan.pipeline.names())));
    }
    let mut module = progress::reading(&input, || input.stage(chosen))?.module;
    let read = started.elapsed();
    let reports = if !plan.pipeline.is_empty() && (args.print_after_all || !args.print_after.is_empty()) {
        run_and_print(&args, &input, &plan, &mut module)?
    } else {
        plan.run(&input, &mut module)?
    };
    let transformed = started.elapsed();
    if !args.disable_output {
        args.sink.write(&module)?;
    }

    if args.stats {
        let lines = reports.iter().flat_map(|pass| pass.counters.iter().map(move |counter| (pass, counter)));
        lines
            .for_each(|(pass, counter)| tell(format_args!("{:>10} {} - {}\n", counter.count, pass.name, counter.what)));
    }
    if args.time_passes {
        let in_passes: Duration = reports.iter().map(|pass| pass.elapsed).sum();
        let mut steps = vec![("(read)", read)];
        steps.extend(reports.iter().map(|pass| (pass.name.as_str(), pass.elapsed)));
        steps.push(("(verify)", (transformed - read).saturating_sub(in_passes)));
        steps.push(("(write)", started.elapsed() - transformed));
        tell_times(&steps);
    }
    abandon((input, module));
    Ok(())
}

fn run_and_print(args: &Args, input: &Input, plan: &Plan, module: &mut Module) -> Outcome<Vec<PassReport>> {
    let mut stages = vec![Stage::input(std::mem::take(module))];
    plan.extend(input, &mut stages)?;
    let mut reports = Vec::new();
    for stage in stages.into_iter().skip(1) {
        if args.print_after_all || args.print_after.contains(&stage.name) {
            tell(format_args!("; *** IR after {} ***\n", stage.name));
            // As with `tell`, a closed standard error does not stop the work.
            let _ = text::write::module(&stage.module, &mut io::stderr());
        }
        reports.push(PassReport {
            name: stage.name,
            counters: stage.counters,
            elapsed: stage.elapsed.unwrap_or_default(),
        });
        *module = stage.module;
    }
    Ok(reports)
}

fn tell_times(steps: &[(&str, Duration)]) {
    let total: Duration = steps.iter().map(|step| step.1).sum();
    tell("   seconds   share  step\n");
    for &(name, time) in steps.iter().chain([&("(total)", total)]) {
        tell(format_args!("{:>10.4} {:>6.1}%  {name}\n", time.as_secs_f64(), 100.0 * time.div_duration_f64(total)));
    }
}
