//! Types.

use bytemuck::cast_slice;

use super::{Record, Tables, words};
use crate::ir::{StrId, TypeId, Value};
use crate::store::{Tag, Word};
use crate::vocab::FloatKind;

/// A type, with its parts borrowed from the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type<'a> {
    Void,
    Label,
    Metadata,
    Token,
    X86Amx,
    /// An integer of this many bits.
    Int(u32),
    Float(FloatKind),
    /// A pointer into this address space.
    Ptr(u32),
    Array {
        elem: TypeId,
        len: u64,
    },
    Vector {
        elem: TypeId,
        len: u32,
        scalable: bool,
    },
    Struct(StructType<'a>),
    Function(FnType<'a>),
    /// `target("name", types..., ints...)`. Each number is three words, as [`Word::split`] gives them.
    Target {
        name: StrId,
        types: &'a [TypeId],
        ints: &'a [[Word; 3]],
    },
}

/// A struct type. Its name and its body together identify it, so types never merge on name alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StructType<'a> {
    pub name: StructName,
    pub packed: bool,
    /// Declared without a body.
    pub opaque: bool,
    pub fields: &'a [TypeId],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StructName {
    /// Written out wherever it is used.
    Literal,
    Named(StrId),
    /// Identified but nameless. The number only tells it from others: printing numbers such types afresh.
    Numbered(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FnType<'a> {
    pub ret: TypeId,
    pub params: &'a [TypeId],
    pub variadic: bool,
}

bitflags::bitflags! {
    /// What holds of a type or of anything nested in it, worked out once when the type is interned.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct TypeTraits: u32 {
        /// It has no size in memory.
        const UNSIZED = 1;
        const SCALABLE = 1 << 1;
        const POINTER = 1 << 2;
        /// It holds a pointer outside address space 0.
        const FOREIGN_POINTER = 1 << 3;
        const TARGET = 1 << 4;
    }
}

keywords! {
    /// The low bits of a type record's first word.
    pub enum TypeCode {
        Void = 0 "void", Label = 1 "label", Metadata = 2 "metadata", Token = 3 "token", X86Amx = 4 "x86_amx",
        Int = 5 "integer", Float = 6 "float", Ptr = 7 "pointer", Array = 8 "array", Vector = 9 "vector",
        Struct = 10 "struct", Function = 11 "function", Target = 12 "target",
    }
}

const CODE_MASK: u32 = 0xf;
/// Packed, scalable or variadic.
const MARK: u32 = 1 << 4;
const OPAQUE: u32 = 1 << 5;
const TRAITS_SHIFT: u32 = 6;
const DEPTH_SHIFT: u32 = 14;
const MAX_DEPTH: u32 = Word::MAX_INT >> DEPTH_SHIFT;

impl TypeCode {
    /// The code in a type record's first word.
    #[inline]
    pub const fn of_header(header: Word) -> Option<Self> {
        Self::from_code(header.raw() & CODE_MASK)
    }
}

macro_rules! well_known {
    ($($name:ident = $row:literal $ty:expr,)*) => {
        impl TypeId {
            $(pub const $name: Self = Self::new($row);)*
        }

        impl Tables {
            /// The types that every module's table starts with.
            pub const WELL_KNOWN_TYPES: &'static [Type<'static>] = &[$($ty,)*];
        }
    };
}

well_known! {
    VOID = 0 Type::Void,
    LABEL = 1 Type::Label,
    METADATA = 2 Type::Metadata,
    TOKEN = 3 Type::Token,
    PTR = 4 Type::Ptr(0),
    I1 = 5 Type::Int(1),
    I8 = 6 Type::Int(8),
    I16 = 7 Type::Int(16),
    I32 = 8 Type::Int(32),
    I64 = 9 Type::Int(64),
    I128 = 10 Type::Int(128),
    FLOAT = 11 Type::Float(FloatKind::Float),
    DOUBLE = 12 Type::Float(FloatKind::Double),
}

