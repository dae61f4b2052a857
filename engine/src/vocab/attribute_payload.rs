//! The meaning of the numbers that some attributes carry.

/// The bits of `allockind`.
pub const ALLOC_KINDS: [(u64, &str); 6] =
    [(1, "alloc"), (2, "realloc"), (4, "free"), (8, "uninitialized"), (16, "zeroed"), (32, "aligned")];

/// The bits of `nofpclass`, each group before its members.
#[rustfmt::skip]
pub const FLOAT_CLASSES: [(u64, &str); 16] = [
    (0x3ff, "all"), (0x3, "nan"), (0x1, "snan"), (0x2, "qnan"), (0x204, "inf"), (0x4, "ninf"), (0x200, "pinf"),
    (0x60, "zero"), (0x20, "nzero"), (0x40, "pzero"), (0x90, "sub"), (0x10, "nsub"), (0x80, "psub"), (0x108, "norm"),
    (0x8, "nnorm"), (0x100, "pnorm"),
];

/// The bits of each half of [`Captures`], each whole before its part.
pub const CAPTURE_COMPONENTS: [(u8, &str); 4] =
    [(0b11, "address"), (0b1, "address_is_null"), (0b1100, "provenance"), (0b100, "read_provenance")];

/// The payload of `captures`: what escapes through the return value, and what in any other way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Captures {
    pub other: u8,
    pub ret: u8,
}

impl Captures {
    pub const NONE: Self = Self { other: 0, ret: 0 };
    pub const ALL: Self = Self { other: 0xf, ret: 0xf };

    pub const fn from_bits(bits: u64) -> Self {
        Self { other: (bits >> 4 & 0xf) as u8, ret: (bits & 0xf) as u8 }
    }

    pub const fn bits(self) -> u64 {
        (self.other << 4 | self.ret) as u64
    }
}

keywords! {
    /// A kind of access, as two bits.
    pub enum ModRef {
        None = 0 "none", Read = 1 "read", Write = 2 "write", ReadWrite = 3 "readwrite",
    }

    /// A kind of memory that `memory(...)` tells apart. `Other` is the default that text writes without a label.
    pub enum MemoryPlace {
        Arg = 0 "argmem", Inaccessible = 1 "inaccessiblemem", Errno = 2 "errnomem", Other = 3 "",
        Target0 = 4 "target_mem0", Target1 = 5 "target_mem1",
    }
}

/// The payload of `memory`: a [`ModRef`] for each [`MemoryPlace`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryEffects(pub u64);

impl MemoryEffects {
    pub const NONE: Self = Self::everywhere(ModRef::None);
    pub const UNKNOWN: Self = Self::everywhere(ModRef::ReadWrite);

    pub const fn everywhere(access: ModRef) -> Self {
        Self(access as u64 * 0b0101_0101_0101)
    }

    pub fn get(self, place: MemoryPlace) -> ModRef {
        ModRef::from_code((self.0 >> (2 * place as u32) & 3) as u32).unwrap_or(ModRef::ReadWrite)
    }

    pub const fn with(self, place: MemoryPlace, access: ModRef) -> Self {
        Self(self.0 & !(3 << (2 * place as u32)) | (access as u64) << (2 * place as u32))
    }

    /// What both allow.
    pub const fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// What either allows.
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn may_write(self) -> bool {
        self.0 & Self::everywhere(ModRef::Write).0 != 0
    }
}
