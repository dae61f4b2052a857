//! Users and uses: reading and changing operands, and finding who uses a value.

use std::ops::Range;

use super::editor::Editor;
use super::storage::{Kind, User};
use super::use_lists::UseLists;
use crate::ir::*;

impl Editor<'_> {
    #[inline]
    pub fn operands(&self, inst: InstId) -> &[Value] {
        self.view().operands(inst)
    }

    #[inline]
    pub fn operand(&self, inst: InstId, index: usize) -> Value {
        self.operands(inst)[index]
    }

    #[inline]
    pub fn operand_count(&self, inst: InstId) -> usize {
        self.use_rows(inst).len()
    }

    #[inline]
    pub(super) fn use_rows(&self, inst: InstId) -> Range<usize> {
        self.rows.get().operands[inst.index()].rows()
    }

    /// The uses that are the operands of `inst`. They change when its operand list grows.
    pub fn operand_uses(&self, inst: InstId) -> impl ExactSizeIterator<Item = UseId> + DoubleEndedIterator + use<> {
        self.use_rows(inst).map(UseId::new)
    }

    /// The value that a use refers to.
    #[inline]
    pub fn used_value(&self, at: UseId) -> Value {
        self.rows.get().uses[at.index()]
    }

    /// The instruction that a use belongs to.
    #[inline]
    pub fn user(&self, at: UseId) -> InstId {
        self.rows.get().users[at.index()].0
    }

    /// Which of its user's operands a use is.
    pub fn operand_number(&self, at: UseId) -> usize {
        at.index() - self.use_rows(self.user(at)).start
    }

    /// The uses in this chunk of a local, constant or global, those of debug records included. The first call builds
    /// all use lists.
    pub fn uses<V: Into<Value>>(&self, value: V) -> impl Iterator<Item = UseId> + use<'_, V> {
        self.use_lists.get_or_init(|| UseLists::new(self.rows.get().uses)).of(value.into())
    }

    /// The instructions that use a value, once for each use. As in LLVM, debug records are not users.
    pub fn users<V: Into<Value>>(&self, value: V) -> impl Iterator<Item = InstId> + use<'_, V> {
        self.uses(value).map(|at| self.user(at)).filter(|&user| !self.view().opcode(user).is_debug_record())
    }

    pub fn has_users(&self, value: impl Into<Value>) -> bool {
        self.users(value).next().is_some()
    }

    /// Makes a use refer to `value`.
    #[inline(always)]
    pub fn set_use(&mut self, at: UseId, value: impl Into<Value>) {
        let value = value.into();
        let old = std::mem::replace(&mut self.rows.get_mut().uses[at.index()], value);
        if let Some(lists) = self.use_lists.get_mut() {
            lists.unlink_all(at.index(), &[old]);
            lists.link_all(at.index(), &[value]);
        }
        if old.as_block().is_some() || value.as_block().is_some() {
            self.invalidate_flow_if_terminator(self.user(at));
        }
    }

    #[inline]
    pub fn set_operand(&mut self, inst: InstId, index: usize, value: impl Into<Value>) {
        let rows = self.use_rows(inst);
        assert!(index < rows.len(), "{inst:?} has no operand {index}");
        self.set_use(UseId::new(rows.start + index), value);
    }

    /// Replaces `old` among the operands of one instruction, and says whether it was there.
    pub fn replace_uses_in(&mut self, user: InstId, old: impl Into<Value>, new: impl Into<Value>) -> bool {
        let (old, new, mut found) = (old.into(), new.into(), false);
        for at in self.operand_uses(user) {
            if self.used_value(at) == old {
                self.set_use(at, new);
                found = true;
            }
        }
        found
    }

    /// Leaves `inst` without operands, so that it keeps nothing in use.
    #[inline]
    pub fn drop_references(&mut self, inst: InstId) {
        self.truncate_operands(inst, 0);
    }

    /// Keeps the first `count` operands.
    #[inline]
    pub fn truncate_operands(&mut self, inst: InstId, count: usize) {
        self.cut_operands(inst, count);
        self.invalidate_flow_if_terminator(inst);
    }

    #[inline(always)]
    pub(super) fn cut_operands(&mut self, inst: InstId, count: usize) {
        let own = self.use_rows(inst);
        let end = own.end.min(own.start + count);
        if let Some(lists) = self.use_lists.get_mut() {
            lists.unlink_all(end, &self.rows.get().uses[end..own.end]);
        }
        let rows = self.rows.get_mut();
        // Loads and stores are most of what is erased, and a call to `memset` would cost more than the rest.
        match (&mut rows.uses[end..own.end], &mut rows.users[end..own.end]) {
            ([value], [user]) => (*value, *user) = Default::default(),
            ([first, second], [user, same]) => (*first, *second, *user, *same) = Default::default(),
            (values, users) => {
                values.fill(Value::NONE);
                users.fill(User::default());
            }
        }
        rows.operands[inst.index()] = Operands::new(own.start..end);
    }

    /// Gives `inst`, which has no operands, a new run of `capacity` use rows that starts with `values`.
    #[inline(always)]
    pub(super) fn allocate_operands(&mut self, inst: InstId, values: &[Value], capacity: usize) {
        let first = self.rows.extend(Kind::Use, values.len());
        if capacity > values.len() {
            self.rows.grow(Kind::Use, capacity - values.len());
        }
        self.write_operands(inst, first..first, values);
    }

    #[inline]
    fn append_operands(&mut self, inst: InstId, values: &[Value]) {
        self.write_operands(inst, self.use_rows(inst), values);
        self.invalidate_flow_if_terminator(inst);
    }

    /// Makes the operands of `inst` the rows `kept`, and then `values` in the unused rows that follow those.
    #[inline(always)]
    fn write_operands(&mut self, inst: InstId, kept: Range<usize>, values: &[Value]) {
        let (rows, new) = (self.rows.get_mut(), kept.end..kept.end + values.len());
        rows.operands[inst.index()] = Operands::new(kept.start..new.end);
        for ((place, user), &value) in rows.uses[new.clone()].iter_mut().zip(&mut rows.users[new]).zip(values) {
            (*place, *user) = (value, User(inst));
        }
        if let Some(lists) = self.use_lists.get_mut() {
            lists.link_all(kept.end, values);
        }
    }

    /// Adds operands at the end, in amortised constant time for each.
    pub fn push_operands(&mut self, inst: InstId, values: &[Value]) {
        let count = self.operand_count(inst) + values.len();
        if self.capacities.get(&inst).is_none_or(|&capacity| capacity < count) {
            let old = self.operands(inst).to_vec();
            self.drop_references(inst);
            self.allocate_operands(inst, &old, 2 * count);
            self.capacities.insert(inst, 2 * count);
        }
        self.append_operands(inst, values);
    }

    /// Replaces the whole operand list.
    pub fn set_operands(&mut self, inst: InstId, values: &[Value]) {
        let fits = values.len() <= self.operand_count(inst);
        self.drop_references(inst);
        if fits {
            self.append_operands(inst, values);
        } else {
            if !self.capacities.is_empty() {
                self.capacities.remove(&inst);
            }
            self.allocate_operands(inst, values, values.len());
        }
    }

    /// Removes a run of operands; those after it move up.
    pub fn remove_operands(&mut self, inst: InstId, indices: Range<usize>) {
        let later = self.operands(inst)[indices.end..].to_vec();
        self.truncate_operands(inst, indices.start);
        self.append_operands(inst, &later);
    }

    /// Adds an edge to a phi.
    pub fn add_incoming(&mut self, phi: InstId, value: impl Into<Value>, block: BlockId) {
        self.push_operands(phi, &[value.into(), block.into()]);
    }

    /// Removes a phi's first edge from `block`, and returns the value that came by it.
    pub fn remove_incoming(&mut self, phi: InstId, block: BlockId) -> Option<Value> {
        let (edge, (value, _)) = self.view().incoming(phi).enumerate().find(|(_, (_, source))| *source == block)?;
        self.remove_operands(phi, 2 * edge..2 * edge + 2);
        Some(value)
    }

    /// Adds a case to a `switch`.
    pub fn add_case(&mut self, switch: InstId, value: Value, target: BlockId) {
        self.push_operands(switch, &[value, target.into()]);
    }

    /// Removes a `switch`'s case number `case`.
    pub fn remove_case(&mut self, switch: InstId, case: usize) {
        self.remove_operands(switch, 2 * case + 2..2 * case + 4);
    }
}
