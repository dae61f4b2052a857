//! Exception handling: landing pads, funclets, and the edges that unwind to them.

use ahash::{AHashMap, AHashSet};

use super::body::{Body, Features, Located};
use super::fault::Check;
use super::operations::Operation;
use super::types::Class;
use crate::ir::*;
use crate::tables::Type;
use crate::vocab::Opcode;

/// A pad, or `NONE` for the function's own level and for its caller.
type Pad = InstId;

impl Body<'_> {
    /// Checks that a terminator reaches pads by unwinding, and other blocks in any other way.
    #[inline]
    pub(super) fn check_edges(&self, inst: InstId, operation: &Operation<'_>) -> Check {
        let (opcode, entry) = (operation.op.opcode(), BlockId::new(self.function.blocks.start));
        ensure!(!operation.operands.contains(&entry.into()), "nothing can branch to the entry block");
        let unwinds = matches!(opcode, Opcode::Invoke | Opcode::CleanupRet | Opcode::CatchSwitch);
        if !unwinds && !self.function.has.contains(Features::PADS) {
            return Ok(());
        }
        for (position, target) in self.view.successors(self.view.parent(inst)).enumerate() {
            let leader = self.leader(target);
            let pad = self.view.opcode(leader);
            match (opcode, position) {
                (Opcode::Invoke, 1) => ensure!(
                    pad.is_exception_pad() && pad != Opcode::CatchPad,
                    "`invoke` must unwind to a `landingpad`, `cleanuppad` or `catchswitch`"
                ),
                (Opcode::CleanupRet | Opcode::CatchSwitch, 0) if self.view.unwind_target(inst).is_some() => ensure!(
                    matches!(pad, Opcode::CleanupPad | Opcode::CatchSwitch),
                    "`{opcode}` must unwind to a `cleanuppad` or `catchswitch`"
                ),
                (Opcode::CatchSwitch, _) => ensure!(
                    pad == Opcode::CatchPad && self.view.operands(leader).last() == Some(&inst.into()),
                    "each handler must start with a `catchpad` within this `catchswitch`"
                ),
                _ => ensure!(!pad.is_exception_pad(), "only unwinding can lead to a block that starts with `{pad}`"),
            }
        }
        Ok(())
    }

    pub(super) fn check_unwinding(&mut self, inst: InstId, operation: &Operation<'_>) -> Check {
        let (types, opcode, block) = (&self.context.types, operation.op.opcode(), self.view.parent(inst));
        if !matches!(opcode, Opcode::CatchRet | Opcode::CleanupRet) {
            ensure!(self.function.symbol.personality.is_some(), "`{opcode}` needs its function to have a personality");
        }
        if opcode.is_exception_pad() {
            ensure!(self.leader(block) == inst, "only phis can come before `{opcode}` in its block");
            ensure!(block.index() != self.function.blocks.start, "`{opcode}` cannot be in the entry block");
        }
        let is_parent = |pad: Value| {
            matches!(self.opcode_of(pad), Some(Opcode::CatchPad | Opcode::CleanupPad))
                || (types.tables.is_zero(pad) && types.tables.type_of(pad) == TypeId::TOKEN)
        };
        match (opcode, operation.operands) {
            (Opcode::LandingPad, clauses) => {
                ensure!(!clauses.is_empty() || operation.op.is_marked(), "`landingpad` needs a clause or `cleanup`");
                for (clause, &ty) in clauses.iter().zip(operation.inputs) {
                    let fits =
                        types.info(ty).is_scalar(Class::PTR) || matches!(types.tables.ty(ty), Type::Array { .. });
                    ensure!(
                        clause.is_constant() && fits,
                        "a clause must be a constant pointer to catch or array to filter"
                    );
                }
                return self.check_exception_type(operation.result);
            }
            (Opcode::Resume, _) => {
                types.expect("the result", operation.result, TypeId::VOID)?;
                return self.check_exception_type(operation.inputs::<1>()?[0]);
            }
            (Opcode::CatchSwitch, [parent, targets @ ..]) => {
                ensure!(is_parent(*parent), "`catchswitch` must be within `none`, a `catchpad` or a `cleanuppad`");
                ensure!(targets.len() > usize::from(operation.op.is_marked()), "`catchswitch` needs a handler");
                self.check_targets(targets.iter())?;
            }
            (Opcode::CatchPad, [.., parent]) => {
                ensure!(
                    self.opcode_of(*parent) == Some(Opcode::CatchSwitch),
                    "`catchpad` must be within a `catchswitch`"
                );
            }
            (Opcode::CleanupPad, [.., parent]) => {
                ensure!(is_parent(*parent), "`cleanuppad` must be within `none`, a `catchpad` or a `cleanuppad`");
            }
            (Opcode::CatchRet, [pad, target]) => {
                ensure!(self.opcode_of(*pad) == Some(Opcode::CatchPad), "`catchret` must leave a `catchpad`");
                self.check_targets([target].into_iter())?;
            }
            (Opcode::CleanupRet, [pad, targets @ ..]) if targets.len() < 2 => {
                ensure!(self.opcode_of(*pad) == Some(Opcode::CleanupPad), "`cleanupret` must leave a `cleanuppad`");
                self.check_targets(targets.iter())?;
            }
            _ => refuse!("`{opcode}` cannot have {} operands", operation.operands.len()),
        }
        self.function.has |= Features::FUNCLETS;
        types.expect(
            "the result",
            operation.result,
            if opcode.is_exception_pad() { TypeId::TOKEN } else { TypeId::VOID },
        )
    }

    fn check_exception_type(&mut self, ty: TypeId) -> Check {
        ensure!(ty != TypeId::VOID, "an exception must be a value");
        let first = self.function.exception_ty.some().unwrap_or(ty);
        self.function.exception_ty = first;
        self.context.types.expect("every exception in this function", ty, first)
    }

    fn parent_pad(&self, pad: Pad) -> Pad {
        self.view.parent_pad(pad).unwrap_or_default()
    }

    /// Checks that every way out of a funclet leads to one place, one level in at most, and never round in a circle.
    pub(super) fn check_funclets(&self) -> Located {
        let mut exits = AHashMap::<Pad, Pad>::new();
        self.for_each_inst(|body, inst| {
            body.view.unwind_edge(inst).map_or(Ok(()), |(from, to)| body.record_exits(from, to, &mut exits))
        })?;
        let sibling = |pad: Pad| {
            exits.get(&pad).copied().filter(|&to| to.is_some() && self.parent_pad(to) == self.parent_pad(pad))
        };
        self.check_runtime_calls()?;
        let (mut nesting, mut unwinding) = (AHashMap::new(), AHashMap::new());
        self.for_each_inst(|body, pad| {
            if matches!(body.view.opcode(pad), Opcode::CatchSwitch | Opcode::CatchPad | Opcode::CleanupPad) {
                ensure!(
                    !leads_round(pad, &mut nesting, |pad| body.parent_pad(pad).some()),
                    "a pad is nested within itself"
                );
                ensure!(!leads_round(pad, &mut unwinding, sibling), "pads cannot unwind to each other in a circle");
            }
            Ok(())
        })
    }

    /// Checks that each intrinsic in a funclet that turns into a call to a runtime says which funclet it is in.
    fn check_runtime_calls(&self) -> Located {
        let blocks = self.function.blocks.clone().map(BlockId::new);
        let opens_funclet =
            |&block: &BlockId| matches!(self.view.opcode(self.leader(block)), Opcode::CatchPad | Opcode::CleanupPad);
        let mut pending: Vec<BlockId> = blocks.filter(opens_funclet).collect();
        let mut inside = AHashSet::new();
        while let Some(block) = pending.pop() {
            if inside.insert(block) && self.view.opcode(self.view.block(block).last) != Opcode::CatchRet {
                pending.extend(
                    self.view.successors(block).filter(|&next| !self.view.opcode(self.leader(next)).is_exception_pad()),
                );
            }
        }
        self.for_each_inst(|body, inst| {
            let name = body.called_intrinsic(inst).map_or("", |intrinsic| intrinsic.name());
            if name.starts_with("llvm.objc.") && !name.contains(".arc.") && inside.contains(&body.view.parent(inst)) {
                let names_funclet = body.view.call(inst).is_some_and(|call| body.bundle(&call, b"funclet").is_some());
                ensure!(names_funclet, "`{name}` needs a \"funclet\" bundle inside a funclet");
            }
            Ok(())
        })
    }

    /// Notes `to` as where each pad that an edge leaves unwinds to.
    fn record_exits(&self, from: Pad, to: Pad, exits: &mut AHashMap<Pad, Pad>) -> Check {
        let (level, mut pad) = (to.some().map_or(Pad::NONE, |to| self.parent_pad(to)), from);
        while pad != level {
            ensure!(pad.is_some(), "unwinding can enter only one pad at a time");
            ensure!(pad != to, "a pad cannot handle an exception that is raised within it");
            if let Some(earlier) = exits.insert(pad, to) {
                ensure!(earlier == to, "every way of unwinding out of a funclet must lead to the same place");
                break;
            }
            let parent = self.parent_pad(pad);
            if self.view.opcode(pad) == Opcode::CatchPad {
                let shared = self.view.unwind_target(parent).map_or(Pad::NONE, |target| self.leader(target));
                ensure!(shared == to, "a handler must unwind to where its `catchswitch` does");
            }
            pad = parent;
        }
        Ok(())
    }
}

/// Whether following `next` from `start` comes round. `walks` holds the start of the walk that first saw each pad.
fn leads_round(start: Pad, walks: &mut AHashMap<Pad, Pad>, next: impl Fn(Pad) -> Option<Pad>) -> bool {
    for pad in std::iter::successors(Some(start), |&pad| next(pad)) {
        if let Some(&walk) = walks.get(&pad) {
            return walk == start;
        }
        walks.insert(pad, start);
    }
    false
}
