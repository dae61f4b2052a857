//! `place-safepoints`: polls, so that no thread runs for long without reaching a safepoint.
//!
//! A poll is the body of `@gc.safepoint_poll`, inlined. One goes at the entry of each function, which bounds recursion,
//! and one on each edge that closes a cycle, irreducible ones too.

use std::sync::Arc;

use ecsir_engine::analysis::{Cfg, Dominators};
use ecsir_engine::world::{Editor, Failure, NewInst, Place};
use ecsir_engine::{BlockId, FnType, GlobalId, InstId, Intrinsic, Module, Opcode, Site, TypeId, View};

use super::counted::max_trips;
use super::policy::{Exemption, Managed, Strategy};
use crate::inline::{Callee, Inliner};
use crate::libc::Library;
use crate::pipeline::{FunctionPass, Pass};

const POLL: &str = "gc.safepoint_poll";

/// Where polls go.
#[derive(Clone, Debug)]
pub struct Placement {
    pub strategies: Vec<Strategy>,
    pub at_entries: bool,
    pub at_back_edges: bool,
    /// Also in loops that are short, or that make a call on every turn.
    pub in_all_loops: bool,
    /// In a block of its own on the edge, rather than before the branch, where leaving the loop polls too.
    pub splits_edges: bool,
    /// A loop is short if its number of turns fits in this many bits.
    pub trip_bits: u32,
}

impl Default for Placement {
    fn default() -> Self {
        Self {
            strategies: Vec::new(),
            at_entries: true,
            at_back_edges: true,
            in_all_loops: false,
            splits_edges: false,
            trip_bits: 32,
        }
    }
}

pub fn place_pass(placement: Placement) -> Pass {
    Pass::module(move |module, context| {
        let id = module.find_global(POLL.as_bytes());
        let polls = |&(own, symbol): &(GlobalId, _)| {
            Some(own) != id && Managed::of(&module.tables, &symbol, &placement.strategies).is_some()
        };
        let Some((first, _)) = module.functions().filter(|(_, symbol)| symbol.body.is_some()).find(polls) else {
            return Ok(());
        };
        let (poll, body) = find_poll(module, id, first)?;
        let placer = Arc::new(Placer { placement: placement.clone(), library: Library::of(module), poll, body });
        let system = move || {
            let placer = placer.clone();
            move |mut editor: Editor<'_>| {
                if let Err(Failure { site, message }) = placer.place(&mut editor) {
                    editor.fail(site, message);
                }
            }
        };
        context.run_on_functions(module, &FunctionPass::new(system).spilling())
    })
}

fn find_poll(module: &Module, id: Option<GlobalId>, needed_by: GlobalId) -> Result<(GlobalId, Callee), Failure> {
    let Some((id, body)) = id.and_then(|id| Some((id, Callee::new(module, id)?))) else {
        return Err(Failure::new(
            Site::Global(needed_by),
            format!("this function needs polls, but the module does not define @{POLL}"),
        ));
    };
    if module.tables.fn_type(module.tables.global(id).value_ty)
        != Some(FnType { ret: TypeId::VOID, params: &[], variadic: false })
    {
        return Err(Failure::new(Site::Global(id), "the poll function must take nothing and return void"));
    }
    Ok((id, body))
}

struct Placer {
    placement: Placement,
    library: Library,
    poll: GlobalId,
    body: Callee,
}

