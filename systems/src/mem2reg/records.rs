//! Debug records: a variable that lived in a slot is described by the values that replace it.

use std::ops::Range;

use ecsir_engine::world::{NewInst, Place};
use ecsir_engine::*;

use super::Promoter;
use crate::debug_info::expression::{DEREF, described_bits, elements};
use crate::debug_info::location::line_zero;

/// A record that ties a source variable to a slot.
#[derive(Clone, Copy)]
pub(super) struct Tie {
    record: InstId,
    kind: TieKind,
    variable: Value,
    expression: Value,
    /// For the records that replace it.
    loc: NodeId,
    /// Whether the slot's value is the whole of what the record describes.
    covers: bool,
    /// Whether the expression makes sense of a stored value as it did of the slot.
    converts: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TieKind {
    Declare,
    /// A `#dbg_value` that dereferences the slot's address.
    Deref,
    Assign,
}

impl<'a> Promoter<'a, '_> {
    /// Works out the ties of `slot`, and says where in `Work::ties` they are.
    #[inline]
    pub(super) fn gather_ties(&mut self, slot: u32) -> Range<usize> {
        let (survey, start) = (self.survey, self.work.ties.len());
        for records in survey.records_of.get(slot).chunk_by(|one, next| one == next).rev() {
            self.add_tie(slot, records[0]);
        }
        for &record in self.assigns_of(survey.slots[slot as usize].alloca) {
            self.add_tie(slot, record);
        }
        start..self.work.ties.len()
    }

    fn add_tie(&mut self, slot: u32, record: InstId) {
        let view = self.editor.view();
        let Some(DebugRecord { variable, expression, .. }) = view.debug_record(record) else { return };
        let (operations, loc) = (elements(view.tables, expression), view.loc(record));
        let dereferences = operations.first() == Some(&DEREF);
        let kind = match view.opcode(record) {
            Opcode::DbgDeclare => TieKind::Declare,
            Opcode::DbgAssign => TieKind::Assign,
            _ if dereferences => TieKind::Deref,
            _ => return,
        };
        let slot = self.survey.slots[slot as usize];
        let whole = view.tables.as_node(variable).and_then(|variable| {
            *self.work.type_bits.entry(variable.get(Field::Type)).or_insert_with(|| view.tables.variable_bits(variable))
        });
        let covers = match described_bits(whole, &operations) {
            Some(bits) => {
                let layout = self.work.layout.get_or_insert_with(|| self.editor.data_layout());
                layout.of(view.tables, slot.ty).alloc_size().saturating_mul(8) >= bits
            }
            None => {
                kind == TieKind::Declare
                    && view.tables.as_u64(view.operand(slot.alloca, 0)).is_some_and(|count| count <= 1)
            }
        };
        let converts = if dereferences { operations.len() == 1 } else { covers };
        self.work.ties.push(Tie { record, kind, variable, expression, loc, covers, converts });
    }

    /// The `#dbg_assign`s that are linked to `inst`.
    #[inline]
    fn assigns_of(&self, inst: InstId) -> &'a [InstId] {
        if self.survey.assigns.is_empty() {
            return &[];
        }
        let id = self.editor.view().attachment(inst, FixedKind::AssignId);
        id.and_then(|id| self.survey.assigns.get(&id)).map_or(&[], |records| records)
    }

    /// The variable of a record, apart from its fragment.
    fn variable_of(&self, record: InstId) -> (Value, Value) {
        let view = self.editor.view();
        let inlined_at = view.loc(record).some().map(|loc| view.tables.node(loc).get(Field::InlinedAt));
        (view.operand(record, 0), inlined_at.unwrap_or_default())
    }

    /// Inserts a `#dbg_value` for tie number `index`.
    fn describe(&mut self, index: usize, place: Place, expression: Value, value: Value) {
        let tie = &mut self.work.ties[index];
        if tie.loc.is_some() && tie.loc == self.editor.view().loc(tie.record) {
            let (loc, tables) = (tie.loc, self.editor.tables_mut());
            let place = [Field::Scope, Field::InlinedAt].map(|field| tables.node(loc).get(field));
            tie.loc = *self.work.line_zeros.entry(place).or_insert_with(|| line_zero(tables, loc));
        }
        self.editor.insert(place, NewInst::dbg_value(tie.variable, expression, value, tie.loc));
    }

    /// Says that the variables of `ties` get `value` where `store` is. With `only_store`, nothing else writes the slot.
    pub(super) fn describe_store(&mut self, ties: Range<usize>, store: InstId, value: Value, only_store: bool) {
        let tracked = self.work.ties[ties.end - 1].kind == TieKind::Assign;
        let linked = if tracked { self.assigns_of(store) } else { &[] };
        for &assign in linked {
            let view = self.editor.view();
            if let Some(record) = view.debug_record(assign) {
                let op = Op::new(Opcode::DbgValue).with_mark(view.op(assign).is_marked());
                let mut demoted =
                    NewInst::new(op, TypeId::VOID, &[record.variable, record.expression]).at(view.loc(assign));
                demoted.operands.extend_from_slice(record.locations);
                self.editor.insert(Place::Before(assign), demoted);
                self.work.spent_assigns.push(assign);
            }
        }
        let is_undef = value.is_constant() && self.editor.tables().as_const(value) == Some(Const::Undef);
        for index in ties.clone() {
            let tie = self.work.ties[index];
            match tie.kind {
                TieKind::Deref if only_store && self.editor.view().opcode(tie.record) == Opcode::DbgValue => {
                    let rest = elements(self.editor.tables(), tie.expression);
                    let expression = self.editor.tables_mut().intern_expr(&rest[1..]);
                    self.describe(index, Place::Before(store), expression.into(), value);
                }
                TieKind::Deref => {}
                TieKind::Assign if self.repeats_earlier(ties.start, index) => {}
                TieKind::Assign if linked.iter().any(|&own| self.variable_of(own) == self.variable_of(tie.record)) => {}
                _ if is_undef => {}
                _ if tie.converts => self.describe(index, Place::Before(store), tie.expression, value),
                _ => {
                    // Only some part of the variable is written, so nothing is known of it any more.
                    let ty = self.editor.view().type_of(value);
                    let poison = self.editor.tables_mut().poison(ty);
                    self.describe(index, Place::Before(store), tie.expression, poison);
                }
            }
        }
    }

    /// Whether a tie from `first` on, and before `index`, says the same as that one.
    fn repeats_earlier(&self, first: usize, index: usize) -> bool {
        let key = |tie: &Tie| (tie.kind, tie.variable, tie.expression);
        self.work.ties[first..index].iter().any(|earlier| key(earlier) == key(&self.work.ties[index]))
    }

    /// Says that the variables of `ties` get the value of `phi`. Its block's code starts at `place`.
    pub(super) fn describe_phi(&mut self, ties: Range<usize>, phi: InstId, place: Place) {
        for index in ties.clone() {
            let tie = self.work.ties[index];
            if tie.kind != TieKind::Deref && tie.covers && !self.repeats_earlier(ties.start, index) {
                self.describe(index, place, tie.expression, phi.into());
            }
        }
    }

    /// Erases the records of `ties`, whose slot is gone.
    pub(super) fn erase_ties(&mut self, ties: Range<usize>) {
        self.work.ties[ties].iter().for_each(|tie| self.editor.erase(tie.record));
    }
}
