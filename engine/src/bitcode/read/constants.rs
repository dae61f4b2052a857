//! Blocks of constants, which may refer to each other in any order.

use std::ops::Range;

use smallvec::SmallVec;

use super::scope::{Lists, OUT_OF_RANGE, Operands, Scope, TOO_SHORT, bytes_of, small, wide_int};
use crate::bitcode::codes::{CASTS, INT_OPERATORS, block, constant, decode_flags};
use crate::bitcode::stream::{BlockInfo, Fault, Reader, unfold_sign};
use crate::limits::MAX_NESTING;
use crate::*;

const MISMATCH: Fault = "a constant does not suit its type";
const TOO_DEEP: Fault = "a constant contains itself or nests more deeply than the limit";

struct Record {
    code: u64,
    operands: Range<usize>,
}

struct Constants<'a, 'm> {
    scope: &'a mut Scope<'m>,
    lists: &'a Lists,
    /// The place of the block's first constant among the scope's own values. One not yet built is `NONE` there.
    first: usize,
    records: &'a [Record],
    operands: &'a [u64],
    /// How many levels each has below it.
    heights: Vec<u32>,
    /// The constants being built, outermost first.
    path: Vec<usize>,
}

pub(super) fn read(
    reader: &mut Reader<'_>,
    info: &BlockInfo,
    scope: &mut Scope<'_>,
    lists: &Lists,
) -> Result<(), Fault> {
    let (first, mut ty) = (scope.values.own.len(), TypeId::I32);
    let (mut records, mut all) = (Vec::new(), Vec::new());
    info.records(reader, block::CONSTANTS, |code, operands, _| {
        if code == constant::SET_TYPE {
            ty = lists.ty(*operands.first().ok_or(TOO_SHORT)?)?;
        } else {
            records.push(Record { code, operands: all.len()..all.len() + operands.len() });
            all.extend_from_slice(operands);
            scope.values.own.push((Value::NONE, ty));
        }
        Ok(())
    })?;
    let heights = vec![0; records.len()];
    let mut constants = Constants { scope, lists, first, records: &records, operands: &all, heights, path: Vec::new() };
    (0..records.len()).try_for_each(|index| constants.resolve(index).map(drop))
}

impl Constants<'_, '_> {
    fn resolve(&mut self, index: usize) -> Result<Value, Fault> {
        let (mut value, ty) = self.scope.values.own[self.first + index];
        if value.is_none() {
            if self.path.len() > MAX_NESTING as usize || self.path.contains(&index) {
                return Err(TOO_DEEP);
            }
            self.path.push(index);
            let record = &self.records[index];
            value = self.build(ty, record.code, &self.operands[record.operands.clone()])?;
            self.path.pop();
            if !self.scope.sizes.constant_fits(&self.scope.tables, value) {
                return Err("written out, a constant has more parts than the limit");
            }
            self.scope.values.own[self.first + index].0 = value;
        }
        if let Some(&parent) = self.path.last() {
            self.heights[parent] = self.heights[parent].max(self.heights[index] + 1);
        }
        if self.heights[index] > MAX_NESTING { Err(TOO_DEEP) } else { Ok(value) }
    }

    fn operand(&mut self, id: u64) -> Result<Value, Fault> {
        match id.checked_sub((self.scope.values.outer.len() + self.first) as u64) {
            Some(index) if index < self.records.len() as u64 => self.resolve(index as usize),
            _ => self.scope.constant(id),
        }
    }

    fn all(&mut self, ids: impl IntoIterator<Item = u64>) -> Result<SmallVec<[Value; 8]>, Fault> {
        // This recurses to the limit of nesting, where iterator adapters would overflow a debug build's stack.
        let mut values = SmallVec::new();
        for id in ids {
            values.push(self.operand(id)?);
        }
        Ok(values)
    }

    fn global(&mut self, id: u64) -> Result<GlobalId, Fault> {
        self.operand(id)?.as_global().ok_or(MISMATCH)
    }

