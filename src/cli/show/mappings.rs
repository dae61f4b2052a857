//! `ecsir show mappings`.

use std::io::{self, Write};

use ahash::AHashMap;
use ecsir::Stage;
use ecsir::engine::demangle::printable;
use ecsir::engine::text::write::Printer;
use ecsir::engine::{GlobalId, Note, Origin, StrId, TypeId, Value};
use ecsir::systems::inline::Decision;
use ecsir::systems::mapping::{Item, Mapping};
use serde::Serialize;

use super::query::{Extent, Query, Report};
use crate::cli::Outcome;

/// What inlining, linking and extracting copied, and why calls were not inlined; with --func, the copies in a function
/// and the copies made of it
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    query: Query,
}

#[derive(Serialize)]
struct Mappings {
    stages: Vec<StageMappings>,
}

#[derive(Serialize)]
struct StageMappings {
    stage: usize,
    pass: String,
    copies: Vec<Copied>,
    calls: Vec<Call>,
}

#[derive(Serialize)]
struct Copied {
    how: &'static str,
    /// Both are left out for the types and metadata of a whole input.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    receiver: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    call: Option<Side>,
    pairs: Vec<Pair>,
}

#[derive(Serialize)]
struct Pair {
    kind: &'static str,
    source: Side,
    copy: Side,
}

#[derive(Clone, Serialize)]
struct Side {
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<usize>,
}

#[derive(Serialize)]
struct Call {
    caller: String,
    callee: String,
    call: Side,
    inlined: bool,
    cost: Option<i32>,
    threshold: Option<i32>,
    explanation: String,
}

pub fn run(Args { query }: Args) -> Outcome {
    query.answer(Extent::History, |subject| {
        let is_wanted =
            |ids: [GlobalId; 2]| subject.named.is_empty() || ids.iter().any(|id| subject.named.contains(id));
        let describe = |(number, stage): (usize, &Stage)| {
            let mut names =
                Names { stages: &subject.stages[number.saturating_sub(1)..=number], locals: AHashMap::new() };
            let (mut copies, mut calls) = (Vec::new(), Vec::new());
            stage.notes.iter().for_each(|note: Note<'_>| {
                if let Some(mapping) = Mapping::decode(note).filter(|found| is_wanted([found.receiver, found.source])) {
                    copies.push(names.copied(&mapping, !subject.named.is_empty()));
                } else if let Some(decision) =
                    Decision::decode(note).filter(|found| is_wanted([found.caller, found.callee]))
                {
                    calls.push(names.call(&decision));
                }
            });
            StageMappings { stage: number, pass: printable(stage.name.as_bytes()), copies, calls }
        };
        let stages = subject.stages.iter().enumerate().map(describe);
        Ok(Mappings { stages: stages.filter(|stage| !(stage.copies.is_empty() && stage.calls.is_empty())).collect() })
    })
}

/// Spells what the notes of one stage refer to.
struct Names<'a> {
    /// The stage, after the one before it, which still has what the pass erased.
    stages: &'a [Stage],
    locals: AHashMap<GlobalId, AHashMap<Origin, String>>,
}

