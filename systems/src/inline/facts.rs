//! What is known of a callee's values, given the arguments of one call.

use ecsir_engine::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Fact {
    #[default]
    Unknown,
    /// An integer of at most 64 bits, zero-extended.
    Int(u64),
    Null,
    /// Any other constant.
    Constant(Value),
    /// A pointer at a constant offset in the stack slot that the caller passes as this argument.
    Slot(u16),
    NonNull,
}

impl Fact {
    #[inline]
    pub fn of_constant(tables: &Tables, value: Value) -> Self {
        match tables.as_const(value) {
            Some(Const::Int(Bits::Small(bits))) if width(tables, tables.type_of(value)).is_some() => Self::Int(bits),
            Some(Const::Zero) if tables.type_of(value) == TypeId::PTR => Self::Null,
            _ if value.is_constant() => Self::Constant(value),
            _ => Self::Unknown,
        }
    }

    pub const fn is_constant(self) -> bool {
        matches!(self, Self::Int(_) | Self::Null | Self::Constant(_))
    }

    /// The constant of type `ty` that this is.
    pub fn value(self, tables: &mut Tables, ty: TypeId) -> Option<Value> {
        match self {
            Self::Int(bits) => Some(tables.int(ty, bits as i64)),
            Self::Null => Some(tables.zero(ty)),
            Self::Constant(value) => Some(value),
            Self::Unknown | Self::Slot(_) | Self::NonNull => None,
        }
    }

    fn is_non_null(self, tables: &Tables) -> bool {
        match self {
            Self::Slot(_) | Self::NonNull => true,
            Self::Constant(value) => value.as_global().map(|id| tables.global(id)).is_some_and(|global| {
                global.linkage != Linkage::ExternWeak
                    && matches!(global.kind, GlobalKind::Function | GlobalKind::Variable)
                    && tables.attachment(global.attachments, FixedKind::AbsoluteSymbol).is_none()
            }),
            _ => false,
        }
    }
}

#[inline]
fn width(tables: &Tables, ty: TypeId) -> Option<u32> {
    tables.int_width(ty).filter(|&width| width <= 64)
}

const fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

const fn signed(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

/// What an instruction without effects comes to. Where the result would be poison, any value will do.
pub(super) fn fold(view: &View<'_>, inst: InstId, fact: impl Fn(Value) -> Fact) -> Option<Fact> {
    let (tables, opcode, operands) = (view.tables, view.opcode(inst), view.operands(inst));
    let result_width = || width(tables, view.ty(inst));
    let operand_width = || width(tables, view.type_of(operands[0]));
    let bits = match (opcode, operands) {
        (Opcode::Select, &[condition, if_true, if_false]) => {
            let Fact::Int(bit) = fact(condition) else { return None };
            return Some(fact(if bit == 1 { if_true } else { if_false }));
        }
        (Opcode::ICmp, &[left, right]) => match (fact(left), fact(right), view.op(inst).predicate()) {
            (Fact::Int(left), Fact::Int(right), predicate) => compare(predicate, left, right, operand_width()?).into(),
            (Fact::Null, Fact::Null, predicate) => compare(predicate, 0, 0, 64).into(),
            (Fact::Null, other, predicate @ (Predicate::Eq | Predicate::Ne))
            | (other, Fact::Null, predicate @ (Predicate::Eq | Predicate::Ne))
                if other.is_non_null(tables) =>
            {
                (predicate == Predicate::Ne).into()
            }
            _ => return None,
        },
        (Opcode::Trunc | Opcode::ZExt | Opcode::SExt, &[value]) => {
            let Fact::Int(bits) = fact(value) else { return None };
            if opcode == Opcode::SExt { signed(bits, operand_width()?) as u64 } else { bits }
        }
        (_, &[left, right]) if opcode.shape() == Shape::IntBinary => match (opcode, fact(left), fact(right)) {
            (_, Fact::Int(left), Fact::Int(right)) => arithmetic(opcode, left, right, result_width()?)?,
            (Opcode::And | Opcode::Mul, Fact::Int(0), _) | (Opcode::And | Opcode::Mul, _, Fact::Int(0)) => 0,
            _ => return None,
        },
        _ => return None,
    };
    Some(Fact::Int(bits & mask(result_width()?)))
}

fn compare(predicate: Predicate, left: u64, right: u64, width: u32) -> bool {
    let (unsigned, signed) = (left.cmp(&right), signed(left, width).cmp(&signed(right, width)));
    match predicate {
        Predicate::Eq => unsigned.is_eq(),
        Predicate::Ugt => unsigned.is_gt(),
        Predicate::Uge => unsigned.is_ge(),
        Predicate::Ult => unsigned.is_lt(),
        Predicate::Ule => unsigned.is_le(),
        Predicate::Sgt => signed.is_gt(),
        Predicate::Sge => signed.is_ge(),
        Predicate::Slt => signed.is_lt(),
        Predicate::Sle => signed.is_le(),
        _ => unsigned.is_ne(),
    }
}

fn arithmetic(opcode: Opcode, left: u64, right: u64, width: u32) -> Option<u64> {
    let shift = || (right < width.into()).then_some(right as u32);
    Some(match opcode {
        Opcode::Add => left.wrapping_add(right),
        Opcode::Sub => left.wrapping_sub(right),
        Opcode::Mul => left.wrapping_mul(right),
        Opcode::UDiv => left.checked_div(right)?,
        Opcode::URem => left.checked_rem(right)?,
        Opcode::SDiv => signed(left, width).checked_div(signed(right, width))? as u64,
        Opcode::SRem => signed(left, width).checked_rem(signed(right, width))? as u64,
        Opcode::Shl => left << shift()?,
        Opcode::LShr => left >> shift()?,
        Opcode::AShr => (signed(left, width) >> shift()?) as u64,
        Opcode::And => left & right,
        Opcode::Or => left | right,
        Opcode::Xor => left ^ right,
        _ => return None,
    })
}