    fn build(&mut self, ty: TypeId, code: u64, operands: &[u64]) -> Result<Value, Fault> {
        let tables = &mut self.scope.tables;
        let (member, len) = match tables.ty(ty) {
            Type::Void | Type::Label | Type::Metadata | Type::Function(_) => return Err(MISMATCH),
            Type::Array { elem, len } => (elem, len),
            Type::Vector { elem, len, .. } => (elem, len.into()),
            Type::Struct(layout) => (TypeId::NONE, layout.fields.len() as u64),
            _ => (TypeId::NONE, u64::MAX),
        };
        let count = operands.len() as u64;
        Ok(match (code, operands) {
            (constant::ZERO, _) => tables.zero(ty),
            (constant::UNDEF, _) => tables.undef(ty),
            (constant::POISON, _) => tables.poison(ty),
            (constant::INT | constant::WIDE_INT | constant::FLOAT, _) => {
                let lane = tables.scalar_type(ty);
                let value = scalar(tables, lane, code, operands)?;
                if lane == ty { value } else { tables.splat(ty, value) }
            }
            (constant::STRING | constant::C_STRING, _) => {
                let mut bytes = bytes_of(operands);
                bytes.extend((code == constant::C_STRING).then_some(0));
                if member != TypeId::I8 || bytes.len() as u64 != len || tables.scalar_type(ty) != ty {
                    return Err(MISMATCH);
                }
                tables.byte_array(ty, &bytes)
            }
            (constant::DATA, _) if count == len && member.is_some() => {
                let lane = |&bits: &u64| match tables.ty(member) {
                    Type::Int(_) => Ok(tables.int(member, bits as i64)),
                    _ => scalar(tables, member, constant::FLOAT, &[bits]),
                };
                let members: Vec<Value> = operands.iter().map(lane).collect::<Result<_, _>>()?;
                tables.aggregate(ty, &members)
            }
            (constant::AGGREGATE, _) if count == len => {
                let members = self.all(operands.iter().copied())?;
                let tables = &mut self.scope.tables;
                let wanted = |index: usize| member.some().or_else(|| tables.member_type(ty, index as u64));
                if !members.iter().enumerate().all(|(index, &value)| Some(tables.type_of(value)) == wanted(index)) {
                    return Err(MISMATCH);
                }
                tables.aggregate(ty, &members)
            }
            (constant::DATA | constant::AGGREGATE, _) => return Err(MISMATCH),
            _ => match self.special(code, operands)? {
                Some(constant) => self.scope.tables.intern_const(ty, constant),
                None => self.compound(ty, code, operands)?,
            },
        })
    }

