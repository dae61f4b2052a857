//! What an attribute set states, decoded once for each set of the module.

use ecsir_engine::store::Tag;
use ecsir_engine::*;

/// A set of attribute kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KindSet(u128);

impl KindSet {
    pub const fn of(kinds: &[AttrKind]) -> Self {
        match kinds {
            [] => Self(0),
            [first, rest @ ..] => Self::of(rest).with(*first),
        }
    }

    pub const fn with(self, kind: AttrKind) -> Self {
        Self(self.0 | 1 << kind as u32)
    }

    pub const fn has(self, kind: AttrKind) -> bool {
        self.0 >> kind as u32 & 1 != 0
    }

    const fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// The attributes at one position.
#[derive(Clone, Copy, Debug)]
pub struct Declared {
    kinds: KindSet,
    pub align: Align,
    /// Of `dereferenceable`.
    pub bytes: u32,
    /// Of `dereferenceable_or_null`.
    pub bytes_or_null: u32,
    pub captures: Captures,
    pub memory: MemoryEffects,
    /// The type of `byval`, or `NONE`.
    pub copied: TypeId,
}

/// The most bytes that a fact speaks of.
pub const MAX_BYTES: u32 = u32::MAX - 1;

pub fn clamp_bytes(bytes: u64) -> u32 {
    bytes.min(MAX_BYTES.into()) as u32
}

impl Declared {
    /// The empty set, then each set of the table.
    pub fn table(tables: &Tables) -> Vec<Self> {
        let sets = (0..tables[Tag::AttrSet].len()).map(|row| tables.attr_set(AttrSetId::new(row)));
        [AttrSet::default()].into_iter().chain(sets).map(Self::new).collect()
    }

    fn new(set: AttrSet<'_>) -> Self {
        let bytes = |kind: AttrKind| set.int(kind).map_or(0, clamp_bytes);
        Self {
            kinds: set.0.iter().fold(KindSet::default(), |kinds, attr| kinds.with(attr.kind())),
            align: set.int(AttrKind::Align).and_then(Align::from_bytes).unwrap_or(Align::ONE),
            bytes: bytes(AttrKind::Dereferenceable),
            bytes_or_null: bytes(AttrKind::DereferenceableOrNull),
            captures: set.int(AttrKind::Captures).map_or(Captures::ALL, Captures::from_bits),
            memory: set.memory(),
            copied: set.get(AttrKind::ByVal).map_or(TypeId::NONE, Attr::ty),
        }
    }

    #[inline]
    pub fn has(&self, kind: AttrKind) -> bool {
        self.kinds.has(kind)
    }

    /// Whether undef or poison here is undefined behaviour.
    pub fn is_defined(&self) -> bool {
        use AttrKind::*;
        self.kinds.overlaps(const { KindSet::of(&[NoUndef, Dereferenceable, DereferenceableOrNull]) })
    }

    /// Whether a value that breaks one of these attributes quietly turns into poison.
    pub fn may_poison(&self) -> bool {
        use AttrKind::*;
        self.kinds.overlaps(const { KindSet::of(&[NonNull, Align, Range, NoFpClass]) }) && !self.is_defined()
    }

    /// Whether the callee gets stack memory of its own, not the pointer that the call names.
    pub fn is_passed_in_memory(&self) -> bool {
        self.has(AttrKind::ByVal) || self.is_clobbered()
    }

    /// Whether a call overwrites what this argument points to, whatever the callee does.
    pub fn is_clobbered(&self) -> bool {
        self.kinds.overlaps(const { KindSet::of(&[AttrKind::InAlloca, AttrKind::Preallocated]) })
    }

    /// What `readnone`, `readonly` and `writeonly` allow.
    pub fn access(&self) -> ModRef {
        match (self.has(AttrKind::WriteOnly), self.has(AttrKind::ReadOnly)) {
            _ if self.has(AttrKind::ReadNone) => ModRef::None,
            (true, true) => ModRef::None,
            (true, false) => ModRef::Write,
            (false, true) => ModRef::Read,
            (false, false) => ModRef::ReadWrite,
        }
    }
}
