//! The records of instructions other than calls.

use smallvec::SmallVec;

use super::body::{Bodies, Row};
use super::scope::{OUT_OF_RANGE, Operands as Record, TOO_SHORT, alignment, at_most, item, keyword, pending, small};
use crate::bitcode::codes::{CASTS, FLOAT_OPERATORS, INT_OPERATORS, alloca, decode_flags, inst};
use crate::bitcode::inst_layout::{Part, layout};
use crate::bitcode::stream::{Fault, unfold_sign};
use crate::limits::MAX_ADDRESS_SPACE;
use crate::store::Word;
use crate::*;

impl Bodies<'_> {
    /// The id that is `distance` before the next value's. It wraps round for a value defined later.
    #[inline(always)]
    pub(super) fn absolute(&self, distance: u64) -> u64 {
        (self.scope.values.len() as u32).wrapping_sub(distance as u32).into()
    }

    #[inline(always)]
    pub(super) fn value_at(&self, id: u64) -> Result<Value, Fault> {
        self.scope.values.get(id).map_or_else(|| pending(id), |(value, _)| Ok(value))
    }

    #[inline(always)]
    pub(super) fn value(&self, record: &mut Record<'_>) -> Result<Value, Fault> {
        self.value_at(self.absolute(record.next()?))
    }

    /// A value, followed by its type if it is defined later.
    #[inline(always)]
    pub(super) fn typed(&self, record: &mut Record<'_>) -> Result<(Value, TypeId), Fault> {
        let id = self.absolute(record.next()?);
        match self.scope.values.get(id) {
            Some(known) => Ok(known),
            None => Ok((pending(id)?, self.lists.ty(record.next()?)?)),
        }
    }

    pub(super) fn blocks(&self, numbers: &[u64], into: &mut SmallVec<[Value; 8]>) -> Result<(), Fault> {
        numbers.iter().try_for_each(|&number| self.block(number).map(|block| into.push(block)))
    }

    #[inline]
    pub(super) fn instruction(&mut self, code: u64, mut record: Record<'_>, row: &mut Row) -> Result<(), Fault> {
        if let Some((opcode, parts)) = layout(code) {
            return self.regular(opcode, parts, record, row);
        }
        let operands = &mut row.operands;
        row.op = match code {
            inst::CALL | inst::INVOKE | inst::CALL_BR => return self.call(code, record, row),
            inst::ALLOCA => return self.alloca(record, row),
            inst::BR => {
                if let [_, _, condition] = *record.0 {
                    operands.push(self.value_at(self.absolute(condition))?);
                }
                self.blocks(&record.0[..record.0.len().min(2)], operands)?;
                Opcode::Br.into()
            }
            inst::SWITCH => {
                record.next()?;
                operands.extend([self.value(&mut record)?, self.block(record.next()?)?]);
                for &[case, target] in record.0.as_chunks().0 {
                    operands.extend([self.scope.constant(case)?, self.block(target)?]);
                }
                Opcode::Switch.into()
            }
            inst::PHI => {
                row.ty = self.lists.ty(record.next()?)?;
                let (pairs, flags) = record.0.as_chunks();
                for &[distance, block] in pairs {
                    operands.extend([self.value_at(self.absolute(unfold_sign(distance) as u64))?, self.block(block)?]);
                }
                decode_flags(Opcode::Phi, flags.first().copied().unwrap_or(0))
            }
            inst::LANDING_PAD => {
                row.ty = self.lists.ty(record.next()?)?;
                let cleanup = record.next()? != 0;
                for _ in 0..record.next()? {
                    record.next()?;
                    operands.push(self.typed(&mut record)?.0);
                }
                Op::new(Opcode::LandingPad).with_mark(cleanup)
            }
            inst::CATCH_PAD | inst::CLEANUP_PAD => {
                row.ty = TypeId::TOKEN;
                let parent = self.value(&mut record)?;
                for _ in 0..record.next()? {
                    operands.push(self.typed(&mut record)?.0);
                }
                operands.push(parent);
                if code == inst::CATCH_PAD { Opcode::CatchPad } else { Opcode::CleanupPad }.into()
            }
            inst::CATCH_SWITCH => {
                row.ty = TypeId::TOKEN;
                operands.push(self.value(&mut record)?);
                let handlers = record.next().and_then(|count| record.take(count))?;
                self.blocks(&record.0[..record.0.len().min(1)], operands)?;
                self.blocks(handlers, operands)?;
                Op::new(Opcode::CatchSwitch).with_mark(!record.is_empty())
            }
            _ => return Err("an instruction record is unknown"),
        };
        Ok(())
    }

    fn alloca(&mut self, record: Record<'_>, row: &mut Row) -> Result<(), Fault> {
        let &[allocated, _, count, packed, ref space @ ..] = record.0 else { return Err(TOO_SHORT) };
        let mut flags = Flags::empty();
        flags.set(Flags::INALLOCA, packed & alloca::IN_ALLOCA != 0);
        flags.set(Flags::SWIFTERROR, packed & alloca::SWIFT_ERROR != 0);
        let align = alignment(packed & 0x1f | packed >> 3 & 0xe0)?.ok_or(OUT_OF_RANGE)?;
        let space = space.first().map_or(Ok(self.lists.alloca_space), |&space| at_most(space, MAX_ADDRESS_SPACE))?;
        row.op = Op::new(Opcode::Alloca).with_flags(flags).with_align(align);
        (row.ty, row.detail.ty) = (self.scope.tables.ptr_type(space), self.lists.ty(allocated)?);
        row.operands.push(self.value_at(count)?);
        Ok(())
    }

    #[inline(always)]
    fn regular(&mut self, opcode: Opcode, parts: &[Part], mut record: Record<'_>, row: &mut Row) -> Result<(), Fault> {
        let mut atomic = Atomic {
            ordering: Ordering::NotAtomic,
            failure: Ordering::NotAtomic,
            rmw: RmwOp::Xchg,
            scope: StrId::NONE,
        };
        // The types of the first operands; for `getelementptr`, the first is that of the result so far.
        let mut types = [TypeId::VOID; 3];
        let mut op = Op::new(opcode);
        let set = |row: &mut Row, place: usize, value: Value| {
            row.operands.resize(row.operands.len().max(place + 1), Value::NONE);
            row.operands[place] = value;
        };
        for &part in parts {
            match part {
                Part::Typed(place) => {
                    let (value, ty) = self.typed(&mut record)?;
                    types[place] = ty;
                    set(row, place, value);
                }
                Part::Spelt(place) | Part::Alike(place) | Part::Element(place) | Part::Token(place) => {
                    record.take(matches!(part, Part::Spelt(_)).into())?;
                    set(row, place, self.value(&mut record)?);
                }
                Part::TypedRest => {
                    while !record.is_empty() {
                        let (value, ty) = self.typed(&mut record)?;
                        types[0] =
                            if row.operands.is_empty() { ty } else { self.scope.tables.offset_type(types[0], ty) };
                        row.operands.push(value);
                    }
                }
                Part::BlockRest => self.blocks(record.0, &mut row.operands)?,
                Part::Indices => {
                    let indices = record.0.iter().map(|&index| small(index).map(Word::int));
                    let indices: SmallVec<[Word; 4]> = indices.collect::<Result<_, _>>()?;
                    let member =
                        record.0.iter().try_fold(types[0], |outer, &index| self.scope.tables.member_type(outer, index));
                    types[2] = member.ok_or(OUT_OF_RANGE)?;
                    row.detail.extra = self.scope.tables.intern_extra(Extra::Indices(&indices));
                }
                Part::ResultType => row.ty = self.lists.ty(record.next()?)?,
                Part::SourceType => row.detail.ty = self.lists.ty(record.next()?)?,
                Part::Operator => op = self.operator(opcode, record.next()?, types[0])?.into(),
                Part::Predicate => {
                    let predicate = keyword(record.next()?, Predicate::from_code)?;
                    op = Op::new(if predicate.is_float() { Opcode::FCmp } else { Opcode::ICmp })
                        .with_predicate(predicate);
                }
                Part::OptionalFlags if record.is_empty() => {}
                Part::Flags | Part::OptionalFlags => {
                    op = op.with_flags(decode_flags(op.opcode(), record.next()?).flags())
                }
                Part::Flag(flag) => op = if record.next()? == 0 { op } else { op.with_flags(op.flags() | flag) },
                Part::Align => op = op.with_align(alignment(record.next()?)?.ok_or(OUT_OF_RANGE)?),
                Part::Ordering => atomic.ordering = keyword(record.next()?, Ordering::from_code)?,
                Part::FailureOrdering => atomic.failure = keyword(record.next()?, Ordering::from_code)?,
                Part::Rmw => atomic.rmw = keyword(record.next()?, RmwOp::from_code)?,
                Part::Scope => atomic.scope = item(&self.lists.sync_scopes, record.next()?).ok_or(OUT_OF_RANGE)?,
            }
        }
        let tables = &mut self.scope.tables;
        if atomic.ordering != Ordering::NotAtomic {
            row.detail.extra = tables.intern_extra(Extra::Atomic(atomic));
        }
        row.op = op;
        row.ty = match opcode {
            Opcode::Add
            | Opcode::FNeg
            | Opcode::Freeze
            | Opcode::GetElementPtr
            | Opcode::InsertElement
            | Opcode::InsertValue => types[0],
            Opcode::Select | Opcode::AtomicRmw => types[1],
            Opcode::ExtractValue => types[2],
            Opcode::ICmp => tables.shaped_like(TypeId::I1, types[0]),
            Opcode::ExtractElement => tables.scalar_type(types[0]),
            Opcode::ShuffleVector => tables.shaped_like(tables.scalar_type(types[0]), types[2]),
            Opcode::CmpXchg => tables.struct_type(&[types[1], TypeId::I1]),
            _ => row.ty,
        };
        Ok(())
    }

    /// The member of `family`'s family that has this code.
    fn operator(&self, family: Opcode, code: u64, operand: TypeId) -> Result<Opcode, Fault> {
        let tables = &self.scope.tables;
        let opcode = match family {
            Opcode::FNeg => Some(family).filter(|_| code == 0),
            Opcode::Trunc => CASTS.decode(code),
            _ if matches!(tables.ty(tables.scalar_type(operand)), Type::Float(_)) => FLOAT_OPERATORS.decode(code),
            _ => INT_OPERATORS.decode(code),
        };
        opcode.ok_or(OUT_OF_RANGE)
    }
}
