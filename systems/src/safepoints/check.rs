//! `verify<safepoint-ir>`: no pointer is used after a statepoint that did not relocate it.

use ecsir_engine::text::write::Printer;
use ecsir_engine::world::Failure;
use ecsir_engine::{ChunkId, FuncId, GlobalId, InstId, Module, Site, Value, View};
use rayon::prelude::*;

use super::policy::{Managed, Strategy};
use super::slots::StaleSlot;
use super::stale::{Cause, StaleFinder, StaleUse};
use super::statepoint::WRAPPED_CALLEE;
use crate::pipeline::Pass;

/// The pass's error spells out this many faults, and counts the rest.
const LISTED: usize = 50;

/// One use of a stale pointer. Its ids are of the function's own chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stale {
    pub function: GlobalId,
    pub user: InstId,
    /// The pointer that was not relocated, or the instruction that put it in the slot.
    pub definition: Value,
    pub safepoint: InstId,
    pub kind: StaleKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StaleKind {
    /// This operand is the definition, or is computed from it.
    Operand(Value),
    /// The pointer is in this `alloca`.
    Slot(InstId),
}

/// The pass. It changes nothing, and fails if [`find_stale`] finds anything.
pub fn verify_pass(strategies: Vec<Strategy>) -> Pass {
    Pass::module(move |module, _| {
        let faults = find_stale(module, &strategies);
        let Some(first) = faults.first() else { return Ok(()) };
        let mut printer = Printer::new(module);
        let mut lines: Vec<String> =
            faults.iter().take(LISTED).map(|fault| fault.describe(module, &mut printer)).collect();
        lines.extend((faults.len() > LISTED).then(|| format!("and {} more stale uses", faults.len() - LISTED)));
        Err(Failure::new(first.site(module), lines.join("\n")))
    })
}

/// Every stale use in a valid module, in order. A function with no known strategy manages address space 1.
pub fn find_stale(module: &Module, strategies: &[Strategy]) -> Vec<Stale> {
    let layout = module.data_layout();
    let check = |finder: &mut StaleFinder, view: &View<'_>, func: FuncId| {
        let managed = Managed::of(view.tables, &view.symbol(func), strategies).unwrap_or_default();
        let (function, (uses, slots)) = (view.func(func).global, finder.find(view, func, &managed, &layout));
        let uses = uses.into_iter().map(move |StaleUse { user, operand, cause: Cause { definition, safepoint } }| {
            Stale { function, user, definition, safepoint, kind: StaleKind::Operand(operand) }
        });
        uses.chain(slots.into_iter().map(move |StaleSlot { alloca, write, safepoint, read }| Stale {
            function,
            user: read,
            definition: write.into(),
            safepoint,
            kind: StaleKind::Slot(alloca),
        }))
    };
    let check_chunk = |finder: &mut StaleFinder, chunk: usize| {
        let view = module.view(ChunkId::new(chunk));
        view.funcs().flat_map(|func| check(finder, &view, func)).collect::<Vec<_>>()
    };
    (0..module.chunks.len()).into_par_iter().map_init(StaleFinder::default, check_chunk).flatten_iter().collect()
}

impl Stale {
    fn view<'a>(&self, module: &'a Module) -> View<'a> {
        module.body(self.function).expect("a fault is in a body").0
    }

    pub fn site(&self, module: &Module) -> Site {
        Site::Local(self.function, self.view(module).origin(self.user))
    }

    /// Four lines: what is stale, then the use, the definition and the safepoint, each with its block.
    pub fn describe<'a>(&self, module: &'a Module, printer: &mut Printer<'a>) -> String {
        let view = self.view(module);
        let mut name = |value: Value| printer.operand(view, value).take_text();
        let function = name(self.function.into());
        let headline = match self.kind {
            StaleKind::Operand(operand) if operand == self.definition => {
                format!("{} is used in {function} after a safepoint that may have moved it", name(operand))
            }
            StaleKind::Operand(operand) => {
                let (operand, source) = (name(operand), name(self.definition));
                format!("{operand} is used in {function}, and comes from {source}, which a safepoint may have moved")
            }
            StaleKind::Slot(slot) => {
                format!(
                    "the stack slot {} of {function} keeps a pointer across a safepoint that does not list it",
                    name(slot.into())
                )
            }
        };
        let callee = name(view.operand(self.safepoint, WRAPPED_CALLEE));
        let token = name(self.safepoint.into());
        let mut quote = |value: Value| match value.as_inst() {
            Some(inst) => {
                let text =
                    printer.inst(view, inst).take_text().split('\n').map(str::trim).collect::<Vec<_>>().join(" ");
                format!("in {}: {text}", printer.operand(view, view.parent(inst).into()).take_text())
            }
            None => format!("the argument {}", printer.operand(view, value).take_text()),
        };
        let (user, definition) = (quote(self.user.into()), quote(self.definition));
        let block = printer.operand(view, view.parent(self.safepoint).into()).take_text();
        format!(
            "{headline}\n  use:        {user}\n  definition: {definition}\n  safepoint:  in {block}: {token}, the call to {callee}"
        )
    }
}
