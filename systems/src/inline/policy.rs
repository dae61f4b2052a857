//! The system that decides which calls of the loaded functions to inline.

use ahash::AHashMap;
use bevy_ecs::prelude::Component;
use ecsir_engine::world::Editor;
use ecsir_engine::*;

use super::callee::{Callee, call_has};
use super::cost::{self, Circumstances};
use super::heat::Heat;
use super::program::Program;
use super::site::CallSite;
use super::{Decision, Inliner, Mode, Price, Reason, attrs};

/// How many instructions a caller may gain from calls that need not be inlined.
const GROWTH_LIMIT: usize = 200_000;
/// How many of those may come from the calls that one inlined call brings along. Each of these can be cheap and bring
/// several more, so without a limit of their own they multiply.
const FOLLOW_UP_LIMIT: usize = 300;

/// The callee of each call that was inlined into the loaded functions.
#[derive(Component, Default)]
pub(super) struct Inlined(pub Vec<GlobalId>);

/// A call that is yet to be looked at.
#[derive(Clone, Copy)]
struct Pending {
    call: InstId,
    is_cold: bool,
    /// Where in the history the callee that brought it along is.
    parent: Option<usize>,
}

struct Policy<'a> {
    program: &'a Program,
    inliner: &'a mut Inliner,
    heat: Heat,
    pending: Vec<Pending>,
    /// Each callee inlined into the current function, with the entry of the one that brought its call along.
    history: Vec<(GlobalId, Option<usize>)>,
    growth: usize,
    follow_up_growth: usize,
    conflicts: AHashMap<(AttrListId, AttrListId), Option<Reason>>,
    /// About how much more, or less, the loaded functions now refer to each global than before.
    use_changes: AHashMap<GlobalId, i32>,
    inlined: Inlined,
}

type Verdict = Result<Option<Price>, (Reason, Option<Price>)>;

pub(super) fn inline_calls(editor: &mut Editor<'_>, program: &Program, inliner: &mut Inliner) {
    let (heat, pending, history, growth, follow_up_growth, conflicts, use_changes, inlined) = Default::default();
    let mut policy =
        Policy { program, inliner, heat, pending, history, growth, follow_up_growth, conflicts, use_changes, inlined };
    for func in editor.funcs() {
        policy.start(&editor.view(), func);
        while let Some(pending) = policy.pending.pop() {
            policy.consider(editor, pending);
        }
    }
    editor.spawn(policy.inlined);
}

