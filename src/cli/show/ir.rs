//! `ecsir show ir`.

use std::io::{self, Write};
use std::path::Path;

use ecsir::Module;
use ecsir::engine::text::write::Printer;
use ecsir::engine::{BlockId, FuncId, GlobalId, InstId, View};
use rayon::prelude::*;
use serde::Serialize;

use super::query::{Extent, Query, Report, Symbol};
use crate::cli::{Failure, Outcome, abandon};

/// The IR of a stage, or of some of its functions
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    query: Query,
}

#[derive(Serialize)]
struct Ir {
    stage: usize,
    pass: String,
    globals: Vec<Item>,
}

#[derive(Serialize)]
struct Item {
    #[serde(flatten)]
    symbol: Symbol,
    kind: &'static str,
    text: String,
    /// Only JSON has these.
    blocks: Vec<Block>,
}

#[derive(Serialize)]
struct Block {
    name: String,
    origin: usize,
    instructions: Vec<Instruction>,
}

#[derive(Serialize)]
struct Instruction {
    origin: usize,
    opcode: &'static str,
    text: String,
}

pub fn run(Args { query }: Args) -> Outcome {
    if query.func.is_empty() && !query.json {
        let (subject, stdout) = (query.load(Extent::Stage)?, Path::new("-"));
        ecsir::write_text(stdout, subject.module()).map_err(|error| Failure::writing(stdout, error))?;
        abandon(subject);
        return Ok(());
    }
    query.answer(Extent::Stage, |subject| {
        let item = |&id: &GlobalId| item(subject.module(), id, query.json);
        // Starting the threads would take longer than printing one function.
        let globals = match subject.globals() {
            [one] => vec![item(one)],
            many => many.par_iter().map(item).collect(),
        };
        Ok(Ir { stage: subject.number, pass: subject.stage().name.clone(), globals })
    })
}

fn item(module: &Module, id: GlobalId, with_blocks: bool) -> Item {
    let mut printer = Printer::new(module);
    Item {
        symbol: Symbol::new(module, id),
        kind: module.tables.global(id).kind.name(),
        text: printer.global(id).take_text(),
        blocks: module
            .body(id)
            .filter(|_| with_blocks)
            .map_or_else(Vec::new, |(view, func)| blocks(&mut printer, view, func)),
    }
}

fn blocks<'a>(printer: &mut Printer<'a>, view: View<'a>, func: FuncId) -> Vec<Block> {
    let block = |block: BlockId| {
        let name = printer.operand(view, block.into()).take_text();
        let instruction = |inst: InstId| Instruction {
            origin: view.origin(inst).index(),
            opcode: view.opcode(inst).name(),
            text: printer.inst(view, inst).take_text(),
        };
        Block {
            name,
            origin: view.block(block).origin.index(),
            instructions: view.entries(block).map(instruction).collect(),
        }
    };
    view.blocks(func).map(block).collect()
}

impl Report for Ir {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for (position, item) in self.globals.iter().enumerate() {
            if position > 0 {
                writeln!(out)?;
            }
            if let Some(demangled) = &item.symbol.demangled {
                writeln!(out, "; {demangled}")?;
            }
            out.write_all(item.text.as_bytes())?;
        }
        Ok(())
    }
}
