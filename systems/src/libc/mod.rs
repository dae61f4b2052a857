//! The C and C++ library functions whose behaviour is known: their signatures, whether they call back into the
//! program, and the attributes that hold of them.

mod table;

use std::sync::LazyLock;

use ahash::AHashMap;
use ecsir_engine::{ALLOC_KINDS, Attr, AttrKind, AttrPosition, AttrSet, FloatKind, GlobalId, GlobalKind};
use ecsir_engine::{DataLayout, MemoryEffects, Module, Tables, Type, TypeId};

/// The library as one module's target has it.
#[derive(Clone, Copy, Debug)]
pub struct Library {
    /// False on targets that have no C library, such as GPUs.
    hosted: bool,
    linux: bool,
    int_bits: u32,
    size_bits: u32,
}

/// One known function.
#[derive(Clone, Copy, Debug)]
pub struct LibraryFunction {
    pub name: &'static str,
    group: &'static Group,
}

impl Library {
    pub fn of(module: &Module) -> Self {
        Self::for_target(module.tables.str(module.header.triple), &module.data_layout())
    }

    pub fn for_target(triple: &[u8], layout: &DataLayout) -> Self {
        let triple = String::from_utf8_lossy(triple);
        let is_one_of = |architectures: &[&str]| architectures.iter().any(|name| triple.starts_with(name));
        Self {
            hosted: !is_one_of(&["amdgcn", "r600", "nvptx", "spir", "dxil"]),
            linux: triple.contains("linux"),
            int_bits: if is_one_of(&["avr", "msp430"]) { 16 } else { 32 },
            size_bits: layout.index_bits(0),
        }
    }

    /// The library function that `global` is: one that is not local, and has a known name and the signature to match.
    pub fn function(&self, tables: &Tables, global: GlobalId) -> Option<LibraryFunction> {
        static BY_NAME: LazyLock<AHashMap<&[u8], LibraryFunction>> = LazyLock::new(|| {
            let functions =
                |group: &'static Group| group.names.iter().map(move |&name| LibraryFunction { name, group });
            table::GROUPS.iter().flat_map(functions).map(|function| (function.name.as_bytes(), function)).collect()
        });
        let symbol = tables.global(global);
        if !self.hosted || symbol.kind != GlobalKind::Function || symbol.linkage.is_local() {
            return None;
        }
        let name = tables.str(symbol.name);
        // A leading 1 only asks for the name not to be mangled.
        let function = *BY_NAME.get(name.strip_prefix(b"\x01").unwrap_or(name))?;
        let (group, signature) = (function.group, tables.fn_type(symbol.value_ty)?);
        let matches = (self.linux || !group.traits.contains(Traits::LINUX_ONLY))
            && signature.variadic == group.traits.contains(Traits::VARIADIC)
            && signature.params.len() == group.params.len()
            && self.fits(tables, group.result, signature.ret)
            && group.params.iter().zip(signature.params).all(|(&slot, &ty)| self.fits(tables, slot, ty));
        matches.then_some(function)
    }

    fn fits(&self, tables: &Tables, slot: Slot, ty: TypeId) -> bool {
        match tables.ty(ty) {
            Type::Void => slot.contains(Slot::VOID),
            Type::Ptr(_) => slot.contains(Slot::PTR),
            Type::Float(FloatKind::Float) => slot.intersects(Slot::FLOAT | Slot::REAL),
            Type::Float(FloatKind::Double) => slot.intersects(Slot::DOUBLE | Slot::REAL),
            Type::Float(_) => slot.contains(Slot::REAL),
            Type::Int(bits) => {
                let (int, size) = (self.int_bits, self.size_bits);
                let widths = [
                    (Slot::BYTE, 8),
                    (Slot::I16, 16),
                    (Slot::I32, 32),
                    (Slot::I64, 64),
                    (Slot::INT, int),
                    (Slot::SIZE, size),
                ];
                slot.contains(Slot::ANY_INT)
                    || (slot.contains(Slot::LONG) && bits >= int)
                    || widths.iter().any(|&(kind, width)| slot.contains(kind) && bits == width)
            }
            _ => false,
        }
    }
}

