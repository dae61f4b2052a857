//! The general case: place phis, carry each slot's value along the edges, then fold the phis that choose nothing.

use std::ops::Range;

use ecsir_engine::world::{NewInst, Place};
use ecsir_engine::*;

use super::Promoter;
use crate::debug_info::location::merge;
use crate::poison::is_never_poison;
use crate::ssa::Arrival;

/// A slot that the shortcuts could not finish.
#[derive(Clone)]
pub(super) struct Variable {
    slot: u32,
    ties: Range<usize>,
}

/// The phis that were added to one block.
#[derive(Clone, Copy, Default)]
pub(super) struct Join {
    /// How many of their edges have a value.
    filled: u32,
    /// Where records go that describe them; `None` without room or without phis.
    after: Option<Place>,
}

const NO_VARIABLE: u32 = u32::MAX;

impl Promoter<'_, '_> {
    /// Gives `slot` its phis, and leaves the rest to [`Promoter::rename`].
    pub(super) fn place_phis(&mut self, slot: u32, ties: Range<usize>) {
        let work = &mut *self.work;
        let variable = work.variables.len() as u32;
        if variable == 0 {
            work.joins.clear();
            work.joins.resize(self.cfg.blocks().len(), Join::default());
        }
        work.variables.push(Variable { slot, ties });
        work.defining.clear();
        work.reading.clear();
        let mut last_block = BlockId::NONE;
        for access in self.survey.accesses_of.get(slot) {
            if access.is_store {
                work.defining.push(access.block);
            } else if self.editor.is_erased(access.inst) {
                continue;
            } else if access.block != last_block {
                work.reading.push(access.block);
            }
            last_block = access.block;
        }
        let (slot_row, mut placer) = (self.survey.slots[slot as usize], std::mem::take(&mut work.placer));
        for (version, &block) in
            placer.place(self.cfg, self.dominators, &work.defining, &work.reading).iter().enumerate()
        {
            let mut new = NewInst::new(Opcode::Phi, slot_row.ty, &[]).named(self.phi_name(slot_row.alloca, version));
            new.operands.resize(2 * self.cfg.predecessors(block).len(), Value::NONE);
            let (phi, number) = (self.editor.insert(Place::Start(block), new), self.cfg.number(block));
            self.work.phis.push(number as u32, (variable, phi));
            self.record_value(slot, phi.into());
        }
        self.work.placer = placer;
    }

    /// `slot.version`. As in LLVM, a phi that is later folded has still used up its name.
    fn phi_name(&mut self, alloca: InstId, version: usize) -> StrId {
        let (view, work) = (self.editor.view(), &mut *self.work);
        work.text.clear();
        work.text.extend_from_slice(view.tables.str(view.name_of(alloca.into())));
        work.text.push(b'.');
        work.text.extend_from_slice(itoa::Buffer::new().format(version).as_bytes());
        let stem = work.text.len();
        loop {
            let name = self.editor.tables_mut().intern_str(&work.text);
            if work.phi_names.insert(name) {
                return name;
            }
            work.last_suffix += 1;
            work.text.truncate(stem);
            work.text.extend_from_slice(itoa::Buffer::new().format(work.last_suffix).as_bytes());
        }
    }

    /// Finishes every slot that was given to [`Promoter::place_phis`].
    pub(super) fn rename(&mut self) {
        let (survey, work) = (self.survey, &mut *self.work);
        work.phis.finish(self.cfg.blocks().len());
        work.variable_of.clear();
        work.variable_of.resize(survey.slots.len(), NO_VARIABLE);
        (0..).zip(&work.variables).for_each(|(number, variable)| work.variable_of[variable.slot as usize] = number);
        // `NONE` stands for `undef`, which few slots turn out to need.
        work.renamer.start(self.cfg, work.variables.iter().map(|_| (Value::NONE, NodeId::NONE)));
        work.unfolded.clear();
        while let Some(arrival) = self.work.renamer.advance(self.cfg) {
            self.feed_phis(arrival);
            if arrival.is_first {
                self.rename_block(arrival.target, true);
            }
        }
        if self.cfg.reverse_postorder().len() < self.cfg.blocks().len() {
            let cfg = self.cfg;
            cfg.blocks()
                .iter()
                .filter(|&&block| !cfg.is_reachable(block))
                .for_each(|&block| self.rename_block(block, false));
        }
        for index in 0..self.work.variables.len() {
            let Variable { slot, ties } = self.work.variables[index].clone();
            self.erase_ties(ties);
            self.editor.erase(survey.slots[slot as usize].alloca);
        }
        self.work.variables.clear();
        self.fold_phis();
        self.finish_phis();
    }

    fn current(&mut self, variable: u32) -> Value {
        self.work.renamer.get(variable).0.some().unwrap_or_else(|| {
            let slot = self.work.variables[variable as usize].slot;
            self.editor.tables_mut().undef(self.survey.slots[slot as usize].ty)
        })
    }

