//! The shapes that a fact's state can have.

use ecsir_engine::{Align, Captures, MemoryEffects, ModRef};

/// States ordered by how much they claim.
pub trait Lattice: Copy + Eq + Send + Sync + 'static {
    /// The optimistic start: it claims everything.
    const BEST: Self;
    /// Claims nothing.
    const WORST: Self;

    /// What holds if either does.
    fn meet(self, other: Self) -> Self;

    /// What holds if both do.
    fn join(self, other: Self) -> Self;

    fn implies(self, other: Self) -> bool {
        self.join(other) == self
    }
}

impl Lattice for bool {
    const BEST: Self = true;
    const WORST: Self = false;

    fn meet(self, other: Self) -> Self {
        self & other
    }

    fn join(self, other: Self) -> Self {
        self | other
    }
}

impl Lattice for Align {
    const BEST: Self = Self::from_log2(32).unwrap();
    const WORST: Self = Self::ONE;

    fn meet(self, other: Self) -> Self {
        self.min(other)
    }

    fn join(self, other: Self) -> Self {
        self.max(other)
    }
}

impl Lattice for MemoryEffects {
    const BEST: Self = Self::NONE;
    const WORST: Self = Self::UNKNOWN;

    fn meet(self, other: Self) -> Self {
        self.union(other)
    }

    fn join(self, other: Self) -> Self {
        self.intersection(other)
    }
}

impl Lattice for ModRef {
    const BEST: Self = Self::None;
    const WORST: Self = Self::ReadWrite;

    fn meet(self, other: Self) -> Self {
        Self::from_code(self as u32 | other as u32).unwrap_or(Self::WORST)
    }

    fn join(self, other: Self) -> Self {
        Self::from_code(self as u32 & other as u32).unwrap_or(Self::WORST)
    }
}

impl Lattice for Captures {
    const BEST: Self = Self::NONE;
    const WORST: Self = Self::ALL;

    fn meet(self, other: Self) -> Self {
        Self::from_bits(self.bits() | other.bits())
    }

    fn join(self, other: Self) -> Self {
        Self::from_bits(self.bits() & other.bits())
    }
}