impl LibraryFunction {
    /// Whether it may run the program's own code before it returns, as `qsort` runs its comparator.
    pub fn calls_back(self) -> bool {
        self.group.traits.contains(Traits::CALLS_BACK)
    }

    /// Whether a function with these attributes was compiled to assume nothing of this one.
    pub fn is_disabled_by(self, tables: &Tables, fn_attrs: AttrSet<'_>) -> bool {
        let mut keys = fn_attrs.0.iter().filter(|attr| attr.is(AttrKind::Text)).map(|attr| tables.str(attr.text().0));
        keys.any(|key| key == b"no-builtins" || key.strip_prefix(b"no-builtin-") == Some(self.name.as_bytes()))
    }

    /// The attributes that hold of it. `memory` is a bound, to be intersected with what a declaration already says.
    pub fn attributes(self, tables: &mut Tables) -> Vec<(AttrPosition, Attr)> {
        let Group { result, params, memory, traits, allocator, .. } = *self.group;
        let flags = Traits::ATTRS.iter().filter(|(flag, _)| traits.contains(*flag));
        let mut function: Vec<Attr> = flags.map(|&(_, kind)| Attr::flag(kind)).collect();
        if memory != MemoryEffects::UNKNOWN {
            function.push(Attr::with_int(AttrKind::Memory, memory.0));
        }
        if let Some(Allocator { kinds, size_params }) = allocator {
            function.push(Attr::with_text(tables.intern_str(b"alloc-family"), tables.intern_str(b"malloc")));
            if !kinds.is_empty() {
                let bits = ALLOC_KINDS.iter().filter(|(_, name)| kinds.contains(name)).map(|(bit, _)| bit).sum();
                function.push(Attr::with_int(AttrKind::AllocKind, bits));
            }
            if let [size, count @ ..] = size_params {
                let count = count.first().copied().unwrap_or(u32::MAX);
                function.push(Attr::with_int(AttrKind::AllocSize, u64::from(*size) << 32 | u64::from(count)));
            }
        }
        let every_param = if traits.contains(Traits::DEFINED_ARGS) { Slot::DEFINED } else { Slot::empty() };
        let params = params.iter().zip(0..).map(|(&slot, number)| (AttrPosition::Param(number), slot | every_param));
        let values = [(AttrPosition::Return, result)].into_iter().chain(params).flat_map(|(position, slot)| {
            let held = Slot::ATTRS.iter().filter(move |(flag, _)| slot.contains(*flag));
            held.map(move |&(_, kind)| (position, Attr::flag(kind)))
        });
        function.into_iter().map(|attr| (AttrPosition::Function, attr)).chain(values).collect()
    }
}

#[derive(Debug)]
struct Group {
    names: &'static [&'static str],
    result: Slot,
    params: &'static [Slot],
    memory: MemoryEffects,
    traits: Traits,
    allocator: Option<Allocator>,
}

/// A member of the `malloc` family.
#[derive(Clone, Copy, Debug)]
struct Allocator {
    /// The words of `allockind`.
    kinds: &'static [&'static str],
    /// The parameters whose product is the size.
    size_params: &'static [u32],
}