impl Placer {
    fn place(&self, editor: &mut Editor<'_>) -> Result<(), Failure> {
        let mut inliner = Inliner::new(editor);
        for func in editor.funcs() {
            let view = editor.view();
            if view.func(func).global == self.poll
                || Managed::of(view.tables, &view.symbol(func), &self.placement.strategies).is_none()
            {
                continue;
            }
            let mut sites = Vec::new();
            editor.with_flow(func, |editor, cfg, dominators| {
                sites.extend(self.placement.at_entries.then(|| entry_site(&editor.view(), cfg)));
                editor.journal().count("polls at entries", sites.len() as u64);
                let edges = if self.placement.at_back_edges {
                    self.unpolled_edges(&editor.view(), cfg, dominators)
                } else {
                    Vec::new()
                };
                let at_entry = sites.len();
                sites.extend(edges.into_iter().map(|(source, target)| self.edge_site(editor, source, target)));
                sites.dedup();
                editor.journal().count("polls at back edges", (sites.len() - at_entry) as u64);
            });
            // Last first, so that each split of a block moves only what comes after the poll.
            for site in sites.into_iter().rev() {
                let call = NewInst::call(editor.tables_mut(), self.poll, &[]).at(editor.view().loc(site));
                if editor.view().opcode(site).is_exception_pad() {
                    return Err(Failure::new(
                        editor.site(site),
                        "a loop closes here, and a poll cannot go before an exception pad",
                    ));
                }
                let call = editor.insert(Place::Before(site), call);
                if let Err(reason) = inliner.inline(editor, call, &self.body) {
                    return Err(Failure::new(editor.site(site), format!("@{POLL} cannot be inlined here: {reason}")));
                }
            }
        }
        Ok(())
    }

    /// The edges that close a cycle which may run for long without a safepoint.
    fn unpolled_edges(&self, view: &View<'_>, cfg: &Cfg, dominators: &Dominators) -> Vec<(BlockId, BlockId)> {
        let is_safepoint = |inst| {
            view.call(inst).is_some_and(|call| {
                matches!(Exemption::of(view, inst, &call, &self.library), None | Some(Exemption::Statepoint))
            })
        };
        // By block: whether the walk has got to it, and the level of its nearest dominator with a safepoint.
        let mut seen: Vec<Option<Option<u32>>> = vec![None; cfg.blocks().len()];
        let mut edges = Vec::new();
        for &block in cfg.reverse_postorder() {
            let inherited = || seen[cfg.number(dominators.parent(block)?)].flatten();
            let level = view.insts(block).any(is_safepoint).then(|| dominators.level(block)).or_else(inherited);
            seen[cfg.number(block)] = Some(level);
            for &target in cfg.successors(block).iter().filter(|&&target| seen[cfg.number(target)].is_some()) {
                let is_short = || {
                    max_trips(view, cfg, dominators, block, target)
                        .is_some_and(|trips| trips >> self.placement.trip_bits.min(127) == 0)
                };
                let is_covered =
                    || dominators.dominates(target, block) && (level >= Some(dominators.level(target)) || is_short());
                edges.extend((self.placement.in_all_loops || !is_covered()).then_some((block, target)));
            }
        }
        edges.sort_unstable();
        edges.dedup();
        edges
    }

    fn edge_site(&self, editor: &mut Editor<'_>, source: BlockId, target: BlockId) -> InstId {
        let last = editor.view().block(source).last;
        if !self.placement.splits_edges || !matches!(editor.view().opcode(last), Opcode::Br | Opcode::Switch) {
            return last;
        }
        let name = editor.suffixed_name(source, ".poll");
        let middle = editor.split_edge(source, target, name);
        editor.view().block(middle).last
    }
}

/// The entry poll goes as late as it can: before the first call or the first choice, on the one way into the function.
fn entry_site(view: &View<'_>, cfg: &Cfg) -> InstId {
    let may_recurse = |&inst: &InstId| {
        let is_intrinsic = view
            .direct_callee(inst)
            .is_some_and(|callee| view.tables.global_name(callee).starts_with(Intrinsic::PREFIX));
        let wraps_call = matches!(view.intrinsic(inst), Some(Intrinsic::GcStatepoint | Intrinsic::Deoptimize));
        view.opcode(inst).is_call() && (!is_intrinsic || wraps_call)
    };
    let mut block = cfg.blocks()[0];
    loop {
        match (view.insts(block).find(may_recurse), cfg.successors(block)) {
            (Some(call), _) => return call,
            (None, &[next]) if cfg.predecessors(next).len() == 1 => block = next,
            (None, _) => return view.block(block).last,
        }
    }
}
