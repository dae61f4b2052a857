//! The numbers that bitcode gives to blocks, records and keywords.

use crate::*;

macro_rules! codes {
    ($($family:ident { $($name:ident = $code:literal),* $(,)? })*) => {$(
        pub(super) mod $family {
            $(pub const $name: u64 = $code;)*
        }
    )*};
}

codes! {
    block {
        INFO = 0, MODULE = 8, ATTR_LISTS = 9, ATTR_GROUPS = 10, CONSTANTS = 11, FUNCTION = 12, IDENTIFICATION = 13,
        NAMES = 14, METADATA = 15, ATTACHMENTS = 16, TYPES = 17, BUNDLE_TAGS = 21, METADATA_KINDS = 22, STRINGS = 23,
        SYNC_SCOPES = 26,
    }
    identification { PRODUCER = 1, EPOCH = 2 }
    module {
        VERSION = 1, TRIPLE = 2, DATA_LAYOUT = 3, ASM = 4, SECTION = 5, VARIABLE = 7, FUNCTION = 8, GC = 11,
        COMDAT = 12, ALIAS = 14, SOURCE_FILENAME = 16, IFUNC = 18,
    }
    attr {
        LIST = 2, GROUP = 3,
        FLAG = 0, INT = 1, KEY = 3, KEY_VALUE = 4, TYPE = 6, RANGE = 7, RANGE_LIST = 8,
        FUNCTION_POSITION = 0xffff_ffff, MEMORY_VERSION_SHIFT = 56,
    }
    ty {
        COUNT = 1, OPAQUE = 6, INT = 7, TYPED_POINTER = 8, ARRAY = 11, VECTOR = 12, MMX = 17, STRUCT = 18, NAME = 19,
        NAMED_STRUCT = 20, FUNCTION = 21, POINTER = 25, TARGET = 26,
    }
    constant {
        SET_TYPE = 1, ZERO = 2, UNDEF = 3, INT = 4, WIDE_INT = 5, FLOAT = 6, AGGREGATE = 7, STRING = 8, C_STRING = 9,
        BINARY = 10, CAST = 11, OLD_GEP = 12, EXTRACT_ELEMENT = 14, INSERT_ELEMENT = 15, SHUFFLE = 16,
        RESIZING_SHUFFLE = 19, OLD_INBOUNDS_GEP = 20, BLOCK_ADDRESS = 21, DATA = 22, OLD_IN_RANGE_GEP = 24, POISON = 26,
        DSO_LOCAL_EQUIVALENT = 27, NO_CFI = 29, ASM = 30, IN_RANGE_GEP = 31, GEP = 32, OLD_PTR_AUTH = 33, PTR_AUTH = 34,
    }
    inst {
        BLOCK_COUNT = 1, BINARY = 2, CAST = 3, EXTRACT_ELEMENT = 6, INSERT_ELEMENT = 7, SHUFFLE = 8, RET = 10, BR = 11,
        SWITCH = 12, INVOKE = 13, UNREACHABLE = 15, PHI = 16, ALLOCA = 19, LOAD = 20, VA_ARG = 23, EXTRACT_VALUE = 26,
        INSERT_VALUE = 27, COMPARE = 28, SELECT = 29, INDIRECT_BR = 31, SAME_LOCATION = 33, CALL = 34, LOCATION = 35,
        FENCE = 36, RESUME = 39, ATOMIC_LOAD = 41, GEP = 43, STORE = 44, ATOMIC_STORE = 45, CMPXCHG = 46,
        LANDING_PAD = 47, CLEANUP_RET = 48, CATCH_RET = 49, CATCH_PAD = 50, CLEANUP_PAD = 51, CATCH_SWITCH = 52,
        BUNDLE = 55, UNARY = 56, CALL_BR = 57, FREEZE = 58, ATOMIC_RMW = 59, BLOCK_ADDRESS_USERS = 60,
        PLAIN_DBG_VALUE = 64,
    }
    call { TAIL = 1, MUST_TAIL = 0x4000, TYPED = 0x8000, NO_TAIL = 0x1_0000, FLAGGED = 0x2_0000, TYPED_INVOKE = 0x2000 }
    alloca { IN_ALLOCA = 0x20, TYPED = 0x40, SWIFT_ERROR = 0x80 }
    bundle { METADATA_INPUT = 0x8000_0000 }
    name { VALUE = 1, BLOCK = 2 }
    md {
        VALUE = 2, TUPLE = 3, NAME = 4, DISTINCT_TUPLE = 5, KIND = 6, NAMED = 10, ATTACHMENT = 11, EXPRESSION = 29,
        STRINGS = 35, GLOBAL_ATTACHMENT = 36, INDEX_OFFSET = 38, INDEX = 39, ARG_LIST = 46, EXPRESSION_VERSION = 3,
    }
}

