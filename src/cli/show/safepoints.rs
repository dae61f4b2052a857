//! `ecsir show safepoints`.

use std::cmp::Reverse;
use std::io::{self, Write};

use ahash::AHashMap;
use ecsir::engine::demangle::printable;
use ecsir::engine::store::Word;

use ecsir::engine::world::stable_word;
use ecsir::engine::{GlobalId, InstId, Value};
use ecsir::systems::pipeline::{Pipeline, Progress};
use ecsir::systems::safepoints::{CopyKind, Explainer, Managed, REWRITE, Reasons, Record, Records, rewrite_pass};
use ecsir::{Module, Stage};
use rayon::prelude::*;
use serde::Serialize;

use super::labels::{Labels, Way, abridged};
use super::query::{Extent, Query, Report, Subject, Symbol};
use crate::cli::Outcome;
use crate::cli::passes::refusal;

/// How many functions the ranking has in text.
const WORST: usize = 10;

/// Explains each safepoint's live set; before the rewrite, forecasts it and ranks functions by relocations
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    query: Query,
    /// Print the totals and the ranking alone
    #[arg(long)]
    summary: bool,
}

#[derive(Serialize)]
struct Safepoints {
    /// The rewrite has not run; this is what it would do.
    forecast: bool,
    safepoints: usize,
    relocations: usize,
    /// Most relocations first.
    ranking: Vec<Rank>,
    #[serde(skip_serializing_if = "Option::is_none")]
    functions: Option<Vec<Function>>,
}

#[derive(Serialize)]
struct Rank {
    #[serde(flatten)]
    symbol: Symbol,
    safepoints: usize,
    relocations: usize,
    largest_live_set: usize,
}

#[derive(Serialize)]
struct Function {
    #[serde(flatten)]
    symbol: Symbol,
    /// What `gc` names; without one that is known, no call is a safepoint.
    strategy: Option<String>,
    managed: bool,
    safepoints: Vec<Safepoint>,
    not_safepoints: Vec<Exempt>,
}

#[derive(Serialize)]
struct Safepoint {
    block: String,
    call: String,
    /// The tokens, which a forecast does not have.
    token: Option<String>,
    unwind_token: Option<String>,
    live: Vec<Root>,
    rematerialised: Vec<Address>,
    constant: Vec<String>,
    dead: Vec<String>,
}

#[derive(Serialize)]
struct Root {
    value: String,
    base: String,
    next_use: Option<Way>,
    argument: bool,
    base_of: Vec<String>,
    /// Whether it is needed if the call unwinds.
    on_unwind: bool,
    /// Its new values, on return and then on unwinding.
    relocations: Vec<String>,
}

#[derive(Serialize)]
struct Address {
    value: String,
    base: String,
    copies: Vec<String>,
}

#[derive(Serialize)]
struct Exempt {
    block: String,
    call: String,
    kind: &'static str,
    reason: &'static str,
}

pub fn run(args: Args) -> Outcome {
    let strategies = args.query.job.passes.strategies()?;
    args.query.answer(Extent::History, |subject| {
        let (forecast, recorded);
        let (stage, before) = match subject.stages.iter().rfind(|stage| stage.name == REWRITE) {
            Some(stage) => (stage, None),
            None => {
                forecast = Pipeline::default().then(REWRITE, rewrite_pass(strategies.clone()));
                recorded = try_out(subject, &forecast)?;
                // If it finds nothing to do, the statepoints that are there already are the answer.
                (&recorded, (!recorded.counters.is_empty()).then(|| subject.module()))
            }
        };
        let module = &stage.module;
        let explain = |&id: &GlobalId| {
            let (view, func) = module.body(id)?;
            let (records, symbol) = (Records::decode(&view, func, &stage.notes), view.symbol(func));
            let managed = Managed::of(view.tables, &symbol, &strategies)
                .or_else(|| (!records.safepoints.is_empty()).then(Managed::default));
            let rank = Rank {
                symbol: Symbol::new(module, id),
                safepoints: records.safepoints.len(),
                relocations: records.relocation_count(),
                largest_live_set: records.safepoints.iter().map(|record| record.live.len()).max().unwrap_or(0),
            };
            let is_wanted = !args.summary && (symbol.gc.is_some() || !subject.named.is_empty());
            Some((rank, is_wanted.then(|| Describer::new(module, before, id).function(&records, managed.as_ref()))))
        };
        let (mut ranking, functions): (Vec<_>, Vec<_>) =
            subject.input.guard(|| subject.globals().par_iter().filter_map(explain).unzip())?;
        ranking.retain(|rank| rank.safepoints > 0);
        ranking.sort_by_key(|rank| Reverse(rank.relocations));
        Ok(Safepoints {
            forecast: before.is_some(),
            safepoints: ranking.iter().map(|rank| rank.safepoints).sum(),
            relocations: ranking.iter().map(|rank| rank.relocations).sum(),
            ranking,
            functions: (!args.summary).then(|| functions.into_iter().flatten().collect()),
        })
    })
}