impl<'a> Type<'a> {
    /// The type that a record holds.
    #[inline]
    pub fn decode(record: &'a [Word]) -> Self {
        let header = record[0].raw();
        let marked = header & MARK != 0;
        match TypeCode::of_header(record[0]).unwrap_or(TypeCode::Void) {
            TypeCode::Void => Type::Void,
            TypeCode::Label => Type::Label,
            TypeCode::Metadata => Type::Metadata,
            TypeCode::Token => Type::Token,
            TypeCode::X86Amx => Type::X86Amx,
            TypeCode::Int => Type::Int(record[1].raw()),
            TypeCode::Float => Type::Float(FloatKind::from_code(record[1].raw()).unwrap_or(FloatKind::Float)),
            TypeCode::Ptr => Type::Ptr(record[1].raw()),
            TypeCode::Array => Type::Array { elem: TypeId(record[1]), len: Word::join(&record[2..]) },
            TypeCode::Vector => {
                Type::Vector { elem: TypeId(record[1]), len: Word::join(&record[2..]) as u32, scalable: marked }
            }
            TypeCode::Struct => {
                let name = match (record[1].tag(), record[1].payload()) {
                    (Tag::Int, 0) => StructName::Literal,
                    (Tag::Int, number) => StructName::Numbered(number - 1),
                    _ => StructName::Named(StrId(record[1])),
                };
                Type::Struct(StructType {
                    name,
                    packed: marked,
                    opaque: header & OPAQUE != 0,
                    fields: cast_slice(&record[2..]),
                })
            }
            TypeCode::Function => {
                Type::Function(FnType { ret: TypeId(record[1]), params: cast_slice(&record[2..]), variadic: marked })
            }
            TypeCode::Target => {
                let (types, ints) = record[2..].split_at(record[2..].partition_point(|word| word.tag() == Tag::Type));
                Type::Target { name: StrId(record[1]), types: cast_slice(types), ints: ints.as_chunks().0 }
            }
        }
    }
}

impl Tables {
    pub(super) fn seed_types(&mut self) {
        for &ty in Self::WELL_KNOWN_TYPES {
            self.intern_type(ty);
        }
    }

