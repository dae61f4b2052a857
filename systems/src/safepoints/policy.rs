//! Which pointers a collector manages, and which calls can reach a collection.

use std::str::FromStr;

use ahash::AHashSet;
use ecsir_engine::{AttrKind, AttrPosition, Call, Const, Global, InstId, Intrinsic, TailKind};
use ecsir_engine::{Tables, Type, TypeId, TypeTraits, View};
use smallvec::{SmallVec, smallvec};

use crate::libc::Library;

/// A name that `gc "..."` may give, with the address spaces of the pointers that its collector moves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Strategy {
    pub name: String,
    pub managed: Managed,
}

impl Strategy {
    /// The option of each safepoint pass that adds a strategy, with its help.
    pub const OPTION: (&str, &str) =
        ("gc-strategy", "NAME=SPACE,... names a collector and the address spaces that it manages");
}

impl FromStr for Strategy {
    type Err = String;

    /// `NAME`, which manages address space 1, or `NAME=SPACE,SPACE...`.
    fn from_str(text: &str) -> Result<Self, String> {
        let (name, spaces) = text.split_once('=').unwrap_or((text, "1"));
        let space = |word: &str| word.trim().parse().ok().filter(|&space: &u32| space < 1 << 24);
        match spaces.split(',').map(space).collect() {
            Some(spaces) if !name.is_empty() => Ok(Self { name: name.to_owned(), managed: Managed(spaces) }),
            _ => Err("expected a strategy's name and its address spaces, as in `my-gc=1,2`".to_owned()),
        }
    }
}

/// The address spaces whose pointers a collector moves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Managed(SmallVec<[u32; 4]>);

impl Default for Managed {
    fn default() -> Self {
        Self(smallvec![1])
    }
}

impl Managed {
    /// What the collector of `function` manages, if it has one that is among `strategies` or known by default.
    pub fn of(tables: &Tables, function: &Global, strategies: &[Strategy]) -> Option<Self> {
        let name = tables.str(function.gc);
        let named = strategies.iter().rfind(|strategy| strategy.name.as_bytes() == name);
        named
            .map(|own| own.managed.clone())
            .or_else(|| matches!(name, b"statepoint-example" | b"coreclr").then(Self::default))
    }

    /// Whether `ty` is a managed pointer or a vector of them: what a statepoint can relocate.
    #[inline]
    pub fn is_pointer(&self, tables: &Tables, ty: TypeId) -> bool {
        if ty.index() < Tables::WELL_KNOWN_TYPES.len() {
            return ty == TypeId::PTR && self.0.contains(&0);
        }
        tables.address_space(ty).is_some_and(|space| self.0.contains(&space))
    }

    /// Whether `ty` is a struct or array with a managed pointer somewhere inside.
    #[inline]
    pub fn is_aggregate(&self, tables: &Tables, ty: TypeId) -> bool {
        ty.index() >= Tables::WELL_KNOWN_TYPES.len()
            && matches!(tables.ty(ty), Type::Struct(_) | Type::Array { .. })
            && self.is_inside(tables, ty)
    }

    /// Whether a value of type `ty` holds a managed pointer.
    #[inline]
    pub fn holds(&self, tables: &Tables, ty: TypeId) -> bool {
        self.is_pointer(tables, ty) || self.is_aggregate(tables, ty)
    }

    fn is_inside(&self, tables: &Tables, aggregate: TypeId) -> bool {
        let wanted = if self.0.contains(&0) { TypeTraits::POINTER } else { TypeTraits::FOREIGN_POINTER };
        let (mut stack, mut seen): (SmallVec<[TypeId; 8]>, _) = (smallvec![aggregate], None::<AHashSet<TypeId>>);
        while let Some(ty) = stack.pop() {
            match tables.ty(ty) {
                _ if !tables.traits(ty).contains(wanted) => {}
                Type::Array { elem, len } => stack.extend((len > 0).then_some(elem)),
                Type::Struct(layout) if ty == aggregate || seen.get_or_insert_default().insert(ty) => {
                    stack.extend_from_slice(layout.fields);
                }
                _ if self.is_pointer(tables, ty) => return true,
                _ => {}
            }
        }
        false
    }
}

/// Why a call is not made a safepoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exemption {
    Leaf,
    Intrinsic,
    Library,
    InlineAssembly,
    Statepoint,
    MustTail,
}

impl Exemption {
    /// In the order of their stored numbers.
    pub const ALL: [Self; 6] =
        [Self::Leaf, Self::Intrinsic, Self::Library, Self::InlineAssembly, Self::Statepoint, Self::MustTail];

    /// Why `inst`, which is `call`, needs no statepoint; `None` if it needs one.
    pub fn of(view: &View<'_>, inst: InstId, call: &Call<'_>, library: &Library) -> Option<Self> {
        let tables = view.tables;
        if matches!(tables.as_const(call.callee), Some(Const::Asm(_))) {
            return Some(Self::InlineAssembly);
        }
        if fn_attr(tables, call, "gc-leaf-function").is_some() {
            return Some(Self::Leaf);
        }
        if let Some(id) = call.callee.as_global() {
            let callee = tables.global(id);
            if tables.str(callee.name).starts_with(Intrinsic::PREFIX) {
                return match tables.intrinsic(id) {
                    Some(Intrinsic::GcStatepoint) => Some(Self::Statepoint),
                    Some(Intrinsic::Deoptimize) => None,
                    Some(Intrinsic::MemcpyElementUnorderedAtomic | Intrinsic::MemmoveElementUnorderedAtomic) => None,
                    _ => Some(Self::Intrinsic),
                };
            }
            // A `malloc` that is itself compiled for a collector is not the library's.
            if let Some(known) = library.function(tables, id)
                && (callee.body.is_none() || callee.gc.is_none())
                && callee.value_ty == call.fn_ty
                && !known.calls_back()
            {
                let attrs = |list| tables.attrs_at(list, AttrPosition::Function);
                let marked = |kind| attrs(call.attrs).has(kind) || attrs(callee.attrs).has(kind);
                let caller = attrs(view.symbol(view.func_of(inst)).attrs);
                if (!marked(AttrKind::NoBuiltin) || marked(AttrKind::Builtin)) && !known.is_disabled_by(tables, caller)
                {
                    return Some(Self::Library);
                }
            }
        }
        (view.op(inst).tail() == TailKind::MustTail).then_some(Self::MustTail)
    }

    /// A word for programs.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Leaf => "leaf",
            Self::Intrinsic => "intrinsic",
            Self::Library => "library",
            Self::InlineAssembly => "inline-assembly",
            Self::Statepoint => "statepoint",
            Self::MustTail => "musttail",
        }
    }

    /// A phrase for people.
    pub const fn reason(self) -> &'static str {
        match self {
            Self::Leaf => "it is marked \"gc-leaf-function\"",
            Self::Intrinsic => "it is an intrinsic that never collects",
            Self::Library => "it is a C library function that does not call back",
            Self::InlineAssembly => "it is inline assembly",
            Self::Statepoint => "it is a statepoint already",
            Self::MustTail => "it is a musttail call, so this frame is gone",
        }
    }
}

/// The value of a string attribute of `call`, or else of the function that it calls.
pub(super) fn fn_attr<'t>(tables: &'t Tables, call: &Call<'_>, key: &str) -> Option<&'t [u8]> {
    let text = |list| tables.attrs_at(list, AttrPosition::Function).text(tables, key);
    text(call.attrs).or_else(|| text(tables.global(call.callee.as_global()?).attrs))
}