/// A forecast is the rewrite itself, on a copy in which only the functions asked about have a collector.
fn try_out(subject: &Subject, rewrite: &Pipeline) -> Outcome<Stage> {
    let mut module = subject.module().clone();
    subject.input.verify(&module)?;
    for &id in subject.module().order.get().iter().filter(|id| !subject.named.is_empty() && !subject.named.contains(id))
    {
        module.tables.update_global(id, |other| other.gc = Default::default());
    }
    let mut stages =
        rewrite.stages(&module, &Progress::default()).map_err(|error| refusal(&subject.input, &module, error))?;
    Ok(stages.remove(0))
}

/// Names what a record refers to. A forecast uses the names of the function as it is, where it has them.
struct Describer<'a> {
    symbol: Symbol,
    after: Labels<'a>,
    before: Option<(Labels<'a>, AHashMap<Word, Value>)>,
}

impl<'a> Describer<'a> {
    fn new(module: &'a Module, before: Option<&'a Module>, id: GlobalId) -> Self {
        let labels = |module: &'a Module| module.body(id).map(|(view, func)| Labels::new(module, view, func));
        let before = before.and_then(labels).map(|labels| {
            let by_origin =
                labels.view.locals(labels.func).map(|local| (stable_word(&labels.view, local), local)).collect();
            (labels, by_origin)
        });
        Self { symbol: Symbol::new(module, id), after: labels(module).expect("only a body has records"), before }
    }

    fn as_it_was(&mut self, value: Value) -> Option<(&mut Labels<'a>, Value)> {
        let (labels, by_origin) = self.before.as_mut()?;
        Some((labels, *by_origin.get(&stable_word(&self.after.view, value))?))
    }

    fn name(&mut self, value: impl Into<Value>) -> String {
        let value = value.into();
        if let Some((labels, old)) = self.as_it_was(value) {
            return labels.name(old);
        }
        let name = self.after.name(value);
        if self.before.is_some() { format!("{name}(new)") } else { name }
    }

    fn text(&mut self, inst: InstId) -> String {
        match self.as_it_was(inst.into()) {
            Some((labels, old)) => labels.text(InstId(old.0)),
            None => self.after.text(inst),
        }
    }

    fn function(mut self, records: &Records, managed: Option<&Managed>) -> Function {
        let (view, func) = (self.after.view, self.after.func);
        let mut explainer = Explainer::new(view, func, records);
        let mut copies = AHashMap::<Value, Vec<String>>::new();
        for copy in records.copies.iter().filter(|copy| copy.kind == CopyKind::Rematerialised && self.before.is_none())
        {
            copies.entry(copy.original).or_default().push(self.after.name(copy.inst));
        }
        // A forecast quotes the call that a statepoint would wrap.
        let calls: AHashMap<InstId, InstId> = records
            .safepoints
            .iter()
            .filter(|_| self.before.is_some())
            .map(|record| (record.tokens.statepoint, record.call))
            .collect();
        let safepoints = records.safepoints.iter().map(|record| {
            let dead = managed.map(|managed| explainer.dead(record, managed)).unwrap_or_default();
            let address = |&(value, base): &(Value, Value)| Address {
                value: self.name(value),
                base: self.name(base),
                copies: copies.get(&value).cloned().unwrap_or_default(),
            };
            Safepoint {
                rematerialised: record.rematerialised.iter().map(address).collect(),
                block: self.name(view.parent(record.tokens.statepoint)),
                call: self.text(calls.get(&record.tokens.statepoint).copied().unwrap_or(record.tokens.statepoint)),
                token: self.made(Some(record.tokens.statepoint)),
                unwind_token: self.made(record.tokens.unwind),
                live: self.roots(record, &mut explainer, &calls),
                constant: record.constants.iter().map(|&value| self.name(value)).collect(),
                dead: dead.into_iter().map(|value| self.name(value)).collect(),
            }
        });
        let safepoints = safepoints.collect();
        let not_safepoints = records.exempt.iter().map(|&(call, why)| Exempt {
            block: self.name(view.parent(call)),
            call: self.text(call),
            kind: why.name(),
            reason: why.reason(),
        });
        let strategy = view.symbol(func).gc.some().map(|name| printable(view.tables.str(name)));
        Function {
            not_safepoints: not_safepoints.collect(),
            symbol: self.symbol,
            strategy,
            managed: managed.is_some(),
            safepoints,
        }
    }