/// The only kind of record in the blocks of bundle tags, sync scopes and strings.
pub(super) const ENTRY: u64 = 1;
pub(super) const MAGIC: [u8; 4] = *b"BC\xc0\xde";

/// Things with their codes. Where several have one code, or one several, the first counts.
pub(super) struct Codes<'a, T>(&'a [(u64, T)]);

impl<T: Copy + PartialEq> Codes<'_, T> {
    #[inline]
    pub fn decode(&self, code: u64) -> Option<T> {
        self.0.iter().find(|(own, _)| *own == code).map(|(_, thing)| *thing)
    }

    #[inline]
    pub fn encode(&self, thing: T) -> Option<u64> {
        self.0.iter().find(|(_, own)| *own == thing).map(|(code, _)| *code)
    }
}

#[rustfmt::skip]
mod lists {
    use super::*;
    use Opcode::*;

    pub(in crate::bitcode) const PLAIN_TYPES: Codes<Type<'static>> = Codes(&[
        (2, Type::Void), (3, Type::Float(FloatKind::Float)), (4, Type::Float(FloatKind::Double)), (5, Type::Label),
        (10, Type::Float(FloatKind::Half)), (13, Type::Float(FloatKind::X86Fp80)), (14, Type::Float(FloatKind::Fp128)),
        (15, Type::Float(FloatKind::PpcFp128)), (16, Type::Metadata), (22, Type::Token),
        (23, Type::Float(FloatKind::BFloat)), (24, Type::X86Amx),
    ]);
    pub(in crate::bitcode) const LINKAGES: Codes<Linkage> = Codes(&[
        (0, Linkage::External), (2, Linkage::Appending), (3, Linkage::Internal), (7, Linkage::ExternWeak),
        (8, Linkage::Common), (9, Linkage::Private), (12, Linkage::AvailableExternally), (16, Linkage::Weak),
        (17, Linkage::WeakOdr), (18, Linkage::LinkOnce), (19, Linkage::LinkOnceOdr),
    ]);
    pub(in crate::bitcode) const UNNAMED_ADDRS: Codes<UnnamedAddr> =
        Codes(&[(0, UnnamedAddr::No), (1, UnnamedAddr::Global), (2, UnnamedAddr::Local)]);
    pub(in crate::bitcode) const CASTS: Codes<Opcode> = Codes(&[
        (0, Trunc), (1, ZExt), (2, SExt), (3, FpToUi), (4, FpToSi), (5, UiToFp), (6, SiToFp), (7, FpTrunc), (8, FpExt),
        (9, PtrToInt), (10, IntToPtr), (11, BitCast), (12, AddrSpaceCast), (13, PtrToAddr),
    ]);
    pub(in crate::bitcode) const INT_OPERATORS: Codes<Opcode> = Codes(&[
        (0, Add), (1, Sub), (2, Mul), (3, UDiv), (4, SDiv), (5, URem), (6, SRem), (7, Shl), (8, LShr), (9, AShr),
        (10, And), (11, Or), (12, Xor),
    ]);
    pub(in crate::bitcode) const FLOAT_OPERATORS: Codes<Opcode> = Codes(&[(0, FAdd), (1, FSub), (2, FMul), (4, FDiv), (6, FRem)]);
    pub(in crate::bitcode) const DEBUG_RECORDS: Codes<Opcode> =
        Codes(&[(61, DbgValue), (62, DbgDeclare), (63, DbgAssign), (65, DbgLabel), (66, DbgDeclareValue)]);
    /// Attributes that are now written another way.
    pub(in crate::bitcode) const OLD_ATTRS: Codes<&str> = Codes(&[
        (11, "nocapture"), (20, "readnone"), (21, "readonly"), (45, "argmemonly"), (49, "inaccessiblememonly"),
        (50, "inaccessiblemem_or_argmemonly"), (52, "writeonly"),
    ]);
}
pub(super) use lists::*;