    fn feed_phis(&mut self, Arrival { source, target, edges, is_first }: Arrival) {
        let number = self.cfg.number(target);
        let count = self.work.phis.get(number as u32).len();
        if count == 0 {
            return;
        }
        let first_edge = self.work.joins[number].filled as usize;
        self.work.joins[number].filled += edges;
        if is_first && !self.work.ties.is_empty() {
            self.work.joins[number].after = self.editor.first_insertion_point(target);
        }
        for index in (0..count).rev() {
            let (variable, phi) = self.work.phis.get(number as u32)[index];
            let (value, stored_at) = (self.current(variable), self.work.renamer.get(variable).1);
            for edge in first_edge..first_edge + edges as usize {
                self.editor.set_operand(phi, 2 * edge, value);
                self.editor.set_operand(phi, 2 * edge + 1, source);
            }
            if is_first {
                self.editor.set_loc(phi, stored_at);
                self.work.renamer.set(variable, (phi.into(), stored_at));
                self.work.unfolded.push(phi);
                if let Some(place) = self.work.joins[number].after {
                    self.describe_phi(self.work.variables[variable as usize].ties.clone(), phi, place);
                }
            } else if let Some(loc) = self.editor.view().loc(phi).some().filter(|&loc| loc != stored_at) {
                let (tables, known) = (self.editor.tables_mut(), self.work.merged.entry([loc, stored_at]));
                let merged = *known.or_insert_with(|| merge(tables, loc, stored_at));
                self.editor.set_loc(phi, merged);
            }
        }
    }

    fn rename_block(&mut self, block: BlockId, is_reachable: bool) {
        let (survey, number) = (self.survey, self.cfg.number(block));
        for access in &survey.accesses[survey.block_starts[number] as usize..survey.block_starts[number + 1] as usize] {
            let variable = self.work.variable_of[access.slot as usize];
            if variable == NO_VARIABLE || self.editor.is_erased(access.inst) {
                continue;
            }
            if !is_reachable {
                let ty = self.editor.view().ty(survey.slots[access.slot as usize].alloca);
                let poison = self.editor.tables_mut().poison(ty);
                self.editor.set_operand(access.inst, usize::from(access.is_store), poison);
            } else if access.is_store {
                let (loc, ties) =
                    (self.editor.view().loc(access.inst), self.work.variables[variable as usize].ties.clone());
                let value = self.erase_store(access, ties, false);
                self.work.renamer.set(variable, (value, loc));
            } else {
                let value = self.current(variable);
                self.replace_load(access.inst, value);
            }
        }
    }

    fn fold_phis(&mut self) {
        let mut phis = std::mem::take(&mut self.work.unfolded);
        loop {
            let before = phis.len();
            phis.retain(|&phi| {
                let Some(value) = self.only_value(phi) else { return true };
                self.editor.replace_later(phi, value);
                self.editor.erase(phi);
                false
            });
            if phis.len() == before {
                break;
            }
            // One fold can allow another further on or further back, so a chain either way takes few rounds.
            phis.reverse();
        }
        self.work.unfolded = phis;
    }

    /// The value that `phi` can be replaced by.
    fn only_value(&mut self, phi: InstId) -> Option<Value> {
        let (mut common, mut undef, mut poison) = (None, None, None);
        for index in (0..self.editor.operand_count(phi)).step_by(2) {
            let Some(value) = self.editor.operand(phi, index).some() else { break };
            let value = self.editor.resolve(value);
            if value == phi.into() || common == Some(value) {
                continue;
            }
            match self.editor.tables().as_const(value) {
                Some(Const::Poison) => poison = Some(value),
                Some(Const::Undef) => undef = Some(value),
                _ if common.is_some() => return None,
                _ => common = Some(value),
            }
        }
        let Some(common) = common else { return undef.or(poison) };
        let block = self.editor.view().parent(phi);
        // `undef` may become any value, but not poison, which is stronger.
        let fits = undef.or(poison).is_none()
            || (self.is_available(common, block)
                && (undef.is_none()
                    || is_never_poison(self.editor, self.func, common, Some((block, self.dominators)))));
        fits.then_some(common)
    }

    /// Whether `value` is defined on every path to the start of `block`.
    fn is_available(&self, value: Value, block: BlockId) -> bool {
        let (Some(inst), view) = (value.as_inst(), self.editor.view()) else { return true };
        let home = view.parent(inst);
        match view.successors(home).next().filter(|_| view.opcode(inst) == Opcode::Invoke) {
            Some(normal) => {
                home != block
                    && self.dominators.dominates(normal, block)
                    && self.dominators.edge_dominates_target(self.cfg, home, normal)
            }
            None => self.dominators.strictly_dominates(home, block),
        }
    }

    /// Gives the phis that stay `poison` on the edges from unreachable blocks, and the function's stance on signed zeros.
    fn finish_phis(&mut self) {
        let mut ignores_zero_sign = None;
        for index in 0..self.work.unfolded.len() {
            let (phi, view) = (self.work.unfolded[index], self.editor.view());
            let (block, ty, tables) = (view.parent(phi), view.ty(phi), view.tables);
            let stance = || {
                tables
                    .attrs_at(view.symbol(self.func).attrs, AttrPosition::Function)
                    .text(tables, "no-signed-zeros-fp-math")
            };
            if matches!(tables.ty(tables.scalar_type(ty)), Type::Float(_))
                && *ignores_zero_sign.get_or_insert_with(|| stance() == Some(b"true"))
            {
                self.editor.set_op(phi, Op::new(Opcode::Phi).with_flags(Flags::NSZ));
            }
            let (filled, sources) =
                (self.work.joins[self.cfg.number(block)].filled as usize, self.cfg.predecessors(block));
            if filled < sources.len() {
                let poison = self.editor.tables_mut().poison(ty);
                for (edge, &source) in (filled..).zip(sources.iter().filter(|&&source| !self.cfg.is_reachable(source)))
                {
                    self.editor.set_operand(phi, 2 * edge, poison);
                    self.editor.set_operand(phi, 2 * edge + 1, source);
                }
            }
        }
        self.counts.phis += self.work.unfolded.len() as u64;
    }
}
