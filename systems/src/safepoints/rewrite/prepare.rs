//! Brings a function into the shape that the rest of the rewrite relies on: every managed pointer that is live across a
//! safepoint is an SSA value of pointer or vector type, and every safepoint is a call that a statepoint can wrap.

use ecsir_engine::analysis::Cfg;
use ecsir_engine::world::{Editor, Failure};
use ecsir_engine::{FuncId, InstId, Intrinsic, Opcode, View};

use super::recompute::Recomputer;
use super::untracked::Untracked;
use super::{Rewriter, Work, aggregates, call, edges, promote, prune, undefined};
use crate::dense::Numbering;
use crate::liveness::{LiveSet, Liveness};
use crate::mem2reg::SlotPromoter;
use crate::safepoints::policy::{Exemption, Managed};
use crate::safepoints::records::note_exemption;
use crate::safepoints::slots::Slots;

/// Buffers that are reused from function to function.
#[derive(Default)]
pub(super) struct Preparer {
    cfg: Cfg,
    safepoints: Numbering,
    slots: Slots,
    promoter: SlotPromoter,
    liveness: Liveness,
    recomputer: Recomputer,
}

/// The rarer things that a function has, each of which takes a step of its own.
#[derive(Default)]
struct Shapes {
    allocas: bool,
    aggregates: bool,
    casts: bool,
}

impl Preparer {
    /// What is left to do for `func`; `None` if it has neither safepoints nor calls that ask for a base.
    pub fn prepare(
        &mut self,
        editor: &mut Editor<'_>,
        func: FuncId,
        rewriter: &Rewriter,
    ) -> Result<Option<Work>, Failure> {
        let view = editor.view();
        let Some(managed) = Managed::of(view.tables, &view.symbol(func), &rewriter.strategies) else { return Ok(None) };
        let has_work = |inst| {
            view.call(inst).is_some_and(|call| {
                Exemption::of(&view, inst, &call, &rewriter.library).is_none() || is_query(&view, inst)
            })
        };
        let has_work = view.blocks(func).flat_map(|block| view.entries(block)).any(has_work);
        if has_work {
            prune::prune(editor, func, &mut self.cfg, &rewriter.taken_blocks);
            edges::fold_plain_phis(editor, func, &self.cfg);
        }
        let mut work = Work { managed, calls: Vec::new(), queries: Vec::new(), safepoints: Vec::new() };
        let (shapes, invokes) = survey(editor, func, rewriter, &mut work);
        if shapes.aggregates || rewriter.has_undefined_members {
            undefined::define_pointers(editor, func, &work.managed);
        }
        if !has_work {
            return Ok(None);
        }
        let Work { managed, calls, queries, .. } = &mut work;
        invokes.iter().for_each(|&invoke| edges::isolate_return(editor, &self.cfg, invoke));
        for &inst in calls.iter() {
            edges::isolate_unwind(editor, &self.cfg, inst)?;
            call::lower_intrinsic(editor, inst, &rewriter.layout, queries);
        }
        if !invokes.is_empty() {
            self.cfg.compute(&editor.view(), func);
        }
        self.number(calls);
        if shapes.allocas && !calls.is_empty() {
            promote::promote_slots(
                editor,
                func,
                &self.cfg,
                (&mut self.slots, &mut self.promoter),
                managed,
                &rewriter.layout,
            )?;
            promote::refuse_stale_slots(editor, &self.cfg, &self.slots, managed, &self.safepoints)?;
            // A slot that was read before it was written has become `undef`.
            if shapes.aggregates {
                undefined::define_pointers(editor, func, managed);
            }
        }
        let untracked = Untracked { editor, func, cfg: &self.cfg, managed, safepoints: &self.safepoints };
        untracked.refuse_parameter_slots()?;
        if shapes.casts && !calls.is_empty() {
            untracked.refuse_merged_casts(&mut self.liveness)?;
        }
        for inst in calls.iter_mut() {
            *inst = rewriter.abi.legalise(editor, *inst, managed, &rewriter.layout)?;
        }
        self.number(calls);
        if shapes.aggregates && self.hides_pointers(&editor.view(), func, managed) {
            aggregates::scalarise(editor, func, &self.cfg, managed)?;
        }
        if shapes.casts {
            self.recomputer.clear();
            self.recomputer.add_unmanaged_views(&editor.view(), &self.cfg, managed);
            self.recomputer.run(editor, &self.cfg, &self.safepoints);
        }
        Ok(Some(work))
    }

    fn number(&mut self, calls: &[InstId]) {
        self.safepoints.clear();
        calls.iter().for_each(|&call| _ = self.safepoints.push(call.into()));
    }

    /// Whether a struct or array takes a managed pointer across a safepoint, or gives back one that may be interior.
    fn hides_pointers(&mut self, view: &View<'_>, func: FuncId, managed: &Managed) -> bool {
        self.liveness.compute(view, func, |ty| managed.is_aggregate(view.tables, ty));
        let (mut hides, mut live) = (false, LiveSet::default());
        for block in view.blocks(func) {
            self.liveness.walk_back(view, block, &mut live, |inst, live| {
                let result = self.liveness.numbering().get(inst.into());
                hides |=
                    self.safepoints.get(inst.into()).is_some() && live.numbers().iter().any(|&own| Some(own) != result);
                hides |= view.opcode(inst) == Opcode::ExtractValue
                    && managed.holds(view.tables, view.ty(inst))
                    && view.operand(inst, 0).as_inst().is_some_and(|whole| aggregates::is_composed(view.opcode(whole)));
            });
        }
        hides
    }
}

fn is_query(view: &View<'_>, inst: InstId) -> bool {
    matches!(view.intrinsic(inst), Some(Intrinsic::GcGetPointerBase | Intrinsic::GcGetPointerOffset))
}

/// Sorts the calls of `func`, and gives the invokes that need a return block of their own.
fn survey(editor: &mut Editor<'_>, func: FuncId, rewriter: &Rewriter, work: &mut Work) -> (Shapes, Vec<InstId>) {
    let (view, mut shapes, mut invokes, mut exempt) = (editor.view(), Shapes::default(), Vec::new(), Vec::new());
    let is_aggregate = |ty| work.managed.is_aggregate(view.tables, ty);
    shapes.aggregates = view.args(func).any(|arg| is_aggregate(view.arg(arg).ty));
    for inst in view.blocks(func).flat_map(|block| view.entries(block)) {
        match view.opcode(inst) {
            Opcode::Alloca => {
                shapes.allocas = true;
                shapes.aggregates |= is_aggregate(view.detail(inst).ty);
            }
            Opcode::AddrSpaceCast => shapes.casts = true,
            Opcode::GetElementPtr | Opcode::Br | Opcode::ICmp | Opcode::Store => {}
            _ => shapes.aggregates |= is_aggregate(view.ty(inst)),
        }
        let Some(call) = view.call(inst) else { continue };
        let exemption = Exemption::of(&view, inst, &call, &rewriter.library);
        match exemption {
            None => work.calls.push(inst),
            Some(Exemption::Intrinsic | Exemption::Leaf) if is_query(&view, inst) => work.queries.push(inst),
            Some(why) => exempt.extend(editor.keeps_notes().then_some((inst, why))),
        }
        if view.opcode(inst) == Opcode::Invoke && (exemption.is_none() || is_aggregate(view.ty(inst))) {
            invokes.push(inst);
        }
    }
    exempt.into_iter().for_each(|(inst, why)| note_exemption(editor, inst, why));
    (shapes, invokes)
}
