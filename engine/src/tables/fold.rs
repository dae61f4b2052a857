//! Bringing aggregates and constant expressions to their one form.

use num_bigint::BigInt;

use super::{Const, ConstExpr, Tables, Type};
use crate::ir::{TypeId, Value};
use crate::vocab::Opcode;

impl Tables {
    /// The struct, array or vector of type `ty` with these members.
    pub fn aggregate(&mut self, ty: TypeId, members: &[Value]) -> Value {
        if members.iter().all(|&member| self.is_zero(member)) {
            return self.intern_const(ty, Const::Zero);
        }
        for filler in [Const::Undef, Const::Poison] {
            if members.iter().all(|&member| self.as_const(member) == Some(filler)) {
                return self.intern_const(ty, filler);
            }
        }
        match self.ty(ty) {
            Type::Vector { .. } if members.iter().all(|&member| member == members[0]) => {
                return self.splat(ty, members[0]);
            }
            Type::Array { elem: TypeId::I8, .. } => {
                let bytes: Option<Vec<u8>> = members.iter().map(|&member| Some(self.as_u64(member)? as u8)).collect();
                if let Some(bytes) = bytes {
                    return self.intern_const(ty, Const::Bytes(&bytes));
                }
            }
            _ => {}
        }
        self.intern_const(ty, Const::Aggregate(members))
    }

    /// The array of `i8` of type `ty` with these bytes.
    pub fn byte_array(&mut self, ty: TypeId, bytes: &[u8]) -> Value {
        self.intern_const(ty, if bytes.iter().all(|&byte| byte == 0) { Const::Zero } else { Const::Bytes(bytes) })
    }

    /// The vector of type `ty` with `lane` in every lane.
    pub fn splat(&mut self, ty: TypeId, lane: Value) -> Value {
        let constant = match self.as_const(lane) {
            Some(Const::Undef) => Const::Undef,
            Some(Const::Poison) => Const::Poison,
            _ if self.is_zero(lane) => Const::Zero,
            _ => Const::Splat(lane),
        };
        self.intern_const(ty, constant)
    }

    /// The constant expression of type `ty`, or the plain constant that it comes to.
    pub fn const_expr(&mut self, ty: TypeId, expr: ConstExpr<'_>) -> Value {
        let folded = if crate::verify::is_well_typed(self, ty, &expr) { self.fold(ty, &expr) } else { None };
        folded.unwrap_or_else(|| self.intern_const(ty, Const::Expr(expr)))
    }

    fn fold(&mut self, ty: TypeId, expr: &ConstExpr<'_>) -> Option<Value> {
        let (&first, rest) = expr.operands.split_first()?;
        let opcode = expr.op.opcode();
        let keeps_poison = opcode.is_cast() || opcode.is_binary() || opcode == Opcode::GetElementPtr;
        match self.as_const(first) {
            Some(Const::Poison) if keeps_poison => return Some(self.poison(ty)),
            Some(Const::Undef) if opcode.is_cast() || opcode == Opcode::GetElementPtr => return Some(self.undef(ty)),
            _ => {}
        }
        match opcode {
            Opcode::AddrSpaceCast => None,
            _ if opcode.is_cast() && self.is_zero(first) => Some(self.zero(ty)),
            Opcode::BitCast => self.fold_bitcast(ty, first),
            // How bitcode spells a scalable splat: a number put in lane 0, and every lane taken from there.
            Opcode::ShuffleVector if self.is_zero(*rest.last()?) => match self.as_const(first)? {
                Const::Expr(ConstExpr { op, operands: &[_, lane, index], .. })
                    if op.opcode() == Opcode::InsertElement
                        && self.is_zero(index)
                        && self.type_of(lane) == self.scalar_type(ty)
                        && matches!(self.as_const(lane)?, Const::Int(_) | Const::Float(_)) =>
                {
                    Some(self.splat(ty, lane))
                }
                _ => None,
            },
            Opcode::Trunc => self.signed(first).map(|value| self.big_int(ty, &value)),
            Opcode::GetElementPtr => {
                let stays = |&index: &Value| self.is_zero(index) || self.as_const(index) == Some(Const::Undef);
                (expr.in_range.is_none() && rest.iter().all(stays) && self.type_of(first) == ty).then_some(first)
            }
            Opcode::Add | Opcode::Sub | Opcode::Xor => {
                let &second = rest.first()?;
                if self.is_zero(second) {
                    return Some(first);
                }
                let (left, right) = (self.signed(first)?, self.signed(second)?);
                let value = match opcode {
                    Opcode::Add => left + right,
                    Opcode::Sub => left - right,
                    _ => left ^ right,
                };
                Some(self.big_int(ty, &value))
            }
            _ => None,
        }
    }

    fn fold_bitcast(&mut self, ty: TypeId, value: Value) -> Option<Value> {
        if self.type_of(value) == ty {
            return Some(value);
        }
        let constant = match (self.as_const(value)?, self.ty(ty)) {
            (Const::Int(bits), Type::Float(_)) => Const::Float(super::Bits::Small(bits.to_u64()?)),
            (Const::Float(bits), Type::Int(..=64)) => Const::Int(super::Bits::Small(bits.to_u64()?)),
            _ => return None,
        };
        Some(self.intern_const(ty, constant))
    }

    /// An integer constant as a signed number.
    pub fn signed(&self, value: Value) -> Option<BigInt> {
        match self.as_const(value)? {
            Const::Int(bits) => Some(bits.to_signed(self.int_width(self.type_of(value))?)),
            _ => None,
        }
    }
}
