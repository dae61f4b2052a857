//! The records of calls, their bundles, and debug records.

use smallvec::SmallVec;

use super::body::{Bodies, Row};
use super::scope::{OUT_OF_RANGE, Operands as Record, TOO_SHORT, item, pending};
use crate::bitcode::codes::{bundle, call, decode_flags, inst};
use crate::bitcode::stream::Fault;
use crate::store::Tag;
use crate::upgrade::{self, OldIntrinsic};
use crate::*;

const MISPLACED_LIST: Fault = "a list of values is not a debug record's location";

impl Bodies<'_> {
    /// Metadata as an operand, which may be a local value or a list of values.
    fn metadata(&self, id: u64) -> Result<Value, Fault> {
        self.scope.metadata.get(id).ok_or("an instruction names metadata that is not defined")
    }

    fn single(&self, id: u64) -> Result<Value, Fault> {
        self.metadata(id).and_then(|value| if is_list(value) { Err(MISPLACED_LIST) } else { Ok(value) })
    }

    pub(super) fn bundle(&mut self, mut record: Record<'_>) -> Result<(), Fault> {
        let (tag, first) =
            (item(&self.lists.bundle_tags, record.next()?).ok_or(OUT_OF_RANGE)?, self.bundle_inputs.len());
        while let Some(&next) = record.0.first() {
            let input = match next {
                bundle::METADATA_INPUT => self.single(self.absolute(record.take(2)?[1]))?,
                _ => self.typed(&mut record)?.0,
            };
            self.bundle_inputs.push(input);
        }
        self.bundles.push(Bundle::new(tag, self.bundle_inputs.len() - first));
        Ok(())
    }

    pub(super) fn call(&mut self, code: u64, mut record: Record<'_>, row: &mut Row) -> Result<(), Fault> {
        let (mut attrs, marks) = (self.lists.attrs(record.next()?)?, record.next()?);
        let mut targets = SmallVec::new();
        row.op = match code {
            inst::INVOKE => self.blocks(record.take(2)?, &mut targets).map(|()| Opcode::Invoke.into())?,
            inst::CALL_BR => {
                self.blocks(record.take(1)?, &mut targets)?;
                self.blocks(record.next().and_then(|count| record.take(count))?, &mut targets)?;
                Opcode::CallBr.into()
            }
            _ => {
                let kinds = [
                    (call::MUST_TAIL, TailKind::MustTail),
                    (call::NO_TAIL, TailKind::NoTail),
                    (call::TAIL, TailKind::Tail),
                ];
                let tail = kinds.into_iter().find(|(bit, _)| marks & bit != 0).map_or(TailKind::None, |(_, tail)| tail);
                decode_flags(Opcode::Call, if marks & call::FLAGGED == 0 { 0 } else { record.next()? }).with_tail(tail)
            }
        };
        let conv = CallConv((marks >> u64::from(code != inst::INVOKE)) as u16 & CallConv::MAX.0);
        row.detail.ty = self.lists.ty(record.next()?)?;
        let callee = self.typed(&mut record)?.0;
        let signature = self.scope.tables.fn_type(row.detail.ty).ok_or("a call has no function type")?;
        row.ty = signature.ret;
        for &param in signature.params {
            row.operands.push(match param {
                TypeId::METADATA => self.metadata(self.absolute(record.next()?))?,
                TypeId::LABEL => self.block(record.next()?)?,
                _ => self.value(&mut record)?,
            });
        }
        while !record.is_empty() {
            row.operands.push(self.typed(&mut record)?.0);
        }

        match callee.as_global().and_then(|global| Some((global, *self.lists.old_intrinsics.get(&global)?))) {
            Some(_) if code != inst::CALL || row.ty != TypeId::VOID => return Err(OUT_OF_RANGE),
            Some((_, OldIntrinsic::Debug { opcode, is_address })) => {
                return self.debug_intrinsic(opcode, is_address, row);
            }
            Some((marker, OldIntrinsic::SizedLifetime)) => {
                let view = View::packed(&self.scope.tables, self.chunk.columns());
                let wanted = view.tables.global(marker).value_ty;
                let fits =
                    |&slot: &InstId| view.tables.fn_type(wanted).is_some_and(|marker| marker.params == [view.ty(slot)]);
                match upgrade::marked_slot(&view, *row.operands.last().ok_or(TOO_SHORT)?).filter(fits) {
                    Some(slot) => row.operands = [slot.into()][..].into(),
                    None => row.op = Opcode::Erased.into(),
                }
                (row.detail.ty, attrs) = (wanted, AttrListId::NONE);
            }
            None if row.operands.iter().copied().any(is_list) => return Err(MISPLACED_LIST),
            None => {}
        }
        row.detail.extra = self.scope.tables.intern_extra(Extra::Call { conv, attrs, bundles: &self.bundles });
        self.bundles.clear();
        row.operands.extend(self.bundle_inputs.drain(..).chain(targets).chain([callee]));
        Ok(())
    }

    /// Turns a call to `llvm.dbg.*`, whose arguments `row` holds, into a debug record.
    fn debug_intrinsic(&mut self, opcode: Opcode, is_address: bool, row: &mut Row) -> Result<(), Fault> {
        let location = if row.operands.is_empty() { return Err(TOO_SHORT) } else { row.operands.remove(0) };
        if row.operands.iter().copied().any(is_list) {
            return Err(MISPLACED_LIST);
        }
        if let (true, [_, expression]) = (is_address, &mut row.operands[..]) {
            *expression =
                upgrade::dereferenced(&mut self.scope.tables, expression.as_expr().ok_or(OUT_OF_RANGE)?).into();
        }
        row.detail = Detail::default();
        self.locate(opcode, location, row);
        Ok(())
    }

    /// Ends a debug record's operands with its locations.
    fn locate(&self, opcode: Opcode, location: Value, row: &mut Row) {
        row.op = Op::new(opcode).with_mark(is_list(location));
        if is_list(location) {
            row.operands.extend_from_slice(&self.scope.arg_lists[location.0.index() - 1]);
        } else {
            row.operands.push(location);
        }
    }

    pub(super) fn debug_record(&self, opcode: Opcode, code: u64, mut record: Record<'_>) -> Result<Row, Fault> {
        let loc = self.scope.node(record.next()?)?.as_node().ok_or(OUT_OF_RANGE)?;
        let mut row = Row { ty: TypeId::VOID, loc, ..Row::default() };
        if opcode != Opcode::DbgLabel {
            row.operands.extend([self.single(record.next()?)?, self.single(record.next()?)?]);
        }
        let location = match code {
            inst::PLAIN_DBG_VALUE => pending(self.absolute(record.next()?))?,
            _ => self.metadata(record.next()?)?,
        };
        if opcode == Opcode::DbgAssign {
            let &[id, address_expression, address] = record.0 else { return Err(TOO_SHORT) };
            row.operands.extend([self.single(id)?, self.single(address)?, self.single(address_expression)?]);
        }
        self.locate(opcode, location, &mut row);
        Ok(row)
    }
}

fn is_list(value: Value) -> bool {
    value.0.tag() == Tag::Int
}
