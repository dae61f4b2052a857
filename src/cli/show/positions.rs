//! `ecsir show positions`.

use std::io::{self, Write};

use ahash::AHashMap;
use ecsir::engine::position::Position;
use ecsir::engine::text::write::Printer;
use ecsir::engine::{Attr, AttrKind, GlobalId, GlobalKind};
use ecsir::systems::attributor::{self, Explanation, Link};
use ecsir::systems::pipeline::{Pipeline, Progress};
use ecsir::{Diagnostic, Module, Stage};
use rayon::prelude::*;
use serde::Serialize;

use super::labels::quote;
use super::query::{Extent, Query, Report, Symbol};
use crate::cli::{Failure, Outcome, symbols};

/// What each function, argument and result declares, what the attributor deduces and why, and what blocks the rest
///
/// The answer comes from the last stage that the attributor made; if there is none, the attributor runs now. With
/// --func, reasons are followed into other functions.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    query: Query,
    /// Also list the positions of each call
    #[arg(long)]
    calls: bool,
    /// Only this position, as in `@f/arg0` or `@f/call7/return`
    #[arg(long, value_name = "POSITION", conflicts_with_all = ["func", "calls"])]
    position: Option<String>,
}

#[derive(Serialize)]
struct Positions {
    /// Left out if the attributor ran for this answer alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    stage: Option<usize>,
    functions: Vec<Function>,
}

#[derive(Serialize)]
struct Function {
    #[serde(flatten)]
    symbol: Symbol,
    positions: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    position: String,
    kind: &'static str,
    /// The argument or call.
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    declared: Vec<String>,
    deduced: Vec<Fact>,
    blocked: Vec<Fact>,
    #[serde(skip_serializing_if = "Option::is_none")]
    not_analysed: Option<&'static str>,
}

#[derive(Serialize)]
struct Fact {
    attribute: String,
    /// Of a blocked fact: a weaker form of it holds.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    partial: bool,
    why: Vec<Step>,
}

#[derive(Serialize)]
struct Step {
    depth: usize,
    reason: &'static str,
    /// The position and the text of the instruction.
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    instruction: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    on: Option<Dependency>,
}

#[derive(Serialize)]
struct Dependency {
    position: String,
    fact: &'static str,
    /// What that position has of the fact.
    holds: Option<String>,
}

pub fn run(Args { query, calls, position }: Args) -> Outcome {
    query.answer(Extent::History, |subject| {
        let number = subject.stages.iter().rposition(attributor::is_explained);
        let fresh = number.is_none().then(|| deduce(&subject.input, subject.module())).transpose()?;
        let stage = fresh.as_ref().unwrap_or_else(|| &subject.stages[number.unwrap_or_default()]);
        let module = &stage.module;

        let is_function =
            |id: &GlobalId| module.order.get().contains(id) && module.tables.global(*id).kind == GlobalKind::Function;
        let wanted: Vec<Vec<Position>> = match &position {
            Some(text) => {
                let position = Position::parse(text, module).map_err(|error| {
                    let global = text.split(['/', ' ']).next().and_then(|first| first.strip_prefix('@'));
                    let unknown = global.filter(|name| symbols::find(module, name).is_empty());
                    let notes = unknown.into_iter().flat_map(|name| symbols::unknown(module, name).notes);
                    notes.fold(subject.input.diagnostic(error), Diagnostic::with_note)
                })?;
                vec![vec![position]]
            }
            None if subject.named.is_empty() => {
                module.functions().map(|(id, _)| positions_of(module, id, calls)).collect()
            }
            None => match subject.named.iter().find(|id| !is_function(id)) {
                Some(&id) => {
                    let symbol = Symbol::new(subject.module(), id);
                    return Err(subject
                        .input
                        .diagnostic(format_args!("{symbol} is not a function that the attributor saw"))
                        .into());
                }
                None => subject.named.iter().map(|&id| positions_of(module, id, calls)).collect(),
            },
        };
        // When every function is listed, each step of a chain is explained in its own place.
        let explain = |&at: &Position| match position.is_none() && subject.named.is_empty() {
            true => attributor::explain_within(stage, at, 0),
            false => attributor::explain_position(stage, at),
        };
        let explained: Vec<Vec<Explanation>> =
            wanted.par_iter().map(|positions| positions.iter().map(explain).collect()).collect();
        let quotes = quote_all(module, &explained);
        let function = |explanations: &Vec<Explanation>| {
            let mut writer = Writer { module, printer: Printer::new(module), quotes: &quotes };
            let symbol = Symbol::new(module, explanations.first()?.position.anchor_scope()?);
            Some(Function {
                symbol,
                positions: explanations.iter().map(|explanation| writer.entry(explanation)).collect(),
            })
        };
        Ok(Positions { stage: number, functions: explained.par_iter().filter_map(function).collect() })
    })
}

fn deduce(input: &ecsir::Input, module: &Module) -> Outcome<Stage> {
    input.verify(module)?;
    let stages = Pipeline::parse("attributor").map_err(Failure::usage)?.stages(module, &Progress::default());
    let mut stages = stages.map_err(|error| input.diagnostic(format_args!("{error}")))?;
    Ok(stages.pop().expect("one pass gives one stage"))
}

