//! An instruction's opcode with its flags, in one word.

use std::fmt;

use bevy_ecs::component::Component;
use rend::u32_le;

use crate::vocab::{Opcode, Predicate, TailKind};

bitflags::bitflags! {
    /// The optional keywords of instructions. [`Opcode::flags`] says which apply to which.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        const REASSOC = 1;
        const NNAN = 1 << 1;
        const NINF = 1 << 2;
        const NSZ = 1 << 3;
        const ARCP = 1 << 4;
        const CONTRACT = 1 << 5;
        const AFN = 1 << 6;
        const FAST = (1 << 7) - 1;
        const NUW = 1 << 7;
        const NSW = 1 << 8;
        const EXACT = 1 << 9;
        const DISJOINT = 1 << 10;
        const NNEG = 1 << 11;
        const SAMESIGN = 1 << 12;
        /// Implies `NUSW`, which is then not set.
        const INBOUNDS = 1 << 13;
        const NUSW = 1 << 14;
        const VOLATILE = 1 << 15;
        const WEAK = 1 << 16;
        const INALLOCA = 1 << 17;
        const SWIFTERROR = 1 << 18;
    }
}

impl Flags {
    /// Each flag's keyword, in the order printed. `fast` stands for all seven that follow it.
    pub const KEYWORDS: [(Self, &'static str); 20] = [
        (Self::INALLOCA, "inalloca"),
        (Self::SWIFTERROR, "swifterror"),
        (Self::WEAK, "weak"),
        (Self::VOLATILE, "volatile"),
        (Self::INBOUNDS, "inbounds"),
        (Self::NUSW, "nusw"),
        (Self::NUW, "nuw"),
        (Self::NSW, "nsw"),
        (Self::EXACT, "exact"),
        (Self::DISJOINT, "disjoint"),
        (Self::NNEG, "nneg"),
        (Self::SAMESIGN, "samesign"),
        (Self::FAST, "fast"),
        (Self::REASSOC, "reassoc"),
        (Self::NNAN, "nnan"),
        (Self::NINF, "ninf"),
        (Self::NSZ, "nsz"),
        (Self::ARCP, "arcp"),
        (Self::CONTRACT, "contract"),
        (Self::AFN, "afn"),
    ];
}

/// A power of two, up to 2^32 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(u8);

impl Align {
    pub const ONE: Self = Self(0);

    #[inline]
    pub const fn from_bytes(bytes: u64) -> Option<Self> {
        if bytes.is_power_of_two() { Self::from_log2(bytes.trailing_zeros()) } else { None }
    }

    #[inline]
    pub const fn from_log2(log2: u32) -> Option<Self> {
        if log2 <= 32 { Some(Self(log2 as u8)) } else { None }
    }

    #[inline]
    pub const fn bytes(self) -> u64 {
        1 << self.0
    }

    #[inline]
    pub const fn log2(self) -> u32 {
        self.0 as u32
    }
}

stored! {
    /// What an instruction does: its [`Opcode`], its [`Flags`], and a small mode whose meaning the opcode gives (an
    /// alignment, a predicate, a tail-call kind or a marker).
    #[derive(Component)]
    pub struct Op(u32_le);
}

impl Op {
    const MODE_SHIFT: u32 = 7;
    const MODE_MASK: u32 = 0x3f;
    const FLAGS_SHIFT: u32 = 13;
    const OPCODE_MASK: u32 = 0x7f;

    #[inline]
    pub const fn new(opcode: Opcode) -> Self {
        Self(u32_le::from_native(opcode as u32))
    }

    #[inline]
    const fn raw(self) -> u32 {
        self.0.to_native()
    }

    /// The opcode; a number that names none reads as `Erased`.
    #[inline]
    pub const fn opcode(self) -> Opcode {
        match Opcode::from_code(self.raw() & Self::OPCODE_MASK) {
            Some(opcode) => opcode,
            None => Opcode::Erased,
        }
    }

    #[inline]
    pub const fn flags(self) -> Flags {
        Flags::from_bits_retain(self.raw() >> Self::FLAGS_SHIFT)
    }

    /// This with exactly these flags.
    #[inline]
    pub const fn with_flags(self, flags: Flags) -> Self {
        Self(u32_le::from_native(self.raw() & ((1 << Self::FLAGS_SHIFT) - 1) | flags.bits() << Self::FLAGS_SHIFT))
    }

    #[inline]
    const fn mode(self) -> u32 {
        self.raw() >> Self::MODE_SHIFT & Self::MODE_MASK
    }

    #[inline]
    const fn with_mode(self, mode: u32) -> Self {
        Self(u32_le::from_native(self.raw() & !(Self::MODE_MASK << Self::MODE_SHIFT) | mode << Self::MODE_SHIFT))
    }

    /// Of `alloca`, `load`, `store`, `cmpxchg` and `atomicrmw`.
    #[inline]
    pub const fn align(self) -> Align {
        Align(self.mode() as u8)
    }

    #[inline]
    pub const fn with_align(self, align: Align) -> Self {
        self.with_mode(align.log2())
    }

    /// Of `icmp` and `fcmp`.
    #[inline]
    pub fn predicate(self) -> Predicate {
        Predicate::from_code(self.mode()).unwrap_or(Predicate::False)
    }

    #[inline]
    pub const fn with_predicate(self, predicate: Predicate) -> Self {
        self.with_mode(predicate as u32)
    }

    /// Of `call`.
    #[inline]
    pub fn tail(self) -> TailKind {
        TailKind::from_code(self.mode()).unwrap_or(TailKind::None)
    }

    #[inline]
    pub const fn with_tail(self, tail: TailKind) -> Self {
        self.with_mode(tail as u32)
    }

    /// Whether a `landingpad` is a cleanup, a `catchswitch` has an unwind destination, or a debug record's locations
    /// are a `DIArgList`.
    #[inline]
    pub const fn is_marked(self) -> bool {
        self.mode() != 0
    }

    #[inline]
    pub const fn with_mark(self, marked: bool) -> Self {
        self.with_mode(marked as u32)
    }
}

impl From<Opcode> for Op {
    #[inline]
    fn from(opcode: Opcode) -> Self {
        Self::new(opcode)
    }
}

impl fmt::Debug for Op {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} (mode {}, {:?})", self.opcode(), self.mode(), self.flags())
    }
}
