//! Replacing all uses of a value: one at a time through use lists, or many in one sweep.

use ahash::AHashMap;

use super::editor::Editor;
use super::journal::stable_word;
use crate::ir::*;

/// The replacements that wait for a sweep.
#[derive(Default)]
pub(super) struct Replacements {
    /// By instruction; `NONE` where there is none.
    of_insts: Vec<Value>,
    of_others: AHashMap<Value, Value>,
    /// Each replaced value, in the order recorded.
    replaced: Vec<Value>,
}

impl Replacements {
    #[inline(always)]
    fn step(&self, value: Value) -> Option<Value> {
        // Only an instruction's word can land inside the table.
        let row = value.0.raw().wrapping_sub(InstId::new(0).0.raw());
        match self.of_insts.get(row as usize) {
            Some(new) => new.some(),
            None if self.of_others.is_empty() => None,
            None => self.of_others.get(&value).copied(),
        }
    }

    #[inline]
    fn set(&mut self, old: Value, new: Value) {
        match old.as_inst() {
            Some(inst) => self.of_insts[inst.index()] = new,
            None => _ = self.of_others.insert(old, new),
        }
    }

    /// The end of the chain of replacements from `value`. The chain is shortened on the way.
    #[inline]
    fn resolve(&mut self, value: Value) -> Value {
        let Some(mut end) = self.step(value) else { return value };
        while let Some(next) = self.step(end) {
            end = next;
        }
        let mut at = value;
        while let Some(next) = self.step(at).filter(|&next| next != end) {
            self.set(at, end);
            at = next;
        }
        end
    }
}

impl Editor<'_> {
    /// Makes every use of `old` in this chunk refer to `new`, at the cost of those uses alone. For a block, that
    /// includes the phis that name it.
    pub fn replace_all_uses(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        let (old, new) = (old.into(), new.into());
        if old != new {
            self.replace_uses_if(old, new, |_, _| true);
            self.note_replaced(old, new);
        }
    }

    /// Makes the uses of `old` that `chosen` accepts refer to `new`.
    pub fn replace_uses_if(
        &mut self,
        old: impl Into<Value>,
        new: impl Into<Value>,
        mut chosen: impl FnMut(&Self, UseId) -> bool,
    ) {
        let new = new.into();
        let uses: smallvec::SmallVec<[UseId; 8]> = self.uses(old).filter(|&at| chosen(self, at)).collect();
        uses.into_iter().for_each(|at| self.set_use(at, new));
    }

    /// Records that `old` is to become `new` in the next sweep, which is at the latest when the system ends. It needs no
    /// use lists. `new` may itself be replaced, before or after.
    #[inline]
    pub fn replace_later(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        let (old, new) = (old.into(), self.resolve(new.into()));
        if old == new {
            return;
        }
        if old.as_inst().is_some_and(|inst| inst.index() >= self.replacements.of_insts.len()) {
            self.replacements.of_insts.resize(self.rows.get().ops.len(), Value::NONE);
        }
        self.replacements.set(old, new);
        self.replacements.replaced.push(old);
    }

    /// What `value` will be after the next sweep.
    #[inline]
    pub fn resolve(&mut self, value: Value) -> Value {
        self.replacements.resolve(value)
    }

    /// Like [`Editor::resolve`], but without shortening the chain of replacements for next time.
    #[inline]
    pub fn resolved(&self, mut value: Value) -> Value {
        while let Some(next) = self.replacements.step(value) {
            value = next;
        }
        value
    }

    /// Brings one function's operands up to date ahead of the sweep, at the cost of that function alone.
    pub fn apply_replacements_in(&mut self, func: FuncId) {
        for block in self.blocks(func) {
            let mut inst = self.view().block(block).first;
            while inst.is_some() {
                for at in self.operand_uses(inst) {
                    let old = self.used_value(at);
                    let new = self.resolve(old);
                    if new != old {
                        self.set_use(at, new);
                    }
                }
                inst = self.rows.get().links[inst.index()].next;
            }
        }
    }

    /// Carries out all that [`Editor::replace_later`] recorded, in one sweep over the use column.
    pub fn apply_replacements(&mut self) {
        if self.replacements.replaced.is_empty() {
            return;
        }
        let mut replacements = std::mem::take(&mut self.replacements);
        for index in 0..replacements.replaced.len() {
            let old = replacements.replaced[index];
            let new = replacements.resolve(old);
            self.note_replaced(old, new);
            if let Some(block) = old.as_block() {
                self.invalidate_flow(self.view().block(block).func);
            }
        }
        self.use_lists.take();
        let uses = self.rows.get_mut().uses;
        if !replacements.of_others.is_empty() {
            return uses.iter_mut().for_each(|value| *value = replacements.step(*value).unwrap_or(*value));
        }
        // Every other word looks at one last, empty entry, so that the sweep has no branch to mispredict.
        let (last, first_inst) = (replacements.of_insts.len(), InstId::new(0).0.raw());
        replacements.of_insts.push(Value::NONE);
        for value in uses {
            let new = replacements.of_insts[last.min(value.0.raw().wrapping_sub(first_inst) as usize)];
            *value = std::hint::select_unpredictable(new.is_some(), new, *value);
        }
    }

    #[inline]
    fn note_replaced(&mut self, old: Value, new: Value) {
        if self.keeps_notes()
            && let Some(func) = self.func_of(old)
        {
            let view = self.view();
            let (global, payload) = (view.func(func).global, [old, new].map(|value| stable_word(&view, value)));
            self.journal().note(global, NoteKind::Replaced, &payload);
        }
    }
}