/// What each bit of an opcode's flags operand stands for, lowest first.
fn flag_bits(opcode: Opcode) -> &'static [Flags] {
    const FLOAT: [Flags; 8] = [
        Flags::empty(),
        Flags::NNAN,
        Flags::NINF,
        Flags::NSZ,
        Flags::ARCP,
        Flags::CONTRACT,
        Flags::AFN,
        Flags::REASSOC,
    ];
    match opcode.flags() {
        Flags::FAST => &FLOAT,
        Flags::EXACT => &[Flags::EXACT],
        Flags::DISJOINT => &[Flags::DISJOINT],
        Flags::NNEG => &[Flags::NNEG],
        Flags::SAMESIGN => &[Flags::SAMESIGN],
        flags if flags.contains(Flags::INBOUNDS) => &[Flags::INBOUNDS, Flags::NUSW, Flags::NUW],
        flags if flags.contains(Flags::NSW) => &[Flags::NUW, Flags::NSW],
        _ => &[],
    }
}

#[inline]
pub(super) fn decode_flags(opcode: Opcode, bits: u64) -> Op {
    let set = flag_bits(opcode).iter().enumerate().filter(|(bit, _)| bits >> bit & 1 != 0);
    let flags: Flags = set.map(|(_, flag)| *flag).collect();
    Op::new(opcode).with_flags(if flags.contains(Flags::INBOUNDS) { flags - Flags::NUSW } else { flags })
}

#[inline]
pub(super) fn encode_flags(op: Op) -> u64 {
    let flags = if op.flags().contains(Flags::INBOUNDS) { op.flags() | Flags::NUSW } else { op.flags() };
    if flags.is_empty() {
        return 0;
    }
    flag_bits(op.opcode()).iter().enumerate().map(|(bit, flag)| u64::from(flags.intersects(*flag)) << bit).sum()
}

/// One operand of the record of a global, after the two that give its name. Records may end early.
#[derive(Clone, Copy)]
pub(super) enum GlobalPart {
    ValueType,
    /// Whether it is constant, a set bit, then the address space.
    Storage,
    AddressSpace,
    /// One more than a value's id, or zero; like the three after `Target`.
    Initializer,
    Target,
    Prologue,
    Prefix,
    Personality,
    Conv,
    IsDeclaration,
    Linkage,
    Attrs,
    Align,
    Section,
    Visibility,
    Gc,
    ThreadLocal,
    UnnamedAddr,
    Flag(GlobalFlags),
    DllStorage,
    Comdat,
    /// Two operands: where the name is among the strings.
    Partition,
    Sanitizers,
    CodeModel,
}

/// The record of each kind of global.
pub(super) const GLOBAL_LAYOUTS: [(u64, GlobalKind, &[GlobalPart]); 4] = {
    use GlobalPart::*;
    const LOCAL: GlobalPart = Flag(GlobalFlags::DSO_LOCAL);
    const EXTERNAL: GlobalPart = Flag(GlobalFlags::EXTERNALLY_INITIALIZED);
    #[rustfmt::skip]
    let layouts: [(u64, GlobalKind, &[GlobalPart]); 4] = [
        (module::VARIABLE, GlobalKind::Variable, &[
            ValueType, Storage, Initializer, Linkage, Align, Section, Visibility, ThreadLocal, UnnamedAddr, EXTERNAL,
            DllStorage, Comdat, Attrs, LOCAL, Partition, Sanitizers, CodeModel,
        ]),
        (module::FUNCTION, GlobalKind::Function, &[
            ValueType, Conv, IsDeclaration, Linkage, Attrs, Align, Section, Visibility, Gc, UnnamedAddr, Prologue,
            DllStorage, Comdat, Prefix, Personality, LOCAL, AddressSpace, Partition,
        ]),
        (module::ALIAS, GlobalKind::Alias, &[
            ValueType, AddressSpace, Target, Linkage, Visibility, DllStorage, ThreadLocal, UnnamedAddr, LOCAL, Partition,
        ]),
        (module::IFUNC, GlobalKind::IFunc, &[ValueType, AddressSpace, Target, Linkage, Visibility, LOCAL, Partition]),
    ];
    layouts
};