fn positions_of(module: &Module, function: GlobalId, with_calls: bool) -> Vec<Position> {
    let mut positions = Position::function(function).siblings(module);
    if let Some((view, func)) = module.body(function).filter(|_| with_calls) {
        let insts = view.blocks(func).flat_map(|block| view.insts(block));
        positions.extend(insts.flat_map(|inst| Position::call_site(&view, inst).siblings(module)));
    }
    positions
}

/// The text of each instruction that a step names. A printer numbers a function once if it is asked about it in one go.
fn quote_all(module: &Module, explained: &[Vec<Explanation>]) -> AHashMap<Position, String> {
    let chains = explained.iter().flatten().flat_map(|explanation| {
        let deduced = explanation.deduced.iter().map(|deduction| &deduction.chain);
        deduced.chain(explanation.blocked.iter().map(|blockage| &blockage.chain))
    });
    let mut insts: Vec<Position> = chains.flatten().filter_map(|link| link.step.inst).collect();
    insts.par_sort_unstable();
    insts.dedup();
    let quoted = insts.par_chunk_by(|left, right| left.anchor_scope() == right.anchor_scope()).flat_map_iter(|insts| {
        let mut printer = Printer::new(module);
        insts
            .iter()
            .filter_map(move |&at| at.anchor_inst(module).map(|(view, inst)| (at, quote(&mut printer, view, inst))))
    });
    quoted.collect::<Vec<_>>().into_iter().collect()
}

struct Writer<'a> {
    module: &'a Module,
    printer: Printer<'a>,
    quotes: &'a AHashMap<Position, String>,
}

impl Writer<'_> {
    fn entry(&mut self, explanation: &Explanation) -> Entry {
        let position = explanation.position;
        let declared = explanation.declared.iter().filter(|attr| !attr.is(AttrKind::Text));
        Entry {
            position: self.name(position),
            kind: position.kind().name(),
            value: self.value(position),
            declared: declared.map(|attr| self.attr(attr)).collect(),
            deduced: Vec::from_iter(explanation.deduced.iter().map(|deduction| Fact {
                attribute: self.attr(&deduction.attr),
                partial: false,
                why: self.steps(&deduction.chain),
            })),
            blocked: Vec::from_iter(explanation.blocked.iter().map(|blockage| Fact {
                attribute: blockage.kind.name().into(),
                partial: blockage.is_partial,
                why: self.steps(&blockage.chain),
            })),
            not_analysed: explanation.opaque.map(|reason| reason.name()),
        }
    }

    fn value(&mut self, position: Position) -> Option<String> {
        let (view, _) = self.module.body(position.anchor_scope()?)?;
        match position.anchor_inst(self.module) {
            _ if position.is_argument() => {
                Some(self.printer.typed_operand(view, position.associated_value(self.module)?).take_text())
            }
            Some((_, inst)) => Some(quote(&mut self.printer, view, inst)),
            None => None,
        }
    }

    fn steps(&mut self, chain: &[Link]) -> Vec<Step> {
        let step = |&Link { depth, step }: &Link| Step {
            depth,
            reason: step.reason.name(),
            at: step.inst.map(|inst| self.name(inst)),
            instruction: step.inst.and_then(|inst| self.quotes.get(&inst).cloned()),
            on: step.on.map(|(position, kind)| Dependency {
                position: self.name(position),
                fact: kind.name(),
                holds: attributor::attribute_of(self.module, position, kind).map(|attr| self.attr(&attr)),
            }),
        };
        chain.iter().map(step).collect()
    }

    fn name(&self, position: Position) -> String {
        position.display(&self.module.tables).to_string()
    }

    fn attr(&mut self, attr: &Attr) -> String {
        self.printer.attr(attr).take_text()
    }
}

impl Report for Positions {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for function in &self.functions {
            writeln!(out, "{}", function.symbol)?;
            function.positions.iter().try_for_each(|entry| entry.write(out))?;
        }
        Ok(())
    }
}

impl Entry {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        write!(out, "  {} {}", self.kind, self.position)?;
        self.value.iter().try_for_each(|value| write!(out, ": {value}"))?;
        writeln!(out)?;
        if !self.declared.is_empty() {
            writeln!(out, "    declared {}", self.declared.join(" "))?;
        }
        if let Some(reason) = self.not_analysed.filter(|_| matches!(self.kind, "function" | "call site")) {
            writeln!(out, "    not analysed: {reason}")?;
        }
        let blocked = self.blocked.iter().map(|fact| (if fact.partial { "limited " } else { "blocked " }, fact));
        for (verb, fact) in self.deduced.iter().map(|fact| ("deduced ", fact)).chain(blocked) {
            writeln!(out, "    {verb} {}", fact.attribute)?;
            fact.why.iter().try_for_each(|step| step.write(out))?;
        }
        Ok(())
    }
}

impl Step {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        write!(out, "{:indent$}", "", indent = 6 + 2 * self.depth)?;
        if let Some((at, instruction)) = self.at.as_ref().zip(self.instruction.as_ref()) {
            write!(out, "`{instruction}` in {} ", at.rsplit_once('/').map_or(&at[..], |(function, _)| function))?;
        }
        write!(out, "{}", self.reason)?;
        match &self.on {
            Some(Dependency { position, holds: Some(attribute), .. }) => writeln!(out, "; {position} has {attribute}"),
            Some(Dependency { position, fact, .. }) => writeln!(out, "; see {fact} at {position}"),
            None => writeln!(out),
        }
    }
}