    fn special(&mut self, code: u64, operands: &[u64]) -> Result<Option<Const<'static>>, Fault> {
        Ok(Some(match (code, operands) {
            (constant::DSO_LOCAL_EQUIVALENT, &[_, global]) => Const::DsoLocalEquivalent(self.global(global)?),
            (constant::NO_CFI, &[_, global]) => Const::NoCfi(self.global(global)?),
            (constant::BLOCK_ADDRESS, &[_, function, block]) => {
                let (function, tables) = (self.global(function)?, &self.scope.tables);
                let args = tables.fn_type(tables.global(function).value_ty).ok_or(MISMATCH)?.params.len();
                // Blocks take the origins that follow the arguments'.
                Const::BlockAddress { function, block: Origin::new(small(block.saturating_add(args as u64))? as usize) }
            }
            (constant::ASM, &[_, flags, ref rest @ ..]) => {
                let mut rest = Operands(rest);
                let mut text = || rest.next().and_then(|len| rest.take(len)).map(|bytes| self.scope.text(bytes));
                Const::Asm(InlineAsm {
                    text: text()?,
                    constraints: text()?,
                    flags: AsmFlags::from_bits_truncate(flags as u32),
                })
            }
            _ => return Ok(None),
        }))
    }

    /// An expression, or a signed pointer.
    fn compound(&mut self, ty: TypeId, code: u64, operands: &[u64]) -> Result<Value, Fault> {
        const REMOVED: Fault = "it has a constant that LLVM 22 no longer has; pass it through opt first";
        use Opcode::*;
        let (mut source, mut in_range) = (TypeId::NONE, None);
        let (op, operands) = match (code, operands) {
            (constant::OLD_PTR_AUTH, [_, _, _, _]) | (constant::PTR_AUTH, [_, _, _, _, _]) => {
                let mut parts = self.all(operands.iter().copied())?;
                parts.resize(5, self.scope.tables.zero(TypeId::PTR));
                return Ok(self.scope.tables.intern_const(ty, Const::PtrAuth(&parts)));
            }
            (constant::BINARY, &[operator, left, right, ref flags @ ..]) => {
                let opcode = INT_OPERATORS.decode(operator).filter(|opcode| matches!(opcode, Add | Sub | Xor));
                (decode_flags(opcode.ok_or(REMOVED)?, flags.first().copied().unwrap_or(0)), self.all([left, right])?)
            }
            (constant::CAST, &[operator, _, value]) => {
                let kept = |opcode: &Opcode| {
                    matches!(opcode, Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast)
                };
                (CASTS.decode(operator).filter(kept).ok_or(REMOVED)?.into(), self.all([value])?)
            }
            (constant::EXTRACT_ELEMENT, &[_, vector, _, index]) => (ExtractElement.into(), self.all([vector, index])?),
            (constant::INSERT_ELEMENT, &[vector, lane, _, index]) => {
                (InsertElement.into(), self.all([vector, lane, index])?)
            }
            (constant::SHUFFLE, &[left, right, mask]) | (constant::RESIZING_SHUFFLE, &[_, left, right, mask]) => {
                (ShuffleVector.into(), self.all([left, right, mask])?)
            }
            (
                constant::GEP
                | constant::IN_RANGE_GEP
                | constant::OLD_GEP
                | constant::OLD_INBOUNDS_GEP
                | constant::OLD_IN_RANGE_GEP,
                _,
            ) => {
                let mut rest = Operands(operands);
                source = self.lists.ty(rest.next()?)?;
                let flags = match code {
                    constant::OLD_GEP => 0,
                    constant::OLD_INBOUNDS_GEP => 1,
                    constant::OLD_IN_RANGE_GEP => rest.next()? & 1,
                    _ => rest.next()?,
                };
                if code == constant::IN_RANGE_GEP {
                    let bounds = rest.next().and_then(|width| rest.offsets(width))?;
                    in_range = Some(bounds.map(|bound| self.scope.tables.int(TypeId::I64, bound)));
                }
                let ids = rest.0.as_chunks().0.iter().map(|&[_, id]| id);
                (
                    decode_flags(GetElementPtr, flags),
                    Some(self.all(ids)?).filter(|all| !all.is_empty()).ok_or(TOO_SHORT)?,
                )
            }
            _ => return Err(REMOVED),
        };
        let value = self.scope.tables.const_expr(ty, ConstExpr { op, source, in_range, operands: &operands });
        if self.scope.tables.type_of(value) == ty { Ok(value) } else { Err(MISMATCH) }
    }
}

fn scalar(tables: &mut Tables, ty: TypeId, code: u64, operands: &[u64]) -> Result<Value, Fault> {
    let bits = match (code, tables.ty(ty), operands) {
        (constant::INT, Type::Int(_), &[folded]) => return Ok(tables.int(ty, unfold_sign(folded))),
        (constant::WIDE_INT, Type::Int(_), _) => return Ok(tables.big_int(ty, &wide_int(operands))),
        (constant::FLOAT, Type::Float(FloatKind::X86Fp80), &[high, low]) => {
            u128::from(high) << 16 | u128::from(low & 0xffff)
        }
        (constant::FLOAT, Type::Float(kind), &[low, high]) if kind.bits() == 128 => {
            u128::from(high) << 64 | u128::from(low)
        }
        (constant::FLOAT, Type::Float(kind), &[bits]) if u128::from(bits).unbounded_shr(kind.bits()) == 0 => {
            bits.into()
        }
        _ => return Err(OUT_OF_RANGE),
    };
    Ok(tables.intern_const(ty, Const::Float(Bits::from_le_bytes(&bits.to_le_bytes()))))
}