impl Policy<'_> {
    /// Blocks are taken in order, but the calls of one from last to first, so that splitting it at each moves every
    /// instruction once.
    fn start(&mut self, view: &View<'_>, func: FuncId) {
        let is_priced = self.program.mode != Mode::Always;
        if is_priced {
            self.heat.compute(view, func);
        }
        for block in view.blocks(func).rev() {
            let is_cold = is_priced && self.heat.is_cold(block);
            let calls = view.insts(block).filter(|&inst| view.opcode(inst).is_call());
            self.pending.extend(calls.map(|call| Pending { call, is_cold, parent: None }));
        }
        self.history.clear();
        self.growth = 0;
    }

    fn consider(&mut self, editor: &mut Editor<'_>, pending: Pending) {
        let call = pending.call;
        let target = editor.operands(call).last().copied().unwrap_or_default();
        let Some(id) = editor.resolve(target).as_global() else { return };
        let view = editor.view();
        let Some(callee) = self.program.mode.looks_at(&view, call, id).then(|| self.program.callee(id)).flatten()
        else {
            return;
        };
        let (caller, origin) = (view.func(view.func_of(call)).global, view.origin(call));

        let verdict = self.judge(editor, pending, callee).map(|(site, price)| {
            self.history.push((id, pending.parent));
            let (parent, is_cold) = (Some(self.history.len() - 1), pending.is_cold);
            let exposed = self.inliner.replace(editor, site, callee);
            self.pending.extend(exposed.iter().map(|&call| Pending { call, is_cold, parent }));
            let copied = self.account(&editor.view(), id);
            self.growth += copied;
            self.follow_up_growth = if pending.parent.is_some() { self.follow_up_growth + copied } else { 0 };
            price
        });
        record(
            editor,
            Decision { caller, call: origin, callee: id, callee_name: callee.symbol.name, refusal: None, price: None },
            verdict,
        );
    }

    /// The call, with the callee surveyed for it, if it is to be inlined.
    fn judge(
        &mut self,
        editor: &mut Editor<'_>,
        pending: Pending,
        callee: &Callee,
    ) -> Result<(CallSite, Option<Price>), (Reason, Option<Price>)> {
        let unpriced = |reason: Reason| (reason, None);
        let site = CallSite::new(editor, pending.call, callee, &self.inliner.layout).map_err(unpriced)?;
        let (view, tables) = (editor.view(), editor.tables());
        let call = view.call(site.call).ok_or(unpriced(Reason::Signature))?;
        let [at_call, ours, theirs] = [call.attrs, site.caller.attrs, callee.symbol.attrs]
            .map(|list| tables.attrs_at(list, AttrPosition::Function));
        let mut ancestors = std::iter::successors(pending.parent, |&entry| self.history[entry].1);
        if ancestors.any(|entry| self.history[entry].0 == callee.id) {
            return Err(unpriced(Reason::Recursive));
        }
        if at_call.has(AttrKind::NoInline) {
            return Err(unpriced(Reason::NoInline));
        }
        site.facts(&view, callee, &mut self.inliner.survey.args);
        let is_forced = at_call.has(AttrKind::AlwaysInline) || theirs.has(AttrKind::AlwaysInline);
        let (Mode::ByCost(usual_threshold), false) = (self.program.mode, is_forced) else {
            self.inliner.walk_all(tables, callee);
            return Ok((site, None));
        };

        let caller = view.func(site.func).global;
        let uses =
            self.program.uses.of(callee.id).saturating_add_signed(*self.use_changes.get(&callee.id).unwrap_or(&0));
        let is_only_call = uses == 1 && callee.symbol.linkage.is_local();
        let conflict = *(self.conflicts.entry((site.caller.attrs, callee.symbol.attrs)))
            .or_insert_with(|| attrs::conflict(tables, ours, theirs));
        // Calls that a cycle brings along would unroll it.
        let closes_cycle = pending.parent.is_some() && self.program.turn(callee.id) >= self.program.turn(caller);
        let obstacles = [
            (theirs.has(AttrKind::NoInline), Reason::NoInline),
            (ours.has(AttrKind::OptNone), Reason::OptNone),
            (self.program.is_interposable(&callee.symbol), Reason::Interposable),
            (callee.summary.has_noduplicate_call && !is_only_call, Reason::NoDuplicate),
            (closes_cycle, Reason::Recursive),
            (self.growth > GROWTH_LIMIT, Reason::CallerTooLarge),
            (pending.parent.is_some() && self.follow_up_growth > FOLLOW_UP_LIMIT, Reason::CallerTooLarge),
        ];
        if let Some(reason) = obstacles.into_iter().find_map(|(holds, reason)| holds.then_some(reason)).or(conflict) {
            return Err(unpriced(reason));
        }
        let rest = site.targets.map_or(view.parent(site.call), |[normal, _]| normal);
        let circumstances = Circumstances {
            caller: ours,
            callee: theirs,
            layout: &self.inliner.layout,
            saving: cost::call_cost(tables, &self.inliner.layout, &call),
            usual_threshold,
            is_only_call,
            is_final: view.opcode(view.block(rest).last) == Opcode::Unreachable,
            is_cold: pending.is_cold || call_has(&view, site.call, AttrKind::Cold),
            caller_is_recursive: self.program.waves.is_recursive[caller.index()],
        };
        let price =
            cost::price(&callee.view(tables), callee.func, &callee.summary, &mut self.inliner.survey, &circumstances)?;
        Ok((site, Some(price)))
    }

    /// Counts the references that inlining `callee` removed and copied, and returns how many instructions it copied.
    fn account(&mut self, view: &View<'_>, callee: GlobalId) -> usize {
        self.inlined.0.push(callee);
        if self.program.mode == Mode::Always {
            return 0;
        }
        *self.use_changes.entry(callee).or_default() -= 1;
        let copies = self.inliner.copies().iter().map(|&(_, copy)| copy);
        let insts = copies.filter(|&copy| !view.opcode(copy).is_debug_record());
        for global in insts.clone().flat_map(|copy| view.operands(copy)).filter_map(|operand| operand.as_global()) {
            *self.use_changes.entry(global).or_default() += 1;
        }
        insts.count()
    }
}

fn record(editor: &mut Editor<'_>, mut decision: Decision, verdict: Verdict) {
    (decision.refusal, decision.price) =
        verdict.map_or_else(|(reason, price)| (Some(reason), price), |price| (None, price));
    editor.journal().count(if decision.refusal.is_none() { "calls inlined" } else { "calls not inlined" }, 1);
    if editor.keeps_notes() {
        let mut payload = Vec::new();
        let kind = decision.encode(&mut payload);
        editor.journal().note(decision.caller, kind, &payload);
    }
}
