//! Constants.

use bytemuck::cast_slice;
use num_bigint::BigInt;

use super::{Bits, Record, Tables, Type, words};
use crate::ir::{ConstId, Flags, GlobalId, Op, Origin, StrId, TypeId, Value};
use crate::store::{Tag, Word};
use crate::vocab::Opcode;

/// A constant other than a global's address, with its parts borrowed from the table.
///
/// Each value has one form, so equal constants have equal ids: build aggregates with [`Tables::aggregate`] and
/// expressions with [`Tables::const_expr`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Const<'a> {
    Int(Bits<'a>),
    Float(Bits<'a>),
    /// `null`, `none` or `zeroinitializer`, as the type has it. Never an integer or a float.
    Zero,
    Undef,
    Poison,
    /// The members of a struct, array or vector.
    Aggregate(&'a [Value]),
    /// An array of `i8`.
    Bytes(&'a [u8]),
    /// A vector with this in every lane.
    Splat(Value),
    Expr(ConstExpr<'a>),
    BlockAddress {
        function: GlobalId,
        block: Origin,
    },
    DsoLocalEquivalent(GlobalId),
    NoCfi(GlobalId),
    /// Pointer, key, discriminator, address discriminator and deactivation symbol: always all five.
    PtrAuth(&'a [Value]),
    /// The callee of a call to inline assembly; the call has its function type.
    Asm(InlineAsm),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConstExpr<'a> {
    /// The opcode and flags.
    pub op: Op,
    /// The source type of `getelementptr`, or `NONE`.
    pub source: TypeId,
    /// The bounds of `inrange`, as `i64` constants.
    pub in_range: Option<[Value; 2]>,
    pub operands: &'a [Value],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InlineAsm {
    pub text: StrId,
    pub constraints: StrId,
    pub flags: AsmFlags,
}

bitflags::bitflags! {
    /// The keywords of inline assembly, with the bits that bitcode gives them.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct AsmFlags: u32 {
        const SIDE_EFFECT = 1;
        const ALIGN_STACK = 2;
        const INTEL_DIALECT = 4;
        const UNWIND = 8;
    }
}

impl AsmFlags {
    /// In the order written.
    pub const KEYWORDS: [(Self, &'static str); 4] = [
        (Self::SIDE_EFFECT, "sideeffect"),
        (Self::ALIGN_STACK, "alignstack"),
        (Self::INTEL_DIALECT, "inteldialect"),
        (Self::UNWIND, "unwind"),
    ];
}

keywords! {
    /// A constant record's first word. Its second is the type.
    pub enum ConstCode {
        Int = 0 "integer", Float = 1 "float", Zero = 2 "zero", Undef = 3 "undef", Poison = 4 "poison",
        Aggregate = 5 "aggregate", Bytes = 6 "bytes", Splat = 7 "splat", Expr = 8 "expression",
        BlockAddress = 9 "blockaddress", DsoLocalEquivalent = 10 "dso_local_equivalent", NoCfi = 11 "no_cfi",
        PtrAuth = 12 "ptrauth", Asm = 13 "asm",
    }
}

impl<'a> Const<'a> {
    /// The constant that a record holds; `text` looks up the bytes of a string.
    #[inline]
    pub fn decode(record: &'a [Word], text: impl Fn(StrId) -> &'a [u8]) -> Self {
        let rest = &record[2..];
        let bits = || match rest {
            [wide] => Bits::Wide(text(StrId(*wide))),
            _ => Bits::Small(Word::join(rest)),
        };
        match ConstCode::from_code(record[0].raw()).unwrap_or(ConstCode::Poison) {
            ConstCode::Int => Const::Int(bits()),
            ConstCode::Float => Const::Float(bits()),
            ConstCode::Zero => Const::Zero,
            ConstCode::Undef => Const::Undef,
            ConstCode::Poison => Const::Poison,
            ConstCode::Aggregate => Const::Aggregate(cast_slice(rest)),
            ConstCode::Bytes => Const::Bytes(text(StrId(rest[0]))),
            ConstCode::Splat => Const::Splat(Value(rest[0])),
            ConstCode::Expr => Const::Expr(ConstExpr {
                op: Op::new(Opcode::from_code(rest[0].raw()).unwrap_or(Opcode::Erased))
                    .with_flags(Flags::from_bits_truncate(rest[1].raw())),
                source: TypeId(rest[2]),
                in_range: (!rest[3].is_none()).then(|| [Value(rest[3]), Value(rest[4])]),
                operands: cast_slice(&rest[5..]),
            }),
            ConstCode::BlockAddress => Const::BlockAddress { function: GlobalId(rest[0]), block: Origin(rest[1]) },
            ConstCode::DsoLocalEquivalent => Const::DsoLocalEquivalent(GlobalId(rest[0])),
            ConstCode::NoCfi => Const::NoCfi(GlobalId(rest[0])),
            ConstCode::PtrAuth => Const::PtrAuth(cast_slice(rest)),
            ConstCode::Asm => Const::Asm(InlineAsm {
                text: StrId(rest[0]),
                constraints: StrId(rest[1]),
                flags: AsmFlags::from_bits_truncate(rest[2].raw()),
            }),
        }
    }
}

impl Tables {
    #[inline]
    pub fn const_type(&self, id: ConstId) -> TypeId {
        TypeId(self[Tag::Const].get(id.index())[1])
    }

    #[inline]
    pub fn constant(&self, id: ConstId) -> Const<'_> {
        Const::decode(self[Tag::Const].get(id.index()), |text| self.str(text))
    }

    /// `value` as a constant other than a global's address.
    #[inline]
    pub fn as_const(&self, value: Value) -> Option<Const<'_>> {
        value.as_const().map(|id| self.constant(id))
    }

    /// The constants and globals that a constant is made of.
    pub fn const_operands(&self, id: ConstId) -> impl Iterator<Item = Value> {
        self[Tag::Const].get(id.index())[2..].iter().map(|&word| Value(word)).filter(|value| value.is_constant())
    }

    /// Interns a constant that is already in its one form.
    pub fn intern_const(&mut self, ty: TypeId, constant: Const<'_>) -> Value {
        let mut record = Record::from_slice(&[Word::NONE, ty.0]);
        let mut with = |code: ConstCode, parts: &[&[Word]]| {
            record[0] = Word::int(code as u32);
            parts.iter().for_each(|part| record.extend_from_slice(part));
        };
        match constant {
            Const::Int(Bits::Small(bits)) => with(ConstCode::Int, &[&Word::split(bits)]),
            Const::Int(Bits::Wide(bytes)) => with(ConstCode::Int, &[&[self.intern_str(bytes).0]]),
            Const::Float(Bits::Small(bits)) => with(ConstCode::Float, &[&Word::split(bits)]),
            Const::Float(Bits::Wide(bytes)) => with(ConstCode::Float, &[&[self.intern_str(bytes).0]]),
            Const::Zero => with(ConstCode::Zero, &[]),
            Const::Undef => with(ConstCode::Undef, &[]),
            Const::Poison => with(ConstCode::Poison, &[]),
            Const::Aggregate(members) => with(ConstCode::Aggregate, &[words(members)]),
            Const::Bytes(bytes) => with(ConstCode::Bytes, &[&[self.intern_str(bytes).0]]),
            Const::Splat(lane) => with(ConstCode::Splat, &[&[lane.0]]),
            Const::Expr(ConstExpr { op, source, in_range, operands }) => {
                let head = [Word::int(op.opcode() as u32), Word::int(op.flags().bits()), source.0];
                with(ConstCode::Expr, &[&head, words(&in_range.unwrap_or_default()), words(operands)]);
            }
            Const::BlockAddress { function, block } => with(ConstCode::BlockAddress, &[&[function.0, block.0]]),
            Const::DsoLocalEquivalent(global) => with(ConstCode::DsoLocalEquivalent, &[&[global.0]]),
            Const::NoCfi(global) => with(ConstCode::NoCfi, &[&[global.0]]),
            Const::PtrAuth(parts) => with(ConstCode::PtrAuth, &[words(parts)]),
            Const::Asm(asm) => with(ConstCode::Asm, &[&[asm.text.0, asm.constraints.0, Word::int(asm.flags.bits())]]),
        }
        Value(self.intern(Tag::Const, &record))
    }

    /// The width of an integer type.
    #[inline]
    pub fn int_width(&self, ty: TypeId) -> Option<u32> {
        match self.ty(ty) {
            Type::Int(width) => Some(width),
            _ => None,
        }
    }

    /// An integer of type `ty`: `value` sign-extended or cut to its width.
    #[inline]
    pub fn int(&mut self, ty: TypeId, value: i64) -> Value {
        match self.int_width(ty).unwrap_or(64) {
            width @ ..=64 => self.intern_const(ty, Const::Int(Bits::Small(value as u64 & u64::MAX >> (64 - width)))),
            _ => self.big_int(ty, &value.into()),
        }
    }

    /// An integer of type `ty`: `value` modulo two to its width.
    pub fn big_int(&mut self, ty: TypeId, value: &BigInt) -> Value {
        let mask = (BigInt::from(1) << self.int_width(ty).unwrap_or(64)) - 1;
        let bits: BigInt = value & mask;
        self.intern_const(ty, Const::Int(Bits::from_le_bytes(&bits.to_bytes_le().1)))
    }

    /// The value of type `ty` whose bits are all zero.
    pub fn zero(&mut self, ty: TypeId) -> Value {
        let constant = match self.ty(ty) {
            Type::Int(_) => Const::Int(Bits::Small(0)),
            Type::Float(_) => Const::Float(Bits::Small(0)),
            _ => Const::Zero,
        };
        self.intern_const(ty, constant)
    }

    pub fn undef(&mut self, ty: TypeId) -> Value {
        self.intern_const(ty, Const::Undef)
    }

    pub fn poison(&mut self, ty: TypeId) -> Value {
        self.intern_const(ty, Const::Poison)
    }

    /// Whether `value` is a constant whose bits are all zero.
    #[inline]
    pub fn is_zero(&self, value: Value) -> bool {
        matches!(self.as_const(value), Some(Const::Zero | Const::Int(Bits::Small(0)) | Const::Float(Bits::Small(0))))
    }

    /// An integer constant, zero-extended, if it fits.
    #[inline]
    pub fn as_u64(&self, value: Value) -> Option<u64> {
        match self.as_const(value)? {
            Const::Int(bits) => bits.to_u64(),
            _ => None,
        }
    }

    /// An integer constant, sign-extended, if it fits.
    #[inline]
    pub fn as_i64(&self, value: Value) -> Option<i64> {
        match self.as_const(value)? {
            Const::Int(bits) => bits.to_i64(self.int_width(self.type_of(value))?),
            _ => None,
        }
    }

    /// An integer constant, or the integer in every lane of a constant vector.
    #[inline]
    pub fn uniform_int(&self, value: Value) -> Option<u64> {
        match self.as_const(value)? {
            Const::Int(bits) => bits.to_u64(),
            Const::Splat(lane) => self.as_u64(lane),
            Const::Zero => Some(0),
            _ => None,
        }
    }
}
