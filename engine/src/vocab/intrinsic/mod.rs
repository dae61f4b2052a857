//! The intrinsics: their names, signatures and attributes.

mod mangle;
mod signature;
mod table;

use std::sync::LazyLock;

use ahash::AHashMap;

use self::signature::Pattern;
pub use self::signature::{Mismatch, Overloads};
pub use self::table::Intrinsic;
use super::{AttrKind, MemoryEffects};
use crate::ir::{AttrListId, GlobalId, InstId, StrId, TypeId, View};
use crate::store::Tag;
use crate::tables::{Attr, Global, GlobalKind, Tables};

struct Description {
    /// More than one result makes a literal struct.
    results: &'static [Pattern],
    params: &'static [Pattern],
    result_attrs: &'static [AttrKind],
    param_attrs: &'static [&'static [AttrKind]],
    fn_attrs: [&'static [AttrKind]; 2],
    memory: MemoryEffects,
}

impl Intrinsic {
    /// What the name of every intrinsic starts with, also of those that belong to one target and are not listed.
    pub const PREFIX: &'static [u8] = b"llvm.";

    /// The intrinsic that a function of this name is. An overloaded one may have any suffix.
    #[inline]
    pub fn from_name(name: &[u8]) -> Option<Self> {
        if name.starts_with(Self::PREFIX) { Self::look_up(name) } else { None }
    }

    fn look_up(name: &[u8]) -> Option<Self> {
        const LONGEST_NAME: usize = 64;
        static BY_NAME: LazyLock<AHashMap<&[u8], Intrinsic>> = LazyLock::new(|| {
            Intrinsic::ALL.iter().map(|&intrinsic| (intrinsic.name().as_bytes(), intrinsic)).collect()
        });
        BY_NAME.get(name).copied().or_else(|| {
            let mut dots = memchr::memrchr_iter(b'.', &name[..name.len().min(LONGEST_NAME)]);
            dots.find_map(|dot| BY_NAME.get(&name[..dot]).copied()).filter(|found| found.overload_count() > 0)
        })
    }

    /// The memory that a call may touch.
    pub const fn memory(self) -> MemoryEffects {
        self.description().memory
    }

    /// Whether every declaration has this function attribute.
    pub fn has_attr(self, kind: AttrKind) -> bool {
        self.description().fn_attrs.iter().any(|attrs| attrs.contains(&kind))
    }

    /// Whether every declaration has this attribute on parameter `number`. `Captures` is `captures(none)`.
    pub fn param_has_attr(self, number: usize, kind: AttrKind) -> bool {
        self.description().param_attrs.get(number).is_some_and(|attrs| attrs.contains(&kind))
    }
}

impl Tables {
    /// The intrinsic that `id` declares. For any other global this costs a look at the start of its name.
    #[inline]
    pub fn intrinsic(&self, id: GlobalId) -> Option<Intrinsic> {
        let name = StrId(self[Tag::Global].get(id.index())[0]);
        Intrinsic::from_name(self.str(name)).filter(|_| self.global(id).kind == GlobalKind::Function)
    }

    /// The attributes of a declaration of `intrinsic` that has the function type `fn_ty`.
    pub fn intrinsic_attrs(&mut self, intrinsic: Intrinsic, fn_ty: TypeId) -> AttrListId {
        let description = intrinsic.description();
        let result = self.fn_type(fn_ty).map_or(TypeId::VOID, |signature| self.scalar_type(signature.ret));
        let mut sets = Vec::new();
        let function = description.fn_attrs.concat();
        for &kinds in [&function[..], description.result_attrs].iter().chain(description.param_attrs) {
            let mut attrs = Vec::new();
            for &kind in kinds {
                match kind {
                    // Only the three-way comparisons have a range.
                    AttrKind::Range if self.int_width(result).is_none_or(|width| width < 2) => {}
                    AttrKind::Range => attrs.push(Attr::with_range(self.int(result, -1), self.int(result, 2))),
                    _ => attrs.push(Attr::flag(kind)),
                }
            }
            if sets.is_empty() && description.memory != MemoryEffects::UNKNOWN {
                attrs.push(Attr::with_int(AttrKind::Memory, description.memory.0));
            }
            sets.push(self.intern_attr_set(&attrs));
        }
        self.intern_attr_list(&sets)
    }

    /// The declaration of `intrinsic` for these overloaded types, made if there was none. As with
    /// [`Tables::declare_global`], the caller adds a new one to the module's order.
    ///
    /// # Panics
    /// If `overloads` are fewer than [`Intrinsic::overload_count`].
    pub fn declare_intrinsic(&mut self, intrinsic: Intrinsic, overloads: &[TypeId]) -> GlobalId {
        let name = intrinsic.mangled_name(self, overloads);
        self.find_global(&name).unwrap_or_else(|| {
            let value_ty = intrinsic.fn_type(self, overloads);
            let (name, attrs) = (self.intern_str(&name), self.intrinsic_attrs(intrinsic, value_ty));
            let kind = GlobalKind::Function;
            self.declare_global(&Global { name, kind, ptr_ty: TypeId::PTR, value_ty, attrs, ..Global::default() })
        })
    }
}

impl View<'_> {
    /// The intrinsic that `inst` calls.
    #[inline]
    pub fn intrinsic(&self, inst: InstId) -> Option<Intrinsic> {
        self.tables.intrinsic(self.direct_callee(inst)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tables::{AttrPosition, Type};

    #[test]
    fn the_longest_name_wins_and_only_overloads_take_a_suffix() {
        assert!(Intrinsic::ALL.iter().all(|&own| Intrinsic::from_name(own.name().as_bytes()) == Some(own)));
        assert_eq!(Intrinsic::from_name(b"llvm.memcpy.inline.p0.p0.i64"), Some(Intrinsic::MemcpyInline));
        assert_eq!(Intrinsic::from_name(b"llvm.memcpy.p0.p0.i64"), Some(Intrinsic::Memcpy));
        assert_eq!(Intrinsic::from_name(b"llvm.assume.i1"), None);
        assert_eq!(Intrinsic::from_name(b"memcpy"), None);
    }

    #[test]
    fn a_declaration_has_its_mangled_name_signature_and_attributes() {
        let mut tables = Tables::default();
        let managed = tables.ptr_type(1);
        let lanes =
            [TypeId::FLOAT, managed].map(|elem| tables.intern_type(Type::Vector { elem, len: 4, scalable: true }));
        let cases: [(Intrinsic, &[TypeId], &str); 3] = [
            (Intrinsic::MaskedGather, &lanes, "llvm.masked.gather.nxv4f32.nxv4p1"),
            (Intrinsic::UaddWithOverflow, &[TypeId::I64], "llvm.uadd.with.overflow.i64"),
            (Intrinsic::Memset, &[managed, TypeId::I32], "llvm.memset.p1.i32"),
        ];
        for (intrinsic, overloads, name) in cases {
            let id = tables.declare_intrinsic(intrinsic, overloads);
            assert_eq!((tables.global_name(id), tables.intrinsic(id)), (name.as_bytes(), Some(intrinsic)));
            let global = tables.global(id);
            assert_eq!(&intrinsic.overloads(&tables, global.value_ty).unwrap()[..], overloads);
            assert_eq!(tables.attrs_at(global.attrs, AttrPosition::Function).memory(), intrinsic.memory());
            assert_eq!(Intrinsic::Assume.overloads(&tables, global.value_ty).ok(), None);
        }
    }
}