    #[inline]
    pub fn ty(&self, id: TypeId) -> Type<'_> {
        Type::decode(self[Tag::Type].get(id.index()))
    }

    pub fn intern_type(&mut self, ty: Type<'_>) -> TypeId {
        let record = self.encode_type(ty);
        TypeId(self.intern(Tag::Type, &record))
    }

    /// Whether the type's record is exactly what interning it writes, down to its traits and depth.
    pub fn is_canonical_type(&self, id: TypeId) -> bool {
        self.encode_type(self.ty(id))[..] == *self[Tag::Type].get(id.index())
    }

    fn encode_type(&self, ty: Type<'_>) -> Record {
        use TypeTraits as Traits;
        let mut record = Record::from_slice(&[Word::NONE]);
        let mut push = |parts: &[&[Word]]| parts.iter().for_each(|part| record.extend_from_slice(part));
        let mark = |marked: bool| if marked { MARK } else { 0 };
        let when = |holds: bool, traits: Traits| if holds { traits } else { Traits::empty() };
        let (code, marks, mut traits) = match ty {
            Type::Void => (TypeCode::Void, 0, Traits::UNSIZED),
            Type::Label => (TypeCode::Label, 0, Traits::UNSIZED),
            Type::Metadata => (TypeCode::Metadata, 0, Traits::UNSIZED),
            Type::Token => (TypeCode::Token, 0, Traits::UNSIZED),
            Type::X86Amx => (TypeCode::X86Amx, 0, Traits::empty()),
            Type::Int(bits) => {
                push(&[&[Word::int(bits)]]);
                (TypeCode::Int, 0, Traits::empty())
            }
            Type::Float(kind) => {
                push(&[&[Word::int(kind as u32)]]);
                (TypeCode::Float, 0, Traits::empty())
            }
            Type::Ptr(space) => {
                push(&[&[Word::int(space)]]);
                (TypeCode::Ptr, 0, Traits::POINTER | when(space != 0, Traits::FOREIGN_POINTER))
            }
            Type::Array { elem, len } => {
                push(&[&[elem.0], &Word::split(len)]);
                (TypeCode::Array, 0, Traits::empty())
            }
            Type::Vector { elem, len, scalable } => {
                push(&[&[elem.0], &Word::split(len.into())]);
                (TypeCode::Vector, mark(scalable), when(scalable, Traits::SCALABLE))
            }
            Type::Struct(StructType { name, packed, opaque, fields }) => {
                let name = match name {
                    StructName::Literal => Word::NONE,
                    StructName::Named(name) => name.0,
                    StructName::Numbered(number) => Word::int(number + 1),
                };
                push(&[&[name], words(fields)]);
                (TypeCode::Struct, mark(packed) | if opaque { OPAQUE } else { 0 }, when(opaque, Traits::UNSIZED))
            }
            Type::Function(FnType { ret, params, variadic }) => {
                push(&[&[ret.0], words(params)]);
                (TypeCode::Function, mark(variadic), Traits::UNSIZED)
            }
            Type::Target { name, types, ints } => {
                push(&[&[name.0], words(types), words(ints)]);
                let scalable = matches!(self.str(name), b"aarch64.svcount" | b"riscv.vector.tuple");
                (TypeCode::Target, 0, Traits::TARGET | when(scalable, Traits::SCALABLE))
            }
        };
        let holds_its_parts = !matches!(code, TypeCode::Function | TypeCode::Target);
        let mut depth = 0;
        for part in record.iter().filter(|word| word.tag() == Tag::Type).map(|&word| TypeId(word)) {
            depth = depth.max(self.type_depth(part) + 1);
            traits |= when(holds_its_parts, self.traits(part));
        }
        record[0] =
            Word::int(code as u32 | marks | traits.bits() << TRAITS_SHIFT | depth.min(MAX_DEPTH) << DEPTH_SHIFT);
        record
    }

    #[inline]
    fn type_header(&self, id: TypeId) -> u32 {
        self[Tag::Type].get(id.index())[0].raw()
    }

    #[inline]
    pub fn traits(&self, id: TypeId) -> TypeTraits {
        TypeTraits::from_bits_truncate(self.type_header(id) >> TRAITS_SHIFT)
    }

    /// How many levels of types nest inside this one.
    #[inline]
    pub fn type_depth(&self, id: TypeId) -> u32 {
        self.type_header(id) >> DEPTH_SHIFT
    }

    #[inline]
    pub fn is_sized(&self, id: TypeId) -> bool {
        !self.traits(id).contains(TypeTraits::UNSIZED)
    }

    #[inline]
    pub fn int_type(&mut self, bits: u32) -> TypeId {
        match bits {
            1 => TypeId::I1,
            8 => TypeId::I8,
            16 => TypeId::I16,
            32 => TypeId::I32,
            64 => TypeId::I64,
            _ => self.intern_type(Type::Int(bits)),
        }
    }

    #[inline]
    pub fn ptr_type(&mut self, address_space: u32) -> TypeId {
        if address_space == 0 { TypeId::PTR } else { self.intern_type(Type::Ptr(address_space)) }
    }

    /// A literal struct that is not packed.
    pub fn struct_type(&mut self, fields: &[TypeId]) -> TypeId {
        self.intern_type(Type::Struct(StructType { name: StructName::Literal, packed: false, opaque: false, fields }))
    }

    #[inline]
    pub fn fn_type(&self, id: TypeId) -> Option<FnType<'_>> {
        match self.ty(id) {
            Type::Function(signature) => Some(signature),
            _ => None,
        }
    }

    /// The element type of a vector, or else the type itself.
    #[inline]
    pub fn scalar_type(&self, id: TypeId) -> TypeId {
        match self.ty(id) {
            Type::Vector { elem, .. } => elem,
            _ => id,
        }
    }

    /// `scalar`, or a vector of it if `like` is a vector.
    #[inline]
    pub fn shaped_like(&mut self, scalar: TypeId, like: TypeId) -> TypeId {
        match self.ty(like) {
            Type::Vector { len, scalable, .. } => self.intern_type(Type::Vector { elem: scalar, len, scalable }),
            _ => scalar,
        }
    }

    /// The type of `pointer` offset by an index: a vector if either is one.
    #[inline]
    pub fn offset_type(&mut self, pointer: TypeId, index: TypeId) -> TypeId {
        let stays = matches!(index, TypeId::I32 | TypeId::I64) || self.scalar_type(pointer) != pointer;
        if stays { pointer } else { self.shaped_like(pointer, index) }
    }

    /// The address space of a pointer or a vector of pointers.
    #[inline]
    pub fn address_space(&self, id: TypeId) -> Option<u32> {
        match self.ty(self.scalar_type(id)) {
            Type::Ptr(space) => Some(space),
            _ => None,
        }
    }

    /// The type of member `index` of a struct or array.
    #[inline]
    pub fn member_type(&self, aggregate: TypeId, index: u64) -> Option<TypeId> {
        match self.ty(aggregate) {
            Type::Array { elem, len } => (index < len).then_some(elem),
            Type::Struct(layout) => layout.fields.get(usize::try_from(index).ok()?).copied(),
            _ => None,
        }
    }

    /// The type that one `getelementptr` index, other than the first, steps into.
    #[inline]
    pub fn indexed_type(&self, outer: TypeId, index: Value) -> Option<TypeId> {
        match self.ty(outer) {
            Type::Array { elem, .. } | Type::Vector { elem, .. } => Some(elem),
            Type::Struct(layout) => {
                let ty = self.const_type(index.as_const()?);
                if ty != TypeId::I32 && !matches!(self.ty(ty), Type::Vector { elem: TypeId::I32, scalable: false, .. })
                {
                    return None;
                }
                layout.fields.get(self.uniform_int(index)? as usize).copied()
            }
            _ => None,
        }
    }
}
