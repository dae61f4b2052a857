//! `ecsir show uses`.

use std::io::{self, Write};

use ahash::AHashMap;
use ecsir::Module;
use ecsir::engine::text::write::Printer;
use ecsir::engine::{FuncId, GlobalFinder, GlobalId, InstId, TypeId, Value, View};
use rayon::prelude::*;
use serde::Serialize;

use super::labels::quote;
use super::query::{Extent, Query, Report, Symbol};
use crate::cli::Outcome;

/// What uses each global; with --func, the very instructions, and the uses of the function's own values
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    query: Query,
    /// Only this argument, block or instruction of the function, as in `%x`
    #[arg(long, value_name = "NAME", requires = "func")]
    value: Option<String>,
}

#[derive(Serialize)]
struct Uses {
    stage: usize,
    globals: Vec<UsedGlobal>,
}

#[derive(Serialize)]
struct UsedGlobal {
    #[serde(flatten)]
    symbol: Symbol,
    /// Left out with `--value`.
    #[serde(skip_serializing_if = "Option::is_none")]
    users: Option<Vec<User>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    values: Vec<UsedValue>,
}

#[derive(Serialize)]
struct User {
    #[serde(flatten)]
    symbol: Symbol,
    /// Empty without `--func`, and where the use is not in a body.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    uses: Vec<Use>,
}

#[derive(Serialize)]
struct UsedValue {
    value: String,
    origin: usize,
    definition: String,
    uses: Vec<Use>,
}

#[derive(Serialize)]
struct Use {
    block: String,
    origin: usize,
    operand: usize,
    instruction: String,
}

pub fn run(Args { query, value }: Args) -> Outcome {
    query.answer(Extent::Stage, |subject| {
        let (module, index, in_detail) = (subject.module(), subject.stage().global_users(), !subject.named.is_empty());
        let used = |&id: &GlobalId| {
            let user = |&user: &GlobalId| User {
                symbol: Symbol::new(module, user),
                uses: if in_detail { uses_of_global(module, id, user) } else { Vec::new() },
            };
            let mut values =
                module.body(id).filter(|_| in_detail).map_or_else(Vec::new, |body| local_values(module, body));
            if let Some(wanted) = &value {
                values.retain(|used| used.value == *wanted || used.value[1..] == *wanted);
            }
            let users = value.is_none().then(|| index.of(id).iter().map(user).collect());
            UsedGlobal { symbol: Symbol::new(module, id), users, values }
        };
        let globals: Vec<_> = subject.globals().par_iter().map(used).collect();
        match &value {
            Some(wanted) if globals.iter().all(|global| global.values.is_empty()) => Err(subject
                .input
                .diagnostic(format_args!("{} has no value called `{wanted}`", globals[0].symbol))
                .into()),
            _ => Ok(Uses { stage: subject.number, globals }),
        }
    })
}

/// The uses in `user`'s body that are `global` or a constant that holds it.
fn uses_of_global(module: &Module, global: GlobalId, user: GlobalId) -> Vec<Use> {
    let Some((view, func)) = module.body(user) else { return Vec::new() };
    let (mut finder, mut printer, mut uses) = (GlobalFinder::new(&module.tables), Printer::new(module), Vec::new());
    for inst in view.blocks(func).flat_map(|block| view.insts(block)) {
        let names_global = |operand: Value| finder.named_by([operand]).contains(&global);
        uses.extend(uses_in(&mut printer, view, inst, names_global).map(|(_, found)| found));
    }
    uses
}

/// Each argument, block and result of a function, with its uses. Those in debug records are listed too.
fn local_values<'a>(module: &'a Module, (view, func): (View<'a>, FuncId)) -> Vec<UsedValue> {
    let (mut printer, mut uses) = (Printer::new(module), AHashMap::<Value, Vec<Use>>::new());
    for inst in view.blocks(func).flat_map(|block| view.entries(block)) {
        uses_in(&mut printer, view, inst, Value::is_local)
            .for_each(|(value, found)| uses.entry(value).or_default().push(found));
    }
    let used = |local: Value| UsedValue {
        value: printer.operand(view, local).take_text(),
        origin: view.origin_of(local).unwrap_or_default().index(),
        definition: match local.as_inst() {
            Some(inst) => quote(&mut printer, view, inst),
            None => printer.typed_operand(view, local).take_text(),
        },
        uses: uses.remove(&local).unwrap_or_default(),
    };
    view.locals(func).filter(|&local| view.type_of(local) != TypeId::VOID).map(used).collect()
}

/// The operands of `inst` that are `wanted`.
fn uses_in<'a>(
    printer: &mut Printer<'a>,
    view: View<'a>,
    inst: InstId,
    mut wanted: impl FnMut(Value) -> bool,
) -> impl Iterator<Item = (Value, Use)> {
    let mut texts = None;
    view.operands(inst).iter().enumerate().filter(move |&(_, &value)| wanted(value)).map(move |(operand, &value)| {
        let describe = || (printer.operand(view, view.parent(inst).into()).take_text(), quote(printer, view, inst));
        let (block, instruction) = texts.get_or_insert_with(describe).clone();
        (value, Use { block, origin: view.origin(inst).index(), operand, instruction })
    })
}

impl Report for Uses {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let write_uses = |out: &mut dyn Write, uses: &[Use]| {
            uses.iter()
                .try_for_each(|at| writeln!(out, "    operand {} in {}: {}", at.operand, at.block, at.instruction))
        };
        for global in &self.globals {
            if let Some(users) = &global.users {
                writeln!(out, "{} has {}", global.symbol, counted(users.len(), "user"))?;
                for user in users {
                    writeln!(out, "  {}", user.symbol)?;
                    write_uses(out, &user.uses)?;
                }
            }
            if !global.values.is_empty() {
                writeln!(out, "values of {}", global.symbol)?;
            }
            for value in &global.values {
                writeln!(out, "  {}  ; {}", value.definition, counted(value.uses.len(), "use"))?;
                write_uses(out, &value.uses)?;
            }
        }
        Ok(())
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
