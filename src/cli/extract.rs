//! `ecsir extract`.

use ecsir::engine::mapper::ValueMap;
use ecsir::engine::world::Journal;
use ecsir::engine::{GlobalId, GlobalKind};
use ecsir::systems::extract::{Options, extract};
use ecsir::systems::mapping::{How, record_import};
use ecsir::{Diagnostic, Module, Stage};
use rayon::prelude::*;
use regex::bytes::Regex;

use super::job::find_stage;
use super::passes::Plan;
use super::sink::{Format, Sink};
use super::{Outcome, abandon, link, progress, symbols};

/// Takes functions, variables or aliases out of a module, with declarations of what they use
#[derive(clap::Args)]
pub struct Args {
    /// Text, bitcode or a snapshot
    #[arg(value_name = "FILE")]
    file: std::path::PathBuf,
    /// The stage to read, by its pass or its number [default: the last]
    #[arg(long, value_name = "STAGE")]
    stage: Option<String>,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    sink: Sink,
    /// Choose also every function that a chosen one calls, directly or not
    #[arg(long)]
    recursive: bool,
    /// Keep everything but the chosen definitions
    #[arg(long)]
    delete: bool,
    /// Keep the initializers of constants
    #[arg(long)]
    keep_const_init: bool,
    /// Discard debug info first, even if it is invalid
    #[arg(long)]
    strip_debug: bool,
    /// Do not verify the result
    #[arg(long)]
    disable_verify: bool,
}

#[derive(clap::Args)]
#[group(required = true, multiple = true)]
struct Choice {
    /// Functions, by their symbols or demangled names
    #[arg(long, value_name = "NAME", num_args = 1..)]
    func: Vec<String>,
    /// The functions whose symbols match
    #[arg(long, value_name = "REGEX")]
    rfunc: Vec<Regex>,
    /// Variables
    #[arg(long, value_name = "NAME", num_args = 1..)]
    glob: Vec<String>,
    /// The variables whose symbols match
    #[arg(long, value_name = "REGEX")]
    rglob: Vec<Regex>,
    /// Aliases or ifuncs
    #[arg(long, value_name = "NAME", num_args = 1..)]
    alias: Vec<String>,
    /// The aliases or ifuncs whose symbols match
    #[arg(long, value_name = "REGEX")]
    ralias: Vec<Regex>,
}

pub fn run(args: Args) -> Outcome {
    let mut journal = Journal::new(args.sink.format()? == Format::Snapshot);
    let input = super::outside::open(&args.file)?;
    let stage = find_stage(&input.stage_names(), args.stage.as_deref())?;
    let source = if args.strip_debug {
        let mut whole = progress::reading(&input, || input.stage(stage))?.module;
        Plan::without_passes(true, !args.disable_verify).run(&input, &mut whole)?;
        whole
    } else {
        progress::reading(&input, || input.lazy_stage(stage))?.module
    };
    let options = Options { recursive: args.recursive, delete: args.delete, keep_const_init: args.keep_const_init };
    let module = input.guard(|| {
        let chosen = args.choice.globals(&source).map_err(|unknown| unknown.in_file(input.name()))?;
        let mut map = ValueMap::default();
        let extracted = progress::during("extracting", || extract(&source, &chosen, options, &mut map));
        let mut module = extracted.map_err(|error| input.diagnostic(error))?;
        if !args.disable_verify
            && let Err(invalid) = link::check(&module, "extracted")
        {
            // The fault is most likely the input's, where it has a line.
            input.verify(&source)?;
            return Err(invalid.into());
        }
        let origin = (input.name(), &source.tables);
        record_import(&mut journal, How::Extracted, origin, &mut module.tables, &map, |tables, id| {
            !tables.global(id).is_declaration()
        });
        module.tables.seal();
        Outcome::Ok(module)
    })??;
    let stage = Stage { name: "extract".into(), module, notes: journal.notes(), ..Stage::default() };
    args.sink.write_stage(&stage)?;
    abandon((input, source, stage));
    Ok(())
}

impl Choice {
    fn globals(&self, module: &Module) -> Result<Vec<GlobalId>, Diagnostic> {
        use GlobalKind::{Alias, Function, IFunc, Variable};
        let mut chosen = Vec::new();
        for (what, kinds, names, patterns) in [
            ("function", &[Function][..], &self.func, &self.rfunc),
            ("variable", &[Variable], &self.glob, &self.rglob),
            ("alias", &[Alias, IFunc], &self.alias, &self.ralias),
        ] {
            let is_of_kind = |id: &GlobalId| kinds.contains(&module.tables.global(*id).kind);
            for name in names {
                let found = symbols::find(module, name);
                let Some(&first) = found.first() else { return Err(symbols::unknown(module, name)) };
                if !found.iter().any(is_of_kind) {
                    let kind = module.tables.global(first).kind;
                    return Err(Diagnostic::new(format_args!("`{name}` is no {what}: its kind is {kind}")));
                }
                chosen.extend(found.into_iter().filter(is_of_kind));
            }
            for pattern in patterns {
                let matches = |id: &GlobalId| is_of_kind(id) && pattern.is_match(module.tables.global_name(*id));
                let found: Vec<GlobalId> = module.order.get().par_iter().copied().filter(matches).collect();
                if found.is_empty() {
                    return Err(Diagnostic::new(format_args!("no {what} matches `{pattern}`")));
                }
                chosen.extend(found);
            }
        }
        Ok(chosen)
    }
}