impl<'a> Names<'a> {
    fn stage(&self) -> &'a Stage {
        &self.stages[self.stages.len() - 1]
    }

    fn symbol(&self, name: StrId) -> String {
        format!("@{}", printable(self.stage().module.tables.str(name)))
    }

    fn global(&self, id: GlobalId) -> String {
        self.symbol(self.stage().module.tables.global(id).name)
    }

    fn call(&mut self, decision: &Decision) -> Call {
        Call {
            caller: self.global(decision.caller),
            callee: self.symbol(decision.callee_name),
            call: self.local(decision.caller, decision.call),
            inlined: decision.refusal.is_none(),
            cost: decision.price.map(|price| price.cost),
            threshold: decision.price.map(|price| price.threshold),
            explanation: decision.explanation(),
        }
    }

    /// The locals of a body that was copied whole are listed only `in_detail`, since each is its own counterpart.
    fn copied(&mut self, mapping: &Mapping<'_>, in_detail: bool) -> Copied {
        let body = mapping.receiver.some().and_then(|receiver| self.stage().module.body(receiver));
        let mut pairs = Vec::new();
        if let Some((view, func)) = body.filter(|_| in_detail && mapping.keeps_origins()) {
            for local in view.locals(func) {
                let copy = self.local(mapping.receiver, view.origin_of(local).unwrap_or_default());
                pairs.push(Pair {
                    kind: if local.as_block().is_some() { "block" } else { "value" },
                    source: copy.clone(),
                    copy,
                });
            }
        }
        pairs.extend(mapping.pairs().map(|(source, copy)| Pair {
            kind: match source {
                Item::Block(_) => "block",
                Item::Type(_) | Item::ForeignType(_) => "type",
                Item::ForeignNode(_) => "metadata",
                Item::Shared(value) if value.is_metadata() => "metadata",
                Item::Value(_) | Item::Shared(_) => "value",
            },
            source: self.side(mapping.source, source),
            copy: self.side(mapping.receiver, copy),
        }));
        Copied {
            how: mapping.how.name(),
            source: mapping.receiver.some().map(|_| self.symbol(mapping.source_name)),
            receiver: mapping.receiver.some().map(|receiver| self.global(receiver)),
            file: mapping.file.some().map(|file| printable(self.stage().module.tables.str(file))),
            call: mapping.call.map(|call| self.local(mapping.receiver, call)),
            pairs,
        }
    }

    fn side(&mut self, function: GlobalId, item: Item) -> Side {
        let module = &self.stage().module;
        let text = match item {
            Item::Value(origin) | Item::Block(origin) => return self.local(function, origin),
            Item::Shared(Value::NONE) => "null".to_owned(),
            Item::Shared(value) => Printer::new(module).shared_operand(value).take_text(),
            Item::Type(ty) => Printer::new(module).ty(ty).take_text(),
            Item::ForeignType(name) => format!("%{}", printable(module.tables.str(name))),
            Item::ForeignNode(row) => format!("!{row}"),
        };
        Side { text, origin: None }
    }

    /// A local by its name, or by its opcode if it has no result.
    fn local(&mut self, function: GlobalId, origin: Origin) -> Side {
        let names = self.locals.entry(function).or_insert_with(|| {
            let mut names = AHashMap::new();
            for module in self.stages.iter().map(|stage| &stage.module) {
                let Some((view, func)) = module.find_body(function) else { continue };
                let mut printer = Printer::new(module);
                names.extend(view.locals(func).filter_map(|local| {
                    let text = match local.as_inst().filter(|&inst| view.ty(inst) == TypeId::VOID) {
                        Some(inst) => view.opcode(inst).to_string(),
                        None => printer.operand(view, local).take_text(),
                    };
                    Some((view.origin_of(local)?, text))
                }));
            }
            names
        });
        let text = names.get(&origin).map_or("(erased)", String::as_str).to_owned();
        Side { text, origin: Some(origin.index()) }
    }
}

impl std::fmt::Display for Side {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.origin.filter(|_| !self.text.starts_with('%')) {
            Some(origin) => formatter.pad(&format!("{} (origin {origin})", self.text)),
            None => formatter.pad(&self.text),
        }
    }
}

impl Report for Mappings {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.stages.is_empty() {
            return writeln!(
                out,
                "nothing was copied: give -passes=inline, or a snapshot from `ecsir link` or `ecsir extract`"
            );
        }
        for stage in &self.stages {
            writeln!(out, "stage {}: {}", stage.stage, stage.pass)?;
            for call in &stage.calls {
                writeln!(out, "  {} calls {} at {}: {}", call.caller, call.callee, call.call, call.explanation)?;
            }
            for copied in &stage.copies {
                write!(out, "  {}", copied.source.as_deref().unwrap_or("types and metadata"))?;
                copied.file.iter().try_for_each(|file| write!(out, " of {file}"))?;
                write!(out, " {}", copied.how)?;
                let link = if copied.call.is_some() { "into" } else { "as" };
                copied.receiver.iter().try_for_each(|receiver| write!(out, " {link} {receiver}"))?;
                copied.call.iter().try_for_each(|call| write!(out, " at {call}"))?;
                writeln!(out)?;
                for Pair { kind, source, copy } in &copied.pairs {
                    writeln!(out, "    {kind:8} {source:28} -> {copy}")?;
                }
            }
        }
        Ok(())
    }
}