bitflags::bitflags! {
    /// The C type of a parameter or result, and what is known of its value.
    #[derive(Clone, Copy, Debug)]
    struct Slot: u32 {
        const VOID = 1;
        const BYTE = 1 << 1;
        const I16 = 1 << 2;
        const I32 = 1 << 3;
        const I64 = 1 << 4;
        const INT = 1 << 5;
        /// At least as wide as `int`.
        const LONG = 1 << 6;
        const SIZE = 1 << 7;
        const ANY_INT = 1 << 8;
        const FLOAT = 1 << 9;
        const DOUBLE = 1 << 10;
        /// Any floating-point type, as `long double` may be.
        const REAL = 1 << 11;
        const PTR = 1 << 12;
        const DEFINED = 1 << 13;
        const UNIQUE = 1 << 14;
        const READ = 1 << 15;
        const WRITTEN = 1 << 16;
        const RETURNED = 1 << 17;
        const BLOCK = 1 << 18;
        const ALIGNMENT = 1 << 19;
        /// A pointer that the function does not keep.
        const LENT = 1 << 20 | Self::PTR.bits();
        const IN = Self::LENT.bits() | Self::READ.bits();
        const OUT = Self::LENT.bits() | Self::WRITTEN.bits();
    }

    #[derive(Clone, Copy, Debug)]
    struct Traits: u16 {
        const VARIADIC = 1;
        const LINUX_ONLY = 1 << 1;
        const CALLS_BACK = 1 << 2;
        const DEFINED_ARGS = 1 << 3;
        const NO_FREE = 1 << 4;
        const NO_UNWIND = 1 << 5;
        const WILL_RETURN = 1 << 6;
        const NO_CALLBACK = 1 << 7;
        const NO_SYNC = 1 << 8;
        const COLD = 1 << 9;
        const NO_RETURN = 1 << 10;
        const SIMPLE = Self::NO_FREE.bits() | Self::NO_UNWIND.bits() | Self::WILL_RETURN.bits() | Self::NO_CALLBACK.bits();
    }
}

impl Slot {
    /// `Captures` without a payload is `captures(none)`.
    const ATTRS: [(Self, AttrKind); 8] = [
        (Self::DEFINED, AttrKind::NoUndef),
        (Self::UNIQUE, AttrKind::NoAlias),
        (Self::READ, AttrKind::ReadOnly),
        (Self::WRITTEN, AttrKind::WriteOnly),
        (Self::RETURNED, AttrKind::Returned),
        (Self::BLOCK, AttrKind::AllocPtr),
        (Self::ALIGNMENT, AttrKind::AllocAlign),
        (Self::LENT, AttrKind::Captures),
    ];
}

impl Traits {
    const ATTRS: [(Self, AttrKind); 8] = [
        (Self::NO_FREE, AttrKind::NoFree),
        (Self::NO_UNWIND, AttrKind::NoUnwind),
        (Self::WILL_RETURN, AttrKind::WillReturn),
        (Self::WILL_RETURN, AttrKind::MustProgress),
        (Self::NO_CALLBACK, AttrKind::NoCallback),
        (Self::NO_SYNC, AttrKind::NoSync),
        (Self::COLD, AttrKind::Cold),
        (Self::NO_RETURN, AttrKind::NoReturn),
    ];
}

#[cfg(test)]
mod tests {
    use ecsir_engine::{FnType, Global};

    use super::*;

    fn declared(name: &str, ret: TypeId, params: &[TypeId]) -> (Module, Option<LibraryFunction>) {
        let mut module = Module::default();
        let value_ty = module.tables.intern_type(Type::Function(FnType { ret, params, variadic: false }));
        let name = module.tables.intern_str(name.as_bytes());
        let symbol = Global { name, kind: GlobalKind::Function, ptr_ty: TypeId::PTR, value_ty, ..Global::default() };
        let global = module.tables.declare_global(&symbol);
        let function = Library::of(&module).function(&module.tables, global);
        (module, function)
    }

    #[test]
    fn a_function_is_known_by_name_signature_and_target() {
        let (mut module, strlen) = declared("strlen", TypeId::I64, &[TypeId::PTR]);
        let attributes = strlen.unwrap().attributes(&mut module.tables);
        assert!(attributes.contains(&(AttrPosition::Param(0), Attr::flag(AttrKind::Captures))));
        assert!(!strlen.unwrap().calls_back());
        assert!(declared("strlen", TypeId::I32, &[TypeId::PTR]).1.is_none());
        assert!(declared("stat64", TypeId::I32, &[TypeId::PTR; 2]).1.is_none());
        let (_, qsort) = declared("qsort", TypeId::VOID, &[TypeId::PTR, TypeId::I64, TypeId::I64, TypeId::PTR]);
        assert!(qsort.unwrap().calls_back());
    }
}