    /// The name of something that the rewrite made, unless it has yet to.
    fn made(&mut self, inst: Option<InstId>) -> Option<String> {
        inst.filter(|_| self.before.is_none()).map(|inst| self.after.name(inst))
    }

    fn roots(&mut self, record: &Record, explainer: &mut Explainer<'_>, calls: &AHashMap<InstId, InstId>) -> Vec<Root> {
        let mut derived = AHashMap::<Value, Vec<String>>::new();
        let pairs = record.live.iter().map(|root| (root.value, root.base)).chain(record.rematerialised.iter().copied());
        pairs
            .filter(|(value, base)| value != base)
            .for_each(|(value, base)| derived.entry(base).or_default().push(self.name(value)));
        let roots = record.live.iter().map(|root| {
            let next_use =
                root.reasons.contains(Reasons::USED_LATER).then(|| explainer.next_use(record, root.value)).flatten();
            Root {
                value: self.name(root.value),
                base: self.name(root.base),
                next_use: next_use.map(|next| Way {
                    user: self.text(calls.get(&next.user).copied().unwrap_or(next.user)),
                    path: next.path.into_iter().map(|block| self.name(block)).collect(),
                }),
                argument: root.reasons.contains(Reasons::ARGUMENT),
                base_of: derived.remove(&root.value).unwrap_or_default(),
                on_unwind: root.unwound.is_some(),
                relocations: [root.relocated, root.unwound].into_iter().filter_map(|inst| self.made(inst)).collect(),
            }
        });
        roots.collect()
    }
}

impl Report for Safepoints {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let heading = if self.forecast { "forecast" } else { "in place" };
        writeln!(out, "{heading}: safepoints {}, relocations {}", self.safepoints, self.relocations)?;
        if self.ranking.len() > 1 {
            writeln!(out, "\nrelocations  safepoints  most live  function")?;
            for Rank { symbol, safepoints, relocations, largest_live_set } in self.ranking.iter().take(WORST) {
                writeln!(out, "{relocations:11}  {safepoints:10}  {largest_live_set:9}  {symbol}")?;
            }
        }
        self.functions.iter().flatten().try_for_each(|function| function.write_text(out))
    }
}

impl Function {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "\n{}", self.symbol)?;
        match &self.strategy {
            _ if self.managed => {}
            Some(name) => writeln!(
                out,
                "  no call is a safepoint: the strategy \"{name}\" is unknown; name it with --gc-strategy"
            )?,
            None => writeln!(out, "  no call is a safepoint: the function has no collector")?,
        }
        for safepoint in &self.safepoints {
            writeln!(out, "  safepoint in {}: {}", safepoint.block, safepoint.call)?;
            if let Some(token) = &safepoint.unwind_token {
                writeln!(out, "    unwind token    {token}")?;
            }
            for root in &safepoint.live {
                writeln!(out, "    live            {root}")?;
            }
            for Address { value, base, copies } in &safepoint.rematerialised {
                let copies = if copies.is_empty() { String::new() } else { format!(", as {}", abridged(copies, " ")) };
                writeln!(out, "    rematerialised  {value} from {base}{copies}")?;
            }
            for (heading, names) in [("constant", &safepoint.constant), ("dead", &safepoint.dead)] {
                if !names.is_empty() {
                    writeln!(out, "    {heading:14}  {}", abridged(names, " "))?;
                }
            }
        }
        for Exempt { block, call, reason, .. } in &self.not_safepoints {
            writeln!(out, "  not a safepoint in {block}: {call}\n    {reason}")?;
        }
        Ok(())
    }
}

impl std::fmt::Display for Root {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.value)?;
        if self.base != self.value {
            write!(formatter, " (base {})", self.base)?;
        }
        if !self.relocations.is_empty() {
            write!(formatter, " becomes {}", self.relocations.join(", and on unwinding "))?;
        }
        let reasons = [
            self.argument.then(|| "an argument of the call".to_owned()),
            (!self.base_of.is_empty()).then(|| format!("the base of {}", abridged(&self.base_of, " "))),
            self.next_use.as_ref().map(Way::to_string),
        ];
        write!(formatter, ": {}", reasons.into_iter().flatten().collect::<Vec<_>>().join("; "))
    }
}
